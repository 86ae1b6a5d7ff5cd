"""What has changed for one customer since a cursor, and waiting for that."""

import json
import time
from collections.abc import Iterator, Sequence

from signoff.engine.decisions import answers
from signoff.engine.outcomes import deadlines
from signoff.engine.queries import customer_cards, customer_wakeups, task_state
from signoff.engine.queries.customer_cards import Cards, Customer, Row, find, place
from signoff.engine.queries.customer_cursor import Cursor, Mark
from signoff.engine.transaction.context import Core
from signoff.model import states
from signoff.model.records import ActionRow, TaskRow
from signoff.runtime.io import IO
from signoff.store import customers
from signoff.store.customers import Head
from signoff.store.session import Session
from signoff.views.customer import CustomerUpdates

PAGE = 50
#: A waiter looks this often unasked, in case a commit was too slow to wake it.
_LOOK = 15.0
#: However busy the customer's agents are, a waiter rests this long between looks.
_REST = 0.05
_ALL = 2**31 - 1
#: These events change no card.
_QUIET = ("refused", "escalated", "notice.", "check.", "attempt.", "break_glass.", "question.passed")


async def wait(core: Core, io: IO, customer: Customer, cursor: str | None, timeout: float | None) -> CustomerUpdates:
    """With no cursor, it gives what is open at once."""
    start, end = Cursor.read(cursor), time.monotonic() + (float("inf") if timeout is None else timeout)
    if start.start is None or timeout == 0:
        return (await io.store(_look, core, customer, start))[0]
    signal = io.signal()
    with customer_wakeups.watch(core, customer.tenant, customer.name, signal.set):
        while True:
            found, due_in = await io.store(_look, core, customer, start)
            if found.cards or found.tasks or not io.patience or time.monotonic() >= end:
                return found
            start = Cursor.read(found.cursor)
            await io.sleep(_REST)
            await signal.wait(max(min(end - time.monotonic(), due_in, _LOOK), 0))


def _due_at(row: Row) -> float:
    due_at = row.due_at if isinstance(row, ActionRow) else row.expires_at
    return float("inf") if due_at is None else due_at


def _open(session: Session, customer: Customer) -> list[Row]:
    return list(filter(customer.has, customer_cards.rows(session, customer, open=True, before=None, size=_ALL)))


def _apply_deadlines(core: Core, customer: Customer) -> float:
    """So that an expiry is told even if no worker runs. Returns the seconds until the next deadline."""
    with core.db.read() as session:
        waiting, now = _open(session, customer), session.now()
    for row in waiting:
        if isinstance(row, ActionRow):
            if deadlines.is_due(row, now):
                deadlines.catch_up(core, row.id)
        elif now >= row.expires_at:
            answers.catch_up(core, row.id)
    return min((at - now for at in map(_due_at, waiting) if at > now), default=_LOOK)


def _look(core: Core, customer: Customer, cursor: Cursor) -> tuple[CustomerUpdates, float]:
    due_in = _apply_deadlines(core, customer)
    with core.db.read() as session:
        now, start = session.now(), cursor.start
        # The heads come first, so that each card is at least as new as the cursor that comes with it.
        query = customers.heads(one=customer.task is not None)
        heads = session.all(query, **customer.params, floor=start.floor if start else now)
        if start:
            ids, tasks = _changed(session, customer.tenant, heads, start.places(session, customer.tenant, heads))
        else:
            ids = {row.id for row in _open(session, customer)}
            tasks = [head.task_id for head in heads if head.control not in ("agent", "closed")]
        found = _with_cards(session, customer, ids, cursor.after)
        cards, end, more = Cards(core, session, customer), cursor.end or Mark.at(heads, now), len(found) > PAGE
        held = (row for id in tasks if not more and (row := session.get(TaskRow, customer.tenant, id)))
        updates = CustomerUpdates(
            cards=tuple(map(cards.of, found[:PAGE])),
            tasks=tuple(cards.writer.task(row.id, task_state.picture(session, row).task.control) for row in held),
            cursor=str(Cursor(start, end, place(found[PAGE - 1].id)) if more else Cursor(end)),
            more=more,
        )
    return updates, due_in


def _changed(
    session: Session, tenant: str, heads: Sequence[Head], places: dict[str, int]
) -> tuple[set[str], list[str]]:
    """The actions and questions that have had events since these places, and the tasks that have changed hands."""
    ids: set[str | None] = set()
    tasks = []
    for head in heads:
        if (after := places.get(head.task_id, 0)) == head.seq:
            continue
        events = session.all(customers.EVENTS, tenant=tenant, task_id=head.task_id, after=after, last=head.seq)
        for kind, action_id, payload in events:
            if not kind.startswith(_QUIET):
                ids |= {action_id, json.loads(payload or "{}").get("question")}
            if kind == "action.planning" and (revision := session.get(ActionRow, action_id)):
                ids.add(revision.previous_id)  # It now has a `next_id`.
        kinds = {kind for kind, _, _ in events}
        tasks += [head.task_id] if any(f"control.{each}" in kinds for each in states.CONTROL) else []
        if "erased.task" in kinds:
            ids.update(session.all(customers.IDS_IN_TASK, tenant=tenant, task_id=head.task_id))
    return set(filter(None, ids)), tasks


def _related(row: Row) -> Iterator[str | None]:
    """The others whose cards a change to this one changes."""
    if isinstance(row, ActionRow):
        yield from (row.sequence_id, row.amends_id, row.question_id if row.erased_at else None)


def _with_cards(session: Session, customer: Customer, ids: set[str], after: str) -> list[Row]:
    """Oldest first."""
    found = {id: row for id in ids if (row := find(session, id))}
    others = {id for row in found.values() for id in _related(row) if id and id not in found}
    rows = [*found.values(), *filter(None, (find(session, id) for id in others))]
    return sorted((row for row in rows if customer.has(row) and place(row.id) > after), key=lambda row: place(row.id))
