"""Google's Agent Development Kit. A call that needs a person pauses with ADK's own request for confirmation."""

import copy
import inspect
from collections.abc import Iterable, Sequence
from contextvars import ContextVar
from dataclasses import replace
from functools import partial
from typing import Any, Unpack

from google.adk.agents import BaseAgent
from google.adk.agents.callback_context import CallbackContext
from google.adk.agents.invocation_context import InvocationContext
from google.adk.agents.readonly_context import ReadonlyContext
from google.adk.events import Event
from google.adk.flows.llm_flows.functions import build_auth_request_event, generate_request_confirmation_event
from google.adk.models.llm_request import LlmRequest
from google.adk.models.llm_response import LlmResponse
from google.adk.plugins import BasePlugin
from google.adk.sessions import Session
from google.adk.tools._confirmation_utils import apply_confirmation_gate
from google.adk.tools.agent_tool import AgentTool
from google.adk.tools.base_tool import BaseTool
from google.adk.tools.tool_context import ToolContext
from google.adk.utils._sync_runner import _use_sync_callable_context
from google.adk.workflow._tool_node import _ToolNode
from google.genai import types

from signoff.integrations import host, running
from signoff.integrations.adapter import Adapter, Answer, Call, Options, Tool
from signoff.integrations.google_adk import tools
from signoff.integrations.google_adk.session import CONFIRMATION, CREDENTIAL, SIGN_IN_FIRST, Conversation, Made, Request
from signoff.model import sequence_tool
from signoff.model.errors import invalid_tool
from signoff.model.hosting import Declaration
from signoff.model.outcomes import NoEffect
from signoff.runtime.io import IO, LOOPING
from signoff.sdk.client import Client
from signoff.sdk.gate import Gate

__all__ = ["SignoffPlugin"]

#: Inside an `AgentTool`, whose agent has a session that is thrown away: the context of the outermost such call.
_outer: ContextVar[ToolContext | None] = ContextVar("signoff_outer", default=None)
_STARTED = {"result": "It has started. Its result comes later."}
_STREAMS = {"error": "Not executed: a streaming tool cannot be gated. The program must list it in `exempt`."}


def _nested_in(session: Session) -> ToolContext | None:
    outer = _outer.get()
    return outer if outer and outer.session.id != session.id else None


def _waiting(paused: Session | Sequence[Event]) -> list[Request]:
    return Conversation(paused.events if isinstance(paused, Session) else paused).waiting()


def _response(answer: Answer) -> Any:
    """Never None, which ADK takes as leave to run the tool."""
    if answer.is_plain and answer.result is not None:
        return answer.result
    return {"result" if answer.succeeded else "error": answer.result}


class _Run:
    """One call of one of ADK's tools."""

    def __init__(self, tool: BaseTool, context: ToolContext) -> None:
        self.tool, self.context = tool, context
        self.value: Any = None
        self.error: Exception | None = None

    async def __call__(self, args: dict[str, Any]) -> Any:
        try:
            with _use_sync_callable_context(self.context):  # For the run's `tool_thread_pool_config`.
                self.value = await running.finished(await self.tool.run_async(args=args, tool_context=self.context))
        except Exception as error:
            self.error = error
            raise
        return tools.checked(self.tool, self.context, self.value)


class SignoffPlugin(Adapter, BasePlugin):
    """Puts the tools of all an app's agents behind the gate. List it first.

    The session is the task, and its user the actor. `actor` and `task` may be functions of ADK's `Context`.
    """

    def __init__(self, gate: Gate | Client, **options: Unpack[Options]) -> None:
        BasePlugin.__init__(self, "signoff")
        options.setdefault("actor", lambda context: context.user_id)
        Adapter.__init__(self, gate, **options)

    def gate_tools(self) -> list[BaseTool]:
        """The gate's own tools, such as a server's, and `propose_sequence`, to give to the agent."""
        return list(map(tools.GateTool, super().gate_tools()))

    def resume(self, paused: Session | Sequence[Event]) -> types.Content | None:
        """The `new_message` that wakes a session, or the run that gave these events. None if no call waits.

        It approves nothing: each call is put to the gate again.
        """
        waiting = _waiting(paused)
        return types.Content(role="user", parts=[each.reply(True) for each in waiting]) if waiting else None

    async def _ids_in(self, io: IO, paused: Session | Sequence[Event]) -> list[str]:
        return [each.pause["action_id"] for each in _waiting(paused) if each.pause]

    async def before_agent_callback(self, *, agent: BaseAgent, callback_context: CallbackContext) -> None:
        """Inside a gated tool, the agent's work has been allowed as a whole."""
        if (work := tools.unseen_work(agent)) and agent.name not in self._exempt and running.execution() is None:
            raise invalid_tool(
                f"The agent {agent.name} did not run, since the gate cannot see {work}. "
                f"Put it in an AgentTool, which is gated as a whole, or list {agent.name!r} in `exempt`."
            )

    # A call

    async def before_tool_callback(
        self, *, tool: BaseTool, tool_args: dict[str, Any], tool_context: ToolContext
    ) -> Any:
        """It answers every gated call, since ADK has no hook around a tool."""
        context, outer = tool_context, _nested_in(tool_context.session)
        if isinstance(tool, AgentTool):
            _outer.set(outer or context)
        conversation = Conversation(context.session.events)
        made, call = self._locate(conversation, context, outer)
        is_live = context._invocation_context.live_request_queue is not None
        # In a live run, ADK answers `stop_streaming` by itself.
        if self._is_exempt(tool) or (is_live and tool.name == "stop_streaming" and "function_name" in tool_args):
            self._skip(call)
            return None
        if is_live and inspect.isasyncgenfunction(getattr(tool, "func", None)):  # It may never end.
            self._refuse(LOOPING, tool.name, tool_args, call)
            return dict(_STREAMS)
        if type(tool) is BaseTool:  # It stands for a tool that the agent does not have, and ADK says so.
            self._refuse(LOOPING, tool.name, tool_args, call)
            return None
        invocation, is_node = context._invocation_context, isinstance(context.node, _ToolNode)
        woken, context.tool_confirmation = context.tool_confirmation, made.own_confirmation if made else None
        if made and made.waits_for_gate and woken and not woken.confirmed:
            await self._withdraw(LOOPING, context, context.session.id, [made.called], refused=[made.called])
        plugins, agent = invocation.plugin_manager.plugins, None if is_node else invocation.agent
        given = await tools.before(plugins[plugins.index(self) + 1 :], agent, tool, tool_args, context)
        if given is not None:
            await self._answered_by_callback(tool, tool_args, made, call)
            return given
        if (given := await apply_confirmation_gate(tool, tool_args, context)) is not None:
            self._skip(call)
            return self._paused(made, context, given) if tools.asks_user(context) else given
        if made and await self._must_sign_in(tool, made, context):
            self._skip(call)
            return self._paused(made, context, dict(SIGN_IN_FIRST))
        if not outer:
            await self.heard_async(*conversation.texts(), conversation=context.session.id, context=context)
        if sequence_tool.is_it(tool.name, tool.description):
            call["tools"] = await self._steps(agent, context)
        answer = await self.call_async(tools.for_gate(tool, run := _Run(tool, context)), tool_args, **call)
        return self._reply(answer, run, made, pauses=call["pauses"])

    async def _answered_by_callback(self, tool: BaseTool, args: dict[str, Any], made: Made | None, call: Call) -> None:
        """The call will never run. If the gate has it already, its request must not stay open."""
        if made and made.pause:
            step = await self._step_for(LOOPING, tool.name, {}, Declaration(), call)
            await host.drop(LOOPING, replace(step, action_id=made.pause["action_id"]))
            self._skip(call)
        else:
            self._refuse(LOOPING, tool.name, args, call)

    async def _must_sign_in(self, tool: BaseTool, made: Made, context: ToolContext) -> bool:
        """The user is asked before the approval is used, or each sign-in would need another one."""
        if not ((pause := made.pause) and (made.sign_in or tools.signs_in(tool))):
            return False
        action = await (await LOOPING.store(self._gate.action, pause["action_id"]))._wait(LOOPING, 0)
        return action.state == "approved" and await tools.ask_to_sign_in(tool, made.sign_in, context)

    def _is_exempt(self, tool: BaseTool) -> bool:
        return tool.name in self._exempt or (
            tools.only_steers(tool) and tool.name not in self._options.get("effects", {})
        )

    def _locate(
        self, conversation: Conversation, context: ToolContext, outer: ToolContext | None
    ) -> tuple[Made | None, Call]:
        """The call in the session, and how the gate is to know it."""
        pauses = not outer and context._invocation_context.live_request_queue is None
        call = Call(conversation=(outer or context).session.id, context=outer or context, pauses=pauses)
        if isinstance(context.node, _ToolNode):
            made = conversation.of_node(context.invocation_id, context.node_path)
            call.update({"call_id": context.node_path, "turn": context.invocation_id})
        else:
            made = conversation.find(context.function_call_id or "", context.agent_name, context.branch)
            call.update({"call_id": context.function_call_id, "turn": made.event.id if made and made.event else None})
            if made and made.event and not made.restarts:
                call["among"] = [each.id or "" for each in made.event.get_function_calls()]
        if made and made.restarts:  # Each start of the tool is a call of its own.
            call["turn"] = f"{call['turn']} {made.restarts}"
        return made, call

    def _reply(self, answer: Answer, run: _Run, made: Made | None, *, pauses: bool) -> Any:
        context, is_resumed = run.context, bool(made and made.result)
        if answer.is_waiting and pauses:
            context.request_confirmation(hint=answer.pause["summary"], payload={"signoff": answer.pause})
            return self._paused(made, context, {"error": answer.message})
        if tools.asks_user(context):
            return self._paused(made, context, {"result": None} if run.value is None else run.value)
        if run.error and not answer.succeeded and isinstance(context.node, _ToolNode):  # No model would be told.
            raise run.error
        if run.tool.is_long_running and answer.succeeded and answer.is_plain and not answer.result:
            context.actions.skip_summarization = True  # As without the gate, the run ends until the result comes.
            return _STARTED if is_resumed else {}
        return _response(answer)

    @staticmethod
    def _paused(made: Made | None, context: ToolContext, response: Any) -> Any:
        """ADK asks the user only when it makes a call for the first time. Later, `before_model_callback` does."""
        if made and made.event:
            context.actions.skip_summarization = made.result is None
        return response

    async def _steps(self, agent: Any, context: ToolContext) -> list[Tool]:
        async def run(tool: BaseTool, args: dict[str, Any]) -> Any:
            plugins = [each for each in context._invocation_context.plugin_manager.plugins if each is not self]
            given = await tools.before(plugins, agent, tool, seen := copy.deepcopy(args), context)
            if given is not None or seen != args:
                raise NoEffect(f"A callback has {'changed its arguments' if given is None else f'answered: {given}'}")
            try:
                return await tools.after(agent, tool, args, context, await _Run(tool, context)(args))
            finally:  # A step cannot be called again with the user's answer.
                context.actions.requested_tool_confirmations.clear()
                context.actions.requested_auth_configs.clear()

        def can_be_step(tool: BaseTool) -> bool:
            return not (self._is_exempt(tool) or tool.is_long_running or getattr(tool, "_require_confirmation", False))

        own = await agent.canonical_tools(ReadonlyContext(context._invocation_context)) if agent else []
        return [tools.for_gate(each, partial(run, each), can_be_step=can_be_step(each)) for each in own]

    # Pausing again

    async def before_model_callback(
        self, *, callback_context: CallbackContext, llm_request: LlmRequest
    ) -> LlmResponse | None:
        """While a call still waits, the user is asked again, and the model is not."""
        invocation, parts = callback_context._invocation_context, list[types.Part]()
        conversation, here = Conversation(invocation.session.events), (callback_context.agent_name, invocation.branch)
        for made in conversation.calls:
            is_here = made.event and (made.event.author, made.event.branch) == here
            if is_here and made.after == len(conversation.messages) and made.has_met_gate:
                parts += _requests(invocation, made)
        for name in (CONFIRMATION, CREDENTIAL) if parts else ():
            llm_request.tools_dict[name] = tools.ForTheClient(name)
        return LlmResponse(content=types.Content(role="model", parts=parts)) if parts else None

    # A new message

    async def on_user_message_callback(
        self, *, invocation_context: InvocationContext, user_message: types.Content
    ) -> None:
        """The results go before the message, since ADK drops what stands between a call and a last result."""
        if any(part.function_response for part in user_message.parts or ()):
            return
        session = invocation_context.session
        for made, answer in await self._leave(invocation_context, Conversation(session.events).calls):
            for event in _closing(made, answer):
                await invocation_context.session_service.append_event(session, event)

    async def before_run_callback(self, *, invocation_context: InvocationContext) -> None:
        session = invocation_context.session
        conversation = Conversation(session.events)
        for event in _for_other_branches(conversation, session.events[-1]) if session.events else ():
            await invocation_context.session_service.append_event(session, event)
        # ADK skips the callback above if an earlier plugin has changed the message.
        passed = len(conversation.messages) - 1
        await self._leave(invocation_context, (each for each in conversation.calls if each.after == passed))

    async def _leave(self, invocation: InvocationContext, calls: Iterable[Made]) -> list[tuple[Made, Answer]]:
        left = {each.called: each for each in calls if each.is_left_open}
        if not left or _nested_in(invocation.session):
            return []
        answers = await self._withdraw(LOOPING, CallbackContext(invocation), invocation.session.id, left)
        return [(left[called], answer) for called, answer in answers.items()]


def _requests(invocation: InvocationContext, made: Made) -> list[types.Part]:
    """What ADK would ask the user for this call, if it had been made for the first time."""
    assert made.event
    id, result, asked = made.called.id, made.result, None
    if made.asks and made.open_request:
        return [types.Part(function_call=made.open_request.call)]
    if result and made.asks:
        alone = result.actions.model_copy(update={"requested_tool_confirmations": {id: made.asks}})
        asked = generate_request_confirmation_event(
            invocation, made.event, result.model_copy(update={"actions": alone})
        )
    elif result and id in result.actions.requested_auth_configs:
        asked = build_auth_request_event(invocation, {id: result.actions.requested_auth_configs[id]})
    return list(asked.content.parts or ()) if asked and asked.content else []


def _for_other_branches(conversation: Conversation, message: Event) -> list[Event]:
    """ADK shows a message to one branch only, though agents that run side by side may all wait for it."""
    answers = {each.id: types.Part(function_response=each) for each in message.get_function_responses()}
    others: dict[str | None, list[Request]] = {}
    for request in conversation.waiting():
        if request.call.id in answers and request.event.branch != message.branch:
            others.setdefault(request.event.branch, []).append(request)
    return [_beside(same[0].event, "user", *(answers[each.call.id] for each in same)) for same in others.values()]


def _closing(made: Made, answer: Answer) -> list[Event]:
    """The events that end a call's request and give it its result."""
    events = []
    if (request := made.open_request) and request.answer is None:
        events.append(_beside(request.event, "user", request.reply(False)))
    if made.event:
        response = _response(answer)
        result = types.FunctionResponse(
            id=made.called.id,
            name=made.called.tool,
            response=response if isinstance(response, dict) else {"result": response},
        )
        events.append(_beside(made.event, made.event.author, types.Part(function_response=result)))
    return events


def _beside(event: Event, author: str, *parts: types.Part) -> Event:
    place = {name: getattr(event, name) for name in ("invocation_id", "branch", "isolation_scope")}
    place |= {} if author == "user" else {"node_info": event.node_info}
    return Event(author=author, content=types.Content(role="user", parts=list(parts)), **copy.deepcopy(place))
