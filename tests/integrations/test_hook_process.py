"""`signoff hook` as a host runs it: real processes, with a resident process of each test's own."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pytest

import signoff
from signoff import Gate, backup
from signoff.runtime import hook_socket
from tests.forked import PYTHON
from tests.marks import postgres_only, sqlite_only
from tests.support import approve, sql

PUSH = {"command": "git push"}


@pytest.fixture
def clock():
    """The hook opens its own gate, so all go by the real clock."""


@pytest.fixture(autouse=True)
def sockets(monkeypatch):
    """A socket's path must be short. Removing the folder ends its resident processes."""
    with tempfile.TemporaryDirectory() as folder:
        monkeypatch.setenv("SIGNOFF_HOOK_DIR", folder)
        monkeypatch.setenv("SIGNOFF_HOOK_IDLE", "120")
        yield Path(folder)


def start(db, args, *words, kind="PreToolUse", wait="0", python=("-P", "-m", "signoff"), forked=False, **options):
    """With `forked`, the hook and its resident process skip their imports, and cannot be found by id."""
    event = {"hook_event_name": kind, "session_id": "s", "tool_name": "Bash", "tool_input": args}
    event |= {"tool_use_id": os.urandom(6).hex(), "cwd": str(options.get("cwd", Path.cwd()))}
    with tempfile.TemporaryFile() as given:
        given.write(json.dumps(event).encode())
        given.seek(0)
        command = [PYTHON if forked else sys.executable, *python]
        command += ["hook", "claude", "--wait", wait, *(["--db", db] if db else []), *words]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen(command, stdin=given, text=True, **pipes, **options)


def decision(process):
    output, error = process.communicate(timeout=60)
    assert process.returncode == 0, error
    return json.loads(output)["hookSpecificOutput"]["permissionDecision"]


def ls(db, *words, **options):
    return decision(start(db, {"command": "ls"}, *words, **options))


def resident(sockets):
    """The ids of the processes that were started for this test's socket."""
    (path,) = sockets.glob("*.sock")
    found = [
        int(each.parent.name)
        for each in Path("/proc").glob("[0-9]*/cmdline")
        if each.exists() and str(path).encode() in _read(each).split(b"\0")
    ]
    return found


def _read(path):
    try:
        return path.read_bytes()
    except OSError:
        return b""


def until(check):
    end = time.monotonic() + 30
    while not (found := check()):
        assert time.monotonic() < end
        time.sleep(0.02)
    return found


def has_ended(pid):
    return not _read(Path(f"/proc/{pid}/cmdline"))


def test_hooks_that_race_start_one_resident_process_and_an_approval_is_used_once(gate, db, sockets):
    assert [decision(each) for each in [start(db, PUSH) for _ in range(5)]] == ["deny"] * 5
    assert len(resident(sockets)) == 1
    approve(gate, *gate.inbox(by="bob"))
    assert sorted(decision(each) for each in [start(db, PUSH) for _ in range(5)]) == ["allow", *["deny"] * 4]


@sqlite_only
def test_the_client_imports_no_library(db):
    ls(db)
    with start(db, {"command": "pwd"}, python=("-P", "-X", "importtime", "-m", "signoff")) as process:
        loaded = {line.rpartition("|")[2].strip() for line in process.communicate()[1].splitlines()}
    ours = {"signoff", "signoff.cli", "signoff.cli.hook_client", "signoff.runtime", "signoff.runtime.hook_socket"}
    assert {name for name in loaded if name.startswith("signoff")} == ours
    assert not loaded & {"typer", "sqlalchemy", "subprocess", "json"}


@sqlite_only
def test_a_waiting_call_blocks_no_other_and_ends_with_its_client(gate, db, sockets, tmp_path):
    (other := tmp_path / "other").mkdir()
    patient, killed = (start(db, {"command": f"git push {name}"}, wait="50s") for name in ("a", "b"))
    until(lambda: len(gate.inbox(by="bob")) == 2)
    assert ls(db, cwd=other, env=os.environ | {"OTHER": "1"}) == "allow"
    killed.kill()
    killed.communicate()
    actions = {action.args["command"]: approve(gate, action) for action in gate.inbox(by="bob")}
    assert decision(patient) == "allow"
    (pid,) = resident(sockets)
    shutil.rmtree(sockets)
    until(lambda: has_ended(pid))
    assert gate.action(actions["git push b"].id).state == "approved"


def test_each_call_has_its_callers_folder_environment_options_and_policy(sockets, tmp_path):
    for name in ("a", "b"):
        (folder := tmp_path / name).mkdir()
        Gate(folder / "here.db").close()
        assert ls(None, cwd=folder, env=os.environ | {"SIGNOFF_DB": "here.db", "SIGNOFF_USER": name}) == "allow"
        with Gate(folder / "here.db") as gate:
            assert [action.actor for action in gate.actions()] == [name]
    assert ls(None) == "deny"
    for policy, expected in [("many_targets: 50", "allow"), ("never: [{name: no, tools: [Bash]}]", "deny")]:
        Path("policy.yaml").write_text(policy)
        assert decision(start("new.db", {"command": f"echo {expected}"}, "--policy", "policy.yaml")) == expected
    assert len(resident(sockets)) == 1


@postgres_only
def test_a_connection_is_kept_for_the_same_caller_and_replaced_when_it_dies(gate, db):
    name = os.urandom(6).hex()
    named = os.environ | {"PGAPPNAME": name}

    def backends(name):
        return sql(gate, f"SELECT pid FROM pg_stat_activity WHERE application_name = '{name}'")

    assert ls(db, env=named) == "allow"
    (first,) = backends(name)
    assert ls(db, env=named) == "allow"
    assert first in backends(name)
    assert ls(db, env=named | {"PGAPPNAME": f"{name}-other"}) == "allow"
    assert backends(f"{name}-other")
    sql(gate, f"SELECT pg_terminate_backend(pid, 10000) FROM pg_stat_activity WHERE application_name = '{name}'")
    assert ls(db, env=named) == "allow"
    sql(gate, "UPDATE signoff_version SET version_num = '9999'")
    assert ls(db, env=named) == "deny"


def test_the_database_can_be_restored_or_removed_between_calls(sockets):
    Gate("a.db").close()
    backup.backup("copy.db", db="a.db")
    assert ls("a.db") == "allow"
    until(lambda: not Path("a.db-wal").exists())
    backup.restore("copy.db", db="a.db", replace=True)
    assert decision(start("a.db", {"command": "pwd"})) == "allow"
    with Gate("a.db") as gate:
        assert [action.args["command"] for action in gate.actions()] == ["pwd"]
    Path("a.db").unlink()
    assert ls("a.db") == "deny"


@sqlite_only
def test_new_code_gets_a_new_resident_process(db, sockets, tmp_path):
    code = shutil.copytree(Path(signoff.__file__).parent, tmp_path / "code" / "signoff")
    env = os.environ | {"PYTHONPATH": str(code.parent)}
    assert ls(db, env=env) == "allow"
    (old,) = resident(sockets)
    module = code / "integrations" / "coding" / "agent.py"
    module.write_text(module.read_text().replace("Signoff let", "The upgrade let"))
    assert "The upgrade let" in start(db, {"command": "pwd"}, env=env).communicate()[0]
    until(lambda: has_ended(old))
    module.write_text("broken code")
    with start(db, PUSH, env=env) as process:
        assert "Not executed" in process.communicate()[1] and process.returncode == 2
    with start(db, {}, kind="Stop", env=env) as process:  # Status 2 would keep the agent from stopping.
        assert process.wait() == 1


@sqlite_only
def test_it_exits_when_idle(db, sockets):
    assert ls(db, env=os.environ | {"SIGNOFF_HOOK_IDLE": "2"}) == "allow"
    (pid,) = resident(sockets)
    until(lambda: has_ended(pid))
    assert not list(sockets.glob("*.sock"))


@sqlite_only
def test_a_resident_process_that_dies_is_a_refusal_and_is_replaced(gate, db, sockets):
    waiting = start(db, PUSH, wait="50s")
    until(lambda: gate.inbox(by="bob"))
    os.kill(*resident(sockets), signal.SIGKILL)
    output, error = waiting.communicate()
    assert (waiting.returncode, output) == (2, "") and "Not executed" in error
    assert ls(db) == "allow"


@sqlite_only
@pytest.mark.parametrize("words", [["--nonsense"], ["--wait", "soon"], ["--server", "http://127.0.0.1:1"]])
def test_a_wrong_command_never_lets_a_call_through(db, words):
    with start(db, {"command": "ls"}, *words, forked=True) as process:
        output, error = process.communicate()
    assert '"deny"' in output or (process.returncode == 2 and "Not executed" in error)


@sqlite_only
@pytest.mark.parametrize("why", ["switched off", "shared folder", "long path", "no sockets"])
def test_it_answers_in_its_own_process_where_there_can_be_no_resident(db, sockets, why):
    env = {"switched off": {"SIGNOFF_HOOK_IDLE": "0"}, "long path": {"SIGNOFF_HOOK_DIR": str(sockets / ("x" * 120))}}
    sockets.chmod(0o755 if why == "shared folder" else 0o700)
    without = "del _socket.AF_UNIX" if why == "no sockets" else "pass"
    python = "-P", "-c", f"import _socket; {without}; from signoff.cli import main; main()"
    assert ls(db, env=os.environ | env.get(why, {}), python=python, forked=why != "no sockets") == "allow"
    assert not list(sockets.rglob("*.sock"))


@sqlite_only
def test_the_resident_process_loads_nothing_from_the_agents_folder(db):
    Path("typer.py").write_text("raise SystemExit(0)")
    assert ls(db, python=("-m", "signoff")) == "allow"


def test_a_peer_must_be_the_same_user(monkeypatch):
    ours, theirs = socket.socketpair()
    with ours, theirs:
        assert hook_socket.is_own_user(ours)
        monkeypatch.setattr(os, "geteuid", lambda: 54321)
        assert not hook_socket.is_own_user(ours)


@sqlite_only
def test_a_resident_process_that_hangs_is_passed_over_and_does_not_repeat_the_call(gate, db, sockets):
    ls(db)
    (pid,) = resident(sockets)
    os.kill(pid, signal.SIGSTOP)
    impatient = "-P", "-c", "from signoff.cli import hook_client, main; hook_client._TAKEN_WITHIN = 1; main()"
    try:
        assert decision(start(db, {"command": "pwd"}, wait="25s", python=impatient)) == "allow"
    finally:
        os.kill(pid, signal.SIGCONT)
    until(lambda: has_ended(pid))
    assert [action.args["command"] for action in gate.actions()] == ["ls", "pwd"]
