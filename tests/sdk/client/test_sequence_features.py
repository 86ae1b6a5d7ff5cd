"""Sequences together with `after=`, freezes, batches and undoing, through a `Client`."""

from decimal import Decimal

import pytest

from signoff import Execution, Money, NoEffect, Preview, Secret, Target
from tests.marks import sqlite_only
from tests.support import EMAIL, JOB, activate, approve, refused, sql


@pytest.fixture
def task(gate, shop, connect):
    return connect(agent="bot").task("ticket-1", actor="alice")


class Bank:
    def __init__(self, gate):
        self.log, self.closed = [], set()

        @gate.tool(effects={"money"}, batch="items")
        def pay(to: dict[str, Decimal], currency: str, token: Secret[str], run: Execution) -> None:
            if run.targets[0].id in self.closed:
                raise NoEffect("the account is closed")
            self.log.append((run.targets[0].id, token))

        @pay.preview
        def _(to: dict[str, Decimal], currency: str, token: Secret[str]) -> Preview:
            targets = [Target("payee", name, amount=Money(amount, currency)) for name, amount in to.items()]
            return Preview("Pay", targets=targets, amount=Money(sum(to.values()), currency))

        @pay.compensate
        def _(to: dict[str, Decimal], currency: str, token: Secret[str], run: Execution) -> None:
            self.log.append((f"undo {run.targets[0].id}", token))


def pay(currency, **to):
    return "pay", {"to": to, "currency": currency, "token": "hunter2-secret"}


def test_a_call_after_a_step_follows_it_when_its_sequence_is_narrowed(gate, shop, task):
    Bank(gate)
    job = task.sequence([*JOB, pay("EUR", a="1", b="2")])

    def after(number):
        return task.call("tag", {"order_id": "A2", "label": str(number)}, after=job.steps[number - 1].id)

    calls = [after(number) for number in (2, 3, 4)]
    left = gate.narrow(job.id, by="bob", without=["refund"])
    left = gate.narrow(left.steps[2].id, by="bob", without=["a"])
    calls.append(after(1))
    assert [call.wait(0).code for call in calls] == ["earlier_step", *["waits_for_earlier"] * 3]
    assert [after(number).earlier[0].id for number in (1, 3, 4)] == [step.id for step in left.steps]
    assert not shop.effects
    approve(gate, left)
    assert [call.wait(10).state for call in calls] == ["cancelled", *["succeeded"] * 3]
    assert [effect[2] for effect in shop.effects] == ["paid", "Hello", "3", "4", "1"]


@sqlite_only
def test_a_freeze_on_a_later_step_says_that_the_earlier_ones_still_run(gate, shop, task):
    job = task.sequence(JOB)
    gate.freeze(by="olga", reason="Incident", tool="refund")
    assert "It covers step 2 (refund). The steps before that one would still run" in job.wait(0).message
    held = approve(gate, job).wait(0)
    assert (held.code, len(shop.effects)) == ("frozen", 1) and "would still run" not in held.message


@sqlite_only
def test_arguments_that_cannot_be_sent_name_their_step(shop, task):
    with refused("invalid_arguments", r"Step 2 \(tag\): A value of type object"):
        task.sequence([("email", EMAIL), ("tag", {"order_id": object()})])


def test_batches_in_two_currencies_are_narrowed_stopped_and_undone(gate, task, connect):
    bank, bob = Bank(gate), connect(person="bob")
    steps = [pay("EUR", a="1.10", b="900"), pay("JPY", c="500", d="70"), ("email", EMAIL), pay("EUR", e="5")]
    job = task.sequence(steps, key="job")
    left = bob.narrow(bob.narrow(job.steps[0].id, by="bob", without=["b"]).id, by="bob", without=["email"])
    assert left._plan.head["totals"] == {"amounts": {"EUR": "6.10", "JPY": "570"}, "targets": 4}
    bank.closed = {"e"}
    approve(gate, left)
    assert job.wait(10).state == "partial"
    assert approve(gate, gate.compensate(left.id, by="olga")).wait(10).state == "succeeded"
    assert bank.log == [(name, "hunter2-secret") for name in ("a", "c", "d", "undo c", "undo d", "undo a")]
    assert "the account is closed. It was undone by" in task.sequence(steps, key="job").message
    assert "hunter2" not in str([sql(gate, f"SELECT * FROM signoff_{name}") for name in ("actions", "plans", "events")])


@sqlite_only
def test_a_step_with_no_preview_yet_keeps_what_the_policy_knows_of_it(gate, shop, task):
    steps = [JOB[0], ("refund", {"order_id": "not made yet", "amount": "5"})]
    budget = {"name": "budget", "tools": ["refund"], "per": "task", "window": "1d", "amount": 100, "currency": "CNY"}
    seats = {"name": "seats", "tools": ["refund"], "approvers": ["finance", "risk"]}
    large = {"name": "large", "tools": ["refund"], "when": "amount > 100"}
    evidence = {"name": "ticket", "tools": ["refund"], "evidence": ["ticket"]}
    for number, more in enumerate([{"limits": [budget]}, {"never": [large]}, {"rules": [seats, evidence]}]):
        activate(gate, {"currency": "CNY", "rules": [seats]} | more)
        job = task.sequence(steps, key=str(number))
        assert (job.state, job.tier, job._seats) == ("awaiting_approval", "L3", ("finance", "risk"))

    by_hand = {"name": "hand", "tools": ["refund"], "human_only": True}
    for code, more in [
        ("never", {"never": [large, {"name": "all", "tools": ["refund"]}]}),
        ("human_only", {"rules": [by_hand]}),
    ]:
        activate(gate, {"currency": "CNY", "never": [large]} | more)
        assert (task.sequence(steps, key=code).code, shop.effects) == (code, [])
