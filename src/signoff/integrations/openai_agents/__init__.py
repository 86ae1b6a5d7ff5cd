"""The OpenAI Agents SDK. `needs_approval` pauses the run; the wrapper around each tool is what enforces."""

from __future__ import annotations

import asyncio
import copy
import json
import uuid
from collections.abc import Iterable, Mapping, MutableMapping
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import replace
from functools import partial
from typing import Any, Unpack

from agents import (
    Agent,
    FunctionTool,
    ItemHelpers,
    ModelBehaviorError,
    RunContextWrapper,
    Runner,
    RunResult,
    RunResultStreaming,
    RunState,
)
from agents.items import ToolApprovalItem
from agents.tool import (
    _DEFAULT_FAILURE_HANDLED_ATTR,
    _is_programmatic_tool_context,
    maybe_invoke_function_tool_failure_error_function,
    set_function_tool_failure_error_function,
)
from agents.tool_context import ToolContext

from signoff.integrations import host, left_behind, running, turns
from signoff.integrations.adapter import Adapter, Answer, Options
from signoff.integrations.history import Called, History
from signoff.integrations.host import Step
from signoff.integrations.host_sequence import Offered
from signoff.integrations.openai_agents import history as openai_history
from signoff.integrations.openai_agents import steps as openai_steps
from signoff.integrations.openai_agents.arguments import Arguments
from signoff.integrations.openai_agents.model_turns import OpenAITurns
from signoff.model import floats, sequence_tool, states
from signoff.model.calls import read_json
from signoff.model.errors import SignoffError
from signoff.model.hosting import Declaration, Outcome
from signoff.runtime.context import holding
from signoff.runtime.io import IO, LOOPING, Overdue
from signoff.sdk.client import Client
from signoff.sdk.gate import Gate
from signoff.tools.runner import Ran, own_error, raised, told
from signoff.views.action import Action, Earlier

__all__ = ["SignoffRunner"]

#: The SDK has no id for a run. This member of the context holds ours, and is stored with a `RunState`.
_RUN = "signoff_run"
_NO_RUN = (
    f"The run's context has no `{_RUN}`. Start the run with SignoffRunner.run, or pass context=runner.context(). "
    f'A context class of your own needs the field `{_RUN}: str = ""`.'
)

#: The calls that still wait are among this many of a session's last items.
_SESSION_TAIL = 500
#: Set while a paused run is only waited for, so that no step of a sequence runs.
_only_looking: ContextVar[bool] = ContextVar("signoff_only_looking", default=False)


def _run_id(own: Any) -> str | None:
    return (own.get(_RUN) if isinstance(own, Mapping) else getattr(own, _RUN, None)) or None


def _with_run_id(own: Any, named: str) -> Any:
    if isinstance(own, MutableMapping):
        own[_RUN] = named
    elif hasattr(own, _RUN):
        setattr(own, _RUN, named)
    else:
        raise SignoffError("no_task", _NO_RUN)
    return own


def _unwrapped(context: Any) -> Any:
    return context.context if isinstance(context, RunContextWrapper) else context


def _goes_to_code(context: ToolContext[Any], tool: FunctionTool) -> bool:
    """Whether a program takes the tool's result, and no model: a hosted one, or the caller of the run."""
    stops = context.agent.tool_use_behavior if isinstance(context.agent, Agent) else "run_llm_again"
    if _is_programmatic_tool_context(context):
        return True
    if isinstance(stops, dict):
        return not {tool.name, tool.qualified_name}.isdisjoint(stops.get("stop_at_tool_names", ()))
    return stops == "stop_on_first_tool"


class _Gated:
    """A tool's `on_invoke_tool`. It is not the SDK's own kind, so `needs_approval` is asked about every call."""

    def __init__(self, runner: SignoffRunner, tool: FunctionTool) -> None:
        self.runner, self._original = runner, tool
        self.arguments = runner._arguments[tool.qualified_name] = Arguments(tool)
        self.declared = Declaration(self.arguments.schema, tool.description)
        # The SDK would turn an exception into an ordinary string, which looks like success.
        self._tool = set_function_tool_failure_error_function(copy.copy(tool), None)

    async def step(self, io: IO, context: RunContextWrapper[Any], args: Any, call_id: str) -> Step:
        if not (named := _run_id(context.context)):
            raise SignoffError("no_task", _NO_RUN)
        (task, _, turn), args = named.rpartition("/"), self.arguments.read(args)
        return await self.runner._step(io, context, task, self._tool.qualified_name, args, self.declared, turn, call_id)

    def member(self, context: RunContextWrapper[Any], call_id: str) -> turns.Member | None:
        return self.runner._model_turns.member(context, _run_id(context.context) or "", call_id)

    async def propose(
        self, io: IO, context: RunContextWrapper[Any], args: Any, call_id: str, member: turns.Member | None
    ) -> Answer:
        step = replace(await self.step(io, context, args, call_id), member=member)
        if not isinstance(context, ToolContext):  # That is the context of an agent that another one calls as a tool.
            items: list[Any] = context.turn_input
            await self.runner._hear(
                io, step.task, (each.get("content") for each in items if each.get("role") == "user")
            )
        return await self.runner._call(io, step, None)

    async def needs_approval(self, context: RunContextWrapper[Any], args: dict[str, Any], call_id: str) -> bool:
        """The SDK runs each call in a task of its own, so the call takes part in its turn until that task ends."""
        if (member := self.member(context, call_id)) and (driver := asyncio.current_task()):
            member.driver, member.in_order = driver, True
            member.enter()
            driver.add_done_callback(lambda _: member.leave())
        try:
            return _waits(await self.propose(LOOPING, context, args, call_id, member))
        except turns.NotYet:  # The SDK has paused an earlier call without asking. `resume` proposes both.
            return True

    async def send(self, context: ToolContext[Any], args: dict[str, Any], _: object = None) -> Ran:
        async def work() -> Any:
            return await running.finished(await self._tool.on_invoke_tool(context, context.tool_arguments))

        text, context.tool_arguments = context.tool_arguments, json.dumps(args)
        try:
            value = await LOOPING.call(work, is_async=True, timeout=self._tool.timeout_seconds)
        except Overdue:
            return await self._failed(context, TimeoutError())
        except Exception as error:
            return await self._failed(context, error)
        finally:
            context.tool_arguments = text
        return running.returned(value, value)

    async def __call__(self, context: ToolContext[Any], text: str) -> Any:
        invoke = partial(self.send, context)
        call = Called(context.tool_call_id, self._tool.qualified_name, text)
        await self.runner._recover_run(LOOPING, context, [call])
        answer = await self.runner._call(LOOPING, await self.step(LOOPING, context, text, call.id), invoke)
        is_typed = bool(self._tool.output_json_schema)
        needs_type = is_typed and _goes_to_code(context, self._tool)
        if answer.succeeded and answer.action and (answer.is_plain or needs_type):
            if answer.ran:
                return answer.ran.value if is_typed else answer.noted(answer.ran.value)
            with suppress(ValueError):  # The result could not be stored whole.
                return self._restored(answer.action.result)
        # As for its own error messages, the SDK must not hold this one against the tool's output type.
        setattr(context, _DEFAULT_FAILURE_HANDLED_ATTR, True)
        return answer.ran.value if answer.is_plain and answer.ran else answer.message

    def _restored(self, result: Any) -> Any:
        """A stored result, in the tool's output type."""
        if types := self._tool._output_type_adapter:
            return types.validate_json(json.dumps(result), by_name=True)
        if self._tool.output_json_schema and isinstance(result, str):
            json.loads(result)
        return result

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


class _Sequence(_Gated):
    """`propose_sequence`. A tool that has been invoked cannot pause the run, so the steps run while it is proposed."""

    async def step(self, io: IO, context: RunContextWrapper[Any], args: Any, call_id: str) -> Step:
        agent, starts = openai_steps.agent_of(context), not _only_looking.get()

        def offer(tool: Any) -> Offered | None:
            gated = getattr(tool, "on_invoke_tool", None)
            if type(gated) is not _Gated or gated.runner is not self.runner or not openai_steps.can_be_a_step(tool):
                return None
            asks = bool(gated._original.needs_approval) or tool.needs_approval != gated.needs_approval
            invoke = partial(openai_steps.run, tool, gated.send, context, agent)
            return Offered(gated.declared, invoke, lambda args: read_json(gated.arguments.read(args)), asks)

        tools = await agent.get_all_tools(context) if starts else agent.tools
        given = {getattr(tool, "qualified_name", tool.name): tool for tool in tools}
        whole = replace(await super().step(io, context, args, call_id), name=sequence_tool.NAME)
        return await self.runner._as_sequence(io, whole, given, offer, starts=starts)


def _waits(answer: Answer) -> bool:
    return answer.is_waiting and answer.action is not None and not host.can_start(answer.action)


def _passed_over(answer: Answer, paused: list[Action | None]) -> Earlier | None:
    """An earlier write that could run, but that the SDK has answered without running it, as a guardrail does."""
    first = turns.first_open(answer.action) if answer.action and answer.is_waiting else None
    known = {each.sequence_id or each.id for each in paused if each}
    return first if first and turns.is_ready(first) and first.id not in known else None


def _is_rejected(context: RunContextWrapper[Any], item: ToolApprovalItem) -> bool:
    """By the program, with `state.reject`."""
    return context.get_approval_status(item.name or "", item.call_id or "", existing_pending=item) is False


def _is_left_behind(context: RunContextWrapper[Any], action: Action) -> bool:
    """After a new message, it is withdrawn, or it is kept and no longer has a key of this run."""
    turn = (_run_id(context.context) or "").rpartition("/")[2]
    has_other_key = action.key is not None and not action.sequence_id and not action.key.startswith(f"{turn}:")
    return action.code == "new_message" or has_other_key


def _output(conversation: History[Any], call: Called, answer: Answer | None) -> Any:
    if answer and answer.action and answer.is_plain:
        return openai_history.output(conversation, call, answer.action.result, is_error=False)
    return openai_history.output(conversation, call, answer.message if answer else left_behind.NO_RESULT, is_error=True)


class SignoffRunner(Adapter):
    """Gates function tools, and runs agents that have them.

    `actor` and `task` may be functions of the `RunContextWrapper`.
    """

    def __init__(self, gate: Gate | Client, **options: Unpack[Options]) -> None:
        super().__init__(gate, **options)
        self._model_turns = OpenAITurns(self._turns)
        self._arguments: dict[str, Arguments] = {}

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
        if sequence_tool.is_it(tool.name, tool.description):
            gated, tool = _Sequence(self, tool), replace(tool, is_enabled=openai_steps.note_agent)
        self._model_turns.add(tool)
        return replace(tool, on_invoke_tool=gated, needs_approval=gated.needs_approval, timeout_seconds=None)

    def gate_tools(self) -> list[Any]:
        """The gate's own tools, such as a server's, and `propose_sequence`, to give to the agent."""
        return self.tools(
            FunctionTool(each.name, each.description, each.schema, running.not_here, False)
            for each in super().gate_tools()
        )

    def context(self, own: Any = None, *, task: str | None = None) -> Any:
        """The context for one new run: yours, or a new dict, with the run's id in it. By default a run is a task."""
        turn = uuid.uuid4().hex
        _with_run_id(_unwrapped(own := {} if own is None else own), f"{task or turn}/{turn}")
        return own

    async def run(self, agent: Agent[Any], input: Any, *, task: str | None = None, **options: Any) -> RunResult:
        """`Runner.run`, for new input or a stored `RunState`. It returns with `interruptions` while people decide."""
        input = await self._prepare(input, task, options)
        result = await Runner.run(agent, input, **options)
        options.pop("context", None)
        while result.interruptions and await self.resume(state := result.to_state()):
            result = await Runner.run(agent, state, **options)
        return result

    async def run_streamed(
        self, agent: Agent[Any], input: Any, *, task: str | None = None, **options: Any
    ) -> RunResultStreaming:
        """`Runner.run_streamed`, for new input or a stored `RunState`."""
        input = await self._prepare(input, task, options)
        return Runner.run_streamed(agent, input, **options)

    async def _prepare(self, input: Any, task: str | None, options: dict[str, Any]) -> Any:
        """Put the run's context into `options`, and return its input."""
        if isinstance(input, RunState):
            await self.resume(input, context=options.pop("context", None))
            if options.get("session") is not None and await self._is_overtaken(input):
                del options["session"]  # A second result for a call would make providers refuse the conversation.
            return input
        options["context"] = self.context(options.get("context"), task=task)
        session = options.get("session")
        past = [] if session is None else await session.get_items(_SESSION_TAIL)
        conversation = openai_history.history([*past, *ItemHelpers.input_to_new_input_list(input)])
        # A session cannot be rewritten, so only the calls at its end can be given a result.
        turns = conversation.turns[len(openai_history.history(past).turns) - 1 :]
        reachable = {call for turn in turns for call in turn.calls}
        calls = [call for call in conversation.left_behind() if call in reachable]
        answers = await self._withdraw_in(RunContextWrapper(_unwrapped(options["context"])), calls)
        if not answers or all(call.has_result for call in calls):
            return input
        added = {call: _output(conversation, call, answers.get(call)) for call in calls if not call.has_result}
        stored = set(map(id, past))
        return [item for item in conversation.with_results(added) if id(item) not in stored]

    async def _is_overtaken(self, state: RunState[Any, Any]) -> bool:
        """Whether another run, with the user's new message, has answered this state's calls."""
        assert state._context
        if openai_history.has_message(state.pending_input):
            return False
        context = state._context
        return any(
            answer.action and _is_left_behind(context, answer.action) and not _is_rejected(context, item)
            for item, answer in await self._answers(LOOPING, state)
        )

    def _as_proposed(self, calls: list[Called]) -> None:
        """The gate finds a call by the arguments that it was given, which may have 5 where the model wrote "5"."""
        for call in calls:
            arguments = self._arguments.get(call.tool) or self._arguments.get(call.tool.rpartition(".")[2])
            if arguments and call.args and isinstance(read := arguments.read(call.args), dict):
                call.args = floats.write(read)

    async def _withdraw_in(
        self, context: RunContextWrapper[Any], calls: list[Called], *, refused: bool = False
    ) -> dict[Called, Answer]:
        withdraw = partial(self._withdraw, LOOPING, context, (_run_id(context.context) or "").rpartition("/")[0])
        self._as_proposed(calls)
        found = await withdraw(calls, calls if refused else ())
        # The gate has the bare name of a tool that was put into its namespace after it was gated.
        missed = (call for call in calls if call not in found and "." in call.tool)
        bare = {replace(call, tool=call.tool.rpartition(".")[2]): call for call in missed}
        return found | {bare[call]: answer for call, answer in (await withdraw(bare, bare if refused else ())).items()}

    async def resume(self, state: RunState[Any, Any], *, context: Any = None) -> bool:
        """Release the calls that no longer wait, for `Runner.run(agent, state)`. False if there are none.

        `context` replaces the stored one. After `state.add_input` or `state.reject`, waiting calls are withdrawn.
        """
        wrapper = state._context
        assert wrapper
        if context is not None:
            named, wrapper.context = _run_id(wrapper.context), _unwrapped(context)
            if named or _run_id(wrapper.context):
                _with_run_id(wrapper.context, named or "")
        ours = await self._paused_calls(LOOPING, state)
        has_message = openai_history.has_message(state.pending_input)
        for item, _ in ours:
            if (refused := _is_rejected(wrapper, item)) or has_message:
                await self._withdraw_in(wrapper, [openai_history.called(item)], refused=refused)
        # A request that the user has confirmed may still wait, but it must not hold their message back.
        decided = [
            (item, answer) for item, answer in await self._answers(LOOPING, state) if has_message or not _waits(answer)
        ]
        for item, answer in decided:
            has_no_effect = answer.action is not None and answer.action.state in states.NO_EFFECT
            if not (has_no_effect and _is_rejected(wrapper, item)):  # Or the model must hear that it has run.
                state.approve(item)
        return bool(decided)

    async def _recover_run(self, io: IO, context: RunContextWrapper[Any], calls: list[Called]) -> None:
        """A context that has been replaced, or could not be stored, lacks the run's id. A paused call's key has it."""
        if not calls or _run_id(context.context):
            return
        task = await self._task(io, context, uuid.uuid4().hex)
        self._as_proposed(calls)
        for call in calls:
            if (action := await left_behind.find(io, task, call)) and action.key:
                _with_run_id(context.context, f"{action.task_id}/{action.key.partition(':')[0]}")
                return

    async def _paused_calls(self, io: IO, state: RunState[Any, Any]) -> list[tuple[ToolApprovalItem, _Gated]]:
        found = []
        for item in state.get_interruptions():
            name = openai_history.called(item).tool
            for tool in item.agent.tools:
                gated = tool.on_invoke_tool if isinstance(tool, FunctionTool) and tool.qualified_name == name else None
                if isinstance(gated, _Gated) and gated.runner is self:
                    found.append((item, gated))
        assert state._context
        await self._recover_run(io, state._context, [openai_history.called(item) for item, _ in found])
        return found

    async def _answers(self, io: IO, paused: RunResult | RunState[Any, Any]) -> list[tuple[ToolApprovalItem, Answer]]:
        state = paused if isinstance(paused, RunState) else paused.to_state()
        assert state._context
        calls, answers = await self._paused_calls(io, state), list[tuple[ToolApprovalItem, Answer]]()
        for item, gated in calls:
            openai_steps.note_agent(state._context, item.agent)
            propose = partial(gated.propose, io, state._context, item.arguments, item.call_id or "")
            answer = await propose(self._in_order(gated.member(state._context, item.call_id or "")))
            while passed := _passed_over(answer, [each.action for _, each in answers]):
                step = await gated.step(io, state._context, {}, item.call_id or "")
                await host.drop(io, Step(step.task, passed.tool, {}, Declaration(), action_id=passed.id))
                answer = await propose(None)
            answers.append((item, answer))
        return answers

    @staticmethod
    def _in_order(member: turns.Member | None) -> turns.Member | None:
        """The calls of a paused run are proposed one after another, so none has to wait for the others."""
        return member and replace(member, lineup=turns.Lineup(member.lineup.id), expected=())

    async def _ids_in(self, io: IO, paused: RunResult | RunState[Any, Any]) -> list[str]:
        with holding(_only_looking, True):
            return [answer.action.id for _, answer in await self._answers(io, paused) if answer.action]
