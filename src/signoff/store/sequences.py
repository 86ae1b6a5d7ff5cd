"""The queries about the steps of a sequence. Each reads only the newest revision of a step."""

import sqlalchemy as sa
from sqlalchemy import bindparam as p

from signoff.model import records as r
from signoff.store import tables as t
from signoff.store.queries import with_plans
from signoff.store.statements import Query

a, i = t.actions.c, t.items.c

_STEPS = (a.sequence_id == p("sequence_id"), a.next_id.is_(None))
_ONE = (*_STEPS, a.step == p("step"))

ROWS = Query(r.ActionRow, sa.select(t.actions).where(*_STEPS).order_by(a.step))
ROW = Query(r.ActionRow, sa.select(t.actions).where(*_ONE))
#: Gives a row if a step does not wait for the sequence's decision yet, or no longer.
UNREADY = Query(r.ActionRow, sa.select(t.actions).where(*_STEPS, a.state != "awaiting_approval").limit(1))
PLANS = with_plans(*_STEPS)
PLAN = with_plans(*_ONE)
#: The versions that the steps in a range returned, the latest step's first.
VERSIONS: Query[tuple[str, str]] = Query(
    lambda *row: row,
    sa.select(a.id, i.versions)
    .join(t.items, i.action_id == a.id)
    .where(*_STEPS, a.step >= p("first"), a.step <= p("last"), i.versions.is_not(None))
    .order_by(a.step.desc(), i.item.desc()),
)
#: Every revision of every step, oldest first.
REVISIONS = Query(r.ActionRow, sa.select(t.actions).where(a.sequence_id == p("sequence_id")).order_by(a.id))
