"""The hook by itself, and under the real Claude Code with a scripted model on loopback."""

import asyncio
import json
import os
import runpy
import shlex
import sys
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from typer.testing import CliRunner

from signoff.cli import app
from signoff.integrations import claude
from tests.marks import sqlite_only
from tests.postgres import free_port
from tests.support import approve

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
    assert gate.action(action.id).result == {"stdout": "pushed"}


def test_an_edit_replaces_the_input_and_an_interrupt_is_unknown(gate, hook):
    push, safer = ("Bash", {"command": "git push -f"}), {"command": "git push"}
    hook("PreToolUse", *push, "1")
    approve(gate, gate.edit(gate.inbox(by="bob")[0].id, by="bob", args=safer))
    assert hook("PreToolUse", *push, "2")["updatedInput"] == safer
    told = hook("PostToolUseFailure", *push, "2", error="Stopped", is_interrupt=True)["additionalContext"]
    assert "Outcome unknown" in told and "bob changed your arguments" in told


def test_a_file_that_changes_during_the_wait_is_not_written(gate, hook):
    Path("a.txt").write_text("one two")
    edit = "Edit", {"file_path": "a.txt", "old_string": "two", "new_string": "2"}
    hook("PreToolUse", *edit, "1")
    assert approve(gate, *gate.inbox(by="bob")).preview.targets[0].after == "one 2"
    Path("a.txt").write_text("three two")
    assert "things changed" in hook("PreToolUse", *edit, "2")["permissionDecisionReason"]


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


class Model(BaseHTTPRequestHandler):
    """The Messages API. It asks for the same command twice, and the request is approved in between."""

    def do_POST(self):
        asked = json.loads(self.rfile.read(int(self.headers["content-length"])))
        blocks = [block for each in asked["messages"] if isinstance(each["content"], list) for block in each["content"]]
        results = [block for block in blocks if block["type"] == "tool_result"]
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": "Done"}
        if asked.get("tools"):
            self.server.results = results
        if calls := bool(asked.get("tools")) and len(results) < 2:
            for action in self.server.gate.inbox(by="bob"):
                approve(self.server.gate, action)
            block = {"type": "tool_use", "id": f"toolu_{len(results)}", "name": "Bash", "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps({"command": "echo ran >> ledger"})}
        usage = {"input_tokens": 1, "output_tokens": 1}
        message = {
            "id": f"msg_{len(results)}",
            "role": "assistant",
            "model": asked["model"],
            "content": [],
            "usage": usage,
        }
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        self.end_headers()
        for kind, body in {
            "message_start": {"message": {"type": "message", **message}},
            "content_block_start": {"index": 0, "content_block": block},
            "content_block_delta": {"index": 0, "delta": delta},
            "content_block_stop": {"index": 0},
            "message_delta": {"delta": {"stop_reason": "tool_use" if calls else "end_turn"}, "usage": usage},
            "message_stop": {},
        }.items():
            self.wfile.write(f"event: {kind}\ndata: {json.dumps({'type': kind, **body})}\n\n".encode())

    def log_message(self, *_):
        pass


@pytest.mark.parametrize("way", ["command", "sdk"])
def test_claude_code_runs_a_command_only_once_it_is_approved(gate, db, tmp_path, monkeypatch, way):
    for name in [name for name in os.environ if name.startswith(("ANTHROPIC", "CLAUDE"))]:
        monkeypatch.delenv(name)
    command = shlex.join([sys.executable, "-m", "signoff", "hook", "claude", "--db", db, "--wait", "0"])
    entry = [{"hooks": [{"type": "command", "command": command, "timeout": 60, "onFailure": "block"}]}]
    settings = json.dumps({"hooks": dict.fromkeys(["PreToolUse", "PostToolUse", "PostToolUseFailure"], entry)})
    example = runpy.run_path(str(Path(__file__).parents[2] / "examples" / "claude_agent.py"))

    async def converse(url):
        env = {"ANTHROPIC_BASE_URL": url, "ANTHROPIC_API_KEY": "none", "HOME": str(tmp_path)}
        env["CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC"] = "1"
        options = example["options_for"](gate, wait=0)
        options = replace(options, env=env, tools=["Bash"], allowed_tools=["Bash"], setting_sources=[])
        await example["ask"]("Go", replace(options, hooks=None, settings=settings) if way == "command" else options)

    with ThreadingHTTPServer(("127.0.0.1", 0), Model) as model:
        model.gate = gate
        threading.Thread(target=model.serve_forever, args=(0.02,), daemon=True).start()
        asyncio.run(converse(f"http://127.0.0.1:{model.server_port}"))
        model.shutdown()
    assert "Not executed yet" in str(model.results[0]["content"])
    assert Path("ledger").read_text() == "ran\n"
    assert [action.state for action in gate.actions()] == ["succeeded"]
