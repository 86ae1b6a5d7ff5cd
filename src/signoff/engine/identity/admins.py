"""Who may administer a tenant through a server. Code that holds the gate needs no role."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from signoff.engine.transaction.change import Change
from signoff.engine.transaction.context import Core, administration
from signoff.engine.transaction.roles_now import require_role
from signoff.model import bounds, roles
from signoff.model.phrase import Phrase, say
from signoff.model.records import PersonRow
from signoff.store import queries as q
from signoff.views.caller import Caller

#: Who changes people and tokens, and who may look at them.
ROLE = roles.ADMIN
READERS = frozenset({ROLE, "auditor"})
#: Who may see how the channels are doing.
WATCHERS = READERS | {"operator"}


def check(change: Change, caller: Caller, doing: Phrase | str) -> None:
    if not caller.trusted:
        require_role(change, caller.name, ROLE, doing, tenant=caller.tenant)


@contextmanager
def changing(core: Core, caller: Caller, doing: Phrase | str | None) -> Iterator[Change]:
    """Lock the tenant's administration. `doing` is what needs an admin, or None if this change needs no role."""
    with core.changing_task(administration(bounds.name(caller.tenant, "tenant"))) as change:
        if doing:
            check(change, caller, doing)
        yield change


def require(core: Core, caller: Caller, doing: Phrase | str) -> None:
    """An early check, for a use case that validates or sends something before its transaction."""
    if not caller.trusted:
        with changing(core, caller, doing):
            pass


def keep_one(change: Change, leaving: Iterable[PersonRow], who: str) -> None:
    """Refuse to remove a tenant's last admin. Call it in the transaction that would do so."""
    gone = {row.id for row in leaving if ROLE in row.roles}
    if not gone:
        return
    everyone = change.session.all(q.PEOPLE, tenant=change.task.tenant)
    admins = {row.id for row in everyone if ROLE in row.roles and not row.disabled}
    if admins and admins <= gone:
        message = say("{by} is the only admin. Make someone else an admin first.", by=min(admins))
        raise change.refuse(who, None, "last_admin", message)
