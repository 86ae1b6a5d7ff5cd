"""A form made from a JSON Schema, and the values read back from it.

A field that was not touched keeps its original value, even if the browser changed its text.
Numbers are sent as digits. The schema itself is checked by the engine, not here.
"""

from __future__ import annotations

import json
import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime, tzinfo
from typing import Any
from urllib.parse import quote

from signoff.model import canonical, form, masking
from signoff.model.errors import SignoffError
from signoff.model.phrase import Phrase, reworded, say
from signoff.server.pages import local_times
from signoff.views.cards import form_words
from signoff.views.cards.sheet import Sheet
from signoff.views.cards.text import hides, visible

#: The value of a field that has none. None is JSON's null.
ABSENT: Any = object()

#: Deeper or wider than this, an object is edited as JSON.
_DEPTH = 3
_WIDTH = 60
_ONE_LINE = 70
_TYPES = {bool: "boolean", int: "integer", float: "number", str: "string", list: "array", dict: "object"}
#: Text that may be this long gets a text area.
_LONG = 200


@dataclass
class Field:
    #: Its name in the form: `/amount`, `/address/city`.
    name: str
    key: str
    label: str
    #: text, long_text, integer, number, decimal, date, time, date-time, choice, choices, lines, json, secret or group.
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
    #: Whether it is required, its limits and its default.
    notes: list[Phrase] = field(default_factory=list)
    #: The attributes of its `input`.
    control: dict[str, Any] = field(default_factory=dict)
    #: Its value is the schema's default, which would come back if it were left out.
    is_default: bool = False
    #: In which a date and time is shown and typed.
    zone: tzinfo | None = None

    @property
    def ticked(self) -> list[str]:
        """For several choices: what the ticked boxes post."""
        return self.text.split("\n")


class Form:
    """Give `form.fields` to the macro `schema_fields`. After `read`, they hold what was typed.

    `answering_in` is the time zone of someone who answers a question. Their form starts with its defaults filled in.
    """

    def __init__(
        self,
        schema: Mapping[str, Any],
        values: Any = ABSENT,
        *,
        as_json: bool = False,
        answering_in: tzinfo | None = None,
    ) -> None:
        self._schema, self._zone = schema, answering_in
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

    def _field(self, part: Any, name: str, key: str, value: Any, *, required: bool, depth: int) -> Field:
        every = form.readings(self._schema, part)
        readings = form.valued(every)
        first = readings[0]
        if is_default := bool(self._zone) and value is ABSENT and form.default(every) is not None:
            value = form.default(every)
        title = part.get("title") if isinstance(part, Mapping) else None
        words = key.replace("_", " ").strip()
        label = title if title and title.lower() != words.lower() else words[:1].upper() + words[1:]
        help = str(first.get("description", "")) if depth else ""
        made = Field(name or "/", key, visible(label), "json", help, required, len(readings) < len(every), value)
        made.kind, made.is_default, made.zone = _kind(readings, value), is_default, self._zone
        if value == masking.MASK or any(r.get("writeOnly") or r.get("format") == "password" for r in readings):
            made.kind, made.inner = "secret", _kind([{"type": reading.get("type")} for reading in readings], ABSENT)
        elif made.kind == "choice":
            _offer(made, readings, [None] * made.nullable + [value] * (value is not ABSENT))
        elif made.kind == "text" and (name_of_format := form.time_format(readings)):
            made.kind = name_of_format if _has_control(name_of_format, value, self._zone) else "text"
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
            items = form.readings(self._schema, first.get("items"))
            made.inner = _kind(items, ABSENT)
            listed = value if isinstance(value, list) else []
            simple = made.inner in ("text", "integer") and not masking.has_secrets(items)
            if made.inner == "choice" and _can_be_ticked(items, listed):
                made.kind = "choices"
                _offer(made, items, [])
            elif not simple or not all(_fits_a_line(item, made.inner) for item in listed):
                made.kind = "json"
        made.text = _text(made)
        if made.kind not in ("group", "secret"):
            made.notes = [say("Required.")] * _is_needed(made) + list(form_words.notes(every))
            made.notes += [say("In the time zone {zone}.", zone=str(made.zone))] * (made.kind == "date-time")
            made.control = _control(made, form.limits(readings))
        return made


def _kind(readings: list[dict[str, Any]], value: Any) -> str:
    if all("enum" in each or "const" in each or each.get("type") == "boolean" for each in readings):
        return "choice"
    types = {each.get("type") or ("object" if "properties" in each else None) for each in readings}
    has = _TYPES.get(type(value))
    if types == {"number", "string"} and has in (None, "string") and form.NUMBER.fullmatch(value if has else "0"):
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
    if types == {"string"} and form.limits(readings).get("maxLength", 0) > _LONG:
        return "long_text"
    kinds = {"string": "text", "integer": "integer", "number": "number", "array": "lines", "object": "group"}
    return kinds.get(str(types.pop()), "json")


def _fits_a_line(item: Any, kind: str) -> bool:
    if kind == "integer":
        return type(item) is int
    return isinstance(item, str) and item.strip().splitlines() == [item] and not hides(item)


def _has_control(kind: str, value: Any, zone: tzinfo | None) -> bool:
    """A browser empties a control whose value it cannot hold."""
    if kind == "date-time" and zone is None:
        return False
    if not isinstance(value, str):
        return True
    has_seconds = re.search(r"(^|[T ])\d\d:\d\d:(?!00(?!\.))", value)
    # A time of day has no zone in its control, and the first and last years do not fit every zone.
    fits = re.fullmatch(r"[\d:]+", value) if kind == "time" else not value.startswith(("0001", "9999"))
    return form.fits_format(kind, value) and bool(fits) and not has_seconds


def _can_be_ticked(items: list[dict[str, Any]], listed: list[Any]) -> bool:
    offered, given = set(map(json.dumps, form.choices(items))), list(map(json.dumps, listed))
    return bool(offered) and len(set(given)) == len(given) and offered.issuperset(given)


def _is_needed(made: Field) -> bool:
    return made.required and not made.nullable and made.kind not in ("lines", "choices")


def _control(made: Field, limits: Mapping[str, Any]) -> dict[str, Any]:
    """Never `maxlength`, with which a browser cuts what is pasted."""
    control: dict[str, Any] = {"required": _is_needed(made) and made.value is ABSENT}
    if made.kind in form.FORMATS:
        return control | {"type": "datetime-local" if made.kind == "date-time" else made.kind}
    if made.kind not in ("integer", "number", "decimal"):
        return control
    least, most = (limits.get(each, limits.get(f"exclusive{each.title()}")) for each in ("minimum", "maximum"))
    whole, control["class"] = made.kind == "integer", "digits"
    if least is not None and least >= 0:  # A phone's number pad has no minus.
        control["inputmode"] = "numeric" if whole else "decimal"
    # An arrow key rounds a long number in this control, so it never holds a call's arguments, or money.
    if made.zone and made.kind != "decimal":
        least = math.ceil(least) if whole and least is not None else least  # Steps count from it.
        control |= {"type": "number", "step": 1 if whole else "any", "min": least, "max": most}
    return control


def _offer(made: Field, readings: list[dict[str, Any]], more: list[Any]) -> None:
    values = [v for r in readings for v in form.choices([r]) or [True, False]]
    titles = {json.dumps(r["const"]): visible(str(r["title"])) for r in readings if {"const", "title"} <= r.keys()}
    for text, value in {json.dumps(value): value for value in values + more}.items():
        title = titles.get(text) if len(set(titles.values())) > 1 else None
        made.choices.append((text, title or form_words.value_words(value), value))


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
    if made.kind == "choices":
        held = set(map(json.dumps, made.value))
        return "\n".join(text for text, _, _ in made.choices if text in held)
    if made.kind == "date-time" and made.zone:
        return local_times.shown(datetime.fromisoformat(made.value), made.zone)
    if made.kind == "time":
        return str(made.value)[:5]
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
    if made.kind == "choices" and made.name in posted:
        boxes = enumerate(made.choices, 1)
        typed = "\n".join(text for number, (text, _, _) in boxes if f"{made.name}#{number}" in posted)
    if typed == made.text and not (made.value is ABSENT and made.required):
        return made.value
    made.text = "" if made.kind == "secret" else typed
    try:
        if not (typed if made.kind in ("text", "long_text", "secret") else typed.strip()):
            return _emptied(made)
        if made.kind == "lines":
            return [_parsed(made.inner, line.strip()) for line in typed.split("\n") if line.strip()]
        if made.kind == "choices":
            return [value for text, _, value in made.choices if text in made.ticked]
        if made.kind in form.FORMATS:
            return _time(made, typed.strip())
        if made.kind == "choice":
            if chosen := [value for text, _, value in made.choices if text == typed]:
                return chosen[0]
            raise _Wrong(say("Choose one of the options."))
        return _parsed(made.inner if made.kind == "secret" else made.kind, typed)
    except _Wrong as wrong:
        made.problem = wrong.why
        made.control.pop("type", None)  # Such a control would not show what is wrong.
        return ABSENT


def _time(made: Field, typed: str) -> str:
    if not form.fits_format(made.kind, typed):
        raise _Wrong(form.FORMATS[made.kind][2])
    if made.kind == "date-time" and made.zone:
        return local_times.read(typed, made.zone).isoformat()
    return f"{typed}:00" if made.kind == "time" and len(typed) == len("14:30") else typed


def _emptied(made: Field) -> Any:
    if made.nullable:
        return None
    if made.kind in ("lines", "choices"):
        return []
    # Left out, it would silently become its default.
    if made.kind in ("text", "long_text") and made.value is not ABSENT:
        return ""
    if made.required:
        raise _Wrong(say("This is required."))
    if made.is_default:
        raise _Wrong(say("Give a value. It cannot be left without one."))
    return ABSENT


def _parsed(kind: str, typed: str) -> Any:
    if kind in ("text", "long_text"):
        return typed
    typed = typed.strip()
    if kind == "integer" and not re.fullmatch(r"-?(0|[1-9][0-9]*)", typed):
        raise _Wrong(say("Write a whole number in digits only, such as 1200."))
    if kind in ("number", "decimal") and not form.NUMBER.fullmatch(typed):
        raise _Wrong(say("Write a number with a point and no separators, such as 1200.50."))
    try:
        return typed if kind == "decimal" else canonical.parse(typed)
    except SignoffError as error:
        english = f"This cannot be read as JSON. {visible(error.message)}"
        raise _Wrong(
            reworded(english, Sheet(full=True).safe(error._phrase or say("This is not valid JSON.")))
        ) from None
