"""One actor's tasks and what is in them. Each query starts from the index of that actor's tasks."""

from typing import Any, NamedTuple

import sqlalchemy as sa
from sqlalchemy import bindparam as p

from signoff.model import records as r
from signoff.store import tables as t
from signoff.store.statements import Query, cache, first

k, a, u, e = t.tasks.c, t.actions.c, t.questions.c, t.events.c

_SIZE = p("size", type_=sa.Integer)


def _tasks(*, one: bool) -> list[Any]:
    own = [k.tenant == p("tenant"), k.actor_folded == p("actor"), sa.text(t.OF_SOMEONE)]
    return [*own, k.id == p("task")] if one else own


class Head(NamedTuple):
    """The end of a task's chain, and the last of its events from before the time `floor`."""

    task_id: str
    control: str
    seq: int
    link: str
    at: float | None
    floor_seq: int | None
    floor_link: str | None


@cache
def heads(*, one: bool) -> Query[Head]:
    """As one statement, so that it sees whole commits."""
    chain = e.tenant == k.tenant, e.task_id == k.id
    at = sa.select(e.at).where(*chain, e.seq == k.chain_length)
    earlier = (
        sa.select(each).where(*chain, e.at < p("floor")).order_by(e.seq.desc()).limit(1) for each in (e.seq, e.link)
    )
    found = (each.scalar_subquery() for each in (at, *earlier))
    return Query(Head, sa.select(k.id, k.control, k.chain_length, k.chain_head, *found).where(*_tasks(one=one)))


#: The kind, action and question of each event in a part of a chain.
EVENTS: Query[tuple[str, str | None, str | None]] = Query(
    lambda *found: found,
    sa.select(e.kind, e.action_id, sa.case((e.kind.startswith("question."), e.payload))).where(
        e.tenant == p("tenant"), e.task_id == p("task_id"), e.seq > p("after"), e.seq <= p("last")
    ),
)


IDS_IN_TASK: Query[str] = Query(
    first,
    sa.union_all(*(sa.select(c.id).where(c.tenant == p("tenant"), c.task_id == p("task_id")) for c in (a, u))),
)


def _in_tasks(table: sa.Table, *, one: bool, open: bool) -> sa.Select[Any]:
    c = table.c
    rows = sa.select(table).where(c.tenant == p("tenant"), c.task_id.in_(sa.select(k.id).where(*_tasks(one=one))))
    return rows.where(c.ended_at.is_(None)) if open else rows


def _newest(table: sa.Table, rows: sa.Select[Any]) -> sa.Select[Any]:
    """By the id without its prefix, which no index has. With one, a planner might go through everyone's rows."""
    made = sa.func.substr(table.c.id, sa.literal_column("5"))
    return rows.where(made < p("before")).order_by(made.desc()).limit(_SIZE)


@cache
def actions(*, one: bool, open: bool) -> Query[r.ActionRow]:
    """Those that people were asked about, revisions, and those on which the actor was not asked again."""
    may_have_card = sa.or_(a.audience.is_not(None), a.link.is_not(None), a.code == sa.literal_column("'asked_enough'"))
    asked = _in_tasks(t.actions, one=one, open=open).where(may_have_card)
    return Query(r.ActionRow, _newest(t.actions, asked))


@cache
def questions(*, one: bool, open: bool) -> Query[r.QuestionRow]:
    return Query(r.QuestionRow, _newest(t.questions, _in_tasks(t.questions, one=one, open=open)))


#: The latest questions that agents have put to the actor since a time.
ASKED_LATELY = Query(
    r.QuestionRow,
    _in_tasks(t.questions, one=False, open=False)
    .where(u.kind == sa.literal_column("'clarification'"), u.created_at > p("since"))
    .order_by(u.created_at.desc(), u.id.desc())
    .limit(_SIZE),
)

# With the order and the limit, a planner reads the feed's index, and does not group the tenant's whole history.
_lately = (
    sa.select(e.task_id, e.seq)
    .where(e.tenant == p("tenant"), sa.text(t.FEED), e.at >= p("since"))
    .order_by(e.at.desc())
    .limit(100_000)
    .subquery()
).c
_actor = sa.select(k.actor_folded).where(k.tenant == p("tenant"), k.id == _lately.task_id).scalar_subquery()
#: The tasks that have changed since a time: each one's id, its last event's number, and its actor.
CHANGED: Query[tuple[str, int, str]] = Query(
    lambda *found: found, sa.select(_lately.task_id, sa.func.max(_lately.seq), _actor).group_by(_lately.task_id)
)
