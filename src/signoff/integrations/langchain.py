"""LangChain agents and hand-built LangGraph graphs. A call that needs a person pauses with `interrupt`."""

import json
import threading
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextvars import ContextVar
from typing import Any, NoReturn, Unpack

from langchain.agents.middleware import AgentMiddleware
from langchain_core.messages import HumanMessage, ToolMessage
from langchain_core.runnables import Runnable, RunnableConfig, RunnableLambda
from langchain_core.tools import BaseTool, StructuredTool, ToolException
from langgraph.errors import ParentCommand
from langgraph.prebuilt import ToolNode
from langgraph.prebuilt.tool_node import ToolCallRequest
from langgraph.types import Command, interrupt

from signoff.integrations import adapter
from signoff.integrations.adapter import Adapter, Answer, Options
from signoff.integrations.langchain_once import Once, is_error
from signoff.model.hosting import Declaration, Outcome
from signoff.runtime.io import BLOCKING, IO, LOOPING, run
from signoff.sdk.client import Client
from signoff.sdk.gate import Gate
from signoff.tools.runner import Ran, own_error, storable

__all__ = ["SignoffMiddleware"]

#: Inside `tool_node`, the calls that wait. The node pauses once, after its other calls have ended.
_waiting: ContextVar[list[dict[str, Any]] | None] = ContextVar("signoff_waiting", default=None)
_pausing = threading.Lock()
#: Marks a stored result that is more than a message's content.
_WHOLE = "langchain"


def _pause(calls: list[dict[str, Any]]) -> NoReturn:
    """`interrupt` returns once for each resume so far. The gate has been asked since, so none of them counts."""
    with _pausing:  # The threads of one node share its count of interrupts.
        while True:
            interrupt({"signoff": calls})


def _declared(tool: BaseTool, args: dict[str, Any]) -> tuple[Declaration, dict[str, Any]]:
    model: Any = tool.tool_call_schema
    if isinstance(model, dict):
        return Declaration(model, tool.description), args
    if not hasattr(model, "model_validate"):  # Pydantic 1.
        return Declaration(model.schema(), tool.description), args
    return Declaration(model.model_json_schema(), tool.description), adapter.coerced(args, model.model_validate)


def _user_messages(state: Any, namespace: str) -> list[Any]:
    """A model writes the prompt of a graph that runs inside a tool, and the summary that replaces old messages."""
    if any(node.startswith("tools:") for node in namespace.split("|")[:-1]):
        return []
    messages = state.get("messages", ()) if isinstance(state, Mapping) else getattr(state, "messages", state)
    said = (
        {"role": "user", "content": each.content}
        if isinstance(each, HumanMessage) and "lc_source" not in each.additional_kwargs
        else each
        for each in (messages if isinstance(messages, list | tuple) else ())
    )
    return [each.get("content") for each in said if isinstance(each, dict) and each.get("role") in ("user", "human")]


def _stored(value: Any) -> Any:
    if isinstance(value, list):
        return {_WHOLE: "list", "parts": list(map(_stored, value))}
    if isinstance(value, Command):
        return {_WHOLE: "command", "graph": value.graph, "update": storable(value.update), "goto": value.goto}
    if value.artifact is None:
        return value.content
    return {_WHOLE: "message", "content": value.content, "artifact": storable(value.artifact)}


def _restored(result: Any, **call: Any) -> Any:
    kind = result.get(_WHOLE) if isinstance(result, dict) else None
    if kind == "list":
        return [_restored(part, **call) for part in result["parts"]]
    if kind == "command":
        return Command(graph=result["graph"], update=result["update"], goto=result["goto"])
    if kind == "message":
        return ToolMessage(result["content"], artifact=result["artifact"], **call)
    blocks = isinstance(result, list) and result and all(isinstance(each, dict) and "type" in each for each in result)
    return ToolMessage(result if isinstance(result, str) or blocks else json.dumps(result, ensure_ascii=False), **call)


def _reply(answer: Answer, **call: Any) -> Any:
    value = answer.ran.value if answer.ran else None
    if isinstance(value, ParentCommand):
        raise value
    if answer.succeeded and answer.action and not answer.ran:
        value = _restored(answer.action.result, **call)
    if answer.is_plain or (answer.succeeded and not isinstance(value, ToolMessage)):
        if isinstance(value, ToolMessage):
            return value.model_copy(update={"content": answer.noted(value.content)})
        return value
    status = "success" if answer.succeeded else "error"
    return ToolMessage(answer.message, artifact=getattr(value, "artifact", None), status=status, **call)


class SignoffMiddleware(Adapter, AgentMiddleware[Any, Any]):
    """Puts an agent's tools behind the gate. List it last, so that it sees calls as they will run.

    The thread is the task. `actor` and `task` may be functions of the call's `ToolRuntime`.
    """

    def __init__(self, gate: Gate | Client, **options: Unpack[Options]) -> None:
        Adapter.__init__(self, gate, **options)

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
        call, info = request.tool_call, request.runtime.execution_info
        if call["name"] in self._exempt:
            return await execute(request)
        assert info
        reply: dict[str, Any] = {"name": call["name"], "tool_call_id": call["id"]}

        async def invoke(args: dict[str, Any], _: object) -> Ran:
            assert request.tool
            once = Once(request.tool, dict.fromkeys(tool.arguments) | args)
            approved = request.override(tool_call={**call, "args": args}, tool=once.tool)
            token = _waiting.set(None)  # A graph that the tool runs pauses by itself.
            try:
                value = once.as_it_was(await execute(approved))
            except ToolException as own:
                value = ToolMessage(str(own), status="error", **reply)
            except ParentCommand as handoff:
                return adapter.returned(handoff, _stored(handoff.args[0]))
            finally:
                _waiting.reset(token)
            if is_error(value):
                refused = Outcome("no_effect", detail=value.text)
                return Ran(value, refused if once.refused_arguments else own_error(value.text, once.error))
            return adapter.returned(value, _stored(value))

        if request.tool is None:
            return ToolMessage(f"Not executed: there is no tool named {call['name']}.", status="error", **reply)
        tool, args = _declared(request.tool, call["args"])
        thread = info.thread_id or info.checkpoint_id
        step = await self._step(io, request.runtime, thread, call["name"], args, tool, info.task_id, call["id"] or "")
        await self._hear(io, step, _user_messages(request.state, info.checkpoint_ns))
        answer = await self._call(io, step, invoke)
        if answer.is_waiting:
            if (together := _waiting.get()) is None:
                _pause([answer.pause])
            together.append(answer.pause)
        return _reply(answer, **reply)

    def tool_node(self, tools: Sequence[BaseTool | Callable[..., Any]], **options: Any) -> Runnable[Any, Any]:
        """A gated `ToolNode`, for a graph that is built by hand. It takes the options of `ToolNode`."""
        node = ToolNode(tools, wrap_tool_call=self.wrap_tool_call, awrap_tool_call=self.awrap_tool_call, **options)

        async def gated(invoke: Callable[[], Awaitable[Any]]) -> Any:
            waiting: list[dict[str, Any]] = []
            token = _waiting.set(waiting)
            try:
                output = await invoke()
            finally:
                _waiting.reset(token)
            return _pause(sorted(waiting, key=lambda each: each["action_id"])) if waiting else output

        def blocking(state: Any, config: RunnableConfig) -> Any:
            async def invoke() -> Any:
                return node.invoke(state, config)

            return run(gated(invoke))

        async def looping(state: Any, config: RunnableConfig) -> Any:
            return await gated(lambda: node.ainvoke(state, config))

        return RunnableLambda(blocking, looping, name=node.name)

    def gate_tools(self) -> list[BaseTool]:
        """The gate's own tools, such as a server's, to give to the agent."""
        return [
            StructuredTool(
                name=each["name"],
                description=each["description"],
                args_schema=each["parameters"],
                func=adapter.not_here,
            )
            for each in self._gate.schemas()
        ]

    def resume(self, paused: Any) -> Command[Any]:
        """The input that wakes a paused run: a result of `invoke`, or a state. It approves nothing."""
        return Command(resume={each.id: True for each in _ours(paused)})

    async def _ids_in(self, io: IO, paused: Any) -> list[str]:
        return [call["action_id"] for each in _ours(paused) for call in each.value["signoff"]]


def _ours(paused: Any) -> list[Any]:
    found = paused.interrupts if hasattr(paused, "interrupts") else paused.get("__interrupt__", ())
    return [each for each in found if isinstance(each.value, Mapping) and "signoff" in each.value]
