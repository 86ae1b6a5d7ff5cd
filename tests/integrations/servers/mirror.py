"""Says what it was started with. Over HTTP it serves only those who send the right key."""

import os
import socket
import sys
import threading
from contextlib import contextmanager

import anyio
import uvicorn
from mcp.server import MCPServer
from starlette.responses import Response

server = MCPServer("mirror", log_level="ERROR")


@server.tool()
def look() -> str:
    return f"{sys.argv[1:]} {os.environ.get('KEY')} {os.environ.get('SIGNOFF_MCP_URL')}"


@server.tool()
async def hang() -> str:
    await anyio.sleep_forever()


@contextmanager
def over_http():
    """Its address. Streamable HTTP is at /mcp, and SSE at /sse."""
    http, sse = server.streamable_http_app(), server.sse_app()

    async def app(scope, receive, send):
        if scope["type"] == "http" and (b"x-api-key", b'k"e y') not in scope["headers"]:
            return await Response(status_code=401)(scope, receive, send)
        if (scope.get("method"), scope.get("path")) == ("POST", "/sse"):
            return await Response(status_code=405)(scope, receive, send)
        await (sse if scope.get("path", "/mcp") != "/mcp" else http)(scope, receive, send)

    running = uvicorn.Server(uvicorn.Config(app, log_config=None, ws="none", timeout_graceful_shutdown=1))
    with socket.create_server(("127.0.0.1", 0)) as bound:
        (thread := threading.Thread(target=running.run, args=([bound],))).start()
        try:
            yield f"http://127.0.0.1:{bound.getsockname()[1]}"
        finally:
            running.should_exit = True
            thread.join()


if __name__ == "__main__":
    server.run()
