"""Reading one action, question or task, or waiting for it with a long poll."""

from typing import Annotated

from fastapi import Query, Response

from signoff.engine.operations import waits
from signoff.engine.queries import listing, read_access, task_state, token_scope
from signoff.model import states, times
from signoff.model.calls import TaskRef
from signoff.model.errors import SignoffError
from signoff.operations.declaration import ANYONE
from signoff.runtime.io import LOOPING
from signoff.server.api import paging, shapes
from signoff.server.api.routing import Asked, Routes, reply
from signoff.server.api.waiting import Wait, attending
from signoff.views.action import Action, Case
from signoff.views.cards import customer
from signoff.views.cards.card import card, case_card
from signoff.views.cards.sheet import as_data
from signoff.views.cards.target_list import UNUSUAL, TargetList
from signoff.views.question import Question
from signoff.views.reports import TaskState

routes = Routes("Actions")


@routes("GET /v1/actions/{action}", ANYONE, Action)
async def get_action(
    action: str,
    asked: Asked,
    wait: Wait = None,
    seen_state: Annotated[str | None, Query(description="With `wait`: the state that the caller saw last.")] = None,
    seen_question: Annotated[
        str | None, Query(description="With `seen_state`: the id of the newest of the `questions` that it saw.")
    ] = None,
    open_ended: Annotated[
        bool, Query(description="The caller has no deadline, so do not wait for a person to settle a doubt.")
    ] = False,
    for_model: Annotated[
        bool, Query(description="With `wait`: false if the model will not see this, so an identical call must get it.")
    ] = True,
) -> Response:
    """Read an action, or wait for its outcome.

    With no `wait`, this is the revision that is named, and nothing changes. With `wait`, it follows edits and
    runs the action once that is approved, as the worker would. It answers when the action ends or falls in doubt,
    or when an approver asks for evidence.
    """
    listing.Filters(state=seen_state).given()
    if wait is None:
        return await LOOPING.store(
            lambda: reply(asked.view(Action, read_access.action(asked.core, asked.caller, action)))
        )
    async with attending(asked, wait) as io:
        io.hands_over = for_model
        loaded, over = await waits.action(
            asked.core, io, asked.caller, action, io.timeout, seen_state, seen_question, patient=not open_ended
        )
        return await io.answer(Action, loaded, over=over)


@routes("GET /v1/actions/{action}/card", ANYONE, shapes.Card)
def get_card(action: str, asked: Asked, full: bool = False) -> Response:
    """Read an action as people do.

    Show this where a person decides: hidden characters are spelt out, and long values are cut unless `full`.
    An app gets only what is on its user's card.
    """
    loaded, now = read_access.action(asked.core, asked.caller, action), times.moment(asked.site.now())
    if asked.caller.kind == "app":
        return reply(as_data(customer.as_card(asked.view(Action, loaded), now, full=full)))
    if loaded.row.attention or loaded.row.state in states.IN_DOUBT:
        return reply(as_data(case_card(asked.view(Case, loaded.row), now=now, full=full)))
    return reply(as_data(card(asked.view(Action, loaded), now=now, full=full)))


@routes("GET /v1/actions/{action}/targets", ANYONE, shapes.page(shapes.ListedTarget))
def list_targets(
    action: str,
    asked: Asked,
    search: Annotated[str, Query(description="Words that each target must hold, in any letter case.")] = "",
    sort: Annotated[str, Query(description="`unusual`, `listed` or a field. `-amount` is largest first.")] = UNUSUAL,
    cursor: Annotated[int, Query(ge=0, description="The `next` of the page before.")] = 0,
    limit: paging.Limit = paging.USUAL,
) -> Response:
    """Search and sort an action's targets, as people read them.

    If its preview lists none, these are the entries of the longest list in its arguments.
    """
    listed = TargetList(asked.view(Action, read_access.action(asked.core, asked.caller, action)))
    found, end = listed.find(search, sort), cursor + limit
    rows, last = list(enumerate(found[cursor:end], cursor + 1)), str(end) if end < len(found) else None
    return paging.page(rows, last, lambda row: str(row[0]), lambda row: as_data(listed.entry(row[1])))


@routes("GET /v1/questions/{question}", ANYONE, Question, tags=["Questions"])
async def get_question(question: str, asked: Asked, wait: Wait = None) -> Response:
    """Read a question, or wait until it is no longer open."""
    if wait is None:
        row = await LOOPING.store(read_access.question, asked.core, asked.caller, question)
        return reply(asked.view(Question, row))
    async with attending(asked, wait) as io:
        row = await waits.question(asked.core, io, asked.caller, question, io.timeout)
        return await io.answer(Question, row, over=row.state != "open")


@routes("GET /v1/tasks/{task}", ANYONE, TaskState, tags=["Tasks"])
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
