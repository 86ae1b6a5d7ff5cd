"""The seat `actor`: who fills it, and that staff come after it."""

import pytest

from signoff import Preview, SignoffError, Target
from signoff.engine.queries import doctor
from signoff.testing import ScriptedApprover
from tests.audit.exports import check, exported, rewritten
from tests.marks import sqlite_only
from tests.support import EMAIL, JOB, REFUND, Shop, activate, approve, refused, sql


def asking(*approvers, tools=("email", "refund"), when="true", **more):
    return {"rules": [{"name": "both", "tools": list(tools), "when": when, "approvers": list(approvers)}], **more}


@pytest.fixture
def both(gate, shop):
    """An email takes alice, and then a supervisor."""
    activate(gate, asking("actor", "supervisor"))
    yield
    check(gate, exported(gate))


def test_the_actor_is_asked_first_and_staff_after_her_yes(gate, shop, task, both):
    action = task.call("email", EMAIL)
    assert (action.state, action.code, action.confirmer) == ("awaiting_approval", None, "alice")
    assert (len(gate.inbox("alice")), gate.inbox("sue")) == (1, [])
    for step in (
        lambda: approve(gate, action, "sue"),
        lambda: gate.reject(action.id, by="sue", reason="No"),
        lambda: gate.edit(action.id, by="sue", args=EMAIL | {"body": "Hi"}),
        lambda: gate.request_evidence(action.id, by="sue", text="Why?"),
    ):
        with refused("actor_first", "alice is asked first"):
            step()
    gate.mark_seen(action.id, by="sue")
    assert sql(gate, "SELECT * FROM signoff_sightings") == []

    for _ in range(2):
        action = approve(gate, action, "ALICE")
        assert (action.state, action.confirmer, len(action.votes)) == ("awaiting_approval", None, 1)
    assert (gate.inbox("alice"), len(gate.inbox("sue")), gate.inbox("bob")) == ([], 1, [])
    assert approve(gate, action, "sue").wait(0).state == "succeeded"
    assert len(shop.effects) == 1


@sqlite_only
@pytest.mark.parametrize(
    ("policy", "tool", "seats"),
    [
        (asking("actor"), "email", "actor"),
        (asking("supervisor", "Actor", "ACTOR"), "email", "actor supervisor"),
        (asking("actor"), "refund", "actor approver supervisor"),
        (asking("actor", "supervisor"), "refund", "actor supervisor approver"),
        (asking("supervisor", tiers={"L2": {"approvers": ["actor"]}}), "email", "actor supervisor"),
        (asking("actor", tiers={"L2": {"approvers": ["approver", "approver"]}}), "email", "actor approver"),
        (asking("actor", "dpo", tiers={"L2": {"approvers": ["approver"] * 2}}), "email", "actor dpo approver"),
        ({"tiers": {"L2": {"approvers": ["actor", "approver"]}}}, "email", "actor approver"),
        ({"tiers": {"L3": {"approvers": ["actor", "supervisor"]}}}, "refund", "actor supervisor approver"),
        ({"tiers": {"L3": {"approvers": ["actor", "actor"]}}}, "refund", "actor approver supervisor"),
    ],
)
def test_the_seat_comes_first_and_at_l3_on_top_of_two_others(gate, shop, task, policy, tool, seats):
    activate(gate, policy)
    action = task.call(tool, EMAIL if tool == "email" else REFUND)
    assert " ".join(action._seats) == seats
    [done] = ScriptedApprover(gate).approve().run()
    assert (len(done.votes), done.wait(0).state) == (len(seats.split()), "succeeded")


@sqlite_only
def test_no_role_name_delegate_backup_or_second_hat_fills_a_seat_that_is_not_theirs(gate, task, clock, both):
    policy = asking("actor", "supervisor", break_glass={"role": "operator"})
    policy["rules"][0]["escalate_to"] = ["approver"]
    activate(gate, policy)
    gate.people.add("alice", {"supervisor", "approver"})
    gate.people.add("actor", {"actor"})
    gate.people.away("alice", "1h", delegate="olga")
    action = task.call("email", EMAIL)
    clock.advance("20m")
    for person in ("actor", "olga", "bob"):
        with refused("not_eligible"):
            approve(gate, action, person)
    with refused("actor_first"):
        gate.break_glass(action.id, by="olga", plan_hash=action.plan_hash, reason="Urgent")

    assert approve(gate, action, "alice", "alice").state == "awaiting_approval"
    for person in ("actor", "olga", "bob"):
        with refused("not_eligible"):
            approve(gate, action, person)
    clock.advance("15m")  # Staff's clocks started with her yes.
    assert approve(gate, action, "bob").wait(0).state == "succeeded"

    action = approve(gate, task.call("email", EMAIL | {"body": "Again"}), "alice")
    assert gate.break_glass(action.id, by="olga", plan_hash=action.plan_hash, reason="Now").wait(0).state == "succeeded"


@sqlite_only
def test_a_grant_from_staff_does_not_stand_in_for_her(gate, task, both):
    activate(gate, asking("actor", "supervisor", grants=[{"name": "mail", "tools": ["email"]}]))
    task.grant("email", by="sue", when="true", lasting="1h", uses=5)
    assert task.call("email", EMAIL).state == "awaiting_approval"


@sqlite_only
def test_each_side_has_its_own_time_and_silence_is_no_yes(gate, task, clock, both):
    silent, late, stuck = (task.call("email", EMAIL | {"body": str(n)}) for n in range(3))
    steps = task.sequence(JOB)
    clock.advance("29m")
    for action in (late, stuck, steps):
        approve(gate, action, "alice")
    clock.advance("25m")
    assert silent.wait(0).state == "expired"
    assert approve(gate, late, "sue").wait(0).state == approve(gate, steps, "sue", "bob").wait(0).state == "succeeded"
    clock.advance("5m")
    assert stuck.wait(0).state == "expired"


def test_a_yes_that_is_taken_back_closes_the_request_to_staff(gate, shop, task, both):
    action = approve(gate, task.call("refund", REFUND), "alice", "sue")
    assert gate.revoke(action.id, by="alice", reason="Wait").confirmer == "alice"
    assert (len(gate.inbox("alice")), gate.inbox("bob")) == (1, [])
    with refused("actor_first"):
        approve(gate, action, "bob")
    assert approve(gate, action, "alice", "bob").wait(0).state == "succeeded"


@sqlite_only
def test_she_consents_again_to_each_revision_even_if_the_rule_no_longer_applies(gate, shop, task, both):
    activate(gate, asking("actor", "supervisor", tools=["refund"], when="amount > 100"))
    action = approve(gate, task.call("refund", REFUND), "alice")
    edited = gate.edit(action.id, by="bob", args=REFUND | {"amount": "50"})
    assert (edited.confirmer, edited.votes, gate.inbox("sue")) == ("alice", (), [])

    steps = approve(gate, task.sequence([("refund", REFUND | {"order_id": "A2"}), ("email", EMAIL)]), "alice")
    rest = gate.narrow(steps.id, by="sue", without=["refund"])
    assert rest._seats == ("actor",)
    assert approve(gate, rest, "alice").wait(0).state == "succeeded"


@sqlite_only
def test_on_a_call_by_whoever_holds_the_task_the_seat_is_still_hers(gate, task, both):
    task.call("tag", {"order_id": "A1"})
    action = task.take_over(by="olga").call("email", EMAIL)
    with refused("not_eligible"):
        approve(gate, action, "olga")
    assert [each.id for each in gate.inbox("alice")] == [action.id]
    assert approve(gate, action, "alice", "sue").wait(0).state == "succeeded"


@sqlite_only
def test_her_yes_alone_does_not_reach_what_someone_else_owns(gate, task):
    @gate.tool(effects={"irreversible"})
    def close(account: str) -> None: ...

    close.preview(lambda account: Preview("Close", targets=[Target("account", account, owner=account)]))
    activate(gate, asking("actor", tools=["close"]))
    assert approve(gate, task.call("close", {"account": "alice"}), "alice").state == "approved"
    other = approve(gate, task.call("close", {"account": "carol"}), "alice")
    assert other.state == "awaiting_approval"
    assert "belongs to someone other than alice" in other.warnings[0]
    assert approve(gate, other, "bob").wait(0).state == "succeeded"


@sqlite_only
@pytest.mark.parametrize(
    ("active", "seats"), [({}, ("actor",)), (asking("supervisor"), ("actor", "supervisor"))], ids=["confirm", "staff"]
)
def test_two_policies_ask_for_her_once(gate, open_gate, active, seats):
    activate(gate, active | {"max_pending": 9})
    Shop(own := open_gate(policy=asking("actor")))
    action = own.task("t", actor="alice").call("email", EMAIL)
    assert action._seats == seats
    assert approve(own, action, *["alice", "sue"][: len(seats)]).wait(0).state == "succeeded"


@sqlite_only
@pytest.mark.parametrize("glass", [False, True])
def test_a_seat_that_the_policy_adds_meanwhile_stops_the_call(gate, shop, task, glass):
    activate(gate, asking("supervisor", break_glass={"role": "operator"}))
    action = task.call("email", EMAIL)
    with refused("not_eligible", "add `actor` to `approvers`"):
        approve(gate, action, "alice")
    if glass:
        gate.break_glass(action.id, by="olga", plan_hash=action.plan_hash, reason="Urgent")
    else:
        approve(gate, action, "sue")
    activate(gate, asking("actor", "supervisor", break_glass={"role": "operator"}))
    assert (action.wait(0).code, shop.effects) == ("policy_changed", [])


@sqlite_only
def test_staff_alone_say_that_a_call_did_not_happen(gate, shop, task, both):
    shop.fail_before.append(TimeoutError())
    action = approve(gate, task.call("refund", REFUND), "alice", "sue", "bob").wait(0)
    with refused("not_eligible"):
        gate.resolve(action.id, by="alice", outcome="failed", evidence="Nothing came")
    states = [gate.resolve(action.id, by=by, outcome="failed", evidence="Not there").state for by in ("sue", "bob")]
    assert states == ["needs_recovery", "failed"]


@sqlite_only
def test_an_export_in_which_staff_vote_first_does_not_verify(gate, task, both):
    approve(gate, task.call("email", EMAIL), "alice", "sue")

    def swap(records):
        hers, staffs = (each for each in records if each.get("kind") == "vote.approve")
        hers["who"], staffs["who"] = staffs["who"], hers["who"]

    with pytest.raises(SignoffError, match="before its actor has said yes"):
        check(gate, rewritten(gate, exported(gate), swap))


@sqlite_only
def test_a_policy_that_leaves_the_customer_out_is_pointed_out(gate):
    def fixes():
        return [each.fix for each in doctor.examine(gate._core) if "not asked" in each.text]

    with refused("invalid_policy", "Did you mean 'actor'"):
        activate(gate, asking("actors", "supervisor"))
    activate(gate, asking("supervisor"))
    assert fixes() == []
    gate.tokens.create(app="shop")
    assert fixes() == ["To ask the user first, write approvers: [actor, supervisor]"]
    assert [each.direction for each in gate.policies.diff(asking("actor", "supervisor")).differences] == ["stricter"]
    activate(gate, asking("actor", "supervisor"))
    assert fixes() == []
