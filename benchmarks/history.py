"""The same work on a database with a thousand actions, and on one with a million."""

import math
import random
import string
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from datetime import timedelta
from functools import partial
from itertools import accumulate
from statistics import median

import psutil

from benchmarks.harness import apart, interleaved, ratio, table

SMALL = 1000
#: Nothing falls due while the copies are made and measured.
_POLICY = {"tiers": {"L2": {"decide_within": "7d", "escalate_after": "6d"}}}
_OWNER = {"tasks": "id", "actions": "task_id", "events": "task_id", "effects": "applied"}
_TIMES = {"created_at", "at", "expires_at", "due_at", "counted_at"}


_TEXTS = 5003


def _texts(connection):
    """Mails of 150 made-up words, out of 20,000 that are as unevenly common as a language's."""
    chance = random.Random(1)
    words = ["".join(chance.choices(string.ascii_lowercase, k=chance.randint(3, 8))) for _ in range(20_000)]
    weights = list(accumulate(1 / rank for rank in range(1, len(words) + 1)))
    rows = (f"({n}, '{' '.join(chance.choices(words, cum_weights=weights, k=150))}')" for n in range(_TEXTS))
    connection.execute("CREATE TEMP TABLE texts (number BIGINT PRIMARY KEY, text TEXT)")
    connection.execute(f"INSERT INTO texts VALUES {', '.join(rows)}")


def _varied(action, spread):
    """Each copy gets its own address, order, amount and text. One in 10,000 is approved by carol."""
    body = (
        "'Your parcel A-' || (i + 1000000) || ' for ' || (i * 7919 - i * 7919 / 50000 * 50000) || '.00 ' || "
        f"(SELECT text FROM texts WHERE number = i - i / {_TEXTS} * {_TEXTS})"
    )
    own = f"replace(envelope, '{action.task_id[:8]}', {spread})"
    return {
        "envelope": f"replace({own}, '{action.args['body']}', {body})",
        "who": "CASE WHEN i / 10000 * 10000 = i THEN replace(who, 'bob', 'carol') ELSE who END",
    }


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
        new |= _varied(action, spread) if action.done else {}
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
        _texts(connection)
        _copy(database, connection, done, finished)
        if pending:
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


def _indexed(db):
    """The CPU seconds that the search index takes to make, and its megabytes."""
    from benchmarks.with_signoff import opened
    from signoff.engine.queries import search_index

    with opened(db) as (gate, _):
        start = time.process_time()
        search_index.catch_up(gate._core)
        seconds = time.process_time() - start
        with gate._core.db.engine.connect() as connection:
            size = "SELECT sum(length(words) + length(places) + length(members)) FROM signoff_segments"
            return seconds, (connection.exec_driver_sql(size).scalar() or 0) / 1e6


def search_report(database, options):
    """A page of 50 from `gate.actions`. Each answer is checked."""
    from benchmarks.with_signoff import opened

    count, db = options.finished, _filled(database, options.finished, 0)
    seconds, megabytes = _indexed(db)
    rows = []
    with opened(db) as (gate, _):
        [old] = gate.actions(search=(order := f"a-{1_000_000 + count // 10}"))
        minute = {"since": old.created_at - timedelta(seconds=60), "until": old.created_at}
        searches = {
            "A rare word: an old order id": ({"search": order}, 1),
            "An amount": ({"search": f"{count // 10 * 7919 % 50_000:,}.00"}, 1),
            "A common word": ({"search": "PARCEL"}, 50),
            "No match": ({"search": "unheard-of"}, 0),
            "By a person who decides rarely": ({"by": "Carol"}, min(math.ceil(count / 10_000), 50)),
            "By a person who decides most": ({"by": "Bob"}, 50),
            "By date, long ago": (minute, min(count // 10, 50)),
        }
        for name, (filters, least) in searches.items():
            taken = []
            for _ in range(options.rounds):
                start, cpu = time.perf_counter(), time.process_time()
                found = gate.actions(**filters, limit=50)
                taken.append((time.perf_counter() - start, time.process_time() - cpu))
            assert len(found) >= least if least else not found, name
            rows.append([name, str(len(found)), *(f"{1000 * median(each):.0f}" for each in zip(*taken, strict=True))])
    rows.append([f"Making the index, of {megabytes:.0f} MB", "", "", f"{1000 * seconds:.0f}"])
    table([f"{database.name}, {count:,} actions", "Found", "Milliseconds", "Client CPU, ms"], rows)


def report(database, options):
    pending = max(options.finished // 10, SMALL)
    dbs = _filled(database, SMALL, SMALL), _filled(database, options.finished, pending)
    rows = []
    for db in dbs:  # Or the worker below would be measured while it catches up.
        _indexed(db)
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
