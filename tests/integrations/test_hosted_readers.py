"""A host runs the reader beside its tool, and gives the gate the findings."""

import subprocess

import pytest

from signoff.integrations import host
from signoff.model.hosting import Declaration, Outcome
from signoff.readers import Shell
from signoff.runtime.io import BLOCKING, run
from signoff.tools.runner import Ran
from tests.marks import sqlite_only
from tests.support import activate, approve, refused


class Host:
    def __init__(self, gate, root, reader):
        self.task, self.root, self.reader, self.ran = gate.task("ticket-1", actor="alice"), root, reader, []

    async def invoke(self, args, _order):
        self.ran.append(args["command"])
        done = subprocess.run(args["command"], shell=True, cwd=self.root, capture_output=True, text=True, check=False)
        return Ran(None, Outcome("error", detail="It failed") if done.returncode else Outcome("applied", done.stdout))

    def step(self, command):
        tool = Declaration({"type": "object", "properties": {"command": {"type": "string"}}})
        return host.Step(self.task, "sh", {"command": command}, tool, reader=self.reader)

    def __call__(self, command):
        return run(host.perform(BLOCKING, self.step(command), self.invoke))[0]


@pytest.fixture
def root(tmp_path, monkeypatch):
    monkeypatch.setenv("WORK", str(root := tmp_path / "work"))
    root.mkdir()
    (root / "a.txt").write_text("one\n")
    return root


NAMED = {"tools": {"sh": {"reader": "shell", "of": "command", "root": "${WORK}"}}}


@pytest.fixture(params=["own", "named"])
def sh(request, gate, either, root):
    if request.param == "named":
        activate(gate, NAMED)
    return Host(either, root, Shell("command", root=root) if request.param == "own" else None)


def test_a_read_passes_a_change_is_copied_and_the_rest_asks(gate, sh, root):
    assert sh("cat a.txt").result == "one\n"
    assert [(each.tier, each.state) for each in map(sh, ["grep x a.txt"] * 2)] == [("L0", "failed")] * 2
    changed = sh("echo two > a.txt")
    assert (changed.tier, (root / "a.txt").read_text()) == ("L1", "two\n")
    gate.undo(changed.id, by=changed.actor)
    assert (root / "a.txt").read_text() == "one\n"
    asked = sh("cp a.txt ../b.txt")
    assert asked.state == "awaiting_approval"
    approve(gate, asked)
    assert sh("cp a.txt ../b.txt").state == "succeeded"


@sqlite_only
def test_it_is_read_again_before_it_runs(gate, sh, root):
    approve(gate, sh("rm ../*.log"))
    (root.parent / "b.log").touch()
    assert (sh("rm ../*.log").state, sh.ran) == ("stale", [])


@sqlite_only
def test_an_edit_is_read_by_the_host(gate, sh, root):
    asked = sh("touch ../x")
    gate.edit(asked.id, by="bob", plan_hash=asked.plan_hash, args={"command": "touch ../y"})
    edited = sh("touch ../x")
    assert edited._plan.findings.paths == (str(root.parent / "y"),)
    approve(gate, edited)
    assert (sh("touch ../x").state, sh.ran) == ("succeeded", ["touch ../y"])


@sqlite_only
def test_a_hosts_own_reader_needs_one_turn(gate, root, monkeypatch):
    sh, turns = Host(gate, root, Shell("command", root=root)), []
    backend, real = sh.task._backend, sh.task._backend.hosted_call
    monkeypatch.setattr(backend, "hosted_call", lambda *args: turns.append(args) or real(*args))
    assert run(host.turn(BLOCKING, sh.step("touch b"), "run-1")).run
    assert len(turns) == 1


@sqlite_only
def test_a_missing_variable_asks_and_is_named(gate, either, root, monkeypatch):
    activate(gate, NAMED)
    monkeypatch.delenv("WORK")
    action = Host(either, root, None)("ls")
    assert action.state == "awaiting_approval"
    assert "the variable WORK, which is not set" in action._plan.findings.unknown[0]


@sqlite_only
def test_the_policys_reader_cannot_lift_what_the_hosts_own_forbids(gate, root):
    activate(gate, NAMED)
    assert Host(gate, root, Shell("command", root=root, protected=[root / "a.txt"]))("rm a.txt").state == "denied"


@sqlite_only
def test_a_wrong_argument_in_the_policy_is_named(gate, root):
    activate(gate, {"tools": {"sh": {"reader": "shell", "of": "comand"}}})
    with refused("invalid_policy", "no argument 'comand'"):
        Host(gate, root, None)("ls")


@sqlite_only
def test_under_two_policies_a_reader_counts_only_for_the_one_that_names_it(gate, open_gate, root):
    activate(gate, {"max_pending": 50})
    assert Host(open_gate(policy=NAMED), root, None)("ls").tier == "L2"
    activate(gate, NAMED | {"max_pending": 50})
    assert Host(open_gate(policy=NAMED), root, None)("pwd").tier == "L0"
