"""Queries for the values that a task has met."""

from typing import Any

import sqlalchemy as sa
from sqlalchemy import bindparam as p

from signoff.model.records import MetRow
from signoff.store import tables as t
from signoff.store.queries import one_of
from signoff.store.statements import Query, cache, nothing, upsert

m = t.met.c
_SCOPE = m.scope == p("scope")

ERASE_TASK = Query(nothing, sa.delete(t.met).where(_SCOPE, m.task_id == p("task")))


@cache
def among(count: int) -> Query[MetRow]:
    return Query(MetRow, sa.select(t.met).where(_SCOPE, one_of(m.digest, count)))


@cache
def remember(count: int) -> Query[None]:
    """A value that is met again keeps its first tool, and is erased with the last action that held it."""

    def build(dialect: str) -> sa.ClauseElement:
        shared: dict[str, Any] = {name: p(name) for name in ("scope", "origin", "task_id", "tool", "action_id")}
        rows = upsert(dialect, t.met).values([shared | {"digest": p(f"n{index}")} for index in range(count)])
        latest = {name: rows.excluded[name] for name in ("task_id", "action_id")}
        statement: sa.ClauseElement = rows.on_conflict_do_update(index_elements=list(t.met.primary_key), set_=latest)
        return statement

    return Query(nothing, build)


@cache
def erase_actions(count: int) -> Query[None]:
    return Query(nothing, sa.delete(t.met).where(_SCOPE, one_of(m.action_id, count)))
