"""From an event in the outbox to deliveries: what kind of notice it is, whom it is for, and where they are."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from signoff.engine.transaction.context import Core
from signoff.engine.transaction.roles_now import Standing
from signoff.model import canonical, states
from signoff.model.names import NameSet, fold, same
from signoff.model.records import ActionRow, ChannelRow, DeliveryRow, Event, PersonRow, QuestionRow, TaskRow
from signoff.notify import settings
from signoff.notify.settings import Routing
from signoff.policy.rules import Decided
from signoff.store import notices as n
from signoff.store import queries as q
from signoff.store.session import Session

_RECOVERY = ("action.needs_recovery", "action.partial", "receipt.contradicts", "resolution.claimed")


@dataclass
class Notice:
    topic: str
    people: set[str] = field(default_factory=set)
    #: The roles that it calls for.
    roles: Iterable[str] = ()
    urgent: bool = False


class _Staff:
    def __init__(self, rows: list[PersonRow], now: float) -> None:
        self._rows, self._now = [row for row in rows if not row.disabled], now
        self.standing = Standing(rows, now)

    def with_role(self, roles: Iterable[str]) -> set[str]:
        """The people with each role who are not away. If all are away, all of them."""
        found: set[str] = set()
        for role in roles:
            all_of = [row for row in self._rows if role in row.roles]
            found |= {row.id for row in [row for row in all_of if not row.is_away(self._now)] or all_of}
        return found

    def on_call(self, role: str) -> set[str]:
        found = {row.id for row in self._rows if role in row.duties(self._now) and not row.is_away(self._now)}
        return found or self.with_role([role])

    def voters(self, action: ActionRow, roles: Iterable[str], *, on_call: bool) -> set[str]:
        """For each role, those who can fill its seat now, with a delegate for whoever is away."""
        found: set[str] = set()
        for role in roles:
            able = [row for row in self._rows if role in row.roles and row.id not in action.terms.barred]
            on_duty = [row for row in able if role in row.duties(self._now)] if on_call else []
            found |= self._present(on_duty, action) or self._present(able, action) or {row.id for row in able}
        return found

    def _present(self, rows: list[PersonRow], action: ActionRow) -> set[str]:
        there = {row.id for row in rows if not row.is_away(self._now)}
        handed = (row for row in rows if row.id not in there and row.delegate)
        return there | {
            str(row.delegate) for row in handed if row.id in self.standing.principals(str(row.delegate), action)
        }


def _about_action(core: Core, session: Session, event: Event, action: ActionRow, staff: _Staff) -> Iterator[Notice]:
    terms, state = action.terms, event.kind.removeprefix("action.")
    tier = core.policy(session).tiers.of(action.tier or "L2")

    def told() -> set[str]:
        named = {"actor": {action.actor}, "seats": staff.voters(action, terms.seats, on_call=False)}
        named["on_call"] = staff.voters(action, terms.seats, on_call=True)
        return {person for each in tier.tell for person in named.get(fold(each), staff.with_role([each]))}

    def not_voted(people: set[str], subject: str = "plan") -> set[str]:
        voted = NameSet(vote.person for vote in session.all(q.VOTES, action_id=action.id) if vote.subject == subject)
        return {person for person in people if person not in voted}

    if state == "awaiting_approval":
        stuck = staff.with_role(["admin"]) if action.code == "seats_unfillable" else set()
        yield Notice("request", told() | stuck, terms.seats, tier.urgent)
    elif state == "escalated":
        roles = (*terms.seats, *terms.backups, *terms.told)
        yield Notice("overdue", not_voted(staff.voters(action, roles, on_call=False)), roles, tier.urgent)
    elif state == "break_glass.used":
        roles = (*json.loads(event.payload or "{}").get("reviewers", ()), "admin")
        yield Notice("break_glass", staff.with_role(roles), roles, urgent=True)
    elif event.kind in _RECOVERY:
        claimed = terms.seats if action.code == "no_effect_claimed" else ()
        seats = not_voted(staff.voters(action, claimed, on_call=False), f"no_effect:{action.item}")
        yield Notice("recovery", staff.on_call("operator") | seats, ("operator", *claimed), urgent=True)
    elif action.code == "decide_deadline" and isinstance(tier, Decided) and tier.report_to:
        yield Notice("expired", staff.with_role(tier.report_to), tier.report_to)
    if state not in states.ACTION or state == "awaiting_approval":
        return
    if terms.seats or action.link or action.question_id or action.checks:  # Someone may be waiting.
        yield Notice("decision")
    if state == "succeeded" and action.tier == "L1":
        yield Notice("receipt", told())
    elif state not in (*states.OPEN, "superseded") and not same(event.who, f"person:{action.actor}"):
        yield Notice("outcome", {action.actor})


def _notices(core: Core, session: Session, event: Event, action: ActionRow | None, staff: _Staff) -> Iterator[Notice]:
    if event.kind in ("question.asked", "question.passed"):
        if question := session.get(QuestionRow, json.loads(event.payload or "{}").get("question", "")):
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


def _recipients(
    core: Core, session: Session, channel: ChannelRow, notice: Notice, tier: str | None
) -> Iterator[str | None]:
    """Where to deliver on this channel: None for its own address, or a person's name for that person's address."""
    routing = Routing.of(channel)
    other_roles = routing.roles and NameSet(routing.roles).isdisjoint(notice.roles)
    if other_roles or (routing.tiers and tier not in routing.tiers):
        return
    shared = settings.is_shared(channel.kind, settings.opened(core, channel))
    if shared and notice.topic in (routing.topics or settings.NEEDS_A_PERSON):
        yield None
    if notice.people and notice.topic in (routing.topics or settings.TOPICS):
        linked = session.all(n.CONTACTS, channel_id=channel.id)
        yield from (contact.person for contact in linked if contact.person in notice.people)


def _route(core: Core, session: Session, event: Event, channels: list[ChannelRow]) -> None:
    action = session.get(ActionRow, event.action_id) if event.action_id else None
    if action and event.kind != "action.awaiting_approval":
        session.run(n.REDRAW, action=action.id, now=session.now())
    elif event.kind in ("freeze.set", "freeze.lifted"):
        session.run(n.REDRAW_OPEN, of_tenant=event.tenant, now=session.now())
    staff = _Staff(session.all(q.PEOPLE, tenant=event.tenant), session.now())
    for notice in _notices(core, session, event, action, staff):
        notice.people = set(map(staff.standing.spelled, staff.standing.active(notice.people)))
        # A new channel is not told of what ended before it was there.
        waits = notice.topic in ("request", "overdue", "question", "recovery")
        for channel in (each for each in channels if waits or each.created_at <= event.at):
            for person in _recipients(core, session, channel, notice, action.tier if action else None):
                id = canonical.digest(json.dumps([event.link, notice.topic, channel.id, person]))[:32]
                about = event.tenant, event.task_id, event.seq, notice.topic, notice.urgent
                people = json.dumps(sorted(notice.people))
                row = DeliveryRow(f"msg_{id}", channel.id, *about, people, person, event.action_id, session.now())
                session.insert(row)


def empty_outbox(core: Core) -> bool:
    """Route one page of the outbox. One commit removes an event and stores its deliveries. True if more remain."""
    with core.db.read() as session:
        events = session.all(n.OUTBOX)
        channels = {tenant: session.all(n.CHANNELS, tenant=tenant) for tenant in {event.tenant for event in events}}
    if without_channel := [event for event in events if not channels[event.tenant]]:
        with core.db.write() as session:
            for event in sorted(
                without_channel, key=lambda event: event.link
            ):  # One order, so that workers cannot deadlock.
                session.update(event, notice_at=None)
    for seen in (event for event in events if channels[event.tenant]):
        with core.db.write() as session:
            if (held := session.lock(Event, seen.tenant, seen.task_id, seen.seq)) and held.notice_at is not None:
                _route(core, session, held, [each for each in channels[seen.tenant] if not each.disabled])
                session.update(held, notice_at=None)
    return len(events) == n.PAGE
