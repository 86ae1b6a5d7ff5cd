"""One person approves one plan alone, in an emergency. An alert goes out, and someone else reviews it."""

import json

from signoff.engine.decisions import consent, refusals, votes
from signoff.engine.outcomes import deadlines
from signoff.engine.planning import admit
from signoff.engine.transaction.action_record import Loaded
from signoff.engine.transaction.change import person
from signoff.engine.transaction.context import Core
from signoff.engine.transaction.roles_now import Standing, require_role
from signoff.model import bounds
from signoff.model.names import Names, same
from signoff.model.phrase import say
from signoff.model.records import ReviewRow
from signoff.model.words import any_of
from signoff.operations.controls import Controls
from signoff.operations.declaration import serves
from signoff.views.caller import Caller


@serves(Controls.break_glass)
def use(core: Core, caller: Caller, id: str, plan_hash: str, reason: str) -> Loaded:
    by = caller.person
    reason = bounds.statement(reason, "reason")
    with core.changing(id) as (change, loaded):
        row, who = loaded.row, person(by)
        refusals.require_own_request(change, row, by)
        deadlines.apply(change, row)
        if (rule := core.policy(change.session, loaded.row).break_glass) is None:
            why = say("Break-glass is off: the policy names no role for it.")
            raise change.refuse(who, row, "break_glass_off", why)
        require_role(change, by, rule.role, say("use break-glass"), row)
        if row.plan_hash:
            refusals.require_hash(change, row, by, str(plan_hash))
        if row.waiver == f"break_glass:{by}":
            return loaded
        refusals.require_state(change, loaded, by, "awaiting_approval")
        if row.terms.waits_for_actor:
            raise change.refuse(who, row, "actor_first", refusals.unchanged(consent.actor_first(row)))
        reason = votes.scrubbed(core, loaded, reason)
        change.session.insert(ReviewRow(row.id, row.tenant, by, reason, change.now, json.dumps(rule.reviewers)))
        change.session.update(row, waiver=f"break_glass:{by}")
        change.event("break_glass.used", who, row, notice=True, reason=reason, role=rule.role, reviewers=rule.reviewers)
        admit.approve(change, row, who, break_glass=True)
        return loaded


def may_review(standing: Standing, by: str, review: ReviewRow, actor: str) -> bool:
    return by not in Names((review.person, actor)) and not standing.roles(by).isdisjoint(json.loads(review.reviewers))


@serves(Controls.review)
def review(core: Core, caller: Caller, id: str, finding: str) -> tuple[ReviewRow, Loaded]:
    by = caller.person
    finding = bounds.statement(finding, "finding")
    with core.changing(id) as (change, loaded):
        row, who = loaded.row, person(by)
        if (found := change.session.get(ReviewRow, row.id)) is None:
            raise change.refuse(who, row, "nothing_to_review", say("Break-glass was not used on this action."))
        if not may_review(Standing.of(change.session, row.tenant, by), by, found, row.actor):
            roles = any_of(json.loads(found.reviewers))
            message = say(
                "This takes someone with the role {roles}, other than {person} and the actor.",
                roles=roles,
                person=found.person,
            )
            raise change.refuse(who, row, "not_eligible", message)
        if found.reviewed_by and not same(found.reviewed_by, by):
            why = say("{reviewed_by} has reviewed it already.", reviewed_by=found.reviewed_by)
            raise change.refuse(who, row, "already_decided", why)
        if found.reviewed_by is None:
            finding = votes.scrubbed(core, loaded, finding)
            change.session.update(found, reviewed_by=by, reviewed_at=change.now, finding=finding)
            change.event("break_glass.reviewed", who, row, finding=finding)
            change.wake()
        return found, loaded
