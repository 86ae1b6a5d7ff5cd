"""Empty databases, and what a cycle costs them as they themselves report it."""

import itertools
import re
import sqlite3
from unittest import mock

import psycopg


def _without_brackets(statements):
    return sum(not sql.lstrip().startswith(("BEGIN", "COMMIT")) for sql in statements)


class SQLite:
    name = f"SQLite {sqlite3.sqlite_version}"

    def __init__(self, folder):
        self._paths = (str(folder / f"{number}.db") for number in itertools.count())

    def new(self):
        return next(self._paths)

    def count(self, contender, tool):
        """The commits and other statements of one warm cycle."""
        trace, connect = [], sqlite3.connect

        def traced(*args, **options):
            connection = connect(*args, **options)
            connection.set_trace_callback(trace.append)
            return connection

        with mock.patch("sqlite3.connect", traced), contender(self.new(), tool) as cycle:
            cycle()
            trace.clear()
            cycle()
            return trace.count("COMMIT"), _without_brackets(trace)


class Postgres:
    def __init__(self, server):
        self._server = server
        self.new = server.new_database
        self.name = "PostgreSQL " + self._ask("SHOW server_version").split()[0]

    def _ask(self, sql):
        with psycopg.connect(self._server.url) as connection:
            return connection.execute(sql).fetchone()[0]

    def _writing_transactions(self):
        return int(self._ask("SELECT pg_snapshot_xmax(pg_current_snapshot())::text"))

    def count(self, contender, tool):
        with contender(self.new() + "%20-clog_statement%3Dall", tool) as cycle:
            cycle()
            before = self._writing_transactions()
            with self._server.log.open() as log:
                log.read()
                cycle()
                statements = re.findall(r"LOG:  (?:statement|execute \S+): (.*)", log.read())
            return self._writing_transactions() - before, _without_brackets(statements)
