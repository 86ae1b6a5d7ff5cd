"""A button in chat becomes a vote by the person whom an admin has linked to that chat identity."""

from collections.abc import Mapping
from functools import partial

from signoff.engine.decisions import votes
from signoff.engine.queries import allowed_steps, consequences, snapshots
from signoff.engine.transaction import request_dedup
from signoff.engine.transaction.action_record import Loaded
from signoff.engine.transaction.context import Core
from signoff.model import bounds, canonical, times
from signoff.model.bounds import not_found
from signoff.model.errors import SignoffError
from signoff.model.phrase import Phrase, say
from signoff.model.records import ChannelRow, RequestRow
from signoff.notify import delivery, settings
from signoff.notify.message import PARTIAL, Chat, Click, Message
from signoff.store import notices as n
from signoff.views.caller import Caller
from signoff.views.cards.card import card


def _chat(core: Core, channel_id: str) -> tuple[ChannelRow, Chat]:
    with core.db.read() as session:
        row = session.get(ChannelRow, channel_id) if channel_id.isascii() and channel_id.isprintable() else None
    if row is None or row.kind not in settings.CHAT:
        raise not_found("channel", channel_id)
    chat = settings.sender(row.kind, settings.opened(core, row))
    assert isinstance(chat, Chat)
    return row, chat


def receive(core: Core, channel_id: str, body: bytes, headers: Mapping[str, str]) -> tuple[int, bytes]:
    return _chat(core, channel_id)[1].receive(body, headers, partial(take, core, channel_id))


def take(core: Core, channel_id: str, click: Click) -> str:
    channel, chat = _chat(core, channel_id)
    reader = delivery.reader_of(channel)
    try:
        return reader.say(_vote(core, channel, chat, click))
    except SignoffError as error:
        return reader.say(error)


def _admit(core: Core, channel: ChannelRow, chat: Chat, click: Click, loaded: Loaded) -> str:
    """The person who clicked. Each click counts once, so that one sent again cannot bring back a withdrawn vote."""
    shown = card(snapshots.action(core, loaded), now=times.moment(core.db.now()))
    whole = chat.shows_all(Message("", delivery.reader_of(channel), "", [], card=shown))
    with core.changing(loaded) as (change, loaded):
        row, name = loaded.row, f"click:{canonical.digest(f'{channel.id} {click.id}')}"
        if change.session.get(RequestRow, row.tenant, row.task_id, name):
            raise SignoffError("already_decided", say("This click has been counted already."))
        request_dedup.remember(change, name, None, row.id)
        user = bounds.name(click.user, "person's id")
        if (contact := change.session.one(n.CONTACTS_AT, channel_id=channel.id, address=user)) is None:
            why = say(
                "Your chat account is linked to nobody in Signoff. An admin can link it. Its id is {id}.", id=user
            )
            raise change.refuse(f"chat:{channel.name}/{user}", row, "not_eligible", why)
        if click.approves and not whole:
            raise change.refuse(f"person:{contact.person}", row, "not_in_chat", PARTIAL)
        return contact.person


def _vote(core: Core, channel: ChannelRow, chat: Chat, click: Click) -> Phrase:
    action_id, _, plan_hash = click.ticket.partition(" ")
    if (loaded := core.load(action_id)).row.tenant != channel.tenant:
        raise not_found("action", action_id)
    caller = Caller(channel.tenant, _admit(core, channel, chat, click, loaded), channel=f"{votes.CHAT}{channel.name}")
    if click.approves:
        loaded = votes.approve(core, caller, action_id, plan_hash)
    elif not click.reason.strip():
        raise SignoffError("reason_required", say("Write why not, and then press Reject again."))
    elif warning := _unwarned(core, loaded, caller):
        return say("{why} {last}", why=warning, last=say("Nothing is rejected yet. To go ahead, press Reject again."))
    else:
        rejected = votes.reject(core, caller, action_id, click.reason, plan_hash)
        return consequences.after_rejection(paused=consequences.has_paused(core, rejected.row))
    if loaded.row.state == "awaiting_approval":
        with core.db.write() as session:
            session.run(n.REDRAW, action=action_id, now=session.now())
    return consequences.after_approval(loaded)


def _unwarned(core: Core, loaded: Loaded, caller: Caller) -> Phrase | None:
    """That a rejection would pause the task, unless this person has been told. The card may be older than that fact."""
    warning, name = (
        consequences.of_rejection(core, loaded.row),
        f"warned:{canonical.digest(f'{loaded.row.id} {caller.name}')}",
    )
    if warning is None or "reject" not in allowed_steps.on_plan(core, loaded, caller.name):
        return None
    with core.changing(loaded) as (change, loaded):
        if change.session.get(RequestRow, loaded.row.tenant, loaded.row.task_id, name):
            return None
        request_dedup.remember(change, name, None, loaded.row.id)
    return warning
