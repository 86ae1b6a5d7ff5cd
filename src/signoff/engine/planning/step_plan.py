"""Plan one step of a new sequence. It is judged like any call, and then waits for the sequence's decision."""

import json
from dataclasses import replace

from signoff.engine.planning import admit
from signoff.engine.planning.draft import Draft, set_facts
from signoff.engine.planning.missing_input import Unclear
from signoff.engine.transaction.action_record import Loaded
from signoff.engine.transaction.change import Change
from signoff.engine.transaction.context import Core
from signoff.model import canonical
from signoff.model.phrase import Phrase, say
from signoff.model.preview import Preview
from signoff.model.records import ActionRow
from signoff.policy.facts import Facts
from signoff.policy.verdict import Blocked, Verdict

#: The denials that an earlier step may be about to remove, by making the step's targets.
_NOT_THERE_YET = ("target_changed", "preview_failed", "no_targets")


def admit_step(core: Core, change: Change, row: ActionRow, draft: Draft, *, stored: bool, after_write: bool) -> Loaded:
    """`after_write`: an earlier step changes something."""
    refusal, ruling = draft.refusal, None
    if isinstance(refusal, Unclear):
        why = say("It needs an answer first, so it cannot be a step. {why}", why=refusal.why)
        draft.refusal = Blocked("invalid_arguments", why)
    elif refusal and refusal.code in _NOT_THERE_YET and after_write:
        ruling = _without_preview(core, change, row, draft, refusal.why)
    return admit.admit(core, change, row, draft, stored=stored, judged=ruling)


def _without_preview(core: Core, change: Change, row: ActionRow, draft: Draft, why: Phrase) -> admit.Ruling | None:
    """Judge a step that is asked separately, by its tool and arguments. This plan is shown and never sent."""
    assert draft.tool
    draft.refusal, draft.separately, draft.computed, draft.findings = None, why, False, None
    draft.effects = draft.effects or frozenset({"irreversible"})
    set_facts(draft, preview := Preview(draft.tool.hooks.summary(draft.given or {})))
    effect = admit.effect_key(core, row.tenant, draft, row if row.purpose else None)
    try:
        trial = replace(row, effect_key=effect, epoch=change.task.epoch)
        return admit.assess(core, change.session, change.task, trial, draft)
    except Blocked as blocked:
        if blocked.code not in ("missing_evidence", "policy_error") and not _rests_on_a_gap(blocked.why):
            draft.refusal = blocked
            return None
    policy, verdict = core.policy(change.session, row), Verdict()
    verdict.raise_to("L2", say("The policy cannot judge it until it has a preview"))
    facts = Facts(draft.name, draft.effects, canonical.loads(draft.args_text), preview, False, row.actor, row.tenant)
    involved = [change.task.actor, *json.loads(row.editors)]
    return admit.Ruling(policy, facts, verdict, verdict.terms(policy, row.actor, involved))


def _rests_on_a_gap(why: Phrase) -> bool:
    """Whether a policy's entry denied it only for lack of a fact. Such a sentence has both the entry and the gap."""
    inner = (value for value in why.values.values() if isinstance(value, Phrase))
    return why.values.keys() >= {"entry", "why"} or any(map(_rests_on_a_gap, inner))
