"""Plan one step of a new sequence. It is judged like any call, and then waits for the sequence's decision."""

from dataclasses import replace

from signoff.engine.guards import pre_send_checks
from signoff.engine.planning import admit, assessment
from signoff.engine.planning.draft import Draft, set_facts
from signoff.engine.planning.missing_input import Unclear
from signoff.engine.transaction.action_record import Loaded
from signoff.engine.transaction.change import Change
from signoff.engine.transaction.context import Core
from signoff.engine.transaction.roles_now import Standing
from signoff.model import canonical
from signoff.model.phrase import Phrase, say
from signoff.model.preview import Preview
from signoff.model.records import ActionRow
from signoff.policy.both import parts
from signoff.policy.facts import Facts, agent_of
from signoff.policy.rules import Entry, Policy
from signoff.policy.verdict import Blocked, Verdict, judge

#: The denials that an earlier step may be about to remove, by making the step's targets.
_NOT_THERE_YET = ("target_changed", "preview_failed", "no_targets")
_ENTRIES = ("never", "rules", "allow")


def admit_step(core: Core, change: Change, row: ActionRow, draft: Draft, *, stored: bool, after_write: bool) -> Loaded:
    """`after_write`: an earlier step changes something."""
    refusal, ruling = draft.refusal, None
    if isinstance(refusal, Unclear):
        why = say("It needs an answer first, so it cannot be a step. {why}", why=refusal.why)
        draft.refusal = Blocked("invalid_arguments", why)
    elif refusal and refusal.code in _NOT_THERE_YET and after_write:
        ruling = _without_preview(core, change, row, draft, refusal.why)
    return admit.admit(core, change, row, draft, stored=stored, judged=ruling)


def _without_preview(core: Core, change: Change, row: ActionRow, draft: Draft, why: Phrase) -> assessment.Ruling | None:
    """Judge a step that is asked separately, by its tool and arguments. This plan is shown and never sent."""
    assert draft.tool
    draft.refusal, draft.separately, draft.computed, draft.findings = None, why, False, None
    draft.effects = draft.effects or frozenset({"irreversible"})
    set_facts(draft, preview := Preview(draft.tool.hooks.summary(draft.given or {})))
    effect = assessment.effect_key(core, row.tenant, draft, row if row.purpose else None)
    try:
        trial = replace(row, effect_key=effect, epoch=change.task.epoch)
        return assessment.assess(core, change.session, change.task, trial, draft)
    except Blocked as blocked:
        if not _awaits_facts(blocked):
            draft.refusal = blocked
            return None
    try:
        return _by_what_is_known(core, change, row, draft, preview)
    except Blocked as blocked:
        draft.refusal = blocked
        return None


def _by_what_is_known(core: Core, change: Change, row: ActionRow, draft: Draft, preview: Preview) -> assessment.Ruling:
    """Set aside what denies it only for lack of a preview. The rest of the policy gives its tier and seats."""
    assert draft.tool
    policy, verdict = core.policy(change.session, row), Verdict()
    facts = Facts(
        *(draft.name, draft.effects, canonical.loads(draft.args_text), preview, False, row.actor, row.tenant),
        actor_roles=Standing.of(change.session, row.tenant, row.actor).roles_behind(row),
        requires_role=draft.tool.spec.requires_role,
        by_hand=pre_send_checks.by_hand(change.task, row, change.now),
        schema=draft.tool.schema,
        traced={source.origin for source in draft.sources.values()},
        agent=agent_of(row),
    )
    for part in parts(policy):
        known = judge(part.model_copy(update={kind: _decidable(part, kind, facts) for kind in _ENTRIES}), facts)
        verdict.tier = max(verdict.tier, known.tier)
        verdict.reasons += known.reasons
        verdict.rules += known.rules
        verdict.add_seats(known.named_seats)
    verdict.raise_to("L2", say("The policy cannot judge it until it has a preview"))
    involved = [change.task.actor, *row.edited_by]
    return assessment.Ruling(policy, facts, verdict, verdict.terms(policy, row.actor, involved))


def _decidable(policy: Policy, kind: str, facts: Facts) -> tuple[Entry, ...]:
    def is_decidable(entry: Entry) -> bool:
        try:
            judge(policy.model_copy(update=dict.fromkeys(_ENTRIES, ()) | {kind: (entry,)}), facts)
        except Blocked as blocked:
            return not _awaits_facts(blocked)
        return True

    return tuple(entry for entry in getattr(policy, kind) if entry.covers(facts.tool) and is_decidable(entry))


def _awaits_facts(blocked: Blocked) -> bool:
    return blocked.code in ("missing_evidence", "policy_error") or _rests_on_a_gap(blocked.why)


def _rests_on_a_gap(why: Phrase) -> bool:
    """Whether a policy's entry denied it only for lack of a fact. Such a sentence has both the entry and the gap."""
    inner = (value for value in why.values.values() if isinstance(value, Phrase))
    return why.values.keys() >= {"entry", "why"} or any(map(_rests_on_a_gap, inner))
