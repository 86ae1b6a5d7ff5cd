"""Which calls can be allowed by their programs, with no entry in the policy's `grants`."""

import re
from collections.abc import Collection, Mapping
from typing import Any

from signoff.model import canonical, programs
from signoff.model.grant_offer import GrantOffer
from signoff.policy import both
from signoff.policy.facts import Facts
from signoff.policy.gaps import proves
from signoff.policy.rules import Policy
from signoff.policy.verdict import judge

#: A working day, and more test runs than most tasks need.
_LASTING, _USES = 8 * 3600.0, 50


def limits(policy: Policy, facts: Facts) -> tuple[float, int] | None:
    """For how long and how often at most. None unless the call asks for its programs and for nothing else."""
    found = facts.findings
    if not found or not facts.asks_for or found.danger or found.tables or found.hosts:
        return None
    if not facts.effects <= {"irreversible", "reversible"}:
        return None
    lasting, uses = _LASTING, _USES
    for part in both.parts(policy):
        if not part.offer_grants or facts.count > part.many_targets:
            return None
        if any(rule.stops for rule in judge(part, facts).rules):
            return None
        # Where the policy has its own terms for grants of this tool, they hold for this one too.
        if permits := [permit for permit in part.grants if permit.covers(facts.tool)]:
            if not (permit := next((each for each in permits if proves(part, each.when, facts)), None)):
                return None
            lasting, uses = min(lasting, permit.max_duration), min(uses, permit.max_uses)
    return (lasting, uses) if uses else None


def offer(policy: Policy, facts: Facts, hosted: Mapping[str, Any]) -> GrantOffer | None:
    """`hosted` is a hosted tool's stored declaration."""
    # Of its settings, only those about time are left free. Another one may switch a sandbox off.
    timing = [name for name in hosted.get("settings", ()) if re.search("timeout|background", name)]
    incidental, folder = [*hosted.get("labels", ()), *timing], hosted.get("folder") or None
    if not (most := limits(policy, facts)) or not (line := _command_argument(facts, incidental)):
        return None
    scripts = [name for name in facts.asks_for if not programs.can_be_allowed_by_name(name)]
    if scripts and not (facts.preview.preconditions and all(map(programs.is_script, scripts))):
        return None
    free = sorted({line, *incidental})
    return GrantOffer(sorted(set(facts.asks_for)), folder, *most, free, _content(facts) if scripts else None)


def covers(given: GrantOffer, age: float, policy: Policy, facts: Facts) -> bool:
    """By today's policy, which may have become stricter. `age` is the time since the grant was given."""
    most = limits(policy, facts)
    if most is None or age >= most[0] or given.uses > most[1]:
        return False
    return {*facts.asks_for} <= {*given.programs} and given.script in (None, _content(facts))


def _content(facts: Facts) -> str:
    return canonical.digest(canonical.dumps(canonical.plain(dict(facts.preview.preconditions))))


def _command_argument(facts: Facts, incidental: Collection[str]) -> str | None:
    """The one argument that holds the command line. Any other may name a folder or a host, so it must stay."""
    word = re.escape(facts.asks_for[0].rpartition(" ")[2].rpartition("/")[2])
    names = [name for name in facts.args if name not in incidental and re.search(word, str(facts.args[name]))]
    usual = [name for name in names if name in ("command", "cmd")]
    return names[0] if len(names) == 1 else usual[0] if len(usual) == 1 else None
