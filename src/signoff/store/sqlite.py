"""SQLite: one file, one writer at a time, every commit on disk."""

import sqlite3
import threading
import time
from collections.abc import Callable, Iterator, Sequence, Set
from contextlib import closing, contextmanager, nullcontext
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from signoff.store import forks
from signoff.store.driver import Bound
from signoff.store.wakeups import topic

#: How long a writer waits for its turn before the store counts as unavailable.
_BUSY_SECONDS = 30
#: SQLite cannot notify, so one thread in each process with waiters looks for new events this often.
_POLL_SECONDS = 0.02


class SQLite:
    begin = "BEGIN IMMEDIATE"
    has_clock = False
    is_remote = False
    errors: type[Exception] = sqlite3.Error

    def __init__(self, path: Path) -> None:
        self.path = path
        self.name = str(path)
        # SQLite's own waiting is a sleep and a retry. Threads of one process queue here instead.
        self._writer = threading.RLock()

    def connect(self) -> sqlite3.Connection:
        connection = sqlite3.connect(self.path, _BUSY_SECONDS, isolation_level=None, check_same_thread=False)
        try:
            _use_wal(connection)
            connection.execute("PRAGMA synchronous=FULL")
        except sqlite3.Error:
            connection.close()
            raise
        return connection

    def create_engine(self) -> sa.Engine:
        self._engine = sa.create_engine(
            "sqlite://",
            creator=self.connect,
            paramstyle="named",
            poolclass=sa.QueuePool,
            pool_use_lifo=True,
            max_overflow=-1,
            pool_reset_on_return=None,
        )
        forks.in_use.add(self._engine)
        return self._engine

    @contextmanager
    def turn(self, *, writing: bool) -> Iterator[None]:
        with forks.in_use, self._writer if writing else nullcontext():
            yield

    def execute(self, connection: Any, batch: Sequence[Bound]) -> list[list[Any]]:
        return [connection.execute(sql, params).fetchall() for sql, params in batch]

    def is_outage(self, error: Exception) -> bool:
        # A damaged file raises the bare DatabaseError. Its other subclasses blame the statement.
        return type(error) in (sqlite3.OperationalError, sqlite3.DatabaseError)

    def is_lost(self, error: Exception) -> bool:
        return False

    def begin_migration(self, connection: sa.Connection) -> None:
        connection.exec_driver_sql(self.begin)

    def announce(self, topics: Set[str]) -> list[Bound]:
        return []

    def listen(self, wanted: Callable[[], bool]) -> Iterator[str | None]:
        ((seen,),) = self._look("SELECT coalesce(max(rowid), 0) FROM signoff_events")
        yield None
        while wanted():
            time.sleep(_POLL_SECONDS)
            news = "SELECT rowid, tenant, task_id FROM signoff_events WHERE rowid > ? ORDER BY rowid"
            if rows := self._look(news, seen):
                seen = rows[-1][0]
                yield from {topic(tenant, task) for _, tenant, task in rows}

    def _look(self, sql: str, *params: object) -> list[Any]:
        with forks.in_use, closing(self._engine.raw_connection()) as pooled:
            connection: Any = pooled.dbapi_connection
            return list(connection.execute(sql, params))


def _use_wal(connection: sqlite3.Connection) -> None:
    # Changing the journal mode does not wait for locks, so processes that start together take turns here.
    give_up = time.monotonic() + _BUSY_SECONDS
    while True:
        try:
            connection.execute("PRAGMA journal_mode=WAL")
            return
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY or time.monotonic() > give_up:
                raise
            time.sleep(0.01)
