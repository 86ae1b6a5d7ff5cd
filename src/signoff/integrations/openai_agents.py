"""The OpenAI Agents SDK. `needs_approval` pauses the run; the wrapper around each tool is what enforces."""

from __future__ import annotations

import asyncio
import copy
import json
import uuid
from collections.abc import Iterable, Mapping, MutableMapping
from dataclasses import replace
from typing import Any

from agents import Agent, FunctionTool, ModelBehaviorError, RunContextWrapper, Runner, RunResult, RunState
from agents.items import ToolApprovalItem
from agents.tool import (
    _DEFAULT_FAILURE_HANDLED_ATTR,
    maybe_invoke_function_tool_failure_error_function,
    set_function_tool_failure_error_function,
)
from agents.tool_context import ToolContext

from signoff.integrations import adapter, host
from signoff.integrations.adapter import Adapter, Answer
from signoff.integrations.host import Step
from signoff.model.errors import SignoffError
from signoff.model.hosting import Declaration, Outcome
from signoff.runtime.io import IO, LOOPING
from signoff.tools.runner import Ran, own_error, raised, told

__all__ = ["SignoffRunner"]

#: The SDK has no id for a run. This member of the context holds ours, and is stored with a `RunState`.
_RUN = "signoff_run"
_NO_RUN = (
    f"The run's context has no `{_RUN}`. Start the run with SignoffRunner.run, or pass context=runner.context(). "
    f'A context class of your own needs the field `{_RUN}: str = ""`.'
)


class _Gated:
    """A tool's `on_invoke_tool`. It is not the SDK's own kind, so `needs_approval` is asked about every call."""

    def __init__(self, runner: SignoffRunner, tool: FunctionTool) -> None:
        self.runner, self._original = runner, tool
        # The SDK would turn an exception into an ordinary string, which looks like success.
        self._tool = set_function_tool_failure_error_function(copy.copy(tool), None)

    async def step(self, io: IO, context: RunContextWrapper[Any], args: Any, call_id: str) -> Step:
        own, tool = context.context, self._tool
        if not (named := own.get(_RUN) if isinstance(own, Mapping) else getattr(own, _RUN, None)):
            raise SignoffError("no_task", _NO_RUN)
        task, _, turn = named.rpartition("/")
        declared = Declaration(tool.params_json_schema, tool.description)
        return await self.runner._step(io, context, task, tool.qualified_name, args, declared, turn, call_id)

    async def propose(self, io: IO, context: RunContextWrapper[Any], args: Any, call_id: str) -> Answer:
        step = await self.step(io, context, args, call_id)
        if not isinstance(context, ToolContext):  # That is the context of an agent that another one calls as a tool.
            items: list[Any] = context.turn_input
            await self.runner._hear(io, step, (each.get("content") for each in items if each.get("role") == "user"))
        return await self.runner._call(io, step, None)

    async def needs_approval(self, context: RunContextWrapper[Any], args: dict[str, Any], call_id: str) -> bool:
        return _waits(await self.propose(LOOPING, context, args, call_id))

    async def __call__(self, context: ToolContext[Any], text: str) -> Any:
        async def invoke(args: dict[str, Any], _: object) -> Ran:
            context.tool_arguments = json.dumps(args)
            try:
                async with asyncio.timeout(self._tool.timeout_seconds):
                    value = await adapter.finished(await self._tool.on_invoke_tool(context, context.tool_arguments))
            except Exception as error:
                return await self._failed(context, error)
            finally:
                context.tool_arguments = text
            return adapter.returned(value, value)

        answer = await self.runner._call(LOOPING, await self.step(LOOPING, context, text, context.tool_call_id), invoke)
        if not (answer.is_plain and answer.succeeded and answer.action):
            # As for its own error messages, the SDK must not hold this one against the tool's output type.
            setattr(context, _DEFAULT_FAILURE_HANDLED_ATTR, True)
            return answer.ran.value if answer.is_plain and answer.ran else answer.message
        result = answer.ran.value if answer.ran else answer.action.result
        return result if self._tool.output_json_schema else answer.noted(result)

    async def _failed(self, context: ToolContext[Any], error: Exception) -> Ran:
        """What the tool's own `failure_error_function` makes of an exception is the tool's error answer."""
        tool, words = self._original, None
        if not tool._use_default_failure_error_function:
            words = await maybe_invoke_function_tool_failure_error_function(
                function_tool=tool, context=context, error=error
            )
        said, outcome = told(error) if words is None else str(words), raised(error, self.runner._no_effect)
        if isinstance(error, ModelBehaviorError) and str(error).startswith(f"Invalid JSON input for tool {tool.name}"):
            outcome = Outcome("no_effect")
        elif outcome.status == "unknown" and words is not None:
            outcome = own_error(said, error)
        return Ran(words, replace(outcome, detail=said))


def _waits(answer: Answer) -> bool:
    return answer.is_waiting and answer.action is not None and not host.can_start(answer.action)


class SignoffRunner(Adapter):
    """Gates function tools, and runs agents that have them.

    `actor` and `task` may be functions of the `RunContextWrapper`.
    """

    def tools(self, tools: Iterable[FunctionTool]) -> list[Any]:
        """Gated copies. The policy takes the place of any `needs_approval` that they had."""
        return list(map(self._gated, tools))

    def _gated(self, tool: FunctionTool) -> FunctionTool:
        if not isinstance(tool, FunctionTool):
            raise SignoffError(
                "invalid_tool",
                f"{type(tool).__name__} is no function tool, so its calls never pass through here. "
                "Give it to the agent beside the gated tools, or leave it out.",
            )
        if tool.qualified_name in self._exempt:
            return tool
        gated = _Gated(self, tool)
        return replace(tool, on_invoke_tool=gated, needs_approval=gated.needs_approval, timeout_seconds=None)

    def gate_tools(self) -> list[Any]:
        """The gate's own tools, such as a server's, to give to the agent."""
        return self.tools(
            FunctionTool(each["name"], each["description"], each["parameters"], adapter.not_here, False)
            for each in self._gate.schemas()
        )

    def context(self, own: Any = None, *, task: str | None = None) -> Any:
        """The context for one new run: yours, or a new dict, with the run's id in it. By default a run is a task."""
        turn = uuid.uuid4().hex
        own, named = {} if own is None else own, f"{task or turn}/{turn}"
        if isinstance(own, MutableMapping):
            own[_RUN] = named
        elif hasattr(own, _RUN):
            setattr(own, _RUN, named)
        else:
            raise SignoffError("no_task", _NO_RUN)
        return own

    async def run(self, agent: Agent[Any], input: Any, *, task: str | None = None, **options: Any) -> RunResult:
        """`Runner.run`, for new input or a stored `RunState`. It returns with `interruptions` while people decide."""
        if isinstance(input, RunState):
            await self.resume(input)
        else:
            options["context"] = self.context(options.get("context"), task=task)
        result = await Runner.run(agent, input, **options)
        options.pop("context", None)
        while result.interruptions and await self.resume(state := result.to_state()):
            result = await Runner.run(agent, state, **options)
        return result

    async def resume(self, state: RunState[Any, Any]) -> bool:
        """Release the calls that no longer wait, for `Runner.run(agent, state)`. False if there are none."""
        decided = [item for item, answer in await self._answers(LOOPING, state) if not _waits(answer)]
        for item in decided:
            state.approve(item)
        return bool(decided)

    async def _answers(self, io: IO, paused: RunResult | RunState[Any, Any]) -> list[tuple[ToolApprovalItem, Answer]]:
        state = paused if isinstance(paused, RunState) else paused.to_state()
        found = []
        for item in state.get_interruptions():
            for tool in item.agent.tools:
                gated = tool.on_invoke_tool if isinstance(tool, FunctionTool) and tool.name == item.name else None
                if isinstance(gated, _Gated) and gated.runner is self:
                    assert state._context
                    found.append((item, await gated.propose(io, state._context, item.arguments, item.call_id or "")))
        return found

    async def _ids_in(self, io: IO, paused: RunResult | RunState[Any, Any]) -> list[str]:
        return [answer.action.id for _, answer in await self._answers(io, paused) if answer.action]
