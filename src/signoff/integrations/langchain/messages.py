"""The messages in a LangGraph state, and a tool's result as the gate stores it."""

import json
from collections.abc import Mapping
from typing import Any

from langchain_core.messages import AIMessage, HumanMessage, ToolCall, ToolMessage
from langgraph.types import Command

from signoff.integrations.history import Called, Entry, History
from signoff.integrations.typed_arguments import are_missing
from signoff.tools.runner import storable

#: Marks a stored result that is more than a message's content.
_WHOLE = "langchain"


def of_state(state: Any, key: str = "messages") -> list[Any]:
    messages = state.get(key, ()) if isinstance(state, Mapping) else getattr(state, key, state)
    return list(messages) if isinstance(messages, list | tuple) else []


def is_in_tool(namespace: str) -> bool:
    """A model writes the prompt of a graph that runs inside a tool."""
    return any(node.startswith("tools:") for node in namespace.split("|")[:-1])


def _from_user(message: Any) -> Mapping[str, Any] | None:
    """The summary that replaces old messages has a user's role, but a model writes it."""
    if isinstance(message, HumanMessage) and "lc_source" not in message.additional_kwargs:
        return {"content": message.content}
    return message if isinstance(message, dict) and message.get("role") in ("user", "human") else None


def user_contents(messages: list[Any]) -> list[Any]:
    return [each.get("content") for each in map(_from_user, messages) if each]


def _entry(message: Any) -> Entry:
    if isinstance(message, AIMessage):
        return Entry("model", [Called(call["id"] or "", call["name"]) for call in message.tool_calls])
    if isinstance(message, ToolMessage):
        return Entry("result", answers=message.tool_call_id)
    return Entry("user" if _from_user(message) else "other")


def history(messages: list[Any]) -> History[Any]:
    return History(messages, _entry)


def turn_of(messages: list[Any], call_id: str | None) -> tuple[list[ToolCall], set[str]]:
    """The calls of the last message that has this one, and the ids of those that have a result."""
    answered = set()
    for message in reversed(messages):
        if isinstance(message, ToolMessage):
            answered.add(message.tool_call_id)
        elif isinstance(message, AIMessage) and any(each["id"] == call_id for each in message.tool_calls):
            return message.tool_calls, answered
    return [], answered


def missing_arguments(messages: list[Any], call: ToolCall, schema: Mapping[str, Any]) -> str | None:
    """The blank text that the model wrote for a call which LangChain has read as `{}`, if its message still has it."""
    replies = (each for each in reversed(messages) if isinstance(each, AIMessage) and call in each.tool_calls)
    if call["args"] or (reply := next(replies, None)) is None:
        return None
    about, chat = reply.response_metadata, reply.additional_kwargs.get("tool_calls") or ()
    texts = [(each.get("function") or {}).get("arguments") for each in chat if each.get("id") == call["id"]]
    for block in (each for each in reply.content if isinstance(each, dict)):
        if call["id"] == block.get("call_id", block.get("id")):  # OpenAI's Responses API, and Anthropic's stream.
            texts.append(block.get("arguments", block.get("partial_json")))
    source = f"{about.get('model_provider')} {about.get('model_name')}"
    is_cut_off = about.get("finish_reason") == "length" or about.get("stop_reason") == "max_tokens"
    return next((each for each in texts if are_missing(each, schema, source, is_cut_off=is_cut_off)), None)


def place_of(calls: list[ToolCall], call: ToolCall) -> int | None:
    """Some providers give several calls one id."""
    alike = [index for index, each in enumerate(calls) if each["id"] == call["id"]]
    same = [index for index in alike if (calls[index]["name"], calls[index]["args"]) == (call["name"], call["args"])]
    return next(iter(same or alike), None)


def stored(value: Any) -> Any:
    if isinstance(value, list):
        return {_WHOLE: "list", "parts": list(map(stored, value))}
    if isinstance(value, Command):
        return {_WHOLE: "command", "graph": value.graph, "update": storable(value.update), "goto": value.goto}
    if value.artifact is None:
        return value.content
    return {_WHOLE: "message", "content": value.content, "artifact": storable(value.artifact)}


def restored(result: Any, **call: Any) -> Any:
    kind = result.get(_WHOLE) if isinstance(result, dict) else None
    if kind == "list":
        return [restored(part, **call) for part in result["parts"]]
    if kind == "command":
        return Command(graph=result["graph"], update=result["update"], goto=result["goto"])
    if kind == "message":
        return ToolMessage(result["content"], artifact=result["artifact"], **call)
    blocks = isinstance(result, list) and result and all(isinstance(each, dict) and "type" in each for each in result)
    return ToolMessage(result if isinstance(result, str) or blocks else json.dumps(result, ensure_ascii=False), **call)
