"""The `Backend` of a `Client`: each step is a request."""

from __future__ import annotations

import hashlib
import json
import math
import time
import uuid
from collections import OrderedDict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict
from typing import Any

from signoff.engine.queries.listing import LARGEST_PAGE
from signoff.model import bounds, floats
from signoff.model.asking import Asking
from signoff.model.calls import Call, Checkpoint, Hold, RawArgs, TaskRef, read_json
from signoff.model.errors import SignoffError
from signoff.model.hosting import Hosting, Outcome
from signoff.runtime.io import BLOCKING, IO, run
from signoff.sdk.client.connection import Connection, Request, path
from signoff.views import wire
from signoff.views.action import Action
from signoff.views.question import Question
from signoff.views.reports import Forecast, Grant, TaskState, Turn

#: One long poll. Proxies commonly cut a silent connection after 30 or 60 seconds.
_POLL = 25.0
_REMEMBERED_REQUESTS = 4096


def arguments(raw: RawArgs) -> str:
    """As JSON text. What a model got wrong travels as it is, so that the server denies and records it."""
    if isinstance(raw, bytes):
        try:
            raw = raw.decode(json.detect_encoding(raw))
        except UnicodeError:
            raw = ""
    if isinstance(raw, str):
        return raw[: bounds.ARGUMENT_BYTES + 1]
    try:
        return floats.write(read_json(raw))
    except SignoffError:
        with suppress(TypeError, ValueError, RecursionError):
            return _faulty(raw)
        raise


def _faulty(raw: object) -> str:
    """Past the limit, the rest makes no difference."""
    parts, size = [], 0
    for part in json.JSONEncoder(ensure_ascii=False).iterencode(raw):
        parts.append(part)
        if (size := size + len(part)) > bounds.ARGUMENT_BYTES:
            break
    return "".join(parts)[: bounds.ARGUMENT_BYTES + 1]


def _opening(task: TaskRef) -> dict[str, Any]:
    """A task is stored with its first change, whichever that is."""
    return {"actor": task.actor, "goal": task.goal}


def _proposal(call: Call) -> dict[str, Any]:
    tool = call.tool if isinstance(call.tool, str) else ascii(call.tool)
    return {"tool": tool, "args": arguments(call.args), **_opening(call.task)}


def _point(checkpoint: Checkpoint | None) -> dict[str, Any]:
    return {"checkpoint": json.loads(checkpoint.text), "resume": checkpoint.resume} if checkpoint else {}


class Remote:
    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self._me: dict[str, Any] | None = None
        #: The ids of steps with no key whose answers never came, by a digest of the request.
        self._unanswered: OrderedDict[bytes, str] = OrderedDict()

    # Requests

    async def get(self, io: IO, where: str, /, **query: Any) -> Any:
        return (await self.connection.send(io, Request("GET", where, query)))[0]

    async def post(self, io: IO, where: str, /, *, repeatable: bool, **body: Any) -> Any:
        return (await self.connection.send(io, Request("POST", where, body, repeatable)))[0]

    def each(self, where: str, /, **query: Any) -> Iterator[Any]:
        """The items of every page."""
        query.setdefault("limit", LARGEST_PAGE)
        while True:
            page = run(self.get(BLOCKING, where, **query))
            yield from page["items"]
            if page["next"] is None:
                return
            query["cursor"] = page["next"]

    async def _step(self, io: IO, where: str, body: dict[str, Any]) -> Any:
        """With no key, the request's id makes a resend the same step.

        If the caller gives up or is cancelled, its next identical step is still that resend.
        """
        if body["key"] is not None:
            return await self.post(io, where, repeatable=True, **body)
        same = [where, *(body.get(name) for name in ("tool", "args", "lease_id"))] if "tool" in body else [where, body]
        digest = hashlib.sha256(wire.encode(same)).digest()
        request_id = self._unanswered.pop(digest, None) or uuid.uuid4().hex
        try:
            return (await self.connection.send(io, Request("POST", where, body, request_id=request_id)))[0]
        except BaseException:
            self._unanswered[digest] = request_id
            if len(self._unanswered) > _REMEMBERED_REQUESTS:
                self._unanswered.popitem(last=False)
            raise

    async def _watch(self, io: IO, where: str, timeout: float | None, /, **query: Any) -> Any:
        """Long polls, until what is waited for has come or the time is up. An outage does not end it early."""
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

    # Who is calling

    async def me(self, io: IO) -> dict[str, Any]:
        if self._me is None:
            self._me = await self.get(io, "/me")
        return self._me

    async def speak_as(self, io: IO, by: str | None) -> None:
        """The server goes by the token. What was meant as someone else's must not be done in this one's name."""
        me = await self.me(io)
        if by is not None and (me["kind"], me["name"]) != ("person", by):
            whose = me["name"] if me["kind"] == "person" else f"the {me['kind']} {me['name']}"
            raise SignoffError("forbidden", f"This token is for {whose}, so it cannot do that as {by}.")

    # Waiting

    async def wait_action(self, io: IO, seen: Action, timeout: float | None) -> Action:
        question = seen.questions[-1].id if seen.questions else None
        query = {"seen_state": seen.state, "seen_question": question, "open_ended": timeout is None}
        return wire.load(Action, await self._watch(io, path("actions", seen.id), timeout, **query), self)

    async def wait_question(self, io: IO, seen: Question, timeout: float | None) -> Question:
        return wire.load(Question, await self._watch(io, path("questions", seen.id), timeout), self)

    # The backend

    async def call(self, io: IO, call: Call) -> Action:
        body = _proposal(call) | _point(call.checkpoint)
        body |= {"key": call.key, "tool_call_id": call.tool_call_id, "trace_id": call.trace_id}
        body |= {"note": str(call.note) if call.note else None, "lease_id": call.hold and call.hold.lease_id}
        return wire.load(Action, await self._step(io, path("tasks", call.task.id, "calls"), body), self)

    async def hosted_call(self, io: IO, call: Call, hosting: Hosting) -> Turn:
        body = _proposal(call) | {"key": call.key, "tool_call_id": call.tool_call_id, "trace_id": call.trace_id}
        body |= {"hosting": asdict(hosting), "for_model": io.hands_over}
        request = Request("POST", path("tasks", call.task.id, "hosted-calls"), body, request_id=uuid.uuid4().hex)
        return wire.load(Turn, (await self.connection.send(io, request))[0], self)

    async def report(self, io: IO, task: TaskRef, run: str, outcome: Outcome) -> Action:
        body = {"run": run, "outcome": asdict(outcome), "for_model": io.hands_over}
        return wire.load(Action, await self.post(io, path("tasks", task.id, "reports"), repeatable=True, **body), self)

    async def check(self, io: IO, call: Call) -> Forecast:
        return wire.load(
            Forecast, await self.post(io, path("tasks", call.task.id, "checks"), repeatable=True, **_proposal(call))
        )

    async def retry(self, io: IO, task: TaskRef, action_id: str) -> Action:
        where = path("actions", action_id, "retry")
        return wire.load(Action, await self.post(io, where, repeatable=True, task_id=task.id), self)

    async def ask(
        self,
        io: IO,
        task: TaskRef,
        asking: Asking,
        key: str | None,
        within: float | None,
        checkpoint: Checkpoint | None,
    ) -> Question:
        key = None if key is None else bounds.name(key, "key")
        body = {"key": key, "within": within, **_opening(task), **_point(checkpoint)}
        if escalating := asking.kind == "escalation":
            candidates = [{"tool": each["tool"], "args": arguments(each["args"])} for each in asking.candidates]
            body |= {"reason": asking.text, "to": asking.to, "category": asking.category}
            body |= {"evidence": asking.evidence, "candidates": candidates}
        else:
            body |= {"text": asking.text, "options": list(asking.options), "form": asking.form}
        where = path("tasks", task.id, "escalations" if escalating else "questions")
        return wire.load(Question, await self._step(io, where, body), self)

    async def supply_evidence(self, io: IO, task: TaskRef, question_id: str, text: str) -> Question:
        where, text = path("questions", question_id, "evidence"), bounds.statement(text, "answer")
        return wire.load(Question, await self.post(io, where, repeatable=True, task_id=task.id, text=text), self)

    async def checkpoint(self, io: IO, task: TaskRef, checkpoint: Checkpoint, paused: bool) -> None:
        body = {"data": json.loads(checkpoint.text), "resume": checkpoint.resume, "paused": paused, **_opening(task)}
        await self.post(io, path("tasks", task.id, "checkpoint"), repeatable=True, **body)

    async def _change(self, io: IO, task: TaskRef, step: str, *, repeatable: bool = True, **body: Any) -> TaskState:
        return wire.load(TaskState, await self.post(io, path("tasks", task.id, step), repeatable=repeatable, **body))

    async def child(self, io: IO, parent: TaskRef, child: TaskRef) -> TaskRef:
        state = await self._change(io, parent, "children", id=child.id, child_goal=child.goal, **_opening(parent))
        return TaskRef(state.tenant, state.id, state.actor, state.goal, parent.agent, state.parent_id)

    async def state(self, io: IO, task: TaskRef, until: frozenset[str] | None, timeout: float | None) -> TaskState:
        where = path("tasks", task.id)
        if until is None:
            data = await self.get(io, where, actor=task.actor)
        else:
            data = await self._watch(io, where, timeout, actor=task.actor, until=",".join(sorted(until)))
        # A task that is not stored yet has its goal only here.
        return wire.load(TaskState, data | {"goal": data["goal"] or task.goal})

    async def end(self, io: IO, task: TaskRef, cause: str, reason: str | None, by: str | None) -> TaskState:
        await self.speak_as(io, by)
        if cause == "cancelled":
            return await self._change(io, task, "cancel", reason=reason, **_opening(task))
        return await self._change(io, task, "close", repeatable=True, **_opening(task))

    async def take_over(self, io: IO, task: TaskRef, by: str, ttl: float) -> TaskState:
        await self.speak_as(io, by)
        return await self._change(io, task, "take-over", ttl=ttl, **_opening(task))

    async def renew(self, io: IO, task: TaskRef, hold: Hold, ttl: float) -> TaskState:
        return await self._change(io, task, "renew", lease_id=hold.lease_id, ttl=ttl)

    async def note(self, io: IO, task: TaskRef, hold: Hold, text: str) -> None:
        text = bounds.statement(text, "note")
        await self.post(io, path("tasks", task.id, "notes"), repeatable=False, lease_id=hold.lease_id, text=text)

    async def hand_back(self, io: IO, task: TaskRef, by: str | Hold, note: str | None) -> TaskState:
        await self.speak_as(io, by.by if isinstance(by, Hold) else by)
        lease_id = by.lease_id if isinstance(by, Hold) else None
        return await self._change(io, task, "hand-back", repeatable=False, lease_id=lease_id, note=note)

    async def grant(self, io: IO, task: TaskRef, by: str, tool: str, when: str, lasting: float, uses: int) -> Grant:
        await self.speak_as(io, by)
        terms = {"tool": tool, "when": when, "lasting": lasting, "uses": uses, **_opening(task)}
        return wire.load(Grant, await self.post(io, path("tasks", task.id, "grants"), repeatable=False, **terms))
