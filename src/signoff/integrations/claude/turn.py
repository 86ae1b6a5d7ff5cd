"""The model's turn that a call in Claude Code belongs to. Only the session's transcript says that.

Claude Code runs a turn's writes one after another, and goes on after one that was denied or failed. It writes the
transcript a moment late. That is waited for only after such a call, since otherwise the turn makes no difference.
"""

import json
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from signoff.integrations.claude.outcomes import Event, transcripts
from signoff.model.hosting import Place

#: How much of a transcript's end is read.
_TAIL_BYTES = 2**20
#: Seconds between looks for an entry that has not been written yet.
_PAUSES = (0.03, 0.03, 0.05, 0.1, 0.2, 0.4)


@dataclass
class _Message:
    id: str
    calls: list[str] = field(default_factory=list)
    #: Those of its calls that have a result which is no error.
    worked: set[str] = field(default_factory=set)


def place(event: Event) -> Place | None:
    """None for the first call of a turn, and where the turn is not known."""
    use, message = event["tool_use_id"], _last_message(event)
    if message and use not in message.calls and not message.worked.issuperset(message.calls):
        message = written(event)
    if not message or use not in message.calls[1:]:
        return None
    number = message.calls.index(use)
    return Place(message.id, number, earlier=message.calls[:number])


def written(event: Event) -> _Message | None:
    """Wait a moment for the transcript to have this call, so that the turn's next call finds it there."""
    for pause in _PAUSES if any(path.exists() for path in transcripts(event)) else ():
        if (message := _last_message(event)) and event["tool_use_id"] in message.calls:
            return message
        time.sleep(pause)
    return None


def _last_message(event: Event) -> _Message | None:
    """The model's last message that has calls. Each of its blocks is an entry of its own."""
    paths, found, worked = transcripts(event), None, set[str]()
    for line in _from_the_end(paths[-1]) if paths else ():
        if b'"tool_use' not in line:
            continue
        with suppress(ValueError, LookupError, TypeError, AttributeError):  # The format is Claude Code's own.
            message = json.loads(line)["message"]
            blocks = message["content"]
            results = (each for each in blocks if each["type"] == "tool_result")
            worked |= {each["tool_use_id"] for each in results if not each.get("is_error")}
            if calls := [str(each["id"]) for each in blocks if each["type"] == "tool_use"]:
                if (found := found or _Message(str(message["id"]), worked=worked)).id != message["id"]:
                    break
                found.calls[:0] = calls
    return found


def _from_the_end(path: Path) -> Iterator[bytes]:
    with suppress(OSError), path.open("rb") as file:
        file.seek(max(file.seek(0, 2) - _TAIL_BYTES, 0))
        yield from reversed(file.read().splitlines())
