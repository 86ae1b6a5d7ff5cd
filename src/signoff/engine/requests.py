"""A request that is sent again, because its answer was lost, gets what it got the first time.

A step with a key needs none of this. One with no key is forgotten once its outcome has been returned,
and only the caller knows whether that answer arrived.
"""

from __future__ import annotations

from signoff.engine.change import Change
from signoff.engine.core import TaskRef
from signoff.model.errors import SignoffError
from signoff.model.records import RequestRow
from signoff.store.session import Session


def recall(session: Session, task: TaskRef, request_id: str | None, input_hash: str | None) -> str | None:
    """The id of the action or question that this request led to."""
    row = session.get(RequestRow, task.tenant, task.id, request_id) if request_id else None
    if row and row.input_hash != input_hash:
        raise SignoffError("key_conflict", "This Idempotency-Key was sent with another request. Use a new one.")
    return row.subject_id if row else None


def remember(change: Change, request_id: str | None, input_hash: str | None, subject_id: str) -> None:
    if request_id:
        row = RequestRow(change.task.tenant, change.task.id, request_id, subject_id, input_hash)
        change.session.insert(row, replace=True)
