"""The real Claude Code, from the SDK's package, with a scripted model on loopback."""

import asyncio
import json
import os
import threading
from contextlib import contextmanager
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from unittest import mock

from claude_agent_sdk import ClaudeAgentOptions, ClaudeSDKClient


class _Model(BaseHTTPRequestHandler):
    """The Messages API. Each request that offers tools gets the script's next turn."""

    def do_POST(self):
        asked, server = json.loads(self.rfile.read(int(self.headers["content-length"]))), self.server
        calls = []
        if asked.get("tools") and "count_tokens" not in self.path:
            server.tools = asked["tools"]
            for message in asked["messages"]:
                for block in message["content"] if isinstance(message["content"], list) else ():
                    if block["type"] == "tool_result":
                        server.results[block["tool_use_id"]] = block
            calls = next(server.turns, [])
        usage = {"input_tokens": 1, "output_tokens": 1}
        message = {"type": "message", "id": f"msg_{server.calls}_{len(calls)}", "role": "assistant", "content": []}
        events = [("message_start", {"message": {**message, "model": asked["model"], "usage": usage}})]
        for index, call in enumerate(calls or [None]):
            block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": "Done"}
            if call:
                block = {"type": "tool_use", "id": f"toolu_{server.calls}", "name": call[0], "input": {}}
                delta = {"type": "input_json_delta", "partial_json": json.dumps(call[1])}
                server.calls += 1
            events += [
                ("content_block_start", {"index": index, "content_block": block}),
                ("content_block_delta", {"index": index, "delta": delta}),
                ("content_block_stop", {"index": index}),
            ]
        stop = {"delta": {"stop_reason": "tool_use" if calls else "end_turn"}, "usage": usage}
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        self.end_headers()
        for kind, body in [*events, ("message_delta", stop), ("message_stop", {})]:
            self.wfile.write(f"event: {kind}\ndata: {json.dumps({'type': kind, **body})}\n\n".encode())

    def log_message(self, *_):
        pass


@contextmanager
def scripted(turns, home, options):
    """`turns` gives lists of (tool, arguments). An empty list ends the model's turn."""
    own = {name: value for name, value in os.environ.items() if not name.startswith(("ANTHROPIC", "CLAUDE"))}
    with ThreadingHTTPServer(("127.0.0.1", 0), _Model) as model, mock.patch.dict(os.environ, own, clear=True):
        model.turns, model.results, model.calls = iter(turns), {}, 0
        threading.Thread(target=model.serve_forever, args=(0.02,), daemon=True).start()
        env = {
            "ANTHROPIC_BASE_URL": f"http://127.0.0.1:{model.server_port}",
            "ANTHROPIC_API_KEY": "none",
            "HOME": str(home),
            "CLAUDE_CODE_TMPDIR": str(home),
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        }
        try:
            yield model, replace(options, env=env | options.env, setting_sources=[], max_buffer_size=2**26)
        finally:
            model.shutdown()


def converse(turns, home, *, replies=1, **options):
    """What the model was told for each of its calls, in order. It goes on until the model has given `replies`."""

    async def talk(options):
        async with ClaudeSDKClient(options) as agent:
            await agent.query("Go")
            for _ in range(replies):
                async for _ in agent.receive_response():
                    pass

    with scripted(turns, home, ClaudeAgentOptions(**options)) as (model, given):
        asyncio.run(asyncio.wait_for(talk(given), 600))
    return [model.results.get(f"toolu_{number}") for number in range(model.calls)]
