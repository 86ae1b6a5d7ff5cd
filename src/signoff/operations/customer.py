"""What an app shows to one of its users. These are long polls and filtered lists, so their routes are hand-written."""

from collections.abc import AsyncIterator, Iterator
from dataclasses import replace

from signoff.model import bounds, times
from signoff.operations.questions import AnyTask
from signoff.operations.steps import Backend, Viewer
from signoff.runtime.io import BLOCKING, LOOPING, run
from signoff.views.customer import CustomerCard, CustomerUpdates
from signoff.views.question import timeout_seconds


class Customer:
    """One user's requests and questions, as short cards in their language. Get one from `customer()`."""

    def __init__(self, backend: Backend, viewer: Viewer) -> None:
        self._backend, self._viewer = backend, viewer

    def __repr__(self) -> str:
        return f"<Customer {self._viewer.actor}>"

    def _in(self, task: str | AnyTask | None) -> Viewer:
        return replace(self._viewer, task=task if task is None or isinstance(task, str) else task.id)

    def card(self, id: str, *, full: bool = False) -> CustomerCard:
        """By the id of the action or the question. `full` leaves nothing out."""
        return run(self._backend.customer_card(BLOCKING, self._viewer, id, full=full))

    def cards(
        self, *, task: str | AnyTask | None = None, open: bool = False, limit: int | None = None
    ) -> list[CustomerCard]:
        """Newest first. With `open`, only those on which something or someone still has to act."""
        found: list[CustomerCard] = []
        cursor, size = None, bounds.LARGEST_PAGE if limit is None else min(limit, bounds.LARGEST_PAGE)
        while limit is None or len(found) < limit:
            page, cursor = run(self._backend.customer_cards(BLOCKING, self._in(task), cursor, size, open=open))
            found += page
            if cursor is None:
                break
        return found[:limit]

    def updates(
        self, cursor: str | None = None, *, timeout: times.Duration | None = 0, task: str | AnyTask | None = None
    ) -> CustomerUpdates:
        """What is new or has changed since `cursor`, waiting up to `timeout` for it. With no cursor, what is open."""
        return run(self._backend.customer_updates(BLOCKING, self._in(task), cursor, timeout_seconds(timeout)))

    async def updates_async(
        self, cursor: str | None = None, *, timeout: times.Duration | None = 0, task: str | AnyTask | None = None
    ) -> CustomerUpdates:
        return await self._backend.customer_updates(LOOPING, self._in(task), cursor, timeout_seconds(timeout))

    def follow(self, cursor: str | None = None, *, task: str | AnyTask | None = None) -> Iterator[CustomerUpdates]:
        """Each set of updates as it comes, without end."""
        while True:
            yield (found := self.updates(cursor, timeout=None, task=task))
            cursor = found.cursor

    async def follow_async(
        self, cursor: str | None = None, *, task: str | AnyTask | None = None
    ) -> AsyncIterator[CustomerUpdates]:
        while True:
            yield (found := await self.updates_async(cursor, timeout=None, task=task))
            cursor = found.cursor
