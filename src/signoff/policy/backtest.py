"""What another policy would have made of past calls. No tool or preview runs, and nothing is stored."""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from decimal import Decimal, InvalidOperation
from itertools import groupby
from operator import add, sub
from typing import Any

from signoff.model import effects, sequences
from signoff.model.amounts import named
from signoff.model.errors import SignoffError
from signoff.model.findings import Findings
from signoff.model.names import fold
from signoff.model.phrase import say
from signoff.model.statistics import percentile
from signoff.policy import descriptions
from signoff.policy.facts import Facts
from signoff.policy.rules import Limit, Policy
from signoff.policy.verdict import Blocked, Verdict, check_evidence, judge, limit_unchecked

ASKED, PASSES, DENIED = "asked", "passes", "denied"
_QUANTILES = {"min": 0.0, "p50": 0.5, "p90": 0.9, "p99": 0.99, "max": 1.0}

#: Runs the reader that these keys of a policy name, on these arguments.
Read = Callable[[Mapping[str, Any], Mapping[str, Any]], Findings]


@dataclass(frozen=True)
class Past:
    id: str
    task: str
    agent: str
    at: float
    facts: Facts
    #: Whether the tool is foreign, so that a policy may describe it.
    foreign: bool
    #: What became of it. None for a recording, which met no gate.
    was: str | None = None
    #: What speaks against passing it unseen: rejected, edited, revoked, undone or in doubt.
    objection: str | None = None
    #: How many people's votes approved it. A grant or break-glass counts as none.
    approvals: int = 0
    #: `edit` for a person's revision, and `erased`. They are not counted, and only their objections matter.
    left_out: str | None = None
    #: The sequence of which it is a step. Its steps follow one another, and `was` is what became of the whole.
    sequence: str | None = None

    @property
    def request(self) -> str:
        return self.sequence or self.id

    @property
    def rejected(self) -> bool:
        return self.objection == "rejected"


def of_request(outcomes: Collection[str | None]) -> str:
    """A sequence is denied if a step is, and asks if a step does."""
    return next((each for each in (DENIED, ASKED) if each in outcomes), PASSES)


def undescribed(args: Mapping[str, Any]) -> frozenset[str]:
    return frozenset([descriptions.by_names(name for name, _ in named(args))])


class Judge:
    """A call is judged by its stored findings. `read` is for one that has none, where the policy gives it a reader."""

    def __init__(self, policy: Policy, read: Read | None = None) -> None:
        self._policy, self._read = policy, read
        self._counted: defaultdict[tuple[str, str], deque[tuple[float, list[Any]]]] = defaultdict(deque)
        self._totals: defaultdict[tuple[str, str], list[Any]] = defaultdict(lambda: [0, 0, 0])

    def facts(self, past: Past) -> Facts:
        facts, said = past.facts, self._policy.describe(past.facts.tool) if past.foreign else None
        if said is None:
            return facts
        found = facts.findings
        if said.reader and self._read and not found:
            found = self._read(said.reading, facts.args).cautious()
            facts = replace(facts, findings=found, preview=found.preview, computed=True)
        if found and (said.reader or not said.effects):
            return replace(facts, declared=effects.joined(found.effects, said.effects))
        if said.reader:
            return facts
        if said.effects or said.amount:
            facts = replace(facts, declared={*said.effects, *(["money"] if said.amount else [])})
        if not facts.computed and (said.amount or said.targets):
            facts = replace(facts, preview=descriptions.preview(said, facts.tool, facts.args, None), computed=True)
        return facts

    def verdict(self, past: Past) -> Verdict:
        """Raises `Blocked` for a denial. Otherwise the call counts towards the limits from now on."""
        verdict = judge(self._policy, facts := self.facts(past))
        uses = [self._use(limit, past, facts) for limit in self._policy.limits if limit.covers(facts.tool)]
        over = [
            (limit, say("It is over the limit '{name}'", name=limit.name)) for limit, _, _, is_over in uses if is_over
        ]
        over += [gap for limit, *_ in uses if (gap := limit_unchecked(self._policy, limit, facts))]
        for limit, why in over:
            if limit.then is None:
                raise Blocked("limit_reached", say("{why}.", why=why))
            verdict.raise_to(limit.then, why)
        check_evidence(self._policy, facts, verdict)
        for _, key, amounts, _ in uses if not (past.rejected or past.left_out) else ():
            self._counted[key].append((past.at, amounts))
            self._totals[key] = list(map(add, self._totals[key], amounts))
        return verdict

    def __call__(self, past: Past) -> str:
        try:
            tier = self.verdict(past).tier
        except (Blocked, SignoffError):
            return DENIED
        return ASKED if tier >= "L2" and not self._policy.observes(past.facts.tool) else PASSES

    def _use(self, limit: Limit, past: Past, facts: Facts) -> tuple[Limit, tuple[str, str], list[Any], bool]:
        key = limit.name, {"task": past.task, "actor": fold(facts.actor), "agent": past.agent, "tenant": ""}[limit.per]
        while (counted := self._counted[key]) and counted[0][0] <= past.at - limit.window:
            self._totals[key] = list(map(sub, self._totals[key], counted.popleft()[1]))
        money = facts.preview.amount
        amounts = [1, facts.count, money.amount if money and money.currency == limit.currency else 0]
        sums = zip((limit.calls, limit.targets, limit.amount), self._totals[key], amounts, strict=True)
        return (limit, key, amounts, any(most is not None and own and total + own > most for most, total, own in sums))


def _named_amounts(args: Any) -> Iterator[Decimal]:
    for name, each in named(args):
        if name == "amount" and isinstance(each, int | float | str):
            with suppress(InvalidOperation):
                yield from filter(Decimal.is_finite, [Decimal(str(each))])


def _sizes(past: Past, candidate: Policy, judge: Judge) -> Iterator[tuple[str, Any]]:
    try:
        facts = past.facts if (said := candidate.describe(past.facts.tool)) and said.reader else judge.facts(past)
    except SignoffError:
        facts = past.facts
    if (preview := facts.preview).amount:
        yield f"amount in {preview.amount.currency}", preview.amount.amount
    elif amounts := list(_named_amounts(past.facts.args)):
        yield "arguments named amount", sum(amounts)
    if facts.count:
        yield "targets", facts.count


def run(calls: Iterable[Past], candidate: Policy, baseline: Policy, read: Read | None = None) -> dict[str, Any]:
    """`baseline` stands for what happened, where the calls met no gate."""
    after, before = Judge(candidate, read), Judge(baseline, read)
    tools: defaultdict[str, Counter[str]] = defaultdict(Counter)
    spreads: defaultdict[tuple[str, str], list[Any]] = defaultdict(list)
    tasks, unseen = set(), []
    for request, found in groupby((each for each in calls if each.left_out != "erased"), key=lambda each: each.request):
        steps = list(found)
        first, now = steps[0], of_request(list(map(after, steps)))
        tool, summary = first.facts.tool, first.facts.preview.summary
        if first.sequence:
            tool, summary = sequences.TOOL, ", ".join(each.facts.tool for each in steps)
        objection = next((each.objection for each in steps if each.objection), None)
        if objection and first.was == ASKED and now == PASSES:
            unseen.append({"id": request, "tool": tool, "summary": summary, "was": objection})
        if first.left_out:
            continue
        tools[tool].update(["calls", f"{first.was or before(first)}_before", f"{now}_after"])
        tasks.add(first.task)
        for past in (each for each in steps if not each.left_out):
            for what, value in _sizes(past, candidate, after):
                spreads[past.facts.tool, what].append(value)
    names = ["calls", *(f"{what}_{when}" for what in (ASKED, DENIED) for when in ("before", "after"))]
    return {
        "tasks": len(tasks),
        **{name: sum(counts[name] for counts in tools.values()) for name in names},
        "tools": [{"tool": tool, **{name: counts[name] for name in names}} for tool, counts in sorted(tools.items())],
        "rejected_but_would_pass": [each for each in unseen if each["was"] == "rejected"],
        "objected_but_would_pass": unseen,
        "spreads": [
            {"tool": tool, "of": what, "count": len(values)}
            | {name: str(percentile(values, at)) for name, at in _QUANTILES.items()}
            for (tool, what), values in sorted(spreads.items())
        ],
    }
