"""Reading actions, waiting for them, and deciding them."""

from dataclasses import fields, is_dataclass, replace
from typing import Annotated, Any

from fastapi import Query, Response

from signoff.engine.execution import run_and_wait
from signoff.engine.queries import listing, queues, read_access, snapshots, token_scope, visible
from signoff.model import states, times
from signoff.model.bounds import not_found
from signoff.model.phrase import Phrase
from signoff.model.records import ActionRow
from signoff.model.short_text import storable
from signoff.runtime.io import LOOPING
from signoff.sdk.embedded import Embedded
from signoff.server.api import bodies, paging, shapes
from signoff.server.api.paging import Cursor, Limit
from signoff.server.api.routing import AGENT, ANYONE, PERSON, PERSON_OR_APP, Asked, Context, Routes, shown
from signoff.server.api.waiting import Wait, attending
from signoff.views.action import Action
from signoff.views.cards.card import card, case_card
from signoff.views.question import Question

routes = Routes("Actions")

Search = Annotated[str | None, Query(description="Found in the summary, tool, task, actor or id.")]
#: Starts the cursors of the inbox's first part, the outcomes to settle.
_TROUBLE = "settle:"


def _page(asked: Context, rows: list[ActionRow], last: str | None, marked: frozenset[str] = frozenset()) -> Response:
    def cursor(row: ActionRow) -> str:
        return f"{_TROUBLE}{row.id}" if row.id in marked else row.id

    return paging.page(rows, last, cursor, lambda row: asked.gate.action(row.id), asked)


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
    core = asked.core
    listing.Filters(state=seen_state).given()
    loaded = await LOOPING.store(read_access.action, core, asked.caller, action)
    if wait is None:
        return await LOOPING.store(lambda: asked.reply(snapshots.action(core, loaded)))
    seen = replace(loaded.row, state=seen_state, question_id=seen_question) if seen_state else loaded.row
    async with attending(asked, wait) as io:
        io.hands_over = token_scope.proposed(asked.caller, seen)
        loaded, over = await run_and_wait.wait_at_most(core, io, seen, io.timeout, patient=not open_ended)
        return await io.answer(await io.store(snapshots.action, core, loaded), over=over)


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
    core, loaded = asked.core, read_access.action(asked.core, asked.caller, action)
    now = times.moment(core.db.now())
    if loaded.row.attention or loaded.row.state in states.IN_DOUBT:
        with core.db.read() as session:
            history = queues.history(session, action)
        return asked.reply(_words(case_card(shown(snapshots.case(core, history), asked), now=now, full=full)))
    return asked.reply(_words(card(shown(snapshots.action(core, loaded), asked), now=now, full=full)))


@routes("POST /v1/actions/{action}/retry", AGENT, Action)
async def retry(action: str, body: bodies.OwnStep, asked: Asked) -> Response:
    """Ask again for what expired, went stale, failed or lost its approval.

    The new plan is linked to the old one, takes over its key, and needs an approval of its own.
    """
    row = asked.about
    assert isinstance(row, ActionRow)
    if body.task_id not in (None, row.task_id):
        raise not_found("action in this task named", action)
    ref = await LOOPING.store(token_scope.task, asked.core, asked.caller, row.task_id)
    await LOOPING.store(token_scope.require_tools, asked.core, asked.caller, ref, row.tool)
    await LOOPING.store(read_access.action, asked.core, asked.caller, action)
    async with attending(asked) as io:
        return await io.store(asked.reply, await Embedded(asked.core).retry(io, ref, action))


@routes("POST /v1/actions/{action}/approve", PERSON_OR_APP, Action)
def approve(action: str, body: bodies.Approval, asked: Asked) -> Response:
    """Approve a plan.

    The vote is for the plan with this hash and no other. Like every decision, it does not run the tool.
    """
    return asked.reply(
        asked.gate.approve(action, by=asked.by(body.actor), plan_hash=body.plan_hash, channel=asked.channel)
    )


@routes("POST /v1/actions/{action}/reject", PERSON_OR_APP, Action)
def reject(action: str, body: bodies.Rejection, asked: Asked) -> Response:
    """Reject a plan."""
    by = asked.by(body.actor)
    return asked.reply(
        asked.gate.reject(action, by=by, reason=body.reason, plan_hash=body.plan_hash, channel=asked.channel)
    )


@routes("POST /v1/actions/{action}/revoke", PERSON_OR_APP, Action)
def revoke(action: str, body: bodies.Revocation, asked: Asked) -> Response:
    """Take back an unused approval.

    Before the quorum, this takes back one's vote or one's own request.
    """
    return asked.reply(asked.gate.revoke(action, by=asked.by(body.actor), reason=body.reason))


@routes("POST /v1/actions/{action}/edit", PERSON, Action)
def edit(action: str, body: bodies.Edit, asked: Asked) -> Response:
    """Change the arguments.

    They replace all of the old ones, except secrets left out. The answer is the new revision, with no votes.
    """
    return asked.reply(asked.gate.edit(action, by=asked.name, args=body.args, plan_hash=body.plan_hash))


@routes("POST /v1/actions/{action}/lift-rejection", PERSON, Action)
def lift_rejection(action: str, asked: Asked) -> Response:
    """Let a rejected call be proposed again."""
    return asked.reply(asked.gate.lift_rejection(action, by=asked.name))


@routes("POST /v1/actions/{action}/request-evidence", PERSON, Question)
def request_evidence(action: str, body: bodies.EvidenceRequest, asked: Asked) -> Response:
    """Ask for more, without rejecting."""
    return asked.reply(asked.gate.request_evidence(action, by=asked.name, text=body.text))
