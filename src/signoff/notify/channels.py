"""Adding, testing and removing the places to which notices go."""

import base64
import json
import secrets
from collections.abc import Iterable, Mapping
from dataclasses import asdict, replace

from signoff.engine.identity import admins, known_names
from signoff.engine.identity.roles import checked as checked_roles
from signoff.engine.queries import read_access
from signoff.engine.transaction.change import Change, author
from signoff.engine.transaction.context import Core
from signoff.engine.transaction.roles_now import enrolled
from signoff.model import bounds, times
from signoff.model.bounds import not_found
from signoff.model.errors import SignoffError
from signoff.model.names import ByName
from signoff.model.phrase import say
from signoff.model.records import ChannelRow, ContactRow
from signoff.model.short_text import clip
from signoff.notify import delivery, settings
from signoff.notify.message import Message
from signoff.notify.settings import Routing, invalid
from signoff.operations.channels import Channels
from signoff.operations.declaration import serves
from signoff.runtime.ids import new_id
from signoff.store import notices as n
from signoff.store.session import Session
from signoff.views.administration import Channel
from signoff.views.caller import Caller

_CHANGING = say("change channels")
_PROBLEMS_SHOWN = 3


def _public(core: Core, session: Session, row: ChannelRow) -> Channel:
    routing = Routing.of(row)
    unreached = {
        each.person: str(each.problem) for each in session.all(n.UNREACHED, channel_id=row.id, tenant=row.tenant)
    }
    problems = [*filter(None, [row.problem]), *(f"{person}: {why}" for person, why in unreached.items())]
    more = f" (and {len(problems) - _PROBLEMS_SHOWN} more)" if len(problems) > _PROBLEMS_SHOWN else ""
    return Channel(
        *(row.name, row.tenant, row.kind, tuple(routing.topics), tuple(routing.tiers), tuple(routing.roles)),
        language=routing.language,
        destination=row.destination or settings.destination(row.kind, settings.opened(core, row)),
        shared=settings.is_shared(core, row),
        people={each.person: each.address for each in session.all(n.CONTACTS, channel_id=row.id)},
        callback_url=core.link("chat", row.id) if row.kind in settings.CHAT else None,
        sent_at=times.moment(row.sent_at) if row.sent_at else None,
        waiting=session.one(n.WAITING, channel_id=row.id) or 0,
        problem="; ".join(problems[:_PROBLEMS_SHOWN]) + more or None,
        own_problem=row.problem,
        unreached=unreached,
        disabled=bool(row.disabled),
    )


def _named(session: Session, name: str, tenant: str) -> ChannelRow:
    for row in session.all(n.CHANNELS, tenant=bounds.name(tenant, "tenant")):
        if row.name == name:
            return row
    raise not_found("channel", name)


@serves(Channels.add)
def add(
    core: Core,
    caller: Caller,
    name: str,
    webhook: str | None,
    apprise: str | None,
    slack: Mapping[str, str] | None,
    feishu: Mapping[str, str] | None,
    topics: Iterable[str],
    tiers: Iterable[str],
    roles: Iterable[str],
    language: str,
    zone: str | None,
) -> Channel:
    admins.require(core, caller, _CHANGING)
    secret = f"whsec_{base64.b64encode(secrets.token_bytes(32)).decode()}"
    kinds = {"webhook": webhook and {"url": webhook, "secret": secret}, "apprise": apprise and {"url": apprise}}
    chosen = [(kind, each) for kind, each in {**kinds, "slack": slack, "feishu": feishu}.items() if each]
    if len(chosen) != 1:
        raise invalid(say("Give exactly one of webhook, apprise, slack and feishu."))
    if len(bounds.name(name, "name")) > 60:
        raise invalid(say("A channel's name has at most 60 characters."))
    kind, routing = chosen[0][0], Routing.given(topics, tiers, roles, language, zone)
    known_names.check_tenant(core, caller.tenant, may_be_new=True)
    settings.sender(kind, given := settings.checked(kind, chosen[0][1]))
    destination = settings.destination(kind, given)
    with admins.changing(core, caller, _CHANGING) as change:
        if any(row.name == name for row in change.session.all(n.CHANNELS, tenant=caller.tenant)):
            raise SignoffError("channel_exists", say("There is a channel named {name} already.", name=name))
        routing = replace(routing, roles=checked_roles(core, change.session, caller.tenant, routing.roles))
        sealed = core.keys.seal(json.dumps(given), id := new_id("chn"))
        row = ChannelRow(id, caller.tenant, name, kind, sealed, json.dumps(asdict(routing)), change.now)
        row.destination = destination
        change.session.insert(row)
        change.event("channel.added", author(caller.name), channel=name, of=kind, routing=asdict(routing))
        return replace(_public(core, change.session, row), secret=secret if kind == "webhook" else None)


@serves(Channels.link)
def link(core: Core, caller: Caller, name: str, person: str, address: str | None) -> Channel:
    admins.require(core, caller, _CHANGING)
    with core.db.read() as session:
        row = _named(session, name, caller.tenant)
    if address is not None:
        address = bounds.name(address.strip(), "address")
        settings.sender(row.kind, settings.opened(core, row)).check_address(address)
    with admins.changing(core, caller, _CHANGING) as change:
        _link(change, _named(change.session, name, caller.tenant), person, address)
        change.event("channel.linked", author(caller.name), channel=name, person=person, address=address)
        return _public(core, change.session, row)


def _link(change: Change, row: ChannelRow, person: str, address: str | None) -> None:
    session = change.session
    if (found := enrolled(session, row.tenant, person)) is None:
        raise not_found("person", person)
    person = found.id
    if address is None:
        session.run(n.DROP_CONTACT, channel_id=row.id, person=person)
        return
    other = session.one(n.CONTACTS_AT, channel_id=row.id, address=address)
    if other and other.person != person and row.kind in settings.CHAT:
        raise SignoffError("address_taken", say("That chat account is linked to {name}.", name=other.person))
    if (contact := session.get(ContactRow, row.id, person)) is None:
        session.insert(ContactRow(row.id, person, address))
    elif contact.address != address:
        session.update(contact, address=address, problem=None)
        session.run(n.RETRY_NOW, channel=row.id, whose=person, now=change.now)


def _tested(
    session: Session, row: ChannelRow, person: str | None, by: str | None, *, shared: bool
) -> ContactRow | None:
    """On a channel with no address of its own, a test goes to whoever asks, or to the only linked person."""
    if shared and not person:
        return None
    linked = ByName({each.person: each for each in session.all(n.CONTACTS, channel_id=row.id)})
    if not linked:
        raise invalid(say("Nobody is linked to this channel. Link a person, then test it."))
    if contact := linked.get(person or by or ""):
        return contact
    if not person and len(linked) == 1:
        return next(iter(linked.values()))
    why = say("Name a person who is linked to this channel: {people}.", people=clip(", ".join(linked), 200))
    raise invalid(why)


@serves(Channels.test)
def test(core: Core, caller: Caller, name: str, person: str | None) -> Channel:
    admins.require(core, caller, _CHANGING)
    with core.db.read() as session:
        row = _named(session, name, caller.tenant)
        given = settings.opened(core, row)
        contact = _tested(session, row, person, caller.name, shared=settings.is_shared(core, row))
    person, reader, failure = contact.person if contact else None, delivery.reader_of(row), None
    title, line = reader.say(say("A test from Signoff")), reader.say(say("This channel works."))
    data = {"type": "test", "timestamp": times.iso(core.db.now()), "data": {"topic": "test", "title": title}}
    try:
        message = Message(new_id("msg"), reader, title, [line], core.url, data=data)
        settings.sender(row.kind, given).send(message, contact.address if contact else None)
    except Exception as error:
        failure = delivery.as_failure(error, given)
    delivery.note_health(core, row.id, failure, person)
    with admins.changing(core, caller, None) as change:
        kind, detail = ("notice.failed", str(failure)) if failure else ("notice.sent", None)
        change.event(kind, author(caller.name), channel=name, topic="test", person=person, detail=detail)
        if not failure:  # What failed to go there need not wait for its next try.
            change.session.run(n.CATCH_UP, of=caller.tenant, now=change.now)
            change.session.run(n.RETRY_NOW, channel=row.id, whose=person or "", now=change.now)
        tested = _public(core, change.session, _named(change.session, name, caller.tenant))
    if failure:
        raise SignoffError("delivery_failed", say("The test did not arrive: {why}", why=str(failure)))
    return tested


@serves(Channels.remove)
def remove(core: Core, caller: Caller, name: str) -> None:
    with admins.changing(core, caller, _CHANGING) as change:
        row = _named(change.session, name, caller.tenant)
        change.session.lock(ChannelRow, row.id)
        for statement in n.DROP_CHANNEL:
            change.session.run(statement, channel_id=row.id)
        change.event("channel.removed", author(caller.name), channel=name)


@serves(Channels.list, cursor=lambda channel: channel.name)
def listed(core: Core, caller: Caller) -> tuple[Channel, ...]:
    read_access.require(core, caller, "channels")
    with core.db.read() as session:
        rows = session.all(n.CHANNELS, tenant=bounds.name(caller.tenant, "tenant"))
        return tuple(_public(core, session, row) for row in rows)
