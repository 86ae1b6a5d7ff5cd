from tests.support import EMAIL, activate, approve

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


def test_only_the_holder_may_ask_for_a_compensation_that_is_human_only(open_gate, gate, shop, task):
    activate(open_gate(), BY_HAND)
    shop.tag.compensate(lambda order_id, label: None)
    done = task.call("tag", {"order_id": "A1"})
    task.take_over(by="olga")
    assert gate.compensate(done.id, by="alice").code == "human_only"
    assert gate.compensate(done.id, by="olga").wait(0).state == "succeeded"
