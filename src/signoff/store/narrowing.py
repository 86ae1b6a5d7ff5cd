"""Finds an earlier call from which people may have dropped targets."""

import sqlalchemy as sa
from sqlalchemy import bindparam as p

from signoff.model.records import ActionRow
from signoff.store import tables as t
from signoff.store.statements import Query

a = t.actions.c

REPLACED_TWIN = Query(
    ActionRow,
    sa.select(t.actions)
    .where(a.effect_key == p("effect_key"), a.tenant == p("tenant"), a.task_id == p("task_id"))
    .where(a.code.in_([sa.literal_column("'narrowed'"), sa.literal_column("'edited'")]))
    .order_by(a.id.desc())
    .limit(1),
)
