"""The statements for forms that have been sent."""

import sqlalchemy as sa

from signoff.store import tables as t
from signoff.store.statements import Query, nothing

FORGET = Query(nothing, sa.delete(t.forms).where(t.forms.c.id == sa.bindparam("form")))
FORGET_OLD = Query(nothing, sa.delete(t.forms).where(t.forms.c.at < sa.bindparam("before")))
