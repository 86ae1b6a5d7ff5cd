"""One server behind the proxy: its connection, which is made again after it dies, and its tools."""

import asyncio
import logging
import os
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack, suppress
from typing import Any

import httpx2
from mcp import Client, MCPError, StdioServerParameters, types
from mcp.client.sse import sse_client
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.subscriptions import ServerEvent, event_from_wire
from mcp.types.version import MODERN_PROTOCOL_VERSIONS

from signoff.integrations.mcp.config import Source
from signoff.integrations.mcp.link import Link
from signoff.integrations.mcp.relay import Relay
from signoff.integrations.mcp.sending import HOOKS
from signoff.model.errors import SignoffError
from signoff.tools.runner import told

log = logging.getLogger("signoff")

#: `npx` may have to fetch the server first.
_START_WITHIN = 120.0
_LIST_WITHIN = 30.0
_MOST_PAGES = 1000


async def every(listing: Callable[..., Awaitable[Any]], member: str) -> list[Any]:
    found, cursor = [], None
    for _ in range(_MOST_PAGES):
        page = await listing(cursor=cursor)
        found += getattr(page, member)
        if (cursor := page.next_cursor) is None:
            return found
    raise MCPError(types.INTERNAL_ERROR, f"The server's list of {member} does not end.")


class Upstream:
    def __init__(
        self, source: Source, prefix: str, on_event: Callable[[ServerEvent], Awaitable[None]], hosts: Relay
    ) -> None:
        self.source, self.prefix, self.relay = source, prefix, hosts
        self._link = Link(hosts, self._start_again)
        #: As last listed, by the server's own names.
        self.tools: dict[str, types.Tool] = {}
        self._on_event = on_event
        self._client: Client | None = None
        self._holder: asyncio.Task[None] | None = None
        self._connecting = asyncio.Lock()
        self._closing = asyncio.Event()
        self._listeners: dict[str | None, asyncio.Task[None]] = {}
        self._subscribed: set[str] = set()

    async def client(self) -> Client:
        async with self._connecting:
            if self._client is None:
                await self._connect()
            assert self._client
            return self._client

    async def _start_again(self) -> None:
        """For a host with other capabilities, which a server is told only in the handshake."""
        self._client = None
        with suppress(SignoffError):
            await self.client()

    async def _connect(self) -> None:
        await self.close()
        self._closing, ready = asyncio.Event(), asyncio.get_running_loop().create_future()
        self._holder = asyncio.create_task(self._hold(ready))
        try:
            client = self._client = await asyncio.wait_for(ready, _START_WITHIN)
        except Exception as error:
            self._holder.cancel()
            while isinstance(error, ExceptionGroup):
                error = error.exceptions[0]
            why = f"The MCP server {self.source.name} cannot be reached or started ({told(error)})."
            raise SignoffError("upstream_unavailable", why) from None
        if client.protocol_version in MODERN_PROTOCOL_VERSIONS:
            self._listeners[None] = asyncio.create_task(self._listen(client, None))
        for uri in self._subscribed:
            with suppress(MCPError):
                await self._subscribe(client, uri)

    async def _hold(self, ready: asyncio.Future[Client]) -> None:
        """The SDK's client must be entered and left by one task."""
        try:
            async with AsyncExitStack() as stack:
                where = await self._transport(stack)
                client = Client(
                    where, message_handler=self._heard, cache=None, validate_tool_results=False, **self._link.options
                )
                ready.set_result(await stack.enter_async_context(client))
                await self._closing.wait()
        except Exception as error:
            if not ready.done():
                ready.set_exception(error)
        finally:
            self._client = None

    async def _transport(self, stack: AsyncExitStack) -> Any:
        source = self.source
        if source.url and (source.type or "").lower() == "sse":
            return sse_client(source.url, headers=source.headers)
        if source.url:
            http = httpx2.AsyncClient(headers=source.headers, timeout=httpx2.Timeout(30, read=None), event_hooks=HOOKS)
            await stack.enter_async_context(http)
            # One call's network error would otherwise cut off the others, and put their outcomes in doubt.
            return streamable_http_client(source.url, http_client=http, keep_open_on_network_error=True)
        # Signoff's own settings would let the server reach the gate's database.
        own = {name: value for name, value in os.environ.items() if not name.startswith("SIGNOFF_")}
        env = own if source.inherits else source.env
        return StdioServerParameters(command=source.command or "", args=source.args, env=env, cwd=source.cwd)

    async def close(self) -> None:
        self._closing.set()
        for listener in self._listeners.values():
            listener.cancel()
        await asyncio.gather(*self._listeners.values(), *filter(None, [self._holder]), return_exceptions=True)
        self._listeners, self._holder = {}, None

    async def refresh(self) -> dict[str, types.Tool]:
        """Done before each call: no approval is spent on a dead server, or on a tool that changed unannounced."""
        for last in (False, True):
            client = await self.client()
            try:
                async with asyncio.timeout(_LIST_WITHIN):
                    listed = await every(client.list_tools, "tools") if client.server_capabilities.tools else []
                break
            except TimeoutError:
                raise SignoffError("upstream_unavailable", f"The server {self.source.name} is silent.") from None
            except Exception as error:
                if last:
                    why = f"The server {self.source.name} cannot list its tools ({told(error)})."
                    raise SignoffError("upstream_unavailable", why) from None
                if self._client is client:
                    self._client = None
        self.tools = {tool.name: tool for tool in listed}
        return self.tools

    # List changes and subscriptions, in either generation

    async def _heard(self, message: Any) -> None:
        await self._link.heard(message)
        if self._client and self._client.protocol_version not in MODERN_PROTOCOL_VERSIONS:
            params = message.params.model_dump(mode="json") if getattr(message, "params", None) else None
            if event := event_from_wire(getattr(message, "method", ""), params):
                await self._on_event(event)

    async def _listen(self, client: Client, uri: str | None) -> None:
        lists = dict.fromkeys(("tools_list_changed", "prompts_list_changed", "resources_list_changed"), uri is None)
        try:
            async with client.listen(**lists, resource_subscriptions=[uri] if uri else []) as events:
                async for event in events:
                    await self._on_event(event)
        except Exception as error:
            log.debug("%s tells of no changes: %s", self.source.name, error)

    async def subscribe(self, uri: str) -> None:
        if uri not in self._subscribed:
            await self._subscribe(await self.client(), uri)
            self._subscribed.add(uri)

    async def _subscribe(self, client: Client, uri: str) -> None:
        if client.protocol_version in MODERN_PROTOCOL_VERSIONS:
            self._listeners[uri] = asyncio.create_task(self._listen(client, uri))
        else:
            request = types.SubscribeRequest(params=types.SubscribeRequestParams(uri=uri))
            await client.session.send_request(request, types.EmptyResult)
