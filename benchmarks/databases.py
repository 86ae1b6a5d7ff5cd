"""Empty databases, and what a cycle costs them as they themselves report it."""

import itertools
import pkgutil
import re
import sqlite3
from contextlib import closing, contextmanager
from unittest import mock

from benchmarks.harness import apart

#: A contender's background work may fall into one cycle, so the least of several is counted.
_TRIES = 5


def _without_brackets(statements):
    return sum(not sql.lstrip().startswith(("BEGIN", "COMMIT", "ROLLBACK")) for sql in statements)


def _once(cycle):
    cycle()


@contextmanager
def traced(contender, db):
    """Yields a function that does one cycle, and returns SQLite's statements in it."""
    trace, connect = [], sqlite3.connect

    def tracing(*args, **options):
        connection = connect(*args, **options)
        connection.set_trace_callback(trace.append)
        return connection

    with (
        mock.patch("sqlite3.connect", tracing),
        mock.patch("sqlite3.dbapi2.connect", tracing),
        pkgutil.resolve_name(f"benchmarks.{contender}")(db) as cycle,
    ):
        yield lambda: (trace.clear(), cycle(), list(trace))[-1]


def _count_traced(cycle):
    return min((trace.count("COMMIT"), _without_brackets(trace)) for trace in (cycle() for _ in range(_TRIES)))


class SQLite:
    name = f"SQLite {sqlite3.sqlite_version}"
    #: SQL for a number as eight hexadecimal digits.
    hex = "printf('%08x', {})"

    def __init__(self, folder):
        self._paths = (str(folder / f"{number}.db") for number in itertools.count())

    def new(self):
        return next(self._paths)

    def count(self, contender):
        """The commits and other statements of one warm cycle."""
        with apart("databases:traced", contender, self.new()) as use:
            return use(_count_traced)

    def connections(self):
        return None

    @contextmanager
    def loading(self, db):
        """A connection for filling a database quickly. Nothing is measured on it."""
        with closing(sqlite3.connect(db, isolation_level=None)) as connection:
            connection.executescript("PRAGMA journal_mode=OFF; PRAGMA cache_size=-500000")
            yield connection


class Postgres:
    hex = "lpad(to_hex({}), 8, '0')"

    def __init__(self, server):
        self._server = server
        self.new = server.new_database
        self.name = "PostgreSQL " + self._ask("SHOW server_version").split()[0]

    def _connect(self, url):
        import psycopg  # An extra, which SQLite's figures do not need.

        return psycopg.connect(url, autocommit=True)

    def _ask(self, sql):
        with self._connect(self._server.url) as connection:
            return connection.execute(sql).fetchone()[0]

    def _writing_transactions(self):
        return int(self._ask("SELECT pg_snapshot_xmax(pg_current_snapshot())::text"))

    def _count_logged(self, use):
        before = self._writing_transactions()
        with self._server.log.open() as log:
            log.read()
            use(_once)
            statements = re.findall(r"LOG:  (?:statement|execute \S+): (.*)", log.read())
        return self._writing_transactions() - before, _without_brackets(statements)

    def count(self, contender):
        with apart(contender, self.new() + "%20-clog_statement%3Dall") as use:
            return min(self._count_logged(use) for _ in range(_TRIES))

    def connections(self):
        return self._ask("SELECT count(*) - 1 FROM pg_stat_activity WHERE backend_type = 'client backend'")

    @contextmanager
    def loading(self, db):
        with self._connect(db) as connection:
            yield connection
            # What autovacuum and the checkpointer would have done as such a history grew.
            connection.execute("VACUUM ANALYZE")
            connection.execute("CHECKPOINT")
