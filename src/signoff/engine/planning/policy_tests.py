"""Run a policy's `tests`. Each call is judged alone, with no history, and no tool or preview runs. A reader does."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from itertools import cycle

from signoff.engine.identity import roles
from signoff.engine.transaction.context import Core
from signoff.model import effects
from signoff.model.errors import SignoffError
from signoff.model.findings import LISTS, Findings
from signoff.model.names import DEFAULT_TENANT
from signoff.model.preview import Money, Preview, Target
from signoff.policy import backtest
from signoff.policy.facts import Facts
from signoff.policy.rules import Example, Policy
from signoff.policy.verdict import Blocked
from signoff.readers.named import Named
from signoff.runtime import io
from signoff.tools import runner
from signoff.tools.tool import Tool
from signoff.views.administration import Tested


def require_passing(core: Core, policy: Policy, name: str) -> None:
    with core.db.read() as session:
        roles.check_policy(session, policy)
    if failed := [each for each in run(policy, core.tools) if not each.passed]:
        lines = (f"{each.name}: {each.text}" for each in failed)
        raise SignoffError("invalid_policy", "\n".join([f"{name} fails its tests, so it was not activated.", *lines]))


def run(policy: Policy, tools: Iterable[Tool] = ()) -> list[Tested]:
    """`tools` are those that this process has."""
    named = {tool.name: tool for tool in tools}
    return [
        Tested(test.name or f"Test {number} ({test.tool})", *_try(policy, test, named.get(test.tool)))
        for number, test in enumerate(policy.tests, 1)
    ]


def needs_its_tool(policy: Policy, test: Example) -> bool:
    return not (test.effects or _states_findings(test) or policy.describe(test.tool))


def _states_findings(test: Example) -> bool:
    return any(getattr(test, name) for name in (*LISTS, "unknown", "danger"))


def _findings(policy: Policy, test: Example, tool: Tool | None, preview: Preview) -> Findings | None:
    """Those that the test states, or else those of the tool's reader."""
    said = None if tool else policy.describe(test.tool)
    reader = tool.hooks.reader if tool else Named(said.reading, {}).offline() if said and said.reader else None
    if _states_findings(test) or (reader and test.effects):
        stated = {name: getattr(test, name) for name in LISTS}
        stated |= {"unknown": ["a part"] * test.unknown, "danger": "It is dangerous." if test.danger else None}
        return Findings({*test.effects} or {"irreversible"}, preview, count=test.targets, **stated).cautious()
    if reader is None:
        return None
    found = io.run(runner.read(io.BLOCKING, test.tool, reader, test.args)).cautious()
    return found if test.targets is None else replace(found, count=test.targets)


def _try(policy: Policy, test: Example, tool: Tool | None) -> tuple[bool, str]:
    declared = tool.effects if tool else None
    is_described = tool is None and policy.describe(test.tool) is not None
    facts = _facts(test, declared or frozenset(test.effects) or backtest.undescribed(test.args))
    if found := _findings(policy, test, tool, facts.preview):
        if found.failed:
            return False, f"{found.unknown[0]}. Or give the test the `effects` and facts that the reader would find."
        if tool and not tool.hooks.reader:
            return False, f"{test.tool} has no reader, so it has none of a reader's facts."
        declared = effects.joined(found.effects, tool.spec.always if tool else ())
        facts = replace(facts, declared=declared, preview=found.preview, computed=True, findings=found)
    elif declared and test.effects and declared != set(test.effects):
        return False, f"The tool's effects are {', '.join(sorted(declared))}, not {', '.join(test.effects)}."
    elif not tool and needs_its_tool(policy, test):
        return False, f"The effects of {test.tool} are not known here. Give the test `effects`, or use --app."
    try:
        verdict = backtest.Judge(policy).verdict(backtest.Past("", "", "", 0.0, facts, is_described))
    except Blocked as blocked:
        return _compared(test, {"denied"}, (), f"It is denied. {blocked.why}")
    except SignoffError as error:
        return False, error.message
    seats = () if policy.observes(test.tool) else verdict.terms(policy, test.actor).seats
    got = f"It is {verdict.tier}, and {'needs ' + ' + '.join(seats) if seats else 'runs with nobody asked'}."
    # An observed call has a tier, but a test that expects L2 or L3 expects that someone is asked.
    tier = {verdict.tier} if seats or verdict.tier < "L2" else set()
    outcomes = {"needs_approval" if seats else "runs", *tier}
    return _compared(test, outcomes, seats, " ".join([got, *map(str, verdict.reasons)]))


def _compared(test: Example, outcomes: set[str], seats: tuple[str, ...], got: str) -> tuple[bool, str]:
    if test.expect in outcomes and (test.approvers is None or Counter(test.approvers) == Counter(seats)):
        return True, got
    return False, f"Expected {test.expect}{' with ' + ' + '.join(test.approvers) if test.approvers else ''}. {got}"


def _facts(test: Example, declared: frozenset[str]) -> Facts:
    """A test that gives none of a preview's facts stands for a tool with no preview."""
    count = len(test.owners) if test.targets is None else test.targets
    owners = zip(range(count), cycle(test.owners or [None]), strict=False)
    preview = Preview(
        test.tool,
        targets=[Target("target", number, owner=owner) for number, owner in owners],
        amount=Money(test.amount, test.currency) if test.amount is not None and test.currency else None,
        environment=test.environment,
        evidence=test.evidence if isinstance(test.evidence, dict) else dict.fromkeys(test.evidence, True),
    )
    computed = bool(preview.amount or test.environment or test.evidence or test.owners) or test.targets is not None
    facts = Facts(test.tool, declared, test.args, preview, computed, test.actor, DEFAULT_TENANT, set(test.roles))
    return replace(facts, traced=set(test.origins) or None, agent=test.agent)
