"""One tool call to a server, and what its answer proves.

The SDK gives a reply that it cannot read the same form as a server's refusal, so over HTTP the replies are watched.
"""

import asyncio
import json
import re
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

import httpx2
from mcp import Client, InputRequiredRoundsExceededError, MCPError, types
from mcp.client.oauth import OAuthError
from mcp.types.version import MODERN_PROTOCOL_VERSIONS

from signoff.integrations.mcp import faults
from signoff.integrations.mcp.replies import mend_body
from signoff.integrations.mcp.visits import wire
from signoff.model import bounds
from signoff.model.hosting import Outcome
from signoff.tools.runner import Ran, own_error, told

_UNANSWERED = (types.CONNECTION_CLOSED, types.REQUEST_TIMEOUT, types.PARSE_ERROR)
#: The Python SDKs give a handler's crash the code 0.
_CRASHED = (types.INTERNAL_ERROR, 0)
#: SDK 2 gives this for a `ValidationError` anywhere in a handler, also after the effect.
_CRASHED_ON_A_VALUE = (types.INVALID_PARAMS, "Invalid request parameters")
#: SDK 1 gives a crash as the exception's text, which may be empty, and FastMCP puts the tool's name before that.
#: A tool's own error has the same form there. Only arguments that were refused can be told apart.
_MAY_HAVE_CRASHED = re.compile(r"\Z|Error executing tool ([^\s:]+): (?!\d+ validation errors? for \1Arguments\n)")
_EVENT_TOO_LARGE = "Server-sent event exceeded"
#: After a whole JSON reply has come, the seconds until it counts as no answer to the call.
ANSWER_WITHIN = 10.0
#: On the old SSE transport, the seconds for which an answer may still come after an error status.
_AFTER_AN_ERROR = 1.0
#: These refuse a request for its credentials, form, size or rate, before any handler has it.
_TURNED_AWAY = {401, 402, 403, 405, 407, 411, 413, 414, 415, 421, 425, 426, 429, 431, 451}


@dataclass
class _Replies:
    limit: asyncio.Timeout
    #: Whether the server has asked for input, and how many requests may have reached the tool since.
    asked: bool = False
    taken: int = 0
    #: Of the last request: whether a reply came, and why it did not reach the tool.
    came: bool = False
    refusal: str | None = None
    #: What shows that the last reply was not the server's answer.
    fault: str | None = None


class _Bounded(httpx2.AsyncByteStream):
    def __init__(self, stream: Any) -> None:
        self._stream = stream

    async def __aiter__(self) -> AsyncIterator[bytes]:
        room = bounds.MCP_REPLY_BYTES
        async for chunk in self._stream:
            if (room := room - len(chunk)) < 0:
                raise httpx2.ReadError(_too_large())
            yield chunk

    async def aclose(self) -> None:
        await self._stream.aclose()


def _too_large() -> str:
    return f"The reply is larger than {bounds.MCP_REPLY_BYTES / 2**20:g} MiB, which is the most that the proxy takes."


async def naming_the_limit(
    ended: asyncio.Future[Exception], message: Any, call_next: Callable[[Any], Awaitable[Any]]
) -> Any:
    """Middleware for the old SSE transport. An event that is too large ends it, and it gives the cause only then."""
    try:
        return await call_next(message)
    except MCPError as error:
        if error.code == types.CONNECTION_CLOSED and message.method == "tools/call":
            await asyncio.wait([ended], timeout=_AFTER_AN_ERROR)
            if ended.done() and _EVENT_TOO_LARGE in repr(ended.result()):
                raise MCPError(error.code, _too_large()) from None
        raise


_replies: ContextVar[_Replies | None] = ContextVar("signoff_replies", default=None)


def _expect(within: float | None) -> None:
    if replies := _replies.get():
        with suppress(RuntimeError):  # The call has ended.
            replies.limit.reschedule(within and asyncio.get_running_loop().time() + within)


def between_rounds() -> None:
    """The server has replied with questions, and a person may take long over them."""
    _expect(None)
    if replies := _replies.get():
        replies.asked, replies.taken = True, 0


def _call_of(request: httpx2.Request) -> _Replies | None:
    """A sign-in, and the answer to a server's question, are posted in the call's context too."""
    return _replies.get() if request.extensions.get("mcp.message_kind") == "request" else None


async def _on_request(request: httpx2.Request) -> None:
    _expect(None)
    if replies := _call_of(request):
        replies.taken += 1
        replies.came, replies.refusal, replies.fault = False, None, None


async def _on_response(response: httpx2.Response) -> None:
    status, kind = response.status_code, response.headers.get("content-type", "").lower()
    is_json, is_events = kind.startswith("application/json"), kind.startswith("text/event-stream")
    if not is_events:  # The SDK bounds each event.
        response.stream = _Bounded(response.stream)
    if is_json or is_events:
        mend_body(response, is_events=is_events)
    if not (replies := _call_of(response.request)):
        return
    # On the old SSE transport, the answer comes on another connection, and the SDK tells nobody of an error status.
    is_apart = "text/event-stream" not in response.request.headers.get("accept", "")
    readable = status < 300 if is_apart else (status == 200 and is_events) or (is_json and status in (200, 400))
    replies.came, replies.fault = True, None if readable else faults.http_status(status)
    if is_json and status != 202:
        await response.aread()
    if status in (307, 308):  # These ask for the same request at another address.
        replies.taken -= 1
    elif status >= 400 and await _is_turned_away(response, is_json):
        replies.taken -= 1
        why = " It no longer has the session." if status == 404 else faults.advice(status)
        replies.refusal = f"The server refused the call with {replies.fault}.{why}"
    if is_apart and status >= 400:
        _expect(_AFTER_AN_ERROR)
    elif is_json and status != 202 and not is_apart:
        _expect(ANSWER_WITHIN)


async def _is_turned_away(response: httpx2.Response, is_json: bool) -> bool:
    status, request = response.status_code, response.request
    if status in (401, 403) and "www-authenticate" in response.headers:
        return True
    with suppress(ValueError, RecursionError):
        body = response.json() if is_json else None
        if isinstance(body, dict) and "jsonrpc" in body and body.get("id") == json.loads(await request.aread())["id"]:
            return False  # A handler has had the call, and may pass on what another service told it halfway.
    return status in _TURNED_AWAY or (status == 404 and "mcp-session-id" in request.headers)


#: For the client of a server on HTTP. The SDK sends each request in its caller's context.
HOOKS: dict[str, list[Any]] = {"request": [_on_request], "response": [_on_response]}


def words(result: types.CallToolResult) -> Any:
    parts = [
        each.text if isinstance(each, types.TextContent) else each.model_dump(mode="json") for each in result.content
    ]
    return parts[0] if len(parts) == 1 else parts or result.structured_content


async def send(client: Client, name: str, args: dict[str, Any], within: float | None = None) -> Ran:
    replies, deadline = _Replies(asyncio.timeout(None)), asyncio.timeout(within)
    token = _replies.set(replies)
    try:
        async with deadline, replies.limit:
            result = await client.call_tool(name, args)
    except TimeoutError:
        late = f"The server did not answer within its `timeout` of {within or 0:g} seconds."
        why = late if deadline.expired() else "The server's reply was no answer to the call."
        return _refused(MCPError(types.REQUEST_TIMEOUT, why), replies)
    except (OAuthError, InputRequiredRoundsExceededError) as error:
        return _not_taken(str(error), replies)
    except MCPError as error:
        return _refused(error, replies)
    finally:
        _replies.reset(token)
    stored = wire(result)
    if not result.is_error:
        return Ran(result, Outcome("applied", stored))
    said = str(words(result))
    if client.protocol_version not in MODERN_PROTOCOL_VERSIONS and _MAY_HAVE_CRASHED.match(said):
        return Ran(result, Outcome("unknown", stored, said))
    return Ran(result, own_error(said, result=stored))


def _not_taken(why: str, replies: _Replies) -> Ran:
    """The last request was not sent, or was turned away unread. An earlier round may have changed something."""
    if replies.taken:
        return Ran(None, Outcome("unknown", detail=why))
    return Ran(None, Outcome("error" if replies.asked else "no_effect", detail=why))


def _refused(error: MCPError, replies: _Replies) -> Ran:
    """A handler can give any code after it has acted, so none proves that nothing happened."""
    if replies.refusal:
        return _not_taken(replies.refusal, replies)
    if isinstance(error.__cause__, httpx2.ConnectError | httpx2.ConnectTimeout):
        replies.taken -= bool(replies.taken) and not replies.came
        return _not_taken(f"The server could not be reached ({told(error.__cause__)}).", replies)
    if str(error.__cause__) == _too_large() or error.message.startswith(f"SSE stream failed: {_EVENT_TOO_LARGE}"):
        return Ran(None, Outcome("unknown", detail=_too_large()))
    if replies.fault:
        return Ran(None, Outcome("unknown", detail=f"{replies.fault}: {error.message}"))
    if error.code in _UNANSWERED:
        return Ran(None, Outcome("unknown", detail=error.message))
    if error.code in _CRASHED or (error.code, error.message) == _CRASHED_ON_A_VALUE:
        return Ran(error, Outcome("unknown", detail=error.message))
    return Ran(error, Outcome("error", {"error": error.error.model_dump(mode="json")}, error.message))
