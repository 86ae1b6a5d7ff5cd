"""The queries behind lists: filtered, searched, and read a page at a time."""

from typing import Any

import sqlalchemy as sa
from sqlalchemy import bindparam as p

from signoff.model import records as r
from signoff.store import tables as t
from signoff.store.statements import Query, cache

a, e, v = t.actions.c, t.events.c, t.votes.c

#: The columns that order the inbox. The first two count downwards.
URGENCY = ("tier", "risk", "expires_at", "id")


def params(given: dict[str, str]) -> dict[str, str]:
    if "search" not in given:
        return given
    literal = given["search"].replace("!", "!!").replace("%", "!%").replace("_", "!_")
    return given | {"search": f"%{literal}%"}


def _filtered(*names: str) -> sa.Select[Any]:
    rows = sa.select(t.actions).where(a.tenant == p("tenant"))
    for name in names:
        if name == "search":
            columns = (a.summary, a.gist, a.tool, a.task_id, a.actor, a.id)
            rows = rows.where(sa.or_(*(column.ilike(p("search"), escape="!") for column in columns)))
        else:
            rows = rows.where(a.id < p("before") if name == "before" else a[name] == p(name))
    return rows.limit(p("size", type_=sa.Integer))


@cache
def history(*names: str) -> Query[r.ActionRow]:
    return Query(r.ActionRow, _filtered(*names).where(sa.text(t.HISTORY)).order_by(a.id.desc()))


@cache
def waiting(*names: str, continued: bool) -> Query[r.ActionRow]:
    voted = sa.exists().where(v.action_id == a.id, v.subject == sa.literal_column("'plan'"), v.person == p("by"))
    rows = _filtered(*names).where(a.state == sa.literal_column("'awaiting_approval'"), a.expires_at > p("now"), ~voted)
    if continued:
        later: sa.ColumnElement[bool] = sa.false()
        for index, name in reversed(list(enumerate(URGENCY))):
            column = a[name]
            last: sa.BindParameter[Any] = p(f"last_{name}")
            later = sa.or_(column < last if index < 2 else column > last, sa.and_(column == last, later))
        rows = rows.where(later)
    return Query(r.ActionRow, rows.order_by(a.tier.desc(), a.risk.desc(), a.expires_at, a.id))


@cache
def tasks(*names: str, ended: bool, continued: bool) -> Query[r.TaskRow]:
    """Newest first. The row with no id heads the administration's chain, and is no task."""
    k, size = t.tasks.c, p("size", type_=sa.Integer)
    closed = k.control == sa.literal_column("'closed'")
    rows = sa.select(t.tasks).where(
        k.tenant == p("tenant"), k.id != sa.literal_column("''"), closed if ended else ~closed
    )
    if "actor" in names:
        rows = rows.where(k.actor == p("actor"))
    if "search" in names:
        rows = rows.where(sa.or_(*(column.ilike(p("search"), escape="!") for column in (k.id, k.goal, k.actor))))
    if continued:
        rows = rows.where(sa.tuple_(k.created_at, k.id) < sa.tuple_(p("last_at"), p("last_id")))
    return Query(r.TaskRow, rows.order_by(k.created_at.desc(), k.id.desc()).limit(size))


TIMELINE = Query(
    r.Event,
    sa.select(t.events)
    .where(e.tenant == p("tenant"), e.task_id == p("task_id"), e.seq >= p("since"))
    .order_by(e.seq)
    .limit(p("size", type_=sa.Integer)),
)

_PLACE = (e.at, e.task_id, e.seq)
#: Where a tenant's events are, in the order of their times.
PLACES: Query[tuple[float, str, int]] = Query(
    lambda *place: place,
    sa.select(*_PLACE)
    .where(e.tenant == p("tenant"), sa.text(t.FEED), sa.tuple_(*_PLACE) > sa.tuple_(p("at"), p("task_id"), p("seq")))
    .order_by(*_PLACE)
    .limit(p("size", type_=sa.Integer)),
)
