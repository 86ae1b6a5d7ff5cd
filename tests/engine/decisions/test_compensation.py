"""Undoing an action is an action of its own."""

import pytest

from signoff import Applied, Execution, NoEffect, Preview, Target
from tests.bank import ONE, THREE, Bank, did_not_happen, lost, run, send, stall, states
from tests.support import EMAIL, activate, approve, refused


def undo(gate, action):
    return gate.compensate(action.id, by="olga")


def balances(bank):
    return [bank.read(account)[1] for account in "abc"]


def test_a_compensation_is_a_linked_action_with_its_own_preview_and_approval(gate, task):
    bank = Bank().behind(gate)
    action = send(gate, task)
    back = undo(gate, action)
    assert (back.state, back.tool, back.tier, back.votes) == ("awaiting_approval", "credit.undo", "L3", ())
    assert (back.link, back.previous_id, back.summary) == ("compensation", action.id, "Undo: Credit 5 to a")
    assert back.preview.targets == (Target("account", "a", version=1, before=5, after=0),)
    gate.tick()
    assert bank.booked() == [("a", 5)]
    assert undo(gate, action).id == back.id
    assert run(gate, back).state == "succeeded"
    assert bank.requests[-1].original == {"booked": ["a"]}
    assert undo(gate, action).id == back.id
    assert bank.booked() == [("a", 5), ("a", -5)]
    assert "since been undone" in task.call("credit", ONE, key="step-1").message


def test_a_compensation_is_under_its_own_policy(gate, task, open_gate):
    Bank().behind(gate)
    activate(open_gate(), {"never": [{"name": "no-undo", "tools": ["credit.undo"]}]})
    assert undo(gate, send(gate, task)).code == "never"


def test_only_people_close_to_the_action_may_ask_and_no_agent(gate, task):
    Bank().behind(gate)
    action = send(gate, task)
    with refused("not_eligible"):
        gate.compensate(action.id, by="stranger")
    assert task.call("credit.undo", ONE).code == "unknown_tool"


def test_only_what_took_effect_and_disclosed_a_way_back_can_be_undone(gate, task, shop):
    Bank().behind(gate).after["a"] = [lost()]
    with refused("not_compensable", "outcome_unknown"):
        undo(gate, send(gate, task))
    with refused("not_compensable", "disclosed"):
        undo(gate, run(gate, task.call("email", EMAIL)))


def test_a_change_during_the_wait_makes_it_stale(gate, task):
    bank = Bank().behind(gate)
    back = undo(gate, send(gate, task))
    bank.book("a", 1)
    assert (run(gate, back).state, bank.booked()) == ("stale", [("a", 5), ("a", 1)])


def test_the_version_that_the_provider_reported_shows_a_change_that_left_the_value_alone(gate, task):
    bank = Bank().behind(gate)
    action = send(gate, task)
    bank.book("a", 0)
    back = undo(gate, action)
    assert (back.state, back.code) == ("denied", "target_changed")
    assert "someone has changed account a" in back.message


@pytest.mark.parametrize("by", ["version", "value", "nothing"])
@pytest.mark.parametrize("changed", [False, True])
def test_a_change_since_is_told_by_version_or_value_or_the_card_says_that_it_cannot_be(gate, task, by, changed):
    row = {"level": 1, "version": 1}

    @gate.tool(effects="shared")
    def raise_level():
        row.update(level=2, version=2)
        return Applied(versions={7: 2} if by == "version" else None)

    @raise_level.preview
    def _():
        values = {"before": row["level"], "after": 2} if by == "value" else {}
        return Preview(f"Raise from {row['level']}", targets=[Target("row", 7, version=row["version"], **values)])

    raise_level.compensate(lambda: None)
    action = run(gate, task.call("raise_level", {}))
    if changed:
        row.update(level=3, version=3)
    back = undo(gate, action)
    if changed and by != "nothing":
        assert back.code == "target_changed"
    else:
        assert (back.state, back.summary) == ("awaiting_approval", "Undo: Raise from 1")
        assert ("changes since" in back.preview.evidence) == (by == "nothing")


def test_a_compensation_may_have_its_own_preview(gate, task):
    bank = Bank().behind(gate)

    @bank.debit.preview
    def _(run: Execution):
        return Preview(f"Reverse {run.original['booked']}", targets=[Target("account", "a", before=5)])

    assert undo(gate, send(gate, task)).summary == "Reverse ['a']"


def test_a_target_that_is_gone_is_not_passed_over(gate, task):
    bank = Bank().behind(gate)
    bank.debit.preview(lambda: Preview("Reverse", targets=[Target("account", "a", version=1)]))
    assert "account b is no longer" in undo(gate, send(gate, task, THREE)).message


def test_the_undo_window_binds_both_asking_and_sending(gate, task, clock):
    bank = Bank().behind(gate, undo_within="10m")
    action = send(gate, task)
    assert action.undo_until.timestamp() == clock.now() + 600
    clock.advance("9m")
    back = approve(gate, undo(gate, action))
    clock.advance("1m")
    assert back.wait(timeout=0).state == "expired"
    with refused("undo_window_closed"):
        undo(gate, action)
    assert bank.booked() == [("a", 5)]


def test_a_compensation_in_doubt_is_reconciled_and_not_proposed_twice(gate, task):
    bank = Bank().behind(gate)
    bank.after["a"] = [None, lost()]
    action = send(gate, task)
    back = run(gate, undo(gate, action))
    assert (back.state, undo(gate, action).id) == ("outcome_unknown", back.id)
    assert gate.action(action.id).code is None
    gate.tick()
    assert (gate.action(action.id).code, bank.booked()) == ("compensated", [("a", 5), ("a", -5)])


def test_a_compensation_that_failed_can_be_asked_for_again(gate, task):
    bank = Bank().behind(gate)
    bank.before["a"] = [None, NoEffect("closed today")]
    action = send(gate, task)
    assert run(gate, undo(gate, action)).state == "failed"
    assert run(gate, undo(gate, action)).state == "succeeded"


@pytest.fixture
def bank(gate):
    return Bank().behind(gate, batch="items", undo_within="1h")


@pytest.fixture
def partial(gate, task, bank):
    bank.before["b"] = [NoEffect("frozen")]
    return send(gate, task, THREE)


def test_it_covers_only_the_items_that_were_applied(gate, bank, partial):
    back = undo(gate, partial)
    assert (back.summary, back.preview.amount.amount) == (
        "Undo: Credit accounts (2 of its 3 targets: account a, account c)",
        10,
    )
    run(gate, back)
    assert [sent.original for sent in bank.requests[3:]] == [{"booked": ["a"]}, {"booked": ["c"]}]
    assert (balances(bank), gate.action(partial.id).code, gate.recovery()) == ([0, 0, 0], "compensated", [])
    with refused("not_retriable"):
        gate.remainder(partial.id, by="olga")


def test_a_batch_is_undone_together_with_its_remainder(gate, task, bank, partial):
    rest = run(gate, task.retry(partial.id))
    back = undo(gate, rest)
    assert undo(gate, partial).id == back.id
    run(gate, back)
    assert (balances(bank), gate.action(rest.id).code) == ([0, 0, 0], "compensated")


def test_a_remainder_and_a_compensation_are_never_under_way_together(gate, task, partial):
    rest = task.retry(partial.id)
    with refused("amendment_open"):
        undo(gate, partial)
    gate.revoke(rest.id, by="alice", reason="Undo it instead")
    undo(gate, partial)
    with refused("not_retriable", "compensation"):
        gate.remainder(partial.id, by="olga")


def test_a_compensation_that_partly_fails_has_a_remainder_of_its_own(gate, bank, partial):
    bank.before["a"] = [NoEffect("frozen")]
    back = run(gate, undo(gate, partial))
    assert (states(back), undo(gate, partial).id, len(gate.recovery())) == (["failed", "succeeded"], back.id, 2)
    assert run(gate, gate.remainder(back.id, by="olga")).state == "succeeded"
    assert bank.requests[-1].original == {"booked": ["a"]}
    assert (balances(bank), gate.action(partial.id).code, gate.recovery()) == ([0, 0, 0], "compensated", [])


def test_the_rest_of_a_compensation_minds_changes_and_the_undo_window(gate, bank, partial, clock):
    bank.before["a"] = [NoEffect("frozen")]
    back = run(gate, undo(gate, partial))
    bank.book("a", 0)
    assert gate.remainder(back.id, by="olga").code == "target_changed"
    clock.advance("1h")
    with refused("undo_window_closed"):
        gate.remainder(back.id, by="olga")


@pytest.mark.parametrize("sent", [False, True])
def test_an_item_that_a_late_receipt_adds_is_undone_too_and_none_twice(gate, task, bank, open_gate, clock, sent):
    def then(action):
        did_not_happen(gate, action.id)
        (run if sent else approve)(gate, undo(gate, action))

    bank.after["b"] = [stall(open_gate(), clock, then)]
    action = send(gate, task, THREE)
    assert "undone" not in action.message
    run(gate, undo(gate, action))
    assert bank.booked() == [("a", 5), ("b", 5), ("a", -5), ("b", -5)]
