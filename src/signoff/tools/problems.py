"""Why a value does not fit its schema, in sentences that can be translated. The validators' own are English only."""

from typing import Any

from signoff.model.phrase import Phrase, say
from signoff.model.short_text import clip
from signoff.model.words import any_of, listed

REQUIRED, UNKNOWN = say("This is required."), say("There is no such field.")
_UNFIT = say("This value is not allowed here.")
_KINDS = {
    "string": say("text"),
    "integer": say("a whole number"),
    "number": say("a number"),
    "boolean": say("yes or no"),
    "array": say("a list"),
    "object": say("a JSON object"),
    "null": say("No value"),
    "date": say("a date, such as 2030-01-31"),
    "time": say("a time, such as 14:30"),
    "datetime": say("a date and time, such as 2030-01-31T14:30:00+08:00"),
    "duration": say("a duration, such as PT30M"),
    "url": say("a URL"),
    "uuid": say("a UUID"),
}
#: By the start of the name of a pydantic error. The first that fits counts.
_PYDANTIC_KINDS = {
    **{"str": "string", "bytes": "string", "int": "integer", "bool": "boolean", "url": "url", "uuid": "uuid"},
    **{"datetime": "datetime", "timezone": "datetime", "date": "date", "time_delta": "duration", "time": "time"},
    **dict.fromkeys(["float", "decimal", "finite"], "number"),
    **dict.fromkeys(["list", "tuple", "set", "frozen_set"], "array"),
    **dict.fromkeys(["dict", "model", "dataclass", "mapping"], "object"),
}
#: Each of pydantic's limits as JSON Schema names it, and where the error has its value.
_PYDANTIC_LIMITS = {
    "greater_than": ("exclusiveMinimum", "gt"),
    "greater_than_equal": ("minimum", "ge"),
    "less_than": ("exclusiveMaximum", "lt"),
    "less_than_equal": ("maximum", "le"),
    "multiple_of": ("multipleOf", "multiple_of"),
    "string_too_short": ("minLength", "min_length"),
    "string_too_long": ("maxLength", "max_length"),
    "string_pattern_mismatch": ("pattern", "pattern"),
    "too_short": ("minItems", "min_length"),
    "too_long": ("maxItems", "max_length"),
    "decimal_max_places": ("places", "decimal_places"),
    "decimal_max_digits": ("digits", "max_digits"),
    "decimal_whole_digits": ("whole_digits", "whole_digits"),
}


def at(where: str, why: Phrase) -> Phrase:
    return say("{name}: {value}", name=clip(where, 100), value=why) if where else why


def of_pydantic(problem: Any) -> Phrase:
    kind, context = problem["type"], problem.get("ctx", {})
    if kind in _PYDANTIC_LIMITS:
        keyword, name = _PYDANTIC_LIMITS[kind]
        return _limit(keyword, context.get(name))
    if kind in ("enum", "literal_error"):
        return _limit("enum", str(context.get("expected")).replace("' or '", "', '"))
    if kind in ("value_error", "assertion_error") and "error" in context:  # The tool's own words.
        return say("The tool refuses this value: {why}", why=clip(str(context["error"]), 200))
    if kind.endswith(("_past", "_future")):
        return say("It must be in the past.") if kind.endswith("_past") else say("It must be in the future.")
    if wanted := next((each for start, each in _PYDANTIC_KINDS.items() if kind.startswith(start)), None):
        return say("It must be {kind}.", kind=_KINDS[wanted])
    return {"missing": REQUIRED, "extra_forbidden": UNKNOWN}.get(kind, _UNFIT)


def of_json_schema(problem: Any) -> Phrase:
    keyword, limit = problem.validator, problem.validator_value
    if keyword == "required" and isinstance(limit, list):
        absent = [name for name in limit if name not in problem.instance]
        return at(next((name for name in absent if problem.message.startswith(repr(name))), ""), REQUIRED)
    if keyword == "type":
        kinds = [limit] if isinstance(limit, str) else limit
        return say("It must be {kind}.", kind=any_of(_KINDS.get(str(each), str(each)) for each in kinds))
    if keyword in ("anyOf", "oneOf"):  # An optional value has one alternative that is meant, and null.
        meant = [each for each in problem.context if each.validator != "type"]
        if len(meant) == 1:
            return at(".".join(map(str, meant[0].path)), of_json_schema(meant[0]))
    if keyword in ("enum", "const"):
        return _limit("enum", listed(map(repr, limit[:20] if keyword == "enum" else [limit])))
    return _limit(keyword, limit)


def _limit(keyword: str, limit: Any) -> Phrase:
    limit = limit if isinstance(limit, Phrase) else clip(str(limit), 200)
    return {
        "minimum": say("It must be at least {limit}.", limit=limit),
        "maximum": say("It must be at most {limit}.", limit=limit),
        "exclusiveMinimum": say("It must be more than {limit}.", limit=limit),
        "exclusiveMaximum": say("It must be less than {limit}.", limit=limit),
        "multipleOf": say("It must be a multiple of {limit}.", limit=limit),
        "minLength": say("It needs at least {limit} characters.", limit=limit),
        "maxLength": say("It may have at most {limit} characters.", limit=limit),
        "pattern": say("It must match the pattern {limit}.", limit=limit),
        "enum": say("It must be one of: {limit}.", limit=limit),
        "uniqueItems": say("An item is listed twice."),
        "places": say("It may have at most {limit} digits after the point.", limit=limit),
        "whole_digits": say("It may have at most {limit} digits before the point.", limit=limit),
        "digits": say("It may have at most {limit} digits.", limit=limit),
        **dict.fromkeys(["minItems", "minProperties"], say("It needs at least {limit} items.", limit=limit)),
        **dict.fromkeys(["maxItems", "maxProperties"], say("It may have at most {limit} items.", limit=limit)),
        **dict.fromkeys(["additionalProperties", "unevaluatedProperties"], say("It has a field that is not allowed.")),
    }.get(keyword, _UNFIT)
