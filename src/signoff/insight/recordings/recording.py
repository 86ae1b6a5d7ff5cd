"""Which parts of a file are one conversation."""

from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from signoff.insight.recordings import values
from signoff.insight.recordings.conversation import Call, Conversation
from signoff.model.errors import SignoffError

#: The members of a request, a response or a log's record that lead to messages, in the order in which they were sent.
_HOLDERS = ("request", "body", "params", "messages", "input", "items", "data", "response", "choices", "output")
_FORMATS = "OpenAI's chat completions and Responses items, Anthropic's Messages, and Claude Code's transcripts"


class Recording:
    """Iterating gives the calls of each conversation. `schemas` are those of the tools that are known."""

    def __init__(self, path: Path, schemas: Mapping[str, Any] | None = None) -> None:
        self._path, self._schemas = path, schemas or {}
        #: How many parts of each kind were not used.
        self.skipped: Counter[str] = Counter()

    def note(self) -> str | None:
        if not self.skipped:
            return None
        most = self.skipped.most_common(20)
        kinds = [f"{kind if kind.isprintable() else ascii(kind)} ({count:,})" for kind, count in most]
        return f"Skipped in {self._path}: {', '.join(kinds)}{', and more' if len(self.skipped) > len(most) else ''}."

    def __iter__(self) -> Iterator[list[Call]]:
        self.skipped.clear()
        understood = calls = 0
        for conversation in self._conversations():
            understood, calls = understood + conversation.understood, calls + len(conversation.calls)
            if conversation.understood:
                yield conversation.calls
        if not calls and (self.skipped or not understood):
            lacks = f"{self._path} holds no {'tool call' if understood else 'conversation'} that Signoff can read."
            why = filter(None, [lacks, self.note(), f"It reads {_FORMATS}."])
            raise SignoffError("invalid_recording", " ".join(why))

    def _conversations(self) -> Iterator[Conversation]:
        """A message by itself continues the one before, and so does a response that names the one before."""
        current, count = Conversation(0, self.skipped, {}), 0
        thread: tuple[str, Any] | None = None
        for line, place, value in self._records():
            is_whole = _is_whole(value)
            if is_whole:
                continues = thread is not None and thread == ("response", _member(value, "previous_response_id"))
                thread = ("response", id) if (id := _member(value, "id")) else None
            else:
                session = isinstance(value, dict) and (value.get("sessionId") or value.get("session_id"))
                continues = thread is not None and thread[0] == "session" and (not session or session == thread[1])
                thread = thread if continues else ("session", session)
            if not continues:
                yield current
                current = Conversation(count := count + 1, self.skipped, self._schemas)
            try:
                if not is_whole and not (isinstance(value, dict) and value.keys() & {"role", "type"}):
                    raise ValueError('a conversation is {"messages": [...]}, or a list of messages')
                current.declare(_member(value, "tools"))
                for item in _items(value) if is_whole else [value]:
                    current.add(item)
            except (ValueError, RecursionError) as error:
                raise values.invalid(self._path, line, f"{place}{error}") from None
        yield current

    def _records(self) -> Iterator[tuple[int, str, Any]]:
        """Each conversation or lone message, with its line and its place in an array."""
        for line, value in values.read(self._path):
            if isinstance(value, list) and any(map(_is_whole, value)):
                yield from ((line, f"in element {place}, ", each) for place, each in enumerate(value, 1))
            else:
                yield line, "", value


def _is_whole(value: Any) -> bool:
    """Whether it holds messages, and is not one."""
    if not isinstance(value, dict):
        return isinstance(value, list)
    if isinstance(value.get("messages"), list):
        return True
    return not value.keys() & {"role", "type"} and any(isinstance(value.get(name), list | dict) for name in _HOLDERS)


def _member(value: Any, name: str) -> Any:
    """Of a record's request or response, or else of the record."""
    holders = [value.get("request"), value.get("response"), value] if isinstance(value, dict) else []
    return next((each[name] for each in holders if isinstance(each, dict) and each.get(name)), None)


def _items(value: Any) -> Iterator[Any]:
    if isinstance(value, list):
        yield from value
        return
    # Beside `messages`, a name such as `data` may hold anything.
    for name in ("messages", "response", "choices") if isinstance(value.get("messages"), list) else _HOLDERS:
        held = value.get(name)
        if name == "input" and isinstance(held, str):
            yield {"role": "user", "content": held}
        elif name == "choices" and isinstance(held, list):
            # The other choices are alternatives to the first.
            yield from (each.get("message") if isinstance(each, dict) else each for each in held[:1])
        elif isinstance(held, dict) and "role" in held:
            yield held
        elif isinstance(held, list | dict):
            yield from _items(held)
