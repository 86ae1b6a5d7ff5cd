import json

import pytest

from tests.support import REFUND, activate, approve, outbox, refused

ON = {"break_glass": {"role": "on_call"}}
NEVER = {"never": [{"name": "no-refunds", "tools": ["refund"]}]}


@pytest.fixture
def action(open_gate, gate, shop, task):
    activate(open_gate(), ON)
    gate.people.add("oscar", roles={"on_call", "supervisor"})
    return task.call("refund", REFUND)


def use(gate, action, **given):
    given = {"by": "oscar", "plan_hash": action.plan_hash, "reason": "Nobody answers", **given}
    return gate.break_glass(action.id, **given)


def test_break_glass_approves_one_plan_and_raises_one_alert(gate, shop, task, action):
    assert use(gate, action).state == use(gate, action).state == "approved"
    [alert] = [event for event in outbox(gate) if event.kind == "break_glass.used"]
    assert (alert.who, alert.plan_hash, shop.effects) == ("person:oscar", action.plan_hash, [])
    assert json.loads(alert.payload)["reason"] == "Nobody answers"
    done = action.wait(0)
    assert (done.state, done.waiver) == ("succeeded", "oscar, by break-glass")
    assert task.call("refund", {**REFUND, "order_id": "A2"}).state == "awaiting_approval"


def test_break_glass_is_off_unless_the_policy_names_a_role(open_gate, gate, action):
    activate(open_gate(), {})
    with refused("break_glass_off"):
        use(gate, action)


def test_break_glass_needs_the_role_the_plans_hash_and_a_reason(gate, action):
    with refused("not_eligible"):
        use(gate, action, by="sue")
    for wrong in ("0" * 64, None):
        with refused("plan_changed"):
            use(gate, action, plan_hash=wrong)
    with refused("reason_required"):
        use(gate, action, reason=" ")
    assert (action.wait(0).state, gate.reviews()) == ("awaiting_approval", [])


def test_the_review_stays_open_until_someone_else_has_done_it(gate, task, action, clock):
    gate.people.add("alice", roles={"auditor"})
    with refused("nothing_to_review"):
        gate.review(action.id, by="sue", finding="Fine")
    use(gate, action).wait(0)
    task.close()
    clock.advance("30d")
    gate.tick()
    for person in ("oscar", "alice", "bob"):
        assert gate.reviews(by=person) == []
        with refused("not_eligible"):
            gate.review(action.id, by=person, finding="Fine")
    assert [(review.action.id, review.by) for review in gate.reviews(by="sue")] == [(action.id, "oscar")]
    assert gate.review(action.id, by="sue", finding="Justified").reviewed_by == "sue"
    assert gate.review(action.id, by="sue", finding="Rewritten").finding == "Justified"
    assert gate.reviews() == []


def test_break_glass_never_beats_never(open_gate, gate, shop, task, action):
    use(gate, action)
    activate(open_gate(), ON | NEVER)
    assert action.wait(0).code == "never"
    with refused("already_decided"):
        use(gate, task.call("refund", REFUND))
    assert shop.effects == []


def test_break_glass_never_beats_a_stale_plan_and_does_not_pass_to_its_retry(gate, shop, task, action):
    shop.versions["A1"] += 1
    assert use(gate, action).wait(0).state == "stale"
    assert (task.retry(action.id).state, shop.effects, len(gate.reviews())) == ("awaiting_approval", [], 1)


def test_break_glass_does_not_pass_to_an_edit(gate, action):
    edited = gate.edit(use(gate, action).id, by="alice", args={**REFUND, "amount": "9000"})
    assert (edited.state, edited.waiver) == ("awaiting_approval", None)


def test_break_glass_does_not_beat_a_rejection_or_the_deadline(gate, task, action, clock):
    other = task.call("refund", {**REFUND, "order_id": "A2"})
    gate.reject(action.id, by="bob", reason="No")
    with refused("already_decided"):
        use(gate, action)
    clock.advance("30m")
    with refused("expired"):
        use(gate, other)


def test_break_glass_does_not_beat_a_freeze(gate, action):
    gate.freeze(by="olga", reason="Incident")
    assert use(gate, action).wait(0).code == "frozen"


def test_the_role_must_still_be_held_when_the_plan_is_sent(gate, shop, action):
    use(gate, approve(gate, action, "bob"))
    gate.people.add("oscar", roles={"supervisor"})
    assert (action.wait(0).code, shop.effects) == ("approval_void", [])
