"""The lists that can be long, and so are filtered and paged by the database."""

from typing import Annotated

from fastapi import Query, Response

from signoff.engine.queries import installation, listing, queues, read_access, visible
from signoff.model import dates
from signoff.model.records import ActionRow
from signoff.model.short_text import storable
from signoff.operations.declaration import ANYONE, PERSON
from signoff.server.api import paging, shapes
from signoff.server.api.paging import Cursor, Limit
from signoff.server.api.routing import Asked, Context, Routes
from signoff.views.action import Action
from signoff.views.reports import TaskState

routes = Routes("Actions")

Search = Annotated[str | None, Query(description="Words that must all be found: an order id, an amount, a reason.")]
By = Annotated[str | None, Query(description="Someone who decided it.")]
Since = Annotated[str | None, Query(description="Proposed from then on: a date, a time, or `7d` for seven days ago.")]
Until = Annotated[str | None, Query(description="Proposed up to then. A date includes its whole day.")]
Zone = Annotated[str, Query(description="The time zone of a `since` or `until` that has no offset.")]
#: Starts the cursors of the inbox's first part, the outcomes to settle.
_TROUBLE = "settle:"


def _page(asked: Context, rows: list[ActionRow], last: str | None, marked: frozenset[str] = frozenset()) -> Response:
    def cursor(row: ActionRow) -> str:
        return f"{_TROUBLE}{row.id}" if row.id in marked else row.id

    return paging.page(
        rows, last, cursor, lambda row: asked.view(Action, read_access.action(asked.core, asked.caller, row.id))
    )


@routes("GET /v1/actions", ANYONE, shapes.page(Action))
def list_actions(
    asked: Asked,
    state: str | None = None,
    tier: str | None = None,
    tool: str | None = None,
    task: str | None = None,
    actor: str | None = None,
    agent: str | None = None,
    by: By = None,
    search: Search = None,
    since: Since = None,
    until: Until = None,
    zone: Zone = "UTC",
    cursor: Cursor = None,
    limit: Limit = paging.USUAL,
) -> Response:
    """List actions, newest first."""
    span = dates.span(since, until, installation.now(asked.core), dates.zone_named(zone))
    filters = listing.Filters(state, tier, tool, task, actor, search, agent, by, span)
    found = visible.actions(asked.core, asked.caller, filters, after=cursor, size=limit)
    return _page(asked, found.rows, found.next)


@routes("GET /v1/inbox", PERSON, shapes.page(Action))
def inbox(asked: Asked, cursor: Cursor = None, limit: Limit = paging.USUAL) -> Response:
    """List what I can decide or resolve.

    Outcomes to settle come first, then plans by tier, risk and deadline.
    """
    rows: list[ActionRow] = []
    if not cursor or cursor.startswith(_TROUBLE):
        after, cursor = (cursor or "").removeprefix(_TROUBLE), None
        rows = queues.to_settle(asked.core, asked.tenant, asked.name, limit, storable(after))
    marked = frozenset(row.id for row in rows)
    if len(rows) == limit:
        return _page(asked, rows, f"{_TROUBLE}{rows[-1].id}", marked)
    room = limit - len(rows)
    found = listing.waiting_for(asked.core, asked.tenant, asked.name, listing.Filters(), after=cursor, size=room)
    return _page(asked, rows + found.rows, found.next, marked)


@routes("GET /v1/tasks", ANYONE, shapes.page(TaskState), tags=["Tasks"])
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
