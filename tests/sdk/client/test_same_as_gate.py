"""One set of behaviours, run against a `Gate` and against a `Client`."""

import asyncio
import inspect
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from decimal import Decimal
from functools import cache
from types import SimpleNamespace

import pytest
from pydantic import BaseModel, SecretStr

from signoff import Client, Execution, Gate, NoEffect, Preview, Secret, Target
from signoff.model import bounds
from signoff.sdk.client import remote
from signoff.views.cards.card import card, case_card
from tests.marks import sqlite_only
from tests.support import EMAIL, REFUND, approve, refused

pytestmark = sqlite_only


@pytest.fixture(params=["gate", "client"])
def side(request, gate, shop):
    """`side.agent` is what the agent holds, and `side.of(name)` what a person does."""
    if request.param == "gate":
        return SimpleNamespace(agent=gate, of=lambda _: gate)
    gate.people.add("alice")
    connect = request.getfixturevalue("connect")
    return SimpleNamespace(agent=connect(agent="bot"), of=cache(lambda name: connect(person=name)))


@pytest.fixture
def task(side):
    return side.agent.task("ticket-1", actor="alice", goal="Settle the complaint")


def test_two_people_approve_and_the_call_runs_once(side, gate, shop, task):
    action = task.call("refund", {"order_id": "A1", "amount": Decimal("128.00")}, key="3", note="She asked")
    assert (action.state, action.args, action.preview.amount.amount) == ("awaiting_approval", REFUND, Decimal(128))
    assert action.wait(timeout=0).state == "awaiting_approval"
    with refused("plan_changed"):
        side.of("bob").approve(action.id, by="bob", plan_hash="0" * 64)
    for name in ("bob", "sue"):
        assert side.of(name).inbox(name) == [side.of(name).action(action.id)]
        side.of(name).approve(action.id, by=name, plan_hash=action.plan_hash)
    done = action.wait(timeout=60)
    assert (done.state, done.result, len(shop.effects)) == ("succeeded", {"refunded": "128.00"}, 1)
    assert done == task.call("refund", REFUND, key="3") == gate.action(action.id)
    assert card(done) == card(gate.action(action.id))
    with refused("key_conflict"):
        task.call("email", EMAIL, key="3")


def test_a_keyless_call_is_the_same_call_until_its_outcome_is_returned(side, gate, shop, task):
    first = approve(gate, task.call("email", EMAIL))
    done, again = task.call("email", EMAIL), task.call("email", EMAIL)
    assert (done.id, done.state, again.state) == (first.id, "succeeded", "awaiting_approval")
    assert [action.id for action in side.agent.actions(task=task)] == [first.id, again.id]


def test_what_a_model_gets_wrong_is_denied_and_not_raised(shop, task):
    deep = {}
    for _ in range(100):
        deep = {"order_id": deep}
    wrong = [
        '{"order_id": "A1",',
        '{"order_id": "a", "order_id": "b"}',
        "[]",
        {"order_id": float("nan")},
        b"\xff{",
        None,
    ]
    assert {task.call("tag", args).code for args in wrong} == {"invalid_arguments"}
    assert {task.call("tag", args).code for args in (deep, {"order_id": "x" * bounds.ARGUMENT_BYTES})} == {"too_large"}
    assert {task.call(tool, {}).code for tool in ("tga", None, "\ud800")} == {"unknown_tool"}
    assert task.call("tag", '{"order_id": "A1"}'.encode("utf-8-sig")).state == "succeeded"
    assert len(shop.effects) == 1


def test_long_integers_and_secrets_reach_the_tool_as_they_were_given(gate, task):
    got = []

    @gate.tool(effects={"reversible"})
    def rotate(account: int, password: Secret[str], name: str) -> int:
        got.append((account, password, name))
        return account + 1

    action = task.call("rotate", {"account": 2**70, "password": SecretStr("hunter2hunter2"), "name": "李 $int"})
    assert (got, action.result, action.args["account"]) == ([(2**70, "hunter2hunter2", "李 $int")], 2**70 + 1, 2**70)
    assert "hunter2" not in str(action.args)


def test_a_task_has_one_actor_and_any_printable_id(side):
    for id in ("a/b?c#d", "..", ".", "100%2F", "订单 1"):
        assert side.agent.task(id, "alice").call("lookup", {"order_id": "A1"}).task_id == id
        assert side.agent.task(id).actor == "alice"
    for code, opening in (("actor_mismatch", ("..", "wu")), ("not_found", ("new",)), ("invalid_name", ("", "wu"))):
        with refused(code):
            side.agent.task(*opening)
    for id in ("act_0", "", "../me"):
        with refused("not_found"):
            side.agent.action(id)


def test_a_planner_reads_the_tools_and_asks_beforehand(side, gate, task):
    assert {tool["name"]: tool for tool in side.agent.schemas()} == {tool["name"]: tool for tool in gate.schemas()}
    assert (task.check("refund", REFUND).seats, gate.actions()) == (("approver", "supervisor"), [])
    assert (task.state().goal, task.status, side.agent.public_key) == (task.goal, "working", gate.public_key)


def test_a_wait_follows_an_edit_and_a_rejection_reaches_the_model(side, task, monkeypatch):
    monkeypatch.setattr(remote, "_POLL", 0.05)
    action, bob = task.call("email", EMAIL, key="1"), side.of("bob")
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(action.wait, 60)
        assert not action.wait(timeout=0.2).done
        edited = side.of("alice").edit(action.id, by="alice", args={**EMAIL, "to": "wu"})
        bob.reject(edited.id, by="bob", reason="Wrong customer")
        assert (waiting.result().id, "Wrong customer" in waiting.result().message) == (edited.id, True)
    assert bob.lift_rejection(edited.id, by="bob").code == "lifted"


def test_a_revoked_approval_is_asked_for_again(side, gate, task):
    action = approve(gate, task.call("email", EMAIL, key="1"))
    assert side.of("bob").revoke(action.id, by="bob", reason="Too soon").state == "revoked"
    assert task.retry(action.id).id == task.retry(action.id).id == task.call("email", EMAIL, key="1").id != action.id


def test_a_request_for_evidence_ends_a_wait_once(side, task):
    action = task.call("email", EMAIL)
    asked = side.of("bob").request_evidence(action.id, by="bob", text="Why?")
    seen = action.wait(timeout=60)
    assert seen.code == "evidence_requested"
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(seen.wait, 60)
        assert task.supply_evidence(asked.id, "She asked").answer == "She asked"
        side.of("bob").approve(action.id, by="bob", plan_hash=action.plan_hash)
        assert waiting.result().state == "succeeded"


def test_questions_take_options_and_forms(side, task):
    class Fee(BaseModel):
        amount: Decimal

    alice, which = side.of("alice"), task.ask("Which?", options=["Red", "Blue"], within=timedelta(minutes=5))
    assert (which.expires_at - which.created_at, task.status) == (timedelta(minutes=5), "requires_action")
    assert alice.questions(by="alice") == [side.agent.question(which.id)] == [which]
    with refused("invalid_answer"):
        alice.answer(which.id, by="alice", answer="Green")
    alice.answer(which.id, by="alice", answer="blue")
    assert which.wait(timeout=60).answer == "Blue"
    alice.answer(task.ask("How much?", form=Fee, key="fee").id, by="alice", answer=Fee(amount=Decimal("1.50")))
    assert task.ask("How much?", form=Fee, key="fee").answer == {"amount": "1.50"}


def test_an_escalation_is_passed_on_and_adopted(side, task):
    raised = task.escalate("Unsure", category="domain", evidence=[1], candidates=[{"tool": "email", "args": EMAIL}])
    assert (raised.to, raised.evidence, raised.candidates[0]["args"]) == ("supervisor", [1], EMAIL)
    side.of("sue").pass_on(raised.id, by="sue", to="approver", note="Yours")
    adopted = side.of("bob").adopt(raised.id, by="bob")
    assert (adopted.actor, raised.wait(timeout=60).adopted_id) == ("bob", adopted.id)


def test_a_takeover_stops_the_agent_until_the_hand_back(side, shop, task):
    task.call("email", EMAIL)
    theirs = side.of("olga").task("ticket-1")
    assert not task.interrupted(timeout=0)
    lease = theirs.take_over(by="olga", ttl="10m")
    assert task.interrupted(timeout=60) and lease.drain(timeout=60)
    assert task.call("tag", {"order_id": "A1"}).code == "human_in_control"
    assert [state.holder for state in side.of("olga").held_tasks()] == ["olga"]
    assert theirs.lease(by="olga").call("tag", {"order_id": "A2"}).actor == "olga"
    before = lease.expires_at
    lease.renew("1h")
    lease.note("Phoned Li")
    brief = lease.hand_back("Done")
    assert task.resumed(timeout=60) and task.brief == brief and lease.expires_at > before
    assert (brief.outside, len(brief.actions), len(brief.needs_approval_again)) == (("Phoned Li",), 1, 1)
    with refused("lease_lost"):
        lease.note("Late")


def test_cancelling_reaches_a_child_task(side, task):
    child = task.child("ticket-1/mail", goal="Tell her")
    action = child.call("email", EMAIL)
    task.cancel("No longer wanted")
    assert (action.wait(timeout=60).state, child.status, child.goal) == ("cancelled", "cancelled", "Tell her")
    assert {state.id for state in side.agent.tasks(ended=True)} == {"ticket-1", "ticket-1/mail"}


def test_a_checkpoint_reaches_the_handler_where_the_tools_are(gate, task):
    resumed = []
    gate.on_resume("go-on")(lambda _, data: resumed.append(data))
    action = task.call("email", EMAIL, key="1", checkpoint={"step": 1}, resume="go-on")
    task.checkpoint({"step": 2})
    approve(gate, action)
    gate.tick()
    assert resumed == [{"step": 2}]


def test_an_unknown_outcome_ends_the_wait_and_is_resolved(side, gate, shop, task):
    shop.fail_after.append(TimeoutError())
    unknown = approve(gate, task.call("refund", REFUND)).wait()
    assert unknown.wait().state in ("outcome_unknown", "needs_recovery")
    gate.tick()
    [case] = side.of("olga").recovery()
    assert case_card(case) == case_card(gate.recovery()[0])
    side.of("olga").resolve(unknown.id, by="olga", outcome="succeeded", evidence="Statement", result={"id": 7})
    assert unknown.wait(timeout=60).result == {"id": 7}


def test_the_rest_of_a_partial_batch_is_proposed(side, gate, task):
    @gate.tool(effects={"external"}, batch="items")
    def notify(run: Execution) -> str:
        if run.targets[0].id == "b":
            raise NoEffect("bounced")
        return "sent"

    notify.preview(lambda: Preview("Notify all", targets=[Target("user", id) for id in "ab"]))
    done = approve(gate, task.call("notify", {})).wait(timeout=60)
    assert [item.state for item in side.agent.action(done.id).items] == ["succeeded", "failed"]
    assert [target.id for target in side.of("olga").remainder(done.id, by="olga").preview.targets] == ["b"]


def test_an_async_agent_waits_on_its_loop_and_on_the_next_one(gate, shop, task):
    async def agent(body):
        assert (await task.check_async("email", EMAIL)).outcome == "needs_approval"
        action = await task.call_async("email", {**EMAIL, "body": body})
        question = await task.ask_async(body)
        waits = asyncio.gather(action.wait_async(60), question.wait_async(60))
        assert not await task.interrupted_async(0.05)
        approve(gate, action)
        gate.answer(question.id, by="alice", answer="Yes")
        done, answered = await waits
        return done.state, answered.answer

    assert [asyncio.run(agent(body)) for body in ("One", "Two")] == [("succeeded", "Yes")] * 2
    assert len(shop.effects) == 2


def test_the_client_has_each_method_of_the_gate_that_needs_no_tool(gate):
    local = {"tool", "add", "add_asking_tools", "add_sequence_tool", "on_resume", "tick", "worker", "confirm"}
    client = Client("http://127.0.0.1:1", "unused")
    for ours, theirs in (
        (Gate, Client),
        *((type(getattr(gate, n)), type(getattr(client, n))) for n in ("people", "tokens")),
    ):
        for name, method in inspect.getmembers(ours, inspect.isfunction):
            if name[0] != "_" and not (ours is Gate and name in local):
                given = [each for each in inspect.signature(method).parameters if (name, each) != ("task", "agent")]
                assert list(inspect.signature(getattr(theirs, name)).parameters) == (given)


def test_the_client_refuses_what_only_the_token_can_say(connect):
    client = connect(person="bob")
    with pytest.raises(TypeError, match="agent"):
        client.task("t", "alice", agent="bot")
    with pytest.raises(TypeError, match="channel"):
        client.approve("act_1", plan_hash="0", channel="slack")


def test_a_sequence_is_approved_once_and_runs_in_order(side, gate, shop, task):
    steps = [("tag", {"order_id": "A1"}), ("refund", {"order_id": "A1", "amount": Decimal("128.00")}), ("email", EMAIL)]
    job = task.sequence(steps, key="job", note="She asked")
    assert (job.state, job.steps[1].args, job.steps[1].step) == ("awaiting_approval", REFUND, 2)
    shop.fail_after.append(TimeoutError())
    for name in ("bob", "sue"):
        side.of(name).approve(job.id, by=name, plan_hash=job.plan_hash)
    job = job.wait(60)
    assert (job.state, job.wait(0).state) == ("outcome_unknown", "outcome_unknown")
    side.of("olga").resolve(job.steps[1].id, by="olga", outcome="succeeded", evidence="It is there", result="paid")
    done = asyncio.run(job.wait_async(60))
    assert (done.state, [effect[0] for effect in shop.effects]) == ("succeeded", ["tag", "refund", "email"])
    assert done == asyncio.run(task.sequence_async(steps, key="job")) == gate.action(job.id)
    assert done.steps[2].wait(0).result == "sent"
    with refused("key_conflict"):
        task.sequence(steps[:2], key="job")

    assert task.sequence(iter([steps[0], steps[0]])).state == "succeeded"
    for wrong, said in [
        ([], "one or more steps"),
        (7, "one or more steps"),
        ("[{", "The steps are"),
        ([steps[0], "tag"], "Step 2 must be"),
        ([steps[0], ("tag", "{")], "Step 2 (tag)"),
        ([steps[0]] * 1000, "Step 201"),
    ]:
        denied = task.sequence(wrong)
        assert (denied.state, said in denied.message, len(shop.effects)) == ("denied", True, 5), denied.message
