"""Recovery, break-glass, standing grants and freezes."""

from typing import Annotated

from fastapi import Query, Response

from signoff.engine.queries import queues, read_access, snapshots
from signoff.server.api import bodies, paging, shapes
from signoff.server.api.paging import Cursor, Limit
from signoff.server.api.routing import ANYONE, PERSON, Asked, Routes
from signoff.views.action import Action, Case
from signoff.views.administration import Freeze
from signoff.views.reports import Grant, Review

routes = Routes("Controls")


@routes("GET /v1/recovery", PERSON, shapes.page(Case))
def list_recovery(asked: Asked, cursor: Cursor = None, limit: Limit = paging.USUAL) -> Response:
    """List the actions whose outcome is in doubt, partial or contradicted."""
    with asked.core.db.read() as session:
        rows = filter(asked.sight(session).action, queues.in_recovery(session, asked.tenant))
        return paging.page_of(
            rows,
            cursor,
            limit,
            lambda row: row.id,
            lambda row: snapshots.case(asked.core, queues.history(session, row.id)),
            asked,
        )


@routes("GET /v1/actions/{action}/case", PERSON, Case)
def get_case(action: str, asked: Asked) -> Response:
    """Read an action with its attempts, what was found, and the advice."""
    read_access.action(asked.core, asked.caller, action)
    with asked.core.db.read() as session:
        history = queues.history(session, action)
    return asked.reply(snapshots.case(asked.core, history))


@routes("POST /v1/actions/{action}/resolve", PERSON, Action)
def resolve(action: str, body: bodies.Resolution, asked: Asked) -> Response:
    """Record what became of an action.

    An operator records any outcome but `failed`. That one unlocks a repeat, so it takes the plan's own quorum.
    """
    return asked.reply(asked.gate.resolve(action, by=asked.name, channel=asked.channel, **dict(body)))


@routes("POST /v1/actions/{action}/check-again", PERSON, Action)
def check_again(action: str, asked: Asked) -> Response:
    """Have the tool's reconciler ask the provider once more."""
    return asked.reply(asked.gate.check_again(action, by=asked.name))


@routes("POST /v1/actions/{action}/compensate", PERSON, Action)
def compensate(action: str, asked: Asked) -> Response:
    """Propose undoing what an action applied.

    The answer is a new action, under its own policy.
    """
    return asked.reply(asked.gate.compensate(action, by=asked.name))


@routes("POST /v1/actions/{action}/remainder", PERSON, Action)
def remainder(action: str, asked: Asked) -> Response:
    """Propose the items of a partial batch that were not applied."""
    return asked.reply(asked.gate.remainder(action, by=asked.name))


@routes("POST /v1/actions/{action}/break-glass", PERSON, Action)
def break_glass(action: str, body: bodies.BreakGlass, asked: Asked) -> Response:
    """Approve one plan alone, in an emergency.

    It raises an alert and opens a review.
    """
    return asked.reply(asked.gate.break_glass(action, by=asked.name, plan_hash=body.plan_hash, reason=body.reason))


@routes("GET /v1/reviews", PERSON, shapes.page(Review))
def list_reviews(
    asked: Asked,
    mine: Annotated[bool, Query(description="Only those that I may review.")] = False,
    cursor: Cursor = None,
    limit: Limit = paging.USUAL,
) -> Response:
    """List the uses of break-glass that are still to be reviewed."""
    found = queues.reviews(asked.core, asked.tenant, asked.name if mine else None)
    with asked.core.db.read() as session:
        sight = asked.sight(session)
        found = [(row, loaded) for row, loaded in found if sight.action(loaded.row)]
    return paging.page_of(
        found, cursor, limit, lambda each: each[0].action_id, lambda each: snapshots.review(asked.core, *each), asked
    )


@routes("POST /v1/actions/{action}/review", PERSON, Review)
def review(action: str, body: bodies.ReviewFinding, asked: Asked) -> Response:
    """Close the review of a use of break-glass."""
    return asked.reply(asked.gate.review(action, by=asked.name, finding=body.finding))


@routes("GET /v1/grants", ANYONE, shapes.page(Grant))
def list_grants(
    asked: Asked, task: str | None = None, tool: str | None = None, cursor: Cursor = None, limit: Limit = paging.USUAL
) -> Response:
    """List the standing grants that can still be used."""
    rows = queues.grants(asked.core, asked.tenant)
    rows = [row for row in rows if task in (None, row.task_id) and tool in (None, row.tool)]
    with asked.core.db.read() as session:
        rows = list(filter(asked.sight(session).grant, rows))
    return paging.page_of(rows, cursor, limit, lambda row: row.id, snapshots.grant)


@routes("POST /v1/grants/{grant}/revoke", PERSON, Grant)
def revoke_grant(grant: str, asked: Asked) -> Response:
    """Revoke a standing grant."""
    return asked.reply(asked.gate.revoke_grant(grant, by=asked.name))


@routes("GET /v1/freezes", PERSON, shapes.page(Freeze))
def list_freezes(asked: Asked, cursor: Cursor = None, limit: Limit = paging.USUAL) -> Response:
    """List the freezes in force."""
    asked.require_any(read_access.READERS, "the freezes")
    found = asked.gate.freezes(tenant=asked.tenant)
    return paging.page_of(found, cursor, limit, lambda each: f"{each.at.isoformat()} {each.agent!r} {each.tool!r}")


@routes("POST /v1/freezes", PERSON, Freeze)
def freeze(body: bodies.NewFreeze, asked: Asked) -> Response:
    """Set a freeze.

    It stops the tenant's writes or, if one is named, every call of an agent or to a tool.
    """
    return asked.reply(asked.gate.freeze(by=asked.name, tenant=asked.tenant, **dict(body)))


@routes("POST /v1/freezes/lift", PERSON, None, 204)
def unfreeze(body: bodies.FreezeScope, asked: Asked) -> Response:
    """Lift a freeze.

    Name it as it was set.
    """
    asked.gate.unfreeze(by=asked.name, tenant=asked.tenant, agent=body.agent, tool=body.tool)
    return Response(status_code=204)
