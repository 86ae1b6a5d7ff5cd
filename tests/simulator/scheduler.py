"""Coroutines on one thread, in virtual time. The same sleeps always give the same order."""

import heapq
import itertools
import types
from contextlib import suppress

#: Any fixed instant will do. It is the same in every run, so that traces are too.
START = 1_800_000_000.0


class Killed(BaseException):
    """Raised in whatever a dead process still tries to do."""


@types.coroutine
def sleep(seconds):
    yield None, seconds


@types.coroutine
def join(fiber, timeout=None):
    """Wait until the fiber has ended or the time is up, and say whether it has ended."""
    if not fiber.done:
        yield fiber, timeout
    return fiber.done


class Fiber:
    """One thread of activity. With no `process` it is part of the outside world, which never dies or stalls."""

    def __init__(self, coroutine, process):
        self.coroutine = coroutine
        self.process = process
        self.done = False
        self.result = None
        self.waiters = []
        #: Counts its suspensions, so that a wake-up meant for an earlier one is dropped.
        self.turn = 0


class Scheduler:
    """Also the `Clock` of every gate."""

    def __init__(self):
        self._now = START
        self._queue = []
        self._order = itertools.count()
        self._fibers = {}

    def now(self):
        return self._now

    @property
    def idle(self):
        return not self._queue

    def advance(self, by):
        """Time passes while nothing runs, so everything that was due in between is late."""
        self._now += by

    def spawn(self, coroutine, process=None, *, at_once=False):
        fiber = Fiber(coroutine, process)
        self._fibers[fiber] = None
        if at_once:
            self._resume(fiber)
        else:
            self._wake(fiber, 0, self._now)
        return fiber

    def step(self):
        at, _, fiber, turn = heapq.heappop(self._queue)
        if fiber.done or fiber.turn != turn:
            return
        self._now = max(self._now, at)
        if fiber.process and fiber.process.stalled_until > self._now:
            self._wake(fiber, turn, fiber.process.stalled_until)
        else:
            self._resume(fiber)

    def kill(self, process):
        """End the fibers of one process, or with None, those of the outside world."""
        self.stop([fiber for fiber in self._fibers if fiber.process is process])

    def stop(self, fibers):
        for fiber in fibers:
            if not fiber.done:
                with suppress(Killed):
                    fiber.coroutine.close()
                self._end(fiber)

    def _wake(self, fiber, turn, at):
        heapq.heappush(self._queue, (at, next(self._order), fiber, turn))

    def _resume(self, fiber):
        fiber.turn += 1
        try:
            other, seconds = fiber.coroutine.send(None)
        except StopIteration as end:
            fiber.result = end.value
            self._end(fiber)
            return
        if other:
            other.waiters.append((fiber, fiber.turn))
        if seconds is not None:
            self._wake(fiber, fiber.turn, self._now + seconds)

    def _end(self, fiber):
        fiber.done = True
        del self._fibers[fiber]
        for waiter, turn in fiber.waiters:
            self._wake(waiter, turn, self._now)
