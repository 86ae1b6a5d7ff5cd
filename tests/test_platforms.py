"""What Windows lacks or refuses, taken away here, and files as Windows saves them."""

import errno
import fcntl
import json
import os
import subprocess
import sys
from pathlib import Path, PureWindowsPath

import pytest

from signoff import Gate
from signoff.backup import backup, restore
from signoff.cli.prompts import json_option
from signoff.engine.maintenance import export, key_rotation
from signoff.readers import Shell, workspace
from signoff.runtime import disk
from signoff.store import backup as files
from tests.support import refused


def is_open(path):
    return any(os.path.realpath(each) == os.path.realpath(path) for each in Path("/dev/fd").iterdir())


@pytest.fixture
def windows(monkeypatch):
    real_open, real_fsync, real_replace = os.open, os.fsync, os.replace

    def open_(path, *args, **more):
        if Path(path).is_dir():
            raise PermissionError(errno.EACCES, "Permission denied")
        return real_open(path, *args, **more)

    def fsync(handle):
        if fcntl.fcntl(handle, fcntl.F_GETFL) & os.O_ACCMODE == os.O_RDONLY:
            raise OSError(errno.EBADF, "Bad file descriptor")
        real_fsync(handle)

    def replace(source, target):
        if is_open(source) or is_open(target):
            raise PermissionError(errno.EACCES, "Access is denied")
        real_replace(source, target)

    for name, function in {"open": open_, "fsync": fsync, "replace": replace}.items():
        monkeypatch.setattr(os, name, function)
    for name in ("chown", "geteuid", "getuid"):
        monkeypatch.delattr(os, name)


def test_backup_restore_export_and_a_new_key_work_on_windows(windows):
    with Gate("signoff.db") as gate:
        gate.people.add("bob", roles={"approver"})
        key_rotation.rotate(gate._core, None)
        export.save(export.lines(gate._core), Path("audit.jsonl"))
        backup("copy.db")
        gate.tool(lambda: 1, name="later", effects="reversible")
        gate.task("t", "alice").call("later", {})
    with Path("signoff.db").open("rb"), refused("database_in_use", "Close that program"):
        restore("copy.db", replace=True)
    assert restore("copy.db", replace=True).replaced.is_file()
    with Gate("signoff.db") as gate:
        assert ([person.id for person in gate.people.list()], list(gate.actions())) == (["bob"], [])
        assert export.check(Path("audit.jsonl"), gate._core.keys.public_keys, gate._core).events
    assert not list(Path().glob(".*.part*"))


def test_a_disk_that_fails_to_sync_a_folder_is_still_an_error(monkeypatch):
    def fail(handle):
        raise OSError(errno.EIO, "Input/output error")

    monkeypatch.setattr(disk, "sync", fail)
    with pytest.raises(OSError, match="Input/output"):
        disk.flush_folder(Path())


def test_a_backup_on_a_windows_share_has_a_uri_that_sqlite_takes():
    assert files._uri(PureWindowsPath(r"\\nas\old copies\a.db"), "ro") == "file:////nas/old%20copies/a.db?mode=ro"


def test_on_windows_no_shell_command_is_harmless(monkeypatch):
    reader = Shell(root=".", protected=["signoff.db"])
    assert reader.read({"command": "ls"}).effects == {"read"}
    monkeypatch.setattr(sys, "platform", "win32")
    assert reader.read({"command": "ls"}).effects == {"irreversible"}
    assert reader.read({"command": "rm signoff.db"}).forbidden


def test_credentials_and_the_gates_files_are_known_by_windows_paths(monkeypatch):
    root = PureWindowsPath(r"C:\Users\li\shop")
    space = workspace.Workspace(root, (root / "gate",))
    with monkeypatch.context() as patch:
        patch.setattr(os, "sep", "\\")
        found = [space.is_credential(root / name) for name in (".env", r"..\.ssh\id_rsa", r"a\.env", "notes.txt")]
        found += [space.is_protected(root / "GATE" / "signoff.db"), space.holds(root / "notes.txt")]
    assert found == [True, True, True, False, True, True]


def test_the_package_loads_and_runs_without_posix_modules_or_a_systems_time_zones():
    script = """
import importlib, os, pkgutil, signal, socket, sys, signoff
sys.modules.update(dict.fromkeys(["fcntl", "termios", "tty", "pwd", "grp", "resource", "cel_expr_python"]))
del os.chown, os.geteuid, os.fork, os.register_at_fork, os.O_NOFOLLOW, signal.SIGHUP, signal.SIGKILL
for package in ("cli", "runtime", "readers", "views", "backup"):
    module = importlib.import_module(f"signoff.{package}")
    for each in pkgutil.walk_packages(getattr(module, "__path__", []), f"signoff.{package}."):
        importlib.import_module(each.name)
from signoff.policy.conditions import compiled
print(*compiled('timestamp(0).getHours("Asia/Shanghai") == 8').answers({}))
"""
    ran = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, env=os.environ | {"PYTHONTZPATH": ""}
    )
    assert ran.stdout == "True\n", ran.stderr


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_keys_and_arguments_as_windows_saves_them(encoding):
    with Gate("signoff.db") as gate:
        public_key, key = gate.public_key, Path("signoff.key")
    key.write_text(key.read_text(), encoding, newline="\r\n")
    with Gate("signoff.db") as gate:
        assert gate.public_key == public_key
    Path("args.json").write_text('{\n"to": "Zoë"\n}\n', encoding, newline="\r\n")
    assert json.loads(json_option("@args.json")) == {"to": "Zoë"}


def test_a_file_in_a_legacy_encoding_is_refused_with_the_encoding_to_use():
    Path("args.json").write_text('{"to": "Zoë"}', "cp1252")
    with refused("invalid_arguments", "args.json is not UTF-8"):
        json_option("@args.json")
