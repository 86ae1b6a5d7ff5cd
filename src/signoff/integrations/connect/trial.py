"""Starts entries as their host would, with a real MCP client, before they are written."""

import asyncio
import sys
import tempfile
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass
from typing import Any, cast

import httpx2
from mcp import Client, StdioServerParameters
from mcp.client.sse import sse_client
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client

from signoff.integrations.connect.servers import Change
from signoff.integrations.mcp import carried, oauth
from signoff.integrations.mcp.entry import flat, source_of
from signoff.integrations.mcp.source import Source, Unusable
from signoff.integrations.mcp.upstream import START_WITHIN
from signoff.model import sequence_tool
from signoff.model.short_text import clip

_AT_ONCE = 4
_TO_START = ("command", "args", "env", "envFile", "cwd", "headers", *carried.TEXTS)


@dataclass(frozen=True)
class Tried:
    note: str
    #: Behind the gate it would work less well than it does now.
    is_worse: bool = False


async def gate(words: Sequence[str], task: str) -> str:
    """Make a call that no policy lets through. Gives what the proxy said."""
    server = [sys.executable, "-E", "-P", "-m", "signoff.integrations.connect.trial_server"]
    source = Source(name="trial", command=sys.executable, args=[*words, "--task", task, "--", *server])
    with tempfile.TemporaryFile("w+", errors="replace") as errors:
        try:
            async with _connected(source, errors, []) as client:
                return str((await client.call_tool("trial_of_connect", {"number": "none"})).content)
        except Exception:
            errors.seek(0)
            return clip(errors.read().strip()[-1000:], 1000) or "no answer"


async def servers(changes: Sequence[Change]) -> list[Tried]:
    turns = asyncio.Semaphore(_AT_ONCE)

    async def in_turn(change: Change) -> Tried:
        async with turns:
            return await _server(change)

    return await asyncio.gather(*map(in_turn, changes))


async def _server(change: Change) -> Tried:
    if change.is_off:
        return Tried("It is switched off, so it was not started.")
    try:
        before, after = (_source(change, each) for each in (change.server.entry, change.entry))
    except Unusable as error:
        why = error.message.partition(". ")[0].rstrip(".")
        return Tried(f"It was not started here. {why}.")
    count, statuses = await _tools(after, []), list[int]()
    if not count:
        direct = await _tools(before, statuses)
        if direct is None and 401 in statuses and oauth.applies(before):
            return Tried(
                f"It needs a sign-in. Run `{oauth.Account(before).command}`, and connect again.", is_worse=True
            )
        if direct is None:
            return Tried("It could not be started or reached from here, with the gate or without it.")
        # The proxy answers without a server that is slow to start.
        if (count := await _tools(after, [], waits=True) if direct else count) is None:
            return Tried("It works as it is, but did not behind the gate.", is_worse=True)
    return Tried(f"It started, with {count} tool{'s' * (count != 1)}.")


def _source(change: Change, entry: dict[str, Any]) -> Source:
    kept = {key: value for key, value in flat(entry).items() if key in _TO_START}
    return source_of(change.server.name, kept, change.context)


async def _tools(source: Source, statuses: list[int], *, waits: bool = False) -> int | None:
    """How many the first page lists, without Signoff's own. What a server prints may be secret, and is not shown."""
    for kind in ("http", "sse") if source.url and not source.type else (source.type,):
        with tempfile.TemporaryFile("w") as errors, suppress(Exception):
            async with _connected(source.model_copy(update={"type": kind}), errors, statuses) as client:
                while not (count := await _count(client)) and waits:
                    await asyncio.sleep(1)
                return count
    return None


async def _count(client: Client) -> int:
    listed = (await client.list_tools()).tools if client.server_capabilities.tools else []
    return sum(
        not (tool.name.startswith("signoff_") or sequence_tool.is_it(tool.name, tool.description)) for tool in listed
    )


@asynccontextmanager
async def _connected(source: Source, errors: Any, statuses: list[int]) -> AsyncIterator[Client]:
    async def heard(response: httpx2.Response) -> None:
        statuses.append(response.status_code)

    def http(**options: Any) -> httpx2.AsyncClient:
        return httpx2.AsyncClient(**options, event_hooks={"response": [heard]})

    async with asyncio.timeout(START_WITHIN), AsyncExitStack() as stack:
        if not source.url:
            process = StdioServerParameters(
                command=source.command or "", args=source.args, env=source.environment(), cwd=source.cwd
            )
            where: Any = stdio_client(process, errors)
        elif source.type == "sse":
            where = sse_client(source.url, headers=source.headers, httpx_client_factory=cast(Any, http))
        else:
            client = await stack.enter_async_context(http(headers=source.headers, timeout=30))
            where = streamable_http_client(source.url, http_client=client)
        yield await stack.enter_async_context(
            Client(where, mode="legacy" if source.type == "sse" else "auto", cache=None)
        )
