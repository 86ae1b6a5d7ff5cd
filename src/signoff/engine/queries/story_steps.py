"""The seven steps of an action's story, from its task to its notices, and its events in time order."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice
from typing import Any

from signoff.engine.decisions import amending
from signoff.engine.queries import batch_state, queues, snapshots, story_events, task_state
from signoff.engine.queries.read_access import Sight
from signoff.engine.transaction.action_record import Loaded, load
from signoff.engine.transaction.context import Core
from signoff.model import events, states, times
from signoff.model.phrase import Phrase, say
from signoff.model.records import ActionRow, Event, ReviewRow, TaskRow
from signoff.store.session import Session
from signoff.views.action import Case
from signoff.views.cards import outcome, sequence, timeline
from signoff.views.cards.question import STATUSES
from signoff.views.cards.sheet import Line, Sheet

_APPROVAL = ("vote", "escalated", "observed", "break_glass", "refused", "question")
_BEFORE_SENDING = ("proposed", "rejected", "expired", "revoked", "cancelled", "denied", "stale")
_UNDOING = ("resolution.undo_requested", "resolution.compensated")
#: Each item of a batch has these.
_ROUTINE = ("attempt.started", "item.succeeded", "operation")
#: For its steps, a sequence's own events say these.
_WITH_SEQUENCE = ("action.planning", "action.proposed", "action.awaiting_approval", "action.approved", "order.released")
#: What one step says. A `Line` is for what needs a kind or a depth.
Told = Iterable[Line | Phrase | str]


def _controller(chain: list[Event], until: int) -> str:
    """Who could write in the task at that place in its chain. Renewing a lease changes nothing in that."""
    moves = (each for each in chain[::-1] if each.kind.removeprefix("control.") in states.CONTROL)
    last = next((each for each in moves if each.seq <= until), None)
    holder = last.data.get("holder") if last else None
    return f"person:{holder}" if holder else last.kind.removeprefix("control.") if last else "agent"


def sending_event(own: list[Event]) -> Event | None:
    """The executor's first event: `action.executing`, or the outcome of a read that was recorded in one commit."""
    return next((each for each in own if each.who.startswith("executor:")), None)


class Teller:
    def __init__(self, core: Core, session: Session, row: ActionRow, sight: Sight | None, sheet: Sheet) -> None:
        found = queues.history(session, row.id)
        self.stored = found.loaded.plan
        if sight:
            found.loaded = sight.shown(found.loaded)
        self.case: Case = snapshots.case(core, found)
        self.loaded, self.row, self.own = found.loaded, found.loaded.row, found.events
        task = session.get(TaskRow, row.tenant, row.task_id)
        assert task
        self.task = snapshots.task_state(task_state.picture(session, task))
        self.related = story_events.related(session, found, sight)
        self.review = session.get(ReviewRow, row.id) if row.waiver else None
        self.sent = sending_event(self.own)
        self.approved = next((each for each in self.own if each.kind == "action.approved"), self.sent)
        self.now, self.sheet = session.now(), sheet
        #: Those whose votes let it run.
        self.approvers = list(
            (load(session, row.sequence_id or "") if row.awaits_sequence else self.loaded).approvers()
        )
        #: For a sequence: the events of its steps, and each step as it was first planned.
        self.of_steps: list[Event] = []
        self.steps_as_put: list[Loaded] = []

    def steps(self) -> list[dict[str, Any]]:
        return []

    def entries(self, chosen: Iterable[Event], sheet: Sheet, *, every: bool = False) -> Iterator[timeline.Entry]:
        preview = self.case.action.preview
        targets = {self.row.id: preview.targets} if preview else {}
        return timeline.entries(chosen, self.related.actions, sheet, every=every, targets=targets)

    def _entries(self, chosen: Iterable[Event]) -> Iterator[Line]:
        for entry in self.entries(chosen, self.sheet):
            yield Line(say("{time}: {what}", time=entry.at, what=entry.line.text), entry.line.kind)
            yield from (replace(line, depth=line.depth + 1) for line in entry.more)

    def _more(self, count: int) -> Told:
        if count:
            yield self.sheet.line(say("and {count} more", count=count), "cut")

    def in_order(self) -> tuple[timeline.Entry, ...]:
        """Of a long story, the short form has neither each item's routine nor the middle."""
        found, most = self.related.events, self.sheet.limit(100)
        if self.row.is_sequence:
            steps = {id for id, row in self.related.actions.items() if row.rides_along}
            found = [each for each in found if not (each.action_id in steps and each.kind in _WITH_SEQUENCE)]
        if len(found) > most:
            self.sheet.cut, found = True, [each for each in found if each.kind not in _ROUTINE]
        if len(found) > most:
            found = found[: most // 2] + found[-most // 2 :]
        return tuple(self.entries(found, self.sheet, every=True))

    def task_and_call(self) -> Told:
        yield say("{actor}, in the task {task}", actor=self.task.actor, task=self.task.id)
        yield STATUSES[self.task.status]
        yield from islice(sequence.place_of(self.case.action), 1)
        yield from outcome.in_short(self.sheet, self.row.gist, None)

    def hashes(self) -> Told:
        approved, sent = (event.plan_hash if event else None for event in (self.approved, self.sent))
        yield say("Approved: {hash}", hash=approved or say("nothing"))
        yield say("Sent: {hash}", hash=sent or say("nothing"))
        yield from self.verdict({approved, sent}, sent=bool(sent))

    def verdict(self, recorded: set[str | None], *, sent: bool, agrees: bool = True) -> Told:
        stored = None if self.stored.head.get("erased") or not self.row.plan_hash else self.stored.hash
        hashes = {*recorded, stored, self.row.plan_hash, *(vote.plan_hash for vote in self.loaded.votes)}
        if not agrees or len(hashes - {None}) > 1 or not all(map(events.opens, self.own)):
            yield self.sheet.line(say("THE RECORDS DISAGREE. Run `signoff audit verify`."), "alert")
        elif sent:
            yield self.sheet.line(say("What was sent is what was approved."), "good")

    def approval(self) -> Told:
        by = self.case.action._waiver or ", ".join(self.loaded.approvers()) or say("the policy")
        for event in (each for each in self.related.events if each.action_id == self.row.id):
            if event.kind.startswith(_APPROVAL) or event.kind[7:] in _BEFORE_SENDING:
                yield from self._entries([event])
            if event is self.approved:
                yield say("{time}: approved, by {by}.", time=times.moment(event.at), by=by)
            if event is self.sent:
                yield say("{time}: the approval was used.", time=times.moment(event.at))

    @property
    def controller(self) -> str:
        return _controller(self.related.control, (self.sent or self.own[0]).seq)

    def in_control(self) -> Told:
        who = outcome.named(self.controller) if self.controller.startswith(("person:", "agent")) else say("Nobody")
        yield say("When it was sent: {who}", who=who) if self.sent else say("When it was proposed: {who}", who=who)
        shown, rest = self.sheet.some([each for each in self.related.control if each.seq > self.own[0].seq], 10)
        yield from self._entries(shown)
        yield from self._more(rest)

    def provider(self) -> Told:
        if not self.sent:
            yield say("Nothing was sent.")
            return
        row = self.loaded.row
        unsettled = row.attention or row.state in states.IN_DOUBT
        *sending, _, advice = outcome.history(self.sheet, self.case)
        rest = ("rest", say("The rest"), self._follow_ups("remainder"))
        rows = [*sending, *outcome.rows(self.sheet, self.case.action), rest]
        for _, label, lines in [*rows, advice] if unsettled else rows:
            if lines:
                yield Line(label, "quiet")
                yield from (replace(line, depth=line.depth + 1) for line in lines)

    def _follow_ups(self, purpose: str) -> list[Line]:
        return [self.sheet.line(outcome.follow_up(each)) for each in self.case.follow_ups if each.purpose == purpose]

    def undoing(self) -> Told:
        undo, until = self.loaded.plan.head.get("compensation"), amending.undo_until(self.loaded)
        yield from self._follow_ups("compensation")
        yield from self._entries(each for each in self.own if each.kind in _UNDOING)
        if (running := batch_state.under_way(self.loaded.follow_ups)) and running.purpose == "compensation":
            return
        has_copy = self.loaded.plan.head.get("undo_copy")
        changed = self.row.state in ("succeeded", "partial") or (has_copy and self.row.state == "errored")
        if not changed or self.row.effect_key is None or any(e.kind == "resolution.compensated" for e in self.own):
            yield say("There is nothing that is known to need undoing.")
        elif not (undo or has_copy) or self.row.erased_at:
            yield say("No way to undo it is known.")
        elif until and self.now >= until:
            yield say("It could be undone until {time}.", time=times.moment(until))
        else:
            yield say("It can be undone until {time}.", time=times.moment(until)) if until else say("It can be undone.")
            yield f"signoff {'undo' if has_copy else 'recovery compensate'} {self.row.id}"

    def notices(self) -> list[dict[str, Any]]:
        told = ((each, each.data) for each in self.own if each.kind.startswith("notice."))
        return [
            {
                "at": times.iso(each.at),
                "channel": said.get("channel"),
                "topic": said.get("topic"),
                "problem": said.get("detail"),
            }
            | {"people": [said["person"]] if "person" in said else said.get("people", [])}
            for each, said in told
            if not said.get("update")
        ]

    def who_was_told(self) -> Told:
        """First those whose latest notice on a channel failed, however many other notices there are."""
        latest = {(each["channel"], name): each for each in self.notices() for name in each["people"] or ["–"]}
        for (channel, name), each in latest.items():
            if why := each["problem"]:
                yield say("Not reached through {channel}: {people}. {why}", channel=channel, people=name, why=why)
        notices, rest = self.sheet.some(self.notices(), 30)
        for each in notices:
            about = {"time": times.moment(times.from_iso(each["at"])), "people": ", ".join(each["people"]) or "–"}
            line = say(
                "{time}: {topic} for {people}, through {channel}", topic=each["topic"], channel=each["channel"], **about
            )
            yield say("{what}. It failed: {why}", what=line, why=each["problem"]) if each["problem"] else line
        yield from self._more(rest)
        if not notices:
            yield say("No notice was sent.")
