"""PostgreSQL: row locks, the server's clock, and LISTEN for wake-ups."""

from collections.abc import Callable, Iterator, Sequence, Set
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import psycopg
import sqlalchemy as sa

_CHANNEL = "signoff"
_MIGRATION_LOCK = int.from_bytes(b"signoff")
_CONNECTIONS = 16


class Postgres:
    # Each statement after the task's lock must see what the lock's last holder committed.
    begin = "BEGIN ISOLATION LEVEL READ COMMITTED"
    has_clock = True
    errors: type[Exception] = psycopg.Error
    outages: tuple[type[Exception], ...] = (psycopg.OperationalError, psycopg.InterfaceError)

    def __init__(self, url: str) -> None:
        self._url = url

    def connect(self) -> psycopg.Connection[Any]:
        options: dict[str, Any] = {"connect_timeout": 10, "client_encoding": "utf8"}
        options |= psycopg.conninfo.conninfo_to_dict(self._url)
        connection = psycopg.connect(**options, autocommit=True, prepare_threshold=1)
        # A consumption that the server forgets in a crash would let the approval be used again.
        connection.execute(
            "SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'"
        )
        return connection

    def create_engine(self) -> sa.Engine:
        return sa.create_engine(
            "postgresql+psycopg://",
            creator=self.connect,
            use_native_hstore=False,
            pool_size=_CONNECTIONS,
            max_overflow=0,
            pool_use_lifo=True,
            pool_reset_on_return=None,
        )

    def turn_to_write(self) -> AbstractContextManager[object]:
        return nullcontext()

    def execute(self, connection: Any, batch: Sequence[tuple[str, dict[str, Any]]]) -> list[Any]:
        with connection.pipeline() if len(batch) > 1 else nullcontext():
            cursors = [connection.execute(sql, params or None) for sql, params in batch]
        return list(cursors[-1].fetchall()) if cursors[-1].rownumber is not None else []

    def is_broken(self, connection: Any) -> bool:
        return bool(connection.broken)

    def begin_migration(self, connection: sa.Connection) -> None:
        connection.exec_driver_sql(self.begin)
        connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({_MIGRATION_LOCK})")

    def announce(self, topics: Set[str]) -> list[tuple[str, dict[str, Any]]]:
        return [(f"SELECT pg_notify('{_CHANNEL}', %(topic)s)", {"topic": topic}) for topic in topics]

    def listen(self, wanted: Callable[[], bool]) -> Iterator[str | None]:
        with self.connect() as connection:
            connection.execute(f"LISTEN {_CHANNEL}")
            yield None
            while wanted():
                for notification in connection.notifies(timeout=0.25):
                    yield notification.payload
