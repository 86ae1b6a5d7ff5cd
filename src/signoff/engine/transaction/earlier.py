"""The actions that one comes after."""

from signoff.model import narrowing
from signoff.model.records import ActionRow
from signoff.store import queries as q
from signoff.store import sequences as sq
from signoff.store.session import Session


def latest(session: Session, row: ActionRow) -> ActionRow:
    """Follow edits, answers and retries, and a step into its sequence's next revision."""
    while later := _carried_over(session, row := _revised(session, row)):
        row = later
    return row


def _revised(session: Session, row: ActionRow) -> ActionRow:
    while row.next_id and (later := session.get(ActionRow, row.next_id)):
        row = later
    return row


def _carried_over(session: Session, step: ActionRow) -> ActionRow | None:
    """A sequence that is narrowed or asked again gets new steps, in the same order, without those that were dropped."""
    if not step.sequence_id or step.state != "cancelled" or step.code == narrowing.DROPPED:
        return None
    sequence = session.get(ActionRow, step.sequence_id)
    if not sequence or sequence.state != "superseded" or not sequence.next_id:
        return None
    kept = [each.id for each in session.all(sq.ROWS, sequence_id=sequence.id) if each.code != narrowing.DROPPED]
    return session.one(sq.ROW, sequence_id=sequence.next_id, step=kept.index(step.id) + 1)


def before(session: Session, row: ActionRow) -> list[ActionRow]:
    """Each at its newest revision, in order."""
    if row.turn is not None and row.order != "after":
        writes = session.all(q.TURN, turn=row.turn, tenant=row.tenant, task_id=row.task_id) if row.place else []
        return [each for each in writes if (each.place or 0) < (row.place or 0)]
    named = session.get(ActionRow, row.after_id) if row.after_id else None
    follow = _revised if row.order == "step" else latest
    return [follow(session, named)] if named and (named.tenant, named.task_id) == (row.tenant, row.task_id) else []
