"""An agent's steps. A caller with a token is first held to the token's tools, and to what it may read."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from signoff.engine.decisions import answers, retry_and_undo
from signoff.engine.execution import hosted, model_sequence, propose, run_and_wait
from signoff.engine.execution import withdraw as withdrawal
from signoff.engine.guards import declines
from signoff.engine.planning import questions, value_origins
from signoff.engine.queries import read_access, snapshots, token_scope
from signoff.engine.tasks import resume_handlers, takeover
from signoff.engine.transaction.action_record import Loaded
from signoff.engine.transaction.context import Core
from signoff.model import bounds, sequence_tool, sequences, times
from signoff.model.asking import Asking
from signoff.model.calls import Call, Checkpoint, Hold, RawArgs, TaskRef
from signoff.model.errors import SignoffError
from signoff.model.hosting import Hosting, Outcome, StepTools
from signoff.model.records import ActionRow, QuestionRow, TaskRow
from signoff.operations.declaration import serves
from signoff.operations.steps import Backend
from signoff.runtime.io import IO
from signoff.tools.tool import UNDO_SUFFIX
from signoff.views.caller import Caller
from signoff.views.reports import Turn


async def _require_scope(
    core: Core, io: IO, caller: Caller, task: TaskRef, *tools: str, point: Checkpoint | None = None
) -> None:
    if caller.token:
        await io.store(token_scope.require_tools, core, caller, task, *tools)
        await io.store(token_scope.require_checkpoint, core, caller, task, point)


def _point(data: Any, resume: str | None) -> Checkpoint | None:
    return None if data is None and resume is None else Checkpoint.of(data, resume)


@serves(Backend.call)
async def call(
    core: Core,
    io: IO,
    caller: Caller,
    task: TaskRef,
    checkpoint: Any,
    resume: str | None,
    lease_id: str | None,
    **rest: Any,
) -> Loaded:
    point, hold = _point(checkpoint, resume), None if lease_id is None else Hold(caller.name, lease_id)
    is_sequence = rest["tool"] == sequence_tool.NAME and core.tools.has_sequence_tool and not hold
    await _require_scope(core, io, caller, task, *(_named(rest) if is_sequence else [rest["tool"]]), point=point)
    if not caller.trusted:
        await io.store(_require_lease, core, caller, task, hold, point)
    made = Call(task, checkpoint=point, hold=hold, **rest)
    return await (model_sequence.of_own_tools if is_sequence else propose.propose)(core, io, made)


def _named(call: dict[str, Any]) -> list[str]:
    """The tools in a model's sequence."""
    return sequences.tools_in(sequence_tool.calls_in(call["args"]))


@serves(Backend.sequence)
async def sequence(
    core: Core, io: IO, caller: Caller, task: TaskRef, steps: Any, checkpoint: Any, resume: str | None, **rest: Any
) -> Loaded:
    point, tools = _point(checkpoint, resume), []
    with suppress(SignoffError):  # Text that is no JSON is denied and recorded.
        steps = sequences.listed(steps)
        tools = sequences.tools_in(steps or ())
    await _require_scope(core, io, caller, task, *tools, point=point)
    return await propose.sequence(core, io, Call(task, sequences.TOOL, {}, checkpoint=point, **rest), steps)


def _require_lease(core: Core, caller: Caller, task: TaskRef, hold: Hold | None, point: Checkpoint | None) -> None:
    if (caller.kind == "person") != (hold is not None) or (hold and point):
        why = "An agent calls with no lease. A person calls with the lease_id of a takeover, and no checkpoint."
        raise token_scope.refusal(core, caller, token_scope.task_if_any(core, caller, task.id), why)
    if hold:
        bounds.name(hold.lease_id, "lease")
        read_access.task(core, caller, task.id)


@serves(Backend.check)
async def check(core: Core, io: IO, caller: Caller, task: TaskRef, tool: str, args: RawArgs) -> object:
    await _require_scope(core, io, caller, task, tool)
    return await propose.forecast(core, io, Call(task, tool, args))


@serves(Backend.retry)
async def retry(core: Core, io: IO, caller: Caller, task: TaskRef, id: str) -> Loaded:
    if not caller.trusted:
        await _require_scope(core, io, caller, task, (await io.store(core.load, id)).row.tool)
        await io.store(read_access.action, core, caller, id)
    return await run_and_wait.hand_over(core, io, await retry_and_undo.retry(core, io, task, id))


@serves(Backend._hosted_call)
async def hosted_call(core: Core, io: IO, caller: Caller, task: TaskRef, hosting: Hosting, **rest: Any) -> Turn:
    if hosting.steps:
        return await _hosted_sequence(
            core, io, caller, Call(task, **rest, place=hosting.place), hosting.steps, hosting.action_id
        )
    # A token for a tool may host that tool's undo, which only a person can ask for.
    tool = rest["tool"].removesuffix(UNDO_SUFFIX) if hosting.action_id else rest["tool"]
    await _require_scope(core, io, caller, task, tool)
    if hosting.action_id and not caller.trusted:
        await io.store(_require_host, core, caller, hosting.action_id)
    turn = await hosted.call(core, io, Call(task, **rest), hosting)
    action = snapshots.action(core, turn.loaded) if turn.loaded else None
    return Turn(action, turn.read, turn.run, turn.report_within, turn.observed, turn.order, turn.early)


async def _hosted_sequence(core: Core, io: IO, caller: Caller, call: Call, given: StepTools, id: str | None) -> Turn:
    if token := caller.token:  # A step of any other tool is denied by its number.
        given = replace(given, tools={name: each for name, each in given.tools.items() if token._may_use(name)})
    if id and not caller.trusted:
        await io.store(read_access.action, core, caller, id)
    turn = await model_sequence.call(core, io, call, given, id)
    return Turn(snapshots.action(core, turn.loaded) if turn.loaded else None, early=turn.early, reads=tuple(turn.reads))


@serves(Backend._report_run)
async def report(core: Core, io: IO, caller: Caller, task: TaskRef, run: str, outcome: Outcome) -> Loaded:
    if not caller.trusted:
        await io.store(lambda: _require_host(core, caller, hosted.started(core, task, run)))
    return await io.store(hosted.report, core, task, run, outcome, hands_over=io.hands_over)


def _require_host(core: Core, caller: Caller, action_id: str) -> None:
    """A hosted tool is in the agent that called it, so that agent also runs its undo or its remainder."""
    row = read_access.action(core, caller, action_id).row
    if row.hosted and not (caller.kind == "agent" and row.agent in (None, caller.name)):
        raise token_scope.refusal(core, caller, row, "Only the agent that ran it reports on a run.")


def _own(core: Core, caller: Caller, rows: list[ActionRow]) -> list[ActionRow]:
    """A token reaches only the calls of its own agent, to tools that it may use."""
    if caller.trusted or not rows:
        return rows
    with read_access.reading(core, caller) as sight:
        return [row for row in rows if row.agent in (None, caller.name) and sight.action(row)]


@serves(Backend.withdraw)
def withdraw_unsent(
    core: Core, caller: Caller, task: TaskRef, approved: bool, confirmed: bool, carry_over: bool
) -> list[Loaded]:
    ids = {row.id for row in _own(core, caller, withdrawal.unsent(core, task))}
    return withdrawal.each_of(core, task, ids, approved=approved, confirmed=confirmed, carry_over=carry_over)


@serves(Backend._earlier_call)
async def earlier_call(
    core: Core,
    io: IO,
    caller: Caller,
    task: TaskRef,
    tool: str,
    tool_call_id: str,
    args: RawArgs | None,
    answered: int,
    withdraw: bool,
    carry_over: bool,
) -> list[Loaded]:
    call_id = bounds.name(tool_call_id, "tool_call_id")
    found = await io.store(withdrawal.find, core, task, bounds.name(tool, "tool's name"), call_id, args, answered)
    own = await io.store(_own, core, caller, [found.row] if found else [])
    if not (found and own):
        return []
    carry_over &= found.row.task_id == task.id  # A call in this task would not pick it up, and both could run.
    return [await withdrawal.one(core, io, found, carry_over=carry_over) if withdraw else found]


@serves(Backend.ask)
def ask(core: Core, caller: Caller, text: str, options: Iterable[str] | None, form: Any, **step: Any) -> QuestionRow:
    return _put(core, caller, Asking.clarification(text, options, form), **step)


@serves(Backend.escalate)
def escalate(
    core: Core,
    caller: Caller,
    reason: str,
    to: str | None,
    category: str | None,
    evidence: Any,
    candidates: Iterable[Mapping[str, Any]],
    **step: Any,
) -> QuestionRow:
    asking = Asking.escalation(reason, "supervisor" if to is None else to, category, evidence, candidates)
    return _put(core, caller, asking, **step)


def _put(
    core: Core,
    caller: Caller,
    asking: Asking,
    task: TaskRef,
    key: str | None,
    within: times.Duration | None,
    checkpoint: Any,
    resume: str | None,
    request_id: str | None,
) -> QuestionRow:
    token_scope.require_tools(core, caller, task, *(each["tool"] for each in asking.candidates))
    token_scope.require_checkpoint(core, caller, task, point := _point(checkpoint, resume))
    return questions.ask(core, task, asking, key, None if within is None else times.seconds(within), point, request_id)


@serves(Backend.supply_evidence)
def supply_evidence(core: Core, caller: Caller, task: TaskRef, id: str, text: str) -> QuestionRow:
    if not caller.trusted:
        read_access.question(core, caller, id)
    return answers.supply_evidence(core, task, id, text)


@serves(Backend.heard)
def heard(core: Core, _: Caller, task: TaskRef, text: str) -> None:
    value_origins.hear(core, task, text)
    if text.strip():
        declines.heard(core, task)


@serves(Backend.checkpoint)
def checkpoint(core: Core, caller: Caller, task: TaskRef, data: Any, resume: str | None, paused: bool) -> None:
    token_scope.require_checkpoint(core, caller, task, point := Checkpoint.of(data, resume))
    resume_handlers.checkpoint(core, task, point, paused=paused)


@serves(Backend.start_child)
def start_child(core: Core, _: Caller, task: TaskRef, id: str, child_goal: str | None) -> TaskRow:
    return takeover.start_child(core, task, task.child(id, child_goal))


@serves(Backend.cancel_task)
def cancel(core: Core, caller: Caller, task: TaskRef, reason: str) -> TaskRow:
    return _end(core, caller, task, "cancelled", bounds.statement(reason, "reason"))


@serves(Backend.close_task)
def close(core: Core, caller: Caller, task: TaskRef) -> TaskRow:
    return _end(core, caller, task, "completed", None)


def _end(core: Core, caller: Caller, task: TaskRef, cause: str, reason: str | None) -> TaskRow:
    row = takeover.end(core, caller, task, cause, reason)
    # Anyone may end a task that has ended already, but not everyone may read it.
    return row if caller.trusted else read_access.task(core, caller, task.id)
