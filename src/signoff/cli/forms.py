"""From what a person types to the value that a question's form asks for. The engine checks the result."""

from collections.abc import Iterable, Iterator
from typing import Any

from signoff.cli.prompts import ask
from signoff.model import canonical
from signoff.model.errors import SignoffError, did_you_mean
from signoff.views.cards.sheet import as_text

Schema = dict[str, Any]

_TRUTHS = {"y": True, "yes": True, "true": True, "n": False, "no": False, "false": False}
_DEEPEST = 8


def _branches(schema: Any, form: Schema, depth: int = 0) -> Iterator[Schema]:
    """The schema, what it refers to, and each of its alternatives."""
    if not isinstance(schema, dict) or depth > _DEEPEST:
        return
    yield schema
    *_, section, name = ["", *str(schema.get("$ref", "")).split("/")]
    others = [each for word in ("anyOf", "oneOf", "allOf") for each in schema.get(word, ())]
    for other in [form.get(section, {}).get(name), *others]:
        yield from _branches(other, form, depth + 1)


def _types(schema: Any, form: Schema) -> list[str]:
    named = (each.get("type", []) for each in _branches(schema, form))
    return list(dict.fromkeys(kind for each in named for kind in ([each] if isinstance(each, str) else each)))


def _choices(schema: Any, form: Schema) -> list[Any]:
    return [choice for each in _branches(schema, form) for choice in each.get("enum", ())]


def fields(form: Schema) -> dict[str, Any]:
    """Empty where the form asks for one plain value."""
    return next((each["properties"] for each in _branches(form, form) if each.get("properties")), {})


def _is_required(name: str, form: Schema) -> bool:
    return any(name in each.get("required", ()) for each in _branches(form, form))


def describe(name: str | None, form: Schema) -> str:
    """A field in a few words, or with no name, the one value."""
    schema = form if name is None else fields(form)[name]
    kinds = [kind for kind in _types(schema, form) if kind != "null"]
    notes = [" or ".join(list(map(as_text, _choices(schema, form))) or kinds).replace("boolean", "yes or no")]
    notes += [] if name is None or _is_required(name, form) else ["optional"]
    notes += [str(each["description"]) for each in _branches(schema, form) if "description" in each][:1]
    return f"{name or 'The answer'} ({'; '.join(filter(None, notes)) or 'any value'})"


def value(text: str, schema: Any, form: Schema) -> Any:
    """Where text is allowed it stays text, so that 007 and 12.50 keep their digits. Otherwise it is JSON."""
    kinds = _types(schema, form)
    if "string" in kinds or text in _choices(schema, form):
        return text
    if "boolean" in kinds and text.strip().lower() in _TRUTHS:
        return _TRUTHS[text.strip().lower()]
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
        answer[name] = value(text, known.get(name, form), form)
    return answer


def fill_in(form: Schema) -> tuple[Any] | None:
    """Ask for each field in turn. None if the input ends, or if something required is left empty."""
    if not (known := fields(form)):
        return (value(typed, form, form),) if (typed := ask(f"{describe(None, form)}: ")) else None
    answer = {}
    for name, schema in known.items():
        if typed := ask(f"{describe(name, form)}: "):
            answer[name] = value(typed, schema, form)
        elif typed is None or _is_required(name, form):
            return None
    return (answer,) if answer else None
