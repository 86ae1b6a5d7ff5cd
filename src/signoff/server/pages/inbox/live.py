"""A page asks whether it is out of date, and the answer waits until it is."""

from __future__ import annotations

import asyncio
import time

from fastapi import APIRouter, Request, Response
from starlette.concurrency import run_in_threadpool

from signoff.engine.queries import read_access
from signoff.engine.transaction.action_record import Loaded
from signoff.engine.transaction.context import Core
from signoff.model.records import TaskRow
from signoff.runtime.io import LOOPING
from signoff.server.auth.visitors import Visitor, visitor_of
from signoff.server.pages.inbox.waiting import waiting_for
from signoff.server.site import ThisSite
from signoff.store import wakeups

router = APIRouter()

#: Shorter than the time after which proxies commonly give up on a response.
_HELD = 25.0
#: A deadline that passes, or a first vote of two in another process, wakes nobody.
_LOOK_EVERY = 3.0
#: However busy the gate is, one page looks no more often than this.
_REST = 0.3


def of_action(core: Core, loaded: Loaded) -> dict[str, str]:
    """For `render(watch=...)`."""
    row = loaded.row
    overdue = row.expires_at is not None and row.expires_at <= core.db.now()
    votes, questions = [vote.person for vote in loaded.votes], [each.state for each in loaded.questions]
    shown = (row.state, row.code, row.next_id, row.item, row.checks, overdue, votes, questions)
    return {"action": row.id, "at": core.keys.digest(repr(shown))[:16]}


def of_task(row: TaskRow) -> dict[str, str]:
    """For `render(watch=...)`."""
    return {"task": row.id, "at": str(row.chain_length)}


def _changed(core: Core, visitor: Visitor, seen: str, action: str, task: str, at: str) -> bool:
    me = read_access.Caller(visitor.tenant, visitor.id)
    if action and of_action(core, read_access.action(core, me, action))["at"] != at:
        return True
    if task and of_task(read_access.task(core, me, task))["at"] != at:
        return True
    return waiting_for(core, visitor).digest != seen


@router.get("/live")
async def live(
    request: Request, site: ThisSite, seen: str = "", action: str = "", task: str = "", at: str = ""
) -> Response:
    """200 when something has changed; 204 when it is time to ask again; 401 when the session has ended."""
    if (visitor := await visitor_of(request, site)) is None:
        return Response(status_code=401)
    signal, until = LOOPING.signal(), time.monotonic() + _HELD
    # The body has been read, so the next message says that the browser has left.
    await request.body()
    ends = [asyncio.ensure_future(site.closing.wait()), asyncio.ensure_future(request.receive())]
    for end in ends:
        end.add_done_callback(lambda _: signal.set())
    try:
        with site.core.db.wakeups.watch(wakeups.ANY, signal.set):
            while time.monotonic() < until and not any(end.done() for end in ends):
                if await run_in_threadpool(_changed, site.core, visitor, seen, action, task, at):
                    return Response()
                await asyncio.wait(ends, timeout=_REST, return_when=asyncio.FIRST_COMPLETED)
                await signal.wait(_LOOK_EVERY)
    finally:
        for end in ends:
            end.cancel()
    return Response(status_code=204)
