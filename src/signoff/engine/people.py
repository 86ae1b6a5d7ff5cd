"""People and their roles, by tenant."""

from __future__ import annotations

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime

from signoff.engine import logins
from signoff.engine.change import Change, author
from signoff.engine.core import DEFAULT_TENANT, Core, administration
from signoff.engine.loaded import not_found
from signoff.model import bounds, times
from signoff.model.errors import SignoffError
from signoff.model.phrase import say
from signoff.model.records import PersonRow
from signoff.store import queries as q


@dataclass(frozen=True)
class Person:
    id: str
    tenant: str
    roles: frozenset[str]
    disabled: bool
    #: The roles for which they are on call now.
    on_call: frozenset[str]
    #: Set while they are away.
    away_until: datetime | None
    delegate: str | None


def _public(row: PersonRow, now: float) -> Person:
    away = (times.moment(row.away_until or now), row.delegate) if row.is_away(now) else (None, None)
    return Person(row.id, row.tenant, row.roles, bool(row.disabled), row.duties(now), *away)


def _enrolled(change: Change, id: str) -> PersonRow:
    if (row := change.session.get(PersonRow, change.task.tenant, bounds.name(id, "person's id"))) is None:
        raise not_found("person", id)
    return row


class People:
    """`gate.people`. Each change is an event in the tenant's administration chain; `by` names its author."""

    def __init__(self, core: Core) -> None:
        self._core = core

    def add(
        self, id: str, roles: Iterable[str] | str = (), *, tenant: str = DEFAULT_TENANT, by: str | None = None
    ) -> Person:
        """Enrol a person, or replace their roles. A disabled person stays disabled."""
        names = sorted({bounds.name(role, "role") for role in ([roles] if isinstance(roles, str) else roles)})
        if joined := next((name for name in names if "," in name or "，" in name), None):
            raise SignoffError("invalid_name", f"'{joined}' would be one role. Give each role on its own.")
        fresh = PersonRow(bounds.name(tenant, "tenant"), bounds.name(id, "person's id"), json.dumps(names))
        with self._core.changing_task(administration(tenant)) as change:
            row = change.session.get(PersonRow, tenant, id)
            if row is None:
                change.session.insert(fresh)
            elif row.roles == fresh.roles:
                return _public(row, change.now)
            else:
                change.session.update(row, roles_json=fresh.roles_json)
            change.event("person.updated" if row else "person.added", author(by), person=id, roles=names)
            return _public(row or fresh, change.now)

    def invite(self, id: str, *, tenant: str = DEFAULT_TENANT, by: str | None = None) -> str:
        """A link with which an enrolled person sets their password for the inbox. It works once."""
        if not self._core.url:
            raise SignoffError("not_served", "No inbox is known. Run `signoff serve` first, or set SIGNOFF_URL.")
        return f"{self._core.url}/welcome/{logins.invite(self._core, tenant, id, by=by).secret}"

    def disable(self, id: str, *, tenant: str | None = None, by: str | None = None) -> None:
        """Their votes on plans not yet sent stop counting. With no `tenant`, this holds in every tenant."""
        tenants = self._tenants(id)
        for each in [tenant] if tenant else tenants or [DEFAULT_TENANT]:
            self._switch(id, each, by, disabled=True)

    def _tenants(self, id: str) -> Sequence[str]:
        with self._core.db.read() as session:
            return [row.tenant for row in session.all(q.TENANTS_OF, id=bounds.name(id, "person's id"))]

    def enable(self, id: str, *, tenant: str = DEFAULT_TENANT, by: str | None = None) -> None:
        self._switch(bounds.name(id, "person's id"), tenant, by, disabled=False)

    def _switch(self, id: str, tenant: str, by: str | None, *, disabled: bool) -> None:
        with self._core.changing_task(administration(bounds.name(tenant, "tenant"))) as change:
            if (row := _enrolled(change, id)).disabled != disabled:
                change.session.update(row, disabled=disabled)
                change.event("person.disabled" if disabled else "person.enabled", author(by), person=id)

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
                if delegate == id or other.disabled:
                    raise SignoffError("invalid_delegate", say("Hand to someone else who is enrolled and enabled."))
                change.session.update(other, covers=json.dumps(sorted({*json.loads(other.covers or "[]"), id})))
            change.session.update(row, away_until=end, delegate=delegate if end else None)
            change.event(
                "person.away" if end else "person.back", author(by), person=id, until=end, delegate=row.delegate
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
        names, role = {people} if isinstance(people, str) else set(people), bounds.name(role, "role")
        with self._core.changing_task(administration(bounds.name(tenant, "tenant"))) as change:
            end = _end(until, change.now)
            for name in names:
                if role not in _enrolled(change, name).roles:
                    raise SignoffError(
                        "missing_role", say("{name} does not have the role {role}.", name=name, role=role)
                    )
            for row in change.session.all(q.PEOPLE, tenant=tenant):
                duties = {each: at for each, at in json.loads(row.on_call or "{}").items() if each != role}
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
