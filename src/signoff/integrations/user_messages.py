"""Pass the user's messages on to a task, each once."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from signoff.model.origins import MOST_HEARD
from signoff.runtime.io import IO
from signoff.runtime.recent import Recent
from signoff.sdk.task import Task


def texts(content: Any) -> Iterator[str]:
    """Of a message's content: text, or a list of parts. An attached file is not the user's own words."""
    for part in content if isinstance(content, list | tuple) else [content]:
        if isinstance(part, Mapping) and part.get("type") in ("text", "input_text"):
            part = part.get("text")
        if isinstance(part, str):
            yield from (part[start : start + MOST_HEARD] for start in range(0, len(part), MOST_HEARD))


class Relay:
    """A framework gives the whole conversation with every call. After a restart, all of it is sent again."""

    def __init__(self) -> None:
        self._sent: Recent[tuple[str, str], set[int]] = Recent(1024)

    async def pass_on(self, io: IO, task: Task, contents: Iterable[Any]) -> None:
        self._sent.put((task.tenant, task.id), sent := self._sent.get((task.tenant, task.id), set()))
        times_said = Counter[str]()  # A second "yes" is a new message.
        for text in (text for content in contents for text in texts(content)):
            times_said[text] += 1
            if (mark := hash((text, times_said[text]))) not in sent:
                await task._heard(io, text)
                sent.add(mark)
