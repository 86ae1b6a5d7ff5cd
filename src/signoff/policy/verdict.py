"""From the facts of a call to its tier and seats, or to a refusal. The model has no say in either."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, TypeVar

from signoff.model.effects import SENSITIVE, TIER_OF, UNDESCRIBED
from signoff.model.phrase import Phrase, say
from signoff.model.preview import Preview
from signoff.model.quorum import TIERS, Terms
from signoff.model.words import listed, word
from signoff.policy import conditions
from signoff.policy.rules import Decided, Entry, Policy, Rule

E = TypeVar("E", bound=Entry)

#: The facts that only a preview can give.
_PREVIEWED = ("environment", "amount", "currency", "targets")


class Blocked(Exception):
    """No vote gets past this. `instead` names a safer tool, where the policy offers one."""

    def __init__(self, code: str, why: Phrase, instead: str | None = None) -> None:
        self.code = code
        self.why = say("{why} Use {tool} instead.", why=why, tool=instead) if instead else why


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

    @cached_property
    def implied(self) -> dict[str, Phrase]:
        """Effects that the preview shows, whatever the tool declares."""
        preview, found = self.preview, {}
        if preview.amount is not None:
            found["money"] = say("It moves {amount}", amount=preview.amount)
        if preview.reversible is False:
            found["irreversible"] = say("It cannot be undone")
        if self.declared != {"read"}:
            if any(target.owner not in (None, self.actor) for target in preview.targets):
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
        """Impact x likelihood x irreversibility, from 0 to 100. docs/policy.md gives the factors."""
        preview = self.preview
        size = max(float(len(preview.targets)), float(preview.amount.amount) if preview.amount else 0.0)
        weight = TIERS.index(max(TIER_OF[effect] for effect in self.effects)) / 3
        impact = weight * (0.5 + min(math.log10(1 + size), 5) / 10)
        likelihood = 0.8 if self.computed else 1.0
        return round(100 * impact * likelihood * (0.5 if self.reversible else 1.0), 1)

    @cached_property
    def variables(self) -> dict[str, Any]:
        amount = self.preview.amount
        # A tool that moves money and does not say how much must not slip under `amount <= 200`.
        unknown = None if self.declared & {"money", SENSITIVE} else 0
        return {
            "args": self.args,
            "actor": self.actor,
            "tenant": self.tenant,
            "environment": self.preview.environment or "",
            "amount": amount.amount if amount else unknown,
            "currency": amount.currency if amount else "",
            "targets": len(self.preview.targets),
            "reversible": self.reversible,
            "risk": self.risk,
        }

    def prove(self, condition: str) -> bool:
        """For a condition that lowers the bar. A tool with no preview has unknown targets, not none."""
        known = {name: value for name, value in self.variables.items() if self.computed or name not in _PREVIEWED}
        try:
            return not condition or conditions.holds(condition, known)
        except conditions.ConditionError:
            return False


@dataclass
class Verdict:
    tier: str = "L0"
    #: Which facts and which rules produced the tier.
    reasons: list[Phrase] = field(default_factory=list)
    #: The seats that rules name. They replace the tier's own.
    named_seats: Counter[str] = field(default_factory=Counter)
    rules: list[Rule] = field(default_factory=list)

    def raise_to(self, tier: str, why: Phrase) -> None:
        self.tier = max(self.tier, tier)
        self.reasons.append(say("{why}: {tier}.", why=why, tier=tier))

    def terms(self, policy: Policy, actor: str, involved: Iterable[str] = ()) -> Terms:
        """`involved` shaped the plan, by editing it or by owning the task, so at L3 they do not vote."""
        within = policy.tiers.of(self.tier).execute_within
        if self.tier < "L2":
            return Terms(execute_within=within)
        tier = policy.tiers.l2 if self.tier == "L2" else policy.tiers.l3
        usual = tier.approvers
        seats = list(self.named_seats.elements() if self.named_seats else usual)
        if (short := len(usual) - len(seats)) > 0:
            seats += list((Counter(usual) - self.named_seats).elements())[-short:]
        told = ("supervisor",) if tier.escalate_to is None else tier.escalate_to
        terms = Terms(tuple(seats), None, (), within, self._backups(tier, seats), tier.escalate_after, told=told)
        if self.tier == "L2" and policy.tiers.l2.actor_may_confirm and not self.named_seats and len(seats) == 1:
            return replace(terms, confirmer=actor)
        return replace(terms, barred=tuple(sorted({actor, *involved} if self.tier == "L3" else {actor})))

    def _backups(self, tier: Decided, seats: list[str]) -> tuple[str, ...]:
        """The roles that may fill one seat after escalation. Only the policy gives away a seat that it has named."""
        if naming := [set(rule.escalate_to) for rule in self.rules if rule.approvers]:
            roles = set.intersection(*naming)
        elif tier.escalate_to is not None:
            roles = set(tier.escalate_to)
        else:
            roles = {"supervisor"} if seats == ["approver"] else set()
        # At L3, a backup with another seat's role would let one role decide alone.
        return tuple(sorted(roles - set(seats) if self.tier == "L3" else roles))


def matching(entries: Sequence[E], facts: Facts) -> list[E]:
    """The entries that apply. One whose condition cannot be answered blocks the call."""
    found = []
    for entry in entries:
        try:
            if entry.covers(facts.tool) and (not entry.when or conditions.holds(entry.when, facts.variables)):
                found.append(entry)
        except conditions.ConditionError as error:
            problem: Phrase | str = str(error)
            if "amount" in entry.when and facts.variables["amount"] is None:
                problem = say("the tool's preview gives no amount")
            why = say(
                "The condition of the policy entry '{name}' could not be checked ({problem}).",
                name=entry.name,
                problem=problem,
            )
            raise Blocked("policy_error", why) from None
    return found


def _cite(entry: Entry) -> str:
    return f"'{entry.name}' ({entry.when})" if entry.when else f"'{entry.name}'"


def judge(policy: Policy, facts: Facts) -> Verdict:
    """The tier that the facts earn. Once whatever else may raise it has, call `check_evidence`."""
    for never in matching(policy.never, facts):
        raise Blocked("never", say("The policy never allows this: {entry}.", entry=_cite(never)), never.instead)
    verdict = _starting_tier(policy, facts)
    targets = facts.preview.targets
    if len(targets) > policy.many_targets:
        above = TIERS[min(TIERS.index(verdict.tier) + 1, 3)]
        verdict.raise_to(
            above, say("{count} targets, more than {limit}", count=len(targets), limit=policy.many_targets)
        )
    if foreign := next((t for t in targets if t.tenant not in (None, facts.tenant)), None):
        verdict.raise_to("L3", say("It reaches into the tenant {tenant}", tenant=foreign.tenant))
    _check_role(facts.requires_role, facts, say("the tool"))
    verdict.rules = matching(policy.rules, facts)
    for rule in verdict.rules:
        source = say("the rule {entry}", entry=_cite(rule))
        _check_role(rule.requires_role, facts, source, rule.instead)
        if rule.human_only and not facts.by_hand:
            why = say("Only a person who has taken over the task may do this, by {source}.", source=source)
            raise Blocked("human_only", why, rule.instead)
        if rule.tier or rule.approvers:
            tier = max(rule.tier or "L0", "L2" if rule.approvers else "L0")
            verdict.raise_to(tier, say("The rule {entry} applies", entry=_cite(rule)))
        verdict.named_seats |= Counter(rule.approvers)
    return verdict


def _starting_tier(policy: Policy, facts: Facts) -> Verdict:
    verdict = Verdict()
    top = max(TIER_OF[effect] for effect in facts.effects)
    if UNDESCRIBED in facts.declared:
        verdict.raise_to("L2", say("Nobody has described what this tool does"))
    elif SENSITIVE in facts.declared:
        verdict.raise_to("L3", say("Nobody has described this tool, and an argument speaks of money, roles or secrets"))
    elif declared := sorted(e for e in facts.declared if TIER_OF[e] == top and e not in facts.implied):
        verdict.raise_to(top, say("The tool is declared as {effects}", effects=listed(map(word, declared))))
    for effect, why in facts.implied.items():
        verdict.raise_to(TIER_OF[effect], why)
    for allowed in sorted(matching(policy.allow, facts), key=lambda entry: entry.tier):
        entry = _cite(allowed)
        if facts.computed or facts.prove(allowed.when):
            verdict.tier = allowed.tier
            verdict.reasons.append(say("The allowance {entry} sets it to {tier}.", entry=entry, tier=allowed.tier))
            break
        verdict.reasons.append(say("The allowance {entry} needs facts that only a preview gives.", entry=entry))
    return verdict


def _check_role(role: str | None, facts: Facts, source: Phrase, instead: str | None = None) -> None:
    if role and role not in facts.actor_roles:
        why = say(
            "{actor} lacks the role {role}, which {source} requires.",
            actor=facts.actor,
            role=role,
            source=source,
        )
        raise Blocked("missing_role", why, instead)


def check_evidence(policy: Policy, facts: Facts, verdict: Verdict) -> None:
    demands: list[tuple[Any, Phrase]] = [(policy.tiers.of(verdict.tier), say("tier {tier}", tier=verdict.tier))]
    demands += [(rule, say("the rule {entry}", entry=_cite(rule))) for rule in verdict.rules]
    for demand, source in demands:
        instead = demand.instead if isinstance(demand, Rule) else None
        if demand.require_preview and not facts.computed:
            why = say("The tool has no preview of its own, which {source} requires.", source=source)
            raise Blocked("missing_evidence", why, instead)
        if lacking := [name for name in demand.evidence if _is_blank(facts.preview.evidence.get(name))]:
            why = say(
                "The preview lacks the evidence {names}, which {source} requires.",
                names=", ".join(lacking),
                source=source,
            )
            raise Blocked("missing_evidence", why, instead)


def _is_blank(evidence: Any) -> bool:
    """A count of 0 is a finding, although it equals False."""
    return evidence is False or evidence in (None, "", [], {})
