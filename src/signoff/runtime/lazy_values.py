"""Run the lazy parts of a tool's result to their end: iterators, coroutines and futures, at any depth."""

from __future__ import annotations

import asyncio
import concurrent.futures
import copy
import dataclasses
import inspect
import itertools
from collections import deque
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine, Generator, Iterator, Mapping
from io import IOBase
from typing import Any

import pydantic

#: An iterator that gives more than this is taken to have no end.
MOST_ITEMS = 1_000_000
_DEEPEST = 100
_SCALARS = {str, int, float, bool, bytes, type(None)}


class Unfinished(Exception):
    """Part of the work may have run, so not even a `NoEffect` from another part shows that nothing happened."""


class Finished:
    """A result whose lazy parts have all been run."""

    def __init__(self, value: Any, is_read: bool) -> None:
        self._value, self._is_read = value, is_read
        #: By the id of each lazy part: the part, and what it gave.
        self._produced: dict[int, tuple[Any, Any]] = {}
        self._pending: deque[Any] = deque()
        _replace_lazy(value, self._queue)

    @property
    def stored(self) -> Any:
        """The result with each lazy part replaced by what it produced."""
        return _replace_lazy(self._value, self._gave) if self._produced else self._value

    def _gave(self, part: Any) -> Any:
        return _replace_lazy(self._produced[id(part)][1], self._gave)

    @property
    def own(self) -> Any:
        """The result for the caller, who can still iterate or await each part."""
        return _replace_lazy(self._value, self._again) if self._produced else self._value

    def _again(self, part: Any) -> Any:
        if isinstance(part, concurrent.futures.Future | asyncio.Future):
            return part
        gave = _replace_lazy(self._produced[id(part)][1], self._again)
        if inspect.isawaitable(part):
            return Ready(gave)
        if isinstance(part, Iterator):
            return itertools.chain(gave, part if len(gave) > MOST_ITEMS else ())
        return _replay(gave, part)

    def _queue(self, part: Any) -> Any:
        if id(part) not in self._produced:
            self._produced[id(part)] = part, None
            self._pending.append(part)
        return part

    def _record(self, part: Any, gave: Any) -> None:
        self._produced[id(part)] = part, gave
        _replace_lazy(gave, self._queue)

    def _collect(self, items: list[Any], item: Any) -> bool:
        """Add the item, and say whether to continue. The rest of a very long read is left for its caller."""
        items.append(item)
        if len(items) > MOST_ITEMS and not self._is_read:
            raise OverflowError("there was no end in sight")
        return len(items) <= MOST_ITEMS

    def _error_for(self, part: Any, items: list[Any], error: BaseException) -> BaseException:
        if part is self._value and not items and isinstance(error, Exception):
            return error
        where = f"after {len(items):,} of its items " if items else ""
        return Unfinished(f"The {type(part).__name__} that it returned stopped {where}with {error!r}")

    def _step(self, part: Any) -> None:
        items: list[Any] = []
        try:
            if isinstance(part, concurrent.futures.Future):
                return self._record(part, part.result())
            all(self._collect(items, item) for item in part)
        except Exception as error:
            raise self._error_for(part, items, error).with_traceback(error.__traceback__) from None
        return self._record(part, items)

    async def _step_async(self, part: Any) -> None:
        items: list[Any] = []
        try:
            if isinstance(part, concurrent.futures.Future):
                return self._record(part, await asyncio.wrap_future(part))
            if inspect.isawaitable(part):
                return self._record(part, await part)
            async for item in part:
                if not self._collect(items, item):
                    break
        except (Exception, asyncio.CancelledError) as error:
            if (task := asyncio.current_task()) and task.cancelling():
                raise
            raise self._error_for(part, items, error).with_traceback(error.__traceback__) from None
        return self._record(part, items)

    def _run(self) -> Finished | Awaitable[Finished]:
        while self._pending:
            part = self._pending[0]
            if inspect.isawaitable(part) or not isinstance(part, Iterator | concurrent.futures.Future):
                return self._run_async()
            self._step(self._pending.popleft())
        return self

    async def _run_async(self) -> Finished:
        while self._pending:
            if isinstance(part := self._pending.popleft(), Iterator) and not inspect.isawaitable(part):
                self._step(part)
            else:
                await self._step_async(part)
        return self


def finish(call: Callable[[], Any], *, is_read: bool = False) -> Finished | Awaitable[Finished]:
    """Make the call and run its lazy parts. Sync parts stay on this thread, which a database cursor requires."""
    value = call()
    return _awaited(value, is_read) if inspect.isawaitable(value) else Finished(value, is_read)._run()


async def _awaited(pending: Awaitable[Any], is_read: bool) -> Finished:
    return await Finished(await pending, is_read)._run_async()


class Ready(Coroutine[Any, Any, Any]):
    """A coroutine whose work is done. Unlike a real one, it may be dropped without being awaited."""

    def __init__(self, value: Any) -> None:
        self._value = value

    def __await__(self) -> Generator[Any, Any, Any]:
        yield from ()
        return self._value

    def send(self, value: Any) -> Any:
        raise StopIteration(self._value)

    def throw(self, error: Any, *_: Any) -> Any:
        raise error

    def close(self) -> None:
        pass


async def _replay(items: list[Any], rest: AsyncIterator[Any]) -> AsyncIterator[Any]:
    for item in items:
        yield item
    if len(items) > MOST_ITEMS:
        async for item in rest:
            yield item


def _is_lazy(value: Any) -> bool:
    kinds = (Iterator, AsyncIterator, concurrent.futures.Future)
    return inspect.isawaitable(value) or (isinstance(value, kinds) and not isinstance(value, IOBase))


def _replace_lazy(value: Any, instead: Callable[[Any], Any]) -> Any:
    """`value` with `instead(part)` for each lazy part. Only containers of a changed part are copied."""
    return _walk(value, instead, {}, 0)


def _walk(value: Any, instead: Callable[[Any], Any], seen: dict[int, tuple[Any, Any]], depth: int) -> Any:
    if type(value) in _SCALARS or depth > _DEEPEST:
        return value
    if id(value) not in seen:
        seen[id(value)] = value, value
        if type(value) not in (dict, list) and _is_lazy(value):
            seen[id(value)] = value, instead(value)
        elif changed := {
            key: new for key, old in _parts(value) if (new := _walk(old, instead, seen, depth + 1)) is not old
        }:
            seen[id(value)] = value, _copy_with(value, changed)
    return seen[id(value)][1]


def _parts(value: Any) -> Iterator[tuple[Any, Any]]:
    if isinstance(value, Mapping):
        yield from value.items()
    elif isinstance(value, list | tuple | set | frozenset | deque):
        yield from enumerate(value)
    elif isinstance(value, pydantic.BaseModel):
        yield from vars(value).items()
    elif dataclasses.is_dataclass(value) and not isinstance(value, type):
        yield from ((field.name, getattr(value, field.name, None)) for field in dataclasses.fields(value))


def _copy_with(value: Any, changed: dict[Any, Any]) -> Any:
    if isinstance(value, Mapping):
        return {**value, **changed}
    if isinstance(value, list | tuple | set | frozenset | deque):
        parts = [changed.get(index, part) for index, part in enumerate(value)]
        return getattr(value, "_make", tuple)(parts) if isinstance(value, tuple) else parts
    other = copy.copy(value)
    for name, part in changed.items():
        object.__setattr__(other, name, part)
    return other
