"""What a policy may know of a call, and what the call does not say."""

from __future__ import annotations

import math
from collections.abc import Mapping, Set
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from signoff.model import amounts, origins
from signoff.model.effects import SENSITIVE, TIER_OF
from signoff.model.findings import LISTS, Findings
from signoff.model.ownership import belongs_to_others
from signoff.model.phrase import Phrase, say
from signoff.model.plan import Plan
from signoff.model.preview import Preview
from signoff.model.quorum import TIERS
from signoff.model.records import ActionRow

#: A size above 10 to this power adds no more risk.
_LARGEST = 5


@dataclass(frozen=True)
class Facts:
    """All that a policy may know of a call."""

    tool: str
    declared: Set[str]
    args: Mapping[str, Any]
    preview: Preview
    #: False where the tool has no preview of its own.
    computed: bool
    actor: str
    tenant: str
    actor_roles: Set[str] = frozenset()
    requires_role: str | None = None
    #: Whether a person holds the task and makes this call.
    by_hand: bool = False
    #: The tool's schema, if known. It tells an argument that was left out from one that does not exist.
    schema: Mapping[str, Any] | None = None
    #: None where the tool has no reader.
    findings: Findings | None = None
    #: The origins of its values. None for a call that has no task, and so has met none of them.
    traced: Set[str] | None = None

    @classmethod
    def of_plan(cls, row: ActionRow, plan: Plan, roles: Set[str] = frozenset(), by_hand: bool = False) -> Facts:
        """As they were stored. Only `roles` and `by_hand` can have changed since."""
        assert plan.preview
        declared, computed, role = frozenset(plan.head["declared"]), plan.head["computed"], plan.head["requires_role"]
        caller = row.actor, row.tenant, roles, role, by_hand
        traced = {source.origin for source in plan.sources.values()} or None
        return cls(row.tool, declared, plan.args, plan.preview, computed, *caller, None, plan.findings, traced)

    @cached_property
    def origins(self) -> list[str]:
        """Those that its addresses, hosts and numbers have, each once and the best first."""
        if self.declared == {"read"}:
            return []
        if self.traced is None:
            return ["unknown"] if origins.in_call(self.args, self.findings) else []
        return [origin for origin in origins.ORIGINS if origin in self.traced]

    @property
    def count(self) -> int:
        """Of its targets, of which a reader may list only a sample."""
        return max(len(self.preview.targets), (self.findings and self.findings.count) or 0)

    @property
    def danger(self) -> bool:
        return bool(self.findings and self.findings.danger)

    @property
    def asks_for(self) -> list[str]:
        """The programs that are the only reasons why the call asks."""
        if (found := self.findings) is None:
            return []
        return list(found.asks_for if found.asks_for is not None else () if found.unknown else found.programs)

    @cached_property
    def listed(self) -> dict[str, list[str]]:
        """The lists as far as the reader got. Those in `lacking` may be incomplete."""
        return {name: list(getattr(self.findings, name)) for name in LISTS} if self.findings else {}

    @property
    def is_read(self) -> bool:
        return self.effects == {"read"}

    @cached_property
    def implied(self) -> dict[str, Phrase]:
        """Effects that the preview shows, whatever the tool declares."""
        preview, found = self.preview, {}
        if preview.amount is not None:
            found["money"] = say("It moves {amount}", amount=preview.amount)
        if preview.reversible is False:
            found["irreversible"] = say("It cannot be undone")
        if self.declared != {"read"}:
            if belongs_to_others(preview, self.actor):
                found["shared"] = say("It changes what belongs to someone else")
            if (preview.sensitivity or "public").strip().lower() not in ("public", "internal", "confidential"):
                found["personal_data"] = say("It touches personal data")
        return found

    @property
    def effects(self) -> Set[str]:
        return {*self.declared, *self.implied}

    @property
    def reversible(self) -> bool:
        if self.preview.reversible is not None:
            return bool(self.preview.reversible)
        if self.effects & {"irreversible", "destructive"}:
            return False
        return "reversible" in self.declared or self.declared == {"read"}

    @cached_property
    def risk(self) -> float:
        """Impact x likelihood x irreversibility, from 0 to 100. docs/reference/conditions.md gives the factors."""
        amount = self.preview.amount
        return self._risk_at(max(float(self.count), float(amount.amount) if amount else 0.0))

    @property
    def possible_risks(self) -> list[float]:
        """For a call whose size is not known."""
        return [self._risk_at(max(self.count, 10**power - 1)) for power in range(_LARGEST + 1)]

    def _risk_at(self, size: float) -> float:
        weight = TIERS.index(max(TIER_OF[effect] for effect in self.effects)) / 3
        impact = weight * (0.5 + min(math.log10(1 + size), _LARGEST) / 10)
        likelihood = 0.8 if self.computed else 1.0
        return round(100 * impact * likelihood * (0.5 if self.reversible else 1.0), 1)

    @cached_property
    def longest_list(self) -> int:
        return max((len(value) for _, value in amounts.named(self.args) if isinstance(value, list)), default=0)

    @cached_property
    def currency(self) -> str | None:
        """The preview's, or else the one that the arguments give."""
        if self.preview.amount:
            return self.preview.amount.currency
        given = (text for name, text in amounts.named(self.args) if isinstance(text, str) and amounts.is_currency(name))
        return ", ".join(sorted({text.strip().upper() for text in given})) or None

    def _may_have_an_amount(self) -> bool:
        names = [name for name, value in amounts.named(self.args) if not isinstance(value, bool)]
        names += (self.schema or {}).get("properties", {}).keys() - self.args.keys()
        return bool(self.declared & {"money", SENSITIVE}) or any(map(amounts.is_amount, names))

    @cached_property
    def variables(self) -> dict[str, Any]:
        """As conditions see them. A fact that the call lacks is None."""
        preview = self.preview
        if money := preview.amount:
            price: tuple[Any, Any] = money.amount, money.currency
        else:
            price = (None, None) if self._may_have_an_amount() else (0, "")
        # A preview that names no target says nothing of a list in the arguments.
        counted = self.computed and (preview.targets or not self.longest_list)
        whole = self.listed
        if found := self.findings:
            counted = not found.unknown and bool(preview.targets or found.count is not None or self.is_read)
            if found.unknown:  # What an unknown program touches is not known, but its name is.
                whole = {"programs": whole["programs"]} if self.asks_for else {}
        return {
            "args": self.args,
            "actor": self.actor.strip(),
            "tenant": self.tenant,
            "environment": (preview.environment or "").strip() or None,
            "amount": price[0],
            "currency": price[1],
            "targets": self.count if counted else None,
            "reversible": self.reversible,
            "risk": self.risk,
            "effects": sorted(self.effects),
            "danger": self.danger,
            "origins": self.origins,
            **{name: whole.get(name) for name in LISTS},
        }

    @cached_property
    def lacking(self) -> set[str]:
        return {name for name, value in self.variables.items() if value is None}

    def argument(self, path: tuple[str, ...]) -> Any:
        """An argument, or a part of one. None if it is left out."""
        value: Any = self.args
        for step in path:
            if not isinstance(value, Mapping):
                break
            value = value.get(step)
        return value

    def takes(self, argument: str) -> bool:
        return argument in self.args or self.schema is None or argument in self.schema.get("properties", ())
