"""The MCP server that a host talks to in place of the real ones. All but tool calls passes through."""

import asyncio
import contextvars
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from typing import Any

from mcp import Client as McpClient
from mcp import MCPError, types
from mcp.server.lowlevel import NotificationOptions, Server
from mcp.server.models import InitializationOptions
from mcp.server.session import ServerSession
from mcp.server.subscriptions import InMemorySubscriptionBus, ListenHandler
from mcp.shared.subscriptions import ResourceUpdated, ServerEvent, ToolsListChanged, event_to_notification
from mcp.types.version import MODERN_PROTOCOL_VERSIONS

from signoff.integrations.mcp import faults, front, listing, replies
from signoff.integrations.mcp.front import Front
from signoff.integrations.mcp.gated import GatedCalls, gates_name
from signoff.integrations.mcp.oauth import Account
from signoff.integrations.mcp.relay import Relay
from signoff.integrations.mcp.sign_in import SignIns
from signoff.integrations.mcp.source import Source
from signoff.integrations.mcp.upstream import LIST_WITHIN, Upstream
from signoff.integrations.mcp.visits import Context, wire
from signoff.model.errors import SignoffError

Handler = Callable[[Context, Any], Awaitable[Any]]

#: Seconds that a host is kept waiting for the first server to start, and then for the others.
_FIRST_WITHIN, _OTHERS_WITHIN = 20.0, 3.0
#: Some hosts list only once. So until this many seconds after the start, a list waits for servers that are starting.
_LISTS_WAIT_UNTIL = 15.0
#: Seconds that one slow server may hold up the lists of the others.
_SLOW = 5.0


class _Server(Server[Any]):
    def create_initialization_options(self, *_: Any, **__: Any) -> InitializationOptions:
        """The SDK's HTTP transport would otherwise tell older hosts that no list ever changes."""
        return super().create_initialization_options(NotificationOptions(True, True, True))


class Proxy:
    """With several servers, a tool or a prompt is named `SERVER__NAME`."""

    def __init__(self, sources: list[Source]) -> None:
        several = len(sources) > 1
        self.relay = Relay()
        self.upstreams = [Upstream(each, f"{each.label}__" * several, self._changed, self.relay) for each in sources]
        self._bus = InMemorySubscriptionBus()
        self._listen = ListenHandler(self._bus)
        #: Hosts of the older generation, and the resources that each has subscribed to.
        self._hosts: dict[object, tuple[ServerSession, set[str]]] = {}
        self._calls: GatedCalls | None = None
        self._sign_ins = SignIns([each.account for each in self.upstreams if each.account], self._signed_in)
        self._began = 0.0
        self._refreshing: dict[Upstream, asyncio.Task[None]] = {}

    @asynccontextmanager
    async def connected(self, *, waits_for_all: bool = False) -> AsyncIterator[None]:
        """A server that does not start stops nothing. It is tried again in the background."""
        self._began = asyncio.get_running_loop().time()
        keepers = [asyncio.create_task(each.keep()) for each in self.upstreams]
        try:
            await self._started(None if waits_for_all else _FIRST_WITHIN, one_will_do=not waits_for_all)
            await self._started(_OTHERS_WITHIN if len(self.problems) < len(self.upstreams) else 0)
            for each in self.upstreams:
                each.go_on_without()
            yield
        finally:
            self._listen.close()
            self.relay.close()
            await self._sign_ins.close()
            if self._calls:
                self._calls.stop_following()
            try:
                await front.drain(front.LONGEST)
            finally:
                await _end([*keepers, *self._refreshing.values()])

    async def _started(self, within: float | None, *, one_will_do: bool = False) -> None:
        tries = {asyncio.create_task(each.tried.wait()) for each in self.upstreams if not each.tried.is_set()}
        try:
            with suppress(TimeoutError):
                async with asyncio.timeout(within):
                    while tries and not (one_will_do and len(self.problems) < len(self.upstreams)):
                        _, tries = await asyncio.wait(tries, return_when=asyncio.FIRST_COMPLETED)
        finally:
            for each in tries:
                each.cancel()

    async def _settled(self) -> None:
        await self._started(self._began + _LISTS_WAIT_UNTIL - asyncio.get_running_loop().time())

    @property
    def tools(self) -> list[types.Tool]:
        """By the names that the gate and the policy use."""
        return [tool.model_copy(update={"name": name}) for name, tool in self._served().items()]

    def _served(self) -> dict[str, types.Tool]:
        """A host gets the server's own name for a tool, since its settings switch tools off by that name."""
        found: dict[str, types.Tool] = {}
        for each in self.upstreams:
            for own, tool in each.tools.items():
                if (name := each.prefix + own) in found:
                    each.lists.say(f"The tool {own} is left out, because an earlier server has the name {name}.")
                else:
                    found[name] = _renamed(each, tool)
        return found

    def _by_gates_name(self, call_tool: Handler) -> Handler:
        async def call(context: Context, asked: types.CallToolRequestParams) -> Any:
            result = await call_tool(context, asked.model_copy(update={"name": gates_name(self.upstreams, asked.name)}))
            if context.protocol_version in MODERN_PROTOCOL_VERSIONS or isinstance(
                result.structured_content, dict | None
            ):
                return result
            return types.CallToolResult.model_validate(replies.for_handshake(wire(result)))

        return call

    @property
    def problems(self) -> list[str]:
        return [each.unavailable().message for each in self.upstreams if each.problem]

    async def server(self, calls: GatedCalls, wait: float) -> Server[Any]:
        self._calls = calls
        front.detach(calls.tend())
        clients = [each.connected for each in self.upstreams if each.connected]
        info = (clients[0].server_info if len(clients) == len(self.upstreams) == 1 else None) or types.Implementation(
            name="signoff", version=""
        )
        instructions = "\n\n".join(filter(None, (each.instructions for each in clients))) or None
        server = _Server(**{name: value for name, value in info if value is not None}, instructions=instructions)
        paged = types.PaginatedRequestParams
        offered: dict[str, list[tuple[str, Any, Handler]]] = {
            "prompts": [
                ("prompts/list", paged, self._lister("prompts", "list_prompts", types.ListPromptsResult)),
                ("prompts/get", types.GetPromptRequestParams, self._get_prompt),
            ],
            "resources": [
                ("resources/list", paged, self._lister("resources", "list_resources", types.ListResourcesResult)),
                (
                    "resources/templates/list",
                    paged,
                    self._lister("resource_templates", "list_resource_templates", types.ListResourceTemplatesResult),
                ),
                ("resources/read", types.ReadResourceRequestParams, self._read),
                ("resources/subscribe", types.SubscribeRequestParams, self._subscribe),
                ("resources/unsubscribe", types.UnsubscribeRequestParams, self._unsubscribe),
            ],
            "completions": [("completion/complete", types.CompleteRequestParams, self._complete)],
            "logging": [("logging/setLevel", types.SetLevelRequestParams, self.relay.set_level)],
        }
        for ability, handlers in offered.items():
            # A host learns the capabilities once, and a server that is down may come back with any.
            is_able = any(getattr(each.server_capabilities, ability) is not None for each in clients)
            for handler in handlers if is_able or len(clients) < len(self.upstreams) else ():
                server.add_request_handler(*handler)
        server.add_request_handler("tools/list", paged, self._list_tools)
        call_tool = self._by_gates_name(self._sign_ins.around(Front(calls, wait)))
        server.add_request_handler("tools/call", types.CallToolRequestParams, call_tool)
        server.add_request_handler("subscriptions/listen", types.SubscriptionsListenRequestParams, self._listening)
        server.add_notification_handler("notifications/initialized", types.NotificationParams, self._initialized)
        server.middleware.append(self.relay.middleware)
        return server

    async def _able(self, ability: str) -> list[tuple[Upstream, McpClient]]:
        """One server that is down must not hide the others, or hold them up."""
        lost = [each for each in self.upstreams if not each.connected and not each.problem]
        await asyncio.gather(*(each.client(_SLOW) for each in lost), return_exceptions=True)
        up = [(each, each.connected) for each in self.upstreams if each.connected]
        return [(each, client) for each, client in up if getattr(client.server_capabilities, ability)]

    async def _list_tools(self, context: Context, _: Any) -> types.ListToolsResult:
        async def refresh(upstream: Upstream) -> None:
            with suppress(SignoffError):
                await upstream.refresh()

        await self._settled()
        # A server that is slow is listed as it was last seen, and is not waited for again until it has answered.
        free = [each for each in self.upstreams if each not in self._refreshing or self._refreshing[each].done()]
        if fresh := {each: asyncio.create_task(refresh(each)) for each in free if each.tried.is_set()}:
            self._refreshing |= fresh
            await asyncio.wait(fresh.values(), timeout=_SLOW)
        tools, waiting = list(self._served().values()), front.WAIT_TOOL
        if context.protocol_version not in MODERN_PROTOCOL_VERSIONS:
            tools = list(map(listing.for_older_hosts, tools))
        if problems := self.problems:  # A list of tools is all that every host shows to its model.
            notice = " ".join(["Notice: some tools are missing for now. If they are needed, tell the user:", *problems])
            waiting = waiting.model_copy(update={"description": f"{waiting.description}\n\n{notice}"})
        if tools and all(each.name != front.SEQUENCE_TOOL.name for each in tools):
            tools.append(front.SEQUENCE_TOOL)
        return types.ListToolsResult(tools=[*tools, *await self._sign_ins.tools(), waiting])

    def _lister(self, member: str, method: str, result: Any) -> Handler:
        async def listed_by(each: Upstream, client: McpClient) -> list[Any]:
            try:
                async with asyncio.timeout(LIST_WITHIN / 2):
                    items, _ = await each.lists.every(getattr(client, method), member)
            except (MCPError, TimeoutError, ValueError) as error:
                if getattr(error, "code", None) != types.METHOD_NOT_FOUND:
                    each.lists.say(f"Its {member} cannot be listed. {faults.cause(error, None)}")
                return []
            return [_renamed(each, item) if member == "prompts" else item for item in items]

        async def listed(_: Context, params: types.PaginatedRequestParams) -> Any:
            await self._settled()
            able = await self._able("prompts" if member == "prompts" else "resources")
            if len(self.upstreams) == len(able) == 1:
                return await getattr(able[0][1], method)(cursor=params.cursor)
            found = await asyncio.gather(*(listed_by(*each) for each in able))
            return result(**{member: [item for items in found for item in items]})

        return listed

    async def _first(self, ability: str, name: str | None, ask: Callable[[Upstream, McpClient], Awaitable[Any]]) -> Any:
        """A prompt's name says whose it is. A resource is that of the first server that knows it."""
        refusal = MCPError(types.INVALID_PARAMS, "No server has this.")
        for each, client in await self._able(ability):
            if name is None or name.startswith(each.prefix):
                try:
                    return await ask(each, client)
                except MCPError as error:
                    refusal = error
        meant = [each for each in self.upstreams if name is None or name.startswith(each.prefix)]
        if down := [each.unavailable().message for each in meant if not each.connected]:
            raise MCPError(refusal.code, " ".join([refusal.message, *down]))
        raise refusal

    async def _get_prompt(self, _: Context, asked: types.GetPromptRequestParams) -> Any:
        def ask(each: Upstream, client: McpClient) -> Awaitable[Any]:
            return client.get_prompt(asked.name.removeprefix(each.prefix), asked.arguments)

        return await self._first("prompts", asked.name, ask)

    async def _read(self, _: Context, asked: types.ReadResourceRequestParams) -> Any:
        return await self._first("resources", None, lambda _, client: client.read_resource(asked.uri))

    async def _complete(self, _: Context, asked: types.CompleteRequestParams) -> Any:
        name = asked.ref.name if isinstance(asked.ref, types.PromptReference) else None

        def ask(each: Upstream, client: McpClient) -> Awaitable[Any]:
            ref = asked.ref.model_copy(update={"name": name.removeprefix(each.prefix)}) if name else asked.ref
            return client.complete(ref, asked.argument.model_dump(), asked.context.arguments if asked.context else None)

        return await self._first("completions", name, ask)

    # Changes

    def _host(self, context: Context) -> set[str]:
        connection = context.session._connection
        if connection not in self._hosts:
            self._hosts[connection] = context.session, set()
            connection.exit_stack.callback(self._hosts.pop, connection)
        return self._hosts[connection][1]

    async def _initialized(self, context: Context, _: Any) -> None:
        self._host(context)

    async def _watch(self, *uris: str) -> None:
        able = await self._able("resources")
        await asyncio.gather(*(each.subscribe(uri) for each, _ in able for uri in uris), return_exceptions=True)

    async def _subscribe(self, context: Context, asked: types.SubscribeRequestParams) -> types.EmptyResult:
        self._host(context).add(asked.uri)
        await self._watch(asked.uri)
        return types.EmptyResult()

    async def _unsubscribe(self, context: Context, asked: types.UnsubscribeRequestParams) -> types.EmptyResult:
        self._host(context).discard(asked.uri)
        return types.EmptyResult()

    async def _listening(self, context: Context, asked: types.SubscriptionsListenRequestParams) -> Any:
        await self._watch(*asked.notifications.resource_subscriptions or ())
        return await self._listen(context, asked)

    async def _signed_in(self, account: Account) -> None:
        await asyncio.gather(
            *(each.refresh() for each in self.upstreams if each.account is account), return_exceptions=True
        )
        await self._changed(ToolsListChanged())

    async def _changed(self, event: ServerEvent) -> None:
        await self._bus.publish(event)
        for session, uris in list(self._hosts.values()):
            if not isinstance(event, ResourceUpdated) or event.uri in uris:
                with suppress(Exception):  # The host has left.
                    await session.send_notification(event_to_notification(event, {}))
        if isinstance(event, ToolsListChanged) and self._calls:
            # A call may have caused the event. In its context, these requests would count as that call's own.
            contextvars.Context().run(front.detach, self._calls.tools_changed())


def _renamed(upstream: Upstream, item: Any) -> Any:
    return item.model_copy(update={"name": upstream.prefix + item.name})


async def _end(jobs: list[asyncio.Task[None]]) -> None:
    """A host soon sends a signal. If that cut this short, a server that ignores its closed input would live on."""
    interrupted = None
    for job in jobs:
        job.cancel()
    while not all(job.done() for job in jobs):
        try:
            await asyncio.wait(jobs)
        except asyncio.CancelledError as error:
            interrupted = error
    if interrupted:
        raise interrupted
