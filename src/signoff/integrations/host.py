"""The host's side of a hosted call, written once for every integration, over a `Gate` or a `Client`."""

from __future__ import annotations

import logging
import threading
import uuid
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from typing import Any

from signoff.action import Action
from signoff.engine.draft import RawArgs
from signoff.engine.io import BLOCKING, IO, run
from signoff.engine.propose import Call
from signoff.model import bounds, canonical, states
from signoff.model.errors import SignoffError
from signoff.model.hosting import Declaration, Hosting, Outcome, Reading
from signoff.model.outcomes import NoEffect, Stale
from signoff.reports import Turn
from signoff.task import Task

log = logging.getLogger("signoff")

#: Each edit that lands between a reading and its use costs one more.
_MOST_READINGS = 5


@dataclass(frozen=True)
class Ran:
    """What a tool gave: its value, which goes to the model as it is, and how the gate is to record it."""

    value: Any
    outcome: Outcome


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


def is_waiting(action: Action) -> bool:
    return action.state in states.UNSENT


def told(error: BaseException) -> str:
    said = str(error) if isinstance(error, NoEffect | Stale) else f"{type(error).__name__}: {error}"
    return bounds.clip(said.removesuffix(": "), 2000)


def storable(result: Any) -> Any:
    """A tool that returned has succeeded, even if what it returned cannot be stored."""
    try:
        return canonical.plain(result, bounds.RESULT_BYTES)
    except SignoffError as error:
        return f"[A {type(result).__name__} that could not be stored. {error}]"


def raised(error: BaseException, no_effect: tuple[type[Exception], ...] = ()) -> Outcome:
    if isinstance(error, Stale):
        return Outcome("stale", detail=told(error))
    return Outcome("no_effect" if isinstance(error, (NoEffect, *no_effect)) else "unknown", detail=told(error))


async def turn(io: IO, step: Step, run_id: str | None = None, silent_for: float | None = None) -> Turn:
    """Make the call, with whatever readings the gate asks for. With no `run_id`, it is never started."""
    call = Call(step.task._ref, step.name, step.args, step.key, tool_call_id=step.call_id)
    hosting = Hosting(step.tool, run_id, uuid.uuid4().hex, step.action_id, silent_for=silent_for)
    for _ in range(_MOST_READINGS):
        answer = await step.task._backend.hosted_call(io, call, hosting)
        if answer.read is None:
            return answer
        assert step.read
        try:
            reading = await step.read(answer.read)
        except Exception as error:
            reading = replace(answer.read, value=told(error), status="stale" if isinstance(error, Stale) else "failed")
        hosting = replace(hosting, reading=reading)
    raise SignoffError("plan_changed", "Its arguments kept changing while its facts were read. Nothing ran.")


async def propose(io: IO, step: Step) -> Action:
    action = (await turn(io, step)).action
    assert action
    return action


async def perform(io: IO, step: Step, invoke: Callable[[dict[str, Any]], Awaitable[Ran]]) -> tuple[Action, Ran | None]:
    """Take the call as far as it goes without waiting. `invoke` runs the tool, at most once in all processes."""
    run_id = uuid.uuid4().hex
    given = await turn(io, step, run_id)
    assert given.action
    if given.run is None:
        return given.action, None
    with _beating(step.task, run_id, given.report_within / 4):
        try:
            ran = await invoke(given.run)
        except Exception as error:
            ran = Ran(None, raised(error))
        except BaseException as error:  # Cancelled or interrupted, perhaps in mid-request.
            with suppress(SignoffError):
                await step.task._backend.report(io, step.task._ref, run_id, raised(error))
            raise
        outcome = replace(ran.outcome, result=storable(ran.outcome.result))
        try:
            return await step.task._backend.report(io, step.task._ref, run_id, outcome), ran
        except SignoffError as error:
            log.error("The outcome of %s (%s) could not be recorded: %s", given.action.id, outcome.status, error)
            return given.action, ran


@contextmanager
def _beating(task: Task, run_id: str, every: float) -> Iterator[None]:
    """A thread, since a tool may block the loop."""
    ended = threading.Event()

    def beat() -> None:
        while not ended.wait(every):
            try:
                run(task._backend.report(BLOCKING, task._ref, run_id, Outcome("running")))
            except SignoffError as error:
                log.warning("A heartbeat was missed: %s", error)

    threading.Thread(target=beat, name="signoff-heartbeat", daemon=True).start()
    try:
        yield
    finally:
        ended.set()


async def await_turn(io: IO, action: Action, timeout: float | None) -> Action:
    """Wait until the call can go on. A preview that is down is not tried again at once."""
    if action.state == "approved" and action.code == "recheck_unavailable":
        await io.sleep(1.0 if timeout is None else min(timeout, 1.0))
    return await action._wait(io, timeout)
