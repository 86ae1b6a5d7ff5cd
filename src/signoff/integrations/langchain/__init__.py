"""LangChain agents and hand-built LangGraph graphs. A call that needs a person pauses with `interrupt`."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from langchain.agents.middleware import AgentMiddleware, ModelRequest, ModelResponse
from langchain.tools import ToolRuntime
from langchain_core.messages import RemoveMessage, ToolMessage
from langchain_core.runnables import Runnable, RunnableConfig, RunnableLambda
from langchain_core.tools import BaseTool, StructuredTool, ToolException
from langgraph.config import get_config
from langgraph.errors import ParentCommand
from langgraph.graph.message import REMOVE_ALL_MESSAGES
from langgraph.prebuilt import ToolNode
from langgraph.prebuilt.tool_node import ToolCallRequest
from langgraph.runtime import get_runtime
from langgraph.types import Command

from signoff.integrations import left_behind, running, turns
from signoff.integrations.adapter import Adapter, Answer
from signoff.integrations.history import Called
from signoff.integrations.host import Step
from signoff.integrations.host_sequence import Offered
from signoff.integrations.langchain import messages as langchain_messages
from signoff.integrations.langchain import pauses, schemas
from signoff.integrations.langchain import steps as langchain_steps
from signoff.integrations.langchain.messages import restored, stored
from signoff.integrations.langchain.once import Once, is_error
from signoff.model import sequence_tool
from signoff.model.hosting import Declaration, Order, Outcome
from signoff.runtime.context import holding
from signoff.runtime.io import BLOCKING, IO, LOOPING, run
from signoff.tools.runner import Ran, own_error

__all__ = ["SignoffMiddleware"]


async def _invoke(
    request: ToolCallRequest,
    execute: Callable[[ToolCallRequest], Awaitable[Any]],
    tool: BaseTool,
    declared: Declaration,
    args: dict[str, Any],
    _: object,
) -> Ran:
    call, once = request.tool_call, Once(tool, dict.fromkeys(declared.arguments) | args)
    approved = request.override(tool_call={**call, "name": tool.name, "args": args}, tool=once.tool)
    try:
        with holding(pauses.current, None):
            value = once.as_it_was(await execute(approved))
    except ToolException as own:
        value = ToolMessage(str(own), status="error", name=tool.name, tool_call_id=call["id"])
    except ParentCommand as handoff:
        return running.returned(handoff, stored(handoff.args[0]))
    if is_error(value):
        refused = Outcome("no_effect", detail=value.text)
        return Ran(value, refused if once.refused_arguments else own_error(value.text, once.error))
    return running.returned(value, stored(value))


def _reply(answer: Answer, **call: Any) -> Any:
    if answer.action and answer.action.steps:
        return ToolMessage(answer.message, status="success" if answer.succeeded else "error", **call)
    value = answer.ran.value if answer.ran else None
    if isinstance(value, ParentCommand):
        raise value
    if answer.succeeded and answer.action and not answer.ran:
        value = restored(answer.action.result, **call)
    if answer.is_plain or (answer.succeeded and not isinstance(value, ToolMessage)):
        if isinstance(value, ToolMessage):
            return value.model_copy(update={"content": answer.noted(value.content)})
        return value
    status = "success" if answer.succeeded else "error"
    return ToolMessage(answer.message, artifact=getattr(value, "artifact", None), status=status, **call)


def _result(call: Called, answer: Answer | None) -> ToolMessage:
    """For a call that the user's new message has left behind. An update of the state comes too late for it."""
    named: dict[str, Any] = {"name": call.tool, "tool_call_id": call.id}
    if answer is None:
        return ToolMessage(left_behind.NO_RESULT, status="error", **named)
    reply = _reply(answer, **named)
    return reply if isinstance(reply, ToolMessage) else ToolMessage(answer.message, **named)


def _tool_runtime(state: Any) -> ToolRuntime[Any, Any]:
    """What `actor` and `task` are given outside a tool call."""
    runtime = get_runtime()
    return ToolRuntime(
        state=state,
        context=runtime.context,
        config=get_config(),
        stream_writer=runtime.stream_writer,
        tool_call_id=None,
        store=runtime.store,
        execution_info=runtime.execution_info,
        server_info=runtime.server_info,
    )


class SignoffMiddleware(Adapter, AgentMiddleware[Any, Any]):
    """Puts an agent's tools behind the gate. List it last, so that it sees calls as they will run.

    The thread is the task. `actor` and `task` may be functions of the call's `ToolRuntime`.
    """

    def wrap_model_call(self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], Any]) -> Any:
        async def ask(request: ModelRequest[Any]) -> Any:
            return handler(request)

        return run(self._to_model(BLOCKING, request, ask))

    async def awrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], Awaitable[Any]]
    ) -> Any:
        return await self._to_model(LOOPING, request, handler)

    async def _to_model(
        self, io: IO, request: ModelRequest[Any], ask: Callable[[ModelRequest[Any]], Awaitable[ModelResponse[Any]]]
    ) -> ModelResponse[Any]:
        """This is no `before_agent`, which would add a node to every run and an empty update to every stream."""
        messages, added = await self._take_message(io, request.state)
        if messages is None:
            return langchain_steps.with_given(await ask(request), request)
        shown = langchain_messages.history(request.messages)  # Earlier middleware may have shortened them.
        results = {(each.name, each.tool_call_id): each for each in added}
        open_calls = (call for call in shown.left_behind() if not call.has_result)
        given = {call: results[call.tool, call.id] for call in open_calls if (call.tool, call.id) in results}
        response = langchain_steps.with_given(await ask(request.override(messages=shown.with_results(given))), request)
        return replace(response, result=[RemoveMessage(REMOVE_ALL_MESSAGES), *messages, *response.result])

    async def _take_message(
        self, io: IO, state: Any, key: str = "messages"
    ) -> tuple[list[Any] | None, list[ToolMessage]]:
        """Withdraw what a new message has left behind. Returns the messages if they must change, and the new ones."""
        history = langchain_messages.history(langchain_messages.of_state(state, key))
        if not (calls := history.left_behind()):
            return None, []
        runtime = _tool_runtime(state)
        info = runtime.execution_info
        assert info
        if langchain_messages.is_in_tool(info.checkpoint_ns):
            return None, []
        thread = info.thread_id or info.checkpoint_id
        answers = await self._withdraw(io, runtime, thread, calls)
        # A sub-agent is an exempt tool, and its own calls are not among these messages.
        delegates = any(call.tool in self._exempt and not call.has_result for call in history.last.calls)
        if delegates and history.last.has_message and (task := await self._task(io, runtime, thread)).id == thread:
            await task._backend.withdraw(io, task._ref, carry_over=True)
        added = {call: _result(call, answers.get(call)) for call in calls if not call.has_result}
        if (answers or delegates) and (added or history.last.is_out_of_order):
            return history.with_results(added), list(added.values())
        return None, []

    def wrap_tool_call(self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Any]) -> Any:
        async def execute(request: ToolCallRequest) -> Any:
            return handler(request)

        return run(self._through_gate(BLOCKING, request, execute))

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[Any]]
    ) -> Any:
        return await self._through_gate(LOOPING, request, handler)

    async def _through_gate(
        self, io: IO, request: ToolCallRequest, execute: Callable[[ToolCallRequest], Awaitable[Any]]
    ) -> Any:
        call, node = request.tool_call, pauses.current.get()
        if node is None:  # An agent makes each call in a node of its own.
            return await pauses.Node().run(partial(self._through_gate, io, request, execute))
        if node.has_message and (named := repr(call)) in node.replies:
            return node.replies[named]
        if call["name"] in self._exempt:
            with holding(pauses.current, None):
                node.replies[repr(call)] = reply = await execute(request)
            return reply
        with turns.taking_part(member := self._member(request, node)):
            return await self._gated(io, request, execute, member, node)

    def _member(self, request: ToolCallRequest, node: pauses.Node) -> turns.Member | None:
        """The calls of a turn are tasks of one step, so they share its checkpoint, also after a resume."""
        info = request.runtime.execution_info
        assert info
        messages = langchain_messages.of_state(request.state, node.key)
        calls, answered = langchain_messages.turn_of(messages, request.tool_call["id"])
        if (place := langchain_messages.place_of(calls, request.tool_call)) is None:
            return None
        coming = (each for each in calls[:place] if each["name"] not in self._exempt and each["id"] not in answered)
        expected = {calls.index(each) for each in coming}
        return self._turns.member(info.checkpoint_id, [each["id"] or "" for each in calls], place, sorted(expected))

    async def _gated(
        self,
        io: IO,
        request: ToolCallRequest,
        execute: Callable[[ToolCallRequest], Awaitable[Any]],
        member: turns.Member | None,
        node: pauses.Node,
    ) -> Any:
        call, info = request.tool_call, request.runtime.execution_info
        assert info
        reply: dict[str, Any] = {"name": call["name"], "tool_call_id": call["id"]}
        thread, call_id = info.thread_id or info.checkpoint_id, call["id"] or ""
        if request.tool is None:
            if member:
                unknown = partial(self._step, io, request.runtime, thread, call["name"], {}, Declaration())
                self._refuse_as(io, member, partial(unknown, info.task_id, call_id))
            return ToolMessage(f"Not executed: there is no tool named {call['name']}.", status="error", **reply)
        tool, args = schemas.declared(request.tool, call["args"])
        is_nested = langchain_messages.is_in_tool(info.checkpoint_ns)
        messages = [] if is_nested else langchain_messages.of_state(request.state)
        whole = langchain_messages.of_state(request.state, node.key) if node.has_message else messages
        turn = langchain_messages.history(whole).last
        # The program has resumed with the user's message, or has added that to the paused state.
        if (turn.has_message or node.has_message) and (
            passed := [each for each in turn.calls if each.id == call["id"]]
        ):
            answers = await self._withdraw(io, request.runtime, thread, passed)
            if answer := next(iter(answers.values()), None):
                return _reply(answer, **reply)
        blank = langchain_messages.missing_arguments(
            langchain_messages.of_state(request.state, node.key), call, tool.schema
        )
        written = args if blank is None else blank
        step = await self._step(io, request.runtime, thread, call["name"], written, tool, info.task_id, call_id)
        await self._hear(io, step.task, langchain_messages.user_contents(messages))
        values: dict[str | None, Any] = {}
        if sequence_tool.is_it(request.tool.name, request.tool.description):
            step = await self._sequence(io, step, request, execute, values)
        answer = await self._call(
            io, replace(step, member=member), partial(_invoke, request, execute, request.tool, tool)
        )
        node.saw(answer)
        given = langchain_steps.with_commands(request, _reply(answer, **reply), answer.action, values)
        if not answer.is_waiting:
            node.replies[repr(call)] = given
        return given

    async def _sequence(
        self,
        io: IO,
        whole: Step,
        request: ToolCallRequest,
        execute: Callable[[ToolCallRequest], Awaitable[Any]],
        values: dict[str | None, Any],
    ) -> Step:
        """`values` gets what each step returns in this process, by its action."""

        def offer(tool: BaseTool) -> Offered:
            declared, _ = schemas.declared(tool, {})

            async def invoke(args: dict[str, Any], order: Order) -> Ran:
                ran = await _invoke(request, execute, tool, declared, args, order)
                values[order.execution.action_id] = ran.value
                return ran

            # Other middleware, and a graph's own edges, see only the call of `propose_sequence`.
            return Offered(declared, invoke, lambda args: schemas.declared(tool, args)[1], skips_host_rules=True)

        return await self._as_sequence(io, whole, langchain_steps.given(request), offer, text=langchain_steps.text)

    def tool_node(self, tools: Sequence[BaseTool | Callable[..., Any]], **options: Any) -> Runnable[Any, Any]:
        """A gated `ToolNode`, for a graph that is built by hand. It takes the options of `ToolNode`."""
        node = ToolNode(tools, wrap_tool_call=self.wrap_tool_call, awrap_tool_call=self.awrap_tool_call, **options)
        key = options.get("messages_key", "messages")

        async def gated(io: IO, state: Any, invoke: Callable[[], Awaitable[Any]]) -> Any:
            await self._take_message(io, state, key)  # If no `input_node` has.
            return await pauses.Node(key).run(invoke)

        def blocking(state: Any, config: RunnableConfig) -> Any:
            async def invoke() -> Any:
                return node.invoke(state, config)

            return run(gated(BLOCKING, state, invoke))

        async def looping(state: Any, config: RunnableConfig) -> Any:
            return await gated(LOOPING, state, lambda: node.ainvoke(state, config))

        return RunnableLambda(blocking, looping, name=node.name)

    def input_node(self, messages_key: str = "messages") -> Runnable[Any, Any]:
        """The first node of a graph that is built by hand. After a new message, it withdraws the waiting calls."""

        async def update(io: IO, state: Any) -> dict[str, Any]:
            messages, _ = await self._take_message(io, state, messages_key)
            return {messages_key: [] if messages is None else [RemoveMessage(REMOVE_ALL_MESSAGES), *messages]}

        async def looping(state: Any) -> dict[str, Any]:
            return await update(LOOPING, state)

        return RunnableLambda(lambda state: run(update(BLOCKING, state)), looping, name="signoff")

    def gate_tools(self) -> list[BaseTool]:
        """The gate's own tools, such as a server's, and `propose_sequence`, to give to the agent."""
        return [
            StructuredTool(name=each.name, description=each.description, args_schema=each.schema, func=running.not_here)
            for each in super().gate_tools()
        ]

    def resume(self, paused: Any) -> Command[Any]:
        """The input that wakes a paused run: a result of `invoke`, or a state. It approves nothing."""
        return Command(resume={each.id: True for each in pauses.ours(paused)})

    async def _ids_in(self, io: IO, paused: Any) -> list[str]:
        return [call["action_id"] for each in pauses.ours(paused) for call in each.value["signoff"]]
