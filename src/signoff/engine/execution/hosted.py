"""The gate's side of a hosted call. Its commits and checks are those of any call; only the sending is the host's."""

import json
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from signoff.engine.execution import propose, reconcile, send, turn_places
from signoff.engine.execution.run_and_wait import advance, hand_over
from signoff.engine.guards import frozen, pre_send_checks, vote_substitutes
from signoff.engine.outcomes.attempts import attempts_at
from signoff.engine.planning import active_policy, hosted_tool, previews, revisions, value_origins
from signoff.engine.planning.draft import unsealed
from signoff.engine.planning.hosted_tool import HostedTool
from signoff.engine.transaction import met_values
from signoff.engine.transaction.action_record import Loaded, load, newest
from signoff.engine.transaction.change import SYSTEM, Change
from signoff.engine.transaction.context import Core
from signoff.engine.transaction.request_dedup import is_too_old
from signoff.model import bounds, states, times
from signoff.model.bounds import not_found
from signoff.model.calls import Call, TaskRef, read_json
from signoff.model.errors import SignoffError
from signoff.model.hosting import Declaration, Hosting, HostRun, Order, Outcome, Reading
from signoff.model.phrase import say
from signoff.model.records import ActionRow, RequestRow
from signoff.model.revision_kinds import CHANGED_OR_COMPLETED
from signoff.policy.verdict import Blocked
from signoff.runtime.io import IO
from signoff.runtime.recent import Recent
from signoff.store import queries as q
from signoff.store.session import Session
from signoff.tools.registry import check_name
from signoff.tools.tool import UNDO_SUFFIX, Tool

#: The reads that hosts are running, so that recording one need not judge it again.
_reading: Recent[object, propose.FreeRead] = Recent(64)


@dataclass
class Turn:
    """What the host is to do next. With neither `read` nor `run`, nothing."""

    loaded: Loaded | None = None
    read: Reading | None = None
    #: The arguments to run the tool with, secrets included. The approval has been consumed.
    run: dict[str, Any] | None = None
    #: The run counts as lost after this many seconds with no report.
    report_within: float = 0.0
    observed: bool = False
    order: Order | None = None
    early: bool = False
    reads: list[Reading | None] = field(default_factory=list)


async def call(core: Core, io: IO, call: Call, hosting: Hosting) -> Turn:
    """A tool that the gate has itself is run by the gate, whatever the host declares."""
    if hosting.dropped and hosting.action_id:
        return Turn(await io.store(lambda: turn_places.drop(core, _pinned(core, call, hosting))))
    if hosting.place or hosting.dropped:
        call = replace(call, place=hosting.place, dropped=hosting.dropped)
    try:
        return await _call(core, io, call, hosting)
    except turn_places.TooEarly:
        return Turn(early=True)


async def _call(core: Core, io: IO, call: Call, hosting: Hosting) -> Turn:
    if active_policy.is_due(core):
        await io.store(active_policy.at_work, core)
    whose = core, call.task, call.tool, hosting.run, hosting.nonce
    if hosting.ran and (free := _reading.pop(whose, None)):
        return Turn(await propose.record_hosted_read(core, io, free, call.request_id, hosting.ran))
    loaded, built = await io.store(_prepare, core, call, hosting)
    tool = built and built.named
    found = await advance(core, io, loaded, tool) if loaded else await propose.take(core, io, call, tool)
    if isinstance(found, Reading):
        return Turn(read=found)
    if isinstance(found, propose.FreeRead):
        if hosting.ran:  # Another process allowed it, so this one has judged it again.
            return Turn(await propose.record_hosted_read(core, io, found, call.request_id, hosting.ran))
        assert built
        _reading.put(whose, found)
        order, args = built.order(found.draft, 0, found.execution)
        return Turn(run=args, order=order)
    turn = await io.store(_next, core, found, built, hosting.reading) if built else Turn(found)
    if loaded and turn.loaded:
        await hand_over(core, io, turn.loaded)
    return turn


def _prepare(core: Core, call: Call, hosting: Hosting) -> tuple[Loaded | None, HostedTool | None]:
    """The action that the call goes on with, if that is known, and the tool unless it is the gate's own."""
    name, declared = call.tool, hosting.tool
    loaded = _pinned(core, call, hosting) if hosting.action_id else None
    if core.tools.callable(name):
        return loaded, None
    if loaded is None:
        check_name(bounds.name(name, "tool's name"))
        if (declared.labels or declared.inferred) and call.key is None:
            loaded, declared = _with_open_call(core, call, declared)
    elif hosting.as_stored and loaded.row.hosted:
        declared = hosted_tool.stored_declaration(core, loaded.row) or declared
    elif declared.inferred and (was := loaded.row.hosted and hosted_tool.stored_declaration(core, loaded.row)):
        declared = replace(declared, previews=was.previews, reads=was.reads)
    with core.db.read() as session:
        session.expect(q.ACTIVE_POLICY)
        planned = session.all(q.HOSTED_PLANS, tenant=call.task.tenant, task_id=call.task.id)
        policy = core.policy(session)
    built = hosted_tool.under(policy, name, declared, hosting.reading)
    if tool := built.named:
        if hosting.run is not None:
            run, nonce = bounds.name(hosting.run, "run"), bounds.name(hosting.nonce, "nonce")
            tool.hooks.host = HostRun(
                run, nonce, _silence(core, hosting.silent_for), hosting.reads_first and not declared.batch
            )
        is_current = not (hosting.as_stored or call.dropped)  # A host need not declare the tool of a refused call.
        if is_current and void_outdated(core, call.task, tool, declared, planned) and loaded:
            loaded = core.load(loaded.row.id)
    return loaded, built


def _next(core: Core, loaded: Loaded, built: HostedTool, reading: Reading | None) -> Turn:
    row = loaded.row
    # A run that has begun goes on even if the policy's entry has changed since. An undo is built from that entry.
    any_version = row.state == "planning" or (row.state == "executing" and not row.tool.endswith(UNDO_SUFFIX))
    tool = built.named and (core.tools.any_version if any_version else core.tools.of)(row, built.named)
    answer = reading if reading and reading.about and row.checks else None
    if tool is None:
        return Turn(loaded)
    host = tool.hooks.host
    if row.state == "planning" or (row.state == "approved" and host and not (row.waits or frozen.is_held(loaded))):
        unread = previews.reopen(core, loaded, tool).unread
        return Turn(read=unread) if unread else Turn(loaded)
    if row.state == "executing" and host and _started_it(core, row, host):
        order, args = _order(core, loaded, built)
        return Turn(loaded, None, args, host.within or 0, _is_observed(core, row), order)
    if answer and tool.hooks.reconciler:
        draft = previews.reopen(core, loaded, tool)
        return Turn(reconcile.act(core, loaded, draft, built.finding(draft.given or {}, answer))[0])
    if tool.hooks.reconciler and reconcile.is_due(row, core.db.now()):
        loaded, claimed = reconcile.claim(core, row.id, tool)
        if claimed:
            with suppress(Blocked):  # A plan that has been tampered with is not looked up.
                pre_send_checks.intact(loaded)
                return Turn(read=built.look_up(*_order(core, loaded, built)))
    return Turn(loaded)


def _order(core: Core, loaded: Loaded, built: HostedTool) -> tuple[Order, dict[str, Any]]:
    draft = revisions.same_arguments(core, loaded)
    return built.order(draft, loaded.row.item, send.briefing(core, loaded, draft)(loaded))


def _is_observed(core: Core, row: ActionRow) -> bool:
    """A policy that only observes a tool is on trial, so what it would let through unasked is observed too."""
    with core.db.read() as session:
        on_trial = row.tier == "L1" and core.policy_at(session, row.policy_version).observes(row.tool)
    return on_trial or row.waiver == vote_substitutes.OBSERVE


def _with_open_call(core: Core, call: Call, declared: Declaration) -> tuple[Loaded | None, Declaration]:
    """Go on with the open call that differs from this one at most in its labels, as it was declared then."""
    with core.db.read() as session:
        row = _open_call(core, session, call, declared)
    if row and (was := hosted_tool.stored_declaration(core, row)):
        then = replace(declared, schema=was.schema, previews=was.previews, reads=was.reads)
        if not row.plan_hash or core.tools.of(row, hosted_tool.build(core, row.tool, then)):
            with core.db.read() as session:
                return newest(session, row.id), then
    return None, declared


def _open_call(core: Core, session: Session, call: Call, declared: Declaration) -> ActionRow | None:
    def bare(args: dict[str, Any]) -> str:
        return json.dumps({name: args[name] for name in args.keys() - set(declared.labels)}, sort_keys=True)

    with suppress(SignoffError):  # Arguments that cannot be read are denied later.
        for row in session.all(q.OPEN_IN_TASK, tenant=call.task.tenant, task_id=call.task.id):
            keyless = row.state in states.UNSENT and row.call_key is None and row.live_key and row.origin == "agent"
            if keyless and _is_of(row, call.tool, declared) and not is_too_old(row, session.now()):
                asked = load(session, row.id)
                while asked.row.link in CHANGED_OR_COMPLETED and asked.row.previous_id:  # To the agent's words.
                    asked = load(session, asked.row.previous_id)
                if bare(unsealed(core, asked)["args"] or {}) == bare(read_json(call.args)):
                    return row
    return None


def _is_of(row: ActionRow | q.HostedPlan, name: str, declared: Declaration) -> bool:
    """A tool of this name in another place is another tool."""
    return row.tool == name and row.hosted is not None and json.loads(row.hosted)["place"] == declared.place


def void_outdated(core: Core, task: TaskRef, tool: Tool, declared: Declaration, planned: list[q.HostedPlan]) -> bool:
    """Cancel the task's plans that were made for another version of the tool. True if there were any."""

    def is_outdated(row: ActionRow | q.HostedPlan) -> bool:
        is_unsent = row.plan_hash and row.state in states.UNSENT
        if not (is_unsent and row.tool_version != tool.version and _is_of(row, tool.name, declared)):
            return False
        # An inferred schema says nothing about a call that had other arguments.
        kept = json.loads(row.hosted or "")
        was = kept["schema"], kept["previews"], kept.get("reads", False)
        return was == (tool.spec.schema_digest, declared.previews, declared.reads) or not declared.inferred

    if not any(map(is_outdated, planned)):
        return False
    with core.changing_task(task) as change:
        for row in filter(is_outdated, change.open_actions()):
            why = say("The tool's schema or description has changed since the plan was made.")
            change.move(row, "cancelled", SYSTEM, "tool_changed", why)
    return True


def _pinned(core: Core, call: Call, hosting: Hosting) -> Loaded:
    """An undo, a remainder or a stored declaration is only for a host in the place where the original ran."""
    with core.db.read() as session:
        loaded = newest(session, hosting.action_id or "")
    row = loaded.row
    is_theirs = (row.origin == "agent" and not row.purpose and not hosting.as_stored) or _is_of(
        row, call.tool, hosting.tool
    )
    if (row.tenant, row.task_id, row.tool) != (call.task.tenant, call.task.id, call.tool) or not is_theirs:
        raise not_found("action in this task named", hosting.action_id or "")
    return loaded


def _started_it(core: Core, row: ActionRow, host: HostRun) -> bool:
    """Read from the commit that started the run, so it is also true when that commit's answer was lost."""
    run = core.db.get(RequestRow, row.tenant, row.task_id, f"run:{host.name}")
    return run is not None and (run.subject_id, run.input_hash) == (row.id, host.nonce)


def started(core: Core, task: TaskRef, run: str) -> str:
    """The id of the action that this run is of."""
    found = core.db.get(RequestRow, task.tenant, task.id, f"run:{bounds.name(run, 'run')}")
    if found is None:
        raise not_found("run", run)
    return found.subject_id


def report(core: Core, task: TaskRef, run: str, outcome: Outcome, *, hands_over: bool) -> Loaded:
    """Safe to send again. A report that comes after the run has counted as lost is recorded as a late result."""
    with core.changing(started(core, task, run)) as (change, loaded):
        row = loaded.row
        if outcome.status == "running":
            _keep_alive(core, change, row, outcome.silent_for)
            if outcome.met:
                met = value_origins.brought(revisions.same_arguments(core, loaded), outcome, None)
                met_values.of_result(core, change, row, met)
            return loaded
        if not 0 <= outcome.item <= row.item:
            raise not_found("item in this run numbered", str(outcome.item))
        draft = revisions.same_arguments(core, loaded)
        draft.effects, draft.findings = frozenset([] if row.effect_key else ["read"]), loaded.plan.findings
        report = replace(send.weigh(draft, outcome), retry=False)  # A hosted call is never sent again.
        if report.outcome == "error":
            report.outcome = _error_means(core, change, row)
        send.settle(core, change, loaded, outcome.item, 1, report, whole=not outcome.last, host=HostRun(run))
        if hands_over:
            change.hand_over(row)
        return loaded


def _keep_alive(core: Core, change: Change, row: ActionRow, silent_for: float | None) -> None:
    """A run keeps the time limit that it started with, until its host names another."""
    if row.state == "executing":
        attempt = attempts_at(change, row, row.item)[0]
        within = _silence(core, silent_for or attempt.report_within)
        change.session.update(attempt, report_within=within)
        change.session.update(row, due_at=max(change.now + within, 0 if silent_for else row.due_at or 0))


def _silence(core: Core, given: float | None) -> float:
    return times.seconds(given) if given else core.executor_timeout


def _error_means(core: Core, change: Change, row: ActionRow) -> str:
    """Only the policy can vouch that a tool's own error means that nothing happened."""
    described = core.binding(change.session, row.policy_version, row).describe(row.tool)
    if described and described.errors:
        return "no_effect" if described.errors == "failed" else "unknown"
    return "unknown" if row.tier == "L3" or row.batch == "items" else "error"
