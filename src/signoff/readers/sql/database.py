"""A read-only connection with a time limit, and what each database's catalog is asked."""

import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from typing import Any

from sqlalchemy import URL

from signoff.readers.sql.statement import Statement
from signoff.readers.sql.tokens import Token, quoted

Row = tuple[Any, ...]
BATCH = 200


class NoAnswer(Exception):
    """Its text says why. It holds no part of the database's URL, and no value from a row."""


class TooSlow(NoAnswer):
    """The reading's time ran out."""


@dataclass(frozen=True)
class Table:
    name: str
    #: Its name as SQL, with its schema.
    sql: str
    #: Each column's type.
    columns: dict[str, str]
    #: The primary key.
    key: Sequence[str]
    #: SQL for the columns that tell one row from another.
    identity: Sequence[str]
    #: The columns that the database computes, and those that have a default other than a new number.
    generated: Sequence[str] = ()
    defaulted: Sequence[str] = ()
    #: Each unique index, as its columns with their COLLATE clauses. None for one with an expression or a WHERE.
    unique: Sequence[dict[str, str] | None] = ()
    #: The code that runs with a change, as the event and words such as "trigger audit".
    triggers: Sequence[tuple[str, str]] = ()


@dataclass(frozen=True)
class Reference:
    """A foreign key. The actions are in lower case, as in "set null"."""

    child: Sequence[str]
    columns: Sequence[str]
    parent_columns: Sequence[str]
    on_delete: str
    on_update: str


class Database(ABC):
    dialect: str

    def __init__(self, url: URL, timeout: float) -> None:
        self.url, self.timeout = url, timeout
        self._deadline = time.monotonic() + timeout

    @abstractmethod
    def connected(self) -> AbstractContextManager[None]: ...

    @abstractmethod
    def batches(self, sql: str, values: Any = None) -> Iterator[Sequence[Row]]:
        """Raises NoAnswer."""

    @abstractmethod
    def behind(self, statement: Statement) -> list[Row]:
        """What its names stand for: words such as "the view totals", each with its SQL, or none if that is unknown."""

    @abstractmethod
    def table(self, path: Sequence[str]) -> Table | None:
        """None unless it is a plain table."""

    @abstractmethod
    def references(self, table: Table) -> list[Reference]:
        """The foreign keys that point to this table."""

    @abstractmethod
    def stored(self, value: str, type: str) -> str:
        """SQL for this value as a column of this type would hold it."""

    def spelled(self, token: Token) -> str:
        return token.name

    def slow(self) -> NoAnswer:
        return TooSlow(f"the database did not answer within {self.timeout:g} s")

    def time_left(self) -> float:
        if (left := self._deadline - time.monotonic()) <= 0:
            raise self.slow()
        return left

    @contextmanager
    def stopped_after(self, seconds: float, stop: Callable[[], None]) -> Iterator[None]:
        timer = threading.Timer(seconds, stop)
        timer.start()
        try:
            yield
        finally:
            timer.cancel()
            timer.join()

    def quote(self, name: str) -> str:
        return quoted(name, self.dialect)

    def rows(self, sql: str, values: Any = None) -> list[Row]:
        return [row for batch in self.batches(sql, values) for row in batch]

    def count(self, source: str, *, prefix: str = "") -> int:
        return int(self.rows(f"{prefix}SELECT count(*) FROM {source}")[0][0])

    @abstractmethod
    def digest(self, sql: str) -> str:
        """Of all the rows of this query, in bounded memory."""
