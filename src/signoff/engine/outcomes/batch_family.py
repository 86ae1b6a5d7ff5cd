"""An action, its remainders and its compensations, seen together.

They share a task, so its lock orders all that happens to them. No item is repeated among them because
only one is under way at a time, each is confined to what the records left to do when it was made, and
one that is not sent yet is void as soon as those records change.
"""

from typing import Any

from signoff.engine.transaction.change import SYSTEM, Change
from signoff.model import states
from signoff.model.phrase import Phrase, say
from signoff.model.records import ActionRow
from signoff.model.words import sentences
from signoff.store import queries as q

CLOSED = states.DEALT_WITH
TOOK_EFFECT = ("succeeded", "partial")
UNDER_WAY = states.OPEN | states.IN_DOUBT


def amended(change: Change, row: ActionRow) -> ActionRow:
    found = change.session.get(ActionRow, row.amends_id)
    assert found
    return found


def _amending(change: Change, row: ActionRow, purpose: str) -> list[ActionRow]:
    found = change.session.all(q.AMENDMENTS, tenant=row.tenant, task_id=row.task_id, amends_id=row.id)
    return [each for each in found if each.purpose == purpose]


def parts(change: Change, row: ActionRow) -> list[ActionRow]:
    """The action that `row` is or continues, then all its remainders, oldest first. `row` is among them."""
    found = [row]
    while found[0].purpose == "remainder":
        found = [amended(change, found[0])]
    for part in found:
        found += [row if each.id == row.id else each for each in _amending(change, part, "remainder")]
    return sorted(found, key=lambda part: part.first_seq)


def undos(change: Change, first: ActionRow) -> list[ActionRow]:
    """Every compensation of an action, with its remainders, oldest first."""
    found = [part for undo in _amending(change, first, "compensation") for part in parts(change, undo)]
    return sorted(found, key=lambda part: part.first_seq)


def is_open_partial(row: ActionRow) -> bool:
    return row.state == "partial" and row.code not in CLOSED


def void_unsent(change: Change, rows: list[ActionRow], code: str, why: Phrase) -> None:
    for row in rows:
        if row.state in states.UNSENT:
            change.move(row, "stale" if row.state == "approved" else "cancelled", SYSTEM, code, why)


def after_success(change: Change, row: ActionRow) -> None:
    """A remainder or a compensation is done in full, which settles what it amends."""
    done = parts(change, row)
    if _has_loose_ends(change, done):
        return
    for part in filter(is_open_partial, done):
        close(change, part, SYSTEM, "completed", rest_done(row, done), by_action=row.id)
    if done[0].purpose == "compensation":
        undone = parts(change, amended(change, done[0]))
        if not _has_loose_ends(change, undone):
            for part in undone:
                if part.state in TOOK_EFFECT:
                    said = say("It was undone by {action}, which {who} asked for.", action=row.id, who=asker(row))
                    close(change, part, SYSTEM, "compensated", said, by_action=row.id)


def rest_done(row: ActionRow, family: list[ActionRow]) -> Phrase:
    said = say("The rest was done as {action}, which {who} asked for.", action=row.id, who=asker(row))
    return sentences([said, *(Phrase.loads(each.detail) for each in family if each.code == "narrowed" and each.detail)])


def asker(row: ActionRow) -> Phrase | str:
    return say("the agent") if row.origin == "agent" else row.actor


def _has_loose_ends(change: Change, rows: list[ActionRow]) -> bool:
    """An item that may be applied, in whole or in part, is neither sent again nor undone."""
    partial = (row for row in rows if row.state == "partial" and row.batch == "items")
    return any(item.state == "unknown" for row in partial for item in change.session.all(q.ITEMS, action_id=row.id))


def close(change: Change, row: ActionRow, who: str, how: str, said: Phrase | None = None, **payload: Any) -> None:
    """Record that an action which had an effect is dealt with. A partial one leaves the recovery queue.

    `said` tells by whom and why, and is added to the action's detail.
    """
    if said:
        whole = say("{why} {closing}", why=Phrase.loads(row.detail), closing=said) if row.detail else said
        change.session.update(row, detail=whole.dumps())
    if row.state == "partial":
        change.release_effect(row)
    change.session.update(row, code=how, attention=None if row.attention == "partial" else row.attention)
    change.event(f"resolution.{how}", who, row, **payload)
    change.wake()


def restate(change: Change, row: ActionRow, why: Phrase) -> None:
    """Replace the account of what was applied. Who accepted or finished it stays."""
    closing = Phrase.loads(row.detail).values.get("closing") if row.detail and row.code != "compensated" else None
    change.session.update(row, detail=(say("{why} {closing}", why=why, closing=closing) if closing else why).dumps())
