"""The gate: tools, tasks and background work. Its other methods are declared in `signoff.operations`."""

import copy
import logging
import os
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any, Self, TypeVar, Unpack, overload

from signoff.engine.decisions import policies as policy_change
from signoff.engine.maintenance import worker
from signoff.engine.planning import active_policy, asking_tools
from signoff.engine.queries import listing, queues, snapshots, task_state
from signoff.engine.transaction.context import Core
from signoff.engine.transaction.policy_binding import Own
from signoff.model import bounds, dates, sequence_tool, times
from signoff.model.calls import TaskRef
from signoff.model.errors import SignoffError
from signoff.model.names import DEFAULT_TENANT
from signoff.notify import channels  # noqa: F401  # Registers the use cases of `gate.channels`.
from signoff.notify.courier import Courier
from signoff.policy import file as policy_file
from signoff.runtime.io import BLOCKING, LOOPING, run
from signoff.sdk import confirm
from signoff.sdk.embedded import LocalOperations
from signoff.sdk.function import GatedFunction
from signoff.sdk.task import Task
from signoff.store.database import Clock, Database
from signoff.tools.function import FunctionTool
from signoff.tools.tool import Options, Tool
from signoff.views.action import Action
from signoff.views.reports import TaskState

log = logging.getLogger("signoff")

R = TypeVar("R")
Handler = TypeVar("Handler", bound=Callable[[Task, Any], object])
ToolT = TypeVar("ToolT", bound=Tool)


class Gate(LocalOperations):
    """Stands between an agent and its tools, in this process.

    `db` is a path, or a `sqlite://` or `postgresql://` URL; else `SIGNOFF_DB`; else `signoff.db`.
    `policy` is a path or a mapping. It binds this program's calls.
    docs/reference/policy.md says when it binds others.
    `actor` is the person for whom decorated functions are called outside any task.
    `executor_timeout` is how long without a heartbeat before an executor counts as lost. Too low, and a
    stalled process puts its calls in doubt; too high, and a crash is noticed late.
    `clock` is for tests; see `signoff.testing`.
    """

    def __init__(
        self,
        db: str | os.PathLike[str] | None = None,
        *,
        policy: str | os.PathLike[str] | Mapping[str, Any] | None = None,
        actor: str | None = None,
        executor_timeout: times.Duration = 30,
        clock: Clock | None = None,
    ) -> None:
        self._actor = None if actor is None else bounds.name(actor, "actor")
        own = None if policy is None else Own.read(policy)
        blank = own.source if own and own.source.blank else None
        self._unchecked = own = None if blank else own
        timeout, database = times.seconds(executor_timeout), Database(db, clock)
        try:
            super().__init__(Core(database, timeout, own))
            if blank:
                active_policy.refuse_if_any_is_active(self._core, blank)
        except BaseException:
            database.close()
            raise
        self._action = partial(snapshots.action, self._core)
        policy_change.install(self._core)

    @property
    def public_key(self) -> str:
        """The Ed25519 key, in hexadecimal, with which a service checks execution tokens."""
        return self._core.keys.public_key

    def close(self) -> None:
        self._core.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await LOOPING.store(self.close)

    # Tools

    @overload
    def tool(
        self,
        fn: Callable[..., R],
        *,
        effects: Iterable[str] | str = (),
        name: str | None = None,
        **options: Unpack[Options],
    ) -> GatedFunction[R]: ...

    @overload
    def tool(
        self, *, effects: Iterable[str] | str = (), name: str | None = None, **options: Unpack[Options]
    ) -> Callable[[Callable[..., R]], GatedFunction[R]]: ...

    def tool(
        self,
        fn: Callable[..., R] | None = None,
        *,
        effects: Iterable[str] | str = (),
        name: str | None = None,
        **options: Unpack[Options],
    ) -> Any:
        """Put a function, sync or async, behind the gate. Its schema comes from its annotations."""

        def declare(fn: Callable[..., R]) -> GatedFunction[R]:
            gated = GatedFunction(self, self._standing_task, FunctionTool(fn, name, effects, options), fn)
            self.add(gated.tool)
            return gated

        return declare if fn is None else declare(fn)

    def add(self, tool: ToolT) -> ToolT:
        self._core.tools.add(tool)
        return tool

    def add_asking_tools(self, *, escalate_to: str = "supervisor") -> None:
        """Give the model two more tools, `ask_person` and `escalate`. Each waits, and returns the answer."""
        for tool in asking_tools.build(self._core, bounds.name(escalate_to, "role")):
            self.add(tool)

    def add_sequence_tool(self) -> None:
        """Add `propose_sequence` to `schemas`, for a loop of your own. Its steps may name any of the gate's tools."""
        self._core.tools.offers_sequences = True

    def schemas(self) -> list[dict[str, Any]]:
        """Each tool's `name`, `description` and `parameters` (a JSON Schema), for a model."""
        return [
            {"name": tool.name, "description": tool.description, "parameters": copy.deepcopy(tool.schema)}
            for tool in self._core.tools
        ] + [sequence_tool.schema()] * self._core.tools.has_sequence_tool

    def _check_policy(self) -> None:
        """Tools are declared after the gate is opened, so their names can be checked only at first use."""
        if self._unchecked and (names := self._core.tools.names()):
            unchecked, self._unchecked = self._unchecked, None
            for problem in policy_file.unmatched_tools(unchecked.policy, unchecked.source, names):
                log.warning("%s", problem)

    # Tasks

    def task(
        self,
        id: str,
        actor: str | None = None,
        *,
        tenant: str = DEFAULT_TENANT,
        goal: str | None = None,
        agent: str | None = None,
    ) -> Task:
        """Get a task, or start one for `actor`. It is stored with its first call."""
        self._check_policy()
        return Task(self._backend, self._core.opened.open(tenant, id, actor, goal, agent, self._actor))

    def on_resume(self, name: str) -> Callable[[Handler], Handler]:
        """Register `handler(task, checkpoint)`, sync or async, for tasks that name it in `resume=`.

        A worker calls it when the task's waits have ended, and again after a crash. So it must give each
        step a key: a finished step then returns its stored result.
        """
        bounds.name(name, "handler's name")

        def register(handler: Handler) -> Handler:
            def enter(ref: TaskRef, data: Any) -> None:
                with Task(self._backend, ref) as task:
                    run(BLOCKING.call(partial(handler, task, data), is_async=False))

            if self._core.handlers.setdefault(name, enter) is not enter:
                raise SignoffError("invalid_handler", f"There is a resume handler named {name} already.")
            return handler

        return register

    def tasks(self, *, tenant: str = DEFAULT_TENANT, ended: bool = False, limit: int = 50) -> list[TaskState]:
        """The open tasks, or the ended ones. Newest first."""
        return list(map(snapshots.task_state, task_state.recent(self._core, tenant, ended, limit)))

    def _standing_task(self) -> Task:
        if self._actor is None:
            raise SignoffError(
                "no_task",
                "This call belongs to no task, so it was not made. Make it inside `with gate.task(id, actor=...):`, "
                "or open the gate with Gate(actor=...).",
            )
        return self.task(task_state.own_id(self._core, DEFAULT_TENANT, self._actor, "standing:"), self._actor)

    # Reading

    def actions(
        self,
        *,
        task: str | Task | None = None,
        state: str | None = None,
        tier: str | None = None,
        tool: str | None = None,
        actor: str | None = None,
        agent: str | None = None,
        by: str | None = None,
        search: str | None = None,
        since: dates.When | None = None,
        until: dates.When | None = None,
        limit: int | None = None,
        tenant: str | None = None,
    ) -> list[Action]:
        """Those that match every filter, oldest first. With `limit`, the newest so many.

        `by` is someone who decided it. A date with no zone is in this machine's, and `until` includes its day.
        """
        if isinstance(task, Task):
            tenant, task = task.tenant, task.id
        named = bounds.names(state=state, tier=tier, tool=tool, task_id=task, actor=actor, agent=agent, by=by)
        filters = listing.Filters(**named, search=search, span=dates.span(since, until, self._core.db.now()))
        return list(map(self._action, queues.actions(self._core, tenant, filters, limit and max(limit, 0))))

    def inbox(self, by: str, *, tenant: str | None = None) -> list[Action]:
        """What this person can decide or resolve, most urgent first."""
        return list(map(self._action, queues.inbox(self._core, by, tenant)))

    def confirm(self, id: str) -> Action:
        """Show the card on the terminal and ask, as a decorated function does. A yes is the actor's, and runs it.

        With no terminal, or where the actor's own yes is not enough, the action is returned as it stands.
        """
        return run(confirm.ask_actor(self, BLOCKING, self.action(id)))

    # Background work

    def tick(self) -> None:
        """One whole pass: timers and lost executors, approved actions, reconciliation, resume handlers, notices."""
        self._check_policy()
        active_policy.at_work(self._core)
        worker.tick(self._core)
        Courier(self._core).tick()

    def worker(self, *, threads: int = 16) -> worker.Worker:
        """`with gate.worker():` does the same in the background, woken by events.

        In an async program, `async with` keeps async tools and handlers on the program's own loop.
        """
        self._check_policy()
        active_policy.at_work(self._core)
        return worker.Worker(self._core, threads, Courier(self._core))
