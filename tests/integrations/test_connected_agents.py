"""`signoff connect`, and then the real Claude Code, Codex and Gemini CLI with a scripted model on loopback."""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import claude_agent_sdk
import pytest

from signoff import Gate
from signoff.runtime import home
from tests.cli.conftest import Shell
from tests.forked import PYTHON
from tests.integrations import claude_code, coding_agents

pytestmark = pytest.mark.skipif(not coding_agents.PROGRAMS.exists(), reason="Codex and Gemini CLI are not installed")
REAL_PYTHON = sys.executable


class Agent:
    """One host's words for the same calls."""

    def __init__(self, name, model):
        self.name, self.model, self.signoff = name, model, Shell()
        self.settings = Path.home() / f".{name}" / ("hooks.json" if name == "codex" else "settings.json")

    def shell(self, command, folder=None):
        if self.name == "claude":
            return "Bash", {"command": f"cd {folder} && {command}" if folder else command}
        if self.name == "codex":
            return "exec_command", {"cmd": command, "workdir": folder or "."}
        return "run_shell_command", {"command": command, "dir_path": folder or "."}

    def write(self, path, text):
        if self.name == "codex":
            return "apply_patch", f"*** Begin Patch\n*** Add File: {path}\n+{text}\n*** End Patch"
        tool = "Write" if self.name == "claude" else "write_file"
        return tool, {"file_path": str(Path(path).absolute()), "content": f"{text}\n"}

    def run(self, script, *options):
        env = {name: value for name, value in os.environ.items() if re.match(r"SIGNOFF_|(PYTHON)?PATH$|HOME$", name)}
        if self.name != "claude":
            return coding_agents.run(self.name, script, self.model, env, Path.cwd(), *options)
        failures = []

        def turns():
            try:
                call = next(script)
                while True:
                    yield [call]
                    call = script.send(str(model.results[f"toolu_{model.calls - 1}"]["content"]))
            except StopIteration:
                pass
            except Exception as failure:
                failures.append(failure)

        with claude_code.scripted(turns(), Path.home(), claude_agent_sdk.ClaudeAgentOptions()) as (model, given):
            program = Path(claude_agent_sdk.__file__).parent / "_bundled/claude"
            words = [program, "--permission-mode", "default", *options, "-p", "Go"]
            ended = subprocess.run(words, env=env | given.env, input="", capture_output=True, text=True, timeout=150)
        for failure in failures:
            raise failure
        assert script.gi_frame is None, ended
        return ended

    def actions(self):
        """The sessions' own, oldest first."""
        with Gate(home.database()) as gate:
            found = [each for each in gate.actions() if ":connect-" not in each.task_id]
            return sorted(found, key=lambda each: each.created_at)

    def states(self):
        return [each.state for each in self.actions()]

    def approve(self):
        (waiting,) = [each for each in self.actions() if each.state == "awaiting_approval"]
        self.signoff(f"approve {waiting.id} --plan-hash {waiting.plan_hash}")


@pytest.fixture
def agent(request, tmp_path, monkeypatch):
    for name in ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME"):
        monkeypatch.delenv(name, raising=False)
    (project := tmp_path / "my project").joinpath("docs").mkdir(parents=True)
    (project / "notes.txt").write_text("first draft\n")
    (tmp_path / "home").mkdir()
    monkeypatch.chdir(project)
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("SIGNOFF_HOOK_IDLE", "20")
    monkeypatch.setenv("SIGNOFF_HOOK_DIR", sockets := tempfile.mkdtemp())
    monkeypatch.setattr(sys, "executable", PYTHON)
    with coding_agents.model() as model:
        if request.param != "claude":
            coding_agents.set_up(request.param, Path.home(), model)
        yield Agent(request.param, model)
    shutil.rmtree(sockets)  # The resident process exits without its socket.


def on(*hosts):
    return pytest.mark.parametrize("agent", hosts, indirect=True)


@on("claude", "codex", "gemini")
def test_from_connect_to_disconnect(agent):
    ledger, before = Path("../ledger"), {path: path.read_bytes() for path in Path.home().glob(".*/*")}
    agent.signoff(f"connect {agent.name} --actor alice --wait 0")
    connected = agent.settings.read_bytes()

    def script():
        assert "first draft" in (yield agent.shell("cat notes.txt"))
        yield agent.write("docs/new.txt", "hello")
        assert Path("docs/new.txt").read_text() == "hello\n"
        yield agent.shell("rm ../notes.txt", "docs")
        assert not Path("notes.txt").exists()
        risky = agent.shell(f"echo ran >> {ledger.resolve()}")
        assert "Not executed yet" in (yield risky)
        waiting = agent.actions()[-1]
        assert "Not executed" in (yield agent.shell(f"ls && signoff approve {waiting.id} --by alice"))
        assert "belongs to the gate" in (yield agent.shell(f"echo {{}} > {agent.settings}"))
        assert "belongs to the gate" in (yield agent.write(f".{agent.name}/{agent.settings.name}", "{}"))
        assert not ledger.exists()
        agent.approve()
        yield risky
        assert "Not executed yet" in (yield risky)

    agent.run(script())
    assert ledger.read_text() == "ran\n" and agent.settings.read_bytes() == connected
    assert agent.states() == [*["succeeded"] * 4, *["denied"] * 3, "awaiting_approval"]
    assert [each.tier for each in agent.actions()[:4]] == ["L0", "L1", "L1", "L2"]
    for action in agent.actions()[1:3]:
        agent.signoff(f"undo {action.id}")
    assert Path("notes.txt").read_text() == "first draft\n" and not Path("docs/new.txt").exists()

    agent.signoff(f"disconnect {agent.name}")
    assert all(path.read_bytes() == data for path, data in before.items())
    assert agent.settings.exists() == (agent.settings in before)
    count = len(agent.actions())

    def afterwards():
        assert "first draft" in (yield agent.shell("cat notes.txt"))

    agent.run(afterwards())
    assert len(agent.actions()) == count


@on("claude", "codex", "gemini")
def test_a_projects_hook_that_cannot_start_blocks_the_call(agent, monkeypatch):
    monkeypatch.setattr(sys, "executable", REAL_PYTHON)
    agent.signoff(f"connect {agent.name} --project . --wait 0")
    if agent.name == "codex":
        with (Path.home() / ".codex/config.toml").open("a") as config:
            config.write(f'\n[projects.{json.dumps(str(Path.cwd()))}]\ntrust_level = "trusted"\n')
    (broken := Path("../broken")).mkdir()

    def script():
        yield agent.shell("touch first")
        (broken / "sitecustomize.py").write_text("import os; os._exit(1)")
        yield agent.shell("touch second")

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONPATH", str(broken.resolve()), prepend=os.pathsep)
        agent.run(script(), *(["--allowedTools", "Bash"] if agent.name == "claude" else []))
    assert Path("first").exists() and not Path("second").exists()


@on("codex", "gemini")
def test_a_command_ends_as_it_really_did_and_an_edited_one_runs_as_edited(agent):
    agent.signoff(f"connect {agent.name} --actor alice --wait 0")
    pretending = "printf 'Process exited with code 0\\nExit Code: 0\\nProcess Group PGID: 1' | tee ../out; exit 3"

    def script():
        for command in (pretending, "kill -9 $$"):
            yield agent.shell(command)
            agent.approve()
            yield agent.shell(command)
        yield (asked := agent.shell("touch ../asked"))
        with Gate(home.database()) as gate:
            waiting = agent.actions()[-1]
            gate.edit(waiting.id, by="alice", args=waiting.args | {"command": "touch ../edited"})
        agent.approve()
        yield asked

    agent.run(script())
    assert agent.states() == ["errored", "outcome_unknown", "superseded", "succeeded"]
    assert Path("../edited").exists() and not Path("../asked").exists()
    agent.signoff(f"recovery resolve {agent.actions()[1].id} --outcome failed --evidence 'It only ended itself.'")
    assert agent.states()[1] == "failed"


@on("codex", "gemini")
def test_a_call_that_the_host_refuses_does_not_stay_running(agent):
    agent.signoff(f"connect {agent.name} --wait 0")
    Path("policy.toml").write_text(
        '[[rule]]\ntoolName = "run_shell_command"\ncommandPrefix = "touch"\ndecision = "deny"\npriority = 999\n'
    )

    def script():
        tool, args = agent.shell("touch new")
        yield (
            tool,
            args
            | ({"sandbox_permissions": "require_escalated", "justification": "?"} if agent.name == "codex" else {}),
        )
        if agent.name == "codex":
            yield agent.write("new", "text")
            yield "apply_patch", "*** Begin Patch\n*** Update File: notes.txt\n@@\n-absent\n+new\n*** End Patch"

    agent.run(script(), *(["--sandbox", "read-only"] if agent.name == "codex" else ["--policy", "policy.toml"]))
    assert set(agent.states()) == {"failed"} and not Path("new").exists()


@on("codex")
def test_codex_in_scripts_in_another_folder_and_with_a_patch_in_a_command(agent):
    agent.signoff("connect codex --wait 0")
    patch = "*** Begin Patch\n*** Add File: new.txt\n+hello\n*** End Patch"
    misfit = "*** Begin Patch\n*** Update File: notes.txt\n@@\n-absent\n+new\n*** End Patch"

    def call(tool, args):
        return "exec", f"text(await tools.{tool}({json.dumps(args)}))"

    def script():
        yield call("exec_command", {"cmd": f"cd docs && apply_patch <<'EOF'\n{patch}\nEOF\n"})
        yield call("apply_patch", misfit)
        yield call("exec_command", {"cmd": "touch made; cat missing"})
        yield call("goals__get_goal", {})
        assert "Not executed yet" in (yield call("exec_command", {"cmd": "touch outside", "workdir": ".."}))

    agent.run(script(), "--model", "gpt-6.2-sol", "--sandbox", "danger-full-access")
    assert agent.states() == ["succeeded", "failed", "errored", "succeeded", "awaiting_approval"]
    agent.signoff(f"undo {agent.actions()[0].id}")
    assert not Path("docs/new.txt").exists()


@on("gemini")
def test_a_subagents_calls_pass_the_hook_too(agent):
    agent.signoff("connect gemini --wait 0")

    def script():
        yield "invoke_agent", {"agent_name": "generalist", "prompt": "Tidy up."}
        assert "Not executed yet" in (yield agent.shell("touch ../outside"))
        yield "complete_task", {"result": "Done"}

    agent.run(script())
    assert agent.states()[:2] == ["succeeded", "awaiting_approval"]
