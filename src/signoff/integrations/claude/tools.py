"""Claude Code's own tools: how each is declared to the gate, and how its calls are read."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from signoff.integrations.claude import edits as claude_edits
from signoff.integrations.claude.outcomes import SHELLS
from signoff.integrations.coding.agent import ToolUse
from signoff.integrations.coding.host import declared
from signoff.integrations.coding.reader import Project, ProjectReader, named_files
from signoff.integrations.connect.hosts import CLAUDE
from signoff.model.findings import Findings

#: These keep the host's own notes, or start work whose calls each pass this hook. A policy can say otherwise.
_BOOKKEEPING = frozenset(
    """
    TodoWrite TaskCreate TaskUpdate TaskList TaskGet TaskOutput TaskStop BashOutput KillShell KillBash
    EnterPlanMode ExitPlanMode AskUserQuestion ToolSearch Skill ReportFindings StructuredOutput
    ListAgents ListMcpResourcesTool CronList CronDelete ScheduleWakeup Agent Task CronCreate
    """.split()  # noqa: SIM905
)
#: With one of these, such a tool does more: it makes a git worktree, works on another machine, or outlasts the session.
_NOT_ONLY_NOTES = ("isolation", "durable")
_DESCRIPTIONS = {"Bash": "Run a shell command."}
#: The tools whose effect depends on the folder that they start in. Their `description` is only a label.
_RUNNERS = SHELLS | {"Monitor", "Agent", "Task", "Workflow"}
_SETTINGS = ["timeout", "timeout_ms", "persistent", "run_in_background", "dangerouslyDisableSandbox"]

Args = Mapping[str, Any]


def _is_set(value: object) -> bool:
    """The host also takes a boolean that is written as text."""
    return value not in (None, False, "false", "")


def _shell(project: Project, name: str, args: Args) -> Findings:
    background = name == "Monitor" or _is_set(args.get("run_in_background"))
    unsandboxed = _is_set(args.get("dangerouslyDisableSandbox"))
    return project.shell(args.get("command"), background=background, unsandboxed=unsandboxed)


def _edit(project: Project, name: str, args: Args) -> Findings:
    change = claude_edits.change(name, str(project.folder), args)
    plans = (CLAUDE.folder() / "plans").resolve()
    is_plan = change.path.parent == plans and change.path.suffix == ".md"
    return (replace(project, root=plans) if is_plan else project).change(change)


def _read(project: Project, name: str, args: Args) -> Findings:
    where = str(args.get("file_path" if name == "Read" else "path") or ".").strip()
    if name == "Read":
        return project.read(where)
    pattern = str(args.get("pattern") or "")
    return project.list(where, pattern) if name == "Glob" else project.search(where, pattern, args.get("glob") or "")


#: For each tool that is read: the policy's name for its kind of reader, and the reader.
_READERS = {
    **dict.fromkeys(("Bash", "Monitor"), ("shell", _shell)),
    **dict.fromkeys(claude_edits.TOOLS, ("files", _edit)),
    **dict.fromkeys(("Read", "Glob", "Grep"), ("files", _read)),
    "WebFetch": ("http", lambda project, _, args: project.fetch(args.get("url"))),
}


def use_of(name: str, args: dict[str, Any], id: str, folder: str, project: Project) -> ToolUse:
    is_note = name in _BOOKKEEPING and not any(_is_set(args.get(each)) for each in _NOT_ONLY_NOTES)
    tool = declared(args, folder, only_notes=is_note, description=_DESCRIPTIONS.get(name, ""))
    if name in _RUNNERS:
        tool = replace(tool, folder=folder, labels=["description"], settings=_SETTINGS)
    elif name in claude_edits.TOOLS and not Path(str(args.get(claude_edits.TOOLS[name]))).is_absolute():
        tool = replace(tool, folder=folder)
    if name in _READERS and (name != "Monitor" or "command" in args):
        kind, read = _READERS[name]
        reader = ProjectReader(kind, project, lambda project, args: read(project, name, args))
    else:
        reader = None if is_note else named_files(project, name, args)  # type: ignore[assignment]
    preview = partial(claude_edits.preview, name, folder)
    return ToolUse(name, args, id, tool, project, reader, is_shell=name == "Bash", preview=preview)
