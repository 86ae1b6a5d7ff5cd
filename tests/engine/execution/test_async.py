import asyncio
import sys
import threading

import pytest

from signoff import Client, Preview
from tests.server.served import Served
from tests.support import EMAIL, approve


def test_an_async_tool_runs_on_the_callers_loop_and_no_transaction_does(gate, task, monkeypatch):
    @gate.tool(effects="external")
    async def where(n: int):
        return id(asyncio.get_running_loop())

    threads, borrow = set(), gate._core.db.driver.borrow
    monkeypatch.setattr(gate._core.db.driver, "borrow", lambda: threads.add(threading.get_ident()) or borrow())

    async def main():
        action = await task.call_async("where", {"n": 1})
        waiting = asyncio.create_task(action.wait_async(60))
        edited = await asyncio.to_thread(gate.edit, action.id, by="bob", args={"n": 2})
        await asyncio.to_thread(approve, gate, edited)
        assert (await waiting).result == id(asyncio.get_running_loop())

    asyncio.run(main())
    assert threads and threading.get_ident() not in threads


def test_a_sync_tool_and_its_preview_leave_the_loop_free(gate, task):
    async def main():
        loop = asyncio.get_running_loop()

        def ask_the_loop():
            return asyncio.run_coroutine_threadsafe(asyncio.sleep(0, "free"), loop).result(10)

        gate.tool(ask_the_loop, effects="reversible").preview(lambda: Preview(ask_the_loop()))
        return await task.call_async("ask_the_loop", {})

    action = asyncio.run(main())
    assert action.summary == action.result == "free"


def test_many_waiters_share_one_effect(gate, shop, task):
    action = task.call("email", EMAIL, key="k")

    async def main():
        assert (await action.wait_async(0.01)).state == "awaiting_approval"
        waiters = asyncio.gather(*(action.wait_async(60) for _ in range(20)))
        await asyncio.to_thread(approve, gate, action)
        return {ended.result for ended in await waiters}

    assert (asyncio.run(main()), len(shop.effects)) == ({"sent"}, 1)


def test_cancelling_a_call_in_flight_leaves_it_unknown(gate, task):
    started = asyncio.Event()

    @gate.tool(effects="reversible")
    async def hang():
        started.set()
        await asyncio.Event().wait()

    async def main():
        calling = asyncio.create_task(task.call_async("hang", {}, key="k"))
        await started.wait()
        calling.cancel()
        with pytest.raises(asyncio.CancelledError):
            await calling
        return await task.call_async("hang", {}, key="k")

    action = asyncio.run(main())
    assert (action.state, action.code) == ("outcome_unknown", "interrupted")


def test_cancelling_a_wait_leaves_the_request_open(gate, shop, task):
    action = task.call("email", EMAIL)
    with pytest.raises(TimeoutError):
        asyncio.run(asyncio.wait_for(action.wait_async(), 0.05))
    assert approve(gate, action).wait(0).state == "succeeded"


@pytest.mark.parametrize(("effects", "state"), [("reversible", "outcome_unknown"), ("read", "failed")])
def test_an_async_tool_is_stopped_at_its_timeout(gate, task, effects, state):
    @gate.tool(effects=effects, timeout=0.01)
    async def hang():
        await asyncio.Event().wait()

    action = asyncio.run(task.call_async("hang", {}))
    assert (action.state, action.code) == (state, "timeout")


def test_each_coroutine_calls_in_its_own_task(gate):
    @gate.tool(effects="reversible")
    async def echo(name: str):
        return name

    async def work(name):
        with gate.task(name, "alice"):
            await asyncio.sleep(0)
            return await echo(name)

    async def main():
        return await asyncio.gather(work("a"), work("b"))

    assert asyncio.run(main()) == ["a", "b"]
    assert {action.task_id: action.result for action in gate.actions()} == {"a": "a", "b": "b"}


@pytest.fixture
def seen_loops(gate):
    """The loops that an async tool and its preview have run on."""
    seen = set()

    @gate.tool(effects="external")
    async def post(n: int):
        seen.add(asyncio.get_running_loop())

    @post.preview
    async def _(n: int):
        seen.add(asyncio.get_running_loop())
        return Preview(f"Post {n}")

    return seen


def test_sync_callers_workers_and_a_server_run_async_tools_on_one_loop_that_lasts(gate, task, seen_loops):
    assert approve(gate, task.call("post", {"n": 1})).wait(0).state == "succeeded"
    approve(gate, task.call("post", {"n": 2}))
    gate.tick()
    with Served(gate) as served, Client(served.url, gate.tokens.create(agent="bot").secret) as client:
        remote = client.task("remote", actor="alice")
        remote.check("post", {"n": 3})
        approve(gate, remote.call("post", {"n": 3})).wait(60)
    assert [action.state for action in gate.actions()] == ["succeeded"] * 3
    assert [loop.is_running() for loop in seen_loops] == [True]


def test_an_async_worker_runs_tools_and_handlers_on_the_programs_loop(gate, task, seen_loops):
    async def main():
        resumed = asyncio.Event()

        @gate.on_resume("go-on")
        async def _(task, checkpoint):
            seen_loops.add(asyncio.get_running_loop())
            resumed.set()

        async with gate.worker(), asyncio.timeout(60):
            approve(gate, await task.call_async("post", {"n": 1}, key="k", checkpoint={}, resume="go-on"))
            await resumed.wait()
        assert seen_loops == {asyncio.get_running_loop()}

    asyncio.run(main())
    assert [action.state for action in gate.actions()] == ["succeeded"]


def test_leaving_an_async_worker_lets_its_running_tool_finish(gate, task):
    started, leaving = asyncio.Event(), asyncio.Event()

    @gate.tool(effects="external")
    async def slow():
        started.set()
        await leaving.wait()

    async def main():
        async with gate.worker():
            approve(gate, await task.call_async("slow", {}))
            await started.wait()
            asyncio.get_running_loop().call_soon(leaving.set)

    asyncio.run(main())
    assert [action.state for action in gate.actions()] == ["succeeded"]


@pytest.mark.parametrize("timeout", [None, 60])
def test_an_async_tool_that_makes_a_sync_call_does_not_wait_for_itself(gate, task, timeout):
    @gate.tool(effects="read", timeout=timeout)
    async def inner():
        return "found"

    @gate.tool(effects="read", timeout=30)
    async def outer():
        return task.call("inner", {}).result

    assert task.call("outer", {}).result == "found"


def test_an_async_tool_that_exits_leaves_the_loop_to_the_others(gate, task):
    @gate.tool(effects="read", timeout=30)
    async def maybe(exits: bool):
        return sys.exit(3) if exits else "stayed"

    with pytest.raises(SystemExit):
        task.call("maybe", {"exits": True})
    assert task.call("maybe", {"exits": False}).result == "stayed"
