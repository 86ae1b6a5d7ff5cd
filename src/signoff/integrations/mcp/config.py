"""Where the servers behind the proxy are: a command, an address, or a host's settings file."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from signoff.integrations.mcp import carried, variables
from signoff.integrations.mcp.entry import Context, source_of
from signoff.integrations.mcp.server_file import ServerFile
from signoff.integrations.mcp.source import Source, Unusable
from signoff.model import canonical
from signoff.model.errors import SignoffError


def typed(words: Sequence[str], name: str | None, headers: Sequence[str]) -> Source:
    if not words[0].lower().startswith(("http://", "https://")):
        if headers:
            raise SignoffError("invalid_upstream", "--header is for a server that is given by its URL.")
        return Source(name=name or Path(words[0]).name, command=words[0], args=list(words[1:]), inherits=True)
    pairs = [header.partition(":") for header in headers]
    if len(words) > 1 or not all(colon for _, colon, _ in pairs):
        raise SignoffError("invalid_upstream", "Give the URL alone, and each header as --header 'Name: value'.")
    filled = {key.strip(): variables.filled(text.strip(), None) for key, _, text in pairs}
    return Source(name=name or "server", url=words[0], headers=filled)


def from_host(host: str, name: str) -> Source:
    """The remote server of an entry that `signoff connect` wrote. The host has filled in its variables."""
    entry = carried.entry_in(os.environ)
    if "url" not in entry:
        raise Unusable(f"{name}: Give the server's command, or set {carried.variable('url')}.")
    if left := variables.names_in(entry):
        raise Unusable(f"{name}: The host did not fill in ${{{left[0]}}}.")
    return source_of(name, entry, Context(host))


def read(path: Path, project: Path | None = None) -> list[Source]:
    """The servers that the file's host would start, in the project if one is named."""
    try:
        file = ServerFile.read(path)
        file.check_other_keys()
        found, context = [], file.context(project)
        rules = file.rules(context.project)
        for server in file.in_effect(context.project):
            if rules.switches_off(server):
                continue
            try:
                source = source_of(server.name, server.entry, context, hidden=rules.hidden_tools(server.name))
            except Unusable as error:
                raise Unusable(f"{server.name}{error.path}: {error.message}") from None
            found.append(source)
    except Unusable as error:
        raise Unusable(f"{path}: {error.message}") from None
    if not found:
        raise Unusable(f"{path}: It lists no server that is enabled.")
    return _labelled(found)


def _labelled(sources: list[Source]) -> list[Source]:
    """A label goes into the names of tools, where hosts allow only some characters."""
    plain = [re.sub(r"[^\w.-]+", "_", each.name, flags=re.ASCII) for each in sources]

    def label(name: str, short: str) -> str:
        if short == name or (name.isascii() and plain.count(short) == 1):
            return short
        return f"{short.strip('_') or 'server'}_{canonical.digest(name)[:6]}"

    return [
        each.model_copy(update={"alias": label(each.name, short)}) for each, short in zip(sources, plain, strict=True)
    ]
