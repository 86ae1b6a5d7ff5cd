"""Evidence may change while a plan waits. The plan is not sent if the policy would now be stricter because of that."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from signoff.model.phrase import say
from signoff.model.records import GrantRow
from signoff.model.words import listed
from signoff.policy import conditions, gaps
from signoff.policy.both import parts
from signoff.policy.evidence import is_blank
from signoff.policy.facts import Facts
from signoff.policy.rules import Entry, Policy, Rule

_NO, _ASKS, _APPLIES, _BROKEN = range(4)


class EvidenceChanged(Exception):
    """The agent is told `why`, so it names entries and never quotes evidence."""

    def __init__(self, names: list[str]) -> None:
        self.why = say("the evidence has changed in a way that matters to {names}", names=listed(names))


def check(policy: Policy, planned: Facts, evidence: dict[str, Any], tier: str, grant: GrantRow | None) -> None:
    """`evidence` is what the preview gave just now. `grant` is the one that approved the plan."""
    now = replace(planned, preview=replace(planned.preview, evidence=evidence))
    names = [name for part in parts(policy) for name in _stricter(part, planned, now, tier, granted=bool(grant))]
    if grant and _is_lost(policy, grant.condition, planned, now):
        names.append(grant.id)
    if names:
        raise EvidenceChanged(list(dict.fromkeys(names)))


def _stricter(policy: Policy, planned: Facts, now: Facts, tier: str, *, granted: bool) -> Iterator[str]:
    if _has_gone(policy.tiers.of(tier).evidence, planned, now):
        yield tier
    sections: tuple[Sequence[Entry], ...] = policy.never, policy.rules
    for section in sections:
        for entry in (each for each in section if each.covers(now.tool)):
            has_gone = isinstance(entry, Rule) and _has_gone(entry.evidence, planned, now)
            if has_gone or "evidence" in entry.when:
                before, after = (_weight(policy, entry, facts, section) for facts in (planned, now))
                if after > before or (has_gone and after == _APPLIES):
                    yield f"'{entry.name}'"
    for entry in (*policy.allow, *(policy.grants if granted else ())):
        if entry.covers(now.tool) and _is_lost(policy, entry.when, planned, now):
            yield f"'{entry.name}'"


def _has_gone(required: Sequence[str], planned: Facts, now: Facts) -> bool:
    was, found = planned.preview.evidence, now.preview.evidence
    return any(is_blank(found.get(name)) and not is_blank(was.get(name)) for name in required)


def _weight(policy: Policy, entry: Entry, facts: Facts, section: Sequence[Entry]) -> int:
    try:
        applies = gaps.restricts(policy, entry, facts, section)
    except conditions.ConditionError:
        return _BROKEN
    if isinstance(applies, gaps.Gap):
        return _APPLIES if applies.binds else _NO if facts.is_read else _ASKS
    return _APPLIES if applies else _NO


def _is_lost(policy: Policy, when: str, planned: Facts, now: Facts) -> bool:
    return "evidence" in when and gaps.proves(policy, when, planned) and not gaps.proves(policy, when, now)
