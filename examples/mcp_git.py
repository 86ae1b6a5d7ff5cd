"""Play an MCP host, with the git server behind `signoff mcp`. It needs `pip install mcp-server-git`."""

import asyncio
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from mcp import Client, StdioServerParameters

from signoff import Gate


async def main(folder):
    db, add = f"{folder}/signoff.db", {"repo_path": folder, "files": ["note.txt"]}
    subprocess.run(["git", "init", "--quiet", folder], check=True)
    Path(folder, "note.txt").write_text("Hello")
    words = ["-m", "signoff", "mcp", "--db", db, "--actor", "alice", "--wait", "0"]
    words += ["--", sys.executable, "-m", "mcp_server_git"]
    async with Client(StdioServerParameters(command=sys.executable, args=words, env=dict(os.environ))) as host:
        print((await host.call_tool("git_add", add)).content[0].text)

        with Gate(db) as gate:  # A person does this, in the inbox or with `signoff approve`.
            [request] = gate.inbox(by="alice")
            gate.approve(request.id, by="alice", plan_hash=request.plan_hash)

        print((await host.call_tool("signoff_wait", {"action_id": request.id})).content[0].text)


with tempfile.TemporaryDirectory() as folder:
    asyncio.run(main(folder))
