import socket
import sys
import time
import traceback
from contextlib import closing
from pathlib import Path

import pytest
import sqlalchemy as sa

from signoff import Gate
from signoff.model.records import Setting
from signoff.store.database import Database, locate
from signoff.store.statements import Query, first
from tests import postgres
from tests.marks import postgres_only, sqlite_only
from tests.support import EMAIL, Shop, approve, refused


def ask(store, sql):
    with store.read() as session:
        return session.one(Query(first, sa.text(sql)))


@pytest.mark.parametrize(
    "given",
    ["{}/my data.db", "my data.db", "~/my data.db", "sqlite:///my data.db", "SQLite+pysqlite:///{}/my data.db\r\n"],
)
def test_every_form_of_a_path_opens_the_same_file(given, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    Database(given.format(tmp_path)).close()
    assert [path.name for path in tmp_path.iterdir()] == ["my data.db"]


@postgres_only
@pytest.mark.parametrize("scheme", ["postgres", "postgresql+psycopg", "postgresql+asyncpg"])
def test_the_application_s_own_postgres_url_works(db, store, scheme):
    with closing(Database(db.replace("postgresql", scheme, 1))) as other:
        assert ask(other, "SELECT current_schema()") == ask(store, "SELECT current_schema()") != "public"


def test_the_argument_beats_the_variable_which_beats_the_default(tmp_path, monkeypatch):
    assert locate(None) == tmp_path / "signoff.db"
    monkeypatch.setenv("SIGNOFF_DB", "")
    assert locate(None) == tmp_path / "signoff.db"
    monkeypatch.setenv("SIGNOFF_DB", "sqlite:///named.db")
    assert locate(None) == tmp_path / "named.db"
    assert locate(Path("given.db")) == tmp_path / "given.db"


@pytest.mark.parametrize(
    ("given", "why"),
    [
        ("", "needs a file"),
        (":memory:", "needs a file"),
        ("sqlite://", "needs a file"),
        ("sqlite:///:memory:", "needs a file"),
        ("sqlite://two-slashes.db", "sqlite:///relative"),
        ("sqlite:///a.db?timeout=5", "no options"),
        ("mysql://127.0.0.1/shop", "not mysql://"),
    ],
)
def test_what_cannot_keep_approvals_is_refused(given, why, tmp_path):
    with refused("invalid_database", why):
        Gate(given)
    assert not list(tmp_path.iterdir())


def test_postgres_without_its_driver_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "psycopg", None)
    monkeypatch.delitem(sys.modules, "signoff.store.postgres", raising=False)
    with refused("missing_extra", "`postgres` extra"):
        Gate("postgresql://127.0.0.1/shop")


@sqlite_only
def test_sqlite_syncs_its_log_at_every_commit(store):
    assert (ask(store, "PRAGMA journal_mode"), ask(store, "PRAGMA synchronous")) == ("wal", 2)


@postgres_only
@pytest.mark.parametrize(("asked", "used"), [("off", "on"), ("remote_apply", "remote_apply")])
def test_postgres_commits_are_durable_whatever_the_default(db, asked, used):
    with closing(Database(f"{db}%20-csynchronous_commit%3D{asked}")) as store:
        assert ask(store, "SHOW synchronous_commit") == used
        assert ask(store, "SHOW lock_timeout") == "30s"


@postgres_only
def test_a_lock_that_never_comes_free_is_an_outage(db, store):
    with store.write() as session:
        session.insert(Setting("name", "value"))
    with closing(Database(f"{db}%20-clock_timeout%3D20")) as other, store.write() as holder:
        holder.lock(Setting, "name")
        with refused("store_unavailable", "lock timeout"), other.write() as session:
            session.lock(Setting, "name")


@postgres_only
def test_on_postgres_a_wrong_client_clock_moves_no_deadline(open_gate, monkeypatch):
    gate, real = open_gate(clock=None), time.time
    Shop(gate)
    monkeypatch.setattr(time, "time", lambda: real() - 86400)
    action = gate.task("ticket-1", actor="alice").call("email", EMAIL)
    assert action.created_at.timestamp() == pytest.approx(real(), abs=600)
    monkeypatch.setattr(time, "time", lambda: real() + 86400)
    assert approve(gate, action, "alice").state == "approved"


@pytest.mark.usefixtures("postgres_server")
def test_a_gate_outlives_a_crash_of_postgres():
    with postgres.Server() as server, Gate(server.new_database()) as gate:
        shop, task = Shop(gate), gate.task("ticket-1", actor="alice")
        action = approve(gate, task.call("email", EMAIL), "alice")
        server.stop()
        with refused("store_unavailable", f"127.0.0.1:{server.port}"):
            action.wait(timeout=0)
        assert shop.effects == []
        server.start()
        assert gate.action(action.id).state == "approved"

        # This time the pool is left holding dead connections, and the caller never knows.
        server.stop()
        server.start()
        assert action.wait(timeout=0).state == "succeeded"
        assert len(shop.effects) == 1


@pytest.mark.parametrize(
    ("url", "code"),
    [
        ("postgresql://me:hunter2@{}/shop", "store_unavailable"),
        ("postgresql://me@{}/shop?password=x@hunter2", "store_unavailable"),
        ("postgresql://me:hunter2%zz@{}/shop", "invalid_database"),
        ("postgresql://me:x@hunter2@{}/shop", "invalid_database"),
        ("postgresql://me:hunter2/x@{}/shop", "invalid_database"),
        ("postgresql://me:hunter2@{}/shop?no_such_option=1", "invalid_database"),
    ],
)
def test_no_error_shows_the_password(url, code):
    pytest.importorskip("psycopg")
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{deaf.getsockname()[1]}"
        with refused(code, address if code == "store_unavailable" else "%40") as caught:
            Gate(url.format(address))
    assert "hunter2" not in "".join(traceback.format_exception(caught.value))


def test_a_path_that_cannot_hold_a_database_says_why(tmp_path):
    with refused("store_unavailable", "missing/a.db: its folder does not exist"):
        Gate("missing/a.db")
    with refused("store_unavailable", "it is a folder"):
        Gate(tmp_path)


def test_a_file_of_another_kind_is_refused_and_left_as_it_was():
    notes = Path("notes.txt")
    notes.write_text("Call the bank.\n" * 100)
    with refused("store_unavailable", "notes.txt: file is not a database"):
        Gate(notes)
    assert notes.read_text() == "Call the bank.\n" * 100


@sqlite_only
def test_damage_found_later_is_an_outage_that_names_the_file(db, store):
    size = ask(store, "PRAGMA page_size")
    page = ask(store, "SELECT rootpage FROM sqlite_master WHERE name = 'signoff_actions'")
    store.close()
    with Path(db).open("r+b") as file:
        file.seek((page - 1) * size)
        file.write(b"\xff" * size)
    with Gate(db) as gate, refused("store_unavailable", "signoff.db: database disk image is malformed"):
        shop = Shop(gate)
        gate.task("ticket-1", actor="alice").call("tag", {"order_id": "A1"})
    assert shop.effects == []
