"""The queries behind `signoff doctor`."""

import sqlalchemy as sa

from signoff.store import tables as t
from signoff.store.statements import Query, first

FSYNC: Query[str] = Query(first, sa.select(sa.func.current_setting(sa.literal_column("'fsync'"))))
_tenant = t.tasks.c.tenant
_NAMED = (
    sa.select(sa.func.min(_tenant).label("name")).where(_tenant > sa.literal_column("''")).cte("named", recursive=True)
)
_NEXT = sa.select(sa.func.min(_tenant)).where(_tenant > _NAMED.c.name).scalar_subquery()
_WALK = _NAMED.union_all(sa.select(_NEXT).where(_NAMED.c.name.is_not(None)))
#: By one step along the key for each.
TENANTS: Query[str] = Query(first, sa.select(_WALK).where(_WALK.c.name.is_not(None)))
