"""An MCP server whose one tool does nothing. `signoff connect` calls it through the gate."""

from mcp.server import MCPServer

server = MCPServer("trial", log_level="ERROR")


@server.tool()
def trial_of_connect(number: int) -> int:
    """Does nothing."""
    return number


if __name__ == "__main__":
    server.run()
