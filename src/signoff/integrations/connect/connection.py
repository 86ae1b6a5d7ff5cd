"""The hook in one settings file of one host."""

import json
import shlex
import shutil
import subprocess
import sys
import uuid
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from signoff.integrations.connect.codex_trust import CodexTrust
from signoff.integrations.connect.hook_entries import HookEntries
from signoff.integrations.connect.hosts import CODEX, GEMINI, Host
from signoff.integrations.connect.settings_file import Record
from signoff.model.errors import SignoffError
from signoff.model.short_text import clip


class Connection:
    def __init__(self, host: Host, project: Path | None) -> None:
        self.host, self.project, self.path = host, project, host.settings(project)
        self._entries = HookEntries(host, self.path)
        self._trust = CodexTrust(self._entries) if host is CODEX else None
        #: For each settings file that has the hook: its host, its project, and what `disconnect` must leave in it.
        self._record = Record("connections.json")

    @property
    def exists(self) -> bool:
        return bool(self._entries.ours())

    def options(self) -> dict[str, str]:
        """Those of the hook that is there already."""
        text = self._entries.options().partition(" || ")[0]
        with suppress(ValueError):
            words = [
                part for word in shlex.split(text) for part in (word.split("=", 1) if word[:2] == "--" else [word])
            ]
            options = dict(zip(words[::2], words[1::2], strict=True))
            if "$" not in text and all(name.startswith("--") for name in options):
                return options
        run = f"signoff disconnect {self.host.name}"
        raise self._entries.file.refusal(
            f"it has a hook whose options cannot be taken over ({text.strip()}). Run `{run}`"
        )

    def command(self, options: Mapping[str, str]) -> str:
        """With -P, Python imports nothing from the agent's folder."""
        words = [sys.executable, "-P", "-m", "signoff", "hook", self.host.name]
        line = shlex.join([*words, *(word for option in sorted(options.items()) for word in option)])
        if "$" in line:
            raise SignoffError("invalid_arguments", f"A host would read the $ in this as a variable: {line}")
        return line

    def others(self) -> list["Connection"]:
        """The host's other settings files that have the hook."""
        projects = {None, *(each["project"] for each in self._record.files.values() if each["host"] == self.host.name)}
        found = []
        for project in sorted(projects, key=str):
            with suppress(SignoffError):
                found.append(Connection(self.host, Path(project) if project else None))
        return [each for each in found if each.exists and each.path != self.path]

    def check(self, options: Mapping[str, str]) -> None:
        """That the host would run this hook, and only once for each call."""
        self._entries.check_that_host_runs_them()
        if self._trust:
            self._trust.check_that_host_runs_them()
        for other in self.others():
            # Claude Code and Gemini CLI run equal commands once.
            if not (self.project and other.project) and (self.host is CODEX or other.options() != options):
                undo = f"signoff disconnect {self.host.name} {f'--project {other.project}' if other.project else ''}"
                raise SignoffError(
                    "already_connected",
                    f"{other.path} has the hook too, and two would refuse each other's calls. "
                    f"Run `{undo.strip()}` first.",
                )

    def try_out(self, command: str, timeout: int) -> tuple[str, str]:
        """Run the entry as the host would, on a call that no policy lets through. Gives its task and its answer."""
        session, before = f"connect-{uuid.uuid4().hex[:8]}", self.host.events[0]
        folder = str((self.project or Path.cwd()).resolve())
        event = {"hook_event_name": before, "session_id": session, "tool_use_id": session, "cwd": folder}
        event["tool_name"] = "run_shell_command" if self.host is GEMINI else "Bash"
        sent = json.dumps(event | {"tool_input": {"command": f"signoff disconnect {self.host.name}"}})
        line = [shutil.which("sh") or "sh", "-c", self.host.entry(before, command, timeout)["command"]]
        try:
            ran = subprocess.run(line, input=sent, capture_output=True, text=True, cwd=folder, timeout=timeout)
            answer = ran.stdout.strip() or ran.stderr.strip()
        except (OSError, subprocess.TimeoutExpired) as error:
            answer = str(error)
        return f"{self.host.name}:{session}", clip(answer, 1000)

    def add(self, command: str, timeout: int) -> list[Path]:
        """The files that have changed."""
        if not self.exists or str(self.path) not in self._record.files:
            empty, project = self._entries.empty_parts(), self.project and str(self.project.resolve())
            if self._trust and self._trust.file.exists and not self._trust.file.text:
                empty["config.toml"] = ""
            self._record.files[str(self.path)] = {"host": self.host.name, "project": project, "empty": empty}
        self._entries.add(command, timeout)
        return self._write(str(self._entries.json))

    def remove(self) -> list[Path]:
        empty = self._record.files.pop(str(self.path), {}).get("empty", {})
        changed = self._write(self._entries.remove(empty), had_config="config.toml" in empty) if self.exists else []
        if changed and self.project:
            with suppress(OSError):  # Only if nothing else is in it.
                self.path.parent.rmdir()
        return changed

    def _write(self, text: str | None, *, had_config: bool = False) -> list[Path]:
        """The trust comes first, so that Codex never finds the hook and skips it."""
        texts = [(self._trust.file, self._trust.text(was_there=had_config))] if self._trust else []
        texts.append((self._entries.file, text))
        changed = [file.path for file, new in texts if file.write(new)]
        self._record.save()
        return changed[::-1]
