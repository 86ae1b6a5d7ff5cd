"""Propose `allow` entries for calls that people have approved often and never objected to."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence

from signoff.insight.suggestions import bounds
from signoff.insight.suggestions.descriptions import amounts_in, takes_code
from signoff.insight.suggestions.entry import Suggestion, Withheld, only
from signoff.model import canonical, programs
from signoff.model.effects import TIER_OF
from signoff.model.short_text import counted
from signoff.policy.backtest import Past
from signoff.policy.facts import Facts
from signoff.policy.gaps import proves
from signoff.policy.rules import Policy

Found = Iterator[Suggestion | Withheld]


def propose(tool: str, asked: Sequence[Past], objected: Sequence[Past], policy: Policy, least: int) -> Found:
    """`asked` are the tool's calls that the policy asks about. `least` approvals are needed for an entry."""
    approved = [past for past in asked if past.approvals and not past.objection]
    often = [calls for calls in _grouped(approved, bounds.kind_of) if len(calls) >= least]
    if often and (erased := next((past for past in objected if past.left_out == "erased"), None)):
        yield Withheld(tool, f"{erased.id} was {erased.objection} and is erased, so no entry can be tested against it")
        return
    if len(approved) >= least and not often:
        yield Withheld(tool, f"its {len(approved):,} approved calls hold no {least} of one kind")
    for calls in often:
        if why := next(filter(None, (_never(past) for past in calls)), None):
            yield Withheld(tool, why)
        else:
            yield from _entries(tool, calls, objected, policy, least)


def _grouped(calls: Iterable[Past], key: Callable[[Facts], Hashable]) -> list[list[Past]]:
    groups = defaultdict(list)
    for past in calls:
        groups[key(past.facts)].append(past)
    return sorted(groups.values(), key=len, reverse=True)


def _never(past: Past) -> str | None:
    """Why no number of approvals leads to an allowance for this call."""
    facts, found = past.facts, past.facts.findings
    if found and (found.danger or found.forbidden):
        return f"it is dangerous: {found.danger or found.forbidden}"
    if found and not bounds.named_by_reader(facts):
        return "these calls ask for a reason that no program, table or host bounds"
    if found and (wide := [each for each in facts.asks_for if not programs.can_be_allowed_by_name(each)]):
        return f"{wide[0]} can run any code, or reach far beyond the workspace"
    if not found and takes_code([past]):
        return "an argument holds a command or a query, and the tool has no reader"
    if not facts.preview.amount and ("money" in facts.effects or amounts_in(facts.args)):
        return "nothing gives its amount with a currency, so the amount cannot be bounded"
    if any(TIER_OF[effect] == "L3" for effect in facts.effects - {"money"}):
        return "it may change who may do what, or destroy data"
    return None


def _entries(tool: str, calls: list[Past], objected: Sequence[Past], policy: Policy, least: int) -> Found:
    try:
        found = bounds.of([past.facts for past in calls])
    except bounds.Unbounded as why:
        yield Withheld(tool, str(why))
        return
    when = " && ".join(found.tests)
    if not (against := next((past for past in objected if proves(policy, when, past.facts)), None)):
        yield _suggestion(tool, calls, when, found.free)
        return
    yield Withheld(tool, f"{against.id} was {against.objection}, and would pass under: {when}")
    for name in found.choices[:1]:  # The objection may concern only one of an argument's values.
        for part in _grouped(calls, lambda facts, name=name: canonical.dumps(facts.args[name])):  # type: ignore[misc]
            if len(part) >= least:
                yield from (each for each in _entries(tool, part, objected, policy, least) if type(each) is Suggestion)


def _suggestion(tool: str, calls: list[Past], when: str, free: list[str]) -> Suggestion:
    facts, warnings = calls[0].facts, []
    if "money" in facts.effects or max(past.approvals for past in calls) > 1:
        what = "It moves money. " * ("money" in facts.effects)
        warnings.append(
            f"{what}Today two people approve each of these calls. With this entry, nobody does. "
            "Only an entry in `limits` bounds how many of them run."
        )
    if free:
        warnings.append(f"It allows any value of: {', '.join(free)}.")
    if facts.findings and facts.findings.unknown:
        warnings.append("The reader does not know this program. The entry allows whatever it does, with any arguments.")
    named = [name for names in bounds.named_by_reader(facts).values() for name in names]
    entry = {"name": " ".join([tool, *named])[:80].strip(), "tools": [only(tool)], "when": when, "tier": "L1"}
    tasks = counted(len({past.task for past in calls}), "task")
    because = f"People approved {counted(len(calls), 'call')} of this kind, in {tasks}, and objected to none."
    return Suggestion("allow", tool, entry, because, warnings=warnings)
