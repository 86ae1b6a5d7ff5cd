"""`gate.channels`: the places to which notices go."""

from __future__ import annotations

import base64
import json
import secrets
from collections.abc import Iterable, Mapping
from dataclasses import asdict, replace

from signoff.engine.identity import known_names
from signoff.engine.identity.roles import checked as checked_roles
from signoff.engine.transaction.change import Change, author
from signoff.engine.transaction.context import Core, administration
from signoff.engine.transaction.roles_now import enrolled
from signoff.model import bounds, times
from signoff.model.bounds import not_found
from signoff.model.errors import SignoffError
from signoff.model.names import DEFAULT_TENANT
from signoff.model.phrase import say
from signoff.model.records import ChannelRow, ContactRow
from signoff.notify import delivery, settings
from signoff.notify.message import Message
from signoff.notify.settings import Routing, invalid
from signoff.runtime.ids import new_id
from signoff.store import notices as n
from signoff.store.session import Session
from signoff.views.administration import Channel


class Channels:
    """Each change is an event in the tenant's administration chain; `by` names its author."""

    def __init__(self, core: Core) -> None:
        self._core = core

    def _public(self, session: Session, row: ChannelRow) -> Channel:
        routing = Routing.of(row)
        return Channel(
            *(row.name, row.tenant, row.kind, tuple(routing.topics), tuple(routing.tiers), tuple(routing.roles)),
            language=routing.language,
            people={each.person: each.address for each in session.all(n.CONTACTS, channel_id=row.id)},
            callback_url=self._core.link("chat", row.id) if row.kind in settings.CHAT else None,
            sent_at=times.moment(row.sent_at) if row.sent_at else None,
            waiting=session.one(n.WAITING, channel_id=row.id) or 0,
            problem=row.problem,
            disabled=bool(row.disabled),
        )

    def _named(self, session: Session, name: str, tenant: str) -> ChannelRow:
        for row in session.all(n.CHANNELS, tenant=bounds.name(tenant, "tenant")):
            if row.name == name:
                return row
        raise not_found("channel", name)

    def add(
        self,
        name: str,
        *,
        webhook: str | None = None,
        apprise: str | None = None,
        slack: Mapping[str, str] | None = None,
        feishu: Mapping[str, str] | None = None,
        topics: Iterable[str] = (),
        tiers: Iterable[str] = (),
        roles: Iterable[str] = (),
        language: str = "en",
        zone: str | None = None,
        tenant: str = DEFAULT_TENANT,
        by: str | None = None,
    ) -> Channel:
        """Give one of `webhook` and `apprise` as a URL, or `slack` or `feishu` as settings. They are encrypted."""
        secret = f"whsec_{base64.b64encode(secrets.token_bytes(32)).decode()}"
        kinds = {"webhook": webhook and {"url": webhook, "secret": secret}, "apprise": apprise and {"url": apprise}}
        chosen = [(kind, each) for kind, each in {**kinds, "slack": slack, "feishu": feishu}.items() if each]
        if len(chosen) != 1:
            raise invalid("Give exactly one of webhook, apprise, slack and feishu.")
        if len(bounds.name(name, "name")) > 60:
            raise invalid("A channel's name has at most 60 characters.")
        kind, routing = chosen[0][0], Routing.given(topics, tiers, roles, language, zone)
        known_names.check_tenant(self._core, tenant, may_be_new=True)
        settings.sender(kind, given := settings.checked(kind, chosen[0][1]))
        with self._core.changing_task(administration(bounds.name(tenant, "tenant"))) as change:
            if any(row.name == name for row in change.session.all(n.CHANNELS, tenant=tenant)):
                raise SignoffError("channel_exists", say("There is a channel named {name} already.", name=name))
            routing = replace(routing, roles=checked_roles(self._core, change.session, tenant, routing.roles))
            sealed = self._core.keys.seal(json.dumps(given), id := new_id("chn"))
            row = ChannelRow(id, tenant, name, kind, sealed, json.dumps(asdict(routing)), change.now)
            change.session.insert(row)
            change.event("channel.added", author(by), channel=name, of=kind, routing=asdict(routing))
            return replace(self._public(change.session, row), secret=secret if kind == "webhook" else None)

    def link(
        self, name: str, person: str, address: str | None, *, tenant: str = DEFAULT_TENANT, by: str | None = None
    ) -> Channel:
        """Say where an enrolled person is reached, and in chat who they are. None takes that away."""
        with self._core.db.read() as session:
            row = self._named(session, name, tenant)
        if address is not None:
            address = bounds.name(address.strip(), "address")
            settings.sender(row.kind, settings.opened(self._core, row)).check_address(address)
        with self._core.changing_task(administration(tenant)) as change:
            self._link(change, self._named(change.session, name, tenant), person, address)
            change.event("channel.linked", author(by), channel=name, person=person, address=address)
            return self._public(change.session, row)

    def _link(self, change: Change, row: ChannelRow, person: str, address: str | None) -> None:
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
        session.insert(ContactRow(row.id, person, address), replace=True)

    def test(
        self, name: str, person: str | None = None, *, tenant: str = DEFAULT_TENANT, by: str | None = None
    ) -> Channel:
        """Send a message now, to the channel's own address or a person's. Raises `delivery_failed`, saying why."""
        with self._core.db.read() as session:
            row = self._named(session, name, tenant)
            found = enrolled(session, tenant, person) if person else None
            contact = session.get(ContactRow, row.id, found.id) if found else None
        given, reader, failure = settings.opened(self._core, row), delivery.reader_of(row), None
        if contact is None and (person or not settings.is_shared(row.kind, given)):
            raise invalid("Name a person who is linked to this channel.")
        title, line = reader.say(say("A test from Signoff")), reader.say(say("This channel works."))
        data = {"type": "test", "timestamp": times.iso(self._core.db.now()), "data": {"topic": "test", "title": title}}
        try:
            message = Message(new_id("msg"), reader, title, [line], self._core.url, data=data)
            settings.sender(row.kind, given).send(message, contact.address if contact else None)
        except Exception as error:
            failure = delivery.as_failure(error, given)
        delivery.note_health(self._core, row.id, failure)
        with self._core.changing_task(administration(tenant)) as change:
            kind, detail = ("notice.failed", str(failure)) if failure else ("notice.sent", None)
            change.event(kind, author(by), channel=name, topic="test", person=person, detail=detail)
            tested = self._public(change.session, self._named(change.session, name, tenant))
        if failure:
            raise SignoffError("delivery_failed", say("The test did not arrive: {why}", why=str(failure)))
        return tested

    def remove(self, name: str, *, tenant: str = DEFAULT_TENANT, by: str | None = None) -> None:
        """Its unsent notices are dropped, and the buttons of its cards stop working."""
        with self._core.changing_task(administration(bounds.name(tenant, "tenant"))) as change:
            row = self._named(change.session, name, tenant)
            change.session.lock(ChannelRow, row.id)
            for statement in n.DROP_CHANNEL:
                change.session.run(statement, channel_id=row.id)
            change.event("channel.removed", author(by), channel=name)

    def list(self, *, tenant: str = DEFAULT_TENANT) -> tuple[Channel, ...]:
        with self._core.db.read() as session:
            rows = session.all(n.CHANNELS, tenant=bounds.name(tenant, "tenant"))
            return tuple(self._public(session, row) for row in rows)


def failing(core: Core, tenant: str) -> list[str]:
    with core.db.read() as session:
        return [row.name for row in session.all(n.CHANNELS, tenant=tenant) if row.problem]
