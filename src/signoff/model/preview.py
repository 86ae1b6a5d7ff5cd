"""What a tool's trusted, read-only code says that a call would do."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from datetime import datetime
from decimal import Decimal, InvalidOperation
from typing import Any

from signoff.model import bounds, times
from signoff.model.errors import SignoffError

_NOT_MONEY = '`amount` must be Money(amount, currency), such as Money("128.00", "CNY").'


def invalid(why: str) -> SignoffError:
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
            raise invalid(f"{amount!r:.60} is not an amount.") from None
        if not exact.is_finite() or exact < 0:
            raise invalid(f"An amount must be a finite number and not negative; this one is {exact}.")
        object.__setattr__(self, "amount", exact)
        object.__setattr__(self, "currency", bounds.name(currency, "currency").strip().upper())

    def __str__(self) -> str:
        return f"{self.amount:,f} {self.currency}"


@dataclass(frozen=True, slots=True)
class Target:
    """One thing that the call changes, or one person whom it reaches.

    `version` is what the provider's conditional write should expect. `group` is the list or folder it
    came from. `tenant` is needed only where it may differ from the caller's, and so is `owner` unless a
    condition reads it. `amount` is this target's share of the money.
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
    amount: Money | None = None

    def __post_init__(self) -> None:
        given: Any = self.amount
        if given is None or isinstance(given, Money):
            return
        if not isinstance(given, Mapping) or given.keys() != {"amount", "currency"}:
            raise invalid(_NOT_MONEY)
        object.__setattr__(self, "amount", Money(**given))  # Its JSON form.

    @property
    def name(self) -> str:
        return f"{self.type} {self.id}"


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
            raise invalid("A preview needs a summary: one sentence that says what will happen.")
        if len(self.targets) > bounds.TARGETS:
            why = f"{len(self.targets):,} targets are more than the limit of {bounds.TARGETS:,}."
            raise SignoffError("too_large", why)
        if not all(isinstance(target, Target) for target in self.targets):
            raise invalid("`targets` must hold Target(type, id) values.")
        if not isinstance(self.amount, Money | None):
            raise invalid(_NOT_MONEY)
        if not isinstance(self.preconditions, Mapping) or not isinstance(self.evidence, Mapping):
            raise invalid('`preconditions` and `evidence` are mappings, such as {"ticket": "T-12"}.')
        if not all(isinstance(getattr(self, name), str | None) for name in _TEXTS):
            raise invalid(f"These are text: {', '.join(_TEXTS)}.")
        if self.reversible not in (None, True, False):
            raise invalid("`reversible` is True, False or None.")
        if self.reversible is not None:  # Databases give 0 and 1.
            object.__setattr__(self, "reversible", bool(self.reversible))
        if self.undo_within is not None:
            object.__setattr__(self, "undo_within", times.seconds(self.undo_within))


_TEXTS = ("environment", "sensitivity", "if_refused", "if_failed", "reason")
