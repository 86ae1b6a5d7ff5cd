from concurrent.futures import ThreadPoolExecutor

from signoff import Execution, Preview, Target
from tests.integrations.test_hosted import Host
from tests.support import EMAIL, REFUND, approve, chain, outbox, refused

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


def test_a_freeze_is_checked_when_an_approval_is_consumed(gate, task):
    sent, previews = [], []

    @gate.tool(effects="external")
    def post() -> None:
        sent.append(True)

    @post.preview
    def _():
        previews.append(True)
        if len(previews) == 2:  # After the action was read, and before its approval is used.
            gate.freeze(by="olga", reason="Incident", tool="post")
        return Preview("Post")

    held = approve(gate, task.call("post", {})).wait(0)
    assert (held.state, held.code, sent) == ("approved", "frozen", [])
    assert (held.wait(0).code, len(previews)) == ("frozen", 2)


def test_an_approval_waits_a_freeze_out_also_across_a_restart(open_gate, gate, shop, task):
    action, other = task.call("email", EMAIL), task.call("refund", REFUND)
    gate.freeze(by="olga", reason="Duplicates", tool="email")
    assert gate.action(action.id).warnings[0].startswith("Frozen by olga: “Duplicates”. Once approved, it waits")
    assert gate.action(other.id).warnings == ()
    held = approve(gate, action)
    assert (held.state, held.code) == ("approved", "frozen") and "such calls are frozen" in held.message
    gate.tick()
    gate.tick()
    assert (task.call("email", EMAIL).id, shop.effects) == (action.id, [])
    assert [event.kind for event in chain(gate)].count("freeze.held") == 1
    gate.freeze(by="olga", reason="Worse")
    assert [each.holds for each in gate.freezes()] == [0, 0]
    gate.unfreeze(by="olga")
    assert [each.holds for each in gate.freezes()] == [1]
    later = open_gate()
    again = type(shop)(later)
    later.unfreeze(by="olga", tool="email")
    assert (later.action(action.id).code, later.action(action.id).warnings) == (None, ())
    later.tick()
    assert (action.wait(0).state, len(again.effects), shop.effects) == ("succeeded", 1, [])


def test_a_freeze_does_not_move_an_approvals_deadline(gate, shop, task, clock):
    action = approve(gate, task.call("email", EMAIL))
    gate.freeze(by="olga", reason="Incident")
    gate.tick()
    clock.advance("1d")
    gate.unfreeze(by="olga")
    ended = action.wait(0)
    assert (ended.state, shop.effects) == ("expired", []) and "A freeze had kept it waiting" in ended.message


def test_a_hosts_waiter_sleeps_through_a_freeze_and_then_takes_its_turn(gate):
    host = Host(gate)
    action = approve(gate, host.call({"to": "li"}))
    gate.freeze(by="olga", reason="Incident")
    assert host.call({"to": "li"}).code == "frozen"
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(action.wait, 30)
        assert action.wait(0.2).code == "frozen" and not waiting.done()
        gate.unfreeze(by="olga")
        assert (waiting.result().state, waiting.result().code) == ("approved", None)
    ran = host.call({"to": "li"})
    assert (ran.id, ran.state) == (action.id, "succeeded")


def test_an_edit_during_a_freeze_waits_too(gate, shop, task):
    action = task.call("email", EMAIL)
    gate.freeze(by="olga", reason="Incident")
    revision = gate.edit(action.id, by="bob", args={**EMAIL, "body": "Hi"})
    assert revision.state == "awaiting_approval" and "Frozen by olga" in revision.warnings[0]
    assert (approve(gate, revision).wait(0).code, shop.effects) == ("frozen", [])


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
