"""Tell of what already waits, once who should know has changed.

A change to people or channels sets each channel's `catch_up_at`, and so does the end of an absence or a turn on call.
The deliveries are the record of who has been told, so catching up twice tells nobody twice.
"""

import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from signoff.engine.transaction.context import Core
from signoff.model.names import NameSet
from signoff.model.records import ActionRow, ChannelRow, DeliveryRow, Event
from signoff.notify import routing
from signoff.notify.routing import Outlet
from signoff.notify.staff import Staff
from signoff.store import notices as n
from signoff.store import queries as q
from signoff.store.session import Session

#: If its worker dies, another catches up after this long.
_LEASE = 120.0
#: What is still in the outbox is looked at again after this long.
_SOON = 1.0

#: What waits: its kind, and the id of its action, question or task.
Subject = tuple[str, str]
_KINDS = dict.fromkeys(("action.awaiting_approval", "escalated", "consent.given"), "request")
_KINDS |= dict.fromkeys(("question.asked", "question.passed"), "question")
_KINDS |= {"break_glass.used": "review", "control.paused": "paused"}
_KINDS |= dict.fromkeys(routing.RECOVERY, "recovery")
_TOPICS = ("request", "overdue", "question", "recovery", "paused", "break_glass")
_EVENTS = n.events_of_kinds(*_KINDS)


def _waiting(session: Session, tenant: str) -> dict[str, set[Subject]]:
    """By task."""
    found, now = defaultdict[str, set[Subject]](set), session.now()
    for action in session.all(n.REQUESTS, tenant=tenant, now=now):
        if not action.rides_along:
            found[action.task_id].add(("request", action.id))
    for action in session.all(q.NEEDING_ATTENTION, tenant=tenant):
        found[action.task_id].add(("recovery", action.id))
    for question in session.all(q.OPEN_QUESTIONS, tenant=tenant, now=now):
        found[question.task_id].add(("question", question.id))
    for task in session.all(q.HELD_TASKS, tenant=tenant):
        if task.control == "paused" and task.cause != "parent":
            found[task.id].add(("paused", task.id))
    for review in session.all(q.OPEN_REVIEWS, tenant=tenant):
        if reviewed := session.get(ActionRow, review.action_id):
            found[reviewed.task_id].add(("review", reviewed.id))
    return found


def _announcements(session: Session, tenant: str, task_id: str, subjects: set[Subject]) -> Iterator[list[Event]]:
    """For each subject, the events that say that it waits, the latest first. Only a request has more than one."""
    found = defaultdict[Subject, list[Event]](list)
    for event in session.all(_EVENTS, tenant=tenant, task_id=task_id):
        kind = _KINDS[event.kind]
        id = event.data.get("question") if kind == "question" else event.action_id
        subject = kind, task_id if kind == "paused" else str(id)
        if subject in subjects and (kind == "request" or subject not in found):
            found[subject].append(event)
    yield from found.values()


def _missing(
    core: Core, session: Session, outlet: Outlet, staff: Staff, events: list[Event], earlier: list[DeliveryRow]
) -> Iterator[DeliveryRow]:
    """A delivery that was dropped or given up has told nobody."""
    live = [row for row in earlier if row.sent_at is not None or row.due_at is not None]
    reached = {row.person for row in live}
    named = {person for row in live for person in json.loads(row.people)}
    action = session.get(ActionRow, events[0].action_id) if events[0].action_id else None
    voted = routing.voted_on(session, action) if action and _KINDS[events[0].kind] == "request" else NameSet()
    for event in events:
        for notice in routing.notices(core, session, event, action, staff):
            if notice.topic not in _TOPICS:
                continue
            notice.people = {person for person in notice.people if person not in voted}
            for person in outlet.recipients(notice, action):
                if person not in reached:
                    yield outlet.delivery(event, notice, person, session.now())
                # A room has seen it. A webhook's receiver passes it on only to those whom it names.
                elif outlet.channel.kind == "webhook" and (new := notice.people - named):
                    yield outlet.delivery(event, replace(notice, people=new), None, session.now(), *sorted(new))
                reached.add(person)
                named |= notice.people


def _look(core: Core, channel: ChannelRow) -> tuple[list[DeliveryRow], float | None]:
    """The deliveries that the channel lacks, and when to look again."""
    with core.db.read() as session:
        staff = Staff(session.all(q.PEOPLE, tenant=channel.tenant), session.now())
        outlet, again, found = Outlet(core, session, channel), staff.next_change(), list[DeliveryRow]()
        for task_id, subjects in _waiting(session, channel.tenant).items():
            announced = list(_announcements(session, channel.tenant, task_id, subjects))
            # Read after the events: one that has left the outbox has its deliveries.
            by_event = defaultdict[int, list[DeliveryRow]](list)
            for row in session.all(n.OF_TASK, channel_id=channel.id, task_id=task_id):
                by_event[row.seq].append(row)
            for events in announced:
                if any(event.notice_at is not None for event in events):
                    again = session.now() + _SOON
                else:
                    earlier = [row for event in events for row in by_event[event.seq] if row.topic in _TOPICS]
                    found += _missing(core, session, outlet, staff, events, earlier)
        return found, again


def run(core: Core, channel_id: str) -> None:
    """The search holds no lock. A change that is made meanwhile leaves the channel due again."""
    with core.db.write() as session:
        channel = session.lock(ChannelRow, channel_id)
        if channel is None or channel.catch_up_at is None or channel.catch_up_at > session.now():
            return
        session.update(channel, catch_up_at=(lease := session.now() + _LEASE))
    missing, again = _look(core, channel)
    with core.db.write() as session:
        if (channel := session.lock(ChannelRow, channel_id)) is None:
            return
        for row in missing:
            if (known := session.get(DeliveryRow, row.id)) is None:
                session.insert(row)
            elif known.sent_at is None and known.due_at is None:
                session.update(known, due_at=row.due_at, people=row.people, failures=0)
        if channel.catch_up_at == lease:
            session.update(channel, catch_up_at=again)
