"""The story of an action, from whichever id the operator has."""

import pytest

from signoff.engine.queries import explain
from signoff.views.caller import Caller
from tests.bank import ONE, Bank, lost, pass_time, run
from tests.notify.services import Hook
from tests.support import EMAIL, activate, refused, sql
from tests.views.cards.test_card import screen

TRACE = "4bf92f3577b34da6a3ce929d0e0e4736"


def tell(gate, name):
    return explain.tell(gate._core, name, None)


@pytest.fixture
def credited(gate, task, clock, open_gate):
    """Approved after a minute, its reply lost, and found by the reconciler. The policy has changed since."""
    activate(open_gate(), {"max_pending": 7})
    Bank().behind(gate, undo_within="1h").after["a"] = [lost()]
    action = task.call("credit", ONE, key="step-1", tool_call_id="call_9", trace_id=TRACE)
    clock.advance(60)
    run(gate, action)
    pass_time(gate, clock, 5)
    activate(open_gate(), {"max_pending": 8})
    return gate.action(action.id)


def test_every_kind_of_id_leads_to_the_action(gate, credited):
    for name in ("ticket-1", credited.id, credited.plan_hash[:12].upper(), credited.idempotency_key, "op-a", TRACE):
        assert tell(gate, f" {name}\n").data["approval_id"] == credited.id
    with refused("not_found"):
        tell(gate, "%")
    with refused("not_found"):
        explain.tell(gate._core, credited.id, Caller("default", "nobody"))


def test_the_record_has_each_field_and_who_answers_for_each_layer(gate, credited):
    data = tell(gate, credited.id).data
    assert data["action_hash"] == data["executed_hash"] == credited.plan_hash
    expected = {
        "task_id": "ticket-1",
        "actor_id": "alice",
        "approver_id": "bob,sue",
        "controller": "agent",
        "task_state": gate.task("ticket-1").status,
        "tool_call_id": "call_9",
        "idempotency_key": credited.idempotency_key,
        "external_operation_id": "op-a",
        "resource_version": {"account a": 0},
        "policy": {"max_pending": 7},
    }
    assert {name: data[name] for name in expected} == expected
    assert data["policy_version"]
    assert data["created_at"] < data["approved_at"] == data["consumed_at"] < data["completed_at"]
    who = data["responsible"]
    assert (who["intent"], who["decision"][:2]) == (["agent", "person:alice"], ["person:bob", "person:sue"])
    assert who["execution"][0].startswith("executor:")
    assert "reconciler" in who["outcome"]


def test_the_story_comes_in_the_order_of_a_diagnosis_with_the_card_as_it_was(gate, credited):
    story = tell(gate, credited.id)
    text = screen(story.told)
    steps = ["1. The task", "is what was approved", "bob approved", "When it was sent", "the reply was lost"]
    places = [text.index(each) for each in (*steps, f"signoff recovery compensate {credited.id}", "No notice was sent")]
    assert places == sorted(places)
    seen = screen(story.as_seen)
    assert "Credit 5 to a" in seen
    assert "op-a" not in seen


def test_records_that_disagree_are_called_out(gate, credited):
    sql(gate, "UPDATE signoff_plans SET envelope = replace(envelope, 'Credit 5', 'Credit 1')")
    assert "THE RECORDS DISAGREE" in screen(tell(gate, credited.id).told)


def test_a_call_made_during_a_takeover_names_the_holder(gate, task, shop):
    action = task.take_over(by="olga").call("tag", {"order_id": "A1"})
    assert tell(gate, action.id).data["controller"] == "person:olga"


def test_the_holder_is_still_named_after_the_lease_is_renewed(gate, task, shop):
    lease = task.take_over(by="olga")
    lease.renew()
    story = tell(gate, lease.call("tag", {"order_id": "A1"}).id)
    assert story.data["controller"] == "person:olga"
    assert "When it was sent: olga" in screen(story.told)


def test_a_task_that_has_made_no_call_is_not_said_to_be_unknown_but_pointed_to_its_status(gate, task):
    task.ask("Which?")
    with refused("not_found", "ticket-1 among the calls.*made no call.*signoff task status"):
        tell(gate, "ticket-1")


def test_who_was_told_has_each_delivery_and_why_one_failed(gate, task, shop, clock):
    with Hook() as hook:
        hook.add(gate).refusals = [(500, {})]
        action = task.call("email", EMAIL)
        gate.tick()
        clock.advance(5)
        gate.tick()
        [event] = hook.events
    story = tell(gate, action.id)
    told = {"channel": "hook", "topic": "request", "people": event["data"]["to"]}
    failed, sent = story.data["notices"]
    assert failed == told | {"at": failed["at"], "problem": "It answered 500."}
    assert sent == told | {"at": sent["at"], "problem": None}
    assert failed["at"] < sent["at"]
    [row] = (row for row in story.told.outcome if row.name == "told")
    assert [str(line.text).partition(": ")[2] for line in row.lines] == [
        "request for alice, bob, through hook. It failed: It answered 500.",
        "request for alice, bob, through hook",
    ]


def test_a_next_step_is_given_only_while_the_outcome_is_unsettled(gate, task, clock):
    Bank().behind(gate).after["a"] = [lost()]
    action = run(gate, task.call("credit", ONE))
    assert "Next step" in screen(tell(gate, action.id).told)
    pass_time(gate, clock, 5)
    assert gate.action(action.id).state == "succeeded"
    assert "Next step" not in screen(tell(gate, action.id).told)
