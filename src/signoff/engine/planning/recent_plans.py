"""What this process worked out for its newest waiting plans, so that sending one need not do all of it again."""

from signoff.engine.planning.assessment import Ruling
from signoff.engine.planning.draft import Draft
from signoff.model.plan import Plan
from signoff.runtime.recent import Recent
from signoff.tools.tool import Tool

_LONGEST_PLAN = 16_384
#: By the plan's whole text, so a plan that was changed in the database finds nothing.
_kept: Recent[str, tuple[Draft, Ruling]] = Recent(256)


def keep(plan: Plan, draft: Draft, ruling: Ruling) -> None:
    if draft.args and draft.args.stable and len(plan.text) <= _LONGEST_PLAN:
        _kept.put(plan.text, (draft, ruling))


def take(plan: Plan, tool: Tool) -> Draft | None:
    """A new draft with the checked arguments, and with the facts if no preview has to read them again."""
    if (kept := _kept.pop(plan.text, None)) is None or kept[0].tool is not tool:
        return None
    old, ruling = kept
    draft = Draft(old.name, tool, old.args, old.given, args_text=old.args_text, args_hash=old.args_hash)
    draft.facts, draft.judged = None if tool.has_preview else old.facts, (ruling.policy, ruling.facts)
    return draft
