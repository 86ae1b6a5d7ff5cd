"""Recorded conversations in OpenAI's chat format, one on each line."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from signoff.model import bounds, identifiers, origins
from signoff.model.calls import is_blank, read_json
from signoff.model.errors import SignoffError
from signoff.model.preview import Preview
from signoff.policy.backtest import Past, undescribed
from signoff.policy.facts import Facts

_ROLES = ("system", "developer", "user", "assistant", "tool", "function")


@dataclass
class Call:
    line: int
    #: Models reuse call ids, so the key is the call's place in its conversation.
    key: str
    id: str
    tool: str
    args: Any
    result: str | None = None
    #: What the user said since the call before.
    heard: list[str] = field(default_factory=list)


def read(path: Path) -> Iterator[list[Call]]:
    """The calls of each conversation. A fault is reported by its line's number."""

    def invalid(why: str) -> SignoffError:
        return SignoffError("invalid_recording", f"{path}, line {number}: {why}.")

    found = False
    try:
        with path.open("rb") as file:
            for number, line in enumerate(iter(lambda: file.readline(bounds.PREVIEW_BYTES + 1), b""), 1):
                try:
                    if len(line) > bounds.PREVIEW_BYTES:
                        raise ValueError("it is longer than the limit of 32 MiB")
                    if (text := line.decode("utf-8-sig")).strip():
                        found = True
                        yield _calls_in(json.loads(text), number)
                except UnicodeDecodeError:
                    raise invalid("this is not UTF-8. Save the file as UTF-8") from None
                except json.JSONDecodeError as error:
                    raise invalid(
                        f"not JSON ({error.msg}: column {error.colno}). Put one whole conversation on each line"
                    ) from None
                except (ValueError, RecursionError) as error:
                    raise invalid(str(error)) from None
    except OSError as error:
        raise SignoffError("invalid_recording", f"Cannot read {path}: {error.strerror}.") from None
    if not found:
        raise SignoffError("invalid_recording", f"{path} holds no conversation.")


def _calls_in(conversation: Any, line: int) -> list[Call]:
    messages = conversation.get("messages") if isinstance(conversation, dict) else conversation
    if not isinstance(messages, list):
        raise ValueError('a conversation is {"messages": [...]}, or a list of messages')
    calls: list[Call] = []
    turn: list[Call] = []
    heard: list[str] = []
    for place, message in enumerate(messages, 1):
        role = str(message.get("role")).strip().lower() if isinstance(message, dict) else None
        if role not in _ROLES:
            raise ValueError(f'message {place} needs a "role", one of {", ".join(_ROLES)}')
        if made := list(_calls_of(message, line, place)):
            turn = made
            calls += made
            made[0].heard, heard = heard, []
        elif role == "user":
            heard.append(_text_of(message.get("content")))
        elif role in ("tool", "function"):
            # A result answers the latest turn, whatever earlier turns used the same id.
            answers = message.get("tool_call_id") or message.get("name")
            call = next((call for call in turn if call.id == answers and call.result is None), None)
            if call is None:
                raise ValueError(f"message {place} answers {answers!r}, but no such call is waiting for a result")
            call.result = _text_of(message.get("content"))
    return calls


def _calls_of(message: dict[str, Any], line: int, place: int) -> Iterator[Call]:
    older_form = [{"function": message["function_call"]}] if message.get("function_call") else []
    entries = message.get("tool_calls") or older_form
    if not isinstance(entries, list):
        raise ValueError(f'"tool_calls" in message {place} must be a list')
    for index, entry in enumerate(entries):
        function = entry.get("function") if isinstance(entry, dict) else None
        if not isinstance(function, dict) or not re.fullmatch(r"[\w./-]{1,200}", str(function.get("name") or "")):
            raise ValueError(f"a tool call in message {place} has no usable function name")
        name = str(function["name"])
        yield Call(line, f"{place}.{index}", str(entry.get("id") or name), name, function.get("arguments"))


def _text_of(content: Any) -> str:
    if isinstance(content, list) and all(isinstance(part, dict) and "text" in part for part in content):
        return "".join(str(part["text"]) for part in content)
    return content if isinstance(content, str) else json.dumps(content)


#: For each key that a conversation has met: its origins, each with its tool.
Memory = defaultdict[str, dict[str, str | None]]


def _remember(met: Memory, keys: Mapping[str, str], tool: str | None) -> None:
    for key, origin in keys.items():
        met[key].setdefault(origin, tool)


def _traced(met: Memory, args: Mapping[str, Any]) -> set[str]:
    sought = map(identifiers.sought_as, origins.in_call(args))
    too_large = met[origins.ANY].get("content")
    return {origins.best((each for key in keys for each in met[key].items()), too_large).origin for keys in sought}


def to_backtest(path: Path, effects: Mapping[str, frozenset[str]]) -> Iterator[Past]:
    """`effects` are those of the tools that are known. Each conversation is a task, far in time from the others."""
    for conversation in read(path):
        met: Memory = defaultdict(dict)
        for call in conversation:
            _remember(met, dict.fromkeys(origins.keys_in(call.heard), "actor"), None)
            try:
                args = {} if is_blank(call.args) else read_json(call.args)  # A recording has no schemas.
            except SignoffError:  # The gate denies it under any policy.
                continue
            declared = effects.get(call.tool) or undescribed(args)
            facts = Facts(call.tool, declared, args, Preview(call.tool), False, "someone", "default")
            facts, echoed = replace(facts, traced=_traced(met, args)), origins.keys_in(args)
            brought = origins.in_result(call.result)
            _remember(met, {key: brought[key] for key in brought.keys() - echoed}, call.tool)
            yield Past(
                f"line {call.line}, call {call.key}",
                str(call.line),
                "",
                call.line * 1e9,
                facts,
                call.tool not in effects,
            )
