"""The recovery queue, people's resolutions, and receipts that come late."""

import pytest

from signoff import NoEffect
from tests.bank import ONE, Bank, did_not_happen, lost, pass_time, send, stall
from tests.support import approve, hold_outbox, outbox, refused


@pytest.fixture
def bank(gate):
    return Bank().behind(gate)


@pytest.fixture
def stuck(gate, task, bank, clock, monkeypatch):
    hold_outbox(monkeypatch)
    bank.before["a"] = [lost()]
    action = send(gate, task)
    pass_time(gate, clock)
    return gate.action(action.id)


def record(gate, action, outcome, **more):
    if outcome == "failed":
        return did_not_happen(gate, action.id)
    return gate.resolve(action.id, by="olga", outcome=outcome, evidence="Statement, line 12.", **more)


def test_the_queue_shows_what_was_sent_what_came_back_what_was_found_and_what_to_do(gate, stuck):
    (case,) = gate.recovery()
    (attempt,) = case.attempts
    assert (case.action.args, attempt.idempotency_key) == (ONE, stuck.idempotency_key)
    assert (attempt.outcome, attempt.detail) == ("unknown", "ConnectionError: the reply was lost")
    assert [finding.found for finding in case.findings] == ["not_seen"] * 9
    assert f"Look for {stuck.idempotency_key} at the provider" in case.advice
    assert [action.id for action in gate.inbox(by="olga")] == [stuck.id]
    assert outbox(gate)[-1].kind == "action.needs_recovery"
    assert gate.recovery(tenant="another") == []


def test_an_operator_records_that_it_happened(gate, task, stuck):
    record(gate, stuck, "succeeded", result={"line": 12})
    replayed = task.call("credit", ONE, key="step-1")
    assert (replayed.state, replayed.code, replayed.result) == ("succeeded", "resolved", {"line": 12})
    assert gate.recovery() == []


@pytest.mark.parametrize("outcome", ["succeeded", "partial", "abandoned"])
def test_only_an_operator_resolves(gate, stuck, outcome):
    with refused("not_eligible"):
        gate.resolve(stuck.id, by="bob", outcome=outcome, evidence="Seen.")


def test_a_resolution_needs_evidence_and_a_known_outcome(gate, stuck):
    with refused("evidence_required"):
        gate.resolve(stuck.id, by="olga", outcome="succeeded", evidence=" ")
    with refused("invalid_outcome", "succeeded"):
        gate.resolve(stuck.id, by="olga", outcome="suceeded", evidence="Seen.")


def test_that_it_did_not_happen_takes_the_original_quorum(gate, task, stuck):
    for person in ("olga", "bob", "bob"):
        assert gate.resolve(stuck.id, by=person, outcome="failed", evidence="Not there.").state == "needs_recovery"
    for person in ("alice", "stranger"):
        with refused("not_eligible"):
            gate.resolve(stuck.id, by=person, outcome="failed", evidence="Not there.")
    assert task.call("credit", ONE, key="step-2").code == "unsettled_twin"
    assert ([action.id for action in gate.inbox(by="sue")], gate.inbox(by="bob")) == ([stuck.id], [])
    assert gate.resolve(stuck.id, by="sue", outcome="failed", evidence="Agreed.").state == "failed"
    assert task.retry(stuck.id).state == "awaiting_approval"


def test_where_the_policy_approved_an_operator_or_the_actor_says_that_it_did_not_happen(gate, task):
    Bank().behind(gate, effects="reversible").before["a"] = [lost()]
    action = task.call("credit", ONE)
    with refused("not_eligible"):
        gate.resolve(action.id, by="bob", outcome="failed", evidence="Not there.")
    assert gate.resolve(action.id, by="alice", outcome="failed", evidence="Not there.").state == "failed"


def test_a_claim_that_it_did_not_happen_stops_resends(gate, task, clock):
    bank = Bank(dedupes=True).behind(gate, dedupes_for="1h")
    bank.before["a"] = [lost()]
    action = send(gate, task)
    gate.resolve(action.id, by="bob", outcome="failed", evidence="Not there.")
    assert gate.check_again(action.id, by="olga").state == "needs_recovery"
    pass_time(gate, clock)
    assert (len(bank.lookups), len(bank.requests)) == (1, 1)


def test_a_claim_about_an_abandoned_action_reaches_the_other_seat(gate, stuck):
    record(gate, stuck, "abandoned")
    assert gate.recovery() == []
    gate.resolve(stuck.id, by="bob", outcome="failed", evidence="Not there.")
    assert [action.id for action in gate.inbox(by="sue")] == [stuck.id]
    assert outbox(gate)[-1].kind == "resolution.claimed"
    assert gate.resolve(stuck.id, by="sue", outcome="failed", evidence="Agreed.").state == "failed"
    assert gate.recovery() == []


def test_checking_again_finds_what_has_landed_since(gate, stuck, bank):
    assert gate.check_again(stuck.id, by="olga").state == "needs_recovery"
    bank.commit(5, bank.requests[0])
    with refused("not_eligible"):
        gate.check_again(stuck.id, by="stranger")
    assert gate.check_again(stuck.id, by="olga").state == "succeeded"
    with refused("not_in_doubt"):
        gate.check_again(stuck.id, by="olga")


@pytest.mark.parametrize("outcome", ["failed", "partial", "abandoned"])
def test_a_known_outcome_cannot_be_resolved_away(gate, task, bank, outcome):
    action = send(gate, task)
    with refused("not_in_doubt"):
        gate.resolve(action.id, by="olga", outcome=outcome, evidence="I think so.")


@pytest.mark.parametrize("meanwhile", ["needs_recovery", "abandoned", "outcome_unknown"])
@pytest.mark.parametrize("applied", [True, False])
def test_a_late_receipt_settles_what_is_in_doubt(gate, task, open_gate, clock, meanwhile, applied):
    bank, other = Bank().behind(gate, reconciles=meanwhile == "outcome_unknown"), open_gate()

    def then(action):
        assert (record(other, action, meanwhile) if meanwhile == "abandoned" else action).state == meanwhile
        if not applied:
            raise NoEffect("refused")

    bank.before["a"] = [stall(other, clock, then)]
    action = send(gate, task)
    assert (action.state, action.code) == ("succeeded" if applied else "failed", "late_receipt")
    assert gate.recovery() == []
    assert task.call("credit", ONE, key="step-2").state == "awaiting_approval"


@pytest.mark.parametrize(
    ("recorded", "applied", "state", "raised"),
    [
        ("succeeded", True, "succeeded", False),
        ("failed", False, "failed", False),
        ("failed", True, "succeeded", True),
        ("succeeded", False, "succeeded", True),
        ("partial", True, "partial", True),
        ("partial", False, "partial", True),
    ],
)
def test_a_late_receipt_is_held_against_what_people_recorded(
    gate, task, bank, open_gate, clock, recorded, applied, state, raised
):
    def then(action):
        record(gate, action, recorded)
        if not applied:
            raise NoEffect("refused")

    bank.before["a"] = [stall(open_gate(), clock, then)]
    action = send(gate, task)
    assert action.state == state
    assert ("receipt.contradicts" in [event.kind for event in outbox(gate)]) == raised
    if applied:
        assert (action.result, action.operation_id) == ({"booked": ["a"]}, "op-a")
    if raised:
        (case,) = gate.recovery()
        assert "contradicts" in case.advice
        record(gate, action, state)
    assert len(gate.recovery()) == ((recorded, applied) == ("partial", False))


def test_a_late_receipt_makes_the_approved_repeat_stale(gate, task, open_gate, clock):
    bank, repeats = Bank().behind(gate), []
    # The versions stand still, so that only the effect lock can tell.
    bank.read = lambda account: (0, 0)

    def then(action):
        did_not_happen(gate, action.id)
        repeats.append(approve(gate, task.retry(action.id)))

    bank.after["a"] = [stall(open_gate(), clock, then)]
    send(gate, task)
    repeat = repeats[0].wait(timeout=0)
    assert (repeat.state, repeat.code, bank.booked()) == ("stale", "twin_applied", [("a", 5)])


def test_a_late_error_settles_nothing(gate, task, bank, open_gate, clock):
    def then(action):
        raise lost()

    bank.after["a"] = [stall(open_gate(), clock, then)]
    assert send(gate, task).state == "outcome_unknown"
    assert gate.recovery()[0].findings[-1].found == "late_receipt"
