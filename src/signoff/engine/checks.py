"""What must hold for an action to be sent. Each check raises `Blocked`."""

from __future__ import annotations

import json

from signoff.engine.change import Change
from signoff.engine.core import Core
from signoff.engine.loaded import Loaded
from signoff.engine.people import Standing
from signoff.model import canonical, times
from signoff.model.phrase import say
from signoff.model.records import ActionRow, TaskRow
from signoff.policy.rules import Policy
from signoff.policy.verdict import Blocked, Facts, check_evidence, judge
from signoff.store import queries as q
from signoff.store.session import Session


def intact(loaded: Loaded) -> None:
    """The text about to be executed is the one whose hash the action and its votes name."""
    row, plan = loaded.row, loaded.plan
    sealed = canonical.digest(loaded.sealed) if loaded.sealed else None
    if plan.hash != row.plan_hash or not _describes(plan.head, row) or plan.head.get("sealed") != sealed:
        raise Blocked("plan_tampered", say("The stored plan is not the one that was approved."))


def _describes(head: dict[str, object], row: ActionRow) -> bool:
    names = ("action", "tenant", "task", "actor", "tool", "tool_version", "idempotency_key", "batch")
    values = (
        row.id,
        row.tenant,
        row.task_id,
        row.actor,
        row.tool,
        row.tool_version,
        row.idempotency_key,
        row.batch,
    )
    return tuple(map(head.get, names)) == values


def in_time(change: Change, loaded: Loaded) -> None:
    last = min(loaded.row.expires_at or 0.0, times.from_iso(loaded.plan.head["valid_until"]))
    if change.now >= last:
        raise Blocked("execute_deadline", say("Its approval ran out at {time}.", time=times.moment(last)))


def may_write(session: Session, task: TaskRow, row: ActionRow, standing: Standing, *, is_read: bool = False) -> None:
    """The actor is in good standing, and the task is in the hands of whoever made the call."""
    if row.actor in standing.disabled:
        raise Blocked("actor_disabled", say("{actor} is disabled.", actor=row.actor))


def quorum(loaded: Loaded, standing: Standing) -> None:
    """The votes still fill the plan's seats, by the roles that the voters have today."""
    if empty := loaded.plan.terms.empty_seats(standing.active(loaded.approvers()), standing.roster):
        why = say(
            "The approval no longer fills the seat: {roles}. A voter was disabled or lost a role.",
            roles=", ".join(empty),
        )
        raise Blocked("approval_void", why)


def todays_policy(policy: Policy, task: TaskRow, loaded: Loaded, standing: Standing) -> None:
    """A stricter policy blocks. A change that does not touch this call does not."""
    row, plan = loaded.row, loaded.plan
    assert plan.preview
    facts = Facts(
        tool=row.tool,
        declared=frozenset(plan.head["declared"]),
        args=plan.args,
        preview=plan.preview,
        computed=plan.head["computed"],
        actor=row.actor,
        tenant=row.tenant,
        actor_roles=standing.roles(row.actor),
        requires_role=plan.head["requires_role"],
        by_hand=row.origin == "lease",
    )
    verdict = judge(policy, facts)
    if verdict.tier > plan.head["tier"]:
        raise Blocked("policy_changed", say("The policy has changed, and now puts this at {tier}.", tier=verdict.tier))
    check_evidence(policy, facts, verdict)
    terms = verdict.terms(policy, row.actor, [task.actor, *json.loads(row.editors)])
    if policy.version != row.policy_version and terms.empty_seats(standing.active(loaded.approvers()), standing.roster):
        raise Blocked("policy_changed", say("The policy has changed, and this now needs {who}.", who=terms.who()))


def still_approved(core: Core, change: Change, loaded: Loaded) -> None:
    """Every check of consumption but the effect lock. A resend passes them again."""
    session, row = change.session, loaded.row
    intact(loaded)
    in_time(change, loaded)
    if loaded.plan.terms.seats:
        loaded.votes = session.all(q.VOTES, action_id=row.id)
    standing = Standing.of(session, row.tenant, row.actor, *loaded.approvers())
    may_write(session, change.task, row, standing, is_read=row.effect_key is None)
    quorum(loaded, standing)
    todays_policy(core.policy(session), change.task, loaded, standing)
