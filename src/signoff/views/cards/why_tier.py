"""The one reason that gave a plan its tier, as a sentence."""

import re
from collections.abc import Iterator

from signoff.model.effects import TIER_OF
from signoff.model.phrase import Phrase, say
from signoff.model.plan import Plan
from signoff.model.words import all_of
from signoff.views.cards.sheet import Kind

_NOTABLE = {
    "privilege": say("changes who may do what"),
    "destructive": say("destroys data for good"),
    "money": say("moves money"),
    "external": say("reaches outside"),
    "personal_data": say("touches personal data"),
    "shared": say("changes what others own or use"),
}
_GRAVE = ("privilege", "destructive", "money")
_DOES = _NOTABLE | {
    "irreversible": say("cannot be undone"),
    "reversible": say("makes a reversible change"),
    "read": say("only reads"),
}
_CONDITION = re.compile(r"(?<=') \(.*", re.DOTALL)


def effects_of(plan: Plan) -> set[str]:
    return set(plan.head.get("effects") or plan.head.get("declared", ()))


def notable() -> Iterator[tuple[str, Phrase, Kind]]:
    """The effects that a card names, each with its words and their kind of line."""
    return ((effect, text, "alert" if effect in _GRAVE else "plain") for effect, text in _NOTABLE.items())


def sentence(plan: Plan, tier: str | None) -> Phrase | None:
    """The first reason that reaches the tier. An allowance sets aside the reasons before it."""
    reasons = plan.reasons
    allowed = max((at for at, each in enumerate(reasons) if each.values.keys() == {"entry", "tier"}), default=0)
    reaching = (each for each in reasons[allowed:] + reasons if each.values.get("tier") == tier)
    if (reason := next(reaching, reasons[-1] if reasons else None)) is None:
        return None
    if reason.values.keys() != {"why", "tier"} or not isinstance(why := reason.values["why"], Phrase):
        return _without_conditions(reason)
    does = [text for name, text in _DOES.items() if name in plan.head.get("effects", ()) and TIER_OF[name] == tier]
    if does and "effects" in why.values:
        return say("It {does}.", does=all_of(does))
    if why.values.keys() == {"count", "limit"} and why.template.startswith("{count} targets"):
        return say("It has {why}.", why=why)
    return say("{why}.", why=_without_conditions(why))


def _without_conditions(phrase: Phrase) -> Phrase:
    """A policy entry is named. Its condition is left to the trace."""
    values = dict(phrase.values)
    for name, value in phrase.values.items():
        if isinstance(value, Phrase):
            values[name] = _without_conditions(value)
        elif name == "entry":
            values[name] = _CONDITION.sub("", value)
    return Phrase(phrase.template, values)
