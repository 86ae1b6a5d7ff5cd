"""The tools, agents and tenants on record. They are read when a control is set, and never for a call."""

import sqlalchemy as sa
from sqlalchemy import bindparam as p

from signoff.model import records as r
from signoff.store import tables as t
from signoff.store.statements import Query, distinct, first

a, k = t.actions.c, t.tasks.c

#: Starts the name of each setting that lists the tools of one program.
TOOLS_OF = "tools:"
_RECENT = 500

_s = t.settings.c
TOOL_LISTS: Query[str] = Query(first, sa.select(_s.value).where(_s.name.startswith(TOOLS_OF)))

_HISTORY = sa.select(t.actions).where(a.tenant == p("tenant"), sa.text(t.HISTORY))
#: The newest come first and cheaply, since an emergency is nearly always about those.
RECENT = Query(r.ActionRow, _HISTORY.order_by(a.id.desc()).limit(_RECENT))
LAST_CALL = Query(
    r.ActionRow, _HISTORY.where(a.tool == p("tool"), a.plan_hash.is_not(None)).order_by(a.id.desc()).limit(1)
)
TOOLS: Query[str] = Query(first, sa.select(a.tool).where(a.tenant == p("tenant"), a.plan_hash.is_not(None)).distinct())
AGENTS: list[Query[str]] = [
    Query(first, sa.select(each.agent).where(each.tenant == p("tenant"), each.agent.is_not(None)).distinct())
    for each in (k, a)
]

WORKING_TENANTS = distinct(k.tenant, k.id != sa.literal_column("''"))
STAFFED_TENANTS = distinct(t.people.c.tenant)
EQUIPPED_TENANTS = [distinct(each.c.tenant) for each in (t.tokens, t.channels)]
