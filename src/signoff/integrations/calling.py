"""Take an adapter's call as far as it goes, and wait for the calls that a run has paused on."""

import math
import time
from collections.abc import Iterable
from dataclasses import replace

from signoff.integrations import host, turns
from signoff.integrations.answer import Answer, after_edit
from signoff.integrations.host import Invoke, Step
from signoff.integrations.running import with_execution
from signoff.model import states
from signoff.model.errors import SignoffError
from signoff.runtime.io import IO
from signoff.views.action import Action

#: Refusals of this one call, which the model is told. Any other, such as an outage, fails the run.
_FOR_THE_MODEL = frozenset({"key_conflict", "forbidden", "invalid_name", "invalid_arguments", "plan_changed"})
#: With several calls to wait for, each is watched for this long in turn.
_SLICE = 0.5


class Calls:
    def __init__(self, no_effect: tuple[type[Exception], ...]) -> None:
        self._no_effect = no_effect
        #: What only a proposal has heard, by task and key, until the call is made and the model can be told.
        self._unrecorded: dict[tuple[str, str | None], Answer] = {}

    async def make(self, io: IO, step: Step, invoke: Invoke | None, wait: float) -> Answer:
        """Without `invoke`, the call is proposed and not started."""
        named = step.task.id, step.key
        if earlier := self._unrecorded.pop(named, None) if invoke else self._unrecorded.get(named):
            return earlier
        end, outdated = time.monotonic() + wait, None
        while True:
            try:
                if step.carry:
                    action, ran = await step.carry(io, step), None
                elif invoke:
                    action, ran = await host.perform(io, step, with_execution(invoke), self._no_effect)
                else:
                    action, ran = await host.propose(io, step), None
            except SignoffError as error:
                if error.code == "outcome_not_recorded":  # One of the gate's own tools has run.
                    answer = Answer(None, error.message)
                    return answer if invoke else self._unrecorded.setdefault(named, answer)
                if error.code not in _FOR_THE_MODEL:
                    raise
                return Answer(None, f"Not executed. {error}", refusal=error.code)
            if step.key is None and not ran:  # Or the next try would be a new call, once this one has ended.
                step = replace(step, action_id=action.sequence_id or action.id)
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
                return Answer(action, after_edit(action, ran) if ran and action._is_changed else action.message, ran)


async def until_woken(io: IO, waiting: Iterable[Action], timeout: float | None) -> bool:
    """Wait until one of them can go on. False on timeout."""
    end, actions = math.inf if timeout is None else time.monotonic() + timeout, list(waiting)
    while actions:
        left = min(max(end - time.monotonic(), 0), 60 if len(actions) == 1 else _SLICE)
        for index, action in enumerate(actions):
            actions[index] = await host.await_turn(io, action, left / len(actions))
            if not _waits_for_others(actions[index]):
                return True
        if time.monotonic() >= end:
            return False
    return True


def _waits_for_others(action: Action) -> bool:
    return action.state in ("awaiting_approval", "needs_input") or action.code == states.WAITS
