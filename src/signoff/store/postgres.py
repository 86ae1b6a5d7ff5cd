"""PostgreSQL: row locks, the server's clock, and LISTEN for wake-ups."""

from collections.abc import Callable, Iterator, Sequence, Set
from contextlib import AbstractContextManager, nullcontext, suppress
from queue import Empty, SimpleQueue
from typing import Any

import psycopg
import sqlalchemy as sa

from signoff.model.errors import SignoffError
from signoff.runtime import spare
from signoff.store.driver import Bound, close_all
from signoff.store.pipeline import Pipeline

_CHANNEL = "signoff"
_MIGRATION_LOCK = int.from_bytes(b"signoff")
_CONNECTIONS = 16
#: How long a session waits for one of them before the store counts as unavailable.
_BUSY_SECONDS = 30
#: How long a spare connection has to answer before a new one is opened.
_SPARE_SECONDS = 1.0
#: The URL may set any of these. Without them, a server that vanishes is waited for for hours.
_DEFAULTS = {"connect_timeout": 10, "keepalives_idle": 30, "keepalives_interval": 10, "tcp_user_timeout": 60_000}
#: A consumption that the server forgets in a crash would let the approval be used again, and a frozen
#: process must not hang all who want its task. Any other choice of the operator's is left alone.
_SESSION = """
SELECT set_config(name, wanted, false)
FROM (VALUES ('synchronous_commit', 'off', 'on'), ('lock_timeout', '0', '30s')) AS setting (name, unwanted, wanted)
WHERE current_setting(name) = unwanted
"""
_OUTAGES = (
    psycopg.OperationalError,
    psycopg.InterfaceError,
    psycopg.errors.ReadOnlySqlTransaction,
    psycopg.errors.DataCorrupted,
    psycopg.errors.IndexCorrupted,
)


def _parse(url: str) -> dict[str, Any]:
    """libpq's own complaints quote the URL, and a password that is not escaped ends up in the other parts."""
    with suppress(psycopg.ProgrammingError, UnicodeError):
        parts: dict[str, Any] = psycopg.conninfo.conninfo_to_dict(url)
        if "@" not in parts.get("host", "")[1:] + parts.get("port", "") + parts.get("dbname", ""):
            return parts
    raise SignoffError(
        "invalid_database",
        "The PostgreSQL URL cannot be read (it is not shown, as it may hold a password). Write it as "
        "postgresql://user:password@host:port/database, with only libpq's parameters after a ?, "
        "and in a password write @ as %40, / as %2F and % as %25.",
    )


class _Connection(psycopg.Connection[Any]):
    batches: Pipeline
    #: Set if it becomes a spare when it is closed.
    origin: spare.Origin | None = None

    def close(self) -> None:
        if self.origin and self.pgconn.transaction_status == psycopg.pq.TransactionStatus.IDLE:
            spare.connections.put(self.origin, self, super().close)
        else:
            super().close()


class Postgres:
    # Each statement after the task's lock must see what the lock's last holder committed.
    begin = "BEGIN ISOLATION LEVEL READ COMMITTED"
    find_table = "SELECT 1 WHERE to_regclass('{}') IS NOT NULL"
    has_clock = True
    is_remote = True
    errors: type[Exception] = psycopg.Error
    read_turn: AbstractContextManager[object] = nullcontext()
    write_turn = read_turn

    def __init__(self, url: str) -> None:
        parts = _parse(url)
        self._options: dict[str, Any] = _DEFAULTS | parts | {"client_encoding": "utf8"}
        port = f":{parts['port']}" if "port" in parts else ""
        self.name = f"postgresql://{parts.get('host', '')}{port}/{parts.get('dbname', '')}"
        self._idle: list[_Connection] = []
        self._permits: SimpleQueue[None] = SimpleQueue()
        for _ in range(_CONNECTIONS):
            self._permits.put(None)

    def connect(self) -> _Connection:
        origin = spare.connections.origin(self._options)
        if origin and isinstance(kept := spare.connections.take(origin), _Connection):
            with suppress(psycopg.Error):
                kept.batches.execute([(_SESSION, {})], _SPARE_SECONDS)
                return kept
        connection = self._new_connection()
        connection.origin = origin
        return connection

    def _new_connection(self) -> _Connection:
        connection = _Connection.connect(**self._options, autocommit=True, prepare_threshold=None)
        connection.batches = Pipeline(connection)
        connection.batches.execute([(_SESSION, {})])
        return connection

    def create_engine(self) -> sa.Engine:
        """Sessions bypass the engine's pool, which would cost them about as much Python as their statements do."""
        engine = sa.create_engine(
            "postgresql+psycopg://", creator=self.connect, use_native_hstore=False, poolclass=sa.NullPool
        )
        sa.event.listen(engine, "engine_disposed", lambda _: close_all(self._idle))
        return engine

    def borrow(self) -> _Connection:
        try:
            self._permits.get(timeout=_BUSY_SECONDS)
        except Empty:
            raise psycopg.OperationalError(f"all {_CONNECTIONS} connections were busy for too long") from None
        try:
            with suppress(IndexError):
                return self._idle.pop()
            return self.connect()
        except BaseException:
            self._permits.put(None)
            raise

    def give_back(self, connection: _Connection) -> None:
        try:
            if connection.pgconn.transaction_status != psycopg.pq.TransactionStatus.IDLE:
                connection.rollback()
            self._idle.append(connection)
        except psycopg.Error:
            connection.close()
        finally:
            self._permits.put(None)

    def execute(self, connection: _Connection, batch: Sequence[Bound]) -> list[list[Any]]:
        return connection.batches.execute(batch)

    def is_outage(self, error: Exception) -> bool:
        return isinstance(error, _OUTAGES)

    def is_lost(self, error: Exception) -> bool:
        # No code means that the server said nothing. With 57P it says that it is ending the session.
        state = getattr(error, "sqlstate", None)
        return self.is_outage(error) and (state is None or state.startswith("57P"))

    def begin_migration(self, connection: sa.Connection) -> None:
        connection.exec_driver_sql(self.begin)
        connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({_MIGRATION_LOCK})")

    def announce(self, topics: Set[str]) -> list[Bound]:
        return [(f"SELECT pg_notify('{_CHANNEL}', %(topic)s)", {"topic": topic}) for topic in topics]

    def listen(self, wanted: Callable[[], bool]) -> Iterator[str | None]:
        with self._new_connection() as connection:
            connection.execute(f"LISTEN {_CHANNEL}")
            yield None
            while wanted():
                for notification in connection.notifies(timeout=0.25):
                    yield notification.payload
