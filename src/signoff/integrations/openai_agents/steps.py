"""One step of a sequence in the OpenAI Agents SDK: with a context of its own, and inside the tool's guardrails."""

import json
from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import Any
from weakref import WeakKeyDictionary

from agents import Agent, FunctionTool, RunContextWrapper, ToolInputGuardrailData, ToolOutputGuardrailData
from agents.tool_context import ToolContext
from openai.types.responses import ResponseFunctionToolCall

from signoff.integrations import running
from signoff.model.hosting import Order, Outcome
from signoff.tools.runner import Ran, told

#: `needs_approval` is not told whose call it is asked about.
_agents: WeakKeyDictionary[RunContextWrapper[Any], Any] = WeakKeyDictionary()


def note_agent(context: RunContextWrapper[Any], agent: Any) -> bool:
    """As `is_enabled`, which the SDK calls before each of the agent's turns."""
    _agents[context] = agent
    return True


def agent_of(context: RunContextWrapper[Any]) -> Any:
    """A run inside a tool has that tool's context, which names the outer agent."""
    agent: Any = context.agent if isinstance(context, ToolContext) and context not in _agents else _agents[context]
    return agent


def can_be_a_step(tool: FunctionTool) -> bool:
    return tool.allowed_callers is None or "direct" in tool.allowed_callers


async def run(
    tool: FunctionTool,
    send: Callable[[ToolContext[Any], dict[str, Any]], Awaitable[Ran]],
    outer: RunContextWrapper[Any],
    agent: Agent[Any],
    args: dict[str, Any],
    order: Order,
) -> Ran:
    id = order.execution.action_id or ""
    call = ResponseFunctionToolCall(type="function_call", call_id=id, name=tool.name, arguments=json.dumps(args))
    context = ToolContext.from_agent_context(outer, id, call, agent, tool_namespace=tool._tool_namespace)
    if objection := await _objection(tool.tool_input_guardrails, ToolInputGuardrailData(context, agent)):
        return Ran(None, Outcome("no_effect", detail=objection))
    ran = await send(context, args)
    if objection := await _objection(tool.tool_output_guardrails, ToolOutputGuardrailData(context, agent, ran.value)):
        if ran.outcome.status == "applied":
            return running.returned(objection, objection)
        return Ran(None, replace(ran.outcome, result=None, detail=objection))
    return ran


async def _objection(guardrails: list[Any] | None, data: ToolInputGuardrailData) -> str | None:
    """What takes the place of the tool's result. An exception would hide from the model which steps are done."""
    for guardrail in guardrails or ():
        try:
            behavior = (await guardrail.run(data)).behavior
        except Exception as error:
            return f"The guardrail {guardrail.get_name()} failed: {told(error)}"
        if behavior["type"] != "allow":
            return str(behavior.get("message") or f"The guardrail {guardrail.get_name()} was tripped.")
    return None
