"""One borrowed connection. Writes are collected and sent in batches."""

from collections import deque
from itertools import starmap
from typing import Any, Protocol, Self, TypeVar

from sqlalchemy import Engine

from signoff.model.records import Event, TaskRow
from signoff.store import statements
from signoff.store.driver import Bound, Driver
from signoff.store.record_writes import SHAPES
from signoff.store.statements import Query

T = TypeVar("T")
_COMMIT: Bound = ("COMMIT", ())


class _Database(Protocol):
    driver: Driver
    engine: Engine

    def now(self) -> float: ...

    def saw_clock(self, instant: float, /) -> None: ...

    def raise_if_outage(self, error: BaseException, /) -> None: ...

    def wake(self, topics: set[str], /) -> None: ...


def _key(record: type, values: Any) -> dict[str, Any]:
    return dict(zip(SHAPES[record].key, values, strict=True))


class Session:
    """Writes wait until the next read or the commit. Several changes to one record become one statement.

    Use it in a `with` block. A writing session commits when the block ends, unless that is by an exception.
    """

    def __init__(self, database: _Database, *, writing: bool) -> None:
        self._database = database
        self._driver = driver = database.driver
        self._dialect = database.engine.dialect
        self._connection: Any = None
        self._writing = writing
        self._turn = driver.write_turn if writing else driver.read_turn
        self.now, self.is_remote = database.now, driver.is_remote
        # By identity: the record, and the names of its changed fields or, for an insert, whether it replaces.
        self._pending: dict[int, tuple[Any, set[str] | bool]] = {}
        self._statements: list[Bound] = []
        self._expected: list[Bound] = []
        self._read_ahead: list[tuple[Bound, list[Any]]] = []
        #: The tasks whose waiters are woken by the commit.
        self.topics: set[str] = set()
        #: What is logged once it has been committed.
        self.events: list[Event] = []
        #: Actions that have just ended and that others come after, each with its locked task.
        self.ended: deque[tuple[TaskRow, str]] = deque()
        #: Sequences that have ended or whose steps have moved: the locked task, and whether a step has stopped it.
        self.sequences: dict[str, tuple[TaskRow, bool]] = {}

    def __enter__(self) -> Self:
        self._turn.__enter__()
        return self

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        try:
            if error is None and self._writing:
                self._commit()
        except self._driver.errors as failure:
            self._database.raise_if_outage(failure)
            raise
        finally:
            try:
                self._give_back()
            finally:
                self._turn.__exit__(None, None, None)
        if error is not None:
            self._database.raise_if_outage(error)
        elif self.topics:
            self._database.wake(self.topics)

    def all(self, query: Query[T], /, **params: Any) -> list[T]:
        return list(starmap(query.make, self._read(query.bind(self._dialect, params))))

    def expect(self, query: Query[Any], /, **params: Any) -> None:
        """Prefetch: send this read in the same round trip as the next statement.

        This is only a hint. Its rows are used once, and never after a later write or lock of this session.
        """
        if self.is_remote and not self._has_read(bound := query.bind(self._dialect, params)):
            self._expected.append(bound)

    def expect_get(self, record: type, *key: Any) -> None:
        if self.is_remote:
            self.expect(statements.get(record), **_key(record, key))

    def one(self, query: Query[T], /, **params: Any) -> T | None:
        rows = self._read(query.bind(self._dialect, params))
        return query.make(*rows[0]) if rows else None

    def get(self, record: type[T], *key: Any) -> T | None:
        return self.one(statements.get(record), **_key(record, key))

    def lock(self, record: type[T], *key: Any) -> T | None:
        return self.hold(statements.lock(record), **_key(record, key))

    def lock_or_insert(self, record: T) -> T:
        """The stored row with this record's key, held until the commit. `record` goes in if there is none."""
        shape = SHAPES[type(record)]
        if not self.is_remote:  # The transaction holds everything, and an insert that waits takes in later changes.
            if (stored := self.get(type(record), *shape.key_of(record))) is None:
                self.insert(record)
            return stored or record
        values = shape.filled(record)
        found = self.hold(statements.lock_or_insert(type(record), tuple(values)), **values)
        assert found is not None
        return found

    def hold(self, query: Query[T], /, **params: Any) -> T | None:
        """Run a locking query. From here on, `now` is a time at which the lock was held."""
        self._read_ahead.clear()
        for row in self._fetch(query.bind(self._dialect, params)):
            if self._driver.has_clock:
                *row, instant = row
                self._database.saw_clock(instant)
            return query.make(*row)
        return None

    def insert(self, record: object, *, replace: bool = False) -> None:
        self._pending[id(record)] = record, replace

    def update(self, record: object, /, **changes: Any) -> None:
        changed = None
        for name, value in changes.items():
            if getattr(record, name) != value:
                setattr(record, name, value)
                if changed is None:
                    _, changed = self._pending.setdefault(id(record), (record, set()))
                if type(changed) is set:
                    changed.add(name)

    def run(self, statement: Query[None], /, **params: Any) -> None:
        self._gather()
        self._statements.append(statement.bind(self._dialect, params))

    def _gather(self) -> None:
        for record, how in self._pending.values():
            shape, dialect = SHAPES[type(record)], self._dialect
            bound = shape.update(dialect, record, how) if isinstance(how, set) else shape.insert(dialect, record, how)
            self._statements.append(bound)
        self._pending.clear()

    def _has_read(self, bound: Bound) -> bool:
        return any(bound == known for known, _ in self._read_ahead)

    def _read(self, bound: Bound) -> list[Any]:
        if not self.is_remote:
            return self._send(bound)[-1]
        if self._pending or self._statements:
            self._read_ahead.clear()
        for index, (known, _) in enumerate(self._read_ahead):
            if known == bound:
                return self._read_ahead.pop(index)[1]
        return self._fetch(bound)

    def _fetch(self, bound: Bound) -> list[Any]:
        if not self._expected:
            return self._send(bound)[-1]
        expected, self._expected = [other for other in self._expected if other != bound], []
        rows, *others = self._send(bound, *expected)[-1 - len(expected) :]
        self._read_ahead += zip(expected, others, strict=True)
        return rows

    def _send(self, *last: Bound) -> list[list[Any]]:
        if self._pending:
            self._gather()
        batch, self._statements = [*self._statements, *last], []
        if self._connection is not None:
            return self._driver.execute(self._connection, batch)
        if self._writing:
            batch.insert(0, (self._driver.begin, ()))
        for again in (True, False):
            self._connection = self._driver.borrow()
            try:
                return self._driver.execute(self._connection, batch)
            except self._driver.errors as error:
                # A pooled connection dies when the server restarts. Nothing has been committed on it,
                # so the batch is sent again on a new one.
                if not again or not self._driver.is_lost(error):
                    raise
                self._give_back()
                self._database.engine.dispose()
        raise AssertionError

    def _commit(self) -> None:
        if self._connection is None:
            # A first batch may be sent twice, so it must not hold the commit.
            self._send()
        self._send(*self._driver.announce(self.topics), _COMMIT)

    def _give_back(self) -> None:
        connection, self._connection = self._connection, None
        if connection is not None:
            self._driver.give_back(connection)
