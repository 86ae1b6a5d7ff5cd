"""The queries that read the record as a whole, or erase parts of it. Each long one is read a page at a time."""

from typing import Any

import sqlalchemy as sa
from sqlalchemy import bindparam as p

from signoff.model import records as r
from signoff.store import tables as t
from signoff.store.queries import listed, one_of, unindexed
from signoff.store.statements import Query, cache, first, nothing

a, e, k, u, v = t.actions.c, t.events.c, t.tasks.c, t.questions.c, t.votes.c
PAGE = 500
_SIZE = p("size", type_=sa.Integer)

# Exports

TASKS_AFTER = Query(
    r.TaskRow,
    sa.select(t.tasks)
    .where(sa.tuple_(k.tenant, k.id) > sa.tuple_(p("tenant"), p("id")))
    .order_by(k.tenant, k.id)
    .limit(PAGE),
)

# Finding an action


def _found(*conditions: Any) -> Query[r.ActionRow]:
    return Query(r.ActionRow, sa.select(t.actions).where(*conditions).order_by(a.id.desc()).limit(_SIZE))


_NO_STEP = listed(by_state=False)
#: A step shares its sequence's trace and task, and those names stand for the sequence.
BY_NAME = [
    *(_found(a[name] == p("name")) for name in ("id", "operation_id")),
    *(_found(a[name] == p("name"), _NO_STEP) for name in ("trace_id", "tool_call_id")),
]
BY_ITEMS_OPERATION = _found(a.id.in_(sa.select(t.items.c.action_id).where(t.items.c.operation_id == p("name"))))
IN_TASK = _found(a.task_id == p("name"), _NO_STEP)
_IS_SEQUENCE = a.batch == sa.literal_column(f"'{r.STEPS}'")
WRITES_IN_TASK = _found(a.task_id == p("name"), a.effect_key.is_not(None) | _IS_SEQUENCE, _NO_STEP)
#: It reads the whole table: an index on a random text would slow every call for a question that is seldom asked.
BY_HASH = _found(a.plan_hash.like(p("start")))
#: The events of a task that name no action, such as takeovers and answers.
TASK_EVENTS = Query(
    r.Event,
    sa.select(t.events)
    .where(e.tenant == p("tenant"), e.task_id == p("task_id"), e.action_id.is_(None), e.kind.not_like("task.%"))
    .order_by(e.seq),
)
_review = t.reviews.c
#: Break-glass is rare, so this needs no index.
CLOSED_REVIEWS = Query(
    r.ReviewRow,
    sa.select(t.reviews)
    .where(_review.tenant == p("tenant"), _review.reviewed_at.is_not(None))
    .order_by(_review.reviewed_at.desc()),
)

# Measures

#: The columns that the measures read.
MEASURED = (
    *("id", "task_id", "tool", "tier", "state", "code", "link", "waiver", "terms_json"),
    *("created_at", "approved_at", "ended_at", "expires_at", "sequence_id", "audience"),
)
NEWEST_BEFORE: Query[tuple[Any, ...]] = Query(
    lambda *row: row,
    sa.select(*(a[name] for name in MEASURED))
    .where(a.tenant == p("tenant"), a.id < p("before"), sa.text(t.HISTORY))
    .order_by(a.id.desc())
    .limit(PAGE),
)
_s = t.sightings.c
#: The votes on a range of actions: action, person, yes or no, when, and when that person first saw it.
VOTES_BETWEEN: Query[tuple[str, str, bool, float, float | None]] = Query(
    lambda *row: row,
    sa.select(v.action_id, v.person, v.approve, v.at, _s.at)
    .select_from(t.votes.outerjoin(t.sightings, sa.and_(_s.action_id == v.action_id, _s.person == v.person)))
    .where(v.action_id >= p("low"), v.action_id <= p("high"), v.subject == sa.literal_column("'plan'")),
)
_plan = t.plans.c
PLANS_WITH_FINDINGS: Query[tuple[str, str]] = Query(
    lambda *row: row,
    sa.select(_plan.action_id, _plan.envelope).where(
        _plan.action_id >= p("low"), _plan.action_id <= p("high"), _plan.envelope.like('%"findings":{%')
    ),
)
QUESTIONS_SINCE: Query[tuple[str, float]] = Query(
    lambda *row: row,
    sa.select(u.task_id, u.created_at).where(
        u.tenant == p("tenant"), u.created_at >= p("since"), u.kind != sa.literal_column("'evidence'")
    ),
)
#: For each state of what has not ended: how many, and since when the oldest was sent. A doubt counts as the step's.
OPEN_COUNTS: Query[tuple[str, int, float | None]] = Query(
    lambda *row: row,
    sa.select(a.state, sa.func.count(), sa.func.min(a.consumed_at))
    .where(a.tenant == p("tenant"), a.ended_at.is_(None), listed(by_state=True))
    .where(sa.text(f"NOT (coalesce(batch, '') = '{r.STEPS}' AND {t.IN_DOUBT})"))
    .group_by(a.state),
)
#: Not a parameter, so that the partial index applies.
_AWAITING = sa.literal_column("'awaiting_approval'", sa.Text)
QUEUE_SIZES: dict[str, Query[int]] = {
    name: Query(first, sa.select(sa.func.count()).where(*where))
    for name, where in {
        "awaiting_actor": (a.tenant == p("tenant"), a.state == _AWAITING, a.audience == "[]"),
        "recovery": (a.tenant == p("tenant"), a.attention.is_not(None)),
        "questions": (u.tenant == p("tenant"), u.ended_at.is_(None), u.expires_at > p("now")),
        "reviews": (t.reviews.c.tenant == p("tenant"), t.reviews.c.reviewed_at.is_(None)),
        "outbox": (e.notice_at.is_not(None), unindexed(e.tenant) == p("tenant")),
    }.items()
}
PLANS_AFTER = Query(
    lambda *row: (r.ActionRow(*row[:-1]), row[-1]),
    sa.select(t.actions, t.plans.c.envelope)
    .join(t.plans, t.plans.c.action_id == a.id)
    .where(a.tenant == p("tenant"), a.id > p("after"), a.created_at >= p("since"), sa.text(t.HISTORY), _NO_STEP)
    .order_by(a.id)
    .limit(20),
)

# Erasing

#: Ended actions that are not erased yet and are past their tier's retention. A call that got no tier is kept as L2 is.
#: A step is kept as long as its sequence.
_TIER = sa.func.coalesce(a.tier, sa.literal_column("'L2'"))
_OLD = sa.or_(*(sa.and_(sa.literal_column(f"'L{n}'") == _TIER, a.ended_at < p(f"L{n}")) for n in range(4)))
PAST_THEIR_TIME = Query(
    r.ActionRow,
    sa.select(t.actions).where(a.id > p("after"), a.erased_at.is_(None), _OLD, _NO_STEP).order_by(a.id).limit(PAGE),
)
_HERE = (a.tenant == p("tenant"), a.task_id == p("task_id"))
NOT_ERASED = Query(r.ActionRow, sa.select(t.actions).where(*_HERE, a.erased_at.is_(None)).order_by(a.id))
_CHAIN = (e.tenant == p("of_tenant"), e.task_id == p("task"))
_BLANK = {"payload": sa.null(), "salt": sa.null(), "notice_at": sa.null()}
ERASE_CHAIN = Query(nothing, sa.update(t.events).where(*_CHAIN).values(_BLANK))
#: With the parameter `action`, these erase the free text in an action's votes, attempts, items and review.
ERASE_DETAILS = [
    Query(nothing, sa.update(table).where(table.c.action_id == p("action")).values(values))
    for table, values in (
        (t.votes, {"reason": sa.null()}),
        (t.attempts, {"detail": sa.null()}),
        (t.items, dict.fromkeys(("detail", "result", "versions"), sa.null())),
        (t.reviews, {"reason": sa.literal_column("''"), "finding": sa.null()}),
    )
]
_UNQUOTED = sa.func.replace(a.warnings, p("quote"), p("gone"))
#: A twin's card, in any task, may quote why an action ended: its rejection, its edit or its error.
ERASE_QUOTES = Query(
    nothing, sa.update(t.actions).where(a.effect_key == p("effect"), a.warnings != _UNQUOTED).values(warnings=_UNQUOTED)
)


@cache
def erase_events(count: int) -> Query[None]:
    return Query(
        nothing, sa.update(t.events).where(*_CHAIN, e.seq >= p("since"), one_of(e.action_id, count)).values(_BLANK)
    )
