"""What waits for people: plans to decide, and outcomes to settle. Nothing here writes."""

import heapq
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice
from operator import attrgetter

from signoff.engine.decisions.answers import may_answer
from signoff.engine.decisions.break_glass import may_review
from signoff.engine.decisions.resolve import no_effect_subject
from signoff.engine.queries.listing import Filters, to_decide, together
from signoff.engine.queries.listing import history as history_page
from signoff.engine.transaction.action_record import Loaded, follow_ups, load
from signoff.engine.transaction.context import Core
from signoff.engine.transaction.roles_now import Standing
from signoff.model import bounds, states
from signoff.model.names import DEFAULT_TENANT, fold
from signoff.model.records import ActionRow, AttemptRow, Event, GrantRow, QuestionRow, ReviewRow
from signoff.store import health
from signoff.store import queries as q
from signoff.store.session import Session

_ALL = 2**31 - 1
_ID = attrgetter("id")


def actions(core: Core, tenant: str | None, filters: Filters, limit: int | None = None) -> list[Loaded]:
    """The newest `limit` of those that match, oldest first. With no `tenant`, in all."""
    given = filters.given()
    if limit is None and not filters.span and given.keys() <= {"task_id", "state"}:
        given |= {} if tenant is None else {"tenant": bounds.name(tenant, "tenant")}
        rows = core.db.all(q.actions_where(*given), **given)
    else:
        tenants = core.db.all(health.TENANTS) if tenant is None else [bounds.name(tenant, "tenant")]
        found = heapq.merge(*(_history(core, each, filters, limit) for each in tenants), key=_ID, reverse=True)
        rows = list(islice(found, limit))[::-1]
    with core.db.read() as session:
        return [load(session, row.id) for row in rows]


def _history(core: Core, tenant: str, filters: Filters, limit: int | None) -> Iterator[ActionRow]:
    after = None
    while True:
        rows, after = history_page(core, tenant, filters, after=after, size=limit or bounds.LARGEST_PAGE)
        yield from rows
        if after is None:
            return


def tenants_of(core: Core, by: str) -> list[str]:
    return core.db.all(q.TENANTS_OF, folded=fold(bounds.name(by, "person's id")))


def inbox(core: Core, by: str, tenant: str | None) -> list[Loaded]:
    """What this person can decide or resolve now: outcomes to settle first, then by tier, risk and deadline.

    With no `tenant`, that is wherever they are enrolled, or else in the default tenant.
    """
    tenants = [bounds.name(tenant, "tenant")] if tenant else tenants_of(core, by) or [DEFAULT_TENANT]
    with core.db.read() as session:
        rows: list[ActionRow] = []
        for each in tenants:
            standing = Standing.of(session, each, by)
            rows += chain(to_decide(session, standing, each, by, {}), _to_settle(session, standing, by, each))
        rows.sort(key=lambda row: (row.attention is None, row.tier != "L3", -row.risk, row.expires_at, row.id))
        return [load(session, row.id) for row in together(rows)]


def _to_settle(session: Session, standing: Standing, by: str, tenant: str, after: str = "") -> Iterator[ActionRow]:
    is_operator = "operator" in standing.roles(by)
    while page := session.all(q.TO_SETTLE if is_operator else q.CLAIMED, tenant=tenant, after=after, size=q.PAGE):
        for row in page:
            if is_operator or (
                standing.may_vote_as_staff(by, row)
                and by not in load(session, row.id).approvers(no_effect_subject(row))
            ):
                yield row
        after = page[-1].id


def to_settle(core: Core, tenant: str, by: str, most: int, after: str = "") -> list[ActionRow]:
    """The part of the recovery queue that waits for this person, oldest first."""
    with core.db.read() as session:
        return list(islice(_to_settle(session, Standing.of(session, tenant, by), by, tenant, after), most))


@dataclass
class History:
    loaded: Loaded
    attempts: list[AttemptRow]
    events: list[Event]


def history(session: Session, action_id: str) -> History:
    loaded = load(session, action_id)
    row = loaded.row
    if row.state == "succeeded" and row.effect_key:
        loaded.follow_ups = follow_ups(session, row)
    return History(loaded, session.all(q.ATTEMPTS, action_id=row.id), events_of(session, row))


def events_of(session: Session, row: ActionRow) -> list[Event]:
    place = {"tenant": row.tenant, "task_id": row.task_id, "since": row.first_seq}
    return session.all(q.EVENTS_OF_ACTION, action_id=row.id, **place)


def in_recovery(session: Session, tenant: str) -> list[ActionRow]:
    """Every action whose outcome is in doubt, partial or contradicted, oldest first."""
    rows = session.all(q.NEEDING_ATTENTION, tenant=bounds.name(tenant, "tenant"))
    found = {row.id: row for row in rows + session.all(q.BEING_RECONCILED, tenant=tenant)}
    # A sequence is in doubt because a step is, and that step is what gets settled.
    return [row for _, row in sorted(found.items()) if not (row.is_sequence and row.state in states.IN_DOUBT)]


def questions(core: Core, tenant: str, *, by: str | None, task_id: str | None, most: int = _ALL) -> list[QuestionRow]:
    """A task's questions, or else the open ones. With `by`, the first `most` that this person can answer now."""
    with core.db.read() as session:
        tenant, now = bounds.name(tenant, "tenant"), session.now()
        rows = None
        if task_id is not None:
            rows = session.all(q.QUESTIONS_IN_TASK, tenant=tenant, task_id=bounds.name(task_id, "task's id"))
        if by is None:
            return session.all(q.OPEN_QUESTIONS, tenant=tenant, now=now) if rows is None else rows
        standing = Standing.of(session, tenant, by)
        if rows is None:
            roles = [role for role in session.all(q.ROLES_ASKED, tenant=tenant) if role in standing.roles(by)]
            ways = [(q.QUESTIONS_TO_ACTOR, fold(by)), *((q.QUESTIONS_TO_ROLE, role) for role in roles)]
            found = (session.all(query, tenant=tenant, whose=whose, now=now, size=most) for query, whose in ways)
            rows = sorted(chain.from_iterable(found), key=lambda row: (row.expires_at, row.id))
        return [row for row in rows if row.state_at(now) == "open" and may_answer(standing, by, row)][:most]


def reviews(core: Core, tenant: str, by: str | None) -> list[tuple[ReviewRow, Loaded]]:
    """The uses of break-glass that nobody has reviewed. With `by`, only those that this person may."""
    with core.db.read() as session:
        rows = session.all(q.OPEN_REVIEWS, tenant=bounds.name(tenant, "tenant"))
        found = [(row, load(session, row.action_id)) for row in rows]
        if by is None:
            return found
        standing = Standing.of(session, tenant, by)
        return [(row, loaded) for row, loaded in found if may_review(standing, by, row, loaded.row.actor)]


def grants(core: Core, tenant: str) -> list[GrantRow]:
    return core.db.all(q.LIVE_GRANTS, tenant=bounds.name(tenant, "tenant"), now=core.db.now())
