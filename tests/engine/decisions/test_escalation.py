"""Escalation to a role, and an approver's request for evidence."""

import pytest

from signoff import Secret
from tests.stored import everything_stored
from tests.support import EMAIL, REFUND, approve, chain, outbox, refused

GRANT = {"tool": "grant", "args": {"user": "li"}}


@pytest.fixture
def granted(gate):
    granted = []
    gate.people.add("ada", roles={"admin"})

    @gate.tool(effects={"shared"}, requires_role="admin")
    def grant(user: str, token: Secret[str] = "") -> None:
        """Give a user access."""
        granted.append((user, token))

    return granted


def test_an_escalation_carries_its_reason_evidence_candidates_and_finished_steps(gate, task, shop):
    task.call("lookup", {"order_id": "A1"})
    done = task.call("tag", {"order_id": "A1"}, key="tag")
    task.call("email", EMAIL)
    candidates = [{"tool": "tag", "args": {"order_id": "A2"}}]
    up = task.escalate("Two records disagree", category="conflict", evidence={"paid": 1}, candidates=candidates)
    assert (up.kind, up.to, up.category, up.evidence) == ("escalation", "supervisor", "conflict", {"paid": 1})
    assert up.candidates == ({"tool": "tag", "args": {"order_id": "A2", "label": "new"}},)
    assert [(step.action_id, step.key, step.state) for step in up.steps] == [(done.id, "tag", "succeeded")]
    for outsider in ("alice", "bob"):
        with refused("not_eligible", "supervisor"):
            gate.answer(up.id, by=outsider, answer="Fine")
    gate.answer(up.id, by="sue", answer="Trust the bank. Go ahead and refund.")
    assert up.wait().answer == "Trust the bank. Go ahead and refund."
    assert task.call("refund", REFUND).state == "awaiting_approval"


def test_a_bad_escalation_is_refused_and_one_to_an_empty_role_says_so_at_once(gate, task, shop):
    for options in [
        {"category": "athority"},
        {"candidates": ["refund"]},
        {"candidates": [{"tool": "refund", "args": {}}]},
    ]:
        with refused("invalid_question"):
            task.escalate("Help", **options)
    up = task.escalate("Help", to="legal", candidates=None)
    assert up.code == "nobody_has_role"
    assert "enrol" in up.message


def test_passing_it_higher_changes_who_may_conclude_and_keeps_the_deadline(gate, task, granted):
    up = task.escalate("Beyond me", to="approver")
    with refused("nobody_has_role"):
        gate.pass_on(up.id, by="bob", to="legal", note="Yours")
    passed = gate.pass_on(up.id, by="bob", to="admin", note="Beyond me too")
    assert (passed.to, passed.expires_at) == ("admin", up.expires_at)
    assert passed.passed == ({"by": "bob", "to": "admin", "note": "Beyond me too"},)
    assert outbox(gate)[-1].kind == "question.passed"
    with refused("not_eligible"):
        gate.answer(up.id, by="bob", answer="Fine after all")
    assert gate.answer(up.id, by="ada", answer="No").state == "answered"
    with refused("not_an_escalation"):
        gate.pass_on(task.ask("Which?").id, by="alice", to="admin", note="Yours")


def test_someone_to_whom_it_is_escalated_may_take_over(gate, task, shop):
    with refused("not_eligible"):
        task.take_over(by="sue")
    up = task.escalate("anomaly")
    task.take_over(by="sue")
    ended = up.wait()
    assert (ended.state, ended.code, task.status) == ("answered", "taken_over", "human_in_control")
    assert "Stop and wait" in ended.message
    with refused("human_in_control"):
        task.escalate("Again")


def test_an_actor_who_lacks_a_role_is_offered_an_escalation_and_nothing_to_confirm(gate, task, granted):
    denied = task.call("grant", {"user": "li"})
    assert (denied.state, denied.code, denied.plan_hash) == ("denied", "missing_role", None)
    assert "Escalate" in denied.message
    assert gate.inbox("alice") == gate.inbox("bob") == []
    with refused("already_decided"):
        gate.approve(denied.id, by="alice", plan_hash="")
    up = task.escalate("authority", to="admin", candidates=[GRANT])
    gate.answer(up.id, by="ada", answer="Approved, go ahead")
    assert task.call("grant", {"user": "li"}).code == "missing_role"
    assert granted == []


def test_an_adopted_candidate_is_the_persons_own_call_and_needs_its_own_approval(gate, open_gate, task, granted):
    other = {"tool": "grant", "args": {"user": "wu"}}
    up, inbox = task.escalate("authority", to="admin", candidates=[other, GRANT]), open_gate()
    with refused("no_such_candidate"):
        inbox.adopt(up.id, by="ada", candidate=-1)
    adopted = inbox.adopt(up.id, by="ada", candidate=1)
    assert inbox.adopt(up.id, by="ada", candidate=1).id == adopted.id
    with refused("already_answered"):
        inbox.adopt(up.id, by="ada", candidate=0)
    gate.tick()
    adopted = gate.action(adopted.id)
    assert (adopted.actor, adopted.state, granted) == ("ada", "awaiting_approval", [])
    assert (up.wait().code, up.wait().adopted_id) == ("adopted", adopted.id)
    with refused("not_eligible"):
        approve(gate, adopted, "alice")
    assert approve(gate, adopted, "ada").wait().state == "succeeded"
    assert granted == [("li", "")]


def test_a_candidate_that_the_person_could_not_call_leaves_the_escalation_open(gate, task, granted):
    up = task.escalate("authority", candidates=[GRANT])
    with refused("missing_role", "Pass the escalation on"):
        gate.adopt(up.id, by="sue")
    assert (gate.question(up.id).state, gate.actions()) == ("open", [])


def test_a_candidates_secret_reaches_only_the_tool(gate, task, granted):
    candidates = [{"tool": "grant", "args": {"user": "li", "token": "hunter-2"}}]
    first, second = (
        task.escalate("I have hunter-2", evidence={"seen": "hunter-2"}, candidates=candidates, key=key) for key in "ab"
    )
    gate.answer(second.id, by="sue", answer="Never use hunter-2")
    gate.pass_on(first.id, by="sue", to="admin", note="It has hunter-2")
    approve(gate, gate.adopt(first.id, by="ada")).wait()
    assert granted == [("li", "hunter-2")]
    assert "hunter-2" not in everything_stored(gate)


def test_the_models_own_tool_escalates_and_returns_the_conclusion(gate, task, granted):
    gate.add_asking_tools(escalate_to="admin")
    action = task.call("escalate", {"reason": "I may not", "category": "authority", "candidates": [GRANT]})
    (up,) = action.questions
    assert (action.state, up.to, up.candidates[0]["tool"]) == ("needs_input", "admin", "grant")
    adopted = gate.adopt(up.id, by="ada")
    result = action.wait(0).result
    assert (result["by"], adopted.state) == ("ada", "awaiting_approval")
    assert adopted.id in result["answer"]


@pytest.mark.parametrize(("tool", "name"), [("grant", "token"), ("grnat", "token"), ("grant", "tokne")])
def test_the_models_own_tool_stores_no_candidate_that_may_hold_a_secret(gate, task, granted, tool, name):
    gate.add_asking_tools()
    candidate = {"tool": tool, "args": {"user": "li", name: "hunter-2"}}
    action = task.call("escalate", {"reason": "I may not", "category": "authority", "candidates": [candidate]})
    assert (action.state, action.code) == ("denied", "invalid_arguments")
    assert "hunter-2" not in everything_stored(gate) + action.message


def test_an_approver_asks_for_evidence_and_the_request_stands_as_it_was(gate, task, shop):
    action = approve(gate, task.call("refund", REFUND), "sue")
    with refused("not_eligible"):
        gate.request_evidence(action.id, by="olga", text="Why?")
    asked = gate.request_evidence(action.id, by="bob", text="Where is the receipt?")
    told = action.wait()
    assert (told.state, told.code) == ("awaiting_approval", "evidence_requested")
    assert "Where is the receipt?" in told.message
    task.supply_evidence(asked.id, "In ticket 12")
    now = gate.action(action.id)
    assert (now.code, now.plan_hash, now.expires_at, now.votes) == (
        None,
        action.plan_hash,
        action.expires_at,
        action.votes,
    )
    assert (now.questions[0].answer, now.questions[0].code) == ("In ticket 12", "by_agent")
    assert approve(gate, now, "bob").wait().state == "succeeded"


def test_a_request_for_evidence_ends_with_its_action(gate, task, shop):
    action = task.call("email", EMAIL)
    asked = gate.request_evidence(action.id, by="bob", text="Why?")
    gate.reject(action.id, by="bob", reason="No reply")
    with refused("cancelled"):
        task.supply_evidence(asked.id, "Because")


def test_an_agent_answers_no_question_that_is_for_a_person(gate, task):
    for asked in (task.ask("Which?"), task.escalate("Help")):
        with refused("not_eligible"):
            task.supply_evidence(asked.id, "Yes")
        with refused("not_found"):
            gate.task("other", actor="alice").supply_evidence(asked.id, "Yes")
        assert (gate.question(asked.id).state, chain(gate)[-1].kind) == ("open", "refused")
