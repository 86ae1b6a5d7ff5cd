"""An async tool that blocks its event loop delays the others there, and does not use up their time."""

import asyncio
import threading
import time

import pytest

from signoff import Client
from signoff.runtime import time_limit
from tests.marks import sqlite_only
from tests.server.api.calling import meanwhile, until
from tests.server.served import Served

pytestmark = sqlite_only

LIMIT = 0.3


@pytest.fixture
def tools(gate):
    class Tools:
        waits, blocks, free = threading.Event(), threading.Event(), threading.Event()
        loops, ran = set(), []

    @gate.tool(effects="reversible")
    async def block():
        Tools.loops.add(asyncio.get_running_loop())
        Tools.blocks.set()
        Tools.free.wait(60)

    @gate.tool(effects="reversible", timeout=LIMIT)
    async def quick(n: int):
        Tools.loops.add(asyncio.get_running_loop())
        Tools.ran.append(n)
        await asyncio.sleep(0.01)

    @gate.tool(effects="reversible", timeout=LIMIT)
    async def blocked_midway():
        blocking = asyncio.ensure_future(asyncio.sleep(0))
        blocking.add_done_callback(lambda _: time.sleep(2 * LIMIT))
        await blocking
        await asyncio.sleep(0.01)

    yield Tools
    Tools.free.set()


@pytest.mark.parametrize("served", [False, True])
def test_a_tool_waits_for_the_shared_loop_and_then_has_its_whole_time(gate, tools, served):
    with Served(gate) as server, Client(server.url, gate.tokens.create(agent="bot").secret) as client:
        task = (client if served else gate).task("t", "alice")
        first = meanwhile(lambda: task.call("block", {}))
        assert tools.blocks.wait(60)
        second = meanwhile(lambda: task.call("quick", {"n": 1}))
        until(lambda: len(list(gate.actions(state="executing"))) == 2)
        time.sleep(2 * LIMIT)
        tools.free.set()
        assert [each.result(60).state for each in (first, second)] == ["succeeded"] * 2
    assert len(tools.loops) == 1


def test_a_tool_that_has_begun_is_not_charged_for_other_code(task, tools):
    assert task.call("blocked_midway", {}).state == "succeeded"
    assert asyncio.run(task.call_async("blocked_midway", {})).state == "succeeded"


def test_a_tool_that_never_gets_the_loop_fails_and_does_not_run_later(task, tools, monkeypatch):
    monkeypatch.setattr(time_limit, "LONGEST_DELAY", 0)
    first = meanwhile(lambda: task.call("block", {}))
    assert tools.blocks.wait(60)
    action = task.call("quick", {"n": 1})
    assert action.state == "failed" and "never started" in action.message
    tools.free.set()
    first.result(60)
    assert (task.call("quick", {"n": 2}).state, tools.ran) == ("succeeded", [2])


def test_a_tool_that_blocks_still_runs_out_of_its_own_time(gate, task, tools):
    @gate.tool(effects="reversible", timeout=0.05)
    async def hog():
        tools.free.wait(60)

    action = task.call("hog", {})
    assert (action.state, action.code) == ("outcome_unknown", "timeout")
    tools.free.set()
    until(lambda: gate.action(action.id).state == "succeeded")


def test_async_with_opens_a_task_a_gate_and_a_client(gate):
    @gate.tool(effects="read")
    async def look(name: str):
        await asyncio.sleep(0)

    async def work(name):
        async with gate.task(name, "alice") as task:
            await look(task.id)

    async def main(url, token):
        await asyncio.gather(work("a"), work("b"))
        async with Client(url, token) as client, client.task("c", "alice") as task:
            await task.call_async("look", {"name": "c"})

    with Served(gate) as served:
        asyncio.run(main(served.url, gate.tokens.create(agent="bot").secret))
    assert {each.task_id: each.args["name"] for each in gate.actions()} == {"a": "a", "b": "b", "c": "c"}
