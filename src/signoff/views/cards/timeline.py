"""A task's audit events in plain words. A task's timeline leaves internal steps out, and an action's has them."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from signoff.model import gist, times
from signoff.model.phrase import Phrase, recorded, say
from signoff.model.preview import Target
from signoff.model.records import ActionRow, Event
from signoff.policy.wording import in_words
from signoff.views.cards.outcome import FOUND, STATES, in_short, named
from signoff.views.cards.sheet import Kind, Line, Sheet, as_text, labelled

_BOOKKEEPING = frozenset(
    {"action.planning", "action.awaiting_approval", "action.needs_input", "action.executing", "action.superseded"}
    | {"attempt.started", "operation", "item.succeeded", "task.checkpoint", "task.heard", "task.handler_finished"}
)
_TROUBLE = frozenset(
    {"action.partial", "action.failed", "action.errored", "action.outcome_unknown", "action.needs_recovery"}
    | {"break_glass.used", "receipt.contradicts", "task.handler_failed", "control.paused", "vote.reject"}
    | {"action.abandoned", "notice.failed"}
)
PAUSES = {
    "lease_lapsed": say("The takeover lapsed, so the task was paused."),
    "rejections": say("The task was paused after several rejections in a row."),
    "handler_failed": say("The task was paused because its resume handler kept failing."),
    "parent": say("The task was paused together with its parent."),
}


@dataclass(frozen=True)
class Entry:
    at: datetime
    line: Line
    #: What someone wrote, or the cause.
    more: tuple[Line, ...]
    #: The action that it is about, with its summary; or the question.
    action_id: str | None
    about: Phrase | None
    question_id: str | None
    #: The action's telling arguments, where its summary does not tell calls apart.
    arguments: tuple[Line, ...]
    event: Event


def entries(
    events: Iterable[Event],
    actions: Mapping[str, ActionRow],
    sheet: Sheet | None = None,
    *,
    every: bool = False,
    targets: Mapping[str, Sequence[Target]] | None = None,
) -> Iterator[Entry]:
    """`actions` holds each action that the events name, and `targets` gives their items names in place of numbers."""
    sheet = sheet or Sheet(full=False)
    for event in events:
        action = actions.get(event.action_id or "")
        data = json.loads(event.payload or "{}")
        is_routine = event.kind in _BOOKKEEPING and data.get("code") != "narrowed"
        text = None if is_routine else _words(event, data, action)
        kind: Kind = "alert" if event.kind in _TROUBLE else "good" if event.kind == "action.succeeded" else "plain"
        if event.kind == "refused" or (action and action.tier == "L0") or text is None:
            kind = "quiet"
        if text is None and not every:
            continue
        if text is None and action and action.is_sequence and event.kind == "action.executing":
            text = say("The steps are being run.")
        text = text or _of_internal_step(event, data)
        if action and action.batch == "items" and "item" in data and event.kind != "action.executing":
            listed = (targets or {}).get(action.id)
            item = listed[data["item"]].name if listed else say("Item {number}", number=data["item"] + 1)
            text = labelled(item, text)
        shown = action if "question" not in data else None
        about = sheet.line(shown.summary or shown.tool).text if shown else None
        if shown and shown.step:
            about = labelled(say("Step {number}", number=shown.step), about)
        more = tuple(_more(sheet, event, data))
        if action and event.kind == "action.succeeded" and action.batch != "items" and action.effect_key:
            more += tuple(in_short(sheet, None, gist.of_result(action.result)))
        arguments = tuple(in_short(sheet, shown.gist, None)) if shown else ()
        at, line = times.moment(event.at), sheet.line(text, kind)
        yield Entry(at, line, more, event.action_id, about, data.get("question"), arguments, event)


def _of_internal_step(event: Event, data: dict[str, Any]) -> Phrase:
    who, (subject, _, what) = named(event.who), event.kind.partition(".")
    known = {
        "action.proposed": say("{who} proposed a call.", who=who),
        "action.approved": say("It was approved."),
        "action.executing": say("It was sent."),
        "attempt.started": say("Attempt {number} was sent.", number=data.get("attempt", 1)),
        "item.succeeded": say("It took effect."),
        "order.released": say("Its turn came."),
        "order.versions": say("It went on from the versions that earlier steps returned."),
        "operation": say("The provider gave it the id {id}.", id=data.get("operation_id")),
        "resolution.claimed": say("{who} said that it did not happen.", who=who),
        "notice.sent": say("A message in {channel} was brought up to date.", channel=data.get("channel")),
    }
    if event.kind in known and event.payload is not None:
        return known[event.kind]
    return STATES[what] if subject == "action" else labelled(who, event.kind)


def _words(event: Event, data: dict[str, Any], action: ActionRow | None) -> Phrase | None:
    who, (subject, _, what) = named(event.who), event.kind.partition(".")
    if event.payload is None:
        return say("{who}: {kind}. The details have been erased.", who=who, kind=event.kind)
    if subject == "action":
        return _of_action(what, who, data, action)
    if subject == "question":
        return _of_question(what, who, data)
    if subject == "control":
        return _of_control(what, who, data)
    if subject == "check" and what in FOUND:
        return say("The provider was asked: {found}.", found=FOUND[what])
    if subject == "vote" and data.get("subject", "plan") != "plan":
        return say("{who} said that it did not happen.", who=who)
    if event.kind == "resolution.compensated" and "paths" in data:
        return say("{who} undid it.", who=who)
    if event.kind == "notice.sent" and data.get("update"):
        return None
    if subject == "notice" and data.get("person") and not data.get("update"):
        to = {"name": data["person"], "channel": data.get("channel")}
        if what == "failed":
            return say("A notice to {name} through {channel} failed.", **to)
        if what == "sent":
            return say("A notice went to {name} through {channel}.", **to)
    known = {
        "vote.approve": say("{who} approved it.", who=who),
        "vote.reject": say("{who} rejected it.", who=who),
        "vote.withdrawn": say("{who} took back their vote.", who=who),
        "vote.remarked": say("{who} gave a reason for the change.", who=who),
        "consent.given": say("Staff were asked."),
        "consent.withdrawn": say("It waits for {who} again, and not for staff.", who=who),
        "vote.lifted": say("{who} allowed it to be proposed again.", who=who),
        "break_glass.used": say("{who} broke the glass, and approved it alone.", who=who),
        "break_glass.reviewed": say("{who} reviewed the use of break-glass.", who=who),
        "attempt.no_effect": say("An attempt had no effect."),
        "item.failed": say("An item failed."),
        "item.stale": say("An item had changed, and was skipped."),
        "item.unknown": say("The outcome of an item is unknown."),
        "check.requested": say("{who} asked for another check.", who=who),
        "check.unavailable": say("The check could not run."),
        "receipt.late": say("A late receipt arrived."),
        "receipt.contradicts": say("A late receipt contradicts the record."),
        "resolution.acknowledged": say("{who} took note of the contradiction.", who=who),
        "resolution.accepted": say("{who} accepted it as it stands.", who=who),
        "resolution.completed": say("The rest has since been done."),
        "resolution.compensated": say("It has since been undone."),
        "resolution.undo_requested": say("{who} asked to undo it.", who=who),
        "resolution.claimed": None,
        "restore.in_doubt": say("A restore from a backup put it in doubt."),
        "note": say("{who} noted something done outside Signoff.", who=who),
        "grant.given": say("{who} gave a standing grant for {tool}.", who=who, tool=data.get("tool")),
        "freeze.held": say("It waits for a freeze that {by} set.", by=data.get("by")),
        "grant.revoked": say("{who} revoked a standing grant.", who=who),
        "task.child_started": say("The agent started the child task {task}.", task=data.get("child")),
        "task.resumed": say("A worker continued the task."),
        "task.handler_failed": say("The task's resume handler failed with {error}.", error=data.get("error")),
        "escalated": say("Nobody had decided, so it was escalated."),
        "notice.sent": say("A notice went out through {channel}.", channel=data.get("channel")),
        "notice.failed": say("A notice through {channel} failed.", channel=data.get("channel")),
        "order.released": None if action and action.sequence_id else say("Its turn came."),
        "order.versions": None,
        "observed": say("Observe mode let it through. People would have been asked."),
        "erased.action": say("Its details were erased, as the retention says."),
        "erased.task": say("{who} erased the task's details.", who=who),
        "refused": say("{who} was turned away.", who=who),
    }
    return known.get(event.kind, labelled(who, event.kind))


def _of_action(what: str, who: Phrase | str, data: dict[str, Any], action: ActionRow | None) -> Phrase | None:
    if action and action.sequence_id and what == "proposed" and data.get("link") == "recheck":
        return say("The step was planned again, since its turn had come.")
    if action and action.rides_along and what in ("proposed", "approved", "cancelled", "expired", "revoked"):
        return None  # Its sequence's event says so for all its steps.
    if action and action.is_sequence and what == "proposed" and not (action.purpose or data.get("link")):
        return say("{who} proposed a sequence.", who=who)
    if action and action.tier == "L0" and not action.is_sequence and what in ("proposed", "succeeded"):
        return say("A read, which needs no approval.") if what == "succeeded" else None
    if what == "proposed" and data.get("link") == "edit":
        return say("An edit made a new plan.")
    if what == "proposed" and data.get("link") == "narrow":
        return say("A new plan was made of what is left.")
    if what == "superseded":
        return say("{who} narrowed it.", who=who)
    if what == "proposed" and action and action.purpose:
        undoes = action.purpose == "compensation"
        return say("{who} asked to undo it.", who=who) if undoes else say("{who} asked for the rest.", who=who)
    if what == "proposed":
        return say("{who} proposed a call.", who=who)
    if what == "approved":
        return say("A standing grant approved it.") if "grant" in data else None
    return None if what == "rejected" else STATES[what]


def _of_question(what: str, who: Phrase | str, data: dict[str, Any]) -> Phrase | None:
    if what == "asked" and data["kind"] == "escalation":
        return say("{who} escalated to the role {role}.", who=who, role=data["to"])
    if what == "asked" and data["kind"] == "evidence":
        return say("{who} asked for more evidence.", who=who)
    if data.get("code") == "taken_over":
        return None
    return {
        "asked": say("{who} asked a question.", who=who),
        "answered": say("{who} answered.", who=who),
        "passed": say("{who} passed the escalation to the role {role}.", who=who, role=data.get("to")),
        "expired": say("A question expired with no answer."),
        "cancelled": say("A question was cancelled."),
    }.get(what)


def _of_control(what: str, who: Phrase | str, data: dict[str, Any]) -> Phrase:
    if what == "paused":
        return PAUSES.get(data.get("cause", ""), say("The task was paused."))
    if what == "closed":
        cancelled = data.get("cause") == "cancelled"
        return say("{who} cancelled the task.", who=who) if cancelled else say("{who} completed the task.", who=who)
    if what == "agent":
        return say("{who} gave the task back to its agent.", who=who)
    if what == "renewed":
        return say("{who} keeps control until {time}.", who=who, time=times.moment(data["until"]))
    if what == "draining":
        return say("{who} took over, while a call of the agent's was still in flight.", who=who)
    return say("{who} took over the task.", who=who) if "until" in data else say("Nothing is in flight any more.")


def _more(sheet: Sheet, event: Event, data: dict[str, Any]) -> Iterator[Line]:
    said = [data.get(name) for name in ("text", "answer", "reason", "note", "finding")]
    said.append(data.get("brief", {}).get("note"))
    ours = [data["message"]] if "message" in data else []
    if event.kind == "grant.given":
        yield from map(sheet.line, in_words(data.get("when", "true")))
    if event.kind.startswith("resolution."):
        said.append(data.get("evidence"))
    if data.get("code") == "by_agent":
        yield sheet.line(say("The reply (unverified):"), "quiet")
    if event.kind == "action.proposed" and data.get("note"):
        yield sheet.line(say("The model's note (unverified)"), "quiet")
    if isinstance(data.get("detail"), str) and event.kind not in ("control.paused", "action.rejected"):
        ours.append(data["detail"])
    if event.kind.startswith(("check.", "receipt.")):
        said.append(data.get("result") if data.get("result") != "null" else None)
    for text in said:
        if text is not None:
            yield from sheet.quote(as_text(text))
    for text in ours:
        yield from (replace(line, text=recorded(line.text)) for line in sheet.quote(as_text(text)))
