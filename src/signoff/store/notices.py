"""The queries behind the outbox and its deliveries."""

import sqlalchemy as sa
from sqlalchemy import bindparam as p

from signoff.model import records as r
from signoff.store import tables as t
from signoff.store.statements import Query, first, nothing

c, d, e, k = t.channels.c, t.deliveries.c, t.events.c, t.contacts.c

PAGE = 200
MOST_TOGETHER = 1000
OUTBOX = Query(r.Event, sa.select(t.events).where(e.notice_at.is_not(None)).order_by(e.notice_at, e.seq).limit(PAGE))

ALL_CHANNELS = Query(r.ChannelRow, sa.select(t.channels).order_by(c.id))
CHANNELS = Query(r.ChannelRow, sa.select(t.channels).where(c.tenant == p("tenant")).order_by(c.name))
_OF_CHANNEL = k.channel_id == p("channel_id")
CONTACTS = Query(r.ContactRow, sa.select(t.contacts).where(_OF_CHANNEL).order_by(k.person))
CONTACTS_AT = Query(r.ContactRow, sa.select(t.contacts).where(_OF_CHANNEL, k.address == p("address")))
_ENABLED = sa.exists().where(t.people.c.tenant == p("tenant"), t.people.c.id == k.person, ~t.people.c.disabled)
UNREACHED = Query(
    r.ContactRow, sa.select(t.contacts).where(_OF_CHANNEL, k.problem.is_not(None), _ENABLED).order_by(k.person)
)
DROP_CONTACT = Query(nothing, sa.delete(t.contacts).where(_OF_CHANNEL, k.person == p("person")))
DROP_CHANNEL = [
    Query(nothing, sa.delete(table).where(column == p("channel_id")))
    for table, column in ((t.deliveries, d.channel_id), (t.contacts, k.channel_id), (t.channels, c.id))
]

_THROUGH = d.channel_id == p("channel_id")
_TO_PERSON = sa.func.coalesce(d.person, sa.literal_column("''")) == p("whose")
# In an UPDATE, a parameter may not have the name of a column.
_OF_UPDATED = d.channel_id == p("channel")
_IS_DUE = sa.exists().where(d.channel_id == c.id, d.due_at <= p("now"))
BUSY_CHANNELS: Query[str] = Query(first, sa.select(c.id).where(~c.disabled, _IS_DUE))
DUE = Query(r.DeliveryRow, sa.select(t.deliveries).where(_THROUGH, d.due_at <= p("now")).order_by(d.due_at).limit(PAGE))
_UNSENT = (d.due_at <= p("now"), d.copy.is_(None), d.urgent == p("urgent"))
#: What goes to one address in one message. A channel's own address is the person "".
DUE_TOGETHER = Query(
    r.DeliveryRow,
    sa.select(t.deliveries)
    .where(_THROUGH, *_UNSENT, _TO_PERSON)
    .order_by(d.due_at, d.task_id, d.seq)
    .limit(MOST_TOGETHER),
)
_FAILED = (d.due_at > p("now"), d.failures > 0)
RETRY_NOW = Query(nothing, sa.update(t.deliveries).where(_OF_UPDATED, _TO_PERSON, *_FAILED).values(due_at=p("now")))
WAITING: Query[int] = Query(first, sa.select(sa.func.count()).where(_THROUGH, d.due_at.is_not(None)))
SENT_SINCE = Query(r.DeliveryRow, sa.select(t.deliveries).where(_THROUGH, d.sent_at > p("since")))
COPIES: Query[str] = Query(first, sa.select(d.copy).where(_THROUGH, d.action_id == p("action"), d.copy.is_not(None)))
REDRAW = Query(
    nothing, sa.update(t.deliveries).where(d.action_id == p("action"), d.copy.is_not(None)).values(due_at=p("now"))
)
_OPEN = sa.select(t.actions.c.id).where(t.actions.c.tenant == p("of_tenant"), t.actions.c.ended_at.is_(None))
REDRAW_OPEN = Query(
    nothing, sa.update(t.deliveries).where(d.action_id.in_(_OPEN), d.copy.is_not(None)).values(due_at=p("now"))
)

# Catching up
CATCH_UP = Query(nothing, sa.update(t.channels).where(c.tenant == p("of")).values(catch_up_at=p("now")))
CHANNELS_BEHIND: Query[str] = Query(first, sa.select(c.id).where(~c.disabled, c.catch_up_at <= p("now")))
_a = t.actions.c
_WAITS = (_a.state == sa.literal_column("'awaiting_approval'"), _a.expires_at > p("now"))
REQUESTS = Query(r.ActionRow, sa.select(t.actions).where(_a.tenant == p("tenant"), *_WAITS))
OF_TASK = Query(r.DeliveryRow, sa.select(t.deliveries).where(_THROUGH, d.task_id == p("task_id")))


def events_of_kinds(*kinds: str) -> Query[r.Event]:
    """Those of one task, the latest first."""
    wanted = e.kind.in_([sa.literal_column(f"'{kind}'") for kind in kinds])
    of_task = e.tenant == p("tenant"), e.task_id == p("task_id")
    return Query(r.Event, sa.select(t.events).where(*of_task, wanted).order_by(e.seq.desc()))
