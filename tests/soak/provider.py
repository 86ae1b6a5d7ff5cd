"""The provider: a ledger in a file of its own. It does not de-duplicate, so a second sending is a second row."""

import sqlite3
from contextlib import closing, contextmanager


@contextmanager
def ledger():
    with closing(sqlite3.connect("ledger.db", timeout=60)) as db, db:
        # Only processes die in a soak, so this file need not wait for the disk.
        db.execute("PRAGMA synchronous = OFF")
        db.execute("BEGIN IMMEDIATE")
        yield db


def create():
    with ledger() as db:
        db.execute("CREATE TABLE effects (key, job, plan_hash)")
        db.execute("CREATE INDEX by_key ON effects (key)")
        db.execute("CREATE TABLE void (key PRIMARY KEY)")


def book(key, job, plan_hash):
    with ledger() as db:
        if db.execute("SELECT 1 FROM void WHERE key = ?", [key]).fetchone():
            return False
        db.execute("INSERT INTO effects VALUES (?, ?, ?)", [key, job, plan_hash])
        return True


def find_or_void(key):
    """A key that it has not seen can no longer be booked, so its "no" is final."""
    with ledger() as db:
        if db.execute("SELECT 1 FROM effects WHERE key = ?", [key]).fetchone():
            return True
        db.execute("INSERT OR IGNORE INTO void VALUES (?)", [key])
        return False


def effects():
    with ledger() as db:
        return db.execute("SELECT job, plan_hash FROM effects").fetchall()
