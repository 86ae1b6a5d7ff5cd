"""Every test that takes `db`, `gate` or `open_gate` runs on SQLite and on PostgreSQL: see marks.py."""

import functools
import gc
import importlib.util
import os
import re
import shutil
import sqlite3
import sys
import threading
from contextlib import closing
from unittest import mock

import certifi
import pytest
import typer.main

from signoff import Gate
from signoff.store import migrations, sqlite
from signoff.store.database import Database
from signoff.testing import ManualClock
from tests import postgres
from tests.support import Shop

# Many tests start Python. Without bytecode, each would compile the package and its libraries again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
sys.dont_write_bytecode = False
# Importing makes many objects and little garbage.
gc.set_threshold(20_000)


def pytest_addoption(parser):
    parser.addoption("--examples", type=int, default=4, help="Requests that Schemathesis makes up for each route.")


def pytest_collection_finish():
    """What has been imported by now lives to the end, so collections skip it."""
    gc.freeze()


@pytest.fixture(scope="session", autouse=True)
def _commands_built_once():
    """Typer's runner would build every command again for each line that a test runs."""
    with mock.patch("typer.testing._get_command", functools.cache(typer.main.get_command)):
        yield


@pytest.fixture(autouse=True)
def _own_environment(tmp_path, monkeypatch):
    for name in [name for name in os.environ if name.startswith("SIGNOFF_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("SIGNOFF_KEY_FILE", str(tmp_path / "signoff.key"))
    monkeypatch.setenv("SIGNOFF_HOME", str(tmp_path / "signoff-home"))
    monkeypatch.setenv("SIGNOFF_UNDO_DIR", str(tmp_path / "undo-copies"))
    monkeypatch.setenv("SIGNOFF_HOOK_IDLE", "0")  # A test that wants a resident process also ends it.
    monkeypatch.delenv("CLAUDE_PROJECT_DIR", raising=False)
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session", autouse=True)
def _one_certificate(tmp_path_factory):
    """Each new HTTP client reads all the trusted certificates, which takes longer than most tests do."""
    (path := tmp_path_factory.mktemp("trusted") / "one.pem").write_text(
        re.search("-+BEGIN.*?END CERTIFICATE-+\n", certifi.contents(), re.DOTALL)[0]
    )
    with mock.patch.dict(os.environ, SSL_CERT_FILE=str(path)):
        os.environ.pop("NODE_EXTRA_CA_CERTS", None)
        yield


def _server(*, durable):
    if postgres.programs() is None or importlib.util.find_spec("psycopg") is None:
        pytest.skip("PostgreSQL's programs (initdb) or psycopg are not installed")
    return postgres.Server(durable=durable)


@pytest.fixture(scope="session")
def postgres_server():
    with _server(durable=False) as server:
        yield server


@pytest.fixture(scope="session")
def _schemas(postgres_server):
    with closing(postgres_server.schemas()) as schemas:
        yield schemas


@pytest.fixture(scope="session")
def _durable_schemas():
    with _server(durable=True) as server, closing(server.schemas()) as schemas:
        yield schemas


@pytest.fixture(scope="session")
def _migrated_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("template") / "signoff.db"
    Database(path).close()
    return path


@pytest.fixture(autouse=True)
def _new_files_copied(request, monkeypatch, _migrated_file):
    """A new SQLite file gets its tables as `db` does, except with `blank_db`, `durable` and in tests/store."""
    upgrade, one_at_a_time = migrations.upgrade, threading.Lock()

    def copy_first(engine, driver):
        if isinstance(driver, sqlite.SQLite):
            with one_at_a_time, closing(driver.connect()) as new:
                if not new.execute("SELECT 1 FROM sqlite_master").fetchall():
                    with closing(sqlite3.connect(_migrated_file)) as migrated:
                        migrated.backup(new)
        upgrade(engine, driver)

    is_subject = "blank_db" in request.fixturenames or request.path.parent.name == "store"
    if not is_subject and not request.node.get_closest_marker("durable"):
        monkeypatch.setattr(migrations, "upgrade", copy_first)


@pytest.fixture(params=["sqlite", "postgres"])
def db(request, tmp_path):
    """Where a database with Signoff's tables and no rows is: a path or a URL."""
    if request.param == "sqlite":
        yield str(shutil.copy(request.getfixturevalue("_migrated_file"), tmp_path))
    else:
        schemas = "_durable_schemas" if request.node.get_closest_marker("durable") else "_schemas"
        with request.getfixturevalue(schemas).lend() as url:
            yield url


@pytest.fixture(params=["sqlite", "postgres"])
def blank_db(request, tmp_path):
    """As `db`, but Signoff has never opened it."""
    if request.param == "sqlite":
        return str(tmp_path / "signoff.db")
    return request.getfixturevalue("postgres_server").new_database()


@pytest.fixture
def clock():
    return ManualClock()


@pytest.fixture
def open_gate(db, clock):
    """Open one more gate on the same database, as another process would. `clock=None` is the real clock."""
    gates = []

    def open_gate(**options):
        gates.append(Gate(db, **{"clock": clock, **options}))
        return gates[-1]

    yield open_gate
    for gate in gates:
        gate.close()


@pytest.fixture
def gate(open_gate):
    """A gate with bob (approver), sue (supervisor) and olga (operator). The actor, alice, is not enrolled."""
    gate = open_gate()
    for person, role in [("bob", "approver"), ("sue", "supervisor"), ("olga", "operator")]:
        gate.people.add(person, roles={role})
    return gate


@pytest.fixture
def shop(gate):
    return Shop(gate)


@pytest.fixture
def task(gate):
    return gate.task("ticket-1", actor="alice", goal="Settle the complaint")
