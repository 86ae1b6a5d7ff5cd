"""SQLite: one file, one writer at a time, every commit on disk."""

import os
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator, Sequence, Set
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from signoff.runtime import disk
from signoff.store import forks
from signoff.store.driver import Bound, close_all
from signoff.store.wakeups import topic

#: How long a writer waits for its turn before the store counts as unavailable.
_BUSY_SECONDS = 30
#: SQLite cannot notify, so one thread in each process with waiters looks for new events this often.
_POLL_SECONDS = 0.02
_IDLE_CONNECTIONS = 8
#: For a new file. A commit writes each page that it has touched, which is a little of many tables and indexes.
_PAGE_BYTES = 2048
#: The log is copied into the file when it has this many pages. At SQLite's own 1,000 that is every 15 calls, and
#: mostly the same pages. Much more, and each read takes longer to search the log.
_LOG_PAGES = 4000
#: What SQLite keeps beside a database, and would apply to any other file that took its name.
COMPANIONS = ("-wal", "-shm", "-journal")


class _WriteTurn:
    """SQLite's own waiting is a sleep and a retry. Threads of one process queue here instead."""

    def __init__(self) -> None:
        self._writer = threading.RLock()

    def __enter__(self) -> None:
        forks.in_use.__enter__()
        try:
            self._writer.acquire()
        except BaseException:
            forks.in_use.__exit__()
            raise

    def __exit__(self, *_: object) -> None:
        self._writer.release()
        forks.in_use.__exit__()


class SQLite:
    begin = "BEGIN IMMEDIATE"
    find_table = "SELECT 1 FROM sqlite_master WHERE name = '{}'"
    has_clock = False
    is_remote = False
    errors: type[Exception] = sqlite3.Error
    read_turn: AbstractContextManager[object] = forks.in_use

    def __init__(self, path: Path) -> None:
        self.path = path
        self.name = str(path)
        self.write_turn: AbstractContextManager[object] = _WriteTurn()
        self._idle: list[sqlite3.Connection] = []

    def connect(self) -> sqlite3.Connection:
        keep_private(self.path)
        connection = sqlite3.connect(self.path, timeout=_BUSY_SECONDS, isolation_level=None, check_same_thread=False)
        try:
            connection.execute(f"PRAGMA page_size={_PAGE_BYTES}")
            wait_for_the_disk(connection)
            _use_wal(connection)
            connection.execute(f"PRAGMA wal_autocheckpoint={_LOG_PAGES}")
        except sqlite3.Error:
            connection.close()
            raise
        return connection

    def create_engine(self) -> sa.Engine:
        """Sessions bypass the engine's pool, which would cost them more than their statements do."""
        engine = sa.create_engine("sqlite://", creator=self.connect, poolclass=sa.NullPool)
        sa.event.listen(engine, "engine_disposed", lambda _: close_all(self._idle))
        forks.in_use.add(engine)
        return engine

    def borrow(self) -> sqlite3.Connection:
        try:
            return self._idle.pop()
        except IndexError:
            return self.connect()

    def give_back(self, connection: sqlite3.Connection) -> None:
        if connection.in_transaction:
            with suppress(sqlite3.Error):
                connection.rollback()
        if connection.in_transaction or len(self._idle) >= _IDLE_CONNECTIONS:
            connection.close()
        else:
            self._idle.append(connection)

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
        with forks.in_use:
            connection = self.borrow()
            try:
                return connection.execute(sql, params).fetchall()
            finally:
                self.give_back(connection)


def keep_private(path: Path) -> None:
    """SQLite would make the file with mode 0644. It gives the companions the mode that the file has."""
    disk.make_private(path)
    for suffix in ("", *COMPANIONS):
        disk.narrow(Path(os.path.realpath(path) + suffix))


def wait_for_the_disk(connection: sqlite3.Connection) -> None:
    """The last two matter on macOS, whose ordinary sync leaves the data in the drive's cache."""
    for pragma in ("synchronous=FULL", "fullfsync=ON", "checkpoint_fullfsync=ON"):
        connection.execute(f"PRAGMA {pragma}")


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
