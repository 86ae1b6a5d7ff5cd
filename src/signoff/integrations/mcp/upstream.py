"""One server behind the proxy: its connection, which is made again after it dies, and its tools."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack, suppress
from contextvars import Context
from functools import partial
from typing import Any

import httpx2
from mcp import Client, MCPError, StdioServerParameters, types
from mcp.client.sse import sse_client
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.subscriptions import (
    PromptsListChanged,
    ResourcesListChanged,
    ServerEvent,
    ToolsListChanged,
    event_from_wire,
)
from mcp.types.version import MODERN_PROTOCOL_VERSIONS

from signoff.integrations.mcp import faults, oauth, replies, sending
from signoff.integrations.mcp.link import Link
from signoff.integrations.mcp.listing import Lists
from signoff.integrations.mcp.relay import Relay
from signoff.integrations.mcp.source import Source
from signoff.model import bounds
from signoff.model.errors import SignoffError

log = logging.getLogger("signoff")

#: `npx` may have to fetch the server first.
START_WITHIN = 120.0
LIST_WITHIN = 30.0
#: Seconds between tries of a server that is down. The pause doubles each time.
_FIRST_PAUSE, _LONGEST_PAUSE = 1.0, 30.0
#: Seconds for a server that declares no tools to list some all the same.
_UNDECLARED_WITHIN = 2.0
#: What a server of the older SSE transport answers to Streamable HTTP.
_MAY_BE_SSE = (400, 404, 405)
_STARTING = "It has not started yet."


class Upstream:
    def __init__(
        self, source: Source, prefix: str, on_event: Callable[[ServerEvent], Awaitable[None]], hosts: Relay
    ) -> None:
        self.source, self.prefix, self.relay = source, prefix, hosts
        self.account = oauth.Account(source, lambda: on_event(ToolsListChanged())) if oauth.applies(source) else None
        self._link = Link(hosts, self._start_again)
        #: As last listed, by the names under which they are served, less the prefix. Empty while it is down.
        self.tools: dict[str, types.Tool] = {}
        #: Whether its last list of tools was read to the end.
        self.is_whole = True
        #: Why its tools are not served, as a sentence.
        self.problem: str | None = _STARTING
        #: Set once the first try to start it has ended, either way.
        self.tried = asyncio.Event()
        self.lists = Lists(source.name)
        self._on_event = on_event
        self.connected: Client | None = None
        self._holder: asyncio.Task[None] | None = None
        self._connecting: asyncio.Task[Client] | None = None
        self._closing, self._lost = asyncio.Event(), asyncio.Event()
        self._listeners: dict[str | None, asyncio.Task[None]] = {}
        self._subscribed: set[str] = set()
        #: The listeners whose stream has ended.
        self._unheard: set[str | None] = set()
        #: The client by which the tools were last listed.
        self._listed_by: Client | None = None
        self._status: int | None = None
        self._calls_running = 0
        self._is_missed = False
        #: Whether the next connection starts with the handshake, and does not ask for the stateless protocol first.
        self._shakes_hands = False

    def unavailable(self, why: str | None = None) -> SignoffError:
        words = f"The MCP server {self.source.name} is not available. {why or self.problem or _STARTING}"
        return SignoffError("upstream_unavailable", words)

    async def keep(self) -> None:
        """Start the server, and try again whenever it is down, until this is cancelled."""
        pause, clock = _FIRST_PAUSE, asyncio.get_running_loop().time
        try:
            while True:
                self._lost.clear()
                try:
                    await self.refresh(patience=None)
                except SignoffError:
                    self._lost.set()
                self.tried.set()
                since = clock()
                await self._lost.wait()
                pause = _FIRST_PAUSE if clock() - since > _LONGEST_PAUSE else pause
                await asyncio.sleep(pause)
                pause = min(2 * pause, _LONGEST_PAUSE)
        finally:
            if self._connecting:
                self._connecting.cancel()
                await asyncio.gather(self._connecting, return_exceptions=True)
            await self.close()

    async def _now(self, problem: str | None, tools: dict[str, types.Tool], client: Client | None = None) -> None:
        """Tell the operator and the hosts what has changed."""
        before, is_new = self.problem, client is not self._listed_by and tools != self.tools
        self.problem, self.tools, self._listed_by = problem, tools, client
        if problem:
            self._lost.set()
        if problem and problem != before:
            log.warning("%s", self.unavailable().message)
        elif before and not problem and (before != _STARTING or self._is_missed):
            log.warning("The MCP server %s is available now.", self.source.name)
        if (before is None) != (problem is None) or is_new:
            for event in (ToolsListChanged(), PromptsListChanged(), ResourcesListChanged()):
                await self._on_event(event)

    def go_on_without(self) -> None:
        """The proxy waits for it no longer."""
        if self.problem == _STARTING:
            self._is_missed = True
            log.warning("%s", self.unavailable().message)

    async def client(self, patience: float | None = LIST_WITHIN) -> Client:
        """All who need a connection share one try, which goes on when they give up."""
        if self.connected:
            return self.connected
        if self._connecting is None or self._connecting.done():
            # The connection outlives the request that needs it now, and must not take on its context.
            self._connecting = asyncio.create_task(self._connect(), context=Context())
            self._connecting.add_done_callback(lambda ended: ended.cancelled() or ended.exception())
        connecting = self._connecting
        await asyncio.wait([connecting], timeout=patience)
        if not connecting.done() or connecting.cancelled():
            raise self.unavailable()
        return connecting.result()

    async def _start_again(self) -> None:
        """For a host with other capabilities, which a server is told only in the handshake."""
        self.connected = None
        with suppress(SignoffError):
            await self.client()

    async def _connect(self, kind: str | None = None) -> Client:
        await self.close()
        self._closing, ready = asyncio.Event(), asyncio.get_running_loop().create_future()
        holder = self._holder = asyncio.create_task(self._hold(ready, kind or self.source.type))
        self._status = None
        try:
            client: Client = await asyncio.wait_for(ready, START_WITHIN)
        except asyncio.CancelledError:
            holder.cancel()
            raise
        except Exception as error:
            holder.cancel()
            if not (kind or self.source.type) and self._status in _MAY_BE_SSE:
                return await self._connect("sse")
            # Some older servers exit or fall silent when the first request is not the handshake.
            is_silent = isinstance(error, TimeoutError)
            has_started = not self.source.url and (is_silent or not isinstance(error, OSError))
            self._shakes_hands = has_started and not self._shakes_hands
            if self._shakes_hands and not is_silent:
                return await self._connect(kind)
            await self._now(why := faults.cause(error, self._status), {})
            raise self.unavailable(why) from None
        self.connected = client
        if client.protocol_version in MODERN_PROTOCOL_VERSIONS:
            self._listeners[None] = asyncio.create_task(self._listen(client, None))
        for uri in list(self._subscribed):
            with suppress(MCPError, TimeoutError):
                await asyncio.wait_for(self._subscribe(client, uri), LIST_WITHIN)
        return client

    async def _hold(self, ready: asyncio.Future[Client], kind: str | None) -> None:
        """The SDK's client must be entered and left by one task."""

        ended: asyncio.Future[Exception] = asyncio.get_running_loop().create_future()

        def on_noise() -> None:
            self.lists.say("It writes lines that are no MCP messages. They are ignored.")

        def on_end() -> None:
            if self.connected and not self._closing.is_set():
                log.warning("The MCP server %s has exited, or closed the connection.", self.source.name)
                self.connected = None
                self._lost.set()

        try:
            async with AsyncExitStack() as stack:
                where = faults.watched(await self._transport(stack, kind), on_noise, on_end)
                options: dict[str, Any] = self._link.options | {"mode": "legacy" if self._shakes_hands else "auto"}
                options["middleware"] = [*options["middleware"], self._counting, self.lists.mending, replies.mending]
                options["middleware"] += [partial(sending.naming_the_limit, ended)] * (kind == "sse")
                client = Client(where, message_handler=self._heard, cache=None, validate_tool_results=False, **options)
                ready.set_result(await stack.enter_async_context(client))
                await self._closing.wait()
        except Exception as error:
            ended.set_result(error)
            if not ready.done():
                ready.set_exception(error)
        finally:
            on_end()
            self.connected = None

    async def _counting(self, message: Any, call_next: Callable[[Any], Awaitable[dict[str, Any]]]) -> dict[str, Any]:
        is_call = message.method == "tools/call"
        self._calls_running += is_call
        try:
            return await call_next(message)
        finally:
            self._calls_running -= is_call

    async def _note_status(self, response: httpx2.Response) -> None:
        if self.account:
            self.account.saw(response)
        if response.request.method == "POST":
            self._status = response.status_code

    def _http(self, **options: Any) -> httpx2.AsyncClient:
        hooks = sending.HOOKS | {"response": [self._note_status, *sending.HOOKS["response"]]}
        options |= {"timeout": httpx2.Timeout(30, read=None), "auth": self.account and self.account.auth}
        return httpx2.AsyncClient(**options, event_hooks=hooks)

    async def _transport(self, stack: AsyncExitStack, kind: str | None) -> Any:
        source = self.source
        largest = bounds.MCP_REPLY_BYTES
        if source.url and kind == "sse":
            factory: Any = self._http
            return sse_client(source.url, source.headers, httpx_client_factory=factory, max_sse_event_size=largest)
        if source.url:
            http = await stack.enter_async_context(self._http(headers=source.headers))
            # One call's network error would otherwise cut off the others, and put their outcomes in doubt.
            return streamable_http_client(
                source.url, http_client=http, max_sse_event_size=largest, keep_open_on_network_error=True
            )
        return StdioServerParameters(
            command=source.command or "",
            args=source.args,
            env=source.environment(),
            cwd=source.cwd,
            encoding=replies.ENCODING,
        )

    async def close(self) -> None:
        self._closing.set()
        for listener in self._listeners.values():
            listener.cancel()
        await asyncio.gather(*self._listeners.values(), *filter(None, [self._holder]), return_exceptions=True)
        self._listeners, self._unheard, self._holder = {}, set(), None

    async def refresh(self, patience: float | None = LIST_WITHIN) -> dict[str, types.Tool]:
        """Done before each call: no approval is spent on a dead server, or on a tool that changed unannounced.

        A server that is down is tried at once, and the hosts are told if it is back.
        """
        may_reconnect = self.connected is not None
        while True:
            client = await self.client(patience)
            try:
                async with asyncio.timeout(LIST_WITHIN):
                    listed = [each for each in await self._list_tools(client) if self.source.offers(each.name)]
            except Exception as error:
                why, is_silent = faults.cause(error, self._status), isinstance(error, TimeoutError)
                is_closed = isinstance(error, MCPError) and error.code == types.CONNECTION_CLOSED
                if self.connected is client and self._calls_running:
                    # It may only be busy, and a new connection would put the running call in doubt.
                    raise self.unavailable(why) from None
                # Over HTTP, a server that has restarted refuses the old session with an error of its choice.
                is_stale = may_reconnect and (is_closed or bool(self.source.url) or self.connected is not client)
                if self.connected is client and (is_silent or is_closed or is_stale):
                    self.connected = None
                if is_stale and not is_silent:
                    may_reconnect = False
                    continue
                await self._now(why := f"Its tools cannot be listed. {why}", {})
                raise self.unavailable(why) from None
            for uri in self._unheard:
                self._listeners[uri] = asyncio.create_task(self._listen(client, uri))
            self._unheard = set()
            await self._now(None, tools := self.lists.by_name(listed, self.prefix), client)
            return tools

    async def _list_tools(self, client: Client) -> list[types.Tool]:
        listed: list[types.Tool] = []
        if client.server_capabilities.tools or (client is self._listed_by and self.tools):
            listed, self.is_whole = await self.lists.every(client.list_tools, "tools")
        elif client is not self._listed_by:
            with suppress(MCPError, TimeoutError):
                async with asyncio.timeout(_UNDECLARED_WITHIN):
                    listed, self.is_whole = await self.lists.every(client.list_tools, "tools")
        return listed

    # List changes and subscriptions, in either generation

    async def _heard(self, message: Any) -> None:
        await self._link.heard(message)
        if self.connected and self.connected.protocol_version not in MODERN_PROTOCOL_VERSIONS:
            params = message.params.model_dump(mode="json") if getattr(message, "params", None) else None
            if event := event_from_wire(getattr(message, "method", ""), params):
                await self._on_event(event)

    async def _listen(self, client: Client, uri: str | None) -> None:
        lists = dict.fromkeys(("tools_list_changed", "prompts_list_changed", "resources_list_changed"), uri is None)
        was_open = False
        try:
            async with client.listen(**lists, resource_subscriptions=[uri] if uri else []) as events:
                was_open = True
                async for event in events:
                    await self._on_event(event)
        except Exception as error:
            log.debug("%s tells of no changes: %s", self.source.name, error)
        if was_open and client is self.connected:  # Over HTTP, nothing else shows that a stateless server has stopped.
            self._unheard.add(uri)
            self._lost.set()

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
