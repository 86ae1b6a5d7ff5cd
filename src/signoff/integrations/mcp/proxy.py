"""The MCP server that a host talks to in place of the real ones. All but tool calls passes through."""

import asyncio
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

from signoff.integrations.mcp import front
from signoff.integrations.mcp.config import Source
from signoff.integrations.mcp.front import Context, Front
from signoff.integrations.mcp.gated import GatedCalls
from signoff.integrations.mcp.relay import Relay
from signoff.integrations.mcp.upstream import Upstream, every
from signoff.model.errors import SignoffError

Handler = Callable[[Context, Any], Awaitable[Any]]


class _Server(Server[Any]):
    def create_initialization_options(self, *_: Any, **__: Any) -> InitializationOptions:
        """The SDK's HTTP transport would otherwise tell older hosts that no list ever changes."""
        return super().create_initialization_options(NotificationOptions(True, True, True))


class Proxy:
    """With several servers, a tool or a prompt is named `SERVER__NAME`."""

    def __init__(self, sources: list[Source]) -> None:
        several = len(sources) > 1
        self.relay = Relay()
        self.upstreams = [Upstream(each, f"{each.name}__" * several, self._changed, self.relay) for each in sources]
        self._bus = InMemorySubscriptionBus()
        self._listen = ListenHandler(self._bus)
        #: Hosts of the older generation, and the resources that each has subscribed to.
        self._hosts: dict[object, tuple[ServerSession, set[str]]] = {}
        self._calls: GatedCalls | None = None

    @asynccontextmanager
    async def connected(self) -> AsyncIterator[None]:
        try:
            for failed in await asyncio.gather(*(each.refresh() for each in self.upstreams), return_exceptions=True):
                if isinstance(failed, BaseException):
                    raise failed
            yield
        finally:
            self._listen.close()
            self.relay.close()
            if self._calls:
                self._calls.stop_following()
            await front.drain(front.LONGEST)
            await asyncio.gather(*(each.close() for each in self.upstreams))

    @property
    def tools(self) -> list[types.Tool]:
        return [_renamed(each, tool) for each in self.upstreams for tool in each.tools.values()]

    async def server(self, calls: GatedCalls, wait: float) -> Server[Any]:
        self._calls = calls
        front.detach(calls.tend())
        clients = [await each.client() for each in self.upstreams]
        info = (clients[0].server_info if len(clients) == 1 else None) or types.Implementation(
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
            for handler in handlers if await self._able(ability) else ():
                server.add_request_handler(*handler)
        server.add_request_handler("tools/list", paged, self._list_tools)
        server.add_request_handler("tools/call", types.CallToolRequestParams, Front(calls, wait).call_tool)
        server.add_request_handler("subscriptions/listen", types.SubscriptionsListenRequestParams, self._listening)
        server.add_notification_handler("notifications/initialized", types.NotificationParams, self._initialized)
        server.middleware.append(self.relay.middleware)
        return server

    async def _able(self, ability: str) -> list[tuple[Upstream, McpClient]]:
        found = []
        for each in self.upstreams:
            with suppress(SignoffError):  # One server that is down must not hide the others.
                if getattr((client := await each.client()).server_capabilities, ability):
                    found.append((each, client))
        return found

    async def _list_tools(self, _: Context, __: Any) -> types.ListToolsResult:
        await asyncio.gather(*(each.refresh() for each in self.upstreams), return_exceptions=True)
        return types.ListToolsResult(tools=[*self.tools, front.WAIT_TOOL])

    def _lister(self, member: str, method: str, result: Any) -> Handler:
        async def listed(_: Context, params: types.PaginatedRequestParams) -> Any:
            able = await self._able("prompts" if member == "prompts" else "resources")
            if len(self.upstreams) == len(able) == 1:
                return await getattr(able[0][1], method)(cursor=params.cursor)
            found = []
            for each, client in able:
                with suppress(MCPError):
                    items = await every(getattr(client, method), member)
                    found += [_renamed(each, item) if member == "prompts" else item for item in items]
            return result(**{member: found})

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

    async def _changed(self, event: ServerEvent) -> None:
        await self._bus.publish(event)
        for session, uris in list(self._hosts.values()):
            if not isinstance(event, ResourceUpdated) or event.uri in uris:
                with suppress(Exception):  # The host has left.
                    await session.send_notification(event_to_notification(event, {}))
        if isinstance(event, ToolsListChanged) and self._calls:
            front.detach(self._calls.tools_changed())


def _renamed(upstream: Upstream, item: Any) -> Any:
    return item.model_copy(update={"name": upstream.prefix + item.name})
