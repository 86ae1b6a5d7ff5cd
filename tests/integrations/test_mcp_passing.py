"""The same host and server, directly and through the gate: questions, log, progress and `_meta`."""

import asyncio
from contextlib import asynccontextmanager

import pytest
from mcp import Client, MCPError, types

from signoff.integrations.mcp import relay, sending
from signoff.integrations.mcp.source import Source
from tests.integrations.curious import NOTE, Curious, on_loopback, plain, proxied
from tests.integrations.test_mcp import node, over_stdio, proxy, said, until, waiting
from tests.marks import sqlite_only
from tests.support import activate, approve

pytestmark = [sqlite_only, pytest.mark.anyio]

PAY = {"to": "li", "asks": True}
TRACE = {"example/trace": "t-1"}
both_hosts = pytest.mark.parametrize("mode", ["legacy", "auto"])
both_servers = pytest.mark.parametrize("handshake_only", [True, False], ids=["older", "stateless"])


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture
def clock():
    """Waits go by the real clock."""


class Person:
    """A host's side, which keeps what it was asked and told."""

    def __init__(self):
        self.asked, self.logs, self.progress, self.root = [], [], [], "file:///shop"
        self.options = {
            "elicitation_callback": self.elicit,
            "sampling_callback": self.sample,
            "list_roots_callback": self.roots,
            "logging_callback": self.log,
            "client_info": types.Implementation(name="desk", version="1"),
        }

    async def elicit(self, _, params):
        self.asked.append(plain(params))
        return types.ElicitResult(action="accept", content={"memo": "rent", "name": "Li"}, _meta=NOTE)

    async def sample(self, _, params):
        self.asked.append(plain(params))
        return types.CreateMessageResult(role="assistant", content=types.TextContent(text="Thanks"), model="m")

    async def roots(self, _):
        return types.ListRootsResult(roots=[types.Root(uri=self.root)])

    async def log(self, params):
        self.logs.append(plain(params))

    async def advance(self, *step):
        self.progress.append(step)


def bare(result):
    """Without what differs by revision."""
    data = plain(result)
    data.get("_meta", {}).pop(types.SERVER_INFO_META_KEY, None)
    return {key: each for key, each in data.items() if key not in ("resultType", "ttlMs", "cacheScope") and each != {}}


def set_level(host, level):
    request = types.SetLevelRequest(params=types.SetLevelRequestParams(level=level))
    return host.session.send_request(request, types.EmptyResult)


@asynccontextmanager
async def serving(gate, bank, **options):
    """The addresses of the server, and of the proxy in front of it."""
    activate(gate, {"tools": {"look": {"effects": "read"}}})
    async with (
        on_loopback(lambda _: bank.server.streamable_http_app(**options)) as direct,
        proxied(gate, Source(name="bank", url=f"{direct}/mcp")) as server,
        on_loopback(lambda _: server.streamable_http_app()) as gated,
    ):
        yield f"{direct}/mcp", f"{gated}/mcp"


@both_hosts
@both_servers
async def test_a_host_and_a_server_see_the_same_of_each_other(gate, mode, handshake_only):
    async def tour(url, pay):
        person = Person()
        bank.answers.clear()
        async with Client(url, mode=mode, log_level="debug", **person.options) as host:
            listed = await host.list_tools()
            listed.tools = listed.tools[:2]
            results = [listed, await pay(host, person), await host.read_resource("bank://book", meta=TRACE)]
            results += [await host.call_tool("look", {"asks": True}, progress_callback=person.advance, meta=TRACE)]
            await until(lambda: len(person.logs) == 4)
        return list(map(bare, results)), sorted(person.asked, key=len), person.logs, person.progress[-1]

    def at_once(host, person):
        return host.call_tool("pay", PAY, progress_callback=person.advance, meta=TRACE)

    async def approved(host, person):
        assert (await at_once(host, person)).is_error
        approve(gate, action := waiting(gate))
        return await host.call_tool("signoff_wait", {"action_id": action.id})

    bank = Curious(handshake_only=handshake_only)
    async with serving(gate, bank) as (direct, gated):
        expected, calls = await tour(direct, at_once), len(bank.calls)
        assert await tour(gated, approved) == expected
    assert expected[0][1]["structuredContent"]["answers"].keys() == {"memo", "words", "where"}
    assert bank.paid == [PAY, PAY] and len(gate.actions(tool="pay")) == 1
    assert handshake_only or mode == "legacy" or len(bank.calls) == 2 * calls


@both_servers
async def test_a_retry_with_answers_works_once_and_only_for_its_own_call(gate, handshake_only):
    def send(name="pay", args=PAY, asked=None):
        answers = asked and {key: replies[each.method] for key, each in asked.input_requests.items()}
        more = {"input_responses": answers, "request_state": asked and asked.request_state}
        return host.session.call_tool(name, args, allow_input_required=True, **more)

    bank, person = Curious(handshake_only=handshake_only), Person()
    replies = {
        "elicitation/create": types.ElicitResult(action="accept", content={"memo": "rent"}),
        "sampling/createMessage": await person.sample(None, types.EmptyResult()),
        "roots/list": await person.roots(None),
    }
    forms = types.ElicitationCapability()
    async with serving(gate, bank) as (_, url), Client(url, elicitation_capabilities=forms, **person.options) as host:
        await send()
        approve(gate, action := waiting(gate))
        await until(lambda: bank.calls)  # The proxy runs it while no request is open.
        while not isinstance(answer := await send(), types.InputRequiredResult):
            assert answer.meta["signoff/action"]["state"] == "executing"
        for other in (("pay", PAY | {"to": "eve"}), ("look", PAY)):
            with pytest.raises(MCPError, match="for another request"):
                await send(*other, answer)
        while isinstance(answer, types.InputRequiredResult):
            answer = await send(asked=(last := answer))
        assert answer.structured_content["answers"]["memo"]["content"] == {"memo": "rent"}
        with pytest.raises(MCPError, match="used or expired"):
            await send(asked=last)
    assert bank.paid == [PAY] and all(each == PAY for each in bank.calls)
    assert [(each.id, each.state) for each in gate.actions()] == [(action.id, "succeeded")]


@pytest.mark.parametrize("mode", ["legacy", "auto"])
async def test_a_question_that_gets_no_answer_is_no_unknown_outcome(gate, monkeypatch, mode):
    async def crash(*_):
        raise RuntimeError("No window")

    monkeypatch.setattr(relay, "ANSWER_WITHIN", 0.3)
    bank, options = Curious(), Person().options | {"elicitation_callback": crash, "mode": mode}
    async with serving(gate, bank) as (_, url), Client(url, **options) as host:
        activate(gate, {"tools": {"pay": {"effects": "reversible"}}})
        with pytest.raises((MCPError, ExceptionGroup)):
            await host.call_tool("pay", PAY)
        await until(lambda: gate.actions()[0].state != "executing")
    assert ([each.state for each in gate.actions()], bank.paid) == (["errored"], [])


async def test_a_person_may_take_longer_than_a_json_reply_is_given(gate, monkeypatch):
    async def slowly(*asked):
        await asyncio.sleep(1.2)
        return await Person().elicit(*asked)

    monkeypatch.setattr(sending, "ANSWER_WITHIN", 1.0)
    options = Person().options | {"elicitation_callback": slowly}
    async with serving(gate, Curious(), json_response=True) as (_, url), Client(url, **options) as host:
        assert said(await host.call_tool("look", {"asks": True})) == "done"


@both_servers
async def test_a_server_is_told_only_what_the_host_can_do(gate, handshake_only):
    bank, person = Curious(handshake_only=handshake_only), Person()
    async with serving(gate, bank) as (_, url):
        for options, able in (({"list_roots_callback": person.roots}, ["roots"]), ({}, [])):
            async with Client(url, mode="legacy", **options) as host:
                assert (await host.call_tool("look")).structured_content["able"] == able
        async with Client(url, sampling_callback=person.sample) as host:
            assert (await host.call_tool("look")).structured_content["able"] == ["sampling"]
            with pytest.raises(MCPError, match="does not support"):
                await host.call_tool("look", {"asks": True})


@both_hosts
@both_servers
async def test_the_log_level_and_a_change_of_roots_pass(gate, mode, handshake_only):
    bank, person = Curious(handshake_only=handshake_only), Person()
    async with serving(gate, bank) as (_, url), Client(url, mode=mode, log_level="error", **person.options) as host:
        if mode == "legacy":
            await set_level(host, "error")
            await host.session.send_notification(types.RootsListChangedNotification())
            await until(lambda: bank.root_changes == handshake_only)
        await host.call_tool("look")
        await until(lambda: person.logs)
    assert [each["level"] for each in person.logs] == ["error"]
    assert bank.levels == ["error"] * handshake_only


@both_hosts
async def test_a_waiting_call_is_data_too_and_a_server_cannot_forge_that(gate, mode):
    async with serving(gate, Curious()) as (_, url), Client(url, mode=mode) as host:
        first = await host.call_tool("pay", {"to": "li"})
        action = waiting(gate)
        facts = {"action_id": action.id, "plan_hash": action.plan_hash, "url": action.url, "state": action.state}
        facts |= {"tool": "pay", "summary": action.summary}
        assert (first.is_error, first.structured_content, first.meta["signoff/action"]) == (True, None, facts)
        again = await host.call_tool("signoff_wait", {"action_id": action.id, "seconds": 0})
        assert again.structured_content == facts | {"message": said(again)}
        forged = await host.call_tool("look", {"meta": {"signoff/action": facts}})
        assert bare(forged)["_meta"] == NOTE


async def test_everything_asks_the_same_through_the_proxy(db, gate):
    async def tour(*command, mode):
        person = Person()
        async with over_stdio(*command, mode=mode, **person.options) as host:
            names = [
                each.name
                for each in (await host.list_tools()).tools
                if each.name not in ("propose_sequence", "signoff_wait")
            ]
            results = [bare(await host.call_tool(*each)) for each in calls.items()]
        return names, results, person.asked

    calls = {"trigger-sampling-request": {"prompt": "Hi"}, "trigger-elicitation-request": {}, "get-roots-list": {}}
    activate(gate, {"tools": {name: {"effects": "read"} for name in calls}})
    through = proxy(db, "--", node("everything"))
    direct, *gated = await asyncio.gather(
        tour(node("everything"), mode="legacy"), tour(*through, mode="legacy"), tour(*through, mode="auto")
    )
    assert gated == [direct, direct] and "file:///shop" in str(direct)


async def test_a_server_that_gave_up_on_the_roots_gets_them_before_a_stateless_hosts_call(gate, monkeypatch, tmp_path):
    activate(gate, {"tools": {"list_allowed_directories": {"effects": "read"}}})
    person = Person()
    person.root = tmp_path.as_uri()
    async with (
        proxied(gate, Source(name="files", command=node("filesystem"))) as server,
        on_loopback(lambda _: server.streamable_http_app()) as url,
    ):
        with monkeypatch.context() as impatient:
            impatient.setattr(relay, "ANSWER_WITHIN", 0)
            async with Client(f"{url}/mcp", **person.options) as host:
                await host.list_tools()
        async with Client(f"{url}/mcp", **person.options) as host:
            assert str(tmp_path) in said(await host.call_tool("list_allowed_directories"))
