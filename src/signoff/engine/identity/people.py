"""People and their roles, by tenant."""

import json
from collections.abc import Iterable
from dataclasses import replace
from datetime import datetime

from signoff.engine.identity import admins, logins, tokens
from signoff.engine.identity import roles as typed_roles
from signoff.engine.transaction.change import Change, author
from signoff.engine.transaction.context import Core
from signoff.engine.transaction.roles_now import enrolled, spellings
from signoff.model import bounds, times
from signoff.model.bounds import not_found
from signoff.model.errors import SignoffError
from signoff.model.names import fold, same
from signoff.model.phrase import say
from signoff.model.records import PersonRow
from signoff.operations.administration import People
from signoff.operations.declaration import serves
from signoff.store import queries as q
from signoff.views.administration import Invitation, Person
from signoff.views.caller import Caller


def _public(row: PersonRow, now: float) -> Person:
    back, delegate = (times.moment(row.away_until or now), row.delegate) if row.is_away(now) else (None, None)
    until = {role: times.moment(end) for role, end in row.duty_ends(now).items() if end}
    return Person(row.id, row.tenant, row.roles, bool(row.disabled), row.duties(now), back, delegate, until)


def _enrolled(change: Change, id: str) -> PersonRow:
    if (row := enrolled(change.session, change.task.tenant, id)) is None:
        raise not_found("person", id)
    return row


def _end_credentials(change: Change, id: str, who: str) -> None:
    tokens.withdraw_of(change, id, who, tokens.PERSONAL)
    tokens.withdraw_for_actor(change, id, who)


@serves(People.add)
def add(core: Core, caller: Caller, id: str, roles: Iterable[str] | str, only_new: bool = False) -> Person:
    with admins.changing(core, caller, say("change people")) as change:
        row = enrolled(change.session, caller.tenant, id)
        if row and only_new:
            raise SignoffError("person_exists", say("{name} is enrolled already. Change them in the list.", name=id))
        names = typed_roles.checked(core, change.session, caller.tenant, roles, keeping=row.roles if row else ())
        fresh = PersonRow(caller.tenant, row.id if row else id.strip(), json.dumps(names))
        if row is None:
            change.session.insert(fresh)
        elif row.roles == fresh.roles:
            return _public(row, change.now)
        else:
            if admins.ROLE not in names:
                admins.keep_one(change, [row], author(caller.name))
            change.session.update(row, roles_json=fresh.roles_json)
        change.event("person.updated" if row else "person.added", author(caller.name), person=fresh.id, roles=names)
        return _public(row or fresh, change.now)


@serves(People._invite_person)
def invite(core: Core, caller: Caller, id: str) -> Invitation:
    with admins.changing(core, caller, say("invite people")) as change:
        if not (url := caller.site_url or core.url):
            raise SignoffError("not_served", "No inbox is known. Run `signoff serve` first, or set SIGNOFF_URL.")
        token = logins.issue_invitation(change, id, author(caller.name))
    assert token.expires_at
    return Invitation(f"{url}/welcome/{token.secret}", token.expires_at)


@serves(People.disable)
def disable(core: Core, caller: Caller, id: str) -> Person:
    tenants = core.db.all(q.TENANTS_OF, folded=fold(bounds.name(id, "person's id"))) if caller.any_tenant else ()
    refusals = []
    for tenant in tenants or [caller.tenant]:
        try:
            disabled = _disable(core, replace(caller, tenant=tenant), id)
        except SignoffError as error:
            refusals.append(error)
    if refusals:
        raise refusals[0]
    return disabled


def _disable(core: Core, caller: Caller, id: str) -> Person:
    with admins.changing(core, caller, say("disable people")) as change:
        who, rows = author(caller.name), spellings(change.session, caller.tenant, _enrolled(change, id).id)
        admins.keep_one(change, rows.values(), who)
        for row in (row for row in rows.values() if not row.disabled):
            change.session.update(row, disabled=True)
            change.event("person.disabled", who, person=row.id)
        _end_credentials(change, id, who)
        return _public(rows[id], change.now)


@serves(People.enable)
def enable(core: Core, caller: Caller, id: str) -> Person:
    with admins.changing(core, caller, say("enable people")) as change:
        if (row := _enrolled(change, id)).disabled:
            _end_credentials(change, id, author(caller.name))
            change.session.update(row, disabled=False)
            change.event("person.enabled", author(caller.name), person=row.id)
        return _public(row, change.now)


@serves(People.away)
def away(core: Core, caller: Caller, id: str, until: datetime | times.Duration | None, delegate: str | None) -> Person:
    with admins.changing(core, caller, None if same(caller.name, id) else say("say this for someone else")) as change:
        row, end = _enrolled(change, id), _end(until, change.now)
        if end and delegate is not None:
            other = _enrolled(change, delegate)
            if same(delegate, id) or other.disabled:
                raise SignoffError("invalid_delegate", say("Hand to someone else who is enrolled and enabled."))
            change.session.update(other, covers=json.dumps(sorted({*json.loads(other.covers or "[]"), row.id})))
            delegate = other.id
        change.session.update(row, away_until=end, delegate=delegate if end else None)
        kind = "person.away" if end else "person.back"
        change.event(kind, author(caller.name), person=row.id, until=end, delegate=row.delegate)
        return _public(row, change.now)


@serves(People.on_call)
def on_call(
    core: Core, caller: Caller, role: str, people: Iterable[str] | str, until: datetime | times.Duration | None
) -> None:
    with admins.changing(core, caller, say("say who is on call")) as change:
        end = _end(until, change.now)
        rows = change.session.all(q.PEOPLE, tenant=caller.tenant)
        held = [each for row in rows for each in row.roles]
        [role] = typed_roles.checked(core, change.session, caller.tenant, [role], keeping=held)
        names = set()
        for name in [people] if isinstance(people, str) else people:
            if role not in (row := _enrolled(change, name)).roles:
                raise SignoffError("missing_role", say("{name} does not have the role {role}.", name=name, role=role))
            names.add(row.id)
        for row in rows:
            duties = {each: at for each, at in json.loads(row.on_call or "{}").items() if not same(each, role)}
            duties |= {role: end} if row.id in names else {}
            change.session.update(row, on_call=json.dumps(duties) if duties else None)
        change.event("person.on_call", author(caller.name), role=role, people=sorted(names), until=end)


def everyone(core: Core, tenant: str) -> list[Person]:
    return [_public(row, core.db.now()) for row in core.db.all(q.PEOPLE, tenant=bounds.name(tenant, "tenant"))]


def _end(until: datetime | times.Duration | None, now: float) -> float | None:
    given = None if until is None else times.time_or_seconds(until)
    end = given.timestamp() if isinstance(given, datetime) else given and now + given
    if end is not None and not now < end < now + 10 * 366 * 86400:
        raise SignoffError("invalid_duration", say("Give a time that is still to come, within ten years."))
    return end
