"""Statements about what people have declined for themselves."""

from typing import NamedTuple

import sqlalchemy as sa

from signoff.model import records as r
from signoff.store import tables as t
from signoff.store.queries import part_of_action
from signoff.store.statements import Query, first

a, p = t.actions.c, sa.bindparam
_THEIRS = a.tenant == p("tenant"), a.actor_folded == p("actor")


class Decline(NamedTuple):
    id: str
    task_id: str
    tool: str
    effect_key: str | None
    args_hash: str | None
    ended_at: float


#: One person's noes to their agents that have not been lifted, in any task, oldest first.
STANDING = Query(
    Decline,
    part_of_action(Decline)
    .where(*_THEIRS, sa.text(t.DECLINED), a.ended_at > p("since"), a.origin == sa.literal_column("'agent'"))
    .order_by(a.id),
)
_PLANNED = sa.select(t.actions).where(
    *_THEIRS, sa.text(t.HISTORY), a.id > p("after"), a.tool == p("tool"), a.plan_hash.is_not(None)
)
#: The plans of one tool that were made for one person after a given action, oldest first.
PLANNED_SINCE = Query(r.ActionRow, _PLANNED.order_by(a.id))
#: The latest of those that need an approval, newest first.
ASKED_SINCE = Query(r.ActionRow, _PLANNED.where(sa.text("tier IN ('L2', 'L3')")).order_by(a.id.desc()).limit(p("size")))
_ENOUGH = a.code == sa.literal_column("'asked_enough'"), a.id > p("after")
#: The calls after a given action on which one person was not asked again.
NOT_ASKED = Query(r.ActionRow, sa.select(t.actions).where(*_THEIRS, sa.text(t.HISTORY), *_ENOUGH))
#: One of those, of one tool in one task.
NOT_ASKED_HERE: Query[str] = Query(
    first,
    sa.select(a.id).where(a.tenant == p("tenant"), a.task_id == p("task_id"), a.tool == p("tool"), *_ENOUGH).limit(1),
)
