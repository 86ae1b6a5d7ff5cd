"""What differs between the two databases."""

from collections.abc import Callable, Iterator, Sequence, Set
from contextlib import AbstractContextManager, suppress
from typing import Any, Protocol

from sqlalchemy import Connection, Engine

#: A statement and its parameters: by name for PostgreSQL, and by position for SQLite, where that is faster.
Bound = tuple[str, Any]


def close_all(idle: list[Any]) -> None:
    """Empty a list of connections from which other threads may be taking."""
    with suppress(IndexError):
        while True:
            idle.pop().close()


class Driver(Protocol):
    #: Where the database is, without a password.
    name: str
    begin: str
    #: Gives a row if there is a table with the name that fills `{}`.
    find_table: str
    #: Whether the database's clock is the one that counts.
    has_clock: bool
    #: Whether each batch costs a round trip, so that reading ahead pays.
    is_remote: bool
    errors: type[Exception]
    #: One of these is held around each use of a connection.
    read_turn: AbstractContextManager[object]
    write_turn: AbstractContextManager[object]

    def create_engine(self) -> Engine: ...

    def borrow(self) -> Any:
        """A connection for one session."""

    def give_back(self, connection: Any) -> None:
        """Roll back whatever is open on it. One that cannot is closed."""

    def execute(self, connection: Any, batch: Sequence[Bound]) -> list[list[Any]]:
        """Run the statements in order and return the rows of each."""

    def is_outage(self, error: Exception) -> bool:
        """Whether the fault is the database's and not the statement's: it is away, busy, full or damaged."""

    def is_lost(self, error: Exception) -> bool:
        """Whether it was the connection that failed, so that another may do better."""

    def begin_migration(self, connection: Connection) -> None:
        """Open a transaction that only one process holds at a time."""

    def announce(self, topics: Set[str]) -> list[Bound]:
        """The statements that tell other processes of a commit."""

    def listen(self, wanted: Callable[[], bool]) -> Iterator[str | None]:
        """The topics of others' commits, while `wanted()`. None means that some may have been missed."""
