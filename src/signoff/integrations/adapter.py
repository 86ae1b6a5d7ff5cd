"""What the framework adapters share: their options, one gated call, and waiting for a decision."""

import inspect
import json
import logging
import math
import time
from collections.abc import Awaitable, Callable, Iterable, Mapping
from contextvars import ContextVar
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, TypedDict, Unpack

from signoff.integrations import host, host_sequence, left_behind, turns, user_messages
from signoff.integrations.history import Called
from signoff.integrations.host import Invoke, Step
from signoff.integrations.host_sequence import Offered
from signoff.model import canonical, sequence_tool, sequences, times
from signoff.model import effects as labels
from signoff.model.errors import SignoffError, did_you_mean, invalid_tool
from signoff.model.facts import facts_of
from signoff.model.findings import Reader, check_reader
from signoff.model.hosting import Declaration, Order, Outcome, Reading
from signoff.model.outcomes import Execution, NoEffect
from signoff.model.preview import Preview
from signoff.runtime import lazy_values
from signoff.runtime.io import BLOCKING, IO, LOOPING, run
from signoff.sdk.client import Client
from signoff.sdk.gate import Gate
from signoff.sdk.task import Task
from signoff.tools import runner
from signoff.tools.function import keyword_hook
from signoff.tools.runner import Ran
from signoff.tools.tool import UNDO_SUFFIX
from signoff.views.action import Action
from signoff.views.question import timeout_seconds

#: Refusals of this one call, which the model is told. Any other, such as an outage, fails the run.
_FOR_THE_MODEL = frozenset({"key_conflict", "forbidden", "invalid_name", "invalid_arguments", "plan_changed"})
#: With several calls to wait for, each is watched for this long in turn.
_SLICE = 0.5
_running: ContextVar[Execution] = ContextVar("signoff_running")

log = logging.getLogger("signoff")


class Options(TypedDict, total=False):
    """docs/reference/hosted-tools.md describes each."""

    actor: str | Callable[[Any], str] | None
    task: str | Callable[[Any], str] | None
    tenant: str | None
    agent: str | None
    effects: Mapping[str, Iterable[str] | str]
    previews: Mapping[str, Callable[..., Any]]
    readers: Mapping[str, Reader]
    reconcilers: Mapping[str, Callable[..., Any]]
    undo: Mapping[str, Callable[..., Any]]
    batches: Mapping[str, str]
    no_effect: Iterable[type[Exception]]
    exempt: Iterable[str]
    wait: times.Duration


@dataclass(frozen=True)
class Answer:
    """What became of a call. `action` is None if the gate refused even to take it."""

    action: Action | None
    #: What the model is told, if the tool's own value is not enough.
    message: str
    ran: Ran | None = None

    @property
    def is_waiting(self) -> bool:
        return self.action is not None and host.is_waiting(self.action)

    @property
    def succeeded(self) -> bool:
        if self.ran:
            return self.ran.outcome.status == "applied"
        return self.action is not None and self.action.state == "succeeded"

    @property
    def is_plain(self) -> bool:
        """Whether the tool's own answer says all: it is certain, and it is to the model's own arguments."""
        if self.action is None or self.action._is_changed or self.action.steps:
            return False
        own_error = self.ran is not None and self.ran.value is not None and self.ran.outcome.status != "unknown"
        return self.succeeded or (own_error and self.action.state in ("failed", "errored"))

    def noted(self, result: Any) -> Any:
        """A result that is text also says so if the gate has not recorded it."""
        unrecorded = self.action is not None and self.action.code == host.NOT_RECORDED
        return f"{result}\n\n{self.message}" if unrecorded and isinstance(result, str) else result

    @property
    def pause(self) -> dict[str, Any]:
        """What a paused run shows of the call, as JSON values."""
        action = self.action
        assert action
        return {"action_id": action.id, "tool": action.tool, "summary": action.summary, "url": action.url}


def not_here(*_: object, **__: object) -> Any:
    """The body of a tool that stands for one of the gate's own, which the gate runs itself."""
    raise NoEffect("The gate no longer has this tool.")


class Adapter:
    def __init__(self, gate: Gate | Client, **options: Unpack[Options]) -> None:
        known = Options.__annotations__
        for name in options.keys() - known.keys():
            raise TypeError(f"Unexpected keyword argument {name!r}.{did_you_mean(name, known)}")
        self._gate, self._options = gate, options
        self._effects = {name: sorted(labels.check(each)) for name, each in options.get("effects", {}).items()}
        self._previews, self._readers = dict(options.get("previews", {})), dict(options.get("readers", {}))
        for name, reader in self._readers.items():
            check_reader(reader, name, {})
            if name in self._previews:
                raise invalid_tool(f"{name} has a reader, which gives its preview. Remove one of the two.")
        self._reconcilers, self._batches = dict(options.get("reconcilers", {})), dict(options.get("batches", {}))
        self._undo = {name + UNDO_SUFFIX: each for name, each in options.get("undo", {}).items()}
        self._no_effect = tuple(options.get("no_effect", ()))
        exempt = options.get("exempt", ())
        self._exempt = frozenset([exempt] if isinstance(exempt, str) else exempt)
        self._wait = times.seconds(options.get("wait", 0), zero=True)
        #: What only a proposal has heard, by task and key, until the call is made and the model can be told.
        self._unrecorded: dict[tuple[str, str | None], Answer] = {}
        self._relay = user_messages.Relay()
        self._turns = turns.Turns()

    async def _ids_in(self, io: IO, paused: Any) -> list[str]:
        """The actions that a paused run waits for."""
        raise NotImplementedError

    def wait(self, paused: Any, timeout: times.Duration | None = None) -> bool:
        """Block until a paused run can go on, and then resume it. False on timeout."""
        return run(self._until_woken(BLOCKING, paused, timeout_seconds(timeout)))

    async def wait_async(self, paused: Any, timeout: times.Duration | None = None) -> bool:
        return await self._until_woken(LOOPING, paused, timeout_seconds(timeout))

    async def _until_woken(self, io: IO, paused: Any, timeout: float | None) -> bool:
        end = math.inf if timeout is None else time.monotonic() + timeout
        actions = [await io.store(self._gate.action, id) for id in await self._ids_in(io, paused)]
        while actions:
            left = min(max(end - time.monotonic(), 0), 60 if len(actions) == 1 else _SLICE)
            for index, action in enumerate(actions):
                actions[index] = await host.await_turn(io, action, left / len(actions))
                if not _waits_for_others(actions[index]):
                    return True
            if time.monotonic() >= end:
                return False
        return True

    @property
    def execution(self) -> Execution:
        """Inside a gated tool: its call's `Execution`, with the `idempotency_key` that a reconciler gets too."""
        if (running := _running.get(None)) is None:
            raise SignoffError("not_executing", "Only a running tool has an execution.")
        return running

    def tick(self, tools: Mapping[str, Callable[..., Any]] | None = None) -> list[Action]:
        """Do the work that no model calls for: checks that are due, and undos that people have asked for.

        With a tool's plain function in `tools`, the remainders of its batches too. Returns the actions that moved.
        """
        return run(self._tick(BLOCKING, tools or {}))

    async def tick_async(self, tools: Mapping[str, Callable[..., Any]] | None = None) -> list[Action]:
        return await self._tick(LOOPING, tools or {})

    async def _tick(self, io: IO, tools: Mapping[str, Callable[..., Any]]) -> list[Action]:
        functions, moved = {**tools, **self._undo}, []

        async def invoke(args: dict[str, Any], order: Order) -> Ran:
            try:
                bound, is_async = _bound(functions[order.tool], args, order)
            except SignoffError as error:
                raise NoEffect(error.message) from None
            done = await io.call(partial(lazy_values.finish, bound), is_async=is_async)
            return Ran(None, runner.returned(done.stored))

        for action in await io.store(lambda: list(host.unattended(self._gate, self._options.get("tenant")))):
            if action.tool in (functions if host.is_waiting(action) else self._reconcilers):
                try:
                    task = await io.store(partial(self._gate.task, action.task_id, tenant=action.tenant))
                    read = partial(self._read, io, action.tool)
                    step = Step(task, action.tool, {}, Declaration(), read=read, action_id=action.id, as_stored=True)
                    step = replace(step, reader=self._readers.get(action.tool.removesuffix(UNDO_SUFFIX)))
                    now, _ = await host.perform(io, step, _with_execution(invoke), self._no_effect)
                    moved += [now] * (now.state != action.state)
                except SignoffError as error:
                    log.warning("%s is put off: %s", action.id, error)
        return moved

    async def _read(self, io: IO, name: str, asked: Reading) -> Reading:
        if asked.about:
            bound, is_async = _bound(self._reconcilers[name], asked.args, asked.about)
            outcome = await runner.check(io, name, bound, is_async=is_async, timeout=runner.CHECK_TIMEOUT)
            return replace(asked, found=runner.as_json(outcome))
        preview = self._previews[name.removesuffix(UNDO_SUFFIX)]
        call = partial(preview, **asked.defaults | asked.args)
        found = await io.call(call, is_async=inspect.iscoroutinefunction(preview))
        if not isinstance(found, Preview):
            raise TypeError(f"The preview must return a Preview, not {type(found).__name__}.")
        return replace(asked, value=facts_of(found) | {"evidence": canonical.plain(found.evidence)})

    async def _task(self, io: IO, context: Any, thread: str) -> Task:
        given = self._options.get("actor"), self._options.get("task")
        actor, task_id = (each(context) if callable(each) else each for each in given)
        where: dict[str, Any] = {each: value for each in ("tenant", "agent") if (value := self._options.get(each))}
        return await io.store(partial(self._gate.task, str(task_id or thread), actor, **where))

    async def _withdraw(self, io: IO, context: Any, thread: str, calls: Iterable[Called]) -> dict[Called, Answer]:
        """The user has sent a new message. Returns what became of each of these calls that the gate knows."""
        gated = [call for call in calls if call.tool not in self._exempt]
        if not gated or _running.get(None) is not None:  # Inside a tool, the message is from another model.
            return {}
        found = await left_behind.withdraw(io, await self._task(io, context, thread), gated)
        return {call: Answer(action, action.message) for call, action in found.items()}

    async def _step(
        self, io: IO, context: Any, thread: str, name: str, args: Any, tool: Declaration, turn: str, call_id: str
    ) -> Step:
        """`thread` and `turn` are the framework's. A call's id is not enough for a key, since models reuse ids."""
        step, call_id = (
            self._hosted(io, await self._task(io, context, thread), name, tool),
            left_behind.stored_id(call_id),
        )
        return replace(step, args=args, key=f"{turn}:{call_id}", call_id=call_id)

    def _hosted(self, io: IO, task: Task, name: str, tool: Declaration) -> Step:
        """A call of this tool, with what the options say of it."""
        tool = replace(
            tool,
            effects=self._effects.get(name, []),
            previews=name in self._previews,
            batch=self._batches.get(name, ""),
            undoes=name + UNDO_SUFFIX in self._undo,
            reconciles=[each for each in (name, name + UNDO_SUFFIX) if each in self._reconcilers],
        )
        if (reader := self._readers.get(name)) is not None:
            check_reader(reader, name, tool.schema)
        return Step(task, name, {}, tool, read=partial(self._read, io, name), reader=reader)

    async def _drop(self, io: IO, step: Awaitable[Step], member: turns.Member) -> None:
        await host.drop(io, replace(await step, member=member))

    def _schemas(self) -> list[dict[str, Any]]:
        """The gate's own tools, and the one for sequences."""
        own = self._gate.schemas()
        return own if any(each["name"] == sequence_tool.NAME for each in own) else [*own, sequence_tool.schema()]

    async def _as_sequence(
        self,
        io: IO,
        whole: Step,
        given: Mapping[str, Any],
        offer: Callable[[Any], Offered | None],
        *,
        starts: bool = True,
        text: Callable[[Any], str] = host_sequence.as_text,
    ) -> Step:
        """`given` has the model's tools by name. `offer` gives None for one that cannot be a step."""
        named = [name for name in sequences.tools_in(sequence_tool.calls_in(whole.args)) if name in given]
        offered = {name: None if name in self._exempt else offer(given[name]) for name in named}
        tools = {
            name: self._hosted(io, whole.task, name, each.tool) if each else None for name, each in offered.items()
        }

        async def take(action: Action, args: Any) -> Action:
            tool, gone = offered.get(action.tool), self._hosted(io, whole.task, action.tool, Declaration())
            step = replace(tools.get(action.tool) or gone, args=args, action_id=action.id, as_stored=tool is None)
            if not starts:
                return await host.propose(io, step)
            return (await host.perform(io, step, _with_execution(tool.invoke if tool else _gone), self._no_effect))[0]

        async def carry(io: IO, step: Step) -> Action:
            skips = any(each and each.skips_host_rules for each in offered.values())
            sequence = host_sequence.Sequence(self._gate, step, tools, take, text, skips)
            while (action := await sequence.carry(io)).sequence_id and action.state == "executing" and starts:
                await action._wait(io, None)  # Another process has that step, or had.
            return action

        return replace(whole, args=host_sequence.as_read(whole.args, offered), tool=Declaration(), carry=carry)

    async def _hear(self, io: IO, step: Step, contents: Iterable[Any]) -> None:
        """An agent that runs inside a tool has its prompt from another model, and not from the user."""
        if _running.get(None) is None:
            await self._relay.pass_on(io, step.task, contents)

    async def _call(self, io: IO, step: Step, invoke: Invoke | None) -> Answer:
        """Without `invoke`, the call is proposed and not started."""
        named = step.task.id, step.key
        if earlier := self._unrecorded.pop(named, None) if invoke else self._unrecorded.get(named):
            return earlier
        end, outdated = time.monotonic() + self._wait, None
        while True:
            try:
                if step.carry:
                    action, ran = await step.carry(io, step), None
                elif invoke:
                    action, ran = await host.perform(io, step, _with_execution(invoke), self._no_effect)
                else:
                    action, ran = await host.propose(io, step), None
            except SignoffError as error:
                if error.code == "outcome_not_recorded":  # One of the gate's own tools has run.
                    answer = Answer(None, error.message)
                    return answer if invoke else self._unrecorded.setdefault(named, answer)
                if error.code not in _FOR_THE_MODEL:
                    raise
                return Answer(None, f"Not executed. {error}")
            left = end - time.monotonic()
            moved_on = action.state == "superseded" or (step.carry and host.can_start(action))
            if moved_on and outdated != (action.id, action.state):  # An earlier write ended just now, so ask again.
                outdated = action.id, action.state
            elif invoke and not (ran or step.carry) and action.state == "executing":  # Another process has it, or had.
                await action._wait(io, None)
            elif turns.is_next_in_line(action):
                # A proposal may come before the framework starts any call, so it waits only for one that has begun.
                if not await turns.let_earlier_run(io, action, step.member, patience=turns.GRACE if invoke else 0):
                    return Answer(action, action.message)
            elif left > 0 and host.is_waiting(action) and (invoke or not host.can_start(action)):
                await host.await_turn(io, action, left)
            else:
                return Answer(action, _after_edit(action, ran) if ran and action._is_changed else action.message, ran)


def _waits_for_others(action: Action) -> bool:
    return action.state in ("awaiting_approval", "needs_input") or action.code == turns.HELD


async def _gone(args: dict[str, Any], order: Order) -> Ran:
    raise NoEffect("The agent no longer has this tool.")


def _after_edit(action: Action, ran: Ran) -> str:
    """The message stands in for the tool's result, so it must hold all of that."""
    parts, result = [action.message], runner.storable(ran.outcome.result)
    if action.code == host.NOT_RECORDED and action.editors:
        parts.append(f"People changed your arguments. It ran with: {json.dumps(action.args, ensure_ascii=False)}.")
    text = result if isinstance(result, str) else json.dumps(result, ensure_ascii=False)
    if ran.outcome.status == "applied" and text[-100:] not in action.message:
        parts.append(f"The whole result: {text}")
    return " ".join(parts)


def _bound(fn: Callable[..., Any], args: dict[str, Any], order: Order) -> tuple[Callable[[], Any], bool]:
    args = order.defaults | args
    hook = keyword_hook(fn, order.tool, args)
    return partial(hook.bind, args, order.execution), hook.is_async


def _with_execution(invoke: Invoke) -> Invoke:
    async def running(args: dict[str, Any], order: Order) -> Ran:
        token = _running.set(order.execution)
        try:
            return await invoke(args, order)
        finally:
            _running.reset(token)

    return running


async def finished(value: Any) -> Any:
    """An iterator does its work as it is read, which must be before the outcome is recorded, and only once."""
    done = lazy_values.finish(lambda: value)
    return (done if isinstance(done, lazy_values.Finished) else await done).stored


def returned(value: Any, stored: Any) -> Ran:
    return Ran(value, Outcome("applied", stored))
