"""Requests that take a while. A waiter is a few objects on the loop: no thread, and no database connection.

Nothing here cancels anything. When the caller leaves, a wait ends when it next checks, and a tool that is
running goes on to its end and has its outcome recorded.
"""

import asyncio
from collections.abc import AsyncIterator, Awaitable
from contextlib import asynccontextmanager
from typing import Annotated, Any, TypeVar

from fastapi import Query, Response

from signoff.runtime import loops
from signoff.runtime.io import Looping, Signal
from signoff.server.api.routing import Context, reply
from signoff.views import wire

T = TypeVar("T")

Wait = Annotated[
    float | None,
    Query(ge=0, allow_inf_nan=False, description=f"Seconds to wait. More than {wire.LONGEST_WAIT:g} is cut to that."),
]


class Attending(Looping):
    """The `IO` of one request."""

    # One listener wakes all of a server's waiters, and wakes every one after it has lost its connection.
    # So they need not poll the database, which would be too slow with thousands of them.
    patience = wire.LONGEST_WAIT

    def __init__(self, asked: Context, wait: float | None) -> None:
        self._asked = asked
        self._signal = super().signal()
        self.timeout = min(wait or 0, wire.LONGEST_WAIT)

    def signal(self) -> Signal:
        return self._signal

    async def _finish(self, pending: Awaitable[T]) -> T:
        """A server's async tools run where its worker runs them, and not on the loop that answers requests."""
        with loops.at_home(pending) as ended:
            return await asyncio.wrap_future(ended)

    def stop_waiting(self) -> None:
        self.patience = 0
        self._signal.set()

    async def until_caller_leaves(self) -> None:
        while (await self._asked.request.receive())["type"] != "http.disconnect":
            pass
        self.hands_over = False
        self.stop_waiting()

    async def until_closing(self) -> None:
        await self._asked.site.closing.wait()
        self.stop_waiting()

    async def answer(self, kind: Any, result: Any, *, over: bool) -> Response:
        def build() -> Response:
            self._asked.check_again()
            return reply(self._asked.view(kind, result))

        response = await self.store(build)
        response.headers[wire.WAIT_OVER] = "true" if over else "false"
        return response


@asynccontextmanager
async def attending(asked: Context, wait: float | None = None) -> AsyncIterator[Attending]:
    io = Attending(asked, wait)
    watchers = [asyncio.create_task(io.until_caller_leaves()), asyncio.create_task(io.until_closing())]
    try:
        yield io
    finally:
        for watcher in watchers:
            watcher.cancel()
