"""A chat in each framework, and in each way that a program can pass on the user's next message.

Every message is handled by a new adapter and a new agent, from stored text only, as another process would.
The model's `script` is a list of turns, each a list of (tool, arguments, id). `seen` is what it was last sent.
"""

import asyncio
import json

import agents
import pydantic_ai
from agents.testing import ModelStep, ScriptedModel, assistant_message, function_call
from langchain.agents import create_agent
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import tools_condition
from langgraph.types import Command
from pydantic_ai import DeferredToolRequests
from pydantic_ai import messages as parts
from pydantic_ai.models.function import DeltaToolCall, FunctionModel

from signoff.integrations.langchain import SignoffMiddleware
from signoff.integrations.openai_agents import SignoffRunner
from signoff.integrations.pydantic_ai import SignoffCapability
from tests.integrations.adk_chat import InADK


class Chat:
    def __init__(self, way, gate, tools, script, **options):
        self.way, self.gate, self.tools, self.script = way, gate, tools, iter(script)
        self.options, self.seen, self.stored = {"actor": "alice", **options}, [], None

    def reply(self, seen):
        """`seen` is of ("user", text), ("call", id) and ("result", id, text)."""
        self.seen = seen
        return next(self.script, [])

    @property
    def results(self):
        return {each[1]: each[2] for each in self.seen if each[0] == "result"}


class _Model(BaseChatModel):
    chat: object
    _llm_type = "scripted"

    def bind_tools(self, *_, **__):
        return self

    def _generate(self, messages, *_, **__):
        seen = []
        for each in messages:
            seen += [("call", call["id"]) for call in getattr(each, "tool_calls", ())]
            seen += [("user", each.text)] * (each.type == "human")
            seen += [("result", each.tool_call_id, each.text)] if each.type == "tool" else []
        calls = [{"name": name, "args": args, "id": id} for name, args, id in self.chat.reply(seen)]
        return ChatResult(generations=[ChatGeneration(message=AIMessage("Done", tool_calls=calls))])


class LangChain(Chat):
    WAYS = ("invoke", "ainvoke", "stream", "command", "update_state", "graph", "agraph")

    def build(self):
        self.stored = self.stored or InMemorySaver()
        self.signoff, model = SignoffMiddleware(self.gate, **self.options), _Model(chat=self)
        tools = [each if hasattr(each, "invoke") else tool(each) for each in self.tools] + self.signoff.gate_tools()
        if "graph" not in self.way:
            return create_agent(model, tools, middleware=[self.signoff], checkpointer=self.stored)
        graph = StateGraph(MessagesState)
        graph.add_node("input", self.signoff.input_node()).add_node("tools", self.signoff.tool_node(tools))
        graph.add_node("model", lambda state: {"messages": [model.invoke(state["messages"])]})
        graph.add_edge(START, "input").add_edge("input", "model").add_edge("tools", "model")
        return graph.add_conditional_edges("model", tools_condition).compile(checkpointer=self.stored)

    def say(self, text):
        agent, config = self.build(), {"configurable": {"thread_id": "chat"}}
        given, state = {"messages": [("user", text)]}, agent.get_state(config)
        if text is None:
            given = self.signoff.resume(state)
        elif state.interrupts and self.way == "command":
            given = Command(resume=self.signoff.resume(state).resume, update=given)
        elif state.interrupts and self.way == "update_state":
            agent.update_state(config, given)
            given = None
        if self.way == "stream":
            for chunk in agent.stream(given, config):
                assert "__interrupt__" in chunk or all(each["messages"][-1].text for each in chunk.values())
        elif self.way.startswith("a"):
            asyncio.run(agent.ainvoke(given, config))
        else:
            agent.invoke(given, config)
        self.messages = agent.get_state(config).values["messages"]


class OpenAI(Chat):
    WAYS = ("list", "list_no_task", "session", "session_streamed", "list_streamed", "add_input")
    session = None

    def _reply(self, call):
        seen = []
        for each in call.input:
            seen += [("user", each["content"])] if each.get("role") == "user" else []
            seen += [("call", each["call_id"])] if each.get("type") == "function_call" else []
            seen += [("result", each["call_id"], each["output"])] if each.get("type") == "function_call_output" else []
        named = [(*name.rpartition(".")[::2], args, id) for name, args, id in self.reply(seen)]
        calls = [function_call(name, args, call_id=id, namespace=space or None) for space, name, args, id in named]
        return calls or [assistant_message("Done")]

    def build(self, **options):
        self.signoff = SignoffRunner(self.gate, **self.options)
        own = [each if hasattr(each, "on_invoke_tool") else agents.function_tool(each) for each in self.tools]
        tools = self.signoff.tools(own) + self.signoff.gate_tools()
        return agents.Agent(
            "support", tools=tools, model=ScriptedModel([ModelStep.respond(self._reply)] * 9), **options
        )

    async def _say(self, text):
        agent, options = self.build(), {} if "no_task" in self.way else {"task": "chat"}
        state, items = self.stored or (None, "[]")
        given = [*json.loads(items), {"role": "user", "content": text}]
        if "session" in self.way:
            self.session = options["session"] = self.session or agents.SQLiteSession("chat")
            given = text
        if text is None or (state and self.way == "add_input"):
            given = await agents.RunState.from_string(agent, state)
            if text:
                given.add_input(text)
        if "streamed" in self.way:
            result = await self.signoff.run_streamed(agent, given, **options)
            async for _ in result.stream_events():
                pass
        else:
            result = await self.signoff.run(agent, given, **options)
        self.result = result
        self.stored = result.interruptions and result.to_state().to_string(), json.dumps(result.to_input_list())

    def say(self, text):
        asyncio.run(self._say(text))


class Pydantic(Chat):
    WAYS = ("run", "run_sync", "run_stream", "iter", "with_resume", "in_history")
    paused = None

    def _calls(self, history):
        seen = []
        for each in (part for message in history for part in message.parts):
            seen += [("user", each.content)] if each.part_kind == "user-prompt" else []
            seen += [("call", each.tool_call_id)] if each.part_kind == "tool-call" else []
            if each.part_kind in ("tool-return", "retry-prompt"):
                seen.append(("result", each.tool_call_id, str(each.content)))
        return self.reply(seen)

    def _reply(self, history, _):
        calls = [parts.ToolCallPart(*call) for call in self._calls(history)]
        return parts.ModelResponse(calls or [parts.TextPart("Done")])

    async def _stream(self, history, _):
        calls = enumerate(self._calls(history))
        yield {n: DeltaToolCall(name, json.dumps(args), tool_call_id=id) for n, (name, args, id) in calls} or "Done"

    async def _run(self, agent, text, options):
        if self.way == "run_stream":
            async with agent.run_stream(text, **options) as result:
                return await result.get_output(), result
        if self.way == "iter":
            async with agent.iter(text, **options) as run:
                async for _ in run:
                    pass
            return run.result.output, run.result
        result = await agent.run(text, **options)
        return result.output, result

    def say(self, text, **options):
        self.signoff = SignoffCapability(self.gate, **self.options)
        agent = pydantic_ai.Agent(
            FunctionModel(self._reply, stream_function=self._stream),
            tools=[*self.tools, *self.signoff.gate_tools()],
            output_type=[str, DeferredToolRequests],
            capabilities=[self.signoff],
        )
        history = parts.ModelMessagesTypeAdapter.validate_json(self.stored or "[]")
        if self.paused and (text is None or self.way == "with_resume"):
            options.setdefault("deferred_tool_results", self.signoff.resume(self.paused))
        if text and history and self.way == "in_history":
            history, text = [*history, parts.ModelRequest([parts.UserPromptPart(text)])], None
        options |= {"message_history": history, "conversation_id": "chat"}
        if self.way == "run_sync":
            with asyncio.Runner() as runner:
                runner.get_loop()
                output = (result := agent.run_sync(text, **options)).output
        else:
            output, result = asyncio.run(self._run(agent, text, options))
        self.paused = output if isinstance(output, DeferredToolRequests) else None
        self.stored, self.messages = result.all_messages_json(), result.all_messages()


class ADK(InADK, Chat):
    pass


WAYS = {f"{kind.__name__}.{way}": (kind, way) for kind in (LangChain, OpenAI, Pydantic, ADK) for way in kind.WAYS}
