"""One tool call to a server, and what its answer proves.

The SDK gives a reply that it cannot read the same form as a server's refusal, so over HTTP the replies are watched.
"""

import asyncio
import re
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

import httpx2
from mcp import Client, InputRequiredRoundsExceededError, MCPError, types
from mcp.client.oauth import OAuthError
from mcp.types.version import MODERN_PROTOCOL_VERSIONS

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
#: After a whole JSON reply has come, the seconds until it counts as no answer to the call.
ANSWER_WITHIN = 10.0


@dataclass
class _Replies:
    limit: asyncio.Timeout
    #: What shows that the last reply was not the server's answer.
    fault: str | None = None
    #: Whether the server has asked for input, and whether it has taken the call up since.
    asked: bool = False
    running: bool = False


_replies: ContextVar[_Replies | None] = ContextVar("signoff_replies", default=None)


def _expect(within: float | None) -> None:
    if replies := _replies.get():
        with suppress(RuntimeError):  # The call has ended.
            replies.limit.reschedule(within and asyncio.get_running_loop().time() + within)


def between_rounds() -> None:
    """The server has replied with questions, and a person may take long over them."""
    _expect(None)
    if replies := _replies.get():
        replies.asked, replies.running = True, False


async def _on_request(_: httpx2.Request) -> None:
    _expect(None)


async def _on_response(response: httpx2.Response) -> None:
    # The answer to a server's question is posted in the call's context too.
    if (replies := _replies.get()) and response.request.extensions.get("mcp.message_kind") == "request":
        replies.running = replies.running or response.is_success
        status, kind = response.status_code, response.headers.get("content-type", "").lower()
        is_json = kind.startswith("application/json")
        readable = (status == 200 and kind.startswith("text/event-stream")) or (is_json and status in (200, 400))
        replies.fault = None if readable else f"HTTP {status}"
        if is_json and status != 202:
            await response.aread()
            _expect(ANSWER_WITHIN)


#: For the client of a server on Streamable HTTP. The SDK sends each request in its caller's context.
HOOKS: dict[str, list[Any]] = {"request": [_on_request], "response": [_on_response]}


def words(result: types.CallToolResult) -> Any:
    parts = [
        each.text if isinstance(each, types.TextContent) else each.model_dump(mode="json") for each in result.content
    ]
    return parts[0] if len(parts) == 1 else parts or result.structured_content


async def send(client: Client, name: str, args: dict[str, Any]) -> Ran:
    replies = _Replies(asyncio.timeout(None))
    token = _replies.set(replies)
    try:
        async with replies.limit:
            result = await client.call_tool(name, args)
    except TimeoutError:
        return Ran(None, Outcome("unknown", detail="The server's reply was no answer to the call."))
    except (OAuthError, InputRequiredRoundsExceededError) as error:
        return _not_taken(str(error), replies)
    except MCPError as error:
        return _refused(error, replies)
    finally:
        _replies.reset(token)
    stored = result.model_dump(mode="json", by_alias=True, exclude_none=True)
    if not result.is_error:
        return Ran(result, Outcome("applied", stored))
    said = str(words(result))
    if client.protocol_version not in MODERN_PROTOCOL_VERSIONS and _MAY_HAVE_CRASHED.match(said):
        return Ran(result, Outcome("unknown", stored, said))
    return Ran(result, own_error(said, result=stored))


def _not_taken(why: str, replies: _Replies) -> Ran:
    """The last request was not sent, or was turned away unread. An earlier round may have changed something."""
    if replies.running:
        return Ran(None, Outcome("unknown", detail=why))
    return Ran(None, Outcome("error" if replies.asked else "no_effect", detail=why))


def _refused(error: MCPError, replies: _Replies) -> Ran:
    """A handler can give any code after it has acted, so none proves that nothing happened."""
    if isinstance(error.__cause__, httpx2.ConnectError | httpx2.ConnectTimeout):
        return _not_taken(f"The server could not be reached ({told(error.__cause__)}).", replies)
    if replies.fault:
        return Ran(None, Outcome("unknown", detail=f"{replies.fault}: {error.message}"))
    if error.code in _UNANSWERED:
        return Ran(None, Outcome("unknown", detail=error.message))
    if error.code in _CRASHED or (error.code, error.message) == _CRASHED_ON_A_VALUE:
        return Ran(error, Outcome("unknown", detail=error.message))
    return Ran(error, Outcome("error", {"error": error.error.model_dump(mode="json")}, error.message))
