"""The backend of a `Gate`: the engine in this process."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from signoff.engine import operations
from signoff.engine.decisions import answers
from signoff.engine.queries import snapshots, task_state
from signoff.engine.tasks import handler_replay
from signoff.engine.transaction.context import Core
from signoff.model import bounds
from signoff.model.calls import TaskRef
from signoff.model.names import DEFAULT_TENANT
from signoff.operations import Operations
from signoff.operations.declaration import Operation
from signoff.operations.steps import Backend, Viewer
from signoff.runtime.io import IO
from signoff.views.action import Action
from signoff.views.caller import Caller
from signoff.views.customer import CustomerCard, CustomerUpdates
from signoff.views.question import Question
from signoff.views.reports import TaskState

if TYPE_CHECKING:
    from signoff.engine.queries.customer_cards import Customer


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

    # These import their use cases late, since the locales are slow to load and most programs need none.

    def _customer(self, viewer: Viewer) -> "Customer":
        from signoff.engine.queries.customer_cards import Customer

        tenant = DEFAULT_TENANT if viewer.tenant is None else bounds.name(viewer.tenant, "tenant")
        caller = self._caller or Caller(tenant, "", trusted=True)
        return Customer.of(caller, viewer.actor, viewer.language, zone=viewer.zone, task=viewer.task)

    async def customer_card(self, io: IO, viewer: Viewer, id: str, *, full: bool) -> CustomerCard:
        from signoff.engine.queries.customer_cards import one

        return await io.store(one, self.core, self._customer(viewer), id, full=full)

    async def customer_cards(
        self, io: IO, viewer: Viewer, cursor: str | None, size: int, *, open: bool
    ) -> tuple[list[CustomerCard], str | None]:
        from signoff.engine.queries.customer_cards import page

        return await io.store(page, self.core, self._customer(viewer), open=open, cursor=cursor, size=size)

    async def customer_updates(
        self, io: IO, viewer: Viewer, cursor: str | None, timeout: float | None
    ) -> CustomerUpdates:
        from signoff.engine.queries.customer_updates import wait

        return await wait(self.core, io, self._customer(viewer), cursor, timeout)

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
