"""From the facts of a call to its tier and seats, or to a refusal. The model influences neither."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TypeVar

from signoff.model.effects import SENSITIVE, TIER_OF, UNDESCRIBED
from signoff.model.names import fold
from signoff.model.phrase import Phrase, say
from signoff.model.quorum import ACTOR, TIERS, Terms, without_actor
from signoff.model.words import listed, word
from signoff.policy import conditions, evidence, gaps
from signoff.policy.facts import Facts
from signoff.policy.gaps import Gap
from signoff.policy.rules import L2, L3, MANY_TARGETS, Decided, Entry, Limit, Policy, Rule, TierTerms

E = TypeVar("E", bound=Entry)
_THE_TOOL = say("the tool")


class Blocked(Exception):
    """A denial that no vote can override. `instead` names a safer tool, where the policy offers one."""

    def __init__(self, code: str, why: Phrase, instead: str | None = None) -> None:
        self.code = code
        self.why = say("{why} Use {tool} instead.", why=why, tool=instead) if instead else why


@dataclass
class Verdict:
    tier: str = "L0"
    #: Which facts and which rules produced the tier.
    reasons: list[Phrase] = field(default_factory=list)
    #: The seats that rules name. They replace the tier's own.
    named_seats: tuple[str, ...] = ()
    rules: list[Rule] = field(default_factory=list)
    #: What could not be checked, so a person must look. A grant cannot approve such a call.
    unchecked: list[Phrase] = field(default_factory=list)

    def raise_to(self, tier: str, why: Phrase) -> None:
        self.tier = max(self.tier, tier)
        self.reasons.append(say("{why}: {tier}.", why=why, tier=tier))

    def add_seats(self, seats: Iterable[str]) -> None:
        """A seat that is named already is not added again."""
        self.named_seats = tuple((Counter(self.named_seats) | Counter(seats)).elements())

    def terms(self, policy: Policy, actor: str, involved: Iterable[str] = ()) -> Terms:
        """`involved` are the task's actor, and then the plan's editors. At L3 they fill no seat of staff."""
        within, involved = policy.tiers.of(self.tier).execute_within, list(involved)
        if self.tier < "L2":
            return Terms(execute_within=within)
        tier = policy.tiers.l2 if self.tier == "L2" else policy.tiers.l3
        seats, consents = self._seats(policy, tier)
        told = ("supervisor",) if tier.escalate_to is None else tier.escalate_to
        confirms = self.tier == "L2" and policy.tiers.l2.actor_may_confirm and not (self.named_seats or consents)
        confirmer = actor if confirms and len(seats) == 1 else None
        barred = () if confirmer else tuple(sorted({actor, *involved} if self.tier == "L3" else {actor}))
        backups = self._backups(policy, tier, seats)
        terms = Terms(tuple(seats), confirmer, barred, within, backups, tier.escalate_after, told=told)
        return terms.after(next(iter(involved), actor)) if consents else terms

    def _seats(self, policy: Policy, tier: L2 | L3) -> tuple[list[str], bool]:
        """The seats of staff, and whether the actor's comes before them. Rules never take the actor's away."""
        usual, named = policy.spelled(tier.approvers), self.named_seats
        least, consents = len(usual), False
        if ACTOR in map(fold, usual + named) and policy.has_actor_seat:
            usual, named, consents = without_actor(usual), without_actor(named), True
            # At L2, a rule that names only the actor gives them one of the tier's seats.
            least = max(len(usual), 2) if self.tier == "L3" else min(len(usual), least - (not named))
            usual += tuple((Counter(L3().approvers) - Counter(usual)).elements())[: max(least - len(usual), 0)]
        seats = list(named if self.named_seats else usual)
        if (short := least - len(seats)) > 0:
            seats += list((Counter(usual) - Counter(named)).elements())[-short:]
        return seats, consents

    def _backups(self, policy: Policy, tier: Decided, seats: list[str]) -> tuple[str, ...]:
        """The roles that may fill one seat after escalation. A seat that the policy names has no default backup."""
        if naming := [set(policy.spelled(rule.escalate_to)) for rule in self.rules if rule.approvers]:
            roles = set.intersection(*naming)
        elif tier.escalate_to is not None:
            roles = set(policy.spelled(tier.escalate_to))
        else:
            roles = {"supervisor"} if seats == ["approver"] else set()
        # At L3, a backup with another seat's role would let one role decide alone.
        return tuple(sorted(roles - set(seats) if self.tier == "L3" else roles))


@contextmanager
def _checking(entry: Entry) -> Iterator[None]:
    """A broken condition blocks the call."""
    try:
        yield
    except conditions.ConditionError as error:
        why = say(
            "The condition of the policy entry '{name}' could not be checked ({problem}).",
            name=entry.name,
            problem=str(error),
        )
        raise Blocked("policy_error", why) from None


def _matching(policy: Policy, entries: Sequence[E], facts: Facts, verdict: Verdict) -> list[tuple[E, Phrase | str]]:
    """The entries that apply, each as it is cited. Others that could not be checked are noted in the verdict."""
    found: list[tuple[E, Phrase | str]] = []
    for entry in entries:
        with _checking(entry):
            applies = entry.covers(facts.tool) and gaps.restricts(policy, entry, facts, entries)
        if not isinstance(applies, Gap):
            found += [(entry, _cite(entry))] if applies else []
        elif applies.binds:
            found.append((entry, say("{entry} (unchecked, since {why})", entry=_cite(entry), why=applies.why)))
        else:
            verdict.unchecked.append(not_checked(entry, applies))
    return found


def not_checked(entry: Entry, gap: Gap) -> Phrase:
    return say("The policy entry {entry} could not be checked, since {why}", entry=_cite(entry), why=gap.why)


def is_not_checked(denial: Phrase) -> bool:
    """Whether the denial wraps a reason from `not_checked`, the only one that names an `entry`."""
    return isinstance(why := denial.values.get("why"), Phrase) and "entry" in why.values


def _cite(entry: Entry) -> str:
    return f"'{entry.name}' ({entry.when})" if entry.when else f"'{entry.name}'"


def judge(policy: Policy, facts: Facts) -> Verdict:
    """The call's tier by its facts. Call `check_evidence` after limits and other guards have raised the tier."""
    verdict, found = Verdict(), facts.findings
    if found and found.forbidden:
        raise Blocked("never", say("No policy allows this. {why}", why=found.forbidden))
    for never, cited in _matching(policy, policy.never, facts, verdict):
        raise Blocked("never", say("The policy never allows this: {entry}.", entry=cited), never.instead)
    _starting_tier(policy, facts, verdict)
    targets = facts.preview.targets
    if found and found.failed:
        verdict.raise_to("L2", say("Its reader failed"))
    is_default = policy.many_targets == MANY_TARGETS
    if facts.count > policy.many_targets and not (found and found.undo and is_default):
        # Someone who works alone cannot decide at L3, and deletes a large folder now and then.
        highest = 2 if found and is_default else 3
        above = TIERS[min(TIERS.index(verdict.tier) + 1, highest)]
        verdict.raise_to(above, say("{count} targets, more than {limit}", count=facts.count, limit=policy.many_targets))
    elif verdict.tier < "L2" and not (facts.is_read or found) and _may_be_many(policy, facts):
        why = say(
            "Its arguments list {count} items, more than {limit}, and no preview counts its targets",
            count=facts.longest_list,
            limit=policy.many_targets,
        )
        verdict.raise_to("L2", why)
    if targets and (foreign := next((t for t in targets if t.tenant not in (None, facts.tenant)), None)):
        verdict.raise_to("L3", say("It reaches into the tenant {tenant}", tenant=foreign.tenant))
    _check_role(facts.requires_role, facts, _THE_TOOL)
    for rule, cited in _matching(policy, policy.rules, facts, verdict):
        verdict.rules.append(rule)
        source = say("the rule {entry}", entry=cited)
        _check_role(rule.requires_role, facts, source, rule.instead)
        if rule.human_only and not facts.by_hand:
            why = say("Only a person who has taken over the task may do this, by {source}.", source=source)
            raise Blocked("human_only", why, rule.instead)
        if rule.tier or rule.approvers:
            tier = max(rule.tier or "L0", "L2" if rule.approvers else "L0")
            verdict.raise_to(tier, say("The rule {entry} applies", entry=cited))
        verdict.add_seats(policy.spelled(rule.approvers))
    for why in verdict.unchecked:
        verdict.raise_to("L0" if facts.is_read else "L2", why)
    return verdict


def _may_be_many(policy: Policy, facts: Facts) -> bool:
    return not facts.preview.targets and facts.longest_list > policy.many_targets


def _starting_tier(policy: Policy, facts: Facts, verdict: Verdict) -> None:
    top = facts.top_tier
    if UNDESCRIBED in facts.declared:
        verdict.raise_to("L2", say("Nobody has described what this tool does"))
    elif SENSITIVE in facts.declared:
        verdict.raise_to("L3", say("Nobody has described this tool, and an argument speaks of money, roles or secrets"))
    elif declared := sorted([e for e in facts.declared if TIER_OF[e] == top and e not in facts.implied]):
        effects = listed(map(word, declared))
        if not facts.findings or not facts.findings.effects >= {*declared}:
            verdict.raise_to(top, say("The tool is declared as {effects}", effects=effects))
        elif facts.findings.unknown and declared == ["irreversible"]:
            verdict.raise_to(top, say("A part of it was not understood"))
        else:
            verdict.raise_to(top, say("Its reader found it to be {effects}", effects=effects))
    for effect, why in facts.implied.items():
        verdict.raise_to(TIER_OF[effect], why)
    for allowed in sorted(policy.allow, key=lambda entry: entry.tier):
        with _checking(allowed):
            applies = allowed.covers(facts.tool) and gaps.permits(policy, allowed.when, facts)
        if applies is True and facts.danger and allowed.tier < "L2" and not _speaks_of_danger(allowed):
            applies = Gap(say("the call is dangerous"))
        entry = _cite(allowed)
        if isinstance(applies, Gap):
            verdict.reasons.append(
                say("The allowance {entry} does not apply, since {why}.", entry=entry, why=applies.why)
            )
        elif applies and not (facts.findings and verdict.tier < allowed.tier):
            verdict.tier = allowed.tier
            verdict.reasons.append(say("The allowance {entry} sets it to {tier}.", entry=entry, tier=allowed.tier))
            break


def _speaks_of_danger(entry: Entry) -> bool:
    return bool(entry.when) and "danger" in conditions.compiled(entry.when).facts


def limit_unchecked(policy: Policy, limit: Limit, facts: Facts) -> tuple[Limit, Phrase] | None:
    """For a call that cannot be counted: the limit as it then applies, and why."""
    if (gap := gaps.of_limit(policy, limit, facts)) is None or (facts.is_read and not gap.binds):
        return None
    return limit if gap.binds else limit.model_copy(update={"then": "L2"}), not_checked(limit, gap)


def _check_role(role: str | None, facts: Facts, source: Phrase, instead: str | None = None) -> None:
    if role and role not in facts.actor_roles:
        why = say(
            "{actor} lacks the role {role}, which {source} requires.", actor=facts.actor, role=role, source=source
        )
        raise Blocked("missing_role", why, instead)


def check_evidence(policy: Policy, facts: Facts, verdict: Verdict) -> None:
    demands: list[TierTerms | Rule] = [policy.tiers.of(verdict.tier), *verdict.rules]
    for demand in demands:
        if not (demand.require_preview or demand.evidence):
            continue
        if isinstance(demand, Rule):
            source, instead = say("the rule {entry}", entry=_cite(demand)), demand.instead
        else:
            source, instead = say("tier {tier}", tier=verdict.tier), None
        if demand.require_preview and not facts.computed:
            why = say("The tool has no preview of its own, which {source} requires.", source=source)
            raise Blocked("missing_evidence", why, instead)
        if lacking := [name for name in demand.evidence if evidence.is_blank(facts.preview.evidence.get(name))]:
            why = say(
                "The preview lacks the evidence {names}, which {source} requires.",
                names=", ".join(lacking),
                source=source,
            )
            raise Blocked("missing_evidence", why, instead)
