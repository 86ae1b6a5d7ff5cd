"""What a person is told about a form's fields, on a page and in a terminal."""

from collections.abc import Iterator, Mapping
from typing import Any

from signoff.model import form
from signoff.model.form import Reading
from signoff.model.phrase import Phrase, say
from signoff.views.cards.sheet import as_text
from signoff.views.cards.text import visible


def value_words(value: Any) -> Phrase | str:
    if value is None or isinstance(value, bool):
        return say("No value") if value is None else say("Yes") if value else say("No")
    if isinstance(value, list) and not any(isinstance(each, dict | list) for each in value):
        return visible(", ".join(map(as_text, value))) or say("No value")
    return visible(as_text(value))


def notes(every: list[Reading]) -> Iterator[Phrase]:
    """A field's limits and its default."""
    yield from (form.limit_words(*each) for each in form.limits(form.valued(every)).items())
    if (default := form.default(every)) is not None:
        yield say("Default: {value}.", value=value_words(default))


def fields(root: Mapping[str, Any]) -> dict[str, tuple[Any, bool]]:
    """Each field's schema, and whether it is required. Empty where the form asks for one plain value."""
    whole = next((each for each in form.readings(root, root) if each.get("properties")), {})
    return {name: (part, name in whole.get("required", ())) for name, part in whole.get("properties", {}).items()}
