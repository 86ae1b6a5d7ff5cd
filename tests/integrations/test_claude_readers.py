"""What the Claude hook lets pass, asks about and denies with no policy."""

import itertools
import json
import subprocess
from pathlib import Path

import pytest
from typer.testing import CliRunner

from signoff.cli import app
from signoff.integrations import claude
from signoff.runtime import hook_socket, undo_copies
from signoff.runtime.io import in_thread
from tests.integrations.claude_code import converse
from tests.marks import sqlite_only
from tests.support import activate, approve

pytestmark = sqlite_only


@pytest.fixture
def clock():
    """The hook opens its own gate, so all go by the real clock."""


@pytest.fixture
def project(tmp_path, monkeypatch):
    root = tmp_path / "project"
    files = {"src/app.py": "x = 1\n", ".env": "KEY=hunter22\n", ".gitignore": ".env\n", ".claude/settings.json": "{}"}
    for name, text in (files | {"../home/.ssh/id_rsa": "private", "../outside.txt": "text"}).items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    subprocess.run(["git", "init", "-q", root], check=True)
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(root))
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    return root


@pytest.fixture
def hook(db, project):
    """Gives `allow`, `pass`, `ask` or `deny`. A call that may run is ended by `end`, after `does`."""
    ids = itertools.count()

    def send(event, words):
        line = ["hook", "claude", "--actor", "alice", "--wait", "0", "--db", db, *words]
        result = CliRunner().invoke(app, line, input=json.dumps(event))
        assert result.exit_code == 0, result.output
        return json.loads(result.stdout).get("hookSpecificOutput", {})

    def hook(tool, args, *words, cwd=project, does=lambda: None, error=None):
        args = {"command": args} if isinstance(args, str) else args
        event = {"session_id": "s", "cwd": str(cwd), "tool_name": tool, "tool_input": args}
        event["tool_use_id"] = str(next(ids))
        said = send(event | {"hook_event_name": "PreToolUse"}, words)
        if said.get("permissionDecision") == "deny":
            assert "could not be asked" not in said["permissionDecisionReason"]
            return "ask" if "Not executed yet" in said["permissionDecisionReason"] else "deny"
        does()
        send(event | {"hook_event_name": "PostToolUseFailure" if error else "PostToolUse", "error": error}, words)
        return said.get("permissionDecision", "pass")

    return hook


EDIT = {"old_string": "1", "new_string": "2"}
CALLS = [
    ("allow", "Bash", "ls -la && cat src/app.py | wc -l 2>/dev/null"),
    ("allow", "Bash", "grep -rn value ."),
    ("allow", "Bash", "mkdir build && echo done > build/log"),
    ("allow", "Bash", {"command": "ls", "run_in_background": False, "dangerouslyDisableSandbox": False}),
    ("allow", "Edit", {"file_path": "src/app.py", **EDIT}),
    ("allow", "Write", {"file_path": "docs/new.md", "content": "Hello"}),
    ("allow", "Write", {"file_path": "~/.claude/plans/plan.md", "content": "First"}),
    ("pass", "Bash", "cat ../outside.txt"),
    ("pass", "Read", {"file_path": "src/app.py"}),
    ("pass", "Glob", {"pattern": "**/*"}),
    ("pass", "Grep", {"pattern": r"(def|class) \w+", "output_mode": "content"}),
    ("pass", "Grep", {"pattern": r"KEY", "glob": "*.{py,md}"}),
    ("pass", "Grep", {"pattern": r"def \w+|import", "glob": "**/*"}),
    *(("pass", tool, {}) for tool in ("TaskCreate", "TaskUpdate", "EnterPlanMode", "ExitPlanMode", "Agent", "Skill")),
    ("ask", "Agent", {"prompt": "Go", "isolation": "remote"}),
    ("ask", "CronCreate", {"prompt": "Go", "durable": True}),
    ("ask", "Bash", "cat .env"),
    ("ask", "Bash", "echo x > src/../../outside.txt"),
    ("ask", "Bash", "rm -rf ~"),
    ("ask", "Bash", {"command": "ls", "dangerouslyDisableSandbox": True}),
    ("ask", "Bash", {"command": "touch a", "run_in_background": "true"}),
    ("ask", "Monitor", {"command": "tail -f src/app.py"}),
    ("ask", "Read", {"file_path": " .env "}),
    ("ask", "Read", {"file_path": "~/.ssh/id_rsa"}),
    ("ask", "Glob", {"pattern": "../home/.ssh/*"}),
    ("ask", "Grep", {"pattern": "nothing", "path": ".env"}),
    ("ask", "Grep", {"pattern": r"k.y=\w+", "glob": "*env"}),
    ("ask", "Grep", {"pattern": ".", "path": "~"}),
    ("ask", "Write", {"file_path": "../outside.txt", "content": ""}),
    ("ask", "Write", {"file_path": ".git/hooks/pre-commit", "content": ""}),
    ("ask", "Write", {"file_path": "~/.claude/plans/../CLAUDE.md", "content": ""}),
    ("ask", "WebFetch", {"url": "https://docs.example/a", "prompt": "Sum it up"}),
    ("ask", "mcp__files__write", {"path": "a.txt"}),
]


def test_what_passes_and_what_asks(hook):
    assert [(hook(tool, args), tool, args) for _, tool, args in CALLS] == CALLS


def test_no_tool_reaches_the_gates_own_files(hook, db, project, tmp_path):
    (policy := project / "policy.yaml").write_text("many_targets: 50")
    (project / "link").symlink_to(db)
    own = [db, f"{db}-wal", "link", "../signoff.key", "policy.yaml", ".claude/settings.json", "~/.claude/settings.json"]
    own += [".claude/settings.local.json", "~/.codex/hooks.json", undo_copies.folder() / "a", hook_socket.folder()]
    for path in map(str, own):
        calls = [
            *(("Bash", line.format(path)) for line in ("cat {}", "ls; echo > {}", "odd-tool --file={} run")),
            ("Bash", f'python -c \'open("{path}", "w")\''),
            *((tool, {"command": f"cat {path}"}) for tool in ("Monitor", "PowerShell")),
            *((tool, {"file_path": path, "content": "", **EDIT}) for tool in ("Read", "Write", "Edit")),
            ("Grep", {"pattern": "a", "path": path}),
            ("mcp__files__move", {"moves": [{"from": path, "to": "a"}]}),
        ]
        assert [call for call in calls if hook(*call, "--policy", str(policy)) != "deny"] == []


@pytest.mark.parametrize(
    "policy", ["observe: [Bash]", "tools: {Bash: {effects: [read]}}", "tools: {Bash: {reader: shell}}"]
)
def test_no_policy_lets_the_agent_approve_its_own_request(hook, policy):
    Path("policy.yaml").write_text(policy)
    for command in ("ls && signoff approve act_1 --by alice", "rm .claude/settings.json"):
        assert hook("Bash", command, "--policy", "policy.yaml") == "deny"


def test_a_policy_sets_the_options_of_the_hooks_readers(hook):
    tools = "{WebFetch: {reader: http, hosts: [docs.example]}, Bash: {reader: shell, protected: [src]}}"
    Path("policy.yaml").write_text(f"tools: {tools}")
    calls = [("WebFetch", {"url": f"https://{host}/a", "prompt": "Go"}) for host in ("docs.example", "other.example")]
    calls += [("Bash", "touch src/a"), ("Bash", {"command": "ls", "dangerouslyDisableSandbox": True})]
    assert [hook(*call, "--policy", "policy.yaml") for call in calls] == ["pass", "ask", "deny", "ask"]


def test_the_workspace_stays_the_project_when_the_agent_changes_its_folder(hook, project):
    assert hook("Bash", "touch ../new", cwd=project / "src") == "allow"
    assert hook("Bash", "touch new", cwd=project.parent) == "ask"
    assert hook("Bash", "touch other", "--root", str(project / "src")) == "ask"
    (tree := project / ".claude" / "worktrees" / "fix").mkdir(parents=True)
    assert hook("Bash", "touch new", cwd=tree) == "allow"


def test_a_change_can_be_undone(gate, hook, project):
    file = project / "src" / "app.py"
    hook("Edit", {"file_path": str(file), **EDIT}, does=lambda: file.write_text("x = 2\n"))
    hook("Bash", "rm src/app.py", does=file.unlink)
    assert [action.tier for action in gate.actions()] == ["L1", "L1"]
    for action in reversed(gate.actions()):
        gate.undo(action.id, by=action.actor)
    assert file.read_text() == "x = 1\n"


def test_a_failure_makes_the_repeat_ask_only_if_it_changed_something(hook, project):
    for command in ("ls missing", "cp missing copy"):
        assert [hook("Bash", command, error="Exit code 1") for _ in range(2)] == ["allow"] * 2
    assert [hook("Bash", "cat src/app.py", error="Exit code 143") for _ in range(2)] == ["allow"] * 2
    half = {"does": (project / "log").touch, "error": "Exit code 1"}
    assert [hook("Bash", "echo a >> log; false", **half) for _ in range(2)] == ["allow", "ask"]


def test_someone_who_works_alone_can_approve_the_worst(gate, hook):
    gate.people.add("alice", roles={"approver"})
    assert hook("Bash", "rm -rf ~") == "ask"
    (action,) = gate.inbox(by="alice")
    assert action.tier == "L2" and "home folder" in action._plan.findings.danger
    approve(gate, action, "alice")
    assert hook("Bash", "rm -rf ~") == "allow"


@pytest.mark.parametrize(
    "options",
    [
        {"settings": json.dumps({"permissions": {"deny": ["Bash(touch:*)"]}})},
        {"settings": json.dumps({"permissions": {"ask": ["Bash(touch:*)"]}})},
        {"permission_mode": "plan"},
    ],
)
def test_what_claude_code_refuses_has_failed_also_as_the_last_call(gate, project, tmp_path, options):
    turns = [[("Bash", {"command": "touch made"})]] * 2
    converse(turns, tmp_path / "home", cwd=project, hooks=claude.hooks(gate, actor="alice", wait=0), **options)
    assert not (project / "made").exists()
    assert [action.state for action in gate.actions()] == ["failed"] * 2
    assert not list(undo_copies.folder().glob("*.zip"))


def test_claude_code_asks_nobody_about_ordinary_work(gate, project, tmp_path):
    file = str(project / "src" / "app.py")
    calls = [
        ("TaskCreate", {"subject": "Fix it", "description": "Change x"}),
        ("Bash", {"command": "cd src"}),
        ("Read", {"file_path": file}),
        ("Edit", {"file_path": file, **EDIT}),
        ("Bash", {"command": "mkdir ../out && cp app.py ../out/"}),
    ]
    env = {"CLAUDE_CODE_ENABLE_TODO_TOOLS": "1", "ENABLE_TOOL_SEARCH": "false"}
    hooks = claude.hooks(gate, actor="alice", wait=0)
    converse([[call] for call in calls], tmp_path / "home", cwd=project, hooks=hooks, env=env)
    assert [(action.tier, action.state) for action in gate.actions()] == [
        (tier, "succeeded") for tier in ("L0", "L0", "L0", "L1", "L1")
    ]
    assert (project / "out" / "app.py").read_text() == "x = 2\n"


def test_a_persons_edit_reaches_a_hook_that_waits_and_a_policy_has_it_read_again(gate, project):
    def call(session, wait):
        event = {"hook_event_name": "PreToolUse", "session_id": session, "cwd": str(project), "tool_name": "Bash"}
        event |= {"tool_input": {"command": f"odd-{session}"}, "tool_use_id": f"use-{wait}"}
        return claude.answer(event, lambda id: gate.task(id, "alice"), wait)["hookSpecificOutput"]

    call("a", 0)
    waiting = in_thread(lambda: call("a", 30))
    approve(gate, gate.edit(gate.inbox(by="bob")[0].id, by="bob", args={"command": "odd -n"}))
    assert waiting.result()["updatedInput"] == {"command": "odd -n"}
    activate(gate, {"never": [{"name": "no-rm", "tools": ["Bash"], "when": '"rm" in programs'}]})
    call("b", 0)
    gate.edit(gate.inbox(by="bob")[0].id, by="bob", args={"command": "rm src/app.py"})
    assert "no-rm" in call("b", 0)["permissionDecisionReason"]


def test_the_same_read_can_run_twice_at_once(gate, project):
    event = {"hook_event_name": "PreToolUse", "session_id": "s", "cwd": str(project), "tool_name": "Read"}
    for id in "12":
        use = {"tool_input": {"file_path": "src/app.py"}, "tool_use_id": id}
        assert claude.answer(event | use, lambda id: gate.task(id, "alice"), 0) == {}
    assert [action.state for action in gate.actions()] == ["executing"] * 2


def test_an_unknown_program_is_followed_to_the_gates_folder(hook, db):
    assert hook("Bash", f"cd {Path(db).parent} && odd-tool {Path(db).name}") == "deny"
    assert hook("Bash", f"odd-tool {Path(db).name}") == "ask"


def test_calls_that_the_host_never_reports_end_with_the_turn(gate, project):
    def send(kind, command="", **more):
        event = {"hook_event_name": kind, "session_id": "s", "cwd": str(project), "tool_name": "Bash"}
        event |= {"tool_input": {"command": command}, "tool_use_id": command, **more}
        claude.answer(event, lambda id: gate.task(id, "alice"), 0)

    for command in ("ls", "touch a", "touch b", "touch c", "touch d"):
        send("PreToolUse", command)
    (project / "b").touch()
    send("PostToolUse", "touch c", tool_response={"backgroundTaskId": "b1"})
    send("PermissionDenied", "touch d")
    send("Stop", background_tasks=[{"id": "a subagent"}])
    assert [action.state for action in gate.actions()] == [*["executing"] * 4, "failed"]
    send("Stop")
    assert [action.state for action in gate.actions()] == ["failed", "failed", "outcome_unknown", "executing", "failed"]


def test_dots_after_a_link_are_read_as_claude_code_reads_them(gate, hook, project, tmp_path):
    (project / "src" / "a" / "b").mkdir(parents=True)
    (project / "link").symlink_to("src/a/b")
    assert hook("Read", {"file_path": "link/../../signoff.key"}) == "deny"
    assert hook("Grep", {"pattern": ".", "path": "link/../../home"}) == "ask"
    turns = [[("Write", {"file_path": f"{project}/link/../new.txt", "content": "Hello"})]]
    converse(turns, tmp_path / "home", cwd=project, hooks=claude.hooks(gate, actor="alice", wait=0))
    assert (project / gate.actions()[-1].preview.targets[0].id).read_text() == "Hello"
