"""Approve, and allow a program here, from the command line."""

import pytest

from signoff import Tool
from signoff.readers import Shell
from tests.marks import sqlite_only

pytestmark = [sqlite_only, pytest.mark.parametrize("signoff", ["embedded", "served"], indirect=True)]


@pytest.fixture
def sh(gate, task, tmp_path):
    (root := tmp_path / "work").mkdir()
    gate.add(Tool("sh", {"type": "object"}, lambda args: None, reader=Shell("command", root=root)))
    return lambda command: task.call("sh", {"command": command})


@pytest.mark.parametrize(
    ("line", "typed"), [("approve ID", "g\n"), ("approve ID --allow", "y\n"), ("inbox --review", "grant\n")]
)
def test_one_step_approves_and_allows_until_it_is_revoked(signoff, gate, sh, line, typed):
    action = sh("pytest")
    told = " ".join(signoff(f"{line.replace('ID', action.id)} --by bob", typed).replace("│", "").split())
    assert "Approve, and allow pytest here for this task" in told
    assert "up to 50 more times within 8h" in told
    assert (gate.action(action.id).state, sh("pytest -q").state) == ("approved", "succeeded")
    [grant] = signoff.json("grant list")
    assert f"grant revoke {grant['id']}" in told
    signoff(f"grant revoke {grant['id']} --by bob")
    assert sh("pytest -x").state == "awaiting_approval"


def test_a_plain_yes_gives_no_grant_and_an_interpreter_gets_none(signoff, gate, sh):
    signoff(f"approve {sh('pytest').id} --by bob", "y\n")
    code = sh("python -c 1")
    assert "[g]rant" not in signoff.refuses("not_confirmed", f"approve {code.id} --by bob", "g\n\n")
    signoff.refuses("grant_not_permitted", f"approve {code.id} --by bob --allow --yes")
    assert (gate.grants(), gate.action(code.id).votes) == ([], ())
