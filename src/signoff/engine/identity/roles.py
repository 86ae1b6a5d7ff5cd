"""Check typed roles against those that the policy and the tools name, and a policy's against those in use."""

from collections.abc import Iterable
from itertools import chain

from signoff.engine.transaction.context import Core
from signoff.model import roles
from signoff.model.errors import SignoffError
from signoff.model.names import NameSet, same
from signoff.model.phrase import say
from signoff.model.quorum import ACTOR, without_actor
from signoff.policy.rules import AUDIENCES, Policy
from signoff.store import queries as q
from signoff.store.session import Session


def checked(
    core: Core, session: Session, tenant: str, names: Iterable[str], *, keeping: Iterable[str] = ()
) -> list[str]:
    """The spellings to store. `keeping` are roles that are held already, and so pass as they are."""
    known = {*core.policy(session).roles.values(), *filter(None, (tool.spec.requires_role for tool in core.tools))}
    found: list[str] = []
    for name in [names] if isinstance(names, str) else names:
        role = roles.checked(name, known, allowed=[*keeping, *found])
        if role not in known:  # It takes the spelling under which others hold it.
            role = next((each for each in sorted(_in_use(session, tenant)) if same(each, role)), role)
        found.append(role)
    return sorted(set(found))


def _in_use(session: Session, tenant: str | None = None) -> NameSet:
    lists = session.all(q.ROLES_HELD_IN, tenant=tenant) if tenant else session.all(q.ROLES_HELD)
    return NameSet(role for each in lists for role in each)


def check_policy(session: Session | None, policy: Policy) -> None:
    """Refuse a role that nobody holds and that looks like a typo of a built-in role, or of one in use."""
    named = NameSet(policy.roles.values())
    in_use = _in_use(session) if session else NameSet()
    meant = [*roles.BUILT_IN, *sorted(role for role in in_use if role not in named)]
    told = {each for tier in (policy.tiers.l1, policy.tiers.l2, policy.tiers.l3) for each in tier.tell}
    told -= set(AUDIENCES)
    lists = policy.tiers.l2.approvers, policy.tiers.l3.approvers, *(rule.approvers for rule in policy.rules)
    seats = without_actor(chain(*lists))
    for role in sorted(named):
        other = roles.near(role, [*meant, *(AUDIENCES if role in told else ()), *([ACTOR] if role in seats else ())])
        if other and role not in in_use and role not in roles.BUILT_IN:
            why = say(
                "The policy names the role '{role}', which nobody has. Did you mean '{meant}'?", role=role, meant=other
            )
            raise SignoffError("invalid_policy", why)
