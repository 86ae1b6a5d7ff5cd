"""What an action comes after, and whether its turn has come.

An action waits for one that its caller named ("after"), for the step before it ("step"), or for every earlier write
of a model's turn ("turn"). All are in its own task, so one lock orders them.
"""

import json
from dataclasses import dataclass, field
from typing import Any

from signoff.engine.transaction.earlier import before, latest
from signoff.model import bounds, states
from signoff.model.errors import SignoffError
from signoff.model.phrase import Phrase, say
from signoff.model.records import ActionRow
from signoff.model.words import word
from signoff.policy.verdict import Blocked
from signoff.store import queries as q
from signoff.store.session import Session

#: The code of an approved action whose turn has not come.
#: The code of one that is cancelled because an earlier one did not succeed.
STOPPED = "earlier_step"
#: The code of a call whose `after` cannot be used.
INVALID = "invalid_after"
#: The `link` of a revision that asks again, because an earlier write of its turn did not succeed.
LINK = "order"
_WARNED_OF = 3


@dataclass
class Place:
    """How things stand before an action."""

    #: The last earlier action that has not ended.
    pending: ActionRow | None = None
    #: The earlier writes of its turn that have ended without success.
    unmet: list[ActionRow] = field(default_factory=list)
    earlier: list[ActionRow] = field(default_factory=list)

    def warnings(self) -> list[Phrase]:
        listed = [_did_not_succeed(each) for each in self.unmet[:_WARNED_OF]]
        return [*listed, _more_did_not(len(self.unmet) - _WARNED_OF)] if len(self.unmet) > _WARNED_OF else listed

    def for_plan(self, row: ActionRow) -> dict[str, Any]:
        unmet = [{"id": each.id, "tool": each.tool, "state": each.state} for each in self.unmet]
        return {"order": row.order, "id": row.after_id} | ({"unmet": unmet} if unmet else {})


def has_worked(row: ActionRow) -> bool:
    return row.state == "succeeded" and row.code != "compensated"


def place_among(earlier: list[ActionRow]) -> Place:
    pending = [each for each in earlier if each.state in states.OPEN]
    unmet = [each for each in earlier if each.state not in states.OPEN and not has_worked(each)]
    return Place(pending[-1] if pending else None, unmet, earlier)


def join(session: Session, row: ActionRow) -> Place | None:
    """Tie a call that is being planned to what it comes after. Raises `Blocked` if it can never run."""
    if not (row.after_id or row.place):
        return None
    if not (earlier := before(session, row)):
        if row.turn is not None:
            return None
        # Another task's action, or another tenant's, is treated exactly like a missing one.
        named = row.after_id
        session.update(row, after_id=None, order=None)
        raise Blocked(INVALID, say("It is to come after {action}, but this task has no such action.", action=named))
    place = place_among(earlier)
    session.update(row, after_id=(place.pending or earlier[-1]).id, order=row.order or "turn")
    if place.unmet and row.order != "turn":
        raise Blocked(STOPPED, stopped_by(place.unmet[0]))
    if place.pending and row.order == "after" and row.link is None:
        _check_length(session, row)
    for each in earlier:
        if each.state in states.OPEN:
            session.update(each, followed=True)
    return place


def pending_before(session: Session, row: ActionRow) -> list[ActionRow]:
    """The chain of actions that have not ended and that it waits for, from the first."""
    waiting = {each.id: each for each in session.all(q.OPEN_IN_TASK, tenant=row.tenant, task_id=row.task_id)}
    chain = []
    while earlier := waiting.pop(row.after_id or "", None):
        chain.append(row := earlier)
    return chain[::-1]


def _check_length(session: Session, row: ActionRow) -> None:
    if len(pending_before(session, row)) >= bounds.CHAIN_LENGTH:
        why = say(
            "It is to come after {action}, which would make a chain of more than {count} calls that have not ended.",
            action=row.after_id,
            count=bounds.CHAIN_LENGTH,
        )
        raise Blocked(INVALID, why)


def require_same(session: Session, row: ActionRow, after: str) -> None:
    """A call that is made again under its key cannot come after something else. So there can be no cycle."""
    named = session.get(ActionRow, after)
    named = latest(session, named) if named and (named.tenant, named.task_id) == (row.tenant, row.task_id) else None
    if named and row.order == "after" and [each.id for each in before(session, row)] == [named.id]:
        return
    what = f"The key '{row.call_key}' already names a call in this task ({row.id}, to {row.tool})"
    if named and row.id in [each.id for each in (*pending_before(session, named), named)]:
        raise SignoffError(INVALID, f"{what}. For it to come after {after} would be a cycle. Nothing was changed.")
    raise SignoffError("key_conflict", f"{what}, which does not come after {after}. Give this call a key of its own.")


def stopped_by(earlier: ActionRow) -> Phrase:
    return say(
        "It comes after {tool} ({action}), which did not succeed: {state}.",
        tool=earlier.tool,
        action=earlier.id,
        state=_state(earlier),
    )


def _did_not_succeed(earlier: ActionRow) -> Phrase:
    return say(
        "The model wrote this to follow {tool} ({action}), which did not succeed: {state}. "
        "Approve it only if it is still right.",
        tool=earlier.tool,
        action=earlier.id,
        state=_state(earlier),
    )


def _more_did_not(count: int) -> Phrase:
    return say("Further earlier calls that did not succeed: {count}.", count=count)


def _state(row: ActionRow) -> Phrase | str:
    return word("compensated" if row.state == "succeeded" else row.state)


def warnings_anew(row: ActionRow, place: Place) -> list[Phrase]:
    """Its warnings, with those about earlier writes brought up to date."""
    ours = _did_not_succeed(row).template, _more_did_not(0).template
    return [*place.warnings(), *(w for w in map(Phrase.from_json, json.loads(row.warnings)) if w.template not in ours)]


def left_behind(row: ActionRow) -> Phrase:
    """Why it is withdrawn after a new message from the user."""
    if row.state == "approved":
        return say("It had been approved, but the user sent a new message before it ran.")
    return say("The user sent a new message instead.")


def why_asked() -> Phrase:
    return say("An earlier write of the same turn did not succeed")


def is_held(row: ActionRow) -> bool:
    """Whether it is approved, and its turn has not come."""
    return row.state == "approved" and bool(row.waits)
