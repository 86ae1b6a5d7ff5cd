"""The older SSE transport, and a server that returns: the same as directly."""

from contextlib import asynccontextmanager

import pytest
from mcp import Client
from mcp.server import MCPServer
from starlette.requests import Request
from starlette.responses import Response

from signoff.integrations.mcp import sending, upstream
from signoff.integrations.mcp.source import Source
from signoff.model import bounds
from tests.integrations.curious import Curious, on_loopback, proxied
from tests.integrations.test_mcp import said, until, waiting
from tests.integrations.test_mcp_passing import PAY, Person, both_hosts, both_servers
from tests.marks import sqlite_only
from tests.support import activate, approve

pytestmark = [sqlite_only, pytest.mark.anyio]


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture
def clock():
    """Waits go by the real clock."""


class Door:
    """In front of an app. It answers `status` to every request, or only to one `method` of MCP."""

    def __init__(self, app):
        self.app, self.status, self.method = app, None, None

    async def __call__(self, scope, receive, send):
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        unread = [{"type": "http.request", "body": (body := await Request(scope, receive).body())}]
        if self.status and (self.method or "").encode() in body:
            return await Response(None, self.status)(scope, receive, send)

        async def again():
            return unread.pop() if unread else await receive()

        return await self.app(scope, again, send)


@asynccontextmanager
async def on_sse(gate):
    server, made = MCPServer("old", log_level="CRITICAL"), []

    @server.tool(structured_output=False)
    def export(size: int) -> str:
        made.append(size)
        return "é" * (size // 2)

    activate(gate, {"tools": {"export": {"effects": "reversible"}}})
    door = Door(server.sse_app())
    async with on_loopback(lambda _: door) as url:
        yield f"{url}/sse", door, made


@pytest.mark.parametrize(("kind", "headers"), [("sse", {"Authorization": "Bearer old"}), (None, {})])
async def test_a_401_over_sse_has_no_effect_and_is_named(gate, monkeypatch, headers, kind):
    monkeypatch.setattr(sending, "_AFTER_AN_ERROR", 0.05)
    async with on_sse(gate) as (url, door, made):
        door.status = 401
        async with (
            proxied(gate, Source(name="old", url=url, type=kind, headers=headers)) as server,
            Client(server) as host,
        ):
            assert "HTTP 401" in said(await host.call_tool("export", {"size": 2}))
            door.status = None
            assert said(await host.call_tool("export", {"size": 2})) == "é"
            for door.method in ("tools/call", None):
                door.status = 401
                assert "HTTP 401" in said(await host.call_tool("export", {"size": 4}))
            door.status = None
            assert said(await host.call_tool("export", {"size": 4})) == "éé"
    assert made == [2, 4] and [each.state for each in gate.actions()] == ["succeeded", "failed", "succeeded"]


async def test_a_large_reply_over_sse_arrives_whole_up_to_the_limit(gate, monkeypatch):
    monkeypatch.setattr(bounds, "MCP_REPLY_BYTES", 2 * 2**20)
    async with (
        on_sse(gate) as (url, _, made),
        proxied(gate, Source(name="old", url=url, type="sse")) as server,
        Client(server) as host,
    ):
        assert len(said(await host.call_tool("export", {"size": 1_500_000}))) == 750_000
        answer = said(await host.call_tool("export", {"size": 3_000_000}))
        assert "Outcome unknown" in answer and "larger than 2 MiB" in answer
        assert said(await host.call_tool("export", {"size": 2})) == "é"
    assert made == [1_500_000, 3_000_000, 2]


@both_hosts
@both_servers
async def test_a_server_that_returns_can_ask_and_log_as_before(gate, monkeypatch, mode, handshake_only):
    monkeypatch.setattr(upstream, "_FIRST_PAUSE", 0.05)
    monkeypatch.setattr(upstream, "_LONGEST_PAUSE", 0.2)
    bank, person = Curious(handshake_only=handshake_only), Person()
    door = Door(bank.server.streamable_http_app())
    door.status = 503
    async with (
        on_loopback(lambda _: door) as url,
        proxied(gate, Source(name="bank", url=f"{url}/mcp")) as server,
        on_loopback(lambda _: server.streamable_http_app()) as gated,
        Client(f"{gated}/mcp", mode=mode, log_level="debug", cache=None, **person.options) as host,
    ):
        for turn in (1, 2):
            assert "HTTP 503" in said(await host.call_tool("pay", PAY))
            door.status = None
            assert "needs approval" in said(await host.call_tool("pay", PAY))
            door.status = 503
            action = approve(gate, waiting(gate))
            assert "HTTP 503" in said(await host.call_tool("signoff_wait", {"action_id": action.id}))
            door.status, bank.answers = None, {}
            seen = (await host.call_tool("signoff_wait", {"action_id": action.id})).structured_content
            assert (seen["answers"].keys(), seen["host"]) == ({"memo", "words", "where"}, "desk")
            await until(lambda turn=turn: len(person.logs) == 2 * turn)
            door.status = 503
    assert bank.paid == [PAY, PAY]
