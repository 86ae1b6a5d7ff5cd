"""The actions that one comes after."""

from signoff.model.records import ActionRow
from signoff.store import queries as q
from signoff.store.session import Session


def latest(session: Session, row: ActionRow) -> ActionRow:
    """Follow edits, answers and retries."""
    while row.next_id and (later := session.get(ActionRow, row.next_id)):
        row = later
    return row


def before(session: Session, row: ActionRow) -> list[ActionRow]:
    """Each at its newest revision, in order."""
    if row.turn is not None:
        writes = session.all(q.TURN, turn=row.turn, tenant=row.tenant, task_id=row.task_id) if row.place else []
        return [each for each in writes if (each.place or 0) < (row.place or 0)]
    named = session.get(ActionRow, row.after_id) if row.after_id else None
    return [latest(session, named)] if named and (named.tenant, named.task_id) == (row.tenant, row.task_id) else []
