"""Check typed roles against those that the policy and the tools name, and a policy's against those in use."""

from __future__ import annotations

from collections.abc import Iterable

from signoff.engine.core import Core
from signoff.model import roles
from signoff.model.errors import SignoffError
from signoff.model.names import Names, NameSet, same
from signoff.model.phrase import say
from signoff.policy.rules import Decided, Policy
from signoff.store import queries as q
from signoff.store.session import Session

#: What `tell` takes besides roles.
_AUDIENCES = Names(("actor", "on_call", "seats"))


def named_by(policy: Policy) -> NameSet:
    found: list[str | None] = []
    for rule in policy.rules:
        found += [*rule.approvers, *rule.escalate_to, rule.requires_role]
    if glass := policy.break_glass:
        found += [glass.role, *glass.reviewers]
    for tier in (policy.tiers.l1, policy.tiers.l2, policy.tiers.l3):
        found += [each for each in tier.tell if each not in _AUDIENCES]
        if isinstance(tier, Decided):
            found += [*(tier.escalate_to or ()), *tier.report_to]
    return NameSet(filter(None, [*found, *policy.tiers.l2.approvers, *policy.tiers.l3.approvers]))


def checked(
    core: Core, session: Session, tenant: str, names: Iterable[str], *, keeping: Iterable[str] = ()
) -> list[str]:
    """The spellings to store. `keeping` are roles that are held already, and so pass as they are."""
    known = {*named_by(core.policy(session)), *filter(None, (tool._requires_role for tool in core.tools))}
    known |= set(roles.BUILT_IN)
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
    """Refuse a role that nobody holds and that is a slip for a built-in role, or for one that people do hold."""
    named = named_by(policy)
    in_use = _in_use(session) if session else NameSet()
    meant = [*roles.BUILT_IN, *sorted(role for role in in_use if role not in named)]
    for role in sorted(named):
        if role not in in_use and role not in NameSet(roles.BUILT_IN) and (other := roles.near(role, meant)):
            why = say(
                "The policy names the role '{role}', which nobody has. Did you mean '{meant}'?", role=role, meant=other
            )
            raise SignoffError("invalid_policy", why)
