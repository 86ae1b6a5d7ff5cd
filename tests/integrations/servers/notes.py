"""An MCP server for notes, kept as files. A note's text can make the call crash, before or after it is written."""

import json
from pathlib import Path

from mcp.server import MCPServer

server = MCPServer("notes")


@server.tool()
def write(name: str, text: str) -> dict[str, str]:
    if text != "crash before":
        Path(name).write_text(text)
    if text.startswith("crash"):
        raise TimeoutError
    return {"id": name}


@server.tool()
def status(name: str) -> str:
    """Answers with success whether or not the note is there."""
    if Path("voided").exists():
        return json.dumps({"state": "voided"})
    return json.dumps({"state": "saved", "text": Path(name).read_text()} if Path(name).exists() else {"state": "none"})


@server.tool()
def delete(id: str) -> str:
    Path(id).unlink()
    return "deleted"


server.run()
