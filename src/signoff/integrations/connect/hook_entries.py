"""Signoff's entries among the hooks in a host's settings file."""

import json
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from signoff.integrations.connect.hosts import Host
from signoff.integrations.connect.settings_file import SettingsFile
from signoff.integrations.json_text import JsonText, Place

#: The event, the group's index in it, and the entry's index in the group.
Position = tuple[str, int, int]


class HookEntries:
    def __init__(self, host: Host, path: Path) -> None:
        self.host, self.file = host, SettingsFile(path)
        self.json = JsonText(self.file.text)
        self._command = re.compile(rf"""(?:^|[\s/"'])signoff["']? +hook +{host.name}(?![\w-])""")
        try:
            settings = self.json.value
        except json.JSONDecodeError as error:
            why = f"it is not valid JSON at line {error.lineno}, column {error.colno} ({error.msg})"
            raise self.file.refusal(why) from None
        if not isinstance(settings, dict) or not isinstance(hooks := settings.get("hooks", {}), dict):
            raise self.file.refusal("the settings and their `hooks` must each be a JSON object")
        for event in host.events:
            if not isinstance(hooks.get(event, []), list):
                raise self.file.refusal(f"`hooks.{event}` must be a list")

    def check_that_host_runs_them(self) -> None:
        title = self.host.title
        if self.host.skips_comments and self.json.has_comments:
            raise self.file.refusal(f"it has comments, and {title} skips such a file, so the hook would not run")
        if self.host.skips_bom and self.file.has_bom:
            raise self.file.refusal(f"it starts with a byte-order mark, and {title} skips such a file")
        if setting := self.host.switched_off(self.json.value):
            raise self.file.refusal(f"`{setting}` keeps {title} from running the hook. Remove that setting first")

    def all(self) -> Iterator[tuple[Position, dict[str, Any]]]:
        for event, groups in self.json.value.get("hooks", {}).items():
            for group_index, group in enumerate(groups if isinstance(groups, list) else ()):
                entries = group.get("hooks") if isinstance(group, dict) else None
                for index, entry in enumerate(entries if isinstance(entries, list) else ()):
                    if isinstance(entry, dict):
                        yield (event, group_index, index), entry

    def is_ours(self, entry: Mapping[str, Any]) -> bool:
        return bool(self._command.search(str(entry.get("command"))))

    def ours(self) -> dict[Position, dict[str, Any]]:
        return {position: entry for position, entry in self.all() if self.is_ours(entry)}

    def options(self) -> str:
        """What follows `signoff hook HOST` in the entry that is there."""
        commands = [entry["command"] for entry in self.ours().values()]
        return self._command.split(commands[0], 1)[1] if commands else ""

    def empty_parts(self) -> dict[str, str]:
        """The user's own empty parts that `add` would fill, as `remove` must leave them."""
        settings = self.json.value
        hooks = settings.get("hooks")
        places = [["hooks"]] if hooks == {} else [["hooks", event] for event in hooks or () if hooks[event] == []]
        whole = {"": self.file.text} if self.file.exists and not settings else {}
        return whole | {"/".join(place): self.json.text_at(place) for place in places}

    def add(self, command: str, timeout: int) -> None:
        """An entry that is right already stays where it is."""
        for event in self.host.events:
            group = {"hooks": [self.host.entry(event, command, timeout)]}
            settings, mine = self.json.value, [each for each in self.ours() if each[0] == event]
            if len(mine) == 1 and settings["hooks"][event][mine[0][1]] == group:
                continue
            for position in reversed(mine):
                self._remove(position)
            if "hooks" not in settings:
                self.json.append((), {event: [group]}, "hooks")
            elif event not in settings["hooks"]:
                self.json.append(["hooks"], [group], event)
            else:
                self.json.append(["hooks", event], group)

    def remove(self, empty_parts: Mapping[str, str]) -> str | None:
        """The text that is left, or None if Signoff made the file and nothing else is in it."""
        positions = list(self.ours())
        for position in reversed(positions):
            self._remove(position)
        for place in [*(["hooks", event] for event in dict.fromkeys(each[0] for each in positions)), ["hooks"]]:
            if self._is_empty(place) and (text := empty_parts.get("/".join(place))):
                self.json.replace(place, text)
            elif self._is_empty(place):
                self.json.remove(place)
        if self._is_empty(()) and not self.json.has_comments:
            return empty_parts.get("", "{}\n" if self.file.path.is_symlink() else None)
        if not self.json.value and _comments_of(empty_parts.get("", "")) == _comments_of(str(self.json)):
            return empty_parts[""]
        return str(self.json)

    def _remove(self, position: Position) -> None:
        event, group, index = position
        self.json.remove(["hooks", event, group, "hooks", index])
        if self._is_empty(["hooks", event, group, "hooks"]):
            self.json.remove(["hooks", event, group])

    def _is_empty(self, place: Place) -> bool:
        """One with a comment in it is not."""
        return not self.json.text_at(place)[1:-1].strip()


def _comments_of(empty_object: str) -> str:
    return re.sub(r"[\s{}]", "", empty_object)
