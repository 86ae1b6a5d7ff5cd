from dataclasses import replace

import pytest

from signoff import Denied, Failed, NoEffect, NotExecuted, OutcomeUnknown, Pending, Rejected
from signoff.engine.queries import snapshots
from signoff.model import states
from tests.marks import sqlite_only
from tests.support import EMAIL, REFUND, Shop, approve, refused

#: How the message for each state starts, and the next step that it gives.
MESSAGES = {
    "planning": ("Not executed yet", "do not make a new call"),
    "needs_input": ("Not executed yet", "do not guess"),
    "awaiting_approval": ("Not executed yet", "Tell the user that it is waiting"),
    "approved": ("Not executed yet", "identical call runs it"),
    "executing": ("It is running", "Wait"),
    "succeeded": ("Done", "Do not repeat"),
    "partial": ("Partly done", "Do not repeat"),
    "failed": ("Failed, with no effect", "new request"),
    "errored": ("It ran and reported an error", "Check the current state"),
    "stale": ("Not executed:", "Read the current state"),
    "denied": ("Not executed:", "Do not try another way"),
    "rejected": ("Not executed:", "variants"),
    "revoked": ("Not executed:", "Do not try another way"),
    "expired": ("Not executed:", "new approval"),
    "cancelled": ("Not executed:", "Do not request it again"),
    "superseded": ("Not executed:", "identical call"),
    **dict.fromkeys(states.IN_DOUBT, ("Outcome unknown", "do not report it as done or as failed")),
}


def test_the_message_for_every_state_says_first_whether_it_happened_and_then_what_to_do(gate, shop, task):
    loaded = gate._core.load(task.call("email", EMAIL).id)
    for state in states.ACTION:
        message = snapshots.action(gate._core, replace(loaded, row=replace(loaded.row, state=state))).message
        opening, step = MESSAGES[state]
        assert message.startswith(opening) and step in message, message


def test_a_decorated_function_returns_its_own_value_or_raises_why_not(gate, shop, task, clock):
    def raised(kind, amount):
        with task, pytest.raises(kind) as caught:
            shop.refund("A1", amount)
        assert caught.value.action.state == gate.action(caught.value.action.id).state
        return caught.value.action

    approve(gate, raised(Pending, 1))
    with task:
        assert shop.refund("A1", amount=1) == {"refunded": 1}
    raised(Denied, "plenty")
    gate.reject(raised(Pending, 2).id, by="bob", reason="No")
    raised(Rejected, 2)
    raised(Pending, 3)
    clock.advance("1h")
    raised(NotExecuted, 3)
    for amount, error, kind in [(4, NoEffect(), Failed), (5, OSError(), OutcomeUnknown)]:
        approve(gate, raised(Pending, amount))
        shop.fail_before.append(error)
        raised(kind, amount)
    assert len(shop.effects) == 1


def test_outside_a_task_a_function_runs_only_for_a_default_actor(open_gate, shop):
    with refused("no_task"):
        shop.tag(REFUND["order_id"])
    assert shop.effects == []
    gate = open_gate(actor="alice")
    assert Shop(gate).tag("A1") == "new"
    assert [action.actor for action in gate.actions()] == ["alice"]


@sqlite_only
def test_an_object_in_place_of_its_id_is_understood_or_refused_with_a_code(gate, shop, task):
    action, question = task.call("email", EMAIL), task.ask("Which order?")
    assert [each.id for each in gate.questions(task=task)] == [question.id]
    with refused("not_found"):
        gate.approve(action, by="bob", plan_hash=action.plan_hash)
    with refused("invalid_name", "handler's name"):
        gate.on_resume(lambda task, data: None)
