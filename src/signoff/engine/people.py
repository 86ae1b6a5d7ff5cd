"""People and their roles, by tenant."""

from __future__ import annotations

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from signoff.engine.change import SYSTEM, Change, person
from signoff.engine.core import DEFAULT_TENANT, Core, administration
from signoff.engine.loaded import not_found
from signoff.model import bounds
from signoff.model.errors import SignoffError
from signoff.model.phrase import Phrase, say
from signoff.model.records import ActionRow, PersonRow
from signoff.store import queries as q
from signoff.store.session import Session


@dataclass(frozen=True)
class Person:
    id: str
    tenant: str
    roles: frozenset[str]
    disabled: bool


def _public(row: PersonRow) -> Person:
    return Person(row.id, row.tenant, row.roles, bool(row.disabled))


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
                return _public(row)
            else:
                change.session.update(row, roles_json=fresh.roles_json)
            change.event("person.updated" if row else "person.added", author(by), person=id, roles=names)
            return _public(row or fresh)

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
            if (row := change.session.get(PersonRow, tenant, id)) is None:
                raise not_found("person", id)
            if row.disabled != disabled:
                change.session.update(row, disabled=disabled)
                change.event("person.disabled" if disabled else "person.enabled", author(by), person=id)

    def list(self, *, tenant: str = DEFAULT_TENANT) -> tuple[Person, ...]:
        with self._core.db.read() as session:
            return tuple(map(_public, session.all(q.PEOPLE, tenant=bounds.name(tenant, "tenant"))))


def author(by: str | None) -> str:
    return person(bounds.name(by, "person's id")) if by else SYSTEM


def freezes_setting(tenant: str) -> str:
    return f"freezes:{tenant}"


class Standing:
    """The roles that some people have now, read together with the policy and the freezes in force."""

    def __init__(self, rows: Iterable[PersonRow], policy: str | None = None, freezes: str | None = None) -> None:
        rows = list(rows)
        self.roster = {row.id: row.roles for row in rows if not row.disabled}
        self.disabled = {row.id for row in rows if row.disabled}
        self.policy_version = policy
        self.freezes: list[dict[str, Any]] = json.loads(freezes) if freezes else []

    @classmethod
    def of(cls, session: Session, tenant: str, *names: str) -> Standing:
        distinct = {bounds.name(name, "person's id") for name in names}
        query = q.standing(len(distinct))
        rows = session.all(query, tenant=tenant, freezes=freezes_setting(tenant), **q.numbered(distinct))
        return cls((row for _, _, row in rows if row), *rows[0][:2])

    @classmethod
    def of_everyone(cls, session: Session, tenant: str) -> Standing:
        return cls(session.all(q.PEOPLE, tenant=tenant))

    def roles(self, name: str) -> frozenset[str]:
        return self.roster.get(name, frozenset())

    def roles_behind(self, action: ActionRow) -> frozenset[str]:
        """The roles that a call carries."""
        return self.roles(action.actor) if action.vouched or action.origin != "agent" else frozenset()

    def active(self, names: Iterable[str]) -> list[str]:
        return [name for name in names if name not in self.disabled]

    def may_vote(self, name: str, action: ActionRow) -> bool:
        return name not in self.disabled and action.terms.admits(name, self.roster)

    def is_actor(self, name: str, actor: str) -> bool:
        """An actor needs no enrolment to speak for themselves."""
        return name == actor and name not in self.disabled


def require_role(change: Change, by: str, role: str, doing: Phrase | str, action: ActionRow | None = None) -> None:
    if role not in Standing.of(change.session, change.task.tenant, by).roles(by):
        message = say(
            "Only someone with the role {role} may {doing}, and {by} is not enrolled with it.",
            role=role,
            doing=doing,
            by=by,
        )
        raise change.refuse(person(by), action, "not_eligible", message)
