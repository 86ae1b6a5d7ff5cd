"""Who may administer a tenant through a server. Code that holds the gate needs no role."""

from __future__ import annotations

from signoff.engine.change import person
from signoff.engine.core import Core, administration
from signoff.engine.standing import Standing, require_role
from signoff.model import bounds
from signoff.model.phrase import Phrase, say
from signoff.model.records import LoginRow
from signoff.store import queries as q

#: Who changes people and tokens, and who may look at them.
ROLE = "admin"
READERS = frozenset({ROLE, "auditor"})
#: Who may see how the channels are doing.
WATCHERS = READERS | {"operator"}


def require(core: Core, tenant: str, by: str, doing: Phrase | str, *, demotes: str | None = None) -> None:
    """`demotes` names a person who is about to be disabled, or to be left without the role."""
    with core.changing_task(administration(bounds.name(tenant, "tenant"))) as change:
        require_role(change, by, ROLE, doing)
        roster = Standing.of_everyone(change.session, tenant).roster if demotes == by else None
        if roster and not any(ROLE in roles for name, roles in roster.items() if name != by):
            message = say("{by} is the only admin. Make someone else an admin first.", by=by)
            raise change.refuse(person(by), None, "last_admin", message)


def require_self(core: Core, tenant: str, by: str, about: str) -> None:
    """For what people may say of themselves."""
    if by != about:
        require(core, tenant, by, "say this for someone else")


def ways_in(core: Core, tenant: str) -> dict[str, str]:
    """How each person who can sign in does so: password, oidc, or invited."""
    found = {}
    with core.db.read() as session:
        for row in session.all(q.PEOPLE, tenant=tenant):
            if (login := session.get(LoginRow, tenant, row.id)) and (login.identity or login.password):
                found[row.id] = "oidc" if login.identity else "password"
            else:
                live = session.all(q.LIVE_TOKENS_OF, tenant=tenant, name=row.id, now=session.now())
                if any(token.kind == "invitation" for token in live):
                    found[row.id] = "invited"
    return found
