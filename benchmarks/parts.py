"""Where the time of a cycle and of a read goes: to commits, to other statements, or to Python."""

import time
from collections import Counter
from contextlib import contextmanager
from statistics import median

from benchmarks.harness import apart, table

PARTS = ("Writing and committing", "Locking and reading", "Python")


@contextmanager
def clocked(db, labels):
    """Yields a function that does some calls, and returns each part's milliseconds for one."""
    from benchmarks.with_signoff import approve_and_run, opened

    with opened(db, labels) as (gate, call):
        driver, spent = gate._core.db.driver, Counter()
        execute = driver.execute

        def timing(connection, batch):
            start = time.perf_counter()
            rows = execute(connection, batch)
            spent[batch[-1][0] == "COMMIT"] += time.perf_counter() - start
            return rows

        def sample(times):
            spent.clear()
            start = time.perf_counter()
            for _ in range(times):
                assert (call().result if labels == "read" else approve_and_run(gate, call())) == "sent"
            python = time.perf_counter() - start - spent.total()
            return [1000 * each / times for each in (spent[True], spent[False], python)]

        driver.execute = timing
        yield sample


def _rounds(sample, options):
    sample(min(options.cycles, 100))
    return [median(part) for part in zip(*(sample(options.cycles) for _ in range(options.rounds)), strict=True)]


def report(database, options):
    rows = []
    for name, labels in (("An approved cycle", "external"), ("A gated read", "read")):
        with apart("parts:clocked", database.new(), labels) as use:
            found = use(_rounds, options)
        rows.append([name, *(f"{each:.1f} ms, {each / sum(found):.0%}" for each in found)])
    table([database.name, *PARTS], rows)
