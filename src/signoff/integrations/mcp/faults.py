"""Notice what goes wrong on the connection to a server, and put it into words."""

import logging
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from http.client import responses
from typing import Any, Self

import httpx2
from mcp import MCPError, StdioServerParameters, stdio_client, types
from mcp.client.oauth import OAuthError

from signoff.integrations.mcp import oauth
from signoff.model.short_text import clip
from signoff.tools.runner import told
from signoff.views.cards.text import visible

# The SDK logs a traceback for each line of a server's output that is no message. The proxy says it once.
logging.getLogger("mcp.client.stdio").addFilter(lambda record: "Failed to parse JSONRPC" not in str(record.msg))


def http_status(status: int) -> str:
    return f"HTTP {status} {responses.get(status, '')}".strip()


def advice(status: int) -> str:
    return " Check the credentials that the proxy sends to it." if status in (401, 403, 407) else ""


def cause(error: BaseException, status: int | None) -> str:
    """`status` is that of the last reply over HTTP. The words hold no address, which may have a key in it."""
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    if isinstance(error, httpx2.HTTPStatusError):
        status = error.response.status_code
    if isinstance(error, OAuthError):
        return oauth.told(error)
    if isinstance(error, TimeoutError):
        return "It does not answer."
    if network := next((each for each in (error, error.__cause__) if isinstance(each, httpx2.TransportError)), None):
        return f"It cannot be reached ({told(network, 200)})."
    if status and status >= 300 and isinstance(error, MCPError | httpx2.HTTPStatusError):
        return f"It answers {http_status(status)}.{advice(status)}"
    if isinstance(error, MCPError) and error.code == types.CONNECTION_CLOSED:
        return "It has exited, or closed the connection."
    words = error.message if isinstance(error, MCPError) else told(error)
    words = visible(clip(" ".join(words.split()), 300)).removesuffix(".")
    return f"It cannot be started ({words})." if isinstance(error, OSError) else f"It fails ({words})."


class _Watched:
    """The stream of a server's messages."""

    def __init__(self, stream: Any, on_noise: Callable[[], None], on_end: Callable[[], None]) -> None:
        self._stream, self._on_noise, self._on_end = stream, on_noise, on_end

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._stream.aclose()

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> Any:
        try:
            while isinstance(item := await anext(self._stream), Exception):
                self._on_noise()
        except StopAsyncIteration:
            self._on_end()
            raise
        return item


@asynccontextmanager
async def watched(where: Any, on_noise: Callable[[], None], on_end: Callable[[], None]) -> AsyncIterator[Any]:
    """The same transport. The SDK's client tells only the next request that its server has gone."""
    async with stdio_client(where) if isinstance(where, StdioServerParameters) else where as (read, write):
        yield _Watched(read, on_noise, on_end), write
