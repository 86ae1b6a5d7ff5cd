"""How an entry that `signoff connect` wrote hands a remote server to the proxy.

Each of the server's keys is an environment variable. So the host fills in its variables as before, and no token gets
into a command line, which other users of the machine can read.
"""

import json
from collections.abc import Mapping
from typing import Any

from signoff.integrations.json_text import JsonText
from signoff.integrations.mcp.source import Unusable

TYPES = ("type", "transportType", "transport")
TEXTS = ("url", *TYPES)
OBJECTS = ("oauth", "auth")
HEADER = "SIGNOFF_MCP_HEADER_"


def variable(key: str) -> str:
    return f"SIGNOFF_MCP_{key.upper()}"


def entry_in(environment: Mapping[str, Any]) -> dict[str, Any]:
    entry = {key: environment[variable(key)] for key in (*TEXTS, *OBJECTS) if variable(key) in environment}
    for key in entry.keys() & OBJECTS:
        try:
            entry[key] = JsonText(str(entry[key])).loose_value
        except json.JSONDecodeError:
            raise Unusable(f"{variable(key)} must be a JSON object.") from None
    headers = {name.removeprefix(HEADER): value for name, value in environment.items() if name.startswith(HEADER)}
    return entry | ({"headers": headers} if headers else {})
