"""Finish the work that a tool's value has put off: iterators, coroutines and futures, wherever they sit in it."""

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
    """A value with no work left in it."""

    def __init__(self, value: Any, is_read: bool) -> None:
        self._value, self._is_read = value, is_read
        #: By the id of each lazy part: the part, and what it gave.
        self._gave: dict[int, tuple[Any, Any]] = {}
        self._open: deque[Any] = deque()
        _swap(value, self._meet)

    @property
    def stored(self) -> Any:
        """With what each lazy part gave in its place."""

        def gave(part: Any) -> Any:
            return _swap(self._gave[id(part)][1], gave)

        return _swap(self._value, gave) if self._gave else self._value

    @property
    def own(self) -> Any:
        """For the caller, who can still iterate or await each part."""

        def again(part: Any) -> Any:
            if isinstance(part, concurrent.futures.Future | asyncio.Future):
                return part
            gave = _swap(self._gave[id(part)][1], again)
            if inspect.isawaitable(part):
                return Ready(gave)
            if isinstance(part, Iterator):
                return itertools.chain(gave, part if len(gave) > MOST_ITEMS else ())
            return _replay(gave, part)

        return _swap(self._value, again) if self._gave else self._value

    def _meet(self, part: Any) -> Any:
        if id(part) not in self._gave:
            self._gave[id(part)] = part, None
            self._open.append(part)
        return part

    def _note(self, part: Any, gave: Any) -> None:
        self._gave[id(part)] = part, gave
        _swap(gave, self._meet)

    def _keep(self, items: list[Any], item: Any) -> bool:
        """Whether to go on. The rest of a read can wait for its caller."""
        items.append(item)
        if len(items) > MOST_ITEMS and not self._is_read:
            raise OverflowError("there was no end in sight")
        return len(items) <= MOST_ITEMS

    def _broke(self, part: Any, items: list[Any], error: BaseException) -> BaseException:
        if part is self._value and not items and isinstance(error, Exception):
            return error
        where = f"after {len(items):,} of its items " if items else ""
        return Unfinished(f"The {type(part).__name__} that it returned stopped {where}with {error!r}")

    def _step(self, part: Any) -> None:
        items: list[Any] = []
        try:
            if isinstance(part, concurrent.futures.Future):
                return self._note(part, part.result())
            all(self._keep(items, item) for item in part)
        except Exception as error:
            raise self._broke(part, items, error).with_traceback(error.__traceback__) from None
        return self._note(part, items)

    async def _step_async(self, part: Any) -> None:
        items: list[Any] = []
        try:
            if isinstance(part, concurrent.futures.Future):
                return self._note(part, await asyncio.wrap_future(part))
            if inspect.isawaitable(part):
                return self._note(part, await part)
            async for item in part:
                if not self._keep(items, item):
                    break
        except (Exception, asyncio.CancelledError) as error:
            if (task := asyncio.current_task()) and task.cancelling():
                raise
            raise self._broke(part, items, error).with_traceback(error.__traceback__) from None
        return self._note(part, items)

    def _run(self) -> Finished | Awaitable[Finished]:
        while self._open:
            if inspect.isawaitable(part := self._open[0]) or not isinstance(part, Iterator | concurrent.futures.Future):
                return self._run_async()
            self._step(self._open.popleft())
        return self

    async def _run_async(self) -> Finished:
        while self._open:
            if isinstance(part := self._open.popleft(), Iterator) and not inspect.isawaitable(part):
                self._step(part)
            else:
                await self._step_async(part)
        return self


def finish(call: Callable[[], Any], *, is_read: bool = False) -> Finished | Awaitable[Finished]:
    """Make the call and all that it puts off. What needs no loop stays on this thread, where a cursor belongs."""

    async def awaited(pending: Awaitable[Any]) -> Finished:
        return await Finished(await pending, is_read)._run_async()

    value = call()
    return awaited(value) if inspect.isawaitable(value) else Finished(value, is_read)._run()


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


def _swap(value: Any, instead: Callable[[Any], Any]) -> Any:
    """`value` with `instead(part)` for each lazy part. Only what holds a changed part is copied."""
    seen: dict[int, tuple[Any, Any]] = {}

    def walk(value: Any, depth: int) -> Any:
        if type(value) in _SCALARS or depth > _DEEPEST:
            return value
        if id(value) not in seen:
            seen[id(value)] = value, value
            if type(value) not in (dict, list) and _is_lazy(value):
                seen[id(value)] = value, instead(value)
            elif changed := {key: new for key, old in _parts(value) if (new := walk(old, depth + 1)) is not old}:
                seen[id(value)] = value, _with(value, changed)
        return seen[id(value)][1]

    return walk(value, 0)


def _parts(value: Any) -> Iterator[tuple[Any, Any]]:
    if isinstance(value, Mapping):
        yield from value.items()
    elif isinstance(value, list | tuple | set | frozenset | deque):
        yield from enumerate(value)
    elif isinstance(value, pydantic.BaseModel):
        yield from vars(value).items()
    elif dataclasses.is_dataclass(value) and not isinstance(value, type):
        yield from ((field.name, getattr(value, field.name, None)) for field in dataclasses.fields(value))


def _with(value: Any, changed: dict[Any, Any]) -> Any:
    if isinstance(value, Mapping):
        return {**value, **changed}
    if isinstance(value, list | tuple | set | frozenset | deque):
        parts = [changed.get(index, part) for index, part in enumerate(value)]
        return getattr(value, "_make", tuple)(parts) if isinstance(value, tuple) else parts
    other = copy.copy(value)
    for name, part in changed.items():
        object.__setattr__(other, name, part)
    return other
