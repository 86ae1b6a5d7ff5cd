"""Where a task's calls go: to the engine in this process, or to a server."""

from __future__ import annotations

from typing import Protocol

from signoff.model.asking import Asking
from signoff.model.calls import Call, Checkpoint, Hold, TaskRef
from signoff.model.hosting import Hosting, Outcome
from signoff.runtime.io import IO
from signoff.views.action import Action
from signoff.views.question import Question
from signoff.views.reports import Forecast, Grant, TaskState, Turn


class Backend(Protocol):
    """Each method is written once, and runs blocking or on a loop as `io` has it."""

    async def call(self, io: IO, call: Call) -> Action: ...

    async def hosted_call(self, io: IO, call: Call, hosting: Hosting) -> Turn: ...

    async def report(self, io: IO, task: TaskRef, run: str, outcome: Outcome) -> Action: ...

    async def check(self, io: IO, call: Call) -> Forecast: ...

    async def retry(self, io: IO, task: TaskRef, action_id: str) -> Action: ...

    async def ask(
        self,
        io: IO,
        task: TaskRef,
        asking: Asking,
        key: str | None,
        within: float | None,
        checkpoint: Checkpoint | None,
    ) -> Question: ...

    async def supply_evidence(self, io: IO, task: TaskRef, question_id: str, text: str) -> Question: ...

    async def checkpoint(self, io: IO, task: TaskRef, checkpoint: Checkpoint, paused: bool) -> None: ...

    async def child(self, io: IO, parent: TaskRef, child: TaskRef) -> TaskRef: ...

    async def state(self, io: IO, task: TaskRef, until: frozenset[str] | None, timeout: float | None) -> TaskState:
        """With `until`, wait for the task's control to be one of those."""

    async def end(self, io: IO, task: TaskRef, cause: str, reason: str | None, by: str | None) -> TaskState: ...

    async def take_over(self, io: IO, task: TaskRef, by: str, ttl: float) -> TaskState: ...

    async def renew(self, io: IO, task: TaskRef, hold: Hold, ttl: float) -> TaskState: ...

    async def note(self, io: IO, task: TaskRef, hold: Hold, text: str) -> None: ...

    async def hand_back(self, io: IO, task: TaskRef, by: str | Hold, note: str | None) -> TaskState: ...

    async def grant(self, io: IO, task: TaskRef, by: str, tool: str, when: str, lasting: float, uses: int) -> Grant: ...
