"""Statements are built with SQLAlchemy, compiled once for each database, and run on the bare driver.

Going through a SQLAlchemy connection for each of them costs a third of the speed, and every column is
a plain text, number or boolean that needs no conversion.
"""

import functools
from collections.abc import Callable, Iterable, Sequence
from operator import attrgetter, itemgetter
from typing import Any, Generic, TypeVar, cast

import sqlalchemy as sa
from sqlalchemy.engine import Dialect

from signoff.store.driver import Bound
from signoff.store.tables import BY_RECORD

T = TypeVar("T")
F = TypeVar("F", bound=Callable[..., Any])

#: Starts the name of a parameter that finds a record by its key.
KEY = "key_"
#: The database's clock, read after any lock in the same statement has been taken.
CLOCK = sa.literal_column("extract(epoch FROM clock_timestamp())::float8", sa.Double)


class _Compiled:
    """A statement in one database's SQL."""

    def __init__(self, statement: sa.ClauseElement, dialect: Dialect) -> None:
        compiled: Any = statement.compile(dialect=dialect)
        self.sql, self.by_position = str(compiled), compiled.positional
        self.constants = {name: bind.value for bind, name in compiled.bind_names.items() if not bind.required}
        #: Of its parameters, in the order of their positions if they have any.
        self.names: list[str] = compiled.positiontup if compiled.positional else list(compiled.params)
        self.in_order = _several(itemgetter, self.names)


def _several(getter: Callable[..., Callable[[Any], Any]], names: Sequence[str]) -> Callable[[Any], tuple[Any, ...]]:
    """The getters of `operator` give a tuple only for two names or more."""
    if len(names) > 1:
        return getter(*names)
    if not names:
        return lambda _: ()
    only = getter(*names)
    return lambda source: (only(source),)


class Query(Generic[T]):
    """A statement, and what to make of each row. A function stands for SQL that differs by database."""

    def __init__(self, make: Callable[..., T], statement: sa.ClauseElement | Callable[[str], Any]) -> None:
        self.make = make
        self._statement = statement
        self._compiled: dict[str, _Compiled] = {}

    def _compile(self, dialect: Dialect) -> _Compiled:
        given = self._statement
        statement = given if isinstance(given, sa.ClauseElement) else given(dialect.name)
        return self._compiled.setdefault(dialect.name, _Compiled(statement, dialect))

    def bind(self, dialect: Dialect, params: dict[str, Any]) -> Bound:
        compiled = self._compiled.get(dialect.name) or self._compile(dialect)
        if compiled.constants:
            params = compiled.constants | params
        return compiled.sql, compiled.in_order(params) if compiled.by_position else params

    def from_record(self, dialect: Dialect) -> Callable[[object], Bound]:
        """For a statement whose parameters are the fields of one record, with `key_` before those of its key."""
        compiled = self._compile(dialect)
        sql, names = compiled.sql, compiled.names
        values = _several(attrgetter, [name.removeprefix(KEY) for name in names])
        if compiled.by_position:
            return lambda record: (sql, values(record))
        return lambda record: (sql, dict(zip(names, values(record), strict=True)))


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
    return [column == sa.bindparam(KEY + column.name) for column in table.primary_key]


def _values(names: Iterable[str]) -> dict[str, Any]:
    return {name: sa.bindparam(name) for name in names}


@cache
def get(record: type[T]) -> Query[T]:
    table = BY_RECORD[record]
    return Query(record, sa.select(table).where(*_by_key(table)))


def insert(record: type, names: Iterable[str], replace: bool) -> Query[None]:
    table = BY_RECORD[record]

    def build(dialect: str) -> Any:
        statement = upsert(dialect, table).values(_values(names)).inline()
        if not replace:
            return statement
        return statement.on_conflict_do_update(index_elements=list(table.primary_key), set_=dict(statement.excluded))

    return Query(nothing, build)


def update(record: type, names: Iterable[str]) -> Query[None]:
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
