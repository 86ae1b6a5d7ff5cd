"""The grant that a card offers: "approve, and allow pytest here for this task"."""

from dataclasses import replace

import pytest

from signoff import Preview, Tool
from signoff.engine.decisions import grants
from signoff.integrations import host
from signoff.model.hosting import Declaration, Outcome
from signoff.readers import Findings, Shell
from signoff.runtime.io import BLOCKING, run
from signoff.tools.runner import Ran
from tests.marks import sqlite_only
from tests.support import activate, approve, chain, refused

ANY = {"type": "object"}


@pytest.fixture
def root(tmp_path, monkeypatch):
    monkeypatch.setenv("SIGNOFF_UNDO_DIR", str(tmp_path / "undo"))
    (root := tmp_path / "work").joinpath("x").mkdir(parents=True)
    (tmp_path / "other").mkdir()
    (root / ".env").write_text("KEY=1\n")
    (root / "build.sh").write_text("#!/bin/sh\nfrobnicate\n")
    return root


@pytest.fixture
def sh(gate, task, root):
    """The tool runs nothing."""
    gate.add(Tool("sh", ANY, lambda args: None, reader=Shell("command", root=root)))
    return lambda command, task=task, **more: task.call("sh", {"command": command, **more})


def allow(gate, action, by="alice"):
    grant = gate.approve_and_allow(action.id, by=by, plan_hash=action.plan_hash)
    assert gate.action(action.id).wait(0).state == "succeeded"
    return grant


def test_it_covers_the_program_with_harmless_parts_around_it_and_again_and_again(gate, sh):
    grant = allow(gate, first := sh("pytest tests"))
    assert [vote.by for vote in gate.action(first.id).votes] == ["alice"]
    lines = ["pytest -q", "pytest -q", "pytest tests", "cd x && pytest | tail", "pytest > log.txt 2>&1"]
    assert {(each.state, each.waiver) for each in map(sh, lines)} == {("succeeded", f"the standing grant {grant.id}")}
    assert [(each.used, each.uses, each.like) for each in gate.grants()] == [(5, 50, first.id)]


@sqlite_only
def test_it_covers_no_line_that_asks_for_anything_else(gate, sh):
    allow(gate, sh("pytest"))
    lines = [
        *("pytest && frobnicate", "pytest; cat .env", "pytest > ../out", "pytest $(frobnicate)", "pytest | sh"),
        *("cd ../other && pytest", 'cd "$X" && pytest', "pytest ../other", "env -C ../other pytest", "./pytest"),
        *("LD_PRELOAD=x.so pytest", "PATH=. pytest", "sudo pytest", "pytest; rm -rf ~", "pytest; git push -f"),
        *("pytest; echo x > .git/hooks/pre-commit", "pytest 'a", "pytest2", "PYTEST"),
    ]
    assert [line for line in lines if sh(line).state != "awaiting_approval"] == []
    assert sh("pytest -x", cwd="/srv").state == "awaiting_approval"
    assert sh("pytest -x", gate.task("ticket-2", actor="alice")).state == "awaiting_approval"


@sqlite_only
def test_it_is_not_offered_for_what_runs_any_code_or_reaches_outside(gate, sh):
    lines = [
        *("python -c 'print(1)'", "python3.12 -", "bash", "bash -c frobnicate$X", "sudo ls", "ls | xargs frobnicate"),
        *("node -e 1", "npx x", "uv run python -c 1", "docker run x", "ssh host ls", "/opt/py/bin/python -c 1"),
        *("perl -e 1", "git push", "curl https://example.com", "rm -rf ../other", "cat .env", "pytest ../other"),
        *("python -m timeit x", "bundle exec x", "conda run x", "hyperfine x", "aws s3 ls", "gh pr merge 1"),
    ]
    for action in map(sh, lines):
        assert action._plan.offer is None, action.args
        with refused("grant_not_permitted"):
            gate.approve_and_allow(action.id, by="alice", plan_hash=action.plan_hash)
        assert gate.action(action.id).votes == ()


@sqlite_only
@pytest.mark.parametrize("name", ["bash", "python3.13", "uv run", "uv run python", "/usr/bin/env", "./x.sh", "SUDO"])
def test_a_users_own_reader_cannot_get_an_interpreter_or_an_unbound_script_offered(gate, task, name):
    class Names:
        def read(self, args):
            return Findings({"irreversible"}, Preview("Run it"), programs=[args["line"]])

    gate.add(Tool("do", ANY, lambda args: None, reader=Names()))
    assert task.call("do", {"line": name})._plan.offer is None
    assert task.call("do", {"line": "lint"})._plan.offer.programs == ["lint"]


@sqlite_only
@pytest.mark.parametrize("line", ["./build.sh", "python build.sh"])
def test_a_script_is_allowed_only_with_the_content_that_was_approved(gate, sh, root, line):
    allow(gate, sh(line))
    assert sh(f"{line} --fast").state == "succeeded"
    assert sh("python -c 1").state == "awaiting_approval"
    (root / "build.sh").write_text("#!/bin/sh\nsomething else\n")
    assert sh(f"{line} --slow").state == "awaiting_approval"


@sqlite_only
def test_a_hosted_tool_keeps_its_folder_and_its_sandbox(gate, task, root):
    async def invoke(_args, _order):
        return Ran(None, Outcome("applied"))

    def call(folder, **args):
        tool = Declaration(folder=str(folder), labels=["description"], settings=["timeout", "no_sandbox"])
        tool = replace(tool, schema={"type": "object", "properties": dict.fromkeys(args, True)}, inferred=True)
        step = host.Step(task, "Bash", args, tool, reader=Shell("command", root=root, folder=folder))
        return run(host.perform(BLOCKING, step, invoke))[0]

    first = call(root, command="pytest", description="Run pytest")
    assert gate.approve_and_allow(first.id, by="bob", plan_hash=first.plan_hash).folder == str(root)
    assert call(root, command="pytest -q", description="Again", timeout=5).state == "succeeded"
    assert call(root, command="pytest -x", no_sandbox=True).state == "awaiting_approval"
    assert call(root.parent / "other", command="pytest -v").state == "awaiting_approval"


@sqlite_only
@pytest.mark.parametrize("end", ["revoked", "expired", "switched off", "a rule", "L3"])
def test_it_ends(gate, sh, clock, end):
    grant = allow(gate, sh("pytest"))
    if end == "revoked":
        gate.revoke_grant(grant.id, by="alice")
    elif end == "expired":
        clock.advance(8 * 3600)
    elif end == "switched off":
        activate(gate, {"offer_grants": False})
    else:
        activate(gate, {"rules": [{"name": "r", "when": '"cat" in programs', "tier": "L3" if end == "L3" else "L2"}]})
    asked = sh("pytest | cat")
    assert asked.state == "awaiting_approval"
    assert (asked._plan.offer is None) == (end not in ("revoked", "expired"))


@sqlite_only
def test_the_policys_own_terms_for_grants_bound_it(gate, sh):
    activate(gate, {"grants": [{"name": "few", "tools": ["sh"], "max_uses": 2, "max_duration": "1h"}]})
    first = sh("pytest")
    assert "up to 2 more times within 1h" in str(first._plan.offer.terms)
    allow(gate, first)
    assert [sh(f"pytest -k {n}").state for n in range(3)] == ["succeeded", "succeeded", "awaiting_approval"]


def test_the_vote_and_the_grant_commit_together_and_once(gate, sh, monkeypatch):
    def crash(*_):
        raise RuntimeError

    action = sh("pytest")
    with monkeypatch.context() as patched, pytest.raises(RuntimeError):
        patched.setattr(grants, "_record", crash)
        gate.approve_and_allow(action.id, by="bob", plan_hash=action.plan_hash)
    for code, by, seen in [("not_eligible", "olga", action.plan_hash), ("plan_changed", "bob", "0" * 64)]:
        with refused(code):
            gate.approve_and_allow(action.id, by=by, plan_hash=seen)
    assert (gate.action(action.id).votes, gate.grants()) == ((), [])
    assert len({gate.approve_and_allow(action.id, by="bob", plan_hash=action.plan_hash).id for _ in range(2)}) == 1
    assert [event.kind for event in chain(gate)][-3:] == ["vote.approve", "action.approved", "grant.given"]
    plain = approve(gate, sh("mypy"))
    with refused("already_decided"):
        gate.approve_and_allow(plain.id, by="bob", plan_hash=plain.plan_hash)


@sqlite_only
def test_an_offer_on_a_waiting_card_lapses_with_the_policy(gate, sh):
    action = sh("pytest")
    activate(gate, {"offer_grants": False})
    with refused("grant_not_permitted"):
        gate.approve_and_allow(action.id, by="bob", plan_hash=action.plan_hash)
