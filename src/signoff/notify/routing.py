"""From an event in the outbox to deliveries: what kind of notice it is, whom it is for, and where they are."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from signoff.engine.transaction.context import Core
from signoff.model import canonical, states
from signoff.model.names import NameSet, fold, same
from signoff.model.quorum import ACTOR
from signoff.model.records import ActionRow, ChannelRow, DeliveryRow, Event, QuestionRow, TaskRow
from signoff.notify import settings
from signoff.notify.settings import Routing
from signoff.notify.staff import Staff
from signoff.policy.rules import Decided
from signoff.store import notices as n
from signoff.store import queries as q
from signoff.store.session import Session

RECOVERY = ("action.needs_recovery", "action.partial", "receipt.contradicts", "resolution.claimed")


@dataclass
class Notice:
    topic: str
    people: set[str] = field(default_factory=set)
    #: The roles that it calls for.
    roles: Iterable[str] = ()
    urgent: bool = False
    #: Whether it is about a request that staff have not been told of. It goes to no room.
    private: bool = False


def voted_on(session: Session, action: ActionRow, subject: str = "plan") -> NameSet:
    return NameSet(vote.person for vote in session.all(q.VOTES, action_id=action.id) if vote.subject == subject)


def _about_action(core: Core, session: Session, event: Event, action: ActionRow, staff: Staff) -> Iterator[Notice]:
    terms, state = action.terms.staff, event.kind.removeprefix("action.")
    tier = core.policy(session).tiers.of(action.tier or "L2")

    def told() -> set[str]:
        named = {"actor": {action.actor}, "seats": staff.voters(action, terms.seats, on_call=False)}
        named["on_call"] = staff.voters(action, terms.seats, on_call=True)
        return {person for each in tier.tell for person in named.get(fold(each), staff.with_role([each]))}

    def rescuers() -> set[str]:
        return staff.rescuers(action, voted_on(session, action))

    def not_voted(people: set[str], subject: str = "plan") -> set[str]:
        voted = voted_on(session, action, subject)
        return {person for person in people if person not in voted}

    actor, private = action.terms.actor, action.terms.waits_for_actor and action.approved_at is None
    if actor and state == "awaiting_approval":
        if private:
            yield Notice("request", {actor}, [ACTOR], tier.urgent, private=True)
    elif private and state in ("consent.given", "escalated"):
        return
    elif state in ("awaiting_approval", "consent.given"):
        stuck = staff.with_role(["admin"]) if action.code == "seats_unfillable" else rescuers()
        yield Notice("request", not_voted(told() | stuck) if actor else told() | stuck, terms.seats, tier.urgent)
    elif state == "escalated":
        roles = (*terms.seats, *terms.backups, *terms.told)
        people = staff.voters(action, roles, on_call=False) | rescuers()
        yield Notice("overdue", not_voted(people), roles, tier.urgent)
    elif state == "break_glass.used":
        roles = (*event.data.get("reviewers", ()), "admin")
        yield Notice("break_glass", staff.with_role(roles), roles, urgent=True)
    elif event.kind in RECOVERY:
        claimed = terms.seats if action.code == "no_effect_claimed" else ()
        seats = not_voted(staff.voters(action, claimed, on_call=False), f"no_effect:{action.item}")
        yield Notice("recovery", staff.on_call("operator") | seats, ("operator", *claimed), urgent=True)
    elif action.code == "decide_deadline" and isinstance(tier, Decided) and tier.report_to and not private:
        yield Notice("expired", staff.with_role(tier.report_to), tier.report_to)
    if state not in states.ACTION or state == "awaiting_approval":
        return
    if action.terms.seats or action.link or action.question_id or action.checks:  # Someone may be waiting.
        yield Notice("decision", private=private)
    if action.sequence_id:  # The actor hears how the whole sequence ends.
        return
    if state == "succeeded" and action.tier == "L1":
        yield Notice("receipt", told())
    elif state not in (*states.OPEN, "superseded") and not same(event.who, f"person:{action.actor}"):
        yield Notice("outcome", {action.actor}, private=private)


def _notices(core: Core, session: Session, event: Event, action: ActionRow | None, staff: Staff) -> Iterator[Notice]:
    if event.kind in ("question.asked", "question.passed"):
        if question := session.get(QuestionRow, event.data.get("question", "")):
            role = question.to_role
            yield Notice("question", staff.on_call(role) if role else {question.actor}, [role] if role else [])
    elif event.kind.startswith("question.") or event.kind == "control.agent":
        yield Notice("decision")
    elif event.kind == "control.paused" and (task := session.get(TaskRow, event.tenant, event.task_id)):
        yield Notice("paused", {task.actor} | staff.on_call("operator"), ["operator"])
    elif event.kind.startswith("freeze."):
        yield Notice("freeze", staff.with_role(["operator", "admin"]), ["operator", "admin"])
    elif action:
        yield from _about_action(core, session, event, action, staff)


def notices(core: Core, session: Session, event: Event, action: ActionRow | None, staff: Staff) -> Iterator[Notice]:
    """What people are to hear of an event, as they stand now."""
    for notice in _notices(core, session, event, action, staff):
        notice.people = set(map(staff.standing.spelled, staff.standing.active(notice.people)))
        yield notice


class Outlet:
    """A channel, read once for all the notices that go through it."""

    def __init__(self, core: Core, session: Session, channel: ChannelRow) -> None:
        self.channel, self._routing = channel, Routing.of(channel)
        self._shared = settings.is_shared(core, channel)
        self._linked = [contact.person for contact in session.all(n.CONTACTS, channel_id=channel.id)]

    def recipients(self, notice: Notice, action: ActionRow | None) -> Iterator[str | None]:
        """Where to deliver: None for the channel's own address, or a person's name for that person's address."""
        routing = self._routing
        other_roles = routing.roles and NameSet(routing.roles).isdisjoint(notice.roles)
        if other_roles or (routing.tiers and (action.tier if action else None) not in routing.tiers):
            return
        # A webhook's receiver passes a notice on only to those whom it names.
        heard = self._shared and (self.channel.kind == "webhook" or not notice.private)
        if heard and notice.topic in (routing.topics or settings.NEEDS_A_PERSON):
            yield None
        if notice.topic in (routing.topics or settings.TOPICS):
            yield from (person for person in self._linked if person in notice.people)

    def delivery(self, event: Event, notice: Notice, person: str | None, now: float, *distinct: str) -> DeliveryRow:
        """Its id is the same whoever makes it. `distinct` tells several deliveries to one address apart."""
        id = canonical.digest(json.dumps([event.link, notice.topic, self.channel.id, person, *distinct]))[:32]
        about = event.tenant, event.task_id, event.seq, notice.topic, notice.urgent
        people = json.dumps(sorted(notice.people))
        return DeliveryRow(f"msg_{id}", self.channel.id, *about, people, person, event.action_id, now)


def _route(core: Core, session: Session, event: Event, channels: list[ChannelRow]) -> None:
    action = session.get(ActionRow, event.action_id) if event.action_id else None
    if action and event.kind != "action.awaiting_approval":
        session.run(n.REDRAW, action=action.id, now=session.now())
    elif event.kind in ("freeze.set", "freeze.lifted"):
        session.run(n.REDRAW_OPEN, of_tenant=event.tenant, now=session.now())
    staff = Staff(session.all(q.PEOPLE, tenant=event.tenant), session.now())
    for notice in notices(core, session, event, action, staff):
        # A new channel is not told of what ended before it was there.
        waits = notice.topic in ("request", "overdue", "question", "recovery")
        for outlet in (Outlet(core, session, each) for each in channels if waits or each.created_at <= event.at):
            for person in outlet.recipients(notice, action):
                session.insert(outlet.delivery(event, notice, person, session.now()))


def empty_outbox(core: Core) -> bool:
    """Route one page of the outbox. One commit removes an event and stores its deliveries. True if more remain."""
    with core.db.read() as session:
        events = session.all(n.OUTBOX)
        channels = {tenant: session.all(n.CHANNELS, tenant=tenant) for tenant in {event.tenant for event in events}}
    if without_channel := [event for event in events if not channels[event.tenant]]:
        with core.db.write() as session:
            # One order, so that workers cannot deadlock.
            for event in sorted(without_channel, key=lambda event: event.link):
                session.update(event, notice_at=None)
    for seen in (event for event in events if channels[event.tenant]):
        with core.db.write() as session:
            if (held := session.lock(Event, seen.tenant, seen.task_id, seen.seq)) and held.notice_at is not None:
                _route(core, session, held, [each for each in channels[seen.tenant] if not each.disabled])
                session.update(held, notice_at=None)
    return len(events) == n.PAGE
