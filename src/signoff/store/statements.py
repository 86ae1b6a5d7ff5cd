"""Statements are built with SQLAlchemy, compiled once for each database, and run on the bare driver.

Going through a SQLAlchemy connection for each of them costs a third of the speed, and every column is
a plain text, number or boolean that needs no conversion.
"""

import functools
from collections.abc import Callable
from typing import Any, Generic, TypeVar, cast

import sqlalchemy as sa
from sqlalchemy.engine import Dialect

from signoff.store.driver import Bound
from signoff.store.tables import BY_RECORD

T = TypeVar("T")
F = TypeVar("F", bound=Callable[..., Any])

#: The database's clock, read after any lock in the same statement has been taken.
CLOCK = sa.literal_column("extract(epoch FROM clock_timestamp())::float8", sa.Double)


class Query(Generic[T]):
    """A statement, and what to make of each row. A function stands for SQL that differs by database."""

    def __init__(self, make: Callable[..., T], statement: sa.ClauseElement | Callable[[str], Any]) -> None:
        self.make = make
        self._statement = statement
        #: By dialect: the text, its constants, and the parameters' order if they go by position.
        self._compiled: dict[str, tuple[str, dict[str, Any], list[str] | None]] = {}

    def bind(self, dialect: Dialect, params: dict[str, Any]) -> Bound:
        if dialect.name not in self._compiled:
            given = self._statement
            statement = given if isinstance(given, sa.ClauseElement) else given(dialect.name)
            compiled: Any = statement.compile(dialect=dialect)
            fixed = {name: bind.value for bind, name in compiled.bind_names.items() if not bind.required}
            self._compiled[dialect.name] = str(compiled), fixed, compiled.positiontup
        sql, fixed, order = self._compiled[dialect.name]
        params = fixed | params if fixed else params
        return sql, params if order is None else tuple(map(params.__getitem__, order))


def cache(build: F) -> F:
    """`functools.cache`, keeping the signature."""
    return cast("F", functools.cache(build))


def nothing(*_: object) -> None:
    """For statements that return no rows."""


def first(value: T, *_: object) -> T:
    return value


def distinct(column: sa.Column[Any], *where: Any) -> Query[str]:
    """The values that a text column has, with one index look-up for each value, however many rows share it."""

    def least(*more: Any) -> Any:
        return sa.select(sa.func.min(column)).where(*where, *more).scalar_subquery()

    walk = sa.select(least().label("value")).cte("walk", recursive=True)
    walk = walk.union_all(sa.select(least(column > walk.c.value)).where(walk.c.value.is_not(None)))
    return Query(first, sa.select(walk).where(walk.c.value.is_not(None)))


def upsert(dialect: str, table: sa.Table) -> Any:
    if dialect == "sqlite":
        from sqlalchemy.dialects.sqlite import insert as sqlite_insert

        return sqlite_insert(table)
    from sqlalchemy.dialects.postgresql import insert as postgresql_insert

    return postgresql_insert(table)


def _by_key(table: sa.Table) -> list[sa.ColumnElement[bool]]:
    return [column == sa.bindparam(f"key_{column.name}") for column in table.primary_key]


def _values(names: Any) -> dict[str, Any]:
    return {name: sa.bindparam(name) for name in names}


@cache
def get(record: type[T]) -> Query[T]:
    table = BY_RECORD[record]
    return Query(record, sa.select(table).where(*_by_key(table)))


@cache
def insert(record: type, names: tuple[str, ...], replace: bool) -> Query[None]:
    table = BY_RECORD[record]

    def build(dialect: str) -> Any:
        statement = upsert(dialect, table).values(_values(names)).inline()
        if not replace:
            return statement
        return statement.on_conflict_do_update(index_elements=list(table.primary_key), set_=dict(statement.excluded))

    return Query(nothing, build)


@cache
def update(record: type, names: tuple[str, ...]) -> Query[None]:
    table = BY_RECORD[record]
    return Query(nothing, sa.update(table).where(*_by_key(table)).values(_values(names)))


@cache
def lock(record: type[T]) -> Query[T]:
    table = BY_RECORD[record]
    return locking(record, sa.select(table).where(*_by_key(table)))


def locking(record: type[T], row: sa.Select[Any]) -> Query[T]:
    """Select a row and hold it. On SQLite the transaction holds everything already."""

    def build(dialect: str) -> Any:
        return row if dialect == "sqlite" else sa.select(row.with_for_update().subquery(), CLOCK)

    return Query(record, build)


@cache
def lock_or_insert(record: type[T], names: tuple[str, ...]) -> Query[T]:
    """Only PostgreSQL needs it."""
    table = BY_RECORD[record]
    unchanged = table.c[names[-1]]
    statement = upsert("postgresql", table).values(_values(names))
    statement = statement.on_conflict_do_update(index_elements=list(table.primary_key), set_={unchanged: unchanged})
    return Query(record, statement.returning(table, CLOCK))
