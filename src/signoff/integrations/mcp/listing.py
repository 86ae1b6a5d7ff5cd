"""A server's lists, mended so that one faulty entry hides no other, here or in a strict host."""

import json
import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

import pydantic
from mcp import MCPError, types
from mcp.types.methods import validate_server_result
from mcp.types.version import MODERN_PROTOCOL_VERSIONS

from signoff.integrations.mcp.front import WAIT_TOOL
from signoff.integrations.mcp.visits import Json
from signoff.model import bounds, canonical
from signoff.model.short_text import clip
from signoff.tools.foreign_schema import is_sound
from signoff.tools.tool import UNDO_SUFFIX

log = logging.getLogger("signoff")

_MOST_PAGES = 1000
#: Each list's member in the result, and the field that identifies an entry.
_LISTS = {
    "tools/list": ("tools", "name"),
    "prompts/list": ("prompts", "name"),
    "resources/list": ("resources", "uri"),
    "resources/templates/list": ("resourceTemplates", "uriTemplate"),
}
#: The last revision with a handshake. What it allows in a list, the later ones allow too.
_STRICTEST = "2025-11-25"


class Lists:
    def __init__(self, server: str) -> None:
        self._server = server
        self._said: set[str] = set()
        #: For each list, its cursors in the order in which they came.
        self._cursors: dict[str, dict[str, int]] = {}

    def say(self, fault: str) -> None:
        """Once, since the tools are listed before every call."""
        if fault not in self._said and len(self._said) < 1000:
            self._said.add(fault)
            log.warning("The MCP server %s: %s", self._server, fault)

    async def mending(self, message: Any, call_next: Callable[[Any], Awaitable[Json]]) -> Json:
        """Middleware for the SDK's client, which refuses a whole page for one entry."""
        page = await call_next(message)
        if message.method not in _LISTS:
            return page
        member = _LISTS[message.method][0]
        if not isinstance(given := page.get(member) or [], list):
            raise MCPError(types.INTERNAL_ERROR, f"Its `{member}` is no list.")
        entries = [entry for each in given if (entry := self._entry(message.method, each))]
        if message.context.protocol_version not in MODERN_PROTOCOL_VERSIONS:
            for entry in (each for each in entries if not _suits_older(each.get("outputSchema"))):
                self.say(f"{entry['name']!r:.80} in its {member} is served without its faulty `outputSchema`.")
                del entry["outputSchema"]
        cursor = self._next(member, (message.params or {}).get("cursor"), page.get("nextCursor"))
        mended = {"resultType": "complete", "ttlMs": 0, "cacheScope": "private"}
        mended |= {key: each for key, each in page.items() if key != "nextCursor" and each is not None}
        if type(mended["ttlMs"]) is not int or mended["ttlMs"] < 0 or mended["cacheScope"] not in ("public", "private"):
            mended |= {"ttlMs": 0, "cacheScope": "private"}
        return mended | {member: entries} | ({} if cursor is None else {"nextCursor": cursor})

    def _next(self, member: str, asked: str | None, given: Any) -> str | None:
        order = self._cursors.setdefault(member, {})
        if asked is None:
            order.clear()
        if given in (None, ""):
            return None
        if asked is not None:
            order.setdefault(asked, len(order))
        if order.setdefault(str(given), len(order)) > order.get(asked or "", -1):
            return str(given)
        self.say(f"Its list of {member} goes back to an earlier page, so it is ended there.")
        return None

    def _entry(self, method: str, given: Any) -> Json | None:
        member, key = _LISTS[method]
        if not isinstance(given, dict) or not isinstance(given.get(key), str) or not given[key]:
            self.say(f"One of its {member} has no `{key}`, and is left out.")
            return None
        entry, about = dict(given), f"{given[key]!r:.80} in its {member}"
        if not isinstance(entry.get("name"), str):
            entry["name"] = entry[key]
        output = self._mend_tool(entry, about) if member == "tools" else None
        if member == "prompts" and isinstance(arguments := entry.get("arguments"), list):
            entry["arguments"] = [each for each in arguments if isinstance(each, dict) and "name" in each]
        while fault := (fault_in(method, {member: [entry]}) or ())[2:]:
            if fault[0] == key or not remove(entry, fault):
                self.say(f"{about} breaks the protocol in `{fault[0]}`, and is left out.")
                return None
            self.say(f"{about} is served without its faulty `{'.'.join(map(str, fault)):.100}`.")
        return entry if output is None else entry | {"outputSchema": output}

    def _mend_tool(self, tool: Json, about: str) -> Json | None:
        """Returns its output schema, which the revisions judge differently."""
        given = tool.get("inputSchema")
        tool["inputSchema"] = _of_an_object(given)
        if tool["inputSchema"] != given:
            self.say(f"{about} has an input schema that breaks the protocol, and is served with a mended one.")
        if isinstance(hints := tool.get("annotations"), dict):  # The SDK would read "yes" as true.
            unclear = {key for key, each in hints.items() if key.endswith("Hint") and not isinstance(each, bool)}
            tool["annotations"] = {key: each for key, each in hints.items() if key not in unclear}
        if (output := tool.pop("outputSchema", None)) is not None and not is_sound(output):
            self.say(f"{about} is served without its faulty `outputSchema`.")
            return None
        found: Json | None = output
        return found

    async def every(self, listing: Callable[..., Awaitable[Any]], member: str) -> tuple[list[Any], bool]:
        """The entries of all pages, and whether those are all that the server has."""
        found: dict[str, Any] = {}
        cursor = None
        for _ in range(_MOST_PAGES):
            try:
                page = await listing(cursor=cursor)
            except MCPError as error:
                if cursor is None or error.code == types.CONNECTION_CLOSED:
                    raise
                self.say(f"A later page of its {member} fails ({clip(error.message, 200)}). The others are served.")
                return list(found.values()), False
            entries, before = getattr(page, member), len(found)
            found |= {each.model_dump_json(): each for each in entries}
            if (cursor := page.next_cursor) is None or (entries and len(found) == before):
                return list(found.values()), True
        self.say(f"Its list of {member} does not end. The first {_MOST_PAGES} pages are served.")
        return list(found.values()), False

    def by_name(self, tools: list[types.Tool], prefix: str) -> dict[str, types.Tool]:
        """By the gate's name for each, less the prefix. A tool keeps the server's own name in `name`."""
        own, found = {tool.name for tool in tools}, dict[str, types.Tool]()
        for tool in tools:
            name = usable(tool.name, prefix)
            if prefix + name == WAIT_TOOL.name or (name != tool.name and name in own):
                self.say(f"The tool {tool.name!r:.80} is left out, because the name {name} is taken.")
            elif name not in found:
                found[name] = tool
                if name != tool.name:
                    self.say(f"The gate cannot use the name {tool.name!r:.80}, so policies and plans call it {name}.")
            else:
                self.say(f"It lists two different tools as {name}. They are served as one, with no annotations.")
                found[name] = _either(found[name], tool)
        return found


def for_older_hosts(tool: types.Tool) -> types.Tool:
    return tool if _suits_older(tool.output_schema) else tool.model_copy(update={"output_schema": None})


def _suits_older(output: Any) -> bool:
    """The revisions with a handshake allow an output schema only of an object."""
    return output is None or output == _of_an_object(output)


def _of_an_object(schema: Any) -> Json:
    """Hosts check these four keywords at the root, and refuse the whole list for one of them."""
    if isinstance(schema, str):
        with suppress(ValueError, RecursionError):
            schema = json.loads(schema)
    mended: Json = (schema if isinstance(schema, dict) else {}) | {"type": "object"}
    for key, kind in (("$schema", str), ("properties", dict), ("required", list)):
        if not isinstance(mended.get(key), kind):
            mended.pop(key, None)
    if "properties" in mended:
        parts = mended["properties"].items()
        mended["properties"] = {name: part if isinstance(part, dict | bool) else {} for name, part in parts}
    if "required" in mended:
        mended["required"] = [name for name in mended["required"] if isinstance(name, str)]
    return mended


def fault_in(method: str, result: Json) -> tuple[str | int, ...] | None:
    """The path of the first part that breaks the protocol."""
    try:
        validate_server_result(method, _STRICTEST, result)
    except pydantic.ValidationError as error:
        return error.errors()[0]["loc"]
    return None


def remove(holder: Any, path: tuple[str | int, ...]) -> bool:
    """Remove the innermost thing on this path that is there."""
    if not path or not isinstance(holder, dict | list):
        return False
    if path[0] not in (holder if isinstance(holder, dict) else range(len(holder))):
        return False
    inside: Any = holder
    if not remove(inside[path[0]], path[1:]):
        del inside[path[0]]
    return True


def usable(own: str, prefix: str) -> str:
    """The gate's name for a tool, less the prefix."""
    name = "".join(char if char.isprintable() else "_" for char in own) if own.strip() else "_"
    if name.endswith(UNDO_SUFFIX) or (prefix + name).casefold().startswith("signoff.policy"):
        name = name.replace(".", "_")
    if len(name) > (room := bounds.NAME_LENGTH - len(prefix)):
        name = f"{name[: max(room - 9, 0)]}_{canonical.digest(json.dumps(own))[:8]}"
    return name


def _either(one: types.Tool, other: types.Tool) -> types.Tool:
    """Only the server knows which of the two it runs."""
    schema = one.input_schema
    if other.input_schema != schema:
        both = [schema, other.input_schema]
        shared = {key: each[key] for each in reversed(both) for key in ("$defs", "definitions") if key in each}
        schema = {"type": "object", "anyOf": both, **shared}
    output = one.output_schema if one.output_schema == other.output_schema else None
    return one.model_copy(update={"input_schema": schema, "output_schema": output, "annotations": None})
