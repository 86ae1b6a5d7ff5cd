"""Serve an MCP server to its host, in both generations of the protocol."""

from __future__ import annotations

import socket
from typing import Any

import uvicorn
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from signoff.model import bounds


async def over_stdio(server: Server[Any]) -> None:
    async with stdio_server() as (read, write):
        await server.run(read, write, server.create_initialization_options())


async def over_http(server: Server[Any], bound: socket.socket) -> None:
    """It asks for no token, so it is for loopback only. The SDK refuses other hosts and origins."""
    app = server.streamable_http_app(max_request_body_size=2 * bounds.ARGUMENT_BYTES)
    config = uvicorn.Config(app, access_log=False, log_config=None, ws="none", timeout_graceful_shutdown=1)
    with bound:
        await uvicorn.Server(config).serve([bound])
