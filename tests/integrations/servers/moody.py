"""An MCP server of the newer generation that can be told to stall, fail, die or change its tools."""

import asyncio
import os
from pathlib import Path

from mcp import MCPError, types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server
from mcp.server.subscriptions import InMemorySubscriptionBus, ListenHandler, ToolsListChanged

bus, properties = InMemorySubscriptionBus(), {"how": {"type": "string"}}


async def list_tools(*_):
    schema, output = {"type": "object", "properties": properties}, {"type": "object", "required": ["done"]}
    return types.ListToolsResult(
        tools=[
            types.Tool(name="act", input_schema=schema, output_schema=output),
            types.Tool(name="change", input_schema={"type": "object"}),
        ]
    )


async def call_tool(_, call):
    if call.name == "change":
        properties["more"] = {"type": "string"}
        await bus.publish(ToolsListChanged())
        return types.CallToolResult(content=[])
    how = call.arguments["how"]
    with Path("ledger").open("a") as ledger:
        print(how, file=ledger)
    while how == "stall" and not Path("go-on").exists():
        await asyncio.sleep(0.02)
    if how == "die":
        os._exit(1)
    if how == "crash":
        raise TimeoutError
    if how == "refuse":
        raise MCPError(types.INVALID_PARAMS, "Not like this")
    if how == "list":
        return types.CallToolResult(content=[], structured_content=[7])
    seen = sorted(name for name in os.environ if name.startswith("SIGNOFF_"))
    content = [types.TextContent(text=f"did {how}")]
    return types.CallToolResult(content=content, structured_content={"done": seen}, is_error=how == "fail")


async def main():
    server = Server(
        "moody", on_list_tools=list_tools, on_call_tool=call_tool, on_subscriptions_listen=ListenHandler(bus)
    )
    async with stdio_server() as (read, write):
        await server.run(read, write, server.create_initialization_options())


asyncio.run(main())
