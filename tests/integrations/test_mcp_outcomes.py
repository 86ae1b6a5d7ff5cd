"""The proxy, in this process and on a moved clock, in front of a real server that acts and then answers badly."""

import json
import threading
from contextlib import asynccontextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from mcp import Client, MCPError

from signoff.integrations.mcp import sending
from signoff.integrations.mcp.gated import GatedCalls
from signoff.integrations.mcp.proxy import Proxy
from signoff.integrations.mcp.source import Source
from signoff.model import bounds
from tests.integrations.test_mcp import said, until, waiting
from tests.marks import sqlite_only
from tests.support import activate, approve

pytestmark = [pytest.mark.anyio, sqlite_only]

JSON, EVENTS = {"Content-Type": "application/json"}, {"Content-Type": "text/event-stream"}
CHANGE = {"type": "object", "properties": {"title": {}, "body": {"type": ["string", "null"], "default": None}}}
SCHEMA = {"type": "object", "properties": {"change": CHANGE, "notify": {"default": True}, "at": {}}}
PAGE = {"change": {"title": "Final"}}


def result(text, is_error=False):
    return 200, JSON, {"result": {"content": [{"type": "text", "text": text}], "isError": is_error}}


def error(code, message="Refused", status=200):
    return status, JSON, {"error": {"code": code, "message": message}}


class Handler(BaseHTTPRequestHandler):
    """The older generation of the protocol."""

    def do_POST(self):
        asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        info = {"protocolVersion": "2025-11-25", "capabilities": {"tools": {}}}
        status, headers, body = {
            "initialize": (200, JSON, {"result": info | {"serverInfo": {"name": "wiki", "version": "1"}}}),
            "notifications/initialized": (202, {}, ""),
            "tools/list": (200, JSON, {"result": {"tools": [{"name": "update", "inputSchema": SCHEMA}]}}),
            "tools/call": self.server.answer,
        }.get(asked["method"], error(-32601))
        if asked["method"] == "initialize":
            headers = headers | self.server.session
        if self.server.refuses:
            status, headers, body = self.server.refuses, {}, ""
        if asked["method"] == "tools/call":
            self.server.calls.append(asked["params"]["arguments"])
            self.server.then()
        if status:
            self.send_response(status)
            for header in headers.items():
                self.send_header(*header)
            self.end_headers()
            text = body if isinstance(body, str) else json.dumps({"jsonrpc": "2.0", "id": asked.get("id")} | body)
            is_event = headers == EVENTS and not isinstance(body, str)
            with suppress(ConnectionError):
                self.wfile.write((f"event: message\ndata: {text}\n\n" if is_event else text).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture
def wiki():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.calls, server.answer, server.then = [], result("ok"), lambda: None
        server.session, server.refuses = {}, None
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def unasked(gate):
    activate(gate, {"tools": {"update": {"effects": "reversible"}}})


@asynccontextmanager
async def connection(gate, wiki):
    proxy = Proxy([Source(name="wiki", url=f"http://127.0.0.1:{wiki.server_port}/mcp")])
    async with proxy.connected():
        calls = GatedCalls(gate, gate.task("mcp", "alice"), proxy.upstreams, trusts_annotations=False, hint="")
        async with Client(await proxy.server(calls, 0)) as host:
            yield host


async def told(host, args=PAGE):
    try:
        return said(await host.call_tool("update", args))
    except MCPError as refusal:
        return refusal.message


def states(gate):
    return [action.state for action in gate.actions()]


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        (result("ETIMEDOUT", True), "ETIMEDOUT"),
        (result("Error executing tool update: 1 validation error for updateArguments\nat", True), "validation"),
        (error(-32602), "Refused"),
        (error(-32602, status=400), "Refused"),
        (error(-32600), "Refused"),
        (error(-32601), "Refused"),
        (error(429), "Refused"),
    ],
)
async def test_three_tries_after_the_tools_own_error_make_one_effect(gate, unasked, wiki, answer, words):
    wiki.answer = answer
    async with connection(gate, wiki) as host:
        first, *later = [await told(host) for _ in range(3)]
        assert words in first and "effect" not in first and all("needs approval" in each for each in later)
        assert (len(wiki.calls), states(gate)) == (1, ["errored", "awaiting_approval"])
        wiki.answer = result("ok")
        action = approve(gate, waiting(gate))
        assert words in action.warnings[0]
        assert said(await host.call_tool("signoff_wait", {"action_id": action.id})) == "ok"


DOUBTFUL = {
    "accepted": (202, {}, ""),
    "see other": (303, {"Location": "/done"}, ""),
    "html": (200, {"Content-Type": "text/html"}, "<h1>Sign in</h1>"),
    "broken json": (200, JSON, '{"jsonrpc": "2.0", "res'),
    "other json": (200, JSON, '{"ok": true}'),
    "empty body": (200, JSON, ""),
    "no content": (204, {}, ""),
    "not found": (404, {}, "Not here"),
    "bad gateway": (502, {"Content-Type": "text/html"}, "<h1>Bad gateway</h1>"),
    "a gateway's own json-rpc error": error(-32050, status=504),
    "a handler's own 403": error(-32000, status=403),
    "cut body": (200, JSON | {"Content-Length": "500"}, "{"),
    "cut stream": (200, EVENTS, 'event: message\ndata: {"jsonrpc"'),
    "broken event": (200, EVENTS, "event: message\ndata: {]\n\n"),
    "hung up": (None, {}, ""),
    "another id": (200, JSON, result("ok")[2] | {"id": "another"}),
    "no tool result": (200, JSON, {"result": {"content": 7}}),
    "no content, but something else": (200, JSON, {"result": {"error": "Locked"}}),
    "crash with a code": error(0, "division by zero"),
    "crash on a value": error(-32602, "Invalid request parameters"),
    "crash in FastMCP 1": result("Error executing tool update: 'id'", True),
    "crash with no text": result("", True),
}


@pytest.mark.parametrize("name", DOUBTFUL)
async def test_an_answer_that_proves_nothing_holds_the_call(gate, unasked, wiki, name, monkeypatch):
    monkeypatch.setattr(sending, "ANSWER_WITHIN", 0.1 if name == "another id" else 60)
    wiki.answer = DOUBTFUL[name]
    async with connection(gate, wiki) as host:
        assert "Outcome unknown" in await told(host)
        assert "Outcome unknown" in await told(host) or "not settled" in await told(host)
    assert len(wiki.calls) == 1 and states(gate)[0] in ("outcome_unknown", "needs_recovery")


@pytest.mark.parametrize("headers", [JSON, EVENTS])
async def test_a_result_with_a_fault_in_its_form_is_a_success(gate, unasked, wiki, headers):
    text = {"type": "text", "text": "ok"}
    results = [
        ({}, []),
        ({"structuredContent": {"id": 7}}, []),
        ({"content": None, "structuredContent": [7]}, ["[7]"]),
        ({"content": "ok", "isError": None, "_meta": []}, ["ok"]),
        ({"content": [text | {"annotations": {"priority": 5}}, {"type": "json"}]}, ["ok", '{"type": "json"}']),
        ({"content": [text | {"text": "Cut \ud83d"}]}, ["Cut \ufffd"]),
    ]
    async with connection(gate, wiki) as host:
        for given, texts in results:
            wiki.answer = 200, headers, {"result": given}
            answer = await host.call_tool("update", PAGE)
            assert ([each.text for each in answer.content], answer.is_error) == (texts, False)
    assert states(gate) == ["succeeded"] * len(results)


async def test_a_call_that_reached_no_server_had_no_effect(gate, wiki):
    proxy = Proxy([Source(name="wiki", url=f"http://127.0.0.1:{wiki.server_port}/mcp")])
    async with proxy.connected():
        wiki.shutdown()
        wiki.server_close()
        ran = await sending.send(await proxy.upstreams[0].client(), "update", PAGE)
    assert (ran.outcome.status, wiki.calls) == ("no_effect", [])


@pytest.mark.parametrize(
    "args",
    [
        PAGE,
        {"notify": None, "change": {"title": None, "body": None}},
        {"at": {"z": 37.774929500000003, "y": [1.0, 1, True, 1e-7, 1e300, 2**63 + 1], "$x": "1.50"}},
    ],
)
async def test_an_approved_call_reaches_the_server_as_it_was_written(gate, either, wiki, args):
    async with connection(either, wiki) as host:
        await told(host, args)
        approve(gate, waiting(gate))
        await until(lambda: gate.actions(state="succeeded"))
    assert json.dumps(wiki.calls) == json.dumps([args])


async def test_an_edit_fills_in_no_default(gate, wiki):
    async with connection(gate, wiki) as host:
        await told(host)
        approve(gate, gate.edit(waiting(gate).id, by="bob", args={"change": {"title": "Last"}}))
        await until(lambda: gate.actions(state="succeeded"))
    assert wiki.calls == [{"change": {"title": "Last"}}]


@pytest.mark.parametrize("answer", [result("ok"), result("ETIMEDOUT", True)])
async def test_a_result_that_nobody_collected_does_not_answer_a_call_a_month_later(gate, either, clock, wiki, answer):
    wiki.answer = answer
    async with connection(either, wiki) as host:
        await told(host)
        first = approve(gate, waiting(gate))
        await until(lambda: gate.action(first.id).done)
    clock.advance(30 * 24 * 3600)
    async with connection(either, wiki) as host:
        assert "needs approval" in await told(host)
        second = approve(gate, waiting(gate))
        await until(lambda: gate.action(second.id).done)
    assert first.id in second.warnings[0] and len(wiki.calls) == 2


@pytest.mark.parametrize(("answer", "words"), [(result("page 7"), "page 7"), (DOUBTFUL["html"], "may have taken")])
async def test_what_cannot_be_recorded_still_reaches_the_model(gate, unasked, wiki, outage, answer, words):
    wiki.answer, wiki.then = answer, outage.set
    async with connection(gate, wiki) as host:
        text = await told(host)
        assert words in text and "The tool ran" in text and states(gate) == ["executing"]
        outage.clear()
        await until(lambda: states(gate) != ["executing"])
    assert (states(gate) == ["succeeded"]) == (words == "page 7")


async def test_a_call_that_was_turned_away_has_failed_and_can_be_made_again(gate, unasked, wiki):
    wiki.session = {"Mcp-Session-Id": "1"}
    async with connection(gate, wiki) as host:
        for wiki.answer, words in [
            ((401, {}, ""), "HTTP 401 Unauthorized. Check the credentials"),
            ((401, JSON, '{"error": "invalid_token"}'), "HTTP 401"),
            ((403, {"Content-Type": "text/html"}, "<h1>No</h1>"), "HTTP 403 Forbidden"),
            ((403, JSON, error(-32000)[2] | {"id": None}), "HTTP 403"),
            ((403, JSON | {"WWW-Authenticate": "Bearer"}, error(-32000)[2]), "HTTP 403"),
            ((429, {}, ""), "HTTP 429"),
            ((404, {}, ""), "no longer has the session"),
        ]:
            assert words in await told(host) and set(states(gate)) == {"failed"}
        wiki.answer = result("ok")
        assert await told(host) == "ok"


async def test_no_approval_is_spent_while_the_server_refuses_the_proxy(gate, wiki):
    async with connection(gate, wiki) as host:
        await told(host)
        wiki.refuses = 401
        action = approve(gate, waiting(gate))
        assert "wiki is not available. It answers HTTP 401 Unauthorized." in await told(host)
        assert states(gate) == ["approved"]
        wiki.refuses = None
        assert said(await host.call_tool("signoff_wait", {"action_id": action.id})) == "ok"


@pytest.mark.parametrize("kind", [JSON, EVENTS])
async def test_a_large_reply_arrives_whole_up_to_the_limit(gate, unasked, wiki, monkeypatch, kind):
    monkeypatch.setattr(bounds, "MCP_REPLY_BYTES", 2 * 2**20)
    async with connection(gate, wiki) as host:
        wiki.answer = 200, kind, result(text := "word " * 230_000)[2]
        is_whole = await told(host) == text
        assert is_whole and states(gate) == ["succeeded"]
        wiki.answer = 200, kind, result(2 * text)[2]
        answer = await told(host, {"at": 2})
        assert "Outcome unknown" in answer and "larger than 2 MiB" in answer
