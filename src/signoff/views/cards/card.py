"""The card: an action as people read it, built by code from the snapshot and nothing else.

It knows no front end. Our own words are phrases, to be translated when read. Their values are safe to
show as text: a renderer escapes them for its medium, and must never read them as markup.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from itertools import chain
from typing import Any

from signoff.model import states
from signoff.model.facts import is_digest
from signoff.model.phrase import Phrase, say
from signoff.model.preview import Preview
from signoff.model.words import listed
from signoff.tools.tool import UNDO_SUFFIX
from signoff.views.action import Action, Case
from signoff.views.cards import (
    decision,
    dropped,
    look_alikes,
    order,
    origins,
    outcome,
    sequence,
    survey,
    undo,
    why_tier,
)
from signoff.views.cards.changes import changes
from signoff.views.cards.reading_order import in_reading_order
from signoff.views.cards.sheet import Line, Row, Rows, Sheet
from signoff.views.cards.text import hides

#: How much of a plan's hash people are shown, and may type.
SHORT_HASH = 12


@dataclass(frozen=True, kw_only=True)
class Card:
    action_id: str
    tool: str = ""
    tier: str | None = None
    state: str
    #: A vote made from this card names this hash.
    plan_hash: str | None = None
    title: Phrase
    status: Phrase
    warnings: tuple[Phrase, ...] = ()
    #: The first warning then says why, and a yes needs a second step.
    dangerous: bool = False
    #: Its outcome so far. Empty while it only waits for votes.
    outcome: tuple[Row, ...] = ()
    #: What it does.
    plan: tuple[Row, ...]
    #: For whom, who decides, and by when.
    decision: tuple[Row, ...]
    #: The model's own remark. Keep it apart from the rest.
    note: Row | None = None
    #: Set when something is left out; it says how to see all.
    cut: Phrase | None = None
    #: Set when a request is cut. Show it beside whatever approves the request.
    unread: Phrase | None = None
    #: Of the warnings, those about addresses. A second step repeats them, and the row `stands_out`.
    look_alikes: tuple[Phrase, ...] = ()
    #: Every step by which the policy came to the tier. Show it on demand.
    trace: Row | None = None
    #: Whether everything was asked for.
    full: bool = False


def card(action: Action, *, now: datetime | None = None, full: bool = False) -> Card:
    """`full` leaves nothing out, however long the card gets."""
    return _card(action, None, now, full)


def case_card(case: Case, *, now: datetime | None = None, full: bool = False) -> Card:
    """The card of an action in the recovery queue, with what was sent, what was found, and the advice."""
    return _card(case.action, case, now, full)


def _card(action: Action, case: Case | None, now: datetime | None, full: bool) -> Card:
    sheet, now = Sheet(full), now or datetime.now(UTC)
    preview = action.preview
    note = sheet.rows(_note(sheet, action))
    steps = sequence.Steps(action, [_step(each, now, full) for each in action.steps], now) if action.steps else None
    alike = steps.look_alikes(similar_addresses(action)) if steps else similar_addresses(action)
    if steps:
        warnings = steps.warnings(alike, map(sheet.safe, _of_sequence(action)))
    else:
        warnings = tuple(map(sheet.safe, _warnings(action, alike)))
    reasons = map(Sheet(full=True).line, action._plan.reasons if action.plan_hash and preview else ())
    trace = rows_of([("trace", say("How the policy decided"), reasons)])
    so_far = chain(outcome.rows(sheet, action), steps.progress(sheet) if steps else ())
    built = Card(
        action_id=action.id,
        tool=action.tool,
        tier=action.tier,
        state=action.state,
        plan_hash=action.plan_hash,
        title=sheet.line(title(action)).text,
        status=outcome.status(action, now),
        warnings=warnings,
        dangerous=steps.dangerous if steps else bool(action.plan_hash and action._plan.danger),
        outcome=sheet.rows(chain(so_far, outcome.history(sheet, case) if case else ())),
        plan=steps.linked(sheet.rows(_job(sheet, action, steps))) if steps else sheet.rows(_plan(sheet, action)),
        decision=sheet.rows(decision.rows(sheet, action, now, steps)),
        note=note[0] if note else None,
        look_alikes=alike,
        trace=trace[0] if trace else None,
        full=full,
    )
    if not sheet.cut:
        return built
    command = f"signoff show {action.id} --full"
    if action.state == "awaiting_approval":
        return replace(built, cut=say("To see all: {command}", command=command), unread=unread(sheet))
    return replace(built, cut=say("Part of this is not shown. To see all: {command}", command=command))


def title(action: Action) -> Phrase | str:
    preview, found = action.preview, action._plan.findings
    own = (found and found.headline) or (preview.summary if preview else say("Call {tool}", tool=action.tool))
    return sequence.title(action) or own


def similar_addresses(action: Action) -> tuple[Phrase, ...]:
    calls = (each._plan for each in action.steps or [action])
    shown = (part for plan in calls for part in (dropped.arguments_left(plan), plan.facts))
    return tuple(map(Sheet(full=True).safe, look_alikes.warnings(*shown)))


def _step(action: Action, now: datetime, full: bool) -> sequence.Step:
    shown = card(action, now=now, full=full)
    seats = tuple(row for row in shown.decision if row.name == "seats" and not sequence.rides_along(action))
    parts = shown.warnings, shown.look_alikes, shown.outcome, shown.plan, seats
    return sequence.Step(action, shown.title, *parts, cut=shown.cut is not None)


def _job(sheet: Sheet, action: Action, steps: sequence.Steps) -> Rows:
    yield "after", say("Comes after"), order.lines(sheet, action)
    if action.preview:
        yield "follows", say("Follows"), map(sheet.line, _follows(action, action.preview))
    yield "dropped", say("Dropped"), dropped.lines(sheet, action._plan)
    yield from steps.plan(sheet)


def unread(sheet: Sheet) -> Phrase:
    if not sheet.shortened:
        return say("Part of this request is not shown, so you have not read it.")
    return say("Part of this request is not shown, so you have not read it: {rows}.", rows=listed(sheet.shortened))


def _note(sheet: Sheet, action: Action) -> Rows:
    yield "note", say("The model's note (unverified)"), sheet.quote(action.note) if action.note else []


def rows_of(rows: Rows) -> tuple[Row, ...]:
    return tuple(row for name, label, lines in rows if (row := Row(name, label, tuple(lines))).lines)


def hides_text(value: Any) -> bool:
    return any(map(hides, {text for text, _ in look_alikes.texts_in(value)}))


HIDDEN = say("A value holds hidden characters or a long run of blanks. They are spelt out, like ⟨U+200B⟩.")


def _of_sequence(action: Action) -> Iterator[Phrase]:
    """The warnings that none of its steps gives."""
    own = [action.note, *map(action._plan.head.get, ("goal", "dropped")), [vote.reason for vote in action.votes]]
    if hides_text(own):
        yield HIDDEN
    yield from action._warnings
    yield from dropped.warning(action._plan)


def _warnings(action: Action, alike: tuple[Phrase, ...]) -> Iterator[Phrase]:
    plan = action._plan
    head, first = plan.head, 1 if plan.danger else 0
    yield from action._warnings[:first]
    yield from alike
    shown = [plan.args, plan.facts, action.note, action.result]
    shown += map(head.get, ("evidence", "goal", "folder", "findings", "dropped"))
    if hides_text([*shown, [vote.reason for vote in action.votes]]):
        yield HIDDEN
    yield from action._warnings[first:]
    if action.editors:
        yield say("Edited by {people}: these are not the model's arguments.", people=", ".join(action.editors))
    yield from dropped.warning(plan)
    if head.get("masked_facts"):
        yield say("Some facts repeat a secret argument, and are masked.")
    if action.plan_hash and action.state in states.UNSENT and action.preview:
        if not head["computed"] and action.tier != "L0" and "separately" not in head:
            yield say("Impact not computed: this tool has no preview. Judge it by its arguments.")
        if action.tool.endswith(UNDO_SUFFIX) and _cannot_detect_later_changes(head, action.preview):
            yield say(
                "There is no version, and no before and after, to tell whether a target has changed since. "
                "Undoing may overwrite someone's later work."
            )


def _cannot_detect_later_changes(head: dict[str, Any], preview: Preview) -> bool:
    readable = {target.name for target in preview.targets if target.before is not None}
    left = head.get("amends", {}).get("targets", ())
    return not left or any(
        "version" not in target and not ("after" in target and f"{target['type']} {target['id']}" in readable)
        for target in left
    )


def _plan(sheet: Sheet, action: Action) -> Rows:
    head, preview, surveys = action._plan.head, action.preview, survey.surveys(action)
    yield "sequence", say("Part of"), map(sheet.line, sequence.place_of(action))
    yield "after", say("Comes after"), () if action.sequence_id else order.lines(sheet, action)
    if preview:
        yield "stands_out", say("Stands out"), survey.standing_out(sheet, surveys)
        yield "follows", say("Follows"), map(sheet.line, _follows(action, preview))
        yield "unknown", say("Not understood"), _unknown(sheet, action)
        if preview.amount:
            yield "amount", say("Money"), [sheet.line(priced(action, str(preview.amount)), "alert")]
        elif (head.get("amends", {}).get("targets") or "dropped" in head) and "money" in head.get("declared", ()):
            yield "amount", say("Money"), [sheet.line(say("Not known for these targets"), "alert")]
        effects = why_tier.effects_of(action._plan) - ({"money"} if preview.amount else set())
        involved = (sheet.line(text, kind) for effect, text, kind in why_tier.notable() if effect in effects)
        yield "effects", say("Effects"), involved
        yield "folder", say("In the folder"), [sheet.line(head["folder"], "strong")] if "folder" in head else []
        yield "count", say("Affects"), affected(sheet, action, preview)
        yield "overview", say("Overview"), survey.overview(sheet, surveys)
        yield "targets", say("Targets"), changes(sheet, preview.targets, surveys[0].marks)
        for name, label, text in (
            ("environment", say("Environment"), preview.environment),
            ("sensitivity", say("Data"), preview.sensitivity),
            ("reason", say("Reason"), preview.reason),
        ):
            yield name, label, [sheet.line(text)] if text else []
        if action.plan_hash and action.tier != "L0":
            yield "undo", say("Undo"), undo.lines(sheet, action, preview)
    yield "dropped", say("Dropped"), dropped.lines(sheet, action._plan)
    none = say("none") if preview or action.state == "planning" else say("none were stored")
    yield "arguments", say("Arguments"), sheet.fields(in_reading_order(action.args)) or [sheet.line(none, "quiet")]
    yield "origins", say("Comes from"), origins.lines(sheet, action)
    if preview:
        yield "preconditions", say("Only if"), _preconditions(sheet, action, preview)
        repeats = action.args.items() if action._plan.findings else ()
        evidence = dict(each for each in preview.evidence.items() if each not in repeats)
        yield "evidence", say("Evidence"), sheet.fields(evidence, 10)


def priced(action: Action, amount: str) -> Phrase | str:
    """Unless it was narrowed, the amount prices the whole call, of which an amendment may cover only part."""
    amends = action._plan.head.get("amends")
    return amount if amends is None or "narrowed" in amends else say("at most {amount}", amount=amount)


def _preconditions(sheet: Sheet, action: Action, preview: Preview) -> Iterator[Line]:
    """Of a reader's digests, people need only what they stand for."""
    given = preview.preconditions
    digests = [name for name in given if is_digest(given[name])] if action._plan.findings else []
    yield from sheet.fields({name: value for name, value in given.items() if name not in digests}, 10)
    shown, rest = sheet.some(digests, 10)
    yield from (sheet.line(say("unchanged: {name}", name=name)) for name in shown)
    yield from sheet.left_out(say("Fields not shown: {count}", count=rest))


def _follows(action: Action, preview: Preview) -> Iterator[Phrase]:
    if action.link == "compensation":
        yield say("It undoes {action}.", action=action.previous_id)
    elif action.link == "remainder":
        yield say("It is the rest of {action}.", action=action.previous_id)
    elif action.link == "retry":
        yield say("It asks again for {action}.", action=action.previous_id)
    elif action.previous_id:
        yield say("It replaces {action}.", action=action.previous_id)
    yield from coverage(action, preview)


def coverage(action: Action, preview: Preview) -> Iterator[Phrase]:
    if action._plan.head.keys() & {"amends", "dropped"} and (count := len(preview.targets)):
        if count == 1:
            yield say("It covers only this 1 target, whatever the title and the arguments say.")
        else:
            yield say("It covers only these {count} targets, whatever the title and the arguments say.", count=count)


def _unknown(sheet: Sheet, action: Action) -> Iterator[Line]:
    parts, rest = sheet.some(found.unknown if (found := action._plan.findings) else (), 10)
    yield from (sheet.line(part, "alert") for part in parts)
    yield from sheet.left_out(say("Lines not shown: {count}", count=rest))


def affected(sheet: Sheet, action: Action, preview: Preview) -> Iterator[Line]:
    head, count, found = action._plan.head, action._plan.count, action._plan.findings
    if not head.get("computed"):
        yield sheet.line(say("not computed"), "quiet")
    elif found and found.unknown and count:
        yield sheet.line(say("at least {count}", count=count), "strong")
    elif found and found.unknown:
        yield sheet.line(say("not known"), "quiet")
    elif found and not count:
        if found.count == 0:
            yield sheet.line(say("nothing, as things stand"), "quiet")
        elif action.tier != "L0":
            yield sheet.line(say("not counted"), "quiet")
    elif count > len(preview.targets) > 0:
        yield sheet.line(
            say("exactly {count}, of which the card lists {shown}", count=count, shown=len(preview.targets)), "strong"
        )
    elif not count:
        yield sheet.line(say("the preview names no targets"), "quiet")
    else:
        exactly = say("exactly 1 target") if count == 1 else say("exactly {count} targets", count=count)
        if len(types := Counter(target.type for target in preview.targets)) > 1:
            parts = ", ".join(f"{number:,} × {type}" for type, number in types.most_common())
            exactly = say("{exactly}: {parts}", exactly=exactly, parts=parts)
        yield sheet.line(exactly, "strong")
    if count > 1 and (head.get("batch") or not found):
        if head.get("batch") == "atomic":
            yield sheet.line(say("Atomic: all of them or none."))
        elif head.get("batch") == "items":
            yield sheet.line(say("Item by item: it may partly complete."), "alert")
        else:
            yield sheet.line(say("Not declared atomic: it may partly complete."))
