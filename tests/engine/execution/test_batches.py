"""Batches, and the remainders of those that partly complete."""

import sys
from contextlib import contextmanager

import pytest

from signoff import Applied, Execution, NoEffect, Preview, SignoffError, Target
from tests.bank import THREE, Bank, did_not_happen, lost, run, send, stall, states
from tests.support import approve, refused

EACH_ONCE = [("a", 5), ("b", 5), ("c", 5)]


@pytest.fixture
def bank(gate):
    return Bank().behind(gate, batch="items")


@pytest.fixture
def partial(gate, task, bank):
    """a is applied; b and c were refused."""
    bank.before["b"], bank.before["c"] = [NoEffect("frozen")], [NoEffect("frozen")]
    return send(gate, task, THREE)


def accept(gate, action):
    return gate.resolve(action.id, by="olga", outcome="partial", evidence="Good enough.")


def test_an_atomic_batch_is_one_request(gate, task):
    bank = Bank().behind(gate, batch="atomic")
    action = send(gate, task, THREE)
    assert (action.state, action.items, len(bank.requests), bank.booked()) == ("succeeded", (), 1, EACH_ONCE)


def test_each_item_has_its_own_key_version_outcome_and_operation(gate, task, bank):
    bank.book("c", 1)
    bank.before["a"] = [lambda: bank.book("b", 1)]
    action = send(gate, task, THREE)
    assert (action.state, states(action)) == ("partial", ["succeeded", "stale", "succeeded"])
    assert [run.targets[0].version for run in bank.requests] == [0, 0, 1]
    keys = [run.idempotency_key for run in bank.requests]
    assert keys == [item.idempotency_key for item in action.items]
    assert len(set(keys)) == 3
    assert [item.operation_id for item in action.items] == ["op-a", None, "op-c"]
    assert action.result == [{"booked": ["a"]}, None, {"booked": ["c"]}]
    assert "2 of 3 items were applied" in action.message
    assert "Propose the rest" in gate.recovery()[0].advice


def test_an_operation_id_recorded_by_an_item_stays_with_that_item(gate, task):
    @gate.tool(effects="reversible", batch="items")
    def start(run: Execution):
        if run.targets[0].id != 1:
            run.record_operation(f"job-{run.targets[0].id}")
        if run.targets[0].id == 2:
            raise lost()

    start.preview(lambda: Preview("Start", targets=[Target("job", index) for index in range(3)]))
    start.reconcile(lambda run: Applied(run.operation_id))
    action = task.call("start", {}).wait(timeout=30)
    assert [item.operation_id for item in action.items] == ["job-0", None, "job-2"]
    assert (action.result, action.operation_id) == ([None, None, "job-2"], None)


def test_a_batch_in_which_nothing_was_applied_has_failed(gate, task, bank):
    for account in "abc":
        bank.before[account] = [NoEffect("frozen")]
    action = send(gate, task, THREE)
    assert (action.state, gate.recovery(), task.retry(action.id).link) == ("failed", [], "retry")


def test_an_item_is_retried_by_itself(gate, task, bank):
    bank.before["b"] = [NoEffect("busy", retry=True)]
    assert send(gate, task, THREE).state == "succeeded"
    assert [(run.targets[0].id, run.attempt) for run in bank.requests] == [("a", 1), ("b", 1), ("b", 2), ("c", 1)]


@pytest.mark.parametrize("how", [{}, {"reconciles": False, "dedupes_for": "1h"}], ids=["reconciled", "resent"])
def test_after_an_item_in_doubt_the_rest_is_not_sent_but_can_be_proposed(gate, task, how):
    bank = Bank(dedupes=True).behind(gate, batch="items", **how)
    bank.after["b"] = [lost()]
    action = send(gate, task, THREE)
    assert (action.state, states(action)) == ("outcome_unknown", ["succeeded", "unknown", "not_sent"])
    with refused("not_retriable"):
        gate.remainder(action.id, by="olga")
    gate.tick()
    assert states(gate.action(action.id)) == ["succeeded", "succeeded", "not_sent"]
    rest = task.retry(action.id)
    assert (rest.state, rest.link, rest.summary) == ("awaiting_approval", "remainder", "Credit 5 to c")
    assert run(gate, rest).state == "succeeded"
    assert (gate.action(action.id).code, gate.recovery(), bank.booked()) == ("completed", [], EACH_ONCE)


def test_a_batch_stops_when_its_actor_is_disabled(gate, task, bank):
    gate.people.add("alice")
    bank.after["a"] = [lambda: gate.people.disable("alice")]
    action = send(gate, task, THREE)
    assert (action.state, action.code, bank.booked()) == ("partial", "actor_disabled", [("a", 5)])
    assert "alice is disabled" in action.message


def test_a_batch_goes_on_after_a_commit_whose_answer_was_lost(gate, task, bank, monkeypatch):
    write = gate._core.db.write

    @contextmanager
    def unanswered():
        monkeypatch.setattr(gate._core.db, "write", write)
        with write() as session:
            yield session
        raise SignoffError("store_unavailable", "The connection broke.")

    bank.after["a"] = [lambda: monkeypatch.setattr(gate._core.db, "write", unanswered)]
    assert (send(gate, task, THREE).state, bank.booked()) == ("succeeded", EACH_ONCE)


def test_everyone_who_asks_for_the_rest_gets_the_same_remainder(gate, task, partial):
    rest = gate.remainder(partial.id, by="olga")
    assert {gate.remainder(partial.id, by="alice").id, task.retry(partial.id).id} == {rest.id}
    with refused("not_eligible"):
        gate.remainder(partial.id, by="stranger")


def test_a_remainder_covers_only_the_rest_even_if_the_preview_lists_everything(gate, task, bank, partial):
    bank.credit.preview(lambda accounts: Preview("Credit", targets=[Target("account", a, version=0) for a in accounts]))
    assert [target.id for target in task.retry(partial.id).preview.targets] == ["b", "c"]


def test_a_remainder_of_a_remainder_repeats_no_item(gate, task, bank, partial):
    bank.before["c"] = [NoEffect("still frozen")]
    second = run(gate, task.retry(partial.id))
    assert states(second) == ["succeeded", "failed"]
    assert task.call("credit", THREE, key="step-2").code == "unsettled_twin"
    assert run(gate, gate.remainder(partial.id, by="olga")).state == "succeeded"
    assert (bank.booked(), gate.recovery()) == (EACH_ONCE, [])
    assert {gate.action(each.id).code for each in (partial, second)} == {"completed"}


def test_a_remainder_that_lapsed_can_be_asked_for_again(gate, task, bank, partial, clock):
    lapsed = task.retry(partial.id)
    clock.advance("31m")
    rejected = gate.reject(task.retry(lapsed.id).id, by="bob", reason="Not today")
    with refused("not_retriable"):
        task.retry(rejected.id)
    assert run(gate, gate.remainder(partial.id, by="olga")).state == "succeeded"
    assert (bank.booked(), gate.recovery()) == (EACH_ONCE, [])


def test_accepting_a_batch_voids_its_remainder_so_that_a_new_call_cannot_meet_it(gate, task, bank, partial):
    rest = approve(gate, task.retry(partial.id))
    assert (accept(gate, partial).code, gate.recovery()) == ("accepted", [])
    assert rest.wait(timeout=0).state == "stale"
    with refused("not_retriable", "accepted"):
        task.retry(rest.id)
    assert bank.booked() == [("a", 5)]


def test_a_batch_cannot_be_accepted_while_its_remainder_is_in_doubt(gate, task, bank, partial):
    bank.after["b"] = [lost()]
    run(gate, task.retry(partial.id))
    with refused("amendment_open"):
        accept(gate, partial)
    gate.tick()
    accept(gate, partial)
    assert gate.recovery() == []


def test_an_item_recorded_as_partly_applied_is_not_sent_again_and_keeps_the_batch_in_the_queue(gate, task, bank):
    bank.before["b"] = [lost()]
    action = accept(gate, send(gate, task, THREE))
    assert run(gate, task.retry(action.id)).state == "succeeded"
    assert bank.booked() == [("a", 5), ("c", 5)]
    assert "unknown items" in gate.recovery()[0].advice


def test_a_late_receipt_settles_its_item_and_sends_no_more(gate, task, bank, open_gate, clock):
    bank.after["b"] = [stall(open_gate(), clock)]
    assert states(send(gate, task, THREE)) == ["succeeded", "succeeded", "not_sent"]


def test_a_late_receipt_voids_a_remainder_that_would_repeat_its_item(gate, task, bank, open_gate, clock):
    planned = []

    def then(action):
        did_not_happen(gate, action.id)
        planned.append(approve(gate, task.retry(action.id)))

    bank.after["b"] = [stall(open_gate(), clock, then)]
    action = send(gate, task, THREE)
    assert "2 of 3 items were applied" in action.message
    assert planned[0].wait(timeout=0).code == "late_receipt"
    assert run(gate, task.retry(planned[0].id)).state == "succeeded"
    assert bank.booked() == EACH_ONCE
    assert "contradicts" in gate.recovery()[0].advice


def test_a_late_receipt_for_the_last_item_completes_the_batch(gate, task, bank, open_gate, clock):
    bank.after["c"] = [stall(open_gate(), clock, lambda action: did_not_happen(gate, action.id))]
    action = send(gate, task, THREE)
    assert (action.code, states(action)) == ("completed", ["succeeded"] * 3)
    accept(gate, action)
    assert gate.recovery() == []


def test_a_failed_batch_that_a_late_receipt_makes_partial_holds_the_lock_again(gate, task, bank, open_gate, clock):
    bank.after["a"] = [stall(open_gate(), clock, lambda action: did_not_happen(gate, action.id))]
    assert send(gate, task, THREE).state == "partial"
    assert task.call("credit", THREE, key="step-2").code == "unsettled_twin"


def test_a_batch_that_was_sent_again_whole_has_no_remainder(gate, task, bank, open_gate, clock):
    def then(action):
        did_not_happen(gate, action.id)
        run(gate, task.retry(action.id))

    bank.after["a"] = [stall(open_gate(), clock, then)]
    with refused("not_retriable", "asked for again"):
        gate.remainder(send(gate, task, THREE).id, by="olga")


def test_the_work_for_each_item_does_not_grow_with_the_batch(gate, task):
    """Counted in function calls, which a busy machine does not change."""
    calls, at_item = [0], []

    def count(frame, event, arg):
        calls[0] += 1

    @gate.tool(effects="external", batch="items")
    def touch(ids: list[int]):
        at_item.append(calls[0])
        sys.setprofile(count)
        if len(at_item) % 10 == 0:
            raise lost()

    touch.preview(lambda ids: Preview("Touch", targets=[Target("row", id) for id in ids]))
    for size in (20, 10_000):
        try:
            run(gate, task.call("touch", {"ids": list(range(size))}))
        finally:
            sys.setprofile(None)
    assert at_item[19] - at_item[12] < 1.5 * (at_item[9] - at_item[2])
