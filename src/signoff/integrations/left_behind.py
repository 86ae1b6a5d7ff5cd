"""The calls that a new message has left behind. They are withdrawn, unless the user has confirmed them."""

from collections.abc import Container, Iterable
from dataclasses import replace

from signoff.integrations.history import Called
from signoff.model import bounds, canonical
from signoff.runtime.io import IO
from signoff.sdk.task import Task
from signoff.tools.tool import UNDO_SUFFIX
from signoff.views.action import Action

#: For a call beside the withdrawn ones that did not pass through the gate.
NO_RESULT = "No result: the user sent a new message first. Check whether it had an effect before you repeat it."
_STILL_RUNNING = (
    "It had started before the user's new message, and is still running. Its outcome is not known yet. "
    "Do not repeat it. Tell the user."
)
#: Seconds for which a call that is running in another process is given to end.
_PATIENCE = 5.0


def stored_id(call_id: str) -> str:
    return call_id if call_id.isprintable() and 0 < len(call_id) <= 128 else canonical.digest(ascii(call_id))


def stored_name(tool: str) -> str:
    """A name that ends in `.undo` is that of a compensation in the gate."""
    return tool.replace(".", "_") if tool.endswith(UNDO_SUFFIX) else tool


async def find(io: IO, task: Task, call: Called, *, withdraw: bool = False, carry_over: bool = False) -> Action | None:
    if call.recurs or not (call.tool.isprintable() and 0 < len(call.tool.strip()) <= bounds.NAME_LENGTH):
        return None
    named = stored_name(call.tool), stored_id(call.id), call.args, call.earlier
    return next(iter(await task._backend._earlier_call(io, task._ref, *named, withdraw, carry_over)), None)


async def withdraw(io: IO, task: Task, calls: Iterable[Called], refused: Container[Called]) -> dict[Called, Action]:
    """The action of each call that the gate knows. One that the program has `refused` is never kept."""
    found = {}
    for call in calls:  # All are withdrawn before any is waited for.
        if action := await find(io, task, call, withdraw=True, carry_over=call not in refused):
            found[call] = action
    for call, action in found.items():
        if action.state == "executing":
            action = await action._wait(io, _PATIENCE / len(found))
            found[call] = replace(action, message=_STILL_RUNNING) if action.state == "executing" else action
    return found
