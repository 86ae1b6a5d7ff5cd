"""What a call comes after, and how that stands."""

from collections.abc import Iterator

from signoff.model import states
from signoff.model.phrase import Phrase, say
from signoff.views.action import Action, Earlier
from signoff.views.cards import outcome
from signoff.views.cards.sheet import Kind, Line, Sheet, labelled

_SHOWN = 5


def lines(sheet: Sheet, action: Action) -> Iterator[Line]:
    """If there are many, those that did not succeed are shown first, and then the nearest."""
    by_weight = sorted(action.earlier, key=lambda each: _kind(each) == "alert")[::-1]
    shown = {each.id for each in (by_weight if sheet.full else by_weight[:_SHOWN])}
    for each in (each for each in action.earlier if each.id in shown):
        stands = outcome.stands(each.state, each.code)
        yield sheet.line(labelled(each.summary or each.tool, stands), _kind(each))
        if each.arguments:
            yield sheet.line(each.arguments, "quiet", 1)
        if each._detail and _kind(each) == "alert":
            yield sheet.line(each._detail, "plain", 1)
    if rest := len(action.earlier) - len(shown):
        yield sheet.line(say("Further earlier calls: {count}", count=rest), "quiet")
    if action.state in states.UNSENT and any(each.state in states.OPEN for each in action.earlier):
        yield sheet.line(_outlook(action), "quiet")


def _kind(earlier: Earlier) -> Kind:
    if earlier.state == "succeeded" and earlier.code != "compensated":
        return "good"
    return "plain" if earlier.state in states.OPEN - states.IN_DOUBT else "alert"


def _outlook(action: Action) -> Phrase:
    if action._plan.head.get("after", {}).get("order") == "turn":
        return say(
            "This runs in its turn. If an earlier call that has not ended does not succeed, people are asked again."
        )
    return say("This runs only once that has succeeded. Otherwise it is cancelled.")
