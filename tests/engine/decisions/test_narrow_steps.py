"""Dropping steps from a sequence, and targets from one of its steps."""

import pytest

from signoff import Money, NoEffect
from signoff.views.cards.card import card
from signoff.views.cards.sheet import as_data
from signoff.views.cards.target_list import TargetList
from tests.bank import run
from tests.marks import sqlite_only
from tests.payouts import Payouts, rows
from tests.support import EMAIL, REFUND, activate, approve, refused

TAG = ("tag", {"order_id": "A1"})
JOB = [TAG, ("refund", REFUND), ("email", EMAIL), ("refund", {"order_id": "A2", "amount": "2.00"})]


@pytest.fixture
def job(task, shop):
    return task.sequence(JOB)


def ran(shop):
    return [effect[:2] for effect in shop.effects]


def tools(sequence):
    return [step.tool for step in sequence.steps]


def test_the_other_steps_run_in_order_on_a_new_approval(gate, open_gate, task, shop, job):
    approve(gate, job, "sue")
    left = open_gate().narrow(job.id, by="bob", without=[job.steps[1].id], reason="Refunded already")
    assert (left.state, left.votes, left.preview.amount) == ("awaiting_approval", (), Money("2.00", "CNY"))
    assert [step.code for step in gate.action(job.id).steps] == ["narrowed", "dropped", "narrowed", "narrowed"]
    assert [each.id for each in gate.inbox("bob")] == [left.id]
    approve(gate, left, "bob", "sue")
    done = task.sequence(JOB)
    assert (done.id, done.state) == (left.id, "succeeded")
    assert ran(shop) == [("tag", "A1"), ("email", EMAIL["to"]), ("refund", "A2")]
    assert 'bob dropped 1: step 2 (refund). The reason: "Refunded already"' in done.message
    assert all(words in str(as_data(card(done))) for words in ("Refunded already", "Refund 128.00 CNY on A1"))


@sqlite_only
def test_the_tier_is_that_of_the_steps_left_and_someone_must_still_say_yes(gate, shop, job):
    left = gate.narrow(job.id, by="sue", without=[2, "step 4"])
    assert (left.tier, tools(left), left.preview.amount) == ("L2", ["tag", "email"], None)
    last = gate.narrow(left.id, by="bob", without=["email", job.steps[1]])
    assert [each.target.id for each in last.dropped] == ["2 (refund)", "4 (refund)", "3 (email)"]
    assert (last.wait(timeout=0).state, ran(shop)) == ("awaiting_approval", [])
    assert (run(gate, last).state, ran(shop)) == ("succeeded", [("tag", "A1")])


def test_a_dropped_step_does_not_come_back(gate, task, shop, job, clock):
    gate.narrow(job.id, by="bob", without=[1, 2])
    clock.advance(3000)
    again = task.retry(task.sequence(JOB).id)
    assert (again.state, tools(again)) == ("awaiting_approval", ["email", "refund"])
    shop.fail_before.append(NoEffect("down"))
    assert run(gate, again).state == "partial"
    rest = gate.remainder(again.id, by="olga")
    assert (tools(rest), run(gate, rest).state) == (["refund"], "succeeded")
    anew = task.sequence(JOB, key="anew")
    assert (tools(anew), len(anew.dropped)) == (["email", "refund"], 2)
    less = gate.narrow(task.sequence(JOB).id, by="bob", without=["email"])
    assert task.sequence(JOB).id == less.id
    alone = task.call(*TAG)
    assert (alone.state, "bob dropped it" in alone.message) == ("awaiting_approval", True)
    assert ran(shop) == [("email", EMAIL["to"]), ("refund", "A2")]


@sqlite_only
def test_one_of_two_equal_steps_can_be_dropped(gate, task, shop):
    twice = task.sequence([("email", EMAIL), TAG, ("email", EMAIL)])
    assert "Both will run" in str(twice.warnings)
    left = gate.narrow(twice.id, by="bob", without=[1])
    assert (left.warnings, run(gate, left).state, len(shop.effects)) == ((), "succeeded", 2)


@sqlite_only
def test_what_cannot_be_dropped_changes_nothing(gate, shop, job):
    for without, code, words in [
        (["refund"], "invalid_targets", r"step 2 \(refund\), step 4 \(refund\)"),
        ([0, 5], "invalid_targets", "'0', '5'"),
        ([1, 2, 3, 4], "nothing_left", "Reject"),
    ]:
        with refused(code, words):
            gate.narrow(job.id, by="bob", without=without)
    with refused("not_narrowable"):
        gate.narrow(job.steps[1].id, by="bob", without=["A1"])
    with refused("not_eligible"):
        gate.narrow(job.id, by="olga", without=[1])
    run(gate, job)
    with refused("already_decided"):
        gate.narrow(job.id, by="bob", without=[1])


def test_targets_are_dropped_from_a_step_and_a_limit_counts_the_rest(gate, task, shop):
    activate(
        gate,
        {"limits": [{"name": "d", "per": "task", "tools": ["pay"], "window": "1d", "amount": 9040, "currency": "EUR"}]},
    )
    bank, steps = Payouts(gate), [TAG, ("pay", rows(3, p1=9000)), ("email", EMAIL)]
    job = gate.narrow(task.sequence(steps).id, by="sue", without=["email"])
    with refused("invalid_targets", "narrow that step"):
        gate.narrow(job.id, by="bob", without=["p1"])
    left = gate.narrow(job.steps[1].id, by="bob", without=["p1"], plan_hash=job.plan_hash)
    assert (left.previous_id, tools(left), left.preview.amount) == (job.id, ["tag", "pay"], Money(22, "EUR"))
    with refused("plan_changed"):
        gate.narrow(job.steps[1].id, by="bob", without=["p2"])
    done = run(gate, left)
    assert (done.state, bank.paid, ran(shop)) == ("succeeded", ["p0", "p2"], [("tag", "A1")])
    assert all(words in done.message for words in ("payee p1", "step 3 (email)"))
    again = task.sequence(steps)
    assert (tools(again), again.preview.amount) == (["tag", "pay"], Money(22, "EUR"))


@sqlite_only
def test_a_step_is_dropped_from_the_rest_of_a_stopped_sequence(gate, shop, job):
    shop.fail_before.append(NoEffect("down"))
    rest = gate.remainder(run(gate, job).id, by="olga")
    less = gate.narrow(rest.id, by="bob", without=[rest.steps[0]])
    gate.revoke(less.id, by="olga", reason="Later")
    last = gate.remainder(job.id, by="olga")
    assert (tools(last), run(gate, last).state) == (["email", "refund"], "succeeded")
    assert ran(shop) == [("tag", "A1"), ("email", EMAIL["to"]), ("refund", "A2")]
    assert "bob dropped step 1 (refund)" in gate.action(job.id).message


@sqlite_only
def test_a_target_dropped_from_the_rest_of_a_step_stays_dropped(gate, task, shop):
    bank = Payouts(gate)
    bank.refuses = {"p1", "p2"}
    job = run(gate, task.sequence([("pay", rows(3)), TAG]))
    less = gate.narrow(gate.remainder(job.id, by="olga").steps[0].id, by="bob", without=["p1"])
    gate.revoke(less.id, by="olga", reason="Later")
    bank.refuses = set()
    last = gate.remainder(job.id, by="olga")
    assert (last.preview.amount, run(gate, last).state, bank.paid) == (Money(12, "EUR"), "succeeded", ["p0", "p2"])


@sqlite_only
def test_a_step_that_stands_out_on_the_card_is_marked_in_the_list(task, shop):
    mails = [("email", EMAIL | {"to": f"p{n}@{'rival' if n == 9 else 'example'}.com"}) for n in range(20)]
    listed = TargetList(task.sequence([TAG, *mails]))
    assert [listed.names[place] for place in listed.marks] == ["step 11 (email)"]
    assert "p0@example.com" in str(listed.entry(1).lines[0].text)
