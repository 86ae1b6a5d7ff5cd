"""A plan of 10,000 targets against one of 1,000: propose it, draw its page, approve it and run it."""

import time
import tracemalloc
import uuid
from contextlib import contextmanager
from functools import partial
from statistics import median

from benchmarks.harness import apart, interleaved, ratio, table

SIZES = (1000, 10_000)


@contextmanager
def plans(db):
    from signoff import Execution, Gate, Preview, Target
    from tests.server.served import Served

    sent = []

    def archive(folder: str, count: int, run: Execution) -> None:
        sent.extend(run.targets)

    def preview(folder: str, count: int) -> Preview:
        change = {"version": 1, "before": {"state": "live"}, "after": {"state": "archived"}}
        return Preview(f"Archive {folder}", targets=[Target("file", f"{folder}/{n}", **change) for n in range(count)])

    def whole_plan(batch, count):
        name = uuid.uuid4().hex
        action = gate.task(name, actor="alice").call(batch, {"folder": name, "count": count})
        visitor.get(f"/actions/{action.id}").raise_for_status()
        for person in ("bob", "sue"):
            gate.approve(action.id, by=person, plan_hash=action.plan_hash)
        assert action.wait(timeout=0).state == "succeeded" and len(sent) == count
        sent.clear()

    with Gate(db) as gate, Served(gate) as served:
        gate.people.add("bob", roles={"approver"})
        gate.people.add("sue", roles={"supervisor"})
        for batch in ("atomic", "items"):
            gate.tool(archive, effects="destructive", name=batch, batch=batch).preview(preview)
        visitor = served.signed_in("bob")
        whole_plan("atomic", 10)
        yield whole_plan


def _seconds(whole_plan, batch, count):
    start = time.perf_counter()
    whole_plan(batch, count)
    return time.perf_counter() - start


def _megabytes(whole_plan, batch, count):
    tracemalloc.start()
    whole_plan(batch, count)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return peak / 1e6


def report(database, options):
    # A commit for each item takes long, so it gets fewer rounds. Traced memory does not vary.
    measures = {
        "Time, in one call": (_seconds, "atomic", options.rounds, "{:.2f} s"),
        "Time, item by item": (_seconds, "items", min(options.rounds, 3), "{:.1f} s"),
        "Python's peak memory, in one call": (_megabytes, "atomic", 1, "{:.1f} MB"),
    }
    rows = []
    with apart("targets:plans", database.new()) as use:
        for name, (measure, batch, rounds, form) in measures.items():
            small, large = interleaved(rounds, {size: partial(use, measure, batch, size) for size in SIZES}).values()
            rows.append([name, form.format(median(small)), form.format(median(large)), ratio(large, small)[0]])
    table([f"{database.name}, targets", *(f"{size:,}" for size in SIZES), "Ratio"], rows)
