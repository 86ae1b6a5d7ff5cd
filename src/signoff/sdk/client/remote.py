"""The backend of a `Client`: each operation is a request, made from its declaration."""

import hashlib
import math
import time
import uuid
from collections import OrderedDict
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from signoff.model.bounds import LARGEST_PAGE
from signoff.model.calls import Call, TaskRef
from signoff.model.errors import SignoffError
from signoff.model.hosting import Hosting
from signoff.model.names import same
from signoff.operations.declaration import Operation
from signoff.operations.steps import Backend, Viewer
from signoff.operations.values import written
from signoff.runtime.io import BLOCKING, IO, run
from signoff.sdk.client.connection import Connection, Request, path
from signoff.tools.foreign_schema import portable
from signoff.views import wire
from signoff.views.action import Action
from signoff.views.customer import CustomerCard, CustomerUpdates
from signoff.views.question import Question
from signoff.views.reports import TaskState, Turn

#: One long poll. Proxies commonly cut a silent connection after 30 or 60 seconds.
_POLL = 25.0
_REMEMBERED_REQUESTS = 4096


def _request(operation: Operation, arguments: dict[str, Any]) -> Request:
    given = {name: written(each.annotation, arguments[name]) for name, each in operation.signature.parameters.items()}
    where, data = operation.path.removeprefix("/v1"), {name: given[name] for name in operation.members}
    task = given.get("task") if operation.is_step else None
    if task and "{task}" in where:
        # A task is stored with its first change, whichever that is.
        where, data = path(where, task.id), data | {"actor": task.actor, "goal": task.goal}
    elif operation.subject:
        where, data = path(where, given[operation.subject[1]]), data | ({"task_id": task.id} if task else {})
    if operation.is_relayed:
        data["actor"] = given["by"]
    return Request(operation.method, where, data, operation.resend, given.get("request_id"))


class Remote(Backend):
    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self._me: dict[str, Any] | None = None
        #: The ids of steps with no key whose answers never came, by a digest of the request.
        self._unanswered: OrderedDict[bytes, str] = OrderedDict()

    async def perform(self, io: IO, operation: Operation, arguments: dict[str, Any]) -> Any:
        if arguments.get("channel", "library") != "library":
            raise TypeError("A Client takes no `channel`: the server names it from the token.")
        request, (kind, many) = _request(operation, arguments), operation.gives
        by = None if operation.is_relayed else arguments.get("by")
        # The server refuses any other kind of token itself, and audits the try.
        if by is not None and (await self.me(io))["kind"] not in operation.who:
            by = None
        elif by is not None and operation.is_step and (await self.me(io))["kind"] == "app":
            request, by = replace(request, data={**request.data, "actor": by}), None
        await self.check_caller(io, arguments.get("tenant"), by)
        if many and request.method == "GET":
            return many(wire.load(kind, each, self) for each in self.each(request.path, **request.data))
        if "request_id" in arguments and request.request_id is None and request.data["key"] is None:
            data = await self._send_keyless(io, request)
        else:
            data, _ = await self.connection.send(io, request)
        return many(wire.load(kind, each, self) for each in data["items"]) if many else wire.load(kind, data, self)

    async def hosted_call(self, io: IO, call: Call, hosting: Hosting) -> Turn:
        """Each turn is a request of its own, even with the same arguments."""
        hosting = replace(hosting, tool=replace(hosting.tool, schema=portable(hosting.tool.schema)))
        return await super().hosted_call(io, replace(call, request_id=uuid.uuid4().hex), hosting)

    async def _send_keyless(self, io: IO, request: Request) -> Any:
        """With no key, the request's id makes a resend the same step.

        If the caller gives up or is cancelled, its next identical step reuses that id.
        """
        body = request.data
        step = [body.get(name) for name in ("tool", "args", "lease_id")] if "tool" in body else body
        digest = hashlib.sha256(wire.encode([request.path, step])).digest()
        request_id = self._unanswered.pop(digest, None) or uuid.uuid4().hex
        try:
            return (await self.connection.send(io, replace(request, request_id=request_id)))[0]
        except BaseException:
            self._unanswered[digest] = request_id
            if len(self._unanswered) > _REMEMBERED_REQUESTS:
                self._unanswered.popitem(last=False)
            raise

    async def get(self, io: IO, where: str, /, **query: Any) -> Any:
        return (await self.connection.send(io, Request("GET", where, query)))[0]

    def each(self, where: str, /, **query: Any) -> Iterator[Any]:
        """The items of every page."""
        query.setdefault("limit", LARGEST_PAGE)
        while True:
            page = run(self.get(BLOCKING, where, **query))
            yield from page["items"]
            if page["next"] is None:
                return
            query["cursor"] = page["next"]

    # Who is calling

    async def me(self, io: IO) -> dict[str, Any]:
        if self._me is None:
            self._me = await self.get(io, "/me")
        return self._me

    async def check_caller(self, io: IO, tenant: str | None, by: str | None) -> None:
        """The server goes by the token, so a `tenant` or `by` that is not the token's own is refused here."""
        if tenant is not None and tenant != (me := await self.me(io))["tenant"]:
            raise SignoffError("forbidden", f"This token is for the tenant {me['tenant']}, not for {tenant}.")
        if by is not None and not ((me := await self.me(io))["kind"] == "person" and same(me["name"], by)):
            whose = me["name"] if me["kind"] == "person" else f"the {me['kind']} {me['name']}"
            raise SignoffError("forbidden", f"This token is for {whose}, so it cannot do that as {by}.")

    # Long polls

    async def _watch(self, io: IO, where: str, timeout: float | None, /, **query: Any) -> Any:
        """Poll until what is waited for has come or the time is up. An outage does not end it early."""
        end = math.inf if timeout is None else time.monotonic() + timeout
        while True:
            began = time.monotonic()
            left = max(end - began, 0)
            wait = round(min(left, _POLL), 3)
            request = Request("GET", where, {**query, "wait": wait}, wait=wait)
            data, headers = await self.connection.send(io, request, at_least=left)
            now = time.monotonic()
            if headers.get(wire.WAIT_OVER) != "false" or now >= end:
                return data
            if now - began < wait / 2:  # A server that is closing answers at once.
                await io.sleep(min(0.2, end - now))

    async def wait_action(self, io: IO, seen: Action, timeout: float | None) -> Action:
        question = seen.questions[-1].id if seen.questions else None
        query = {"seen_state": seen.state, "seen_question": question, "open_ended": timeout is None}
        query["for_model"] = None if io.hands_over else False
        return wire.load(Action, await self._watch(io, path("/actions/{action}", seen.id), timeout, **query), self)

    async def wait_question(self, io: IO, seen: Question, timeout: float | None) -> Question:
        return wire.load(Question, await self._watch(io, path("/questions/{question}", seen.id), timeout), self)

    async def state(self, io: IO, task: TaskRef, until: frozenset[str] | None, timeout: float | None) -> TaskState:
        where = path("/tasks/{task}", task.id)
        if until is None:
            data = await self.get(io, where, actor=task.actor)
        else:
            data = await self._watch(io, where, timeout, actor=task.actor, until=",".join(sorted(until)))
        # A task that is not stored yet has its goal only here.
        return wire.load(TaskState, data | {"goal": data["goal"] or task.goal})

    # An app's user

    async def _viewing(self, io: IO, viewer: Viewer) -> dict[str, str | None]:
        await self.check_caller(io, viewer.tenant, None)
        return {"actor": viewer.actor, "language": viewer.language or None, "zone": viewer.zone, "task": viewer.task}

    async def customer_card(self, io: IO, viewer: Viewer, id: str, *, full: bool) -> CustomerCard:
        query = await self._viewing(io, viewer)
        return wire.load(CustomerCard, await self.get(io, path("/customer/cards/{card}", id), **query, full=full))

    async def customer_cards(
        self, io: IO, viewer: Viewer, cursor: str | None, size: int, *, open: bool
    ) -> tuple[list[CustomerCard], str | None]:
        query = await self._viewing(io, viewer)
        page = await self.get(io, "/customer/cards", **query, open=open, cursor=cursor, limit=size)
        return wire.load(list[CustomerCard], page["items"]), page["next"]

    async def customer_updates(
        self, io: IO, viewer: Viewer, cursor: str | None, timeout: float | None
    ) -> CustomerUpdates:
        query = await self._viewing(io, viewer)
        return wire.load(CustomerUpdates, await self._watch(io, "/customer/updates", timeout, **query, cursor=cursor))
