"""Listing tasks, reading one, and waiting for its control to change."""

from typing import Annotated

from fastapi import Query, Response

from signoff.engine.queries import listing, task_state, token_scope, visible
from signoff.model import states
from signoff.model.calls import TaskRef
from signoff.model.errors import SignoffError
from signoff.operations.declaration import ANYONE
from signoff.runtime.io import LOOPING
from signoff.server.api import paging, shapes
from signoff.server.api.paging import Cursor, Limit
from signoff.server.api.routing import Asked, Routes, reply
from signoff.server.api.waiting import Wait, attending
from signoff.views.reports import TaskState

routes = Routes("Tasks")


@routes("GET /v1/tasks", ANYONE, shapes.page(TaskState))
def list_tasks(
    asked: Asked,
    actor: str | None = None,
    agent: str | None = None,
    search: str | None = None,
    ended: Annotated[bool, Query(description="The tasks that have ended, in place of the open ones.")] = False,
    cursor: Cursor = None,
    limit: Limit = paging.USUAL,
) -> Response:
    """List tasks, newest first."""
    filters = listing.Filters(actor=actor, search=search, agent=agent)
    seen, last = visible.tasks(asked.core, asked.caller, filters, ended=ended, after=cursor, size=limit)
    return paging.page(seen, last, lambda each: each.task.id, lambda each: asked.view(TaskState, each))


@routes("GET /v1/tasks/{task}", ANYONE, TaskState)
async def get_task(
    task: str,
    asked: Asked,
    actor: Annotated[str | None, Query(description="Lets a task be read before its first step.")] = None,
    wait: Wait = None,
    until: Annotated[str, Query(description="With `wait`: values of `control`, with commas between.")] = "closed",
) -> Response:
    """Read a task, or wait for its control to change."""
    if not (controls := frozenset(until.split(","))) <= states.CONTROL.keys():
        raise SignoffError("invalid_state", f"`until` names some of: {', '.join(states.CONTROL)}.")

    def find() -> TaskRef:
        token_scope.require_sight(asked.core, asked.caller, task)
        return token_scope.task(asked.core, asked.caller, task, actor, starting=actor is not None)

    ref = await LOOPING.store(find)
    if wait is None:
        return reply(asked.view(TaskState, await LOOPING.store(task_state.read, asked.core, ref)))
    async with attending(asked, wait) as io:
        seen = await task_state.wait(asked.core, io, ref, controls, io.timeout)
        await io.store(token_scope.require_sight, asked.core, asked.caller, task)
        return await io.answer(TaskState, seen, over=seen.task.control in controls)
