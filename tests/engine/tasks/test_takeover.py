import asyncio
import json
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from signoff import Execution, NoEffect, Preview, Target
from tests.support import EMAIL, REFUND, approve, chain, hold_outbox, outbox, refused

TAG = {"order_id": "A1"}


@contextmanager
def in_flight(gate, task):
    """A write of the agent's that is inside its tool until the block ends. Gives the action's id."""
    ids, entered, release = [], threading.Event(), threading.Event()

    @gate.tool(effects="reversible")
    def slow(run: Execution):
        ids.append(run.action_id)
        entered.set()
        assert release.wait(60)

    with ThreadPoolExecutor(1) as pool:
        call = pool.submit(task.call, "slow", {})
        try:
            assert entered.wait(60)
            yield ids[0]
        finally:
            release.set()
        call.result()


def test_while_a_person_holds_the_task_its_agent_may_read_but_not_write(gate, shop, task):
    task.take_over(by="olga")
    assert (task.control, task.status, task.state().holder) == ("human", "human_in_control", "olga")
    for tool, args in [("tag", TAG), ("email", EMAIL), ("refund", REFUND)]:
        action = task.call(tool, args)
        assert (action.state, action.code) == ("denied", "human_in_control")
    assert task.call("lookup", TAG).state == "succeeded"
    assert shop.effects == []
    assert [held.id for held in gate.held_tasks()] == [task.id]


def test_a_takeover_voids_what_is_pending_and_what_is_approved(gate, shop, task):
    pending, approved = task.call("email", EMAIL), approve(gate, task.call("refund", REFUND))
    task.take_over(by="alice").hand_back()
    gate.tick()
    assert {(action.state, action.code) for action in (pending.wait(0), approved.wait(0))} == {
        ("cancelled", "human_in_control")
    }
    with refused("cancelled", "took over"):
        approve(gate, pending)
    assert shop.effects == []


def test_only_the_actor_an_operator_or_the_role_escalated_to_may_take_over(gate, task):
    for stranger in ("bob", "sue", "mallory"):
        with refused("not_eligible"):
            task.take_over(by=stranger)
    escalation = task.escalate("Above my authority", to="supervisor")
    task.take_over(by="sue")
    assert (escalation.wait(0).state, escalation.wait(0).code) == ("answered", "taken_over")


def test_whoever_took_over_on_an_escalation_may_go_on_after_a_lapse(gate, task, clock):
    gate.people.add("sam", roles={"supervisor"})
    task.escalate("Above my authority", to="supervisor")
    task.take_over(by="sue", ttl="1m")
    clock.advance("1m")
    with refused("not_eligible"):
        task.take_over(by="sam")
    task.take_over(by="sue").hand_back()
    with refused("not_eligible"):
        task.take_over(by="sue")


def test_one_person_holds_a_task_at_a_time(gate, task):
    task.take_over(by="olga")
    with refused("already_held", "olga holds"):
        task.take_over(by="alice")
    with refused("already_held"):
        task.resume(by="alice")
    with refused("lease_lost"):
        task.lease(by="alice")


def test_the_holders_calls_pass_the_same_gate(gate, shop, task):
    lease = task.take_over(by="olga")
    assert lease.call("tag", TAG).state == "succeeded"
    refund = lease.call("refund", REFUND)
    assert (refund.state, refund.tier, refund.actor) == ("awaiting_approval", "L3", "olga")
    gate.people.add("olga", roles={"operator", "approver"})
    with refused("not_eligible"):
        approve(gate, refund, "olga")
    assert approve(gate, refund).wait(0).state == "succeeded"
    assert [effect[0] for effect in shop.effects] == ["tag", "refund"]


def test_the_holders_keys_and_the_agents_do_not_meet(shop, task):
    mine = task.call("tag", TAG, key="k")
    assert task.take_over(by="olga").call("tag", TAG, key="k").id != mine.id


def test_a_lapsed_lease_leaves_the_task_paused_even_with_no_worker(shop, task, clock):
    lease = task.take_over(by="olga", ttl="10m")
    clock.advance("10m")
    assert (task.status, task.state().cause, task.state().holder) == ("paused", "lease_lapsed", None)
    assert task.call("tag", TAG).code == "task_paused"
    assert lease.call("tag", TAG).code == lease.call("lookup", TAG).code == "lease_lost"
    for late in (lease.renew, lease.hand_back, lambda: lease.note("Phoned")):
        with refused("lease_lost"):
            late()
    assert (task.control, shop.effects) == ("paused", [])
    task.resume(by="alice")
    assert task.call("tag", TAG).state == "succeeded"


def test_a_worker_announces_a_lapse_once(gate, task, clock, monkeypatch):
    hold_outbox(monkeypatch)
    task.take_over(by="olga", ttl="10m")
    clock.advance("10m")
    gate.tick()
    gate.tick()
    assert [event.kind for event in outbox(gate)] == ["control.paused"]


def test_the_holders_approved_call_does_not_run_after_the_lease_lapsed(gate, shop, task, clock):
    action = approve(gate, task.take_over(by="olga", ttl="1m").call("refund", REFUND))
    clock.advance("1m")
    assert (action.wait(0).code, shop.effects) == ("lease_lost", [])


def test_renewing_keeps_control(open_gate, shop, task, clock):
    first = task.take_over(by="olga", ttl="10m")
    clock.advance("9m")
    elsewhere = open_gate().task(task.id).lease(by="olga")
    elsewhere.renew("10m")
    assert (elsewhere.expires_at - first.expires_at).total_seconds() == 540
    clock.advance("9m")
    task.take_over(by="olga", ttl="10m")
    clock.advance("9m")
    assert first.call("tag", TAG).state == "succeeded"


def test_an_old_lease_is_fenced_even_if_the_same_person_holds_the_task_again(shop, task):
    old = task.take_over(by="olga")
    old.hand_back()
    task.take_over(by="olga")
    assert old.call("tag", TAG).code == "lease_lost"
    with refused("lease_lost"):
        old.hand_back()
    assert (task.control, shop.effects) == ("human", [])


def test_a_disabled_holder_does_not_keep_others_out(gate, shop, task):
    lease = task.take_over(by="olga", ttl="30d")
    gate.people.disable("olga")
    assert lease.call("tag", TAG).code == "actor_disabled"
    assert task.take_over(by="alice").by == "alice"


def test_a_takeover_drains_a_call_in_flight(gate, shop, task):
    with in_flight(gate, task) as sent:
        lease = task.take_over(by="olga")
        assert (task.control, lease.in_flight, lease.drain(0)) == ("draining", (sent,), False)
        assert lease.call("tag", TAG, key="k").code == "draining"
        assert lease.call("lookup", TAG).state == "succeeded"
        assert task.call("tag", TAG).code == "human_in_control"
        with refused("draining"):
            lease.hand_back()
    assert lease.drain(0)
    assert chain(gate)[-1].kind == "control.human"
    assert lease.call("tag", TAG, key="k").state == "succeeded"
    assert (sent, "succeeded") in [(step.action_id, step.state) for step in lease.hand_back().steps]


def test_a_lapse_is_not_mistaken_for_the_end_of_draining(gate, task, clock):
    with in_flight(gate, task):
        lease = task.take_over(by="olga", ttl="5s")
        clock.advance("5s")
        assert not lease.drain(0)
    assert task.control == "paused"


def test_a_batch_stops_at_the_item_in_flight(gate, task):
    sent = []

    @gate.tool(effects="reversible", batch="items")
    def archive(run: Execution):
        sent.append(run.targets[0].id)
        task.take_over(by="olga")

    archive.preview(lambda: Preview("Archive", targets=[Target("note", name) for name in "abc"]))
    action = task.call("archive", {})
    assert (action.state, sent, task.control) == ("partial", ["a"], "human")


def test_a_further_attempt_is_not_made_after_a_takeover(gate, task):
    attempts = []

    @gate.tool(effects="reversible")
    def busy():
        attempts.append(task.take_over(by="olga"))
        raise NoEffect("busy", retry=True)

    assert (task.call("busy", {}).state, len(attempts), task.control) == ("failed", 1, "human")


def test_a_resend_planned_before_a_takeover_is_fenced_after_the_hand_back(gate, task):
    attempts = []

    @gate.tool(effects="reversible", dedupes_for="24h")
    def flaky():
        attempts.append(1)
        raise TimeoutError

    action = task.call("flaky", {})
    task.take_over(by="olga").hand_back()
    gate.tick()
    assert (gate.action(action.id).state, attempts) == ("needs_recovery", [1])


def test_a_retry_does_not_slip_past_a_takeover_and_needs_a_new_approval_after_it(gate, shop, task):
    action = approve(gate, task.call("email", EMAIL, key="k"))
    lease = task.take_over(by="olga")
    denied = task.retry(action.id)
    assert denied.code == "human_in_control"
    lease.hand_back()
    again = task.retry(denied.id)
    assert (again.state, again.votes, shop.effects) == ("awaiting_approval", (), [])
    assert task.call("email", EMAIL, key="k").id == again.id


def test_a_call_denied_by_a_takeover_does_not_use_up_its_key(shop, task):
    lease = task.take_over(by="olga")
    assert task.call("tag", TAG, key="k").state == "denied"
    lease.hand_back()
    assert task.call("tag", TAG, key="k").state == "succeeded"


def test_the_brief_tells_the_agent_what_happened(gate, shop, task):
    done, voided = task.call("tag", TAG), task.call("refund", REFUND)
    lease = task.take_over(by="olga")
    sent = approve(gate, lease.call("email", EMAIL), "olga").wait(0)
    left = lease.call("email", {**EMAIL, "body": "Never confirmed"})
    lease.note("Refunded 50 at the till")
    shop.versions["A1"] = 7
    brief = lease.hand_back("Only the rest is owed")
    assert brief == task.brief
    assert (brief.by, brief.note, brief.outside) == ("olga", "Only the rest is owed", ("Refunded 50 at the till",))
    assert [(step.action_id, step.state) for step in brief.actions] == [(sent.id, "succeeded"), (left.id, "cancelled")]
    assert [step.action_id for step in brief.steps] == [done.id, sent.id]
    assert [step.action_id for step in brief.needs_approval_again] == [voided.id]
    assert brief.versions == {"order A1": 7}
    for text in ("Only the rest is owed", "at the till", "order A1 is at version 7", voided.id):
        assert text in brief.message
    assert json.loads(chain(gate)[-1].payload)["brief"]["note"] == brief.note
    assert task.take_over(by="olga").hand_back().outside == ()


def test_the_brief_spans_a_lapse_and_a_second_holder(task, clock):
    task.take_over(by="olga", ttl="1m").note("First")
    clock.advance("1h")
    lease = task.take_over(by="alice")
    lease.note("Second")
    assert lease.hand_back().outside == ("First", "Second")


def test_a_preview_that_cannot_run_does_not_hold_up_the_hand_back(shop, task):
    task.call("refund", REFUND)
    lease = task.take_over(by="olga")
    del shop.versions["A1"]
    assert lease.hand_back().versions == {}


def test_the_holder_may_end_the_task(gate, shop, task):
    lease = task.take_over(by="olga")
    task.close(by="olga")
    assert (task.status, task.resumed(0), gate.held_tasks()) == ("completed", False, [])
    assert lease.call("tag", TAG).state == "denied"
    for again in (task.take_over, task.resume):
        with refused("task_closed"):
            again(by="olga")
    assert task.call("lookup", {"order_id": "A1"}).code == "task_closed"


def test_a_compensation_that_the_holder_asked_for_outlives_the_hand_back(gate, shop, task):
    shop.refund.compensate(lambda order_id, amount: None)
    done = approve(gate, task.call("refund", REFUND)).wait(0)
    lease = task.take_over(by="olga")
    undo = gate.compensate(done.id, by="olga")
    lease.hand_back()
    assert approve(gate, undo).wait(0).state == "succeeded"


def test_a_waiting_agent_hears_of_the_takeover_and_of_the_hand_back(open_gate, gate, task):
    elsewhere = open_gate().task(task.id, "alice")
    assert not task.interrupted(0)
    with ThreadPoolExecutor(1) as pool:
        signal = pool.submit(task.interrupted, 60)
        lease = elsewhere.take_over(by="olga")
        assert signal.result()
        assert not task.resumed(0)
        signal = pool.submit(task.resumed, 60)
        lease.hand_back()
        assert signal.result()


@pytest.mark.parametrize("how", ["take_over", "cancel"])
def test_an_async_loop_can_await_the_cancel_signal(task, how):
    async def main():
        signal = asyncio.create_task(task.interrupted_async(60))
        assert not await task.interrupted_async(0)
        assert not signal.done()
        await asyncio.to_thread(lambda: task.cancel("Stop") if how == "cancel" else task.take_over(by="olga"))
        return await signal, await task.resumed_async(0)

    assert asyncio.run(main()) == (True, False)


def test_a_takeover_pauses_child_tasks_and_the_hand_back_briefs_them(gate, shop, task):
    grandchild = task.child("c").child("g")
    voided = approve(gate, grandchild.call("email", EMAIL))
    lease = task.take_over(by="olga")
    lease.note("Phoned instead")
    assert (grandchild.interrupted(0), grandchild.call("tag", TAG).code) == (True, "task_paused")
    with refused("not_with_agent"):
        grandchild.resume(by="alice")
    with refused("not_with_agent"):
        task.child("another")
    lease.hand_back()
    assert (grandchild.control, voided.wait(0).state, shop.effects) == ("agent", "cancelled", [])
    assert grandchild.brief.outside == ("Phoned instead",)
    assert [step.action_id for step in grandchild.brief.needs_approval_again] == [voided.id]


def test_a_takeover_drains_a_call_in_flight_in_a_child_task(gate, shop, task):
    with in_flight(gate, task.child("c").child("g")) as sent:
        lease = task.take_over(by="olga")
        assert (task.control, lease.in_flight) == ("draining", (sent,))
        assert lease.call("tag", TAG).code == "draining"
    assert (task.control, lease.drain(0)) == ("human", True)
    assert lease.call("tag", TAG).state == "succeeded"


def test_a_child_does_not_return_to_the_agent_while_its_parent_is_held(shop, task):
    child = task.child("c")
    inner, outer = child.take_over(by="alice"), task.take_over(by="olga")
    inner.hand_back("Tagged by hand")
    assert (child.control, child.call("tag", TAG).code) == ("paused", "task_paused")
    outer.hand_back()
    assert (child.control, child.brief.outside) == ("agent", ("Tagged by hand",))


def test_a_child_paused_for_a_cause_of_its_own_stays_paused(task, clock):
    child = task.child("c")
    child.take_over(by="alice", ttl="1m")
    clock.advance("1m")
    lease = task.take_over(by="olga")
    with refused("not_with_agent"):
        child.resume(by="alice")
    lease.hand_back()
    assert child.control == "paused"
