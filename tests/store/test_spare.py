"""Connections that outlive their gate."""

import os
import signal
from contextlib import closing

import pytest

from signoff.model.records import Setting
from signoff.runtime import spare
from signoff.store.database import Database
from tests.marks import postgres_only

pytestmark = postgres_only


@pytest.fixture(autouse=True)
def kept(monkeypatch):
    monkeypatch.setattr(spare, "connections", kept := spare.Spare())
    kept.keeps = True
    yield kept
    monkeypatch.setattr(spare, "LIFETIME", 0)
    kept.expire()


def used(db):
    """The connection on which a newly opened database has read."""
    with closing(Database(db)) as store:
        store.get(Setting, "key")
        store.driver.give_back(connection := store.driver.borrow())
        return connection


def test_a_connection_is_used_again_until_it_is_too_old(db, kept, monkeypatch):
    first = used(db)
    assert used(db) is first
    monkeypatch.setattr(spare, "LIFETIME", 0)
    kept.expire()
    assert first.closed


def test_a_connection_is_not_used_in_another_folder(db, tmp_path, monkeypatch):
    first = used(db)
    (other := tmp_path / "other").mkdir()
    monkeypatch.chdir(other)
    assert used(db) is not first


def test_a_connection_on_which_the_server_is_silent_is_replaced(db):
    first = used(db)
    os.kill(backend := first.info.backend_pid, signal.SIGSTOP)
    try:
        assert used(db) is not first
    finally:
        os.kill(backend, signal.SIGCONT)
    assert first.closed
