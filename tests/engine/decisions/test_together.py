"""One decision on several requests, and what a person is told before any decision."""

import pytest

from signoff import Client
from tests.integrations.test_hosted import Host
from tests.marks import sqlite_only
from tests.server.served import Served
from tests.support import EMAIL, REFUND, activate, approve, refused

pytestmark = pytest.mark.usefixtures("shop")


def mails(task, bodies):
    return [task.call("email", {**EMAIL, "body": body}) for body in bodies]


def plans(*actions):
    return {each.id: each.plan_hash for each in actions}


def states(gate, actions):
    return [gate.action(each.id).state for each in actions]


def test_a_group_rejection_counts_once_also_when_it_is_sent_again(gate, task):
    five = mails(task, "abcde")
    with Served(gate) as served, Client(served.url, gate.tokens.create(person="bob").secret) as bob:
        for _ in range(3):
            assert [each.state for each in bob.reject_together(plans(*five[:3]), reason="No")] == ["rejected"] * 3
        assert (task.control, states(gate, five[3:])) == ("agent", ["awaiting_approval"] * 2)
        assert bob.consequences(five[3].id).reject is None
        bob.reject(five[3].id, reason="No")
        mails(task.child("c"), "fg")
        warning = bob.consequences(five[4].id).reject
    assert "pauses the task ticket-1" in warning and warning.endswith("are cancelled: 2.")
    gate.reject(five[4].id, by="bob", reason="No")
    assert task.control == "paused"


def test_a_pause_cancels_none_of_the_requests_that_were_rejected_with_it(open_gate, gate, task):
    activate(open_gate(), {"pause_after_rejections": 1})
    picked, left = [*mails(task, "ab"), *mails(task.child("c"), "c")], mails(task, "d")
    decided = gate.reject_together(plans(*picked), by="bob", reason="No")
    assert states(gate, picked + left) == ["rejected"] * 3 + ["cancelled"]
    assert all("now paused" in each.message for each in decided)


def test_a_refused_vote_stops_no_other_and_an_unknown_id_stops_all(gate, task):
    kept, changed, refund = *mails(task, "ab"), task.call("refund", REFUND)
    with refused("not_found"):
        gate.approve_together(plans(kept) | {"act_0": "0"}, by="bob")
    assert gate.action(kept.id).votes == ()
    picked = plans(refund, kept) | {changed.id: kept.plan_hash}
    assert {each.refused for each in gate.approve_together(picked, by="mallory")} == {"not_eligible"}
    found = [(each.state, each.refused) for each in gate.approve_together(picked, by="bob")]
    assert found == [(None, "not_together"), ("approved", None), (None, "plan_changed")]
    assert gate.reject_together(plans(refund), by="bob", reason="No")[0].refused == "not_together"


@sqlite_only
def test_an_approver_is_told_what_follows_their_yes(gate, task):
    refund = task.call("refund", REFUND)
    assert gate.consequences(refund.id, by="bob").approve == "It runs once the others have approved too."
    assert gate.consequences(refund.id, by="alice").approve is None
    approve(gate, refund, "bob")
    assert gate.consequences(refund.id, by="sue").approve.endswith("After it, this runs.")
    gate.freeze(by="olga", reason="Incident")
    assert "frozen" in gate.consequences(refund.id, by="sue").approve
    gate.unfreeze(by="olga")
    other = task.call("refund", {**REFUND, "order_id": "A2"})
    gate.people.disable("sue")
    assert "Nobody else can fill the seat: supervisor" in gate.consequences(other.id, by="bob").approve


@sqlite_only
def test_an_edit_is_judged_by_its_new_arguments_and_nothing_is_saved(open_gate, gate, task):
    rules = [{"name": "outside", "tools": ["email", "mail"], "when": 'args.to == "eve"', "tier": "L3"}]
    activate(open_gate(), {"rules": rules, "never": [{"name": "spam", "tools": ["email"], "when": 'args.to == "all"'}]})
    [mail], refund, hosted = mails(task, "a"), task.call("refund", REFUND), Host(gate).call({"to": "li"})

    def after_edit(action, by, **changed):
        return gate.consequences(action.id, by=by, args=action.args | changed).edit

    assert "fill the seat: supervisor" in gate.consequences(refund.id, by="sue").edit
    assert after_edit(mail, "bob", to="wu") is None
    for action in (mail, hosted):
        assert "nobody could finish approving" in after_edit(action, "bob", to="eve")
    assert "would be denied" in after_edit(mail, "bob", to="all")
    gate.people.add("sam", "supervisor")
    assert after_edit(refund, "sue", amount="1.00").startswith("If you edit it, you give up your vote")
    assert after_edit(mail, "sue", to="wu") is after_edit(refund, "alice", amount="1.00") is None
    assert after_edit(mail, "alice", to="eve").startswith("If you edit it, you give up your vote")
    assert states(gate, [mail, refund, hosted]) == ["awaiting_approval"] * 3
