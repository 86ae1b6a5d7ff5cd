"""The effect lock, and what a card says of other actions with the same effect."""

import uuid

import pydantic
import pytest

from signoff import NoEffect
from tests.bank import ONE, Bank, did_not_happen, lost, pass_time, run, send
from tests.support import EMAIL, approve


def test_a_retry_under_a_new_key_is_held_behind_the_twin_whose_process_died(gate, task, open_gate, clock):
    bank = Bank().behind(gate)
    bank.after["a"] = [SystemExit()]
    with pytest.raises(SystemExit):
        send(gate, task)
    restarted = open_gate()
    bank.behind(restarted)
    for name in ("ticket-1", "ticket-2"):
        retry = restarted.task(name, "alice").call("credit", ONE, key="step-2")
        assert (retry.state, retry.code) == ("denied", "unsettled_twin")
    pass_time(restarted, clock, 31)
    assert restarted.task("ticket-1").call("credit", ONE, key="step-1").state == "succeeded"
    assert bank.booked() == [("a", 5)]


@pytest.mark.parametrize("state", ["outcome_unknown", "needs_recovery", "abandoned", "partial"])
def test_the_lock_is_held_until_the_outcome_is_settled(gate, task, clock, state):
    Bank().behind(gate).before["a"] = [lost()]
    action = send(gate, task)
    if state == "needs_recovery":
        pass_time(gate, clock)
    elif state != "outcome_unknown":
        gate.resolve(action.id, by="olga", outcome=state, evidence="Seen.")
    assert gate.action(action.id).state == state
    assert task.call("credit", ONE, key="step-2").code == "unsettled_twin"
    assert task.call("credit", ONE | {"amount": 6}, key="step-3").state == "awaiting_approval"
    assert gate.task("t", "alice", tenant="another").call("credit", ONE).state == "awaiting_approval"
    gate.resolve(action.id, by="olga", outcome="partial" if state == "partial" else "succeeded", evidence="Seen.")
    again = task.call("credit", ONE, key="step-2")
    assert again.state == "awaiting_approval"
    assert "already done" in again.warnings[0]


def test_a_twin_is_denied_while_the_first_is_executing(gate, task):
    bank, seen = Bank().behind(gate), []
    bank.before["a"] = [lambda: seen.append(task.call("credit", ONE, key="step-2").code)]
    send(gate, task)
    assert seen == ["unsettled_twin"]


def test_a_twin_approved_earlier_is_denied_at_consumption(gate, task):
    bank = Bank().behind(gate)
    bank.before["a"] = [lost()]
    twin = approve(gate, task.call("credit", ONE, key="step-2"))
    send(gate, task)
    assert (twin.wait(timeout=0).code, len(bank.requests)) == ("unsettled_twin", 1)


def test_of_two_waiting_twins_only_one_runs(gate, task, shop):
    first, second = (task.call("email", EMAIL, key=key) for key in "12")
    assert first.id in second.warnings[0]
    assert (run(gate, first).state, run(gate, second).code, len(shop.effects)) == ("succeeded", "twin_applied", 1)


def test_a_tool_may_name_its_business_effect(gate, task):
    Bank().behind(gate, effect_key="accounts").before["a"] = [lost()]
    send(gate, task)
    assert task.call("credit", ONE | {"amount": 6}).code == "unsettled_twin"


def test_a_rejected_twin_gets_the_earlier_reason_for_an_hour_and_a_warning_elsewhere(gate, task, shop, clock):
    gate.reject(task.call("email", EMAIL, key="1").id, by="bob", reason="Wrong customer")
    again = task.call("email", EMAIL, key="2")
    assert (again.code, "Wrong customer" in again.message) == ("rejected_twin", True)
    assert "Wrong customer" in gate.task("ticket-2", "alice").call("email", EMAIL).warnings[0]
    clock.advance("61m")
    assert task.call("email", EMAIL, key="2").state == "awaiting_approval"


def test_a_twin_that_was_edited_away_is_a_warning(gate, task, shop):
    gate.edit(task.call("email", EMAIL, key="1").id, by="bob", args=EMAIL | {"to": "wu@example.com"})
    assert "edited away" in task.call("email", EMAIL, key="2").warnings[0]


@pytest.mark.parametrize("retry_first", [True, False])
def test_a_retry_and_a_replay_after_a_passing_denial_are_one_call(gate, task, retry_first):
    Bank().behind(gate).before["a"] = [lost()]
    twin = approve(gate, task.call("credit", ONE, key="step-2"))
    first = send(gate, task)
    assert twin.wait(timeout=0).code == "unsettled_twin"
    did_not_happen(gate, first.id)
    ways = [lambda: task.call("credit", ONE, key="step-2"), lambda: task.retry(twin.id)]
    assert ways[retry_first]().id == ways[not retry_first]().id


class Letter(pydantic.BaseModel):
    to: str
    id: uuid.UUID = pydantic.Field(default_factory=uuid.uuid4)


class Parcel(pydantic.BaseModel):
    metadata: Letter


def test_a_default_that_is_new_each_time_does_not_make_a_call_new(gate, task):
    faults = [TimeoutError(), NoEffect("Try later")]

    @gate.tool(effects="external")
    def post(parcel: Parcel):
        raise faults.pop()

    def call(key=None, **letter):
        return task.call("post", {"parcel": {"metadata": {"to": "li", **letter}}}, key=key)

    first = call()
    assert call().id == first.id
    assert approve(gate, first).wait(0).state == "failed"
    again = task.retry(first.id)
    assert again.args == first.args
    assert approve(gate, again).wait(0).state == "outcome_unknown"
    assert call("another").code == "unsettled_twin"
    assert call(id=str(uuid.uuid4())).state == "awaiting_approval"
