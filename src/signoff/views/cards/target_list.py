"""Every target of an action, searched and sorted.

A sequence lists its steps. Where a call lists no targets, its longest list stands in.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from signoff.model import step_targets
from signoff.model.errors import SignoffError
from signoff.model.phrase import Phrase, say
from signoff.model.preview import Target
from signoff.model.short_text import clip
from signoff.views.action import Action
from signoff.views.cards import changes, columns, dropped, sequence, survey
from signoff.views.cards.columns import Column
from signoff.views.cards.outcome import ITEMS, has_sent_items
from signoff.views.cards.reading_order import in_reading_order
from signoff.views.cards.sheet import Line, Sheet, as_text, labelled
from signoff.views.cards.text import visible

UNUSUAL = "unusual"
_OFFERED_FIELDS = 12
_GROUPING = re.compile(r"(?<=\d),(?=\d{3})")


@dataclass(frozen=True)
class Entry:
    #: Its place in the plan, from 1.
    number: int
    stands_out: bool
    heading: Line
    #: Why it stands out, its values, and its outcome.
    lines: tuple[Line, ...]


def longest_list(action: Action) -> int:
    """How many entries it has."""
    return max((len(table.names) for table in columns.of_arguments(action.args)), default=0)


def _searchable(text: str) -> str:
    return _GROUPING.sub("", text.casefold())


def _naturally(text: str) -> list[Any]:
    """So that `row 9` comes before `row 10`."""
    return [(len(part), part) if at % 2 else part for at, part in enumerate(re.split(r"(\d+)", text.casefold()))]


def _marks_of_targets(found: list[survey.Survey]) -> dict[int, list[Phrase]]:
    """A target also stands out if its entry in the arguments does."""
    marks, targets = dict(found[0].marks), found[0].table.entries
    places = {str(target.id): place for place, target in enumerate(targets)}
    for each in found[1:] if len(places) == len(targets) else ():
        ids = dropped.ids_in(each.table.entries, places) if len(each.table.entries) == len(targets) else None
        for at, why in each.marks.items():
            if ids:
                marks.setdefault(places[ids[at]], why)
    return marks


def _of_steps(steps: list[Action]) -> survey.Survey:
    """To be sorted by their amounts."""
    table = columns.of_targets([step_targets.as_target(step.step, step.tool, step._plan) for step in steps])
    table.columns = {key: column for key, column in table.columns.items() if key == "amount"}
    return survey.Survey(table)


def _marks_of_steps(steps: list[Action]) -> dict[int, list[Phrase]]:
    return {numbers[at] - 1: why for numbers, found in sequence.by_tool(steps) for at, why in found.marks.items()}


class TargetList:
    def __init__(self, action: Action) -> None:
        self.steps = action.steps
        found = [_of_steps(self.steps)] if self.steps else survey.surveys(action)
        self._survey = found[0] if action._plan.count > 1 else max(found, key=lambda each: len(each.table.names))
        self._table, self._sheet = self._survey.table, Sheet(full=True)
        self._items = action.items if has_sent_items(action) and not self._table.argument else ()
        #: The places of those that stand out, the most telling first, and why.
        self.marks = self._survey.marks if self._table.argument else _marks_of_targets(found)
        self.marks = _marks_of_steps(self.steps) if self.steps else self.marks
        self.total, self.standing_out = len(self._table.names), len(self.marks)
        self.names = self._table.names
        #: The argument whose list this is. Empty for targets.
        self.argument = self._table.argument

    def overview(self) -> list[Line]:
        return survey.overview(self._sheet, [self._survey])

    def orders(self) -> Iterator[tuple[str, Phrase]]:
        """Values for `sort`, with their labels."""
        yield UNUSUAL, say("Those that stand out first")
        yield "listed", say("As listed")
        varied = [each for each in self._table.columns.values() if len(set(each.texts.values())) > 1]
        for column in sorted(varied, key=lambda each: not each.numbers)[:_OFFERED_FIELDS]:
            if column.numbers:
                yield f"-{column.key}", self._sheet.safe(say("{field}, largest first", field=column.label))
                yield column.key, self._sheet.safe(say("{field}, smallest first", field=column.label))
            else:
                yield column.key, self._sheet.safe(say("{field}, A to Z", field=column.label))

    def find(self, search: str = "", sort: str = UNUSUAL) -> list[int]:
        """The places of those that hold every word of `search`. A `-` before the field in `sort` reverses it."""
        wanted, places = _searchable(search).split(), self._sorted(sort.strip() or UNUSUAL)
        return [at for at in places if not wanted or all(map(self._text(at).__contains__, wanted))]

    def _sorted(self, sort: str) -> list[int]:
        name, reverse, every = sort.removeprefix("-"), sort.startswith("-"), range(self.total)
        if name.lower() in (UNUSUAL, "listed"):
            first = list(self.marks) if name.lower() == UNUSUAL else []
            return list(dict.fromkeys([*first, *every]))[:: -1 if reverse else 1]
        column = self._column(name)
        keys: dict[int, Any] = {at: each.value for at, each in column.numbers.items()}
        keys = keys or {at: _naturally(text) for at, text in column.texts.items()}
        return [*sorted(keys, key=keys.__getitem__, reverse=reverse), *(at for at in every if at not in keys)]

    def _column(self, name: str) -> Column:
        known = {key.casefold(): column for key, column in self._table.columns.items()} | self._table.columns
        folded = name.casefold()
        for key in (name, folded, f"after.{folded}", f"before.{folded}", "id" if folded == "name" else name):
            if key in known:
                return known[key]
        fields = visible(", ".join(dict.fromkeys(key.removeprefix("-") for key, _ in self.orders())))
        why = say("They cannot be sorted by {name}. Choose from: {fields}.", name=clip(name, 80), fields=fields)
        raise SignoffError("invalid_sort", why)

    def _text(self, place: int) -> str:
        each = self._table.entries[place]
        values = [self._table.names[place]]
        if isinstance(each, Target):
            values += [str(value) for value in (each.amount, each.group, each.owner, each.tenant) if value]
            values += [as_text(value) for value in (each.before, each.after) if value is not None]
            values += [as_text(self.steps[place].args)] if self.steps else []
        else:
            values.append(as_text(each))
        if self._items:
            values += [self._items[place].state, self._items[place].detail or ""]
        return _searchable("\n".join(values))

    def entry(self, place: int) -> Entry:
        sheet, each, why = self._sheet, self._table.entries[place], self.marks.get(place, ())
        if self.steps:
            heading = sheet.line(changes.marked(each.name), "alert") if why else sheet.line(each.name, "strong")
            lines = [sheet.line(str(text), depth=1) for text in (each.after, each.amount) if text]
        elif isinstance(each, Target):
            heading, *lines = changes.one_target(sheet, each, odd=bool(why))
        else:
            name = self._table.names[place]
            heading = sheet.line(changes.marked(name), "alert") if why else sheet.line(name, "strong")
            lines = sheet.fields(in_reading_order(each)) if isinstance(each, dict) else sheet.quote(as_text(each))
            lines = [replace(line, depth=line.depth + 1) for line in lines]
        if self._items:
            item = self._items[place]
            text = labelled(ITEMS[item.state], item.detail) if item.detail else ITEMS[item.state]
            lines.append(sheet.line(text, "good" if item.state == "succeeded" else "alert", 1))
        return Entry(place + 1, bool(why), heading, (*(sheet.line(each, "alert", 1) for each in why), *lines))
