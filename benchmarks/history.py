"""The same work on a database with a thousand actions, and on one with a million."""

import math
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from functools import partial
from statistics import median

import psutil

from benchmarks.harness import apart, interleaved, ratio, table

SMALL = 1000
#: Nothing falls due while the copies are made and measured.
_POLICY = {"tiers": {"L2": {"decide_within": "7d", "escalate_after": "6d"}}}
_OWNER = {"tasks": "id", "actions": "task_id", "events": "task_id", "effects": "applied"}
_TIMES = {"created_at", "at", "expires_at", "due_at", "counted_at"}


def _copy(database, connection, action, count):
    """Copy an action's rows under other names.

    Task ids and effect keys are spread over all that new ones can be, so later writes land all over the indexes.
    Action ids are earlier than any new one, as real ones are. The copies' audit links do not verify.
    """
    from signoff.store.tables import metadata

    numbers = f"WITH RECURSIVE n (i) AS (SELECT CAST(0 AS BIGINT) UNION ALL SELECT i + 1 FROM n WHERE i < {count - 1})"
    spread = database.hex.format(f"i * {2**32 // count}")
    older = f"'act_0000{int(action.done)}' || {database.hex.format('i')} || '0000000000'"
    for name in ("tasks", "actions", "plans", "votes", "attempts", "effects", "events"):
        columns = [column.name for column in metadata.tables[f"signoff_{name}"].c]
        new = {each: f'{spread} || substr("{each}", 9)' for each in ("task_id", "effect_key", "key")}
        new |= {each: f'"{each}" - ({count} - i) * 0.1' for each in _TIMES}
        new |= dict.fromkeys(("action_id", "applied"), older)
        new["id"] = f"{spread} || substr(id, 9)" if name == "tasks" else older
        owner = _OWNER.get(name, "action_id")
        values = ", ".join(new.get(each, f'"{each}"') for each in columns)
        listed = ", ".join(f'"{each}"' for each in columns)
        original = action.task_id if owner in ("id", "task_id") else action.id
        connection.execute(f"CREATE TEMP TABLE one AS SELECT * FROM signoff_{name} WHERE {owner} = '{original}'")
        connection.execute(f"{numbers} INSERT INTO signoff_{name} ({listed}) SELECT {values} FROM n CROSS JOIN one")
        connection.execute("DROP TABLE one")


def _filled(database, finished, pending):
    from benchmarks.with_signoff import approve_and_run, opened

    db = database.new()
    with opened(db, policy=_POLICY) as (gate, call):
        gate.people.add("fay", roles={"finance"})
        approve_and_run(gate, first := call())
        done, waiting = gate.action(first.id), call()
        gate.tick()
    with database.loading(db) as connection:
        _copy(database, connection, done, finished)
        _copy(database, connection, waiting, pending)
    return db


@contextmanager
def jobs(db):
    from benchmarks.with_signoff import approve_and_run, opened
    from tests.server.served import Served

    with opened(db) as (gate, call), Served(gate) as served:
        approver, other = served.signed_in("bob"), served.signed_in("fay")

        def cycle():
            assert approve_and_run(gate, call()) == "sent"

        def page(visitor, rows):
            assert visitor.get("/").raise_for_status().text.count('href="/actions/') == rows

        yield {
            "An approved cycle": cycle,
            "A tick with nothing due": gate.tick,
            "The first inbox page": partial(page, approver, 50),
            "The inbox of someone who may decide none": partial(page, other, 0),
        }


def _milliseconds(jobs, name, times):
    jobs[name]()  # For a tick, this one sends the notices of the cycles before it.
    start = time.perf_counter()
    for _ in range(times):
        jobs[name]()
    return 1000 * (time.perf_counter() - start) / times


def _worker_megabytes(db):
    """The largest resident size of `signoff worker`, while it runs calls that another process approves."""
    from benchmarks.with_signoff import opened

    app = "benchmarks.history_app:gate"
    worker = psutil.Popen([sys.executable, "-m", "signoff", "worker", app, "--db", db], stderr=subprocess.DEVNULL)
    try:
        with opened(db) as (gate, call):
            sizes = []
            for _ in range(50):
                gate.approve((action := call()).id, by="bob", plan_hash=action.plan_hash)
                while not gate.action(action.id).done:
                    sizes.append(worker.memory_info().rss)
                    time.sleep(0.02)
                    assert worker.poll() is None
            return max(sizes) / 1e6
    finally:
        worker.terminate()
        worker.wait()


def report(database, options):
    pending = max(options.finished // 10, SMALL)
    dbs = _filled(database, SMALL, SMALL), _filled(database, options.finished, pending)
    rows = []
    with ExitStack() as stack:
        small, large = (stack.enter_context(apart("history:jobs", db)) for db in dbs)
        for name in small(list):
            times = math.ceil(options.cycles * (5 if "tick" in name else 0.1 if "inbox" in name else 0.5))
            found = interleaved(
                options.rounds, {use: partial(use, _milliseconds, name, times) for use in (small, large)}
            )
            rows.append([name, *(f"{median(found[use]):.1f} ms" for use in found), *ratio(found[large], found[small])])
    rows.append(["A worker's memory", *(f"{_worker_megabytes(db):.0f} MB" for db in dbs)])
    sizes = f"{SMALL:,} and {SMALL:,}", f"{options.finished:,} and {pending:,}"
    table([f"{database.name}, finished and pending", *sizes, "Ratio", "Range"], rows)
