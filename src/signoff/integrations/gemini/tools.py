"""Gemini CLI's own tools: how each is declared to the gate, and how its calls are read."""

import os
import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from signoff.integrations.coding.agent import ToolUse
from signoff.integrations.coding.host import declared, not_understood
from signoff.integrations.coding.reader import Project, ProjectReader, named_files
from signoff.model.findings import Findings
from signoff.model.short_text import clip
from signoff.readers import file_contents
from signoff.readers.notes import FileChange, Notes
from signoff.readers.workspace import resolved

SHELL = "run_shell_command"
#: These keep the host's own notes, or start agents whose calls each pass this hook. A policy can say otherwise.
_BOOKKEEPING = re.compile(
    r"write_todos|update_topic|ask_user|(enter|exit)_plan_mode|activate_skill|complete_task|get_internal_docs"
    r"|tracker_[a-z_]+|list_background_processes|read_background_output|list_mcp_resources"
)
_OWN_AGENTS = ("generalist", "codebase_investigator", "cli_help")
_SETTINGS = ["is_background", "delay_ms", "wait_for_previous"]
#: Gemini CLI drops or decodes these in a path.
_REWRITTEN = re.compile(r"^[@~]|^file:|\0|\\|%[0-9A-Fa-f]{2}")
#: Gemini CLI takes such a start off a command, so `sh -c find . -delete` deletes. Plain quotes mean the same to both.
_WRAPPER = re.compile(r"[\s\ufeff]*(\S*/)?(ba|z)?sh[\s\ufeff]+-c[\s\ufeff]+", re.IGNORECASE)
_QUOTED = re.compile(r"""(?!.*sh\W+-c)('[^']*'|"[^"$`\\]*")\s*""", re.IGNORECASE | re.DOTALL)
_WILDCARD = re.compile(r"[*?\[{(]")

Args = Mapping[str, Any]


class _Unclear(Exception):
    """A name, and why it is not known which file it means."""


def _path(project: Project, name: object) -> Path:
    """Gemini CLI takes `..` out of a path before it follows links."""
    if not isinstance(name, str) or _REWRITTEN.search(name) or name != name.strip():
        raise _Unclear(str(name), "it is not certain which file Gemini CLI takes this for")
    return Path(os.path.normpath(project.folder / name))


def _shell(project: Project, args: Args) -> Findings:
    project = replace(project, folder=_path(project, args.get("dir_path") or "."))
    background, unsandboxed = bool(args.get("is_background")), bool(args.get("additional_permissions"))
    found = project.shell(command := args.get("command"), background=background, unsandboxed=unsandboxed)
    if (wrapper := _WRAPPER.match(str(command))) and not _QUOTED.fullmatch(rest := str(command)[wrapper.end() :]):
        inner = project.shell(rest, background=background, unsandboxed=unsandboxed)
        why = "Gemini CLI runs what follows in its own way"
        unclear = not_understood(project, f"Run {clip(str(command), 200)}", wrapper[0].strip(), why)
        return replace(unclear, forbidden=found.forbidden or inner.forbidden, danger=found.danger or inner.danger)
    return found


def _with_endings(new: str, old: str | None) -> str:
    return re.sub(r"\r?\n", "\r\n", new) if old and "\r\n" in old else new


def _write(project: Project, args: Args) -> Findings:
    path = resolved(_path(project, args.get("file_path")))
    content = _with_endings(str(args.get("content", "")), file_contents.text(file_contents.read(path)))
    return project.change(FileChange("write", path, content=content))


def _replace(project: Project, args: Args) -> Findings:
    name, old, new = args.get("file_path"), str(args.get("old_string", "")), str(args.get("new_string", ""))
    path = resolved(_path(project, name))
    if not path.exists():
        if old and not Path(str(name)).is_absolute():
            raise _Unclear(str(name), "there is no such file, so Gemini CLI would look for one of that name")
        return project.change(FileChange("write", path, content=None if old else new, replaces=(old, new)))
    raw = file_contents.text(file_contents.read(path))
    text, old, new = ((each or "").replace("\r\n", "\n") for each in (raw, old, new))
    count = text.count(old) if old else 0
    if (count == 1 or (count and args.get("allow_multiple"))) and count * len(new) <= file_contents.READ_BYTES:
        result = text.replace(old, new)
        result = result.removesuffix("\n") + "\n" * text.endswith("\n")
        return project.change(FileChange("write", path, content=_with_endings(result, raw), replaces=(old, new)))
    note = "The text to replace is not in the file exactly once, so Gemini CLI may change a similar passage."
    return project.change(FileChange("write", path, replaces=(old, new), note=note))


def _read_many(project: Project, args: Args) -> Findings:
    """A pattern counts as all that lies below its first part with a wildcard."""
    notes = Notes(project.workspace)
    for pattern in args.get("include") or ["."]:
        fixed = _WILDCARD.split(pattern)[0]
        if ".." in pattern[len(fixed) :]:
            raise _Unclear(pattern, "it is not certain which files Gemini CLI takes this for")
        notes.read(_path(project, fixed if fixed == pattern else os.path.dirname(fixed) or "."), recursive=True)  # noqa: PTH120
    return notes.findings("Read several files")


def _search(project: Project, args: Args) -> Findings:
    """Without ripgrep, Gemini CLI may search files that git ignores."""
    start = str(_path(project, args.get("dir_path") or "."))
    pattern = str(args.get("pattern") or "")
    pattern = re.escape(pattern) if args.get("fixed_strings") else pattern
    return project.search(start, pattern, args.get("include_pattern") or "*")


def _list(project: Project, args: Args) -> Findings:
    return project.list(str(_path(project, args.get("dir_path") or ".")), str(args.get("pattern") or "*"))


def _fetch(project: Project, args: Args) -> Findings:
    urls = [args["url"]] if args.get("url") else re.findall(r"\S*(?:://|\w\.\w)\S*", str(args.get("prompt")))
    if len(urls) != 1:
        raise _Unclear("prompt", "it does not name exactly one address")
    return project.fetch(urls[0])


#: For each tool that is read: the policy's name for its kind of reader, and the reader.
_READERS: dict[str, tuple[str, Callable[[Project, Args], Findings]]] = {
    SHELL: ("shell", _shell),
    "write_file": ("files", _write),
    "replace": ("files", _replace),
    "read_file": ("files", lambda project, args: project.read(str(_path(project, args.get("file_path"))))),
    "read_many_files": ("files", _read_many),
    "grep_search": ("files", _search),
    "glob": ("files", _list),
    "list_directory": ("files", _list),
    "web_fetch": ("http", _fetch),
}


def _findings(name: str, project: Project, args: Args, plans: Path | None) -> Findings:
    try:
        is_change = name in ("write_file", "replace")
        if plans and is_change and resolved(_path(project, args.get("file_path"))).parent == plans:
            project = replace(project, root=plans)
        return _READERS[name][1](project, args)
    except _Unclear as unclear:
        part, why = unclear.args
        decoded = unquote(part.replace("\0", ""))
        found = not_understood(project, f"Call {name}", part, why, [decoded, decoded.lstrip("@/")])
        if name == SHELL:  # Wherever it runs, it may be one of the gate's commands.
            return replace(found, forbidden=found.forbidden or project.shell(args.get("command")).forbidden)
        return found


def use_of(name: str, args: dict[str, Any], id: str, project: Project, plans: Path | None) -> ToolUse:
    """`plans` is the folder in which Gemini CLI keeps the session's plans."""
    is_own_agent = name == "invoke_agent" and args.get("agent_name") in _OWN_AGENTS
    only_notes = is_own_agent or bool(_BOOKKEEPING.fullmatch(name))
    tool = declared(args, project.folder, only_notes=only_notes)
    if name not in _READERS:
        return ToolUse(name, args, id, tool, project, None if only_notes else named_files(project, name, args))
    labels = {SHELL: ["description"], "replace": ["instruction"]}.get(name, [])
    tool = replace(tool, folder=str(project.folder), labels=labels, settings=_SETTINGS)
    reader = ProjectReader(_READERS[name][0], project, lambda project, args: _findings(name, project, args, plans))
    return ToolUse(name, args, id, tool, project, reader)
