"""Run a policy's `tests`. Each call is judged alone, with no history, and no tool or preview runs."""

from collections import Counter
from collections.abc import Mapping

from signoff.engine.identity import roles
from signoff.engine.transaction.context import Core
from signoff.model.errors import SignoffError
from signoff.model.names import DEFAULT_TENANT
from signoff.model.preview import Money, Preview, Target
from signoff.policy import backtest
from signoff.policy.facts import Facts
from signoff.policy.rules import Example, Policy
from signoff.policy.verdict import Blocked
from signoff.views.administration import Tested


def effects_known(core: Core) -> dict[str, frozenset[str]]:
    return {tool.name: tool.effects for tool in core.tools}


def require_passing(core: Core, policy: Policy, name: str) -> None:
    with core.db.read() as session:
        roles.check_policy(session, policy)
    if failed := [each for each in run(policy, effects_known(core)) if not each.passed]:
        lines = (f"{each.name}: {each.text}" for each in failed)
        raise SignoffError("invalid_policy", "\n".join([f"{name} fails its tests, so it was not activated.", *lines]))


def run(policy: Policy, effects: Mapping[str, frozenset[str]]) -> list[Tested]:
    """`effects` are those of the tools that this process has."""
    return [
        Tested(test.name or f"Test {number} ({test.tool})", *_try(policy, test, effects.get(test.tool)))
        for number, test in enumerate(policy.tests, 1)
    ]


def _try(policy: Policy, test: Example, declared: frozenset[str] | None) -> tuple[bool, str]:
    if declared and test.effects and declared != set(test.effects):
        return False, f"The tool's effects are {', '.join(sorted(declared))}, not {', '.join(test.effects)}."
    is_described = declared is None and policy.describe(test.tool) is not None
    if not (declared or test.effects or is_described):
        return False, f"The effects of {test.tool} are not known here. Give the test `effects`, or use --app."
    facts = _facts(test, declared or frozenset(test.effects) or backtest.undescribed(test.args))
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
    preview = Preview(
        test.tool,
        targets=[Target("target", number) for number in range(test.targets or 0)],
        amount=Money(test.amount, test.currency) if test.amount is not None and test.currency else None,
        environment=test.environment,
        evidence=dict.fromkeys(test.evidence, True),
    )
    computed = bool(preview.amount or test.environment or test.evidence) or test.targets is not None
    return Facts(test.tool, declared, test.args, preview, computed, test.actor, DEFAULT_TENANT, set(test.roles))
