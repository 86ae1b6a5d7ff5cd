"""Migrated PostgreSQL schemas, emptied and used again: making one costs more than most tests do."""

import itertools
from contextlib import contextmanager, suppress

import psycopg

from signoff.store import tables
from signoff.store.database import Database

#: A catalog row gets a new xmin when it is altered. ANALYZE shows in reltuples.
_SHAPE = """
SELECT array_agg((oid, xmin::text, reltuples)::text ORDER BY oid), (SELECT array_agg(version_num) FROM signoff_version)
FROM pg_class WHERE relnamespace = current_schema()::regnamespace
"""


class Schemas:
    def __init__(self, server):
        self._server = server
        self._connection = psycopg.connect(server.url, autocommit=True, prepare_threshold=None)
        self._connection.execute("SET lock_timeout = '1s'")
        self._names = (f"lent_{number}" for number in itertools.count())
        self._free = []

    @contextmanager
    def lend(self):
        """The URL of a schema with no rows. One that the test altered, or still has locks in, is not lent again."""
        name, shape = self._free.pop() if self._free else self._make()
        yield self._server.url_of(name)
        with suppress(psycopg.errors.LockNotAvailable, psycopg.errors.UndefinedTable):
            if self._shape(name) == shape:
                # Under a new name, nothing that the test left running can find it.
                self._connection.execute(f"ALTER SCHEMA {name} RENAME TO {(name := next(self._names))}")
                self._connection.execute(";".join(f"DELETE FROM {name}.{table}" for table in tables.metadata.tables))
                self._free.append((name, shape))

    def _make(self):
        self._connection.execute(f"CREATE SCHEMA {(name := next(self._names))}")
        Database(self._server.url_of(name)).close()
        return name, self._shape(name)

    def _shape(self, name):
        self._connection.execute(f"SET search_path = {name}")
        return self._connection.execute(_SHAPE).fetchone()

    def close(self):
        self._connection.close()
