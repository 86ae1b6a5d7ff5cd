"""A host's settings file: whose it is, where its servers are listed, and what it says about them elsewhere."""

import json
import logging
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from signoff.integrations.json_text import JsonText
from signoff.integrations.mcp.entry import NOTES, Context, is_comment
from signoff.integrations.mcp.source import Unusable

log = logging.getLogger("signoff")

#: Claude Code's file also holds what it knows about each project.
LARGEST = 16 * 1024 * 1024
_LISTS = (("mcpServers",), ("servers",), ("mcp", "servers"), ("mcp.servers",), ("settings", "mcp", "servers"))
_BY_NAME = {
    ".mcp.json": "claude",
    ".claude.json": "claude",
    "claude_desktop_config.json": "claude-desktop",
    "cline_mcp_settings.json": "cline",
}
_BY_FOLDER = {".vscode": "vscode", ".cursor": "cursor"}
_FOLLOWED = {"inputs", "sandbox", "projects", "permissions", "disabledMcpServers", "disabledMcpjsonServers"}
_BY_TARGET = ("allowedMcpServers", "deniedMcpServers")
_MAY_RESTRICT = re.compile(r"mcp|server|tool|able|allow|den[iy]|block|clude|sandbox|restrict", re.IGNORECASE)
_SHAPE = 'It must be {"mcpServers": {"NAME": {"command": ..., "args": [...]}}}, in that letter case.'


@dataclass(frozen=True)
class Server:
    name: str
    place: tuple[str, ...]
    entry: dict[str, Any]
    #: In Claude Code's own file, the project that alone has it.
    project: Path | None = None


def claude_file() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home(), ".claude.json")


class Rules:
    """What settings outside a server's entry say about it."""

    def __init__(self, settings: list[dict[str, Any]], *, is_shared: bool) -> None:
        def listed(*path: str) -> list[Any] | None:
            found = [value for each in settings if (value := _at(each, path)) is not None]
            if not all(isinstance(each, list) for each in found):
                raise Unusable(f"`{'.'.join(path)}` must be a list.")
            return [item for each in found for item in each] if found else None

        self._off = [*(listed("disabledMcpServers") or ()), *(listed("mcp", "excluded") or ())]
        self._off += (listed("disabledMcpjsonServers") or ()) if is_shared else ()
        self._denied = [str(each) for each in listed("permissions", "deny") or ()]
        allowed, denied = map(listed, _BY_TARGET)
        #: A list that names servers by their command or URL, which the host no longer sees behind the gate.
        self._by_target = next(
            (key for key in _BY_TARGET if any(not _at(each, ["serverName"]) for each in listed(key) or ())), None
        )
        self._off += [_at(each, ["serverName"]) for each in denied or ()]
        self._only = listed("mcp", "allowed") if allowed is None else [_at(each, ["serverName"]) for each in allowed]

    def switches_off(self, server: Server) -> bool:
        if self._by_target:
            raise Unusable(f"`{self._by_target}` names servers by command or URL, which the gate would hide from it.")
        is_off = server.entry.get("disabled") is True or server.entry.get("enabled") is False
        return is_off or server.name in self._off or (self._only is not None and server.name not in self._only)

    def hidden_tools(self, name: str) -> list[str]:
        """Claude Code's deny rules, which would not match the tools' new names."""
        own = "mcp__" + re.sub(r"[^\w-]", "_", name, flags=re.ASCII)
        whole = ["*" for rule in self._denied if rule == own or (rule[-1:] == "*" and own.startswith(rule[:-1]))]
        return whole + [rule.removeprefix(f"{own}__") for rule in self._denied if rule.startswith(f"{own}__")]


class ServerFile:
    def __init__(self, path: Path, text: str, host: str | None = None) -> None:
        self.path = path.absolute()
        self.json, self.data = _parsed(text)
        self.host = _BY_NAME.get(path.name.lower()) or host or self._host()

    @classmethod
    def read(cls, path: Path) -> "ServerFile":
        return cls(path, _text(path))

    def servers(self) -> Iterator[Server]:
        """In all scopes."""
        projects = self.data.get("projects") if self.host == "claude" else None
        local = [("projects", each, "mcpServers") for each in projects] if isinstance(projects, dict) else []
        for place in (*_LISTS, *local):
            if (listed := _at(self.data, place)) is None:
                continue
            if not isinstance(listed, dict):
                raise Unusable(_SHAPE)
            for name, entry in listed.items():
                if isinstance(entry, dict):
                    yield Server(name, (*place, name), entry, Path(place[1]) if place[0] == "projects" else None)
                elif not is_comment(name):
                    raise Unusable(_SHAPE)

    def in_effect(self, project: Path | None) -> list[Server]:
        """A project's own server replaces the user's of the same name."""
        found: dict[str, Server] = {}
        for server in self.servers():
            if not server.project and server.name in found:
                raise Unusable(f"The server {server.name!r} is given twice.")
            if not server.project or server.project == project:
                found[server.name] = server
        if not found and all(_at(self.data, place) is None for place in (*_LISTS, ["projects"])):
            raise Unusable(_SHAPE)
        return list(found.values())

    def context(self, project: Path | None) -> Context:
        folder = self.path.parent.resolve()
        if project:
            project = project.resolve()
        elif self.path.name == ".mcp.json" or self.path.suffix == ".code-workspace":
            project = folder if self.data.get("folders", [{"path": "."}]) == [{"path": "."}] else None
        elif folder.name in _BY_FOLDER and folder.parent != Path.home().resolve():
            project = folder.parent
        elif self.host == "claude":
            here, known = Path.cwd(), self.data.get("projects") or ()
            project = next((each for each in (here, *here.parents) if each.as_posix() in known), here)
        return Context(self.host, project, folder)

    def rules(self, project: Path | None) -> Rules:
        settings = [self.data]
        if self.host == "claude":
            own = self.data if self.path.name != ".mcp.json" else _other(claude_file())
            folder = Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude")
            settings.append(_other(folder / "settings.json"))
            if project:
                settings.append(_at(own, ["projects", project.as_posix()]) or {})
                settings += [_other(project / ".claude" / name) for name in ("settings.json", "settings.local.json")]
        return Rules(settings, is_shared=self.path.name != ".claude.json")

    def check_other_keys(self) -> None:
        """In a file of all the host's settings, most keys are not about its servers."""
        if key := self.json.repeated_key():
            raise Unusable(f"The key {key!r} is given twice.")
        for key, off in (("chat.mcp.access", ("none", "registry")), ("chat.mcp.enabled", (False,))):
            if (self.data["settings"] if self._is_workspace() else self.data).get(key) in off:
                raise Unusable(f"`{key}` keeps VS Code from starting these servers.")
        is_general = self.path.name in ("settings.json", ".claude.json", "claude_desktop_config.json")
        if is_general or "projects" in self.data or self._is_workspace() or not any(self.servers()):
            return
        for key in self.data:
            if key in (*NOTES, *_FOLLOWED, *_BY_TARGET, *(each[0] for each in _LISTS)) or is_comment(key):
                continue
            if _MAY_RESTRICT.search(key):
                raise Unusable(f"Signoff does not know `{key}`, which may restrict the servers.")
            log.warning("%s: `%s` has no effect.", self.path, key)

    def _is_workspace(self) -> bool:
        return isinstance(self.data.get("settings"), dict) and "folders" in self.data

    def _host(self) -> str | None:
        if named := _BY_FOLDER.get(self.path.parent.name):
            return named
        if any(_at(self.data, place) is not None for place in _LISTS[1:]):
            return "vscode"
        return "claude" if "projects" in self.data else None


def _at(data: Any, place: Any) -> Any:
    for key in place:
        data = data.get(key) if isinstance(data, dict) else None
    return data


def _text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(LARGEST + 1)
        if len(data) > LARGEST:
            raise Unusable("It is larger than 16 MB.")
        return data.decode(json.detect_encoding(data))
    except OSError as error:
        raise Unusable(f"{error.strerror}.") from None
    except UnicodeDecodeError as error:
        raise Unusable(f"It is not UTF-8 text (byte {error.start + 1}).") from None


def _parsed(text: str) -> tuple[JsonText, dict[str, Any]]:
    try:
        data = (parsed := JsonText(text)).loose_value
    except json.JSONDecodeError as error:
        raise Unusable(f"It is not valid JSON at line {error.lineno}, column {error.colno} ({error.msg}).") from None
    except RecursionError:
        raise Unusable("It is nested too deeply.") from None
    if not isinstance(data, dict):
        raise Unusable(_SHAPE)
    return parsed, data


def _other(path: Path) -> dict[str, Any]:
    try:
        return _parsed(_text(path))[1] if path.exists() else {}
    except Unusable as error:
        raise Unusable(f"{path} may switch servers off, and cannot be read: {error.message}") from None
