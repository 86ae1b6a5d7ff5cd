"""What passes between one server and the hosts beside calls: capabilities, questions, logs, progress and `_meta`."""

import asyncio
import secrets
from collections.abc import Awaitable, Callable
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import dataclass, replace
from typing import Any, get_args

from mcp import MCPError, types
from mcp.client.session import ClientRequestContext, ClientSession
from mcp.types.version import MODERN_PROTOCOL_VERSIONS

from signoff.integrations.mcp import relay, sending
from signoff.integrations.mcp.front import ACTION_KEY
from signoff.integrations.mcp.relay import Relay
from signoff.integrations.mcp.visits import Json, Visit

_LEVELS: tuple[str, ...] = get_args(types.LoggingLevel)
#: A host counts its own rounds. This ends only a server that asks for ever.
_MOST_ROUNDS = 100
#: Seconds for a server to take a log level, or to ask for the roots again.
_HEEDS_WITHIN = 2.0

#: Set while a request's own tool call is sent, and not for a preview or a check.
caller: ContextVar[Visit | None] = ContextVar("signoff_caller", default=None)


@dataclass(eq=False)
class _Sent:
    """A request that the server has not answered yet."""

    origin: Visit
    token: str | int | None


class Link:
    def __init__(self, hosts: Relay, reconnect: Callable[[], Awaitable[None]]) -> None:
        self._relay, self._reconnect = hosts, reconnect
        hosts.links.append(self)
        self._sent: list[_Sent] = []
        #: These are for a server of the handshake revisions, which is told of the host only once.
        self._session: ClientSession | None = None
        self._advertised: Json = {}
        self._level: str | None = None
        self._lacks_roots = False
        self._asked_for_roots = asyncio.Event()

    @property
    def options(self) -> dict[str, Any]:
        """For the SDK's client. It answers a stateless server's questions by itself, with the same arguments."""
        return {
            "middleware": [self._send],
            "sampling_callback": lambda context, params: self._ask(context, types.CreateMessageRequest(params=params)),
            "elicitation_callback": self._elicit,
            "list_roots_callback": self._roots,
            "input_required_max_rounds": _MOST_ROUNDS,
        }

    # To the server

    async def _send(self, message: Any, call_next: Callable[[Any], Awaitable[Json]]) -> Json:
        if message.is_notification or message.method == "logging/setLevel":
            return await call_next(message)
        if message.method == "initialize":
            return await self._shake_hands(message, call_next)
        own = caller.get() if message.method == "tools/call" else None
        origin = own or relay.visit.get()
        if origin and origin.context.method == message.method != "tools/call":
            own = origin
        meta = {**(own.meta if own else {}), **message.meta}
        if types.PROTOCOL_VERSION_META_KEY in meta:
            meta |= self._envelope(origin, logs=message.method != "subscriptions/listen")
        elif own:
            await self._set_level(own.latest.host.level)
        token = own.latest.progress_token if own else None
        if token is not None:
            meta["progressToken"] = token = secrets.token_hex(8) if self._with(token) else token
        sent = [_Sent(origin, token)] if origin and message.method != "subscriptions/listen" else []
        self._sent += sent
        try:
            result = await call_next(replace(message, params={**message.params, "_meta": meta}) if meta else message)
        finally:
            self._sent = [each for each in self._sent if each not in sent]
        if result.get("resultType") == "input_required":
            sending.between_rounds()
        elif isinstance(given := result.get("_meta"), dict) and message.method != "server/discover":
            # A server must not make a host draw a button for some other call.
            kept = {key: each for key, each in given.items() if key not in (ACTION_KEY, types.SERVER_INFO_META_KEY)}
            result = {**result, "_meta": kept} if kept else {key: result[key] for key in result if key != "_meta"}
            if own and message.method.endswith("/list"):
                own.result_meta |= kept
        return result

    def _envelope(self, origin: Visit | None, *, logs: bool) -> Json:
        hosts = [origin.latest.host] if origin else self._relay.hosts
        meta: Json = {types.CLIENT_CAPABILITIES_META_KEY: hosts[0].abilities if origin else self._relay.abilities}
        if hosts and hosts[-1].info:
            meta[types.CLIENT_INFO_META_KEY] = hosts[-1].info
        if origin and logs and hosts[0].level in _LEVELS:
            meta[types.LOG_LEVEL_META_KEY] = hosts[0].level
        return meta

    async def _shake_hands(self, message: Any, call_next: Callable[[Any], Awaitable[Json]]) -> Json:
        able, hosts = self._relay.abilities, self._relay.hosts
        info = {"clientInfo": hosts[-1].info} if hosts and {"name", "version"} <= hosts[-1].info.keys() else {}
        result = await call_next(replace(message, params={**message.params, "capabilities": able, **info}))
        self._session, self._advertised, self._level, self._lacks_roots = message.context, able, None, False
        return result

    async def prepare(self, coming: Visit, *, is_idle: bool) -> None:
        if self._session and is_idle and self._advertised != self._relay.abilities:
            self._session = None
            await self._reconnect()
        elif self._lacks_roots and coming.job and "roots" in coming.host.abilities:
            self._lacks_roots = False
            self._asked_for_roots.clear()
            await self.roots_changed()
            with suppress(TimeoutError):
                await asyncio.wait_for(self._asked_for_roots.wait(), _HEEDS_WITHIN)

    async def roots_changed(self) -> None:
        """A stateless server asks anew in each request."""
        if self._session and "roots" in self._advertised:
            with suppress(Exception):  # The server is down, and will ask when it is back.
                await self._session.send_notification(types.RootsListChangedNotification())

    async def level_changed(self) -> None:
        await self._set_level(None)

    async def _set_level(self, needed: str | None) -> None:
        """To the lowest that a host has chosen. Until one has, the server's own default holds."""
        session = self._session
        if not session or not (session.server_capabilities and session.server_capabilities.logging is not None):
            return
        levels = [needed, *(each.origin.latest.host.level for each in self._sent)]
        levels += [each.level for each in self._relay.hosts]
        level: Any = min((each for each in levels if each in _LEVELS), key=_LEVELS.index, default=None)
        if level and level != self._level and self._relay.has_level:
            self._level = level
            with suppress(Exception):  # The proxy filters for each host too.
                request = types.SetLevelRequest(params=types.SetLevelRequestParams(level=level))
                await session.send_request(request, types.EmptyResult, _HEEDS_WITHIN)

    # From the server

    def _with(self, token: object) -> _Sent | None:
        return next((each for each in self._sent if each.token == token), None)

    def _origin(self) -> Visit | None:
        """Over HTTP a message comes in the context of its request. Over stdio nothing says which it belongs to."""
        here, open = caller.get() or relay.visit.get(), [each.origin for each in self._sent]
        return here if here in open else open[-1] if open else None

    async def _ask(self, context: ClientRequestContext, request: types.InputRequest) -> Any:
        is_stateless = context.session.protocol_version in MODERN_PROTOCOL_VERSIONS
        token = (context.meta or {}).get("progress_token")

        async def progress(progress: float, total: float | None, message: str | None) -> None:
            assert token is not None
            told = types.ProgressNotificationParams(
                progress_token=token, progress=progress, total=total, message=message
            )
            await context.session.send_notification(types.ProgressNotification(params=told))

        origin = (caller.get() or relay.visit.get()) if is_stateless else self._origin()
        if isinstance(request, types.ListRootsRequest) and not is_stateless:
            origin = None  # They are for the whole connection, and a listing that is under way may end first.
        try:
            return await self._relay.ask(request, str(context.request_id), origin, None if token is None else progress)
        except MCPError as error:
            # Between two rounds nothing runs, so the host's own error must not be taken for a crash of the server.
            return types.ErrorData(code=types.INVALID_REQUEST, message=error.message) if is_stateless else error.error

    async def _elicit(self, context: ClientRequestContext, params: types.ElicitRequestParams) -> Any:
        if isinstance(params, types.ElicitRequestURLParams) and params.elicitation_id is None:
            params = params.model_copy(update={"elicitation_id": secrets.token_hex(8)})  # Older hosts need one.
        return await self._ask(context, types.ElicitRequest(params=params))

    async def _roots(self, context: ClientRequestContext) -> Any:
        self._asked_for_roots.set()
        answer = None
        try:
            params = types.RequestParams(_meta=context.meta) if context.meta else None
            answer = await self._ask(context, types.ListRootsRequest(params=params))
            return answer
        finally:
            # The server may give up before a stateless host's first call. It is then prompted to ask again.
            self._lacks_roots = not isinstance(answer, types.ListRootsResult) and context.session is self._session

    async def heard(self, message: Any) -> None:
        if isinstance(message, types.LoggingMessageNotification):
            enough = _LEVELS[: _LEVELS.index(message.params.level) + 1]
            await self._relay.tell(message, self._origin(), lambda host: host.level in enough)
        elif isinstance(message, types.ElicitCompleteNotification):
            await self._relay.tell(message, self._origin(), lambda host: host.session is not None)
        elif isinstance(message, types.ProgressNotification) and (sent := self._with(message.params.progress_token)):
            own = sent.origin.latest
            if own.is_open and own.progress_token is not None:
                params = message.params.model_copy(update={"progress_token": own.progress_token})
                await self._relay.tell(types.ProgressNotification(params=params), own, lambda _: True)
