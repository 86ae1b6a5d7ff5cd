"""Find the action that a name stands for, and tell what happened to it: as cards, and as data."""

import json
import re
import shlex
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from typing import Any

from signoff.engine.queries import snapshots
from signoff.engine.queries.read_access import Sight
from signoff.engine.queries.sequence_story import SequenceTeller
from signoff.engine.queries.story_steps import Teller, Told, sending_event
from signoff.engine.transaction.action_record import Loaded
from signoff.engine.transaction.context import Core
from signoff.model import times
from signoff.model.bounds import checked_id
from signoff.model.errors import SignoffError
from signoff.model.phrase import Phrase, say
from signoff.model.records import ActionRow, Event, PolicyRow, ReviewRow
from signoff.store import history
from signoff.store.session import Session
from signoff.views.caller import Caller
from signoff.views.cards import timeline
from signoff.views.cards.card import Card, card, rows_of
from signoff.views.cards.sheet import Line, Sheet

_LAYERS = {
    "intent": say("Intent"),
    "decision": say("Decision"),
    "execution": say("Execution"),
    "outcome": say("Outcome"),
}
#: How many actions one name finds, unless all are asked for.
_FOUND = 50


@dataclass(frozen=True)
class Story:
    #: Its `outcome` holds the seven steps, and its `decision` who answers for what.
    told: Card
    #: The card as it was put to people. None if it has been erased, or there was no plan.
    as_seen: Card | None
    #: Oldest first.
    timeline: tuple[timeline.Entry, ...]
    data: dict[str, Any]


def _writes(row: ActionRow) -> bool:
    return row.effect_key is not None or row.is_sequence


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
            return sorted(rows, key=lambda row: (row.attention is None, not _writes(row))), len(found) > most
    # The same words whether or not there is such a task, since the reader may have no right to know that.
    why = say(
        "Nothing is known as {name} among the calls. Give a task, an action, a plan's hash, an idempotency key, a "
        "provider's id or a trace. For a task that has made no call, see its page or `signoff task status`.",
        name=name[:80],
    )
    raise SignoffError("not_found", why)


def _responsible(row: ActionRow, own: list[Event], approvers: list[str]) -> dict[str, list[str]]:
    def whoever(*layers: str, kinds: tuple[str, ...] = ("action", "resolution", "receipt", "check")) -> list[str]:
        return list(dict.fromkeys(each.who for each in own if each.layer in layers and each.kind.startswith(kinds)))

    sent = sending_event(own)
    decided = [each.who for each in own if each.kind.startswith("action.") and each.layer == "decision"]
    return {
        "intent": list(
            dict.fromkeys([own[0].who, f"person:{row.actor}", *(f"person:{each}" for each in row.edited_by)])
        ),
        "decision": list(dict.fromkeys([*(f"person:{each}" for each in approvers), *decided])),
        "execution": whoever("execution", kinds=("action.executing", "attempt")) or ([sent.who] if sent else []),
        "outcome": whoever("outcome"),
    }


def _as_seen(core: Core, teller: Teller, full: bool) -> Card | None:
    """Drawn from the same plan by the same code, as things stood when it began to wait, with the replies that
    approvers got.
    """
    loaded, own = teller.loaded, teller.own
    if not loaded.row.plan_hash or loaded.plan.facts is None:
        return None
    waiting = next((each for each in own if each.kind == "action.awaiting_approval"), None)
    until = waiting.data.get("decide_by") if waiting else None
    later = ("code", "detail", "result", "approved_at", "consumed_at", "ended_at", "next_id", "operation_id")
    then_true: dict[str, Any] = {"state": "awaiting_approval" if waiting else "approved", "expires_at": until}
    then_true |= {"attempt": 0, **dict.fromkeys(later)} | ({"waiver": None} if waiting else {})

    def rewound(each: Loaded) -> Loaded:
        row = replace(each.row, terms_json=json.dumps(each.plan.head["terms"]), **then_true)
        return Loaded(row, each.plan, questions=each.questions)

    then = replace(rewound(loaded), steps=list(map(rewound, teller.steps_as_put)))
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
        teller = (SequenceTeller if first.is_sequence else Teller)(core, session, first, sight, sheet)
        policy = session.get(PolicyRow, first.policy_version) if first.policy_version else None
    row, task, action, approvers = teller.row, teller.task, teller.case.action, teller.approvers
    responsible, line = _responsible(row, teller.own + teller.of_steps, approvers), teller.sheet.line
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
    as_seen, in_order = _as_seen(core, teller, full), teller.in_order()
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
        "executed_hash": teller.sent and (row if row.is_sequence else teller.sent).plan_hash,
        "sequence_id": row.sequence_id,
        "steps": teller.steps(),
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
