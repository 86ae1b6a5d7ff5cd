"""The rows of a sequence's card: what its steps add up to, and then each step with its own facts.

A step is one row like any other, so whatever can draw a card shows every step.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from decimal import MAX_PREC, Context, Decimal

from signoff.model import sequences, states
from signoff.model.phrase import Phrase, say
from signoff.model.preview import Money
from signoff.model.words import sentences
from signoff.views.action import Action
from signoff.views.cards import columns, outcome, survey, why_tier
from signoff.views.cards.outliers import FEWEST
from signoff.views.cards.sheet import Line, Row, Rows, Sheet, labelled

#: The top of the card repeats this many of the steps' warnings, and of what stands out. The steps have them all.
_REPEATED = 5
#: The top of the card says these for every step, so a run of like steps says them once.
_SUMMED_UP = ("effects", "undo")
#: These rows of a step's own card give its place, which is plain to see here.
_EVIDENT = ("sequence", "follows", "after")
_EXACT = Context(prec=MAX_PREC)


@dataclass(frozen=True)
class Step:
    """The parts of a step's own card."""

    action: Action
    title: Phrase
    warnings: tuple[Phrase, ...]
    look_alikes: tuple[Phrase, ...]
    outcome: tuple[Row, ...]
    plan: tuple[Row, ...]
    #: Who approved it, if it was a request of its own.
    seats: tuple[Row, ...]
    cut: bool

    @property
    def number(self) -> int:
        return self.action.step or 0

    def lines(self, name: str) -> tuple[Line, ...]:
        return next((row.lines for row in self.plan if row.name == name), ())

    @property
    def is_final(self) -> bool:
        return any(line.kind == "alert" for line in self.lines("undo"))

    @property
    def separately(self) -> Phrase | None:
        why = self.action._plan.head.get("separately")
        return Phrase.from_json(why) if why else None


def rides_along(action: Action) -> bool:
    """Whether it is a step as it was first planned, and no revision that went back to people."""
    is_revised = action.previous_id and action.link not in ("retry", "remainder", "compensation")
    return action.sequence_id is not None and not is_revised


def title(action: Action) -> Phrase | None:
    """A sequence's summary as a phrase. One that was denied has it too."""
    found = re.fullmatch(r"(\d+) steps: (.*)", action.summary or "") if action.tool == sequences.TOOL else None
    return say("{count} steps: {tools}", count=int(found[1]), tools=found[2]) if found else None


def place_of(action: Action) -> Iterator[Phrase]:
    """For a step's own card."""
    if action.sequence_id:
        yield say("It is step {number} of the sequence {action}.", number=action.step, action=action.sequence_id)
        if action.state == "awaiting_approval" and not rides_along(action):
            yield say("The later steps wait for it. If it does not succeed, they do not run.")


def _runs(numbers: Iterable[int]) -> str:
    """Consecutive numbers are given as a range."""
    runs: list[list[int]] = []
    for number in sorted(set(numbers)):
        if runs and runs[-1][1] == number - 1:
            runs[-1][1] = number
        else:
            runs.append([number, number])
    return ", ".join(str(first) if first == last else f"{first}–{last}" for first, last in runs)


def which(numbers: Sequence[int]) -> Phrase:
    if len(set(numbers)) == 1:
        return say("Step {number}", number=numbers[0])
    return say("Steps {numbers}", numbers=_runs(numbers))


def in_order(count: int) -> Phrase:
    return say("1 step") if count == 1 else say("{count} steps, in order", count=count)


def _at(numbers: Sequence[int], text: Phrase) -> Phrase:
    return labelled(which(numbers), text)


def _grouped(said: Iterable[tuple[int, Phrase]]) -> list[tuple[list[int], Phrase]]:
    """Each text once, with the steps of which it is said."""
    found: dict[str, tuple[list[int], Phrase]] = {}
    for number, text in said:
        found.setdefault(str(text), ([], text))[0].append(number)
    return list(found.values())


def _a_few(groups: Sequence[tuple[list[int], Phrase]]) -> list[Phrase]:
    rest = [number for numbers, _ in groups[_REPEATED:] for number in numbers]
    more = [_at(rest, say("more of this kind, shown with each step."))] if rest else []
    return [*(_at(*group) for group in groups[:_REPEATED]), *more]


def by_tool(steps: Iterable[Action]) -> Iterator[tuple[list[int], survey.Survey]]:
    """The calls of one tool, as the entries of a list, with their numbers."""
    grouped = defaultdict[str, list[Action]](list)
    for step in steps:
        grouped[step.tool].append(step)
    for calls in sorted((each for each in grouped.values() if len(each) >= FEWEST), key=len, reverse=True):
        numbers = [call.step or 0 for call in calls]
        amounts = (call.preview and call.preview.amount for call in calls)
        entries = [c.args | ({"amount": str(m)} if m else {}) for c, m in zip(calls, amounts, strict=True)]
        yield numbers, survey.Survey(columns.of_steps(numbers, entries))


def totals(steps: Iterable[Action]) -> list[Money]:
    """In each currency, of the steps as they are now: one that came back may have another amount."""
    sums = defaultdict[str, Decimal](Decimal)
    for money in (step.preview.amount for step in steps if step.preview):
        if money:
            sums[money.currency] = _EXACT.add(sums[money.currency], money.amount)
    return [Money(total, currency) for currency, total in sums.items()]


class Steps:
    def __init__(self, action: Action, steps: Sequence[Step], now: datetime) -> None:
        self._action, self._steps, self._now = action, steps, now
        ahead = [step for step in steps if not (step.action.done and not action.done)]
        self._dangers = _grouped((step.number, step.warnings[0]) for step in ahead if step.action._plan.danger)
        self._alike = _grouped((step.number, each) for step in ahead for each in step.look_alikes)
        known = {str(text) for _, text in self._dangers + self._alike}
        others = _grouped((step.number, each) for step in ahead for each in step.warnings if str(each) not in known)
        self._others = sorted(others, key=lambda group: len(group[0]))
        #: What the top says of several steps is not said again with each.
        self._common = {str(text) for numbers, text in self._others[:_REPEATED] if len(numbers) > 1}

    # The top of the card

    @property
    def dangerous(self) -> bool:
        return bool(self._dangers)

    def look_alikes(self, of_whole: Iterable[Phrase]) -> tuple[Phrase, ...]:
        """Those `of_whole` include what shows only when two steps are compared."""
        known = {str(each) for step in self._steps for each in step.look_alikes}
        return (*_a_few(self._alike), *(each for each in of_whole if str(each) not in known))

    def warnings(self, alike: Iterable[Phrase], own: Iterable[Phrase]) -> tuple[Phrase, ...]:
        """All dangers are in the first, which a second step repeats."""
        known = {str(each) for step in self._steps for each in step.warnings}
        kept = (each for each in own if str(each) not in known and not sequences.is_about_steps(each))
        dangers = [sentences(_a_few(self._dangers))] if self._dangers else []
        skipped = say("The host's own rules for single tools were not applied to these steps.")
        unchecked = [skipped] if "skips_host_rules" in self._action._plan.head else []
        return (*dangers, *alike, *unchecked, *kept, *_a_few(self._others))

    def why_tier(self) -> Phrase | None:
        highest = (step for step in self._steps if step.action.tier == self._action.tier and step.action.plan_hash)
        said = ((step.number, why_tier.sentence(step.action._plan, step.action.tier)) for step in highest)
        return next((_at(*group) for group in _grouped((number, why) for number, why in said if why)), None)

    def progress(self, sheet: Sheet) -> Rows:
        if self._action.state in states.UNSENT or all(step.action.state == "cancelled" for step in self._steps):
            return
        stands = _grouped((step.number, self._status(step)) for step in self._steps)
        yield "progress", say("Progress"), [sheet.line(_at(*group)) for group in stands] if len(stands) > 1 else []

    def _status(self, step: Step) -> Phrase:
        return outcome.status(step.action, self._now)

    # What it does

    def plan(self, sheet: Sheet) -> Rows:
        if self._action.plan_hash and self._action.preview:
            yield from self._in_all(sheet)
        final = next((step for step in self._steps if step.is_final), None)
        for earlier, step in zip([None, *self._steps], self._steps, strict=False):
            yield "step", which([step.number]), self._lines(sheet, step, earlier, is_final=step is final)
        if cut := [step.number for step in self._steps if step.cut]:
            sheet.cut = True
            sheet.shortened.append(which(cut))

    def linked(self, rows: Iterable[Row]) -> tuple[Row, ...]:
        """Give each step's row its action."""
        steps = (step.action for step in self._steps)
        found = ((row, next(steps) if row.name == "step" else None) for row in rows)
        return tuple(replace(row, action_id=step.id, state=step.state) if step else row for row, step in found)

    def _in_all(self, sheet: Sheet) -> Rows:
        compared = list(by_tool(self._action.steps))
        yield "stands_out", say("Stands out"), self._standing_out(sheet, compared)
        unknown = [step.number for step in self._steps if step.lines("unknown")]
        if unknown:
            yield "unknown", say("Not understood"), [sheet.line(_at(unknown, say("in part")), "alert")]
        yield "amount", say("Money in all"), self._money(sheet)
        yield "count", say("Affects"), self._count(sheet)
        yield "effects", say("Effects"), self._effects(sheet)
        for numbers, found in compared[:_REPEATED]:
            lines = [replace(line, depth=line.depth + 1) for line in survey.overview(sheet, [found])]
            yield "overview", say("Overview"), [sheet.line(which(numbers), "quiet"), *lines] if lines else []
        yield "undo", say("Undo"), self._undo(sheet)
        if later := [step.number for step in self._steps if step.separately and not step.action.done]:
            why = say("asked separately, when its turn comes. This approval does not cover it.")
            yield "separately", say("Not covered"), [sheet.line(_at(later, why), "alert")]
        if not self._action.done and len(self._steps) > 1:
            stops = say("The later steps do not run. The finished ones stay done, unless someone has them undone.")
            asks = say("If a step's facts change before its turn, people are asked about that step again.")
            yield "if_step_fails", say("If a step fails"), [sheet.line(stops), sheet.line(asks, "quiet")]

    def _standing_out(self, sheet: Sheet, compared: Sequence[tuple[list[int], survey.Survey]]) -> Iterator[Line]:
        among = {
            (finding.key, *places): _at(places, finding.why)
            for numbers, found in compared
            for finding in found.findings
            if (places := [numbers[place] for place in finding.places])
        }
        shown, rest = sheet.some(list(among.values()), 2 * _REPEATED)
        yield from (sheet.line(each, "alert") for each in shown)
        yield from sheet.more(rest)
        within = ((step.number, line) for step in self._steps for line in step.lines("stands_out"))
        found = _grouped((number, line.text) for number, line in within if line.kind == "alert")
        yield from (Line(each, "alert") for each in _a_few(found))

    def _money(self, sheet: Sheet) -> Iterator[Line]:
        yield from (sheet.line(str(total), "alert") for total in totals(self._action.steps))
        if unpriced := [step.number for step in self._steps if _is_unpriced(step.action)]:
            yield sheet.line(_at(unpriced, say("an amount that is not known")), "strong")

    def _count(self, sheet: Sheet) -> Iterator[Line]:
        yield sheet.line(in_order(len(self._steps)), "strong")
        count = sum(step.action._plan.count for step in self._steps)
        if count:
            yield sheet.line(say("Targets in all: {count}", count=count))
        writes = (step for step in self._steps if step.action.tier != "L0")
        uncounted = [each.number for each in writes if each.lines("unknown") or not each.action._plan.head["computed"]]
        if count and uncounted:
            yield sheet.line(_at(uncounted, say("not counted")), "quiet")

    def _effects(self, sheet: Sheet) -> Iterator[Line]:
        for effect, text, kind in why_tier.notable():
            if numbers := [step.number for step in self._steps if effect in why_tier.effects_of(step.action._plan)]:
                yield sheet.line(_at(numbers, text), kind)

    def _undo(self, sheet: Sheet) -> Iterator[Line]:
        final = [step for step in self._steps if step.is_final]
        if final:
            first = {"number": final[0].number, "tool": final[0].action.tool}
            yield sheet.line(say("There is no way back after step {number} ({tool}).", **first), "alert")
        said = _grouped((step.number, lines[0].text) for step in self._steps if (lines := step.lines("undo")))
        yield from map(Line, _a_few(said))

    # One step

    def _lines(self, sheet: Sheet, step: Step, earlier: Step | None, *, is_final: bool) -> Iterator[Line]:
        action = step.action
        yield Line(step.title, "strong")
        yield sheet.line(" · ".join(filter(None, [action.tool, action.tier])), "quiet")
        if self._action.state not in ("planning", "awaiting_approval"):
            yield from self._so_far(sheet, step)
        if step.separately and not action.done:
            why = say("Asked separately, when its turn comes. It has no preview yet: {why}", why=step.separately)
            yield sheet.line(why, "alert")
        yield from (Line(each, "alert") for each in step.warnings if str(each) not in self._common)
        repeats = earlier.plan if earlier and earlier.action.tool == action.tool else ()
        for row in step.plan:
            is_known = row.name in _EVIDENT or (row.name in _SUMMED_UP and row in repeats)
            if not is_known and not _says_nothing(step, row):
                yield from _nested(row)
        for label, text in () if action.done else _own_words(action):
            yield sheet.line(labelled(label, text))
        yield from (line for row in step.seats for line in _nested(row))
        if is_final and not self._action.done:
            yield sheet.line(say("There is no way back after this step."), "alert")

    def _so_far(self, sheet: Sheet, step: Step) -> Iterator[Line]:
        action = step.action
        if action.state in ("approved", "cancelled"):  # The sequence's own outcome says why a step was cancelled.
            yield sheet.line(self._status(step), "quiet")
            if action.done or action.code in (None, states.WAITS):
                return
        elif action.state in states.UNSENT:
            yield sheet.line(say("It waits as a request of its own, {action}.", action=action.id), "alert")
        for row in step.outcome:
            yield from row.lines if row.name == "outcome" else _nested(row)


def _own_words(action: Action) -> list[tuple[Phrase, str]]:
    """What the tool says would follow from a refusal or a failure."""
    preview = action.preview
    said = [(say("If refused"), preview.if_refused), (say("If it fails"), preview.if_failed)] if preview else []
    return [(label, text) for label, text in said if text]


def _is_unpriced(action: Action) -> bool:
    return "money" in why_tier.effects_of(action._plan) and not (action.preview and action.preview.amount)


def _says_nothing(step: Step, row: Row) -> bool:
    """A count of no targets, or of the one that the step goes on to name."""
    plan = step.action._plan
    return row.name == "count" and not plan.findings and plan.count <= 1


def _nested(row: Row) -> Iterator[Line]:
    """Someone else's text always stands after one of our labels, or indented under it."""
    first, *more = row.lines
    if not more and first.kind in ("plain", "strong", "quiet", "good", "alert"):
        yield Line(labelled(row.label, first.text), first.kind)
        return
    yield Line(say("{name}:", name=row.label), "quiet")
    yield from (replace(line, depth=line.depth + 1) for line in row.lines)
