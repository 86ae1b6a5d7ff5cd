"""A real SDK server that asks its host things, in either revision, and the proxy in this process."""

import asyncio
import socket
from contextlib import asynccontextmanager, nullcontext

import uvicorn
from mcp import MCPError, types
from mcp.server.lowlevel import Server
from mcp.shared.message import ServerMessageMetadata

from signoff.integrations.mcp.gated import GatedCalls
from signoff.integrations.mcp.proxy import Proxy

STATELESS = "2026-07-28"
NOTE = {"example/note": 1}
FORM = {"type": "object", "properties": {"memo": {"type": "string"}}}
WORDS = [types.SamplingMessage(role="user", content=types.TextContent(text="Thank them"))]
ROUNDS = [
    {
        "memo": types.ElicitRequest(params=types.ElicitRequestFormParams(message="Memo?", requested_schema=FORM)),
        "words": types.CreateMessageRequest(params=types.CreateMessageRequestParams(messages=WORDS, max_tokens=9)),
    },
    {"where": types.ListRootsRequest()},
]
ANSWERS = {"memo": types.ElicitResult, "words": types.CreateMessageResult, "where": types.ListRootsResult}


def plain(model):
    return model.model_dump(by_alias=True, mode="json", exclude_none=True)


class Curious:
    def __init__(self, *, handshake_only=False):
        self.handshake_only = handshake_only
        #: The arguments of each `tools/call`, and of each payment that was made.
        self.calls, self.paid = [], []
        self.answers, self.levels, self.root_changes = {}, [], 0
        self.server = server = Server(
            "curious", on_list_tools=self.tools, on_call_tool=self.call, on_read_resource=self.read
        )
        server.add_request_handler("resources/list", types.PaginatedRequestParams, self.resources)
        server.add_request_handler("logging/setLevel", types.SetLevelRequestParams, self.set_level)
        server.middleware.append(self.watch)

    async def watch(self, context, call_next):
        if context.method == "server/discover" and self.handshake_only:
            raise MCPError(types.METHOD_NOT_FOUND, "Method not found")
        self.root_changes += context.method == "notifications/roots/list_changed"
        return await call_next(context)

    async def set_level(self, _, asked):
        self.levels.append(asked.level)
        return types.EmptyResult()

    async def resources(self, *_):
        return types.ListResourcesResult(resources=[])

    async def tools(self, *_):
        schema = {"type": "object"}
        pay = types.Tool(name="pay", input_schema=schema, output_schema=schema | {"required": ["paid"]}, _meta=NOTE)
        return types.ListToolsResult(tools=[pay, types.Tool(name="look", input_schema=schema)], _meta=NOTE)

    async def ask(self, context, asked):
        """Returns a reply with questions while some are open."""
        if context.protocol_version != STATELESS:
            for key, request in (each for round in ROUNDS for each in round.items()):
                related = ServerMessageMetadata(related_request_id=context.request_id)
                self.answers[key] = plain(await context.session.send_request(request, ANSWERS[key], None, related))
            return None
        self.answers |= {key: plain(each) for key, each in (asked.input_responses or {}).items()}
        if (done := int(asked.request_state or 0)) < len(ROUNDS):
            return types.InputRequiredResult(input_requests=ROUNDS[done], request_state=str(done + 1))
        return None

    async def read(self, context, asked):
        if questions := await self.ask(context, asked):
            return questions
        seen = str([sorted(self.answers.items()), context.meta.get("example/trace")])
        return types.ReadResourceResult(contents=[types.TextResourceContents(uri=asked.uri, text=seen, _meta=NOTE)])

    async def call(self, context, asked):
        session, args = context.session, asked.arguments or {}
        self.calls.append(args)
        if args.get("asks") and (questions := await self.ask(context, asked)):
            return questions
        for level in ("debug", "error"):
            if context.protocol_version != STATELESS or level in session._allowed_log_levels:
                said = types.LoggingMessageNotificationParams(
                    level=level, data={"at": level}, logger="bank", _meta=NOTE
                )
                await session.send_notification(types.LoggingMessageNotification(params=said), context.request_id)
        await session.report_progress(1, 2, "half")
        self.paid += [args] * (asked.name == "pay")
        seen = {
            "paid": args,
            "answers": dict(self.answers),
            "trace": (context.meta or {}).get("example/trace"),
            "able": sorted(plain(session.client_capabilities)),
            "host": session.client_params.client_info.name,
        }
        content = [types.TextContent(text="done", _meta=NOTE)]
        return types.CallToolResult(content=content, structured_content=seen, _meta=NOTE | args.get("meta", {}))


@asynccontextmanager
async def on_loopback(app_at):
    """Serves the app that is made for its address."""
    with socket.create_server(("127.0.0.1", 0)) as bound:
        url = f"http://127.0.0.1:{bound.getsockname()[1]}"
        config = uvicorn.Config(app_at(url), log_config=None, ws="none", timeout_graceful_shutdown=1)
        server = uvicorn.Server(config)
        server.capture_signals = nullcontext
        serving = asyncio.create_task(server.serve([bound]))
        try:
            yield url
        finally:
            server.should_exit = True
            await serving


@asynccontextmanager
async def proxied(gate, *sources):
    proxy = Proxy(list(sources))
    async with proxy.connected():
        calls = GatedCalls(gate, gate.task("mcp", "alice"), proxy.upstreams, trusts_annotations=False, hint="")
        yield await proxy.server(calls, 0)
