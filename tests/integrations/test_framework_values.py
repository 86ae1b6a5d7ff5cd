"""Blank arguments, typed results and a run's context behave behind the gate as they do without it."""

import asyncio
import itertools
import json
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from typing import Annotated, Any

import agents
import pydantic
import pydantic_ai
import pytest
from langchain_core.messages import AIMessage
from langchain_core.tools import StructuredTool, tool
from langchain_core.tools import Tool as SimpleTool
from langgraph.graph import MessagesState, StateGraph
from pydantic_ai import ToolReturn
from pydantic_ai import messages as parts
from pydantic_ai.models.function import FunctionModel

from signoff import Tool
from signoff.integrations.langchain import SignoffMiddleware
from signoff.integrations.pydantic_ai import SignoffCapability
from tests.integrations import chats
from tests.marks import sqlite_only
from tests.support import activate, approve

pytestmark = sqlite_only

BLANKS = ["", " \n", "null", b"", None]


def waiting(gate):
    [action] = gate.actions(state="awaiting_approval")
    return action


def test_blank_arguments_mean_none_only_for_a_tool_with_no_parameters(gate, either):
    @gate.tool(effects="read")
    def now() -> str:
        return "noon"

    @gate.tool(effects="read")
    def find(text: str = "") -> str:
        return "everything"

    gate.add(Tool("any", {"type": "object", "additionalProperties": True}, lambda args: "ran", effects="read"))
    task = either.task("t", "alice")
    assert [task.call("now", blank).result for blank in BLANKS] == ["noon"] * 5
    assert task.check("now", "").tier == "L0"
    refused = [(name, blank) for name in ("find", "any") for blank in BLANKS]
    refused += [("now", wrong) for wrong in ("[]", '""', "nul", b"\xff\xff\xff")]
    assert {task.call(*each).code for each in refused} == {"invalid_arguments"}


@pytest.mark.parametrize("kind", [chats.OpenAI, chats.Pydantic])
def test_a_frameworks_call_with_blank_arguments_waits_and_runs(gate, kind):
    def flush() -> str:
        """Flush."""
        return "flushed"

    for blank in ["", " ", "null"]:
        chat = kind("run", gate, [flush], [[("flush", blank, "1")]])
        chat.say("Go")
        assert approve(gate, waiting(gate)).args == {}
        chat.say(None)
        assert chat.results == {"1": "flushed"}


@pytest.mark.parametrize("kind", ["pydantic_ai", "langchain", "langchain_blocks"])
def test_blank_text_does_not_run_a_tool_with_its_defaults(gate, kind):
    def purge(older_than: int = 0) -> str:
        """Delete records."""
        return "purged"

    def flush() -> str:
        """Flush."""
        return "flushed"

    def in_pydantic_ai(name, text, model, end):
        def reply(history, _):
            call = [parts.ToolCallPart(name, text)] if len(history) == 1 else [parts.TextPart("Done")]
            return parts.ModelResponse(call, finish_reason=end)

        agent = pydantic_ai.Agent(
            FunctionModel(reply, model_name=model), tools=[purge, flush], capabilities=[SignoffCapability(gate, **free)]
        )
        return asyncio.run(agent.run("Go")).all_messages()[2].parts[0].content

    def in_langchain(name, text, model, end):
        call = {"id": "1", "type": "function", "function": {"name": name, "arguments": text}}
        raw = {"content": [{"type": "function_call", "call_id": "1", "name": name, "arguments": text}]}
        raw = raw if "blocks" in kind else {"content": "", "additional_kwargs": {"tool_calls": [call]}}
        about = {"model_name": model, "finish_reason": end}
        message = AIMessage(**raw, tool_calls=[{"name": name, "args": {}, "id": "1"}], response_metadata=about)
        graph = StateGraph(MessagesState).add_node("tools", SignoffMiddleware(gate, **free).tool_node([purge, flush]))
        return graph.set_entry_point("tools").compile().invoke({"messages": [message]})["messages"][-1].content

    free = {"actor": "alice", "effects": {"purge": "reversible", "flush": "reversible"}}
    told = in_pydantic_ai if kind == "pydantic_ai" else in_langchain
    assert "not valid JSON" in told("purge", "", "gpt", "stop") and told("purge", "{}", "gpt", "stop") == "purged"
    assert told("flush", "", "gpt", "stop") == "flushed"
    assert told("purge", "", "claude", "stop") == "purged" and "not valid JSON" in told("purge", "", "claude", "length")


class Letter(pydantic.BaseModel):
    model_config = pydantic.ConfigDict(extra="allow")
    sender: str = pydantic.Field(alias="from")
    cents: Annotated[int, pydantic.Field(ge=0)] = 0

    @pydantic.field_validator("cents", mode="before")
    @classmethod
    def _without_sign(cls, value):
        return str(value).strip("$")


def shapes(got):
    def post(letter: Letter) -> None:
        got.append(letter)

    def book(seats: int, note: str | None = None, day: date = date(2026, 1, 1)) -> None:
        got.append((seats, note, day))

    def hold(day: Annotated[date, pydantic.Strict()]) -> None:
        got.append(day)

    def weigh(grams: Decimal) -> None:
        got.append(grams)

    def remind(at: Annotated[str, pydantic.AfterValidator(lambda at: str(next(clock)) if at == "now" else at)]) -> None:
        """Remind."""
        got.append(at.isdigit())

    clock = itertools.count()
    structured = StructuredTool(name="post", description="", args_schema=Letter, func=lambda **args: got.append(args))
    return {
        "one input": (chats.LangChain, SimpleTool("run", got.append, "Run."), "run", {"__arg1": "ls"}),
        "alias and extras": (chats.LangChain, structured, "post", {"from": "li", "cents": "$5", "cc": "mei"}),
        "one model": (chats.Pydantic, post, "post", {"from": "li", "cents": "5"}),
        "strict type": (chats.Pydantic, hold, "hold", '{"day": "2026-01-02"}'),
        "strict schema": (chats.OpenAI, book, "book", {"seats": "2"}),
        "long fraction": (chats.OpenAI, weigh, "weigh", '{"grams": 0.1234567890123456789012}'),
        "clock": (chats.LangChain, remind, "remind", {"at": "now"}),
        "undo": (chats.Pydantic, pydantic_ai.Tool(book, name="edit.undo"), "edit.undo", {"seats": 2}),
    }


@pytest.mark.parametrize("shape", shapes([]))
def test_a_call_that_the_framework_accepts_runs_alone_and_as_a_step(gate, shape):
    kind, own, name, args = shapes(got := [])[shape]
    kind("run", gate, [own], [[(name, args, "1")]], exempt=name).say("Go")
    steps = {"steps": [{"tool": name, "args": json.loads(args) if isinstance(args, str) else args}]}
    script = [[(name, args, "1")], [(name, args, "2")], [("propose_sequence", steps, "3")]]
    chat = kind("run", gate, [own], script)
    chat.say("Go")
    chat.say("Wait")
    assert "withdrawn" in chat.results["1"]
    for _ in range(2):
        approve(gate, waiting(gate))
        chat.say(None)
    assert got == [got[0]] * 3


def test_an_argument_is_not_taken_under_both_its_name_and_its_alias(gate):
    kind, own, name, args = shapes([])["alias and extras"]
    kind("run", gate, [own], [[(name, args | {"sender": "mei"}, "1")]]).say("Go")
    assert [action.code for action in gate.actions()] == ["invalid_arguments"]


class Receipt(pydantic.BaseModel):
    sent_to: str = pydantic.Field(alias="sentTo")


def typed(sent, **options):
    @agents.function_tool(output_type=Receipt, **options)
    def send(to: str) -> Receipt:
        """Send a message."""
        sent.append(to)
        if to == "broken":
            raise ValueError("No route")
        return Receipt(sentTo=to)

    return send


def test_an_openai_tool_with_an_output_type_ends_in_every_way(gate):
    sent, names = [], ["approved", "edited", "broken", "rejected", "never"]
    activate(gate, {"never": [{"tools": ["send"], "when": "args.to == 'never'", "name": "Not them"}]})
    chat = chats.OpenAI("list", gate, [typed(sent)], [[("send", {"to": to}, to) for to in names]])
    chat.say("Go")
    paused, asked = chat.stored, {each.args["to"]: each for each in gate.actions()}
    chat.say(None)
    assert len(chat.result.interruptions) == 4
    gate.reject(asked["rejected"].id, by="bob", reason="Wrong person")
    for action in (asked["approved"], asked["broken"]):
        approve(gate, action)
    gate.edit(asked["edited"].id, by="bob", args={"to": "li"})
    chat.say(None)
    approve(gate, waiting(gate))
    for _ in range(2):  # The second is another process, which resumes the same state.
        chat.stored = paused
        chat.say(None)
        told = chat.results
        assert told["approved"] == '{"sentTo":"approved"}' and sorted(sent) == ["approved", "broken", "li"]
        assert "Wrong person" in told["rejected"] and "Not them" in told["never"] and "unknown" in told["broken"]
        assert "bob changed your arguments" in told["edited"]
        assert Receipt(sentTo="approved") in [getattr(item, "output", None) for item in chat.result.new_items]


def test_a_typed_result_that_ends_an_openai_run_keeps_its_type_after_an_edit(gate):
    async def main():
        agent = chat.build(tool_use_behavior="stop_on_first_tool", output_type=Receipt)
        paused = await chat.signoff.run(agent, "Go")
        approve(gate, gate.edit(waiting(gate).id, by="bob", args={"to": "li"}))
        return await chat.signoff.run(agent, paused.to_state())

    chat = chats.OpenAI("list", gate, [typed([])], [[("send", {"to": "all"}, "1")]])
    assert asyncio.run(main()).final_output == Receipt(sentTo="li")


@dataclass
class Deps:
    user: str
    connection: Any
    signoff_run: str = ""


@pytest.mark.parametrize("way", ["run", "wrapper", "override", "Runner"])
@pytest.mark.parametrize("kind", ["dict", "storable", "unstorable"])
def test_an_openai_run_resumes_with_a_new_context(gate, way, kind):
    def context(connection):
        if kind == "dict":
            return {"user": "alice", "connection": connection}
        return Deps("alice", connection if kind == "storable" else lambda: connection)

    def fields(run):
        return run.context if kind == "dict" else vars(run.context)

    def send(run: agents.RunContextWrapper, to: str) -> str:
        """Send a message."""
        return fields(run)["connection"]() if kind == "unstorable" else fields(run)["connection"]

    async def main():
        agent = chat.build()
        stored = (await chat.signoff.run(agent, "Go", context=context("old"))).to_state().to_string()
        approve(gate, waiting(gate))
        agent, new = chat.build(), context("new")
        state = await agents.RunState.from_string(agent, stored, context_override=new if way == "override" else None)
        if way == "Runner":
            await chat.signoff.resume(state, context=new)
            return await agents.Runner.run(agent, state, context=context("new"))
        given = {"run": new, "wrapper": agents.RunContextWrapper(new), "override": None}[way]
        return await chat.signoff.run(agent, state, context=given)

    chat = chats.OpenAI("list", gate, [send], [[("send", {"to": "li"}, "1")]], actor=lambda run: fields(run)["user"])
    assert asyncio.run(main()).final_output == "Done" and chat.results == {"1": "new"}
    assert [action.state for action in gate.actions()] == ["succeeded"]


def test_an_edit_keeps_what_a_pydantic_tool_returns_beside_its_value(gate):
    def send(to: str) -> ToolReturn:
        """Send a message."""
        return ToolReturn("sent", content="The receipt", metadata={"id": 7})

    chat = chats.Pydantic("run", gate, [send], [[("send", {"to": "all"}, "1")]])
    chat.say("Go")
    approve(gate, gate.edit(waiting(gate).id, by="bob", args={"to": "li"}))
    chat.say(None)
    assert "bob changed" in chat.results["1"] and chat.seen[-1] == ("user", "The receipt")
    assert chat.messages[-2].parts[0].metadata == {"id": 7}


@pytest.mark.parametrize("end", ["approved", "edited", "rejected"])
def test_a_langchain_tool_keeps_its_artifact_and_still_ends_the_run(gate, end):
    @tool(response_format="content_and_artifact", return_direct=True)
    def send(to: str) -> tuple[str, dict]:
        """Send a message."""
        return "sent", {"to": to}

    chat = chats.LangChain("invoke", gate, [send], [[("send", {"to": "all"}, "1")]])
    chat.say("Go")
    action = waiting(gate)
    if end == "rejected":
        gate.reject(action.id, by="bob", reason="No")
    else:
        approve(gate, gate.edit(action.id, by="bob", args={"to": "li"}) if end == "edited" else action)
    chat.say(None)
    artifact = {"approved": {"to": "all"}, "edited": {"to": "li"}, "rejected": None}[end]
    assert (chat.messages[-1].type, chat.messages[-1].artifact) == ("tool", artifact)


@pytest.mark.parametrize("way", ["list", "add_input"])
def test_openai_tools_in_namespaces_and_loaded_late_keep_their_own_calls(gate, way):
    def send(to: str) -> str:
        """Send a message."""
        return f"sent to {to}"

    mail, sms = (
        agents.tool_namespace(name=name, description=name, tools=[agents.function_tool(send)])
        for name in ("mail", "sms")
    )
    # The model calls a tool that is loaded late in a namespace of its own name.
    calls = [(f"{name}.send", {"to": name}, name) for name in ("sms", "send")]
    chat = chats.OpenAI(
        way,
        gate,
        [*mail, *sms, agents.function_tool(send, defer_loading=True)],
        [calls, [("sms.send", {"to": "li"}, "li")]],
    )
    chat.say("Go")
    assert sorted(each.tool for each in gate.actions()) == ["send", "sms.send"]
    chat.say("No, only by SMS")
    assert all("withdrawn" in chat.results[id] for id in ("sms", "send"))
    assert waiting(gate).tool == "sms.send" and len(list(gate.actions())) == 3


def test_an_openai_tool_that_gets_its_namespace_after_the_gate_is_withdrawn(gate):
    async def main():
        agent = chat.build()
        agent.tools = agents.tool_namespace(name="sms", description="SMS", tools=agent.tools)
        paused = await chat.signoff.run(agent, "Go")
        assert waiting(gate)
        await chat.signoff.run(agent, [*paused.to_input_list(), {"role": "user", "content": "No"}])

    chat = chats.OpenAI("list", gate, [typed([])], [[("sms.send", {"to": "li"}, "1")]])
    asyncio.run(main())
    assert "withdrawn" in chat.results["1"] and not gate.actions(state="awaiting_approval")
