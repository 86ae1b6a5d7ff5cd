"""Propose entries that would let a policy ask less, each with its backtest. Nothing is activated or stored."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, replace
from itertools import count
from typing import Any

from signoff.insight.suggestions import allowances, descriptions, text
from signoff.insight.suggestions.entry import Suggestion, Withheld, only
from signoff.model.effects import SENSITIVE, UNDESCRIBED
from signoff.model.errors import SignoffError
from signoff.policy.backtest import ASKED, PASSES, Judge, Past, Read, of_request
from signoff.policy.rules import Allow, Description, Policy

#: Fewer approvals than this are no habit.
LEAST_APPROVALS = 5


def suggest(past_calls: Iterable[Past], policy: Policy, read: Read, least: int = LEAST_APPROVALS) -> dict[str, Any]:
    """Entries to add to `policy`."""
    calls, by_tool = list(_described(policy, past_calls, read)), defaultdict(list)
    for past in calls:
        by_tool[past.facts.tool].append(past)
    kept: list[Suggestion] = []
    withheld: list[Withheld] = []
    for tool, own in sorted(by_tool.items()):
        before = _outcomes(policy, own)
        for found in _candidates(tool, own, before, policy, least):
            if isinstance(found, Suggestion):
                # A sequence asks as long as any of its steps does.
                within = {past.sequence for past in own} - {None}
                met = [past for past in calls if past.facts.tool == tool or past.sequence in within] if within else own
                found = _tested(found, met, _outcomes(policy, met) if within else before, policy, read)
            if isinstance(found, Withheld):
                withheld.append(found)
            else:
                kept.append(_named_apart(found, _with(policy, kept)))
    kept.sort(key=lambda each: -each.backtest["saved"])
    counted = [past for past in calls if not past.left_out]
    found_in_all = {
        "recorded": any(past.was is None for past in calls),
        "calls": len({past.request for past in counted}),
        "tasks": len({past.task for past in counted}),
        **_backtest(calls, _outcomes(policy, calls), _with(policy, kept), read),
        "suggestions": list(map(asdict, kept)),
        "withheld": list(map(asdict, dict.fromkeys(withheld))),
    }
    return found_in_all | {"yaml": text.as_yaml(found_in_all)}


def _outcomes(policy: Policy, calls: Sequence[Past], read: Read | None = None) -> list[str | None]:
    judge = Judge(policy, read)
    return [None if past.left_out == "erased" else judge(past) for past in calls]


def _candidates(
    tool: str, calls: Sequence[Past], outcomes: Sequence[str | None], policy: Policy, least: int
) -> Iterator[Suggestion | Withheld]:
    if not (asked := [past for past, now in zip(calls, outcomes, strict=True) if now == ASKED and not past.left_out]):
        return
    said = policy.describe(tool)
    is_undescribed = all(past.foreign and past.facts.declared & {UNDESCRIBED, SENSITIVE} for past in asked)
    if is_undescribed and said in (None, Description()) and (described := descriptions.propose(tool, asked)):
        yield described
        return
    # A call that passes as it is, such as an undone edit, is no reason against a new entry.
    objected = [past for past, now in zip(calls, outcomes, strict=True) if past.objection and now != PASSES]
    yield from allowances.propose(tool, asked, objected, policy, least)


def _described(policy: Policy, calls: Iterable[Past], read: Read) -> Iterator[Past]:
    """With the facts that the policy's `tools` give them today."""
    judge = Judge(policy, read)
    for past in calls:
        try:
            yield past if past.left_out == "erased" else replace(past, facts=judge.facts(past))
        except SignoffError:  # It does not fit its description, and is denied.
            yield past


def _with(policy: Policy, suggestions: Sequence[Suggestion]) -> Policy:
    tools = {only(each.tool): Description(**each.entry) for each in suggestions if each.section == "tools"}
    allow = tuple(Allow(**each.entry) for each in suggestions if each.section == "allow")
    parts: dict[str, Any] = {"tools": policy.tools | tools, "allow": policy.allow + allow}
    return Policy.model_construct(**dict(policy) | parts)


def _backtest(calls: Sequence[Past], before: Sequence[str | None], candidate: Policy, read: Read) -> dict[str, Any]:
    each = list(zip(calls, before, _outcomes(candidate, calls, read), strict=True))
    requests = defaultdict(list)
    for past, was, now in (call for call in each if not call[0].left_out):
        requests[past.request].append((was, now))
    counted = [tuple(map(of_request, zip(*steps, strict=True))) for steps in requests.values()]
    return {
        "asked_before": sum(was == ASKED for was, _ in counted),
        "asked_after": sum(now == ASKED for _, now in counted),
        "saved": counted.count((ASKED, PASSES)),
        "objected_but_would_pass": [
            {"id": past.id, "was": past.objection}
            for past, was, now in each
            if past.objection and was != PASSES and now == PASSES
        ],
    }


def _tested(
    found: Suggestion, calls: Sequence[Past], before: Sequence[str | None], policy: Policy, read: Read
) -> Suggestion | Withheld:
    result = _backtest(calls, before, _with(policy, [found]), read)
    # A reader judges each call for what it is, so the user sees such a call beside the entry.
    if (passing := result["objected_but_would_pass"]) and "reader" not in found.entry:
        return Withheld(found.tool, f"{passing[0]['id']} was {passing[0]['was']}, and would pass")
    if found.section == "allow" and not result["saved"]:
        others = "a rule, a limit or another step" if any(past.sequence for past in calls) else "a rule or a limit"
        return Withheld(found.tool, f"{others} would still ask about these calls")
    return replace(found, backtest=result)


def _named_apart(found: Suggestion, policy: Policy) -> Suggestion:
    if found.section != "allow":
        return found
    taken, name = {entry.name for *_, entry in policy.entries()}, found.entry["name"]
    names = (f"{name} {number}" if number > 1 else name for number in count(1))
    return replace(found, entry=found.entry | {"name": next(each for each in names if each not in taken)})
