"""The audit as pages, and as server-sent events."""

import asyncio
import json
import time
from collections.abc import AsyncIterator, Callable
from functools import partial
from typing import Annotated, Any

from fastapi import Header, Query, Response
from starlette.types import Receive, Scope, Send

from signoff.engine.operations import for_apps
from signoff.engine.queries import feed, installation, read_access
from signoff.model import times
from signoff.model.errors import SignoffError
from signoff.model.records import Event
from signoff.operations.declaration import ANYONE
from signoff.server.api import paging, shapes
from signoff.server.api.paging import Limit
from signoff.server.api.routing import Asked, Context, Routes
from signoff.server.api.waiting import attending
from signoff.views import wire

routes = Routes("Events")

#: A comment this often keeps proxies from closing a quiet stream.
_HEARTBEAT = 15.0
#: On PostgreSQL an event that ends no wait wakes nobody, so a tenant's stream also looks this often.
_TENANT_LOOK = 1.0
#: However busy the database is, a stream rests this long between looks.
_REST = 0.1
_LAST_SEQ = 2**62

Seq = Annotated[int | None, Query(ge=0, le=_LAST_SEQ, description="The `seq` after which to start.")]
Lasting = Annotated[
    float | None, Query(ge=0, allow_inf_nan=False, description="End the stream after this many seconds.")
]
#: The events that are due, each with its id; the id of where the stream then stands; whether more are due at once.
Batch = tuple[list[tuple[object, Event]], object, bool]

_STREAM: dict[str, Any] = {
    "response_class": Response,
    "responses": {
        200: {
            "description": "Server-sent events. Each `data` is an Event.",
            "content": {
                "text/event-stream": {"schema": {"type": "object", "properties": {"data": {"type": "string"}}}}
            },
        }
    },
}


def _data(asked: Context, event: Event) -> dict[str, Any]:
    event = for_apps.event(event) if asked.caller.kind == "app" else event
    data = {name: getattr(event, name) for name in shapes.Event.model_fields}
    return data | {"at": times.iso(event.at), "payload": json.loads(event.payload or "null")}


class _Stream(Response):
    """It ends when the caller leaves, the server stops, the token does, or its time is up."""

    def __init__(
        self,
        asked: Context,
        about: tuple[str, str] | None,
        more: Callable[[], Batch],
        look: float,
        lasting: float | None,
    ) -> None:
        self._asked, self._about, self._more, self._look = asked, about, more, look
        self._end = time.monotonic() + (float("inf") if lasting is None else lasting)
        self.background = None

    def _read(self) -> tuple[bytes, object, bool]:
        self._asked.check_again()
        found, place, again = self._more()
        frames = (
            f"id: {id}\ndata: ".encode() + wire.encode(_data(self._asked, event)) + b"\n\n" for id, event in found
        )
        return b"".join(frames), place, again

    async def _frames(self) -> AsyncIterator[bytes]:
        beat_at = 0.0
        async with attending(self._asked) as io:
            signal = io.signal()
            with installation.watch(self._asked.core, signal.set, self._about):
                while io.patience:
                    try:
                        frames, place, again = await io.store(self._read)
                    except SignoffError as error:
                        yield b"event: error\ndata: %b\n\n" % wire.encode({"code": error.code})
                        return
                    now = time.monotonic()
                    if not again and now >= min(beat_at, self._end):
                        # An id with no data moves the place from which a client resumes, and is no event.
                        frames, beat_at = frames + f": alive\nid: {place}\n\n".encode(), now + _HEARTBEAT
                    yield frames
                    if again:
                        continue
                    if now >= self._end:
                        return
                    await asyncio.sleep(_REST)
                    await signal.wait(min(self._look, self._end - time.monotonic()))

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers = [(b"content-type", b"text/event-stream"), (b"x-accel-buffering", b"no")]
        await send({"type": "http.response.start", "status": 200, "headers": headers})
        async for frames in self._frames():
            await send({"type": "http.response.body", "body": frames, "more_body": True})
        await send({"type": "http.response.body"})


@routes("GET /v1/tasks/{task}/events", ANYONE, shapes.page(shapes.Event))
def list_task_events(task: str, asked: Asked, cursor: Seq = None, limit: Limit = paging.USUAL) -> Response:
    """List a task's events, in order."""
    read_access.task(asked.core, asked.caller, task)
    rows, last, more = feed.in_task(asked.core, asked.caller, task, cursor or 0, limit)
    return paging.page(rows, str(last) if more else None, lambda row: str(row.seq), partial(_data, asked))


@routes("GET /v1/tasks/{task}/stream", ANYONE, None, **_STREAM)
def stream_task_events(
    task: str,
    asked: Asked,
    cursor: Seq = None,
    lasting: Lasting = None,
    last_event_id: Annotated[int | None, Header(alias="Last-Event-ID", ge=0, le=_LAST_SEQ)] = None,
) -> Response:
    """Follow a task's events, from its first.

    Each event's id is its `seq`. With `Last-Event-ID` or `cursor`, it goes on exactly from there.
    """
    read_access.task(asked.core, asked.caller, task)
    after = last_event_id or cursor or 0

    def more() -> Batch:
        nonlocal after
        rows, after, again = feed.in_task(asked.core, asked.caller, task, after)
        return [(row.seq, row) for row in rows], after, again

    return _Stream(asked, (asked.tenant, task), more, _HEARTBEAT, lasting)


@routes("GET /v1/events", ANYONE, None, **_STREAM)
def stream_events(
    asked: Asked,
    cursor: Annotated[
        float | None, Query(ge=0, allow_inf_nan=False, description="An event's id; 0 is the very start.")
    ] = None,
    lasting: Lasting = None,
    last_event_id: Annotated[float | None, Header(alias="Last-Event-ID", ge=0, allow_inf_nan=False)] = None,
) -> Response:
    """Follow all the events that I may read, from now.

    With `Last-Event-ID` or `cursor`, it goes on from a few seconds before that event. So some come again: know
    them by `task_id` and `seq`.
    """
    events = feed.TenantFeed(asked.core, asked.caller, cursor if last_event_id is None else last_event_id)

    def more() -> Batch:
        found, again = events.more()
        return list(found), events.floor, again

    return _Stream(asked, None, more, _TENANT_LOOK, lasting)
