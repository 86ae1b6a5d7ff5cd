"""The tools that a host has switched off for a connected server. It cannot keep them out of a sequence by itself."""

from contextlib import suppress
from itertools import pairwise
from pathlib import Path

from signoff.integrations.connect import mcp_hosts, servers
from signoff.integrations.connect.server_entry import ServerEntry
from signoff.integrations.mcp.server_file import ServerFile
from signoff.integrations.mcp.source import Unusable


def read(host: str, name: str) -> list[str]:
    """Patterns, as the host's files have them now. Entries of this name in other projects count too."""
    found: list[str] = []
    for path in {*mcp_hosts.files(host, None), *map(Path, servers.connected_files(host))}:
        with suppress(Unusable):  # The host cannot read it either.
            file = ServerFile.read(path)
            for server in file.servers():
                if ("--name", name) in pairwise(ServerEntry.of(file, server).words or ()):
                    lists = (server.entry.get(key) for key in ("disabledTools", "excludeTools"))
                    found += [str(tool) for each in lists if isinstance(each, list) for tool in each]
                    found += file.rules(file.context(server.project).project).hidden_tools(server.name)
    return found
