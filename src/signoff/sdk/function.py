"""What `@gate.tool` returns: a tool that can still be called like the function it was."""

import asyncio
import functools
import inspect
from collections.abc import Callable
from typing import Any, Generic, TypeVar, cast

from signoff.runtime.io import BLOCKING, IO, LOOPING, run
from signoff.runtime.lazy_values import Ready
from signoff.sdk import confirm
from signoff.sdk.embedded import LocalOperations
from signoff.sdk.task import Task, ambient
from signoff.tools.tool import Tool
from signoff.views.action_errors import error_of

R_co = TypeVar("R_co", covariant=True)


class GatedFunction(Generic[R_co]):
    """Calling it goes through the gate, in the ambient task.

    It returns the tool's value, or raises an `ActionError` whose `.action` says why there is none.
    On a terminal, where the actor's own yes is enough, it shows the card and asks.
    """

    def __init__(
        self, gate: LocalOperations, standing_task: Callable[[], Task], tool: Tool, fn: Callable[..., R_co]
    ) -> None:
        self._gate, self._standing_task, self.tool = gate, standing_task, tool
        self.name = self.tool.name
        self.preview = self.tool.preview
        self.reconcile = self.tool.reconcile
        self.compensate = self.tool.compensate
        self.classify = self.tool.classify
        functools.update_wrapper(self, fn, updated=())
        # Frameworks that unwrap decorators would reach the function behind the gate.
        del self.__dict__["__wrapped__"]
        signature, names = inspect.signature(fn), self.tool.schema.get("properties", {})
        self.__signature__ = signature.replace(parameters=[p for p in signature.parameters.values() if p.name in names])

    def __call__(self, /, *args: Any, **kwargs: Any) -> R_co:
        given = self.__signature__.bind(*args, **kwargs).arguments
        hook = self.tool.hooks.handler
        awaited = hook.wraps_async if hook.gave_awaitable is None else hook.gave_awaitable
        if hook.is_async or (awaited and asyncio._get_running_loop()):
            return cast("R_co", self._through_gate(LOOPING, given))
        # Only running a plain function shows whether its caller expects something to await.
        value = run(self._through_gate(BLOCKING, given))
        return cast("R_co", Ready(value) if hook.gave_awaitable else value)

    async def _through_gate(self, io: IO, args: dict[str, Any]) -> Any:
        task = ambient(self._gate._backend) or await io.store(self._standing_task)
        action = await task._backend.call(io, task._ref, self.name, args)
        action = await confirm.ask_actor(self._gate, io, action)
        if action.state != "succeeded":
            raise error_of(action, await io.store(confirm.next_steps, self._gate, action))
        return action._returned[0] if action._returned else action.result
