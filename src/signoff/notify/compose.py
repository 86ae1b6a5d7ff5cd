"""The text of a notice. It is built when the notice is sent, from the card and the state at that time."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from signoff.engine.guards import frozen
from signoff.engine.queries import snapshots
from signoff.engine.queries.read_access import Sight
from signoff.engine.transaction.action_record import Loaded, load
from signoff.engine.transaction.context import Core
from signoff.engine.transaction.roles_now import Standing
from signoff.model import times
from signoff.model.phrase import Phrase, say
from signoff.model.records import ActionRow, DeliveryRow, Event, QuestionRow, TaskRow
from signoff.notify.message import Message
from signoff.notify.routing import voted_on
from signoff.notify.staff import Staff
from signoff.store import queries as q
from signoff.store.session import Session
from signoff.views.action import Action
from signoff.views.caller import Caller
from signoff.views.cards import outcome, timeline
from signoff.views.cards.card import Card, card
from signoff.views.cards.outcome import STATES
from signoff.views.cards.reader import Reader
from signoff.views.cards.sheet import Row, Sheet, labelled

#: These are drawn as the request's card, and again when it ends.
CARDS = ("request", "overdue")
_HEADLINES = {
    "request": say("Approval needed"),
    "overdue": say("Still waiting for approval"),
    "expired": say("Expired with no decision"),
    "question": say("A question for you"),
    "recovery": say("An outcome needs a person"),
    "paused": say("A task is paused"),
    "break_glass": say("Approved alone, in an emergency"),
    "receipt": say("Done for you"),
}
_TITLE_LENGTH = 140
_DIGEST_LINES = 10
_ROWS = ("sequence", "after", "stands_out", "amount", "count", "undo", "separately", "actor", "deadline")
_ACTION_DATA = ("id", "state", "code", "tool", "tier", "summary", "actor", "plan_hash", "url", "next_id")
_STEP_DATA = ("id", "state", "code", "tool", "tier", "summary")


@dataclass(frozen=True)
class Draft:
    message: Message
    #: False once what it asks for is no longer needed.
    is_current: bool
    #: Changes when a card has to be drawn again.
    card_state: object = None


@dataclass
class _Subject:
    """What a notice is about: a question, an action, a freeze or a task."""

    headline: Phrase | None
    about: Phrase
    url: str | None
    lines: list[Phrase]
    is_current: bool
    #: For a webhook.
    data: dict[str, Any] = field(default_factory=dict)
    gist: str | None = None
    card_state: object = None
    card: Card | None = None
    decidable: bool = False


def card_state_now(session: Session, action_id: str) -> object:
    return _card_state(load(session, action_id))


def _card_state(loaded: Loaded) -> object:
    return loaded.row.state, loaded.approvers(), frozen.holding(loaded.row, loaded.freezes)


def _short(text: str) -> str:
    return text if len(text) <= _TITLE_LENGTH else f"{text[: _TITLE_LENGTH - 1]}…"


def compose(core: Core, session: Session, delivery: DeliveryRow, reader: Reader) -> Draft | None:
    """None if what it was about has been erased."""
    event = session.get(Event, delivery.tenant, delivery.task_id, delivery.seq)
    if event is None or event.payload is None:
        return None
    payload, topic = json.loads(event.payload), delivery.topic
    if question := session.get(QuestionRow, payload["question"]) if event.kind.startswith("question.") else None:
        subject = _of_question(core, question, topic)
    elif event.action_id:
        subject = _of_action(core, session, delivery, event, load(session, event.action_id))
    elif topic == "freeze":
        subject = _of_freeze(core, event.kind, payload)
    else:
        subject = _of_task(core, session, event, topic, payload.get("cause", ""))

    about, url, urgent = subject.about, subject.url, bool(delivery.urgent)
    title = reader.say(labelled(subject.headline, about) if subject.headline else about)
    words = [reader.say(line) for line in ([about] if len(title) > _TITLE_LENGTH else []) + subject.lines]
    data = {"topic": topic, "urgent": urgent, "to": json.loads(delivery.people), "tenant": event.tenant}
    data |= {"task_id": event.task_id or None, **subject.data, "title": title, "text": words, "url": url}
    body = {"type": event.kind, "timestamp": times.iso(event.at), "data": data}
    telling = reader.say(_safe(subject.gist)) if subject.gist else ""
    told = [telling, *words] if telling else words  # A webhook gets no arguments.
    message = Message(delivery.id, reader, _short(title), told, url, urgent, subject.card, subject.decidable)
    return Draft(replace(message, data=body, telling=telling), subject.is_current, subject.card_state)


def _safe(text: Phrase | str) -> Phrase:
    return Sheet(full=False).line(text).text


def _of_question(core: Core, question: QuestionRow, topic: str) -> _Subject:
    headline = say("An escalation to {role}", role=question.to_role) if question.to_role else _HEADLINES.get(topic)
    url = core.link("questions", question.id)
    asked = _safe(say("{actor}, in the task {task}", actor=question.actor, task=question.task_id))
    data = {"question": {"id": question.id, "kind": question.kind, "state": question.state, "url": url}}
    return _Subject(headline, _safe(question.text), url, [asked], question.state == "open", data)


def _of_freeze(core: Core, kind: str, payload: dict[str, Any]) -> _Subject:
    headline = say("Calls are frozen") if kind == "freeze.set" else say("The freeze is lifted.")
    about = _safe(payload.get("tool") or payload.get("agent") or say("All writes"))
    lines = [_safe(payload["reason"])] if "reason" in payload else []
    return _Subject(headline, about, core.link("admin", "freeze"), lines, is_current=True)


def _of_task(core: Core, session: Session, event: Event, topic: str, cause: str) -> _Subject:
    task = session.get(TaskRow, event.tenant, event.task_id)
    about, url = _safe((task and task.goal) or event.task_id), core.task_link(event.task_id)
    is_current = topic != "paused" or (task is not None and task.control == "paused")
    return _Subject(_HEADLINES.get(topic), about, url, list(filter(None, [timeline.PAUSES.get(cause)])), is_current)


def _of_action(core: Core, session: Session, delivery: DeliveryRow, event: Event, loaded: Loaded) -> _Subject:
    if delivery.person:
        loaded = Sight(core, session, Caller(event.tenant, delivery.person)).shown(loaded)
    action, now, topic = snapshots.action(core, loaded), times.moment(session.now()), delivery.topic
    shown = card(action, now=now)
    rows = (row for row in (*shown.plan, *shown.decision) if row.name in _ROWS and row.lines[0].kind != "quiet")
    lines = [*(labelled(row.label, text) for row in rows for text in _main(row)), *_steps(shown)]
    lines += [_safe(action._detail)] if action._detail else []
    lines += shown.warnings
    if topic == "break_glass":
        reason = event.data["reason"]
        lines.insert(0, _safe(say("{by} said: {reason}", by=outcome.named(event.who), reason=reason)))
    page = {"recovery": "recovery", "break_glass": "reviews"}.get(topic)
    headline, url = _HEADLINES.get(topic) or STATES[action.state], core.link(page, action.id) if page else action.url
    is_current = topic != "recovery" or loaded.row.attention is not None
    subject = _Subject(headline, shown.title, url, lines, is_current, {"action": _action_data(action)})
    subject.gist, subject.card_state = loaded.row.gist, _card_state(loaded)
    if topic not in CARDS:
        return subject
    if action.state != "awaiting_approval" or action.expires_at is None or action.expires_at <= now:
        return replace(subject, headline=shown.status, is_current=False, card=shown)

    # A card is for one stage of a request: the actor's, or that of staff.
    terms, decides = loaded.row.terms, _may_decide(session, delivery, loaded.row)
    in_turn = not terms.actor or terms.waits_for_actor == (event.kind == "action.awaiting_approval")
    lines[:0] = _who_decides(session, delivery, loaded.row, decides=decides, in_turn=in_turn)
    acts = decides or delivery.person == action.actor  # An actor who cannot approve can still withdraw.
    in_chat = core.policy(session, loaded.row).chat_may_decide(action.tier) and not shown.dangerous
    return replace(subject, is_current=in_turn, card=shown, decidable=acts and in_chat)


def _who_decides(
    session: Session, delivery: DeliveryRow, row: ActionRow, *, decides: bool, in_turn: bool
) -> Iterator[Phrase]:
    if row.terms.waits_for_actor and not in_turn:
        yield say("{who} took back their yes. Staff need do nothing for now.", who=row.terms.actor)
    elif not decides and (delivery.person or not row.terms.waits_for_actor):
        yield say("This is for your information. You cannot approve it.")
    if not (decides and delivery.person) and (seats := _deserted(session, row)):
        yield say("Nobody with the role {roles} is present to approve it.", roles=", ".join(seats))
    if delivery.topic == "overdue" or not decides:
        yield say("It needs approval from {who}.", who=row.terms.who())


def _main(row: Row) -> list[Phrase]:
    """A sequence has a total for each currency."""
    return [line.text for line in row.lines[: None if row.name == "amount" else 1]]


def _steps(shown: Card) -> list[Phrase]:
    steps = [labelled(row.label, row.lines[0].text) for row in shown.plan if row.action_id]
    rest = len(steps) - _DIGEST_LINES
    return [*steps[:_DIGEST_LINES], say("and {count} more", count=rest)] if rest > 0 else steps


def _deserted(session: Session, row: ActionRow) -> list[str]:
    """Where no one is enrolled for a seat, the request says so itself."""
    if row.code == "seats_unfillable":
        return []
    return Staff(session.all(q.PEOPLE, tenant=row.tenant), session.now()).deserted(row, voted_on(session, row))


def _may_decide(session: Session, delivery: DeliveryRow, row: ActionRow) -> bool:
    """Whether the recipient may vote. For a shared address that is whether staff may, since anyone may read it."""
    if delivery.person is None:
        return not row.terms.waits_for_actor
    return Standing.of(session, row.tenant, delivery.person).may_vote(delivery.person, row)


def _action_data(action: Action) -> dict[str, Any]:
    """No arguments: whoever needs them asks the API, with a token."""
    until = action.expires_at and times.iso(action.expires_at.timestamp())
    data = {name: getattr(action, name) for name in _ACTION_DATA} | {"expires_at": until}
    if action.steps:
        data["steps"] = [{name: getattr(step, name) for name in _STEP_DATA} for step in action.steps]
    return data | ({"sequence_id": action.sequence_id, "step": action.step} if action.sequence_id else {})


def digest(core: Core, messages: list[Message]) -> Message:
    first = messages[0]
    lines = [f"• {each.title} {_short(each.telling)}".rstrip() for each in messages[:_DIGEST_LINES]]
    if (rest := len(messages) - _DIGEST_LINES) > 0:
        lines.append(first.say(say("and {count} more", count=rest)))
    title = first.say(say("{count} notices from Signoff", count=len(messages)))
    mentions = sorted({address for each in messages for address in each.mentions})
    return Message(first.id, first.reader, title, lines, core.url, first.urgent, mentions=mentions)
