"""A request that is sent again, because its answer was lost, gets what it got the first time.

A step with a key needs none of this. One with no key is forgotten once its outcome has been returned,
and only the caller knows whether that answer arrived.
"""

from signoff.engine.transaction.change import Change
from signoff.model import states
from signoff.model.calls import COLLECT_WITHIN, TaskRef
from signoff.model.errors import SignoffError
from signoff.model.records import ActionRow, QuestionRow, RequestRow
from signoff.store.session import Session


def is_too_old(step: ActionRow | QuestionRow, now: float) -> bool:
    # A deadline ends a step when it passes, however much later that is recorded.
    unsent = step.state in (*states.UNSENT, "open", "expired")
    ended_at = step.expires_at if unsent else step.ended_at
    return ended_at is not None and now >= ended_at + COLLECT_WITHIN


def recall(session: Session, task: TaskRef, request_id: str | None, input_hash: str | None) -> str | None:
    """The id of the action or question that this request led to."""
    row = session.get(RequestRow, task.tenant, task.id, request_id) if request_id else None
    if row and row.input_hash != input_hash:
        raise SignoffError("key_conflict", "This Idempotency-Key was sent with another request. Use a new one.")
    return row.subject_id if row else None


def key_conflict(key: str | None, row: ActionRow) -> SignoffError:
    return SignoffError(
        "key_conflict",
        f"The key '{key}' already names another call in this task ({row.id}, to {row.tool}). "
        "A different call needs a key of its own.",
    )


def remember(change: Change, request_id: str | None, input_hash: str | None, subject_id: str) -> None:
    if request_id:
        row = RequestRow(change.task.tenant, change.task.id, request_id, subject_id, input_hash)
        change.session.insert(row, replace=True)
