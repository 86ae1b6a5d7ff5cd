"""Serve an MCP server to its host, in both generations of the protocol."""

import asyncio
import secrets
import socket
import threading
from concurrent.futures import Future
from contextlib import suppress
from typing import Any

import anyio
import uvicorn
from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server
from mcp.server.transport_security import TransportSecurityMiddleware
from mcp.shared.message import SessionMessage
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.types import Receive, Scope, Send

from signoff.model import bounds


class FirstMessage:
    """A stdio host's first message, read before the servers start, since it says what the host can do."""

    def __init__(self) -> None:
        self._read: Future[types.JSONRPCMessage | None] = Future()
        self._read.set_running_or_notify_cancel()
        threading.Thread(target=self._take, daemon=True).start()

    def _take(self) -> None:
        message = None
        # Unbuffered, so that the rest is left for the SDK.
        with suppress(OSError, ValueError), open(0, "rb", buffering=0, closefd=False) as stdin:
            line = next(filter(bytes.strip, stdin), b"")
            message = types.jsonrpc_message_adapter.validate_json(line.decode("utf-8", "replace"), by_name=False)
        self._read.set_result(message)

    async def get(self, within: float | None = None) -> types.JSONRPCMessage | None:
        with suppress(TimeoutError):
            return await asyncio.wait_for(asyncio.wrap_future(self._read), within)
        return None


async def over_stdio(server: Server[Any], first: FirstMessage) -> None:
    message = await first.get()
    feed, incoming = anyio.create_memory_object_stream[SessionMessage | Exception](1)
    if message:
        feed.send_nowait(SessionMessage(message))

    async def pass_on(rest: Any) -> None:
        async with feed, rest:
            async for each in rest:
                await feed.send(each)

    async with stdio_server() as (read, write), anyio.create_task_group() as group:
        group.start_soon(pass_on, read)
        await server.run(incoming, write, server.create_initialization_options())


async def over_http(server: Server[Any], bound: socket.socket, token: str) -> None:
    """For loopback only. Other users of the machine and pages in a browser can reach that too."""
    app = server.streamable_http_app(max_request_body_size=2 * bounds.ARGUMENT_BYTES)
    only_local = TransportSecurityMiddleware(server.session_manager.security_settings)

    async def refusal(request: Request) -> Response | None:
        scheme, _, given = request.headers.get("authorization", "").partition(" ")
        if foreign := await only_local.validate_request(request):
            return foreign
        if scheme.lower() == "bearer" and secrets.compare_digest(given.strip().encode(), token.encode()):
            return None
        why = "Send the header `Authorization: Bearer TOKEN`, with SIGNOFF_MCP_TOKEN or the token printed at the start."
        return PlainTextResponse(why, 401, {"WWW-Authenticate": "Bearer"})

    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        refused = await refusal(Request(scope)) if scope["type"] == "http" else None
        await (refused or app)(scope, receive, send)

    config = uvicorn.Config(guarded, access_log=False, log_config=None, ws="none", timeout_graceful_shutdown=1)
    with bound:
        await uvicorn.Server(config).serve([bound])
