"""Where async user code runs when the caller has no event loop.

Async clients and pools belong to the loop that first used them, so all such code shares one loop.
"""

import asyncio
import concurrent.futures
import os
import threading
from collections.abc import Awaitable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

T = TypeVar("T")

#: A loop to use in place of the shared one. The jobs of `async with gate.worker():` use the program's loop.
lent: ContextVar[asyncio.AbstractEventLoop | None] = ContextVar("signoff_loop", default=None)
#: By process id, since a forked child has none of its parent's threads.
_own: dict[int, asyncio.AbstractEventLoop] = {}


def shared() -> asyncio.AbstractEventLoop:
    if loop := lent.get() or _own.get(os.getpid()):
        return loop
    new = asyncio.new_event_loop()
    if (loop := _own.setdefault(os.getpid(), new)) is new:
        threading.Thread(target=loop.run_forever, name="signoff-loop", daemon=True).start()
    else:
        new.close()
    return loop


@contextmanager
def at_home(pending: Awaitable[T]) -> Iterator[concurrent.futures.Future[T]]:
    """Start it on the shared loop. It is cancelled if the block is left before it has ended."""
    ended = concurrent.futures.Future[T]()
    ended.set_running_or_notify_cancel()

    async def work() -> None:
        try:
            ended.set_result(await pending)
        except BaseException as error:  # `SystemExit` would stop the loop for everyone.
            ended.set_exception(error)

    running = asyncio.run_coroutine_threadsafe(work(), shared())
    try:
        yield ended
    finally:
        running.cancel()
