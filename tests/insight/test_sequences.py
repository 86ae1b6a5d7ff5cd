"""In lists, searches, stories, measures, backtests and erasure, a sequence is one request with steps."""

import pytest

from signoff import NoEffect
from signoff.engine.maintenance import erase
from signoff.engine.planning import past_calls
from signoff.engine.queries import explain, measures, search, search_index
from signoff.insight.suggestions import suggest
from signoff.policy import backtest
from signoff.policy.rules import Policy
from signoff.views.caller import Caller
from signoff.views.cards.sheet import as_data
from tests.audit.exports import check, exported
from tests.marks import sqlite_only
from tests.support import EMAIL, JOB, activate, approve, sql


@pytest.fixture
def waiting(gate, shop, task):
    """Its second step has gone back to people."""
    action = approve(gate, task.sequence(JOB))
    shop.versions["A1"] = 2
    return action.wait(timeout=0)


@pytest.fixture
def done(gate, waiting):
    gate.people.add("carol", roles={"approver"})
    approve(gate, waiting.steps[1], "carol", "sue")
    return waiting.wait(timeout=0)


def ids(actions):
    return [action.id for action in actions]


def test_lists_have_the_sequence_and_a_step_only_while_it_waits_by_itself(gate, task, waiting):
    step, other = waiting.steps[1], task.sequence([("email", EMAIL | {"body": "Bye"}), JOB[0]])
    for more in ({}, {"limit": 10}, {"search": "alice"}):
        assert ids(gate.actions(**more)) == ids(gate.actions(task=task.id, **more)) == [waiting.id, other.id]
        assert ids(gate.actions(state="awaiting_approval", **more)) == [step.id, other.id]
        assert gate.actions(state="succeeded", **more) == gate.actions(state="approved", **more) == []
    assert ids(gate.actions(search=step.id)) == [step.id]
    depths = measures.backlog(gate._core, Caller("default", "olga")).depths
    assert (depths["awaiting_approval"], depths["approved"], depths["executing"]) == (2, 0, 1)


def test_a_search_finds_it_by_what_is_in_a_step_also_after_it_was_indexed(gate, task, waiting, clock, monkeypatch):
    monkeypatch.setattr(search, "LATEST", 1)
    monkeypatch.setattr(search_index, "EVENTS", 1)
    task.call("lookup", {"order_id": "A2"})
    clock.advance(600)
    assert ids(gate.actions(search="li@example.com 128")) == ids(gate.actions(tool="Refund")) == [waiting.id]
    gate.people.add("carol", roles={"approver"})
    approve(gate, waiting.steps[1], "carol")
    assert ids(gate.actions(by="carol")) == [waiting.id]


def test_explain_tells_the_whole_and_each_step(gate, task, done):
    story = explain.tell(gate._core, task.id, None)
    assert (story.data["approval_id"], story.data["others"]) == (done.id, [])
    assert [step["approvers"] for step in story.data["steps"]] == [["bob", "sue"], ["carol", "sue"], ["bob", "sue"]]
    assert all(step["executed_hash"] == step["action_hash"] for step in story.data["steps"])
    told = str(as_data(story.told))
    assert "What was sent is what was approved." in told and "carol, sue approved it" in told
    assert "Since its sequence was planned" not in str(as_data(story.as_seen))
    assert [row.state for row in story.as_seen.plan if row.name == "step"] == ["awaiting_approval"] * 3
    step = explain.tell(gate._core, done.steps[2].idempotency_key, None).data
    assert (step["sequence_id"], step["approvers"]) == (done.id, ["bob", "sue"])
    sql(
        gate,
        "UPDATE signoff_plans SET envelope = replace(envelope, 'Hello', 'Bye') WHERE action_id = :id",
        id=step["approval_id"],
    )
    assert "THE RECORDS DISAGREE" in str(as_data(explain.tell(gate._core, done.id, None).told))


def test_it_is_one_call_and_a_step_that_came_back_is_one_more_interruption(gate, done):
    found = measures.measure(gate._core, "default", 3600).overall.data()
    assert [found[name] for name in ("calls", "interruptions", "approved", "edited", "votes")] == [1, 2, 2, 0, 4]


@sqlite_only
def test_a_backtest_judges_the_steps_and_counts_the_whole(gate, shop, task):
    mails = [("email", EMAIL | {"body": str(n)}) for n in range(8)]
    approve(gate, task.sequence(mails)).wait(timeout=0)
    rejected = gate.reject(task.sequence(JOB[::2]).id, by="bob", reason="No.")
    calls = list(past_calls.stored(gate._core, "default", 0))

    def under(**policy):
        return backtest.run(calls, Policy.model_validate(policy), Policy())

    assert [under()[name] for name in ("calls", "asked_before", "asked_after")] == [2, 2, 2]
    allowed = under(allow=[{"name": "mail", "tools": ["email"], "tier": "L1"}])
    assert (allowed["asked_after"], [each["id"] for each in allowed["rejected_but_would_pass"]]) == (0, [rejected.id])
    assert under(never=[{"name": "no-tags", "tools": ["tag"]}])["denied_after"] == 1
    assert sum(past.approvals for past in calls) == 1
    assert [suggest(calls, Policy(), None)[name] for name in ("calls", "suggestions")] == [2, []]


@sqlite_only
def test_a_brief_lists_it_once_and_says_how_far_it_came(gate, task, waiting):
    brief = task.take_over(by="olga").hand_back()
    assert [each.action_id for each in brief.steps] == [each.action_id for each in brief.needs_approval_again]
    assert [each.action_id for each in brief.steps] == [waiting.id]
    assert "Steps done: 1 of 3." in brief.message


@sqlite_only
def test_recovery_has_the_step_in_doubt_and_then_the_stopped_sequence(gate, shop, task):
    shop.fail_after.append(TimeoutError())
    action = approve(gate, task.sequence(JOB)).wait(timeout=0)
    assert [case.action.id for case in gate.recovery()] == [action.steps[1].id]
    gate.resolve(action.steps[1].id, by="olga", outcome="abandoned", evidence="The bank cannot tell.")
    assert [case.action.id for case in gate.recovery()] == [action.id]
    check(gate, exported(gate))


def test_it_is_erased_whole_when_its_own_tiers_time_is_over(gate, shop, task, done, clock):
    shop.fail_before.append(NoEffect("closed"))
    unsettled = approve(gate, task.sequence([("tag", {"order_id": "A2"}), ("refund", {"order_id": "A2", "amount": 3})]))
    assert unsettled.wait(timeout=0).state == "partial"
    activate(gate, {"retention": {"L1": "1d", "L3": "10d"}})
    clock.advance(2 * 86400)
    assert erase.prune(gate._core) == 0
    clock.advance(10 * 86400)
    assert erase.prune(gate._core) == 5
    kept = str([sql(gate, f"SELECT * FROM signoff_{name}") for name in ("plans", "events", "actions")])
    assert "li@example.com" not in kept and "on A1" not in kept and "on A2" in kept
    assert gate.actions(search="li@example.com") == []
    assert len(explain.tell(gate._core, done.id, None).data["steps"]) == 3
    check(gate, exported(gate))
