"""The calls in one conversation, with their results and the user's words.

Chat completions, Responses items, Anthropic's Messages and Claude Code's entries are told apart item by item.
"""

import json
import re
from collections import Counter, defaultdict, deque
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from signoff.model import calls

_ROLES = ("system", "developer", "user", "assistant", "tool", "function")
_TEXT = ("text", "input_text", "output_text")
#: Parts that hold no call, no result and no words of the user's.
_QUIET = (
    *("thinking", "redacted_thinking", "reasoning", "refusal"),
    *("image", "image_url", "input_image", "input_audio", "document", "file", "input_file"),
)
#: The Responses items for tools that the caller runs, and which member holds their arguments.
_BUILT_IN = {
    "shell_call": "action",
    "local_shell_call": "action",
    "computer_call": "action",
    "apply_patch_call": "operation",
}
_RESULTS = {f"{kind}_output" for kind in ("function_call", "custom_tool_call", *_BUILT_IN)}
#: Where other formats keep a message's calls.
_OTHER_CALLS = re.compile(r"parts|(tool|function)_?(calls?|invocations|uses?)", re.IGNORECASE)
#: Claude Code adds its own notes to the user's turns, each in a tag. Only these tags hold what the user typed.
_HOSTS_NOTE = re.compile(r"\s*<(?!command-|bash-input>)[a-z]+(?:[-_][a-z]+)+[ >]")


@dataclass
class Call:
    #: Its conversation's place in the file, from 1.
    conversation: int
    #: Models reuse call ids, so the key is the call's place in its conversation.
    key: str
    id: str
    tool: str
    args: Any
    #: The texts of its result. None if none was recorded.
    texts: list[str] | None = None
    #: Whether the recording marks the result as an error.
    is_error: bool = False
    #: Whether the result is a file's or a command's text, even if that is JSON.
    is_text: bool = False
    #: What the user said since the call before.
    heard: list[str] = field(default_factory=list)

    @property
    def result(self) -> str | None:
        return None if self.texts is None else "\n".join(self.texts)


class Conversation:
    """`add` raises `ValueError` for an item that is malformed. One of an unknown kind is counted in `skipped`."""

    def __init__(self, number: int, skipped: Counter[str], schemas: Mapping[str, Any]) -> None:
        self.calls: list[Call] = []
        #: How many messages and calls were understood.
        self.understood = 0
        self._number, self._skipped, self._schemas = number, skipped, dict(schemas)
        self._place = 0
        self._heard: list[str] = []
        #: By id, the calls without a result in the latest item that used the id.
        self._waiting: defaultdict[str, deque[tuple[int, Call]]] = defaultdict(deque)
        self._entries: set[str] = set()

    def declare(self, tools: Any) -> None:
        """The tools that a request lists."""
        for tool in tools if isinstance(tools, list) else []:
            if isinstance(tool, dict) and isinstance(own := tool.get("function", tool), dict):
                self._schemas.setdefault(str(own.get("name")), own.get("parameters") or own.get("input_schema"))

    def add(self, item: Any) -> None:
        self._place += 1
        kind = item.get("type") if isinstance(item, dict) else None
        if not isinstance(kind, str) or "role" in item:
            self._message(item)
        elif kind in ("user", "assistant") and isinstance(item.get("message"), dict):
            self._entry(item)
        elif isinstance(note := item.get("attachment"), dict) and note.get("type") == "queued_command":
            if note.get("commandMode", "prompt") == "prompt":  # It came while the agent worked.
                self._entry(item | note | {"message": {"role": "user", "content": note.get("prompt")}})
        else:
            self._part(item)

    def _entry(self, entry: dict[str, Any]) -> None:
        """Of Claude Code."""
        if isinstance(id := entry.get("uuid"), str):
            if id in self._entries:
                return self._skip("a repeated entry")
            self._entries.add(id)
        calls_before, heard_before = len(self.calls), len(self._heard)
        self._message(entry["message"])
        for call in self.calls[calls_before:]:
            call.is_text = not call.tool.startswith("mcp__")
        # A summary and a subagent's prompt have the user's role, but a model wrote them.
        marks = ("isMeta", "isSynthetic", "isCompactSummary", "isSidechain", "parent_tool_use_id")
        is_other = isinstance(origin := entry.get("origin"), dict) and origin.get("kind") != "human"
        said = [] if is_other or any(map(entry.get, marks)) else self._heard[heard_before:]
        self._heard[heard_before:] = [text for text in said if not _HOSTS_NOTE.match(text)]

    def _message(self, message: Any) -> None:
        role = str(message.get("role")).strip().lower() if isinstance(message, dict) else None
        if role not in _ROLES:
            raise ValueError(f'message {self._place} needs a "role", one of {", ".join(_ROLES)}')
        self.understood += 1
        content = message.get("content")
        if role in ("tool", "function"):
            answers = message.get("tool_call_id") or message.get("name")
            if not self._answer(answers, content):
                raise ValueError(f"message {self._place} answers {answers!r:.80}, but no such call awaits a result")
            return
        for part in content if isinstance(content, list) else [] if content is None else [content]:
            if (text := _text_in(part)) is None:
                self._part(part)
            elif role == "user":
                self._heard.append(text)
        older_form = [{"function": message["function_call"]}] if message.get("function_call") else []
        entries = message.get("tool_calls") or older_form
        if not isinstance(entries, list):
            raise ValueError(f'"tool_calls" in message {self._place} must be a list')
        for entry in entries:
            self._chat_call(entry if isinstance(entry, dict) else {})
        for name in message.keys() - {"tool_calls", "function_call"}:
            if message[name] and _OTHER_CALLS.fullmatch(name):
                self._skip(name)

    def _chat_call(self, entry: dict[str, Any]) -> None:
        if isinstance(custom := entry.get("custom"), dict):
            self._call(entry.get("id"), custom.get("name"), {"input": custom.get("input")})
        else:
            function = entry["function"] if isinstance(entry.get("function"), dict) else {}
            self._call(entry.get("id"), function.get("name"), function.get("arguments"))

    def _part(self, part: Any) -> None:
        """A Responses item, or a block of a message's content."""
        if not isinstance(part, dict) or not isinstance(kind := part.get("type"), str):
            return self._skip(next(iter(part), "{}") if isinstance(part, dict) else "content that is not text")
        id, name = part.get("tool_use_id") or part.get("call_id") or part.get("id"), part.get("name")
        if kind in ("tool_use", "mcp_tool_use"):
            self._call(id, name, part.get("input"))
        elif kind in ("function_call", "mcp_call"):
            self._call(id, calls.qualified(part.get("namespace"), name or ""), part.get("arguments"))
            if kind == "mcp_call" and (output := part.get("error") or part.get("output")) is not None:
                self._answer(id or name, output, is_error=bool(part.get("error")))
        elif kind == "custom_tool_call":
            self._call(id, name, {"input": part.get("input")})
        elif kind in _BUILT_IN:
            self._call(id, kind.removesuffix("_call"), part.get(_BUILT_IN[kind])).is_text = True
        elif kind in ("tool_result", "mcp_tool_result", *_RESULTS):
            # The call may be in a response that the provider stored, or in an earlier session.
            if not self._answer(id, part.get("output", part.get("content")), is_error=part.get("is_error") is True):
                self._skip("a result without its call")
        elif kind not in _QUIET:
            self._skip(kind)

    def _call(self, id: Any, name: Any, args: Any) -> Call:
        if not re.fullmatch(r"[\w./:-]{1,200}", name := str(name or "")):
            raise ValueError(f"a tool call in message {self._place} has no usable function name")
        schema = self._schemas.get(name)
        if calls.is_blank(args) and (not isinstance(schema, Mapping) or calls.takes_nothing(schema)):
            args = {}
        call = Call(self._number, str(len(self.calls) + 1), str(id or name), name, args, heard=self._heard)
        self.calls.append(call)
        self.understood, self._heard = self.understood + 1, []
        waiting = self._waiting[call.id]
        if waiting and waiting[0][0] != self._place:
            waiting.clear()
        waiting.append((self._place, call))
        return call

    def _answer(self, id: Any, content: Any, *, is_error: bool = False) -> bool:
        """False if no such call waits."""
        if not (waiting := self._waiting.get(str(id))):
            return False
        _, call = waiting.popleft()
        call.texts, call.is_error = _texts_of(content), is_error
        return True

    def _skip(self, what: str) -> None:
        self._skipped[what[:60]] += 1


def _text_in(part: Any) -> str | None:
    if isinstance(part, dict) and part.get("type", "text") in _TEXT:
        part = part.get("text")
    return part if isinstance(part, str) else None


def _texts_of(result: Any) -> list[str]:
    """A result is text, a list of parts, or any JSON value."""
    if isinstance(result, list) and all(isinstance(part, dict) for part in result):
        texts = [_text_in(part) for part in result if part.get("type") not in _QUIET]
        if result and None not in texts:
            return list(filter(None, texts))
    return [] if result is None else [result if isinstance(result, str) else json.dumps(result, ensure_ascii=False)]
