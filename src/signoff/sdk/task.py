"""A task: one piece of an agent's work, done for one actor."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from contextvars import ContextVar
from dataclasses import replace
from typing import Any, Self, TypedDict, TypeVar, Unpack

from signoff.model import origins, times
from signoff.model.asking import Asking
from signoff.model.calls import RawArgs, TaskRef
from signoff.model.errors import SignoffError
from signoff.model.names import same
from signoff.model.phrase import say
from signoff.model.sequences import RawSteps
from signoff.model.short_text import storable
from signoff.operations.steps import DEFAULT_TTL, Backend
from signoff.runtime.io import BLOCKING, IO, LOOPING, run
from signoff.sdk.lease import Lease
from signoff.views.action import Action
from signoff.views.question import Question, timeout_seconds
from signoff.views.reports import Brief, Forecast, Grant, TaskState

Waitable = TypeVar("Waitable", Action, Question)

_INTERRUPTED = frozenset({"draining", "human", "paused", "closed"})
_RETURNED = frozenset({"agent", "closed"})

_entered: ContextVar[tuple[Task, ...]] = ContextVar("signoff_tasks", default=())


class StepOptions(TypedDict, total=False):
    #: The same key again is the same step.
    key: str | None
    #: Stored in the same commit as the step, as by `Task.checkpoint(checkpoint, resume=resume)`.
    checkpoint: Any
    resume: str | None


class SequenceOptions(StepOptions, total=False):
    #: The model's own remark. People see it marked as unverified.
    note: str | None
    tool_call_id: str | None
    trace_id: str | None


class CallOptions(SequenceOptions, total=False):
    #: An action of this task, or its id. The call runs only once that has succeeded.
    after: Action | str | None


class AskOptions(StepOptions, total=False):
    options: Iterable[str] | None
    #: A JSON Schema or a pydantic model, for a typed answer.
    form: Any
    #: How long it waits. By default, the policy's `answer_within`.
    within: times.Duration | None


class EscalateOptions(StepOptions, total=False):
    #: The role that gets it; by default, supervisor.
    to: str | None
    #: authority, evidence, domain, conflict or anomaly.
    category: str | None
    evidence: Any
    #: Calls that the person could adopt, each `{"tool": ..., "args": ...}`.
    candidates: Iterable[Mapping[str, Any]]
    within: times.Duration | None


def ambient(backend: Backend) -> Task | None:
    """The innermost `with task:` that belongs to this gate."""
    return next((task for task in reversed(_entered.get()) if task._backend is backend), None)


def _check_names(given: StepOptions, allowed: Any) -> None:
    """The declared step also has internal parameters, such as `lease_id`, which a caller may not give."""
    for name in given.keys() - allowed.__optional_keys__:
        raise TypeError(f"Unexpected keyword argument {name!r}.")


class Task:
    """Inside `with task:` or `async with task:`, decorated functions make their calls in it. Leaving ends nothing."""

    def __init__(self, backend: Backend, ref: TaskRef) -> None:
        self._backend = backend
        self._ref = backend.opened(ref)
        self._met_a_wait = False
        self.id = ref.id
        self.tenant = ref.tenant
        self.actor = ref.actor
        self.goal = ref.goal

    def __repr__(self) -> str:
        return f"<Task {self.id} for {self.actor}>"

    def __enter__(self) -> Self:
        _entered.set((*_entered.get(), self))
        return self

    def __exit__(self, *_: object) -> None:
        _entered.set(_entered.get()[:-1])

    async def __aenter__(self) -> Self:
        return self.__enter__()

    async def __aexit__(self, *_: object) -> None:
        self.__exit__()

    def _saw(self, step: Waitable) -> Waitable:
        self._met_a_wait = not step.done
        return step

    # Calls

    def call(self, tool: str, args: RawArgs, **options: Unpack[CallOptions]) -> Action:
        """Propose a call, and run it if nobody has to be asked. It never waits for a person.

        `args` is a mapping, or the model's JSON text. The same `key` again returns the same action at
        its newest revision, first running it if it is approved. With no key, an identical call is the
        same call until its outcome has been returned once.
        """
        return run(self._call(BLOCKING, tool, args, options))

    async def call_async(self, tool: str, args: RawArgs, **options: Unpack[CallOptions]) -> Action:
        return await self._call(LOOPING, tool, args, options)

    async def _call(self, io: IO, tool: str, args: RawArgs, given: CallOptions) -> Action:
        _check_names(given, CallOptions)
        options: Any = given | {"after": after.id} if isinstance(after := given.get("after"), Action) else given
        return self._saw(await self._backend.call(io, self._ref, tool, args, **options))

    def sequence(self, steps: RawSteps, **options: Unpack[SequenceOptions]) -> Action:
        """Propose several calls, each `(tool, args)`, as one request. Once approved, they run in order.

        The first step that does not succeed stops the rest. Its `steps` are actions too. Keys work as in `call`.
        """
        return run(self._sequence(BLOCKING, steps, options))

    async def sequence_async(self, steps: RawSteps, **options: Unpack[SequenceOptions]) -> Action:
        return await self._sequence(LOOPING, steps, options)

    async def _sequence(self, io: IO, steps: RawSteps, given: SequenceOptions) -> Action:
        _check_names(given, SequenceOptions)
        return self._saw(await self._backend.sequence(io, self._ref, steps, **given))

    def check(self, tool: str, args: RawArgs) -> Forecast:
        """What tier this call would get. Its preview runs; nothing is stored and nobody is told."""
        return run(self._backend.check(BLOCKING, self._ref, tool, args))

    async def check_async(self, tool: str, args: RawArgs) -> Forecast:
        return await self._backend.check(LOOPING, self._ref, tool, args)

    def retry(self, id: str) -> Action:
        """Request again what expired, went stale, failed or lost its approval; or the rest of a partial batch.

        The new plan is linked to the old one, takes over its key, and needs an approval of its own.
        """
        return self._saw(run(self._backend.retry(BLOCKING, self._ref, id)))

    async def retry_async(self, id: str) -> Action:
        return self._saw(await self._backend.retry(LOOPING, self._ref, id))

    def heard(self, text: str) -> None:
        """Pass on what the user said, so that the addresses and numbers in it have the origin `actor`.

        After it, a call that they have declined may be put to them once more.
        The text is not stored. Give only the user's own words, and nothing that a model or a tool wrote.
        """
        run(self._heard(BLOCKING, text))

    async def heard_async(self, text: str) -> None:
        await self._heard(LOOPING, text)

    async def _heard(self, io: IO, text: str) -> None:
        if origins.in_words(text):
            await self._backend.heard(io, self._ref, storable(text))
        elif text.strip():  # The gate needs to know only that they have spoken.
            await self._backend.heard(io, self._ref, "...")

    def withdraw(self, *, approved: bool = True, confirmed: bool = True) -> list[Action]:
        """The user has sent a new message: cancel the agent's calls that have not been sent, and return them.

        Each one's `message` is its result for the model. With `approved=False`, only undecided calls are cancelled.
        With `confirmed=False`, those that the actor has confirmed stay.
        """
        return run(self._backend.withdraw(BLOCKING, self._ref, approved, confirmed))

    async def withdraw_async(self, *, approved: bool = True, confirmed: bool = True) -> list[Action]:
        return await self._backend.withdraw(LOOPING, self._ref, approved, confirmed)

    # Questions

    def ask(self, text: str, **options: Unpack[AskOptions]) -> Question:
        """Ask the actor, for free text, one of `options`, or a `form`. An answer authorises nothing."""
        return run(self._ask(BLOCKING, text, options))

    async def ask_async(self, text: str, **options: Unpack[AskOptions]) -> Question:
        return await self._ask(LOOPING, text, options)

    async def _ask(self, io: IO, text: str, given: AskOptions) -> Question:
        _check_names(given, AskOptions)
        asking = Asking.clarification(text, given.pop("options", None), given.pop("form", None))
        rest: Any = given
        return self._saw(await self._backend.ask(io, self._ref, asking.text, asking.options, asking.form, **rest))

    def escalate(self, reason: str, **options: Unpack[EscalateOptions]) -> Question:
        """Hand a decision to a role. The steps done so far go with it."""
        return run(self._escalate(BLOCKING, reason, options))

    async def escalate_async(self, reason: str, **options: Unpack[EscalateOptions]) -> Question:
        return await self._escalate(LOOPING, reason, options)

    async def _escalate(self, io: IO, reason: str, given: EscalateOptions) -> Question:
        _check_names(given, EscalateOptions)
        to, candidates = given.pop("to", None) or "supervisor", given.pop("candidates", None) or ()
        asking = Asking.escalation(reason, to, given.pop("category", None), given.pop("evidence", None), candidates)
        rest: Any = {"category": asking.category, "evidence": asking.evidence, "candidates": asking.candidates, **given}
        return self._saw(await self._backend.escalate(io, self._ref, asking.text, to, **rest))

    def supply_evidence(self, question_id: str, text: str) -> Question:
        """Reply to an approver who asked for more. People see the reply marked as unverified."""
        return run(self._backend.supply_evidence(BLOCKING, self._ref, question_id, text))

    # Durable tasks

    def checkpoint(self, data: Any, *, resume: str | None = None) -> None:
        """Store JSON. Once the task's waits have ended, a worker calls the handler named `resume` with it.

        With no `resume`, the task keeps the handler that it has. The data is not encrypted.
        """
        run(self._backend.checkpoint(BLOCKING, self._ref, data, resume, self._met_a_wait))

    async def checkpoint_async(self, data: Any, *, resume: str | None = None) -> None:
        await self._backend.checkpoint(LOOPING, self._ref, data, resume, self._met_a_wait)

    def child(self, id: str, *, goal: str | None = None) -> Task:
        """Get or start a task for the same actor, which is paused and ended together with this one."""
        child = self._ref.child(id, goal)
        state = run(self._backend.start_child(BLOCKING, self._ref, child.id, child.goal))
        return Task(self._backend, self._backend.opened(replace(child, goal=state.goal), stored=True))

    def cancel(self, reason: str, *, by: str | None = None) -> None:
        """End the task, with its pending actions, its questions and its child tasks."""
        run(self._backend.cancel_task(BLOCKING, self._ref, reason, by))

    def close(self, *, by: str | None = None) -> None:
        """The task is complete. Anything that still waits is cancelled."""
        run(self._backend.close_task(BLOCKING, self._ref, by))

    # Control

    def state(self) -> TaskState:
        return run(self._backend.state(BLOCKING, self._ref, None, None))

    async def state_async(self) -> TaskState:
        return await self._backend.state(LOOPING, self._ref, None, None)

    @property
    def status(self) -> str:
        """working, requires_action, human_in_control, paused, completed or cancelled."""
        return self.state().status

    @property
    def control(self) -> str:
        """Who may write: agent, draining, human, paused or closed."""
        return self.state().control

    @property
    def brief(self) -> Brief | None:
        """What happened while a person had the task."""
        return self.state().brief

    def interrupted(self, timeout: times.Duration | None = None) -> bool:
        """The cancel signal. Wait until the task is taken over, paused or ended. False on timeout."""
        return run(self._backend.state(BLOCKING, self._ref, _INTERRUPTED, timeout_seconds(timeout))).control != "agent"

    async def interrupted_async(self, timeout: times.Duration | None = None) -> bool:
        state = await self._backend.state(LOOPING, self._ref, _INTERRUPTED, timeout_seconds(timeout))
        return state.control != "agent"

    def resumed(self, timeout: times.Duration | None = None) -> bool:
        """Wait until the agent has the task again. False on timeout, or if the task has ended."""
        return run(self._backend.state(BLOCKING, self._ref, _RETURNED, timeout_seconds(timeout))).control == "agent"

    async def resumed_async(self, timeout: times.Duration | None = None) -> bool:
        return (await self._backend.state(LOOPING, self._ref, _RETURNED, timeout_seconds(timeout))).control == "agent"

    def take_over(self, *, by: str, ttl: times.Duration = DEFAULT_TTL) -> Lease:
        """Take the task from its agent, voiding every approval that has not been used.

        The actor, an operator, or someone to whom it is escalated may. For the holder, this renews the lease.
        """
        return Lease(self._backend, self._ref, run(self._backend.take_over(BLOCKING, self._ref, by, ttl)))

    def lease(self, *, by: str) -> Lease:
        """The lease that this person holds now, for use in another process."""
        # A server gives the lease only to its holder's own token.
        if not same((state := self.state()).holder, by) or not state._lease_id:
            raise SignoffError(
                "lease_lost", say("{by} does not hold the task {task}. Take it over first.", by=by, task=self.id)
            )
        return Lease(self._backend, self._ref, state)

    def resume(self, *, by: str, note: str | None = None) -> None:
        """Give a paused task back to its agent."""
        run(self._backend.hand_back(BLOCKING, self._ref, by, note=note))

    def grant(self, tool: str, *, by: str, when: str, lasting: times.Duration, uses: int) -> Grant:
        """Approve in advance up to `uses` L2 calls to this tool, in this task, for which the CEL `when` holds."""
        return run(self._backend.give_grant(BLOCKING, self._ref, by, tool, when, lasting, uses))
