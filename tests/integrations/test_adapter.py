"""The public class, as a program with no known framework uses it."""

import asyncio
import inspect
import threading
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from typing import Annotated

import pydantic
import pytest

from signoff import Execution, NoEffect, SignoffError
from signoff.engine.execution import hosted
from signoff.integrations.adapter import Adapter, Tool, ToolError
from tests.marks import sqlite_only
from tests.server.api.calling import meanwhile
from tests.support import EMAIL, approve

pytestmark = sqlite_only
HERE = {"conversation": "chat"}


class Line(pydantic.BaseModel):
    price: Decimal


class Mail:
    def __init__(self):
        self.sent = []

    def send(self, to: str, copies: int = 1) -> dict:
        """Send a message."""
        self.sent.append((to, copies))
        return {"sent": to}


@pytest.fixture
def mail():
    return Mail()


def waiting(gate):
    return sorted(gate.actions(state="awaiting_approval"), key=lambda action: str(action.args))


def test_in_a_run_that_cannot_pause_the_models_next_identical_call_goes_on(gate, mail):
    signoff = Adapter(gate, actor="alice")
    approve(gate, signoff.call(mail.send, {"to": "a"}, **HERE, turn=1, call_id="1", pauses=False).action)
    assert signoff.call(mail.send, {"to": "a"}, **HERE, turn=2, call_id="2", pauses=False).succeeded


@pytest.mark.parametrize("ids", [{}, {"call_id": "1"}, {"call_id": "1", "turn": 0}], ids=["none", "id", "id and turn"])
def test_a_call_waits_runs_once_and_is_replayed_only_if_it_has_a_key(gate, either, mail, ids):
    def call():
        return Adapter(either, actor="alice").call(mail.send, '{"to": "a", "copies": "2"}', **HERE, **ids)

    first = call()
    assert first.is_waiting and first.result.startswith("Not executed yet") and call().pause == first.pause
    assert not Adapter(either).wait(first.pause, timeout=0)
    assert approve(gate, *waiting(gate)).args == {"to": "a", "copies": 2}
    assert Adapter(either).wait([first], timeout=5)
    done, again = call(), call()
    assert (done.succeeded, done.result, done.text) == (True, {"sent": "a"}, '{"sent": "a"}')
    assert again.result == done.result if "turn" in ids else again.is_waiting
    assert mail.sent == [("a", 2)]


def test_with_no_key_waiting_does_not_use_up_the_outcome(gate, either, shop):
    signoff = Adapter(either, actor="alice")
    [email] = [each for each in signoff.gate_tools() if each.name == "email"]
    answer = signoff.call(email, EMAIL, **HERE)
    approve(gate, *waiting(gate))
    assert signoff.wait(answer, timeout=5)
    assert (signoff.call(email, EMAIL, **HERE).result, len(shop.effects), waiting(gate)) == ("sent", 1, [])


@pytest.mark.parametrize("says_yes", [True, False])
def test_with_no_key_a_call_that_waits_in_place_gets_its_own_decision(gate, either, shop, says_yes):
    signoff = Adapter(either, actor="alice", wait="1m")
    [email] = [each for each in signoff.gate_tools() if each.name == "email"]
    answer = meanwhile(lambda: signoff.call(email, EMAIL, **HERE))
    while not (found := waiting(gate)):
        gate.task("chat", "alice").interrupted(0.02)
    approve(gate, *found) if says_yes else gate.reject(found[0].id, by="bob", reason="Not now")
    assert answer.result(30).action.id == found[0].id and len(shop.effects) == says_yes
    assert ("sent" if says_yes else "Not now") in answer.result().text


def test_a_reused_call_id_is_another_call(gate, mail):
    signoff = Adapter(gate, actor="alice", effects={"send": "reversible"})
    for more in ({}, {}, {"turn": 1}, {"turn": "x" * 500}):
        assert signoff.call(mail.send, {"to": "a"}, **HERE, call_id="call_0", **more).succeeded
    assert len(mail.sent) == 4
    assert "names another call" in signoff.call(mail.send, {"to": "b"}, **HERE, call_id="call_0", turn=1).text


def test_a_wrapped_function_keeps_its_form_and_gets_its_types_and_its_context(gate):
    signoff, seen = Adapter(gate, actor=lambda ctx: ctx["user"], task=lambda ctx: ctx["chat"]), []

    async def bill(ctx: dict, lines: list[Line], note: str = "none") -> str:
        """Send a bill."""
        seen.append((ctx, lines, note, signoff.execution.action_id))
        return "billed"

    gated, context = signoff.wrap(bill, context="ctx"), {"user": "alice", "chat": "chat", "db": object()}
    assert inspect.iscoroutinefunction(gated) and inspect.signature(gated) == inspect.signature(bill)
    assert (gated.__name__, gated.__doc__) == ("bill", "Send a bill.")
    assert asyncio.run(gated(context, [Line(price="1.50")])).startswith("Not executed yet")
    action = approve(gate, *waiting(gate))
    assert (action.task_id, action.summary, action.args) == ("chat", "Send a bill.", {"lines": [{"price": "1.50"}]})
    assert asyncio.run(gated(lines=[{"price": "1.50"}], ctx=context)) == "billed"
    assert seen == [(context, [Line(price="1.50")], "none", action.id)]


def test_a_wrapped_function_runs_in_the_enclosing_task_with_what_people_edited(gate, either, mail):
    send = Adapter(either).wrap(mail.send, name="mail")
    with pytest.raises(SignoffError, match="no conversation"):
        send("a")
    with either.task("chat", "alice"):
        send("a")
        approve(gate, gate.edit(waiting(gate)[0].id, by="bob", args={"to": "b"}))
        assert "bob changed your arguments" in send("a") and mail.sent == [("b", 1)]
        assert "copies" in send("a", copies="many") and len(mail.sent) == 1
    assert {action.tool for action in gate.actions()} == {"mail"}


def test_a_wrapped_function_does_not_convert_a_value_that_its_caller_has_converted(gate):
    def pay(
        cents: Annotated[int, pydantic.AfterValidator(lambda euros: euros * 100)],
        io: str,
        key: pydantic.Base64Bytes = b"",
    ):
        return cents, io, key

    gated = Adapter(gate, actor="alice", task="chat", effects={"pay": "external"}).wrap(pay)
    for args, edit, result in [
        ((500, "a"), None, "(500, 'a', b'')"),
        ((500, "a", b"hi"), None, "(500, 'a', b'hi')"),
        ((600, "a"), {"cents": 600, "io": "b"}, '[600, "b", ""]'),
        ((700, "a"), {"cents": 7, "io": "a"}, "no effect. The tool refuses these arguments: cents"),
    ]:
        gated(*args)
        [action] = waiting(gate)
        approve(gate, gate.edit(action.id, by="bob", args=edit) if edit else action)
        assert result in str(gated(*args))


def timed_out():
    raise ToolError("Try again") from TimeoutError()


@pytest.mark.parametrize("is_async", [False, True])
@pytest.mark.parametrize(
    ("fault", "state", "words"),
    [
        (ToolError("No stock", {"error": "stock"}), "errored", '{"error": "stock"}'),
        (NoEffect("Bounced"), "failed", "Bounced"),
        (KeyError("x"), "failed", "no effect"),
        (OSError("reset"), "outcome_unknown", "Outcome unknown"),
        (None, "outcome_unknown", "Outcome unknown"),
    ],
)
def test_how_a_tool_ends(gate, is_async, fault, state, words):
    def run(args):
        raise fault or timed_out()

    async def run_async(args):
        run(args)

    signoff = Adapter(gate, actor="alice", effects={"ship": "reversible"}, no_effect=[KeyError])
    tool = Tool("ship", run_async if is_async else run)
    answer = signoff.call(tool, "", **HERE) if is_async else asyncio.run(signoff.call_async(tool, "", **HERE))
    assert (answer.action.state, answer.succeeded, answer.is_waiting) == (state, False, False) and words in answer.text


def test_a_call_that_is_cancelled_as_its_approval_is_used_is_known_not_to_have_run(gate, mail, monkeypatch):
    signoff, answer_for_host = Adapter(gate, actor="alice", effects={"send": "reversible"}), hosted._next

    async def cancelled():
        loop, call = asyncio.get_running_loop(), asyncio.create_task(signoff.call_async(mail.send, {"to": "a"}, **HERE))

        def cancelling(*args):
            loop.call_soon_threadsafe(call.cancel)
            return answer_for_host(*args)

        monkeypatch.setattr(hosted, "_next", cancelling)
        await asyncio.wait([call])
        return call.cancelled()

    assert asyncio.run(cancelled()) and mail.sent == []
    assert [action.state for action in gate.actions()] == ["failed"]


def test_the_writes_of_a_turn_run_in_its_order_whichever_starts_first(gate, mail):
    signoff = Adapter(gate, actor="alice", effects={"send": "reversible"}, exempt="note")
    turn, last_has_begun = {**HERE, "turn": 1, "among": ["a", "note", "b"]}, threading.Event()

    def last():
        last_has_begun.set()
        return signoff.call(mail.send, {"to": "b"}, call_id="b", **turn)

    with ThreadPoolExecutor() as pool:
        later = pool.submit(last)
        last_has_begun.wait()
        assert signoff.call(Tool("note", lambda args: args), {"n": 1}, call_id="note", **turn).result == {"n": 1}
        assert mail.sent == []
        signoff.call(mail.send, {"to": "a"}, call_id="a", **turn)
        assert later.result(30).succeeded
    assert mail.sent == [("a", 1), ("b", 1)] and len(gate.actions()) == 2


def test_the_users_words_are_heard_and_a_new_message_withdraws_the_call(gate, either, mail):
    signoff, call = Adapter(either, actor="alice"), {**HERE, "turn": 1, "call_id": "1"}
    signoff.heard("Hello", [{"type": "text", "text": "Write to mei@example.com"}], **HERE)
    signoff.call(mail.send, {"to": "mei@example.com"}, **call)
    assert waiting(gate)[0].origins == {"mei@example.com": "actor"}
    [answer] = asyncio.run(signoff.withdraw_async(**HERE))
    assert answer.action.code == "new_message" and "withdrawn" in answer.text
    assert signoff.call(mail.send, {"to": "mei@example.com"}, **call).text == answer.text and not mail.sent


@pytest.mark.parametrize("ids", [{}, {"call_id": "1", "turn": 0}])
def test_a_sequence_runs_the_tools_that_the_call_was_given(gate, either, mail, ids):
    signoff = Adapter(either, actor="alice")
    steps = {"steps": [{"tool": "send", "args": {"to": to, "copies": "2"}} for to in "ab"]}

    def call():
        return signoff.call(signoff.gate_tools()[-1], steps, **HERE, **ids, tools=[mail.send])

    first = call()
    approve(gate, gate.action(first.action.id))
    assert signoff.wait(first, timeout=5)
    assert 'Step 2 (send): Done. Result: {"sent": "b"}' in call().text and mail.sent == [("a", 2), ("b", 2)]


def test_mistakes_are_named(gate, mail):
    def keyed(to: str, run: Execution): ...

    signoff = Adapter(gate, actor="alice")
    with pytest.raises(TypeError, match="call_id"):
        signoff.call(mail.send, {}, **HERE, callid="1")
    with pytest.raises(SignoffError, match="a function or a Tool"):
        signoff.call("send", {}, **HERE)
    with pytest.raises(SignoffError, match=r"adapter\.execution"):
        signoff.wrap(keyed)
    with pytest.raises(SignoffError, match="no parameter `ctx`"):
        signoff.wrap(mail.send, context="ctx")
    for args in ('{"to": ', "[1]", {"to": "a", "cc": "b"}):
        assert signoff.call(mail.send, args, **HERE).action.state == "denied"


def test_a_wrapped_generator_stays_one_and_an_exempt_function_is_left_alone(gate):
    class Page(pydantic.BaseModel):
        size: int = pydantic.Field(validation_alias="pageSize")

    def rows(page: Page):
        yield from range(page.size)

    async def feed(size: int):
        yield size

    async def read(items):
        return [each async for each in items]

    signoff = Adapter(gate, actor="alice", task="chat", effects={"rows": "read"}, exempt="print")
    assert list(signoff.wrap(rows)(Page(pageSize=2))) == [0, 1] and inspect.isgeneratorfunction(signoff.wrap(rows))
    [told] = asyncio.run(read(signoff.wrap(feed)(3)))
    approve(gate, *waiting(gate))
    assert told.startswith("Not executed yet") and asyncio.run(read(signoff.wrap(feed)(3))) == [3]
    assert signoff.wrap(print) is print


def test_an_approval_is_not_used_for_another_user_or_for_nobody(gate, mail):
    signoff = Adapter(gate, actor=lambda user: user)
    approve(gate, signoff.call(mail.send, {"to": "a"}, **HERE, context="alice").action)
    for user, where, words in (("bob", HERE, "not to bob"), ("bob", {}, "not to bob"), (None, HERE, "gave None")):
        with gate.task("chat", "alice"), pytest.raises(SignoffError, match=words):
            signoff.call(mail.send, {"to": "a"}, **where, context=user)
    assert mail.sent == []
