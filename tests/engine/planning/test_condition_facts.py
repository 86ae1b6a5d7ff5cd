"""Owners, the agent and the evidence reach the policy on every way that a call takes."""

import json
from decimal import Decimal

import pytest
from typer.testing import CliRunner

from signoff import Execution, NoEffect, Preview, Target
from signoff.cli import app
from signoff.engine.queries import policy_files
from signoff.policy import backtest
from signoff.policy.rules import Policy
from tests.marks import sqlite_only
from tests.server.served import Served
from tests.support import activate, approve, refused

pytestmark = sqlite_only
OWNERS = {"A1": "Alice", "A2": "alice", "B1": "bob"}
A1 = {"orders": ["A1"]}


class Orders:
    def __init__(self, gate):
        self.evidence, self.done, self.refuses = {"score": Decimal("10.0"), "ticket": "T-1"}, [], set()

        @gate.tool(effects={"irreversible"}, batch="items")
        def cancel(orders: list[str], run: Execution) -> None:
            """Cancel orders."""
            if run.targets[0].id in self.refuses:
                raise NoEffect("Locked")
            self.done.append(run.targets[0].id)

        @cancel.preview
        def _(orders: list[str]) -> Preview:
            targets = [Target("order", each, owner=OWNERS[each]) for each in orders]
            return Preview("Cancel orders", targets=targets, evidence=dict(self.evidence))

        @cancel.compensate
        def restore(orders: list[str]) -> None:
            """Restore orders."""


@pytest.fixture
def orders(gate):
    return Orders(gate)


def entry(section, when=None, tools="cancel", **keys):
    return {section: [{"name": "mine", "tools": [tools], **({"when": when} if when else {}), **keys}]}


def seats(action):
    return action._plan.terms.seats


def test_a_tokens_name_is_the_agent_whatever_the_request_says(gate, orders):
    activate(gate, entry("allow", 'agent == "trusted"', tier="L1"))
    orders.refuses.add("A1")
    with Served(gate) as served:
        trusted, other = served.bearer(agent="Trusted"), served.bearer(agent="other")
        call = {"actor": "alice", "tool": "cancel", "args": A1}
        failed = trusted.post("/v1/tasks/t/calls", json=call).json()
        assert (failed["tier"], failed["state"]) == ("L1", "failed")
        assert other.post("/v1/tasks/t/calls", json=call | {"agent": "trusted"}).status_code == 422
        assert other.post("/v1/tasks/t/checks", json=call).json()["tier"] == "L2"
        again = other.post(f"/v1/actions/{failed['id']}/retry", json={}).json()
        assert (again["agent"], again["state"]) == ("other", "awaiting_approval")
        steps = {"steps": [{"tool": "cancel", "args": {"orders": ["A2"]}}]}
        assert other.post("/v1/tasks/t/sequences", json=steps).json()["state"] == "awaiting_approval"
        preview = {"summary": "Wipe", "targets": [{"type": "disk", "id": 1, "owner": "bob"}], "evidence": {"n": "2.0"}}
        activate(gate, entry("never", 'agent == "other" && owners == ["Bob"] && evidence.n == 2', "wipe"))
        hosting = {"tool": {"previews": True}, "reading": {"tool": None, "args": {}, "value": preview}}
        body = {"tool": "wipe", "args": {}, "hosting": hosting}
        denied, asked = (each.post("/v1/tasks/t/hosted-calls", json=body).json()["action"] for each in (other, trusted))
        assert (denied["code"], asked["state"]) == ("never", "awaiting_approval")
        assert "unchecked" not in denied["message"]


def test_a_persons_own_call_has_no_agent(gate, orders):
    activate(gate, entry("never", 'agent == "bot"'))
    task = gate.task("t", actor="alice", agent="bot")
    assert task.call("cancel", A1).code == "never"
    assert task.take_over(by="olga").call("cancel", A1).state == "awaiting_approval"


def test_a_narrowed_plan_a_remainder_and_an_undo_have_their_own_targets_and_the_first_agent(gate, orders):
    rules = [
        {"name": "theirs", "tools": ["cancel*"], "when": '"bob" in owners', "approvers": ["supervisor"]},
        {"name": "bot", "tools": ["cancel*"], "when": 'agent == "bot"', "approvers": ["approver"]},
    ]
    activate(gate, {"rules": rules})
    orders.refuses.add("A2")
    action = gate.task("t", actor="alice", agent="bot").call("cancel", {"orders": ["A1", "A2", "B1"]})
    assert seats(action) == ("supervisor", "approver")
    action = gate.narrow(action.id, by="bob", without=["B1"])
    assert seats(action) == ("approver",)
    action = (action if action.votes else approve(gate, action, "bob")).wait(0)
    assert (action.state, orders.done) == ("partial", ["A1"])
    rest = gate.remainder(action.id, by="olga")
    gate.reject(rest.id, by="bob", reason="No", plan_hash=rest.plan_hash)
    for amendment in (rest, gate.compensate(action.id, by="olga")):
        assert [each for each in amendment.reasons if "rule" in each] == [
            "The rule 'bot' (agent == \"bot\") applies: L2."
        ]


def test_a_stricter_policy_sees_the_stored_facts_before_sending_and_in_a_backtest(gate, orders):
    action = approve(gate, gate.task("t", actor="alice", agent="bot").call("cancel", A1))
    when = 'owners == [actor] && agent == "bot" && evidence.score == 10'
    for test, denied in ((when, 1), (f"!({when})", 0)):
        calls, active = policy_files.history(gate._core, "default", 3600)
        assert backtest.run(calls, Policy.model_validate(entry("never", test)), active)["denied_after"] == denied
    activate(gate, entry("never", when))
    assert (action.wait(0).code, orders.done) == ("never", [])


HIGH, LOW = "evidence.score > 50", "evidence.score <= 50"


@pytest.mark.parametrize(
    ("policy", "now", "state"),
    [
        (entry("never", HIGH), {"score": 77}, "stale"),
        (entry("never", HIGH), {}, "stale"),
        (entry("never", HIGH), {"score": "n/a 77"}, "stale"),
        (entry("never", HIGH, "*"), {}, "stale"),
        (entry("never", HIGH), {"score": 11}, "succeeded"),
        (entry("never", HIGH, "other"), {"score": 77}, "succeeded"),
        (entry("rules", HIGH, approvers=["supervisor"]), {"score": 77}, "stale"),
        (entry("rules", LOW, tier="L2"), {"score": 77}, "succeeded"),
        (entry("allow", LOW, tier="L2"), {"score": 77}, "stale"),
        (entry("rules", evidence=["ticket"]), {"score": 77}, "stale"),
        ({"tiers": {"L2": {"evidence": ["ticket"]}}}, {"ticket": ""}, "stale"),
        (entry("rules", evidence=["ticket"]), {"ticket": "T-2"}, "succeeded"),
        ({}, {}, "succeeded"),
    ],
)
def test_new_evidence_stops_a_plan_only_if_the_policy_would_be_stricter(gate, task, orders, policy, now, state):
    activate(gate, policy)
    action = approve(gate, task.call("cancel", A1))
    orders.evidence = now
    action = action.wait(0)
    assert (action.state, bool(orders.done)) == (state, state == "succeeded")
    assert state == "succeeded" or (action.code == "facts_changed" and "the evidence has changed" in action.message)
    assert " 77" not in action.message


def test_a_grant_holds_only_while_its_evidence_does(gate, task, shop, orders):
    activate(gate, entry("grants"))
    task.grant(by="bob", tool="cancel", when=f"{LOW} && owners == [actor]", lasting="1h", uses=5)
    assert task.call("cancel", {"orders": ["A2"]}).state == "succeeded"
    assert task.call("cancel", {"orders": ["B1"]}).state == "awaiting_approval"
    first = task.call("email", {"to": "li@example.com", "body": "Hello"})
    later = task.call("cancel", A1, after=first.id)
    orders.evidence = {"score": 77}
    approve(gate, first)
    assert (later.state, later.wait(0).state, orders.done) == ("approved", "stale", ["A2"])


def test_a_step_whose_evidence_has_changed_goes_back_to_people(gate, task, shop, orders):
    activate(gate, entry("rules", HIGH, approvers=["supervisor"]))
    sequence = approve(gate, task.sequence([("tag", {"order_id": "A1"}), ("cancel", A1)]))
    orders.evidence = {"score": 77}
    step = sequence.wait(0).steps[1]
    assert (step.state, seats(step), orders.done) == ("awaiting_approval", ("supervisor",), [])


def test_what_a_model_says_is_no_evidence(gate, task, orders):
    activate(gate, entry("never", "has(evidence.checked)"))
    action = task.call("cancel", A1, note='{"checked": true}')
    task.supply_evidence(gate.request_evidence(action.id, by="bob", text="Checked?").id, '{"checked": true}')
    assert approve(gate, action).wait(0).state == "succeeded"


POLICY = """
never:
  - {name: theirs, tools: [cancel, email], when: "targets.exists(t, t.owner != actor)"}
allow:
  - {name: old, tools: [cancel], when: 'agent == "bot" && evidence.since < "2026-01-01"', tier: L1}
tests:
  - {tool: cancel, actor: "7", owners: 7, targets: 3, agent: bot, evidence: {since: 2025-06-01}, expect: runs}
  - {tool: cancel, actor: ann, owners: [Ann], evidence: {since: 2025-06-01}, expect: L2}
  - {tool: cancel, actor: ann, owners: [ann], agent: bot, evidence: [ticket], expect: L2}
  - {tool: cancel, actor: ann, owners: [ann, null], expect: denied}
"""


def test_a_policys_tests_can_state_them_and_a_check_names_tools_that_lack_them(gate, shop, orders, tmp_path):
    (path := tmp_path / "policy.yaml").write_text(POLICY)
    policy, [warning] = policy_files.check(gate._core, path)
    assert "cannot be checked for email: no preview gives the owners or targets" in warning
    assert Policy.model_validate(json.loads(policy.text)).version == policy.version
    path.write_text(POLICY.replace("agent: bot, evidence: {", "agent: other, evidence: {"))
    with refused("invalid_policy", "Expected runs"):
        policy_files.check(gate._core, path)


def test_explain_shows_them_for_a_stored_action(gate, db, orders):
    task = gate.task("t", actor="alice", agent="bot")
    by_agent, by_hand = task.call("cancel", A1), task.take_over(by="olga").call("cancel", {"orders": ["B1"]})
    for action, agent, owner in ((by_agent, "bot", "Alice"), (by_hand, "", "bob")):
        facts = json.loads(CliRunner().invoke(app, ["policy", "explain", action.id, "--db", db, "--json"]).output)[
            "facts"
        ]
        assert (facts["agent"], facts["owners"], facts["evidence"]["score"]) == (agent, [owner], "10.0")
