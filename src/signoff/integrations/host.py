"""The host's side of a hosted call, written once for every integration, over a `Gate` or a `Client`."""

from __future__ import annotations

import logging
import re
import threading
import time
import uuid
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from typing import Any

from signoff.model import bounds, canonical, states
from signoff.model.calls import Call, RawArgs, read_json
from signoff.model.errors import SignoffError
from signoff.model.hosting import Declaration, Hosting, Outcome, Reading
from signoff.model.outcomes import NoEffect, Stale
from signoff.model.short_text import clip
from signoff.runtime.io import BLOCKING, IO, Blocking, in_thread, run
from signoff.sdk.task import Task
from signoff.views.action import Action
from signoff.views.reports import Turn

log = logging.getLogger("signoff")

#: Each edit that lands between a reading and its use costs one more.
_MOST_READINGS = 5
#: Seconds between tries to record an outcome: while the model waits, and then in the background.
RECORD_PAUSES: Sequence[float] = (0.1, 0.5, 1, 2, 5, 10, 10)
LATER_PAUSES: Sequence[float] = (10,) * 360
#: Refusals of a report that another try cannot change.
_FINAL = ("not_found", "forbidden", "unauthenticated")
#: The code of an action whose tool has run, when the gate has not taken the report.
NOT_RECORDED = "not_recorded"
#: All that a server on MCP's Python SDK 2 says when a tool crashes. An error that the tool meant has a reason.
_CRASHED = re.compile(r"(Error executing tool [^\s:]+: )*Error executing tool [^\s:]+")
#: In the names of the exceptions of any library, for a request whose answer never came.
_UNANSWERED = re.compile(r"Timeout|DeadlineExceeded|Connection\w*Error|TransportError|^(MCP|Mcp)Error$")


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
    return clip(said.removesuffix(": "), 2000)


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


def own_error(words: str, error: BaseException | None = None, result: Any = None) -> Outcome:
    """An error that comes as the tool's answer. Frameworks give a timeout and a crash the same form."""
    finished = not _CRASHED.fullmatch(words) and not _is_unanswered(error, set())
    return Outcome("error" if finished else "unknown", result, words)


def _is_unanswered(error: BaseException | None, seen: set[int]) -> bool:
    if error is None or id(error) in seen:
        return False
    seen.add(id(error))
    behind = [error.__cause__, error.__context__, *(error.exceptions if isinstance(error, BaseExceptionGroup) else ())]
    named = any(_UNANSWERED.search(kind.__name__) for kind in type(error).__mro__)
    return named or any(_is_unanswered(each, seen) for each in behind)


def _as_written(approved: Any, given: Any) -> Any:
    """The approved values, with what their stored form loses: the order of keys, and the fraction of 1.0."""
    if isinstance(approved, dict) and isinstance(given, dict):
        names = [name for name in given | approved if name in approved]
        return {name: _as_written(approved[name], given.get(name)) for name in names}
    if isinstance(approved, list) and isinstance(given, list) and len(approved) == len(given):
        return list(map(_as_written, approved, given))
    return given if type(approved) is int and type(given) is float and approved == given else approved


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
    approved = given.run
    with suppress(SignoffError):  # Arguments that cannot be read have been replaced by an edit.
        approved = _as_written(approved, read_json(step.args))
    with _beating(step.task, run_id, given.report_within / 4):
        try:
            ran = await invoke(approved)
        except Exception as error:
            ran = Ran(None, raised(error))
        except BaseException as error:  # Cancelled or interrupted, perhaps in mid-request.
            with suppress(Exception):
                await record(io, step.task, run_id, raised(error), ())
            raise
        outcome = replace(ran.outcome, result=storable(ran.outcome.result))
        try:
            return await record(io, step.task, run_id, outcome, RECORD_PAUSES), ran
        except Exception as error:
            log.error("The outcome of %s (%s) could not be recorded: %s", given.action.id, outcome.status, error)
            return replace(given.action, code=NOT_RECORDED, message=_unrecorded(outcome)), ran


def _unrecorded(outcome: Outcome) -> str:
    ends = {"applied": "and succeeded", "error": "and reported an error", "unknown": "and may have taken effect"}
    end, why = ends.get(outcome.status, "with no effect"), f" ({outcome.detail})" if outcome.detail else ""
    return f"The tool ran {end}{why}. Signoff could not record that yet. Do not repeat the call. Tell the user."


async def record(io: IO, task: Task, run_id: str, outcome: Outcome, pauses: Sequence[float]) -> Action:
    """Only this process knows the outcome. If the gate has not taken it after `pauses`, a thread goes on trying."""
    try:
        return await _insist(io, task, run_id, outcome, pauses)
    except BaseException as error:
        if not _is_final(error):
            later = Blocking()
            later.hands_over = io.hands_over
            in_thread(lambda: run(_insist(later, task, run_id, outcome, LATER_PAUSES)))
        raise


def _is_final(error: BaseException) -> bool:
    return isinstance(error, SignoffError) and error.code in _FINAL


async def _insist(io: IO, task: Task, run_id: str, outcome: Outcome, pauses: Sequence[float]) -> Action:
    end = time.monotonic() + sum(pauses)  # A `Client` spends time on tries of its own.
    for pause in pauses:
        try:
            return await task._backend.report(io, task._ref, run_id, outcome)
        except Exception as error:
            if _is_final(error) or time.monotonic() > end:
                raise
            if isinstance(error, SignoffError) and error.code in ("too_large", "invalid_request"):
                outcome = replace(outcome, result="[A result that the gate's server did not take.]")
        await io.sleep(pause)
    return await task._backend.report(io, task._ref, run_id, outcome)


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
