"""The proxy's tool calls: each is a hosted call, which a server behind the proxy runs."""

from __future__ import annotations

import asyncio
import logging
import re
from dataclasses import replace
from typing import Any

from mcp import MCPError, types
from mcp.shared.dispatcher import ProgressFnT

from signoff.action import Action
from signoff.client import Client
from signoff.engine.io import IO
from signoff.engine.loaded import not_found
from signoff.gate import Gate
from signoff.integrations import host
from signoff.integrations.host import Ran, Step
from signoff.integrations.mcp import front
from signoff.integrations.mcp.front import Attended, Context, Progress
from signoff.integrations.mcp.upstream import Upstream, is_silence
from signoff.model.errors import SignoffError
from signoff.model.hosting import Declaration, Outcome, Reading
from signoff.task import Task

log = logging.getLogger("signoff")

_READ_WITHIN = 30.0
#: All that a server on the official Python SDK says when a tool crashes. An error that the tool meant has a reason.
_CRASHED = re.compile(r"(Error executing tool [^\s:]+: )*Error executing tool [^\s:]+")


def _words(result: types.CallToolResult) -> Any:
    parts = [
        each.text if isinstance(each, types.TextContent) else each.model_dump(mode="json") for each in result.content
    ]
    return parts[0] if len(parts) == 1 else parts or result.structured_content


def _stored(action: Action) -> types.CallToolResult | MCPError | None:
    """The server's answer, for a retry that comes after the call has run."""
    result = action.result
    if isinstance(result, dict) and "content" in result:
        return types.CallToolResult.model_validate(result)
    if isinstance(result, dict) and result.keys() == {"error"}:
        return MCPError(**result["error"])
    return front.text(action.message, is_error=False) if action.state == "succeeded" else None


class GatedCalls:
    def __init__(
        self, gate: Gate | Client, task: Task, upstreams: list[Upstream], *, trusts_annotations: bool, hint: str
    ) -> None:
        self._gate, self._task, self._upstreams = gate, task, upstreams
        self._trusts, self._hint = trusts_annotations, hint
        #: The calls that this process was asked for and that still wait.
        self._followed: dict[str, tuple[Action, Attended]] = {}

    async def _find(self, name: str) -> tuple[Upstream, types.Tool]:
        for upstream in self._upstreams:
            fits = name.startswith(upstream.prefix)
            if fits and (tool := (await upstream.refresh()).get(name.removeprefix(upstream.prefix))):
                return upstream, tool
        raise MCPError(types.INVALID_PARAMS, f"Unknown tool: {name}")

    async def begin(self, io: IO, context: Context, name: str, args: dict[str, Any]) -> Progress:
        async def progress(progress: float, total: float | None, message: str | None) -> None:
            if io.hands_over:
                await context.session.report_progress(progress, total, message)

        return await self._perform(io, name, args, None, progress)

    async def go_on(self, io: IO, action_id: str) -> Progress:
        action = await io.store(self._gate.action, action_id)
        if (action.tenant, action.task_id) != (self._task.tenant, self._task.id):
            raise not_found("action", action_id)
        return await self._perform(io, action.tool, {}, action.id, None)

    async def _perform(
        self, io: IO, name: str, args: dict[str, Any], action_id: str | None, progress: ProgressFnT | None
    ) -> Progress:
        upstream, tool = await self._find(name)
        client = await upstream.client()

        async def read(asked: Reading) -> Reading:
            other, reader = await self._find(asked.tool or "")
            result = await (await other.client()).call_tool(reader.name, asked.args, _READ_WITHIN)
            return replace(asked, value=_words(result), status="refused" if result.is_error else "read")

        async def invoke(approved: dict[str, Any]) -> Ran:
            try:
                result = await client.call_tool(tool.name, approved, progress_callback=progress)
            except MCPError as error:
                if is_silence(error):
                    raise
                if error.code == types.INTERNAL_ERROR:
                    return Ran(error, Outcome("unknown", detail=error.message))
                return Ran(error, Outcome("error", {"error": error.error.model_dump(mode="json")}, error.message))
            stored = result.model_dump(mode="json", by_alias=True, exclude_none=True)
            if result.is_error:
                said = str(_words(result))
                return Ran(result, Outcome("unknown" if _CRASHED.fullmatch(said) else "error", stored, said))
            return Ran(result, Outcome("applied", stored))

        harmless = self._trusts and tool.annotations is not None and tool.annotations.read_only_hint is True
        declared = Declaration(
            tool.input_schema, tool.description or "", ["read"] * harmless, looks=True, place=upstream.source.place
        )
        action, ran = await host.perform(
            io, Step(self._task, name, args, declared, read=read, action_id=action_id), invoke
        )
        return action, ran.value if ran else _stored(action)

    async def wait(self, io: Attended, action: Action, seconds: float | None) -> Action:
        """A long poll of a server ends only if it is cancelled. That is safe, since this wait runs no tool."""
        waiting = asyncio.create_task(host.await_turn(io, action, seconds))
        stopped = asyncio.create_task(io.stopped.wait())
        try:
            await asyncio.wait([waiting, stopped], return_when=asyncio.FIRST_COMPLETED)
            return waiting.result() if waiting.done() else action
        finally:
            waiting.cancel()
            stopped.cancel()

    def pending(self, action: Action) -> str:
        if action.id not in self._followed:
            self._followed[action.id] = action, Attended(hands_over=False)
            front.detach(self._follow(*self._followed[action.id]))
        return self._hint if action.state == "awaiting_approval" and not action.url else ""

    async def _follow(self, first: Action, io: Attended) -> None:
        """Run it when it is approved, though the model may not ask again. Its result waits for the retry."""
        action = first
        while host.is_waiting(action) and io.patience:
            try:
                action = await self.wait(io, action, None)
                if io.patience and host.is_waiting(action):
                    action, _ = await self.go_on(io, action.id)
            except SignoffError as error:
                log.warning("%s is put off: %s", action.id, error)
                await io.signal().wait(5)
            except MCPError:  # The tool has gone.
                break
        del self._followed[first.id]

    async def tools_changed(self) -> None:
        """Declare again the tools of what waits, which voids the plans that were made for another schema."""
        for action, _ in list(self._followed.values()):
            await asyncio.gather(self.go_on(Attended(hands_over=False), action.id), return_exceptions=True)

    def stop_following(self) -> None:
        for _, io in self._followed.values():
            io.leave()
