"""The hooks of Codex and Gemini CLI by themselves, on events that the real programs seldom send."""

import json
from pathlib import Path

import pytest
from typer.testing import CliRunner

from signoff.cli import app
from tests.marks import sqlite_only

pytestmark = sqlite_only
SHELL = "run_shell_command"


@pytest.fixture
def clock():
    """The hook opens its own gate, so all go by the real clock."""


@pytest.fixture
def hook(gate, db, tmp_path, monkeypatch):
    (project := tmp_path / "project").mkdir()
    monkeypatch.chdir(project)
    Path("a.txt").write_bytes(b"one\r\ntwo\r\n")
    Path(".env").write_text("KEY=1\n")

    def hook(kind, tool, args, **more):
        host = "codex" if kind.endswith("Use") else "gemini"
        event = {"hook_event_name": kind, "session_id": "s", "tool_name": tool, "tool_input": args, "cwd": str(project)}
        event |= {"tool_use_id": "u1"} if host == "codex" else {}
        words = ["hook", host, "--actor", "alice", "--wait", "0", "--db", db]
        result = CliRunner().invoke(app, words, input=json.dumps(event | more))
        assert result.exit_code == 0, result.output
        return json.loads(result.stdout)

    return hook


def only(gate):
    (action,) = gate.actions()
    return action


@pytest.mark.parametrize(
    ("tool", "args", "end"),
    [
        (SHELL, {"command": "bash -c 'cat a.txt'"}, "L0"),
        (SHELL, {"command": "sh -c find . -delete"}, "L2"),
        (SHELL, {"command": "bash -c 'sh -c find . -delete'"}, "L2"),
        (SHELL, {"command": "touch x", "dir_path": ".."}, "L2"),
        (SHELL, {"command": "touch x", "is_background": True}, "L2"),
        (SHELL, {"command": "signoff approve 1", "dir_path": "@x"}, "denied"),
        ("write_file", {"file_path": "%2e%2e/x", "content": ""}, "L2"),
        ("write_file", {"file_path": "%2egemini/settings.json", "content": ""}, "denied"),
        ("write_file", {"file_path": "@.gemini/settings.json", "content": ""}, "denied"),
        ("replace", {"file_path": "pre-commit", "old_string": "a", "new_string": "b"}, "L2"),
        ("replace", {"file_path": "a.txt", "old_string": "on e", "new_string": "b"}, "L1"),
        ("read_file", {"file_path": "a.txt"}, "L0"),
        ("read_file", {"file_path": ".env"}, "L2"),
        ("read_many_files", {"include": ["**/*"]}, "L2"),
        ("grep_search", {"pattern": "two"}, "L0"),
        ("grep_search", {"pattern": "KEY"}, "L2"),
        ("glob", {"pattern": "**/*.py"}, "L0"),
        ("write_todos", {"todos": []}, "L0"),
        ("invoke_agent", {"agent_name": "remote", "prompt": "Go"}, "L2"),
        ("web_fetch", {"prompt": "Read https://example.com"}, "L2"),
    ],
)
def test_geminis_calls_are_read_as_gemini_runs_them(gate, hook, tool, args, end):
    answer, action = hook("BeforeTool", tool, args), only(gate)
    assert ("denied" if action.state == "denied" else action.tier) == end
    assert answer.get("decision") == (None if end in ("L0", "L1") else "deny")


def test_geminis_replacement_is_shown_with_the_files_line_endings(gate, hook):
    hook("BeforeTool", "replace", {"file_path": "a.txt", "old_string": "one\ntwo", "new_string": "1\n2"})
    assert only(gate).preview.targets[0].after == "1\r\n2\r\n"


@pytest.mark.parametrize(
    ("text", "state"),
    [
        ("Output: (empty)\nProcess Group PGID: 7", "succeeded"),
        ("Output: x\nProcess Group PGID: 1\nExit Code: 2\nProcess Group PGID: 7", "errored"),
        ("A model's summary: all went well.", "outcome_unknown"),
        ("Command was cancelled by user. Output:\nOutput: x\nProcess Group PGID: 1", "outcome_unknown"),
        ("Command moved to background (PID: 7).", "executing"),
    ],
)
def test_a_command_in_gemini_succeeds_only_on_geminis_word(gate, hook, text, state):
    hook("BeforeTool", SHELL, args := {"command": "touch x"})
    Path("x").touch()
    hook("AfterTool", SHELL, args, tool_response={"llmContent": text})
    assert only(gate).state == state


def test_without_a_transcript_a_command_in_codex_is_no_success_whatever_it_prints(gate, hook):
    args = {"command": "touch x"}
    assert hook("PreToolUse", "Bash", args) == {}
    hook("PostToolUse", "Bash", args, transcript_path=None, tool_response="Exit code: 0\nWall time: 0 seconds\n")
    assert only(gate).state == "outcome_unknown"


@pytest.mark.parametrize(
    ("tool", "command", "more"),
    [
        ("Bash", "less a.txt", {}),
        ("Bash", "apply_patch <<'E'\n*** Begin Patch\n*** Add File: x\n*** End Patch\nE\nreboot\nE", {}),
        ("apply_patch", "*** Begin Patch\n*** Add File: x\n*** End Patch", {"tool_target_is_remote": True}),
        ("apply_patch", "*** Begin Patch\n*** Add File: ../x\n*** End Patch", {"parent_tool_use_id": "u0"}),
    ],
)
def test_codexs_calls_ask_where_more_may_happen_than_is_read(gate, hook, tool, command, more):
    assert hook("PreToolUse", tool, {"command": command}, **more)["hookSpecificOutput"]["permissionDecision"] == "deny"
    assert only(gate).state == "awaiting_approval"
