"""CrewAI's hooks tell a gated tool who calls it, pass the user's words on, and end a run that must not go on.

They are for the whole process, and change nothing for a crew that has no gated tool.
"""

import weakref
from collections.abc import Iterable
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

from crewai.hooks import HookAborted, InterceptionPoint, ToolCallHookContext, get_hooks, register_hook
from crewai.hooks.dispatch import get_scoped_hooks
from crewai.utilities.i18n import I18N_DEFAULT

from signoff.integrations.crewai import kickoffs
from signoff.integrations.crewai.kickoffs import Kickoff, Part
from signoff.integrations.crewai.tools import GatedTool, name_of


@dataclass
class Use:
    """A model's call of a tool, from the hook before it to the hook after it."""

    context: ToolCallHookContext
    #: The call inside which this one is made, such as a delegation.
    outer: "Use | None"
    part: Part
    used_before: int
    #: Whether the model gets the gate's words, and whether the tool was left alone.
    is_overruled: bool = False
    is_unused: bool = False


_in_use: ContextVar[Use | None] = ContextVar("signoff_crewai_use", default=None)
#: The adapter of each protected agent, by the agent's id. An agent may have no gated tool that would tell.
_protected: dict[object, Any] = {}


def use_of(tool: GatedTool) -> Use | None:
    """None if the program has called the tool, and not a model."""
    use = _in_use.get()
    return use if use and _behind(use.context) is tool else None


def has_others() -> bool:
    """Whether the program checks calls in a hook of its own."""
    point = InterceptionPoint.PRE_TOOL_CALL
    return any(each is not _before_tool for each in (*get_hooks(point), *get_scoped_hooks(point)))


def add(adapter: object, agents: Iterable[Any] = ()) -> None:
    hooks: dict[InterceptionPoint, Any] = {
        InterceptionPoint.INPUT: _at_input,
        InterceptionPoint.PRE_MODEL_CALL: _before_model,
        InterceptionPoint.PRE_TOOL_CALL: _before_tool,
        InterceptionPoint.POST_TOOL_CALL: _after_tool,
        InterceptionPoint.EXECUTION_END: _at_end,
    }
    for point, hook in hooks.items():
        if hook not in get_hooks(point):
            register_hook(point, hook)
    for agent in agents:
        if agent.id not in _protected:
            weakref.finalize(agent, _protected.pop, agent.id, None)
        _protected[agent.id] = adapter
        executor = agent.agent_executor  # It has a copy of the hooks from when it was made.
        if _before_model not in getattr(executor, "before_llm_call_hooks", [_before_model]):
            executor.before_llm_call_hooks.append(_before_model)


def _behind(context: ToolCallHookContext) -> Any:
    return getattr(context.tool, "_original_tool", None)


def _adapters(tools: Iterable[Any]) -> list[Any]:
    return list(dict.fromkeys(each._adapter for each in tools if isinstance(each, GatedTool) and each._adapter))


def _part(kickoff: Kickoff, context: Any, *, is_new: bool = False) -> Part:
    """Work that is done inside a tool belongs to the tool's caller."""
    if use := _in_use.get():
        return use.part
    id = (context.crew or context.agent).id
    if is_new:
        kickoff._parts.pop(id, None)
    return kickoff._parts.setdefault(id, Part())


def _end_if_stopped(kickoff: Kickoff, part: Part) -> None:
    if part.stop:
        kickoff._release(part.keys)
        raise part.stop


def _at_input(context: Any) -> None:
    kickoff = kickoffs.current(context.crew, context.flow, context.inputs)
    if context.crew:
        _part(kickoff, context, is_new=True)


def _at_end(context: Any) -> None:
    kickoffs.end(context.crew or context.flow)


def _before_model(context: Any) -> None:
    executor = context.executor
    if not hasattr(executor, "original_tools"):
        return
    kickoff = kickoffs.current(context.crew)
    begins = kickoff._begin(executor)
    _end_if_stopped(kickoff, _part(kickoff, context, is_new=begins and not context.crew))
    if begins and kickoff.flow is executor and not kickoff._heard:  # The agent was given the user's messages.
        memories = I18N_DEFAULT.slice("memory").partition("{memory}")[0]
        said = (each.get("content") for each in executor.messages if each["role"] == "user")
        kickoff._heard += [each.partition(memories)[0] if isinstance(each, str) else each for each in said]
    for adapter in _adapters(executor.original_tools) if begins else ():
        history = adapter._history(kickoff)[1]
        if reminder := history.reminder(kickoffs.scope_of(context.crew, context.task), kickoff._taken):
            executor.messages.append({"role": "user", "content": reminder})


def _before_tool(context: ToolCallHookContext) -> bool | None:
    """A tool that has joined a protected crew since, and is not gated, ends the run."""
    tool, crew = _behind(context), context.crew
    part = _part(kickoffs.current(crew), context)
    _in_use.set(Use(context, _in_use.get(), part, tool.current_usage_count if tool else 0))
    if tool is None or _adapters([tool]):
        return None
    holders: list[Any] = [context.agent, context.task, *((*crew.agents, *crew.tasks) if crew else ())]
    adapters = _adapters(each for holder in holders for each in getattr(holder, "tools", None) or ())
    adapters += [found for each in holders if each and (found := _protected.get(each.id))]
    if isinstance(tool, GatedTool) or (adapters and not any(each._passes(tool) for each in adapters)):
        why = f"The tool {name_of(tool)} is not gated, and did not run. Call `protect` again, or exempt it."
        part.stop = HookAborted(why, "signoff")
        return False
    return None


def _after_tool(context: ToolCallHookContext) -> None:
    use = _in_use.get()
    if use is None or use.context.tool is not context.tool:  # An earlier hook has blocked the call.
        return
    _in_use.set(use.outer)
    if use.is_unused:
        context.tool.current_usage_count = _behind(context).current_usage_count = use.used_before
    if use.is_overruled and (handler := getattr(context.agent, "tools_handler", None)):
        handler.last_used_tool = None  # Or CrewAI would refuse the same call, which the gate may have asked for.
    _end_if_stopped(kickoffs.current(context.crew), use.part)
