"""What a tool's trusted, read-only code says that a call would do."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from datetime import datetime
from decimal import Decimal, InvalidOperation
from functools import reduce
from typing import Any

from signoff.model import bounds, canonical, times
from signoff.model.errors import SignoffError
from signoff.model.phrase import Phrase, say


def _invalid(why: str) -> SignoffError:
    return SignoffError("invalid_preview", why)


@dataclass(frozen=True, init=False)
class Money:
    """An amount that is never negative, and its currency."""

    amount: Decimal
    currency: str

    def __init__(self, amount: Decimal | int | float | str, currency: str) -> None:
        try:
            exact = Decimal(str(amount))
        except InvalidOperation:
            raise _invalid(f"{amount!r:.60} is not an amount.") from None
        if not exact.is_finite() or exact < 0:
            raise _invalid(f"An amount must be a finite number and not negative; this one is {exact}.")
        object.__setattr__(self, "amount", exact)
        object.__setattr__(self, "currency", bounds.name(currency, "currency").strip().upper())

    def __str__(self) -> str:
        return f"{self.amount:,f} {self.currency}"


@dataclass(frozen=True, slots=True)
class Target:
    """One thing that the call changes, or one person whom it reaches.

    `version` is what the provider's conditional write should expect. `group` is the list or folder it
    came from. `tenant` and `owner` are needed only where they may differ from the caller's.
    """

    type: str
    id: str | int
    _: KW_ONLY
    version: Any = None
    before: Any = None
    after: Any = None
    group: str | None = None
    tenant: str | None = None
    owner: str | None = None

    @property
    def name(self) -> str:
        return f"{self.type} {self.id}"

    def to_json(self) -> dict[str, Any]:
        return {name: value for name in Target.__slots__ if (value := getattr(self, name)) is not None}


@dataclass(frozen=True)
class Preview:
    """The facts on which people decide. All but `evidence` and `read_at` must still hold at execution.

    `reversible` is read from the resource; left out, it follows the tool's effects. `undo_within` is
    how long the change can be undone. `sensitivity` is "public", "internal", "confidential" or "personal";
    any other label, such as "PII", counts as personal.
    """

    summary: str
    _: KW_ONLY
    targets: Sequence[Target] = ()
    amount: Money | None = None
    preconditions: Mapping[str, Any] = field(default_factory=dict)
    environment: str | None = None
    sensitivity: str | None = None
    evidence: Mapping[str, Any] = field(default_factory=dict)
    reversible: bool | None = None
    undo_within: times.Duration | None = None
    if_refused: str | None = None
    if_failed: str | None = None
    reason: str | None = None
    read_at: datetime | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "targets", tuple(self.targets))
        if not isinstance(self.summary, str) or not self.summary.strip():
            raise _invalid("A preview needs a summary: one sentence that says what will happen.")
        if len(self.targets) > bounds.TARGETS:
            raise SignoffError(
                "too_large", f"{len(self.targets):,} targets are more than the limit of {bounds.TARGETS:,}."
            )
        if not all(isinstance(target, Target) for target in self.targets):
            raise _invalid("`targets` must hold Target(type, id) values.")
        if not isinstance(self.amount, Money | None):
            raise _invalid('`amount` must be Money(amount, currency), such as Money("128.00", "CNY").')
        if not isinstance(self.preconditions, Mapping) or not isinstance(self.evidence, Mapping):
            raise _invalid('`preconditions` and `evidence` are mappings, such as {"ticket": "T-12"}.')
        if not all(isinstance(getattr(self, name), str | None) for name in _TEXTS):
            raise _invalid(f"These are text: {', '.join(_TEXTS)}.")
        if self.reversible not in (None, True, False):
            raise _invalid("`reversible` is True, False or None.")
        if self.reversible is not None:  # Databases give 0 and 1.
            object.__setattr__(self, "reversible", bool(self.reversible))
        if self.undo_within is not None:
            object.__setattr__(self, "undo_within", times.seconds(self.undo_within))

    def facts(self, scrub: Callable[[Any], Any]) -> dict[str, Any]:
        """The part that must not change, as JSON values."""
        targets = {target.name: target.to_json() for target in self.targets}
        if len(targets) != len(self.targets):
            raise _invalid("The preview lists a target twice. List each type and id once.")
        facts = {name: getattr(self, name) for name in _FACTS if getattr(self, name) not in (None, {})}
        facts["targets"] = list(targets.values())
        flat: dict[str, Any] = canonical.plain(facts, bounds.PREVIEW_BYTES)
        # Only values are scrubbed, and never the amount: a caller chooses the secret, and must not be
        # able to hide a fact by choosing it.
        for part in (flat, *flat["targets"]):
            part.update({name: scrub(part[name]) for name in part.keys() - _NEVER_SCRUBBED})
        if self.amount is not None:
            flat["amount"] = canonical.plain(self.amount)
        return flat

    @classmethod
    def from_facts(cls, facts: Mapping[str, Any], **more: Any) -> Preview:
        amount = Money(**facts["amount"]) if "amount" in facts else None
        targets = [Target(**target) for target in facts["targets"]]
        return cls(**{**facts, **more, "amount": amount, "targets": targets})


_TEXTS = ("environment", "sensitivity", "if_refused", "if_failed", "reason")
_FACTS = (
    *("summary", "preconditions", "environment", "sensitivity", "reversible", "undo_within"),
    *("if_refused", "if_failed", "reason"),
)
_NEVER_SCRUBBED = {"targets", "environment", "sensitivity", "undo_within", "tenant", "owner"}


def what_moved(old: Mapping[str, Any], new: Mapping[str, Any]) -> Phrase:
    """The first few differences between two sets of facts."""
    changes = list(_changes(old, new))
    if len(changes) > 4:
        changes[4:] = [say("and {count} more changes", count=len(changes) - 4)]
    if not changes:
        return say("a value changed its type")
    return reduce(lambda first, second: say("{first}; {second}", first=first, second=second), changes)


def _changes(old: Mapping[str, Any], new: Mapping[str, Any]) -> Iterator[Phrase]:
    was, now = ({f"{t['type']} {t['id']}": t for t in facts["targets"]} for facts in (old, new))
    if len(was) != len(now):
        yield say("the targets went from {before} to {after}", before=len(was), after=len(now))
    if added := now.keys() - was.keys():
        yield say("new: {names}", names=_a_few(added))
    if gone := was.keys() - now.keys():
        yield say("gone: {names}", names=_a_few(gone))
    for name, target in was.items():
        if now.get(name, target) != target:
            yield from _differences(f"{name}: ", target, now[name])
    yield from _differences("", old.get("preconditions", {}), new.get("preconditions", {}))
    rest_of = [{k: v for k, v in f.items() if k not in ("targets", "preconditions")} for f in (old, new)]
    yield from _differences("", *rest_of)


def _a_few(names: set[str]) -> Phrase | str:
    few = ", ".join(sorted(names)[:3])
    return say("{names} and {count} more", names=few, count=len(names) - 3) if len(names) > 3 else few


def _differences(prefix: str, old: Mapping[str, Any], new: Mapping[str, Any]) -> Iterator[Phrase]:
    for key in sorted(old.keys() | new.keys()):
        if old.get(key) != new.get(key):
            was, now = (bounds.clip(repr(side.get(key)), 80) for side in (old, new))
            yield say("{name} was {before} and is now {after}", name=f"{prefix}{key}", before=was, after=now)
