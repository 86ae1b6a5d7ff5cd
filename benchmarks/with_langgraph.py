"""LangGraph's approval: an `interrupt` node and a tool node, with every checkpoint written before the next step."""

from contextlib import contextmanager
from typing import TypedDict

from langgraph.checkpoint.postgres import PostgresSaver
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.graph import END, START, StateGraph
from langgraph.types import Command, interrupt

from benchmarks.workload import is_postgres, new_call, require_durability, tool


class State(TypedDict, total=False):
    args: dict
    approved: bool
    result: str


@contextmanager
def approved(db):
    builder = StateGraph(State)
    builder.add_node("ask", lambda state: {"approved": interrupt(state["args"])})
    builder.add_node("tool", lambda state: {"result": tool() if state["approved"] else "rejected"})
    for edge in [(START, "ask"), ("ask", "tool"), ("tool", END)]:
        builder.add_edge(*edge)

    with (PostgresSaver if is_postgres(db) else SqliteSaver).from_conn_string(db) as saver:
        saver.setup()
        require_durability(saver.conn, db)
        graph = builder.compile(checkpointer=saver)

        def cycle():
            task, args = new_call()
            config = {"configurable": {"thread_id": task}}
            paused = graph.invoke({"args": args}, config, durability="sync")
            assert "__interrupt__" in paused
            return graph.invoke(Command(resume=True), config, durability="sync")["result"]

        yield cycle
