"""The gate's side of a hosted call. Its commits and checks are those of any call; only the sending is the host's."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

from signoff.engine import foreign, propose, revise, send
from signoff.engine.advance import advance, hand_over
from signoff.engine.attempts import Report
from signoff.engine.change import SYSTEM, Change
from signoff.engine.core import Core, TaskRef
from signoff.engine.draft import Draft, unsealed
from signoff.engine.io import IO
from signoff.engine.loaded import Loaded, newest, not_found
from signoff.model import bounds, states
from signoff.model.hosting import Hosting, Outcome, Reading
from signoff.model.outcomes import Applied
from signoff.model.phrase import say
from signoff.model.records import ActionRow, RequestRow
from signoff.store import queries as q


@dataclass
class Turn:
    """What the host is to do next. With neither `read` nor `run`, nothing."""

    loaded: Loaded | None = None
    read: Reading | None = None
    #: The arguments to run the tool with, secrets included. The approval has been consumed.
    run: dict[str, Any] | None = None
    #: The run counts as lost after this many seconds with no report.
    report_within: float = 0.0


async def call(core: Core, io: IO, call: propose.Call, hosting: Hosting) -> Turn:
    """A tool that the gate has itself is run by the gate, whatever the host declares."""
    own = core.tools.callable(call.tool)
    seen = core if own else await io.store(_view, core, call, hosting)
    try:
        if hosting.action_id:
            loaded = await io.store(_pinned, core, call, hosting.action_id)
            loaded = await hand_over(seen, io, await advance(seen, io, loaded))
        else:
            loaded = await propose.propose(seen, io, call)
    except foreign.NeedsReading as needed:
        return Turn(read=needed.reading)
    if loaded.row.state == "executing" and not own and await io.store(_started_it, core, loaded.row, hosting):
        return Turn(loaded, run=unsealed(core, loaded)["args"], report_within=seen.executor_timeout)
    return Turn(loaded)


def _view(core: Core, call: propose.Call, hosting: Hosting) -> Core:
    name = bounds.name(call.tool, "tool's name")
    seen = foreign.view(core, name, hosting.tool, hosting.reading, runs=hosting.run is not None)
    if hosting.run is not None:
        seen.run = bounds.name(hosting.run, "run"), bounds.name(hosting.nonce, "nonce")
        seen.executor_timeout = hosting.silent_for or core.executor_timeout
    _void_outdated(seen, call.task, name)
    return seen


def _void_outdated(seen: Core, task: TaskRef, name: str) -> None:
    def outdated(rows: list[ActionRow]) -> list[ActionRow]:
        planned = (row for row in rows if row.hosted and row.tool == name and row.plan_hash)
        return [row for row in planned if row.state in states.UNSENT and seen.tools.of(row) is None]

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
            change.session.run(q.HEARTBEAT, action=row.id, until=change.now + core.executor_timeout)
            return loaded
        send.settle(core, change, loaded, 0, 1, _weigh(core, change, loaded, outcome), whole=False)
        if hands_over and row.call_key is None and row.state not in states.OPEN:
            change.session.update(row, live_key=None)
        return loaded


def _weigh(core: Core, change: Change, loaded: Loaded, outcome: Outcome) -> Report:
    row = loaded.row
    draft: Draft = revise.same_arguments(core, loaded)
    if outcome.status == "applied":
        return send.applied(draft, Applied(outcome.result, operation_id=outcome.operation_id))
    detail = bounds.clip(draft.scrub(outcome.detail or ""), 2000) or None
    result = None if outcome.result is None else send.result_text(draft, outcome.result)
    if outcome.status == "stale":
        return Report("stale", "provider_stale", detail)
    doubtful = outcome.status == "unknown"
    if outcome.status == "error":
        described = core.policy_at(change.session, row.policy_version).describe(row.tool)
        doubtful = described.errors == "unknown" if described and described.errors else row.tier == "L3"
    code = "no_effect" if outcome.status == "no_effect" else "tool_error"
    report = Report("no_effect", code, detail, result)
    return replace(report, outcome="unknown") if doubtful and row.effect_key else report
