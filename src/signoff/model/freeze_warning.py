"""The warning that an action carries while a freeze covers it."""

from collections.abc import Iterable

from signoff.model.phrase import Phrase, say


def make(by: str, reason: str, outlook: Phrase | None) -> Phrase:
    return say("Frozen by {by}: “{reason}”. {outlook}", by=by, reason=reason, outlook=outlook)


def among(warnings: Iterable[Phrase]) -> Phrase | None:
    return next((each for each in warnings if each.template == make("", "", None).template), None)
