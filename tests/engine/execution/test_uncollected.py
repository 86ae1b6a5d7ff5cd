"""A step with no key whose outcome nobody collected answers its repeat for an hour, and no longer."""

import pytest

from tests.bank import lost
from tests.marks import sqlite_only
from tests.support import EMAIL, REFUND, approve


def ran_in_the_background(gate, task):
    action = approve(gate, task.call("email", EMAIL))
    gate.tick()
    return action


def test_within_the_hour_the_same_call_collects_it(gate, task, shop, clock):
    first = ran_in_the_background(gate, task)
    clock.advance("59m")
    again = task.call("email", EMAIL)
    assert (again.id, again.result, len(shop.effects)) == (first.id, "sent", 1)


@pytest.mark.parametrize("later", ["1h", "30d"])
def test_later_the_same_call_is_new_and_its_card_says_that_it_was_done_before(gate, task, shop, clock, later):
    first = ran_in_the_background(gate, task)
    clock.advance(later)
    again = task.call("email", EMAIL)
    assert (again.state, task.call("email", EMAIL).id) == ("awaiting_approval", again.id)
    assert first.id in again.warnings[0]
    assert (approve(gate, again).wait(0).state, len(shop.effects)) == ("succeeded", 2)


@sqlite_only
def test_a_key_holds_for_good(gate, task, shop, clock):
    first = approve(gate, task.call("email", EMAIL, key="k"))
    gate.tick()
    clock.advance("30d")
    assert task.call("email", EMAIL, key="k").id == first.id


@sqlite_only
def test_an_expiry_that_nobody_recorded_is_as_old_as_its_deadline(gate, task, shop, clock):
    first = task.call("email", EMAIL)
    clock.advance("90m")
    assert (task.call("email", EMAIL).state, gate.action(first.id).state) == ("awaiting_approval", "expired")


@sqlite_only
@pytest.mark.parametrize("abandoned", [False, True])
def test_an_outcome_in_doubt_is_never_too_old_to_hold_its_repeat(gate, task, shop, clock, abandoned):
    shop.fail_after.append(lost())
    first = approve(gate, task.call("refund", REFUND))
    gate.tick()
    if abandoned:
        gate.resolve(first.id, by="olga", outcome="abandoned", evidence="No records.")
    clock.advance("30d")
    again = task.call("refund", REFUND)
    assert again.code == "unsettled_twin" if abandoned else again.id == first.id
    assert len(shop.effects) == 1


@pytest.mark.parametrize(("later", "state"), [("59m", "answered"), ("1h", "open")])
def test_an_answer_waits_as_long(gate, task, clock, later, state):
    gate.answer(task.ask("Which day?").id, by="alice", answer="Monday")
    clock.advance(later)
    assert task.ask("Which day?").state == state
