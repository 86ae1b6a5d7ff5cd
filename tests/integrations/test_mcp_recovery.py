"""The policy's `reconcile` and `undo`, through `signoff mcp` and against real servers."""

from pathlib import Path

import pytest

from signoff import SignoffError
from signoff.engine.planning.hosted_tool import HostedTool
from signoff.model.hosting import Declaration, Reading
from signoff.policy import changes
from signoff.policy import file as policy_file
from signoff.policy.both import Both
from tests.forked import PYTHON
from tests.integrations.test_mcp import SERVERS, node, over_stdio, proxy, said, until, waiting
from tests.marks import sqlite_only
from tests.support import approve

pytestmark = pytest.mark.anyio

NOTES = """
tools:
  status: {effects: read}
  delete: {effects: irreversible}
  write:
    effects: reversible
    reconcile:
      tool: status
      args: {name: "{name}"}
      applied_if: {state: [saved, archived], text: "{text}"}
      not_applied_if: {state: voided}
    undo: {tool: delete, args: {id: "{@result.id}"}}
"""
FILES = """
tools:
  read_text_file: {effects: read}
  write_file:
    effects: irreversible
    targets: path
    after: content
    precondition: {tool: read_text_file, args: {path: "{path}"}}
    undo: {tool: write_file, args: {path: "{path}", content: "{@before}"}}
"""


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture
def clock():
    """The proxy is another process, so all go by the real clock."""


def written(policy):
    Path("policy.yaml").write_text(policy)
    return "policy.yaml"


def notes(db):
    return over_stdio(*proxy(db, "--policy", written(NOTES), "--", PYTHON, str(SERVERS / "notes.py")))


@sqlite_only
async def test_only_a_matching_answer_settles_a_doubt_and_an_undo_runs_in_a_later_proxy(db, gate):
    async with notes(db) as host:
        await host.call_tool("write", {"name": "a", "text": "crash after"})
        assert "Outcome unknown" in said(await host.call_tool("write", {"name": "a", "text": "crash before"}))
        await host.call_tool("write", {"name": "b", "text": "Hello"})
        found, lost, plain = gate.actions()
        assert (found.state, found.code, lost.state) == ("succeeded", "reconciled", "outcome_unknown")
    assert "needs {@result.id}" in gate.compensate(found.id, by="olga").message
    undo = gate.compensate(plain.id, by="olga")
    assert (undo.tier, undo.preview.evidence["undone by"]) == ("L2", {"delete": {"id": "b"}})
    approve(gate, undo)
    Path("voided").touch()
    async with notes(db):
        await until(lambda: [gate.action(each.id).state for each in (undo, lost)] == ["succeeded", "failed"])
    assert (Path("a").read_text(), Path("b").exists()) == ("crash after", False)


@sqlite_only
async def test_an_undo_puts_back_what_the_precondition_read_unless_the_file_has_changed_since(db, gate, tmp_path):
    command = proxy(db, "--policy", written(FILES), "--", node("filesystem"), ".")
    async with over_stdio(*command) as host:
        for name in "ab":
            Path(name).write_text("old")
            await host.call_tool("write_file", {"path": str(tmp_path / name), "content": "new"})
            await host.call_tool("signoff_wait", {"action_id": approve(gate, waiting(gate)).id})
        Path("b").write_text("newer")
        first, second = (gate.compensate(each.id, by="olga") for each in gate.actions())
        await until(lambda: not gate.actions(state="planning"))
        approve(gate, gate.action(first.id))
        await until(lambda: gate.action(first.id).state == "succeeded")
    assert (Path("a").read_text(), Path("b").read_text(), gate.action(second.id).code) == (
        "old",
        "newer",
        "target_changed",
    )


@pytest.mark.parametrize(
    ("answer", "status", "means"),
    [
        ('{"state": "archived", "text": "Hi"}', "read", "applied"),
        ('{"state": "voided"}', "read", "no_effect"),
        ('{"state": "saved", "text": "Hi"}', "refused", "unknown"),
        ('{"state": "voided"}', "refused", "unknown"),
        *((each, "read", "unknown") for each in ('{"state": "saved", "text": "Ho"}', "ok", "", "[]", None)),
    ],
)
def test_a_look_up_proves_only_what_the_policy_names(answer, status, means):
    tool = HostedTool("write", Declaration(looks=True), policy_file.load(written(NOTES)), None)
    assert tool.finding({"text": "Hi"}, Reading("status", {}, answer, status)).status == means


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("  status: {effects: read}\n", "", "describe 'status' as effects: read"),
        ("  delete: {effects: irreversible}\n", "", "describe those of 'delete'"),
        ('applied_if: {state: [saved, archived], text: "{text}"}', "", "applied_if"),
        ("{text}", "{txet}", "no argument 'txet'"),
        ("{@result.id}", "{@reslut.id}", "no argument '@reslut'"),
    ],
)
def test_a_wrong_entry_is_refused(old, new, words):
    declared = Declaration({"properties": {"name": {}, "text": {}}}, looks=True)
    with pytest.raises(SignoffError, match=words):
        HostedTool("write", declared, policy_file.load(written(NOTES.replace(old, new))), None)


def test_each_key_loosens_a_policy_and_holds_only_where_both_policies_have_it():
    new = policy_file.load(written(NOTES))
    old = policy_file.load(written(NOTES.partition("    reconcile:")[0]))
    assert [each.direction for each in changes.between(old, new)] == ["looser"] * 2
    assert [each.direction for each in changes.between(new, old)] == ["stricter"] * 2
    for first, second in ((old, new), (new, old)):
        assert Both.of(first, second).describe("write") == old.describe("write")
