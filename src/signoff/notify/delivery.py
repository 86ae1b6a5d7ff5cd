"""Send what is due on one channel. A notice is sent at least once, and never changes a decision."""

import json
import logging
from dataclasses import replace

from signoff.engine.transaction.change import SYSTEM
from signoff.engine.transaction.context import Core
from signoff.model.records import ActionRow, ChannelRow, ContactRow, DeliveryRow, PersonRow
from signoff.notify import compose, settings
from signoff.notify.compose import Draft
from signoff.notify.message import TIMEOUT, Chat, Failure
from signoff.notify.settings import Routing
from signoff.store import notices as n
from signoff.store.session import Session
from signoff.views.cards.reader import Reader

log = logging.getLogger("signoff")

#: The pause after each failure. After the last, it is given up.
BACKOFF = (5, 30, 120, 300, 1800, 7200, 18000, 36000)
#: If its worker dies, a delivery is due again after this long.
LEASE = 4 * TIMEOUT
#: This many notices go to one address one by one in a minute. More are gathered into one message.
BURST, WINDOW = 3, 60.0


def reader_of(channel: ChannelRow) -> Reader:
    routing = Routing.of(channel)
    return Reader.choose(routing.language, zone=routing.zone)


def _claim(core: Core, channel_id: str) -> tuple[ChannelRow, list[DeliveryRow]] | None:
    """The deliveries of the next message. There may be none, if the rate limit postponed all that was due."""
    with core.db.write() as session:
        channel = session.lock(ChannelRow, channel_id)
        now = session.now()
        if channel is None or channel.disabled or not (due := session.all(n.DUE, channel_id=channel_id, now=now)):
            return None
        # A new notice goes before the update of a card.
        first = min(due, key=lambda each: (each.copy is not None, not each.urgent))
        chosen, until = [first], now + LEASE
        if channel.kind != "webhook" and first.copy is None:
            to = {"channel_id": channel_id, "whose": first.person or "", "urgent": bool(first.urgent)}
            group = session.all(n.DUE_TOGETHER, now=now, **to)
            sent = session.all(n.SENT_SINCE, channel_id=channel_id, since=now - WINDOW)
            recent = [
                each.sent_at or now for each in sent if (each.person, each.urgent) == (first.person, first.urgent)
            ]
            if len(recent) >= BURST:
                for each in group:
                    session.update(each, due_at=sorted(recent)[-BURST] + WINDOW)
                return channel, []
            chosen = group if len(recent) + len(group) > BURST else chosen
        for each in chosen:
            session.update(each, due_at=until)
        return channel, chosen


def _address(session: Session, channel: ChannelRow, person: str) -> str | None:
    enrolled, contact = session.get(PersonRow, channel.tenant, person), session.get(ContactRow, channel.id, person)
    return contact.address if contact and enrolled and not enrolled.disabled else None


def _draft(core: Core, channel: ChannelRow, delivery: DeliveryRow) -> tuple[Draft | None, str | None]:
    """A notice that is no longer needed is dropped, unless it goes to a webhook or updates a card."""
    with core.db.read() as session:
        address = _address(session, channel, delivery.person) if delivery.person else None
        draft = compose.compose(core, session, delivery, reader_of(channel))
        if draft is None or (delivery.person and not address):
            return None, None
        if delivery.urgent and not delivery.person and draft.is_current:
            linked = filter(None, (_address(session, channel, each) for each in json.loads(delivery.people)))
            draft = replace(draft, message=replace(draft.message, mentions=list(linked)))
    return draft if draft.is_current or delivery.copy or channel.kind == "webhook" else None, address


def send_next(core: Core, channel_id: str) -> bool:
    """False if nothing was due."""
    if (claimed := _claim(core, channel_id)) is None:
        return False
    channel, drafts, address = claimed[0], list[tuple[DeliveryRow, Draft]](), None
    for delivery in claimed[1]:
        draft, found = _draft(core, channel, delivery)
        address = address or found
        if draft:
            drafts.append((delivery, draft))
        else:
            with core.db.write() as session:
                session.update(delivery, due_at=None)
    if not drafts:
        return True
    given, copy, failure = settings.opened(core, channel), drafts[0][0].copy, None
    messages = [draft.message for _, draft in drafts]
    message = messages[0] if len(messages) == 1 else compose.digest(core, messages)
    try:
        sender = settings.sender(channel.kind, given)
        if copy and isinstance(sender, Chat):
            sender.redraw(copy, message)
        else:
            copy = sender.send(message, address)
    except Exception as error:
        failure = as_failure(error, given)
        log.warning("A notice through %s failed: %s", channel.name, failure)
    for delivery, draft in drafts:
        _record(core, channel, delivery, draft, copy if message.card else None, failure)
    note_health(core, channel.id, failure, drafts[0][0].person)
    return True


def as_failure(error: Exception, given: dict[str, str]) -> Failure:
    if isinstance(error, Failure):
        why = settings.without_secrets(str(error), {} if error.clean else given)
        return Failure(why, retry_after=error.retry_after, gone=error.gone)
    return Failure(settings.without_secrets(f"{type(error).__name__}: {error}", given))


def _record(
    core: Core, channel: ChannelRow, seen: DeliveryRow, draft: Draft, copy: str | None, failure: Failure | None
) -> None:
    with core.changing_stored_task(seen.tenant, seen.task_id) as change:
        session, now = change.session, change.now
        if (delivery := session.lock(DeliveryRow, seen.id)) is None:  # Its channel has been removed.
            delivery = seen
        action = session.get(ActionRow, seen.action_id) if seen.action_id else None
        facts = {"channel": channel.name, "topic": seen.topic, "person": seen.person, "people": json.loads(seen.people)}
        facts |= {"delivery": seen.id, "update": True if seen.copy else None}
        if failure:
            last = failure.gone or delivery.failures >= len(BACKOFF)
            again = None if last else now + max(BACKOFF[delivery.failures], failure.retry_after)
            session.update(delivery, due_at=again, failures=delivery.failures + 1, problem=str(failure))
            change.event("notice.failed", SYSTEM, action, detail=str(failure), again_at=again, **facts)
            return
        # The request may have ended while its card was on the way, and so before there was a copy to redraw.
        outdated = copy and action and compose.card_state_now(session, action.id) != draft.card_state
        sent_at = delivery.sent_at or now
        session.update(delivery, due_at=now if outdated else None, failures=0, problem=None, sent_at=sent_at, copy=copy)
        change.event("notice.sent", SYSTEM, action, **facts)


def note_health(core: Core, channel_id: str, failure: Failure | None, person: str | None = None) -> None:
    """Each address keeps its own problem, so that reaching one person hides no failure to reach another."""
    with core.db.write() as session:
        if (channel := session.lock(ChannelRow, channel_id)) is None:
            return
        problem = str(failure) if failure else None
        if person is None:
            gone = failure is not None and (failure.gone or bool(channel.disabled))
            session.update(channel, problem=problem, disabled=gone)
        elif contact := session.get(ContactRow, channel_id, person):
            session.update(contact, problem=problem)
        if failure is None:
            session.update(channel, sent_at=session.now())
            if person and channel.problem and not settings.is_shared(core, channel):
                session.update(channel, problem=None)
