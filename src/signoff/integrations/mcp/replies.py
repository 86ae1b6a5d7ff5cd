"""A server's messages, mended before the SDK reads them. It ignores or refuses a whole reply for one fault in it."""

import codecs
import json
import re
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import suppress
from typing import Any

import httpx2
from mcp import MCPError, types
from mcp.types.version import MODERN_PROTOCOL_VERSIONS

from signoff.integrations.mcp import listing
from signoff.integrations.mcp.visits import Json, as_object
from signoff.model import bounds
from signoff.model.short_text import clip

#: UTF-8, with each line mended. The SDK's stdio transport has no other way to the text of a message.
ENCODING = "signoff_mcp"
#: JavaScript leaves half of a pair where it cuts a text inside an emoji.
_HALF = re.compile("[\ud800-\udfff]")
_EVENT_DATA = re.compile(rb"(?<![^\r\n])(data: ?)([^\r\n]+)")
#: The members of a tool's result beside its `content`.
_BESIDE_CONTENT = {"structuredContent", "isError", "_meta", "resultType"}
#: A draft of the first revision, which the TypeScript SDK still accepts.
_DRAFT, _FIRST = "2024-10-07", "2024-11-05"


def _is_message(text: bytes) -> bool:
    """The SDK would take a faulty `error` beside a `result` for a success."""
    try:
        message = types.jsonrpc_message_adapter.validate_json(text, by_name=False)
    except ValueError:
        return False
    return not (isinstance(message, types.JSONRPCResponse) and b'"error"' in text and json.loads(text).get("error"))


def _mended(text: bytes) -> bytes:
    """A reply that stays unreadable becomes an error, so that its request does not wait for ever."""
    if _is_message(text):
        return text
    with suppress(ValueError, RecursionError):
        given = json.loads(text.decode("utf-8-sig", "replace"))
        given = given[0] if isinstance(given, list) and len(given) == 1 else given
        if _is_message(whole := _HALF.sub("\ufffd", json.dumps(given, ensure_ascii=False)).encode()):
            return whole
        # A line of a log may have an `id` too, so the reply must say that it is JSON-RPC.
        if isinstance(given, dict) and given.keys() & {"jsonrpc", "id", "method"} == {"jsonrpc", "id"}:
            error = {"code": types.PARSE_ERROR, "message": _unreadable(whole.decode())}
            return json.dumps({"jsonrpc": "2.0", "id": given["id"], "error": error}).encode()
    return text


def _unreadable(reply: str) -> str:
    """The gate shortens this after it has removed the secrets. An early cut could split one."""
    return f"The server's reply breaks the protocol: {clip(reply, 100_000)}"


class _Lines(codecs.IncrementalDecoder):
    def __init__(self, errors: str = "strict") -> None:
        super().__init__(errors)
        self._held: list[bytes] = []

    def decode(self, input: Any, final: bool = False) -> str:
        self._held.append(chunk := bytes(input))
        if b"\n" not in chunk:
            return ""
        *lines, rest = b"".join(self._held).split(b"\n")
        self._held = [rest]
        return "".join(_mended(line).decode("utf-8", "replace") + "\n" for line in lines)


_UTF_8 = codecs.lookup("utf-8")
codecs.register({ENCODING: codecs.CodecInfo(_UTF_8.encode, _UTF_8.decode, incrementaldecoder=_Lines)}.get)


class _Body(httpx2.AsyncByteStream):
    """One message, or a stream of events."""

    def __init__(self, stream: Any, is_events: bool) -> None:
        self._stream, self._is_events = stream, is_events

    async def __aiter__(self) -> AsyncIterator[bytes]:
        held = bytearray()
        async for chunk in self._stream:
            held += chunk
            if self._is_events and (end := max(chunk.rfind(b"\n"), chunk.rfind(b"\r")) + 1):
                yield _EVENT_DATA.sub(lambda line: line[1] + _mended(line[2]), held[: len(held) - len(chunk) + end])
                held = bytearray(chunk[end:])
            elif len(held) > bounds.MCP_REPLY_BYTES:  # The SDK refuses it.
                yield bytes(held)
                held.clear()
        yield bytes(held) if self._is_events else _mended(bytes(held))

    async def aclose(self) -> None:
        await self._stream.aclose()


def mend_body(response: httpx2.Response, *, is_events: bool) -> None:
    if response.status_code == 200 and "content-encoding" not in response.headers:
        response.stream = _Body(response.stream, is_events)


async def mending(message: Any, call_next: Callable[[Any], Awaitable[Json]]) -> Json:
    """Middleware for the SDK's client."""
    result = await call_next(message)
    result = {key: each for key, each in result.items() if key != "_meta" or isinstance(each, dict)}
    if message.method == "initialize":
        return _handshake(result)
    if message.method not in ("tools/call", "prompts/get", "resources/read"):
        return result
    if result.get("resultType", "complete") != "complete":
        return result
    is_stateless = message.context.protocol_version in MODERN_PROTOCOL_VERSIONS
    mended = _of_a_tool(result, is_stateless) if message.method == "tools/call" else result
    # A stateless server's structured content may be any JSON value.
    checked = {key: each for key, each in mended.items() if key != "structuredContent"}
    if listing.fault_in(message.method, checked) is not None:
        raise MCPError(types.PARSE_ERROR, _unreadable(json.dumps(result, ensure_ascii=False)))
    return mended


def _handshake(result: Json) -> Json:
    info, able = as_object(result.get("serverInfo")), as_object(result.get("capabilities"))
    mended = result | {
        "serverInfo": info | {key: str(info.get(key) or "") for key in ("name", "version")},
        "capabilities": {key: as_object(each) for key, each in able.items() if each not in (None, False)},
    }
    if mended.get("protocolVersion") == _DRAFT:
        mended["protocolVersion"] = _FIRST
    while (fault := listing.fault_in("initialize", mended)) and fault[0] != "protocolVersion":
        if not listing.remove(mended, fault):
            break
    return mended


def _of_a_tool(result: Json, is_stateless: bool) -> Json:
    """A result with no content and with members that MCP lacks may be an error, so it is not mended."""
    mended = {key: each for key, each in result.items() if each is not None or key == "structuredContent"}
    content = mended.get("content", [] if mended.keys() <= _BESIDE_CONTENT else None)
    if not isinstance(content, list | dict | str):
        return result
    mended["content"] = list(map(_block, content if isinstance(content, list) else [content]))
    return mended if is_stateless else for_handshake(mended)


def for_handshake(result: Json) -> Json:
    """The revisions with a handshake allow only an object as a tool's structured content."""
    if isinstance(structured := result.get("structuredContent", {}), dict):
        return result
    rest = {key: each for key, each in result.items() if key != "structuredContent"}
    return rest if rest["content"] or structured is None else rest | {"content": [_as_text(structured)]}


def _block(given: Any) -> Json:
    """A faulty block loses its annotations, or else becomes text."""
    whole = as_object(given)
    bare = {key: each for key, each in whole.items() if key not in ("annotations", "_meta")}
    sound = (each for each in (whole, bare) if listing.fault_in("tools/call", {"content": [each]}) is None)
    return next(sound, None) or _as_text(given)


def _as_text(value: Any) -> Json:
    return {"type": "text", "text": value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)}
