"""An MCP server on the high-level API of the official SDK."""

from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError

server = MCPServer("plain")


@server.tool()
def send(to: str) -> str:
    """Send a message."""
    raise ToolError("No such mailbox") if to == "nobody" else TimeoutError("The reply was lost")


server.run()
