"""Puts `signoff mcp` in front of one server in a host's settings, and takes it away again.

The entry keeps its name and its other keys. So the host fills in variables, names the tools and restricts them as
before. The entry also keeps all that is needed to undo the change.
"""

import json
import re
import sys
from collections.abc import Collection, Mapping
from typing import Any

import pydantic

from signoff.integrations.json_text import JsonText
from signoff.integrations.mcp import carried
from signoff.integrations.mcp.entry import NOTES, check_that_gate_can_serve, flat, is_comment
from signoff.integrations.mcp.server_file import Server, ServerFile
from signoff.integrations.mcp.source import OAuth, Unusable

#: With -E and -P, neither the server's PYTHONPATH nor its folder changes what Signoff imports.
START = ["-E", "-P", "-m", "signoff", "mcp"]
#: The host applies these whatever the transport is.
_HOSTS_OWN = NOTES | {"disabled", "enabled", "timeout", "autoApprove", "alwaysAllow", "alwaysLoad", "disabledTools"}
_SIGNOFF_MCP = re.compile(r"""(^|[\s/\\"'])signoff(\.exe|\[\S*\])?["']? +mcp\b""", re.IGNORECASE)


class ServerEntry:
    def __init__(self, text: JsonText) -> None:
        self.json = text
        self._at = ["transport"] if isinstance(text.loose_value.get("transport"), dict) else []

    @classmethod
    def of(cls, file: ServerFile, server: Server) -> "ServerEntry":
        return cls(file.json.part(server.place))

    @property
    def _keys(self) -> dict[str, Any]:
        value: dict[str, Any] = self.json.loose_value
        return dict(value["transport"]) if self._at else value

    @property
    def words(self) -> list[str] | None:
        """Signoff's part of the arguments, if `connect` wrote the entry."""
        if not isinstance(args := self._keys.get("args"), list) or args[: len(START)] != START:
            return None
        ours = [str(each) for each in args[: args.index("--") if "--" in args else None]]
        return ours if "--host" in ours else None

    @property
    def is_gated_by_hand(self) -> bool:
        keys = self._keys
        line = " ".join(map(str, [keys.get("command"), *(keys["args"] if isinstance(keys.get("args"), list) else ())]))
        return bool(_SIGNOFF_MCP.search(line)) or "SIGNOFF_MCP_TOKEN" in str(keys.get("headers"))

    def empty_parts(self) -> list[str]:
        """The user's own empty parts, which `remove` must leave."""
        return [key for key in ("args", "env", "headers") if self._keys.get(key) in ([], {})]

    def check(self, host: str | None) -> None:
        """That the server will work behind the gate as it does now."""
        keys = flat(self.json.loose_value)
        check_that_gate_can_serve(keys, host)
        if key := self.json.repeated_key():
            raise Unusable(f"`{key}` is given twice.")
        for key, kind in {"command": str, "args": list, "url": str, "env": dict, "headers": dict}.items():
            if key in keys and not isinstance(keys[key], kind):
                raise Unusable(f"`{key}` must be {({str: 'text', list: 'a list', dict: 'an object'})[kind]}.")
        if bool(keys.get("command")) == bool(keys.get("url")):
            raise Unusable("It needs either `command` or `url`.")
        if isinstance(keys.get("dev"), dict) and keys["dev"].get("debug"):
            raise Unusable("`dev.debug`: The debugger would attach to Signoff, not to the server.")
        if keys.get("remoteConfigured"):
            raise Unusable("`remoteConfigured`: Your organisation writes this entry, and would write it again.")
        if keys.get("url"):
            self._check_remote(keys, host)

    def _check_remote(self, keys: dict[str, Any], host: str | None) -> None:
        if host == "claude-desktop" or (host == "claude" and "type" not in keys):
            raise Unusable(f"The host skips an entry with a `url`{' and no `type`' * (host == 'claude')}.")
        for key, value in keys.items():
            is_known = key in (*carried.TEXTS, *carried.OBJECTS, "headers", "env", *_HOSTS_OWN) or is_comment(key)
            if not is_known and (key, value) != ("args", []):
                raise Unusable(f"`{key}` may apply to the connection, which Signoff would make in the host's place.")
        for key in self._objects(host):
            try:
                OAuth.model_validate(keys[key])
            except pydantic.ValidationError as error:
                where = ".".join(map(str, (key, *error.errors()[0]["loc"])))
                raise Unusable(f"Signoff cannot sign in with `{where}`.") from None

    def _objects(self, host: str | None) -> list[str]:
        """Under `oauth`, Cline keeps its own tokens. They stay where they are."""
        return [key for key in carried.OBJECTS if key in self._keys and host != "cline"]

    def add(self, words: list[str], host: str | None) -> None:
        keys = self._keys
        if keys.get("command"):
            words = [*words, "--", keys["command"]]
        else:
            self._carry(keys, host)
        self._set("command", sys.executable)
        if "args" not in keys:
            self.json.append(self._at, [], "args")
        self.json.prepend([*self._at, "args"], words)

    def _carry(self, keys: dict[str, Any], host: str | None) -> None:
        at, env = self._at, [*self._at, "env"]
        moved = {carried.variable(key): keys[key] for key in carried.TEXTS if key in keys}
        for key in self._objects(host):
            moved[carried.variable(key)] = self.json.text_at([*at, key])
            self.json.remove([*at, key])
        self.json.rename([*at, "url"], "command")
        for key in keys.keys() & carried.TYPES:
            self._set(key, "stdio")
        if "headers" in keys and "env" not in keys:
            self.json.rename([*at, "headers"], "env")
            for name in keys["headers"]:
                self.json.rename([*env, name], carried.HEADER + name)
        elif "headers" in keys:
            moved |= {carried.HEADER + name: value for name, value in keys["headers"].items()}
            self.json.remove([*at, "headers"])
        elif "env" not in keys:
            self.json.append(at, {}, "env")
        for name, value in moved.items():
            self.json.append(env, value, name)

    def change(self, options: Mapping[str, str | None]) -> None:
        """Options that are not named stay. None takes one away."""
        before = self.words or []
        words = [
            part for word in before for part in (word.split("=", 1) if word.partition("=")[0] in options else [word])
        ]
        for name, value in options.items():
            at = words.index(name) if name in words else len(words)
            words[at : at + 2] = [] if value is None else [name, value]
        if words != before:
            self.json.remove_first([*self._at, "args"], len(before))
            self.json.prepend([*self._at, "args"], words)
        if self._keys.get("command") != sys.executable:
            self._set("command", sys.executable)

    def remove(self, empty_parts: Collection[str]) -> None:
        count, args = len(self.words or ()), self._keys["args"]
        if args[count + 1 :]:
            self._set("command", args[count + 1])
            count += 2
        else:
            self._bring_back(empty_parts)
        self.json.remove_first([*self._at, "args"], min(count, len(args)))
        self._drop_if_empty("args", empty_parts)

    def _bring_back(self, empty_parts: Collection[str]) -> None:
        at, env, keys = self._at, [*self._at, "env"], self._keys
        held = keys["env"] if isinstance(keys.get("env"), dict) else {}
        if "url" not in (entry := carried.entry_in(held)) or "command" not in keys:
            raise Unusable(f"It has no command after `--`, and no {carried.variable('url')}.")
        self.json.rename([*at, "command"], "url")
        for key in (key for key in carried.TYPES if key in keys and key not in entry):  # The host has added it.
            self.json.remove([*at, key])
        for key in reversed([key for key in (*carried.TEXTS, *carried.OBJECTS) if key in entry]):
            self.json.remove([*env, carried.variable(key)])
            if key not in self._keys:
                self.json.append(at, None, key)
            raw = held[carried.variable(key)]
            self.json.replace([*at, key], raw if key in carried.OBJECTS else json.dumps(raw, ensure_ascii=False))
        headers = entry.get("headers", {})
        if len(headers) == len(self._keys["env"]) and "env" not in empty_parts:
            for name in headers:
                self.json.rename([*env, carried.HEADER + name], name)
            self.json.rename(env, "headers")
            self._drop_if_empty("headers", empty_parts)
            return
        for name in headers:
            self.json.remove([*env, carried.HEADER + name])
        if headers or "headers" in empty_parts:
            self.json.append(at, headers, "headers")
        self._drop_if_empty("env", empty_parts)

    def _set(self, key: str, value: object) -> None:
        self.json.replace([*self._at, key], json.dumps(value, ensure_ascii=False))

    def _drop_if_empty(self, key: str, empty_parts: Collection[str]) -> None:
        """One with a comment in it is not empty."""
        if not (text := self.json.text_at([*self._at, key]))[1:-1].strip():
            if key not in empty_parts:
                self.json.remove([*self._at, key])
            elif key != "args":
                self.json.replace([*self._at, key], text[0] + text[-1])
