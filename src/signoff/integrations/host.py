"""The host's side of a hosted call, for every integration, over a `Gate` or a `Client`."""

import asyncio
import logging
import secrets
from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from signoff.integrations import reading as findings
from signoff.integrations import turns
from signoff.model import revision_kinds, states
from signoff.model.calls import Call, RawArgs, is_kept, read_json
from signoff.model.errors import SignoffError
from signoff.model.findings import Reader
from signoff.model.hosting import Declaration, Hosting, Order, Outcome, Reading
from signoff.model.outcomes import Stale
from signoff.model.short_text import clip
from signoff.runtime.heartbeat import Heartbeat
from signoff.runtime.io import BLOCKING, IO, run
from signoff.sdk.client import Client
from signoff.sdk.gate import Gate
from signoff.sdk.task import Task
from signoff.tools import runner
from signoff.tools.runner import Ran
from signoff.views.action import Action
from signoff.views.reports import Turn

log = logging.getLogger("signoff")

#: Runs the tool once, with these arguments.
Invoke = Callable[[dict[str, Any], Order], Awaitable[Ran]]

#: Each edit that lands between a reading and its use costs one more.
_MOST_READINGS = 5
#: Seconds between looks for a run that the gate has started while its caller was being cancelled.
_CANCEL_PAUSES = (0.0, 0.05, 0.25)
#: Refusals of a report that another try cannot change.
_FINAL = ("not_found", "forbidden", "unauthenticated")
#: The codes of an action that succeeded after its outcome had been unknown.
_SETTLED = ("reconciled", "resolved", "late_receipt")
#: The code of an action whose tool has run, when the gate has not taken the report.
NOT_RECORDED = "not_recorded"


@dataclass(frozen=True)
class Step:
    """One call, as a model made it."""

    task: Task
    name: str
    args: RawArgs
    tool: Declaration
    key: str | None = None
    call_id: str | None = None
    #: Takes a reading that the gate asks for.
    read: Callable[[Reading], Awaitable[Reading]] | None = None
    #: The action that the call is known to be.
    action_id: str | None = None
    #: Whether the gate is to use the declaration that it stored with that action.
    as_stored: bool = False
    #: The host's own reader for the tool.
    reader: Reader | None = None
    #: What the host knows for a reader that the policy names, such as `root`, `folder` and `protected`.
    reader_options: Mapping[str, Any] = field(default_factory=dict)
    #: Set if the model's turn has several calls.
    member: turns.Member | None = None
    #: For a sequence: takes it as far as it goes, in place of `perform` and `propose`.
    carry: "Callable[[IO, Step], Awaitable[Action]] | None" = None


def declared(step: Step) -> Declaration:
    return step.tool if step.reader is None else replace(step.tool, reads=True)


def is_hosted(action: Action) -> bool:
    return bool(action._plan.head.get("hosted"))


def is_waiting(action: Action) -> bool:
    return action.state in states.UNSENT


def can_start(action: Action) -> bool:
    """Whether it waits for nothing but its host."""
    return turns.is_ready(action)


def _as_written(approved: Any, given: Any) -> Any:
    """The approved values, with what their stored form loses: the order of keys, and the fraction of 1.0."""
    if isinstance(approved, dict) and isinstance(given, dict):
        names = [name for name in given | approved if name in approved]
        return {name: _as_written(approved[name], given.get(name)) for name in names}
    if isinstance(approved, list) and isinstance(given, list) and len(approved) == len(given):
        return list(map(_as_written, approved, given))
    return given if type(approved) is int and type(given) is float and approved == given else approved


async def turn(
    io: IO,
    step: Step,
    run_id: str | None = None,
    silent_for: float | None = None,
    nonce: str | None = None,
    **more: Any,
) -> Turn:
    """Make the call, with whatever readings the gate asks for. With no `run_id`, it is never started."""
    if (member := step.member) is None:
        return await _turn(io, step, run_id, silent_for, nonce, **more)
    while (answer := await _turn(io, step, run_id, silent_for, nonce, place=member.for_gate(), **more)).early:
        await member.until_its_turn(io)
    member.saw(answer)
    return answer


async def drop(io: IO, step: Step) -> None:
    """The framework has refused the call by itself, and the later writes of its turn must not wait for it."""
    place = step.member and replace(step.member.for_gate(), is_early=False)
    await _turn(io, step, None, None, None, place=place, dropped=True)


async def _turn(
    io: IO, step: Step, run_id: str | None, silent_for: float | None, nonce: str | None, **more: Any
) -> Turn:
    call = Call(step.task._ref, step.name, step.args, step.key, tool_call_id=step.call_id)
    nonce = nonce or secrets.token_hex(16)
    tool = declared(step)
    hosting = Hosting(tool, run_id, nonce, step.action_id, silent_for=silent_for, as_stored=step.as_stored, **more)
    if tool.reads and not (hosting.ran or step.as_stored):  # Findings that come with the call save a round trip.
        with suppress(SignoffError):  # Arguments that cannot be read are denied by the gate.
            asked = Reading(None, read_json(step.args), defaults=tool.defaults, reader={})
            hosting = replace(hosting, reading=await _findings(io, step, asked))
    for _ in range(_MOST_READINGS):
        answer = await step.task._backend.hosted_call(io, call, hosting)
        if answer.read is None:
            return answer
        reading = await take_reading(io, step, answer.read)
        hosting = replace(hosting, reading=reading)
        if reading.about:
            hosting = replace(hosting, action_id=reading.about.execution.action_id)
    raise SignoffError("plan_changed", "Its arguments kept changing while its facts were read. Nothing ran.")


async def _findings(io: IO, step: Step, asked: Reading) -> Reading:
    return await findings.take(io, step.name, asked, own=step.reader, defaults=step.reader_options)


async def take_reading(io: IO, step: Step, asked: Reading) -> Reading:
    take = step.read if asked.reader is None else partial(_findings, io, step)
    assert take
    try:
        return await take(asked)
    except Exception as error:
        return replace(asked, value=runner.told(error), status="stale" if isinstance(error, Stale) else "failed")


async def propose(io: IO, step: Step) -> Action:
    action = (await turn(io, step)).action
    assert action
    return action


async def perform(
    io: IO, step: Step, invoke: Invoke, no_effect: tuple[type[Exception], ...] = ()
) -> tuple[Action, Ran | None]:
    """Take the call as far as it goes without waiting. Each sending happens at most once in all processes.

    What the tool gave is returned too, unless the action says more: for a batch, or after a reconciler's answer.
    """
    job = _Hosted(step, invoke, no_effect)
    try:
        given = await turn(io, step, job.run_id, nonce=job.nonce, reads_first=True)
    except asyncio.CancelledError:
        await _never_began(io, step.task, job.run_id)
        raise
    if given.action is None:
        read = _HostedRead(step, invoke, no_effect, job.run_id, job.nonce)
        ran, given = await runner.perform(io, read, given, None), read.answer
        if given.action and given.action.state in states.READ["planning"]:
            return given.action, ran
    assert given.action
    if given.run is None:
        return given.action, None
    job.action, job.step = given.action, replace(step, action_id=given.action.id)
    heartbeat = Heartbeat(given.report_within / 4)
    try:
        ran = await runner.perform(io, job, given, heartbeat)
    finally:
        heartbeat.close(wait=False)
    action = job.action
    if action.state == "outcome_unknown" and can_be_checked(action):
        with suppress(SignoffError):  # The check falls due again.
            action = await propose(io, job.step)
    is_more = action.state != job.action.state or (_is_batch(action) and action.code != NOT_RECORDED)
    return action, None if is_more else ran


async def _never_began(io: IO, task: Task, run_id: str) -> None:
    """The gate may just be using the approval for this run. If it is not told, the outcome becomes unknown."""
    outcome = Outcome("no_effect", detail="Its run was cancelled before the tool began.", last=True)
    for pause in _CANCEL_PAUSES:
        await io.sleep(pause)
        with suppress(SignoffError):
            await task._backend.report(io, task._ref, run_id, outcome)
            return


class _Hosted(runner.Job[Turn]):
    """One run of a tool in this process. Its gate may be in another."""

    keeps_trying = True
    #: As the gate last told it.
    action: Action

    def __init__(
        self,
        step: Step,
        invoke: Invoke | None,
        no_effect: tuple[type[Exception], ...] = (),
        run_id: str = "",
        nonce: str = "",
    ) -> None:
        self.step, self._invoke, self.no_effect = step, invoke, no_effect
        self.run_id, self.nonce = run_id or secrets.token_hex(16), nonce or secrets.token_hex(16)

    async def invoke(self, io: IO, sent: Turn) -> Ran:
        assert self._invoke and sent.order and sent.run is not None
        args = sent.run
        with suppress(SignoffError):  # Arguments that cannot be read have been replaced by an edit.
            args = _as_written(args, read_json(self.step.args))
        invoke, action = partial(self._invoke, args, sent.order), sent.action
        ran = await (runner.with_undo_copy(io, action.id, action._plan.findings, invoke) if action else invoke())
        return replace(ran, outcome=runner.as_json(ran.outcome))

    async def report(self, io: IO, sent: Turn, outcome: Outcome) -> Turn | None:
        task, item = self.step.task, sent.order.item if sent.order else 0
        self.action = await task._backend.report(io, task._ref, self.run_id, replace(outcome, item=item))
        if outcome.last or self.action.state != "executing" or not _is_batch(self.action):
            return None
        following = await turn(io, self.step, self.run_id, nonce=self.nonce)
        self.action = following.action or self.action
        return following if following.order and following.order.item > item else None

    def beat(self) -> None:
        run(self.step.task._backend.report(BLOCKING, self.step.task._ref, self.run_id, Outcome("running")))

    def is_passing(self, error: Exception) -> bool:
        return not (isinstance(error, SignoffError) and error.code in _FINAL)

    def not_recorded(self, sent: Turn, outcome: Outcome, error: Exception) -> None:
        assert sent.action and sent.order
        log.error("The outcome of %s (%s) could not be recorded: %s", sent.action.id, outcome.status, error)
        ends = {"applied": "and succeeded", "error": "and reported an error", "unknown": "and may have taken effect"}
        end = ends.get(outcome.status, "with no effect")
        why = f" ({clip(outcome.detail, 2000)})" if outcome.detail else ""
        item = f" for item {sent.order.item + 1}, and for no later one," if _is_batch(sent.action) else ""
        said = (
            f"The tool ran{item} {end}{why}. Signoff could not record that yet. Do not repeat the call. Tell the user."
        )
        self.action = replace(sent.action, code=NOT_RECORDED, message=said)


class _HostedRead(_Hosted):
    """A read that runs first, and is stored together with its outcome in one commit."""

    #: The gate's answer to the outcome. It differs from the outcome if the read has been forbidden meanwhile.
    answer: Turn

    async def report(self, io: IO, sent: Turn, outcome: Outcome) -> None:
        self.answer = await turn(io, self.step, self.run_id, nonce=self.nonce, reads_first=True, ran=outcome)

    def not_recorded(self, sent: Turn, outcome: Outcome, error: Exception) -> None:
        raise error  # Nobody gets a result that the audit lacks.


async def record(io: IO, task: Task, run_id: str, outcome: Outcome, pauses: Sequence[float]) -> Action:
    """For a host that has run the tool by itself."""
    job = _Hosted(Step(task, "", {}, Declaration()), None, run_id=run_id)
    await runner.record(io, job, Turn(), replace(outcome, last=True), pauses)
    return job.action


def _is_batch(action: Action) -> bool:
    return action._plan.head.get("batch") == "items"


def can_be_checked(action: Action) -> bool:
    return action.state in states.IN_DOUBT and is_hosted(action) and bool(action._plan.head.get("reconciler"))


def unattended(gate: Gate | Client, tenant: str | None) -> Iterator[Action]:
    """Work for hosts that no model will call for: checks of unknown outcomes, undos, remainders and kept requests."""
    for state in ("outcome_unknown", "needs_recovery"):
        listed = {
            each.id: each for action in gate.actions(state=state, tenant=tenant) for each in action.steps or [action]
        }
        yield from filter(can_be_checked, listed.values())
    for state in ("planning", "approved", "executing"):
        for action in gate.actions(state=state, tenant=tenant):
            if action.steps:
                yield from _unattended_steps(gate, action)
            elif (
                state != "executing"
                and ("amends" in action._plan.head or is_kept(action.key))
                and not action.sequence_id
            ):
                yield action


def _unattended_steps(gate: Gate | Client, sequence: Action) -> list[Action]:
    """A model's run goes on without its sequence once it has been told that a step's outcome is unknown."""
    asked = sequence
    while asked.previous_id and asked.link not in revision_kinds.NEW_REQUEST:
        asked = gate.action(asked.previous_id)
    is_left = is_kept(sequence.key) or any(step.code in _SETTLED for step in sequence.steps)
    if asked.previous_id is None and not is_left:
        return []
    return [
        step for step in sequence.steps if step.state == "planning" or (step.state == "approved" and is_hosted(step))
    ]


async def await_turn(io: IO, action: Action, timeout: float | None) -> Action:
    """Wait until the call can go on. A preview that is down is not tried again at once."""
    if action.state == "approved" and action.code == "recheck_unavailable":
        await io.sleep(1.0 if timeout is None else min(timeout, 1.0))
    return await action._wait(io, timeout)


def where_to_decide(action: Action, in_terminal: str) -> str:
    """What a host on the user's own machine adds to the message. They may sign in under another name."""
    if action.state != "awaiting_approval" or action.for_customer:
        return ""
    if action.url is None:
        return in_terminal
    return "" if action.url in action.message else f"It can be reviewed at {action.url}."
