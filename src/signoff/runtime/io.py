"""Two ways to run one flow: on the caller's thread, or on an event loop.

A flow is a coroutine that does everything slow through an `IO`. With `Blocking` nothing ever suspends,
so `run` drives the flow to its end with no loop at all.
"""

import asyncio
import concurrent.futures
import contextvars
import inspect
import threading
import time
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import suppress
from functools import partial
from typing import Any, ParamSpec, Protocol, TypeVar

from signoff.runtime import loops
from signoff.runtime.time_limit import TimeLimit

T = TypeVar("T")
P = ParamSpec("P")
Future = concurrent.futures.Future[Any]

_POLL_SECONDS = 5.0


class Overdue(Exception):
    """User code ran out of time. It may still be running, and `future` then gets its result."""

    def __init__(self, future: Future, *, has_begun: bool = True) -> None:
        super().__init__("no answer in time")
        self.future = future
        #: False if other code blocked its event loop all along, so that none of it has run or will run.
        self.has_begun = has_begun


class Signal(Protocol):
    def set(self) -> object:
        """Safe from any thread."""

    async def wait(self, timeout: float) -> None:
        """Return when set or after the timeout, and reset."""


class IO(Protocol):
    #: The polling interval of a wait, in seconds, in case a wake-up was missed. 0 ends the wait.
    patience: float
    #: Whether the flow's result will reach the caller. False once the caller's connection has dropped.
    hands_over: bool

    async def store(self, fn: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        """Run a short transaction."""

    async def call(self, fn: Callable[[], Any], *, is_async: bool, timeout: float | None = None) -> Any:
        """Run a tool or a hook."""

    async def sleep(self, seconds: float) -> None: ...

    def signal(self) -> Signal: ...


def in_thread(fn: Callable[[], Any]) -> Future:
    """Run it in a new daemon thread, so that a tool that hangs neither fills a pool nor keeps the process alive."""
    future = Future()
    future.set_running_or_notify_cancel()

    def work() -> None:
        try:
            result = fn()
        except BaseException as error:
            future.set_exception(error)
        else:
            future.set_result(result)

    threading.Thread(target=contextvars.copy_context().run, args=(work,), name="signoff-call", daemon=True).start()
    return future


async def _on_temporary_loop(pending: Awaitable[T]) -> T:
    loops.lent.set(asyncio.get_running_loop())
    return await pending


def _call_and_await(fn: Callable[[], Any], blocked: asyncio.AbstractEventLoop | None) -> Any:
    """`blocked` is the caller's event loop, if any. It cannot run anything until this returns."""
    result = fn()
    if not inspect.isawaitable(result):
        return result
    if blocked is loops.shared():
        return in_thread(partial(asyncio.run, _on_temporary_loop(result))).result()
    with loops.at_home(result) as ended:
        return ended.result()


def _within(limit: TimeLimit, fn: Callable[[], Any], is_async: bool) -> Any:
    """An async function is called only once its loop has time for it."""
    if is_async:
        return limit.counted(fn)
    result = fn()
    if inspect.isawaitable(result):
        return limit.counted(lambda: result)
    limit.note(is_running=False)
    return result


class _ThreadSignal:
    def __init__(self) -> None:
        self._event = threading.Event()
        self.set = self._event.set

    async def wait(self, timeout: float) -> None:
        self._event.wait(timeout)
        self._event.clear()


class Blocking:
    patience = _POLL_SECONDS
    hands_over = True

    async def store(self, fn: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        return fn(*args, **kwargs)

    async def call(self, fn: Callable[[], Any], *, is_async: bool, timeout: float | None = None) -> Any:
        if timeout is None:
            return _call_and_await(fn, asyncio._get_running_loop())
        limit = TimeLimit(timeout)
        future = in_thread(partial(_call_and_await, partial(_within, limit, fn, is_async), asyncio._get_running_loop()))
        while not concurrent.futures.wait([future], limit.left()).done:
            if limit.left() <= 0:
                raise Overdue(future, has_begun=not (is_async and limit.give_up()))
        return future.result()

    async def sleep(self, seconds: float) -> None:
        time.sleep(seconds)

    def signal(self) -> Signal:
        return _ThreadSignal()


class _LoopSignal:
    def __init__(self) -> None:
        self._event = asyncio.Event()
        self._loop = asyncio.get_running_loop()

    def set(self) -> None:
        with suppress(RuntimeError):  # The loop has closed.
            self._loop.call_soon_threadsafe(self._event.set)

    async def wait(self, timeout: float) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(timeout):
                await self._event.wait()
        self._event.clear()


class _Alarm:
    """Ends `scope` when the limit is used up."""

    def __init__(self, limit: TimeLimit | None, scope: asyncio.Timeout) -> None:
        self._limit, self._scope = limit, scope
        self._timer: asyncio.TimerHandle | None = None

    def _check(self, limit: TimeLimit) -> None:
        if (left := limit.left()) > 0:
            self._timer = asyncio.get_running_loop().call_later(left, self._check, limit)
        else:
            self._scope.reschedule(0)

    async def __aenter__(self) -> None:
        if self._limit:
            self._check(self._limit)

    async def __aexit__(self, *_: object) -> None:
        if self._timer:
            self._timer.cancel()


class Looping:
    patience = _POLL_SECONDS
    hands_over = True

    async def store(self, fn: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        # Shielded, so that what a cancelled caller has to record is still recorded.
        return await asyncio.shield(asyncio.get_running_loop().run_in_executor(None, partial(fn, *args, **kwargs)))

    async def call(self, fn: Callable[[], Any], *, is_async: bool, timeout: float | None = None) -> Any:
        future, limit = Future(), None if timeout is None else TimeLimit(timeout)
        if limit:
            fn = partial(_within, limit, fn, is_async)
        try:
            async with asyncio.timeout(None) as scope, _Alarm(limit, scope):
                if is_async:
                    return await self._finish(fn())
                future, ended = in_thread(fn), _LoopSignal()
                future.add_done_callback(lambda _: ended.set())
                while not future.done():
                    await ended.wait(3600)
                result = future.result()
                return await self._finish(result) if inspect.isawaitable(result) else result
        except asyncio.CancelledError as cancelled:
            # A thread cannot be cancelled, so its answer is still to come.
            cancelled.future = future  # type: ignore[attr-defined]
            raise
        except TimeoutError:
            if limit and scope.expired():
                raise Overdue(future, has_begun=not (is_async and limit.give_up())) from None
            raise

    async def _finish(self, pending: Awaitable[T]) -> T:
        return await pending

    async def sleep(self, seconds: float) -> None:
        await asyncio.sleep(seconds)

    def signal(self) -> Signal:
        return _LoopSignal()


BLOCKING: IO = Blocking()
LOOPING: IO = Looping()


def run(flow: Coroutine[Any, Any, T]) -> T:
    """Drive a flow that was given `BLOCKING`."""
    try:
        flow.send(None)
    except StopIteration as end:
        result: T = end.value
        return result
    raise AssertionError("A blocking flow cannot suspend.")
