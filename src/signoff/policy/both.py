"""Two policies for one call: the active one, and that of the program which makes it. The call must pass both."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from signoff.model.errors import SignoffError
from signoff.model.phrase import Phrase, say
from signoff.model.quorum import Terms, staff_of_all
from signoff.model.records import ActionRow
from signoff.policy import verdict as single
from signoff.policy.facts import Facts
from signoff.policy.rules import READER_KEYS, Description, Grantable, Policy
from signoff.policy.verdict import Verdict


class _BothPermit(Grantable):
    other: Grantable

    def covers(self, tool: str) -> bool:
        return super().covers(tool) and self.other.covers(tool)


class Both(Policy):
    """Each setting is the stricter of the two. Verdicts come from `judge` in this module."""

    active: Policy
    own: Policy

    @cached_property
    def asks_actor(self) -> bool:
        return self.active.asks_actor or self.own.asks_actor

    @classmethod
    def of(cls, active: Policy, own: Policy) -> Both:
        def tier(name: str, **more: Any) -> Any:
            first, second = active.tiers.of(name), own.tiers.of(name)
            return first.model_copy(update={"decide_within": min(first.decide_within, second.decide_within), **more})

        sample = max(active.tiers.l1.sample, own.tiers.l1.sample)
        own_keep = own.erases_after
        same_glass = active.break_glass and own.break_glass and active.break_glass.role == own.break_glass.role
        stricter: dict[str, Any] = {
            "currency": active.currency if active.currency == own.currency else None,
            "never": active.never + own.never,
            "rules": active.rules + own.rules,
            "limits": tuple(dict.fromkeys(active.limits + own.limits)),
            "grants": tuple(_permit(first, second) for first in active.grants for second in own.grants),
            "break_glass": active.break_glass if same_glass else None,
            "observe": tuple(pattern for pattern in active.observe if pattern in own.observe),
            "retention": {at: max(keep, own_keep[at]) for at, keep in active.erases_after.items() if at in own_keep},
            "tiers": active.tiers.model_copy(
                update={"l1": tier("L1", sample=sample), "l2": tier("L2"), "l3": tier("L3")}
            ),
            "chat_decides": min(active.chat_decides, own.chat_decides, key=("NONE", "L2", "L3").index),
            "max_pending": min(active.max_pending, own.max_pending),
            "max_declines": min(active.max_declines, own.max_declines),
            "pause_after_rejections": min(active.pause_after_rejections, own.pause_after_rejections),
        }
        settings = {name: getattr(active, name) for name in Policy.model_fields} | stricter
        return cls.model_construct(**settings, active=active, own=own)

    @property
    def version(self) -> str:
        return self.active.version

    def observes(self, tool: str) -> bool:
        return self.active.observes(tool) and self.own.observes(tool)

    def describe(self, tool: str) -> Description | None:
        first, second = self.active.describe(tool), self.own.describe(tool)
        if first == second:
            return first
        first, second = first or Description(), second or Description()
        ours, theirs = second.model_dump(exclude_defaults=True), first.model_dump(exclude_defaults=True)
        if first.amount and second.amount:
            ours["decimals"], theirs["decimals"] = second.decimals, first.decimals
        for key in ("amount", "currency", "decimals", "targets", "precondition", "owner", "evidence"):
            if key in ours and key in theirs and ours[key] != theirs[key]:
                why = f"This program's policy and the active one give {tool} a different `{key}`. {HOW_TO_END}"
                raise SignoffError("invalid_policy", why)
        if first.reader and second.reader and first.reading != second.reading:
            why = f"This program's policy and the active one give {tool} a different reader. {HOW_TO_END}"
            raise SignoffError("invalid_policy", why)
        if first.reader or second.reader:  # It gives the preview.
            ours, theirs = ({key: each[key] for key in each.keys() & READER_KEYS} for each in (ours, theirs))
        doubts = "unknown" in (first.errors, second.errors)
        said = {
            "effects": {*first.effects, *second.effects} - {"read"} or first.effects or second.effects,
            "secrets": sorted({*first.secrets, *second.secrets}),
            "shows": sorted({*first.shows} & {*second.shows}),
            # Each of these lets something happen that otherwise could not, so it holds only if both say it.
            "reconcile": first.reconcile if first.reconcile == second.reconcile else None,
            "undo": first.undo if first.undo == second.undo else None,
            "errors": "unknown" if doubts else first.errors if first.errors == second.errors else None,
        }
        return Description.model_validate(ours | theirs | said | {"effects": said["effects"] or None})


HOW_TO_END = (
    "To end this, run `signoff policy activate FILE --by NAME` with the program's policy, "
    "or start the program with the one that `signoff policy show` prints."
)


def _permit(first: Grantable, second: Grantable) -> Grantable:
    return _BothPermit.model_construct(
        name=first.name,
        tools=first.tools,
        when=" && ".join(f"({each.when})" for each in (first, second) if each.when),
        max_duration=min(first.max_duration, second.max_duration),
        max_uses=min(first.max_uses, second.max_uses),
        other=second,
    )


def parts(policy: Policy) -> tuple[Policy, ...]:
    return (policy.active, policy.own) if isinstance(policy, Both) else (policy,)


def is_as_planned(policy: Policy, row: ActionRow) -> bool:
    return {part.version for part in parts(policy)} == {row.policy_version, row.own_policy or row.policy_version}


@dataclass
class _JointVerdict(Verdict):
    each: tuple[Verdict, ...] = ()

    def raise_to(self, tier: str, why: Phrase) -> None:
        super().raise_to(tier, why)
        for verdict in self.each:
            verdict.tier = max(verdict.tier, tier)

    def terms(self, policy: Policy, actor: str, involved: Iterable[str] = ()) -> Terms:
        """Every seat that either policy asks for at its own tier."""
        top, involved = max(verdict.tier for verdict in self.each), list(involved)
        first, second = (
            replace(verdict, tier=self.tier if verdict.tier == top else verdict.tier).terms(part, actor, involved)
            for part, verdict in zip(parts(policy), self.each, strict=True)
        )
        within = min(first.execute_within, second.execute_within)
        consents, staff = staff_of_all([first, second])
        if len(staff) < 2:
            return replace(staff[0] if staff else Terms(), execute_within=within).after(consents)
        first, second = staff
        seats = tuple((Counter(first.seats) | Counter(second.seats)).elements())
        confirmer = first.confirmer if second.confirmer and len(seats) == 1 else None
        backups = {*first.backups} & {*second.backups}
        return Terms(
            seats=seats,
            confirmer=confirmer,
            barred=() if confirmer else tuple(sorted({actor, *first.barred, *second.barred})),
            execute_within=within,
            backups=tuple(sorted(backups - set(seats) if self.tier == "L3" else backups)),
            backup_after=max(first.backup_after or 0, second.backup_after or 0),
            told=tuple(dict.fromkeys(first.told + second.told)),
        ).after(consents)


def judge(policy: Policy, facts: Facts) -> Verdict:
    if not isinstance(policy, Both):
        return single.judge(policy, facts)
    first, second = (single.judge(part, facts) for part in parts(policy))
    both = say(
        "It must pass both the active policy ({active}) and its program's own ({own}).",
        active=policy.active.version,
        own=policy.own.version,
    )
    reasons = [both, *{str(reason): reason for reason in first.reasons + second.reasons}.values()]
    return _JointVerdict(
        max(first.tier, second.tier), reasons, unchecked=first.unchecked + second.unchecked, each=(first, second)
    )


def check_evidence(policy: Policy, facts: Facts, verdict: Verdict) -> None:
    for part, own in zip(parts(policy), verdict.each if isinstance(verdict, _JointVerdict) else [verdict], strict=True):
        single.check_evidence(part, facts, own if own.tier == verdict.tier else replace(own, tier=verdict.tier))
