"""The 5,000th call against the first: under an amount limit, and as a repeat of one write in one task."""

import itertools
import time
from contextlib import contextmanager
from functools import partial
from statistics import median

from benchmarks.harness import apart, interleaved, ratio, table

#: The calls in one sample.
_SAMPLE = 32
_LIMIT = {"name": "daily", "tools": "pay", "per": "actor", "window": "1d", "amount": 10**9, "currency": "USD"}
_ALLOW = {"name": "small", "tools": "pay", "tier": "L1"}


@contextmanager
def calling(db, limited):
    """Yields a function that makes the next call. The policy lets it run at once."""
    from signoff import Gate, Money, Preview

    numbers = itertools.count()
    with Gate(db, policy={"limits": [_LIMIT], "allow": [_ALLOW]} if limited else None) as gate:

        @gate.tool(effects="money" if limited else "reversible")
        def pay(cents: int) -> str:
            return "sent"

        @pay.preview
        def _(cents: int) -> Preview:
            return Preview("Pay", amount=Money(f"{cents}e-2", "USD") if limited else None)

        def call():
            number = next(numbers)
            task = gate.task(f"task-{number}" if limited else "one", actor="alice")
            assert task.call("pay", {"cents": 1 + number if limited else 1}, key=f"step-{number}").result == "sent"

        call()
        yield call


def _milliseconds(call, calls):
    start = time.perf_counter()
    for _ in range(calls):
        call()
    return 1000 * (time.perf_counter() - start) / calls


def _on_empty(_, db, limited):
    """In the same warm process, so that only the history differs."""
    with calling(db, limited) as call:
        return _milliseconds(call, _SAMPLE)


def report(database, options):
    rows = []
    for name, limited in (("A call under an amount limit", True), ("A repeat of one write in a task", False)):
        with apart("growth:calling", database.new(), limited) as use:
            use(_milliseconds, options.calls)
            samplers = {
                "first": lambda limited=limited: use(_on_empty, database.new(), limited),
                "last": partial(use, _milliseconds, _SAMPLE),
            }
            first, last = interleaved(options.rounds, samplers).values()
        rows.append([name, f"{median(first):.1f}", f"{median(last):.1f}", *ratio(last, first)])
    table([database.name, "The first, ms", f"The {options.calls:,}th, ms", "Ratio", "Range"], rows)
