"""One customer's requests and questions, as cards.

Whatever is not theirs is `not_found`, exactly like what does not exist.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

from signoff.engine.decisions import answers
from signoff.engine.guards import declines
from signoff.engine.queries import allowed_steps, snapshots
from signoff.engine.transaction.action_record import load
from signoff.engine.transaction.change import person
from signoff.engine.transaction.context import Core
from signoff.engine.transaction.roles_now import Standing
from signoff.model import bounds, times
from signoff.model.errors import SignoffError
from signoff.model.names import fold, same
from signoff.model.records import ActionRow, Event, QuestionRow, TaskRow
from signoff.store import customers
from signoff.store.session import Session
from signoff.views.caller import Caller, forbidden
from signoff.views.cards.customer import Writer
from signoff.views.cards.customer_reader import CustomerReader
from signoff.views.customer import CustomerCard
from signoff.views.without_staff import REVISED

Row = ActionRow | QuestionRow
#: Sorts after every id.
_LAST = "g"


@dataclass(frozen=True)
class Customer:
    """Whose cards are read, and how they are written."""

    tenant: str
    name: str
    reader: CustomerReader
    #: Only this task's.
    task: str | None = None

    @classmethod
    def of(cls, caller: Caller, actor: str, *wishes: str | None, zone: str | None, task: str | None = None) -> Customer:
        """`wishes` name the language, the first choice first."""
        bounds.name(actor, "actor")
        if caller.token and not caller.token._may_name(actor):
            raise forbidden(caller, f"the actor {actor}")
        task = None if task is None else bounds.name(task, "task's id")
        return cls(caller.tenant, actor, CustomerReader.of(*wishes, zone=zone), task)

    @property
    def params(self) -> dict[str, str | None]:
        return {"tenant": self.tenant, "actor": fold(self.name), "task": self.task}

    def has(self, row: Row | None) -> bool:
        """Whether it has a card of theirs."""
        if row is None or row.tenant != self.tenant or self.task not in (None, row.task_id):
            return False
        if isinstance(row, QuestionRow):
            return same(row.actor, self.name)
        is_request = row.audience is not None or (row.link in REVISED and not row.rides_along)
        return (is_request or declines.has_stopped_asking(row)) and row.is_for(self.name)


def place(id: str) -> str:
    """Actions and questions sort together by this."""
    return id.partition("_")[2]


def find(session: Session, id: str | None) -> Row | None:
    if id is None:
        return None
    return session.get(QuestionRow, id) if id.startswith("qst_") else session.get(ActionRow, id)


class Cards:
    """Makes a customer's cards, for as long as one session lasts."""

    def __init__(self, core: Core, session: Session, customer: Customer, *, full: bool = False) -> None:
        self._core, self._session, self._customer, self._now = core, session, customer, session.now()
        self.writer = Writer(customer.reader, times.moment(self._now), full=full)

    @cached_property
    def _standing(self) -> Standing:
        return Standing.of(self._session, self._customer.tenant, self._customer.name)

    def _if_card(self, id: str | None) -> str | None:
        return id if self._customer.has(find(self._session, id)) else None

    def _may_resume(self, row: ActionRow) -> bool:
        task = self._session.get(TaskRow, row.tenant, row.task_id)
        noes = declines.standing(self._session, row.tenant, row.actor)
        return bool(task and task.control == "agent" and noes and noes[0].id < row.id)

    def of(self, row: Row) -> CustomerCard:
        name = self._customer.name
        if isinstance(row, QuestionRow):
            is_open = row.state_at(self._now) == "open"
            may = is_open and row.to_role is None and answers.may_answer(self._standing, name, row)
            asked = snapshots.question(self._core, row)
            return self.writer.question(asked, ["answer"] if may else [], part_of=self._if_card(row.action_id))
        loaded = load(self._session, row.id)
        can = allowed_steps.of_actor(self._standing, loaded, self._now, name)
        if declines.has_stopped_asking(row) and self._may_resume(row):
            can |= {"resume"}
        repeats = any(each.row.twin_seen for each in loaded.steps or [loaded])
        first = self._session.get(Event, row.tenant, row.task_id, row.first_seq) if row.link else None
        is_own = first is not None and same(first.who, person(name.strip()))
        action, follows = snapshots.action(self._core, loaded), self._if_card(row.previous_id)
        return self.writer.action(action, can, follows=follows, repeats=repeats, own_revision=is_own)


def one(core: Core, customer: Customer, id: str, *, full: bool = False) -> CustomerCard:
    with core.db.read() as session:
        row = find(session, bounds.checked_id("card", id))
        if row is None or not customer.has(row):
            raise bounds.not_found("card", id)
        return Cards(core, session, customer, full=full).of(row)


def rows(session: Session, customer: Customer, *, open: bool, before: str | None, size: int) -> list[Row]:
    """Newest first. Some may have no card."""
    which = {"one": customer.task is not None, "open": open}
    given = {**customer.params, "before": before or _LAST, "size": size}
    found: list[Row] = [*session.all(customers.actions(**which), **given)]
    found += session.all(customers.questions(**which), **given)
    return sorted(found, key=lambda row: place(row.id), reverse=True)[:size]


def page(
    core: Core, customer: Customer, *, open: bool = False, cursor: str | None = None, size: int = 50
) -> tuple[list[CustomerCard], str | None]:
    """Newest first, and the next page's cursor. A page may be short, and still have a next."""
    if cursor is not None and not (cursor.isascii() and cursor.isalnum()):
        raise SignoffError("invalid_cursor", "The cursor is not one that this list gave. Start again without it.")
    with core.db.read() as session:
        found, cards = rows(session, customer, open=open, before=cursor, size=size + 1), Cards(core, session, customer)
        made = (cards.of(row) for row in found[:size] if customer.has(row))
        return [each for each in made if each.open or not open], place(found[size - 1].id) if found[size:] else None
