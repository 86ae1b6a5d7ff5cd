"""The customer's short card: some parts of the card, made from a snapshot without what is for staff."""

from collections.abc import Collection, Iterable, Iterator
from datetime import datetime

from signoff.model import sequences, states
from signoff.model.phrase import Phrase, say
from signoff.model.preview import Money
from signoff.views import customer as view
from signoff.views import without_staff
from signoff.views.action import Action
from signoff.views.cards import card, customer_status, dropped, outcome, sequence, survey, undo
from signoff.views.cards.changes import changes
from signoff.views.cards.customer_reader import CustomerReader
from signoff.views.cards.reading_order import in_reading_order
from signoff.views.cards.sheet import Row, Rows, Sheet
from signoff.views.cards.text import visible_lines
from signoff.views.question import Question
from signoff.views.without_staff import STAFF

_ERASED = say("Its details have been erased.")
_WAITING = ("needs_confirmation", "needs_answer", "waiting_for_staff")


def title(action: Action) -> Phrase | str:
    if action._plan.head.get("erased"):
        return _ERASED
    if action.code == "asked_enough":
        return say("The assistant has stopped asking you about this.")
    if action.steps and action.preview:
        return sequence.in_order(len(action.steps))
    return card.title(action) if action.preview else say("A request that was made for you")


def rows(sheet: Sheet, action: Action) -> Rows:
    """The arguments are shown unless the preview says what each target becomes."""
    if not (preview := action.preview):
        return
    if action.steps:
        totals = sequence.totals(action.steps)
        yield "amount", say("Money in all"), [sheet.line(str(each), "alert") for each in totals if len(totals) > 1]
        return
    yield "count", say("Affects"), card.affected(sheet, action, preview) if action._plan.count > 1 else []
    yield "targets", say("What changes"), changes(sheet, preview.targets, survey.surveys(action)[0].marks)
    if not preview.targets or any(each.before is None and each.after is None for each in preview.targets):
        yield "arguments", say("Details"), sheet.fields(in_reading_order(dropped.arguments_left(action._plan)))
    if outcome.has_sent_items(action) and action.code not in ("completed", "compensated"):
        yield "items", say("Items"), outcome.items(sheet, action)


def warnings(action: Action, *, repeats: bool = False, own_revision: bool = False) -> Iterator[Phrase]:
    """Only while it can still be stopped. `own_revision` says that the customer made this revision."""
    if action.state not in states.UNSENT:
        return
    calls = action.steps or [action]
    yield from {str(said): said for each in (action, *action.steps) for said in each._warnings}.values()
    yield from card.similar_addresses(action)
    if card.hides_text([[each.args, each._plan.facts] for each in calls]):
        yield card.HIDDEN
    if repeats:
        yield say("The same thing has been asked for before, and may have been done already.")
    is_changed = STAFF in action.editors or any(each.by == STAFF for each in action._plan.dropped)
    if is_changed and not (own_revision or action.votes):
        yield say("Our staff have changed this request. Please read it again.")
    yield from card.coverage(action, action.preview) if action.preview and not action.steps else ()
    for step in action.steps:
        if "separately" in step._plan.head:
            yield say("Step {number} is decided later. Confirming now does not cover it.", number=step.step)


def as_card(action: Action, now: datetime, *, full: bool) -> card.Card:
    """In the shape of the staff's card, for a snapshot without what is for staff."""
    sheet = Sheet(full)
    plan = sheet.rows(_in_rows(sheet, action))
    return card.Card(
        action_id=action.id,
        tool=action.tool,
        state=action.state,
        plan_hash=action.plan_hash,
        title=sheet.line(title(action)).text,
        status=customer_status.of_action(action, now).text,
        warnings=tuple(map(sheet.safe, warnings(action))),
        plan=plan,
        decision=(),
        cut=card.unread(sheet) if sheet.cut else None,
        unread=card.unread(sheet) if sheet.cut and action.state == "awaiting_approval" else None,
        full=full,
    )


def _in_rows(sheet: Sheet, action: Action) -> Rows:
    if not (preview := action.preview):
        return
    if preview.amount:
        yield "amount", say("Money"), [sheet.line(card.priced(action, str(preview.amount)), "alert")]
    yield from rows(sheet, action)
    if action.plan_hash and not action.steps and (said := undo.outlook(action, preview)[1]):
        yield "undo", say("Undo"), [sheet.line(said)]
    for step in action.steps:
        lines = [line for _, _, lines in _in_rows(sheet, step) for line in lines]
        yield "step", sequence.which([step.step or 0]), [sheet.line(title(step), "strong"), *lines]


class Writer:
    """Writes cards for one reader, at one moment."""

    def __init__(self, reader: CustomerReader, now: datetime, *, full: bool = False) -> None:
        self._reader, self._say, self._now, self._full = reader, reader.say, now, full

    def action(
        self, whole: Action, can: Collection[str], *, follows: str | None, repeats: bool, own_revision: bool
    ) -> view.CustomerCard:
        """`follows` is its `previous_id`, if that has a card."""
        action, sheet = without_staff.action(whole), Sheet(self._full)
        status = customer_status.of_action(action, self._now)
        said = warnings(action, repeats=repeats, own_revision=own_revision)
        if not action.preview:  # Nobody says yes to what they were not shown.
            can = set(can) & {"decline", "withdraw", "resume"}
        return view.CustomerCard(
            id=action.id,
            kind="sequence" if action.tool == sequences.TOOL else "action",
            task_id=action.task_id,
            tool=action.tool,
            language=self._reader.language,
            title=self._say(sheet.line(title(action)).text),
            status=status.name,
            status_text=self._say(status.text),
            open=status.name in view.OPEN,
            can=tuple(each for each in view.STEPS if each in can),
            plan_hash=action.plan_hash,
            amount=self._amount(action),
            undo=self._undo(action),
            deadline=self._deadline(status.name, action.expires_at if action.state in states.UNSENT else None),
            warnings=tuple(self._say(sheet.safe(each)) for each in said),
            details=self._details(sheet.rows(rows(sheet, action))),
            args=action.args if "correct" in can else None,
            steps=tuple(self._step(sheet, step, action) for step in action.steps if action.preview),
            cut=sheet.cut,
            previous_id=follows,
            next_id=action.next_id,
            part_of=action.sequence_id,
            created_at=action.created_at,
            created_text=self._say(action.created_at),
        )

    def _step(self, sheet: Sheet, step: Action, whole: Action) -> view.CustomerStep:
        status = customer_status.of_step(step, whole, self._now)
        return view.CustomerStep(
            number=step.step or 0,
            title=self._say(sheet.line(title(step)).text),
            status=status.name,
            status_text=self._say(status.text),
            amount=self._amount(step),
            undo=self._undo(step),
            details=self._details(sheet.rows(rows(sheet, step))),
        )

    def question(self, whole: Question, can: Collection[str], *, part_of: str | None) -> view.CustomerCard:
        question = without_staff.question(whole)
        status = customer_status.of_question(question, self._now)
        text: Phrase | str = "\n".join(visible_lines(question.text)) or _ERASED
        return view.CustomerCard(
            id=question.id,
            kind="escalation" if question.to else "question",
            task_id=question.task_id,
            language=self._reader.language,
            title=self._say(say("The assistant has asked our staff for help.") if question.to else text),
            status=status.name,
            status_text=self._say(status.text),
            open=status.name in view.OPEN,
            can=tuple(each for each in view.STEPS if each in can),
            deadline=self._deadline(status.name, question.expires_at),
            options=question.options,
            form=question.form,
            answer=question.answer,
            part_of=part_of,
            created_at=question.created_at,
            created_text=self._say(question.created_at),
        )

    def task(self, id: str, control: str) -> view.CustomerTask:
        status = customer_status.of_task(control)
        return view.CustomerTask(id, status.name, self._say(status.text))

    def _amount(self, action: Action) -> view.CustomerAmount | None:
        money: Money | None = action.preview.amount if action.preview else None
        if action.steps and action.preview:
            money = totals[0] if len(totals := sequence.totals(action.steps)) == 1 else None
        if money is None:
            return None
        text = card.priced(action, self._reader.money(money))
        return view.CustomerAmount(str(money.amount), money.currency, self._say(text))

    def _undo(self, action: Action) -> view.CustomerUndo | None:
        """Of a sequence: that of the step that is hardest to undo."""
        if not action.preview or action.state in states.NO_EFFECT or action.code == "compensated":
            return None
        if action.steps:
            each = [found for step in action.steps if (found := self._undo(step))]
            found = min(each, key=lambda one: ([False, None, True].index(one.possible), not one.until), default=None)
            if found and found.possible is False and any(one.possible is not False for one in each):
                return view.CustomerUndo(False, None, self._say(say("Part of it cannot be undone.")))
            return found
        if not action.plan_hash or action._plan.head["effects"] == ["read"]:
            return None
        possible, text = undo.outlook(action, action.preview)
        if possible and action.undo_until and action.undo_until <= self._now:
            possible, text = False, say("It can no longer be undone.")
        text = text or say("Our staff can be asked to undo it.")
        return view.CustomerUndo(possible, action.undo_until if possible else None, self._say(text))

    def _deadline(self, status: str, at: datetime | None) -> view.CustomerDeadline | None:
        if status not in _WAITING or at is None:
            return None
        left = (at - self._now).total_seconds()
        text = say("{left} left (until {time})", left=self._reader.duration(left - left % 60 or left), time=at)
        return view.CustomerDeadline(at, round(left, 3), self._say(text))

    def _details(self, found: Iterable[Row]) -> tuple[view.CustomerDetail, ...]:
        return tuple(
            view.CustomerDetail(
                row.name,
                self._say(row.label),
                tuple(view.CustomerLine(self._say(line.text), line.kind, line.depth) for line in row.lines),
            )
            for row in found
        )
