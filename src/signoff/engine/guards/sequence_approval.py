"""What must hold of a sequence for one of its steps to be sent."""

from dataclasses import dataclass

from signoff.engine.transaction.action_record import Loaded
from signoff.model import states
from signoff.model.phrase import say
from signoff.model.plan import Plan
from signoff.model.quorum import Terms
from signoff.model.records import ActionRow, PlanRow
from signoff.policy.verdict import Blocked
from signoff.runtime.recent import Recent
from signoff.store import queries as q
from signoff.store.session import Session


@dataclass(frozen=True)
class _Listed:
    action: str
    terms: Terms
    #: Each step's number and plan hash, by its id.
    steps: dict[str, tuple[int, str]]


#: By the hash of the plan that was read, so that each step need not read the whole plan again.
_read: Recent[str, _Listed] = Recent(64)


def _tampered() -> Blocked:
    return Blocked("plan_tampered", say("The stored plan is not the one that was approved."))


def _listed(session: Session, sequence: ActionRow) -> _Listed:
    if (found := _read.get(sequence.plan_hash or "")) is None:
        stored = session.get(PlanRow, sequence.id)
        if stored is None or (plan := Plan(stored.envelope)).hash != sequence.plan_hash:
            raise _tampered()
        steps = {each["action"]: (number, each["plan_hash"]) for number, each in enumerate(plan.head["steps"], 1)}
        _read.put(plan.hash, found := _Listed(plan.head["action"], plan.terms, steps))
    return found


def of(session: Session, step: Loaded) -> tuple[Loaded, Terms]:
    """The step's sequence with its votes but no plan, and the terms in that plan. Raises `Blocked`."""
    row = step.row
    sequence = session.get(ActionRow, row.sequence_id)
    if sequence is None or sequence.approved_at is None or sequence.state not in states.OPEN:
        raise Blocked("approval_void", say("Its sequence is not approved."))
    listed = _listed(session, sequence)
    unlisted = row.awaits_sequence and listed.steps.get(row.id) != (row.step, row.plan_hash)
    if listed.action != sequence.id or unlisted or "separately" in step.plan.head:
        raise _tampered()
    votes = session.all(q.VOTES, action_id=sequence.id) if listed.terms.seats else []
    return Loaded(sequence, Plan("{}"), votes=votes), listed.terms


def is_earlier_step(session: Session, row: ActionRow, action_id: str | None) -> bool:
    """Two steps with one effect were shown together, so the first does not make the second stale."""
    twin = session.get(ActionRow, action_id) if row.sequence_id and action_id else None
    return twin is not None and twin.sequence_id == row.sequence_id
