"""The MCP servers of one host, and the change that puts them behind the gate or takes them out."""

import json
import shlex
import sys
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import chain, pairwise
from pathlib import Path
from typing import Any

from signoff.integrations.connect import mcp_hosts
from signoff.integrations.connect.server_entry import START, ServerEntry
from signoff.integrations.connect.settings_file import Record, SettingsFile
from signoff.integrations.mcp.entry import Context
from signoff.integrations.mcp.server_file import Server, ServerFile
from signoff.integrations.mcp.source import Unusable
from signoff.model.errors import SignoffError

OPTIONS = ("--actor", "--db", "--home", "--key-file", "--policy", "--server", "--tenant", "--token", "--wait")
_RECORD = "connected-servers.json"


@dataclass(frozen=True)
class Change:
    path: Path
    server: Server
    #: The entry afterwards.
    entry: dict[str, Any]
    #: Signoff's part of its arguments.
    words: list[str] | None
    was_gated: bool
    context: Context
    is_off: bool = False
    #: Why it stays as it is, if it must.
    refusal: str | None = None

    @property
    def differs(self) -> bool:
        return self.entry != self.server.entry

    @property
    def key(self) -> tuple[Path, tuple[str, ...]]:
        return self.path, self.server.place

    @property
    def title(self) -> str:
        return self.server.name + (f" (in {self.server.project})" if self.server.project else "")


def connected_files(host: str) -> list[str]:
    return [path for path, about in Record(_RECORD).files.items() if about["host"] == host]


class Servers:
    """The files are read when it is made, and changed in memory until `write`."""

    def __init__(self, host: str, project: Path | None, named: Path | None) -> None:
        self.host, self.project, self._named = host, project and project.resolve(), named and named.absolute()
        self.paths = [self._named] if self._named else mcp_hosts.files(host, self.project)
        self._files: list[tuple[SettingsFile, ServerFile]] = []
        for file in map(SettingsFile, {each.resolve(): each for each in self.paths}.values()):
            # A file of all the editor's settings need not be valid if it lists no server.
            if file.exists and (file.path.name != "settings.json" or '"mcp' in file.text):
                try:
                    parsed = ServerFile(file.path, file.text, host)
                    list(parsed.servers())
                    if not parsed.json.is_editable:
                        raise Unusable("It is not JSON: put every key and every text in double quotes.")
                except Unusable as error:
                    raise file.refusal(error.message[0].lower() + error.message[1:]) from None
                self._files.append((file, parsed))
        #: For each file that has the gate: how to name it to `disconnect`, and the empty parts of its entries.
        self._record = Record(_RECORD)

    def options(self) -> dict[str, str]:
        """Those that all the entries behind the gate have in common."""
        given = [set(pairwise(words)) for _, _, entry in self._entries() if (words := entry.words)]
        return {name: value for name, value in set.intersection(*given) if name in OPTIONS} if given else {}

    def has_gate(self) -> bool:
        return any(entry.words for _, _, entry in self._entries())

    def elsewhere(self) -> list[str]:
        """The options with which `disconnect` finds the host's other files that have the gate."""
        known = self._record.files.items()
        others = (each for path, each in known if Path(path) not in self.paths and Path(path).exists())
        return sorted({each["options"] for each in others if each["host"] == self.host})

    def words(self, name: str, options: Mapping[str, str]) -> list[str]:
        if faulty := [each for each in (sys.executable, *options.values()) if "$" in each]:
            raise SignoffError("invalid_arguments", f"A host would read the $ in this as a variable: {faulty[0]}")
        plain = "".join(filter(str.isprintable, name.replace("$", "")))[:100].lstrip("-~ ").rstrip() or "server"
        return [*START, "--host", self.host, "--name", plain, *chain(*sorted(options.items()))]

    def add(
        self, options: Mapping[str, str], changed: Mapping[str, str | None], refused: Mapping[Any, str] | None = None
    ) -> list[Change]:
        """A new entry gets `options`. One that is behind the gate keeps its own, but for `changed`."""
        changes = []
        for file, server, entry in self._entries():
            context, was_gated = file.context(server.project or self.project), bool(entry.words)
            words, empty, is_off = self.words(server.name, options), entry.empty_parts(), False
            refusal = (refused or {}).get((file.path, server.place))
            try:
                is_off = file.rules(context.project).switches_off(server)
                if was_gated and not refusal:
                    entry.change(changed)
                elif not refusal and not (was_gated := entry.is_gated_by_hand):
                    entry.check(file.host)
                    entry.add(words, file.host)
                    self._about(file)["empty"][json.dumps(server.place)] = empty
            except Unusable as error:
                refusal = error.message
            after = self._put(file, server, entry)
            changes.append(Change(file.path, server, after, entry.words, was_gated, context, is_off, refusal))
        return changes

    def remove(self) -> list[Change]:
        changes = []
        for file, server, entry in self._entries():
            if entry.words:
                empty, refusal = self._about(file)["empty"].pop(json.dumps(server.place), ()), None
                try:
                    entry.remove(empty)
                except Unusable as error:
                    refusal = error.message
                after = self._put(file, server, entry)
                changes.append(Change(file.path, server, after, entry.words, True, file.context(None), refusal=refusal))
        return changes

    def write(self) -> None:
        for file, parsed in self._files:
            if parsed.json.loose_value != parsed.data:
                file.write(str(parsed.json))
            if not any(ServerEntry.of(parsed, each).words for each in parsed.servers()):
                self._record.files.pop(str(parsed.path), None)
        self._record.save()

    def _entries(self) -> Iterator[tuple[ServerFile, Server, ServerEntry]]:
        for _, file in self._files:
            for server in file.servers():
                if not self.project or file.path.name != ".claude.json" or server.project == self.project:
                    yield file, server, ServerEntry.of(file, server)

    def _put(self, file: ServerFile, server: Server, entry: ServerEntry) -> dict[str, Any]:
        if (after := entry.json.loose_value) != server.entry:
            file.json.replace(server.place, str(entry.json).strip())
        return dict(after)

    def _about(self, file: ServerFile) -> dict[str, Any]:
        named = ["--config", self._named] if self._named else ["--project", self.project] if self.project else []
        about = {"host": self.host, "options": shlex.join(map(str, named)), "empty": {}}
        return dict(self._record.files.setdefault(str(file.path), about))
