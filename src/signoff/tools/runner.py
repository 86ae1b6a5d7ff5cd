"""Run a tool, and tell the gate what came of it. The gate says what to run next.

The same runner serves a gate's own tools and the tools of an agent's process. It owns timeouts, heartbeats, the
classing of errors and the retries of a report. It never sends a call again unless the gate says so.
"""

import copy
import inspect
import re
import time
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Generic, TypeVar

from signoff.model import bounds, canonical, origins
from signoff.model.errors import SignoffError
from signoff.model.findings import Findings, Reader
from signoff.model.hosting import Outcome
from signoff.model.outcomes import Applied, Conflict, NoEffect, NotApplied, NotSeen, Stale
from signoff.model.short_text import clip, compact
from signoff.model.short_text import storable as as_text
from signoff.runtime import lazy_values, undo_copies
from signoff.runtime.heartbeat import Heartbeat
from signoff.runtime.io import BLOCKING, IO, Blocking, Future, Overdue, in_thread, run
from signoff.runtime.tracebacks import log, log_where
from signoff.tools.tool import Tool

#: What the gate has told a runner to send.
T = TypeVar("T")

#: Seconds between tries to record an outcome: while the caller waits, and then in the background.
RECORD_PAUSES: Sequence[float] = (0.1, 0.5, 1, 2, 5, 10, 10)
LATER_PAUSES: Sequence[float] = (10,) * 360
#: How long a reconciler may take, unless its tool has a longer timeout.
CHECK_TIMEOUT = 60.0
#: The gate removes secrets from an error's text and then shortens it. A cut before that could split a secret.
_LONGEST_ERROR = 100_000
#: All that a server on MCP's Python SDK 2 says when a tool crashes. An error that the tool meant has a reason.
_CRASHED = re.compile(r"(Error executing tool [^\s:]+: )*Error executing tool [^\s:]+")
#: In the names of the exceptions of any library, for a request whose answer never came.
_UNANSWERED = re.compile(r"Timeout|DeadlineExceeded|Connection\w*Error|TransportError|^(MCP|Mcp)Error$")


@dataclass(frozen=True)
class Ran:
    """What a tool gave: its value, which goes to the caller as it is, and how the gate is to record it."""

    value: Any
    outcome: Outcome
    #: After a timeout: the tool, which may still be running.
    running: Future | None = None


class Job(ABC, Generic[T]):
    """One action whose approval has been consumed: how to call its tool, and how to reach its gate."""

    #: Exceptions that mean that nothing happened.
    no_effect: tuple[type[Exception], ...] = ()
    #: Set where this runner calls the tool's code itself, and so can get its answer after a timeout.
    tool: Tool | None = None
    #: Whether a thread goes on trying a report that the gate has not taken.
    keeps_trying = False

    @abstractmethod
    async def invoke(self, io: IO, sent: T) -> Ran: ...

    @abstractmethod
    async def report(self, io: IO, sent: T, outcome: Outcome) -> T | None:
        """Returns what to send next. Safe to repeat."""

    @abstractmethod
    def beat(self) -> None: ...

    @abstractmethod
    def is_passing(self, error: Exception) -> bool:
        """Whether a report that failed with this is worth another try."""

    @abstractmethod
    def not_recorded(self, sent: T, outcome: Outcome, error: Exception) -> None:
        """The caller must learn that the tool has run, or it might repeat the call."""

    async def pause(self, io: IO, seconds: float) -> None:
        await io.sleep(seconds)


async def perform(io: IO, job: Job[T], sent: T, heartbeat: Heartbeat | None) -> Ran:
    """Send, report, and go on for as long as the gate says. Returns what the last sending gave."""
    with heartbeat.beating(job.beat) if heartbeat else nullcontext():
        while True:
            try:
                ran = await job.invoke(io, sent)
            except Exception as error:
                ran = Ran(None, raised(error, job.no_effect))
            except BaseException as error:  # Cancelled or interrupted, perhaps in mid-request.
                with suppress(Exception):
                    await record(io, job, sent, replace(raised(error), cause="interrupted", last=True), ())
                _report_late(job, sent, getattr(error, "future", None))  # A tool in a thread cannot be cancelled.
                raise
            following = None
            try:
                following = await record(io, job, sent, ran.outcome, RECORD_PAUSES)
            except Exception as error:
                job.not_recorded(sent, ran.outcome, error)
            finally:
                _report_late(job, sent, ran.running)
            if following is None:
                return ran
            sent = following


async def record(io: IO, job: Job[T], sent: T, outcome: Outcome, pauses: Sequence[float]) -> T | None:
    """Only this process knows the outcome, so it waits for a gate that is away."""
    try:
        return await _insist(io, job, sent, outcome, pauses)
    except BaseException as error:
        if job.keeps_trying and (not isinstance(error, Exception) or job.is_passing(error)):
            later = Blocking()
            later.hands_over = io.hands_over
            in_thread(lambda: run(_insist(later, job, sent, replace(outcome, last=True), LATER_PAUSES)))
        raise


async def _insist(io: IO, job: Job[T], sent: T, outcome: Outcome, pauses: Sequence[float]) -> T | None:
    end = time.monotonic() + sum(pauses)  # A `Client` spends time on tries of its own.
    for pause in pauses:
        try:
            return await job.report(io, sent, outcome)
        except Exception as error:
            if not job.is_passing(error) or time.monotonic() > end:
                raise
            if isinstance(error, SignoffError) and error.code in ("too_large", "invalid_request"):
                outcome = replace(outcome, result="[A result that the gate's server did not take.]")
        await job.pause(io, pause)
    return await job.report(io, sent, outcome)


def _report_late(job: Job[T], sent: T, running: Future | None) -> None:
    """Report the answer of a tool that ends after its caller has stopped waiting."""

    def ended(future: Future) -> None:
        assert job.tool
        if error := future.exception():
            outcome = raised(error, job.no_effect)
        elif isinstance(done := future.result(), lazy_values.Finished):
            outcome = run(_classified(BLOCKING, job.tool, done.stored))
        else:  # The rest of its work needed the loop of a caller who has gone.
            return
        unattended = Blocking()
        unattended.hands_over = False
        try:
            run(record(unattended, job, sent, replace(outcome, last=True), RECORD_PAUSES))
        except SignoffError as problem:
            log.error("The late answer of %s (%s) could not be recorded: %s", job.tool.name, outcome.status, problem)

    if running and job.tool:
        running.add_done_callback(ended)


async def read(io: IO, name: str, reader: Reader, args: Mapping[str, Any], timeout: float | None = None) -> Findings:
    """Run a reader. One that raises, is late or returns anything else makes the call ask."""
    found = None
    try:
        reading = partial(reader.read, copy.deepcopy(args))
        found = await io.call(reading, is_async=inspect.iscoroutinefunction(reader.read), timeout=timeout)
        if not isinstance(found, Findings):
            raise TypeError(f"it returned {type(found).__name__}, not Findings")
        canonical.dumps(found.as_json())
    except Exception as error:
        log_where("reader", name, error)
        failure = Findings.failure("no answer in time" if isinstance(error, Overdue) else as_text(told(error)))
        if isinstance(error, Overdue):  # The largest calls take longest to read.
            return replace(failure, danger="It could not be checked in time, so it may do anything.")
        if not isinstance(found, Findings):
            return failure
        danger, forbidden = (text and as_text(text) for text in (found.danger, found.forbidden))
        effects = {"irreversible", *found.effects} - {"read", "reversible"}
        return replace(failure, effects=effects, danger=danger, forbidden=forbidden)
    return found


async def with_undo_copy(
    io: IO, action_id: str, findings: Findings | None, invoke: Callable[[], Awaitable[Ran]]
) -> Ran:
    """Copy the files that the call will change, and then run it. With no copy, it does not run."""
    if not (findings and findings.undo):
        return await invoke()
    try:
        await io.call(partial(undo_copies.keep, action_id, findings.undo), is_async=False)
    except SignoffError as error:
        raise NoEffect(error.message) from None
    ended = partial(undo_copies.note_end, action_id)
    try:
        ran = await invoke()
    except Exception as error:
        if not _is_unanswered(error, set()):
            await io.call(ended, is_async=False)
        raise
    if ran.running:
        ran.running.add_done_callback(lambda _: ended())
    else:
        await io.call(ended, is_async=False)
    return ran


async def call(io: IO, tool: Tool, bound: Callable[[], Any], *, is_read: bool) -> Ran:
    """Call a tool's handler, which is `bound` to its arguments, within the tool's timeout."""
    finish = partial(lazy_values.finish, bound, is_read=is_read)
    try:
        done = await io.call(finish, is_async=tool.hooks.handler.is_async, timeout=tool.spec.timeout)
    except Overdue as overdue:
        if not overdue.has_begun:
            return Ran(None, Outcome("no_effect", detail="It never started: another async tool blocks its event loop."))
        silence = told(TimeoutError(f"no answer within {compact(tool.spec.timeout or 0)}"))
        return Ran(None, Outcome("unknown", detail=silence, cause="timeout"), overdue.future)
    except Exception as error:
        if (outcome := raised(error, tool.hooks.no_effect)).status == "unknown":
            log_where("call", tool.name, error)
        return Ran(None, outcome)
    outcome, own = await _classified(io, tool, done.stored), done.own
    return Ran(own.result if isinstance(own, Applied) else own, outcome)


async def _classified(io: IO, tool: Tool, value: Any) -> Outcome:
    if tool.hooks.classifier and not isinstance(value, Applied | NoEffect | Stale):
        try:
            verdict = tool.hooks.classifier(value)
            if inspect.isawaitable(verdict):
                verdict = await io.call(lambda: verdict, is_async=True, timeout=tool.spec.timeout)
            if isinstance(verdict, Exception):
                raise verdict
        except Exception as error:
            return replace(raised(error, tool.hooks.no_effect), result=value)
        value = verdict if isinstance(verdict, Applied) else value
    return returned(value)


async def check(io: IO, name: str, bound: Callable[[], Any], *, is_async: bool, timeout: float) -> Outcome:
    """Call a reconciler. `no_effect` is its proof that nothing happened, and `unknown` any answer that is no proof."""
    try:
        answer = (await io.call(partial(lazy_values.finish, bound), is_async=is_async, timeout=timeout)).stored
    except Exception as error:
        log_where("reconciler", name, error)
        return Outcome("unknown", detail=told(error))
    if isinstance(answer, Applied):
        return returned(answer)
    if isinstance(answer, NotApplied):
        return Outcome("no_effect", detail=str(answer.detail))
    if isinstance(answer, NotSeen | Conflict):
        return Outcome(
            "unknown", None, str(answer.detail), cause="not_seen" if isinstance(answer, NotSeen) else "conflict"
        )
    kinds = "Applied, NotApplied, NotSeen or Conflict"
    return Outcome("unknown", detail=f"The reconciler returned {type(answer).__name__}, not {kinds}.")


def returned(value: Any) -> Outcome:
    if isinstance(value, NoEffect | Stale):  # Returned where it was meant to be raised.
        return raised(value)
    if not isinstance(value, Applied):
        return Outcome("applied", value)
    operation = None if value.operation_id is None else str(value.operation_id)
    versions = {str(id): each for id, each in value.versions.items()} if isinstance(value.versions, Mapping) else None
    return Outcome("applied", value.result, operation_id=operation, versions=versions)


def raised(error: BaseException, no_effect: tuple[type[Exception], ...] = ()) -> Outcome:
    if isinstance(error, Stale):
        return Outcome("stale", detail=told(error))
    if isinstance(error, NoEffect):
        return Outcome("no_effect", detail=told(error), retry=error.retry)
    harmless = isinstance(error, no_effect) and not isinstance(error, lazy_values.Unfinished)
    return Outcome("no_effect" if harmless else "unknown", detail=told(error))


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


def told(error: BaseException, longest: int = _LONGEST_ERROR) -> str:
    """An exception from user code, in words."""
    text = ""
    with suppress(Exception):
        text = error._for_the_record() if isinstance(error, SignoffError) else str(error)
    is_ours = isinstance(error, SignoffError | Stale | NoEffect)
    return clip(text if is_ours else f"{type(error).__name__}: {text}".removesuffix(": "), longest)


def storable(result: Any) -> Any:
    """A tool that returned has succeeded, even if what it returned cannot be stored."""
    try:
        return canonical.plain(result, bounds.RESULT_BYTES)
    except Exception as error:
        return f"[A {type(result).__name__} that could not be stored. {told(error, 2000)}]"


def as_json(outcome: Outcome) -> Outcome:
    """For a gate in another process."""
    if outcome.versions is None:
        return with_storable_result(outcome)
    versions = storable(outcome.versions)
    return replace(with_storable_result(outcome), versions=versions if isinstance(versions, dict) else None)


def with_storable_result(outcome: Outcome) -> Outcome:
    """The model still gets a result that cannot be stored, so the values in it are noted first."""
    if (result := storable(outcome.result)) is outcome.result:
        return outcome
    if not (isinstance(result, str) and result.startswith("[A ")):
        return replace(outcome, result=result)
    given = outcome.result
    return replace(outcome, result=result, met=origins.in_result(given, is_text=not isinstance(given, dict | list)))
