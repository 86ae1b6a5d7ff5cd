"""The host's side of a sequence that a model has proposed. Each hosted step is an ordinary hosted call."""

import json
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from signoff.integrations import host, left_behind
from signoff.integrations.host import Step
from signoff.model import sequence_tool, states
from signoff.model.calls import RawArgs, read_json
from signoff.model.errors import SignoffError
from signoff.model.hosting import Declaration, StepTools
from signoff.runtime.io import IO
from signoff.sdk.client import Client
from signoff.sdk.gate import Gate
from signoff.views.action import Action

#: Takes one hosted step as far as it goes. It also gets the step's arguments as the model wrote them.
Take = Callable[[Action, RawArgs], Awaitable[Action]]


def as_text(result: Any) -> str:
    return result if isinstance(result, str) else json.dumps(result, ensure_ascii=False)


def told(action: Action, text: Callable[[Any], str] = as_text) -> str:
    """The message. Once a step has been sent, it gives each step's whole result, or why it has none."""
    if all(step.state in states.UNSENT | states.NO_EFFECT - {"failed"} for step in action.steps):
        return action.message
    head = action.message.partition(sequence_tool.RESULTS)[0].rstrip()
    return "\n".join([head, *(f"Step {step.step} ({step.tool}): {_end(step, text)}" for step in action.steps)])


def _end(step: Action, text: Callable[[Any], str]) -> str:
    if step.state == "succeeded":
        is_own_form = host.is_hosted(step) and step.code not in ("reconciled", "resolved")
        return f"Done. Result: {(text if is_own_form else as_text)(step.result)}"
    if step.code in ("earlier_step", states.WAITS):
        return (
            "Not run: an earlier step did not succeed." if step.done else "Not run yet: it waits for an earlier step."
        )
    return step.message


@dataclass(frozen=True)
class Offered:
    """One of a framework's tools, as a step may use it."""

    tool: Declaration
    invoke: host.Invoke
    #: Gives the arguments as the framework will read them.
    read: Callable[[dict[str, Any]], dict[str, Any]] = dict
    #: The program may have a rule for this tool that a step does not pass.
    skips_host_rules: bool = False


@dataclass(frozen=True)
class Sequence:
    gate: Gate | Client
    #: The model's call.
    whole: Step
    #: By name, the tools that its steps name and that the model was given. None for one that cannot be a step.
    tools: Mapping[str, Step | None]
    take: Take
    #: What the model is to read of a hosted step's stored result.
    text: Callable[[Any], str] = as_text
    skips_host_rules: bool = False

    async def carry(self, io: IO) -> Action:
        """Go on, without waiting. Returns the sequence or the step that it waits for, with its message."""
        calls, last = sequence_tool.calls_in(self.whole.args), None
        action = await self._propose(io, calls)
        if action.steps and action.state in ("approved", "executing", "outcome_unknown"):
            action = await self._go_on(io, action.id)
        while action.sequence_id and _is_for_host(action) and (action.id, action.state) != last:
            last = action.id, action.state
            taken = await self.take(action, _written(calls, action))
            if taken.code == host.NOT_RECORDED:
                return await self._whole_with(io, taken)
            action = await self._go_on(io, action.sequence_id)
        whole = await io.store(self.gate.action, action.sequence_id) if action.sequence_id else action
        return replace(whole if action.state in states.IN_DOUBT else action, message=told(whole, self.text))

    async def _propose(self, io: IO, calls: list[tuple[str, Any]]) -> Action:
        if self.whole.action_id:
            return await self._go_on(io, self.whole.action_id)
        declared = {name: host.declared(each) for name, each in self.tools.items() if each}
        alone = [name for name in self.tools if name not in declared]
        given = StepTools(declared, alone, skips_host_rules=self.skips_host_rules)
        answer = await host.turn(io, self.whole, steps=given)
        if answer.action is None:
            readings = []
            for (name, _), asked in zip(calls, answer.reads, strict=True):
                tool = self.tools.get(name)
                readings.append(await host.take_reading(io, tool, asked) if tool and asked else None)
            answer = await host.turn(io, self.whole, steps=replace(given, readings=readings))
        if answer.action is None:
            raise SignoffError("plan_changed", "The policy changed while the steps' facts were read. Nothing ran.")
        return answer.action

    async def _go_on(self, io: IO, sequence_id: str) -> Action:
        answer = await host.turn(
            io, replace(self.whole, args={}, action_id=sequence_id, member=None), steps=StepTools()
        )
        assert answer.action
        return answer.action

    async def _whole_with(self, io: IO, unrecorded: Action) -> Action:
        whole = await io.store(self.gate.action, unrecorded.sequence_id or "")
        steps = [unrecorded if each.id == unrecorded.id else each for each in whole.steps]
        whole = replace(whole, steps=steps, code=host.NOT_RECORDED, message="Not finished. Do not repeat the sequence.")
        return replace(whole, message=told(whole, self.text))


def _is_for_host(step: Action) -> bool:
    return step.state == "planning" or (host.is_hosted(step) and (host.can_start(step) or host.can_be_checked(step)))


def _written(calls: list[tuple[str, Any]], step: Action) -> RawArgs:
    """The stored form loses the order of keys. People may have dropped steps, so the number is only a first guess."""
    for name, raw in (*calls[(step.step or 1) - 1 :], *calls):
        with suppress(SignoffError):
            if name == step.tool and read_json(raw) == step.args:
                return read_json(raw)
    return {}


def as_read(args: RawArgs, offered: Mapping[str, Offered | None]) -> RawArgs:
    """The model's call, with each step's arguments as the framework will read them."""
    steps = []
    for name, raw in sequence_tool.calls_in(args):
        with suppress(SignoffError):  # The gate denies it, and names the step.
            raw = tool.read(read_json(raw)) if (tool := offered.get(name)) else raw
        steps.append({"tool": left_behind.stored_name(name) if name in offered else name, "args": raw})
    return {"steps": steps} if steps else args
