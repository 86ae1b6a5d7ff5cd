"""What must hold for an action to be sent. Each check raises `Blocked`."""

from dataclasses import replace
from operator import attrgetter
from typing import Any

from signoff.engine.guards import changed_evidence, frozen, limits, sequence_approval, vote_substitutes
from signoff.engine.transaction.action_record import Loaded
from signoff.engine.transaction.change import Change
from signoff.engine.transaction.context import Core
from signoff.engine.transaction.roles_now import Standing
from signoff.model import canonical, times
from signoff.model.names import same
from signoff.model.phrase import say
from signoff.model.quorum import Terms
from signoff.model.records import ActionRow, GrantRow, ReviewRow, TaskRow
from signoff.policy.both import check_evidence, is_as_planned, judge
from signoff.policy.facts import Facts
from signoff.policy.rules import Policy
from signoff.policy.verdict import Blocked
from signoff.store import queries as q
from signoff.store.session import Session

#: What a plan's head and its action's row must both say.
_SHARED = ("tenant", "actor", "tool", "tool_version", "idempotency_key", "batch", "tier")
_IN_ROW = attrgetter("id", "task_id", *_SHARED)

#: A policy, and the facts of a call that has passed it.
Judged = tuple[Policy, Facts]


def intact(loaded: Loaded) -> None:
    """The text about to be executed is the one whose hash the action and its votes name."""
    row, plan = loaded.row, loaded.plan
    sealed = canonical.digest(loaded.sealed) if loaded.sealed else None
    if plan.hash != row.plan_hash or not _describes(plan.head, row) or plan.head.get("sealed") != sealed:
        raise Blocked("plan_tampered", say("The stored plan is not the one that was approved."))


def _describes(head: dict[str, object], row: ActionRow) -> bool:
    return tuple(map(head.get, ("action", "task", *_SHARED))) == _IN_ROW(row)


def in_time(change: Change, loaded: Loaded) -> None:
    last = min(loaded.row.expires_at or 0.0, times.from_iso(loaded.plan.head["valid_until"]))
    if change.now >= last:
        raise Blocked("execute_deadline", say("Its approval ran out at {time}.", time=times.moment(last)))


def may_write(
    session: Session, task: TaskRow, row: ActionRow, standing: Standing, *, is_read: bool = False, later: bool = False
) -> None:
    """The actor is not disabled, no freeze applies, and whoever made the call controls the task.

    A call that is only sent `later`, after these checks have been made again, may be planned during a freeze.
    """
    if row.actor in standing.disabled:
        raise Blocked("actor_disabled", say("{actor} is disabled.", actor=row.actor))
    if not later:
        not_frozen(row, standing, is_read=is_read)
    if row.origin == "person":  # Undoing what a task did must be possible whoever has it, and after its end.
        return
    if task.control == "closed":
        raise Blocked("task_closed", say("The task has ended."))
    if not is_read:
        in_control(task, row, session.now())
    elif row.origin == "lease" and not by_hand(task, row, session.now()):
        raise lease_lost(row.actor)


def by_hand(task: TaskRow, row: ActionRow, now: float) -> bool:
    """Whether the call is that of the person who holds the task now."""
    return row.origin != "agent" and same(task.holder, row.actor) and now < (task.lease_until or 0)


def not_frozen(row: ActionRow, standing: Standing, *, is_read: bool) -> None:
    if freeze := frozen.covering(row, standing.freezes, is_read=is_read):
        why = say("{by} has frozen such calls: {reason}", by=freeze["by"], reason=freeze["reason"])
        raise Blocked(frozen.CODE, why)


def in_control(task: TaskRow, row: ActionRow, now: float) -> None:
    """An agent writes nothing while a person holds its task. Consumption and takeover take the same lock."""
    held = task.lease_until is not None and now < task.lease_until
    if row.origin == "lease":
        if not by_hand(task, row, now) or row.epoch != task.epoch:
            raise lease_lost(row.actor)
        if task.control == "draining":
            raise Blocked("draining", say("A call of the agent's is still in flight."))
    elif held:
        raise Blocked("human_in_control", say("{holder} has taken over the task.", holder=task.holder))
    elif task.control != "agent":
        raise Blocked("task_paused", say("The task is paused."))
    elif row.epoch != task.epoch:
        raise Blocked("approval_void", say("The task has changed hands since the plan was made."))


def lease_lost(holder: str) -> Blocked:
    return Blocked("lease_lost", say("{holder} no longer holds the task.", holder=holder))


def _empty_seats(terms: Terms, loaded: Loaded, stand_in: str | None, standing: Standing) -> list[str]:
    """`stand_in` is the giver of a grant, whose yes replaces the votes."""
    now = loaded.row.terms
    widened, confirmer = now.widened, (now.confirmer or now.actor) and terms.confirmer
    if (widened, confirmer) != (terms.widened, terms.confirmer):
        terms = replace(terms, widened=widened, confirmer=confirmer)
    voices = standing.active([stand_in]) if stand_in else standing.voices(terms, loaded.ayes())
    return terms.empty_seats(voices, standing.roster)


def quorum(loaded: Loaded, stand_in: str | None, standing: Standing) -> None:
    """Those who said yes still fill the plan's seats, by the roles that they have today."""
    _fill(loaded.plan.terms, loaded, stand_in, standing)


def _fill(terms: Terms, loaded: Loaded, stand_in: str | None, standing: Standing) -> None:
    if empty := _empty_seats(terms, loaded, stand_in, standing):
        why = say(
            "The approval no longer fills the seat: {roles}. A voter was disabled or lost a role.",
            roles=", ".join(empty),
        )
        raise Blocked("approval_void", why)


def todays_policy(policy: Policy, task: TaskRow, loaded: Loaded, facts: Facts) -> Terms:
    """A stricter policy blocks. A change that does not touch this call does not. Returns today's seats."""
    verdict = judge(policy, facts)
    row = loaded.row
    # People who decide a plan under this very policy have seen whatever it cannot check.
    if verdict.tier > (row.tier or "L0") and not (is_as_planned(policy, row) and row.terms.seats):
        raise Blocked("policy_changed", say("The policy has changed, and now puts this at {tier}.", tier=verdict.tier))
    for why in verdict.unchecked if not is_as_planned(policy, row) and not facts.is_read else ():
        if not any(str(why) in str(reason) for reason in loaded.plan.reasons):
            raise Blocked("policy_changed", say("{why}.", why=why))
    # A spot check or an earlier error sends an L1 call to a person, and asks for no more evidence than L1 does.
    check_evidence(policy, facts, verdict if verdict.tier < "L2" else replace(verdict, tier=row.tier or "L2"))
    verdict.tier = row.tier or verdict.tier
    return verdict.terms(policy, row.actor, [task.actor, *row.edited_by])


def todays_seats(terms: Terms, loaded: Loaded, stand_in: str | None, standing: Standing) -> None:
    if _empty_seats(terms, loaded, stand_in, standing):
        raise _now_needs(terms)


def _now_needs(today: Terms) -> Blocked:
    return Blocked("policy_changed", say("The policy has changed, and this now needs {who}.", who=today.who()))


def _consent_stands(request: Loaded, today: Terms) -> None:
    """For break-glass, which stands in for staff and never for the actor."""
    if today.actor and today.actor not in request.approvers():
        raise _now_needs(today)


def within_limits(session: Session, policy: Policy, row: ActionRow, facts: Facts) -> None:
    """Count again, against what has been sent. That may have grown since the plan was made."""
    for limit, why in limits.exceeded(session, policy, row, facts, sent_only=True):
        if limit.then is None or limit.then > (row.tier or "L0"):
            raise Blocked("limit_reached", say("{why}.", why=why))


def read_ahead(seen: Loaded, session: Session) -> None:
    """What `still_approved` reads, if the voters are still those who were seen."""
    session.expect(q.VOTES, action_id=seen.row.id)
    Standing.expect(session, seen.row.tenant, seen.row.actor, *seen.behind())


def _sequence_still_approved(change: Change, step: Loaded, policy: Policy, facts: Facts, today: Terms) -> None:
    """Those who approved the sequence still fill its seats, and the seats that the policy gives this step today."""
    sequence, terms = sequence_approval.of(change.session, step)
    glass = vote_substitutes.of(change.session, sequence.row) if terms.seats else None
    voters = [glass.person] if glass else sequence.behind()
    standing = Standing.of(change.session, step.row.tenant, step.row.actor, *voters)
    if glass:
        vote_substitutes.still_holds(change, glass, policy, facts, standing)
        if step.row.awaits_sequence:
            _consent_stands(sequence, today)
        return
    _fill(terms, sequence, None, standing)
    if step.row.awaits_sequence and not is_as_planned(policy, step.row):
        todays_seats(today, sequence, None, standing)


def still_approved(
    core: Core, change: Change, loaded: Loaded, evidence: dict[str, Any] | None = None, judged: Judged | None = None
) -> None:
    """Every check of consumption but the effect lock. A resend passes them again.

    `evidence` is given if it is new, and `judged` if this process made the plan.
    """
    session, row = change.session, loaded.row
    intact(loaded)
    if loaded.plan.terms.seats:
        loaded.votes = session.all(q.VOTES, action_id=row.id)
    waiver = vote_substitutes.of(session, row)
    stand_in = waiver.person if waiver else None
    standing = Standing.of(session, row.tenant, row.actor, *([stand_in] if stand_in else loaded.behind()))
    may_write(session, change.task, row, standing, is_read=row.effect_key is None)
    policy = core.binding(session, standing.policy_version, row)
    rights = standing.roles_behind(row), by_hand(change.task, row, change.now)
    only_votes = not (row.waiver or row.sequence_id or evidence is not None)
    if only_votes and judged and judged[0] is policy and judged[1].is_for(*rights) and is_as_planned(policy, row):
        facts, terms = judged[1], loaded.plan.terms
    else:
        facts = Facts.of_plan(row, loaded.plan, *rights)
        terms = todays_policy(policy, change.task, loaded, facts)
    if waiver:
        vote_substitutes.still_holds(change, waiver, policy, facts, standing)
    if row.sequence_id:
        _sequence_still_approved(change, loaded, policy, facts, terms)
    if row.waiver == vote_substitutes.OBSERVE:
        if not policy.observes(row.tool):
            raise _now_needs(terms)
    # Break-glass stands in for the seats of staff, and for nothing else.
    elif isinstance(waiver, ReviewRow):
        _consent_stands(loaded, terms)
    elif not row.awaits_sequence:
        quorum(loaded, stand_in, standing)
        if not is_as_planned(policy, row):
            todays_seats(terms, loaded, stand_in, standing)
    if evidence is not None:
        grant = waiver if isinstance(waiver, GrantRow) else None
        changed_evidence.check(policy, facts, evidence, row.tier or "L0", grant)
    if row.consumed_at is None:
        within_limits(session, policy, row, facts)
    in_time(change, loaded)
