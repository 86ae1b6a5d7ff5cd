"""DBOS's approval: a workflow that waits in `recv`, then runs a step."""

import sqlite3
import threading
from contextlib import closing, contextmanager
from types import SimpleNamespace

import psycopg
from dbos import DBOS, DBOSClient

from benchmarks.workload import effects, is_postgres, new_call, require_durability, tool

_may_receive = threading.Event()
_step = DBOS.step(name="tool")(tool)


@DBOS.workflow()
def _approval(args):
    _may_receive.wait()
    return _step() if DBOS.recv(timeout_seconds=60) else "rejected"


def _place(db):
    """It makes a schema of its own, so each contender names one after the schema that it was given."""
    if is_postgres(db):
        with psycopg.connect(db) as connection:
            (schema,) = connection.execute("SELECT current_schema()").fetchone()
        return {"system_database_url": db, "dbos_system_schema": schema}
    return {"system_database_url": f"sqlite:///{db}"}


@contextmanager
def _launched(db):
    with closing(psycopg.connect(db) if is_postgres(db) else sqlite3.connect(db)) as connection:
        if not is_postgres(db):
            # Left to itself it uses a rollback journal, which is slower. The mode stays with the file.
            connection.execute("PRAGMA journal_mode=WAL")
        require_durability(connection, db)
    DBOS(config={"name": "benchmark", "log_level": "ERROR", "enable_otlp": False, **_place(db)})
    DBOS.launch()
    try:
        yield
    finally:
        DBOS.destroy()


@contextmanager
def approved(db):
    def cycle():
        # The decision is stored before `recv` looks, so that no cycle waits for a poll.
        _may_receive.clear()
        handle = DBOS.start_workflow(_approval, new_call()[1])
        DBOS.send(handle.workflow_id, True)
        _may_receive.set()
        return handle.get_result()

    with _launched(db):
        yield cycle


@contextmanager
def waiting(db):
    handles = {}

    def propose():
        handle = DBOS.start_workflow(_approval, new_call()[1])
        handles[handle.workflow_id] = handle
        return handle.workflow_id

    def effect(ticket):
        assert handles.pop(ticket).get_result() == "sent"
        return effects[-1]

    _may_receive.set()
    with _launched(db):
        yield SimpleNamespace(propose=propose, effect=effect)


@contextmanager
def voting(db):
    client = DBOSClient(**_place(db))
    try:
        yield lambda ticket: client.send(ticket, True)
    finally:
        client.destroy()
