"""The floor: four durable commits with a hash chain, written by hand. No validation, policy, roles or deadlines."""

import hashlib
import json
import sqlite3
from contextlib import closing, contextmanager

import psycopg

from benchmarks.workload import is_postgres, new_call, require_durability, tool

TABLES = (
    "actions (id TEXT PRIMARY KEY, state TEXT, plan TEXT, plan_hash TEXT, head TEXT, result TEXT)",
    "votes (action TEXT PRIMARY KEY, person TEXT, plan_hash TEXT)",
    "attempts (action TEXT PRIMARY KEY, outcome TEXT)",
    "events (action TEXT, kind TEXT, link TEXT, PRIMARY KEY (action, kind))",
)


def _digest(text):
    return hashlib.sha256(text.encode()).hexdigest()


def _connect(db):
    if is_postgres(db):
        return psycopg.connect(db, autocommit=True, prepare_threshold=0), "%s", "BEGIN"
    connection = sqlite3.connect(db, isolation_level=None)
    connection.executescript("PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL")
    return connection, "?", "BEGIN IMMEDIATE"


@contextmanager
def approved(db):
    connection, mark, begin = _connect(db)

    def run(sql, *values):
        return connection.execute(sql.replace("?", mark), values)

    @contextmanager
    def step(action, old, new, result=None):
        run(begin)
        moved = "UPDATE actions SET state = ?, result = ? WHERE id = ? AND state = ? RETURNING head"
        ((head,),) = run(moved, new, result, action, old).fetchall()
        yield
        link = _digest(head + new)
        run("INSERT INTO events VALUES (?, ?, ?)", action, new, link)
        run("UPDATE actions SET head = ? WHERE id = ?", link, action)
        run("COMMIT")

    def cycle():
        action, args = new_call()
        plan = json.dumps(args, sort_keys=True)
        plan_hash = _digest(plan)
        run(begin)
        run("INSERT INTO actions VALUES (?, 'waiting', ?, ?, ?, NULL)", action, plan, plan_hash, plan_hash)
        run("INSERT INTO events VALUES (?, 'waiting', ?)", action, plan_hash)
        run("COMMIT")
        with step(action, "waiting", "approved"):
            run("INSERT INTO votes VALUES (?, 'bob', ?)", action, plan_hash)
        with step(action, "approved", "executing"):
            run("INSERT INTO attempts VALUES (?, NULL)", action)
        result = tool()
        with step(action, "executing", "succeeded", result):
            run("UPDATE attempts SET outcome = 'applied' WHERE action = ?", action)
        return result

    with closing(connection):
        require_durability(connection, db)
        for table in TABLES:
            run(f"CREATE TABLE {table}")
        yield cycle
