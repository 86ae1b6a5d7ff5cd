"""A card in a terminal. Text reaches Rich only as `Text`, which it never reads as markup."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from rich.cells import cell_len
from rich.console import Console, ConsoleOptions, RenderableType, RenderResult
from rich.panel import Panel
from rich.segment import Segment, Segments
from rich.style import Style
from rich.text import Text

from signoff.model.phrase import Phrase, plain
from signoff.views.cards.card import SHORT_HASH, Card
from signoff.views.cards.sheet import Line, Row

_WIDEST = 100
#: Below this, a label goes above its lines and not beside them.
_NARROW = 56
_STYLES = {
    "strong": "bold",
    "quiet": "dim",
    "good": "green",
    "alert": "bold yellow",
    "removed": "red",
    "added": "green",
    "cut": "italic yellow",
}
_GUTTERS = {"quoted": "┆ ", "removed": "- ", "added": "+ "}
_BORDERS = {"L2": "yellow", "L3": "red"}


def words(phrase: Phrase) -> str:
    """A phrase with its times in the reader's own zone."""
    return phrase.render(show=_local)


def _local(value: Any) -> str:
    if not isinstance(value, datetime):
        return plain(value)
    local = value.astimezone()
    return local.strftime("%H:%M:%S %Z") if local.date() == datetime.now(local.tzinfo).date() else plain(local)


def render(card: Card) -> RenderableType:
    return _Framed(card)


def print_lines(lines: Iterable[Line]) -> None:
    console = Console()
    console.print(Segments(part for line in lines for part in _line(console, console.width, line, "")), end="")


@dataclass
class _Framed:
    card: Card

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        card = self.card
        plan = card.plan_hash and f"plan {card.plan_hash[:SHORT_HASH]}"
        yield Panel(
            _Body(card),
            title=Text(" · ".join(filter(None, [card.tier, words(card.status)])), "bold"),
            title_align="left",
            subtitle=Text(" · ".join(filter(None, [card.action_id, plan]))),
            subtitle_align="left",
            border_style=_BORDERS.get(card.tier or "", "blue"),
            width=min(options.max_width, _WIDEST),
        )


@dataclass
class _Body:
    card: Card

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        card, width = self.card, options.max_width
        sections = [rows for rows in (card.outcome, card.plan, card.decision) if rows]
        labels = max(cell_len(words(row.label)) for rows in sections for row in rows) + 2
        yield from _wrapped(console, width, words(card.title), "bold", "", "  ")
        for warning in card.warnings:
            yield from _wrapped(console, width, words(warning), _STYLES["alert"], "! ", "! ")
        for rows in sections:
            yield Segment.line()
            for row in rows:
                if row.name == "step" and row is not rows[0]:
                    yield Segment.line()
                yield from _row(console, width, row, labels if width >= _NARROW else 0)
        for row in filter(None, [card.note, card.trace if card.full else None]):
            yield Segment.line()
            yield from _row(console, width, row, 0)
        if card.cut:
            yield Segment.line()
            if card.unread:
                yield from _wrapped(console, width, words(card.unread), _STYLES["alert"], "! ", "! ")
            yield from _wrapped(console, width, words(card.cut), _STYLES["cut"], "", "")


def _row(console: Console, width: int, row: Row, labels: int) -> Iterator[Segment]:
    """With no column for `labels`, the label gets a line of its own."""
    label = words(row.label)
    if not labels:
        yield from _wrapped(console, width, label, "cyan", "", "")
    for index, line in enumerate(row.lines):
        margin = label + " " * (labels - cell_len(label)) if labels and not index else " " * (labels or 2)
        yield from _line(console, width, line, margin)


def _line(console: Console, width: int, line: Line, margin: str) -> Iterator[Segment]:
    # A wrapped line repeats its gutter or is indented, so that no part of a value looks like one of our own lines.
    indent, gutter = "  " * line.depth, _GUTTERS.get(line.kind, "")
    first, rest = margin + indent + gutter, " " * cell_len(margin) + indent + (gutter or "  ")
    return _wrapped(console, width, words(line.text), _STYLES.get(line.kind, "none"), first, rest)


def _wrapped(console: Console, width: int, text: str, style: str, first: str, rest: str) -> Iterator[Segment]:
    parts = [text]
    if cell_len(first + text) > width:
        parts = [part.plain for part in Text(text).wrap(console, max(width - cell_len(rest), 2), overflow="fold")]
    for index, part in enumerate(parts):
        yield Segment(rest if index else first, Style.parse("cyan"))
        yield Segment(part, Style.parse(style))
        yield Segment.line()
