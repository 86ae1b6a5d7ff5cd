"""`signoff connect` and `signoff disconnect` on untidy settings. The real hosts are in tests/integrations."""

import json
import re
import sys
import tomllib
from pathlib import Path

import pytest

from signoff import Gate
from signoff.integrations.connect.connection import Connection
from signoff.integrations.connect.hosts import HOSTS
from signoff.integrations.json_text import JsonText
from signoff.runtime import home
from tests.cli.conftest import Shell
from tests.forked import PYTHON
from tests.marks import sqlite_only
from tests.server.served import Served

THEIRS = {"matcher": "Bash", "hooks": [{"type": "command", "command": "lint // é"}]}
signoff = Shell()


@pytest.fixture(autouse=True)
def _own_home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setattr(sys, "executable", PYTHON)
    for host in HOSTS.values():
        monkeypatch.delenv(host.variable, raising=False)


def put(name, text):
    (path := Path.home() / name).parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


def add(host, command=None):
    """The edit alone, which starts no process."""
    return Connection(HOSTS[host], None).add(command or f"signoff hook {host}", 60)


def ours(path, event):
    return [each for group in JsonText(path.read_text("utf-8-sig")).value["hooks"][event] for each in group["hooks"]]


FULL = {"theme": "dark", "hooks": {"BeforeTool": [THEIRS], "AfterTool": [], "Other": [THEIRS]}, "n": 1.50}
TEXTS = [
    "",
    "\n",
    "{}",
    "{ }\n",
    "{\n}\n",
    '{"hooks": {}}',
    '{\n  "hooks": {\n  }\n}',
    json.dumps(FULL),
    json.dumps(FULL, separators=(",", ":")),
    json.dumps(FULL, indent=4, ensure_ascii=False) + "\n\n",
    json.dumps(FULL, indent="\t"),
    "\ufeff" + json.dumps(FULL, indent=2).replace("\n", "\r\n"),
    "// Mine\n{}\n",
    "// Only this",
    "{\n  // Nothing yet\n}",
    '{ /* one */ "a": "http://x" /* two */ }',
    '{"a": 1 // one\n}',
    '{\r\n  "a": 1e3 // one\r\n  // "b": 2\r\n}\r\n',
    '{\n "hooks": {\n  "BeforeTool": [ // none\n  ]\n }\n}',
    '{"hooks": 1, "ho\\u006fks": {"BeforeTool": [null, {"hooks": 3}, {"hooks": []}]}}',
]


@pytest.mark.parametrize("text", TEXTS)
def test_connecting_only_adds_bytes_twice_is_once_and_disconnecting_restores_every_byte(text):
    path = put(".gemini/settings.json", text)
    assert add("gemini") == [path]
    once = path.read_bytes().decode()
    rest = iter(once)
    assert all(character in rest for character in text)
    assert "\r\n" not in text or not re.search(r"(?<!\r)\n|\r(?!\n)", once)
    hooks = JsonText(once.removeprefix("\ufeff")).value["hooks"]
    assert all(hooks[event][-1]["hooks"][0]["name"] == "signoff" for event in HOSTS["gemini"].events)
    assert add("gemini") == []
    signoff("disconnect gemini")
    assert path.read_bytes().decode() == text


@pytest.mark.parametrize("indent", [2, 4, "\t"])
def test_the_new_entries_are_indented_as_the_file_is(indent):
    path = put(".gemini/settings.json", json.dumps(FULL, indent=indent))
    add("gemini")
    assert path.read_text() == json.dumps(json.loads(path.read_text()), indent=indent)


def test_a_link_and_a_mode_are_kept():
    real = put("dotfiles/claude.json", "{}")
    real.chmod(0o640)
    (link := put(".claude/settings.json", "")).unlink()
    link.symlink_to("../dotfiles/claude.json")
    add("claude")
    assert link.is_symlink() and real.stat().st_mode & 0o777 == 0o640 and ours(real, "Stop")
    assert list(real.parent.iterdir()) == [real]


def test_disconnecting_keeps_what_the_user_has_changed_since():
    add("claude")
    settings = json.loads((path := Path.home() / ".claude/settings.json").read_text())
    settings["hooks"]["Stop"].append(THEIRS)
    settings["hooks"]["PreToolUse"][0]["hooks"] += THEIRS["hooks"]
    path.write_text(json.dumps(settings | {"model": "opus"}, indent=3))
    signoff("disconnect claude")
    left = {"hooks": {"PreToolUse": [{"hooks": THEIRS["hooks"]}], "Stop": [THEIRS]}, "model": "opus"}
    assert path.read_text() == json.dumps(left, indent=3)
    assert "has no hook" in signoff("disconnect claude")


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        (".claude/settings.json", '{\n"a": 1,\n}', "not valid JSON at line"),
        (".claude/settings.json", '{"a": "', "line 1, column 7"),
        (".claude/settings.json", "[]", "JSON object"),
        (".claude/settings.json", '{"hooks": {"Stop": {}}}', "`hooks.Stop` must be a list"),
        (".claude/settings.json", "{}".encode("utf-16"), "not UTF-8"),
        (".claude/settings.json", "{} // mine", "it has comments, and Claude Code skips"),
        (".claude/settings.json", '{"disableAllHooks": true}', "disableAllHooks"),
        (".codex/hooks.json", "\ufeff{}", "byte-order mark"),
        (".codex/config.toml", "model = ", "not valid TOML"),
        (".codex/config.toml", "[features]\nhooks = false", "features.hooks"),
        (".gemini/settings.json", '{"hooksConfig": {"enabled": false}}', "hooksConfig.enabled"),
    ],
)
def test_settings_with_which_the_hook_would_not_run_are_refused_with_the_cause(name, text, cause):
    before = (path := put(name, text)).read_bytes()
    assert cause in signoff.refuses("invalid_settings", f"connect {path.parent.name[1:]}")
    assert path.read_bytes() == before and not home.database().exists()


@pytest.mark.parametrize(
    "text",
    [
        "",
        'model = "x"',
        '\ufeff# Mine\r\nmodel = "x"  # why\r\n\r\n[tui]\r\na = 1\r\n',
        "[hooks.state.k]\nenabled = false\n",
    ],
)
def test_codexs_configuration_gains_only_the_trust_and_is_restored(text):
    path = put(".codex/config.toml", text)
    add("codex")
    assert path.read_bytes().startswith(text.encode()) and path.read_text().count("trusted_hash") == 4
    assert add("codex") == []
    signoff("disconnect codex")
    assert path.read_bytes() == text.encode()


def test_a_later_hook_of_the_users_stays_trusted_when_it_moves_up():
    add("codex")
    hooks, config = Path.home() / ".codex/hooks.json", Path.home() / ".codex/config.toml"
    settings = json.loads(hooks.read_text())
    settings["hooks"]["Stop"].append(THEIRS)
    hooks.write_text(json.dumps(settings))
    theirs = f'[hooks.state."{hooks}:stop:1:0"]\ntrusted_hash="theirs"\n'
    config.write_text(f"# Mine\n{config.read_text().replace(' = ', '=')}{theirs}")
    signoff("disconnect codex")
    assert tomllib.loads(config.read_text()) == {"hooks": {"state": {f"{hooks}:stop:0:0": {"trusted_hash": "theirs"}}}}
    assert config.read_text().startswith("# Mine\n")


@pytest.mark.parametrize(
    ("host", "file"), [("claude", "settings.json"), ("codex", "hooks.json"), ("gemini", ".gemini/settings.json")]
)
def test_the_hosts_own_variable_moves_its_settings(host, file, monkeypatch):
    monkeypatch.setenv(HOSTS[host].variable, "elsewhere")
    assert add(host)[0] == Path("elsewhere", file).resolve()
    signoff(f"disconnect {host}")
    assert not Path.home().exists() and not [each for each in Path("elsewhere").rglob("*") if each.is_file()]


def test_afterwards_a_bare_command_finds_the_database_and_the_person_or_says_how():
    said = signoff("connect claude --actor alice")
    assert "signoff inbox --review\n" in said and "no longer asks you" in said
    assert home.folder().stat().st_mode & 0o777 == 0o700
    assert "operator" in signoff("people list") and "Nothing" in signoff("inbox")
    assert "Backed up" in signoff("backup copy.db")
    assert "already behind" in signoff("connect claude")
    assert f"add --db {home.database()}" in signoff("people add bob")
    assert f"add --db {home.database()}" in signoff("inbox --by bob")


def test_a_hook_written_by_hand_is_replaced_and_keeps_its_options_and_nobody_gains_a_role():
    with Gate(put("team.db", "")) as gate:
        gate.people.add("bob", {"admin"})
    entry = [{"hooks": [{"type": "command", "command": "signoff hook claude --db ~/team.db --actor=alice"}]}]
    path = put(".claude/settings.json", json.dumps({"hooks": {"PreToolUse": entry}}))
    said = signoff("connect claude --wait 5m")
    (hook,) = ours(path, "PreToolUse")
    assert hook["command"].endswith(f"--actor alice --db {Path.home()}/team.db --wait 5m || exit 2")
    assert hook["timeout"] == 335 and "with the roles: none" in said
    assert f"signoff inbox --review --by alice --db {Path.home()}/team.db" in said


def test_nothing_is_written_if_the_hook_does_not_answer(monkeypatch):
    monkeypatch.setattr(sys, "executable", "/no/python")
    assert "/no/python" in signoff.refuses("hook_failed", "connect gemini")
    assert not Path.home().exists()


def test_two_hooks_for_one_call_are_refused():
    add("codex")
    assert "`signoff disconnect codex`" in signoff.refuses("already_connected", "connect codex --project .")


@sqlite_only
def test_through_a_server_the_token_stays_in_its_file(gate):
    token = put("token", gate.tokens.create(agent="bot").secret)
    with Served(gate) as served:
        assert signoff.run(f"connect codex --server {served.url} --token {token.read_text()}").exit_code == 2
        signoff(f"connect codex --server {served.url} --token @{token} --actor alice")
    assert f"--token @{token}" in ours(Path.home() / ".codex/hooks.json", "Stop")[0]["command"]
    assert not home.database().exists()


def test_it_connects_to_a_database_that_is_named(blank_db):
    assert "signoff inbox --review --by alice --db " in signoff(f"connect gemini --actor alice --db {blank_db}")
    assert "operator" in signoff(f"people list --db {blank_db}") and not home.database().exists()
