"""The proxy's tool calls: each is a hosted call, which a server behind the proxy runs."""

import asyncio
import logging
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from mcp import MCPError, types

from signoff.integrations import host, host_sequence
from signoff.integrations.host import Step
from signoff.integrations.mcp import front, link, listing, relay, sending
from signoff.integrations.mcp.front import Attended, Progress
from signoff.integrations.mcp.source import is_among
from signoff.integrations.mcp.upstream import Upstream
from signoff.integrations.mcp.visits import Context, Visit
from signoff.model import bounds, canonical, sequence_tool, sequences
from signoff.model.bounds import not_found
from signoff.model.errors import SignoffError
from signoff.model.hosting import Declaration, Order, Reading
from signoff.model.outcomes import NoEffect
from signoff.runtime.context import holding
from signoff.runtime.io import IO
from signoff.runtime.recent import Recent
from signoff.sdk.client import Client
from signoff.sdk.gate import Gate
from signoff.sdk.task import Task
from signoff.tools.runner import Ran
from signoff.tools.tool import UNDO_SUFFIX
from signoff.views.action import Action

log = logging.getLogger("signoff")

_READ_WITHIN = 30.0
#: Seconds between looks for checks that are due, and for undos that people have asked for.
_LOOK_EVERY = 5.0


def _stored(
    action: Action, tool: types.Tool, kept: types.CallToolResult | None
) -> types.CallToolResult | MCPError | None:
    """The server's answer, for a retry that comes after the call has run."""
    result = None if action.code == "reconciled" else action.result
    if kept and action.code != "reconciled" and action.state in ("succeeded", "errored", "failed"):
        return kept
    if answer := _answer_in(result):
        return answer
    if isinstance(result, dict) and result.keys() == {"error"}:
        return MCPError(**result["error"])
    # A client would hold any answer but an error against the tool's output schema.
    return front.text(action.message, is_error=bool(tool.output_schema)) if action.state == "succeeded" else None


def gates_name(upstreams: list[Upstream], listed: str) -> str:
    """A host knows a tool by the server's own name, which may have characters that the gate's cannot."""
    for each in (each for each in upstreams if listed.startswith(each.prefix)):
        usable = listing.usable(own := listed.removeprefix(each.prefix), each.prefix)
        if usable != own and (usable not in each.tools or each.tools[usable].name == own):
            return each.prefix + usable
    return listed


def _answer_in(result: Any) -> types.CallToolResult | None:
    return types.CallToolResult.model_validate(result) if isinstance(result, dict) and "content" in result else None


def _as_text(result: Any) -> str:
    if (answer := _answer_in(result)) is None:
        return host_sequence.as_text(result)
    parts = [
        each.text if isinstance(each, types.TextContent) else f"({each.type}, attached)" for each in answer.content
    ]
    return "\n".join(parts) or host_sequence.as_text(answer.structured_content)


def _goes_on(action: Action) -> bool:
    """Whether something may be left for this process to run."""
    return host.is_waiting(action) or (action.state == "executing" and bool(action.sequence_id or action.steps))


class GatedCalls:
    def __init__(
        self,
        gate: Gate | Client,
        task: Task,
        upstreams: list[Upstream],
        *,
        trusts_annotations: bool,
        hint: str,
        disabled: Callable[[], list[str]] = list,
    ) -> None:
        """`disabled` gives patterns for the tools that the proxy lists, and that the host keeps from its model."""
        self._disabled = disabled
        self._gate, self._task, self._upstreams, self._relay = gate, task, upstreams, upstreams[0].relay
        self._trusts, self._hint = trusts_annotations, hint
        #: The calls that this process was asked for and that still wait.
        self._followed: dict[str, tuple[Action, Attended]] = {}
        #: Their arguments as they were written, since the stored form has its keys sorted.
        self._written: dict[str, dict[str, Any]] = {}
        #: The requests that made them. A call is sent with the `_meta` that it was first made with.
        self._visits: dict[str, Visit] = {}
        #: The last answers that were too large to store, for a host that did not wait.
        self._unstored: Recent[str, types.CallToolResult] = Recent(4)
        self._tending = Attended(hands_over=False)

    async def _find(self, name: str) -> tuple[Upstream, types.Tool]:
        refusal: Exception = MCPError(types.INVALID_PARAMS, f"Unknown tool: {name}")
        for upstream in (each for each in self._upstreams if name.startswith(each.prefix)):
            try:
                if tool := (await upstream.refresh()).get(name.removeprefix(upstream.prefix)):
                    return upstream, tool
                if not upstream.is_whole:
                    refusal = upstream.unavailable(f"It lists only some of its tools, and not {name:.100}.")
            except SignoffError as error:
                refusal = error
        raise refusal

    def has_output_schema(self, name: str) -> bool:
        listed = (each.tools.get(name.removeprefix(each.prefix)) for each in self._upstreams)
        return any(tool and tool.output_schema is not None for tool in listed)

    async def begin(self, io: IO, context: Context, name: str, args: dict[str, Any]) -> Progress:
        if name == sequence_tool.NAME and not any(name in each.tools for each in self._upstreams if not each.prefix):
            return await self._sequence(io, args, None)
        action, own = await self._perform(io, name, args, None)
        if host.is_waiting(action):
            self._written[action.id] = args
        return action, own

    async def go_on(self, io: IO, action_id: str) -> Progress:
        action = await io.store(self._gate.action, action_id)
        if (action.tenant, action.task_id) != (self._task.tenant, self._task.id):
            raise not_found("action", action_id)
        if action.steps or action.sequence_id:
            id = action.sequence_id or action.id
            return await self._sequence(io, self._written.get(id, {}), id)
        written = self._written.get(action.id) or self._written.get(action.previous_id or "", {})
        return await self._perform(io, action.tool, written, action.id)

    async def _sequence(self, io: IO, args: dict[str, Any], action_id: str | None) -> Progress:
        calls = [(gates_name(self._upstreams, name), raw) for name, raw in sequence_tool.calls_in(args)]
        args = {"steps": [{"tool": name, "args": raw} for name, raw in calls]} if calls else args
        tools, first = {}, self._visits.get(action_id or "") or (relay.visit.get() if io.hands_over else None)
        disabled = await io.store(self._disabled) if action_id is None else []
        for name in sequences.tools_in(calls) if action_id is None else ():
            with suppress(MCPError):  # The gate refuses the step.
                upstream, tool = await self._find(name)
                if not is_among(tool.name, disabled):
                    tools[name] = self._hosted(self._task, name, upstream, tool)

        async def take(step: Action, written: Any) -> Action:
            if first:
                self._visits.setdefault(step.id, first)
            return (await self._perform(io, step.tool, written, step.id, self._task))[0]

        whole = Step(self._task, sequence_tool.NAME, args, Declaration(), action_id=action_id)
        sequence = host_sequence.Sequence(self._gate, whole, tools, take, _as_text, skips_host_rules=True)
        action = await sequence.carry(io)
        id = action.sequence_id or action.id
        if not _goes_on(action):
            self._written.pop(id, None)
            self._visits.pop(id, None)
        elif action_id is None:
            self._written[id] = args
            self._visits |= {id: first} if first and id not in self._visits else {}
        answers = filter(None, (_answer_in(step.result) for step in action.steps if step.state == "succeeded"))
        blocks = [block for each in answers for block in each.content if not isinstance(block, types.TextContent)]
        return front.of_sequence(action, blocks)

    def _hosted(self, task: Task, name: str, upstream: Upstream, tool: types.Tool) -> Step:
        harmless = self._trusts and tool.annotations is not None and tool.annotations.read_only_hint is True
        declared = Declaration(
            tool.input_schema, tool.description or "", ["read"] * harmless, looks=True, place=upstream.source.place
        )
        return Step(task, name, {}, declared, read=self._read)

    async def _read(self, asked: Reading) -> Reading:
        other, reader = await self._find(asked.tool or "")
        result = await (await other.client()).call_tool(reader.name, asked.args, _READ_WITHIN)
        return replace(asked, value=sending.words(result), status="refused" if result.is_error else "read")

    async def _perform(
        self, io: IO, name: str, args: dict[str, Any], action_id: str | None, task: Task | None = None
    ) -> Progress:
        asking = relay.visit.get() if io.hands_over else None
        with self._relay.working():
            action, own = await self._step(io, name, args, action_id, task, asking)
        if host.is_waiting(action) or action.state == "executing":
            self._first_visit(action.id, action.previous_id, asking)
        else:
            self._visits.pop(action.id, None)
        return action, own

    def _first_visit(self, action_id: str, previous_id: str | None, asking: Visit | None) -> Visit | None:
        """`asking` gets the server's questions, log and progress from now on."""
        if first := self._visits.get(action_id) or self._visits.pop(previous_id or "", None) or asking:
            self._visits[action_id] = first
            self._relay.inherit(first, asking or first.latest)
        return first

    async def _step(
        self, io: IO, name: str, args: dict[str, Any], action_id: str | None, task: Task | None, asking: Visit | None
    ) -> Progress:
        upstream, tool = await self._find(name.removesuffix(UNDO_SUFFIX) if task else name)
        await upstream.client()

        async def invoke(approved: dict[str, Any], order: Order) -> Ran:
            if order.tool == name:
                try:  # The connection may have been replaced while the gate was asked.
                    client = await upstream.client()
                except SignoffError as error:
                    raise NoEffect(error.message) from None
                id = order.fields["action_id"]
                with holding(link.caller, self._first_visit(id, None, asking) if id else asking):
                    ran = await sending.send(client, tool.name, approved, upstream.source.call_within)
                if id:
                    self._keep_if_large(id, ran)
                return ran
            try:
                other, undoing = await self._find(order.tool)
                connected = await other.client()
            except (MCPError, SignoffError) as error:
                raise NoEffect(error.message) from None
            return await sending.send(connected, undoing.name, approved, other.source.call_within)

        step = replace(self._hosted(task or self._task, name, upstream, tool), args=args, action_id=action_id)
        action, ran = await host.perform(io, step, invoke)
        if not host.is_waiting(action):
            self._written.pop(action.id, None)
        return action, ran.value if ran else _stored(action, tool, self._unstored.get(action.id))

    def _keep_if_large(self, action_id: str, ran: Ran) -> None:
        """Before the outcome is recorded, since a host may collect the answer at once."""
        if isinstance(ran.value, types.CallToolResult):
            try:
                canonical.plain(ran.outcome.result, bounds.RESULT_BYTES)
            except SignoffError:
                self._unstored.put(action_id, ran.value)

    async def wait(self, io: Attended, action: Action, seconds: float | None) -> Action:
        """A long poll of a server ends only if it is cancelled. That is safe, since this wait runs no tool."""
        waiting = asyncio.create_task(host.await_turn(io, action, seconds))
        stopped = asyncio.create_task(io.stopped.wait())
        try:
            await asyncio.wait([waiting, stopped], return_when=asyncio.FIRST_COMPLETED)
            return waiting.result() if waiting.done() else action
        finally:
            waiting.cancel()
            stopped.cancel()

    def pending(self, action: Action) -> str:
        if action.id not in self._followed:
            self._followed[action.id] = action, Attended(hands_over=False)
            front.detach(self._follow(*self._followed[action.id]))
        return host.where_to_decide(action, self._hint)

    async def _follow(self, first: Action, io: Attended) -> None:
        """Run it when it is approved, though the model may not ask again. Its result waits for the retry."""
        action = first
        while _goes_on(action) and io.patience:
            try:
                action = await self.wait(io, action, None)
                if io.patience and (_goes_on(action) or action.sequence_id):
                    action, _ = await self.go_on(io, action.id)
            except SignoffError as error:
                log.warning("%s is put off: %s", action.id, error)
                await io.signal().wait(5)
            except MCPError:  # The tool has gone.
                break
        del self._followed[first.id]
        self._written.pop(first.id, None)
        if action.state != "executing":
            self._visits.pop(first.id, None)

    async def tend(self) -> None:
        """Until the proxy stops, do the work that no model calls for, in any task of this tenant."""
        io = self._tending
        while io.patience:
            with suppress(SignoffError):
                for action in await io.store(lambda: list(host.unattended(self._gate, self._task.tenant))):
                    with suppress(SignoffError, MCPError):  # It is for another host.
                        task = await io.store(partial(self._gate.task, action.task_id, tenant=action.tenant))
                        await self._perform(io, action.tool, {}, action.id, task)
            await io.signal().wait(_LOOK_EVERY)

    async def tools_changed(self) -> None:
        """Declare again the tools of what waits, which voids the plans that were made for another schema."""
        for action, _ in list(self._followed.values()):
            await asyncio.gather(self.go_on(Attended(hands_over=False), action.id), return_exceptions=True)

    def stop_following(self) -> None:
        self._tending.leave()
        for _, io in self._followed.values():
            io.leave()
