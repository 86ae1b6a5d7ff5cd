"""When an action ends, the same commit releases, cancels or asks again for those that come after it."""

import secrets
from dataclasses import replace

from signoff.engine.guards import duplicate_effects, order, pre_send_checks
from signoff.engine.outcomes import deadlines
from signoff.engine.planning import actor_seat, admit, revisions, sequence_plan, write_plan
from signoff.engine.transaction import sequence_state
from signoff.engine.transaction.action_record import Loaded, load
from signoff.engine.transaction.change import SYSTEM, Change
from signoff.engine.transaction.context import Core, settles_followers
from signoff.engine.transaction.earlier import latest
from signoff.engine.transaction.roles_now import Standing
from signoff.model import states, times
from signoff.model.phrase import Phrase
from signoff.model.quorum import Terms
from signoff.model.records import ActionRow
from signoff.policy.both import judge
from signoff.policy.facts import Facts
from signoff.policy.rules import Policy
from signoff.policy.verdict import Blocked
from signoff.store import queries as q

#: What a revision that asks again keeps of its plan, since the call and its facts are the same.
KEPT = (
    *("tool_version", "summary", "gist", "amount", "currency", "targets", "batch", "risk", "effect_key"),
    "twin_seen",
)


@settles_followers
def settle(core: Core, change: Change, action_id: str) -> None:
    ended = change.session.get(ActionRow, action_id)
    assert ended
    if (ended.state, ended.code) == ("cancelled", "restored"):
        return  # A follower may have been sent since the backup. The restore deals with each by itself.
    if ended.next_id:
        _hand_on(change, ended, latest(change.session, ended))
        return
    if ended.turn is not None:
        _settle_turn(core, change, ended)
    followers = change.session.all(q.FOLLOWERS, after_id=ended.id)
    is_named = ended.sequence_id and any(row.order == "after" for row in followers)
    if is_named and (carried_over := latest(change.session, ended)).id != ended.id:
        _hand_on(change, ended, carried_over)
        return
    for row in followers:
        if row.order != "turn" and row.state in states.UNSENT:
            if order.has_worked(ended):
                _release(change, row, ended)
            else:
                change.move(row, "cancelled", SYSTEM, order.STOPPED, order.stopped_by(ended))


def _hand_on(change: Change, replaced: ActionRow, newest: ActionRow) -> None:
    """Its followers now wait for the revision that took its place."""
    session = change.session
    session.update(newest, followed=True)
    for row in session.all(q.FOLLOWERS, after_id=replaced.id):
        if row.state in states.UNSENT:
            session.update(row, after_id=newest.id)
    if newest.state not in states.OPEN and (change.task, newest.id) not in session.ended:
        session.ended.append((change.task, newest.id))


def _release(change: Change, row: ActionRow, earlier: ActionRow) -> None:
    """Its time to execute starts now."""
    if not row.waits:
        return
    deadlines.apply(change, row)
    if row.state not in states.UNSENT:
        return
    change.session.update(row, waits=None)
    if row.is_sequence and (first := sequence_state.current(change.session, row)):
        _release(change, first, earlier)
    if row.state == "approved":
        until = min(change.now + row.terms.execute_within, row.valid_until or change.now)
        change.session.update(row, code=None, expires_at=until, due_at=until)
        change.event("order.released", SYSTEM, row, earlier=earlier.id, execute_by=until)
    change.wake()


def _settle_turn(core: Core, change: Change, ended: ActionRow) -> None:
    """A later write comes after all the earlier ones, so one that did not succeed concerns every one of them."""
    writes = change.session.all(q.TURN, turn=ended.turn, tenant=ended.tenant, task_id=ended.task_id)
    for index, row in enumerate(writes):
        if (row.place or 0) <= (ended.place or 0) or row.state not in states.UNSENT:
            continue
        if ended.code == "new_message":  # The user has left the whole turn behind.
            change.move(row, "cancelled", SYSTEM, ended.code, order.left_behind(row))
            continue
        if not row.plan_hash:  # It learns how things stand when it is planned.
            continue
        place = order.place_among(writes[:index])
        if not order.has_worked(ended):
            row = writes[index] = _ask_again(core, change, row, place)
        if row.state in states.UNSENT:
            if place.pending is None:
                _release(change, row, ended)
            else:
                change.session.update(row, after_id=place.pending.id)


def _ask_again(core: Core, change: Change, row: ActionRow, place: order.Place) -> ActionRow:
    """Returns its newest revision: the same call and facts, in a plan that says what did not succeed."""
    session = change.session
    deadlines.apply(change, row)
    if row.state not in states.UNSENT:
        return row
    loaded = replace(load(session, row.id), row=row)
    known = {each["id"] for each in loaded.plan.head.get("after", {}).get("unmet", ())}
    news = [each for each in place.unmet if each.id not in known]
    standing = Standing.of(session, row.tenant, row.actor)
    policy = core.binding(session, standing.policy_version, row)
    if not news or all(policy.observes(each.row.tool) for each in loaded.steps or [loaded]):
        return row
    why = order.stopped_by(news[-1])
    if row.is_sequence:
        change.move(row, "superseded", SYSTEM, order.STOPPED, why)
        dropped = loaded.plan.dropped
        return sequence_plan.copy_of(core, change, row, loaded.steps, order.LINK, SYSTEM, dropped=dropped).row
    try:
        pre_send_checks.intact(loaded)
        tier, terms, reasons = _for_people(change, loaded, policy, standing)
    except Blocked:
        change.move(row, "cancelled", SYSTEM, order.STOPPED, why)
        return row
    # People get no more time than they had, or a turn that nobody answers would wait once for each write.
    undecided = row.expires_at if row.state == "awaiting_approval" else None
    decide_by = undecided or change.now + policy.tiers.of(tier).decide_within
    change.move(row, "superseded", SYSTEM, order.STOPPED, why)
    kept = {name: getattr(row, name) for name in KEPT} | {"counted_at": change.now}
    kept["warnings"] = duplicate_effects.dump(order.warnings_anew(row, place))
    new = revisions.next_row(change, row, order.LINK, SYSTEM, **kept)
    session.update(new, after_id=(place.pending or news[-1]).id, waits=True if place.pending else None)
    valid_until = admit.last_valid_time(change, policy, terms, decide_by, place)
    admit.set_terms(change, new, policy, tier, terms, decide_by, valid_until)
    decided = {
        "action": new.id,
        "nonce": secrets.token_hex(16),
        "policy_version": new.policy_version,
        "tier": tier,
        "reasons": [reason.to_json() for reason in reasons],
        "terms": terms.to_json(),
        "idempotency_key": new.idempotency_key,
        "valid_until": times.iso(valid_until),
        "after": place.for_plan(new),
    }
    write_plan.copy(core, change, loaded, new, decided)
    admit.proposed(change, new, reasons=list(map(str, reasons)), terms=terms.to_json())
    admit.ask_people(change, new)
    return new


def _for_people(change: Change, loaded: Loaded, policy: Policy, standing: Standing) -> tuple[str, Terms, list[Phrase]]:
    """Its tier, terms and reasons by today's policy, at L2 or above and never below what they were."""
    row = loaded.row
    facts = Facts.of_plan(row, loaded.plan, standing.roles_behind(row))
    verdict = judge(policy, facts)
    if row.tier and row.tier > max(verdict.tier, "L2"):
        verdict.tier, verdict.reasons = row.tier, loaded.plan.reasons
    elif verdict.tier < "L2":
        verdict.raise_to("L2", order.why_asked())
    terms = verdict.terms(policy, row.actor, [change.task.actor, *row.edited_by])
    terms, _ = actor_seat.fitted(change.session, policy, standing, row, terms, facts.preview)
    return verdict.tier, terms, verdict.reasons
