"""Standing grants: "don't ask again", for one tool, one condition and one task, for a while."""

import json
from datetime import timedelta
from typing import Any

from signoff.engine.decisions import refusals, together, votes
from signoff.engine.guards import program_grants, vote_substitutes
from signoff.engine.identity import known_names
from signoff.engine.planning import active_policy
from signoff.engine.planning.pinned_arguments import Pins
from signoff.engine.transaction.action_record import Loaded, by_id, load
from signoff.engine.transaction.change import Change, person
from signoff.engine.transaction.context import Core
from signoff.engine.transaction.roles_now import Standing
from signoff.model import bounds, times
from signoff.model.calls import TaskRef
from signoff.model.errors import SignoffError
from signoff.model.phrase import say
from signoff.model.records import GrantRow, TaskRow
from signoff.model.words import any_of
from signoff.operations.actions import Actions
from signoff.operations.controls import Controls
from signoff.operations.declaration import serves
from signoff.operations.steps import Backend
from signoff.policy import conditions
from signoff.policy.both import judge
from signoff.policy.facts import Facts
from signoff.policy.gaps import proves
from signoff.policy.rules import Grantable, Policy
from signoff.policy.verdict import Blocked, Verdict
from signoff.runtime.ids import new_id
from signoff.store import queries as q
from signoff.views.caller import Caller


def may_give(policy: Policy, standing: Standing, by: str, actor: str, tool: str) -> bool:
    confirms = not Verdict("L2").terms(policy, actor).empty_seats([by], standing.roster)
    named = any(not standing.roles(by).isdisjoint(rule.approvers) for rule in policy.rules if rule.covers(tool))
    return by not in standing.disabled and (confirms or named)


def permit_like(policy: Policy, standing: Standing, task: TaskRow, loaded: Loaded, by: str) -> Grantable | None:
    """The policy's terms for a grant of calls such as this one. None if this person's grant would not cover them."""
    row = loaded.row
    alone = not row.terms.empty_seats(standing.active([by]), standing.roster)
    if not (alone and may_give(policy, standing, by, task.actor, row.tool)):
        return None
    if task.control != "agent" or row.origin != "agent" or together.why_alone(loaded):
        return None
    facts = Facts.of_plan(row, loaded.plan, standing.roles_behind(row))
    try:
        verdict = judge(policy, facts)
    except Blocked:  # The policy has come to deny the call.
        return None
    permits = [each for each in policy.grants if each.covers(row.tool) and proves(policy, each.when, facts)]
    if verdict.tier != "L2" or verdict.unchecked:  # A limit or a spot check asked, and no grant passes those.
        return None
    return max(permits, key=lambda each: (each.max_uses, each.max_duration), default=None)


def may_revoke(standing: Standing, by: str, grant: GrantRow, actor: str) -> bool:
    concerned = standing.is_actor(by, grant.person) or standing.is_actor(by, actor)
    return concerned or not standing.roles(by).isdisjoint({"approver", "supervisor", "operator", "admin"})


def checked_condition(when: str) -> str:
    try:
        conditions.compiled(when := bounds.statement(when, "condition"))
    except conditions.ConditionError as error:
        raise SignoffError("invalid_grant", say("The condition has a mistake. {error}", error=error.args[0])) from None
    return when


@serves(Backend.give_grant)
def give(
    core: Core,
    caller: Caller,
    task: TaskRef,
    tool: str,
    when: str,
    lasting: times.Duration,
    uses: int,
    pins: Pins | None = None,
    plan_hash: str | None = None,
) -> GrantRow:
    """With `pins`, it is made from a request. With that request's `plan_hash` too, the same commit approves it."""
    by = caller.person
    duration, tool = times.seconds(lasting), bounds.name(tool, "tool's name")
    if type(uses) is not int or uses < 1:
        raise SignoffError("invalid_grant", say("`uses` is the number of calls that the grant covers: 1 or more."))
    when = checked_condition(when)
    arguments = {path[0] for path in conditions.compiled(when).arguments}
    with core.db.read() as session:
        unknown = known_names.to_grant(core, session, task.tenant, tool, arguments)
    active_policy.at_work(core)
    with core.changing_task(task) as change:
        who = person(by)
        standing = Standing.of(change.session, task.tenant, by)
        policy = core.binding(change.session, standing.policy_version)
        permits = [permit for permit in policy.grants if permit.covers(tool)]
        eligible = may_give(policy, standing, by, task.actor, tool)
        if unknown and eligible and (permits or unknown.code == "unknown_tool"):
            raise change.refuse(who, None, unknown.code, unknown._phrase or unknown.message)
        if not permits:
            why = say("The policy permits no standing grant for {tool}.", tool=tool)
            raise change.refuse(who, None, "grant_not_permitted", why)
        if not any(duration <= permit.max_duration and uses <= permit.max_uses for permit in permits):
            allowed = ((permit.max_uses, timedelta(seconds=permit.max_duration)) for permit in permits)
            most = any_of(say("{count} uses in {duration}", count=count, duration=time) for count, time in allowed)
            why = say("For {tool} the policy permits at most {most}.", tool=tool, most=most)
            raise change.refuse(who, None, "grant_not_permitted", why)
        if not eligible:
            why = say("{by} could not approve {tool} alone, so cannot grant it.", by=by, tool=tool)
            raise change.refuse(who, None, "not_eligible", why)
        if change.task.control != "agent":
            raise change.refuse(who, None, "not_with_agent", say("A grant needs a task that its agent is working on."))
        grant = _new(change, by, tool, when, duration, uses, pins)
        if pins:
            _with_request(core, change, grant, load(change.session, pins.like), plan_hash, caller.channel)
        return _record(change, grant)


def _with_request(
    core: Core, change: Change, grant: GrantRow, loaded: Loaded, plan_hash: str | None, channel: str
) -> None:
    """Refuse a grant that would not cover the request from which it is made, and cast the giver's vote."""
    row, by = loaded.row, grant.person
    standing = Standing.of(change.session, row.tenant, by, row.actor)
    policy = core.binding(change.session, standing.policy_version, row)
    if not permit_like(policy, standing, change.task, loaded, by):
        why = say("You cannot give a standing grant for this request.")
        raise change.refuse(person(by), row, "grant_not_permitted", why)
    facts = Facts.of_plan(row, loaded.plan, standing.roles_behind(row))
    if not vote_substitutes.covers(grant, change.task, policy, facts, change.now):
        why = say("This request itself does not meet the condition, so calls like it would not pass.")
        raise change.refuse(person(by), row, "invalid_grant", refusals.unchanged(why))
    if plan_hash is not None:
        standing = votes.open_vote(change, loaded, by, plan_hash)
        refusals.require_state(change, loaded, by, "awaiting_approval")
        votes.say_yes(core, change, loaded, standing.spelled(by), standing, channel)


def _new(change: Change, by: str, tool: str, when: str, lasting: float, uses: int, pins: Pins | None) -> GrantRow:
    task, now = change.task, change.now
    grant = GrantRow(new_id("grt"), task.tenant, task.id, task.epoch, tool, when, by, now, now + lasting, uses)
    grant.pins = pins.dumps() if pins else None
    return grant


def _record(change: Change, grant: GrantRow) -> GrantRow:
    change.session.insert(grant)
    said: dict[str, Any] = {"grant": grant.id, "tool": grant.tool, "when": grant.condition}
    said |= {"until": grant.expires_at, "uses": grant.uses}
    if pins := Pins.loads(grant.pins):
        said |= {"like": pins.like, "same": sorted(pins.same), "free": pins.free, "more": pins.more}
        said |= {"repeats": pins.repeats or None}
    change.event("grant.given", person(grant.person), **said)
    return grant


def is_offered(policy: Policy, standing: Standing, task: TaskRow, loaded: Loaded, by: str) -> bool:
    """Whether the plan's offer still stands, and this person's vote alone approves the plan."""
    row, offer = loaded.row, loaded.plan.offer
    if not offer or task.control != "agent" or row.terms.empty_seats(standing.active([by]), standing.roster):
        return False
    try:
        return program_grants.covers(offer, 0, policy, Facts.of_plan(row, loaded.plan, standing.roles_behind(row)))
    except Blocked:  # The policy has come to deny the call.
        return False


@serves(Actions.approve_and_allow)
def approve_and_allow(core: Core, caller: Caller, id: str, plan_hash: str) -> GrantRow:
    with core.changing(id) as (change, loaded):
        row = loaded.row
        standing = votes.open_vote(change, loaded, caller.person, str(plan_hash))
        by = standing.spelled(caller.person)
        for grant in change.session.all(q.GRANTS_IN_TASK, tenant=row.tenant, task_id=row.task_id):
            if (pins := Pins.loads(grant.pins)) and pins.offer and pins.like == row.id and grant.person == by:
                return grant  # The same request, sent again.
        refusals.require_state(change, loaded, by, "awaiting_approval")
        policy, offer = core.binding(change.session, standing.policy_version, row), loaded.plan.offer
        if not offer or not is_offered(policy, standing, change.task, loaded, by):
            why = say("This request offers {by} no grant. It can still be approved by itself.", by=by)
            raise change.refuse(person(by), row, "grant_not_permitted", refusals.unchanged(why))
        pins = Pins.offered(core, loaded, offer)
        votes.say_yes(core, change, loaded, by, standing, caller.channel)
        when = f"programs.all(x, x in {json.dumps(offer.programs, ensure_ascii=False)})"
        return _record(change, _new(change, by, row.tool, when, offer.lasting, offer.uses, pins))


@serves(Controls.revoke_grant)
def revoke(core: Core, caller: Caller, id: str) -> GrantRow:
    by = caller.person
    with core.db.read() as session:
        found = by_id(session, GrantRow, id)
    with core.changing_stored_task(found.tenant, found.task_id) as change:
        grant = change.session.get(GrantRow, id) or found
        if not may_revoke(Standing.of(change.session, grant.tenant, by), by, grant, change.task.actor):
            why = say("{by} has no role that may revoke a grant.", by=by)
            raise change.refuse(person(by), None, "not_eligible", why)
        if grant.revoked_at is None:
            change.session.update(grant, revoked_at=change.now)
            change.event("grant.revoked", person(by), grant=grant.id)
        return grant
