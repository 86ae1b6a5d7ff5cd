"""The part of a card that says whether a call can be undone."""

from collections.abc import Iterator
from datetime import timedelta

from signoff.model import times
from signoff.model.phrase import Phrase, say
from signoff.model.preview import Preview
from signoff.views.action import Action
from signoff.views.cards.sheet import Line, Sheet


def _is_final(action: Action, preview: Preview) -> bool:
    head, found = action._plan.head, action._plan.findings
    if head["reversible"] or (found and found.unknown):  # In the second case, what it does is not known.
        return False
    return preview.reversible is False or bool({"irreversible", "destructive"} & set(head["effects"]))


def outlook(action: Action, preview: Preview) -> tuple[bool | None, Phrase | None]:
    """Whether it can be undone, if that is known, and in words. There are none where only a compensation may do it."""
    head = action._plan.head
    if _is_final(action, preview):
        return False, say("It cannot be undone.")
    if action.undo_until:
        return True, say("It can be undone until {time}.", time=action.undo_until)
    if preview.undo_within:
        return True, say("It can be undone for {duration}.", duration=_duration(preview.undo_within))
    if head["reversible"]:
        return True, say("It can be undone.")
    return None, None if head["compensation"] else say("No way to undo it is known.")


def lines(sheet: Sheet, action: Action, preview: Preview) -> Iterator[Line]:
    head, (possible, text) = action._plan.head, outlook(action, preview)
    if head.get("undo_copy") and action.code == "compensated":
        return
    if text:
        yield sheet.line(text, "plain" if possible else "alert")
    if head.get("undo_copy"):
        yield sheet.line(say("A copy of the files is kept. To restore them:"))
        yield sheet.line(f"signoff undo {action.id}", "strong")
    if head["compensation"]:
        yield sheet.line(say("Its compensation is {tool}, a new action under the policy.", tool=head["compensation"]))
        if possible is False and preview.undo_within:
            yield sheet.line(say("That can be asked for within {duration}.", duration=_duration(preview.undo_within)))


def _duration(duration: times.Duration) -> timedelta:
    return timedelta(seconds=times.seconds(duration))
