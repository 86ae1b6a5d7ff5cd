"""Where each coding agent keeps its hooks, and what an entry there looks like."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Host:
    name: str
    title: str
    #: The variable that moves the user's settings, and what lies between its value and their folder.
    variable: str
    below_variable: str
    user_file: str
    project_file: str
    #: The first comes before a tool call.
    events: tuple[str, ...]
    #: What changes in the host's own prompts.
    prompts: str
    #: What the user must know about the folders in which the host runs the hook.
    in_project: str = ""
    everywhere: str = ""
    #: The host skips a settings file that has these, and runs without its hooks.
    skips_comments: bool = False
    skips_bom: bool = False

    def folder(self) -> Path:
        if named := os.environ.get(self.variable):
            return Path(named, self.below_variable).resolve()
        return Path.home() / f".{self.name}"

    def settings(self, project: Path | None) -> Path:
        return project.resolve() / f".{self.name}" / self.project_file if project else self.folder() / self.user_file

    def entry(self, event: str, command: str, timeout: int) -> dict[str, Any]:
        """Before a call, every way in which the command can fail must block the call."""
        is_before = event == self.events[0]
        if self.name == "gemini":  # It blocks only if the command has also printed something.
            line = f"{command} || {{ echo 'Signoff gave no answer.' >&2; exit 2; }}" if is_before else command
            return {"name": "signoff", "type": "command", "command": line, "timeout": timeout * 1000}
        if is_before:
            return {"type": "command", "command": f"{command} || exit 2", "timeout": timeout, "onFailure": "block"}
        return {"type": "command", "command": command, "timeout": timeout}

    def switched_off(self, settings: dict[str, Any]) -> str | None:
        """The setting that keeps the hook from running, if there is one."""
        config = settings.get("hooksConfig") if isinstance(settings.get("hooksConfig"), dict) else None
        if self.name == "claude" and settings.get("disableAllHooks"):
            return "disableAllHooks"
        if self.name == "gemini" and config and config.get("enabled") is False:
            return "hooksConfig.enabled"
        if self.name == "gemini" and config and "signoff" in (config.get("disabled") or ()):
            return "hooksConfig.disabled"
        return None


CLAUDE = Host(
    "claude",
    "Claude Code",
    "CLAUDE_CONFIG_DIR",
    "",
    "settings.json",
    "settings.local.json",
    ("PreToolUse", "PostToolUse", "PostToolUseFailure", "UserPromptSubmit", "Stop", "SubagentStop", "SessionEnd"),
    "Claude Code no longer asks you about what Signoff lets through: commands that only read the project, changes to "
    "it that can be undone, and what you have approved. Its own deny and ask rules and its plan mode still apply.",
    skips_comments=True,
)
CODEX = Host(
    "codex",
    "Codex",
    "CODEX_HOME",
    "",
    "hooks.json",
    "hooks.json",
    ("PreToolUse", "PostToolUse", "UserPromptSubmit", "Stop"),
    "Codex's sandbox and its own prompts stay as they are, and come after Signoff. A command that must leave the "
    "sandbox is asked about twice.",
    in_project="Codex runs a project's hooks only once you have told it to trust the project.",
    skips_comments=True,
    skips_bom=True,
)
GEMINI = Host(
    "gemini",
    "Gemini CLI",
    "GEMINI_CLI_HOME",
    ".gemini",
    "settings.json",
    "settings.json",
    ("BeforeTool", "AfterTool", "BeforeAgent", "AfterAgent"),
    "Gemini CLI's own prompts stay as they are, and come after Signoff. To be asked by Signoff alone, start it with "
    "--approval-mode yolo.",
    everywhere="Gemini CLI runs no hooks in a folder that you have not told it to trust.",
)
HOSTS = {host.name: host for host in (CLAUDE, CODEX, GEMINI)}
