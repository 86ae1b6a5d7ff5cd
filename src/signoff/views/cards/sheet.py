"""What a card is made of, and the one place where other people's text gets onto it."""

import json
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields, is_dataclass
from datetime import datetime, timedelta
from typing import Any, Literal, TypeVar

from signoff.model.phrase import Phrase, say
from signoff.views.cards.text import visible, visible_lines

T = TypeVar("T")

#: `quoted`, `removed` and `added` are lines of someone's text, and a renderer must mark them as such.
#: `cut` says what was left out.
Kind = Literal["plain", "strong", "quiet", "good", "alert", "quoted", "removed", "added", "cut"]

_VALUE_LENGTH = 400
_BLOCK_LINES = 12
_BLOCK_LENGTH = 1200
_SHORT = 72
_EXAMPLES = 3


@dataclass(frozen=True, slots=True)
class Line:
    text: Phrase
    kind: Kind = "plain"
    #: How many steps it is indented under the lines before it.
    depth: int = 0


@dataclass(frozen=True, slots=True)
class Row:
    #: Stable, for a front end that lays some rows out in its own way.
    name: str
    #: Always our own words.
    label: Phrase
    lines: tuple[Line, ...]
    #: For a step of a sequence: its own action, and that action's state.
    action_id: str | None = None
    state: str | None = None


Rows = Iterable[tuple[str, Phrase, Iterable[Line]]]


def as_text(value: Any) -> str:
    """Text is shown without quotes, unless it could then be mistaken for another value."""
    if isinstance(value, str) and value and value == value.strip() and value not in ("null", "true", "false"):
        return value
    return as_json(value)


def labelled(name: Any, value: Any) -> Phrase:
    return say("{name}: {value}", name=name, value=value)


class Sheet:
    """Makes lines that are safe to show and of bounded size, and remembers whether it left anything out."""

    def __init__(self, full: bool) -> None:
        self.full = full
        self.cut = False
        #: The labels of the rows that leave something out.
        self.shortened: list[Phrase] = []

    def rows(self, rows: Rows) -> tuple[Row, ...]:
        """Those that have lines. `rows` makes each row's lines only when it comes to that row."""
        built, was_cut, self.cut = [], self.cut, False
        for name, label, lines in rows:
            built.append(Row(name, label, tuple(lines)))
            self.shortened += [label] if self.cut else []
            was_cut, self.cut = was_cut or self.cut, False
        self.cut |= was_cut
        return tuple(row for row in built if row.lines)

    def limit(self, usual: int) -> int:
        return sys.maxsize if self.full else usual

    def some(self, things: Sequence[T], usual: int) -> tuple[Sequence[T], int]:
        """Those to show, and how many are left out."""
        shown = things[: self.limit(usual)]
        self.cut |= len(shown) < len(things)
        return shown, len(things) - len(shown)

    def safe(self, phrase: Phrase) -> Phrase:
        return Phrase(phrase.template, {name: self._safe(value) for name, value in phrase.values.items()})

    def _safe(self, value: Any) -> Any:
        if isinstance(value, Phrase):
            return self.safe(value)
        if isinstance(value, datetime | timedelta) or type(value) is int:
            return value
        return self._clipped(visible(str(value)), _VALUE_LENGTH)

    def _clipped(self, text: str, usual: int) -> Phrase | str:
        shown, rest = self.some(text, usual)
        return say("{text}… [{count} more characters not shown]", text=shown, count=rest) if rest else text

    def line(self, text: Phrase | str, kind: Kind = "plain", depth: int = 0) -> Line:
        return Line(self.safe(text if isinstance(text, Phrase) else say("{text}", text=text)), kind, depth)

    def left_out(self, text: Phrase, depth: int = 0) -> list[Line]:
        """The line that says how many are not shown, unless its `count` is 0."""
        return [self.line(text, "cut", depth)] if text.values["count"] else []

    def more(self, count: int, depth: int = 0) -> list[Line]:
        return self.left_out(say("and {count} more", count=count), depth)

    def block(self, lines: Sequence[tuple[Kind, str]], depth: int = 0) -> list[Line]:
        """Lines that have been through `visible_lines`. A text that is only a little too long is shown whole."""
        if len(lines) <= 2 * _BLOCK_LINES and sum(len(text) for _, text in lines) <= 2 * _BLOCK_LENGTH:
            return [Line(say("{text}", text=text), kind, depth) for kind, text in lines]
        shown: list[Line] = []
        room = self.limit(_BLOCK_LENGTH)
        for kind, text in lines[: self.limit(_BLOCK_LINES)]:
            if room <= 0:
                break
            shown.append(Line(say("{text}", text=self._clipped(text, _BLOCK_LENGTH // 2)), kind, depth))
            room -= min(len(text), _BLOCK_LENGTH // 2)
        if rest := len(lines) - len(shown):
            self.cut = True
            shown.append(Line(say("Lines not shown: {count}", count=rest), "cut", depth))
        return shown

    def quote(self, text: str, depth: int = 0) -> list[Line]:
        return self.block([("quoted", line) for line in visible_lines(text)], depth)

    def fields(self, values: dict[str, Any], usual: int = 30) -> list[Line]:
        """Each value has room of its own, so that a long one cannot push the next off the card."""
        shown, rest = self.some(list(values.items()), usual)
        lines = [line for name, value in shown for line in self._field(name, value)]
        return lines + self.left_out(say("Fields not shown: {count}", count=rest))

    def _field(self, name: str, value: Any) -> list[Line]:
        text = as_text(value)
        if len(text) <= _SHORT and "\n" not in text:
            return [self.line(labelled(name, text))]
        if isinstance(value, str):
            text = value
        elif isinstance(value, dict):
            text = "\n".join(f"{as_json(key)}: {as_json(item)}" for key, item in value.items())
        elif isinstance(value, list):
            heading = self.line(say("{name}: a list of {count}", name=name, count=len(value)))
            if not any(isinstance(item, dict | list) for item in value):
                return [heading, *self.quote(text, 1)]
            # Of a list that is far too long to show, a few entries are example enough.
            shown, rest = self.some(value, _EXAMPLES if len(value) > 2 * _BLOCK_LINES else len(value))
            return [heading, *self.quote("\n".join(map(as_json, shown)), 1), *self.more(rest, 1)]
        return [self.line(say("{name}:", name=name)), *self.quote(text, 1)]


def as_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


def as_data(part: Any) -> Any:
    """A card, or a part of one, as JSON values in English."""
    if isinstance(part, Phrase):
        return str(part)
    if isinstance(part, tuple):
        return list(map(as_data, part))
    return {field.name: as_data(getattr(part, field.name)) for field in fields(part)} if is_dataclass(part) else part
