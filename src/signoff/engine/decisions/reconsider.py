"""The actor changes their no into a yes. The same call and facts become a new plan, with that yes on it."""

import secrets
from dataclasses import replace

from signoff.engine.decisions import own_answers, refusals, votes
from signoff.engine.guards import declines, duplicate_effects, pre_send_checks
from signoff.engine.planning import admit, followers, revisions, sequence_plan, write_plan
from signoff.engine.transaction.action_record import Loaded, load, newest
from signoff.engine.transaction.change import Change, person
from signoff.engine.transaction.context import Core
from signoff.engine.transaction.roles_now import Standing
from signoff.model import states, times
from signoff.model.names import fold
from signoff.model.phrase import say
from signoff.model.records import ActionRow
from signoff.operations.actions import Actions
from signoff.operations.declaration import serves
from signoff.policy.verdict import Blocked
from signoff.store import declines as d
from signoff.views.caller import Caller

LINK = "reconsider"


@serves(Actions.reconsider)
def reconsider(core: Core, caller: Caller, id: str, plan_hash: str) -> Loaded:
    with core.changing(id) as (change, loaded):
        row, session = loaded.row, change.session
        standing = Standing.of(session, row.tenant, caller.person)
        by = standing.spelled(caller.person)
        if not (own_answers.is_own(standing, by, row) and own_answers.said_no(loaded, by)):
            why = say("{by} has not declined it, so there is no answer of theirs to change.", by=by)
            raise change.refuse(person(by), row, "not_declined", refusals.unchanged(own_answers.with_way_out(row, why)))
        refusals.require_hash(change, row, by, str(plan_hash))
        if row.next_id and load(session, row.next_id).row.link == LINK:  # The same request, sent again.
            return newest(session, row.next_id)
        refusals.require_not_final(change, loaded, by)
        try:
            _check(change, loaded, standing)
        except Blocked as blocked:
            raise change.refuse(person(by), row, blocked.code, refusals.unchanged(blocked.why)) from None
        own_answers.lift(change, row, by)
        own_answers.take_up(change, row)
        if row.is_sequence:
            new = sequence_plan.copy_of(core, change, row, loaded.steps, LINK, person(by), **own_answers.NO_PLACE)
        else:
            new = _copy(core, change, loaded, by)
        if new.row.state == "awaiting_approval" and new.row.terms.asks:
            votes.say_yes(core, change, new, by, standing, caller.channel)
        return new


def _check(change: Change, loaded: Loaded, standing: Standing) -> None:
    """What would stop the same call now. The policy, the limits and the facts are checked before it is sent."""
    row, session = loaded.row, change.session
    pre_send_checks.may_write(session, change.task, replace(row, epoch=change.task.epoch), standing, later=True)
    since = session.all(d.PLANNED_SINCE, tenant=row.tenant, actor=fold(row.actor), tool=row.tool, after=row.id)
    for other in since:
        if declines.is_same(other, row) and other.state not in states.NO_EFFECT:
            why = say("The agent has asked for the same thing again, as {action}.", action=other.id)
            raise Blocked("answer_stands", why)
    if row.is_sequence and (rejected := duplicate_effects.rejected_sequence(session, row, but=row.id)):
        raise rejected
    for each in (step.row for step in loaded.steps or [loaded] if step.row.effect_key):
        duplicate_effects.refuse_if_rejected(session, each)


def _copy(core: Core, change: Change, loaded: Loaded, by: str) -> Loaded:
    row, session = loaded.row, change.session
    kept = {name: getattr(row, name) for name in (*followers.KEPT, "warnings")} | own_answers.NO_PLACE
    new: ActionRow = revisions.next_row(change, row, LINK, person(by), **kept, counted_at=change.now)
    # As it stood before anyone had voted. A migration may have taken the actor's own confirmation away.
    terms, tier, policy = (
        replace(row.terms, consented=False, widened=False),
        row.tier or "L2",
        core.policy(session, row),
    )
    decide_by, valid_until = admit.times_of_request(change, policy, tier, terms, None)
    admit.set_terms(change, new, policy, tier, terms, decide_by, valid_until)
    session.update(new, policy_version=row.policy_version)
    decided = {
        "action": new.id,
        "nonce": secrets.token_hex(16),
        "terms": terms.to_json(),
        "idempotency_key": new.idempotency_key,
        "valid_until": times.iso(valid_until),
        "after": None,
    }
    write_plan.copy(core, change, loaded, new, decided)
    admit.proposed(change, new, reasons=list(map(str, loaded.plan.reasons)), terms=terms.to_json())
    admit.ask_people(change, new)
    return replace(load(session, new.id), row=new)
