"""What differs between the two databases."""

from collections.abc import Callable, Iterator, Sequence, Set
from contextlib import AbstractContextManager
from typing import Any, Protocol

from sqlalchemy import Connection, Engine


class Driver(Protocol):
    begin: str
    #: Whether the database's clock is the one that counts.
    has_clock: bool
    errors: type[Exception]
    #: The errors that mean "not now", such as a lost connection or a lock that did not come free.
    outages: tuple[type[Exception], ...]

    def create_engine(self) -> Engine: ...

    def turn_to_write(self) -> AbstractContextManager[object]:
        """Held around a writing transaction."""

    def execute(self, connection: Any, batch: Sequence[tuple[str, dict[str, Any]]]) -> list[Any]:
        """Run the statements in order and return the rows of the last."""

    def is_broken(self, connection: Any) -> bool: ...

    def begin_migration(self, connection: Connection) -> None:
        """Open a transaction that only one process holds at a time."""

    def announce(self, topics: Set[str]) -> list[tuple[str, dict[str, Any]]]:
        """The statements that tell other processes of a commit."""

    def listen(self, wanted: Callable[[], bool]) -> Iterator[str | None]:
        """The topics of others' commits, while `wanted()`. None means that some may have been missed."""
