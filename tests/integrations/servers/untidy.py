"""An MCP server on stdio with no SDK. At each start it reads from the JSON file that it is given how to behave."""

import json
import os
import sys
import time
from pathlib import Path

path = Path(sys.argv[1])
how = json.loads(path.read_text())
if how.get("exits"):
    sys.exit(1)
path.with_suffix(".pid").write_text(str(os.getpid()))
while json.loads(path.read_text()).get("hangs"):
    time.sleep(0.02)


def answer(method, params):
    """`lists` has each method's pages, by their cursors."""
    lists = how.get("lists", {})
    if method == "initialize":
        able = how.get("capabilities") or {each.split("/")[0]: {} for each in lists}
        info = {"protocolVersion": "2025-11-25", "capabilities": able, "serverInfo": {"name": "untidy", "version": "1"}}
        return how.get("handshake", info)
    if method == "server/discover" and "handshake" in how:
        sys.exit(1)
    if method == "tools/call":
        args = params.get("arguments") or {}
        if args.get("dies"):
            os._exit(1)
        return {"content": [{"type": "text", "text": "x" * args.get("size", 0) or json.dumps([params["name"], args])}]}
    if method == "prompts/get":
        return {"messages": [{"role": "user", "content": {"type": "text", "text": params["name"]}}]}
    return lists.get(method, {}).get(params.get("cursor", ""))


for line in sys.stdin:
    if "id" in (asked := json.loads(line)):
        result = answer(asked["method"], asked.get("params") or {})
        reply = {"result": result} if result else {"error": {"code": -32603, "message": "Out of order"}}
        reply = asked.get("params", {}).get("arguments", {}).get("reply", reply)
        sys.stdout.buffer.write(b'Working...\n\n\xff\n{"level": "info"}\n' * bool(how.get("noisy")))
        print(json.dumps({"jsonrpc": "2.0", "id": asked["id"]} | reply), flush=True)
