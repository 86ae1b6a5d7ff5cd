from tests.support import EMAIL, REFUND, activate, approve, refused

BY_HAND = {"rules": [{"name": "by-hand", "tools": ["email", "tag.*"], "human_only": True}]}


def test_the_agent_is_refused_and_the_holder_is_not(open_gate, gate, shop, task):
    activate(open_gate(), BY_HAND)
    denied = task.call("email", EMAIL)
    assert (denied.state, denied.code, gate.inbox("bob")) == ("denied", "human_only", [])
    assert "take over" in denied.message
    action = task.take_over(by="olga").call("email", EMAIL)
    assert action.state == "awaiting_approval"
    assert approve(gate, action, "olga").wait(0).state == "succeeded"


def test_a_new_rule_stops_what_the_agent_had_approved(open_gate, gate, shop, task):
    action = approve(gate, task.call("email", EMAIL))
    activate(open_gate(), BY_HAND)
    assert (action.wait(0).code, shop.effects) == ("human_only", [])


def test_adopting_the_agents_candidate_is_no_takeover(open_gate, gate, shop, task):
    activate(open_gate(), BY_HAND)
    escalation = task.escalate("I may not", candidates=[{"tool": "email", "args": EMAIL}])
    assert gate.adopt(escalation.id, by="sue").code == "human_only"
    assert (escalation.wait(0).state, escalation.wait(0).adopted_id) == ("open", None)
    assert task.take_over(by="sue").call("email", EMAIL).state == "awaiting_approval"


def test_an_adoption_that_a_worker_denies_leaves_the_escalation_for_another(open_gate, gate, shop, task):
    activate(inbox := open_gate(), BY_HAND)
    gate.add_asking_tools()
    candidates = [{"tool": "email", "args": EMAIL}, {"tool": "refund", "args": REFUND}]
    call = task.call("escalate", {"reason": "I may not", "category": "authority", "candidates": candidates})
    (escalation,) = call.questions
    first = inbox.adopt(escalation.id, by="sue")
    assert (first.state, inbox.adopt(escalation.id, by="sue").id) == ("planning", first.id)
    with refused("already_answered", first.id):
        inbox.adopt(escalation.id, by="sue", candidate=1)
    gate.tick()
    assert (gate.action(first.id).code, escalation.wait(0).state) == ("human_only", "open")
    second = inbox.adopt(escalation.id, by="sue", candidate=1)
    gate.tick()
    assert escalation.wait(0).adopted_id == second.id
    assert second.id in call.wait(0).result["answer"]


def test_only_the_holder_may_ask_for_a_compensation_that_is_human_only(open_gate, gate, shop, task):
    activate(open_gate(), BY_HAND)
    shop.tag.compensate(lambda order_id, label: None)
    done = task.call("tag", {"order_id": "A1"})
    task.take_over(by="olga")
    assert gate.compensate(done.id, by="alice").code == "human_only"
    assert gate.compensate(done.id, by="olga").wait(0).state == "succeeded"
