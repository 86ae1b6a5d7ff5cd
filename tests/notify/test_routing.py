"""Who is told of what, and who may act as time passes, on a manual clock."""

import pytest

from signoff import Preview
from tests.bank import Bank, lost, pass_time, send
from tests.marks import sqlite_only
from tests.support import EMAIL, JOB, REFUND, Shop, activate, approve, chain, refused


@pytest.fixture
def told(gate, hook, clock):
    """Let time pass, work, and say what was sent. Beside the usual people, ben is an approver and ada an admin."""
    gate.people.add("ben", "approver")
    gate.people.add("ada", "admin")
    hook.add(gate)

    def told(later=0):
        clock.advance(later) if later else None
        gate.tick()
        return hook.told()

    return told


def test_l2_goes_quietly_to_the_actor_and_whoever_is_on_call_and_later_to_the_backup(gate, shop, task, told):
    gate.people.on_call("approver", "ben")
    *_, action = (task.call("email", EMAIL, key="k") for _ in range(5))
    assert told() == [("request", False, "alice ben")]
    assert told("14m") == []
    with refused("not_eligible"):
        approve(gate, action, "sue")
    assert told("1m") == [("overdue", False, "ben bob sue")]
    [waiting] = gate.inbox("sue")
    assert (waiting.state, waiting.expires_at, waiting.escalated) == ("awaiting_approval", action.expires_at, True)
    assert approve(gate, action, "sue").wait(0).state == "succeeded"
    assert told("1h") == []


def test_l3_is_urgent_takes_two_roles_after_escalation_too_and_is_reported_upward_when_it_expires(
    gate, shop, task, told
):
    gate.people.add("sam", "supervisor")
    first, second = (task.call("refund", REFUND | {"order_id": id}) for id in ("A1", "A2"))
    assert told() == [("request", True, "alice ben bob sam sue")] * 2
    assert approve(gate, first, "sue", "sam").state == "awaiting_approval"
    assert sorted(told("10m")) == [("overdue", True, "ben bob"), ("overdue", True, "ben bob sam sue")]
    assert gate.action(first.id).state == "awaiting_approval"
    assert approve(gate, first, "sam").state == "awaiting_approval"
    assert approve(gate, first, "bob").wait(0).state == "succeeded"
    assert approve(gate, second, "sue").state == "awaiting_approval"
    assert told("20m") == [("expired", False, "ada sam sue")]


@sqlite_only
def test_a_backup_fills_one_seat_is_still_barred_and_none_stands_in_for_a_rules_seats(open_gate, gate, shop, clock):
    rule = {"name": "risk", "tools": ["email"], "approvers": ["approver"]}
    activate(open_gate(), {"rules": [rule], "tiers": {"L3": {"escalate_to": "director", "escalate_after": "1m"}}})
    for name in ("dan", "dee", "don"):
        gate.people.add(name, "director")
    task = gate.task("t", actor="don")
    refund, email = task.call("refund", REFUND), task.call("email", EMAIL)
    clock.advance("16m")
    for action, person in ((refund, "don"), (email, "sue")):
        with refused("not_eligible"):
            approve(gate, action, person)
    assert approve(gate, refund, "dan", "dee").state == "awaiting_approval"
    assert approve(gate, refund, "bob").wait(0).state == "succeeded"


def test_a_delegate_is_told_and_fills_one_seat_until_the_absence_ends(gate, shop, task, told, clock):
    gate.people.add("dot")
    gate.people.add("sue", ["approver", "supervisor"])
    gate.people.away("sue", "5m", delegate="dot")
    first, second = (task.call("refund", REFUND | {"order_id": id}) for id in ("A1", "A2"))
    assert told()[0] == ("request", True, "alice ben bob dot")
    assert len(gate.inbox("dot")) == 2
    assert approve(gate, first, "dot", "sue").state == "awaiting_approval"
    assert approve(gate, first, "bob").state == "approved"
    clock.advance("6m")
    with refused("not_eligible"):
        approve(gate, second, "dot")
    assert first.wait(0).state == "succeeded"
    assert '"stands_for": {"sue"' in next(event.payload for event in chain(gate) if event.who == "person:dot")


@sqlite_only
def test_a_delegate_never_gets_round_the_separation_of_duties(gate, shop):
    for name in ("dot", "eve"):
        gate.people.add(name)
    for away, delegate in (("bob", "dot"), ("sue", "dot"), ("dot", "eve")):
        gate.people.away(away, "1d", delegate=delegate)

    def request(actor):
        return gate.task(actor, actor=actor).call("refund", REFUND)

    for actor, person in (("dot", "dot"), ("alice", "eve")):
        with refused("not_eligible"):
            approve(gate, request(actor), person)
    assert approve(gate, request("alice"), "dot").state == "awaiting_approval"
    assert approve(gate, request("sue"), "bob", "dot").state == "awaiting_approval"
    action = approve(gate, request("alice"), "bob")
    gate.people.disable("sue")
    assert action.wait(0).code == "approval_void"


@sqlite_only
def test_questions_recovery_lapses_and_break_glass_reach_their_people(open_gate, gate, shop, task, told, clock):
    activate(open_gate(), {"break_glass": {"role": "operator"}})
    task.ask("Which?")
    task.escalate("Too much")
    assert told() == [("question", False, "alice"), ("question", False, "sue")]
    action = task.call("refund", REFUND)
    gate.break_glass(action.id, by="olga", plan_hash=action.plan_hash, reason="Fire")
    assert ("break_glass", True, "ada sue") in told()
    gate.task("other", actor="alice").take_over(by="olga", ttl="1m")
    assert told("2m") == [("paused", False, "alice olga")]
    Bank().behind(gate).before["a"].append(lost())
    send(gate, task)
    pass_time(gate, clock)
    assert told()[-1] == ("recovery", True, "olga")


@sqlite_only
def test_a_request_that_only_its_requester_could_approve_goes_to_the_admin_at_once(gate, shop, told):
    gate.task("t", actor="sue").call("refund", REFUND)
    assert told() == [("request", True, "ada ben bob sue")]


@sqlite_only
def test_each_person_gets_their_own_and_the_actor_a_receipt_and_the_outcome(gate, shop, task, mail):
    shop.tag.preview(lambda order_id: Preview(f"Tag {order_id}", undo_within="1h"))
    gate.people.add("alice")
    mail.add(gate, "{address}").link(gate, "alice", "bob", "sue")
    task.call("tag", {"order_id": "A1"})
    action = task.call("email", EMAIL)
    gate.tick()
    gate.reject(action.id, by="bob", reason="Wrong address")
    gate.tick()
    assert sorted((to.split("+")[0], text.split("\n")[0]) for to, text in mail.got) == [
        ("alice", "Approval needed: Send an email."),
        ("alice", "Done for you: Tag A1"),
        ("alice", "Not run: rejected: Send an email."),
        ("bob", "Approval needed: Send an email."),
    ]
    assert "It can be undone until" in str(mail.texts()) and "Wrong address" in mail.texts()[-1]


@sqlite_only
def test_a_channel_can_be_limited_and_can_wake_an_agent(gate, shop, task, hook, mail):
    hook.add(gate, topics="decision")
    mail.add(gate, tiers="l3", roles="supervisor", language="zh")
    email, question = task.call("email", EMAIL), task.ask("Which?")
    task.call("refund", REFUND)
    gate.task("theirs", actor="eve", tenant="other").call("refund", REFUND)
    gate.tick()
    approve(gate, email)
    gate.answer(question.id, by="alice", answer="That")
    gate.tick()
    assert {each["type"] for each in hook.events} == {"action.approved", "action.succeeded", "question.answered"}
    assert {each["data"]["task_id"] for each in hook.events} == {"ticket-1"}
    assert [text.split("\n")[0] for text in mail.texts()] == ["需要审批：Refund 128.00 CNY on A1"]


@sqlite_only
def test_an_overdue_notice_says_whose_approval_is_needed_and_who_is_only_informed(open_gate, gate, mail, clock):
    gate.people.add("dee", "dpo")
    mail.add(gate, to="{address}").link(gate, "dee", "sue")
    Shop(own := open_gate(policy={"tiers": {"L2": {"approvers": ["dpo"]}}}))
    own.task("t", actor="alice").call("email", EMAIL)
    gate.tick()
    clock.advance("15m")
    gate.tick()
    dee, sue = (dict(mail.got)[mail.address(name)] for name in ("dee", "sue"))
    assert all("the role dpo" in text for text in (dee, sue))
    assert ("You cannot approve it" in dee, "You cannot approve it" in sue) == (False, True)


@sqlite_only
def test_a_sequence_is_told_once_and_a_step_only_when_it_comes_back(gate, shop, task, told, hook):
    action = task.sequence(JOB)
    gate.tick()
    [data] = [event["data"] for event in hook.events]
    assert [step["tool"] for step in data["action"]["steps"]] == ["tag", "refund", "email"]
    assert "Step 2: Refund 128.00 CNY on A1" in data["text"]
    shop.versions["A1"] = 2
    approve(gate, action)
    assert [topic for topic, *_ in told() + told()] == ["request", "request"]
    approve(gate, gate.action(action.id).steps[1])
    assert told() + told() == []
    assert gate.action(action.id).state == "succeeded"


@sqlite_only
def test_staff_hear_of_a_request_only_after_its_actors_yes(gate, shop, task, told, mail):
    activate(gate, {"rules": [{"name": "both", "tools": ["email", "refund"], "approvers": ["actor", "supervisor"]}]})
    mail.add(gate)
    action, unanswered = task.call("email", EMAIL), task.call("refund", REFUND)
    assert sorted(told()) == [("request", False, "alice"), ("request", True, "alice")]
    gate.people.add("sam", "supervisor")
    assert told("20m") == []
    assert mail.texts() == []

    approve(gate, action, "alice")
    assert told() == [("request", False, "sam sue")]
    assert len(mail.texts()) == 1
    assert told("14m") == []
    assert unanswered.wait(0).state == "expired"
    assert told("1m") == [("overdue", False, "sam sue")]
