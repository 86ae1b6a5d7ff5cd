"""The tasks, and one task's timeline with its takeover and hand-back."""

import secrets
from typing import Any

from fastapi import Response

from signoff.engine.queries import allowed_steps, installation, listing, live, read_access, snapshots, visible
from signoff.model import bounds
from signoff.model.bounds import not_found
from signoff.model.errors import SignoffError
from signoff.model.links import task_url
from signoff.model.records import TaskRow
from signoff.server.pages.inbox import forms
from signoff.server.pages.visit import SHOWN, Pages, ThisVisit, Visit
from signoff.tools.tool import Tool
from signoff.views.cards import timeline
from signoff.views.cards.question import STATUSES
from signoff.views.cards.sheet import Sheet

router = Pages()

_EVENTS = bounds.LARGEST_PAGE


@router.page("/tasks")
def tasks_page(visit: ThisVisit, search: str = "", ended: str = "", after: str = "") -> Response:
    core, me, search = visit.core, visit.caller, search.strip()
    found, next_page = visible.tasks(core, me, listing.Filters(search=search), ended=bool(ended), after=after)
    held = [] if search or ended else visible.held_tasks(core, me)
    first = {picture.task.id for picture in held[:SHOWN]}
    rest = [picture for picture in found if picture.task.id not in first]
    return visit.page(
        "tasks",
        held=[] if after else held[:SHOWN],
        rest=rest,
        search=search,
        ended=bool(ended),
        next_page=next_page,
        statuses=STATUSES,
    )


def _id(visit: Visit, id: str) -> str:
    """See `task_url` for the ids that travel in the query."""
    return visit.request.query_params.get("id", id)


@router.page("/tasks/{id:path}")
def task_page(visit: ThisVisit, id: str) -> Response:
    core, asked = visit.core, visit.request.query_params
    picture, parent, children = visible.task(core, visit.caller, _id(visit, id))
    task, may = picture.task, allowed_steps.on_task(core, picture.task, visit.by)
    if "tool" in asked and "call" in may:
        tool = _tool(visit, asked["tool"])
        return _call_page(visit, task, tool, forms.Form(tool.schema))
    sheet = Sheet(full="full" in asked)
    state, story = snapshots.task_state(picture), _story(visit, task, asked.get("before", ""), sheet)
    tools = sorted(installation.describe(visit.core).tools)
    in_flight, waiting_on = set(state.in_flight), set(state.waiting_on)
    return visit.page(
        "task",
        task=task,
        state=state,
        status_words=STATUSES[state.status],
        pause=timeline.PAUSES.get(state.cause or ""),
        sheet=sheet,
        may=may,
        in_flight=[row for row in picture.actions + picture.below if row.id in in_flight],
        pending=[row for row in picture.actions if row.id in waiting_on or row.state == "outcome_unknown"],
        questions=[row for row in picture.questions if row.id in waiting_on],
        parent=parent,
        children=children,
        tools=tools,
        grantable=allowed_steps.grantable(core, task, visit.by, sorted({*tools, *story.pop("used")})),
        watch=live.of_task(task),
        **story,
    )


def _call_page(visit: Visit, task: TaskRow, tool: Tool, form: forms.Form) -> Response:
    """The key is the form's own, so a second click is the same call."""
    visit.address = task_url(task.id, tool=tool.name)
    return visit.page("call", task=task, tool=tool, fields=form.fields, key=secrets.token_hex(12))


def _story(visit: Visit, task: TaskRow, before: str, sheet: Sheet) -> dict[str, Any]:
    """One page of the timeline, newest first. `before` is an event's number."""
    end = task.chain_length + 1
    end = min(int(before), end) if before.isdecimal() and len(before) < 10 else end
    since = max(end - _EVENTS, 1)
    events, actions = visible.timeline(visit.core, visit.caller, task.id, since, max(end - since, 0))
    return {
        "entries": list(timeline.entries(events, actions, sheet))[::-1],
        "earlier": since if since > 1 else None,
        "latest": end > task.chain_length,
        "used": {row.tool for row in actions.values() if row.tier == "L2"},
    }


def _tool(visit: Visit, name: str) -> Tool:
    if (tool := installation.describe(visit.core).tools.get(name)) is None:
        raise not_found("tool", name)
    return tool


@router.post("/tasks/{id:path}")
def on_task(visit: ThisVisit, id: str) -> Response:
    row, by, text = read_access.task(visit.core, visit.caller, _id(visit, id)), visit.by, visit.text
    task = visit.task(row.id)

    def call() -> Response | str:
        lease, tool = task.lease(by=by), _tool(visit, text("tool"))
        form = forms.Form(tool.schema)
        try:
            action = lease.call(tool.name, form.read(visit.posted), key=text("key"))
            if action.code == "invalid_arguments" and action._detail:
                raise SignoffError(action.code, action._detail)
        except SignoffError as error:
            visit.problem = error
            return _call_page(visit, row, tool, form)
        return f"/actions/{action.id}"

    def grant() -> str:
        task.grant(text("tool"), by=by, when=text("when"), lasting=text("lasting"), uses=visit.number("uses"))
        return "/admin/grants"

    steps = {
        "take_over": lambda: task.take_over(by=by, ttl=text("ttl")),
        "renew": lambda: task.lease(by=by).renew(text("ttl")),
        "note": lambda: task.lease(by=by).note(text("text")),
        "call": call,
        "hand_back": lambda: task.lease(by=by).hand_back(text("note")),
        "resume": lambda: task.resume(by=by, note=text("note")),
        "close": lambda: task.close(by=by),
        "cancel": lambda: task.cancel(text("reason"), by=by),
        "grant": grant,
    }
    return visit.take(steps, task_url(row.id), lambda: task_page(visit, id))
