import asyncio
from contextlib import contextmanager

from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware
from langchain_core.language_models.fake_chat_models import GenericFakeChatModel
from langchain_core.messages import AIMessage, ToolMessage
from langchain_core.tools import tool
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import tools_condition
from langgraph.types import Command

from benchmarks.frameworks import Run
from signoff.integrations.langchain import SignoffMiddleware

CONFIG = {"configurable": {"thread_id": "ticket-1"}}


class Model(GenericFakeChatModel):
    script: list

    def bind_tools(self, *_, **__):
        return self

    def _generate(self, messages, *args, **kwargs):
        calls = [*self.script, []][sum(isinstance(each, AIMessage) for each in messages)]
        reply = AIMessage("Done", tool_calls=[{"name": name, "args": args, "id": id} for name, args, id in calls])
        self.messages = iter([reply])
        return super()._generate(messages, *args, **kwargs)


class Agent:
    def __init__(self, folder, tools, script, gate=None, **options):
        self._path, self._model = str(folder / "checkpoints.db"), Model(messages=iter([]), script=script)
        self.signoff = gate and SignoffMiddleware(gate, **options)
        self._tools = self.signoff.gate_tools() if tools is None else list(map(tool, tools))

    def _build(self, saver):
        approvals = self.signoff or HumanInTheLoopMiddleware({each.name: True for each in self._tools})
        return create_agent(self._model, self._tools, middleware=[approvals], checkpointer=saver)

    @contextmanager
    def _graph(self):
        with SqliteSaver.from_conn_string(self._path) as saver:
            yield self._build(saver)

    def _invoke(self, input):
        with self._graph() as graph:
            return graph.invoke(input, CONFIG, durability="sync")

    def _run(self, input):
        result = self._invoke(input)
        told = [each.text for each in result["messages"] if isinstance(each, ToolMessage)]
        return Run(result if "__interrupt__" in result else None, told)

    def start(self):
        return self._run({"messages": [("user", "Go")]})

    def resume(self):
        if not self.signoff:
            return self._run(Command(resume={"decisions": [{"type": "approve"}]}))
        with self._graph() as graph:
            state = graph.get_state(CONFIG)
        return self._run(self.signoff.resume(state) if state.interrupts else None)

    def tamper(self, old, new):
        with self._graph() as graph:
            saver = graph.checkpointer
            # The same length, so that the stored bytes stay readable.
            for table, column in (("checkpoints", "checkpoint"), ("writes", "value")):
                for row, stored in saver.conn.execute(f"SELECT rowid, {column} FROM {table}").fetchall():
                    changed = stored.replace(old.encode(), new.encode())
                    saver.conn.execute(f"UPDATE {table} SET {column} = ? WHERE rowid = ?", (changed, row))
            saver.conn.commit()


class AsyncAgent(Agent):
    def _invoke(self, input):
        async def invoke():
            async with AsyncSqliteSaver.from_conn_string(self._path) as saver:
                return await self._build(saver).ainvoke(input, CONFIG, durability="sync")

        return asyncio.run(invoke())


class HandBuilt(Agent):
    def _build(self, saver):
        graph = StateGraph(MessagesState)
        graph.add_node("model", lambda state: {"messages": [self._model.invoke(state["messages"])]})
        graph.add_node("tools", self.signoff.tool_node(self._tools))
        graph.add_edge(START, "model").add_conditional_edges("model", tools_condition).add_edge("tools", "model")
        return graph.compile(checkpointer=saver)


class AsyncHandBuilt(AsyncAgent, HandBuilt):
    pass
