"""Check and try a policy file without activating it."""

from collections.abc import Iterator
from pathlib import Path

from signoff.engine.identity import roles
from signoff.engine.planning import past_calls, policy_tests
from signoff.engine.transaction.context import Core
from signoff.model.errors import SignoffError
from signoff.policy import backtest, file, gaps
from signoff.policy.rules import Policy
from signoff.views.administration import Tested


def check(core: Core | None, path: Path) -> tuple[Policy, list[str]]:
    """The policy and its warnings. A mistake raises `invalid_policy`. With `core`, its tools' names are checked too."""
    source = file.read(path)
    source.refuse_if_blank()
    policy = file.parse(source)
    roles.check_policy(None, policy)
    tools = list(core.tools) if core else []
    if core:
        problems = list(file.unmatched_tools(policy, source, core.tools.names()))
        problems += file.unmatched_arguments(policy, source, {tool.name: tool.schema for tool in tools})
        if problems:
            raise SignoffError("invalid_policy", "\n".join(problems))
    results = zip(policy.tests, policy_tests.run(policy, {tool.name: tool.effects for tool in tools}), strict=True)
    # Without the tools, a test that needs a tool's effects is skipped.
    runnable = (result for test, result in results if core or test.effects or policy.describe(test.tool))
    if failed := [f"{result.name}: {result.text}" for result in runnable if not result.passed]:
        raise SignoffError("invalid_policy", "\n".join([f"{path} fails its tests.", *failed]))
    blind = [gaps.typical(tool.name, tool.effects, tool.schema) for tool in tools if not tool.hooks.preview]
    return policy, list(file.unchecked_entries(policy, source, blind))


def test(path: Path) -> list[Tested]:
    """Run the file's `tests` with no database and no tools."""
    return policy_tests.run(file.load(path), {})


def history(core: Core, tenant: str, lasting: float) -> tuple[Iterator[backtest.Past], Policy]:
    """The calls of the last `lasting` seconds, and the active policy."""
    with core.db.read() as session:
        return past_calls.stored(core, tenant, session.now() - lasting), core.policy(session)
