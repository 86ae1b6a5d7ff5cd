"""A button in chat becomes a vote by the person whom an admin has linked to that chat identity."""

from collections.abc import Iterable, Mapping
from functools import partial

from signoff.engine.operations import for_records
from signoff.engine.queries import allowed_steps, consequences, snapshots
from signoff.engine.transaction import request_dedup
from signoff.engine.transaction.action_record import Loaded
from signoff.engine.transaction.context import Core
from signoff.model import bounds, canonical, times
from signoff.model.bounds import not_found
from signoff.model.errors import SignoffError
from signoff.model.phrase import Phrase, say
from signoff.model.records import ActionRow, ChannelRow, RequestRow
from signoff.notify import delivery, settings
from signoff.notify.apps import App
from signoff.notify.message import PARTIAL, Chat, Click, Message
from signoff.operations.actions import Actions
from signoff.store import notices as n
from signoff.views.caller import CHAT, Caller
from signoff.views.cards.card import card

_SIGNATURES = {"slack": "x-slack-signature", "feishu": "x-lark-signature"}


def apps(core: Core, rows: Iterable[ChannelRow]) -> list[App]:
    return [App(row, settings.opened(core, row)) for row in rows if row.kind in settings.CHAT]


def chat_of(app: App) -> Chat:
    chat = settings.sender(app.channel.kind, dict(app.settings))
    assert isinstance(chat, Chat)
    return chat


def receive(core: Core, channel_id: str, body: bytes, headers: Mapping[str, str]) -> tuple[int, bytes]:
    """An app has one callback address. If that address's channel is removed, the app's other channels take over."""
    with core.db.read() as session:
        row = session.get(ChannelRow, channel_id) if channel_id.isascii() and channel_id.isprintable() else None
        every = () if row else session.all(n.ALL_CHANNELS)
    rows = [row] if row else [each for each in every if _SIGNATURES.get(each.kind, "") in headers]
    for app in {app.callback_keys: app for app in apps(core, rows)}.values():
        status, answer = chat_of(app).receive(body, headers, partial(take, core, app, by_callback=True))
        if row or status == 200:
            return status, answer
    raise not_found("channel", channel_id)


def take(core: Core, heard: App, click: Click, *, by_callback: bool = False) -> str:
    """`heard` is the channel to which the service gave the click, and need not be the one that sent the card."""
    app, told = heard, say("This request is not known here. Is the chat app also used with another Signoff database?")
    try:
        loaded = core.load(click.ticket.partition(" ")[0])
        if sender := _sender(core, heard, click, loaded.row, by_callback=by_callback):
            app = sender
            told = _vote(core, app.channel, chat_of(app), click, loaded)
        text = delivery.reader_of(app.channel).say(told)
    except SignoffError as error:
        text = delivery.reader_of(app.channel).say(told if error.code == "not_found" else error)
    chat_of(app).tell(click, text)
    return text


def _sender(core: Core, heard: App, click: Click, action: ActionRow, *, by_callback: bool) -> App | None:
    """The channel that sent the clicked card. If that message is not on record, the likeliest of the app's channels."""
    ranked = []
    with core.db.read() as session:
        for app in apps(core, session.all(n.CHANNELS, tenant=action.tenant)):
            id = app.channel.id
            copies = session.all(n.COPIES, channel_id=id, action=action.id)
            if heard.vouches_for(app, by_callback=by_callback, posted=click.copy in copies):
                linked = session.one(n.CONTACTS_AT, channel_id=id, address=bounds.name(click.user, "person's id"))
                ranked.append(((click.copy in copies, bool(linked), bool(copies), id == heard.channel.id), app))
    return max(ranked, key=lambda each: each[0])[1] if ranked else None


def _admit(core: Core, channel: ChannelRow, chat: Chat, click: Click, loaded: Loaded) -> str:
    """The person who clicked. Each click counts once, so that one sent again cannot bring back a withdrawn vote."""
    shown = card(snapshots.action(core, loaded), now=times.moment(core.db.now()))
    whole = chat.shows_all(Message("", delivery.reader_of(channel), "", [], card=shown))
    with core.changing(loaded) as (change, loaded):
        row, name = loaded.row, f"click:{canonical.digest(f'{channel.kind} {click.id}')}"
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


def _vote(core: Core, channel: ChannelRow, chat: Chat, click: Click, loaded: Loaded) -> Phrase:
    action_id, _, plan_hash = click.ticket.partition(" ")
    caller = Caller(channel.tenant, _admit(core, channel, chat, click, loaded), channel=f"{CHAT}{channel.name}")
    if click.approves:
        loaded = for_records(core, caller, Actions.approve, id=action_id, plan_hash=plan_hash)
    elif not click.reason.strip() and not loaded.row.is_for(caller.name):
        raise SignoffError("reason_required", say("Write why not, and then press Reject again."))
    elif warning := _unwarned(core, loaded, caller):
        return say("{why} {last}", why=warning, last=say("Nothing is rejected yet. To go ahead, press Reject again."))
    else:
        rejected = for_records(core, caller, Actions.reject, id=action_id, reason=click.reason, plan_hash=plan_hash)
        return consequences.after_rejection(rejected.row, paused=consequences.has_paused(core, rejected.row))
    if loaded.row.state == "awaiting_approval":
        with core.db.write() as session:
            session.run(n.REDRAW, action=action_id, now=session.now())
    return consequences.after_approval(loaded)


def _unwarned(core: Core, loaded: Loaded, caller: Caller) -> Phrase | None:
    """That a rejection would pause the task, unless this person has been told. The card may be older than that fact."""
    warning = consequences.of_rejection(core, loaded.row, caller.name)
    name = f"warned:{canonical.digest(f'{loaded.row.id} {caller.name}')}"
    if warning is None or "reject" not in allowed_steps.on_plan(core, loaded, caller.name):
        return None
    with core.changing(loaded) as (change, loaded):
        if change.session.get(RequestRow, loaded.row.tenant, loaded.row.task_id, name):
            return None
        request_dedup.remember(change, name, None, loaded.row.id)
    return warning
