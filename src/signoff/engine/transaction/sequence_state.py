"""A sequence's own action follows its steps, and its steps end with it. Both happen just before the commit."""

from typing import Any

from signoff.engine.transaction.change import SYSTEM, Change, proposer
from signoff.model import bounds, sequences, states
from signoff.model.phrase import Phrase, say
from signoff.model.records import ActionRow
from signoff.model.words import sentences, word
from signoff.store import sequences as sq
from signoff.store.session import Session

#: The code of a sequence while one of its steps is a request of its own.
STEP_WAITS = "step_waits"
_MAY_HAVE_CHANGED = frozenset({"succeeded", "partial", "errored", "abandoned"})


def steps_of(session: Session, sequence_id: str) -> list[ActionRow]:
    return session.all(sq.ROWS, sequence_id=sequence_id)


def current(session: Session, sequence: ActionRow) -> ActionRow | None:
    """The step whose turn it is."""
    return session.one(sq.ROW, sequence_id=sequence.id, step=sequence.item)


def follow(change: Change, sequence_id: str, *, stopped: bool) -> None:
    """`stopped`: a step has ended without success. Only then, and at the end, are all the steps read."""
    session = change.session
    sequence = session.get(ActionRow, sequence_id)
    assert sequence
    if sequence.state in states.OPEN and not stopped:
        if sequence.approved_at is None:
            return
        step = current(session, sequence)
        while step and step.state == "succeeded":
            if step := session.one(sq.ROW, sequence_id=sequence_id, step=sequence.item + 1):
                session.update(sequence, item=step.step)
        if step and step.state in states.OPEN:
            _mirror(change, sequence, step)
            return
    steps = steps_of(session, sequence_id)
    cause = _cause(steps)
    for step in steps:
        if step.state in states.UNSENT:
            _end_with(change, step, cause if cause and sequence.state in states.OPEN else sequence)
    if sequence.state not in states.OPEN and sequence.consumed_at is None:
        return
    if not (unsettled := [step for step in steps if step.state in states.OPEN]):
        _conclude(change, sequence, steps, cause)
    elif sequence.state in states.OPEN:
        _mirror(change, sequence, unsettled[0])


def _cause(steps: list[ActionRow]) -> ActionRow | None:
    """The step that stopped the others. Those that were cancelled because of it come last."""
    ended = (step for step in steps if step.state not in (*states.OPEN, "succeeded"))
    return min(ended, key=lambda step: step.state == "cancelled", default=None)


def _detail(row: ActionRow) -> Phrase | None:
    return Phrase.loads(row.detail) if row.detail else None


def _end_with(change: Change, step: ActionRow, cause: ActionRow) -> None:
    alike = cause.is_sequence and cause.state in ("expired", "revoked") and cause.state in states.ACTION[step.state]
    why = _detail(cause) if cause.is_sequence else _what_became_of(cause)
    change.move(step, cause.state if alike else "cancelled", SYSTEM, cause.code, why)


def _start(change: Change, sequence: ActionRow) -> None:
    if sequence.state == "approved":
        change.session.update(sequence, consumed_at=change.now)
        change.move(sequence, "executing", SYSTEM, step=sequence.item)


def _mirror(change: Change, sequence: ActionRow, step: ActionRow) -> None:
    """Its deadline is that of the step whose turn it is, and only that step has a timer."""
    change.session.update(sequence, item=step.step)
    if step.consumed_at is not None or sequence.item > 1:
        _start(change, sequence)
    code, why = None, None
    if step.state in states.IN_DOUBT:
        code, why = step.code, _what_became_of(step)
    elif sequence.waits:
        code = step.code
    elif step.state in ("planning", "needs_input", "awaiting_approval"):
        code = STEP_WAITS
        why = sequences.about(step.step, step.tool, say("It waits as a request of its own, {action}.", action=step.id))
    state = "outcome_unknown" if step.state in states.IN_DOUBT else "executing"
    if sequence.state not in (state, "approved"):
        change.move(sequence, state, SYSTEM, code, why, step=step.step)
    change.session.update(sequence, code=code, detail=why and why.dumps(), expires_at=step.expires_at, due_at=None)


def _what_became_of(step: ActionRow) -> Phrase:
    named = {"number": step.step, "tool": step.tool}
    said = say("Step {number} ({tool}) did not succeed: {state}.", state=word(step.state), **named)
    if step.state in states.IN_DOUBT:
        said = say("The outcome of step {number} ({tool}) is not known.", **named)
    if (why := _detail(step)) and str(why)[-1:].isalnum():  # A tool's own words may have no full stop.
        why = say("{why}.", why=why)
    return sentences(filter(None, [said, why]))


def _conclude(change: Change, sequence: ActionRow, steps: list[ActionRow], cause: ActionRow | None) -> None:
    """Also for one that has ended, since a step's outcome can be learned later."""
    if any(step.consumed_at is not None for step in steps):
        _start(change, sequence)
    if sequence.consumed_at is None:
        assert cause
        _never_began(change, sequence, cause)
        return
    state, why = "succeeded", None
    if cause:
        changed = any(step.effect_key and step.state in _MAY_HAVE_CHANGED for step in steps)
        stale = cause.state == "stale" and sequence.state == "executing"
        state = "partial" if changed else "stale" if stale else "failed"
        counts = say(
            "Steps done: {done} of {total}. Never sent: {unsent}.",
            done=sum(step.state == "succeeded" for step in steps),
            total=len(steps),
            unsent=sum(step.consumed_at is None for step in steps),
        )
        why = sentences([counts, _what_became_of(cause)])
    if not sequence.erased_at and sum(len(step.result or "") for step in steps) <= bounds.RESULT_BYTES:
        change.session.update(sequence, result=f"[{', '.join(step.result or 'null' for step in steps)}]")
    if state in states.ACTION[sequence.state]:
        change.move(sequence, state, SYSTEM, cause.code if cause else None, why, step=cause and cause.step)
    elif sequence.attention == "partial" and cause is None:  # Nothing leads out of `partial`.
        said = say("Every step has since turned out to be done.")
        change.session.update(sequence, code="completed", detail=said.dumps(), attention=None)
        change.event("resolution.completed", SYSTEM, sequence)
    elif why and sequence.code not in states.DEALT_WITH and not sequence.erased_at:
        change.session.update(sequence, detail=why.dumps())


def _never_began(change: Change, sequence: ActionRow, cause: ActionRow) -> None:
    state = cause.state if cause.state in states.ACTION[sequence.state] else "cancelled"
    why, who = _what_became_of(cause), SYSTEM
    if sequence.state == "planning" and state == "denied":
        why, who = sequences.about(cause.step, cause.tool, _detail(cause) or say("denied")), "policy"
        change.session.update(sequence, outsider=sequence.outsider or cause.outsider)
        named: dict[str, Any] = {
            "actor": sequence.actor,
            "key": sequence.call_key,
            "note": sequence.note,
            "link": sequence.link,
        }
        change.event("action.proposed", proposer(sequence), sequence, tool=sequence.tool, **named)
    change.move(sequence, state, who, cause.code, why, step=cause.step)
