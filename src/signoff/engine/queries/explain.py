"""What happened to an action, from stored facts, in seven steps from its task to its notices, and in time order."""

import json
import re
import shlex
from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict, dataclass, replace
from typing import Any

from signoff.engine.decisions import retry_and_undo
from signoff.engine.queries import batch_state, queues, snapshots, story_events, task_state
from signoff.engine.queries.read_access import Sight
from signoff.engine.transaction.action_record import Loaded
from signoff.engine.transaction.context import Core
from signoff.model import events, states, times
from signoff.model.bounds import checked_id
from signoff.model.errors import SignoffError
from signoff.model.phrase import Phrase, say
from signoff.model.records import ActionRow, Event, PolicyRow, ReviewRow, TaskRow
from signoff.store import history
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
_UNDOING = ("resolution.undo_requested", "resolution.compensated")
#: Each item of a batch has these.
_ROUTINE = ("attempt.started", "item.succeeded", "operation")
#: How many actions one name finds, unless all are asked for.
_FOUND = 50
#: What one step says. A `Line` is for what needs a kind or a depth.
Told = Iterable[Line | Phrase | str]


@dataclass(frozen=True)
class Story:
    #: Its `outcome` holds the seven steps, and its `decision` who answers for what.
    told: Card
    #: The card as it was put to people. None if it has been erased, or there was no plan.
    as_seen: Card | None
    #: Oldest first.
    timeline: tuple[timeline.Entry, ...]
    data: dict[str, Any]


def _find(
    session: Session, name: str, may_read: Callable[[ActionRow], bool], most: int
) -> tuple[list[ActionRow], bool]:
    """The actions that a name stands for, and whether there are more.

    What needs a person comes first, then writes, then the latest.
    """
    name = checked_id("action", name.strip())
    key = re.fullmatch(r"signoff-([0-9a-f]+)(-\d+)?", name)
    searches = [(query, {"name": f"act_{key[1]}" if key else name}) for query in history.BY_NAME[: 1 if key else None]]
    searches += [
        (query, {"name": name}) for query in (history.WRITES_IN_TASK, history.IN_TASK, history.BY_ITEMS_OPERATION)
    ]
    searches += [(history.BY_HASH, {"start": f"{name.lower()}%"})] if re.fullmatch("[0-9a-fA-F]{8,64}", name) else []
    for query, params in searches:
        found = session.all(query, size=most + 1, **params)
        if rows := list(filter(may_read, found[:most])):
            return sorted(rows, key=lambda row: (row.attention is None, row.effect_key is None)), len(found) > most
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
    def __init__(self, core: Core, session: Session, row: ActionRow, sight: Sight | None, sheet: Sheet) -> None:
        found = queues.history(session, row.id)
        self.stored = found.loaded.plan
        if sight:
            found.loaded.plan = sight.shown(found.loaded).plan
        self.case: Case = snapshots.case(core, found)
        self.loaded, self.row, self.own = found.loaded, found.loaded.row, found.events
        task = session.get(TaskRow, row.tenant, row.task_id)
        assert task
        self.task = snapshots.task_state(task_state.picture(session, task))
        self.related = story_events.related(session, found, sight)
        self.control = self.related.control
        self.review = session.get(ReviewRow, row.id) if row.waiver else None
        self.sent = _sending(self.own)
        self.approved = next((each for each in self.own if each.kind == "action.approved"), self.sent)
        self.now, self.sheet = session.now(), sheet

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
        if len(found) > most:
            self.sheet.cut, found = True, [each for each in found if each.kind not in _ROUTINE]
        if len(found) > most:
            found = found[: most // 2] + found[-most // 2 :]
        return tuple(self.entries(found, self.sheet, every=True))

    def task_and_call(self) -> Told:
        yield say("{actor}, in the task {task}", actor=self.task.actor, task=self.task.id)
        yield STATUSES[self.task.status]
        yield from outcome.in_short(self.sheet, self.row.gist, None)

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
        return _controller(self.control, (self.sent or self.own[0]).seq)

    def in_control(self) -> Told:
        who = outcome.named(self.controller) if self.controller.startswith(("person:", "agent")) else say("Nobody")
        yield say("When it was sent: {who}", who=who) if self.sent else say("When it was proposed: {who}", who=who)
        shown, rest = self.sheet.some([each for each in self.control if each.seq > self.own[0].seq], 10)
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
        for _, label, lines in (
            *sending,
            *outcome.rows(self.sheet, self.case.action),
            rest,
            *[advice] * bool(unsettled),
        ):
            if lines:
                yield Line(label, "quiet")
                yield from (replace(line, depth=line.depth + 1) for line in lines)

    def _follow_ups(self, purpose: str) -> list[Line]:
        return [self.sheet.line(outcome.follow_up(each)) for each in self.case.follow_ups if each.purpose == purpose]

    def undoing(self) -> Told:
        undo, until = self.loaded.plan.head.get("compensation"), retry_and_undo.undo_until(self.loaded)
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


def _as_seen(core: Core, loaded: Loaded, own: list[Event], full: bool) -> Card | None:
    """Drawn from the same plan by the same code, as things stood when it began to wait, with the replies that
    approvers got.
    """
    if not loaded.row.plan_hash or loaded.plan.facts is None:
        return None
    waiting = next((each for each in own if each.kind == "action.awaiting_approval"), None)
    until = json.loads(waiting.payload or "{}").get("decide_by") if waiting else None
    later = ("code", "detail", "result", "approved_at", "consumed_at", "ended_at", "next_id", "operation_id")
    then_true: dict[str, Any] = {"state": "awaiting_approval" if waiting else "approved", "expires_at": until}
    then_true |= {"attempt": 0, "terms_json": json.dumps(loaded.plan.head["terms"]), **dict.fromkeys(later)}
    row = replace(loaded.row, **then_true)
    then = Loaded(replace(row, waiver=None) if waiting else row, loaded.plan, questions=loaded.questions)
    return card(snapshots.action(core, then), now=times.moment((waiting or own[0]).at), full=full)


def _event_data(entry: timeline.Entry) -> dict[str, Any]:
    event = entry.event
    return {
        "seq": event.seq,
        "at": times.iso(event.at),
        **{name: getattr(event, name) for name in ("kind", "who", "action_id")},
        "question_id": entry.question_id,
        "text": str(entry.line.text),
        "details": "\n".join(str(line.text) for line in entry.more) or None,
    }


def _review_data(row: ReviewRow) -> dict[str, Any]:
    return {"by": row.person, "reason": row.reason, "reviewed_by": row.reviewed_by, "finding": row.finding}


def tell(core: Core, name: str, to: Caller | None, tenant: str | None = None, *, full: bool = False) -> Story:
    """`to` is None for code that has the database, which reads one tenant or all of them.

    `full` leaves nothing out. The `data` has every event whole either way.
    """
    sheet = Sheet(full)
    with core.db.read() as session:
        sight = Sight(core, session, to) if to else None
        may_read = sight.action if sight else lambda row: tenant in (None, row.tenant)
        (first, *others), more = _find(session, name, may_read, 2**31 - 2 if full else _FOUND)
        teller = _Teller(core, session, first, sight, sheet)
        policy = session.get(PolicyRow, first.policy_version) if first.policy_version else None
    row, task, action, approvers = teller.row, teller.task, teller.case.action, list(teller.loaded.approvers())
    responsible, line = _responsible(row, teller.own, approvers), teller.sheet.line
    said: list[tuple[str, Phrase, Told]] = [
        ("task", say("1. The task"), teller.task_and_call()),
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
    as_seen, in_order = _as_seen(core, teller.loaded, teller.own, full), teller.in_order()
    command = shlex.join(["signoff", "explain", name.strip(), "--full"])
    cut = sheet.safe(say("Part of this is not shown. To see all: {command}", command=command))
    told = replace(base, warnings=(), outcome=rows_of(steps), plan=(), decision=rows_of(answers), note=None)
    told = replace(told, cut=cut if sheet.cut or more else None)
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
        "arguments": action.args,
        "result": action.result,
        "events": list(map(_event_data, teller.entries(teller.related.events, Sheet(full=True), every=True))),
        "follow_ups": [asdict(each) | {"at": times.iso(each.at.timestamp())} for each in teller.case.follow_ups],
        "review": teller.review and _review_data(teller.review),
        "others": [
            {name: getattr(each, name) for name in ("id", "tool", "state", "code", "summary")} | {"gist": each.gist}
            for each in others
        ],
        "more_others": more,
    }
    return Story(told, as_seen, in_order, data)
