"""A task: one piece of an agent's work, done for one actor."""

from __future__ import annotations

from contextvars import ContextVar
from typing import Protocol, Self

from signoff.action import Action
from signoff.engine.core import TaskRef
from signoff.engine.draft import RawArgs
from signoff.engine.io import BLOCKING, IO, LOOPING, run
from signoff.engine.propose import Call


class Backend(Protocol):
    """Where a task's calls go."""

    async def call(self, io: IO, call: Call) -> Action: ...

    async def retry(self, io: IO, task: TaskRef, action_id: str) -> Action: ...


_entered: ContextVar[tuple[Task, ...]] = ContextVar("signoff_tasks", default=())


def ambient(backend: Backend) -> Task | None:
    """The innermost `with task:` that belongs to this gate."""
    return next((task for task in reversed(_entered.get()) if task._backend is backend), None)


class Task:
    """Inside `with task:`, calling a decorated function makes a call in this task."""

    def __init__(self, backend: Backend, ref: TaskRef) -> None:
        self._backend = backend
        self._ref = ref
        self.id = ref.id
        self.tenant = ref.tenant
        self.actor = ref.actor
        self.goal = ref.goal

    def __repr__(self) -> str:
        return f"<Task {self.id} for {self.actor}>"

    def __enter__(self) -> Self:
        _entered.set((*_entered.get(), self))
        return self

    def __exit__(self, *_: object) -> None:
        _entered.set(_entered.get()[:-1])

    def call(
        self,
        tool: str,
        args: RawArgs,
        *,
        key: str | None = None,
        note: str | None = None,
        tool_call_id: str | None = None,
        trace_id: str | None = None,
    ) -> Action:
        """Propose a call, and run it if nobody has to be asked. It never waits for a person.

        `args` is a mapping, or the model's JSON text. The same `key` again returns the same action at
        its newest revision, first running it if it is approved. With no key, an identical call is the
        same call until its outcome has been returned once. `note` is the model's own remark.
        """
        return run(self._backend.call(BLOCKING, Call(self._ref, tool, args, key, note, tool_call_id, trace_id)))

    async def call_async(
        self,
        tool: str,
        args: RawArgs,
        *,
        key: str | None = None,
        note: str | None = None,
        tool_call_id: str | None = None,
        trace_id: str | None = None,
    ) -> Action:
        return await self._backend.call(LOOPING, Call(self._ref, tool, args, key, note, tool_call_id, trace_id))

    def retry(self, id: str) -> Action:
        """Request again what expired, went stale, failed or lost its approval; or the rest of a partial batch.

        The new plan is linked to the old one, takes over its key, and needs an approval of its own.
        """
        return run(self._backend.retry(BLOCKING, self._ref, id))

    async def retry_async(self, id: str) -> Action:
        return await self._backend.retry(LOOPING, self._ref, id)
