"""The `Backend` of a `Gate`: the engine in this process."""

from __future__ import annotations

from signoff.engine.decisions import answers, grants, hand_back, retry_and_undo
from signoff.engine.execution import hosted, propose, run_and_wait
from signoff.engine.planning import questions
from signoff.engine.queries import snapshots, task_state
from signoff.engine.tasks import resume_handlers, takeover
from signoff.engine.transaction.context import Core
from signoff.model.asking import Asking
from signoff.model.calls import Checkpoint, Hold, TaskRef
from signoff.model.hosting import Hosting, Outcome
from signoff.model.records import TaskRow
from signoff.runtime.io import IO
from signoff.views.action import Action
from signoff.views.question import Question
from signoff.views.reports import Forecast, Grant, TaskState, Turn


class Embedded:
    def __init__(self, core: Core) -> None:
        self.core = core

    async def call(self, io: IO, call: propose.Call) -> Action:
        return snapshots.action(self.core, await propose.propose(self.core, io, call))

    async def hosted_call(self, io: IO, call: propose.Call, hosting: Hosting) -> Turn:
        turn = await hosted.call(self.core, io, call, hosting)
        action = snapshots.action(self.core, turn.loaded) if turn.loaded else None
        return Turn(action, turn.read, turn.run, turn.report_within, turn.observed)

    async def report(self, io: IO, task: TaskRef, run: str, outcome: Outcome) -> Action:
        loaded = await io.store(hosted.report, self.core, task, run, outcome, hands_over=io.hands_over)
        return snapshots.action(self.core, loaded)

    async def check(self, io: IO, call: propose.Call) -> Forecast:
        return snapshots.forecast(await propose.forecast(self.core, io, call))

    async def retry(self, io: IO, task: TaskRef, action_id: str) -> Action:
        loaded = await retry_and_undo.retry(self.core, io, task, action_id)
        return snapshots.action(self.core, await run_and_wait.hand_over(self.core, io, loaded))

    async def ask(
        self,
        io: IO,
        task: TaskRef,
        asking: Asking,
        key: str | None,
        within: float | None,
        checkpoint: Checkpoint | None,
        request_id: str | None = None,
    ) -> Question:
        return snapshots.question(
            self.core, await io.store(questions.ask, self.core, task, asking, key, within, checkpoint, request_id)
        )

    async def supply_evidence(self, io: IO, task: TaskRef, question_id: str, text: str) -> Question:
        return snapshots.question(
            self.core, await io.store(answers.supply_evidence, self.core, task, question_id, text)
        )

    async def checkpoint(self, io: IO, task: TaskRef, checkpoint: Checkpoint, paused: bool) -> None:
        await io.store(resume_handlers.checkpoint, self.core, task, checkpoint, paused=paused)

    async def child(self, io: IO, parent: TaskRef, child: TaskRef) -> TaskRef:
        return TaskRef.of(await io.store(takeover.start_child, self.core, parent, child))

    async def state(self, io: IO, task: TaskRef, until: frozenset[str] | None, timeout: float | None) -> TaskState:
        if until is None:
            return snapshots.task_state(await io.store(task_state.read, self.core, task))
        return snapshots.task_state(await task_state.wait(self.core, io, task, until, timeout))

    async def _as_left(self, io: IO, task: TaskRow) -> TaskState:
        """The task as a change left it, whatever has happened to it since."""
        return snapshots.task_state(await io.store(task_state.around, self.core, task))

    async def end(self, io: IO, task: TaskRef, cause: str, reason: str | None, by: str | None) -> TaskState:
        return await self._as_left(io, await io.store(takeover.end, self.core, task, cause, reason, by))

    async def take_over(self, io: IO, task: TaskRef, by: str, ttl: float) -> TaskState:
        return await self._as_left(io, await io.store(takeover.take_over, self.core, task, by, ttl))

    async def renew(self, io: IO, task: TaskRef, hold: Hold, ttl: float) -> TaskState:
        return await self._as_left(io, await io.store(takeover.renew, self.core, task, hold, ttl))

    async def note(self, io: IO, task: TaskRef, hold: Hold, text: str) -> None:
        await io.store(takeover.note, self.core, task, hold, text)

    async def hand_back(self, io: IO, task: TaskRef, by: str | Hold, note: str | None) -> TaskState:
        return await self._as_left(io, await hand_back.hand_back(self.core, io, task, by, note))

    async def grant(self, io: IO, task: TaskRef, by: str, tool: str, when: str, lasting: float, uses: int) -> Grant:
        return snapshots.grant(await io.store(grants.give, self.core, task, by, tool, when, lasting, uses))
