"""One client proposes a call, approves it and runs it, over and over."""

import time
from contextlib import ExitStack
from functools import partial
from importlib.metadata import version
from statistics import median

from benchmarks import workload
from benchmarks.harness import apart, interleaved, ratio, table


def timed(cycle, cycles):
    """Cycles a second, and this process's CPU milliseconds for each."""
    calls, wall, cpu = len(workload.effects), time.perf_counter(), time.process_time()
    results = {cycle() for _ in range(cycles)}
    wall, cpu, calls = time.perf_counter() - wall, time.process_time() - cpu, len(workload.effects) - calls
    if results != {"sent"} or calls != cycles:
        raise RuntimeError(f"{cycles} cycles ran the tool {calls} times, and gave {results}.")
    return cycles / wall, 1000 * cpu / cycles


def report(database, options):
    ours, theirs = "Signoff", f"LangGraph {version('langgraph')}"
    read, hosted = "Signoff, an own read", "Signoff, a hosted read"
    contenders = {
        ours: "with_signoff:approved",
        theirs: "with_langgraph:approved",
        f"DBOS {version('dbos')}": "with_dbos:approved",
        "Hand-written SQL": "with_sql:approved",
        read: "with_signoff:read",
        hosted: "with_signoff:hosted_read",
    }
    # Counted first, while the server has no background work that could be taken for a cycle's.
    counts = {name: database.count(start) for name, start in contenders.items()}
    with ExitStack() as stack:
        running = {name: stack.enter_context(apart(start, database.new())) for name, start in contenders.items()}
        for use in running.values():
            use(timed, min(options.cycles, 30))
        samples = interleaved(
            options.rounds, {name: partial(use, timed, options.cycles) for name, use in running.items()}
        )
    rates = {name: [rate for rate, _ in found] for name, found in samples.items()}
    rows = [
        [
            name,
            f"{median(rates[name]):.0f}",
            f"{min(rates[name]):.0f} to {max(rates[name]):.0f}",
            f"{median(cpu for _, cpu in samples[name]):.1f}",
            *counts[name],
        ]
        for name in contenders
    ]
    rows.append(["**Signoff / LangGraph**", *ratio(rates[ours], rates[theirs])])
    rows.append(["**An own read's time / a cycle's**", *ratio(rates[ours], rates[read])])
    rows.append(["**A hosted read's time / a cycle's**", *ratio(rates[ours], rates[hosted])])
    table([database.name, "Cycles a second", "Range", "Client CPU, ms", "Commits", "Statements"], rows)
