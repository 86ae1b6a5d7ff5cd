"""What has been learnt so far about one call, and the findings that follow from it."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence, Set
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from signoff.model.findings import Findings
from signoff.model.preview import Preview, Target
from signoff.model.short_text import clip
from signoff.readers.workspace import TooMany, Workspace, below, resolved

_SINKS = {Path("/dev", name) for name in ("null", "stdout", "stderr")}


@dataclass(frozen=True)
class FileChange:
    #: `folder` makes one. `attributes` are the mode and the times. `place` puts `source`, with all below it, there.
    kind: Literal["write", "append", "folder", "attributes", "delete", "place"]
    path: Path
    #: Whether all that lies below the path changes too.
    recursive: bool = False
    #: What is written, where that is known.
    content: str | None = None
    source: Path | None = None


@dataclass(frozen=True)
class Act:
    """A part of the call that is understood, and is more than a read or a change of files."""

    effects: Set[str]
    #: What happens, as an instruction with no full stop: "Push 3 commits to origin/main".
    says: str
    targets: Sequence[Target] = ()
    #: What was read to say this. A change of it makes the plan stale.
    bound: Mapping[str, Any] = field(default_factory=dict)
    danger: str | None = None


class Notes:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.changes: list[FileChange] = []
        self.acts: list[Act] = []
        self.programs: list[str] = []
        self.hosts: list[str] = []
        self.paths: list[Path] = []
        self.unknowns: list[str] = []
        self.forbidden: str | None = None

    def unknown(self, part: str, why: str) -> None:
        self.unknowns.append(f"{clip(part, 120)}: {why}")

    def named(self, path: Path) -> None:
        """The call uses this path, and shows nothing of its content."""
        self.paths.append(path)

    def touches(self, path: Path) -> None:
        self.named(path)
        if self.workspace.is_protected(path):
            self.forbidden = f"It touches {path}, which belongs to the gate."

    def read(self, path: Path, *, recursive: bool = False, shows: Callable[[Path], bool] = lambda _: True) -> None:
        """`shows` says whether the call would print any of a file that it meets in a folder."""
        workspace, real = self.workspace, resolved(path)
        self.touches(real)
        if recursive and real.is_dir():
            inside = (each for each in workspace.protected if real in each.parents and each.is_file())
            try:
                found = next(filter(shows, workspace.credentials_below(real)), None) or next(
                    filter(shows, inside), None
                )
            except TooMany:
                return self.unknown(workspace.shown(real), "it holds too many files to check for credentials")
        else:
            found = next(filter(workspace.is_credential, (real, resolved(path, follow=False))), None)
        if found:
            self.acts.append(Act({"personal_data"}, f"Read {workspace.shown(found)}, which may hold credentials"))
        return None

    def change(self, change: FileChange) -> None:
        """Its path is resolved."""
        if change.path not in _SINKS or change.kind not in ("write", "append"):
            self.touches(change.path)
            self.changes.append(change)

    def _why_it_asks(self, change: FileChange) -> str | None:
        workspace, path = self.workspace, change.path
        if not workspace.holds(path):
            return "is outside the workspace"
        paths = [path]
        try:
            paths += (Path(entry.path) for entry in (below(path) if change.recursive and not path.is_symlink() else ()))
            source = change.source if change.source and not change.source.is_symlink() else None
            paths += (path / os.path.relpath(entry.path, source) for entry in (below(source) if source else ()))
        except TooMany:
            return "holds too many files to copy"
        for each in paths:
            self.touches(each) if workspace.is_protected(each) else None
            if workspace.is_steering(each):
                return "runs by itself or steers the agent"
            if workspace.is_credential(each):
                return "may hold credentials"
            if change.kind == "place" and each.is_symlink():
                return "is a link"
            if each.exists() and not each.is_dir() and not (each.is_file() and each.lstat().st_nlink == 1):
                return "cannot be copied"
        return None

    def findings(self, otherwise: str) -> Findings:
        """`otherwise` is the summary of a call that only reads."""
        acts = list(self.acts)
        for change in dict.fromkeys(self.changes):
            name, why = self.workspace.shown(change.path), self._why_it_asks(change)
            says = f"{change.kind.capitalize()} {name}" + (f", which {why}" if why else "")
            acts.append(Act({"irreversible" if why else "reversible"}, says, [Target("file", name)]))
        effects = {effect for act in acts for effect in act.effects} | ({"irreversible"} if self.unknowns else set())
        targets = {target.name: target for act in acts for target in act.targets}
        preview = Preview(
            clip("; ".join(dict.fromkeys(act.says for act in acts)) or otherwise, 300),
            targets=list(targets.values()),
            preconditions={name: value for act in acts for name, value in act.bound.items()},
        )
        return Findings(
            effects - {"reversible"} or effects or {"read"},
            preview,
            programs=tuple(dict.fromkeys(self.programs)),
            paths=tuple(dict.fromkeys(map(str, self.paths))),
            hosts=tuple(dict.fromkeys(self.hosts)),
            unknown=tuple(dict.fromkeys(self.unknowns)),
            danger=next((act.danger for act in acts if act.danger), None),
            forbidden=self.forbidden,
            undo=tuple(dict.fromkeys(str(change.path) for change in self.changes)) if effects == {"reversible"} else (),
        )
