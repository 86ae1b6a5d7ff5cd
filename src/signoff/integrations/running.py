"""A framework's tool while it runs: its `Execution`, and its value as the gate is to record it."""

from contextvars import ContextVar
from typing import Any

from signoff.integrations.host import Invoke
from signoff.model.hosting import Order, Outcome
from signoff.model.outcomes import Execution, NoEffect
from signoff.runtime import lazy_values
from signoff.runtime.context import holding
from signoff.tools.runner import Ran

_running: ContextVar[Execution] = ContextVar("signoff_running")


def execution() -> Execution | None:
    """None outside a gated tool."""
    return _running.get(None)


def with_execution(invoke: Invoke) -> Invoke:
    async def running(args: dict[str, Any], order: Order) -> Ran:
        with holding(_running, order.execution):
            return await invoke(args, order)

    return running


async def finished(value: Any) -> Any:
    """An iterator does its work as it is read, which must be before the outcome is recorded, and only once."""
    done = lazy_values.finish(lambda: value)
    return (done if isinstance(done, lazy_values.Finished) else await done).stored


def returned(value: Any, stored: Any) -> Ran:
    return Ran(value, Outcome("applied", stored))


def not_here(*_: object, **__: object) -> Any:
    """The body of a tool that stands for one of the gate's own, which the gate runs itself."""
    raise NoEffect("The gate no longer has this tool.")
