"""What the agent and the operator are told of steps, takeovers and partial batches."""

import threading

import pytest

from signoff import Secret
from signoff.engine.maintenance import erase
from signoff.engine.operations import results
from signoff.engine.queries import allowed_steps, queues, snapshots, task_state
from signoff.views.caller import Caller
from signoff.views.cards.card import card, case_card
from signoff.views.reports import TaskState
from tests.bank import THREE, Bank, lost, run, send
from tests.marks import sqlite_only
from tests.support import EMAIL, activate, approve, chain, refused
from tests.views.cards.test_card import screen

pytestmark = sqlite_only


def case_of(gate, action):
    with gate._core.db.read() as session:
        return snapshots.case(gate._core, queues.history(session, action.id))


def test_a_brief_says_who_was_mailed_and_what_came_back_and_masks_secrets(gate, shop, task):
    @gate.tool(effects={"reversible"})
    def connect(host: str, password: Secret) -> str:
        return f"in with {password}"

    lease = task.take_over(by="olga")
    run(gate, lease.call("email", EMAIL))
    lease.call("connect", {"host": "db1", "password": "hunter2-hunter2"})
    brief = lease.hand_back()
    assert "Arguments: to: li@example.com · body: Hello; Result: sent" in brief.message
    assert "host: db1" in brief.actions[1].arguments
    assert "hunter2" not in brief.message


def test_a_token_for_other_tools_gets_no_arguments_or_results(gate, shop, task):
    run(gate, task.call("email", EMAIL))
    task.call("tag", {"order_id": "A2"})
    task.take_over(by="olga").hand_back()
    gate.tokens.create(agent="helper", tools=["tag"])
    (token,) = gate.tokens.list()
    state = results.view(gate._core, Caller.of(token), TaskState, task_state.read(gate._core, task._ref))
    assert [step.arguments for step in state.brief.steps] == [None, "order_id: A2 · label: new"]
    assert "li@example.com" not in state.brief.message


def test_erasing_an_action_takes_its_arguments_out_of_briefs_and_escalations(gate, open_gate, shop, task, clock):
    activate(open_gate(), {"retention": {"L2": "1d"}})
    child = task.child("sub")
    lease = task.take_over(by="olga")
    run(gate, lease.call("email", EMAIL))
    lease.hand_back()
    asked = task.escalate("Stuck")
    assert "li@example.com" in asked.steps[0].arguments
    assert "li@example.com" in child.brief.message
    clock.advance("2d")
    erase.prune(gate._core)
    kept = [task.brief.message, child.brief.message, str(gate.question(asked.id).steps)]
    assert "li@example.com" not in str([*kept, *(event.payload for event in chain(gate))])


def test_a_hand_back_waits_for_the_holders_running_call(gate, task):
    started, go_on = threading.Event(), threading.Event()

    @gate.tool(effects={"reversible"})
    def slow() -> str:
        started.set()
        go_on.wait(30)
        return "finished"

    lease = task.take_over(by="olga")
    calling = threading.Thread(target=lease.call, args=("slow", {}))
    calling.start()
    try:
        assert started.wait(30)
        with refused("draining", "olga is still running"):
            lease.hand_back(timeout=0)
        assert not lease.drain(0)
        threading.Timer(0.1, go_on.set).start()
        (step,) = lease.hand_back(timeout=30).actions
    finally:
        go_on.set()
        calling.join()
    assert (step.state, step.result) == ("succeeded", "finished")


@pytest.mark.parametrize("answered_while_held", [True, False])
def test_a_takeover_leaves_a_models_question_open(gate, task, answered_while_held):
    gate.add_asking_tools()
    call = task.call("ask_person", {"question": "Which order?"})
    lease = task.take_over(by="olga")
    if not answered_while_held:
        assert not lease.hand_back().needs_approval_again
    gate.answer(call.questions[0].id, by="alice", answer="A1")
    assert call.wait(0).result == {"answer": "A1", "by": "alice"}


def test_a_models_question_ends_with_its_task_and_its_escalation_with_the_takeover_that_answers_it(gate, task):
    gate.add_asking_tools()
    asked = task.call("ask_person", {"question": "Which order?"})
    raised = task.call("escalate", {"reason": "Stuck", "category": "authority"})
    task.take_over(by="sue")
    assert (asked.wait(0).state, raised.wait(0).code) == ("needs_input", "human_in_control")
    task.close(by="sue")
    assert asked.wait(0).state == "cancelled"


@pytest.fixture
def bank(gate):
    bank = Bank().behind(gate, batch="items", no_effect=PermissionError)
    bank.before["b"].append(PermissionError("locked"))
    return bank


def test_a_finished_batch_says_who_finished_it(gate, task, bank):
    batch = send(gate, task, THREE)
    assert "The rest can be requested" in batch.message
    rest = gate.remainder(batch.id, by="olga")
    assert f"The rest has been requested already, as {rest.id}" in gate.action(batch.id).message
    run(gate, rest)
    done = gate.action(batch.id)
    for text in (" ".join(screen(card(done)).replace("│", " ").split()), done.message):
        assert "Partly done" not in text
        assert f"{rest.id}, which olga asked for" in text


def test_an_undo_under_way_is_on_the_case_and_ends_when_the_batch_is_accepted(gate, task, bank):
    batch = send(gate, task, THREE)
    undo = gate.compensate(batch.id, by="olga")
    case = case_of(gate, batch)
    assert [(each.action_id, each.purpose, each.by) for each in case.follow_ups] == [
        (undo.id, "compensation", "person:olga")
    ]
    assert undo.id in case.advice
    assert "olga asked to undo it" in screen(case_card(case))
    assert "can be requested" not in case.action.message
    assert allowed_steps.on_outcome(gate._core, gate._core.load(batch.id), "olga") == {"accept"}

    gate.resolve(batch.id, by="olga", outcome="partial", evidence="b is closed")
    accepted = gate.action(batch.id)
    assert (gate.action(undo.id).state, gate.inbox("bob")) == ("cancelled", [])
    assert str(card(accepted).status) == "Accepted as it stands"
    assert (
        "olga accepted it as it stands: b is closed. Do not repeat the whole call. Do not request the rest"
        in accepted.message
    )


def test_a_batch_is_not_accepted_while_its_undo_is_in_doubt(gate, task, bank):
    batch = send(gate, task, THREE)
    bank.before["a"].append(lost())
    assert run(gate, gate.compensate(batch.id, by="olga")).state == "outcome_unknown"
    with refused("amendment_open", "Its compensation"):
        gate.resolve(batch.id, by="olga", outcome="partial", evidence="Enough")


def test_the_rest_can_be_requested_again_once_an_undo_has_expired(gate, task, bank, clock):
    batch = send(gate, task, THREE)
    gate.compensate(batch.id, by="olga")
    clock.advance("2d")
    assert "The rest can be requested" in gate.action(batch.id).message
    assert approve(gate, task.retry(batch.id)).wait(0).state == "succeeded"


@pytest.mark.parametrize("batch", [None, "items"])
def test_the_agent_is_not_told_to_request_a_rest_that_nobody_can_name(gate, task, batch):
    Bank().behind(gate, reconciles=False, batch=batch).before["c" if batch else "a"].append(lost())
    action = gate.resolve(send(gate, task, THREE).id, by="olga", outcome="partial", evidence="Half of it")
    assert "Do not request the rest" in action.message
    with refused("not_retriable"):
        task.retry(action.id)
