"""Serve an MCP server to its host, in both generations of the protocol."""

import secrets
import socket
from typing import Any

import uvicorn
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server
from mcp.server.transport_security import TransportSecurityMiddleware
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.types import Receive, Scope, Send

from signoff.model import bounds


async def over_stdio(server: Server[Any]) -> None:
    async with stdio_server() as (read, write):
        await server.run(read, write, server.create_initialization_options())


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
