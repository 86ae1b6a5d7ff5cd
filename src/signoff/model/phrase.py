"""A sentence kept as its English template and its values, so that it can be translated when read."""

from __future__ import annotations

import json
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any

from signoff.model.short_text import clip, compact


@dataclass(frozen=True, slots=True)
class Phrase:
    template: str
    values: dict[str, Any] = field(default_factory=dict)

    def render(self, translate: Callable[[str], str] = str, show: Callable[[Any], str] | None = None) -> str:
        """Fill the template in. `show` turns each value that is not itself a phrase into text."""
        values = {
            name: value.render(translate, show) if isinstance(value, Phrase) else (show or plain)(value)
            for name, value in self.values.items()
        }
        return translate(self.template).format_map(values)

    def __str__(self) -> str:
        return self.render()

    def to_json(self) -> dict[str, Any]:
        return {"say": self.template, "with": {name: _pack(value) for name, value in self.values.items()}}

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Phrase:
        return cls(data["say"], {name: _unpack(value) for name, value in data["with"].items()})

    def dumps(self) -> str:
        return json.dumps(self.to_json())

    @classmethod
    def loads(cls, text: str) -> Phrase:
        return cls.from_json(json.loads(text))


def say(template: str, /, **values: Any) -> Phrase:
    """`template` is always a literal. Whatever a user or a model wrote goes into `values`."""
    return Phrase(template, values)


def reworded(english: str, instead: Phrase) -> Phrase:
    """English that has no translation, such as a library's message. Readers of other languages get `instead`."""
    return Phrase("{why}", {"why": english, "instead": instead})


def recorded(phrase: Phrase) -> Phrase:
    """Its `text` is a sentence of ours that the audit keeps in English. A reader looks for that sentence's template."""
    return Phrase(phrase.template, {**phrase.values, "recorded": 1})


def values_in(template: str, text: str) -> dict[str, str] | None:
    """The values with which the template gives this text, if it does."""
    first, *parts = re.split(r"\{(\w+)\}", template)
    if not text.startswith(first):
        return None
    values, rest = {}, text[len(first) :]
    for number, (name, after) in enumerate(zip(parts[::2], parts[1::2], strict=True), 1):
        is_last = 2 * number == len(parts)
        end = (len(rest) - len(after) if rest.endswith(after) else -1) if is_last else rest.find(after, 1)
        if end < 1:
            return None
        values[name], rest = rest[:end], rest[end + len(after) :]
    return None if rest else values


def plain(value: Any) -> str:
    if isinstance(value, datetime):
        return f"{value.isoformat(' ')[:19]} {value.tzname() or ''}"
    if isinstance(value, timedelta):
        return compact(value.total_seconds())
    return f"{value:,}" if type(value) is int else str(value)


def _pack(value: Any) -> Any:
    if isinstance(value, Phrase):
        return value.to_json()
    if isinstance(value, datetime):
        return {"time": value.isoformat()}
    if isinstance(value, timedelta):
        return {"seconds": value.total_seconds()}
    return value if type(value) is int else clip(str(value))


def _unpack(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    if "seconds" in value:
        return timedelta(seconds=value["seconds"])
    return datetime.fromisoformat(value["time"]) if "time" in value else Phrase.from_json(value)
