"""Open a database, and give out sessions on it."""

import os
import time
import weakref
from pathlib import Path
from typing import Any, Protocol, TypeVar

import sqlalchemy as sa

from signoff.model.errors import SignoffError
from signoff.store import migrations
from signoff.store.driver import Driver
from signoff.store.session import Session
from signoff.store.sqlite import SQLite
from signoff.store.statements import CLOCK, Query, first
from signoff.store.wakeups import Wakeups

T = TypeVar("T")
_READ_CLOCK: Query[float] = Query(first, sa.select(CLOCK))


class Clock(Protocol):
    def now(self) -> float:
        """Seconds since the epoch."""

    def advance(self, by: float, /) -> object:
        """Called in place of a short sleep."""


def locate(db: str | os.PathLike[str] | None) -> Path | str:
    """The absolute path of a SQLite file, or a PostgreSQL URL."""
    given = os.fspath(db) if db is not None else os.environ.get("SIGNOFF_DB") or "signoff.db"
    given = given.strip()
    scheme, separator, rest = given.partition("://")
    kind = scheme.partition("+")[0].lower() if separator else "path"
    if kind in ("postgresql", "postgres"):
        return f"postgresql://{rest}"
    path = rest.removeprefix("/") if kind == "sqlite" else given
    if kind not in ("sqlite", "path"):
        raise SignoffError("invalid_database", f"Give a path, or a sqlite:// or postgresql:// URL, not {scheme}://.")
    if kind == "sqlite" and ("?" in rest or rest[:1] not in ("", "/")):
        raise SignoffError(
            "invalid_database",
            "Write a SQLite URL as sqlite:///relative/path or sqlite:////absolute/path, with no options, "
            "or give the plain path.",
        )
    if path in ("", ":memory:"):
        raise SignoffError(
            "invalid_database",
            "Approvals must outlive the process, so the database needs a file. "
            "For tests, use signoff.testing.temporary_gate().",
        )
    return Path(path).expanduser().absolute()


def _driver(location: Path | str) -> Driver:
    if isinstance(location, Path):
        return SQLite(location)
    try:
        from signoff.store.postgres import Postgres
    except ImportError as error:
        how = "pip install '/path/to/signoff[postgres]'"
        raise SignoffError("missing_extra", f"PostgreSQL needs Signoff's `postgres` extra: {how}") from error
    return Postgres(location)


class Database:
    def __init__(self, db: str | os.PathLike[str] | None, clock: Clock | None = None) -> None:
        self.location = locate(db)
        self.clock = clock
        self._ahead = 0.0
        self._start()
        try:
            self._open()
        except BaseException:
            self.close()
            raise

    def _start(self) -> None:
        self.driver = _driver(self.location)
        self.engine = self.driver.create_engine()
        self._wakeups = Wakeups(self.driver)
        self._pid = os.getpid()
        weakref.finalize(self, _dispose, self.engine, self._pid)

    def _open(self) -> None:
        try:
            with self.driver.write_turn:
                migrations.upgrade(self.engine, self.driver)
        except (sa.exc.DBAPIError, self.driver.errors) as error:
            cause = getattr(error, "orig", error)
            raise SignoffError("store_unavailable", f"Cannot open {self.name}: {self._why(cause)}") from error
        if self.driver.has_clock:
            self.saw_clock(self.all(_READ_CLOCK)[0])

    @property
    def name(self) -> str:
        """Where the database is, without a password."""
        return self.driver.name

    def _why(self, error: object) -> str:
        """SQLite says only that it is "unable to open" a file."""
        if isinstance(self.location, Path):
            if self.location.is_dir():
                return "it is a folder. Give the path of a file in it."
            if not self.location.parent.is_dir():
                return "its folder does not exist. Make the folder, or give another path."
        return " ".join(str(error).split())

    @property
    def wakeups(self) -> Wakeups:
        self._own()
        return self._wakeups

    def now(self) -> float:
        """On PostgreSQL this is the server's clock, which is read again with every lock."""
        return self.clock.now() if self.clock else time.time() + self._ahead

    def saw_clock(self, instant: float) -> None:
        self._ahead = instant - time.time()

    def raise_if_outage(self, error: BaseException) -> None:
        if isinstance(error, self.driver.errors) and self.driver.is_outage(error):
            raise SignoffError("store_unavailable", f"Cannot use {self.name}: {self._why(error)}") from error

    def wake(self, topics: set[str]) -> None:
        self._wakeups.wake(topics)

    def _own(self) -> None:
        if self._pid != os.getpid():
            # The connections and threads belong to the parent of a forked process.
            _INHERITED.append(self.engine)
            self._start()

    def read(self) -> Session:
        self._own()
        return Session(self, writing=False)

    def all(self, query: Query[T], /, **params: Any) -> list[T]:
        """One read, in a session of its own."""
        with self.read() as session:
            return session.all(query, **params)

    def get(self, record: type[T], *key: Any) -> T | None:
        with self.read() as session:
            return session.get(record, *key)

    def write(self) -> Session:
        """One transaction. It commits when the block ends, unless that is by an exception."""
        self._own()
        return Session(self, writing=True)

    def close(self) -> None:
        if self._pid == os.getpid():
            self._wakeups.close()
            self.engine.dispose()


#: Kept from the garbage collector, since closing a parent's connections would close them for it too.
_INHERITED: list[sa.Engine] = []


def _dispose(engine: sa.Engine, pid: int) -> None:
    if pid == os.getpid():
        engine.dispose()
