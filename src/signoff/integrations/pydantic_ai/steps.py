"""One step of a sequence in Pydantic AI. It passes through the agent's other capabilities, as a direct call does."""

import json
from collections.abc import Awaitable, Callable
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

from pydantic_ai import RunContext, ToolReturn
from pydantic_ai.messages import ToolCallPart
from pydantic_ai.toolsets import ApprovalRequiredToolset, CombinedToolset, WrapperToolset

from signoff.integrations import running
from signoff.model.hosting import Order, Outcome
from signoff.model.outcomes import NoEffect
from signoff.runtime.context import holding
from signoff.tools.runner import Ran, told


@dataclass
class Sending:
    """Its approval is consumed. The capability runs the tool when the call reaches it."""

    call_id: str
    began: bool = False
    ended: Ran | Exception | None = None

    async def once(self, invoke: Callable[[], Awaitable[Ran]]) -> Any:
        """Another capability may try the call again, and then gets the same answer."""
        if not self.began:
            self.began = True
            try:
                self.ended = await invoke()
            except Exception as error:
                self.ended = error
        if isinstance(self.ended, Ran) and self.ended.outcome.status == "applied":
            return self.ended.value
        fault = self.ended.value if isinstance(self.ended, Ran) else self.ended
        raise fault if isinstance(fault, Exception) else NoEffect("The tool gave no result.")


_sending: ContextVar[Sending | None] = ContextVar("signoff_sending", default=None)


def sending(call: ToolCallPart) -> Sending | None:
    found = _sending.get()
    return found if found and found.call_id == call.tool_call_id else None


def asks_for_approval(toolset: object) -> bool:
    """Such a toolset cannot pause a step, and takes a resume of the sequence for its own approval."""
    if isinstance(toolset, CombinedToolset):
        return any(map(asks_for_approval, toolset.toolsets))
    is_around_one = isinstance(toolset, WrapperToolset) and asks_for_approval(toolset.wrapped)
    return is_around_one or isinstance(toolset, ApprovalRequiredToolset)


async def run(ctx: RunContext[Any], name: str, extras: list[Any], args: dict[str, Any], order: Order) -> Ran:
    """`extras` gets what the tool gives the model beside its result, such as images."""
    assert ctx.tool_manager
    this = Sending(order.execution.action_id or "")
    # As text, since a strict model takes a date or a tuple only from JSON.
    call, manager = ToolCallPart(name, json.dumps(args), this.call_id), ctx.tool_manager
    try:
        with holding(_sending, this):
            value = await manager.handle_call(call, approved=ctx.tool_call_approved, wrap_validation_errors=False)
    except Exception as error:
        value = told(error)
    if not this.began:
        return Ran(None, Outcome("no_effect", detail=f"The agent did not run it: {value}"))
    if not isinstance(this.ended, Ran):
        raise this.ended or TimeoutError("It was cancelled while it ran.")
    if this.ended.outcome.status != "applied":
        return this.ended
    if isinstance(value, ToolReturn):
        extras += [value.content] if isinstance(value.content, str) else value.content or ()
    return running.returned(value, value.return_value if isinstance(value, ToolReturn) else value)
