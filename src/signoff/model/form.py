"""What a JSON Schema asks of a person: its fields, their defaults and their limits."""

import operator
import re
from collections.abc import Callable, Iterator, Mapping
from datetime import date, datetime, time
from decimal import Decimal
from typing import Any

from signoff.model import masking
from signoff.model.phrase import Phrase, say

#: One alternative that a schema allows, with its references followed.
Reading = dict[str, Any]

NUMBER = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][+-]?[0-9]{1,4})?")
_DAY, _CLOCK = r"\d{4}-\d\d-\d\d", r"\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d:\d\d)?"
#: Each format's pattern, what checks the calendar, and how to write it.
FORMATS: dict[str, tuple[str, Callable[[str], object], Phrase]] = {
    "date": (_DAY, date.fromisoformat, say("Give a date, such as 2027-03-31.")),
    "time": (_CLOCK, time.fromisoformat, say("Give a time of day, such as 14:30.")),
    "date-time": (
        f"{_DAY}[T ]{_CLOCK}",
        datetime.fromisoformat,
        say("Give a date and a time, such as 2027-03-31 14:30."),
    ),
}
_BOUNDS = {
    "minimum": ("number", operator.ge, say("At least {limit}.")),
    "exclusiveMinimum": ("number", operator.gt, say("More than {limit}.")),
    "maximum": ("number", operator.le, say("At most {limit}.")),
    "exclusiveMaximum": ("number", operator.lt, say("Less than {limit}.")),
    "minLength": ("string", operator.ge, say("At least {limit} characters.")),
    "maxLength": ("string", operator.le, say("At most {limit} characters.")),
    "minItems": ("array", operator.ge, say("Give at least {limit}.")),
    "maxItems": ("array", operator.le, say("Give at most {limit}.")),
}
_DEEPEST = 8


def readings(root: Mapping[str, Any], part: Any, depth: int = 0) -> list[Reading]:
    if not isinstance(part, Mapping) or depth > _DEEPEST:
        return [{}]
    own = {key: value for key, value in part.items() if key not in ("$ref", "anyOf", "oneOf", "allOf")}
    parts = [masking.resolve(root, part)] if "$ref" in part else part.get("anyOf") or part.get("oneOf")
    if parts := parts or (part["allOf"] if len(part.get("allOf", ())) == 1 else None):
        found = [reading for each in parts for reading in readings(root, each, depth + 1)]
        # A constant's title is the name of that choice.
        return [each | own | {key: each[key] for key in ["title"] if key in each and "const" in each} for each in found]
    return [own | {"type": each} for each in own["type"]] if isinstance(own.get("type"), list) else [own]


def valued(every: list[Reading]) -> list[Reading]:
    return [reading for reading in every if reading.get("type") != "null"] or [{}]


def default(every: list[Reading]) -> Any:
    """None where there is none."""
    return next((reading["default"] for reading in every if "default" in reading), None)


def choices(every: list[Reading]) -> list[Any]:
    return [value for each in every for value in each.get("enum", [each["const"]] if "const" in each else [])]


def time_format(every: list[Reading]) -> str | None:
    formats = {str(each.get("format")) if each.get("type") == "string" else None for each in valued(every)}
    return name if len(formats) == 1 and (name := formats.pop()) in FORMATS else None


def fits_format(name: str, text: str) -> bool:
    pattern, parse, _ = FORMATS[name]
    try:
        return bool(re.fullmatch(pattern, text, re.ASCII)) and parse(text) is not None
    except ValueError:
        return False


def limits(every: list[Reading]) -> dict[str, Any]:
    """The bounds that hold whichever alternative is meant, by their keywords."""
    found = {}
    for keyword, (kind, _, _) in _BOUNDS.items():
        types = (None, "integer", "number") if kind == "number" else (None, kind)
        given = [each.get(keyword) for each in every if each.get("type") in types]
        if given and type(given[0]) in (int, float) and given.count(given[0]) == len(given):
            found[keyword] = given[0]
    return found


def limit_words(keyword: str, limit: float) -> Phrase:
    """In plain digits, as they are to be typed."""
    return Phrase(_BOUNDS[keyword][2].template, {"limit": str(int(limit) if limit == int(limit) else limit)})


def _fault(every: list[Reading], value: Any) -> Phrase | None:
    sizes: dict[str, Any] = {"array": len(value)} if isinstance(value, list) else {}
    if isinstance(value, str):
        if (name := time_format(every)) and not fits_format(name, value):
            return FORMATS[name][2]
        sizes["string"] = len(value)
    if type(value) in (int, float) or (isinstance(value, str) and NUMBER.fullmatch(value.removeprefix("+"))):
        sizes["number"] = Decimal(str(value))
    for keyword, limit in limits(every).items():
        kind, holds, _ = _BOUNDS[keyword]
        if kind in sizes and not holds(sizes[kind], Decimal(str(limit))):
            return limit_words(keyword, limit)
    return None


def faults(root: Mapping[str, Any], part: Any, value: Any, name: str = "") -> Iterator[Phrase]:
    """What is out of range or no date. JSON Schema itself checks no format, and no range of a decimal in text."""
    every = valued(readings(root, part))
    if why := _fault(every, value):
        yield say("{name}: {value}", name=name, value=why) if name else why
    elif len(every) == 1 and isinstance(value, dict):
        for key, inner in every[0].get("properties", {}).items():
            yield from faults(root, inner, value[key], f"{name}.{key}" if name else key) if key in value else ()
    elif len(every) == 1 and isinstance(value, list) and every[0].get("items"):
        for item in value:
            yield from faults(root, every[0]["items"], item, name)


def defaulted(given: Any, filled: Any, prefix: str = "") -> Iterator[str]:
    """The fields that were left out, and got a value from the form."""
    if isinstance(given, dict) and isinstance(filled, dict):
        for key, value in filled.items():
            if key in given:
                yield from defaulted(given[key], value, f"{prefix}{key}.")
            elif value is not None:
                yield f"{prefix}{key}"
    elif isinstance(given, list) and isinstance(filled, list):
        for index, (one, other) in enumerate(zip(given, filled, strict=False)):
            yield from defaulted(one, other, f"{prefix}{index}.")
