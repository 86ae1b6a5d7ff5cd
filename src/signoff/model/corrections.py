"""The words that come with an edit. They are kept among the warnings of the revision that it makes."""

import json

from signoff.model.phrase import Phrase, say


def remark(by: str, reason: str) -> Phrase:
    return say("With the change, {by} wrote: {reason}", by=by, reason=reason)


def among(warnings: str) -> list[Phrase]:
    """`warnings` are as they are stored."""
    template = remark("", "").template
    return [each for each in map(Phrase.from_json, json.loads(warnings)) if each.template == template]
