"""People and their roles, by tenant."""

from __future__ import annotations

import json
from collections.abc import Iterable, Sequence
from datetime import datetime

from signoff.engine.identity import admins, logins, tokens
from signoff.engine.identity import roles as typed_roles
from signoff.engine.transaction.change import Change, author
from signoff.engine.transaction.context import Core, administration
from signoff.engine.transaction.roles_now import enrolled, spellings
from signoff.model import bounds, times
from signoff.model.bounds import not_found
from signoff.model.errors import SignoffError
from signoff.model.names import DEFAULT_TENANT, fold, same
from signoff.model.phrase import say
from signoff.model.records import PersonRow
from signoff.store import queries as q
from signoff.views.administration import Person


def _public(row: PersonRow, now: float) -> Person:
    away = (times.moment(row.away_until or now), row.delegate) if row.is_away(now) else (None, None)
    return Person(row.id, row.tenant, row.roles, bool(row.disabled), row.duties(now), *away)


def _enrolled(change: Change, id: str) -> PersonRow:
    if (row := enrolled(change.session, change.task.tenant, id)) is None:
        raise not_found("person", id)
    return row


def _end_credentials(change: Change, id: str, who: str) -> None:
    tokens.withdraw_of(change, id, who, tokens.PERSONAL)
    tokens.withdraw_for_actor(change, id, who)


class People:
    """`gate.people`. Each change is an event in the tenant's administration chain; `by` names its author."""

    def __init__(self, core: Core) -> None:
        self._core = core

    def add(
        self, id: str, roles: Iterable[str] | str = (), *, tenant: str = DEFAULT_TENANT, by: str | None = None
    ) -> Person:
        """Enrol a person, or replace their roles under any spelling of their id. A disabled person stays disabled."""
        with self._core.changing_task(administration(bounds.name(tenant, "tenant"))) as change:
            row = enrolled(change.session, tenant, id)
            names = typed_roles.checked(self._core, change.session, tenant, roles, keeping=row.roles if row else ())
            fresh = PersonRow(tenant, row.id if row else id.strip(), json.dumps(names))
            if row is None:
                change.session.insert(fresh)
            elif row.roles == fresh.roles:
                return _public(row, change.now)
            else:
                if admins.ROLE not in names:
                    admins.keep_one(change, [row], author(by))
                change.session.update(row, roles_json=fresh.roles_json)
            change.event("person.updated" if row else "person.added", author(by), person=fresh.id, roles=names)
            return _public(row or fresh, change.now)

    def invite(self, id: str, *, tenant: str = DEFAULT_TENANT, by: str | None = None) -> str:
        """A link with which an enrolled person sets their password for the inbox. It works once."""
        if not self._core.url:
            raise SignoffError("not_served", "No inbox is known. Run `signoff serve` first, or set SIGNOFF_URL.")
        return f"{self._core.url}/welcome/{logins.invite(self._core, tenant, id, by=by).secret}"

    def disable(self, id: str, *, tenant: str | None = None, by: str | None = None) -> None:
        """Their tokens and sign-ins end for good, and their votes on plans not yet sent stop counting.

        With no `tenant`, this holds in every tenant, except one whose only admin they are.
        """
        tenants, refusals = self._tenants(id), []
        for each in [tenant] if tenant else tenants or [DEFAULT_TENANT]:
            try:
                self._disable(id, each, author(by))
            except SignoffError as error:
                refusals.append(error)
        if refusals:
            raise refusals[0]

    def _tenants(self, id: str) -> Sequence[str]:
        with self._core.db.read() as session:
            return session.all(q.TENANTS_OF, folded=fold(bounds.name(id, "person's id")))

    def _disable(self, id: str, tenant: str, who: str) -> None:
        with self._core.changing_task(administration(bounds.name(tenant, "tenant"))) as change:
            rows = spellings(change.session, tenant, _enrolled(change, id).id).values()
            admins.keep_one(change, rows, who)
            for row in (row for row in rows if not row.disabled):
                change.session.update(row, disabled=True)
                change.event("person.disabled", who, person=row.id)
            _end_credentials(change, id, who)

    def enable(self, id: str, *, tenant: str = DEFAULT_TENANT, by: str | None = None) -> None:
        """They sign in afresh. No earlier token, session, invitation or link works again."""
        with self._core.changing_task(administration(bounds.name(tenant, "tenant"))) as change:
            if (row := _enrolled(change, id)).disabled:
                _end_credentials(change, id, author(by))
                change.session.update(row, disabled=False)
                change.event("person.enabled", author(by), person=row.id)

    def away(
        self,
        id: str,
        until: datetime | times.Duration | None,
        *,
        delegate: str | None = None,
        tenant: str = DEFAULT_TENANT,
        by: str | None = None,
    ) -> Person:
        """Their requests go to `delegate`, who may fill one seat in their place. `until=None` means they are back."""
        with self._core.changing_task(administration(bounds.name(tenant, "tenant"))) as change:
            row, end = _enrolled(change, id), _end(until, change.now)
            if end and delegate is not None:
                other = _enrolled(change, delegate)
                if same(delegate, id) or other.disabled:
                    raise SignoffError("invalid_delegate", say("Hand to someone else who is enrolled and enabled."))
                change.session.update(other, covers=json.dumps(sorted({*json.loads(other.covers or "[]"), row.id})))
                delegate = other.id
            change.session.update(row, away_until=end, delegate=delegate if end else None)
            change.event(
                "person.away" if end else "person.back", author(by), person=row.id, until=end, delegate=row.delegate
            )
            return _public(row, change.now)

    def on_call(
        self,
        role: str,
        people: Iterable[str] | str,
        *,
        until: datetime | times.Duration | None = None,
        tenant: str = DEFAULT_TENANT,
        by: str | None = None,
    ) -> None:
        """Say who is told first of what needs this role. With nobody on call, all who have it are."""
        with self._core.changing_task(administration(bounds.name(tenant, "tenant"))) as change:
            end = _end(until, change.now)
            everyone = change.session.all(q.PEOPLE, tenant=tenant)
            held = [each for row in everyone for each in row.roles]
            [role] = typed_roles.checked(self._core, change.session, tenant, [role], keeping=held)
            names = set()
            for name in [people] if isinstance(people, str) else people:
                if role not in (row := _enrolled(change, name)).roles:
                    raise SignoffError(
                        "missing_role", say("{name} does not have the role {role}.", name=name, role=role)
                    )
                names.add(row.id)
            for row in everyone:
                duties = {each: at for each, at in json.loads(row.on_call or "{}").items() if not same(each, role)}
                duties |= {role: end} if row.id in names else {}
                change.session.update(row, on_call=json.dumps(duties) if duties else None)
            change.event("person.on_call", author(by), role=role, people=sorted(names), until=end)

    def list(self, *, tenant: str = DEFAULT_TENANT) -> tuple[Person, ...]:
        with self._core.db.read() as session:
            rows = session.all(q.PEOPLE, tenant=bounds.name(tenant, "tenant"))
            return tuple(_public(row, session.now()) for row in rows)


def _end(until: datetime | times.Duration | None, now: float) -> float | None:
    given = None if until is None else times.time_or_seconds(until)
    end = given.timestamp() if isinstance(given, datetime) else given and now + given
    if end is not None and not now < end < now + 10 * 366 * 86400:
        raise SignoffError("invalid_duration", say("Give a time that is still to come, within ten years."))
    return end
