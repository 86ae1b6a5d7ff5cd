"""The backend of a `Gate`: the engine in this process."""

from dataclasses import replace
from typing import Any

from signoff.engine import operations
from signoff.engine.decisions import answers
from signoff.engine.queries import snapshots, task_state
from signoff.engine.tasks import handler_replay
from signoff.engine.transaction.context import Core
from signoff.model.calls import TaskRef
from signoff.operations import Operations
from signoff.operations.declaration import Operation
from signoff.operations.steps import Backend
from signoff.runtime.io import IO
from signoff.views.action import Action
from signoff.views.caller import Caller
from signoff.views.question import Question
from signoff.views.reports import TaskState


class Embedded(Backend):
    """With no `caller`, it works for the code that holds the gate."""

    def __init__(self, core: Core, caller: Caller | None = None) -> None:
        self.core, self._caller = core, caller

    async def perform(self, io: IO, operation: Operation, arguments: dict[str, Any]) -> Any:
        return await operations.perform(self.core, io, self._caller, operation, arguments)

    async def state(self, io: IO, task: TaskRef, until: frozenset[str] | None, timeout: float | None) -> TaskState:
        if until is None:
            return snapshots.task_state(await io.store(task_state.read, self.core, task))
        return snapshots.task_state(await task_state.wait(self.core, io, task, until, timeout))

    def opened(self, task: TaskRef, *, stored: bool = False) -> TaskRef:
        if stored:
            row = task_state.read(self.core, task).task
            task = replace(TaskRef.of(row), vouched=bool(row.vouched) and task.vouched)
        return handler_replay.bound(task)


class LocalOperations(Operations):
    """The part of a `Gate` that decorated functions use, to ask at the terminal."""

    def __init__(self, core: Core) -> None:
        super().__init__(Embedded(core))
        self._core = core

    def _as(self, caller: Caller) -> Operations:
        """The operations as a signed-in person or a token's holder may perform them."""
        return Operations(Embedded(self._core, caller))

    def action(self, id: str) -> Action:
        return snapshots.action(self._core, self._core.load(id))

    def question(self, id: str) -> Question:
        return snapshots.question(self._core, answers.read(self._core, id))
