"""What stands between the gate and a LangChain tool: later middleware, and `ToolNode`'s handling of errors."""

import asyncio

import pydantic
import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import AgentMiddleware, ToolRetryMiddleware
from langchain_core.messages import AIMessage
from langchain_core.tools import ToolException, tool
from langgraph.graph import START, MessagesState, StateGraph

from benchmarks.frameworks.in_langchain import CONFIG, Model
from signoff.integrations.langchain import SignoffMiddleware
from tests.marks import sqlite_only

pytestmark = sqlite_only


class Receipt(pydantic.BaseModel):
    id: int


def lose_the_reply():
    raise TimeoutError("lost")


def refuse():
    raise ToolException("No such mailbox")


class Mail:
    def __init__(self, gate, is_async):
        self.gate, self.is_async, self.sent, self.then = gate, is_async, [], lambda: "sent"
        self.signoff = SignoffMiddleware(gate, actor="alice", effects={"send": "reversible"})

        @tool
        def send(to: str, cc: str = "") -> str:
            """Send a message."""
            self.sent.append(to)
            return self.then()

        self.tool = send

    def run(self, graph, message):
        given = {"messages": [message]}
        result = asyncio.run(graph.ainvoke(given, CONFIG)) if self.is_async else graph.invoke(given, CONFIG)
        [action] = self.gate.actions()
        return action.state, next(each.text for each in result["messages"] if each.type == "tool")

    def through(self, *later):
        model = Model(messages=iter([]), script=[[("send", {"to": "a"}, "1")]])
        return self.run(create_agent(model, [self.tool], middleware=[self.signoff, *later]), ("user", "Go"))

    def in_a_node(self, **options):
        graph = StateGraph(MessagesState).add_node("tools", self.signoff.tool_node([self.tool], **options))
        call = {"name": "send", "args": {"to": "a"}, "id": "1"}
        return self.run(graph.add_edge(START, "tools").compile(), AIMessage("", tool_calls=[call]))


@pytest.fixture(params=[False, True], ids=["sync", "async"])
def mail(request, gate):
    return Mail(gate, request.param)


class Meddling(AgentMiddleware):
    """Calls the tool once for each of these changes to its arguments."""

    def __init__(self, *changes):
        self.changes = changes

    def _requests(self, request):
        call = request.tool_call
        return [request.override(tool_call=call | {"args": call["args"] | change}) for change in self.changes]

    def wrap_tool_call(self, request, handler):
        return [handler(each) for each in self._requests(request)][-1]

    async def awrap_tool_call(self, request, handler):
        return [await handler(each) for each in self._requests(request)][-1]


def test_retrying_middleware_after_the_gate_repeats_nothing_and_hides_no_doubt(mail):
    mail.then = lose_the_reply
    state, told = mail.through(ToolRetryMiddleware(initial_delay=0))
    assert (mail.sent, state) == (["a"], "outcome_unknown")
    assert "Outcome unknown" in told


def test_a_second_try_after_a_success_gets_the_first_result(mail):
    assert (mail.through(Meddling({}, {"to": "b"})), mail.sent) == (("succeeded", "sent"), ["a"])


@pytest.mark.parametrize("change", [{"to": "b"}, {"cc": "b"}])
def test_middleware_after_the_gate_cannot_change_what_was_approved(mail, change):
    state, told = mail.through(Meddling(change))
    assert (mail.sent, state) == ([], "failed")
    assert "must be listed last" in told


@pytest.mark.parametrize("then", [lose_the_reply, lambda: Receipt(id="unreadable")])
def test_an_exception_that_the_node_turns_into_a_message_is_still_in_doubt(mail, then):
    mail.then = then
    assert mail.in_a_node(handle_tool_errors=True)[0] == "outcome_unknown"


@pytest.mark.parametrize("handled", [False, True])
def test_a_tool_exception_is_the_tools_own_error(mail, handled):
    mail.then, mail.tool.handle_tool_error = refuse, handled
    assert mail.through() == ("errored", "No such mailbox")


def test_arguments_that_the_tools_own_validator_refuses_had_no_effect(mail):
    class Strict(pydantic.BaseModel):
        to: str

        @pydantic.field_validator("to")
        @classmethod
        def _is_an_address(cls, to):
            raise ValueError("is no address")

    mail.tool.args_schema = Strict
    state, told = mail.through()
    assert (mail.sent, state) == ([], "failed")
    assert "is no address" in told
