"""Real databases for the SQL reader, each with the same small shop."""

import os
import shutil
import sqlite3
import subprocess
import tempfile
import threading
from contextlib import closing, contextmanager
from itertools import count
from pathlib import Path

from signoff.readers import Sql
from tests.postgres import free_port

SCHEMA = """
CREATE TABLE users (id integer PRIMARY KEY, name varchar(60), email varchar(60) UNIQUE, active integer,
    score integer DEFAULT 7, password_hash varchar(60), boss integer,
    FOREIGN KEY (boss) REFERENCES users (id) ON DELETE SET NULL);
CREATE TABLE orders (id integer PRIMARY KEY, user_id integer, total integer,
    FOREIGN KEY (user_id) REFERENCES users (id) ON DELETE CASCADE);
CREATE TABLE items (id integer PRIMARY KEY, order_id integer, seller integer,
    FOREIGN KEY (order_id) REFERENCES orders (id) ON DELETE CASCADE,
    FOREIGN KEY (seller) REFERENCES users (id) ON DELETE CASCADE);
CREATE TABLE archive (id integer PRIMARY KEY, name varchar(60));
CREATE VIEW quiet AS SELECT id, upper(name) AS name FROM users WHERE active = 0
"""
TABLES = ("users", "orders", "items", "archive")
_numbers = count()


class Shop:
    def __init__(self, dialect, url, connection):
        self.dialect, self.url, self.connection = dialect, url, connection
        for statement in SCHEMA.split(";"):
            self.run(statement)
        self.insert(
            "users",
            [(n, f"User {n}", f"u{n}@x.io", n % 3, n * 7 % 50, f"hash-{n}", n // 4 or None) for n in range(1, 41)],
        )
        self.insert("orders", [(n, n * 11 % 30 + 1, n * 13 % 100) for n in range(1, 61)])
        self.insert("items", [(n, n * 7 % 60 + 1, n % 40 + 1) for n in range(1, 91)])
        self.insert("archive", [(n, f"Old {n}") for n in range(1, 11)])

    def run(self, sql, *values):
        cursor = self.connection.cursor()
        cursor.execute(sql, *values)
        return list(cursor.fetchall()) if cursor.description else cursor.rowcount

    def insert(self, table, rows):
        self.run(f"INSERT INTO {table} VALUES " + ", ".join(map(repr, rows)).replace("None", "NULL"))

    def read(self, query, params=None, **options):
        return Sql("query", database=self.url, **options).read({"query": query, "params": params})

    def contents(self):
        found = {}
        for table in TABLES:
            cursor = self.connection.cursor()
            cursor.execute(f"SELECT * FROM {table}")
            names = [column[0] for column in cursor.description]
            found[table] = {str(row[0]): dict(zip(names, row, strict=True)) for row in cursor.fetchall()}
        return found

    @contextmanager
    def undone(self):
        self.run("BEGIN")
        try:
            yield
        finally:
            self.run("ROLLBACK")


@contextmanager
def sqlite_shop(folder):
    path = Path(folder) / "my shop?.db"
    with closing(sqlite3.connect(path, isolation_level=None)) as connection:
        connection.execute("PRAGMA foreign_keys = ON")
        yield Shop("sqlite", path, connection)


@contextmanager
def postgres_shop(server):
    """In a database of its own, since the reader looks for added functions in every schema."""
    import psycopg

    name = f"shop_{next(_numbers)}"
    server.execute(f"CREATE DATABASE {name}")
    url = f"{server.url.rpartition('/')[0]}/{name}"
    with psycopg.connect(url, autocommit=True) as connection:
        yield Shop("postgres", url, connection)
    server.execute(f"DROP DATABASE {name} WITH (FORCE)")


@contextmanager
def mysql_shop(port):
    import pymysql

    name = f"shop_{next(_numbers)}"
    flags = pymysql.constants.CLIENT.FOUND_ROWS | pymysql.constants.CLIENT.MULTI_STATEMENTS
    with pymysql.connect(host="127.0.0.1", port=port, user="root", autocommit=True, client_flag=flags) as connection:
        connection.cursor().execute(f"CREATE DATABASE {name}")
        connection.select_db(name)
        yield Shop("mysql", f"mysql://root@127.0.0.1:{port}/{name}", connection)
        connection.cursor().execute(f"DROP DATABASE {name}")


@contextmanager
def mariadb():
    """A server of the tests' own, on loopback. Yields its port."""
    port = free_port()
    with tempfile.TemporaryDirectory() as folder:
        base = Path(shutil.which("mariadbd")).parents[1]
        options = [f"--basedir={base}", f"--datadir={folder}", *(["--user=root"] if os.geteuid() == 0 else [])]
        install = [base / "bin/mariadb-install-db", "--no-defaults", "--force", "--skip-test-db", *options]
        subprocess.run(install, check=True, capture_output=True)
        options += [f"--socket={folder}/socket", f"--port={port}", "--character-set-server=utf8mb4"]
        options += ["--bind-address=127.0.0.1", "--skip-grant-tables", "--innodb-flush-log-at-trx-commit=0"]
        with subprocess.Popen(["mariadbd", "--no-defaults", *options], stderr=subprocess.PIPE, text=True) as server:
            try:
                assert any("ready for connections" in line for line in server.stderr)
                threading.Thread(target=server.stderr.read, daemon=True).start()
                yield port
            finally:
                server.kill()
