"""The checked arguments of this process's newest waiting plans, so that sending one need not validate them again."""

from signoff.engine.planning.draft import Draft
from signoff.model.plan import Plan
from signoff.runtime.recent import Recent
from signoff.tools.tool import Tool

_LONGEST_PLAN = 16_384
#: By the plan's whole text, so a plan that was changed in the database finds nothing.
_kept: Recent[str, Draft] = Recent(256)


def keep(plan: Plan, draft: Draft) -> None:
    if draft.args and draft.args.stable and len(plan.text) <= _LONGEST_PLAN:
        checked = Draft(
            draft.name, draft.tool, draft.args, draft.given, args_text=draft.args_text, args_hash=draft.args_hash
        )
        if draft.tool and not draft.tool.has_preview:
            checked.facts = draft.facts
        _kept.put(plan.text, checked)


def take(plan: Plan, tool: Tool | None) -> Draft | None:
    draft = _kept.pop(plan.text, None)
    return draft if draft and draft.tool is tool else None
