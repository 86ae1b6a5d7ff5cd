"""The statements that store a record. Each names only the columns that have a value, or that have changed."""

from collections.abc import Callable, Iterable
from dataclasses import fields
from itertools import compress, repeat
from operator import attrgetter, is_not
from typing import Any

from sqlalchemy.engine import Dialect

from signoff.store import statements
from signoff.store.driver import Bound
from signoff.store.tables import BY_RECORD

_NONE = repeat(None)


class Shape:
    """What a record class's statements need, worked out once."""

    def __init__(self, record: type) -> None:
        self._record = record
        self._names = [field.name for field in fields(record)]
        self._values = attrgetter(*self._names)
        # SQLAlchemy's own kind of string would make every look-up by these names several times slower.
        self._key = [str.__str__(each.name) for each in BY_RECORD[record].primary_key]
        #: The names of the parameters that find a record.
        self.key = [statements.KEY + name for name in self._key]
        self._writers: dict[object, Callable[[object], Bound]] = {}

    def key_of(self, record: object) -> list[Any]:
        return [getattr(record, name) for name in self._key]

    def filled(self, record: object) -> dict[str, Any]:
        return {name: value for name, value in zip(self._names, self._values(record), strict=True) if value is not None}

    def insert(self, dialect: Dialect, record: object, replace: bool) -> Bound:
        filled = bytes(map(is_not, self._values(record), _NONE))
        if (writer := self._writers.get(which := (dialect.name, filled, replace))) is None:
            query = statements.insert(self._record, list(compress(self._names, filled)), replace)
            writer = self._writers[which] = query.from_record(dialect)
        return writer(record)

    def update(self, dialect: Dialect, record: object, changed: Iterable[str]) -> Bound:
        names = frozenset(changed)
        if (writer := self._writers.get(which := (dialect.name, names))) is None:
            writer = self._writers[which] = statements.update(self._record, names).from_record(dialect)
        return writer(record)


SHAPES = {record: Shape(record) for record in BY_RECORD}
