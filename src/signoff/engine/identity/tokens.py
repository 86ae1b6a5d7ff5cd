"""Tokens: how a server knows who is calling."""

import json
import secrets
from collections.abc import Iterable

from signoff.engine.identity import admins, known_names
from signoff.engine.transaction.action_record import by_id
from signoff.engine.transaction.change import Change, author
from signoff.engine.transaction.context import Core
from signoff.engine.transaction.roles_now import enrolled, spellings
from signoff.model import bounds, canonical, times
from signoff.model.errors import SignoffError
from signoff.model.names import same
from signoff.model.phrase import say
from signoff.model.records import PersonRow, TokenRow
from signoff.operations.administration import Tokens
from signoff.operations.declaration import serves
from signoff.runtime.ids import new_id
from signoff.store import queries as q
from signoff.views.administration import Token
from signoff.views.caller import Caller

#: The kinds that go into an Authorization header.
BEARER = ("agent", "person", "app")
#: The kinds that stand for a person, and so end when that person is disabled.
PERSONAL = ("person", "session", "invitation", "link")


def _public(row: TokenRow, secret: str | None = None) -> Token:
    scope = json.loads(row.scope)
    tools, actors = (tuple(scope[name]) if name in scope else None for name in ("tools", "actors"))
    until = None if row.expires_at is None else times.moment(row.expires_at)
    made, revoked = times.moment(row.created_at), row.revoked_at is not None
    return Token(row.id, row.tenant, row.kind, row.name, tools, actors, scope.get("for"), made, until, revoked, secret)


def issue(change: Change, kind: str, name: str, who: str, lasting: float | None, **scope: object) -> Token:
    """`change` holds the tenant's administration chain."""
    # Random enough that a plain digest cannot be searched, so no slow hash is needed.
    secret, now = f"signoff_{kind}_{secrets.token_urlsafe(32)}", change.now
    scope = {key: value for key, value in scope.items() if value is not None}
    until = None if lasting is None else now + lasting
    row = TokenRow(
        new_id("tok"), canonical.digest(secret), change.task.tenant, kind, name, json.dumps(scope), now, who, until
    )
    change.session.insert(row)
    change.event("token.created", who, token=row.id, of=kind, name=name, until=until, scope=scope)
    return _public(row, secret)


def authenticate(core: Core, secret: str, kinds: Iterable[str] = BEARER) -> Token | None:
    """The token, if it is of one of these kinds and is good now."""
    if not secret.isascii() or len(secret) > bounds.NAME_LENGTH:
        return None
    with core.db.read() as session:
        row = session.one(q.TOKEN_BY_DIGEST, digest=canonical.digest(secret))
        if row is None or row.kind not in kinds or row.revoked_at is not None:
            return None
        if row.expires_at is not None and session.now() >= row.expires_at:
            return None
        if row.kind in PERSONAL and (
            (holder := session.get(PersonRow, row.tenant, row.name)) is None or holder.disabled
        ):
            return None
        return _public(row)


def withdraw(change: Change, row: TokenRow, who: str) -> None:
    if row.revoked_at is None:
        change.session.update(row, revoked_at=change.now)
        change.event("token.revoked", who, token=row.id, of=row.kind, name=row.name)


def withdraw_of(change: Change, name: str, who: str, kinds: Iterable[str], *, keep: str | None = None) -> None:
    """Under every spelling with which the person is enrolled."""
    for each in spellings(change.session, change.task.tenant, name):
        for row in change.session.all(q.LIVE_TOKENS_OF, tenant=change.task.tenant, name=each, now=change.now):
            if row.kind in kinds and row.id != keep:
                withdraw(change, row, who)


def withdraw_for_actor(change: Change, name: str, who: str) -> None:
    """The agents' tokens that carry this person's roles."""
    for row in change.session.all(q.LIVE_AGENT_TOKENS, tenant=change.task.tenant, now=change.now):
        if same(json.loads(row.scope).get("for"), name):
            withdraw(change, row, who)


def _names(values: Iterable[str] | str | None, what: str) -> list[str] | None:
    if values is None:
        return None
    return sorted({bounds.name(value, what) for value in ([values] if isinstance(values, str) else values)})


@serves(Tokens.create)
def create(
    core: Core,
    caller: Caller,
    agent: str | None,
    person: str | None,
    app: str | None,
    tools: Iterable[str] | str | None,
    actors: Iterable[str] | str | None,
    for_actor: str | None,
    lasting: times.Duration | None,
    unseen: bool,
) -> Token:
    admins.require(core, caller, say("make tokens"))
    named = [(kind, name) for kind, name in zip(BEARER, (agent, person, app), strict=True) if name is not None]
    if len(named) != 1:
        raise SignoffError("invalid_token", say("Say whom the token is for: one agent, one person or one app."))
    kind, name = named[0][0], bounds.name(named[0][1], "name")
    if (kind != "agent" and (tools, for_actor) != (None, None)) or (kind == "person" and actors is not None):
        raise SignoffError("invalid_token", say("Only an agent's token is limited to tools, or made for an actor."))
    if for_actor is not None and actors is not None:
        raise SignoffError("invalid_token", say("A token made for one actor can name no other. Leave the actors out."))
    tools = _names(tools, "tool's name")
    if not unseen:
        known_names.check_tenant(core, caller.tenant, may_be_new=True)
        with core.db.read() as session:
            known_names.check_scope(core, session, caller.tenant, tools or ())
    scope = {"tools": tools, "actors": _names(for_actor or actors, "actor"), "for": for_actor}
    duration = None if lasting is None else times.seconds(lasting)
    with admins.changing(core, caller, say("make tokens")) as change:
        if kind == "person":
            if (row := enrolled(change.session, caller.tenant, name)) is None:
                raise SignoffError(
                    "not_found",
                    say(
                        "{name} is not enrolled in the tenant {tenant}. Add them first.",
                        name=name,
                        tenant=caller.tenant,
                    ),
                )
            if row.disabled:
                raise SignoffError("not_eligible", say("{actor} is disabled.", actor=row.id))
            name = row.id
        return issue(change, kind, name, author(caller.name), duration, **scope)


@serves(Tokens.revoke)
def revoke(core: Core, caller: Caller, id: str) -> Token:
    with admins.changing(core, caller, say("revoke tokens")) as change:
        row = by_id(change.session, TokenRow, id, caller.tenant)
        withdraw(change, row, author(caller.name))
        return _public(row)


def bearers(core: Core, tenant: str) -> list[Token]:
    return list(map(_public, core.db.all(q.BEARER_TOKENS, tenant=bounds.name(tenant, "tenant"))))
