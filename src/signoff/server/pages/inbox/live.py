"""The long poll that tells a page when it is out of date."""

import asyncio
import time

from fastapi import APIRouter, Request, Response
from starlette.concurrency import run_in_threadpool

from signoff.engine.queries import installation
from signoff.engine.queries.live import changed
from signoff.runtime.io import LOOPING
from signoff.server.auth.visitors import visitor_of
from signoff.server.site import ThisSite

router = APIRouter()

#: Shorter than the time after which proxies commonly give up on a response.
_HELD = 25.0
#: Some changes send no wake-up: a deadline that passes, or a first vote of two in another process.
_LOOK_EVERY = 3.0
#: However busy the gate is, one page looks no more often than this.
_REST = 0.3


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
        with installation.watch(site.core, signal.set):
            while time.monotonic() < until and not any(end.done() for end in ends):
                if await run_in_threadpool(changed, site.core, visitor.caller, seen, action, task, at):
                    return Response()
                await asyncio.wait(ends, timeout=_REST, return_when=asyncio.FIRST_COMPLETED)
                await signal.wait(_LOOK_EVERY)
    finally:
        for end in ends:
            end.cancel()
    return Response(status_code=204)
