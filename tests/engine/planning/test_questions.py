"""Clarification: by the agent, by a preview, by a missing argument, and by the model's own tool."""

import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from pydantic import BaseModel, Field, SecretStr

from signoff import Ambiguous, Pending, Preview, Secret, SignoffError, Target
from tests.stored import everything_stored
from tests.support import EMAIL, approve, chain, outbox, refused


class Delivery(BaseModel):
    city: str
    days: int = Field(gt=0, default=3)


@pytest.fixture
def deleted(gate):
    deleted = []

    @gate.tool(effects={"irreversible"}, ask_if_missing=True)
    def delete(dataset: str, keep_days: int = 0) -> str:
        """Delete a data set."""
        deleted.append((dataset, keep_days))
        return dataset

    @delete.preview
    def _(dataset: str, keep_days: int = 0) -> Preview:
        if dataset == "test":
            raise Ambiguous("Which test data?", argument="dataset", options=["staging", "load-test", "old"])
        if dataset == "old":
            raise Ambiguous(
                "How old?", options={"A month": {"dataset": "logs", "keep_days": 30}, "All": {"dataset": "logs"}}
            )
        if dataset == "some":
            raise Ambiguous("Which one?", argument="dataset")
        return Preview(f"Delete {dataset}", targets=[Target("dataset", dataset)])

    return deleted


def test_a_question_and_its_answer_are_stored_with_their_events_and_notices(gate, open_gate, task):
    asked = task.ask("Which address?", key="address")
    assert (asked.state, task.status, task.state().waiting_on) == ("open", "requires_action", (asked.id,))
    assert [each.id for each in gate.questions(by="alice")] == [asked.id]
    assert gate.questions(by="bob") == []
    open_gate().answer(asked.id, by="alice", answer="The new one")
    answered = asked.wait(timeout=0)
    assert (answered.state, answered.answer, answered.answered_by) == ("answered", "The new one", "alice")
    assert "approves nothing" in answered.message
    assert task.status == "working"
    kinds = ["question.asked", "question.answered"]
    assert [event.kind for event in chain(gate)] == [event.kind for event in outbox(gate)] == kinds


def test_only_the_actor_answers_and_only_once(gate, task):
    asked = task.ask("Which?", options=["Red", "Blue"])
    with refused("not_eligible", "for alice"):
        gate.answer(asked.id, by="sue", answer="Red")
    with refused("invalid_answer", "Did you mean 'Blue'"):
        gate.answer(asked.id, by="alice", answer="Blu")
    assert gate.answer(asked.id, by="alice", answer=" blue ").answer == "Blue"
    assert gate.answer(asked.id, by="alice", answer="Blue").answer == "Blue"
    for other in ("Red", "Green"):
        with refused("already_answered"):
            gate.answer(asked.id, by="alice", answer=other)


def test_a_typed_form_is_validated_and_its_defaults_are_filled_in(gate, task):
    asked = task.ask("Where to?", form=Delivery)
    for wrong in ({}, {"city": "Oslo", "days": 0}, {"city": "Oslo", "approved": True}, "Oslo", {"city": object()}):
        with refused("invalid_answer", "still open"):
            gate.answer(asked.id, by="alice", answer=wrong)
    assert gate.answer(asked.id, by="alice", answer={"city": "Oslo"}).answer == {"city": "Oslo", "days": 3}


def test_questions_that_cannot_be_put_are_refused_and_leave_nothing(gate, task):
    class Login(BaseModel):
        password: SecretStr

    for options in [
        {"options": ["a", "a"]},
        {"options": [1]},
        {"options": ["a"], "form": Delivery},
        {"form": {"type": "nope"}},
        {"form": Login},
    ]:
        with refused("invalid_question"):
            task.ask("Well?", **options)
    with refused("question_required"):
        task.ask(" ")
    with pytest.raises(TypeError, match="choices"):
        task.ask("Well?", choices=["a"])
    assert gate.questions(task=task.id) == []


def test_a_key_names_one_question_for_good(gate, task):
    asked = task.ask("Which?", key="q")
    gate.answer(asked.id, by="alice", answer="This")
    assert [task.ask("Which?", key="q").answer for _ in range(2)] == ["This", "This"]
    with refused("key_conflict"):
        task.ask("When?", key="q")


def test_with_no_key_a_question_is_the_same_until_its_answer_has_been_returned(gate, task):
    asked = task.ask("Which?")
    assert task.ask("Which?").id == asked.id
    gate.answer(asked.id, by="alice", answer="This")
    assert task.ask("Which?").answer == "This"
    assert task.ask("Which?").id != asked.id


@pytest.mark.parametrize("notices", ["tick", "wait", "late answer"])
def test_silence_ends_a_question(gate, task, clock, notices):
    asked = task.ask("Which?", within="5m")
    clock.advance("5m")
    if notices == "tick":
        gate.tick()
    elif notices == "wait":
        asked.wait()
    else:
        with refused("expired"):
            gate.answer(asked.id, by="alice", answer="Late")
    ended = gate.question(asked.id)
    assert (ended.state, ended.answer) == ("expired", None)
    assert "do not guess" in ended.message


def test_nothing_is_asked_for_a_disabled_actor_or_in_a_task_that_has_ended(gate, task):
    asked = task.ask("Which?")
    task.cancel("No longer needed")
    assert gate.question(asked.id).state == "cancelled"
    with refused("task_closed"):
        task.ask("And now?")
    gate.people.disable("bob")
    with refused("actor_disabled"):
        gate.task("other", actor="bob").ask("Which?")


def test_an_async_waiter_is_woken_by_the_answer(open_gate):
    gate = open_gate(clock=None)

    async def main():
        asked = await gate.task("t", actor="alice").ask_async("Which?")
        waiting = asyncio.ensure_future(asked.wait_async(30))
        await asyncio.to_thread(gate.answer, asked.id, by="alice", answer="This")
        return await waiting

    assert asyncio.run(main()).answer == "This"


def test_an_answer_to_a_preview_plans_afresh_and_authorises_nothing(gate, task, deleted):
    unclear = task.call("delete", {"dataset": "test"}, key="d")
    (asked,) = unclear.questions
    assert (unclear.state, unclear.plan_hash, asked.options) == ("needs_input", None, ("staging", "load-test", "old"))
    with refused("not_planned"):
        gate.approve(unclear.id, by="alice", plan_hash="")
    gate.answer(asked.id, by="alice", answer="staging")
    gate.tick()
    planned = task.call("delete", {"dataset": "test"}, key="d")
    assert (planned.state, planned.votes, planned.args["dataset"]) == ("awaiting_approval", (), "staging")
    assert (planned.previous_id, gate.action(unclear.id).state, deleted) == (unclear.id, "superseded", [])
    approve(gate, planned)
    assert unclear.wait().result == "staging"
    assert deleted == [("staging", 0)]


def test_an_answer_may_lead_to_another_question_whose_options_change_several_arguments(gate, task, deleted):
    action = task.call("delete", {"dataset": "test"})
    for answer in ("old", "A month"):
        gate.answer(action.questions[0].id, by="alice", answer=answer)
        action = action.wait(0)
    assert (action.state, action.args) == ("awaiting_approval", {"dataset": "logs", "keep_days": 30})


@pytest.mark.parametrize("args", [{}, {"dataset": "some"}])
def test_a_process_without_the_tool_validates_the_answer_and_another_plans_it(gate, open_gate, task, deleted, args):
    unclear, inbox = task.call("delete", args, key="d"), open_gate()
    with refused("invalid_answer"):
        inbox.answer(unclear.questions[0].id, by="alice", answer=7)
    inbox.answer(unclear.questions[0].id, by="alice", answer="logs")
    inbox.tick()
    assert [action.state for action in gate.actions()] == ["superseded", "planning"]
    gate.tick()
    assert [action.state for action in gate.actions()] == ["superseded", "awaiting_approval"]
    assert task.call("delete", args, key="d").args["dataset"] == "logs"


def test_several_missing_arguments_make_one_form(gate, task):
    @gate.tool(effects={"reversible"}, ask_if_missing=True)
    def ship(to: Delivery, count: int, gift: bool = False) -> str:
        return f"{count} to {to.city} in {to.days}, {gift}"

    action = task.call("ship", '{"gift": true}')
    asked = action.questions[0]
    assert asked.form["required"] == ["to", "count"]
    for wrong in ({"count": 2}, {"count": 2, "to": {"city": "Oslo"}, "gift": False}):
        with refused("invalid_answer"):
            gate.answer(asked.id, by="alice", answer=wrong)
    gate.answer(asked.id, by="alice", answer={"count": 2, "to": {"city": "Oslo"}})
    assert task.call("ship", '{"gift": true}').result == "2 to Oslo in 3, True"


def test_nobody_is_asked_unless_the_tool_opts_in_and_nothing_else_is_wrong(gate, task, shop, deleted):
    @gate.tool(effects={"external"}, ask_if_missing=True)
    def log_in(password: Secret[str]) -> None: ...

    for tool, args in [("email", {"to": "li"}), ("delete", {"keep_days": "x"}), ("delete", "{"), ("log_in", {})]:
        assert task.call(tool, args).code == "invalid_arguments"
    assert gate.questions() == []


def test_silence_ends_a_call_that_waits_on_a_question(gate, task, clock, deleted):
    action = task.call("delete", {"dataset": "test"})
    clock.advance("24h")
    with refused("expired"):
        gate.answer(action.questions[0].id, by="alice", answer="staging")
    ended = gate.action(action.id)
    assert (ended.state, ended.code, ended.questions[0].state, deleted) == ("expired", "unanswered", "expired", [])


def test_a_decorated_function_raises_pending_and_picks_the_answer_up(gate, task):
    @gate.tool(effects={"reversible"})
    def paint(colour: str) -> str:
        return colour

    @paint.preview
    def _(colour: str) -> Preview:
        if colour == "dark":
            raise Ambiguous("Which dark?", argument="colour", options=["black", "navy"])
        return Preview(f"Paint it {colour}")

    with task:
        with pytest.raises(Pending, match="Which dark") as waiting:
            paint("dark")
        gate.answer(waiting.value.action.questions[0].id, by="alice", answer="navy")
        assert paint("dark") == "navy"


def test_of_answers_that_race_one_counts(gate, open_gate, task, deleted):
    asked, start = task.call("delete", {"dataset": "some"}).questions[0], threading.Barrier(4)

    def answer(other, text):
        start.wait()
        try:
            return other.answer(asked.id, by="alice", answer=text).answer
        except SignoffError as error:
            return error.code

    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(answer, [open_gate() for _ in range(4)], "abcd"))
    _, revision = gate.actions()
    assert sorted(results) == sorted([revision.args["dataset"], *["already_answered"] * 3])


@pytest.mark.parametrize("how", ["quoted", "set by an option", "typed"])
def test_no_secret_is_stored_in_a_question_or_an_answer(gate, open_gate, task, how):
    @gate.tool(effects={"reversible"})
    def connect(host: str, password: Secret[str]) -> bool:
        return password == ("hunter-old" if how == "quoted" else "hunter-new")

    @connect.preview
    def _(host: str, password: str) -> Preview:
        if (host, password) != ("db", "hunter-old"):
            return Preview("Connect")
        if how == "typed":
            raise Ambiguous(f"{password} has expired. The new one?", argument="password")
        if how == "quoted":
            raise Ambiguous("Where?", options={f"{password}@db1": {"host": "db1", "password": password}})
        raise Ambiguous("Which?", options={"The new one": {"password": "hunter-new"}})

    action = task.call("connect", {"host": "db", "password": "hunter-old"})
    asked = action.questions[0]
    open_gate().answer(asked.id, by="alice", answer=asked.options[0] if asked.options else "hunter-new")
    assert action.wait(0).result is True
    assert "hunter" not in everything_stored(gate)


def test_the_models_own_tool_waits_and_returns_the_stored_answer(gate, open_gate, task, shop):
    gate.add_asking_tools()
    schema = next(each for each in gate.schemas() if each["name"] == "ask_person")["parameters"]
    assert set(schema["properties"]) == {"question", "options"}
    assert task.call("ask_person", {"question": "Send it?", "answer": "yes"}).state == "denied"
    action = task.call("ask_person", '{"question": "Send it?", "options": ["yes", "no"]}', key="1")
    assert action.state == "needs_input"
    open_gate().answer(action.questions[0].id, by="alice", answer="yes")
    assert action.wait(0).result == {"answer": "yes", "by": "alice"}
    assert task.call("email", EMAIL).state == "awaiting_approval"


def test_an_unanswered_ask_person_has_no_result(gate, task, clock):
    gate.add_asking_tools()
    action = task.call("ask_person", {"question": "Which?"})
    clock.advance("24h")
    ended = action.wait()
    assert (ended.state, ended.result) == ("expired", None)
    assert task.retry(action.id).state == "needs_input"


@pytest.mark.parametrize("args", [{}, {"dataset": "test"}])
def test_a_call_whose_question_went_unanswered_can_be_asked_for_again(gate, task, clock, deleted, args):
    action = task.call("delete", args, key="step")
    clock.advance("24h")
    again = task.retry(action.id)
    assert (again.state, again.questions[0].text) == ("needs_input", action.questions[0].text)
    gate.answer(again.questions[0].id, by="alice", answer="staging")
    assert task.call("delete", args, key="step").args == {"dataset": "staging", "keep_days": 0}
