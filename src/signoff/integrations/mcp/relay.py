"""The hosts of a proxy, and how a server's questions (sampling, elicitation, roots) reach them.

A host of the handshake revisions is sent a request. A stateless host can be asked only in the reply to a request of its
own. That request's work goes on meanwhile, and the host's retry brings the answers to it and starts nothing.
"""

import asyncio
import secrets
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, Protocol

import pydantic
from mcp import MCPError, types
from mcp.server.session import ServerSession
from mcp.shared.dispatcher import ProgressFnT
from mcp.shared.message import ServerMessageMetadata
from mcp.types.version import MODERN_PROTOCOL_VERSIONS

from signoff.integrations.mcp.visits import Context, Host, Json, Visit, as_object, united, wire
from signoff.runtime.context import holding

#: Seconds that a question waits for a stateless host, or for any host.
ANSWER_WITHIN = 600.0
#: The requests in whose replies a stateless host can be asked.
_ASKABLE = ("tools/call", "prompts/get", "resources/read")
_ROUND = "signoff-round-"
#: What `_meta` says about one connection. The proxy says it anew on the other.
_ENVELOPE = (
    types.PROTOCOL_VERSION_META_KEY,
    types.CLIENT_INFO_META_KEY,
    types.CLIENT_CAPABILITIES_META_KEY,
    types.LOG_LEVEL_META_KEY,
    "progressToken",
)
#: The request that this code works for.
visit: ContextVar[Visit | None] = ContextVar("signoff_visit", default=None)


@dataclass(eq=False)
class _Question:
    request: types.InputRequest
    key: str
    origin: Visit | None
    #: None says that a host has come that can be sent the request.
    answer: "asyncio.Future[Any]"


@dataclass
class _Round:
    visit: Visit
    asked: dict[str, _Question]
    expiry: asyncio.TimerHandle


class Listener(Protocol):
    """The proxy's connection to one server."""

    async def level_changed(self) -> None: ...

    async def roots_changed(self) -> None: ...

    async def prepare(self, coming: Visit, *, is_idle: bool) -> None: ...


def _answer_type(request: types.InputRequest) -> Any:
    if isinstance(request, types.CreateMessageRequest):
        return types.CreateMessageResultWithTools if request.params.tools else types.CreateMessageResult
    return types.ElicitResult if isinstance(request, types.ElicitRequest) else types.ListRootsResult


def _subject(context: Context) -> Any:
    params = as_object(context.params)
    return context.method, params.get("name"), params.get("uri"), params.get("arguments") or {}


class Relay:
    def __init__(self) -> None:
        self.links: list[Listener] = []
        self._connected: dict[object, Host] = {}
        #: All stateless hosts as one, since nothing tells when one has left.
        self._stateless: Host | None = None
        self._expected: Host | None = None
        self._questions: list[_Question] = []
        self._rounds: dict[str, _Round] = {}
        self._visits: set[Visit] = set()
        #: Whether any host has chosen a log level.
        self.has_level = False
        self._at_work = 0
        self._closed = False

    def expect(self, method: str, params: Any) -> None:
        """Take a host's first message before it is served, so that servers need not start a second time."""
        self._expected = Host.of(method, params)

    @property
    def hosts(self) -> list[Host]:
        return list(filter(None, [self._stateless, *self._connected.values()])) or list(filter(None, [self._expected]))

    @property
    def abilities(self) -> Json:
        found: Json = {}
        for host in self.hosts:
            found = united(found, host.abilities)
        return found

    @contextmanager
    def working(self) -> Iterator[None]:
        """Meanwhile no connection to a server is made again for a new host."""
        self._at_work += 1
        try:
            yield
        finally:
            self._at_work -= 1

    def close(self) -> None:
        self._closed = True
        for round in self._rounds.values():
            _abandon(round.visit)
        self._wake(ask_again=True)

    # A host's messages

    async def middleware(self, ctx: Context, call_next: Callable[[Context], Awaitable[Any]]) -> Any:
        context, host, params = ctx, self._host_of(ctx), as_object(ctx.params)
        if context.request_id is None or context.method in ("initialize", "subscriptions/listen", "ping"):
            result = await call_next(context)
            if context.method == "notifications/initialized":
                host.session = context.session
                self._wake(ask_again=True)
            elif context.method == "notifications/roots/list_changed":
                await asyncio.gather(*(each.roots_changed() for each in self.links))
            return result
        if str(params.get("requestState")).startswith(_ROUND):
            return await self._reply(self._resumed(context, params))
        meta = {key: each for key, each in as_object(params.get("_meta")).items() if key not in _ENVELOPE}
        coming = Visit(host, context, meta)
        if not coming.is_stateless or context.method not in _ASKABLE:
            try:
                return await self._serve(coming, call_next)
            finally:
                coming.is_open = False
        coming.job = asyncio.create_task(self._serve(coming, call_next))
        coming.job.add_done_callback(self._ended)
        return await self._reply(coming)

    def _ended(self, job: "asyncio.Future[Any]") -> None:
        if not job.cancelled():
            job.exception()  # Its host may never come for it.
        self._wake()

    def _host_of(self, context: Context) -> Host:
        connection = context.session._connection
        if context.method != "initialize" and context.protocol_version in MODERN_PROTOCOL_VERSIONS:
            host = Host.of(context.method, context.params)
            before, self.has_level = self._stateless or host, self.has_level or bool(host.level)
            self._stateless = Host(united(before.abilities, host.abilities), host.info or before.info, None)
            return host
        if connection not in self._connected:
            connection.exit_stack.callback(self._connected.pop, connection)
        if connection not in self._connected or context.method == "initialize":
            self._connected[connection] = Host.of(context.method, context.params)
        return self._connected[connection]

    async def set_level(self, context: Context, asked: types.SetLevelRequestParams) -> types.EmptyResult:
        self._host_of(context).level, self.has_level = asked.level, True
        await asyncio.gather(*(each.level_changed() for each in self.links))
        return types.EmptyResult()

    async def _serve(self, coming: Visit, call_next: Callable[[Context], Awaitable[Any]]) -> Any:
        is_idle = not self._at_work
        with holding(visit, coming), self.working():
            await asyncio.gather(*(each.prepare(coming, is_idle=is_idle) for each in self.links))
            # A server that has asked for the roots gets them before the call.
            if coming.job and (first := [each.answer for each in self._for(coming) if _is_for_roots(each)]):
                await asyncio.wait(first)
            result = await call_next(coming.context)
        if meta := coming.result_meta | as_object(result.get("_meta")):
            return {**result, "_meta": meta}
        return result

    async def _reply(self, open: Visit) -> Any:
        """The result, or else the questions that stand in its way."""
        job = open.job
        assert job
        self._visits.add(open)
        try:
            while not job.done() and not self._for(open):
                open.woken.clear()
                await open.woken.wait()
        except asyncio.CancelledError:
            job.cancel()
            raise
        finally:
            self._visits.discard(open)
            open.is_open = False
        if job.cancelled():
            raise MCPError(types.INVALID_PARAMS, "The answers came too late.")
        if job.done():
            return job.result()
        asked: dict[str, _Question] = {}
        for each in self._for(open):
            asked[secrets.token_hex(4) if each.key in asked else each.key] = each
        state = _ROUND + secrets.token_urlsafe(24)
        expiry = asyncio.get_running_loop().call_later(ANSWER_WITHIN, lambda: _abandon(self._rounds.pop(state).visit))
        self._rounds[state] = _Round(open, asked, expiry)
        requests = {key: each.request for key, each in asked.items()}
        return wire(types.InputRequiredResult(input_requests=requests, request_state=state))

    def _resumed(self, context: Context, params: Json) -> Visit:
        """Each `requestState` works once, and only for the request that got it."""
        if (round := self._rounds.get(params["requestState"])) is None:
            raise MCPError(types.INVALID_PARAMS, "This requestState is unknown, used or expired. Nothing was sent.")
        if _subject(context) != _subject(round.visit.context):
            raise MCPError(types.INVALID_PARAMS, "This requestState is for another request. Nothing was sent.")
        given = as_object(params.get("inputResponses"))
        try:
            answers = {
                each: _answer_type(each.request).model_validate(given[key], by_name=False)
                for key, each in round.asked.items()
                if key in given
            }
        except pydantic.ValidationError:
            raise MCPError(types.INVALID_PARAMS, "These inputResponses do not fit the inputRequests.") from None
        self._rounds.pop(params["requestState"]).expiry.cancel()
        for question, answer in answers.items():
            if not question.answer.done():
                question.answer.set_result(answer)
        round.visit.context, round.visit.is_open = context, True
        return round.visit

    def inherit(self, first: Visit, later: Visit) -> None:
        """`later` is a host's new request for the call that `first` made."""
        if later is not first and later not in first.heirs:
            first.heirs = [*(each for each in first.heirs if not each.is_over), later]
            later.was_asked = later.was_asked or first.was_asked
            self._wake(ask_again=True)

    # A server's questions

    def _for(self, open: Visit) -> list[_Question]:
        return [
            each
            for each in self._questions
            if not each.answer.done()
            and (each.origin is None or each.origin.latest is open)
            and open.host.can(each.request)
        ]

    def _wake(self, *, ask_again: bool = False) -> None:
        for each in self._visits:
            each.woken.set()
        for question in self._questions:
            if ask_again and not question.answer.done() and (self._closed or self._channel(question)):
                question.answer.set_result(None)

    def _channel(self, question: _Question) -> tuple[ServerSession, ServerMessageMetadata | None] | None:
        """Where a request can be sent now: with the host's own request if that is open."""
        own = question.origin and question.origin.latest
        if own and own.is_stateless:
            return None
        if own and own.is_open and own.host.can(question.request):
            return own.context.session, ServerMessageMetadata(related_request_id=own.context.request_id)
        able = [each for each in self._connected.values() if each.session and each.can(question.request)]
        host = own.host if own and own.host in able else able[-1] if able else None
        return (host.session, None) if host and host.session else None

    async def ask(
        self, request: types.InputRequest, key: str, origin: Visit | None, progress: ProgressFnT | None
    ) -> Any:
        """The host's answer. Raises `MCPError` if it refuses, or if none comes."""
        if origin and origin.latest.is_stateless and not origin.latest.job:
            origin = None
        if not any(each.can(request) for each in ([origin.latest.host] if origin else self.hosts)):
            raise MCPError(types.INVALID_REQUEST, f"The host does not support this {request.method} request.")
        if origin:
            origin.was_asked = origin.latest.was_asked = True
        while not self._closed:
            question = _Question(request, key, origin, asyncio.get_running_loop().create_future())
            if channel := self._channel(question):
                return await channel[0].send_request(request, _answer_type(request), None, channel[1], progress)
            self._questions.append(question)
            self._wake()
            try:
                if (answer := await asyncio.wait_for(question.answer, ANSWER_WITHIN)) is not None:
                    return answer
            except TimeoutError:
                if origin and not origin.latest.is_open:
                    _abandon(origin.latest)
                break
            finally:
                self._questions.remove(question)
        raise MCPError(types.INVALID_REQUEST, "The host did not answer the server's question.")

    async def tell(
        self, message: types.ServerNotification, origin: Visit | None, wants: Callable[[Host], bool]
    ) -> None:
        """A stateless host hears only of its own request, and only while that is open."""
        own = origin and origin.latest
        with suppress(Exception):  # The host has left.
            if own and own.is_open:
                if wants(own.host):
                    await own.context.session.send_notification(message, own.context.request_id)
                return
        for host in list(self._connected.values()):
            if host.session and wants(host):
                with suppress(Exception):
                    await host.session.send_notification(message)


def _is_for_roots(question: _Question) -> bool:
    return question.origin is None and isinstance(question.request, types.ListRootsRequest)


def _abandon(left: Visit) -> None:
    """As when a host gives up: a call that has been sent goes on, and its outcome is kept for a retry."""
    if left.job:
        left.job.cancel()
