"""Every query that is more than a look-up by key."""

import json
from collections.abc import Iterable
from dataclasses import fields
from typing import Any, NamedTuple

import sqlalchemy as sa
from sqlalchemy import bindparam as p

from signoff.model import records as r
from signoff.model.calls import TaskRef
from signoff.store import tables as t
from signoff.store.statements import Query, cache, distinct, first, locking, nothing

a = t.actions.c


def _among(column: Any, *words: str) -> sa.ColumnElement[bool]:
    """Constants go into the SQL itself, or the planner could not match them to a partial index."""
    literals: list[sa.ColumnElement[str]] = [sa.literal_column(f"'{word}'") for word in words]
    found: sa.ColumnElement[bool] = column == literals[0] if len(words) == 1 else column.in_(literals)
    return found


def unindexed(column: sa.Column[str]) -> sa.ColumnElement[str]:
    """Keeps the planner from choosing an index for this column that would make it read all of history."""
    return column.concat(sa.literal_column("''"))


def _where(table: sa.Table, *names: str) -> sa.Select[Any]:
    return sa.select(table).where(*(table.c[name] == p(name) for name in names))


def _setting(name: str) -> Any:
    return sa.select(t.settings.c.value).where(_among(t.settings.c.name, name)).scalar_subquery()


# Actions

_ACTION = len(t.actions.c)


def _with_plan(*row: Any) -> tuple[r.ActionRow, r.PlanRow, str | None]:
    """An action, its plan, and its tenant's freezes."""
    return r.ActionRow(*row[:_ACTION]), r.PlanRow(*row[_ACTION:-1]), row[-1]


_FREEZES = sa.select(t.settings.c.value).where(t.settings.c.name == sa.literal_column("'freezes:'").concat(a.tenant))
_ACTIONS = sa.select(t.actions, t.plans, _FREEZES.scalar_subquery()).join(t.plans, t.plans.c.action_id == a.id)
_IN_TASK = (a.tenant == p("tenant"), a.task_id == p("task_id"))

_TASK_OF = (
    t.tasks.c[name] == sa.select(column).where(a.id == p("action_id")).scalar_subquery()
    for name, column in (("tenant", a.tenant), ("id", a.task_id))
)


def part_of_action(row: Any) -> sa.Select[Any]:
    """The columns that a named tuple has. Reading all of an action's takes several times as long."""
    return sa.select(*(a[name] for name in row._fields))


def with_plans(*where: Any) -> Query[tuple[r.ActionRow, r.PlanRow, str | None]]:
    return Query(_with_plan, _ACTIONS.where(*where).order_by(a.step))


LOCK_TASK_OF = locking(r.TaskRow, sa.select(t.tasks).where(*_TASK_OF))
ACTION = Query(_with_plan, _ACTIONS.where(a.id == p("id")))
ACTION_BY_KEY = Query(_with_plan, _ACTIONS.where(*_IN_TASK, a.live_key == p("key")))
_CALLS = sa.select(t.actions).where(a.tool_call_id == p("call_id"), a.tool == p("tool"))
CALLS_IN_TASK = Query(r.ActionRow, _CALLS.where(*_IN_TASK))
_ALIKE = _CALLS.where(a.tenant == p("tenant"), a.input_hash == p("input_hash"))
CALLS_ALIKE = Query(r.ActionRow, _ALIKE.order_by(a.ended_at.is_not(None), a.id.desc()).limit(100))
ACTION_IDS: Query[str] = Query(
    first, sa.select(a.id).where(a.id >= p("low"), a.id <= p("high")).order_by(a.id).limit(2)
)
VOTES = Query(r.VoteRow, _where(t.votes, "action_id").order_by(t.votes.c.at, t.votes.c.person))
DROP_VOTE = Query(nothing, sa.delete(t.votes).where(*(column == p(column.name) for column in t.votes.primary_key)))
ATTEMPTS = Query(r.AttemptRow, _where(t.attempts, "action_id").order_by(t.attempts.c.item, t.attempts.c.number))
ATTEMPTS_AT_ITEM = Query(r.AttemptRow, _where(t.attempts, "action_id", "item").order_by(t.attempts.c.number))
ITEMS = Query(r.ItemRow, _where(t.items, "action_id").order_by(t.items.c.item))


class Twin(NamedTuple):
    """What the search for duplicates reads of an action."""

    id: str
    task_id: str
    state: str
    code: str | None
    detail: str | None
    created_at: float
    ended_at: float | None
    sequence_id: str | None
    step: int | None


TWINS = Query(Twin, part_of_action(Twin).where(a.effect_key == p("effect_key")).order_by(a.id.desc()).limit(10))
REJECTED_TWIN = Query(
    r.ActionRow,
    _where(t.actions, "effect_key")
    .where(*_IN_TASK, _among(a.state, "rejected"), _among(a.code, "rejected"), a.ended_at > p("since"))
    .order_by(a.id.desc())
    .limit(1),
)
AMENDMENTS = Query(r.ActionRow, _where(t.actions, "tenant", "task_id", "amends_id").order_by(a.id))
OPEN_IN_TASK = Query(r.ActionRow, sa.select(t.actions).where(*_IN_TASK, a.ended_at.is_(None)).order_by(a.id))


class HostedPlan(NamedTuple):
    """What tells whether an open action is for an older version of its tool."""

    tool: str
    tool_version: str | None
    hosted: str
    state: str
    plan_hash: str | None


HOSTED_PLANS = Query(
    HostedPlan, part_of_action(HostedPlan).where(*_IN_TASK, a.ended_at.is_(None), a.hosted.is_not(None))
)
FOLLOWERS = Query(r.ActionRow, _where(t.actions, "after_id").order_by(a.id))
_NEWEST_IN_TENANT = (unindexed(a.tenant) == p("tenant"), a.next_id.is_(None))
#: The newest revision of each write of a model's turn.
TURN = Query(
    r.ActionRow,
    _where(t.actions, "turn", "task_id")
    .where(unindexed(a.tenant) == p("tenant"), a.next_id.is_(None))
    .order_by(a.place),
)
NEEDING_ATTENTION = Query(r.ActionRow, _where(t.actions, "tenant").where(a.attention.is_not(None)).order_by(a.id))
_SIZE = p("size", type_=sa.Integer)
_TO_SETTLE = _where(t.actions, "tenant").where(a.attention.is_not(None), a.id > p("after")).order_by(a.id).limit(_SIZE)
TO_SETTLE = Query(r.ActionRow, _TO_SETTLE)
CLAIMED = Query(r.ActionRow, _TO_SETTLE.where(_among(a.code, "no_effect_claimed")))
BEING_RECONCILED = Query(
    r.ActionRow,
    _where(t.actions, "tenant").where(a.ended_at.is_(None), _among(a.state, "outcome_unknown"), a.attempt > 0),
)

PAGE = 200
_is_ready = sa.and_(_among(a.state, "planning", "approved"), a.waits.is_(None))
_tenant = unindexed(a.tenant)
READY_TENANTS: Query[str] = Query(first, sa.select(_tenant).where(_is_ready).distinct())
READY = Query(
    r.ActionRow,
    sa.select(t.actions).where(_is_ready, _tenant == p("tenant"), a.id > p("after")).order_by(a.id).limit(PAGE),
)
DUE = Query(
    r.ActionRow,
    sa.select(t.actions)
    .where(a.due_at <= p("now"), a.due_at >= p("since"), sa.or_(a.due_at > p("since"), a.id > p("after")))
    .order_by(a.due_at, a.id)
    .limit(PAGE),
)
HEARTBEAT = Query(
    nothing, sa.update(t.actions).where(a.id == p("action"), _among(a.state, "executing")).values(due_at=p("until"))
)


def listed(*, by_state: bool) -> sa.TextClause:
    """A list has a sequence, and not its steps. A list by state also has a step that waits for a person or a host."""
    if not by_state:
        return sa.text("sequence_id IS NULL")
    # As a CASE, so that no planner takes an index for it.
    return sa.text(
        f"CASE WHEN sequence_id IS NULL OR state = 'needs_input' OR {t.IN_DOUBT} THEN 1 "
        "WHEN state = 'awaiting_approval' AND audience IS NOT NULL THEN 1 "
        "WHEN state IN ('planning', 'approved') AND purpose IS NOT NULL AND hosted IS NOT NULL THEN 1 ELSE 0 END = 1"
    )


@cache
def actions_where(*names: str) -> Query[r.ActionRow]:
    """The listed actions whose named columns equal the parameters, oldest first."""
    return Query(r.ActionRow, _where(t.actions, *names).where(listed(by_state="state" in names)).order_by(a.id))


def one_of(column: Any, count: int) -> sa.ColumnElement[bool]:
    found: sa.ColumnElement[bool] = column.in_([p(f"n{index}") for index in range(count)])
    return found


def numbered(values: Iterable[str]) -> dict[str, str]:
    """The parameters of a query that takes a list."""
    return {f"n{index}": value for index, value in enumerate(values)}


# People and policy

PEOPLE = Query(r.PersonRow, _where(t.people, "tenant").order_by(t.people.c.id))
TOKEN_BY_DIGEST = Query(r.TokenRow, _where(t.tokens, "digest"))
BEARER_TOKENS = Query(
    r.TokenRow,
    _where(t.tokens, "tenant").where(_among(t.tokens.c.kind, "agent", "person", "app")).order_by(t.tokens.c.id),
)
_LIVE_TOKEN = (
    t.tokens.c.revoked_at.is_(None),
    sa.or_(t.tokens.c.expires_at.is_(None), t.tokens.c.expires_at > p("now")),
)
LIVE_TOKENS_OF = Query(r.TokenRow, _where(t.tokens, "tenant", "name").where(*_LIVE_TOKEN))
LIVE_AGENT_TOKENS = Query(r.TokenRow, _where(t.tokens, "tenant").where(_among(t.tokens.c.kind, "agent"), *_LIVE_TOKEN))
LOGIN_BY_IDENTITY = Query(r.LoginRow, _where(t.logins, "identity"))
TENANTS_OF: Query[str] = Query(
    first, sa.select(t.people.c.tenant).where(t.people.c.folded == p("folded")).distinct().order_by(t.people.c.tenant)
)
SPELLINGS = Query(r.PersonRow, _where(t.people, "folded", "tenant"))
_ROLES_HELD = sa.select(t.people.c.roles_json).distinct()
ROLES_HELD: Query[list[str]] = Query(json.loads, _ROLES_HELD)
ROLES_HELD_IN: Query[list[str]] = Query(json.loads, _ROLES_HELD.where(t.people.c.tenant == p("tenant")))
ACTIVE_POLICY: Query[str | None] = Query(first, sa.select(_setting("policy")))

#: The active policy's version, the tenant's freezes, whether it has ever had an app, and one person (or none).
StandingRow = tuple[str | None, str | None, bool, r.PersonRow | None]


def _standing(policy: str | None, freezes: str | None, has_app: object, *person: Any) -> StandingRow:
    return policy, freezes, bool(has_app), r.PersonRow(*person) if person[0] is not None else None


@cache
def standing(count: int) -> Query[StandingRow]:
    """All that can change between two decisions, in one round trip."""
    freezes = sa.select(t.settings.c.value).where(t.settings.c.name == p("freezes")).scalar_subquery()
    has_app = sa.select(t.tokens.c.tenant).where(t.tokens.c.tenant == p("tenant"), sa.text(t.OF_APP)).exists()
    rules = sa.select(_setting("policy").label("policy"), freezes.label("freezes"), has_app.label("app")).subquery()
    named = sa.and_(t.people.c.tenant == p("tenant"), one_of(t.people.c.folded, count))
    return Query(_standing, sa.select(rules, t.people).select_from(rules.outerjoin(t.people, named)))


# Limits


_t = t.totals.c
TOOLS_COUNTED = distinct(a.tool, a.tenant == p("tenant"), a.counted_at.is_not(None))
TOOLS_TOTALLED = distinct(_t.tool, _t.scope == p("scope"))


def _last_total(column: Any, tool: str, *where: Any) -> Any:
    rows = sa.select(column).where(_t.scope == p("scope"), _t.tool == p(tool), *where)
    return rows.order_by(_t.at.desc()).limit(1).scalar_subquery()


_START = sa.func.coalesce(_last_total(_t.at, "tool", _t.at <= p("since")), p("since"))
#: The totals after a time, and the last one before it.
TOTALS_FROM = Query(r.TotalRow, _where(t.totals, "scope", "tool").where(_t.at >= _START))


_FINAL = (a.ended_at.is_not(None), ~_among(a.state, "abandoned"))


def _counted(tools: int) -> list[sa.ColumnElement[bool]]:
    return [a.tenant == p("tenant"), one_of(a.tool, tools), a.counted_at > p("since")]


@cache
def to_total(tools: int) -> Query[r.ActionRow]:
    """Counted actions that have ended for good. Any that another transaction is changing are left for next time."""
    rows = sa.select(t.actions).where(*_counted(tools), *_FINAL).limit(PAGE)
    return Query(r.ActionRow, rows.with_for_update(skip_locked=True))


@cache
def more_to_total(tools: int) -> Query[str]:
    """Gives a row if there are more than `size` of those."""
    return Query(first, sa.select(a.id).where(*_counted(tools), *_FINAL).limit(1).offset(_SIZE))


@cache
def usage(column: str, tools: int, *, sent_only: bool) -> Query[tuple[Any, ...]]:
    """One statement, so that no action is missed or counted twice while another process moves it into the totals.

    A row has the amount, currency, calls and targets of some actions. One with no calls has a tool's sums
    now and at `since`.
    """
    sent = a.consumed_at.is_not(None)
    rows = sa.select(a.amount, a.currency, sa.func.count(), sa.func.sum(a.targets)).where(
        *_counted(tools),
        sa.func.coalesce(a[column], sa.literal_column("''")) == p("subject"),
        a.id != p("besides"),
        sent if sent_only else sa.or_(sent, a.expires_at > p("now")),
    )
    ends = (
        sa.select(_last_total(_t.sums, tool), _last_total(_t.sums, tool, _t.at <= p("since")), sa.null(), sa.null())
        for tool in numbered([""] * tools)
    )
    return Query(lambda *row: row, sa.union_all(rows.group_by(a.amount, a.currency), *ends))


# Tasks, questions, grants and reviews

k, u = t.tasks.c, t.questions.c
_OF_REF = (k[each.name] for each in fields(TaskRef))
TASK_REF = Query(TaskRef, sa.select(*_OF_REF).where(k.tenant == p("tenant"), k.id == p("id")))
CHILDREN: Query[str] = Query(
    first, sa.select(k.id).where(k.tenant == p("tenant"), k.parent_id == p("task_id")).order_by(k.id)
)
HELD_TASKS = Query(r.TaskRow, _where(t.tasks, "tenant").where(sa.text(t.HELD)))
LAPSED_LEASES = Query(
    r.TaskRow, sa.select(t.tasks).where(k.lease_until <= p("now")).order_by(k.lease_until, k.tenant, k.id)
)
DUE_RESUMES = Query(r.TaskRow, sa.select(t.tasks).where(k.resume_at <= p("now")).order_by(k.resume_at))
RESUME_HEARTBEAT = Query(
    nothing,
    sa.update(t.tasks)
    .where(k.tenant == p("of_tenant"), k.id == p("task"), k.resumer == p("claim"))
    .values(resume_at=p("until")),
)
WRITES_IN_TASK = Query(
    r.ActionRow, sa.select(t.actions).where(*_IN_TASK, a.effect_key.is_not(None)).order_by(a.id.desc()).limit(PAGE)
)
_OPEN = u.ended_at.is_(None)
QUESTION_BY_KEY = Query(r.QuestionRow, _where(t.questions, "tenant", "task_id", "live_key"))
QUESTIONS_IN_TASK = Query(r.QuestionRow, _where(t.questions, "tenant", "task_id").order_by(u.id))
QUESTIONS_ON_ACTION = Query(r.QuestionRow, _where(t.questions, "tenant", "task_id", "action_id").order_by(u.id))
OPEN_QUESTIONS_IN_TASK = Query(r.QuestionRow, _where(t.questions, "tenant", "task_id").where(_OPEN).order_by(u.id))
_ANSWERABLE = _where(t.questions, "tenant").where(_OPEN, u.expires_at > p("now")).order_by(u.expires_at, u.id)
OPEN_QUESTIONS = Query(r.QuestionRow, _ANSWERABLE)
_SOONEST = _ANSWERABLE.limit(_SIZE)
QUESTIONS_TO_ROLE = Query(r.QuestionRow, _SOONEST.where(u.to_role == p("whose")))
QUESTIONS_TO_ACTOR = Query(r.QuestionRow, _SOONEST.where(u.to_role.is_(None), u.actor_folded == p("whose")))
ROLES_ASKED = distinct(u.to_role, u.tenant == p("tenant"), _OPEN, u.to_role.is_not(None))
DUE_QUESTIONS = Query(
    r.QuestionRow, sa.select(t.questions).where(_OPEN, u.expires_at <= p("now")).order_by(u.expires_at, u.id)
)
_TIMERS = {a.due_at: a.due_at.is_not(None), u.expires_at: _OPEN, k.lease_until: k.lease_until.is_not(None)}
_EARLIEST = [sa.select(sa.func.min(column)).where(is_set).scalar_subquery() for column, is_set in _TIMERS.items()]
#: Whether any timer has run out: an action's, a question's or a lease's.
ANY_DUE: Query[bool] = Query(first, sa.select(sa.or_(*(earliest <= p("now") for earliest in _EARLIEST))))
_REQUESTS = (
    sa.select(sa.func.count())
    .where(*_IN_TASK, a.ended_at.is_(None), _among(a.state, "awaiting_approval"), a.expires_at > p("now"))
    .where(sa.or_(a.sequence_id.is_(None), a.audience.is_not(None)))
)
_QUESTIONS = sa.select(sa.func.count()).where(
    u.tenant == p("tenant"), u.task_id == p("task_id"), _OPEN, u.expires_at > p("now")
)
COUNT_WAITING: Query[int] = Query(first, sa.select(_REQUESTS.scalar_subquery() + _QUESTIONS.scalar_subquery()))
GRANTS_IN_TASK = Query(r.GrantRow, _where(t.grants, "tenant", "task_id").order_by(t.grants.c.id))
_g = t.grants.c
LIVE_GRANTS = Query(
    r.GrantRow,
    _where(t.grants, "tenant")
    .join(t.tasks, sa.and_(k.tenant == _g.tenant, k.id == _g.task_id, k.epoch == _g.epoch))
    .where(_g.expires_at > p("now"), _g.used < _g.uses, _g.revoked_at.is_(None))
    .order_by(_g.id),
)
OPEN_REVIEWS = Query(
    r.ReviewRow, _where(t.reviews, "tenant").where(t.reviews.c.reviewed_at.is_(None)).order_by(t.reviews.c.at)
)


# Events

e = t.events.c
_CHAIN = _where(t.events, "tenant", "task_id").where(e.seq >= p("since")).order_by(e.seq)
CHAIN = Query(r.Event, _CHAIN)
TIMELINE = Query(r.Event, _CHAIN.limit(_SIZE))
EVENTS_OF_ACTION = Query(r.Event, _CHAIN.where(e.action_id == p("action_id")))

# Effects

_EFFECT = sa.update(t.effects).where(t.effects.c.key == p("effect"))
MARK_APPLIED = Query(nothing, _EFFECT.values(applied=p("action")))
# After a restore several twins can be in doubt at once. The lock then passes from one to the next.
_NEXT_HOLDER = (
    sa.select(sa.func.min(unindexed(a.id)))
    .where(a.effect_key == p("effect"), a.id != p("action"), sa.text(t.IN_DOUBT))
    .scalar_subquery()
)
_RELEASED = sa.case((t.effects.c.holder == p("action"), _NEXT_HOLDER), else_=t.effects.c.holder)
RELEASE_EFFECT = Query(nothing, _EFFECT.values(holder=_RELEASED))
MARK_APPLIED_AND_RELEASE = Query(nothing, _EFFECT.values(applied=p("action"), holder=_RELEASED))
