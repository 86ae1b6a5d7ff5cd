"""What can still follow a partial action. The model's message, the advice and the buttons all read this."""

from collections.abc import Sequence

from signoff.engine.outcomes.batch_family import TOOK_EFFECT, UNDER_WAY, is_open_partial
from signoff.engine.transaction.action_record import Loaded
from signoff.model import states
from signoff.model.records import ActionRow


def under_way(follow_ups: Sequence[ActionRow]) -> ActionRow | None:
    """There is at most one remainder or undo that has not ended."""
    return next((each for each in follow_ups if each.state in UNDER_WAY), None)


def undone_in_part(follow_ups: Sequence[ActionRow]) -> bool:
    return any(each.purpose == "compensation" and each.state in TOOK_EFFECT for each in follow_ups)


def has_rest(loaded: Loaded) -> bool:
    """Whether a remainder can be asked for now."""
    row, later = loaded.row, loaded.follow_ups
    if row.is_sequence:
        return _has_steps_left(loaded)
    if row.sequence_id:
        return False
    if not is_open_partial(row) or row.batch != "items" or row.erased_at or under_way(later) or undone_in_part(later):
        return False
    asked_anew = row.next_id and row.next_id not in {each.id for each in later}
    if asked_anew or any(each.state == "succeeded" for each in later):
        return False
    return sum(item.state in ("succeeded", "unknown") for item in loaded.items) < row.targets


def _has_steps_left(loaded: Loaded) -> bool:
    row, later, steps = loaded.row, loaded.follow_ups, [step.row for step in loaded.steps]
    if row.erased_at or under_way(later) or unclear_step(loaded):
        return False
    if row.state != "partial":
        return row.state in ("failed", "stale") and not (row.next_id or row.purpose)
    is_undone = row.purpose != "compensation" and (undone_in_part(later) or any(s.code == "compensated" for s in steps))
    return is_open_partial(row) and not is_undone


def unclear_step(sequence: Loaded) -> ActionRow | None:
    """A step of which nobody knows how much was done. Nothing that would follow it can be proposed."""
    for step in sequence.steps:
        row = step.row
        has_unknown_part = row.batch != "items" or any(item.state == "unknown" for item in step.items)
        if row.state in states.IN_DOUBT or (is_open_partial(row) and has_unknown_part):
            return row
    return None
