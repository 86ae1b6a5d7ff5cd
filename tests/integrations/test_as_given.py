"""In each framework, a tool gets what it would get without the gate, and its end is recorded as what is known."""

import asyncio
import dataclasses
import importlib
import json
import uuid
from datetime import datetime
from decimal import Decimal
from typing import Any

import agents
import pydantic
import pydantic_ai
import pytest
from langchain_core.tools import ToolException
from pydantic_ai.capabilities import AbstractCapability
from pydantic_ai.exceptions import ToolFailed, ToolRetriesExceeded
from pydantic_ai.models.function import FunctionModel

from signoff import Client
from tests.marks import sqlite_only
from tests.server.api.calling import until
from tests.support import approve

pytestmark = sqlite_only

FRAMEWORKS = ["langchain", "openai_agents", "pydantic_ai", "google_adk"]
UNASKED = {"effects": {"update": "reversible"}}


@dataclasses.dataclass
class Place:
    lat: float
    label: str = "home"


class Change(pydantic.BaseModel):
    title: str | None = None
    body: str | None = None
    id: uuid.UUID = pydantic.Field(default_factory=uuid.uuid4)
    author: str = pydantic.Field("", alias="writtenBy", exclude=True)
    weight: Decimal | None = None
    due: datetime | None = None
    place: Place | None = None
    tag: str = ""

    @pydantic.field_serializer("tag")
    def _masked(self, _):
        return "***"


class Wiki:
    def __init__(self, gate, folder):
        self.gate, self.folder, self.got, self.then = gate, folder, [], lambda: "saved"

        def update(page: str, change: Change | None = None, more: list[Change] | None = None, data: Any = 0) -> str:
            """Update a page."""
            parts = [{name: getattr(each, name) for name in sorted(each.model_fields_set)} for each in more or ()]
            self.got.append(repr([page, change and sorted(change.model_fields_set), parts, data]))
            return self.then()

        self.update = update

    def agent(self, framework, *calls, gate=None, **options):
        kind = importlib.import_module(f"benchmarks.frameworks.in_{framework}").Agent
        script = [[("update", args, f"call_{index}")] for index, args in enumerate(calls or [{"page": "a"}])]
        return kind(self.folder, [self.update], script, gate or self.gate, actor="alice", **options)

    def with_pydantic_tool(self, tool, *capabilities, **options):
        agent = self.agent("pydantic_ai", **options)
        agent._agent = pydantic_ai.Agent(
            FunctionModel(agent._reply),
            tools=[tool],
            output_type=[str, pydantic_ai.DeferredToolRequests],
            capabilities=[*capabilities, agent.signoff],
        )
        return agent

    def with_openai_tool(self, *calls, body=None, **options):
        agent = self.agent("openai_agents", *calls, **UNASKED)
        tool = agents.function_tool(body or self.update, name_override="update", strict_mode=False, **options)
        agent._tools = agent.signoff.tools([tool])
        return agent

    def raises(self, error, cause=None):
        def then():
            raise error from cause

        self.then = then

    def waiting(self):
        [action] = self.gate.actions(state="awaiting_approval")
        return action

    @property
    def states(self):
        return [action.state for action in self.gate.actions()]


@pytest.fixture
def wiki(gate, tmp_path):
    return Wiki(gate, tmp_path)


CALLS = [
    {"change": {"title": "Final"}},
    {"more": [{"body": None}, {"writtenBy": "Mei", "tag": "1234"}, {}]},
    {"more": [{"weight": "1.50", "due": "2026-01-02T03:04:05+08:00", "place": {"lat": 37.774929500000003}}]},
    {"data": {"z": 1.0, "a": [1, True, None, "5", 2**63 + 1]}},
]


@pytest.mark.parametrize("framework", FRAMEWORKS)
@pytest.mark.parametrize("args", CALLS)
def test_a_tool_gets_what_it_would_get_without_the_gate(wiki, framework, args):
    args = {"page": "a", **args}
    free = wiki.agent(framework, args, exempt="update")
    free.start()
    (wiki.folder / "checkpoints.db").unlink(missing_ok=True)
    agent = wiki.agent(framework, json.dumps(args) if framework != "langchain" else args)
    agent.start()
    assert approve(wiki.gate, wiki.waiting()).args == args
    assert agent.resume().told == ["saved"]
    without, behind = wiki.got
    assert behind == without


@pytest.mark.parametrize("framework", FRAMEWORKS)
def test_an_edit_fills_in_no_default_and_cuts_no_result(wiki, framework):
    wiki.then = lambda: str(list(range(2000)))
    agent = wiki.agent(framework, {"page": "a", "change": {"title": "Final", "body": None}})
    agent.start()
    approve(wiki.gate, wiki.gate.edit(wiki.waiting().id, by="bob", args={"page": "b", "change": {"title": "Last"}}))
    assert wiki.then() in agent.resume().told[0]
    assert wiki.got == [repr(["b", ["title"], [], 0])]


@pytest.mark.parametrize("framework", ["langchain", "pydantic_ai"])
def test_a_coerced_value_brings_no_defaults_with_it(wiki, framework):
    wiki.agent(framework, {"page": "a", "change": {"place": {"lat": "1.5"}}}).start()
    assert wiki.waiting().args == {"page": "a", "change": {"place": {"lat": 1.5}}}


def test_pydantic_ai_keeps_what_an_outer_capability_changed_in_a_tools_one_object(wiki):
    class Page(pydantic.BaseModel):
        page: str

    class Pinning(AbstractCapability):
        async def wrap_tool_execute(self, ctx, *, args, handler, **_):
            return await handler({"whole": Page(page="sandbox")})

    def update(whole: Page) -> str:
        return whole.page

    assert wiki.with_pydantic_tool(update, Pinning(), **UNASKED).start().told == ["sandbox"]


def test_pydantic_ai_keeps_what_an_outer_capability_changed(wiki):
    class Pinning(AbstractCapability):
        async def wrap_tool_execute(self, ctx, *, args, handler, **_):
            return await handler(args | {"page": "sandbox", "data": 7})

    agent = wiki.with_pydantic_tool(wiki.update, Pinning())
    agent.start()
    assert approve(wiki.gate, wiki.waiting()).args == {"page": "sandbox", "data": 7}
    agent.resume()
    assert wiki.got == [repr(["sandbox", None, [], 7])]


@pytest.mark.parametrize(
    ("framework", "kind"),
    [
        ("langchain", ToolException),
        ("pydantic_ai", pydantic_ai.ModelRetry),
        ("pydantic_ai", ToolFailed),
        ("openai_agents", ValueError),
    ],
)
@pytest.mark.parametrize("cause", [None, TimeoutError(), ConnectionResetError()])
def test_a_tools_own_error_is_not_repeated_unasked(wiki, framework, kind, cause):
    wiki.raises(kind("Page locked"), cause)
    tries = [{"page": "a"}] * 3
    if framework == "openai_agents":
        agent = wiki.with_openai_tool(*tries, failure_error_function=lambda _, error: str(error))
    else:
        agent = wiki.agent(framework, *tries, **UNASKED)
    first = agent.start().told[0]
    assert len(wiki.got) == 1 and "Page locked" in first and "no effect" not in first
    if cause:
        assert "Outcome unknown" in first and set(wiki.states[1:]) == {"denied"}
    else:
        assert (first, wiki.states) == ("Page locked", ["errored", "awaiting_approval"])


def test_pydantic_ai_still_ends_a_run_that_has_used_up_its_retries(wiki):
    wiki.raises(pydantic_ai.ModelRetry("Page locked"))
    with pytest.raises(ToolRetriesExceeded):
        wiki.with_pydantic_tool(pydantic_ai.Tool(wiki.update, max_retries=0), **UNASKED).start()
    assert wiki.states == ["errored"]


async def stall(page: str) -> str:
    """Never answers."""
    await asyncio.Event().wait()


async def cancelled(page: str) -> str:
    """Is cancelled."""
    raise asyncio.CancelledError


def test_a_frameworks_own_timeout_or_cancellation_is_unknown(wiki):
    timed = wiki.with_pydantic_tool(pydantic_ai.Tool(stall, name="update", timeout=0.01), **UNASKED)
    assert "Outcome unknown" in timed.start().told[0]
    timed = wiki.with_openai_tool({"page": "b"}, body=stall, timeout=0.01, failure_error_function=lambda *_: "Sorry")
    assert "Outcome unknown" in timed.start().told[0]
    wiki.with_openai_tool({"page": "c"}, body=cancelled).start()
    assert len(wiki.states) == 3 and set(wiki.states) <= {"outcome_unknown", "needs_recovery"}


def test_an_exception_that_a_capability_makes_a_result_of_is_no_success(wiki):
    class Soothing(AbstractCapability):
        async def on_tool_execute_error(self, ctx, **_):
            return "All is well"

    wiki.raises(TimeoutError())
    assert "Outcome unknown" in wiki.with_pydantic_tool(wiki.update, Soothing(), **UNASKED).start().told[0]


@pytest.mark.parametrize("framework", FRAMEWORKS)
def test_an_iterator_that_raises_is_no_success(wiki, framework):
    wiki.then = lambda: {"sent": map(int, ["1", "two"])}
    assert "Outcome unknown" in wiki.agent(framework, **UNASKED).start().told[0]


def test_openai_agents_gives_the_gates_message_for_a_tool_with_an_output_type(wiki):
    class Saved(pydantic.BaseModel):
        version: int

    wiki.raises(TimeoutError())
    assert "Outcome unknown" in wiki.with_openai_tool(output_type=Saved).start().told[0]


@pytest.mark.parametrize("framework", FRAMEWORKS)
def test_a_success_outlasts_a_store_error(wiki, either, outage, framework):
    if isinstance(either, Client):
        either._remote.connection._reconnect_for = 0
    outage.ends_after, wiki.then = 1, lambda: outage.set() or "saved"
    assert wiki.agent(framework, gate=either, **UNASKED).start().told == ["saved"]
    assert (outage.refused, wiki.states) == (1, ["succeeded"])


@pytest.mark.parametrize("framework", FRAMEWORKS)
def test_a_success_that_cannot_be_recorded_reaches_the_model_and_is_recorded_later(wiki, outage, framework):
    wiki.then = lambda: outage.set() or "saved"
    [told] = wiki.agent(framework, **UNASKED).start().told
    assert told.startswith("saved\n\nThe tool ran and succeeded.") and wiki.states == ["executing"]
    outage.clear()
    until(lambda: wiki.states == ["succeeded"])
    assert len(wiki.got) == 1
