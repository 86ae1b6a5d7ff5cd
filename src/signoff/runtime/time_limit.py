"""A time limit for code on an event loop. Time in which other code blocks that loop does not count."""

import asyncio
import threading
import time
from collections.abc import Awaitable, Callable, Generator
from typing import Any, Generic, TypeVar

T = TypeVar("T")

#: The most seconds that a blocked loop adds to a limit.
LONGEST_DELAY = 60.0
_LONGEST_TICK = 0.1


class TimeLimit:
    """The loop ticks while the code waits. A gap between two ticks or steps counts as one tick at most."""

    def __init__(self, seconds: float) -> None:
        now = time.monotonic()
        self._seconds, self._end = seconds, now + seconds + LONGEST_DELAY
        self._tick = min(seconds / 10, _LONGEST_TICK)
        #: The seconds used, until when, and whether the code itself has been running since. Other threads read it.
        self._spent = 0.0, now, True
        #: Taken by the loop to begin, or by the caller to give up, whichever is first.
        self._turn = threading.Lock()
        self._ticker: asyncio.TimerHandle | None = None

    def _used(self, now: float) -> float:
        used, since, is_running = self._spent
        return used + (now - since if is_running else min(now - since, self._tick))

    def note(self, *, is_running: bool) -> None:
        now = time.monotonic()
        self._spent = self._used(now), now, is_running

    def left(self) -> float:
        now = time.monotonic()
        return min(self._seconds - self._used(now), self._end - now)

    def give_up(self) -> bool:
        """True if the loop has not begun the code, and now never will."""
        return self._turn.acquire(blocking=False)

    def counted(self, begin: Callable[[], Awaitable[T]]) -> Awaitable[T]:
        """What to give to the loop."""
        self.note(is_running=False)
        return _Counted(self, begin)

    def _keep_ticking(self) -> None:
        self.note(is_running=False)
        self._ticker = asyncio.get_running_loop().call_later(self._tick, self._keep_ticking)


class _Counted(Generic[T]):
    def __init__(self, limit: TimeLimit, begin: Callable[[], Awaitable[T]]) -> None:
        self._limit, self._begin = limit, begin

    async def _work(self) -> T:
        return await self._begin()

    def __await__(self) -> Generator[Any, Any, T]:
        limit = self._limit
        if not limit._turn.acquire(blocking=False):
            raise asyncio.CancelledError
        limit._keep_ticking()
        work = self._work()
        step: Callable[[Any], Any] = work.send
        given: Any = None
        try:
            while True:
                limit.note(is_running=True)
                try:
                    awaited = step(given)
                except StopIteration as end:
                    result: T = end.value
                    return result
                finally:
                    limit.note(is_running=False)
                try:
                    step, given = work.send, (yield awaited)
                except BaseException as error:
                    step, given = work.throw, error
        finally:
            assert limit._ticker
            limit._ticker.cancel()
