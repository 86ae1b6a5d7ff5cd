"""Pydantic AI. A call that needs a person is deferred with `ApprovalRequired`."""

import json
from collections.abc import Awaitable, Callable, Iterator
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Unpack

from pydantic_ai import DeferredToolRequests, DeferredToolResults, RunContext, Tool, ToolReturn, UserPromptNode
from pydantic_ai.capabilities import AbstractCapability, CapabilityOrdering
from pydantic_ai.exceptions import (
    ApprovalRequired,
    CallDeferred,
    ModelRetry,
    ToolFailed,
    ToolFailedError,
    ToolRetriesExceeded,
    ToolRetryError,
)
from pydantic_ai.messages import ModelResponse, TextContent, ToolCallPart, ToolReturnPart, UserPromptPart
from pydantic_ai.tools import ToolDefinition
from pydantic_ai.toolsets import AbstractToolset

from signoff.integrations import running, turns, typed_arguments
from signoff.integrations.adapter import Adapter, Options
from signoff.integrations.host import Step
from signoff.integrations.host_sequence import Offered
from signoff.integrations.pydantic_ai import deferrals
from signoff.integrations.pydantic_ai import history as pydantic_ai_history
from signoff.integrations.pydantic_ai import steps as pydantic_ai_steps
from signoff.model import canonical, sequence_tool
from signoff.model.calls import is_blank, read_json, takes_nothing
from signoff.model.errors import SignoffError
from signoff.model.hosting import Declaration, Outcome
from signoff.model.outcomes import NoEffect
from signoff.runtime.context import holding
from signoff.runtime.io import IO, LOOPING
from signoff.sdk.client import Client
from signoff.sdk.gate import Gate
from signoff.tools.runner import Ran, own_error

__all__ = ["SignoffCapability"]

_Handler = Callable[[dict[str, Any]], Awaitable[Any]]
_OWN_ERRORS = ModelRetry, ToolRetryError, ToolRetriesExceeded, ToolFailed, ToolFailedError


@dataclass
class _Run:
    """How the tool itself ended. Another capability may make a result of an error, or defer a call that has run."""

    errors: list[Exception] = field(default_factory=list)
    has_returned: bool = False


_running: ContextVar[_Run | None] = ContextVar("signoff_tool_run", default=None)


def _validate(ctx: RunContext[Any], name: str, given: dict[str, Any]) -> dict[str, Any]:
    assert ctx.tool_manager and ctx.tool_manager.tools
    validator, text = ctx.tool_manager.tools[name].args_validator, json.dumps(canonical.plain(given))
    typed: dict[str, Any] = validator.validate_json(text, context=ctx.validation_context)
    return typed


def _spread(typed: dict[str, Any], tool: ToolDefinition, raw: dict[str, Any]) -> Any:
    """If a tool's one parameter is an object, the model writes that object's fields as the arguments."""
    is_whole = len(typed) == 1 and typed.keys().isdisjoint({*raw, *_declared(tool).arguments})
    return next(iter(typed.values())) if is_whole else typed


def _reader(ctx: RunContext[Any], tool: ToolDefinition) -> Callable[[dict[str, Any]], Any]:
    return lambda given: _spread(_validate(ctx, tool.name, given), tool, given)


def _declared(tool: ToolDefinition) -> Declaration:
    return Declaration(tool.parameters_json_schema, tool.description or "")


def _offer(ctx: RunContext[Any], extras: list[Any], tool: ToolDefinition) -> Offered | None:
    """A tool that the program approves or runs itself cannot be a step."""
    if tool.kind != "function":
        return None
    read = partial(typed_arguments.coerced, validate=_reader(ctx, tool))
    asks = pydantic_ai_steps.asks_for_approval(ctx.tool_manager and ctx.tool_manager.toolset)
    return Offered(_declared(tool), partial(pydantic_ai_steps.run, ctx, tool.name, extras), read, skips_host_rules=asks)


def _changed(raw: dict[str, Any], args: Any, validate: Callable[[Any], Any]) -> dict[str, Any]:
    """Those of `args` that other capabilities have changed since the model wrote `raw`, as JSON values."""
    try:
        first, second, now = map(typed_arguments.as_json, (validate(raw), validate(raw), args))
    except ValueError:  # They have repaired it.
        return dict(typed_arguments.as_json(args))
    except SignoffError:  # The tool takes a value that has no JSON form.
        return {}
    # A default that is new each time, such as an id, is no change.
    return {name: now[name] for name in now if first.get(name) == second.get(name) != now[name]}


def _response(ctx: RunContext[Any]) -> ModelResponse:
    return next(each for each in reversed(ctx.messages) if isinstance(each, ModelResponse))


def _lacks_arguments(ctx: RunContext[Any], call: ToolCallPart, tool: ToolDefinition) -> bool:
    reply = _response(ctx)
    source, is_cut_off = f"{reply.provider_name} {reply.model_name}", reply.finish_reason == "length"
    return typed_arguments.are_missing(call.args, tool.parameters_json_schema, source, is_cut_off=is_cut_off)


def _turn_of(response: ModelResponse) -> str:
    """A run's id changes with each resume. The response that made the call does not."""
    return f"{response.timestamp.timestamp():.6f}"


def _user_messages(ctx: RunContext[Any]) -> Iterator[Any]:
    """A tool's extra content has the form of a user's prompt, and stands beside the tool's result."""
    requests = (each.parts for each in ctx.messages if not any(isinstance(p, ToolReturnPart) for p in each.parts))
    for content in (ctx.prompt, *(p.content for parts in requests for p in parts if isinstance(p, UserPromptPart))):
        for each in content if isinstance(content, list | tuple) else [content]:
            yield each.content if isinstance(each, TextContent) else each


class SignoffCapability(Adapter, AbstractCapability[Any]):
    """Puts an agent's tools behind the gate. The agent needs `DeferredToolRequests` among its output types.

    The conversation is the task. `actor` and `task` may be functions of the `RunContext`.
    """

    def __init__(self, gate: Gate | Client, **options: Unpack[Options]) -> None:
        AbstractCapability.__init__(self)
        Adapter.__init__(self, gate, **options)

    @classmethod
    def get_serialization_name(cls) -> None:
        return None

    def get_ordering(self) -> CapabilityOrdering:
        return CapabilityOrdering(position="innermost")

    def get_wrapper_toolset(self, toolset: AbstractToolset[Any]) -> AbstractToolset[Any]:
        return deferrals.OwnApprovals(toolset)

    async def before_node_run(self, ctx: RunContext[Any], *, node: Any) -> Any:
        if isinstance(node, UserPromptNode):
            start = pydantic_ai_history.Start(ctx.messages, node)
            thread = str(ctx.conversation_id)
            if answers := await self._withdraw(LOOPING, ctx, thread, start.left_behind(), start.denied()):
                start.give({call: each for call, each in answers.items() if not deferrals.is_the_programs(each)})
        return node

    async def before_tool_validate(self, ctx: RunContext[Any], *, tool_def: ToolDefinition, args: Any, **_: Any) -> Any:
        return {} if is_blank(args) and takes_nothing(tool_def.parameters_json_schema) else args

    async def on_tool_validate_error(
        self, ctx: RunContext[Any], *, call: ToolCallPart, tool_def: ToolDefinition, error: Exception, **_: Any
    ) -> Any:
        if tool_def.kind == "function" and call.tool_name not in self._exempt:
            self._refused(ctx, call, _declared(tool_def))
        raise error

    def _refused(self, ctx: RunContext[Any], call: ToolCallPart, tool: Declaration) -> None:
        if member := self._member(ctx, call):
            self._refuse_as(LOOPING, member, partial(self._step_of, ctx, call, call.args or {}, tool))

    async def _step_of(self, ctx: RunContext[Any], call: ToolCallPart, args: Any, tool: Declaration) -> Step:
        thread, turn = str(ctx.conversation_id), _turn_of(_response(ctx))
        return await self._step(LOOPING, ctx, thread, call.tool_name, args, tool, turn, call.tool_call_id)

    def _member(self, ctx: RunContext[Any], call: ToolCallPart) -> turns.Member | None:
        """None also for a call that no model made, such as one from a tool's code."""
        response, tools = _response(ctx), (ctx.tool_manager and ctx.tool_manager.tools) or {}
        ids = [each.tool_call_id for each in response.tool_calls]
        if call.tool_call_id not in ids:
            return None
        names = (each.tool_name for each in response.tool_calls)
        gated = [
            place
            for place, name in enumerate(names)
            if name not in self._exempt and (name not in tools or tools[name].tool_def.kind == "function")
        ]
        return self._turns.member(
            f"{ctx.conversation_id} {_turn_of(response)}", ids, ids.index(call.tool_call_id), gated
        )

    async def wrap_tool_execute(
        self, ctx: RunContext[Any], *, call: ToolCallPart, tool_def: ToolDefinition, args: Any, handler: _Handler
    ) -> Any:
        if call.tool_name in self._exempt:
            return await handler(args)
        assert ctx.tool_manager and ctx.tool_manager.tools
        if member := self._member(ctx, call):
            calls = _response(ctx).tool_calls
            for earlier in (calls[place] for place in member.expected if place not in member.lineup.arrived):
                if earlier.tool_name not in ctx.tool_manager.tools:
                    self._refused(ctx, earlier, Declaration())
        with turns.taking_part(member):
            return await self._gated(ctx, call, tool_def, args, handler, member)

    async def _gated(
        self,
        ctx: RunContext[Any],
        call: ToolCallPart,
        tool_def: ToolDefinition,
        args: dict[str, Any],
        handler: _Handler,
        member: turns.Member | None,
    ) -> Any:
        validate = partial(_validate, ctx, call.tool_name)
        sending = pydantic_ai_steps.sending(call)
        deferred: list[ApprovalRequired | CallDeferred] = []

        async def invoke(approved: dict[str, Any], _: object) -> Ran:
            try:
                typed = validate(approved)
            except ValueError as error:
                return Ran(None, Outcome("no_effect", detail=f"The tool refuses these arguments: {error}"))
            own_run = _Run()
            try:
                # What an edit took out stays out.
                added = {name: args[name] for name in args if name not in given}
                with holding(_running, own_run):
                    value = await running.finished(await handler(added | typed))
                if own_run.errors:
                    raise own_run.errors[0]
            except (ApprovalRequired, CallDeferred) as deferral:
                # The program would finish the call with the model's arguments, so those must be the approved ones.
                is_whole = isinstance(deferral, ApprovalRequired) or (approved == given and not sending)
                if own_run.has_returned or own_run.errors or not is_whole:
                    raise
                deferred.append(deferral)
                return deferrals.ran(deferral)
            except _OWN_ERRORS as error:
                own = error.__cause__ if isinstance(error, ToolRetriesExceeded) else error
                return Ran(error, own_error(str(own), error))
            return running.returned(value, value.return_value if isinstance(value, ToolReturn) else value)

        try:
            raw = {} if is_blank(call.args) else read_json(call.args or {})
            known = {*raw, *_declared(tool_def).arguments}
            changed = _changed(raw, _spread(args, tool_def, raw), read := _reader(ctx, tool_def))
            given: Any = typed_arguments.coerced(raw | {name: changed[name] for name in changed if name in known}, read)
        except SignoffError:  # The gate denies it, and records that.
            given = call.args or {}
        if _lacks_arguments(ctx, call, tool_def):
            given = call.args
        if sending:
            if given != call.args_as_dict():
                raise NoEffect("Another capability changes its arguments, so it cannot be a step. Call it by itself.")
            return await sending.once(partial(invoke, given, None))
        step = await self._step_of(ctx, call, given, _declared(tool_def))
        await self._hear(LOOPING, step.task, _user_messages(ctx))
        extras: list[Any] = []
        if sequence_tool.is_it(call.tool_name, tool_def.description):
            offered = {name: each for name, each in ctx.tools.items() if ctx.is_tool_available(each)}
            step = await self._as_sequence(LOOPING, step, offered, partial(_offer, ctx, extras))
        answer = await self._call(LOOPING, replace(step, member=member), invoke)
        if answer.action and not deferred and deferrals.has_asked(answer.action):  # The program has answered it.
            await step.task._backend.retry(LOOPING, step.task._ref, answer.action.id)
            answer = await self._call(LOOPING, replace(step, member=member), invoke)
        if answer.is_waiting:
            raise deferrals.pause(answer, ctx)
        if deferred and (answer.ran or deferrals.has_asked(answer.action)):
            raise deferred[0]
        if not answer.ran and (handed_over := deferrals.stored(answer.action)):
            raise handed_over
        if step.carry and answer.succeeded:
            return ToolReturn(answer.message, content=extras or None)
        if answer.is_plain and answer.action:
            if answer.ran and isinstance(answer.ran.value, Exception) and not answer.succeeded:
                raise answer.ran.value
            return answer.noted(answer.ran.value) if answer.ran else answer.action.result
        if answer.succeeded:
            value = answer.ran and answer.ran.value
            return replace(value, return_value=answer.message) if isinstance(value, ToolReturn) else answer.message
        raise ToolFailed(answer.message)

    async def on_tool_execute_error(self, ctx: RunContext[Any], *, error: Exception, **_: Any) -> Any:
        if own_run := _running.get():
            own_run.errors.append(error)
        raise error

    async def after_tool_execute(self, ctx: RunContext[Any], *, result: Any, **_: Any) -> Any:
        if own_run := _running.get():
            own_run.has_returned = True
        return result

    def gate_tools(self) -> list[Tool[Any]]:
        """The gate's own tools, such as a server's, and `propose_sequence`, to give to the agent."""
        return [
            Tool.from_schema(running.not_here, each.name, each.description, each.schema)
            for each in super().gate_tools()
        ]

    def resume(self, paused: DeferredToolRequests) -> DeferredToolResults:
        """The `deferred_tool_results` that wake a paused run. Each call is put to the gate again."""
        ours = {id: said for id, said in paused.metadata.items() if "signoff" in said}
        unasked = {id: {deferrals.UNASKED: True} for id, said in ours.items() if deferrals.UNASKED in said}
        return paused.build_results(approvals=dict.fromkeys(ours, True), metadata=unasked)

    async def _ids_in(self, io: IO, paused: DeferredToolRequests) -> list[str]:
        return [said["signoff"]["action_id"] for said in paused.metadata.values() if "signoff" in said]
