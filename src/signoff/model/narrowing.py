"""What people have dropped from a request, as its plan records it, and which entries a list of ids names."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import MAX_PREC, Context
from functools import reduce
from typing import Any

from signoff.model import bounds
from signoff.model.errors import SignoffError
from signoff.model.phrase import Phrase, say
from signoff.model.preview import Money, Preview, Target
from signoff.model.short_text import clip

#: A revision's `link`, and the code of the action that it replaces.
LINK, CODE = "narrow", "narrowed"
#: The code of a step that a person has dropped.
DROPPED = "dropped"
#: How the evidence `amount` starts, where the gate cannot tell a part's share.
SHARE_UNKNOWN = "Not known for these targets."
_NAME_LENGTH = 80


@dataclass(frozen=True)
class Narrowing:
    """One decision to drop some entries. A plan's head lists them under `dropped`, oldest first."""

    by: str
    #: ISO 8601.
    at: str
    reason: str | None
    #: The summary and the amount of the plan that was narrowed.
    summary: str
    amount: dict[str, Any] | None
    #: The type, id and amount of each, as the plan showed them. A step's `after` is its summary.
    targets: list[dict[str, Any]]
    #: Keyed digests of the real names of those whose names are masked.
    masked: list[str] = field(default_factory=list)
    #: For steps: each one's `action`, its `number` as first asked for, and a keyed digest of its `call`.
    steps: list[dict[str, Any]] = field(default_factory=list)

    @property
    def names(self) -> list[str]:
        return [f"{each['type']} {each['id']}" for each in self.targets]


def count(narrowings: Iterable[Narrowing]) -> int:
    return sum(len(each.targets) for each in narrowings)


def a_few(names: Sequence[str], most: int) -> Phrase | str:
    few = ", ".join(clip(name, _NAME_LENGTH) for name in names[:most])
    return say("{names} and {count} more", names=few, count=len(names) - most) if len(names) > most else few


def total(targets: Iterable[Target]) -> Money | None:
    """None unless each has an amount, all in one currency."""
    amounts = [target.amount for target in targets]
    known = [each for each in amounts if each]
    if len(known) < len(amounts) or len({each.currency for each in known}) != 1:
        return None
    return Money(reduce(Context(prec=MAX_PREC).add, (each.amount for each in known)), known[0].currency)


def share(preview: Preview, part: Iterable[Target]) -> Money | None:
    """The targets' own amounts are believed only if they add up to the preview's."""
    return total(part) if preview.amount and total(preview.targets) == preview.amount else None


def ids(given: object) -> list[str]:
    """One id or several, as text. A `Target` stands for its name, and a step for its id."""
    many = isinstance(given, Iterable) and not isinstance(given, str | bytes | Mapping)
    found = []
    for each in given if many and isinstance(given, Iterable) else [given]:
        id = each.name if isinstance(each, Target) else getattr(each, "id", each)
        if not isinstance(id, str | int) or isinstance(id, bool):
            why = say("An id to drop is text or a whole number, not {given}.", given=f"{each!r:.80}")
            raise SignoffError("invalid_targets", why)
        found.append(str(id))
        if len(found) > bounds.TARGETS:
            raise SignoffError("too_large", say("At most {most} ids can be dropped.", most=bounds.TARGETS))
    return found


def choose(entries: Sequence[Sequence[str]], wanted: Sequence[str], gone: Iterable[str] = ()) -> set[int]:
    """The places of the entries that `wanted` names. Each entry is its full name, then its other names.

    Ids in `gone` were dropped earlier, and are passed over.
    """
    full, short = defaultdict[str, list[int]](list), defaultdict[str, list[int]](list)
    for place, (name, *others) in enumerate(entries):
        full[name].append(place)
        for other in set(others):
            short[other].append(place)
    found, earlier = {id: full.get(id) or short.get(id, []) for id in wanted}, set(gone)
    if not found:
        raise SignoffError("invalid_targets", say("Name at least one to drop."))
    if unknown := [id for id, places in found.items() if not places and id not in earlier]:
        why = say("These are not in the request: {names}.", names=a_few([repr(id) for id in unknown], 5))
        alike = {name.casefold(): name for name in (*short, *full)}
        if meant := alike.get(" ".join(unknown[0].casefold().split())):
            why = say("{why} {last}", why=why, last=say("Did you mean '{name}'?", name=clip(meant, _NAME_LENGTH)))
        raise SignoffError("invalid_targets", why)
    for id, places in found.items():
        if len(places) > 1:
            names = a_few([entries[place][0] for place in places], 5)
            why = say("'{id}' could be any of these: {names}. Give the whole name.", id=clip(id, 80), names=names)
            raise SignoffError("invalid_targets", why)
    chosen = {place for places in found.values() for place in places}
    if not chosen:
        raise SignoffError("invalid_targets", say("All of these were dropped already."))
    if len(chosen) == len(entries):
        raise SignoffError("nothing_left", say("That would drop everything. Reject the request instead."))
    return chosen
