"""An export shows that a sequence's steps were the approved ones, and ran in order."""

import json

import pytest

from signoff import NoEffect
from signoff.engine.maintenance import erase
from tests.audit.exports import check, exported, rewritten
from tests.marks import sqlite_only
from tests.support import JOB, REFUND, activate, approve, refused, sql

pytestmark = sqlite_only


def test_every_way_in_which_a_sequence_ends_verifies(gate, shop, task, clock):
    def job(number, *more):
        return task.sequence([("tag", {"order_id": "A1", "label": str(number)}), *more])

    def refund(amount, order="A1"):
        return "refund", {"order_id": order, "amount": amount}

    assert job(1, ("lookup", {"order_id": "A1"})).state == "succeeded"
    assert job(2, ("nothing", {})).state == "denied"
    gate.reject(job(3, refund(3)).id, by="bob", reason="No.")
    gate.revoke(approve(gate, job(4, refund(4))).id, by="bob", reason="No.")
    separately = approve(gate, job(5, refund(5, "A9")))
    shop.versions["A9"] = 1
    approve(gate, separately.wait(timeout=0).steps[1])
    assert separately.wait(timeout=0).state == "succeeded"
    shop.fail_after.append(TimeoutError())
    lost = approve(gate, job(6, refund(6), JOB[2])).wait(timeout=0)
    clock.advance(1200)
    gate.resolve(lost.steps[1].id, by="olga", outcome="succeeded", evidence="It is on the statement.")
    assert lost.wait(timeout=0).state == "succeeded"
    job(7, refund(7))
    clock.advance(30 * 86400)
    gate.tick()
    assert check(gate, exported(gate)).executions == 7


def event(found, action, kind):
    return next(each for each in found if (each.get("action_id"), each.get("kind")) == (action.id, kind))


def without(action, kind):
    return lambda found: [each for each in found if (each.get("action_id"), each.get("kind")) != (action.id, kind)]


def test_a_forged_history_of_a_sequence_is_caught(gate, shop, task):
    action = approve(gate, task.sequence(JOB)).wait(timeout=0)
    data = exported(gate)
    for change, why in [
        (without(action, "vote.approve"), "without its quorum"),
        (without(action, "action.approved"), "its sequence is not approved"),
        (without(action.steps[2], "action.succeeded"), "not all of its steps"),
        (lambda found: [e for e in found if e.get("action_id") != action.steps[2].id], "is not the plan that it lists"),
    ]:
        with refused("audit_broken", why):
            check(gate, rewritten(gate, data, change))

    def first_failed(found):
        event(found, action.steps[0], "action.succeeded")["kind"] = "action.failed"

    with refused("audit_broken", "before the step before it has succeeded"):
        check(gate, rewritten(gate, data, first_failed))


@pytest.mark.parametrize("claim", [{"sequence": True}, {}])
def test_a_step_that_came_back_cannot_borrow_its_sequences_votes(gate, shop, task, claim):
    action = approve(gate, task.sequence([JOB[0], ("refund", REFUND)]))
    shop.versions["A1"] = 2
    step = approve(gate, action.wait(timeout=0).steps[1])

    def borrow(found):
        approved = event(found, step, "action.approved")
        approved["payload"] = json.dumps(json.loads(approved["payload"]) | dict.fromkeys(claim, action.id))
        return without(step, "vote.approve")(found)

    with refused("audit_broken", "without its quorum"):
        check(gate, rewritten(gate, exported(gate), borrow))


def test_break_glass_grants_narrowing_the_rest_and_an_erased_task_verify(gate, shop, task):
    activate(
        gate,
        {
            "break_glass": {"role": "operator", "reviewers": ["supervisor"]},
            "grants": [{"name": "mail", "tools": ["email"]}],
        },
    )
    forced = task.sequence(JOB)
    gate.break_glass(forced.id, by="olga", reason="An outage.", plan_hash=forced.plan_hash)
    assert forced.wait(timeout=0).state == "succeeded"
    gate.review(forced.id, by="sue", finding="Right.")
    mails = [("email", {"to": "wu@example.com", "body": str(number)}) for number in range(4)]
    shop.fail_before.append(NoEffect("closed"))
    whole = task.sequence([mails[0], mails[1], ("refund", {"order_id": "A2", "amount": 2})])
    stopped = approve(gate, gate.narrow(whole.id, by="bob", without=[1])).wait(timeout=0)
    assert approve(gate, gate.remainder(stopped.id, by="olga")).wait(timeout=0).state == "succeeded"
    task.grant("email", by="bob", when="true", uses=2, lasting="1h")
    assert task.sequence(mails[2:]).state == "succeeded"
    assert check(gate, exported(gate)).executions == 8
    task.close()
    erase.erase_task(gate._core, "default", task.id, "Asked for.", "olga")
    assert b"example.com" not in exported(gate) and check(gate, exported(gate)).erased
    assert "example.com" not in str([sql(gate, f"SELECT * FROM signoff_{name}") for name in ("plans", "actions")])
