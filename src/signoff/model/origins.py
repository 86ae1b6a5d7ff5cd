"""Where a task met each identifying value of a write. docs/reference/origins.md gives the rules."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any, Literal, NamedTuple

from signoff.model import bounds, header_blocks, identifiers
from signoff.model.errors import SignoffError
from signoff.model.findings import Findings
from signoff.model.identifiers import Found, Kind
from signoff.model.phrase import Phrase, say
from signoff.model.short_text import clip

Origin = Literal["actor", "record", "content", "unknown"]
#: The best first.
ORIGINS: tuple[Origin, ...] = ("actor", "record", "content", "unknown")
#: What a result holds, by key.
Met = dict[str, Literal["record", "content"]]

#: Stands in for an origin: the agent has stored this value with nobody asked, so a record may now be its own work.
WRITTEN = "written"
#: Stands in for a key: a result was too large to search, so any value may have been in it.
ANY = "*"
#: Of one result.
MOST_VALUES = bounds.TARGETS
#: The characters of one message from the user.
MOST_HEARD = 500_000

#: Fields that hold what somebody wrote, even where that is one address and nothing else.
_PROSE = re.compile(
    r"(?:(?<![A-Za-z])|(?=[A-Z]))(?i:(?:body|subject|title|text|content|message|snippet|preview|description|summary"
    r"|comment|note|memo|html|markdown|stdout|stderr|output|lines|excerpt|caption)s?(?:_?plain)?)$"
)
_DISPLAY_NAME = re.compile(r'(?:^|(?<=[,;]))\s?(?:"[^"@]{0,80}"\s?|[^<>@,;:"\n]{0,60})<(?=[^<>\s]{3,320}>)')
_WHOLE_URL = re.compile(r"[a-zA-Z][\w+.-]{0,20}://\S+")
_FIELD_LENGTH = 4096
_MCP_MEMBERS = {"content", "structuredContent", "isError", "resultType", "_meta"}


class Source(NamedTuple):
    origin: Origin
    #: For `record` and `content`: the tool whose result held the value.
    tool: str | None = None


def _parsed(text: str) -> Any:
    if text.lstrip("\ufeff \r\n\t")[:1] in ("{", "[", '"'):
        with suppress(ValueError, RecursionError):
            return json.loads(text.lstrip("\ufeff"), parse_float=str)
    return text


def _fields(value: Any, *, parse: bool = False) -> Iterator[tuple[str, Kind | None, str]]:
    """Each text, with the name and the kind of its field. With `parse`, JSON in a text counts as its values."""
    left: list[tuple[str, Kind | None, Any]] = [("", None, value)]
    for _ in range(bounds.RESULT_BYTES):  # A result that cannot be stored may contain itself.
        if not left:
            return
        name, kind, value = left.pop()
        if isinstance(value, str):
            if parse and (inner := _parsed(value)) is not value:
                left.append((name, kind, inner))
            else:
                yield name, kind, value
        elif isinstance(value, dict):
            if value.keys() == {"name", "value"} and _PROSE.fullmatch(label := str(value["name"])):
                value = {label: value["value"]}  # A mail's header, as Gmail gives it.
            for key, item in reversed(value.items()):
                key = str(key)
                left.append((key[-60:], identifiers.kind_of(key[-60:], kind), item))
                if not key.isalpha():
                    left.append((name, kind, key))
        elif isinstance(value, list | tuple):
            left += ((name, kind, item) for item in reversed(value))
        elif type(value) is int and 10**5 <= value < 10**34:
            yield name, kind, str(value)
        elif not isinstance(value, int | float | None):  # A result that has no JSON form.
            with suppress(Exception):
                left.append(("text", None, str(value)))


def _all_in(value: Any) -> Iterator[Found]:
    for _, kind, text in _fields(value, parse=True):
        yield from identifiers.find(text, kind)


def keys_in(value: Any) -> set[str]:
    """Of all that may be an identifying value."""
    return {key for found in _all_in(value) for key in identifiers.stored_as(found)}


def in_words(text: object) -> set[str]:
    """The keys in what a user said."""
    if not isinstance(text, str):
        raise SignoffError("text_required", f"Give what the user said as text, not as {type(text).__name__}.")
    if len(text) > MOST_HEARD:
        raise SignoffError("too_large", f"The text is longer than {MOST_HEARD:,} characters. Give it in parts.")
    return keys_in(text)


def in_call(args: Mapping[str, Any], findings: Findings | None = None) -> list[Found]:
    """The identifying values of a write, each spelling once."""
    every = list(_all_in(args))
    values = [found for found in every if found.sure]
    if findings:
        written = {found.key for found in every}
        # The host of a git remote comes from the repository, unless the command names it.
        is_git = any(program.startswith("git") for program in findings.programs)
        hosts = filter(None, map(identifiers.host, findings.hosts))
        values += (host for host in hosts if host.key in written or not is_git)
        if findings.tables:  # A column's name tells what a number is.
            rows = [target.after for target in findings.preview.targets]
            values += (found for found in _all_in(rows) if found.sure and found.key in written)
    return list({found.text: found for found in values}.values())


def _unwrapped(result: Any, depth: int = 0) -> Any:
    """What the tool itself returned, out of its JSON text and the wrappers of MCP and the frameworks.

    JSON deeper inside, such as in a mail's body, stays text.
    """
    if depth > 4:
        return result
    if isinstance(result, str):
        return _parsed(result)
    if isinstance(result, list):
        return [each if isinstance(each, str) else _unwrapped(each, depth + 1) for each in result]
    if not isinstance(result, dict):
        return result
    if result.get("type") == "text" and result.keys() <= {"type", "text", "annotations", "_meta", "id"}:
        return _unwrapped(result.get("text"), depth + 1)
    if result.keys() == {"result"}:
        return _unwrapped(result["result"], depth + 1)
    is_mcp = isinstance(result.get("content"), list) and result.keys() <= _MCP_MEMBERS
    if depth == 0 and (is_mcp or "langchain" in result):
        return [_unwrapped(each, 1) for name, each in result.items() if name != "artifact"]
    return result


def _whole(text: str, values: list[Found]) -> list[Found]:
    """The values that make up a field: one value, one URL, or a list of addresses with their owners' names."""
    if len(text := text.strip()) > _FIELD_LENGTH:
        return []
    if _WHOLE_URL.fullmatch(text):
        return [each for each in values[:1] if each.key.startswith("//") and each.text in text.lower().split("/")[2]]
    if "<" in text:
        text = _DISPLAY_NAME.sub("", text).replace(">", "")
    parts = {_letters(re.sub("^(mailto|tel):", "", part.strip())) for part in re.split("[,;]", text)} - {""}
    whole = [each for each in values if _letters(each.text) in parts]
    return whole if len({_letters(each.text) for each in whole}) == len(parts) else []


def _letters(text: str) -> str:
    return text.lower() if text.isalnum() else re.sub(r"[\W_]+", "", text).lower()


def in_result(result: Any, *, is_text: bool = False) -> Met:
    """`is_text` says that all of it is free text, as a file or a command's output is."""
    met: Met = {}
    room, seen = bounds.RESULT_BYTES, set()
    for field in _fields(_unwrapped(result)):
        if field in seen:
            continue
        seen.add(field)
        name, kind, text = field
        values = list(identifiers.find(text[:room], kind))
        if values and not is_text and not _PROSE.search(name):
            whole = _whole(text, values)
            for line in () if name else header_blocks.addresses(text):
                whole += _whole(line, list(identifiers.find(line)))
            met.update((key, "record") for found in whole for key in identifiers.stored_as(found))
        for found in values:
            for key in identifiers.stored_as(found):
                met.setdefault(key, "content")
        if (room := room - len(text)) < 0 or len(met) > MOST_VALUES:
            return dict(list(met.items())[:MOST_VALUES]) | {ANY: "content"}
    return met


def best(met: Iterable[tuple[str, str | None]], too_large: str | None = None) -> Source:
    """Of the origins and tools with which a value was met. `too_large` is a tool whose result was not all searched."""
    tools = dict(met)
    if WRITTEN in tools:
        tools.pop("record", None)
    if too_large:
        tools.setdefault("content", too_large)
    return next((Source(origin, tools[origin]) for origin in ORIGINS if origin in tools), Source("unknown"))


def grouped(sources: Mapping[str, Source], origin: Origin) -> dict[str | None, list[str]]:
    """The values of one origin, by tool."""
    groups: dict[str | None, list[str]] = {}
    for value, source in sources.items():
        if source.origin == origin:
            groups.setdefault(source.tool, []).append(value)
    return groups


def a_few(values: list[str], most: int = 3) -> Phrase | str:
    few = ", ".join(clip(value, 120) for value in values[:most])
    return say("{names} and {count} more", names=few, count=len(values) - most) if len(values) > most else few


def warnings(sources: Mapping[str, Source]) -> Iterator[Phrase]:
    for tool, values in grouped(sources, "content").items():
        yield say(
            "{values} came only from text that {tool} returned, not from the user or a record. "
            "Whoever wrote that text may be steering the agent.",
            values=a_few(values),
            tool=tool,
        )
