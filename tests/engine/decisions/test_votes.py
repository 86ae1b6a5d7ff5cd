from decimal import Decimal

import pytest

from tests.support import EMAIL, REFUND, activate, approve, chain, refused


@pytest.fixture
def refund(shop, task):
    return task.call("refund", REFUND, key="refund")


@pytest.fixture
def email(shop, task):
    return task.call("email", EMAIL, key="email")


def test_two_people_in_two_roles_approve_from_a_process_with_no_tools(open_gate, shop, refund):
    desk = open_gate()
    desk.people.add("ben", "approver")
    assert approve(desk, refund, "bob", "ben").state == "awaiting_approval"
    assert approve(desk, refund, "sue").wait(0).state == "approved"
    assert shop.effects == []
    assert refund.wait(0).state == "succeeded"


def test_one_person_is_one_vote_with_two_roles_and_on_two_channels(gate, refund):
    gate.people.add("bob", {"approver", "supervisor"})
    for channel in ("chat", "web"):
        action = gate.approve(refund.id, by="bob", plan_hash=refund.plan_hash, channel=channel)
    assert (action.state, [(vote.by, vote.channel) for vote in action.votes]) == (
        "awaiting_approval",
        [("bob", "chat")],
    )


def test_the_actor_confirms_at_l2_but_has_no_vote_at_l3_whatever_their_roles(gate, email, refund):
    assert approve(gate, email, "alice").state == "approved"
    gate.people.add("alice", {"approver", "supervisor"})
    with refused("not_eligible", "on behalf of alice"):
        approve(gate, refund, "alice")


def test_someone_without_a_seat_can_decide_nothing_and_the_try_is_audited(gate, email):
    gate.people.add("eve", "approver", tenant="acme")
    gate.people.add("dan", "approver")
    gate.people.disable("dan")
    for by in ("stranger", "sue", "eve", "dan"):
        for decide, more in [
            (gate.approve, {"plan_hash": email.plan_hash}),
            (gate.reject, {"reason": "No"}),
            (gate.revoke, {"reason": "No"}),
            (gate.edit, {"args": EMAIL}),
        ]:
            with refused("not_eligible"):
                decide(email.id, by=by, **more)
    assert gate.action(email.id) == email
    assert [event.kind for event in chain(gate)].count("refused") == 16


def test_seats_that_nobody_can_fill_are_reported_at_once(open_gate, gate, shop, task):
    activate(open_gate(), {"tiers": {"L2": {"actor_may_confirm": False}}})
    action = gate.task("own", "bob").call("email", EMAIL)
    assert (action.state, action.code) == ("awaiting_approval", "seats_unfillable")
    assert "can fill the seat: approver" in action.message
    gate.people.add("ben", "approver")
    assert approve(gate, action, "ben").wait(0).state == "succeeded"


def test_a_vote_must_name_this_very_plan(gate, email, refund):
    for plan_hash in (refund.plan_hash, "", None):
        with refused("plan_changed"):
            gate.approve(email.id, by="bob", plan_hash=plan_hash)
    with refused("plan_changed"):
        gate.reject(email.id, by="bob", reason="No", plan_hash=refund.plan_hash)
    assert gate.action(email.id).votes == ()


def test_a_vote_from_an_older_revision_is_refused(gate, email):
    edited = gate.edit(email.id, by="alice", args=EMAIL | {"to": "all@example.com"})
    for action_id in (email.id, edited.id):
        with refused("plan_changed"):
            gate.approve(action_id, by="bob", plan_hash=email.plan_hash)
    with refused("plan_changed", edited.id):
        gate.edit(email.id, by="bob", args=EMAIL)
    assert gate.action(edited.id).votes == ()


def test_one_rejection_ends_it_and_its_reason_reaches_the_model(gate, shop, task, refund):
    approve(gate, refund, "bob")
    with refused("reason_required"):
        gate.reject(refund.id, by="sue", reason=" ")
    for _ in range(2):
        assert gate.reject(refund.id, by="sue", reason="Paid {twice}\0").state == "rejected"
    assert "sue said: Paid {twice}" in task.call("refund", REFUND, key="refund").message
    with refused("already_decided", "rejected at .* sue said"):
        approve(gate, refund, "sue")
    with refused("not_retriable"):
        task.retry(refund.id)
    assert shop.effects == []


def test_a_late_voter_is_told_who_decided_and_a_repeated_vote_changes_nothing(gate, email):
    done = approve(gate, email, "alice").wait(0)
    with refused("already_decided", r"approved by alice at \d{4}"):
        gate.reject(email.id, by="bob", reason="No")
    assert approve(gate, email, "alice") == done


def test_an_approval_can_be_revoked_until_it_runs(gate, shop, email, refund):
    approve(gate, refund)
    assert gate.revoke(refund.id, by="olga", reason="Fraud").state == refund.wait(0).state == "revoked"
    approve(gate, email).wait(0)
    with refused("already_decided", "succeeded"):
        gate.revoke(email.id, by="bob", reason="Too late")
    assert [effect[0] for effect in shop.effects] == ["email"]


def test_before_the_quorum_a_vote_or_the_request_can_be_taken_back(gate, refund):
    approve(gate, refund, "bob")
    with refused("not_approved"):
        gate.revoke(refund.id, by="sue", reason="Hm")
    assert gate.revoke(refund.id, by="bob", reason="Unsure").votes == ()
    assert approve(gate, refund, "sue").state == "awaiting_approval"
    assert gate.revoke(refund.id, by="alice", reason="Not needed").state == "cancelled"


def test_an_edit_starts_with_no_votes_and_at_l3_costs_the_editor_theirs(gate, shop, refund):
    gate.people.add("ben", "approver")
    approve(gate, refund)
    edited = gate.edit(refund.id, by="bob", args=REFUND | {"amount": "28"})
    assert (edited.state, edited.votes, edited.summary) == ("awaiting_approval", (), "Refund 28 CNY on A1")
    assert (gate.action(refund.id).state, edited.previous_id) == ("superseded", refund.id)
    again = gate.edit(edited.id, by="alice", args=REFUND | {"amount": "29"})
    with refused("not_eligible", "bob edited it"):
        approve(gate, again, "bob")
    approve(gate, again, "ben", "sue")
    assert refund.wait(0).id == again.id
    assert [effect[2] for effect in shop.effects] == [Decimal(29)]


def test_an_edit_is_tiered_afresh_but_never_lower(gate, open_gate, shop, task):
    small = {"name": "small", "tools": ["refund"], "when": "amount <= 200", "tier": "L2"}
    activate(open_gate(), {"currency": "CNY", "allow": [small], "never": [{"name": "huge", "when": "amount > 9000"}]})
    action = task.call("refund", REFUND)
    tiers = [action.tier]
    for amount in (500, 5):
        action = gate.edit(action.id, by="alice", args=REFUND | {"amount": amount})
        tiers.append(action.tier)
    assert tiers == ["L2", "L3", "L3"]
    assert gate.edit(action.id, by="alice", args=REFUND | {"amount": 9001}).code == "never"


def test_an_edit_that_fails_the_schema_supersedes_nothing_with_or_without_the_tool(gate, open_gate, refund):
    for editor in (gate, open_gate()):
        for args in ({"order_id": "A1"}, REFUND | {"tool": "email"}, REFUND | {"amount": []}, "[]"):
            with refused("invalid_arguments"):
                editor.edit(refund.id, by="bob", args=args)
    assert gate.actions() == [refund]


def test_an_edit_from_a_process_without_the_tool_waits_for_one_that_has_it(gate, open_gate, email):
    edited = open_gate().edit(email.id, by="bob", args=EMAIL | {"body": "Hi"})
    assert (edited.state, edited.plan_hash) == ("planning", None)
    with refused("not_planned"):
        approve(gate, edited)
    gate.tick()
    assert approve(gate, gate.action(edited.id)).wait(0).args["body"] == "Hi"


def test_the_model_is_told_what_ran_and_its_original_shows_as_edited_away(gate, shop, task, email):
    approve(gate, gate.edit(email.id, by="bob", args=EMAIL | {"to": "wu@example.com"}))
    told = task.call("email", EMAIL, key="email").message
    assert "bob changed your arguments. It ran with" in told and "wu@example.com" in told
    again = task.call("email", EMAIL, key="again")
    assert again.state == "awaiting_approval"
    assert "edited away" in again.warnings[0]
    assert shop.effects == [("email", "wu@example.com", "Hello")]


def test_silence_expires_a_request_with_no_worker_running(gate, clock, refund):
    clock.advance(1799)
    approve(gate, refund, "bob")
    clock.advance(1)
    assert gate.inbox("sue") == []
    with refused("expired"):
        approve(gate, refund, "sue")
    assert gate.action(refund.id).code == "decide_deadline"


def test_a_retry_is_one_new_linked_plan_that_needs_its_own_approval(gate, shop, task, clock, refund):
    with refused("not_retriable"):
        task.retry(refund.id)
    approve(gate, refund)
    clock.advance("1h")
    with refused("not_found"):
        gate.task("other", "alice").retry(refund.id)
    again = task.retry(refund.id)
    assert (again.state, again.votes, again.link, again.previous_id) == ("awaiting_approval", (), "retry", refund.id)
    assert again.plan_hash != refund.plan_hash and again.idempotency_key != refund.idempotency_key
    assert task.retry(refund.id).id == task.call("refund", REFUND, key="refund").id == again.id
    approve(gate, again).wait(0)
    with refused("not_retriable"):
        task.retry(again.id)
    assert len(shop.effects) == 1
