"""Check and try a policy file without activating it."""

from collections.abc import Iterator
from pathlib import Path

from signoff.engine.identity import roles
from signoff.engine.planning import past_calls, policy_tests
from signoff.engine.transaction.context import Core
from signoff.model.errors import SignoffError
from signoff.policy import backtest, file, gaps
from signoff.policy.rules import Policy
from signoff.readers.named import Named
from signoff.views.administration import Tested


def check(core: Core | None, path: Path) -> tuple[Policy, list[str]]:
    """The policy and its warnings. A mistake raises `invalid_policy`. With `core`, its tools' names are checked too."""
    source = file.read(path)
    source.refuse_if_blank()
    policy = file.parse(source)
    roles.check_policy(None, policy)
    tools = list(core.tools) if core else []
    unset = list(_check_readers(policy, source, {tool.name for tool in tools}))
    if core:
        problems = list(file.unmatched_tools(policy, source, core.tools.names()))
        problems += file.unmatched_arguments(policy, source, {tool.name: tool.schema for tool in tools})
        if problems:
            raise SignoffError("invalid_policy", "\n".join(problems))
    results = zip(policy.tests, policy_tests.run(policy, tools), strict=True)
    # Without the tools, a test that needs a tool's effects is skipped.
    runnable = (result for test, result in results if core or not policy_tests.needs_its_tool(policy, test))
    if failed := [f"{result.name}: {result.text}" for result in runnable if not result.passed]:
        raise SignoffError("invalid_policy", "\n".join([f"{path} fails its tests.", *failed]))
    blind = [gaps.typical(tool.name, tool.effects, tool.schema) for tool in tools if not tool.has_preview]
    return policy, [*unset, *file.unchecked_entries(policy, source, blind)]


def _check_readers(policy: Policy, source: file.Source, own: set[str]) -> Iterator[str]:
    """Raises for a wrong option. The tool may run elsewhere, so a variable that is not set here is only a warning."""
    for name, said in ((name, said) for name, said in policy.tools.items() if said.reader):
        reader, place = Named(said.reading, {}), ("tools", name)
        if name in own:
            yield source.at(place, "`tools` describes hosted tools only. Give the app's own tool reader= in its code.")
        elif reader.unset:
            yield source.at(place, f"Every call will ask, unless {reader.unset[0]} is set where the tool runs.")
        elif problem := reader.problem():
            raise SignoffError("invalid_policy", source.at(place, problem))


def test(path: Path) -> list[Tested]:
    """Run the file's `tests` with no database and no tools."""
    return policy_tests.run(file.load(path))


def history(core: Core, tenant: str, lasting: float) -> tuple[Iterator[backtest.Past], Policy]:
    """The calls of the last `lasting` seconds, and the active policy."""
    with core.db.read() as session:
        return past_calls.stored(core, tenant, session.now() - lasting), core.policy(session)
