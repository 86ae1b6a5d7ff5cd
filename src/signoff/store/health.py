"""The queries behind `signoff doctor`."""

import sqlalchemy as sa

from signoff.store import tables as t
from signoff.store.statements import Query, distinct, first

FSYNC: Query[str] = Query(first, sa.select(sa.func.current_setting(sa.literal_column("'fsync'"))))
TENANTS = distinct(t.tasks.c.tenant, t.tasks.c.tenant > sa.literal_column("''"))
