"""The queries behind the outbox and its deliveries."""

import sqlalchemy as sa
from sqlalchemy import bindparam as p

from signoff.model import records as r
from signoff.store import tables as t
from signoff.store.statements import Query, first, nothing

c, d, e, k = t.channels.c, t.deliveries.c, t.events.c, t.contacts.c

PAGE = 200
OUTBOX = Query(r.Event, sa.select(t.events).where(e.notice_at.is_not(None)).order_by(e.notice_at, e.seq).limit(PAGE))

ALL_CHANNELS = Query(r.ChannelRow, sa.select(t.channels).order_by(c.id))
CHANNELS = Query(r.ChannelRow, sa.select(t.channels).where(c.tenant == p("tenant")).order_by(c.name))
_OF_CHANNEL = k.channel_id == p("channel_id")
CONTACTS = Query(r.ContactRow, sa.select(t.contacts).where(_OF_CHANNEL).order_by(k.person))
CONTACTS_AT = Query(r.ContactRow, sa.select(t.contacts).where(_OF_CHANNEL, k.address == p("address")))
DROP_CONTACT = Query(nothing, sa.delete(t.contacts).where(_OF_CHANNEL, k.person == p("person")))
DROP_CHANNEL = [
    Query(nothing, sa.delete(table).where(column == p("channel_id")))
    for table, column in ((t.deliveries, d.channel_id), (t.contacts, k.channel_id), (t.channels, c.id))
]

_THROUGH = d.channel_id == p("channel_id")
_IS_DUE = sa.exists().where(d.channel_id == c.id, d.due_at <= p("now"))
BUSY_CHANNELS: Query[str] = Query(first, sa.select(c.id).where(~c.disabled, _IS_DUE))
DUE = Query(r.DeliveryRow, sa.select(t.deliveries).where(_THROUGH, d.due_at <= p("now")).order_by(d.due_at).limit(PAGE))
WAITING: Query[int] = Query(first, sa.select(sa.func.count()).where(_THROUGH, d.due_at.is_not(None)))
SENT_SINCE = Query(r.DeliveryRow, sa.select(t.deliveries).where(_THROUGH, d.sent_at > p("since")))
REDRAW = Query(
    nothing, sa.update(t.deliveries).where(d.action_id == p("action"), d.copy.is_not(None)).values(due_at=p("now"))
)
_OPEN = sa.select(t.actions.c.id).where(t.actions.c.tenant == p("of_tenant"), t.actions.c.ended_at.is_(None))
REDRAW_OPEN = Query(
    nothing, sa.update(t.deliveries).where(d.action_id.in_(_OPEN), d.copy.is_not(None)).values(due_at=p("now"))
)
