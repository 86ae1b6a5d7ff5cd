"""Every query that is more than a look-up by key."""

from collections.abc import Iterable
from typing import Any

import sqlalchemy as sa
from sqlalchemy import bindparam as p

from signoff.model import records as r
from signoff.store import tables as t
from signoff.store.statements import Query, cache, first, locking, nothing

a = t.actions.c


def _among(column: Any, *words: str) -> sa.ColumnElement[bool]:
    """Constants go into the SQL itself, or the planner could not match them to a partial index."""
    literals: list[sa.ColumnElement[str]] = [sa.literal_column(f"'{word}'") for word in words]
    found: sa.ColumnElement[bool] = column == literals[0] if len(words) == 1 else column.in_(literals)
    return found


def _where(table: sa.Table, *names: str) -> sa.Select[Any]:
    return sa.select(table).where(*(table.c[name] == p(name) for name in names))


def _setting(name: str) -> Any:
    return sa.select(t.settings.c.value).where(_among(t.settings.c.name, name)).scalar_subquery()


# Actions

_ACTION = len(t.actions.c)


def _with_plan(*row: Any) -> tuple[r.ActionRow, r.PlanRow]:
    return r.ActionRow(*row[:_ACTION]), r.PlanRow(*row[_ACTION:])


_ACTIONS = sa.select(t.actions, t.plans).join(t.plans, t.plans.c.action_id == a.id)
_IN_TASK = (a.tenant == p("tenant"), a.task_id == p("task_id"))

_TASK_OF = sa.select(a.tenant, a.task_id).where(a.id == p("action_id"))

LOCK_TASK_OF = locking(r.TaskRow, sa.select(t.tasks).where(sa.tuple_(t.tasks.c.tenant, t.tasks.c.id).in_(_TASK_OF)))
ACTION = Query(_with_plan, _ACTIONS.where(a.id == p("id")))
ACTION_BY_KEY = Query(_with_plan, _ACTIONS.where(*_IN_TASK, a.live_key == p("key")))
ACTION_IDS: Query[str] = Query(
    first, sa.select(a.id).where(a.id >= p("low"), a.id <= p("high")).order_by(a.id).limit(2)
)
VOTES = Query(r.VoteRow, _where(t.votes, "action_id").order_by(t.votes.c.at, t.votes.c.person))
DROP_VOTE = Query(nothing, sa.delete(t.votes).where(*(column == p(column.name) for column in t.votes.primary_key)))
ATTEMPTS = Query(r.AttemptRow, _where(t.attempts, "action_id").order_by(t.attempts.c.item, t.attempts.c.number))
ATTEMPTS_AT_ITEM = Query(r.AttemptRow, _where(t.attempts, "action_id", "item").order_by(t.attempts.c.number))
ITEMS = Query(r.ItemRow, _where(t.items, "action_id").order_by(t.items.c.item))
TWINS = Query(r.ActionRow, _where(t.actions, "effect_key").order_by(a.id.desc()).limit(10))
REJECTED_TWIN = Query(
    r.ActionRow,
    _where(t.actions, "effect_key")
    .where(*_IN_TASK, _among(a.state, "rejected"), _among(a.code, "rejected"), a.ended_at > p("since"))
    .order_by(a.id.desc())
    .limit(1),
)
AMENDMENTS = Query(r.ActionRow, _where(t.actions, "tenant", "task_id", "amends_id").order_by(a.id))
OPEN_IN_TASK = Query(r.ActionRow, sa.select(t.actions).where(*_IN_TASK, a.ended_at.is_(None)))
WAITING = Query(
    r.ActionRow,
    _where(t.actions, "tenant").where(_among(a.state, "awaiting_approval"), a.expires_at > p("now")),
)
NEEDING_ATTENTION = Query(r.ActionRow, _where(t.actions, "tenant").where(a.attention.is_not(None)).order_by(a.id))
BEING_RECONCILED = Query(
    r.ActionRow, _where(t.actions, "tenant").where(a.ended_at.is_(None), _among(a.state, "outcome_unknown"))
)

PAGE = 200
READY = Query(
    r.ActionRow,
    sa.select(t.actions).where(_among(a.state, "planning", "approved"), a.id > p("after")).order_by(a.id).limit(PAGE),
)
DUE = Query(
    r.ActionRow,
    sa.select(t.actions)
    .where(a.due_at <= p("now"), a.due_at >= p("since"), sa.or_(a.due_at > p("since"), a.id > p("after")))
    .order_by(a.due_at, a.id)
    .limit(PAGE),
)
NEXT_DUE: Query[float | None] = Query(first, sa.select(sa.func.min(a.due_at)).where(a.due_at > p("now")))
HEARTBEAT = Query(
    nothing,
    sa.update(t.actions).where(a.id == p("action"), _among(a.state, "executing")).values(due_at=p("until")),
)


@cache
def actions_where(*names: str) -> Query[r.ActionRow]:
    """Actions whose named columns equal the parameters, oldest first."""
    return Query(r.ActionRow, _where(t.actions, *names).order_by(a.id))


def _one_of(column: Any, count: int) -> sa.ColumnElement[bool]:
    found: sa.ColumnElement[bool] = column.in_([p(f"n{index}") for index in range(count)])
    return found


def numbered(values: Iterable[str]) -> dict[str, str]:
    """The parameters of a query that takes a list."""
    return {f"n{index}": value for index, value in enumerate(values)}


# People and policy

PEOPLE = Query(r.PersonRow, _where(t.people, "tenant").order_by(t.people.c.id))
TENANTS_OF = Query(r.PersonRow, _where(t.people, "id"))
ACTIVE_POLICY: Query[str | None] = Query(first, sa.select(_setting("policy")))


@cache
def people_named(count: int) -> Query[r.PersonRow]:
    return Query(r.PersonRow, _where(t.people, "tenant").where(_one_of(t.people.c.id, count)))


# Events

e = t.events.c
CHAIN = Query(r.Event, _where(t.events, "tenant", "task_id").where(e.seq >= p("since")).order_by(e.seq))
EVENTS_OF_ACTION = Query(
    r.Event, _where(t.events, "tenant", "task_id", "action_id").where(e.seq >= p("since")).order_by(e.seq)
)
OUTBOX = Query(r.Event, sa.select(t.events).where(e.notice_at.is_not(None)).order_by(e.notice_at, e.seq))

# Effects

_EFFECT = sa.update(t.effects).where(t.effects.c.key == p("effect"))
MARK_APPLIED = Query(nothing, _EFFECT.values(applied=p("action")))
RELEASE_EFFECT = Query(nothing, _EFFECT.where(t.effects.c.holder == p("action")).values(holder=sa.null()))
