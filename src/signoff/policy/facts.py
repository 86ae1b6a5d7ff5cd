"""What a policy may know of a call, and what the call does not say."""

from __future__ import annotations

import math
from collections.abc import Mapping, Set
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from signoff.model import amounts, canonical, origins
from signoff.model.effects import SENSITIVE, TIER_OF
from signoff.model.findings import LISTS, Findings
from signoff.model.names import fold
from signoff.model.ownership import belongs_to_others
from signoff.model.phrase import Phrase, say
from signoff.model.plan import Plan
from signoff.model.preview import Preview, Target
from signoff.model.quorum import TIERS
from signoff.model.records import ActionRow
from signoff.policy import evidence
from signoff.policy.operands import TARGET_LIST

#: A size above 10 to this power adds no more risk.
_LARGEST = 5
#: These take time in a large call, so they are worked out only for a condition that reads them.
_ON_DEMAND = frozenset({"owners", TARGET_LIST, "evidence"})


def agent_of(row: ActionRow) -> str | None:
    """Empty for a person's own call. A remainder or an undo belongs to the agent whose call it amends."""
    return row.agent if row.origin == "agent" or row.purpose else ""


def _described(target: Target) -> dict[str, Any]:
    """The same before and after its plan is stored."""
    fields: dict[str, Any] = canonical.plain({"type": target.type, "id": target.id, "owner": target.owner})
    owner = fields.pop("owner")
    return fields | {"owner": name} if owner is not None and (name := str(owner).strip()) else fields


def part_at(value: Any, path: tuple[str, ...]) -> Any:
    """None if it is left out."""
    for step in path:
        if not isinstance(value, Mapping):
            break
        value = value.get(step)
    return value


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
    #: None if it has no name.
    agent: str | None = None

    @classmethod
    def of_plan(cls, row: ActionRow, plan: Plan, roles: Set[str] = frozenset(), by_hand: bool = False) -> Facts:
        """As they were stored. Only `roles` and `by_hand` can have changed since."""
        assert plan.preview
        declared, computed, role = frozenset(plan.head["declared"]), plan.head["computed"], plan.head["requires_role"]
        caller = row.actor, row.tenant, roles, role, by_hand
        traced = {source.origin for source in plan.sources.values()} or None
        call = row.tool, declared, plan.args, plan.preview, computed
        return cls(*call, *caller, None, plan.findings, traced, agent_of(row))

    def is_for(self, roles: Set[str], by_hand: bool) -> bool:
        """Whether the caller's rights are still these, so that the same policy would give the same verdict."""
        return (self.actor_roles, self.by_hand) == (roles, by_hand)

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
        return {*self.declared, *self.implied} if self.implied else self.declared

    @property
    def top_tier(self) -> str:
        """The highest that one of its effects has."""
        return max(map(TIER_OF.__getitem__, self.effects))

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
        weight = TIERS.index(self.top_tier) / 3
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
        has_number = any(type(value) in (int, float) for _, value in amounts.named(self.args))
        if has_number and any(map(amounts.is_currency, names)):
            return True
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
            "agent": self.agent and self.agent.strip(),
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
    def _of_targets(self) -> dict[str, list[Any]]:
        """As far as they are known."""
        targets = list(map(_described, self.preview.targets))
        owners = {fold(each["owner"]): each["owner"] for each in reversed(targets) if "owner" in each}
        return {TARGET_LIST: targets, "owners": [owners[name] for name in sorted(owners)]}

    @cached_property
    def _evidence(self) -> dict[str, Any] | None:
        return evidence.for_conditions(self.preview.evidence) if self.computed else None

    def _on_demand(self, name: str) -> Any:
        if name == "evidence":
            return self._evidence
        # Whatever is asked of all targets would be true of none.
        if not self.preview.targets or self.variables["targets"] != len(self.preview.targets):
            return None
        is_whole = name == TARGET_LIST or all("owner" in each for each in self._of_targets[TARGET_LIST])
        return self._of_targets[name] if is_whole else None

    def read(self, names: Set[str]) -> dict[str, Any]:
        """`variables`, and those others that are among `names`."""
        return self.variables | {name: self._on_demand(name) for name in sorted(names & _ON_DEMAND)}

    def lacks(self, names: Set[str]) -> set[str]:
        return {name for name, value in self.read(names).items() if value is None and name in names}

    def in_part(self, names: Set[str]) -> dict[str, list[Any]]:
        """Of the lists among `names` that the call lacks, what is known."""
        lacking = self.lacks(names)
        of_targets = self._of_targets if lacking & {"owners", TARGET_LIST} else {}
        found = self.listed | {name: each for name, each in of_targets.items() if each}
        return {name: each for name, each in found.items() if name in lacking}

    def argument(self, path: tuple[str, ...]) -> Any:
        return part_at(self.args, path)

    def takes(self, argument: str) -> bool:
        return argument in self.args or self.schema is None or argument in self.schema.get("properties", ())
