"""The reader of shell commands."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from signoff.model.findings import Findings
from signoff.model.short_text import clip
from signoff.readers.notes import FileChange, Notes
from signoff.readers.shell import table
from signoff.readers.shell.syntax import Unreadable
from signoff.readers.shell.values import State
from signoff.readers.shell.walk import Walk
from signoff.readers.workspace import TooMany, Workspace, below, resolved


class Shell:
    """Reads the argument `of` as a bash command line.

    `root` is the workspace: a change below it can be undone. `folder` is where the command starts, if not there.
    `programs` adds entries to the table of known programs, or replaces them. `protected` paths are never touched.
    """

    def __init__(
        self,
        of: str = "command",
        *,
        root: str | os.PathLike[str] | None = None,
        folder: str | os.PathLike[str] | None = None,
        programs: Mapping[str, Mapping[str, Any]] | None = None,
        protected: Iterable[str | os.PathLike[str]] = (),
    ) -> None:
        self.of = of
        self._folder = Path(folder or root or ".").absolute()
        self._workspace = Workspace(
            resolved(Path(root)) if root else None, tuple(resolved(Path(each)) for each in protected)
        )
        self._table = {**table.built_in(), **table.build(programs or {})}

    def read(self, args: Mapping[str, Any], /) -> Findings:
        text = args.get(self.of)
        notes = self._walk(text, ())
        if notes.changes:  # What the line changes may alter what its globs match and where its `cd` leads.
            notes = self._walk(text, notes.changes)
            _check_moved_links(notes)
        return notes.findings(f"Run {clip(' '.join(str(text).split()), 200)}")

    def _walk(self, text: object, changes: Sequence[FileChange]) -> Notes:
        notes = Notes(self._workspace)
        try:
            if not isinstance(text, str):
                raise Unreadable(self.of, "it is not text")
            Walk(self._table, notes, changes).text(text, State(self._folder))
        except Unreadable as error:
            notes.unknown(error.part, error.why)
        except RecursionError:
            notes.unknown(str(text), "it is nested too deeply")
        except OSError as error:
            notes.unknown(str(error.filename), f"it cannot be looked at ({error.strerror})")
        return notes


def _check_moved_links(notes: Notes) -> None:
    """Paths were resolved as the files are now, which is wrong once the line has moved, copied or removed a link."""
    if len(notes.paths) <= len(notes.changes) == 1:
        return
    for change in notes.changes:
        moved = change.source or change.path
        if change.kind in ("place", "delete", "write"):
            try:
                has_link = moved.is_symlink() or (
                    change.kind != "write" and any(each.is_symlink() for each in below(moved))
                )
            except (TooMany, OSError):
                has_link = True
            if has_link and len(notes.programs) > 1:
                notes.unknown(
                    notes.workspace.shown(moved), "the line changes a symbolic link, so its other paths are unclear"
                )
