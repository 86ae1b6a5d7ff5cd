"""The gate's side of a hosted call. Its commits and checks are those of any call; only the sending is the host's."""

from __future__ import annotations

import json
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from signoff.engine.execution import propose, send
from signoff.engine.execution.run_and_wait import advance, hand_over
from signoff.engine.guards import vote_substitutes
from signoff.engine.outcomes.attempts import Report, attempts_at
from signoff.engine.planning import active_policy, hosted_tool, revisions
from signoff.engine.planning.draft import Draft, unsealed
from signoff.engine.transaction.action_record import Loaded, load, newest
from signoff.engine.transaction.change import SYSTEM, Change
from signoff.engine.transaction.context import Core
from signoff.engine.transaction.request_dedup import is_too_old
from signoff.model import bounds, states, times
from signoff.model.bounds import not_found
from signoff.model.calls import TaskRef, read_json
from signoff.model.errors import SignoffError
from signoff.model.hosting import Declaration, Hosting, Outcome, Reading
from signoff.model.outcomes import Applied
from signoff.model.phrase import say
from signoff.model.records import ActionRow, RequestRow
from signoff.model.short_text import clip
from signoff.runtime.io import IO
from signoff.store import queries as q
from signoff.store.session import Session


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


async def call(core: Core, io: IO, call: propose.Call, hosting: Hosting) -> Turn:
    """A tool that the gate has itself is run by the gate, whatever the host declares."""
    if active_policy.is_due(core):
        await io.store(active_policy.at_work, core)
    own = core.tools.callable(call.tool)
    if not own and (hosting.tool.labels or hosting.tool.inferred) and hosting.action_id is None and call.key is None:
        hosting = await io.store(_with_open_call, core, call, hosting)
    seen = core if own else await io.store(_view, core, call, hosting)
    try:
        if hosting.action_id:
            loaded = await io.store(_pinned, core, call, hosting.action_id)
            loaded = await hand_over(seen, io, await advance(seen, io, loaded))
        else:
            loaded = await propose.propose(seen, io, call)
    except hosted_tool.NeedsReading as needed:
        return Turn(read=needed.reading)
    if loaded.row.state == "executing" and not own and await io.store(_started_it, core, loaded.row, hosting):
        observed = await io.store(_is_observed, core, loaded.row)
        return Turn(loaded, None, unsealed(core, loaded)["args"], seen.executor_timeout, observed)
    return Turn(loaded)


def _is_observed(core: Core, row: ActionRow) -> bool:
    """A policy that only observes a tool is on trial, so what it would let through unasked is observed too."""
    with core.db.read() as session:
        on_trial = row.tier == "L1" and core.policy_at(session, row.policy_version).observes(row.tool)
    return on_trial or row.waiver == vote_substitutes.OBSERVE


def _with_open_call(core: Core, call: propose.Call, hosting: Hosting) -> Hosting:
    """Go on with the open call that differs from this one at most in its labels, as it was declared then."""
    with core.db.read() as session:
        row = _open_call(core, session, call, hosting.tool)
        was = hosted_tool.stored_declaration(session, row) if row else None
    if row and was:
        tool = replace(hosting.tool, schema=was.schema, previews=was.previews)
        if not row.plan_hash or hosted_tool.view(core, row.tool, tool).tools.of(row):
            return replace(hosting, action_id=row.id, tool=tool)
    return hosting


def _open_call(core: Core, session: Session, call: propose.Call, declared: Declaration) -> ActionRow | None:
    def bare(args: dict[str, Any]) -> str:
        return json.dumps({name: args[name] for name in args.keys() - set(declared.labels)}, sort_keys=True)

    with suppress(SignoffError):  # Arguments that cannot be read are denied later.
        for row in session.all(q.OPEN_IN_TASK, tenant=call.task.tenant, task_id=call.task.id):
            keyless = row.state in states.UNSENT and row.call_key is None and row.live_key and row.origin == "agent"
            if keyless and _is_of(row, call.tool, declared) and not is_too_old(row, session.now()):
                asked = load(session, row.id)
                while asked.row.link in ("edit", "answer") and asked.row.previous_id:  # Back to the agent's own words.
                    asked = load(session, asked.row.previous_id)
                if bare(unsealed(core, asked)["args"] or {}) == bare(read_json(call.args)):
                    return row
    return None


def _is_of(row: ActionRow, name: str, declared: Declaration) -> bool:
    """A tool of this name in another place is another tool."""
    return row.tool == name and row.hosted is not None and json.loads(row.hosted)["place"] == declared.place


def _view(core: Core, call: propose.Call, hosting: Hosting) -> Core:
    name = bounds.name(call.tool, "tool's name")
    seen = hosted_tool.view(core, name, hosting.tool, hosting.reading, runs=hosting.run is not None)
    if hosting.run is not None:
        seen.run = bounds.name(hosting.run, "run"), bounds.name(hosting.nonce, "nonce")
        seen.executor_timeout = _silence(core, hosting.silent_for)
    _void_outdated(seen, call.task, name, hosting.tool)
    return seen


def _void_outdated(seen: Core, task: TaskRef, name: str, declared: Declaration) -> None:
    def is_outdated(row: ActionRow) -> bool:
        # An inferred schema says nothing about a call that had other arguments.
        tool = seen.tools.any_version(row)
        kept = json.loads(row.hosted or "")
        alike = tool and (kept["schema"], kept["previews"]) == (tool.spec.schema_digest, declared.previews)
        return bool(alike if declared.inferred else tool) and seen.tools.of(row) is None

    def outdated(rows: list[ActionRow]) -> list[ActionRow]:
        planned = (row for row in rows if row.plan_hash and row.state in states.UNSENT)
        return [row for row in planned if _is_of(row, name, declared) and is_outdated(row)]

    with seen.db.read() as session:
        if not outdated(session.all(q.OPEN_IN_TASK, tenant=task.tenant, task_id=task.id)):
            return
    with seen.changing_task(task) as change:
        for row in outdated(change.open_actions()):
            why = say("The tool's schema or description has changed since the plan was made.")
            change.move(row, "cancelled", SYSTEM, "tool_changed", why)


def _pinned(core: Core, call: propose.Call, action_id: str) -> Loaded:
    with core.db.read() as session:
        loaded = newest(session, action_id)
    row = loaded.row
    if (row.tenant, row.task_id, row.tool, row.origin) != (call.task.tenant, call.task.id, call.tool, "agent"):
        raise not_found("action in this task named", action_id)
    return loaded


def _started_it(core: Core, row: ActionRow, hosting: Hosting) -> bool:
    """Read from the commit that started the run, so it is also true when that commit's answer was lost."""
    with core.db.read() as session:
        run = session.get(RequestRow, row.tenant, row.task_id, f"run:{hosting.run}")
    return run is not None and (run.subject_id, run.input_hash) == (row.id, hosting.nonce)


def started(core: Core, task: TaskRef, run: str) -> str:
    """The id of the action that this run is of."""
    with core.db.read() as session:
        found = session.get(RequestRow, task.tenant, task.id, f"run:{bounds.name(run, 'run')}")
    if found is None:
        raise not_found("run", run)
    return found.subject_id


def report(core: Core, task: TaskRef, run: str, outcome: Outcome, *, hands_over: bool) -> Loaded:
    """Safe to send again. One that comes after the run was taken for lost is a late receipt."""
    with core.changing(started(core, task, run)) as (change, loaded):
        row = loaded.row
        if outcome.status == "running":
            _keep_alive(core, change, row, outcome.silent_for)
            return loaded
        send.settle(core, change, loaded, 0, 1, _weigh(core, change, loaded, outcome), whole=False)
        if hands_over and row.call_key is None and row.state not in states.OPEN:
            change.session.update(row, live_key=None)
        return loaded


def _keep_alive(core: Core, change: Change, row: ActionRow, silent_for: float | None) -> None:
    """A run keeps the time limit that it started with, until its host names another."""
    if row.state == "executing":
        attempt = attempts_at(change, row, 0)[0]
        within = _silence(core, silent_for or attempt.report_within)
        change.session.update(attempt, report_within=within)
        change.session.update(row, due_at=max(change.now + within, 0 if silent_for else row.due_at or 0))


def _silence(core: Core, given: float | None) -> float:
    return times.seconds(given) if given else core.executor_timeout


def _weigh(core: Core, change: Change, loaded: Loaded, outcome: Outcome) -> Report:
    row = loaded.row
    draft: Draft = revisions.same_arguments(core, loaded)
    if outcome.status == "applied":
        return send.applied(draft, Applied(outcome.result, operation_id=outcome.operation_id))
    detail = clip(draft.scrub(outcome.detail or ""), 2000) or None
    result = None if outcome.result is None else send.result_text(draft, outcome.result)
    if outcome.status == "stale":
        return Report("stale", "provider_stale", detail)
    if outcome.status == "no_effect":
        return Report("no_effect", "no_effect", detail, result)
    if row.effect_key is None:  # A read changes nothing, so it is never in doubt.
        return Report("no_effect", "tool_error", detail, result)
    meaning = _error_means(core, change, row) if outcome.status == "error" else "unknown"
    return Report(meaning, "tool_error", detail, result)


def _error_means(core: Core, change: Change, row: ActionRow) -> str:
    """Only the policy can vouch that a tool's own error means that nothing happened."""
    described = core.binding(change.session, row.policy_version, row).describe(row.tool)
    if described and described.errors:
        return "no_effect" if described.errors == "failed" else "unknown"
    return "unknown" if row.tier == "L3" else "error"
