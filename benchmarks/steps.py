"""A sequence of 100 steps against one of 10: propose it, draw its page, approve it and run it."""

import time
import uuid
from contextlib import contextmanager
from functools import partial
from statistics import median
from unittest import mock

from benchmarks.harness import apart, interleaved, ratio, table

SIZES = (10, 100)
_LIMIT = {"name": "daily", "tools": "pay", "per": "task", "window": "1d", "amount": 10**9, "currency": "USD"}
#: The tool, whether a worker runs the steps, and the policy.
_WAYS = {
    "Run by the agent": ("write", False, None),
    "Run by a worker": ("write", True, None),
    "Payments under a limit": ("pay", False, {"limits": [_LIMIT]}),
}


@contextmanager
def sequences(db, tool, by_worker, policy):
    """Yields the gate, and a function that sees one sequence through."""
    from signoff import Applied, Execution, Gate, Money, Preview, Target
    from tests.server.served import Served

    versions, ran = {}, []

    def step(name: str, number: int, run: Execution) -> Applied:
        assert run.targets[0].version == versions[name]
        versions[name] += 1
        ran.append(number)
        return Applied("done", versions={name: versions[name]})

    def preview(name: str, number: int) -> Preview:
        amount = Money(1 + number, "USD") if tool == "pay" else None
        return Preview(f"Change {number}", targets=[Target("record", name, version=versions[name])], amount=amount)

    def whole_sequence(count):
        versions[name := uuid.uuid4().hex] = 1
        job = gate.task(name, actor="alice").sequence([(tool, {"name": name, "number": n}) for n in range(count)])
        visitor.get(f"/actions/{job.id}").raise_for_status()
        for person in ("bob", "sue"):
            gate.approve(job.id, by=person, plan_hash=job.plan_hash)
        if by_worker:
            gate.tick()
        assert (gate.action(job.id) if by_worker else job.wait(timeout=0)).state == "succeeded"
        assert ran == list(range(count))
        ran.clear()

    with Gate(db, policy=policy) as gate, Served(gate) as served:
        gate.people.add("bob", roles={"approver"})
        gate.people.add("sue", roles={"supervisor"})
        gate.tool(step, name=tool, effects="money" if tool == "pay" else "destructive").preview(preview)
        visitor = served.signed_in("bob")
        whole_sequence(SIZES[0])
        yield gate, whole_sequence


def _times(opened, count):
    """Seconds by the clock, and of the client's CPU, for one sequence. Every sample has the same number of steps."""
    repeats, start, cpu = max(SIZES) // count, time.perf_counter(), time.process_time()
    for _ in range(repeats):
        opened[1](count)
    return (time.perf_counter() - start) / repeats, (time.process_time() - cpu) / repeats


def _counts(opened, count):
    """The statements that one sequence sends, and the rows that it gets back."""
    (gate, whole_sequence), statements, rows = opened, [], []
    execute = gate._core.db.driver.execute

    def counting(connection, batch):
        statements.extend(batch)
        found = execute(connection, batch)
        rows.extend(len(each or ()) for each in found)
        return found

    with mock.patch.object(gate._core.db.driver, "execute", counting):
        for _ in range(repeats := max(SIZES) // count):
            whole_sequence(count)
    return len(statements) // repeats, sum(rows) // repeats


def report(database, options):
    rows = []
    for way, how in _WAYS.items():
        with apart("steps:sequences", database.new(), *how) as use:
            timed = interleaved(options.rounds, {size: partial(use, _times, size) for size in SIZES})
            counted = {size: [use(_counts, size)] for size in SIZES}
        measures = {"seconds": (timed, 0), "CPU seconds": (timed, 1), "statements": (counted, 0), "rows": (counted, 1)}
        for name, (samples, place) in measures.items():
            small, large = ([sample[place] for sample in samples[size]] for size in SIZES)
            form = "{:.3f}" if samples is timed else "{:,}"
            rows.append(
                [f"{way}: {name}", form.format(median(small)), form.format(median(large)), *ratio(large, small)]
            )
    table([f"{database.name}, steps", *SIZES, "Ratio", "Range"], rows)
