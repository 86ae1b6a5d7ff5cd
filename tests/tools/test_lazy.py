"""Work that a tool puts off, tools that are async behind something else, and a store that fails after the tool ran."""

import asyncio
import functools
import itertools
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import pydantic
import pytest

from signoff import Applied, NoEffect, SignoffError
from signoff.engine.execution import send
from signoff.runtime import lazy_values
from tests.bank import THREE, Bank
from tests.support import approve, refused


@dataclass(frozen=True)
class Box:
    sent: Any


class Model(pydantic.BaseModel):
    sent: Any


async def later(send, to):
    await asyncio.sleep(0)
    return send(to)


async def stream(send, to):
    for each in to:
        yield await later(send, each)


def futures(send, to):
    with ThreadPoolExecutor(1) as pool:
        return [pool.submit(send, each) for each in to]


async def tasks(send, to):
    return [asyncio.create_task(later(send, each)) for each in to]


async def unawaited(send, to):
    return later(lambda to: map(send, to), to)


SHAPES = {
    "map": map,
    "applied": lambda send, to: Applied(map(send, to)),
    "stream": stream,
    "coroutines": lambda send, to: [later(send, each) for each in to],
    "futures": futures,
    "tasks": tasks,
    "unawaited": unawaited,
    "dict": lambda send, to: {"sent": (send(each) for each in to)},
    "dataclass": lambda send, to: Box(stream(send, to)),
    "model": lambda send, to: Model(sent=map(send, to)),
}


@pytest.mark.parametrize("on_a_loop", [False, True])
@pytest.mark.parametrize("shape", SHAPES)
def test_a_call_has_succeeded_only_when_all_that_it_put_off_has_run(gate, task, shape, on_a_loop):
    sent = []

    def send(to):
        if to == "bad":
            raise NoEffect("no such address")
        sent.append(to)
        return to.upper()

    @gate.tool(effects="reversible")
    def mail(to: list[str]):
        return SHAPES[shape](send, to)

    def call(*to):
        return asyncio.run(task.call_async("mail", {"to": to})) if on_a_loop else task.call("mail", {"to": to})

    action = call("a", "b")
    assert (action.state, sent) == ("succeeded", ["a", "b"])
    assert action.result in (["A", "B"], {"sent": ["A", "B"]})
    action = call("c", "bad")
    assert (action.state, sent[2:]) == ("outcome_unknown", ["c"])
    assert "no such address" in action.message


def test_the_caller_can_still_iterate_and_await_what_has_run(gate, task):
    @gate.tool(effects="reversible")
    async def mixed():
        return {"a": map(str, [1]), "b": stream(str, [2]), "c": later(str, 3), "d": futures(str, [4])}

    async def main():
        got = await mixed()
        return next(got["a"]), [each async for each in got["b"]], await got["c"], got["d"][0].result()

    with task:
        assert asyncio.run(main()) == ("1", ["2"], "3", "4")


def test_a_write_with_no_end_is_unknown_and_a_read_is_handed_over(gate, task, monkeypatch):
    monkeypatch.setattr(lazy_values, "MOST_ITEMS", 5)
    gate.tool(lambda: itertools.count(), name="write", effects="reversible")
    read = gate.tool(lambda: iter(range(9)), name="read", effects="read")
    assert task.call("write", {}).state == "outcome_unknown"
    with task:
        assert list(read()) == list(range(9))


def test_the_timeout_covers_what_was_put_off_and_a_cursor_stays_on_its_thread(gate, task):
    release = threading.Event()
    gate.tool(lambda: map(release.wait, [30]), name="slow", effects="reversible", timeout=0.05)
    gate.tool(lambda: asyncio.sleep(30), name="sleepy", effects="reversible", timeout=0.2)
    gate.tool(lambda: sqlite3.connect(":memory:").execute("select 1"), name="rows", effects="read", timeout=30)
    assert task.call("slow", {}).code == "timeout"
    release.set()
    assert gate.action(asyncio.run(task.call_async("sleepy", {})).id).state == "outcome_unknown"
    assert task.call("rows", {}).result == [[1]]


def test_hooks_are_run_to_their_end_too(gate, task):
    @gate.tool(effects="reversible")
    def pay(amount: int):
        return amount

    @pay.classify
    async def _(amount):
        if amount < 0:
            raise ConnectionError

    pay.reconcile(lambda: Applied(map(int, "1x")))
    pay.compensate(lambda: map(int, "1x"))
    doubtful = task.call("pay", {"amount": -1})
    gate.tick()
    assert gate.action(doubtful.id).state == "outcome_unknown"
    undo = gate.compensate(task.call("pay", {"amount": 1}).id, by="alice")
    assert undo.wait(0).state in ("outcome_unknown", "needs_recovery")


def passing_on(fn):
    return functools.wraps(fn)(lambda *args, **kwargs: fn(*args, **kwargs))


def made_async(fn):
    @functools.wraps(fn)
    async def wrapper(*args, **kwargs):
        return fn(*args, **kwargs)

    return wrapper


async def double(n: int, by: int = 2):
    return n * by


class Doubler:
    async def __call__(self, n: int, by: int = 2):
        return n * by


class Decorated:
    __call__ = passing_on(Doubler.__call__)


@pytest.mark.parametrize("inside", [False, True])
@pytest.mark.parametrize(
    "fn",
    [
        passing_on(double),
        passing_on(passing_on(functools.partial(double, by=2))),
        functools.partial(passing_on(double), by=2),
        functools.partial(Doubler(), by=2),
        Decorated(),
        made_async(lambda n: n * 2),
        lambda n: double(n),
    ],
)
def test_whatever_could_be_awaited_without_the_gate_can_be_behind_it(gate, task, fn, inside):
    tool = gate.tool(fn, name="double", effects="reversible")

    async def main(n):
        return await tool(n)

    with task:
        assert [asyncio.run(main(n) if inside else tool(n)) for n in (1, 2)] == [2, 4]


def test_a_decorator_that_runs_the_coroutine_itself_still_gives_the_value(gate, task):
    tool = gate.tool(functools.wraps(double)(lambda **args: asyncio.run(double(**args))), effects="reversible")
    with task:
        assert tool(4) == 8


@pytest.mark.parametrize("error", [SignoffError("store_unavailable", "the disk is full"), OSError("the disk is full")])
def test_a_store_that_fails_after_the_tool_ran_says_that_it_ran(gate, shop, task, monkeypatch, error):
    def full(*_, **__):
        raise error

    action = approve(gate, task.call("email", {"to": "li", "body": "Hi"}))
    monkeypatch.setattr("signoff.tools.runner.RECORD_PAUSES", ())
    with monkeypatch.context() as broken:
        broken.setattr(send, "_record", full)
        with refused("outcome_not_recorded", f'email ran and succeeded.*not repeat.*{action.id}.*"sent"'):
            action.wait(0)
        bank = Bank().behind(gate, batch="items")
        with refused("outcome_not_recorded", "credit ran for item 1 of 3 and succeeded"):
            approve(gate, task.call("credit", THREE)).wait(0)
    assert task.call("email", {"to": "li", "body": "Hi"}).id == action.id
    assert (len(shop.effects), len(bank.booked())) == (1, 1)
