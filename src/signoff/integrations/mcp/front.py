"""What an MCP host meets when a call needs a person: a short wait, "not executed", and ways to pick it up."""

import asyncio
import logging
import time
from collections.abc import Coroutine, Iterable
from contextlib import suppress
from typing import Any, Protocol, TypeVar

from mcp import MCPError, types
from mcp.types.version import MODERN_PROTOCOL_VERSIONS

from signoff.integrations import host
from signoff.integrations.mcp import relay
from signoff.integrations.mcp.visits import Context
from signoff.model import sequence_tool
from signoff.model.errors import SignoffError
from signoff.runtime.io import IO, Looping, Signal
from signoff.views.action import Action
from signoff.views.cards.text import visible

log = logging.getLogger("signoff")

T = TypeVar("T")
Result = types.CallToolResult | types.InputRequiredResult

#: Shorter than any host's timeout that is known: the OpenAI Agents SDK gives up after 5 seconds.
BRIEFLY = 3.0
#: The TypeScript SDK gives up after 60 seconds, whatever progress it is sent.
LONGEST = 45.0
#: The member of `_meta` that describes a call that has not ended.
ACTION_KEY = "signoff/action"

WAIT_TOOL = types.Tool(
    name="signoff_wait",
    description="Check on a call that was not executed because it needs a person, or wait for their decision. "
    "Once it is approved, this returns the call's own result. It approves nothing.",
    input_schema={
        "type": "object",
        "properties": {
            "action_id": {"type": "string", "description": "The id that the call's answer gave."},
            "seconds": {"type": "number", "minimum": 0, "maximum": LONGEST, "default": 25},
        },
        "required": ["action_id"],
    },
)
SEQUENCE_TOOL = types.Tool(
    name=sequence_tool.NAME, description=sequence_tool.DESCRIPTION, input_schema=sequence_tool.schema()["parameters"]
)


def text(*parts: str, is_error: bool = True) -> types.CallToolResult:
    """Whatever is not the tool's own result is an error, or a client would hold it against the output schema."""
    return types.CallToolResult(content=[types.TextContent(text=" ".join(filter(None, parts)))], is_error=is_error)


class Attended(Looping):
    """The `IO` of one request. When the host gives up, the work goes on, and its outcome is kept for a retry."""

    def __init__(self, *, hands_over: bool = True) -> None:
        self.hands_over = hands_over
        self._signal = super().signal()
        self.stopped = asyncio.Event()

    def signal(self) -> Signal:
        return self._signal

    def stop_waiting(self) -> None:
        self.patience = 0
        self._signal.set()
        self.stopped.set()

    def leave(self) -> None:
        self.hands_over = False
        self.stop_waiting()


#: An action, and the tool's own answer if there is one.
Progress = tuple[Action, types.CallToolResult | MCPError | None]


def of_sequence(action: Action, blocks: Iterable[Any] = ()) -> Progress:
    """`blocks` are what its steps returned other than text."""
    if _is_open(action):
        return action, None
    said = text(action.message, is_error=action.state != "succeeded")
    said.content += blocks
    return action, said


class Calls(Protocol):
    """Only `wait` waits for a person."""

    async def begin(self, io: IO, context: Context, name: str, args: dict[str, Any]) -> Progress: ...

    async def go_on(self, io: IO, action_id: str) -> Progress: ...

    async def wait(self, io: Attended, action: Action, seconds: float | None) -> Action: ...

    def pending(self, action: Action) -> str:
        """The model has been told that this waits. Returns what else it should know."""

    def has_output_schema(self, name: str) -> bool: ...


_jobs: set[asyncio.Task[Any]] = set()


def detach(work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
    job = asyncio.create_task(work)
    _jobs.add(job)
    job.add_done_callback(_jobs.discard)
    return job


async def drain(timeout: float) -> None:
    """Let calls in flight end and be recorded."""
    if own := [job for job in _jobs if job.get_loop() is asyncio.get_running_loop()]:
        await asyncio.wait(own, timeout=timeout)


def _is_open(action: Action) -> bool:
    return host.is_waiting(action) or (action.state == "executing" and action.code != host.NOT_RECORDED)


def _facts(action: Action) -> dict[str, Any]:
    """What a host needs to draw a button of its own. A customer cannot open the inbox."""
    named = {name: getattr(action, name) for name in ("state", "plan_hash", "tool", "summary")}
    return {"action_id": action.id, "url": None if action.for_customer else action.url, **named}


class Front:
    def __init__(self, calls: Calls, wait: float = BRIEFLY) -> None:
        self._calls, self._wait = calls, wait

    async def call_tool(self, context: Context, params: types.CallToolRequestParams) -> Result:
        io = Attended()
        try:
            # A host's timeout cancels this handler, and must not cancel an approved call.
            return await asyncio.shield(detach(self._answer(io, context, params)))
        except asyncio.CancelledError:
            io.leave()
            raise

    async def _answer(self, io: Attended, context: Context, params: types.CallToolRequestParams) -> Result:
        args, wait = params.arguments or {}, self._wait
        try:
            if params.name == WAIT_TOOL.name:
                id, wait = args.get("action_id"), args.get("seconds", 25)
                if not isinstance(id, str) or not isinstance(wait, int | float) or not wait >= 0:
                    return text("Give `action_id` as text, and `seconds` as a number.")
                progress, wait = await self._calls.go_on(io, id), min(wait, LONGEST)
            else:
                progress = await self._calls.begin(io, context, params.name, args)
            # An "accept" says that someone opened the link. It identifies nobody, so it only lengthens the wait.
            if any(getattr(each, "action", None) == "accept" for each in (params.input_responses or {}).values()):
                wait = LONGEST
            progress = await self._within(io, progress, wait)
            action = progress[0]
            asks = params.name != WAIT_TOOL.name and params.request_state is None and io.hands_over
            url = _facts(action)["url"] if asks and action.state == "awaiting_approval" else None
            if url and _opens_links(context):
                message = f"This needs approval: {visible(action.summary or action.tool)}"
                if context.protocol_version in MODERN_PROTOCOL_VERSIONS:
                    self._calls.pending(action)
                    asked = types.ElicitRequest(params=types.ElicitRequestURLParams(message=message, url=url))
                    return types.InputRequiredResult(
                        input_requests={"signoff": asked}, request_state=action.id, _meta={ACTION_KEY: _facts(action)}
                    )
                progress = await self._elicit(io, context, progress, message)
        except SignoffError as error:
            has_run = error.code == "outcome_not_recorded"
            return text("" if has_run else "Signoff could not go on with this call.", error.message)
        return self._reply(params.name, *progress)

    async def _within(self, io: Attended, progress: Progress, seconds: float) -> Progress:
        end, visit = time.monotonic() + seconds, relay.visit.get()
        while progress[1] is None and _is_open(progress[0]) and io.patience:
            # A host that answers the server's questions gets the result of its answers.
            is_involved = visit and visit.was_asked and progress[0].state == "executing"
            if (left := LONGEST if is_involved else end - time.monotonic()) <= 0:
                break
            action = await self._calls.wait(io, progress[0], left)
            progress = await self._calls.go_on(io, action.id)
        return progress

    async def _elicit(self, io: Attended, context: Context, progress: Progress, message: str) -> Progress:
        """The older generation asks in mid-call. The wait ends with the decision, or when the person declines."""
        action, session = progress[0], context.session

        async def ask() -> None:
            with suppress(Exception):
                answer = await session.elicit_url(message, action.url or "", action.id, context.request_id)
                if answer.action == "accept":
                    return
            io.stop_waiting()

        asking = asyncio.create_task(ask())
        try:
            progress = await self._within(io, progress, LONGEST)
        finally:
            asking.cancel()
        if not _is_open(progress[0]):
            with suppress(Exception):
                await session.send_elicit_complete(action.id, context.request_id)
        return progress

    def _reply(self, name: str, action: Action, own: types.CallToolResult | MCPError | None) -> types.CallToolResult:
        certain = action.state in ("succeeded", "failed", "errored", "executing") and action.code != host.NOT_RECORDED
        if isinstance(own, MCPError):
            if certain and not action._is_changed:
                raise own
            own = text(own.message)
        if own is None:
            if not _is_open(action):
                return text(action.message)
            more = f'Or call {WAIT_TOOL.name} with the action_id "{action.id}".'
            said = " ".join(filter(None, [action.message, more, self._calls.pending(action)]))
            waits = text(said)
            waits.meta = {ACTION_KEY: _facts(action)}
            # The TypeScript SDK holds even an error's structured content against the output schema.
            if not self._calls.has_output_schema(name):
                # Some hosts show the model this in place of the text.
                waits.structured_content = {**_facts(action), "message": said}
            return waits
        if action.steps or (certain and not action._is_changed):
            return own
        return own.model_copy(update={"content": [*own.content, types.TextContent(text=action.message)]})


def _opens_links(context: Context) -> bool:
    able = context.session.client_capabilities
    return bool(able and able.elicitation and able.elicitation.url)
