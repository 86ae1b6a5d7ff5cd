"""The text of a notice. It is built when the notice is sent, from the card and the state at that time."""

import json
from dataclasses import dataclass, replace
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
from signoff.views.cards.sheet import Row, Sheet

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
    sheet, payload, topic = Sheet(full=False), json.loads(event.payload), delivery.topic
    data: dict[str, Any] = {"topic": topic, "urgent": bool(delivery.urgent), "to": json.loads(delivery.people)}
    data |= {"tenant": event.tenant, "task_id": event.task_id or None}
    headline, lines, extra = _HEADLINES.get(topic), list[Phrase](), dict[str, Any]()
    card_state: object = None
    telling = ""
    if question := session.get(QuestionRow, payload["question"]) if event.kind.startswith("question.") else None:
        about, url = sheet.line(question.text).text, core.link("questions", question.id)
        current = question.state == "open"
        data["question"] = {"id": question.id, "kind": question.kind, "state": question.state, "url": url}
        headline = say("An escalation to {role}", role=question.to_role) if question.to_role else headline
        lines.append(sheet.line(say("{actor}, in the task {task}", actor=question.actor, task=event.task_id)).text)
    elif event.action_id:
        loaded = load(session, event.action_id)
        if delivery.person:
            loaded = Sight(core, session, Caller(event.tenant, delivery.person)).shown(loaded)
        action, now = snapshots.action(core, loaded), times.moment(session.now())
        shown, card_state = card(action, now=now), _card_state(loaded)
        waits = action.state == "awaiting_approval" and action.expires_at is not None and now < action.expires_at
        about, url = shown.title, action.url
        telling = reader.say(sheet.line(loaded.row.gist).text) if loaded.row.gist else ""
        terms = loaded.row.terms
        # A card is for one stage of a request: the actor's, or that of staff.
        in_turn = not terms.actor or terms.waits_for_actor == (event.kind == "action.awaiting_approval")
        current = waits and in_turn if topic in CARDS else topic != "recovery" or loaded.row.attention is not None
        headline = shown.status if topic in CARDS and not waits else headline or STATES[action.state]
        data["action"] = _action_data(action)
        rows = (row for row in (*shown.plan, *shown.decision) if row.name in _ROWS and row.lines[0].kind != "quiet")
        lines += [say("{name}: {value}", name=row.label, value=text) for row in rows for text in _main(row)]
        lines += _steps(shown)
        lines += [sheet.line(action._detail).text] if action._detail else []
        lines += shown.warnings
        if topic == "break_glass":
            why = say("{by} said: {reason}", by=outcome.named(event.who), reason=payload["reason"])
            lines.insert(0, sheet.line(why).text)
        if page := {"recovery": "recovery", "break_glass": "reviews"}.get(topic):
            url = core.link(page, action.id)
        if topic in CARDS:
            decides = waits and _may_decide(session, delivery, loaded.row)
            if waits and (topic == "overdue" or not decides):
                lines.insert(0, say("It needs approval from {who}.", who=loaded.row.terms.who()))
            if waits and not (decides and delivery.person) and (seats := _deserted(session, loaded.row)):
                lines.insert(0, say("Nobody with the role {roles} is present to approve it.", roles=", ".join(seats)))
            if waits and terms.waits_for_actor and not in_turn:
                lines.insert(0, say("{who} took back their yes. Staff need do nothing for now.", who=terms.actor))
            elif waits and not decides and (delivery.person or not terms.waits_for_actor):
                lines.insert(0, say("This is for your information. You cannot approve it."))
            # An actor who cannot approve can still withdraw.
            acts = decides or (waits and delivery.person == action.actor)
            in_chat = core.policy(session, loaded.row).chat_may_decide(action.tier) and not shown.dangerous
            extra = {"card": shown, "decidable": acts and in_chat}
    elif topic == "freeze":
        headline = say("Calls are frozen") if event.kind == "freeze.set" else say("The freeze is lifted.")
        about = sheet.line(payload.get("tool") or payload.get("agent") or say("All writes")).text
        url, current = core.link("admin", "freeze"), True
        lines += [sheet.line(payload["reason"]).text] if "reason" in payload else []
    else:
        task = session.get(TaskRow, event.tenant, event.task_id)
        about, url = sheet.line((task and task.goal) or event.task_id).text, core.task_link(event.task_id)
        current = topic != "paused" or (task is not None and task.control == "paused")
        lines += filter(None, [timeline.PAUSES.get(payload.get("cause", ""))])
    title = reader.say(say("{name}: {value}", name=headline, value=about) if headline else about)
    words = [reader.say(line) for line in ([about] if len(title) > _TITLE_LENGTH else []) + lines]
    data |= {"title": title, "text": words, "url": url}
    body = {"type": event.kind, "timestamp": times.iso(event.at), "data": data}
    told = [telling, *words] if telling else words  # A webhook gets no arguments.
    message = Message(delivery.id, reader, _short(title), told, url, bool(delivery.urgent), data=body, telling=telling)
    return Draft(replace(message, **extra), current, card_state)


def _main(row: Row) -> list[Phrase]:
    """A sequence has a total for each currency."""
    return [line.text for line in row.lines[: None if row.name == "amount" else 1]]


def _steps(shown: Card) -> list[Phrase]:
    steps = [say("{name}: {value}", name=row.label, value=row.lines[0].text) for row in shown.plan if row.action_id]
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
