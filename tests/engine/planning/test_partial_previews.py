"""A remainder or a partial undo shows its own facts, although its preview speaks of the whole call."""

from decimal import Decimal

import pytest

from signoff import Execution, Money, NoEffect, Preview, Target
from signoff.engine.planning import partial_previews, write_plan
from tests.support import approve


def declare(gate, price, effects="money"):
    closed = {"bo"}

    @gate.tool(effects=effects, batch="items")
    def pay(people: list[str], amounts: list[int], run: Execution):
        """Pay people."""
        if run.targets[0].id in closed:
            closed.clear()
            raise NoEffect("closed")

    @pay.preview
    def _(people, amounts):
        targets = [Target("person", name) for name in sorted(people)]
        total = Money(price(amounts), "USD")
        return Preview(f"Pay {len(people)} people, {total}", targets=targets, amount=total)

    pay.compensate(lambda: None)


def partial(gate, task):
    action = approve(gate, task.call("pay", {"people": ["bo", "cy", "al"], "amounts": [50, 100, 150]})).wait(0)
    assert action.state == "partial"
    return action


def test_the_rest_has_its_own_summary_and_amount(gate, task):
    declare(gate, sum)
    rest = gate.remainder(partial(gate, task).id, by="olga")
    assert (rest.summary, rest.preview.amount) == ("Pay people (1 of its 3 targets: person bo)", Money(50, "USD"))
    assert approve(gate, rest).wait(0).state == "succeeded"


def test_so_has_a_partial_undo(gate, task):
    declare(gate, sum)
    undo = gate.compensate(partial(gate, task).id, by="olga")
    assert undo.summary == "Undo: Pay people (2 of its 3 targets: person al, person cy)"
    assert undo.preview.amount.amount == Decimal(250)
    assert approve(gate, undo).wait(0).state == "succeeded"


@pytest.mark.parametrize("effects", ["money", "external"])
def test_an_amount_that_does_not_add_up_is_not_known_and_the_rest_still_moves_money(gate, task, effects):
    declare(gate, lambda _: 300, effects)
    rest = gate.remainder(partial(gate, task).id, by="olga")
    assert (rest.tier, rest.preview.amount) == ("L3", None) and "300" not in rest.summary
    assert rest.preview.evidence["amount"] == "Not known for these targets. The whole call was for 300 USD."
    assert approve(gate, rest).wait(0).state == "succeeded"


def test_a_waiting_plan_that_was_not_narrowed_is_checked_as_it_was_made(gate, task, monkeypatch):
    async def as_read(core, io, draft, run, read, whole):
        return read

    def unmarked(draft, head, hidden=write_plan._hidden):
        found = hidden(draft, head)
        del head["amends"]["narrowed"]
        return found

    declare(gate, sum)
    batch = partial(gate, task)
    with monkeypatch.context() as earlier:
        earlier.setattr(partial_previews, "narrow", as_read)
        earlier.setattr(write_plan, "_hidden", unmarked)
        rest = gate.remainder(batch.id, by="olga")
    assert rest.summary == "Pay 3 people, 300 USD"
    assert approve(gate, rest).wait(0).state == "succeeded"
