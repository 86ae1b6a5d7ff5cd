"""Reconcilers, resends and retries."""

import asyncio
import threading

import pytest

from signoff import Applied, Conflict, Execution, NoEffect, NotApplied, NotSeen, Stale
from tests.bank import ONE, Bank, did_not_happen, lost, pass_time, send, stall
from tests.support import activate, approve, refused, sql


def test_a_lost_reply_is_settled_by_the_reconciler(gate, task):
    bank = Bank().behind(gate)
    bank.after["a"] = [lost()]
    action = send(gate, task)
    assert (action.state, action.done) == ("outcome_unknown", False)
    gate.tick()
    action = gate.action(action.id)
    assert (action.state, action.code, action.operation_id) == ("succeeded", "reconciled", "op-a")
    assert action.result == {"booked": ["a"]}
    assert len(bank.requests) == 1
    assert gate.recovery() == []


def test_proof_of_no_effect_fails_it_and_trying_again_needs_a_new_approval(gate, task):
    bank = Bank().behind(gate)
    bank.before["a"], bank.answers = [lost()], [NotApplied("voided")]
    action = send(gate, task)
    gate.tick()
    assert gate.action(action.id).state == "failed"
    again = task.retry(action.id)
    assert (again.state, again.previous_id, again.votes) == ("awaiting_approval", action.id, ())
    assert again.idempotency_key != action.idempotency_key


def test_not_seen_is_no_proof_so_it_is_asked_with_backoff_and_then_goes_to_a_person(gate, task, clock):
    bank = Bank().behind(gate)
    bank.before["a"] = [lost()]
    action, start = send(gate, task), clock.now()
    pass_time(gate, clock, 0, 0, 1, 1, 1, 4, 1, 14, 1, 30, 60, 120, 299, 1, 3600)
    (case,) = gate.recovery()
    assert [finding.at.timestamp() - start for finding in case.findings] == [0, 1, 3, 8, 23, 53, 113, 233, 533]
    assert (case.action.state, case.action.code) == ("needs_recovery", "not_settled")
    assert len(bank.requests) == 1
    with refused("not_retriable"):
        task.retry(action.id)


def test_a_request_that_lands_after_it_was_not_seen_is_found_by_the_next_check(gate, task, clock):
    bank = Bank().behind(gate)
    bank.before["a"] = [lost()]
    action = send(gate, task)
    gate.tick()
    bank.commit(5, bank.requests[0])
    pass_time(gate, clock, 1)
    assert gate.action(action.id).state == "succeeded"
    assert bank.booked() == [("a", 5)]


@pytest.mark.parametrize("answer", [OSError("down"), True])
def test_a_broken_reconciler_settles_nothing(gate, task, answer):
    bank = Bank().behind(gate)
    bank.after["a"], bank.answers = [lost()], [answer]
    send(gate, task)
    gate.tick()
    (case,) = gate.recovery()
    assert (case.action.state, [finding.found for finding in case.findings]) == ("outcome_unknown", ["error"])


def test_a_reconciler_that_keeps_taking_its_process_down_ends_with_a_person(gate, task, clock):
    bank = Bank().behind(gate)
    bank.before["a"], bank.answers = [lost()], [SystemExit()] * 18
    action = send(gate, task)
    for _ in range(18):
        with pytest.raises(SystemExit):
            pass_time(gate, clock, 100)
    pass_time(gate, clock, 100)
    assert (gate.action(action.id).state, len(bank.lookups)) == ("needs_recovery", 18)


def test_a_conflict_goes_to_a_person_and_is_not_sent_again(gate, task):
    bank = Bank(dedupes=True).behind(gate, dedupes_for="1h")
    bank.after["a"], bank.answers = [lost()], [Conflict("booked 50, not 5")]
    send(gate, task)
    gate.tick()
    (case,) = gate.recovery()
    assert (case.action.state, case.action.code, len(bank.requests)) == ("needs_recovery", "conflict", 1)
    assert "booked 50, not 5" in case.action.message


def test_with_no_reconciler_and_no_window_it_goes_to_a_person(gate, task):
    bank = Bank().behind(gate, reconciles=False)
    bank.after["a"] = [lost()]
    action = send(gate, task)
    gate.tick()
    assert (gate.action(action.id).code, len(bank.requests)) == ("no_reconciler", 1)


def test_with_no_process_that_has_the_tool_it_goes_to_a_person(gate, task, open_gate, clock):
    Bank().behind(gate).after["a"] = [lost()]
    action, bare = send(gate, task), open_gate()
    pass_time(bare, clock, 299)
    assert gate.action(action.id).state == "outcome_unknown"
    pass_time(bare, clock, 1)
    assert gate.action(action.id).code == "no_process"
    bare.check_again(action.id, by="olga")
    gate.tick()
    assert gate.action(action.id).state == "succeeded"


def test_the_worker_reconciles_in_the_background(gate, task, open_gate):
    bank = Bank().behind(gate)
    bank.after["a"] = [lost()]
    watched = open_gate().action(send(gate, task).id)
    with gate.worker():
        assert watched.wait(timeout=30).state == "succeeded"


@pytest.mark.parametrize("when", ["before", "after"])
def test_a_resend_uses_the_same_key_and_does_not_run_the_preview_again(gate, task, when):
    bank = Bank(dedupes=True).behind(gate, dedupes_for="1h", reconciles=False)
    getattr(bank, when)["a"] = [lost()]
    action = send(gate, task)
    gate.tick()
    assert gate.action(action.id).state == "succeeded"
    assert [(run.idempotency_key, run.attempt) for run in bank.requests] == [
        (action.idempotency_key, 1),
        (action.idempotency_key, 2),
    ]
    assert bank.booked() == [("a", 5)]


def test_the_window_is_counted_from_the_first_attempt(gate, task, clock):
    bank = Bank(dedupes=True).behind(gate, dedupes_for=100, reconciles=False)
    bank.before["a"] = [lost(), lost()]
    action = send(gate, task)
    pass_time(gate, clock, 60, 60)
    assert (gate.action(action.id).state, len(bank.requests)) == ("needs_recovery", 2)


def test_a_resend_that_could_arrive_after_the_window_is_not_made(gate, task, clock):
    bank = Bank(dedupes=True).behind(gate, dedupes_for=100, timeout=20, reconciles=False)
    bank.before["a"] = [lost()]
    action = send(gate, task)
    pass_time(gate, clock, 85)
    assert (gate.action(action.id).state, len(bank.requests)) == ("needs_recovery", 1)


def test_a_window_declared_after_the_plan_was_made_allows_no_resend(gate, task, open_gate):
    bank = Bank().behind(gate)
    bank.before["a"] = [lost()]
    send(gate, task)
    newer = open_gate()
    bank.behind(newer, dedupes_for="1h")
    newer.tick()
    assert (len(bank.lookups), len(bank.requests)) == (1, 1)


def test_resends_are_bounded(gate, task, clock):
    bank = Bank(dedupes=True).behind(gate, dedupes_for="24h")
    bank.before["a"] = [lost()] * 20
    action = send(gate, task)
    pass_time(gate, clock)
    assert (gate.action(action.id).state, len(bank.requests)) == ("needs_recovery", 4)


@pytest.mark.parametrize("change", ["voter", "deadline", "policy"])
def test_a_resend_passes_the_checks_of_consumption_again(gate, task, clock, open_gate, change):
    bank = Bank(dedupes=True).behind(gate, dedupes_for="24h", reconciles=False)
    bank.before["a"] = [lost()]
    action = send(gate, task)
    if change == "voter":
        gate.people.disable("sue")
    elif change == "deadline":
        clock.advance("16m")
    else:
        activate(open_gate(), {"never": [{"name": "stop", "tools": ["credit"]}]})
    gate.tick()
    assert (gate.action(action.id).state, len(bank.requests)) == ("needs_recovery", 1)


def test_a_tool_that_now_reads_the_arguments_differently_does_not_resend(gate, task, open_gate):
    newer, sent = open_gate(), []

    @gate.tool(effects="reversible", version=1, dedupes_for="1h")
    def tag(label: str):
        raise lost()

    @newer.tool(effects="reversible", version=1, dedupes_for="1h", name="tag")
    def _(label: str, everywhere: bool = True):
        sent.append(label)

    action = task.call("tag", {"label": "x"})
    newer.tick()
    assert (gate.action(action.id).state, sent) == ("needs_recovery", [])


@pytest.mark.parametrize("refusal", [Stale("moved"), NoEffect("busy"), NoEffect("busy", retry=True)])
def test_a_refused_resend_says_nothing_about_the_first_attempt(gate, task, refusal):
    bank = Bank(dedupes=True).behind(gate, dedupes_for="1h", reconciles=False)
    bank.before["a"], bank.after["a"] = [None, refusal], [lost()]
    action = send(gate, task)
    gate.tick()
    assert (gate.action(action.id).state, len(bank.requests)) == ("outcome_unknown", 2)
    assert task.call("credit", ONE, key="other").code == "unsettled_twin"


def test_a_resend_that_was_stale_is_not_made_again(gate, task, clock):
    bank = Bank(dedupes=True).behind(gate, dedupes_for="1h", reconciles=False)
    bank.before["a"] = [lost(), Stale("moved")]
    action = send(gate, task)
    pass_time(gate, clock, 0, 1)
    assert (gate.action(action.id).state, len(bank.requests)) == ("needs_recovery", 2)


def test_only_one_process_asks_at_a_time(gate, task, open_gate):
    other = open_gate()
    bank = Bank().behind(gate).behind(other)
    bank.before["a"], bank.answers = [lost()], [other.tick]
    send(gate, task)
    gate.tick()
    assert len(bank.lookups) == 1


def test_proof_of_no_effect_from_before_a_resend_does_not_fail_it(gate, task, open_gate):
    other = open_gate()
    bank = Bank(dedupes=True).behind(gate, dedupes_for="1h").behind(other, dedupes_for="1h")
    bank.before["a"], bank.after["a"] = [lost()], [lost()]
    action = send(gate, task)

    def overtaken():
        other.check_again(action.id, by="olga")
        return NotApplied()

    bank.answers = [overtaken, NotSeen()]
    gate.tick()
    assert (gate.action(action.id).state, bank.booked()) == ("outcome_unknown", [("a", 5)])


def test_a_check_that_a_person_overtakes_does_not_resend(gate, task):
    bank = Bank(dedupes=True).behind(gate, dedupes_for="1h")
    bank.before["a"] = [lost()]
    action = send(gate, task)
    bank.answers = [lambda: did_not_happen(gate, action.id) and NotSeen()]
    gate.tick()
    assert (gate.action(action.id).state, len(bank.requests)) == ("failed", 1)


def test_a_check_that_finds_what_people_have_just_denied_is_raised(gate, task):
    bank = Bank().behind(gate)
    bank.after["a"] = [lost()]
    action = send(gate, task)
    bank.answers = [lambda: did_not_happen(gate, action.id) and None]
    gate.tick()
    (case,) = gate.recovery()
    assert (case.action.state, case.findings[-1].found) == ("succeeded", "contradiction")


def test_a_first_attempt_that_answers_no_effect_during_a_resend_settles_nothing(gate, task, open_gate, clock):
    other = open_gate()
    bank = Bank(dedupes=True).behind(gate, dedupes_for="1h").behind(other, dedupes_for="1h")

    def slow_refusal():
        stall(other, clock)()
        raise NoEffect("refused")

    bank.before["a"], bank.after["a"] = [slow_refusal], [lost()]
    assert send(gate, task).state == "outcome_unknown"
    assert bank.booked() == [("a", 5)]


def test_no_effect_with_retry_is_tried_again_under_the_same_approval(gate, task):
    bank = Bank().behind(gate)
    bank.before["a"] = [NoEffect("busy", retry=True)] * 2
    action = send(gate, task)
    assert (action.state, [run.attempt for run in bank.requests]) == ("succeeded", [1, 2, 3])
    assert {run.idempotency_key for run in bank.requests} == {action.idempotency_key}


@pytest.mark.parametrize(("retry", "requests"), [(True, 4), (False, 1)])
def test_retries_are_bounded(gate, task, retry, requests):
    bank = Bank().behind(gate)
    bank.before["a"] = [NoEffect("busy", retry=retry)] * 10
    assert (send(gate, task).state, len(bank.requests)) == ("failed", requests)


def test_a_retry_passes_the_checks_of_consumption_again(gate, task):
    bank = Bank().behind(gate)

    def busy():
        gate.people.disable("bob")
        raise NoEffect("busy", retry=True)

    bank.before["a"] = [busy]
    assert (send(gate, task).state, bank.booked()) == ("failed", [])


def test_an_executor_given_up_in_the_pause_does_not_retry(gate, task, open_gate, clock, monkeypatch):
    bank, other, advance = Bank().behind(gate), open_gate(), clock.advance
    bank.before["a"] = [NoEffect("busy", retry=True)]
    monkeypatch.setattr(clock, "advance", lambda _: (advance(31), other.tick()))
    assert (send(gate, task).state, bank.booked()) == ("failed", [])


def test_an_operation_id_recorded_before_the_reply_is_lost_reaches_the_reconciler(gate, task):
    @gate.tool(effects="reversible")
    def start(run: Execution):
        run.record_operation("job-7")
        raise lost()

    start.reconcile(lambda run: Applied(f"{run.operation_id} finished"))
    action = task.call("start", {})
    assert action.operation_id == "job-7"
    action = action.wait(timeout=30)
    assert (action.result, action.operation_id) == ("job-7 finished", "job-7")


def test_a_tool_that_answers_after_its_timeout_settles_its_attempt(gate, task):
    bank, release = Bank().behind(gate, timeout=1, reconciles=False), threading.Event()
    bank.after["a"] = [release.wait]
    action = send(gate, task)
    assert (action.state, action.code) == ("outcome_unknown", "timeout")
    release.set()
    action = action.wait(timeout=30)
    assert (action.state, action.code, action.operation_id) == ("succeeded", "late_receipt", "op-a")


def test_a_tool_that_answers_after_its_caller_was_cancelled_settles_its_attempt(gate, task):
    bank, entered, release = Bank().behind(gate, reconciles=False), threading.Event(), threading.Event()
    bank.after["a"] = [lambda: (entered.set(), release.wait())]
    action = approve(gate, task.call("credit", ONE))

    async def cancelled():
        waiting = asyncio.create_task(action.wait_async())
        await asyncio.to_thread(entered.wait)
        waiting.cancel()
        await asyncio.wait([waiting])

    asyncio.run(cancelled())
    action = gate.action(action.id)
    assert (action.state, action.code) == ("outcome_unknown", "interrupted")
    release.set()
    assert action.wait(timeout=5).state == "succeeded"


def test_a_plan_that_was_altered_after_its_first_attempt_is_not_sent_again(gate, task):
    bank = Bank(dedupes=True).behind(gate, dedupes_for="1h", reconciles=False)
    bank.before["a"] = [lost()]
    action = send(gate, task)
    sql(gate, "UPDATE signoff_plans SET envelope = replace(envelope, :old, :new)", old='"amount":5', new='"amount":9')
    gate.tick()
    assert (gate.action(action.id).state, bank.booked()) == ("needs_recovery", [])


def test_a_process_with_another_version_of_the_tool_neither_sends_nor_resends(gate, task, open_gate):
    bank, newer = Bank(dedupes=True).behind(gate, dedupes_for="1h"), open_gate()
    bank.behind(newer, dedupes_for="1h", version=2).before["a"] = [lost()]
    action = approve(gate, task.call("credit", ONE))
    assert newer.action(action.id).wait(timeout=0).state == "approved"
    action.wait(timeout=0)
    newer.tick()
    assert (len(bank.requests), bank.lookups) == (1, [])
