"""One run of one program, as the code that knows the program sees it."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any

from signoff.readers import budget
from signoff.readers.notes import Act, FileChange, Notes
from signoff.readers.shell import unlisted
from signoff.readers.shell.disk import Disk, is_dir, trail
from signoff.readers.shell.values import NotKnown, Output, State, Unknown, Value, source
from signoff.readers.workspace import Workspace, resolved

_CHANGE_IN_PLACE = ("chmod", "touch", "sed")
#: The most names of one word that are looked at one by one.
_MOST_CHANGED = 5_000
#: To check one file for credentials. It is spent in advance, so that too long a list is given up at once.
_STEPS_TO_READ = 10


@dataclass(frozen=True)
class Call:
    #: With its subcommand, once that is known: `git push`.
    name: str
    args: Sequence[Value]
    state: State
    notes: Notes
    #: Reads a program that this one starts, and shell text that it runs.
    start: Callable[[Call], Output] = field(repr=False)
    run_text: Callable[[str, State], Output] = field(repr=False)
    stdin: Output
    disk: Disk = field(repr=False)

    @property
    def source(self) -> str:
        return " ".join([self.name, *map(source, self.args)])

    @property
    def workspace(self) -> Workspace:
        return self.notes.workspace

    def within(self, folder: Path | None) -> Call:
        return replace(self, state=replace(self.state, folder=folder))

    def runs(self, words: Sequence[Value], **changes: Any) -> Output:
        if not words or not isinstance(words[0], str):
            raise NotKnown("which program it starts is not known")
        return self.start(replace(self, name=words[0], args=words[1:], **changes))

    def runs_many_times(self, words: Sequence[Value], **changes: Any) -> None:
        """Each run may find what an earlier one changed. A line that asks anyway needs no more reasons."""
        for word in words if words[:1] and words[0] in _CHANGE_IN_PLACE else ():
            if isinstance(word, Unknown) and word.is_sure and word.among:
                word.among()  # Listed here, the names are not taken to depend on the program's own changes.
        with self.disk.unordered(repeats=True, when=lambda: not self.notes.unknowns):
            self.runs(words, stdin=Output(), **changes)

    def path(self, name: str) -> Path:
        """From the folder in which the program runs. Only the links before a `..` are followed."""
        return self.disk.settled(self._as_named(name))

    def real_path(self, name: str) -> Path:
        return resolved(self.path(name))

    def _as_named(self, name: str) -> Path:
        if self.state.folder is None and not name.startswith("/"):
            raise NotKnown("the folder in which it runs is not known")
        return Path(self.state.folder or "/", "/" + name.lstrip("/") if name.startswith("/") else name)

    def names(self, value: Value) -> Iterator[str]:
        """Every file name that the value may be."""
        if isinstance(value, str):
            yield value
        elif (names := value.among and value.among()) is None:
            raise NotKnown(f"which file {value.source} names is not known")
        else:
            budget.spend(len(names) // 4)
            yield from dict.fromkeys(names)

    def looks_at(self, value: Value) -> None:
        if isinstance(value, str) and self.state.folder:
            budget.spend(4)
            self.notes.named(resolved(self._as_named(value), follow=False))

    def reads(self, value: Value, **how: Any) -> None:
        names = list(self.names(value))
        budget.spend(_STEPS_TO_READ * len(names))
        for name in names:
            if name != "-":
                self.notes.read(self.path(name), **how)

    def changes_too_many(self, kind: str, value: Value) -> bool:
        """If so, the line asks, and they are noted by their names alone."""
        names = () if isinstance(value, str) else (value.among and value.among()) or ()
        if len(names) <= _MOST_CHANGED:
            return False
        budget.spend(len(names))
        folder = cache(lambda name: str(self.real_path(name or ".")).rstrip("/"))
        self.notes.change_many(kind, sorted({f"{folder(head)}/{last}" for head, last in map(os.path.split, names)}))
        self.notes.unknown(self.source, "it changes too many files to check each one")
        return True

    def changes(self, kind: Any, value: Value, *, follow: bool = True, **more: Any) -> None:
        """`follow` is false for a program that acts on a symbolic link itself."""
        try:
            if self.changes_too_many(kind, value):
                return
            names = list(self.names(value))
            paths = [self.path(name) for name in names]
        except NotKnown:
            if kind == "delete" and self.name != "rmdir":
                unlisted.note(self.notes, value, recursive=more.get("recursive", False), repeats=self.disk.repeats)
            raise
        if kind == "folder" and not all(_goes_up_from_folders(self._as_named(n), self.state.folder) for n in names):
            raise NotKnown(f"it may make other folders on its way to {source(value)}")
        for name, path in zip(names, paths, strict=True):
            self.notes.change(FileChange(kind, resolved(path, follow=follow or name.endswith(("/", "/."))), **more))
        if isinstance(value, str):
            return
        # Changing a file in place does not alter what the search goes on to find.
        is_in_place = kind in ("write", "attributes") and all(p.exists() and not p.is_symlink() for p in paths)
        if not (value.is_sure and is_in_place):
            self.notes.unknown(self.source, "the files that it changes are chosen as it runs")
        elif not paths:
            self.notes.acts.append(Act({"reversible"}, f"Run {self.name} on what the search finds, now nothing"))


def _goes_up_from_folders(path: Path, current: Path | None) -> bool:
    """`mkdir -p a/../b` makes `a` too."""
    if ".." not in path.parts:
        return True
    *way, end = trail(path)
    there = trail(current) if current else []
    return all(is_dir(step) or step in there or step in (end, *end.parents) for step in way)
