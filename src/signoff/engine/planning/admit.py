"""Turn a draft into a plan that waits for people, a plan that the policy approves, or a denial."""

from dataclasses import asdict, dataclass, replace
from typing import Any

from signoff.engine.guards import duplicate_effects, order, vote_substitutes
from signoff.engine.identity import known_names
from signoff.engine.outcomes import attempts, deadlines
from signoff.engine.planning import questions, recent_plans, value_origins, write_plan
from signoff.engine.planning.assessment import Ruling, assess, effect_key
from signoff.engine.planning.draft import Draft
from signoff.engine.planning.missing_input import Unclear
from signoff.engine.transaction import met_values, sequence_state
from signoff.engine.transaction.action_record import Loaded
from signoff.engine.transaction.change import SYSTEM, Change, person, proposer
from signoff.engine.transaction.context import Core
from signoff.engine.transaction.earlier import before as earlier_actions
from signoff.engine.transaction.roles_now import Standing
from signoff.model import gist, states, times
from signoff.model.names import fold
from signoff.model.phrase import Phrase, say
from signoff.model.quorum import TIERS, Terms
from signoff.model.records import ActionRow, GrantRow
from signoff.model.short_text import clip
from signoff.policy import replacement
from signoff.policy.both import parts
from signoff.policy.rules import Policy
from signoff.policy.verdict import Blocked

#: How long a revision waits for a process that has its tool.
PLAN_WITHIN = 1800.0


@dataclass
class FinishedRead:
    """A read that the policy allowed, and that has run without a commit."""

    executor: str
    report: attempts.Report
    #: The ruling under which it ran, if this process made it.
    ruling: Ruling | None = None


def admit(
    core: Core,
    change: Change,
    row: ActionRow,
    draft: Draft,
    *,
    stored: bool,
    read: FinishedRead | None = None,
    judged: Ruling | None = None,
) -> Loaded:
    """Take an action out of `planning`. One that is not `stored` yet goes in with its first real state."""
    session, effect = change.session, effect_key(core, row.tenant, draft, row if row.purpose else None)
    if row.origin == "lease":
        change.finish_draining()
    if not row.hosted:
        known_names.remember_tools(core, session)
    try:
        draft.place = order.join(session, row)
    except Blocked as blocked:
        draft.refusal = blocked if draft.refusal is None or isinstance(draft.refusal, Unclear) else draft.refusal
    ruling: Ruling | Blocked
    # Only a plan keeps these two. A row that is not stored yet can be tried as it is, which saves a copy.
    trial, epoch = replace(row) if stored else row, row.epoch
    trial.effect_key, trial.epoch = effect, change.task.epoch
    try:
        earlier = read.ruling if read else None
        ruling = (not draft.refusal and judged) or assess(core, session, change.task, trial, draft, earlier=earlier)
    except Blocked as blocked:
        ruling, trial.effect_key, trial.epoch = blocked, None, epoch
    if not stored:
        session.insert(row)
    # A call that is refused before it is assessed keeps what it has inherited.
    session.update(row, outsider=row.outsider if draft.refusal and not draft.outsider else draft.outsider)
    if core.own and core.own.next_note and row.tool != replacement.TOOL:  # It is stored once its program is at work.
        own = parts(core.policy(session, row))[-1] if row.own_policy else core.own.policy
        session.update(row, own_policy=own.version)
    if isinstance(ruling, Unclear):
        return _needs_input(core, change, row, draft, ruling)
    if isinstance(ruling, Blocked):
        # A denial gets no effect key, or many denials would push the real duplicates out of the ten that are checked.
        loaded = write_plan.store(core, change, row, draft, {})
        telling = None if draft.computed and draft.facts else gist.of_arguments(loaded.plan.args)
        session.update(row, summary=_summary(draft), gist=telling)
        proposed(change, row)
        state, who = ("cancelled", SYSTEM) if ruling.code == order.STOPPED else ("denied", "policy")
        change.move(row, state, who, ruling.code, ruling.why)
        if row.order == "after":
            loaded.earlier = earlier_actions(session, row)
        return loaded

    session.update(row, effect_key=effect, epoch=change.task.epoch)
    terms = ruling.terms
    read = None if terms.seats or effect else read
    loaded = _plan(core, change, row, draft, ruling, done=read is not None and read.report.outcome == "applied")
    proposed(change, row, reasons=list(map(str, ruling.verdict.reasons)), terms=terms.to_json())
    if read:
        attempts.record_read(change, loaded, read.executor, read.report)
        met_values.of_result(core, change, row, read.report.met)
    else:
        is_step = row.awaits_sequence
        if ruling.observed or ruling.grant:
            waiver = f"grant:{ruling.grant.id}" if ruling.grant and not ruling.observed else vote_substitutes.OBSERVE
            session.update(row, waiver=waiver)
        if is_step:
            change.move(row, "awaiting_approval", "policy", decide_by=row.expires_at, sequence=row.sequence_id)
        elif terms.seats and not row.waiver:
            ask_people(change, row)
        else:
            _approve_unasked(change, row, ruling.grant)
    value_origins.after_planning(core, change, row, draft)
    return loaded


def _approve_unasked(change: Change, row: ActionRow, grant: GrantRow | None) -> None:
    if row.waiver == vote_substitutes.OBSERVE:
        change.event("observed", "policy", row, tier=row.tier, would_ask=row.terms.seats)
    elif grant:
        change.session.update(grant, used=grant.used + 1)
        approve(change, row, person(grant.person), grant=grant.id, use=grant.used, sequence=row.sequence_id)
        return
    approve(change, row, "policy", sequence=row.sequence_id)


def ask_people(change: Change, row: ActionRow) -> None:
    code, why = unfillable(change, row)
    change.move(row, "awaiting_approval", "policy", code, why, decide_by=row.expires_at)
    deadlines.watch_for_silence(change, row)


def unfillable(change: Change, row: ActionRow) -> tuple[str | None, Phrase | None]:
    """The code and the reason, if the request now waits for staff who are not there."""
    terms = row.terms
    if not terms.asks and (empty := terms.unfillable(Standing.of_everyone(change.session, row.tenant).roster)):
        return "seats_unfillable", say("Nobody who is enrolled can fill the seat: {roles}.", roles=", ".join(empty))
    return None, None


def _needs_input(core: Core, change: Change, row: ActionRow, draft: Draft, unclear: Unclear) -> Loaded:
    loaded = write_plan.store(core, change, row, draft, {})
    proposed(change, row)
    question = questions.open_question(core, change, unclear.asking, proposer(row), row)
    change.session.update(row, expires_at=question.expires_at, summary=clip(question.text, 300))
    change.move(row, "needs_input", SYSTEM, unclear.code, unclear.why, question=question.id)
    loaded.questions = [question]
    return loaded


def _plan(core: Core, change: Change, row: ActionRow, draft: Draft, ruling: Ruling, *, done: bool) -> Loaded:
    assert draft.tool
    facts, tier, terms, now = ruling.facts, ruling.verdict.tier, ruling.terms, change.now
    decide_by, valid_until = times_of_request(change, ruling.policy, tier, terms, draft.place)
    if row.awaits_sequence:
        earlier = draft.place.pending if draft.place else None
        decide_by, valid_until = times_of_step(change, ruling.policy, row, terms, earlier, bool(draft.separately))
    # A compensation comes with a last valid time already: the end of the undo window.
    valid_until = min(valid_until, row.valid_until or float("inf"))
    amount = facts.preview.amount
    change.session.update(
        row,
        tool_version=draft.tool.version,
        summary=_summary(draft),
        gist=None if draft.computed else gist.of_arguments(facts.args),
        amount=str(amount.amount) if amount else None,
        currency=amount.currency if amount else None,
        targets=facts.count,
        batch=draft.tool.spec.batch,
        risk=facts.risk,
        twin_seen=ruling.twin_seen,
        warnings=duplicate_effects.dump(ruling.warnings),
        counted_at=now,
        waits=True if draft.place and draft.place.pending else None,
    )
    set_terms(change, row, ruling.policy, tier, terms, decide_by, valid_until)
    decided = {
        "policy_version": row.policy_version,
        "tier": tier,
        "effects": sorted(facts.effects),
        "reversible": facts.reversible,
        "reasons": [reason.to_json() for reason in ruling.verdict.reasons],
        "terms": terms.to_json(),
        "idempotency_key": row.idempotency_key,
        "valid_until": times.iso(valid_until),
    }
    if draft.place:
        decided["after"] = draft.place.for_plan(row)
    if row.sequence_id:
        decided["sequence"] = {"id": row.sequence_id, "step": row.step}
    if draft.separately:
        decided["separately"] = draft.separately.to_json()
    offered = {"offer": asdict(ruling.offer)} if ruling.offer else {}
    loaded = write_plan.store(core, change, row, draft, decided | offered, done=done)
    change.session.update(row, plan_hash=loaded.plan.hash)
    if row.audience and not loaded.sealed:
        recent_plans.keep(loaded.plan, draft, ruling)
    return loaded


def times_of_request(
    change: Change, policy: Policy, tier: str, terms: Terms, place: order.Place | None
) -> tuple[float, float]:
    """The latest decision, and the last valid time. Staff get their own time to decide, from the actor's yes."""
    to_decide = policy.tiers.of(tier).decide_within if terms.seats else 0
    for_staff = to_decide if terms.actor and terms.staff.seats else 0
    return change.now + to_decide, last_valid_time(change, policy, terms, change.now + to_decide + for_staff, place)


def last_valid_time(change: Change, policy: Policy, terms: Terms, decide_by: float, place: order.Place | None) -> float:
    """An action that waits for another stays valid as long as that one does, and as long as people have to decide."""
    if place and place.pending:
        decide_by = max(decide_by, place.pending.valid_until or 0, change.now + policy.tiers.l2.decide_within)
    return decide_by + terms.execute_within


def times_of_step(
    change: Change, policy: Policy, row: ActionRow, terms: Terms, earlier: ActionRow | None, separately: bool
) -> tuple[float, float]:
    """The latest decision on a step's sequence, whose tier is not known yet, and the step's last valid time.

    That leaves time for each step before it to run, and for one to go back to people.
    """
    to_decide = max(policy.tiers.l2.decide_within, policy.tiers.l3.decide_within)
    decide_by = change.now + to_decide + (PLAN_WITHIN if row.link else 0)
    by_number = decide_by + to_decide + ((row.step or 1) - 1) * terms.execute_within
    turn_by = max(by_number, (earlier and earlier.valid_until) or 0)
    return decide_by, turn_by + terms.execute_within + (to_decide if separately else 0)


def set_terms(
    change: Change, row: ActionRow, policy: Policy, tier: str, terms: Terms, decide_by: float, valid_until: float
) -> None:
    change.session.update(
        row,
        policy_version=policy.version,
        tier=tier,
        terms_json=terms.dumps(),
        idempotency_key=f"signoff-{row.id.partition('_')[2]}",
        expires_at=min(decide_by, valid_until),
        valid_until=valid_until,
    )
    if terms.seats and not row.awaits_sequence:  # By tier, then by risk, which is at most 100.
        rank = -1000 * TIERS.index(tier) - row.risk
        change.session.update(row, audience=terms.audience, confirmer=terms.asks and fold(terms.asks), inbox_rank=rank)


def _summary(draft: Draft) -> str | None:
    headline = draft.findings and draft.findings.headline
    return clip(headline or draft.facts["summary"], 300) if draft.facts else None


def proposed(change: Change, row: ActionRow, **more: Any) -> None:
    change.event(
        "action.proposed",
        proposer(row),
        row,
        tool=row.tool,
        actor=row.actor,
        key=row.call_key,
        note=row.note,
        tier=row.tier,
        policy_version=row.policy_version,
        previous=row.previous_id,
        link=row.link,
        **more,
    )


def approve(change: Change, row: ActionRow, who: str, **payload: object) -> None:
    """Approve the plan, and start its deadline to execute. For one that waits, that starts when its turn comes."""
    now = change.now
    execute_by = min(float("inf") if row.waits else now + row.terms.execute_within, row.valid_until or now)
    change.session.update(row, approved_at=now, expires_at=execute_by)
    code, earlier = (states.WAITS, row.after_id) if row.waits else (None, None)
    change.move(row, "approved", who, code, execute_by=execute_by, waits_for=earlier, **payload)
    for step in sequence_state.steps_of(change.session, row.id) if row.is_sequence else ():
        grant = vote_substitutes.of(change.session, step)
        _approve_unasked(change, step, grant if isinstance(grant, GrantRow) else None)
