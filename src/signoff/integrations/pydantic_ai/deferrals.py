"""A Pydantic AI tool that defers its own call, with `ApprovalRequired` or `CallDeferred`."""

from dataclasses import replace
from typing import Any

from pydantic_ai import RunContext
from pydantic_ai.exceptions import ApprovalRequired, CallDeferred
from pydantic_ai.toolsets import ToolsetTool, WrapperToolset

from signoff.integrations.answer import Answer
from signoff.model.hosting import Outcome
from signoff.tools.runner import Ran, storable
from signoff.views.action import Action

_ASKED = "The tool asked its own program for approval before it did anything"
#: Marks a stored result that stands for `CallDeferred`.
_DEFERRED = "deferred_by_pydantic_ai"
#: In a paused call's metadata: it only waits for its turn, and no person has said yes to it.
UNASKED = "signoff_unasked"


def ran(deferral: ApprovalRequired | CallDeferred) -> Ran:
    """The framework runs a tool from its start after `ApprovalRequired`. After `CallDeferred`, its part is done."""
    if isinstance(deferral, ApprovalRequired):
        return Ran(deferral, Outcome("no_effect", detail=f"{_ASKED}."))
    return Ran(deferral, Outcome("applied", {_DEFERRED: deferral.kind, "metadata": storable(deferral.metadata)}))


def has_asked(action: Action | None) -> bool:
    """Whether it ended only because its tool wanted the program's approval."""
    if action is None or action.state != "failed" or action.steps:
        return False
    return _ASKED in str(action._detail) or any(_ASKED in (item.detail or "") for item in action.items)


def stored(action: Action | None) -> CallDeferred | None:
    result: Any = action and action.state == "succeeded" and action.result
    if isinstance(result, dict) and result.keys() == {_DEFERRED, "metadata"}:
        return CallDeferred(result["metadata"], kind=result[_DEFERRED])
    return None


def is_the_programs(answer: Answer) -> bool:
    """Whether the call's result is for the program to give, and not for the gate."""
    return has_asked(answer.action) or stored(answer.action) is not None


def pause(answer: Answer, ctx: RunContext[Any]) -> ApprovalRequired:
    assert answer.action
    is_agreed = answer.action.votes or (ctx.tool_call_approved and not _is_unasked(ctx))
    is_unasked = answer.action.state == "approved" and not is_agreed
    return ApprovalRequired({"signoff": answer.pause} | ({UNASKED: True} if is_unasked else {}))


def _is_unasked(ctx: RunContext[Any]) -> bool:
    return isinstance(ctx.tool_call_metadata, dict) and UNASKED in ctx.tool_call_metadata


class OwnApprovals(WrapperToolset[Any]):
    """A resume counts as an approval in Pydantic AI. A tool must not see one where nobody has said yes."""

    async def call_tool(
        self, name: str, tool_args: dict[str, Any], ctx: RunContext[Any], tool: ToolsetTool[Any]
    ) -> Any:
        ctx = replace(ctx, tool_call_approved=False, tool_call_metadata=None) if _is_unasked(ctx) else ctx
        return await super().call_tool(name, tool_args, ctx, tool)
