"""Listing actions, reading one, and waiting for it."""

from dataclasses import fields, is_dataclass
from typing import Annotated, Any

from fastapi import Query, Response

from signoff.engine.operations import waits
from signoff.engine.queries import listing, queues, read_access, visible
from signoff.model import states, times
from signoff.model.phrase import Phrase
from signoff.model.records import ActionRow
from signoff.model.short_text import storable
from signoff.operations.declaration import ANYONE, PERSON
from signoff.runtime.io import LOOPING
from signoff.server.api import paging, shapes
from signoff.server.api.paging import Cursor, Limit
from signoff.server.api.routing import Asked, Context, Routes, reply
from signoff.server.api.waiting import Wait, attending
from signoff.views.action import Action, Case
from signoff.views.cards.card import card, case_card

routes = Routes("Actions")

Search = Annotated[str | None, Query(description="Found in the summary, tool, task, actor or id.")]
#: Starts the cursors of the inbox's first part, the outcomes to settle.
_TROUBLE = "settle:"


def _page(asked: Context, rows: list[ActionRow], last: str | None, marked: frozenset[str] = frozenset()) -> Response:
    def cursor(row: ActionRow) -> str:
        return f"{_TROUBLE}{row.id}" if row.id in marked else row.id

    return paging.page(rows, last, cursor, lambda row: _action(asked, row.id))


@routes("GET /v1/actions", ANYONE, shapes.page(Action))
def list_actions(
    asked: Asked,
    state: str | None = None,
    tier: str | None = None,
    tool: str | None = None,
    task: str | None = None,
    actor: str | None = None,
    agent: str | None = None,
    search: Search = None,
    cursor: Cursor = None,
    limit: Limit = paging.USUAL,
) -> Response:
    """List actions, newest first."""
    filters = listing.Filters(state, tier, tool, task, actor, search, agent)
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
) -> Response:
    """Read an action, or wait for its outcome.

    With no `wait`, this is the revision that is named, and nothing changes. With `wait`, it follows edits and
    runs the action once that is approved, as the worker would. It answers when the action ends or falls in doubt,
    or when an approver asks for evidence.
    """
    listing.Filters(state=seen_state).given()
    if wait is None:
        return await LOOPING.store(lambda: reply(_action(asked, action)))
    async with attending(asked, wait) as io:
        loaded, over = await waits.action(
            asked.core, io, asked.caller, action, io.timeout, seen_state, seen_question, patient=not open_ended
        )
        return await io.answer(Action, loaded, over=over)


def _action(asked: Context, id: str) -> Action:
    found: Action = asked.view(Action, read_access.action(asked.core, asked.caller, id))
    return found


def _words(part: Any) -> Any:
    if isinstance(part, Phrase):
        return str(part)
    if isinstance(part, tuple):
        return list(map(_words, part))
    return {field.name: _words(getattr(part, field.name)) for field in fields(part)} if is_dataclass(part) else part


@routes("GET /v1/actions/{action}/card", ANYONE, shapes.Card)
def get_card(action: str, asked: Asked, full: bool = False) -> Response:
    """Read an action as people do.

    Show this where a person decides: hidden characters are spelt out, and long values are cut unless `full`.
    """
    loaded, now = read_access.action(asked.core, asked.caller, action), times.moment(asked.site.now())
    if loaded.row.attention or loaded.row.state in states.IN_DOUBT:
        return reply(_words(case_card(asked.view(Case, loaded.row), now=now, full=full)))
    return reply(_words(card(asked.view(Action, loaded), now=now, full=full)))
