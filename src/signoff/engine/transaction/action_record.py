"""An action's row, with its plan, votes, items and questions."""

import json
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

from signoff.engine.transaction.earlier import before
from signoff.model import states
from signoff.model.bounds import checked_id, not_found
from signoff.model.names import Names
from signoff.model.plan import Plan
from signoff.model.records import ActionRow, GrantRow, ItemRow, PlanRow, QuestionRow, TokenRow, VoteRow
from signoff.store import queries as q
from signoff.store import sequences as sq
from signoff.store.session import Session

Named = TypeVar("Named", bound=ActionRow | QuestionRow | GrantRow | TokenRow)


@dataclass
class Loaded:
    row: ActionRow
    plan: Plan
    sealed: str | None = None
    votes: list[VoteRow] = field(default_factory=list)
    items: list[ItemRow] = field(default_factory=list)
    questions: list[QuestionRow] = field(default_factory=list)
    #: What the tool returned, if it ran in this process just now. The stored result is its JSON form.
    returned: tuple[object] | None = None
    #: Its tenant's freezes, as they were when it was read.
    freezes: list[dict[str, Any]] = field(default_factory=list)
    #: For a partial action: see `follow_ups`.
    follow_ups: list[ActionRow] = field(default_factory=list)
    #: What it comes after, unless it is a step.
    earlier: list[ActionRow] = field(default_factory=list)
    #: For a sequence: the newest revision of each step.
    steps: "list[Loaded]" = field(default_factory=list)

    @property
    def turn(self) -> "Loaded | None":
        """Of a sequence that is under way: the step whose turn it is."""
        under_way = self.row.state in states.OPEN and self.row.approved_at is not None
        return next((step for step in self.steps if step.row.step == self.row.item), None) if under_way else None

    def ayes(self, subject: str = "plan") -> list[VoteRow]:
        """The votes for exactly this plan."""
        wanted = subject, self.row.plan_hash
        return [vote for vote in self.votes if vote.approve and (vote.subject, vote.plan_hash) == wanted]

    def approvers(self, subject: str = "plan") -> Names:
        return Names(vote.person for vote in self.ayes(subject))

    def behind(self, subject: str = "plan") -> list[str]:
        """The voters, and the people for whom they voted as delegates."""
        return [name for vote in self.ayes(subject) for name in (vote.person, *vote.principals)]


def by_id(session: Session, record: type[Named], id: str, tenant: str | None = None) -> Named:
    """Raises `not_found`. With a `tenant`, another tenant's row is treated exactly like a missing one."""
    what = record.__name__.removesuffix("Row").lower()
    row = session.get(record, checked_id(what, id))
    if row is None or tenant not in (None, row.tenant):
        raise not_found(what, id)
    return row


def expect_loading(session: Session, action_id: str) -> None:
    session.expect(q.ACTION, id=action_id)
    session.expect(q.VOTES, action_id=action_id)


def load(session: Session, action_id: str) -> Loaded:
    expect_loading(session, checked_id("action", action_id))
    found = session.one(q.ACTION, id=action_id)
    if found is None:
        raise not_found("action", action_id)
    return complete(session, *found)


def complete(session: Session, row: ActionRow, stored: PlanRow, freezes: str | None) -> Loaded:
    loaded = Loaded(row, Plan(stored.envelope), stored.sealed, freezes=json.loads(freezes) if freezes else [])
    if (row.terms.seats and not row.rides_along) or row.state in states.IN_DOUBT:
        loaded.votes = session.all(q.VOTES, action_id=row.id)
    if row.batch == "items" and row.attempt:
        loaded.items = session.all(q.ITEMS, action_id=row.id)
    if row.after_id and row.order != "step":
        loaded.earlier = before(session, row)
    if row.state == "partial":
        loaded.follow_ups = follow_ups(session, row)
    if row.question_id:
        loaded.questions = session.all(q.QUESTIONS_ON_ACTION, tenant=row.tenant, task_id=row.task_id, action_id=row.id)
    if row.is_sequence:
        loaded.steps = steps_with_plans(session, row.id)
    return loaded


def steps_with_plans(session: Session, sequence_id: str) -> list[Loaded]:
    return [complete(session, *found) for found in session.all(sq.PLANS, sequence_id=sequence_id)]


def follow_ups(session: Session, row: ActionRow) -> list[ActionRow]:
    """For showing: the later remainders of an action's batch, and its undos with theirs, oldest first.

    One that is past its deadline is given as expired.
    """
    first: ActionRow | None = row
    while first and first.purpose == "remainder":
        first = session.get(ActionRow, first.amends_id)
    found, undoing = [first or row], set()
    for each in found:
        for later in session.all(q.AMENDMENTS, tenant=row.tenant, task_id=row.task_id, amends_id=each.id):
            found.append(later)
            if later.purpose == "compensation" or each.id in undoing:
                undoing.add(later.id)
    return [
        replace(
            each,
            purpose="compensation" if each.id in undoing else "remainder",
            state=each.state_at(session.now()),
        )
        for each in sorted(found[1:], key=lambda each: each.first_seq)
        if each.id in undoing or each.first_seq > row.first_seq
    ]


def newest(session: Session, action_id: str) -> Loaded:
    """Follow edits and answers to the revision that took this one's place."""
    loaded = load(session, action_id)
    while loaded.row.state == "superseded" and loaded.row.next_id:
        loaded = load(session, loaded.row.next_id)
    return loaded
