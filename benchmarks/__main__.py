"""Measure every contender in interleaved rounds, and print the medians as Markdown."""

import argparse
import os
import platform
import sys
import tempfile
import time
from contextlib import ExitStack
from importlib.metadata import version
from pathlib import Path
from statistics import median

from benchmarks import databases, with_langgraph, with_signoff, with_sql
from tests import postgres

OURS, THEIRS = "Signoff", f"LangGraph {version('langgraph')}"
CONTENDERS = {
    OURS: with_signoff.approved,
    THEIRS: with_langgraph.approved,
    "Hand-written SQL": with_sql.approved,
    "Signoff, a gated read": with_signoff.read,
}


class NoOp:
    def __init__(self):
        self.calls = 0

    def __call__(self):
        self.calls += 1
        return "sent"


def timed(cycle, tool, cycles):
    """Cycles a second, and this process's CPU milliseconds for each."""
    calls, wall, cpu = tool.calls, time.perf_counter(), time.process_time()
    results = {cycle() for _ in range(cycles)}
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    if results != {"sent"} or tool.calls - calls != cycles:
        raise SystemExit(f"{cycles} cycles ran the tool {tool.calls - calls} times, and gave {results}.")
    return cycles / wall, 1000 * cpu / cycles


def measure(database, rounds, cycles):
    tool, samples = NoOp(), {name: [] for name in CONTENDERS}
    with ExitStack() as stack:
        order = [(name, stack.enter_context(start(database.new(), tool))) for name, start in CONTENDERS.items()]
        for _, cycle in order:
            timed(cycle, tool, 30)
        for _ in range(rounds):
            for name, cycle in order:
                samples[name].append(timed(cycle, tool, cycles))
            # Nobody always runs straight after the same neighbour's writes.
            order.reverse()
    return samples


def report(database, rounds, cycles):
    # Counted first, while the server has no background work that could be taken for a cycle's.
    counts = {name: database.count(start, NoOp()) for name, start in CONTENDERS.items()}
    samples = measure(database, rounds, cycles)
    print(f"\n| {database.name} | Cycles a second | Range | Client CPU, ms | Commits | Statements |")
    print("|---|--:|--:|--:|--:|--:|")
    for name, (commits, statements) in counts.items():
        rates, cpu = zip(*samples[name], strict=True)
        spread = f"{min(rates):.0f} to {max(rates):.0f}"
        print(f"| {name} | {median(rates):.0f} | {spread} | {median(cpu):.2f} | {commits} | {statements} |")
    ratios = [ours / theirs for (ours, _), (theirs, _) in zip(samples[OURS], samples[THEIRS], strict=True)]
    spread = f"{min(ratios):.2f} to {max(ratios):.2f}"
    print(f"| **Signoff / LangGraph** | **{median(ratios):.2f}** | {spread} | | | |", flush=True)


def positive(text):
    if int(text) < 1:
        raise argparse.ArgumentTypeError("it must be at least 1")
    return int(text)


def main():
    parser = argparse.ArgumentParser("make bench ARGS=", description=__doc__)
    parser.add_argument("--rounds", type=positive, default=9)
    parser.add_argument("--cycles", type=positive, default=200, help="in each round, for each contender")
    parser.add_argument("--only", choices=["sqlite", "postgres"])
    options = parser.parse_args()

    print(
        f"Medians of {options.rounds} rounds of {options.cycles} cycles. Python {platform.python_version()}, "
        f"{platform.system()} on {platform.machine()}, {os.cpu_count()} cores."
    )
    with tempfile.TemporaryDirectory() as folder:
        os.environ |= {"SIGNOFF_KEY_FILE": f"{folder}/signoff.key", "LANGSMITH_TRACING": "false"}
        if options.only != "postgres":
            report(databases.SQLite(Path(folder)), options.rounds, options.cycles)
        if options.only == "sqlite":
            return
        if postgres.programs() is None:
            sys.exit("PostgreSQL was not measured: its programs (initdb) are not installed.")
        with postgres.Server() as server:
            report(databases.Postgres(server), options.rounds, options.cycles)


if __name__ == "__main__":
    main()
