"""From what a person types to the value that a question's form asks for. The engine checks the result."""

from collections.abc import Iterable
from datetime import datetime
from typing import Any

from signoff.cli.prompts import ask_at_length
from signoff.model import canonical
from signoff.model import form as schemas
from signoff.model.errors import SignoffError, did_you_mean
from signoff.views.cards.form_words import fields, notes
from signoff.views.cards.sheet import as_text

Schema = dict[str, Any]

_TRUTHS = {"y": True, "yes": True, "true": True, "n": False, "no": False, "false": False}
_KINDS = {"boolean": "yes or no", "date": "date, as 2027-03-31", "time": "time, as 14:30"}
_KINDS |= {"date-time": "date and time, as 2027-03-31 14:30"}


def _wanted(schema: Any, form: Schema) -> str:
    every = schemas.valued(schemas.readings(form, schema))
    if choices := schemas.choices(every):
        return " or ".join(map(as_text, choices))
    if (items := _items(schema, form)) is not None:
        return f"any number of {_wanted(items, form) or 'values'}, with commas between"
    kinds = dict.fromkeys(schemas.time_format(every) or str(each["type"]) for each in every if "type" in each)
    return " or ".join(_KINDS.get(kind, kind) for kind in kinds)


def _items(schema: Any, form: Schema) -> Any:
    """The schema of a list's items, if it is a list of plain values."""
    first, *others = schemas.valued(schemas.readings(form, schema))
    items = first.get("items", {}) if first.get("type") == "array" and not others else None
    return None if any(each.get("type") in ("object", "array") for each in schemas.readings(form, items)) else items


def describe(name: str | None, form: Schema) -> str:
    """A field in a few words, or with no name, the one value."""
    schema, required = (form, True) if name is None else fields(form)[name]
    every = schemas.readings(form, schema)
    said = [_wanted(schema, form) or "any value", "required" if required else "optional"]
    said += [text[0].lower() + text[1:-1] for text in map(str, notes(every))]
    said += [str(each["description"]) for each in every if "description" in each][:1]
    return f"{name or 'The answer'} ({'; '.join(said)})"


def value(text: str, schema: Any, form: Schema) -> Any:
    """Where text is allowed it stays text, so that 007 and 12.50 keep their digits. Otherwise it is JSON."""
    every = schemas.readings(form, schema)
    kinds, choices = [each.get("type") for each in every], schemas.choices(every)
    alike = [each for each in choices if isinstance(each, str) and each.casefold() == text.strip().casefold()]
    if text not in choices and len(alike) == 1:
        return alike[0]
    if schemas.time_format(every) == "date-time" and schemas.fits_format("date-time", text):
        given = datetime.fromisoformat(text)
        return text if given.tzinfo or not 1 < given.year < 9999 else given.astimezone().isoformat()
    if "string" in kinds or text in choices:
        return text
    if "boolean" in kinds and text.strip().lower() in _TRUTHS:
        return _TRUTHS[text.strip().lower()]
    if (items := _items(schema, form)) is not None and not text.lstrip().startswith("[") and text != "null":
        return [value(each.strip(), items, form) for each in text.replace("，", ",").split(",") if each.strip()]
    try:
        return canonical.parse(text)
    except SignoffError:
        return text


def from_settings(settings: Iterable[str], form: Schema) -> dict[str, Any]:
    known, answer = fields(form), {}
    for setting in settings:
        name, equals, text = setting.partition("=")
        if not equals or not (name := name.strip()):
            raise SignoffError("invalid_answer", "Write each field as NAME=VALUE, such as amount=100.00.")
        if known and name not in known:
            hint = did_you_mean(name, known) or f" It has: {', '.join(known)}."
            raise SignoffError("invalid_answer", f"The form has no field '{name}'.{hint}")
        answer[name] = value(text, known[name][0] if known else form, form)
    return answer


def fill_in(form: Schema, earlier: Any = None) -> tuple[Any] | None:
    """Ask for each field in turn. None if the input ends, or if something required is left empty.

    Enter takes the default that the prompt shows, or what was typed in an `earlier` answer that was refused.
    """
    if not (known := fields(form)):
        return (value(typed, form, form),) if (typed := ask_at_length(f"{describe(None, form)}: ")) else None
    answer = {}
    for name, (schema, required) in known.items():
        kept = earlier[name] if earlier and name in earlier else schemas.default(schemas.readings(form, schema))
        offered = "" if kept is None else f" [{as_text(kept)}]"
        if typed := ask_at_length(f"{describe(name, form)}{offered}: "):
            answer[name] = value(typed, schema, form)
        elif typed is None or (required and kept is None):
            return None
        elif kept is not None:
            answer[name] = kept
    return (answer,) if answer else None
