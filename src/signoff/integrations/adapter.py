"""Put the tools of any agent framework behind the gate. The adapters for known frameworks are subclasses."""

from collections.abc import Awaitable, Callable, Container, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, TypedDict, Unpack

from signoff.integrations import calling, host, host_sequence, left_behind, plain_tools, running, turns, user_messages
from signoff.integrations.answer import Answer
from signoff.integrations.history import Called
from signoff.integrations.host import Invoke, Step
from signoff.integrations.host_sequence import Offered
from signoff.integrations.plain_tools import Tool, ToolError
from signoff.integrations.tool_options import Options, ToolOptions
from signoff.model import canonical, sequence_tool, sequences, times
from signoff.model.calls import RawArgs, read_json
from signoff.model.errors import SignoffError
from signoff.model.hosting import Declaration, Order
from signoff.model.outcomes import Execution, NoEffect
from signoff.runtime.io import BLOCKING, IO, LOOPING, Blocking, Looping, run
from signoff.sdk.client import Client
from signoff.sdk.gate import Gate
from signoff.sdk.task import Task, ambient
from signoff.tools.runner import Ran
from signoff.views.action import Action
from signoff.views.question import timeout_seconds

__all__ = ["Adapter", "Answer", "Options", "Tool", "ToolError"]

_NO_TASK = (
    "This belongs to no conversation, so nothing was done. Give conversation=, or the adapter's option task=, "
    "or do it inside `with gate.task(id, actor=...):`, which does not reach into a new thread."
)


class Where(TypedDict, total=False):
    #: The task's id, unless the option `task` gives one. By default, that of the enclosing `with task:`.
    conversation: str | None
    #: What the functions `actor` and `task` are given.
    context: Any


class Call(Where, total=False):
    call_id: str | None
    #: A name for the model's message that holds the call. With `call_id`, it tells a resumed call from a new one.
    turn: str | int | None
    #: The ids of all the calls in that message, whose writes then run in this order.
    among: Sequence[str]
    #: False if the run cannot pause. The call then has no key, so the model's next identical call is this one.
    pauses: bool
    #: The model's other tools, which `propose_sequence` may use as steps.
    tools: Iterable[Tool | Callable[..., Any]]


class Adapter:
    """docs/how-to/any-framework.md shows its use. It keeps no state that a resume needs."""

    #: False if the framework's next run finds an open call by its old key.
    _carries_over = True

    def __init__(self, gate: Gate | Client, **options: Unpack[Options]) -> None:
        self._gate, self._options, self._described = gate, options, ToolOptions(options)
        self._no_effect = self._described.no_effect
        exempt = options.get("exempt", ())
        self._exempt = frozenset([exempt] if isinstance(exempt, str) else exempt)
        self._wait = times.seconds(options.get("wait", 0), zero=True)
        self._calls = calling.Calls(self._no_effect)
        self._relay = user_messages.Relay()
        self._turns = turns.Turns()

    def wrap(self, fn: Callable[..., Any], *, name: str | None = None, context: str | None = None) -> Any:
        """A gated function with the same signature. If it does not run, it returns a text for the model.

        `context` names a parameter that the framework fills in. The functions `actor` and `task` are given it.
        """
        return plain_tools.wrapped(fn, name, context, self._call_tool, self._exempt)

    def call(self, tool: Tool | Callable[..., Any], args: RawArgs, **call: Unpack[Call]) -> Answer:
        """Put one call to the gate, and run the tool if it may. To resume a call that waits, make it again."""
        return run(self._call_tool(BLOCKING, tool, args, **call))

    async def call_async(self, tool: Tool | Callable[..., Any], args: RawArgs, **call: Unpack[Call]) -> Answer:
        return await self._call_tool(LOOPING, tool, args, **call)

    def wait(self, paused: Any, timeout: times.Duration | None = None) -> bool:
        """Block until a paused run can go on, and then resume it. False on timeout."""
        return run(self._until_woken(Blocking(), paused, timeout))

    async def wait_async(self, paused: Any, timeout: times.Duration | None = None) -> bool:
        return await self._until_woken(Looping(), paused, timeout)

    def heard(self, *messages: Any, **where: Unpack[Where]) -> None:
        """Pass on the user's own messages: each a text, or a list of parts. One that is given again is skipped."""
        run(self._heard(BLOCKING, messages, where))

    async def heard_async(self, *messages: Any, **where: Unpack[Where]) -> None:
        await self._heard(LOOPING, messages, where)

    def withdraw(self, **where: Unpack[Where]) -> list[Answer]:
        """The user has sent a new message instead of deciding: cancel the unsent calls that they have not confirmed."""
        return run(self._withdraw_all(BLOCKING, where))

    async def withdraw_async(self, **where: Unpack[Where]) -> list[Answer]:
        return await self._withdraw_all(LOOPING, where)

    def gate_tools(self) -> list[Any]:
        """The gate's own tools, such as a server's, and `propose_sequence`, to give to the agent."""
        own = self._gate.schemas()
        own += [sequence_tool.schema()] * all(each["name"] != sequence_tool.NAME for each in own)
        return [Tool(each["name"], running.not_here, each["parameters"], each["description"]) for each in own]

    @property
    def execution(self) -> Execution:
        """Inside a gated tool: its call's `Execution`, with the `idempotency_key` that a reconciler gets too."""
        if (found := running.execution()) is None:
            raise SignoffError("not_executing", "Only a running tool has an execution.")
        return found

    def tick(self, tools: Mapping[str, Callable[..., Any]] | None = None) -> list[Action]:
        """Do the work that no model calls for: checks that are due, and undos that people have asked for.

        With a tool's plain function in `tools`, also its remainders, and its confirmed requests that a new message
        has left behind. Returns the actions that moved.
        """
        return run(self._described.tick(BLOCKING, self._gate, self._options.get("tenant"), tools or {}))

    async def tick_async(self, tools: Mapping[str, Callable[..., Any]] | None = None) -> list[Action]:
        return await self._described.tick(LOOPING, self._gate, self._options.get("tenant"), tools or {})

    async def _call_tool(self, io: IO, given: Tool | Callable[..., Any], args: RawArgs, **call: Unpack[Call]) -> Answer:
        plain_tools.check_names(call, Call)
        tool = plain_tools.as_tool(given)
        if tool.name in self._exempt:
            self._skip(call)
            return Answer(None, "", await tool._invoke(io, read_json(tool._read(args))))
        with turns.taking_part(member := self._member_for(call)):
            step = await self._step_for(io, tool.name, tool._read(args), tool._declared, call)
            if sequence_tool.is_it(tool.name, tool.description):
                others = {each.name: each for each in map(plain_tools.as_tool, call.get("tools", ()))}
                step = await self._as_sequence(io, step, others, lambda each: each._offered(io))
            return await self._call(io, replace(step, member=member), partial(tool._invoke, io))

    async def _step_for(self, io: IO, name: str, args: RawArgs, tool: Declaration, call: Call) -> Step:
        has_key = call.get("turn") is not None and call.get("pauses", True)
        turn = canonical.digest(ascii(call["turn"]))[-32:] if has_key else None
        where = call.get("context"), call.get("conversation")
        return await self._step(io, *where, name, args, tool, turn, call.get("call_id") or None)

    def _member_for(self, call: Call) -> turns.Member | None:
        among, id = list(call.get("among", ())), call.get("call_id")
        if call.get("turn") is None or not id or id not in among:
            return None
        place = among.index(id)
        return self._turns.member(f"{call.get('conversation')} {call['turn']}", among, place, range(place))

    def _skip(self, call: Call) -> None:
        """The call takes no part in the order of its turn."""
        with turns.taking_part(self._member_for(call)):
            pass

    def _refuse(self, io: IO, name: str, args: RawArgs, call: Call) -> None:
        """The framework has refused the call by itself, which the later writes of its turn must know."""
        if member := self._member_for(call):
            self._refuse_as(io, member, partial(self._step_for, io, name, args, Declaration(), call))

    async def _until_woken(self, io: Blocking | Looping, paused: Any, timeout: times.Duration | None) -> bool:
        io.hands_over = False  # The outcome of a call with no key is kept until that call is made again.
        actions = [await io.store(self._gate.action, id) for id in await self._ids_in(io, paused)]
        return await calling.until_woken(io, actions, timeout_seconds(timeout))

    async def _heard(self, io: IO, messages: Iterable[Any], where: Where) -> None:
        plain_tools.check_names(where, Where)
        await self._hear(io, await self._task(io, where.get("context"), where.get("conversation")), messages)

    async def _withdraw_all(self, io: IO, where: Where) -> list[Answer]:
        plain_tools.check_names(where, Where)
        task = await self._task(io, where.get("context"), where.get("conversation"))
        left = await task._backend.withdraw(io, task._ref, confirmed=False, carry_over=self._carries_over)
        return [Answer(action, action.message) for action in left]

    # The parts of a call, which the subclasses put together in their framework's hooks.

    async def _ids_in(self, io: IO, paused: Any) -> list[str]:
        """The actions that a paused run waits for."""
        ids = []
        for each in [paused] if isinstance(paused, Answer | Mapping | str) else paused:
            if not isinstance(each, Answer):
                ids.append(each["action_id"] if isinstance(each, Mapping) else each)
            elif each.is_waiting:
                ids.append(each.pause["action_id"])
        return ids

    async def _task(self, io: IO, context: Any, thread: str | None) -> Task:
        given = self._options.get("actor"), self._options.get("task")
        actor, task_id = (each(context) if callable(each) else each for each in given)
        if not (task_id or thread):
            if entered := ambient(self._gate._backend if isinstance(self._gate, Gate) else self._gate._remote):
                if actor and callable(given[0]):
                    replace(entered._ref, actor=actor).check(entered.actor or actor)
                return entered
            raise SignoffError("no_task", _NO_TASK)
        if not actor and callable(given[0]):  # The call would join the task of whoever has this id.
            raise SignoffError("invalid_name", f"The function `actor` gave {actor!r}, so nothing was done.")
        where: dict[str, Any] = {each: value for each in ("tenant", "agent") if (value := self._options.get(each))}
        return await io.store(partial(self._gate.task, str(task_id or thread), actor, **where))

    async def _withdraw(
        self, io: IO, context: Any, thread: str, calls: Iterable[Called], refused: Container[Called] = ()
    ) -> dict[Called, Answer]:
        """The user has sent a new message. Returns what became of each of these calls that the gate knows."""
        gated = [call for call in calls if call.tool not in self._exempt]
        if not gated or running.execution() is not None:  # Inside a tool, the message is from another model.
            return {}
        found = await left_behind.withdraw(io, await self._task(io, context, thread), gated, refused)
        return {call: Answer(action, action.message) for call, action in found.items()}

    async def _step(
        self,
        io: IO,
        context: Any,
        thread: str | None,
        name: str,
        args: Any,
        tool: Declaration,
        turn: str | None,
        call_id: str | None,
    ) -> Step:
        """`thread` and `turn` are the framework's. A call's id is not enough for a key, since models reuse ids."""
        step = self._described.step(io, await self._task(io, context, thread), left_behind.stored_name(name), tool)
        call_id = None if call_id is None else left_behind.stored_id(call_id)
        key = None if turn is None or call_id is None else f"{turn}:{call_id}"
        return replace(step, args=args, key=key, call_id=call_id)

    def _refuse_as(self, io: IO, member: turns.Member, step: Callable[[], Awaitable[Step]]) -> None:
        """The step is made only if a later write of its turn comes."""

        async def drop() -> None:
            await host.drop(io, replace(await step(), member=member))

        member.refuse(drop)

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
        args = host_sequence.as_read(whole.args, offered)
        offered = {left_behind.stored_name(name): each for name, each in offered.items()}
        tools = {
            name: self._described.step(io, whole.task, name, each.tool) if each else None
            for name, each in offered.items()
        }

        async def take(action: Action, args: Any) -> Action:
            tool, gone = offered.get(action.tool), self._described.step(io, whole.task, action.tool, Declaration())
            step = replace(tools.get(action.tool) or gone, args=args, action_id=action.id, as_stored=tool is None)
            if not starts:
                return await host.propose(io, step)
            invoke = running.with_execution(tool.invoke if tool else _gone)
            return (await host.perform(io, step, invoke, self._no_effect))[0]

        async def carry(io: IO, step: Step) -> Action:
            skips = any(each and each.skips_host_rules for each in offered.values())
            sequence = host_sequence.Sequence(self._gate, step, tools, take, text, skips)
            while (action := await sequence.carry(io)).sequence_id and action.state == "executing" and starts:
                await action._wait(io, None)  # Another process has that step, or had.
            return action

        return replace(whole, args=args, tool=Declaration(), carry=carry)

    async def _hear(self, io: IO, task: Task, contents: Iterable[Any]) -> None:
        """An agent that runs inside a tool has its prompt from another model, and not from the user."""
        if running.execution() is None:
            await self._relay.pass_on(io, task, contents)

    async def _call(self, io: IO, step: Step, invoke: Invoke | None) -> Answer:
        """Without `invoke`, the call is proposed and not started."""
        return await self._calls.make(io, step, invoke, self._wait)


async def _gone(args: dict[str, Any], order: Order) -> Ran:
    raise NoEffect("The agent no longer has this tool.")
