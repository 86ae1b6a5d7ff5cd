"""A LangChain tool as it goes out under one approval.

Later middleware and `ToolNode` stand between the gate and the tool. They may try again, change the arguments, or
turn an exception into a message that looks like the tool's own refusal.
"""

import copy
import functools
import threading
import traceback
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from typing import Any

import pydantic
from langchain_core.messages import ToolMessage
from langchain_core.tools import BaseTool, ToolException

from signoff.integrations import running
from signoff.model.outcomes import NoEffect
from signoff.runtime import lazy_values
from signoff.runtime.io import BLOCKING, run


def is_error(value: object) -> bool:
    return isinstance(value, ToolMessage) and value.status == "error"


def _finishing(real: BaseTool) -> BaseTool:
    """LangChain turns a lazy value into its `repr`, so the work in it must be finished before that."""

    @functools.wraps(real._run)
    def blocking(*args: Any, **kwargs: Any) -> Any:
        finish = functools.partial(lazy_values.finish, lambda: real._run(*args, **kwargs))
        return run(BLOCKING.call(finish, is_async=False)).stored

    # With no `_arun` of its own, a tool is given the arguments that its `_run` takes.
    @functools.wraps(real._run if type(real)._arun is BaseTool._arun else real._arun)
    async def looping(*args: Any, **kwargs: Any) -> Any:
        return await running.finished(await real._arun(*args, **kwargs))

    tool = copy.copy(real)
    vars(tool).update(_run=blocking, _arun=looping)
    return tool


class Once:
    """`tool` runs at most once, with the approved arguments. Another try gets what the first one gave."""

    def __init__(self, real: BaseTool, approved: dict[str, Any]) -> None:
        """`approved` has None for each argument that was left out."""
        self._real, self._approved = _finishing(real), copy.deepcopy(approved)
        self._used = threading.Lock()
        self._ended = Future[Any]()
        self.tool = copy.copy(real)
        vars(self.tool).update(invoke=self._invoke, ainvoke=self._ainvoke)

    def _invoke(self, call: dict[str, Any], *config: Any, **options: Any) -> Any:
        if self._is_first(call):
            with self._noting_errors():
                self._ended.set_result(self._real.invoke(call, *config, **options))
        return self._ended.result(0)

    async def _ainvoke(self, call: dict[str, Any], *config: Any, **options: Any) -> Any:
        if self._is_first(call):
            with self._noting_errors():
                self._ended.set_result(await self._real.ainvoke(call, *config, **options))
        return self._ended.result(0)

    def _is_first(self, call: dict[str, Any]) -> bool:
        if self._used.locked():
            return False
        given = call.get("args", {})
        if any(given.get(name) != value for name, value in self._approved.items()):
            raise NoEffect("Later middleware changed the approved arguments. SignoffMiddleware must be listed last.")
        return self._used.acquire(blocking=False)

    @contextmanager
    def _noting_errors(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            self._ended.set_exception(error)

    def as_it_was(self, value: Any) -> Any:
        """`value` is what came back to the gate. Where that is an error, the tool's own end counts."""
        if not self._used.locked():
            return value
        if (error := self._ended.exception(0)) is None:
            return self._ended.result() if is_error(value) else value
        if is_error(value) and (self.refused_arguments or isinstance(error, ToolException)):
            return value
        raise error

    @property
    def error(self) -> BaseException | None:
        return self._ended.exception() if self._ended.done() else None

    @property
    def refused_arguments(self) -> bool:
        """Whether validation stopped the call before the tool's body, which may raise such errors too."""
        error = self.error
        if not isinstance(error, pydantic.ValidationError):
            return False
        names = [frame.f_code.co_name for frame, _ in traceback.walk_tb(error.__traceback__)]
        return "_parse_input" in names and not {"_run", "_arun"} & set(names)
