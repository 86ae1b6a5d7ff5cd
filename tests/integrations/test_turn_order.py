"""The writes of one model turn run in the order written, in the real frameworks."""

import asyncio
import threading
import time

import pytest

from signoff import Client, NoEffect, Preview
from signoff.integrations import claude, turns
from signoff.views.cards.card import card
from tests.engine.execution.test_order import Release, comes_after, replay
from tests.integrations.claude_code import converse
from tests.integrations.test_frameworks import agent, three  # noqa: F401 (a fixture)
from tests.marks import sqlite_only
from tests.server.api.calling import meanwhile
from tests.server.served import Served
from tests.support import approve

pytestmark = sqlite_only

EFFECTS = {"copy": "external", "mark": "reversible", "delete": "irreversible", "look": "read"}


class Files:
    def __init__(self):
        self.ran, self.before = [], {}

    def _do(self, what):
        self.before.get(what, lambda: None)()
        self.ran.append(what)
        return f"{what}: ok"

    def all(self):
        def copy(name: str) -> str:
            """Copy a file."""
            return self._do(f"copy {name}")

        def mark(name: str) -> str:
            """Mark a file."""
            return self._do(f"mark {name}")

        def delete(name: str) -> str:
            """Delete a file."""
            return self._do(f"delete {name}")

        def look(name: str) -> str:
            """Look at a file."""
            return self._do(f"look {name}")

        return [copy, mark, delete, look]


@pytest.fixture
def tools():
    return Files()


@pytest.fixture
def model(agent, gate, monkeypatch):  # noqa: F811
    """Builds a new agent each time, as a new process would. No call may have to sit out the grace."""
    monkeypatch.setattr(turns, "GRACE", 300.0)
    yield lambda *calls, **options: agent(turn(*calls), **{"effects": EFFECTS, **options})
    replay(gate)


def turn(*calls):
    """Each is "tool name", or a tool and its arguments as the model writes them."""
    pairs = ((call.split()[0], {"name": call.split()[1]}) if isinstance(call, str) else call for call in calls)
    return [(*pair, f"call_{number}") for number, pair in enumerate(pairs)]


def inbox(gate):
    return gate.inbox("bob")


def fail():
    raise NoEffect("The disk is full.")


JOB = "copy a", "mark a", "delete a", "look a"


def test_writes_wait_behind_a_waiting_one_and_run_in_order_after_a_resume(model, gate, tools):
    first = model(*JOB)
    run = first.start()
    copy, delete = inbox(gate)
    assert (tools.ran, [each.tool for each in delete.earlier]) == (["look a"], ["copy", "mark"])
    approve(gate, delete)
    assert not first.signoff.wait(run.paused, timeout=0)
    assert model(*JOB).resume().paused and tools.ran == ["look a"]
    approve(gate, copy)
    assert first.signoff.wait(run.paused, timeout=0)
    assert not model(*JOB).resume().paused
    assert tools.ran == ["look a", "copy a", "mark a", "delete a"]


def test_after_a_rejection_a_later_write_needs_an_approval_that_says_so(model, gate, tools):
    model(*JOB).start()
    copy, delete = inbox(gate)
    approve(gate, delete)
    gate.reject(copy.id, by="bob", reason="Wrong bucket")
    mark, again = inbox(gate)
    assert (mark.tier, again.previous_id, again.votes) == ("L2", delete.id, ())
    shown = card(again)
    assert "which did not succeed: rejected" in str(shown.warnings[0])
    assert "Wrong bucket" in comes_after(again)
    assert any("earlier write" in str(row.lines[0].text) for row in card(mark).decision if row.name == "tier")
    assert approve(gate, delete).state == "superseded"
    assert model(*JOB).resume().paused and tools.ran == ["look a"]
    approve(gate, again)
    approve(gate, mark)
    assert not model(*JOB).resume().paused
    assert tools.ran == ["look a", "mark a", "delete a"]


def test_writes_that_need_nobody_run_one_after_another_and_reads_do_not_wait(model, gate, tools):
    looked = threading.Event()
    tools.before = {"mark 0": lambda: looked.wait(60) and time.sleep(0.1), "look a": looked.set}
    seen = []

    def preview(name):
        seen.append((name, sum(each.startswith("mark") for each in tools.ran)))
        return Preview(f"Mark {name}")

    run = model("mark 0", "look a", "mark 1", "mark 2", "mark 3", previews={"mark": preview}).start()
    assert (run.paused, tools.ran) == (None, ["look a", "mark 0", "mark 1", "mark 2", "mark 3"])
    assert set(seen) == {(str(n), n) for n in range(4)}


@three
def test_after_a_failure_a_write_that_needs_nobody_is_put_to_people(model, gate, client, tools):
    tools.before = {"mark a": fail}
    assert model("mark a", "mark b", gate=client).start().paused and tools.ran == []
    [later] = inbox(gate)
    assert "did not succeed: failed" in later.warnings[0]
    approve(gate, later)
    assert not model("mark a", "mark b", gate=client).resume().paused and tools.ran == ["mark b"]


@three
def test_a_failure_during_the_resume_stops_an_approved_write(model, gate, tools):
    tools.before = {"copy a": fail}
    model("copy a", "delete a").start()
    for each in inbox(gate):
        approve(gate, each)
    assert model("copy a", "delete a").resume().paused and tools.ran == []
    gate.reject(inbox(gate)[0].id, by="bob", reason="No copy")
    assert not model("copy a", "delete a").resume().paused and tools.ran == []


@three
@pytest.mark.parametrize("broken", [("copy", {"nmae": "a"}), ("cpoy", {"name": "a"})])
def test_an_earlier_write_that_the_framework_refuses_has_not_succeeded(model, gate, tools, broken, request):
    if "openai" in request.node.name and broken[0] == "cpoy":
        with pytest.raises(Exception, match="cpoy"):
            model(broken, "mark a").start()
    else:
        assert model(broken, "mark a").start().paused
        assert "did not succeed" in inbox(gate)[0].warnings[0]
    assert tools.ran == []


@three
def test_a_failure_concerns_neither_the_next_turn_nor_a_write_after_a_read(agent, tools):  # noqa: F811
    tools.before = {"mark a": fail, "look a": fail}
    second = [(tool, args, f"{id}_2") for tool, args, id in turn("look a", "mark b", "mark c")]
    assert not agent(turn("mark z", "mark a"), second, effects=EFFECTS).start().paused
    assert tools.ran == ["mark z", "mark b", "mark c"]


@three
def test_with_wait_the_calls_appear_together_and_need_no_pause(model, gate, tools):
    def decide():
        while len(found := inbox(gate)) < 2:
            gate.task("ticket-1", "alice").interrupted(0.02)
        for each in found[::-1]:
            approve(gate, each)

    decided = meanwhile(decide)
    assert not model("copy a", "mark a", "delete a", wait="1m").start().paused
    decided.result(60)
    assert tools.ran == ["copy a", "mark a", "delete a"]


@three
def test_an_edited_write_keeps_its_place(model, gate, tools):
    model("copy a", "delete a").start()
    copy, delete = inbox(gate)
    approve(gate, gate.edit(delete.id, by="bob", args={"name": "c"}))
    edited = gate.edit(copy.id, by="bob", args={"name": "b"})
    assert model("copy a", "delete a").resume().paused and tools.ran == []
    approve(gate, edited)
    assert not model("copy a", "delete a").resume().paused and tools.ran == ["copy b", "delete c"]


@three
def test_a_no_stands_when_the_call_has_been_put_to_people_again(model, gate, tools):
    model("copy a", "delete a").start()
    for each in inbox(gate):
        gate.reject(each.id, by="bob", reason="Not today", plan_hash=each.plan_hash)
    run = model("copy a", "delete a").resume()
    assert not run.paused and all("Not today" in each for each in run.told)


@pytest.mark.parametrize("agent", ["openai_agents.Agent"], indirect=True)
def test_openai_agents_orders_calls_that_the_sdk_pauses_or_answers_by_itself(model, gate, tools):
    import agents

    assert model(("copy", '{"name": '), "mark a", "look a").start().paused
    gate.reject(inbox(gate)[0].id, by="bob", reason="No copy")
    guarded = model("mark b", "mark c")
    refuse = agents.ToolGuardrailFunctionOutput.reject_content("Not b")
    allow = agents.ToolGuardrailFunctionOutput.allow()
    guard = agents.tool_input_guardrail(lambda data: refuse if '"b"' in data.context.tool_arguments else allow)
    guarded._tools[1].tool_input_guardrails = [guard]
    assert guarded.start().paused
    assert "did not succeed: cancelled" in inbox(gate)[0].warnings[0] and tools.ran == ["look a"]


@pytest.mark.parametrize("agent", ["langchain.Agent"], indirect=True)
def test_a_call_that_other_middleware_answers_is_waited_for_only_briefly(model, tools, monkeypatch):
    from langchain.agents import create_agent
    from langchain.agents.middleware import wrap_tool_call
    from langchain_core.messages import ToolMessage

    @wrap_tool_call
    def cache(request, handler):
        call = request.tool_call
        return ToolMessage("cached", tool_call_id=call["id"]) if call["name"] == "look" else handler(request)

    monkeypatch.setattr(turns, "GRACE", 0.2)
    built = model("look a", "mark a")
    create_agent(built._model, built._tools, middleware=[cache, built.signoff]).invoke({"messages": [("user", "Go")]})
    assert tools.ran == ["mark a"]


def test_a_client_can_put_a_call_after_another(gate, client):
    release, task = Release(gate), client.task("ticket-1", "alice")
    first = task.call("migrate", {"n": 7})
    second = asyncio.run(task.call_async("tag", {}, after=first))
    assert (second.code, second.earlier[0].id) == ("waits_for_earlier", first.id) and "7" in comes_after(second)
    assert task.call("tag", {}, after="act_nothing").code == "invalid_after"
    approve(gate, first)
    assert (second.wait(60).state, release.ran) == ("succeeded", ["migrate 7", "tag"])


def test_claude_code_does_not_go_on_with_a_turn_behind_a_waiting_call(gate, tmp_path):
    (project := tmp_path / "project").mkdir()
    commands = [["true && frobnicate", "ls", "touch same-turn"], ["touch next-turn", "touch too"]]
    script = [[("Bash", {"command": each}) for each in calls] for calls in commands]
    told = converse(script, tmp_path / "home", cwd=project, hooks=claude.hooks(gate, actor="alice", wait=0))
    assert sorted(each.name for each in project.iterdir()) == ["next-turn", "too"]
    assert not told[1]["is_error"] and "waits for an earlier call" in told[2]["content"]
    gate.reject(inbox(gate)[0].id, by="bob", reason="No such program")
    [again] = inbox(gate)
    assert again.args["command"] == "touch same-turn" and "No such program" in comes_after(again)


@pytest.mark.parametrize("agent", ["openai_agents.Agent"], indirect=True)
def test_openai_agents_orders_a_streamed_run_with_one_call_at_a_time(model, gate, tools):
    import agents

    built = model("mark a", "mark b", "copy a", "mark c")
    config = agents.RunConfig(tool_execution=agents.ToolExecutionConfig(max_function_tool_concurrency=1))

    async def stream(agent, input):  # noqa: F811
        result = await built.signoff.run_streamed(agent, input, task="ticket-1", run_config=config)
        async for _ in result.stream_events():
            pass
        return result

    async def work(agent):  # noqa: F811
        result = await stream(agent, "Go")
        assert tools.ran == ["mark a", "mark b"]
        approve(gate, *inbox(gate))
        for _ in result.interruptions:
            result = await stream(agent, result.to_state())
        return result

    assert not asyncio.run(work(built._agent())).interruptions and tools.ran[2:] == ["copy a", "mark c"]


def test_a_token_learns_nothing_of_an_earlier_call_to_a_tool_that_it_lacks(gate, task):
    Release(gate)
    first = task.call("migrate", {"n": 4242})
    gate.reject(first.id, by="bob", reason="Not on Fridays")
    with Served(gate) as served, Client(served.url, gate.tokens.create(agent="bot", tools=["tag"]).secret) as client:
        [seen] = client.task("ticket-1", "alice").call("tag", {}, after=first.id).earlier
    assert (seen.state, seen.summary, seen.arguments, seen._detail) == ("rejected", None, None, None)
