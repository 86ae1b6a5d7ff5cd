"""The frameworks' own ways to pause and resume work behind the gate."""

import asyncio

import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import wrap_tool_call
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command, interrupt
from pydantic_ai import ApprovalRequired, CallDeferred, RunContext, ToolDenied

from signoff.integrations.langchain import SignoffMiddleware
from tests.integrations import chats
from tests.marks import sqlite_only
from tests.support import approve

pytestmark = sqlite_only
NO, CONFIG = "No, only Li", {"configurable": {"thread_id": "chat"}}


@pytest.fixture
def sent():
    return []


@pytest.fixture
def send(sent):
    def send(to: str) -> str:
        """Send a message."""
        sent.append(to)
        return f"sent to {to}"

    return send


def to(*names):
    return [("send", {"to": name}, name) for name in names]


def waiting(gate):
    return {action.args["to"]: action for action in gate.actions(state="awaiting_approval")}


def resume(chat, value, *, by_id=False):
    agent = chat.build()
    given = Command(resume={each.id: value for each in agent.get_state(CONFIG).interrupts} if by_id else value)
    return asyncio.run(agent.ainvoke(given, CONFIG)) if chat.way.startswith("a") else agent.invoke(given, CONFIG)


@pytest.mark.parametrize(("way", "by_id"), [("invoke", False), ("ainvoke", True), ("graph", True), ("agraph", False)])
@pytest.mark.parametrize("approved", [False, True])
def test_text_in_a_resume_reaches_the_model_and_withdraws_what_waits(gate, sent, send, way, by_id, approved):
    chat = chats.LangChain(way, gate, [send], [to("all"), to("li")])
    chat.say("Tell everyone")
    assert "__interrupt__" in resume(chat, " ") and "__interrupt__" in resume(chat, {"approve": True})
    old = approve(gate, waiting(gate)["all"]) if approved else waiting(gate)["all"]
    resume(chat, NO, by_id=by_id)
    assert [each[:2] for each in chat.seen[1:]] == [("call", "all"), ("result", "all"), ("user", NO)]
    assert ("withdrawn" in chat.results["all"], sent) == (not approved, ["all"] * approved)
    assert gate.action(old.id).state == ("succeeded" if approved else "cancelled")
    approve(gate, waiting(gate)["li"])
    chat.say(None)
    assert sent[-1] == "li" and [each[1] for each in chat.seen if each[0] == "user"] == ["Tell everyone", NO]


@pytest.mark.parametrize("way", ["invoke", "agraph"])
def test_text_for_several_calls_is_one_message_after_all_their_results(gate, sent, send, way):
    def clock() -> str:
        """Tell the time."""
        sent.append("clock")
        return "noon"

    chat = chats.LangChain(way, gate, [send, clock], [[*to("a", "b"), ("clock", {}, "c")]], exempt="clock")
    chat.say("Tell everyone")
    resume(chat, NO, by_id=True)
    assert [each[0] for each in chat.seen] == ["user", *["call"] * 3, *["result"] * 3, "user"]
    assert waiting(gate) == {} and sent == ["clock"] * (2 if "graph" in way else 1)


def test_the_answer_to_the_programs_own_interrupt_is_left_to_it(gate, sent, send):
    @wrap_tool_call
    def review(request, handler):
        return handler(request).model_copy(update={"content": interrupt("Correct the result")})

    chat = chats.LangChain("invoke", gate, [], [to("a")])
    middleware = [review, SignoffMiddleware(gate, actor="alice", effects={"send": "reversible"})]
    agent = create_agent(chats._Model(chat=chat), [tool(send)], middleware=middleware, checkpointer=InMemorySaver())
    agent.invoke({"messages": [("user", "Go")]}, CONFIG)
    agent.invoke(Command(resume="corrected"), CONFIG)
    assert (chat.seen[-1], sent) == (("result", "a", "corrected"), ["a"])


@pytest.fixture
def careful(sent):
    def careful(ctx: RunContext, to: str) -> str:
        """Send a message once the program agrees."""
        if not ctx.tool_call_approved:
            raise ApprovalRequired({"why": "protected"})
        sent.append(to)
        return "done"

    return careful


@pytest.mark.parametrize("effects", ["read", "reversible"])
@pytest.mark.parametrize("answer", [True, ToolDenied("Not that one")])
def test_a_tool_may_ask_its_own_program_for_approval(gate, sent, careful, effects, answer):
    chat = chats.Pydantic("run", gate, [careful], [[("careful", {"to": "a"}, "1")]], effects={"careful": effects})
    chat.say("Go")
    assert chat.paused.metadata == {"1": {"why": "protected"}}
    assert [action.state for action in gate.actions()] == ["failed"]
    paused = chat.paused, chat.stored
    for _ in range(2):  # A second process resumes it too.
        chat.paused, chat.stored = paused
        chat.say(None, deferred_tool_results=chat.paused.build_results(approvals={"1": answer}))
        assert (chat.results["1"], sent) == (("done", ["a"]) if answer is True else ("Not that one", []))


def test_a_resume_for_the_gate_does_not_approve_for_the_program(gate, sent, send, careful):
    script = [[*to("a"), ("careful", {"to": "b"}, "b")]]
    chat = chats.Pydantic("run", gate, [send, careful], script, effects={"careful": "reversible"})
    chat.say("Go")
    approve(gate, waiting(gate)["a"])
    chat.say(None)
    assert (chat.paused.metadata, sent) == ({"b": {"why": "protected"}}, ["a"])
    chat.say(None, deferred_tool_results=chat.paused.build_results(approvals={"b": True}))
    assert sent == ["a", "b"]


@pytest.fixture
def queued(gate, sent):
    def send(to: str) -> str:
        """Queue a message."""
        sent.append(to)
        raise CallDeferred({"job": 7})

    chat = chats.Pydantic("run", gate, [send], [to("a")])
    chat.say("Go")
    return chat


@pytest.mark.parametrize("text", [None, "And then?"])
def test_a_tool_may_hand_its_work_to_the_program(gate, sent, queued, text):
    action, before = approve(gate, waiting(gate)["a"]), (queued.paused, queued.stored)
    for _ in range(2):
        queued.paused, queued.stored = before
        queued.say(None)
        assert (len(queued.paused.calls), queued.paused.metadata) == (1, {"a": {"job": 7}})
    queued.say(text, deferred_tool_results=queued.paused.build_results(calls={"a": "delivered"}))
    assert (queued.results, sent, gate.action(action.id).state) == ({"a": "delivered"}, ["a"], "succeeded")


def test_an_edited_call_is_not_handed_to_a_program_that_has_the_models_arguments(gate, queued):
    edited = approve(gate, gate.edit(waiting(gate)["a"].id, by="alice", args={"to": "b"}))
    queued.say(None)
    assert queued.paused is None and gate.action(edited.id).state in ("outcome_unknown", "needs_recovery")
