"""What can stand in for votes: a standing grant, break-glass, observe mode, and the votes on a step's sequence."""

import json
from collections.abc import Callable

from signoff.engine.guards import program_grants
from signoff.engine.transaction.change import Change
from signoff.engine.transaction.roles_now import Standing
from signoff.model.grant_offer import GrantOffer
from signoff.model.phrase import Phrase, say
from signoff.model.quorum import Terms
from signoff.model.records import ActionRow, GrantRow, ReviewRow, TaskRow
from signoff.policy.facts import Facts
from signoff.policy.gaps import proves
from signoff.policy.rules import Policy
from signoff.policy.verdict import Blocked
from signoff.store import queries as q
from signoff.store.session import Session

OBSERVE = "observe"


def with_sequence(sequence_id: str) -> str:
    return f"sequence:{sequence_id}"


def of(session: Session, row: ActionRow) -> GrantRow | ReviewRow | None:
    kind, _, name = (row.waiver or "").partition(":")
    if kind == "grant":
        return session.get(GrantRow, name)
    return session.get(ReviewRow, row.id) if kind == "break_glass" else None


def describe(row: ActionRow) -> Phrase | None:
    kind, _, name = (row.waiver or "").partition(":")
    if kind == OBSERVE:
        return say("observe mode, in which nobody is asked")
    if kind == "sequence":
        return say("the approval of its sequence {action}", action=name) if row.approved_at else None
    if kind == "grant":
        return say("the standing grant {grant}", grant=name)
    return say("{by}, by break-glass", by=name) if kind else None


def grant_for(
    session: Session,
    task: TaskRow,
    row: ActionRow,
    policy: Policy,
    facts: Facts,
    terms: Terms,
    hold: Callable[[str | None], bool],
) -> GrantRow | None:
    """A grant with a use left, from someone who could have approved this very call alone.

    Its pins are checked only here, since a plan's arguments never change.
    """
    if not policy.grants and not facts.asks_for:
        return None
    for grant in session.all(q.GRANTS_IN_TASK, tenant=task.tenant, task_id=task.id):
        if not hold(grant.pins):
            continue
        if grant.used < grant.uses and covers(grant, task, policy, facts, session.now()):
            standing = Standing.of(session, task.tenant, grant.person)
            if not terms.empty_seats(standing.active([grant.person]), standing.roster):
                return None if _was_revoked(session, row) else grant
    return None


def _was_revoked(session: Session, row: ActionRow) -> bool:
    """A person stopped this very call, which a grant must not undo."""
    return any(twin.state == "revoked" for twin in session.all(q.TWINS, effect_key=row.effect_key))


def covers(grant: GrantRow, task: TaskRow, policy: Policy, facts: Facts, now: float) -> bool:
    if grant.tool != facts.tool or grant.epoch != task.epoch or grant.revoked_at is not None or now >= grant.expires_at:
        return False
    if offered := json.loads(grant.pins or "{}").get("offer"):
        return program_grants.covers(GrantOffer(**offered), now - grant.created_at, policy, facts)
    permits = [permit for permit in policy.grants if permit.covers(facts.tool) and proves(policy, permit.when, facts)]
    permitted = any(now < grant.created_at + p.max_duration and grant.uses <= p.max_uses for p in permits)
    return permitted and proves(policy, grant.condition, facts)


def still_holds(change: Change, waiver: GrantRow | ReviewRow, policy: Policy, facts: Facts, standing: Standing) -> None:
    if isinstance(waiver, GrantRow):
        if not covers(waiver, change.task, policy, facts, change.now):
            raise Blocked("approval_void", say("The standing grant that approved it has ended."))
    elif policy.break_glass is None or policy.break_glass.role not in standing.roles(waiver.person):
        raise Blocked("approval_void", say("{by} may no longer use break-glass.", by=waiver.person))
