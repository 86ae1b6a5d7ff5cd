"""Whether an entry applies to a call, where the call may lack a fact that the entry reads.

An entry that restricts is never skipped because a fact is missing. An entry that permits needs every fact that it
reads. An amount in a currency for which the policy gives no bound counts as a missing fact.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass
from typing import Any

from signoff.model.amounts import is_currency
from signoff.model.findings import LISTS
from signoff.model.masking import MASK
from signoff.model.phrase import Phrase, say
from signoff.model.preview import Preview
from signoff.model.words import listed
from signoff.policy import conditions
from signoff.policy.conditions import Condition, ConditionError
from signoff.policy.facts import Facts, part_at
from signoff.policy.operands import TARGET_LIST
from signoff.policy.rules import Entry, Limit, Policy, Rule


@dataclass(frozen=True)
class Gap:
    """Why an entry could not be checked."""

    why: Phrase
    #: Whether the entry applies anyway. If not, a person looks at a write.
    binds: bool = False


def _why_missing(names: Set[str], facts: Facts) -> Phrase:
    paths = {name: tuple(name.split(".")) for name in names}
    if secrets := sorted(name for name, path in paths.items() if part_at(facts.read({path[0]}), path) == MASK):
        return say("{names} is masked as a secret, which `shows` can undo", names=listed(secrets))
    if names <= {*LISTS}:
        if facts.findings is None:
            return say("the tool has no reader to find its {facts}", facts=listed(sorted(names)))
        return say("a part of the call was not understood, so it may have other {facts}", facts=listed(sorted(names)))
    return say("the value of {facts} is not known", facts=listed(sorted(names)))


def _other_currency(currency: str, bounded: Iterable[str]) -> Phrase:
    if bounded := sorted(bounded):
        return say(
            "its bound is in {bounded}, and the call is in {currency}", bounded=listed(bounded), currency=currency
        )
    return say("its bound names no currency, and the call is in {currency}", currency=currency)


def _currencies(policy: Policy, condition: Condition, tool: str) -> set[str]:
    """The currencies for which the condition bounds the amount."""
    return condition.currencies or policy.usual_currency(tool)


def _is_in_other_currency(policy: Policy, condition: Condition, facts: Facts) -> bool:
    """Whether the condition has no bound in the call's currency. An amount of zero needs none."""
    money = facts.preview.amount
    if not facts.currency or (money and not money.amount):
        return False
    bounded = condition.bounds_amount if money else condition.priced
    return bool(bounded) and facts.currency not in _currencies(policy, condition, facts.tool)


def _without(value: Any, paths: set[tuple[str, ...]]) -> Any:
    if () in paths:
        return None
    if not paths or not isinstance(value, Mapping):
        return value
    return {key: _without(each, {path[1:] for path in paths if path[0] == key}) for key, each in value.items()}


def _without_amounts(condition: Condition, facts: Facts) -> dict[str, Any]:
    return {"amount": None, "args": _without(facts.args, condition.priced)}


def _answers(policy: Policy, condition: Condition, facts: Facts, instead: Mapping[str, Any]) -> list[bool | Exception]:
    """The condition's answers. If the call's size is unknown, `risk` decides only where every size agrees."""
    variables = {**facts.read(condition.facts), **instead}
    if facts.computed and condition.expects_no_environment:
        variables["environment"] = variables["environment"] or ""
    known = {name: value for name, value in variables.items() if value is not None}
    if "risk" not in condition.facts or _size_is_known(policy, condition, facts):
        return list(condition.answers(known))
    by_risk = [condition.answers(known | {"risk": risk}) for risk in facts.possible_risks]
    return [each[0] if len(set(each)) == 1 else ConditionError("risk") for each in zip(*by_risk, strict=True)]


def _size_is_known(policy: Policy, condition: Condition, facts: Facts) -> bool:
    priced = not facts.variables["amount"] or facts.currency in _currencies(policy, condition, facts.tool)
    return priced and not facts.lacks({"amount", "targets"})


def _missing(policy: Policy, condition: Condition, facts: Facts, *, of_this_tool: bool) -> set[str]:
    """In a condition that is written for this tool, an argument that the tool does not have is a mistake."""
    left_out = (path for path in condition.arguments if facts.argument(path) in (None, MASK))
    found = {".".join(("args", *path)) for path in left_out if not of_this_tool or facts.takes(path[0])}
    if "risk" in condition.facts and not _size_is_known(policy, condition, facts):
        found.add("risk")
    if (evidence := facts.read(condition.facts).get("evidence")) is not None:
        left_out = (path for path in condition.evidence if part_at(evidence, path) in (None, MASK))
        found |= {".".join(("evidence", *path)) for path in left_out}
    return found | _named(facts.lacks(condition.facts))


def _named(facts: Set[str]) -> set[str]:
    """As a policy writes them."""
    return {"targets" if name == TARGET_LIST else name for name in facts}


def restricts(policy: Policy, entry: Entry, facts: Facts, section: Sequence[Entry]) -> bool | Gap:
    """For an entry of `never` or `rules`. Raises `ConditionError` if its condition is broken."""
    if not entry.when:
        return True
    condition, named = conditions.compiled(entry.when), entry.names(facts.tool)
    answers = _answers(policy, condition, facts, {})
    if found := facts.in_part(condition.facts):  # What is known of a list may be enough.
        answers += filter(lambda answer: answer is True, _answers(policy, condition, facts, found))
    if True in answers:
        return True
    if error := next((each for each in answers if isinstance(each, Exception)), None):
        if missing := _missing(policy, condition, facts, of_this_tool=named):
            return Gap(_why_missing(missing, facts), named)
        raise error
    if not _is_in_other_currency(policy, condition, facts) or any(
        _bounds_this_currency(policy, each, entry, facts) for each in section
    ):
        return False
    bounded = _currencies(policy, condition, facts.tool)
    # It may be false for another reason, whatever the amount is worth.
    for currency in bounded or [facts.currency or ""]:
        instead: dict[str, Any] = {**_without_amounts(condition, facts), "currency": currency}
        instead["args"] = {name: currency if is_currency(name) else each for name, each in instead["args"].items()}
        if any(answer is not False for answer in _answers(policy, condition, facts, instead)):
            return Gap(_other_currency(facts.currency or "", bounded), named and bool(bounded))
    return False


def _bounds_this_currency(policy: Policy, other: Entry, entry: Entry, facts: Facts) -> bool:
    """Whether `other` gives the bound for the call's currency. If `entry` needs a person, `other` must too."""
    if not other.covers(facts.tool) or not other.when:
        return False
    if isinstance(other, Rule) and isinstance(entry, Rule) and entry.stops and not other.stops:
        return False
    condition = conditions.compiled(other.when)
    return condition.bounds_amount and facts.currency in _currencies(policy, condition, facts.tool)


def permits(policy: Policy, when: str, facts: Facts) -> bool | Gap:
    """For the condition of an allowance or a grant. Raises `ConditionError` if it is broken."""
    if not when:
        return True
    condition = conditions.compiled(when)
    # Only a preview shows that there is no amount.
    instead: dict[str, Any] = {} if facts.computed else {"amount": None, "currency": None}
    if foreign := _is_in_other_currency(policy, condition, facts):
        instead |= _without_amounts(condition, facts)
    lists = condition.facts & facts.listed.keys()
    if lists and all(facts.variables[name] == [] for name in lists):
        return False  # `hosts.all(...)` is true of a call that reaches no host, whatever else it does.
    answers = [
        answer for each in _programs(facts, lists) for answer in _answers(policy, condition, facts, instead | each)
    ]
    if False in answers or not (error := next((each for each in answers if isinstance(each, Exception)), None)):
        return False not in answers
    if foreign:
        return Gap(_other_currency(facts.currency or "", _currencies(policy, condition, facts.tool)))
    if "programs" in lists and not facts.asks_for:
        return not facts.effects <= {"read", "reversible"} and Gap(say("the call asks for more than its programs"))
    if missing := _missing(policy, condition, facts, of_this_tool=True) | condition.facts & instead.keys():
        return Gap(_why_missing(missing, facts))
    raise error


def _programs(facts: Facts, lists: Set[str]) -> list[dict[str, Any]]:
    """The programs that make the call ask, together and one by one: `"pytest" in programs` lets no other one by."""
    if "programs" not in lists:
        return [{}]
    alone = [[name] for name in facts.asks_for] if len(facts.asks_for) > 1 else []
    return [{"programs": each} for each in (facts.asks_for or None, *alone)]


def proves(policy: Policy, when: str, facts: Facts) -> bool:
    try:
        return permits(policy, when, facts) is True
    except ConditionError:
        return False


def of_limit(policy: Policy, limit: Limit, facts: Facts) -> Gap | None:
    """Why the call cannot be counted against a limit that covers it."""
    named, money = limit.names(facts.tool), facts.preview.amount
    if missing := facts.lacks(limit.counts):
        return Gap(_why_missing(missing, facts), named)
    if limit.currency and money and money.amount:
        counted = (other.currency for other in policy.limits if other.covers(facts.tool))
        if money.currency not in counted:
            return Gap(_other_currency(money.currency, [limit.currency]), named)
    return None


def typical(tool: str, effects: Set[str], schema: Mapping[str, Any]) -> Facts:
    """A call of a tool that has no preview."""
    return Facts(tool, effects, {}, Preview(tool), False, "", "", schema=schema, agent="")


def foreseen(policy: Policy, calls: Sequence[Facts]) -> Iterator[tuple[str, int, str, str]]:
    """Entries that cannot be checked for such calls, one of each tool: section, index, problem and fix."""
    for section, index, entry in policy.entries():
        covered = [facts for facts in calls if entry.covers(facts.tool)]
        for problem, fix in _problems(policy, entry, covered, lowers=section in ("allow", "grants")):
            yield section, index, f"'{entry.name}' {problem}.", fix


def _problems(policy: Policy, entry: Entry, calls: list[Facts], *, lowers: bool) -> Iterator[tuple[str, str]]:
    try:
        condition = conditions.compiled(entry.when or "true")
    except ConditionError as error:
        yield "has a mistake, so no call can be checked against it", str(error)
        return
    reads = entry.counts if isinstance(entry, Limit) else condition.facts
    unchecked: dict[tuple[str, str], list[str]] = {}
    for facts in (each for each in calls if not each.findings):  # What a reader leaves open differs from call to call.
        named, lacking = entry.names(facts.tool), facts.lacks(reads)
        if facts.computed and condition.expects_no_environment:
            lacking.discard("environment")
        if lowers and not facts.computed:
            lacking |= {"amount", "currency"}
        if reads & lacking and (named or not facts.is_read):
            then = "it does not apply" if lowers else "it applies" if named else "a person is asked"
            for names in filter(None, (reads & lacking - {"agent"}, reads & lacking & {"agent"})):
                unchecked.setdefault((" or ".join(sorted(_named(names))), then), []).append(facts.tool)
    for (what, then), tools in unchecked.items():
        source = "reader" if {*what.split(" or ")} & {*LISTS} else "preview"
        why, fix = f"no {source} gives the {what}", f"Give the {what} in a {source}"
        if what == "agent":
            why, fix = "its agent has no name", "Name it, as in gate.task(..., agent=NAME)"
        yield (
            f"cannot be checked for {', '.join(sorted(tools))}: {why}. Unless its other facts decide, {then}",
            f"{fix}, or narrow the entry's `tools`.",
        )
    tools = [facts.tool for facts in calls] or list(entry.tools)
    priced = condition.priced and any(facts.currency for facts in calls)
    if ("amount" in condition.facts or priced) and not all(_currencies(policy, condition, tool) for tool in tools):
        then = "it does not apply" if lowers else "a person is asked about any amount"
        yield (
            f"bounds the amount in no currency, so {then}",
            "Name the currency of such bounds at the top of the policy, as in `currency: USD`.",
        )
