"""A sequence, the sequences that do its rest, and those that undo it, seen together.

They are tied as a batch and its amendments are. A step of an undo also amends the step that it undoes.
"""

from signoff.engine.outcomes import batch_family
from signoff.engine.transaction.change import SYSTEM, Change
from signoff.engine.transaction.sequence_state import steps_of
from signoff.model import states
from signoff.model.phrase import Phrase, say
from signoff.model.records import ActionRow
from signoff.store import sequences as sq


def of_step(change: Change, step: ActionRow) -> ActionRow:
    found = change.session.get(ActionRow, step.sequence_id)
    assert found
    return found


def members(change: Change, sequence: ActionRow) -> tuple[list[ActionRow], list[ActionRow]]:
    """The first sequence with its rests, and its undos. Each list has the oldest first."""
    original = batch_family.amended(change, sequence) if sequence.purpose == "compensation" else sequence
    parts = batch_family.parts(change, original)
    return parts, batch_family.undos(change, parts[0])


def steps_in(change: Change, sequences: list[ActionRow]) -> list[ActionRow]:
    return [step for each in sequences for step in steps_of(change.session, each.id)]


def may_have_effect(step: ActionRow) -> bool:
    """Whether something that it changed may still stand."""
    sent = step.effect_key is not None and step.state not in states.NO_EFFECT | states.UNSENT
    return sent and step.code != "compensated"


def after_success(change: Change, row: ActionRow) -> None:
    """A step or a compensation has succeeded. That may be the end of a rest, or of the undoing of a sequence."""
    if row.sequence_id and (sequence := of_step(change, row)).purpose:
        if change.session.one(sq.ROW, sequence_id=sequence.id, step=(row.step or 0) + 1) is None:
            _settle(change, sequence, sequence)
    elif row.purpose == "compensation" and (step := batch_family.amended(change, row)).sequence_id:
        _settle(change, of_step(change, step), row)


def _settle(change: Change, sequence: ActionRow, by: ActionRow) -> None:
    parts, undos = members(change, sequence)
    named = {"action": by.id, "who": batch_family.asker(by)}
    if by.purpose == "remainder":
        _close(change, parts, "completed", batch_family.rest_done(by, parts), by)
        return
    if by.is_sequence:
        _close(change, undos, "completed", batch_family.rest_done(by, undos), by)
    if not any(map(may_have_effect, steps_in(change, parts))):
        said = say("It was undone by {action}, which {who} asked for.", **named)
        for part in parts:
            if part.state in batch_family.TOOK_EFFECT and part.code != "compensated":
                batch_family.close(change, part, SYSTEM, "compensated", said, by_action=by.id)


def _close(change: Change, rows: list[ActionRow], how: str, said: Phrase, by: ActionRow) -> None:
    for row in filter(batch_family.is_open_partial, rows):
        batch_family.close(change, row, SYSTEM, how, said, by_action=by.id)


def void_later(change: Change, step: ActionRow, code: str, why: Phrase) -> None:
    """The record of a step has changed, so stop every rest, retry and undo that was made from it."""
    sequence = of_step(change, step)
    parts, undos = members(change, sequence)
    later = [each for each in (*parts, *undos) if each.first_seq > sequence.first_seq]
    while sequence.next_id and (retry := change.session.get(ActionRow, sequence.next_id)):
        later.append(sequence := retry)
    batch_family.void_unsent(change, later, code, why)
    batch_family.void_unsent(change, steps_in(change, later), code, why)
