"""The hook by itself, and under the real Claude Code with a scripted model on loopback."""

import asyncio
import json
import runpy
import shlex
import threading
from dataclasses import replace
from pathlib import Path

import pytest
from typer.testing import CliRunner

from signoff import Gate
from signoff.cli import app
from signoff.integrations import claude
from tests.forked import PYTHON
from tests.integrations.claude_code import converse, scripted
from tests.marks import sqlite_only
from tests.postgres import free_port
from tests.support import activate, approve

pytestmark = sqlite_only


@pytest.fixture
def clock():
    """The hook opens its own gate, so all go by the real clock."""


def run_hook(text, *words):
    return CliRunner().invoke(app, ["hook", "claude", "--actor", "alice", "--wait", "0", *words], input=text)


@pytest.fixture
def hook(db):
    def hook(kind, tool, args, id, *words, **more):
        event = {"hook_event_name": kind, "session_id": "s1", "tool_name": tool, "tool_input": args, "tool_use_id": id}
        result = run_hook(json.dumps({**event, "cwd": str(Path.cwd()), **more}), *(words or ("--db", db)))
        assert result.exit_code == 0, result.output
        return json.loads(result.stdout).get("hookSpecificOutput", {})

    return hook


def test_a_command_is_denied_until_it_is_approved_and_then_allowed_once(gate, hook):
    push = "Bash", {"command": "git push"}
    assert hook("PreToolUse", "Read", {"file_path": "a"}, "0") == {}
    told = hook("PreToolUse", *push, "1")["permissionDecisionReason"]
    assert "Not executed yet" in told and "signoff inbox --by" in told
    action = approve(gate, *gate.inbox(by="bob"))
    assert [hook("PreToolUse", *push, id)["permissionDecision"] for id in "223"] == ["allow", "deny", "deny"]
    assert hook("PostToolUse", *push, "2", tool_response={"stdout": "pushed"}) == {}
    assert gate.action(action.id).state == "succeeded"


def test_an_edit_replaces_the_input_and_an_interrupt_is_unknown(gate, hook):
    push, safer = ("Bash", {"command": "git push -f"}), {"command": "git push"}
    hook("PreToolUse", *push, "1")
    approve(gate, gate.edit(gate.inbox(by="bob")[0].id, by="bob", args=safer))
    assert hook("PreToolUse", *push, "2")["updatedInput"] == safer
    told = hook("PostToolUseFailure", *push, "2", error="Stopped", is_interrupt=True)["additionalContext"]
    assert "Outcome unknown" in told and "bob changed your arguments" in told


def test_a_file_that_changes_during_the_wait_is_not_written(gate, hook):
    Path("CLAUDE.md").write_text("one two")
    edit = "Edit", {"file_path": "CLAUDE.md", "old_string": "two", "new_string": "2"}
    hook("PreToolUse", *edit, "1")
    assert approve(gate, *gate.inbox(by="bob")).preview.targets[0].after == "one 2"
    Path("CLAUDE.md").write_text("three two")
    assert "things changed" in hook("PreToolUse", *edit, "2")["permissionDecisionReason"]


def test_changes_far_apart_do_not_look_as_if_the_file_were_deleted(gate, hook, db):
    Path("CLAUDE.md").write_text("cat\n" + "".join(f"line {number}\n\n" for number in range(900)) + "cat\n")
    edit = {"file_path": "CLAUDE.md", "old_string": "cat", "new_string": "cow\ncalf", "replace_all": True}
    hook("PreToolUse", "Edit", edit, "1")
    card = CliRunner().invoke(app, ["show", gate.inbox(by="bob")[0].id, "--db", db]).output
    assert (card.count("- cat"), card.count("+ calf"), card.count("- line")) == (2, 2, 0)


def test_it_denies_when_the_gate_is_missing_away_or_hung_and_when_its_input_is_broken(hook, monkeypatch):
    read = "PreToolUse", "Read", {}, "1"
    monkeypatch.setattr(claude, "GRACE", 0.3)
    away = "--server", f"http://127.0.0.1:{free_port()}", "--token", "t"
    assert [hook(*read, *words)["permissionDecision"] for words in (("--db", "none.db"), away)] == ["deny"] * 2
    released = threading.Event()
    answer = claude.answer({"hook_event_name": "PreToolUse", "session_id": "s"}, lambda _: released.wait(), 0)
    released.set()
    assert "no answer in time" in answer["hookSpecificOutput"]["permissionDecisionReason"]
    assert [run_hook(text).exit_code for text in ("", "[]", "{}")] == [2] * 3


PUSH = {"command": "git push", "description": "Push"}
ALLOWED = "tools: {Bash: {effects: [reversible]}, mcp__m__send: {effects: [reversible]}}"


@pytest.fixture
def under(db):
    """The hook's options for a policy."""

    def under(policy):
        Path("policy.yaml").write_text(policy)
        return "--db", db, "--policy", "policy.yaml"

    return under


def states(gate):
    return [action.state for action in sorted(gate.actions(), key=lambda action: action.created_at)]


@pytest.mark.parametrize(
    ("tool", "error", "state"),
    [
        ("Bash", "Exit code 1\nconnection refused, timed out", "errored"),
        ("Bash", "Exit code 143\nCommand timed out after 1s", "outcome_unknown"),
        ("Bash", "Exit code 137\nKilled", "outcome_unknown"),
        ("Bash", "The shell went away", "outcome_unknown"),
        ("mcp__m__send", "No such customer", "errored"),
        ("mcp__m__send", "Connection closed", "outcome_unknown"),
        ("mcp__m__send", "MCP error -32000: Connection closed", "outcome_unknown"),
        ("mcp__m__send", 'MCP server "m" tool "send" timed out after 1s', "outcome_unknown"),
        ("mcp__m__send", 'MCP server "m" returned a malformed result', "outcome_unknown"),
        ("mcp__m__send", "socket hang up", "outcome_unknown"),
        ("mcp__m__send", "", "outcome_unknown"),
    ],
)
def test_an_error_is_never_no_effect_and_the_call_does_not_run_again_unasked(gate, hook, under, tool, error, state):
    words = under(ALLOWED)
    assert hook("PreToolUse", tool, PUSH, "1", *words)["permissionDecision"] == "allow"
    assert "no effect" not in hook("PostToolUseFailure", tool, PUSH, "1", *words, error=error)["additionalContext"]
    assert hook("PreToolUse", tool, PUSH, "2", *words)["permissionDecision"] == "deny"
    assert states(gate) == ([state, "awaiting_approval"] if state == "errored" else [state])


def notice(status, summary, use="<tool-use-id>1</tool-use-id>\n"):
    return f"<task-notification>\n<task-id>b1</task-id>\n{use}<status>{status}</status>\n<summary>{summary}</summary>\n"


def result(said, content="", **more):
    block = {"type": "tool_result", "tool_use_id": "1", "content": content}
    return {"type": "user", "message": {"content": [block]}, "toolUseResult": said, **more}


MOVED = [
    {"type": "text", "text": 'MCP tool "m/t" is still running after 9s. It was moved to the background as task b1'}
]


@pytest.mark.parametrize(
    ("tool", "response", "end", "state"),
    [
        ("Bash", {"backgroundTaskId": "b1"}, notice("failed", '"exit 0" failed with exit code 7'), "errored"),
        ("Bash", {"backgroundTaskId": "b1"}, notice("completed", "completed (exit code 0)"), "succeeded"),
        ("Bash", {"backgroundTaskId": "b1"}, notice("killed", "was stopped"), "outcome_unknown"),
        ("Bash", {"backgroundTaskId": "b1"}, {"message": "Successfully stopped", "task_id": "b1"}, "outcome_unknown"),
        ("Monitor", {"taskId": "b1"}, notice("failed", "script failed (exit 4)"), "errored"),
        ("Agent", {"isAsync": True, "agentId": "b1"}, notice("completed", "finished"), "succeeded"),
        ("Workflow", {"status": "async_launched", "taskId": "b1"}, notice("failed", "failed"), "outcome_unknown"),
        ("mcp__m__t", MOVED, notice("completed", "completed", use=""), "succeeded"),
    ],
)
def test_a_background_task_runs_until_the_transcript_has_its_end(gate, hook, tool, response, end, state):
    args = {"isolation": "remote"} if tool == "Agent" else PUSH
    hook("PreToolUse", tool, args, "0")
    approve(gate, *gate.inbox(by="bob"))
    hook("PreToolUse", tool, args, "1")
    assert hook("PostToolUse", tool, args, "1", tool_response=response) == {}
    assert states(gate) == ["executing"]
    last = {"operation": "enqueue", "content": end} if isinstance(end, str) else result(end)
    lines = [json.dumps(each) for each in (["askId"], result(response, response), last)]
    Path("session.jsonl").write_text("\n".join([*lines, lines[-1][:-9]]))
    hook("PreToolUse", "Read", {"file_path": "a"}, "2", transcript_path="session.jsonl")
    assert states(gate)[0] == state


def test_another_timeout_or_folder_leaves_an_approval_alone_and_a_new_description_finds_it(gate, hook, db):
    hook("PreToolUse", "Bash", PUSH, "1")
    action = approve(gate, *gate.inbox(by="bob"))
    card = CliRunner().invoke(app, ["show", action.id, "--db", db], env={"COLUMNS": "300"}).output
    assert "In the folder" in card and str(Path.cwd()) in card
    assert hook("PreToolUse", "Bash", {**PUSH, "timeout": 5}, "2")["permissionDecision"] == "deny"
    assert hook("PreToolUse", "Bash", PUSH, "3", cwd="/elsewhere")["permissionDecision"] == "deny"
    assert hook("PreToolUse", "Bash", {"command": "git push"}, "4")["permissionDecision"] == "allow"
    assert states(gate) == ["executing", "awaiting_approval", "awaiting_approval"]


def test_a_new_description_finds_a_persons_edit(gate, hook):
    hook("PreToolUse", "Bash", PUSH, "1")
    approve(gate, gate.edit(gate.inbox(by="bob")[0].id, by="bob", args={**PUSH, "command": "git push -n"}))
    assert (
        hook("PreToolUse", "Bash", {**PUSH, "description": "Upload"}, "2")["updatedInput"]["command"] == "git push -n"
    )


@pytest.mark.parametrize("code", ["rejected_twin", "unsettled_twin"])
def test_rewording_escapes_neither_a_rejection_nor_a_hold(gate, hook, code):
    for tool in ("Bash", "mcp__m__send"):
        hook("PreToolUse", tool, PUSH, f"{tool}1")
        (action,) = gate.inbox(by="bob")
        if code == "rejected_twin":
            gate.reject(action.id, by="bob", reason="Not today")
        else:
            approve(gate, action)
            hook("PreToolUse", tool, PUSH, f"{tool}2")
            hook("PostToolUseFailure", tool, PUSH, f"{tool}2", error="Connection closed")
    others = {"description": "Upload"}, {"timeout": 9}, {"run_in_background": True}, {"dangerouslyDisableSandbox": True}
    for number, more in enumerate(others):
        hook("PreToolUse", "Bash", PUSH | more, str(number))
    hook("PreToolUse", "mcp__m__send", PUSH, "9", cwd="/elsewhere")  # The folder means nothing to an MCP tool.
    assert [action.code for action in gate.actions() if action.state == "denied"] == [code] * 5


def test_a_description_is_no_label_for_other_tools(gate, hook):
    hook("PreToolUse", "mcp__m__file_issue", {"description": "One"}, "1")
    approve(gate, *gate.inbox(by="bob"))
    assert hook("PreToolUse", "mcp__m__file_issue", {"description": "Two"}, "2")["permissionDecision"] == "deny"


def test_a_new_policy_entry_replaces_a_waiting_request_in_one_call(gate, hook, under):
    hook("PreToolUse", "Bash", PUSH, "1")
    hook("PreToolUse", "Bash", PUSH, "2", *under("tools: {Bash: {effects: [irreversible]}}"))
    assert states(gate) == ["cancelled", "awaiting_approval"]


@pytest.mark.parametrize("policy", ["observe: [Bash]", f"observe: [Bash]\n{ALLOWED}"])
def test_an_observed_call_gets_no_decision(gate, hook, under, policy):
    assert hook("PreToolUse", "Bash", PUSH, "1", *under(policy)) == {}
    assert states(gate) == ["executing"]


def test_through_a_gate_or_a_server_an_observed_background_call_is_followed_to_its_end(gate, either, outage):
    def send(kind, **more):
        event = {"hook_event_name": kind, "session_id": "s1", "tool_name": "Bash", "tool_input": PUSH, "cwd": "/work"}
        event |= {"tool_use_id": "1", "transcript_path": "session.jsonl", **more}
        return claude.answer(event, lambda id: either.task(id, "alice"), 0)

    activate(gate, {"observe": ["Bash"]})
    assert send("PreToolUse") == send("PostToolUse", tool_response={"backgroundTaskId": "b1"}) == {}
    assert states(gate) == ["executing"]
    end = {"operation": "enqueue", "content": notice("failed", "failed with exit code 7")}
    Path("session.jsonl").write_text(json.dumps(end))
    outage.ends_after = 1
    outage.set()
    assert send("Stop") == {}
    assert states(gate) == ["errored"]


def test_no_output_and_no_secret_file_reaches_the_database_or_an_export(gate, hook, db):
    secret = "hunter2-in-the-env-file"
    Path(".env").write_text(f"KEY={secret}\nDEBUG=0\n")
    Path("link").symlink_to(".env")
    calls = [
        ("Read", {"file_path": ".env"}, {"tool_response": {"file": {"content": secret}}}),
        ("Grep", {"pattern": "KEY"}, {"error": secret}),
        ("Bash", {"command": "cat .env"}, {"tool_response": {"stdout": secret}}),
        ("Bash", {"command": "cat .env; false"}, {"error": f"Exit code 1\n{secret}"}),
        ("mcp__m__t", {}, {"error": f"Connection closed: {secret}"}),
        ("Edit", {"file_path": "link", "old_string": "=0", "new_string": "=1"}, {"tool_response": {"file": secret}}),
        ("Write", {"file_path": ".env", "content": "DEBUG=1"}, {"error": secret}),
    ]
    for number, (tool, args, end) in enumerate(calls):
        if hook("PreToolUse", tool, args, str(number)):
            approve(gate, *gate.inbox(by="bob"))
            assert hook("PreToolUse", tool, args, str(number))["permissionDecision"] == "allow"
        hook("PostToolUseFailure" if "error" in end else "PostToolUse", tool, args, str(number), **end)
    assert "executing" not in states(gate)
    export = CliRunner().invoke(app, ["audit", "export", "--out", "-", "--db", db]).stdout_bytes
    stored = b"".join(path.read_bytes() for path in Path(db).parent.glob(f"{Path(db).name}*"))
    for kept in (export, stored):
        assert b"cat .env; false" in kept and secret.encode() not in kept


def as_command(db, *words):
    command = shlex.join([PYTHON, "-P", "-m", "signoff", "hook", "claude", "--db", db, "--wait", "0", *words])
    entry = [{"hooks": [{"type": "command", "command": command, "timeout": 60, "onFailure": "block"}]}]
    return json.dumps({"hooks": dict.fromkeys(["PreToolUse", "PostToolUse", "PostToolUseFailure"], entry)})


@pytest.mark.parametrize("way", ["command", "sdk"])
def test_claude_code_runs_a_command_only_once_it_is_approved(gate, db, tmp_path, way):
    def turns():
        yield [("Bash", {"command": "echo ran >> AGENTS.md", "description": "Add a line"})]
        approve(gate, *gate.inbox(by="bob"))
        yield [("Bash", {"command": "echo ran >> AGENTS.md", "description": "Append to the ledger"})]

    example = runpy.run_path(str(Path(__file__).parents[2] / "examples" / "claude_agent.py"))
    options = replace(example["options_for"](gate, wait=0), tools=["Bash"], allowed_tools=["Bash"])
    options = replace(options, hooks=None, settings=as_command(db)) if way == "command" else options
    with scripted(turns(), tmp_path, options) as (model, options):
        asyncio.run(example["ask"]("Go", options))
    assert "Not executed yet" in str(model.results["toolu_0"]["content"])
    assert Path("AGENTS.md").read_text() == "ran\n"
    assert states(gate) == ["succeeded"]


@pytest.mark.parametrize("way", ["command", "sdk"])
def test_claude_codes_background_commands_end_as_they_really_did(gate, db, tmp_path, under, way):
    wait = "until [ -e go ]; do sleep 0.05; done"
    turns = [
        [("Bash", {"command": f"{wait}; exit 7", "timeout": 100})],
        [("Bash", {"command": f"{wait}; exit 0", "run_in_background": True})],
        [("Bash", {"command": "touch go; sleep 1"})],
        [("Bash", {"command": "sleep 0.5"})],
    ]
    with Gate(db, policy=under(ALLOWED)[-1]) as ours:
        hooked = {"hooks": claude.hooks(ours, actor="alice", wait=0)}
        converse(turns, tmp_path, **{"settings": as_command(*under(ALLOWED)[1:])} if way == "command" else hooked)
    assert states(gate) == ["errored", "succeeded", "succeeded", "succeeded"]


def test_claude_code_still_refuses_an_observed_call_and_that_is_recorded(gate, db, tmp_path, under):
    turns = [[("Bash", {"command": "touch made"})], [("Bash", {"command": "sleep 0.5"})], [("Bash", {"command": "ls"})]]
    with Gate(db, policy=under("observe: [Bash]")[-1]) as ours:
        converse(turns, tmp_path, hooks=claude.hooks(ours, actor="alice", wait=0), allowed_tools=["Bash(sleep:*)"])
    assert not Path("made").exists()
    assert states(gate) == ["failed", "succeeded", "succeeded"]


def test_one_step_allows_the_tests_for_the_session_even_after_they_fail(gate, hook):
    def ask(id, command, **more):
        return hook("PreToolUse", "Bash", {"command": command, **more}, id).get("permissionDecision")

    assert ask("1", "pytest", description="Test") == "deny"
    [action] = gate.inbox(by="bob")
    gate.approve_and_allow(action.id, by="alice", plan_hash=action.plan_hash)
    for id in "234":
        assert ask(id, "pytest", description=f"Try {id}") == "allow"
        hook("PostToolUseFailure", "Bash", {"command": "pytest"}, id, error="Exit code 1\n1 failed")
    assert ask("5", "pytest -q | tail", timeout=9000) == "allow"
    assert ask("6", "pytest -x", dangerouslyDisableSandbox=True) == "deny"
