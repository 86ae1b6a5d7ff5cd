import pytest

from tests.bank import THREE, Bank, lost, pass_time, run, send
from tests.marks import sqlite_only

pytestmark = sqlite_only


@pytest.fixture
def doubt(gate, task):
    """A call whose request was lost, and that has no reconciler."""
    bank = Bank().behind(gate, reconciles=False)
    bank.before["a"].append(lost())
    action = send(gate, task)
    gate.tick()
    return action


def test_the_queue_gives_the_next_step_and_the_case_what_was_sent(person, doubt):
    olga = person("olga")
    queue = olga.open("/recovery")
    assert f"Look for {doubt.idempotency_key} at the provider" in queue.text
    case = olga.open(queue.links[0])
    assert all(words in case.text for words in ("Attempt 1", "the reply was lost", "amount: 5"))
    olga.send(case, "resolve", outcome="succeeded", evidence="Line 7", result='{"id": 9007199254740993}')
    assert doubt.wait(timeout=0).result == {"id": 9007199254740993}
    assert "Nothing needs recovery" in olga.open("/recovery").text


def test_it_did_not_happen_takes_both_seats(person, gate, doubt):
    url, bob = f"/recovery/{doubt.id}", person("bob")
    assert 'value="succeeded"' not in bob.open(url).html
    assert bob.insist(url, "resolve", outcome="succeeded", evidence="I think so").status == 403
    page = bob.send(url, "resolve", outcome="failed", evidence="Not in the statement")
    assert "That needs the word of: supervisor" in page.text
    assert (page.steps, gate.action(doubt.id).state) == (set(), "needs_recovery")
    person("sue").send(url, "resolve", outcome="failed", evidence="Nor can I find it")
    assert gate.action(doubt.id).state == "failed"


def test_a_refused_form_keeps_the_evidence_and_an_abandoned_call_can_still_be_settled(person, gate, doubt):
    url, olga = f"/recovery/{doubt.id}", person("olga")
    page = olga.send(url, "resolve", outcome="succeeded", evidence="A long account", result="{broken")
    assert page.status == 400
    assert "A long account" in page.text
    page = olga.send(page, "resolve", outcome="abandoned", evidence="The provider is gone")
    assert gate.action(doubt.id).state == "abandoned"
    olga.send(page, "resolve", outcome="succeeded", evidence="It turned up")
    assert gate.action(doubt.id).state == "succeeded"


def test_saying_partial_twice_does_not_accept_it(person, gate, doubt):
    olga = person("olga")
    page, other_tab = (olga.open(f"/recovery/{doubt.id}") for _ in range(2))
    olga.send(page, "resolve", outcome="partial", evidence="Half of it")
    again = olga.send(other_tab, "resolve", outcome="partial", evidence="Half of it")
    assert (again.status, len(gate.recovery())) == (409, 1)
    olga.send(again, "accept", evidence="The customer agrees")
    assert not gate.recovery()


def test_checking_again_asks_the_provider(person, gate, task, clock):
    bank = Bank().behind(gate)
    bank.before["a"].append(lost())
    action, olga = send(gate, task), person("olga")
    assert "Signoff is still checking" in olga.open("/recovery").text
    pass_time(gate, clock)
    assert "no trace of it, which is no proof" in olga.open(f"/recovery/{action.id}").text
    bank.book("a", 5, action.idempotency_key)
    assert "it took effect" in olga.send(f"/recovery/{action.id}", "check").text
    assert gate.action(action.id).state == "succeeded"


@pytest.mark.parametrize(("step", "balances"), [("remainder", [5, 5, 5]), ("compensate", [0, 0, 0])])
def test_a_partial_batch_is_finished_or_undone_by_a_new_request(person, gate, task, step, balances):
    bank = Bank().behind(gate, batch="items", no_effect=PermissionError)
    bank.before["b"].append(PermissionError("locked"))
    action = send(gate, task, THREE)
    landed = person("olga").send(f"/recovery/{action.id}", step)
    request = gate.action(landed.path.removeprefix("/actions/"))
    assert (request.link is not None, request.actor, request.state) == (True, "olga", "awaiting_approval")
    run(gate, request)
    assert [bank.read(account)[1] for account in "abc"] == balances
