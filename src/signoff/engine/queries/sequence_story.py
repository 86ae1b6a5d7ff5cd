"""Where the story of a sequence differs from a call's: its steps are what is sent, answered and undone."""

from collections import defaultdict
from dataclasses import replace
from typing import Any

from signoff.engine.decisions.sequence_amendments import why_not_undone
from signoff.engine.queries import batch_state
from signoff.engine.queries.read_access import Sight
from signoff.engine.queries.story_steps import Teller, Told, sending_event
from signoff.engine.transaction.action_record import Loaded, load
from signoff.engine.transaction.context import Core
from signoff.model import events, times
from signoff.model.phrase import say
from signoff.model.records import ActionRow, Event
from signoff.store.session import Session
from signoff.views.cards import outcome, sequence
from signoff.views.cards.sheet import Line, Sheet


class SequenceTeller(Teller):
    def __init__(self, core: Core, session: Session, row: ActionRow, sight: Sight | None, sheet: Sheet) -> None:
        super().__init__(core, session, row, sight, sheet)
        self._events = defaultdict[str | None, list[Event]](list)
        for event in self.related.events:
            self._events[event.action_id].append(event)
        #: With their stored plans, of which a reader may be shown less.
        self._steps = load(session, row.id).steps
        own = ((step.row, event) for step in self._steps for event in self._events[step.row.id])
        self.of_steps = [event for row, event in own if event.layer != "decision" or not row.awaits_sequence]
        self.sent = sending_event(self.of_steps)
        listed = (each["action"] for each in self.stored.head.get("steps", ()))
        first = (load(session, id) for id in listed) if self.row.erased_at is None else ()
        self.steps_as_put = [sight.shown(each) if sight else each for each in first]

    def _sent(self, step: Loaded) -> Event | None:
        return sending_event(self._events[step.row.id])

    def _agrees(self, step: Loaded) -> bool:
        """A step that went back to people has an approval of its own, and the others are in the sequence's plan."""
        listed = self.stored.head.get("steps", ())
        named = [each["plan_hash"] for each in listed if each["action"] == step.row.id]
        own = self._events[step.row.id]
        hashes = {*named, step.row.plan_hash, *(each.plan_hash for each in own), *(v.plan_hash for v in step.votes)}
        hashes |= {step.plan.hash} if step.row.plan_hash and step.row.erased_at is None else set()
        return len(hashes - {None}) <= 1 and all(map(events.opens, own))

    def hashes(self) -> Told:
        approved = self.approved.plan_hash if self.approved else None
        sent = [step.row.step or 0 for step in self._steps if self._sent(step)]
        yield say("Approved: {hash}", hash=approved or say("nothing"))
        yield say("Sent: {hash}", hash=sequence.which(sent) if sent else say("nothing"))
        yield from self.verdict({approved}, sent=bool(sent), agrees=all(map(self._agrees, self._steps)))

    def approval(self) -> Told:
        yield from super().approval()
        if self.sent:
            yield say("{time}: the approval was used.", time=times.moment(self.sent.at))
        for step in (each for each in self._steps if not each.row.rides_along):
            again = say("It went back to people.")
            if step.row.approved_at and (by := ", ".join(step.approvers())):
                again = say("It went back to people, and {people} approved it.", people=by)
            yield say("{name}: {value}", name=sequence.which([step.row.step or 0]), value=again)

    def provider(self) -> Told:
        if not self.sent:
            yield say("Nothing was sent.")
            return
        yield from next(outcome.rows(self.sheet, self.case.action))[2] or [Line(outcome.STATES[self.row.state])]
        for step in self.case.action.steps:
            yield say("{name}: {value}", name=sequence.which([step.step or 0]), value=step.summary or step.tool)
            yield self.sheet.line(step.id, "quiet", 1)
            for name, label, lines in outcome.rows(self.sheet, step):
                yield from [] if name == "outcome" else [Line(label, "quiet", 1)]
                yield from (replace(line, depth=line.depth + 1 + (name != "outcome")) for line in lines)
        yield from self._follow_ups("remainder")
        if self.row.attention:
            yield self.sheet.line(self.case._advice, "strong")

    def undoing(self) -> Told:
        yield from self._follow_ups("compensation")
        changed = [step for step in self._steps if step.row.effect_key and step.row.state in ("succeeded", "partial")]
        undone = [step.row.step or 0 for step in changed if step.row.code == "compensated"]
        left = [(step, why_not_undone(step, self.now)) for step in changed if step.row.code != "compensated"]
        if undone:
            yield say("{name}: {value}", name=sequence.which(undone), value=say("It has since been undone."))
        stays, rest = self.sheet.some([why for _, why in left if why], 10)
        yield from stays
        yield from self._more(rest)
        undoable = [step.row.step or 0 for step, why in left if not why]
        if undoable and self.row.ended_at and not (self.row.erased_at or batch_state.under_way(self.loaded.follow_ups)):
            yield say("{name}: {value}", name=sequence.which(undoable), value=say("It can be undone."))
            yield f"signoff recovery compensate {self.row.id}"
        if not changed:
            yield say("There is nothing that is known to need undoing.")

    def steps(self) -> list[dict[str, Any]]:
        named = ("id", "step", "tool", "state", "code", "tier", "summary", "idempotency_key", "operation_id", "result")
        return [
            {name: getattr(action, name) for name in named}
            | {"arguments": action.args, "action_hash": action.plan_hash}
            | {"executed_hash": sent.plan_hash if (sent := self._sent(step)) else None}
            | {"approvers": list((self.loaded if step.row.awaits_sequence else step).approvers())}
            for step, action in zip(self._steps, self.case.action.steps, strict=True)
        ]
