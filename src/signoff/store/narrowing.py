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
    .where(sa.or_(a.state == sa.literal_column("'superseded'"), a.link == sa.literal_column("'narrow'")))
    .order_by(a.id.desc())
    .limit(1),
)
