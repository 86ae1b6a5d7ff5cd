"""The gate's own tools over MCP, at /mcp, for agents' tokens. The MCP SDK is loaded by the first request."""

import json
from dataclasses import replace
from functools import cached_property
from typing import Any

from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from starlette.datastructures import Headers
from starlette.types import Receive, Scope, Send

from signoff.engine.queries import installation, read_access, snapshots, task_state
from signoff.integrations import host_sequence
from signoff.integrations.mcp import front
from signoff.integrations.mcp.visits import Context
from signoff.model import sequence_tool, sequences
from signoff.model.bounds import not_found
from signoff.model.calls import Call, TaskRef
from signoff.model.hosting import Declaration, Hosting, StepTools
from signoff.runtime.io import IO
from signoff.sdk.embedded import Embedded
from signoff.server.guards import BODY_BYTES
from signoff.server.site import Site
from signoff.views.action import Action
from signoff.views.administration import Token
from signoff.views.caller import Caller


def _progress(action: Action) -> front.Progress:
    if action.steps:
        return front.of_sequence(replace(action, message=host_sequence.told(action)))
    if action.state != "succeeded":
        return action, None
    result = action.result
    answer = front.text(result if isinstance(result, str) else json.dumps(result, ensure_ascii=False), is_error=False)
    answer.structured_content = result if isinstance(result, dict) else None
    return action, answer


class _OwnCalls:
    def __init__(self, site: Site, token: Token, headers: Headers) -> None:
        self._core, self._caller = site.core, Caller.of(token)
        only = token.actors[0] if token.actors and len(token.actors) == 1 else None
        self._actor = headers.get("signoff-actor") or token.for_actor or only or f"agent:{token.name}"
        self._named_task = headers.get("signoff-task")

    @cached_property
    def _task_id(self) -> str:
        tenant, agent = self._caller.tenant, self._caller.name
        return self._named_task or task_state.own_id(self._core, tenant, self._actor, f"mcp:{agent}:")

    async def begin(self, io: IO, context: Context, name: str, args: dict[str, Any]) -> front.Progress:
        task = TaskRef(self._caller.tenant, await io.store(lambda: self._task_id), self._actor)
        backend = Embedded(self._core, self._caller)
        own = installation.describe(self._core).tools
        if name != sequence_tool.NAME or name in own:
            return _progress(await backend.call(io, task, name, args))
        named = sequences.tools_in(sequence_tool.calls_in(args))
        given = {each: Declaration() for each in named if each in own}
        steps = StepTools(given, skips_host_rules=True)
        turn = await backend.hosted_call(io, Call(task, name, args), Hosting(Declaration(), steps=steps))
        assert turn.action
        return _progress(turn.action)

    async def go_on(self, io: IO, action_id: str) -> front.Progress:
        loaded = await io.store(read_access.action, self._core, self._caller, action_id)
        if loaded.row.task_id != await io.store(lambda: self._task_id):
            raise not_found("action", action_id)
        return _progress(await snapshots.action(self._core, loaded)._wait(io, 0))

    async def wait(self, io: front.Attended, action: Action, seconds: float | None) -> Action:
        return await action._wait(io, seconds)

    def pending(self, action: Action) -> str:
        return ""

    def has_output_schema(self, name: str) -> bool:
        return False


async def serve(site: Site, token: Token, scope: Scope, receive: Receive, send: Send) -> None:
    """Nothing is kept between requests, so any server may take the next one."""

    async def list_tools(*_: object) -> types.ListToolsResult:
        tools = [
            types.Tool(
                name=each["name"], description=each["description"], input_schema={"type": "object"} | each["parameters"]
            )
            for each in site.gate.schemas()
            if token._may_use(each["name"])
        ]
        if tools and all(each.name != sequence_tool.NAME for each in tools):
            tools.append(front.SEQUENCE_TOOL)
        return types.ListToolsResult(tools=[*tools, front.WAIT_TOOL])

    calls = front.Front(_OwnCalls(site, token, Headers(scope=scope)))
    server = Server("signoff", on_list_tools=list_tools, on_call_tool=calls.call_tool)
    manager = StreamableHTTPSessionManager(server, stateless=True, max_request_body_size=BODY_BYTES)
    async with manager.run():
        await manager.handle_request(scope, receive, send)
