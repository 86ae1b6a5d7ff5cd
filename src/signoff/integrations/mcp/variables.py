"""The `${...}` forms of Claude Code, Cursor, VS Code and Cline. Each is filled in, or refused by name."""

import os
import re
from pathlib import Path
from typing import Any

from signoff.integrations.mcp.source import Unusable

_ANY = re.compile(r"\$\{([^}]{0,1000})\}")
_OF_PROJECT = ("workspaceFolder", "workspaceRoot", "cwd", "CLAUDE_PROJECT_DIR")
_PROJECTS_NAME = ("workspaceFolderBasename", "workspaceRootFolderName")
_OF_EDITOR = re.compile(
    r"file|file(WorkspaceFolder|Basename|Dirname|Extname)\w*|relativeFile\w*|(line|column)Number|selectedText"
    r"|execPath|execInstallFolder|defaultBuildTask"
)


def names_in(value: Any) -> list[str]:
    if isinstance(value, dict | list):
        parts = [*value, *value.values()] if isinstance(value, dict) else value
        return [name for each in parts for name in names_in(each)]
    return _ANY.findall(value) if isinstance(value, str) else []


def filled(value: Any, project: Path | None) -> Any:
    """What a variable holds is not searched for more variables."""
    if isinstance(value, dict):
        return {filled(key, project): filled(each, project) for key, each in value.items()}
    if isinstance(value, list):
        return [filled(each, project) for each in value]
    return _ANY.sub(lambda found: _value(found[1], project), value) if isinstance(value, str) else value


def _value(text: str, project: Path | None) -> str:
    kind, _, rest = text.partition(":")
    if "${" in text:
        raise Unusable(f"${{{kind}...}} has another variable inside it. Write one at a time.")
    if text in ("pathSeparator", "/"):
        return os.sep
    if text == "userHome":
        return str(Path.home())
    if kind in (*_OF_PROJECT, *_PROJECTS_NAME) and not (kind.isupper() and (kind in os.environ or not project)):
        if not project:
            raise Unusable(f"${{{text}}} needs a project. Name its folder with --project.")
        if rest and not kind.isupper() and rest != project.name:
            raise Unusable(f"${{{text}}} is another folder than {project}. Write its path.")
        return project.name if kind in _PROJECTS_NAME else str(project)
    if kind == "input" and rest:
        name = "SIGNOFF_INPUT_" + re.sub(r"\W", "_", rest).upper()
        if name not in os.environ:
            raise Unusable(f"VS Code would ask for ${{{text}}}. Set {name}, or use `signoff connect vscode`.")
        return os.environ[name]
    found = re.fullmatch(r"(?:env:(?!-))? *([\w.()-]+) *(?::-(.*))?", text, re.DOTALL)
    if not found or _OF_EDITOR.fullmatch(text):
        raise Unusable(f"Only the host can fill in ${{{text}}}. Write its value, or use `signoff connect`.")
    if (given := os.environ.get(found[1], found[2])) is None:
        raise Unusable(f"The environment variable {found[1]} is not set.")
    return given
