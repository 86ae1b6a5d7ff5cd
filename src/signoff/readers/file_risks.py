"""Which changes of files need a person although they could be copied, and which are among the worst."""

import os
import stat
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from signoff.readers.parts import FileChange
from signoff.readers.workspace import Workspace, is_listed, slashed
from signoff.runtime.file_states import look, walk
from signoff.runtime.undo_copies import MOST_FILES

OUTSIDE = "outside the workspace"
#: The most paths that are checked for one call.
_MOST_PATHS = 2 * MOST_FILES


@dataclass
class Risks:
    #: Why a change asks, as words that follow its path. They may be empty.
    reasons: dict[FileChange, str] = field(default_factory=dict)
    #: What the path is, for each of the worst changes: "your home folder".
    vital: dict[FileChange, str] = field(default_factory=dict)
    #: Those of them that would take long to count, and would never stay the same.
    uncounted: set[FileChange] = field(default_factory=set)
    forbidden: str | None = None


def is_folder(path: Path) -> bool:
    return bool((seen := look(str(path))) and stat.S_ISDIR(seen.st_mode))


def assess(workspace: Workspace, changes: Sequence[FileChange]) -> Risks:
    risks, reached = Risks(), _reached(workspace, changes)
    around_the_gate = {parent: each for each in workspace.protected if look(str(each)) for parent in each.parents}
    for change in dict.fromkeys(changes):
        path = change.path
        if what := _vital(workspace, change):
            risks.uncounted.add(change)
        if what := what or _of_the_workspace(workspace.root, change):
            risks.vital[change] = what
        elif path in around_the_gate and change.recursive:
            risks.forbidden = f"It touches {around_the_gate[path]}, which belongs to the gate."
        if change.kind == "place" and change.source:
            for each in workspace.protected:
                if path in each.parents and look(str(change.source / each.relative_to(path))):
                    risks.forbidden = f"It touches {each}, which belongs to the gate."
        if what or path == workspace.root:
            risks.reasons[change] = what or "the workspace itself"
        elif not workspace.holds(path):
            risks.reasons[change] = OUTSIDE if workspace.root else ""
        elif (why := _why(workspace, change, reached.get(change))) is not None:
            risks.reasons[change] = why
    return risks


def _reached(workspace: Workspace, changes: Sequence[FileChange]) -> dict[FileChange, list[str]]:
    """Every path that each change reaches. Where there are too many, nothing is returned."""
    reached: dict[FileChange, list[str]] = {}
    room = _MOST_PATHS
    # A folder that is moved takes along what the call has put in it, in a loop also what comes later in the text.
    places = [change for change in changes if change.source and workspace.holds(change.path)]
    for change in (*dict.fromkeys(changes), *places, *places):
        if workspace.holds(change.path):
            old = reached.get(change, [])
            reached[change] = list(dict.fromkeys(islice(_paths(change, reached), room + len(old) + 1)))
            if (room := room + len(old) - len(reached[change])) < 0 or len(places) > MOST_FILES // 4:
                return {}
    return reached


def _paths(change: FileChange, earlier: dict[FileChange, list[str]]) -> Iterator[str]:
    path = str(change.path)
    yield path
    if change.recursive:
        yield from (found for found, _ in islice(walk([path]), 1, None))
    if change.source:
        source = str(change.source)
        found = {path + each[len(source) :] for each, _ in islice(walk([source]), 1, _MOST_PATHS + 2)}
        made = (each for paths in earlier.values() for each in paths if each.startswith(f"{source}{os.sep}"))
        yield from found.union(path + each[len(source) :] for each in made)


def _why(workspace: Workspace, change: FileChange, reached: list[str] | None) -> str | None:
    if reached is None:
        return "with too many files to check" if change.source else ""
    for path in map(Path, sorted(reached)):
        if workspace.is_protected(path):
            why = "belongs to the gate"
        elif workspace.is_steering(path):
            is_installed = is_listed("installed", name := workspace.shown(path)) or is_listed("environments", name)
            why = "is installed code" if is_installed else "runs by itself or steers the agent"
        elif change.kind != "folder" and workspace.is_credential(path) and not is_folder(path):
            why = "may hold credentials"
        elif change.kind == "place" and os.path.islink(path):  # noqa: PTH114 - `Path` raises for a name that is too long.
            why = "is a symbolic link"
        else:
            continue
        return f"which {why}" if path == change.path else f"including {workspace.shown(path)}, which {why}"
    return None


def _vital(workspace: Workspace, change: FileChange) -> str | None:
    path = change.path
    if change.kind in ("write", "append", "place", "delete") and is_listed("vital_files", str(path), whole=True):
        return "which the system needs"
    is_whole = change.kind == "delete" or (change.kind == "attributes" and change.recursive)
    if not is_whole or not is_folder(path):
        return None
    if path == workspace.home:
        return "your home folder"
    if is_listed("system_folders", str(path), whole=True) or path.parent == path:
        return "a system folder"
    if path.parent == workspace.home and is_listed("home_folders", path.name, whole=True):
        return "one of your own folders"
    return None


def _of_the_workspace(root: Path | None, change: FileChange) -> str | None:
    if not root or change.kind != "delete":
        return None
    if slashed(change.path).removeprefix(slashed(root)) in ("/.git", "/.git/objects", "/.git/refs"):
        return "the workspace's git history" if is_folder(change.path) else None
    if not slashed(f"{root}/").startswith(slashed(f"{change.path}/")):
        return None
    has_history = is_folder(root / ".git")
    whole = "the whole workspace" if change.path == root else "which holds the whole workspace"
    return f"{whole} with its git history" if has_history else whole
