"""Who may administer a tenant through a server. Code that holds the gate needs no role."""

from __future__ import annotations

from collections.abc import Iterable

from signoff.engine.transaction.change import Change
from signoff.engine.transaction.context import Core, administration
from signoff.engine.transaction.roles_now import require_role
from signoff.model import bounds, roles
from signoff.model.names import same
from signoff.model.phrase import Phrase, say
from signoff.model.records import LoginRow, PersonRow
from signoff.store import queries as q

#: Who changes people and tokens, and who may look at them.
ROLE = roles.ADMIN
READERS = frozenset({ROLE, "auditor"})
#: Who may see how the channels are doing.
WATCHERS = READERS | {"operator"}


def require(core: Core, tenant: str, by: str, doing: Phrase | str) -> None:
    with core.changing_task(administration(bounds.name(tenant, "tenant"))) as change:
        require_role(change, by, ROLE, doing)


def keep_one(change: Change, leaving: Iterable[PersonRow], who: str) -> None:
    """Refuse to take the role from the last who have it. Call it in the change that does so, under its lock."""
    gone = {row.id for row in leaving if ROLE in row.roles}
    if not gone:
        return
    everyone = change.session.all(q.PEOPLE, tenant=change.task.tenant)
    admins = {row.id for row in everyone if ROLE in row.roles and not row.disabled}
    if admins and admins <= gone:
        message = say("{by} is the only admin. Make someone else an admin first.", by=min(admins))
        raise change.refuse(who, None, "last_admin", message)


def require_self(core: Core, tenant: str, by: str, about: str) -> None:
    """For what people may say of themselves."""
    if not same(by, about):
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
