from signoff import Execution, Preview, Target
from tests.support import EMAIL, approve, outbox, refused

TAG = {"order_id": "A1"}


def test_a_freeze_stops_the_tenants_writes_until_it_is_lifted(open_gate, gate, shop, task):
    frozen = open_gate().freeze(by="olga", reason="Incident 7")
    assert (gate.freezes(), gate.freezes(tenant="other")) == ([frozen], [])
    denied = task.call("tag", TAG, key="k")
    assert (denied.code, shop.effects) == ("frozen", [])
    assert "olga has frozen such calls: Incident 7" in denied.message
    assert gate.task("held", "alice").take_over(by="olga").call("tag", TAG).code == "frozen"
    assert task.call("lookup", TAG).state == "succeeded"
    assert gate.task("t", "alice", tenant="other").call("tag", TAG).state == "succeeded"
    gate.unfreeze(by="olga")
    assert task.call("tag", TAG, key="k").state == "succeeded"
    assert [event.kind for event in outbox(gate) if not event.task_id] == ["freeze.set", "freeze.lifted"]


def test_a_freeze_is_checked_when_an_approval_is_consumed(gate, shop, task):
    action = approve(gate, task.call("email", EMAIL))
    gate.freeze(by="olga", reason="Incident", tool="email")
    gate.tick()
    assert (action.wait(0).code, shop.effects) == ("frozen", [])
    gate.unfreeze(by="olga", tool="email")
    assert task.retry(action.id).state == "awaiting_approval"


def test_a_tools_freeze_stops_reads_too_and_matches_as_a_policy_does(gate, shop, task):
    gate.freeze(by="olga", reason="It leaks", tool="Look*")
    assert (task.call("lookup", TAG).code, task.call("tag", TAG).state) == ("frozen", "succeeded")
    gate.unfreeze(by="olga", tool="look*")
    assert task.call("lookup", TAG).state == "succeeded"


def test_an_agents_freeze_stops_it_and_its_children_but_no_other_agent_or_person(gate, shop):
    task = gate.task("t", "alice", agent="clerk")
    gate.freeze(by="olga", reason="It loops", agent="Clerk")
    assert {task.call("lookup", TAG).code, gate.task(task.child("c").id).call("tag", TAG).code} == {"frozen"}
    assert gate.task("u", "alice", agent="other").call("tag", TAG).state == "succeeded"
    assert task.take_over(by="olga").call("tag", TAG).state == "succeeded"


def test_a_freeze_stops_a_batch_between_items(gate, task):
    sent = []

    @gate.tool(effects="reversible", batch="items")
    def purge(run: Execution):
        sent.append(gate.freeze(by="olga", reason="Wrong folder"))

    purge.preview(lambda: Preview("Purge", targets=[Target("file", "a"), Target("file", "b")]))
    assert (task.call("purge", {}).state, len(sent)) == ("partial", 1)


def test_only_an_operator_or_an_admin_sets_or_lifts_a_freeze(gate, shop):
    with refused("not_eligible"):
        gate.freeze(by="bob", reason="Because")
    gate.freeze(by="olga", reason="One", tool="tag")
    gate.freeze(by="olga", reason="Two", agent="clerk", unseen=True)
    with refused("not_eligible"):
        gate.unfreeze(by="bob", tool="tag")
    with refused("not_frozen"):
        gate.unfreeze(by="olga")
    gate.people.add("ada", roles={"admin"})
    gate.unfreeze(by="ada", tool="tag")
    assert [freeze.reason for freeze in gate.freezes()] == ["Two"]
