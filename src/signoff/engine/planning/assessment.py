"""Judge a draft by the policy, its duplicates, the limits and the grants. `admit` stores the result."""

import json
from dataclasses import dataclass, field, replace
from functools import partial

from signoff.engine.guards import (
    declines,
    duplicate_effects,
    limits,
    order,
    pre_send_checks,
    program_grants,
    vote_substitutes,
)
from signoff.engine.planning import actor_seat, pinned_arguments, questions, value_origins
from signoff.engine.planning.active_policy import foreseen
from signoff.engine.planning.draft import Draft
from signoff.engine.planning.missing_input import Unclear
from signoff.engine.transaction.context import Core
from signoff.engine.transaction.roles_now import Standing
from signoff.model import canonical, corrections, origins
from signoff.model.grant_offer import GrantOffer
from signoff.model.phrase import Phrase, say
from signoff.model.quorum import Terms
from signoff.model.records import ActionRow, GrantRow, TaskRow
from signoff.model.revision_kinds import CHANGED_OR_COMPLETED, RECHECK
from signoff.policy.both import check_evidence, judge
from signoff.policy.facts import Facts, agent_of
from signoff.policy.rules import Policy
from signoff.policy.verdict import Blocked, Verdict
from signoff.store import queries as q
from signoff.store.session import Session


@dataclass
class Ruling:
    policy: Policy
    facts: Facts
    verdict: Verdict
    terms: Terms
    twin_seen: str | None = None
    warnings: list[Phrase] = field(default_factory=list)
    #: The standing grant that approves it, if there is one.
    grant: GrantRow | None = None
    #: The grant that an approver can give together with the vote.
    offer: GrantOffer | None = None

    @property
    def observed(self) -> bool:
        """Whether it would be asked, and is let through all the same."""
        return bool(self.terms.seats) and self.policy.observes(self.facts.tool)


def assess(
    core: Core,
    session: Session,
    task: TaskRow,
    row: ActionRow,
    draft: Draft,
    *,
    forecast: bool = False,
    earlier: Ruling | None = None,
) -> Ruling:
    """What becomes of this call. Raises `Blocked` for a denial. A `forecast` takes no lock and makes no spot check.

    `earlier` is this call's forecast. It stands if the policy and the caller's rights are unchanged.
    """
    if draft.refusal and not isinstance(draft.refusal, Unclear):
        raise draft.refusal
    tool, preview = draft.tool, draft.preview
    if row.effect_key:
        session.expect(q.TWINS, effect_key=row.effect_key)
    standing = Standing.of(session, row.tenant, row.actor)
    policy = (forecast and foreseen(core, session)) or core.binding(session, standing.policy_version, row)
    draft.outsider = standing.outsider(row.actor, policy)
    # What a person has changed, completed or chosen waits for the end of a freeze, like the request before it.
    later = row.link in (*CHANGED_OR_COMPLETED, "adoption", RECHECK)
    pre_send_checks.may_write(session, task, row, standing, is_read=draft.is_read and not draft.refusal, later=later)
    # `max_pending` does not apply to what a person asks for or changes.
    capped = row.origin == "agent" and row.link not in CHANGED_OR_COMPLETED and row.sequence_id is None
    if isinstance(draft.refusal, Unclear):
        if capped:
            questions.room_to_ask(session, policy, task, draft.refusal.asking, draft.outsider)
        raise draft.refusal
    assert tool and preview
    if not tool.spec.hosted and not tool.hooks.reader and (said := policy.describe(tool.name)) and said.reader:
        why = say(
            "The policy names a reader for {tool}, which is no hosted tool. Give it reader= in its code.",
            tool=tool.name,
        )
        raise Blocked("policy_error", why)
    roles, by_hand = standing.roles_behind(row), pre_send_checks.by_hand(task, row, session.now())
    if earlier and earlier.policy is policy and earlier.facts.is_for(roles, by_hand):
        return earlier
    draft.sources = value_origins.trace(core, session, task, row, draft)
    facts = Facts(
        tool=tool.name,
        declared=draft.effects,
        args=canonical.loads(draft.args_text),
        preview=replace(preview, evidence=draft.evidence) if draft.evidence else preview,
        computed=draft.computed,
        actor=row.actor,
        tenant=row.tenant,
        actor_roles=roles,
        requires_role=tool.spec.requires_role,
        by_hand=by_hand,
        schema=tool.schema,
        findings=draft.findings,
        traced={source.origin for source in draft.sources.values()},
        agent=agent_of(row),
    )
    verdict = judge(policy, facts)
    if row.tier and row.tier > verdict.tier:
        kept = say("Dropping a part never lowers the tier") if draft.dropped else say("An edit never lowers the tier")
        verdict.raise_to(row.tier, say("It is a step whose facts nobody has seen") if row.link == RECHECK else kept)
    twin = duplicate_effects.Twins()
    if row.effect_key:
        twin = duplicate_effects.check(session, row, draft.uncollected, narrowed=bool(draft.dropped))
    if row.effect_key and tool.spec.hosted and draft.effect != draft.args_hash:
        # Whatever narrows or widens the effect, the identical arguments never pass an outcome in doubt.
        duplicate_effects.refuse_if_held(session, _keyed(core, row.tenant, draft.name, draft.args_hash))
    over = limits.exceeded(session, policy, row, facts, lock=not forecast)
    for limit, why in over:
        if limit.then is None:
            raise Blocked("limit_reached", say("{why}.", why=why))
        verdict.raise_to(limit.then, why)
    usual = verdict.tier
    drawn = usual == "L1" and not forecast and _drawn(core, row, policy.tiers.l1.sample)
    if drawn:
        verdict.raise_to("L2", say("It was drawn for a spot check"))
    if twin.error and usual < "L2":
        verdict.raise_to("L2", say("The same call reported an error when it last ran"))
    if twin.dropped and usual < "L2" and not by_hand:
        verdict.raise_to("L2", say("A person dropped the same call from a sequence"))
    unmet = bool(draft.place and draft.place.unmet)
    if unmet and verdict.tier < "L2":
        verdict.raise_to("L2", order.why_asked())
    check_evidence(policy, facts, verdict if verdict.tier == usual else replace(verdict, tier=usual))
    terms = verdict.terms(policy, row.actor, [task.actor, *row.edited_by])
    ruling = Ruling(policy, facts, verdict, terms, twin.last_run, [*filter(None, [twin.error]), *twin.warnings])
    ruling.warnings[:0] = [*(draft.place.warnings() if draft.place else ()), *origins.warnings(draft.sources)]
    if row.link == RECHECK and (before := session.get(ActionRow, row.previous_id)) and before.detail:
        ruling.warnings.insert(0, Phrase.loads(before.detail))
    if draft.findings and draft.findings.danger:
        ruling.warnings.insert(0, say("Danger: {why}", why=draft.findings.danger))
    terms, of_others = actor_seat.fitted(session, policy, standing, row, terms, preview)
    ruling.terms = terms
    ruling.warnings += [of_others] if of_others else []
    if row.link == "edit":
        ruling.warnings[:0] = corrections.among(row.warnings)
    # A grant covers no call that is edited, narrowed, spot-checked, over a limit, dangerous or a duplicate.
    # It may allow a repeat of what has been done, and one for a program, such as the tests, always does.
    duplicate, is_repeat = not twin.only_done, bool(twin.warnings and not facts.asks_for)
    as_proposed = row.origin == "agent" and row.editors == "[]" and not draft.dropped
    ordinary = as_proposed and not (drawn or over or facts.danger or duplicate)
    # Nor a step that goes back to the people who approved its sequence, or that has no facts yet.
    ordinary = ordinary and not ((row.link == RECHECK and row.tier) or draft.separately)
    # Nor one with a value that only someone else's text named.
    if verdict.tier == "L2" and ordinary and not (verdict.unchecked or unmet) and "content" not in facts.origins:
        pins_hold = partial(pinned_arguments.hold, core, draft, is_repeat)
        ruling.grant = vote_substitutes.grant_for(session, task, row, policy, facts, terms, pins_hold)
        if facts.asks_for and len(terms.seats) == 1 and not (ruling.grant or ruling.observed or row.awaits_sequence):
            ruling.offer = program_grants.offer(policy, facts, json.loads(tool.spec.hosted or "{}"))
    waits = bool(terms.seats) and not ruling.grant and not ruling.observed
    asks = waits and terms.asks is not None
    if asks or twin.found:
        declines.check(session, policy, row, asks=asks)
    if capped and waits:
        limits.room_to_wait(session, policy, task)
    return ruling


def _drawn(core: Core, row: ActionRow, share: float) -> bool:
    """Whether the call gets a spot check. That depends on a secret, so an agent cannot predict it or retry past it."""
    return share > 0 and int(core.keys.digest(f"sample {row.task_id} {row.effect_key}")[:8], 16) < share * 2**32


def effect_key(core: Core, tenant: str, draft: Draft, amendment: ActionRow | None = None) -> str | None:
    if draft.tool is None or draft.is_read or draft.refusal:
        return None
    if amendment:
        return core.keys.digest(f"{tenant}\n{amendment.purpose} {amendment.amends_id}")
    return _keyed(core, tenant, draft.name, draft.effect or draft.args_hash)


def _keyed(core: Core, tenant: str, tool: str, effect: str) -> str:
    return core.keys.digest(f"{tenant}\n{tool} {effect}")
