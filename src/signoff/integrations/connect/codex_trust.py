"""Codex skips a hook unless `config.toml` holds a digest of it, under a key that names its position in its file."""

import hashlib
import json
import re
import tomllib
from contextlib import suppress
from typing import Any

import tomlkit

from signoff.integrations.connect.hook_entries import HookEntries, Position
from signoff.integrations.connect.hosts import CODEX
from signoff.integrations.connect.settings_file import SettingsFile


class CodexTrust:
    """Make it before the entries are changed."""

    def __init__(self, entries: HookEntries) -> None:
        self.file, self._entries = SettingsFile(CODEX.folder() / "config.toml"), entries
        self._others, self._ours = self._keys_of_others(), [self._key(each) for each in entries.ours()]
        try:
            self._config = tomllib.loads(self.file.text)
        except tomllib.TOMLDecodeError as error:
            raise self.file.refusal(f"it is not valid TOML: {error}") from None
        self._state = self._table(self._table(self._config, "hooks"), "state")

    def check_that_host_runs_them(self) -> None:
        for name in ("hooks", "codex_hooks"):
            if self._table(self._config, "features").get(name) is False:
                raise self.file.refusal(
                    f"`features.{name}` keeps Codex from running the hook. Remove that setting first"
                )

    def text(self, *, was_there: bool) -> str | None:
        """Signoff's entries are trusted. Each other entry keeps the state that it had, also if it has moved."""
        state = {key: value for key, value in self._state.items() if key not in (*self._others, *self._ours)}
        moves = zip(self._others, self._keys_of_others(), strict=True)
        state |= {new: self._state[old] for old, new in moves if old in self._state}
        state |= {self._key(at): {"trusted_hash": _digest(at[0], entry)} for at, entry in self._entries.ours().items()}
        text = self._with(state) if state != self._state else self.file.text
        return text if text or was_there or self.file.path.is_symlink() else None

    def _with(self, state: dict[str, Any]) -> str:
        newline = "\r\n" if "\r\n" in self.file.text else "\n"

        def block(key: str, value: Any) -> str:
            return tomlkit.dumps({"hooks": {"state": {key: value}}}).replace("\n", newline)

        text, new = self.file.text, {key: value for key, value in state.items() if self._state.get(key) != value}
        for key in (key for key in self._state if key in new or key not in state):
            own = block(key, self._state[key])
            if newline + own in text or text.startswith(own):
                text = text.replace(newline + own, "") if newline + own in text else text.removeprefix(own)
            else:  # Someone has laid it out in another way.
                document: Any = tomlkit.parse(text)
                del document["hooks"]["state"][key]
                text = tomlkit.dumps(document)
        for key, value in new.items():
            text += newline * bool(text) + block(key, value)
        with suppress(tomllib.TOMLDecodeError):
            if _with_state(tomllib.loads(text)) == _with_state(self._config, state):
                return text
        raise self.file.refusal("`hooks` is laid out so that nothing can be added to it. Write it as [hooks] tables")

    def _table(self, parent: dict[str, Any], name: str) -> dict[str, Any]:
        if not isinstance(table := parent.get(name, {}), dict):
            raise self.file.refusal(f"`{name}` must be a table")
        return table

    def _keys_of_others(self) -> list[str]:
        return [self._key(at) for at, entry in self._entries.all() if not self._entries.is_ours(entry)]

    def _key(self, position: Position) -> str:
        event, group, index = position
        return f"{self._entries.file.path}:{_snake_case(event)}:{group}:{index}"


def _with_state(config: dict[str, Any], state: dict[str, Any] | None = None) -> dict[str, Any]:
    """So that two configurations compare equal whether or not an empty table is written out."""
    hooks = {"state": {}} | config.get("hooks", {})
    return config | {"hooks": hooks if state is None else hooks | {"state": state}}


def _snake_case(event: str) -> str:
    return re.sub(r"(?<=.)(?=[A-Z])", "_", event).lower()


def _digest(event: str, entry: dict[str, Any]) -> str:
    identity = {"event_name": _snake_case(event), "hooks": [entry | {"async": False}]}
    text = json.dumps(identity, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return f"sha256:{hashlib.sha256(text.encode()).hexdigest()}"
