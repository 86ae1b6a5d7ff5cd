"""The queries behind a search of the history, and behind its index."""

from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa
from sqlalchemy import bindparam as p

from signoff.model import records as r
from signoff.store import queries as q
from signoff.store import tables as t
from signoff.store.statements import Query, cache, first, nothing

a, e, s = t.actions.c, t.events.c, t.segments.c

#: How many actions are read at a time.
BATCH = 100
#: A plan longer than this is read alone, so that a batch stays small.
_LONG_PLAN = 100_000
SEGMENTS_AT_ONCE = 4


def batch(ids: Sequence[str]) -> dict[str, str]:
    """Always as many parameters, so that each query has one text."""
    return q.numbered([*ids, *[""] * (BATCH - len(ids))])


# What is searched

_envelope = t.plans.c.envelope
ACTIONS: Query[tuple[r.ActionRow, str | None]] = Query(
    lambda *row: (r.ActionRow(*row[:-1]), row[-1]),
    sa.select(t.actions, sa.case((sa.func.length(_envelope) <= sa.literal_column(str(_LONG_PLAN)), _envelope)))
    .join(t.plans, t.plans.c.action_id == a.id)
    .where(q.one_of(a.id, BATCH)),
)
_chains = (
    sa.select(a.tenant, a.task_id, sa.func.min(a.first_seq).label("since"))
    .where(q.one_of(a.id, BATCH))
    .group_by(a.tenant, a.task_id)
    .subquery()
)
#: What people did to these actions: the action, the event's kind, who, and its payload. Each task is read once.
BY_PEOPLE: Query[tuple[str, str, str, str | None]] = Query(
    lambda *row: row,
    sa.select(e.action_id, e.kind, e.who, e.payload)
    .join_from(_chains, t.events, (e.tenant == _chains.c.tenant) & (e.task_id == _chains.c.task_id))
    .where(e.seq >= _chains.c.since, q.one_of(e.action_id, BATCH), e.who.like("person:%"))
    .order_by(e.seq),
)
LISTED_BY_STATE: Query[str] = Query(first, sa.select(a.id).where(q.one_of(a.id, BATCH), q.listed(by_state=True)))
ERASED: Query[str] = Query(first, sa.select(a.id).where(q.one_of(a.id, BATCH), a.erased_at.is_not(None)))

# What has changed since the index was last extended

_LATER = (e.tenant == p("tenant"), sa.text(t.FEED), e.at > p("after"))
#: The time of the event that comes `skip` events later.
TIME_OF: Query[float] = Query(first, sa.select(e.at).where(*_LATER).order_by(e.at).limit(1).offset(p("skip")))
_named = sa.select(e.action_id).where(*_LATER, e.at <= p("through"), e.action_id.is_not(None))
#: What happens to a step changes the words of its sequence too.
TOUCHED: Query[str] = Query(
    first, sa.union(_named, sa.select(a.sequence_id).where(a.id.in_(_named), q.unindexed(a.sequence_id).is_not(None)))
)
TASKS_TOUCHED: Query[str] = Query(first, sa.select(e.task_id).distinct().where(*_LATER, e.at <= p("through")))
#: On PostgreSQL: when the oldest transaction that is still writing began. Its events are not visible yet.
OLDEST_WRITER: Query[float | None] = Query(
    first,
    sa.text(
        "SELECT extract(epoch FROM min(xact_start))::float8 FROM pg_stat_activity "
        "WHERE datname = current_database() AND backend_xid IS NOT NULL AND backend_type = 'client backend'"
    ),
)

# The index

_OURS = s.tenant == p("tenant")
THROUGH: Query[float | None] = Query(first, sa.select(sa.func.max(s.through)).where(_OURS))
DROP_AFTER = Query(nothing, sa.delete(t.segments).where(_OURS, s.through > p("after")))
BLANKED = Query(r.SegmentRow, sa.select(t.segments).where(_OURS, s.words.is_(None)).limit(1))
DROP = Query(nothing, sa.delete(t.segments).where(s.id == p("id")))


def _has(dialect: str, column: Any, name: str) -> sa.ColumnElement[bool]:
    """Not LIKE, in which some characters are special, and which ignores letter case on SQLite."""
    return (sa.func.instr if dialect == "sqlite" else sa.func.strpos)(column, p(name)) > sa.literal_column("0")


def _blank(dialect: str) -> Any:
    around = (s.tenant == p("of_tenant"), s.high >= p("action"), s.low <= p("action"), s.words.is_not(None))
    return (
        sa.update(t.segments)
        .where(*around, _has(dialect, s.members, "action"))
        .values(words=sa.null(), places=sa.null())
    )


BLANK = Query(nothing, _blank)


@cache
def segments(*pieces: int) -> Query[r.SegmentRow]:
    """The next segments that may hold a match, newest first. Piece `n` of term `i` is the parameter `t{i}_{n}`."""

    def build(dialect: str) -> Any:
        terms = (sa.or_(*(_has(dialect, s.words, f"t{i}_{n}") for n in range(count))) for i, count in enumerate(pieces))
        return (
            sa.select(t.segments)
            .where(_OURS, sa.tuple_(s.high, s.id) < sa.tuple_(p("high"), p("id")), s.low < p("before"))
            .where(s.latest >= p("since"), s.earliest <= p("until"), s.words.is_(None) | sa.and_(sa.true(), *terms))
            .order_by(s.high.desc(), s.id.desc())
            .limit(sa.literal_column(str(SEGMENTS_AT_ONCE)))
        )

    return Query(r.SegmentRow, build)


@cache
def newest(*names: str) -> Query[str]:
    """The ids of a tenant's or a task's latest actions, among those from `start` and before `before`."""
    narrow = a.task_id == p("task_id") if "task_id" in names else sa.text(t.HISTORY)
    rows = sa.select(a.id).where(a.tenant == p("tenant"), narrow, a.id >= p("start"), a.id < p("before"))
    return Query(first, rows.order_by(a.id.desc()).limit(p("size", type_=sa.Integer)))
