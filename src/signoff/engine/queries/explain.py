"""What happened to an action, from stored facts, in seven steps from its task to its notices."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

from signoff.engine.decisions import retry_and_undo
from signoff.engine.queries import queues, snapshots, task_state
from signoff.engine.queries.read_access import Sight
from signoff.engine.transaction.action_record import Loaded
from signoff.engine.transaction.context import Core
from signoff.model import events, states, times
from signoff.model.bounds import checked_id
from signoff.model.errors import SignoffError
from signoff.model.phrase import Phrase, say
from signoff.model.records import ActionRow, Event, PolicyRow, TaskRow
from signoff.store import history
from signoff.store import queries as q
from signoff.store.session import Session
from signoff.views.action import Case
from signoff.views.caller import Caller
from signoff.views.cards import outcome, timeline
from signoff.views.cards.card import Card, card, rows_of
from signoff.views.cards.question import STATUSES
from signoff.views.cards.sheet import Line, Sheet

_LAYERS = {
    "intent": say("Intent"),
    "decision": say("Decision"),
    "execution": say("Execution"),
    "outcome": say("Outcome"),
}
_APPROVAL = ("vote", "escalated", "observed", "break_glass", "refused", "question")
_BEFORE_SENDING = ("proposed", "rejected", "expired", "revoked", "cancelled", "denied", "stale")
#: What one step says. A `Line` is for what needs a kind or a depth.
Told = Iterable[Line | Phrase | str]


@dataclass(frozen=True)
class Story:
    #: Its `outcome` holds the seven steps, and its `decision` who answers for what.
    told: Card
    #: The card as it was put to people. None if it has been erased, or there was no plan.
    as_seen: Card | None
    data: dict[str, Any]


def _find(session: Session, name: str, may_read: Callable[[ActionRow], bool]) -> list[ActionRow]:
    """The actions that a name stands for. What needs a person comes first, then writes, then the latest."""
    name = checked_id("action", name.strip())
    key = re.fullmatch(r"signoff-([0-9a-f]+)(-\d+)?", name)
    searches = [(query, {"name": f"act_{key[1]}" if key else name}) for query in history.BY_NAME[: 1 if key else None]]
    searches += [
        (query, {"name": name}) for query in (history.WRITES_IN_TASK, history.IN_TASK, history.BY_ITEMS_OPERATION)
    ]
    searches += [(history.BY_HASH, {"start": f"{name.lower()}%"})] if re.fullmatch("[0-9a-fA-F]{8,64}", name) else []
    for query, params in searches:
        if rows := list(filter(may_read, session.all(query, **params))):
            return sorted(rows, key=lambda row: (row.attention is None, row.effect_key is None))
    # The same words whether or not there is such a task, since the reader may have no right to know that.
    why = say(
        "Nothing is known as {name} among the calls. Give a task, an action, a plan's hash, an idempotency key, a "
        "provider's id or a trace. For a task that has made no call, see its page or `signoff task status`.",
        name=name[:80],
    )
    raise SignoffError("not_found", why)


def _controller(chain: list[Event], until: int) -> str:
    """Who could write in the task at that place in its chain. Renewing a lease changes nothing in that."""
    moves = (each for each in chain[::-1] if each.kind.removeprefix("control.") in states.CONTROL)
    last = next((each for each in moves if each.seq <= until), None)
    holder = json.loads(last.payload or "{}").get("holder") if last else None
    return f"person:{holder}" if holder else last.kind.removeprefix("control.") if last else "agent"


def _sending(own: list[Event]) -> Event | None:
    """The executor's first event: `action.executing`, or the outcome of a read that was recorded in one commit."""
    return next((each for each in own if each.who.startswith("executor:")), None)


def _responsible(row: ActionRow, own: list[Event], approvers: list[str]) -> dict[str, list[str]]:
    def whoever(*layers: str, kinds: tuple[str, ...] = ("action", "resolution", "receipt", "check")) -> list[str]:
        return list(dict.fromkeys(each.who for each in own if each.layer in layers and each.kind.startswith(kinds)))

    sent = _sending(own)
    decided = [each.who for each in own if each.kind.startswith("action.") and each.layer == "decision"]
    return {
        "intent": list(
            dict.fromkeys([own[0].who, f"person:{row.actor}", *(f"person:{each}" for each in json.loads(row.editors))])
        ),
        "decision": list(dict.fromkeys([*(f"person:{each}" for each in approvers), *decided])),
        "execution": whoever("execution", kinds=("action.executing", "attempt")) or ([sent.who] if sent else []),
        "outcome": whoever("outcome"),
    }


class _Teller:
    def __init__(self, core: Core, session: Session, row: ActionRow, sight: Sight | None) -> None:
        found = queues.history(session, row.id)
        self.stored = found.loaded.plan
        if sight:
            found.loaded.plan = sight.shown(found.loaded).plan
        self.case: Case = snapshots.case(core, found)
        self.loaded, self.row, self.own = found.loaded, found.loaded.row, found.events
        task = session.get(TaskRow, row.tenant, row.task_id)
        assert task
        self.task = snapshots.task_state(task_state.picture(session, task))
        self.control = session.all(history.CONTROL_EVENTS, tenant=row.tenant, task_id=row.task_id)
        self.amendments = session.all(q.AMENDMENTS, tenant=row.tenant, task_id=row.task_id, amends_id=row.id)
        self.sent = _sending(self.own)
        self.approved = next((each for each in self.own if each.kind == "action.approved"), self.sent)
        self.now, self.sheet = session.now(), Sheet(full=False)

    def _entries(self, chosen: Iterable[Event]) -> Iterator[Line]:
        for entry in timeline.entries(chosen, {self.row.id: self.row}):
            yield Line(say("{time}: {what}", time=entry.at, what=entry.line.text), entry.line.kind)
            yield from (replace(line, depth=line.depth + 1) for line in entry.more)

    def hashes(self) -> Told:
        approved, sent = (event and event.plan_hash for event in (self.approved, self.sent))
        yield say("Approved: {hash}", hash=approved or say("nothing"))
        yield say("Sent: {hash}", hash=sent or say("nothing"))
        stored = None if self.stored.head.get("erased") or not self.row.plan_hash else self.stored.hash
        hashes = {approved, sent, stored, self.row.plan_hash, *(vote.plan_hash for vote in self.loaded.votes)}
        if len(hashes - {None}) > 1 or not all(map(events.opens, self.own)):
            yield self.sheet.line(say("THE RECORDS DISAGREE. Run `signoff audit verify`."), "alert")
        elif sent:
            yield self.sheet.line(say("What was sent is what was approved."), "good")

    def approval(self) -> Told:
        yield from self._entries(e for e in self.own if e.kind.startswith(_APPROVAL) or e.kind[7:] in _BEFORE_SENDING)
        if self.approved:
            by = self.case.action._waiver or ", ".join(self.loaded.approvers()) or say("the policy")
            yield say("{time}: approved, by {by}.", time=times.moment(self.approved.at), by=by)
        if self.sent:
            yield say("{time}: the approval was used.", time=times.moment(self.sent.at))

    @property
    def controller(self) -> str:
        return _controller(self.control, (self.sent or self.own[0]).seq)

    def in_control(self) -> Told:
        who = timeline.named(self.controller) if self.controller.startswith(("person:", "agent")) else say("Nobody")
        yield say("When it was sent: {who}", who=who) if self.sent else say("When it was proposed: {who}", who=who)
        yield from self._entries([each for each in self.control if each.seq > self.own[0].seq][:10])

    def provider(self) -> Told:
        if not self.sent:
            yield say("Nothing was sent.")
            return
        row = self.loaded.row
        unsettled = row.attention or row.state in states.IN_DOUBT
        for key, label, lines in (*outcome.rows(self.sheet, self.case.action), *outcome.history(self.sheet, self.case)):
            if (lines := list(lines)) and (key != "advice" or unsettled):
                yield Line(label, "quiet")
                yield from (replace(line, depth=line.depth + 1) for line in lines)

    def undoing(self) -> Told:
        undo, until = self.loaded.plan.head.get("compensation"), retry_and_undo.undo_until(self.loaded)
        for each in self.amendments:
            yield say("{name}: {value}", name=f"{each.tool} ({each.id})", value=outcome.STATES[each.state])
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
        told = ((each, json.loads(each.payload or "{}")) for each in self.own if each.kind.startswith("notice."))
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
        for each in (notices := self.notices())[:30]:
            about = {"time": times.moment(times.from_iso(each["at"])), "people": ", ".join(each["people"]) or "–"}
            line = say(
                "{time}: {topic} for {people}, through {channel}", topic=each["topic"], channel=each["channel"], **about
            )
            yield say("{what}. It failed: {why}", what=line, why=each["problem"]) if each["problem"] else line
        if len(notices) > 30:
            yield say("and {count} more", count=len(notices) - 30)
        if not notices:
            yield say("No notice was sent.")


def _as_seen(core: Core, loaded: Loaded, own: list[Event]) -> Card | None:
    """Drawn from the same plan by the same code, as things stood when it began to wait."""
    if not loaded.row.plan_hash or loaded.plan.facts is None:
        return None
    waiting = next((each for each in own if each.kind == "action.awaiting_approval"), None)
    until = json.loads(waiting.payload or "{}").get("decide_by") if waiting else None
    later = ("code", "detail", "result", "approved_at", "consumed_at", "ended_at", "next_id", "operation_id")
    then_true: dict[str, Any] = {"state": "awaiting_approval" if waiting else "approved", "expires_at": until}
    then_true |= {"attempt": 0, "terms_json": json.dumps(loaded.plan.head["terms"]), **dict.fromkeys(later)}
    row = replace(loaded.row, **then_true)
    then = Loaded(replace(row, waiver=None) if waiting else row, loaded.plan)
    return card(snapshots.action(core, then), now=times.moment((waiting or own[0]).at))


def tell(core: Core, name: str, to: Caller | None, tenant: str | None = None) -> Story:
    """`to` is None for code that has the database, which reads one tenant or all of them."""
    with core.db.read() as session:
        sight = Sight(core, session, to) if to else None
        first, *others = _find(session, name, sight.action if sight else lambda row: tenant in (None, row.tenant))
        teller = _Teller(core, session, first, sight)
        policy = session.get(PolicyRow, first.policy_version) if first.policy_version else None
    row, task, action, approvers = teller.row, teller.task, teller.case.action, list(teller.loaded.approvers())
    responsible, line = _responsible(row, teller.own, approvers), teller.sheet.line
    whose = say("{actor}, in the task {task}", actor=task.actor, task=task.id)
    said: list[tuple[str, Phrase, Told]] = [
        ("task", say("1. The task"), [whose, STATUSES[task.status]]),
        ("hashes", say("2. The plan"), teller.hashes()),
        ("approval", say("3. The approval"), teller.approval()),
        ("control", say("4. In control"), teller.in_control()),
        ("provider", say("5. The provider"), teller.provider()),
        ("undoing", say("6. Undoing"), teller.undoing()),
        ("told", say("7. Who was told"), teller.who_was_told()),
    ]
    steps = [(key, label, [x if isinstance(x, Line) else line(x) for x in step]) for key, label, step in said]
    answers = [(layer, label, [line(", ".join(responsible[layer]) or "–")]) for layer, label in _LAYERS.items()]
    base = card(action, now=times.moment(teller.now))
    told = replace(base, warnings=(), outcome=rows_of(steps), plan=(), decision=rows_of(answers), note=None, cut=None)
    targets = action.preview.targets if action.preview else ()
    instants = {
        "created": row.created_at,
        "approved": row.approved_at,
        "consumed": row.consumed_at,
        "completed": row.ended_at,
    }
    data = {
        "tenant": row.tenant,
        "task_id": row.task_id,
        "task_state": task.status,
        "approval_id": row.id,
        **{name: getattr(row, name) for name in ("tool", "state", "code", "tier", "summary")},
        "action_hash": row.plan_hash,
        "executed_hash": teller.sent and teller.sent.plan_hash,
        "policy_version": row.policy_version,
        "actor_id": row.actor,
        "approver_id": ",".join(approvers) or None,
        "approvers": approvers,
        "waiver": action.waiver,
        "controller": teller.controller,
        **{name: getattr(row, name) for name in ("tool_call_id", "trace_id", "idempotency_key")},
        "external_operation_id": row.operation_id,
        "resource_version": {each.name: each.version for each in targets if each.version is not None},
        **{f"{each}_at": at and times.iso(at) for each, at in instants.items()},
        "responsible": responsible,
        "notices": teller.notices(),
        "policy": json.loads(policy.body) if policy else {} if row.policy_version else None,
        "others": [{"id": each.id, "tool": each.tool, "state": each.state, "summary": each.summary} for each in others],
    }
    return Story(told, _as_seen(core, teller.loaded, teller.own), data)
