"""Who can read what is stored, and whether it waits for the disk."""

import fcntl
import os
import sqlite3
import stat
import sys
from pathlib import Path

import pytest

from signoff import Gate
from signoff.backup import backup, restore
from signoff.runtime import disk


@pytest.fixture(autouse=True)
def _open_umask():
    before = os.umask(0)
    yield
    os.umask(before)


def modes(pattern="*.*"):
    return {path.name: stat.S_IMODE(path.stat().st_mode) for path in Path().glob(pattern)}


def test_every_file_is_private_and_the_database_is_before_sqlite_opens_it(monkeypatch):
    seen, connect = [], sqlite3.connect
    monkeypatch.setattr(sqlite3, "connect", lambda *args, **more: (seen.append(modes()), connect(*args, **more))[1])
    with Gate("shop.db") as gate:
        gate.people.add("bob")
        backup("copy.db", db="shop.db")
        assert modes() == dict.fromkeys(["shop.db", "shop.db-wal", "shop.db-shm", "signoff.key", "copy.db"], 0o600)
    assert seen[0] == {"shop.db": 0o600}
    Path("shop.db").chmod(0o644)
    restore("copy.db", db="shop.db", replace=True)
    assert set(modes().values()) == {0o600}


def test_a_database_made_through_a_link_is_private():
    Path("link.db").symlink_to("real.db")
    with Gate("link.db"):
        assert set(modes().values()) == {0o600}


@pytest.mark.parametrize(("before", "after"), [(0o644, 0o600), (0o660, 0o660), (0o640, 0o640)])
def test_the_default_mode_is_narrowed_and_a_chosen_one_stays(before, after):
    with Gate("shop.db") as running:
        running.people.add("bob")
        for name in modes("shop.db*"):
            Path(name).chmod(before)
        with Gate("shop.db"):
            assert list(modes("shop.db*").values()) == [after] * 3


def test_sqlite_is_told_to_wait_for_the_drive():
    with Gate("shop.db") as gate, gate._core.db.engine.connect() as connection:
        pragmas = ("synchronous", "fullfsync", "checkpoint_fullfsync")
        assert [connection.exec_driver_sql(f"PRAGMA {name}").scalar() for name in pragmas] == [2, 1, 1]


def test_on_macos_our_own_syncs_wait_for_the_drive(monkeypatch):
    asked = []
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", "darwin")
        patch.setattr(fcntl, "F_FULLFSYNC", 51, raising=False)
        patch.setattr(fcntl, "fcntl", lambda handle, command: asked.append(command))
        disk.flush_folder(Path())
    assert asked == [51]
