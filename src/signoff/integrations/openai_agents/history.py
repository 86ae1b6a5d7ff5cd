"""The input items of an OpenAI Agents run, as a conversation."""

from collections.abc import Iterable, Mapping
from typing import Any

from agents import ItemHelpers
from agents.items import ToolApprovalItem
from agents.run_internal.items import function_tool_error_output

from signoff.integrations.history import Called, Entry, History
from signoff.model.calls import qualified


def _fields(item: Any) -> Mapping[str, Any]:
    return item if isinstance(item, Mapping) else vars(item)


def called(item: Any) -> Called:
    call = _fields(item.raw_item if isinstance(item, ToolApprovalItem) else item)
    name = qualified(call.get("namespace"), call.get("name") or "")
    return Called(call.get("call_id") or "", name, call.get("arguments") or "")


def _entry(item: Any) -> Entry:
    fields = _fields(item)
    kind = fields.get("type") or "message"
    if kind == "function_call":
        return Entry("model", [called(item)])
    if kind.endswith("_output"):
        return Entry("result", answers=fields.get("call_id"))
    if kind == "message" and fields.get("role") != "assistant":
        return Entry("user" if fields.get("role") == "user" else "other")
    return Entry("model")


def history(items: Iterable[Any]) -> History[Any]:
    return History(items, _entry)


def has_message(items: Iterable[Any]) -> bool:
    return any(_entry(item).kind == "user" for item in items)


def output(conversation: History[Any], call: Called, result: Any, *, is_error: bool) -> Any:
    """The item that gives the call its result. A hosted program gets an error in the form that the SDK gives it."""
    made = (_fields(item) for turn in reversed(conversation.turns) for item in turn.said)
    raw = next(each for each in made if each.get("type") == "function_call" and each.get("call_id") == call.id)
    if is_error:
        result = function_tool_error_output(raw, result, output_json_schema={})
    caller = {"caller": raw["caller"]} if raw.get("caller") else {}
    converted = ItemHelpers._convert_tool_output(result)
    return {"type": "function_call_output", "call_id": call.id, "output": converted, **caller}
