"""The queries behind lists: filtered, searched, and read a page at a time."""

from operator import attrgetter
from typing import Any

import sqlalchemy as sa
from sqlalchemy import bindparam as p

from signoff.model import records as r
from signoff.model.names import fold
from signoff.store import tables as t
from signoff.store.queries import listed
from signoff.store.statements import Query, cache, distinct

a, e, v = t.actions.c, t.events.c, t.votes.c

_INBOX_ORDER = ("inbox_rank", "expires_at", "id")
inbox_order = attrgetter(*_INBOX_ORDER)


def params(given: dict[str, str]) -> dict[str, str]:
    if "actor" in given:
        given = given | {"actor": fold(given["actor"])}
    if "search" not in given:
        return given
    literal = given["search"].replace("!", "!!").replace("%", "!%").replace("_", "!_")
    return given | {"search": f"%{literal}%"}


def _filtered(*names: str) -> sa.Select[Any]:
    rows = sa.select(t.actions).where(a.tenant == p("tenant"))
    for name in names:
        if name == "actor":
            rows = rows.where(a.actor_folded == p("actor"))
        else:
            rows = rows.where(a.id < p("before") if name == "before" else a[name] == p(name))
    return rows.limit(p("size", type_=sa.Integer))


@cache
def history(*names: str) -> Query[r.ActionRow]:
    rows = _filtered(*names).where(sa.text(t.HISTORY), listed(by_state="state" in names))
    return Query(r.ActionRow, rows.order_by(a.id.desc()))


_WAITS = a.state == sa.literal_column("'awaiting_approval'")
AUDIENCES = distinct(a.audience, a.tenant == p("tenant"), _WAITS)


def place(last: r.ActionRow | None) -> dict[str, Any]:
    """The parameters with which `waiting` goes on after this row, or starts."""
    values = inbox_order(last) if last and last.inbox_rank is not None else (-1e9, 0.0, "")
    return {f"last_{name}": value for name, value in zip(_INBOX_ORDER, values, strict=True)}


@cache
def waiting(column: str, *names: str) -> Query[r.ActionRow]:
    """One audience's or one confirmer's requests, in the inbox's order, without those on which `by` has voted."""
    order = [a[name] for name in _INBOX_ORDER]
    later = sa.tuple_(*order) > sa.tuple_(*(p(f"last_{each.name}", type_=each.type) for each in order))
    # As a subquery for each row, which the planner cannot turn into a join with every vote there is.
    spellings = sa.select(t.people.c.id).where(t.people.c.folded == p("by"), t.people.c.tenant == p("tenant"))
    votes = sa.select(sa.func.count()).where(
        v.action_id == a.id, v.subject == sa.literal_column("'plan'"), v.person.in_(spellings)
    )
    undecided = (_WAITS, a.expires_at > p("now"), votes.scalar_subquery() == sa.literal_column("0"))
    return Query(r.ActionRow, _filtered(*names).where(a[column] == p("whose"), later, *undecided).order_by(*order))


@cache
def tasks(*names: str, ended: bool, continued: bool) -> Query[r.TaskRow]:
    """Newest first. The row with no id heads the administration's chain, and is no task."""
    k, size = t.tasks.c, p("size", type_=sa.Integer)
    closed = k.control == sa.literal_column("'closed'")
    rows = sa.select(t.tasks).where(
        k.tenant == p("tenant"), k.id != sa.literal_column("''"), closed if ended else ~closed
    )
    if "actor" in names:
        rows = rows.where(k.actor_folded == p("actor"))
    if "agent" in names:
        rows = rows.where(sa.func.lower(k.agent) == p("agent"))
    if "search" in names:
        rows = rows.where(sa.or_(*(column.ilike(p("search"), escape="!") for column in (k.id, k.goal, k.actor))))
    if continued:
        rows = rows.where(sa.tuple_(k.created_at, k.id) < sa.tuple_(p("last_at"), p("last_id")))
    return Query(r.TaskRow, rows.order_by(k.created_at.desc(), k.id.desc()).limit(size))


_PLACE = (e.at, e.task_id, e.seq)
#: Where a tenant's events are, in the order of their times.
PLACES: Query[tuple[float, str, int]] = Query(
    lambda *place: place,
    sa.select(*_PLACE)
    .where(e.tenant == p("tenant"), sa.text(t.FEED), sa.tuple_(*_PLACE) > sa.tuple_(p("at"), p("task_id"), p("seq")))
    .order_by(*_PLACE)
    .limit(p("size", type_=sa.Integer)),
)
