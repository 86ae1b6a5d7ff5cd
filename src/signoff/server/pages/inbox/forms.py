"""A form made from a JSON Schema, and the values read back from it.

A field that was not touched keeps its original value, even if the browser changed its text.
Numbers are sent as digits. The schema itself is checked by the engine, not here.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import quote

from signoff.model import canonical, masking
from signoff.model.errors import SignoffError
from signoff.model.phrase import Phrase, say
from signoff.views.cards.sheet import as_text
from signoff.views.cards.text import hides, visible

#: The value of a field that has none. None is JSON's null.
ABSENT: Any = object()

#: Deeper or wider than this, an object is edited as JSON.
_DEPTH = 3
_WIDTH = 60
_ONE_LINE = 70
_TYPES = {bool: "boolean", int: "integer", float: "number", str: "string", list: "array", dict: "object"}
_NUMBER = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][+-]?[0-9]{1,4})?")


@dataclass
class Field:
    #: Its name in the form: `/amount`, `/address/city`.
    name: str
    key: str
    label: str
    #: text, long_text, integer, number, decimal, choice, lines, json, secret or group.
    kind: str
    help: str
    required: bool
    nullable: bool
    value: Any
    #: What the control holds.
    text: str = ""
    #: For a choice: what is posted, what is shown, and the value.
    choices: list[tuple[str, Phrase | str, Any]] = field(default_factory=list)
    #: For a secret or for lines: the kind of what is typed.
    inner: str = "text"
    fields: list[Field] = field(default_factory=list)
    problem: Phrase | None = None


class Form:
    """Give `form.fields` to the macro `schema_fields`. After `read`, they hold what was typed."""

    def __init__(self, schema: Mapping[str, Any], values: Any = ABSENT, *, as_json: bool = False) -> None:
        self._schema = schema
        self._root = self._field(schema, "", "", values, required=True, depth=0)
        if as_json:
            self._root = Field("/", "", "JSON", "json", "", True, False, values, json_text(values))
        self.fields = self._root.fields if self._root.kind == "group" else [self._root]

    def read(self, posted: Mapping[str, str]) -> Any:
        """The values, typed as the schema says. A field that was not posted keeps its value."""
        value = _read(self._root, posted)
        if wrong := next((each for each in _all(self._root) if each.problem), None):
            raise SignoffError("invalid_arguments", say("{name}: {value}", name=wrong.label, value=wrong.problem))
        return None if value is ABSENT else value

    def _readings(self, part: Any, depth: int = 0) -> list[dict[str, Any]]:
        """The alternatives that a schema allows, each with its references followed."""
        if not isinstance(part, Mapping) or depth > 8:
            return [{}]
        own = {key: value for key, value in part.items() if key not in ("$ref", "anyOf", "oneOf", "allOf")}
        parts = [masking.resolve(self._schema, part)] if "$ref" in part else part.get("anyOf") or part.get("oneOf")
        if parts := parts or (part["allOf"] if len(part.get("allOf", ())) == 1 else None):
            return [reading | own for each in parts for reading in self._readings(each, depth + 1)]
        return [own | {"type": each} for each in own["type"]] if isinstance(own.get("type"), list) else [own]

    def _field(self, part: Any, name: str, key: str, value: Any, *, required: bool, depth: int) -> Field:
        every = self._readings(part)
        readings = [reading for reading in every if reading.get("type") != "null"] or [{}]
        first = readings[0]
        title = part.get("title") if isinstance(part, Mapping) else None
        words = key.replace("_", " ").strip()
        label = title if title and title.lower() != words.lower() else words[:1].upper() + words[1:]
        help = str(first.get("description", "")) if depth else ""
        made = Field(name or "/", key, visible(label), "json", help, required, len(readings) < len(every), value)
        made.kind = _kind(readings, value)
        if value == masking.MASK or any(r.get("writeOnly") or r.get("format") == "password" for r in readings):
            made.kind, made.inner = "secret", _kind([{"type": reading.get("type")} for reading in readings], ABSENT)
        elif made.kind == "choice":
            _offer(made, readings)
        elif made.kind == "group":
            known, given = first.get("properties", {}), value if isinstance(value, dict) else {}
            keys = list({**known, **given})
            if depth and (depth >= _DEPTH or not 0 < len(keys) <= _WIDTH or not (given or required) or value is None):
                made.kind = "json"
            for each in keys if made.kind == "group" else ():
                inside, needed = f"{name}/{quote(each, safe='')}", each in first.get("required", ())
                held = given.get(each, ABSENT)
                made.fields.append(self._field(known.get(each), inside, each, held, required=needed, depth=depth + 1))
        elif made.kind == "lines":
            items = self._readings(first.get("items"))
            made.inner = _kind(items, ABSENT)
            listed = value if isinstance(value, list) else []
            simple = made.inner in ("text", "integer") and not masking.has_secrets(items)
            if not simple or not all(_fits_a_line(item, made.inner) for item in listed):
                made.kind = "json"
        made.text = _text(made)
        return made


def _kind(readings: list[dict[str, Any]], value: Any) -> str:
    if all("enum" in each or "const" in each or each.get("type") == "boolean" for each in readings):
        return "choice"
    types = {each.get("type") or ("object" if "properties" in each else None) for each in readings}
    has = _TYPES.get(type(value))
    if types == {"number", "string"} and has in (None, "string") and _NUMBER.fullmatch(value if has else "0"):
        return "decimal"
    if types == {None} and has in ("string", "object"):
        types = {has}
    if types == {"integer", "number"} or (types == {"number"} and has == "integer"):
        return "number"
    if len(types) > 1 or has not in (None, *types) or (len(readings) > 1 and types & {"object", "array"}):
        return "json"
    if types == {"string"} and has:
        # A browser would drop or change these characters, and a person could not see them.
        if hides(value) or "\r" in value:
            return "json"
        return "long_text" if "\n" in value or len(value) > _ONE_LINE else "text"
    kinds = {"string": "text", "integer": "integer", "number": "number", "array": "lines", "object": "group"}
    return kinds.get(str(types.pop()), "json")


def _fits_a_line(item: Any, kind: str) -> bool:
    if kind == "integer":
        return type(item) is int
    return isinstance(item, str) and item.strip().splitlines() == [item] and not hides(item)


def _offer(made: Field, readings: list[dict[str, Any]]) -> None:
    values = [v for r in readings for v in r.get("enum", [r["const"]] if "const" in r else [True, False])]
    more = [None] * made.nullable + [made.value] * (made.value is not ABSENT)
    for text, value in {json.dumps(value): value for value in values + more}.items():
        words = {"true": say("Yes"), "false": say("No"), "null": say("No value")}.get(text)
        made.choices.append((text, words or visible(as_text(value)), value))


def json_text(value: Any) -> str:
    """JSON with invisible characters escaped. All other text stays readable."""

    def string(found: re.Match[str]) -> str:
        if not hides(text := found[0]):
            return text
        hidden = {ord(char): json.dumps(char)[1:-1] for char in set(text) if hides(char)}
        return re.sub(" {12,}", lambda blanks: r"\u0020" * len(blanks[0]), text.translate(hidden))

    return re.sub(r'"(?:[^"\\]++|\\.)*+"', string, json.dumps(value, ensure_ascii=False, indent=2))


def _text(made: Field) -> str:
    if made.value is ABSENT or made.kind in ("secret", "group"):
        return ""
    if made.kind == "choice":
        return json.dumps(made.value)
    if made.value is None:
        return ""
    if made.kind == "json":
        return json_text(made.value)
    return "\n".join(map(str, made.value)) if made.kind == "lines" else str(made.value)


def _all(made: Field) -> Iterator[Field]:
    yield made
    for each in made.fields:
        yield from _all(each)


class _Wrong(Exception):
    def __init__(self, why: Phrase) -> None:
        self.why = why


def _read(made: Field, posted: Mapping[str, str]) -> Any:
    if made.kind == "group":
        return {each.key: value for each in made.fields if (value := _read(each, posted)) is not ABSENT}
    typed = posted.get(made.name, made.text)
    if typed == made.text and not (made.value is ABSENT and made.required):
        return made.value
    made.text = "" if made.kind == "secret" else typed
    try:
        if not (typed if made.kind in ("text", "long_text", "secret") else typed.strip()):
            return _emptied(made)
        if made.kind == "lines":
            return [_parsed(made.inner, line.strip()) for line in typed.split("\n") if line.strip()]
        if made.kind == "choice":
            if chosen := [value for text, _, value in made.choices if text == typed]:
                return chosen[0]
            raise _Wrong(say("Choose one of the options."))
        return _parsed(made.inner if made.kind == "secret" else made.kind, typed)
    except _Wrong as wrong:
        made.problem = wrong.why
        return ABSENT


def _emptied(made: Field) -> Any:
    if made.nullable:
        return None
    if made.kind == "lines":
        return []
    # Left out, it would silently become its default.
    if made.kind in ("text", "long_text") and made.value is not ABSENT:
        return ""
    if made.required:
        raise _Wrong(say("This is required."))
    return ABSENT


def _parsed(kind: str, typed: str) -> Any:
    if kind in ("text", "long_text"):
        return typed
    typed = typed.strip()
    if kind == "integer" and not re.fullmatch(r"-?(0|[1-9][0-9]*)", typed):
        raise _Wrong(say("Write a whole number in digits only, such as 1200."))
    if kind in ("number", "decimal") and not _NUMBER.fullmatch(typed):
        raise _Wrong(say("Write a number with a point and no separators, such as 1200.50."))
    try:
        return typed if kind == "decimal" else canonical.parse(typed)
    except SignoffError as error:
        raise _Wrong(say("This cannot be read as JSON. {why}", why=visible(error.message))) from None
