"""A person replaces the active policy: at once, or through a request if that policy has the key `changes`."""

from collections import Counter
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

from signoff.engine.execution import propose
from signoff.engine.execution.run_and_wait import advance
from signoff.engine.identity import admins
from signoff.engine.planning import active_policy, admit, assessment, past_calls, policy_tests, previews
from signoff.engine.planning.draft import Draft, normalise
from signoff.engine.transaction.action_record import Loaded, load
from signoff.engine.transaction.change import person
from signoff.engine.transaction.context import Core, administration
from signoff.engine.transaction.roles_now import Standing
from signoff.model import bounds, states
from signoff.model.calls import Call, TaskRef
from signoff.model.errors import SignoffError
from signoff.model.names import DEFAULT_TENANT
from signoff.model.outcomes import Applied, Execution, NotSeen, Stale
from signoff.model.phrase import Phrase
from signoff.model.preview import Preview, Target
from signoff.policy import backtest, changes
from signoff.policy.changes import Difference
from signoff.policy.replacement import TOOL
from signoff.policy.rules import Policy
from signoff.runtime.ids import new_id
from signoff.runtime.io import BLOCKING, IO
from signoff.runtime.io import run as run_blocking
from signoff.store import health
from signoff.store import queries as q
from signoff.store.session import Session
from signoff.tools.tool import Tool
from signoff.views.caller import Caller

REPLACING = "replace the policy"
_BACKTEST_DAYS = 30
_SCHEMA = {
    "type": "object",
    "properties": {name: {"type": "string"} for name in ("version", "replaces", "author")},
    "required": ["version", "replaces", "author"],
}


@dataclass(frozen=True)
class Replaced:
    version: str
    replaces: str
    differences: tuple[Difference, ...]
    #: Set where the active policy requires approval. The new one is active once this has succeeded.
    request: Loaded | None = None


async def activate(core: Core, io: IO, caller: Caller, policy: Policy, name: str, expected: str | None) -> Replaced:
    """`expected` is the version that the person compared it with."""
    by = bounds.name(caller.person, "person's id")
    await io.store(policy_tests.require_passing, core, policy, name)
    active, done = await io.store(_activate, core, caller, policy, expected)
    request = None if done else await _request(core, io, policy, active, by)
    return Replaced(policy.version, active.version, tuple(changes.between(active, policy)), request)


def _activate(core: Core, caller: Caller, policy: Policy, expected: str | None) -> tuple[Policy, bool]:
    with core.changing_task(administration("")) as change:
        admins.check(change, caller, REPLACING)
        active, by = core.active_policy(change.session), caller.name
        if by in Standing.of(change.session, DEFAULT_TENANT, by).disabled:
            raise change.refuse(person(by), None, "not_eligible", f"{by} is disabled.")
        if expected is not None and active.version not in (expected, policy.version):
            message = f"The active policy is now {active.version}, not {expected}. Compare them again."
            raise change.refuse(person(by), None, "policy_changed", message)
        if policy.changes and (empty := active_policy.nobody_approves(change.session, policy)):
            raise change.refuse(person(by), None, "nobody_has_role", empty)
        if active.changes and active.version != policy.version:
            active_policy.store(change.session, policy)
            return active, False
        active_policy.make_active(change, policy, by)
        return active, True


async def _request(core: Core, io: IO, policy: Policy, active: Policy, by: str) -> Loaded:
    draft = Draft(TOOL, core.tools.named(TOOL))
    assert draft.tool
    normalise(
        core, draft, draft.tool.spec.validator, {"version": policy.version, "replaces": active.version, "author": by}
    )
    await previews.first_reading(core, io, draft, Execution(tenant=DEFAULT_TENANT, actor=by))
    loaded = await advance(core, io, await io.store(_admit, core, draft, by))
    if loaded.row.state == "denied":
        raise SignoffError(loaded.row.code or "denied", Phrase.loads(loaded.row.detail or ""))
    return loaded


def _admit(core: Core, draft: Draft, by: str) -> Loaded:
    """Asking for the same change again finds the request that is open."""
    with core.db.read() as session:
        for twin in session.all(q.TWINS, effect_key=assessment.effect_key(core, DEFAULT_TENANT, draft)):
            if twin.state in states.OPEN:
                return load(session, twin.id)
    task = TaskRef(DEFAULT_TENANT, new_id("policy"), by, goal="Change the policy")
    with core.changing_task(task) as change:
        change.control("closed", person(by), "completed")  # No agent can work in it.
        row = propose.new_row(change.task, Call(task, TOOL, {}), draft, change.now)
        row.origin, row.live_key = "person", None
        return admit.admit(core, change, row, draft, stored=False)


def install(core: Core) -> None:
    core.tools.built_in[TOOL] = cache(partial(_build_tool, core))


def carry_out(core: Core, loaded: Loaded) -> Loaded:
    """Run an approved change of the policy at once. Every gate has that tool, so no worker is needed."""
    return run_blocking(advance(core, BLOCKING, loaded)) if loaded.row.tool == TOOL else loaded


def _build_tool(core: Core) -> Tool:
    def replace(args: dict[str, Any], run: Execution) -> dict[str, Any]:
        with core.changing_task(administration("")) as change:
            if not _was_activated(change.session, run):
                _, policy = _pair(core, change.session, args)
                active_policy.make_active(change, policy, args["author"], request=run.action_id)
        return {"version": args["version"]}

    def preview(args: dict[str, Any]) -> Preview:
        with core.db.read() as session:
            active, policy = _pair(core, session, args)
        found = changes.between(active, policy)
        counts = Counter(changes.HEADINGS[each.direction].lower() for each in found)
        return Preview(
            f"Replace the policy ({', '.join(f'{what}: {count}' for what, count in counts.items()) or 'same meaning'})",
            targets=[
                Target(changes.HEADINGS[each.direction], number, after=each.text)
                for number, each in enumerate(found, 1)
            ],
            evidence=_evidence(core, policy),
            reversible=True,
            if_refused=f"The policy {active.version} stays active.",
        )

    def reconcile(args: dict[str, Any], run: Execution) -> Applied | NotSeen:
        with core.db.read() as session:
            return Applied({"version": args["version"]}) if _was_activated(session, run) else NotSeen()

    tool = Tool(TOOL, _SCHEMA, replace, effects="shared", version=1, batch="atomic", dedupes_for="365d")
    tool.preview(preview)
    tool.reconcile(reconcile)
    return tool


def _was_activated(session: Session, run: Execution) -> bool:
    return any(each.action_id == run.action_id for each in active_policy.history(session))


def _pair(core: Core, session: Session, args: dict[str, Any]) -> tuple[Policy, Policy]:
    if (active := core.active_policy(session)).version != args["replaces"]:
        raise Stale(f"the active policy is now {active.version}")
    return active, core.policy_at(session, args["version"])


def _evidence(core: Core, policy: Policy) -> dict[str, str]:
    """The policy binds every tenant, so all are counted. Nothing but counts is shown."""
    tenants, since = core.db.all(health.TENANTS), core.db.now() - _BACKTEST_DAYS * 86400
    runs = [backtest.run(past_calls.stored(core, tenant, since), policy, Policy()) for tenant in tenants]

    def total(name: str) -> str:
        return f"{sum(run[name] for run in runs):,}"

    return {
        "backtest": f"{total('calls')} calls in the last {_BACKTEST_DAYS} days",
        "calls that go to a person": f"{total('asked_before')} then, {total('asked_after')} under this policy",
        "calls that are denied": f"{total('denied_before')} then, {total('denied_after')} under this policy",
        "rejected calls that would now run unasked": f"{sum(len(run['rejected_but_would_pass']) for run in runs):,}",
        "tests": f"{len(policy.tests):,} passed" if policy.tests else "The policy has none.",
    }
