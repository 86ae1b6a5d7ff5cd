"""The client: the gate's methods, over HTTP."""

import time
from collections.abc import Iterator
from itertools import islice
from typing import Any, Self, TypeVar

from signoff.model import bounds, dates, times
from signoff.model.calls import TaskRef
from signoff.model.errors import SignoffError
from signoff.model.ownership import belongs_to_others
from signoff.model.short_text import clip
from signoff.operations import Operations
from signoff.operations.questions import AnyTask
from signoff.runtime import undo_copies
from signoff.runtime.io import BLOCKING, LOOPING, run
from signoff.runtime.undo import restore
from signoff.sdk.client.connection import Connection, path
from signoff.sdk.client.remote import Remote
from signoff.sdk.task import Task
from signoff.views import wire
from signoff.views.action import Action
from signoff.views.question import Question
from signoff.views.reports import TaskState

T = TypeVar("T")


class Client(Operations):
    """A served gate. It has the methods of `Gate` that need no tool, and gives out the same tasks and snapshots.

    The token says who is calling, and in which tenant. So `by` and `tenant` may be left out, and must be the
    token's own if given. With an app's token, `by` is the signed-in user whose own confirmation is relayed.
    It takes no `channel` and no `agent`: the server takes both from the token.

    `reconnect_for` is how long a request is tried again while the server is away. Too low, and a restart
    reaches the agent as an error; too high, and a wrong address is noticed late.
    """

    def __init__(self, url: str, token: str, *, reconnect_for: times.Duration = 60) -> None:
        self._remote = Remote(Connection(url, token, times.seconds(reconnect_for, zero=True)))
        super().__init__(self._remote)
        self.url = self._remote.connection.url

    def __repr__(self) -> str:
        return f"<Client of {self.url}>"

    @property
    def _me(self) -> dict[str, Any]:
        return run(self._remote.me(BLOCKING))

    @property
    def public_key(self) -> str:
        """The Ed25519 key, in hexadecimal, with which a service checks execution tokens."""
        return str(self._me["public_key"])

    def close(self) -> None:
        self._remote.connection.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await LOOPING.store(self.close)

    def _each(self, kind: type[T], where: str, tenant: str | None, by: str | None = None, **query: Any) -> Iterator[T]:
        run(self._remote.check_caller(BLOCKING, tenant, by))
        return (wire.load(kind, each, self._remote) for each in self._remote.each(where, **query))

    def schemas(self) -> list[dict[str, Any]]:
        """The `name`, `description` and `parameters` of each tool that this token may use."""
        return list(self._remote.each("/tools"))

    def task(self, id: str, actor: str | None = None, *, tenant: str | None = None, goal: str | None = None) -> Task:
        """Get a task, or start one for `actor`. A token that is made for one actor need not name them."""
        where = path("/tasks/{task}", bounds.name(id, "task's id"))
        run(self._remote.check_caller(BLOCKING, tenant, None))
        actor = self._me["for_actor"] if actor is None else bounds.name(actor, "actor")
        state = wire.load(TaskState, run(self._remote.get(BLOCKING, where, actor=actor)))
        goal = state.goal or (clip(str(goal), 2000) if goal else None)
        return Task(self._remote, TaskRef(state.tenant, id, state.actor, goal, parent_id=state.parent_id))

    def tasks(self, *, tenant: str | None = None, ended: bool = False, limit: int = 50) -> list[TaskState]:
        """The open tasks, or the ended ones. Newest first."""
        found = self._each(TaskState, "/tasks", tenant, ended=ended, limit=min(max(limit, 1), bounds.LARGEST_PAGE))
        return list(islice(found, max(limit, 0)))

    def action(self, id: str) -> Action:
        return wire.load(Action, run(self._remote.get(BLOCKING, path("/actions/{action}", id))), self._remote)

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
        """As `Gate.actions`, among those that this token may read."""
        task = task.id if isinstance(task, Task) else task
        query = bounds.names(state=state, tier=tier, tool=tool, task=task, actor=actor, agent=agent, by=by)
        query |= dates.span(since, until, time.time()).iso()
        query |= {"search": words} if (words := " ".join(str(search or "").split())) else {}
        run(self._remote.check_caller(BLOCKING, tenant, None))
        size = bounds.LARGEST_PAGE if limit is None else min(max(limit, 1), bounds.LARGEST_PAGE)
        found = islice(self._remote.each("/actions", limit=size, **query), limit and max(limit, 0))
        return [wire.load(Action, each, self._remote) for each in found][::-1]

    def inbox(self, by: str | None = None, *, tenant: str | None = None) -> list[Action]:
        """What this person can decide or resolve. With an app's token, what its user can confirm."""
        if self._me["kind"] != "app":
            return list(self._each(Action, "/inbox", tenant, by))
        if by is None:
            raise SignoffError("actor_required", "Say for which of the app's users: by.")
        waiting = self._each(Action, "/actions", tenant, actor=bounds.name(by, "actor"), state="awaiting_approval")
        return [each for each in waiting if each.confirmer and not belongs_to_others(each.preview, by)][::-1]

    def undo(self, id: str, *, by: str | None = None, force: bool = False) -> Action:
        """Restore the files that an action changed: here if this machine has the copy, and else on the server."""
        if not undo_copies.exists(bounds.name(id, "action's id")):
            return super().undo(id, by=by, force=force)
        self._report_undo(id, by=by, force=force)
        done = self._report_undo(id, by=by, force=force, restored=len(restore(id, force=force)))
        undo_copies.discard(id)
        return done

    def question(self, id: str) -> Question:
        return wire.load(Question, run(self._remote.get(BLOCKING, path("/questions/{question}", id))), self._remote)

    def questions(
        self, *, by: str | None = None, task: str | AnyTask | None = None, tenant: str | None = None
    ) -> list[Question]:
        """With an app's token, `by` names one of its users, and the result is what that user can answer."""
        if by is None or self._me["kind"] != "app":
            return super().questions(by=by, task=task, tenant=tenant)
        task = task if task is None or isinstance(task, str) else task.id
        found = self._list_questions(task=task, actor=bounds.name(by, "actor"), tenant=tenant)
        return [question for question in found if question.to is None and not question.done]
