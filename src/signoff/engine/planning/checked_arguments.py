"""The checked arguments of this process's newest waiting plans, so that sending one need not validate them again."""

from __future__ import annotations

from collections import OrderedDict
from contextlib import suppress

from signoff.engine.planning.draft import Draft
from signoff.model.plan import Plan
from signoff.tools.tool import Tool

_MOST_PLANS, _LONGEST_PLAN = 256, 16_384
#: By the plan's whole text, so a plan that was changed in the database finds nothing.
_kept: OrderedDict[str, Draft] = OrderedDict()


def keep(plan: Plan, draft: Draft) -> None:
    if draft.args and draft.args.stable and len(plan.text) <= _LONGEST_PLAN:
        _kept[plan.text] = Draft(
            draft.name, draft.tool, draft.args, draft.given, args_text=draft.args_text, args_hash=draft.args_hash
        )
        with suppress(KeyError):  # Another thread has taken them.
            while len(_kept) > _MOST_PLANS:
                _kept.popitem(last=False)


def take(plan: Plan, tool: Tool | None) -> Draft | None:
    draft = _kept.pop(plan.text, None)
    return draft if draft and draft.tool is tool else None
