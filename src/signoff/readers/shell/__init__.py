"""The reader of shell commands."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from dataclasses import replace
from pathlib import Path
from typing import Any

from signoff.model.findings import Findings
from signoff.model.short_text import clip, storable
from signoff.readers.notes import FileChange, Notes
from signoff.readers.shell import own_gate, table
from signoff.readers.shell.programs import CODE
from signoff.readers.shell.runs import Run
from signoff.readers.shell.syntax import Unreadable
from signoff.readers.shell.values import State
from signoff.readers.shell.walk import Walk
from signoff.readers.workspace import TooMany, Workspace, below, resolved


class Shell:
    """Reads the argument `of` as a bash command line.

    `root` is the workspace: a change below it can be undone. `folder` is where the command starts, if not there.
    `programs`, a mapping or a TOML file, adds entries to the table of known programs, or replaces them. A GET to one
    of `hosts` is harmless. `protected` paths are never touched.
    """

    def __init__(
        self,
        of: str = "command",
        *,
        root: str | os.PathLike[str] | None = None,
        folder: str | os.PathLike[str] | None = None,
        programs: table.Entries | None = None,
        hosts: Iterable[str] = (),
        protected: Iterable[str | os.PathLike[str]] = (),
    ) -> None:
        self.of = of
        self._folder = Path(folder or root or ".").absolute()
        self._workspace = Workspace(
            resolved(Path(root)) if root else None, tuple(resolved(Path(each)) for each in protected)
        )
        self._table = table.extended({} if programs is None else programs, hosts, CODE)

    def read(self, args: Mapping[str, Any], /) -> Findings:
        text = args.get(self.of)
        notes = self._walk(text, ())
        if notes.changes:  # What the line changes may alter what its globs match and where its `cd` leads.
            notes = self._walk(text, notes.changes)
            _check_moved_links(notes)
        runs = [act for act in notes.acts if isinstance(act, Run)]
        asks_for = _only_reasons(notes, runs)
        for run in runs:
            if run.unknown:
                notes.unknown(*run.unknown)
        if isinstance(text, str) and notes.unknowns:
            own_gate.check_text(notes, text)
        found = notes.findings(f"Run {clip(' '.join(str(text).split()), 200)}")
        return replace(found, asks_for=() if found.danger or found.forbidden else asks_for)

    def _walk(self, text: object, changes: Sequence[FileChange]) -> Notes:
        notes = Notes(self._workspace)
        try:
            if not isinstance(text, str):
                raise Unreadable(self.of, "it is not text")
            Walk(self._table, notes, changes).text(text, State(self._folder))
        except Unreadable as error:
            notes.unknown(error.part, error.why)
            own_gate.check_paths(notes, self._folder, [str(text)], inside=True)
        except RecursionError:
            notes.unknown(str(text), "it is nested too deeply")
        except OSError as error:
            notes.unknown(str(error.filename), f"it cannot be looked at ({error.strerror})")
        return notes


def _only_reasons(notes: Notes, runs: Sequence[Run]) -> tuple[str, ...]:
    """The names that a grant must have to cover the call. There are none if it asks for any other reason too."""
    if not runs or notes.unknowns or not all(run.grant for run in runs):
        return ()
    rest = copy(notes)
    rest.acts = [act for act in notes.acts if not isinstance(act, Run)]
    is_quiet = rest.findings("The rest").effects <= {"read", "reversible"}
    return tuple(dict.fromkeys(storable(run.grant) for run in runs)) if is_quiet else ()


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
