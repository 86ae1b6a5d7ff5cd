"""The reader sees the files as they are before the line runs. This notices where the line changes what was seen."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from signoff.readers import budget
from signoff.readers.notes import FileChange, Notes
from signoff.readers.shell.values import NotKnown
from signoff.readers.workspace import below, is_system

_MOST_LINKS = 40
_LONGEST_NAME = 1024
_LONGEST_PATH = 4000


@dataclass
class _Assumption:
    about: str
    broken_by: Callable[[FileChange], bool]
    #: How many changes were noted when its command ended.
    made_at: int = 0


class Disk:
    def __init__(self, notes: Notes) -> None:
        self._notes = notes
        self._assumptions: list[_Assumption] = []
        self._of_this_command: list[_Assumption] = []
        #: Files that a redirection has made, and whose content is not yet noted.
        self._opened: list[FileChange] = []
        #: Whether the command that is being read may run any number of times.
        self.repeats = False
        #: Whether a folder's path has no link and no `..`. Thousands of paths share a few folders.
        self._is_plain = cache(lambda folder: ".." not in folder.parts and trail(folder)[-1] == folder)

    def assume(self, about: str, broken_by: Callable[[FileChange], bool]) -> bool:
        """Whether no change so far breaks it. If a change that may run at the same time does, the line asks."""
        budget.spend(len(self._notes.changes))
        if any(map(broken_by, (*self._opened, *self._notes.changes))):
            return False
        self._assumptions.append(assumption := _Assumption(about, broken_by))
        self._of_this_command.append(assumption)
        return True

    def require_unchanged(self, path: Path) -> None:
        """The line changes nothing on the way to the path, or below it."""
        way = trail(path)
        if not self.assume(str(path), lambda change: change.path in way or is_within(change.path, way[-1])):
            raise NotKnown(f"the line changes {self._notes.workspace.shown(way[-1])} first")

    @contextmanager
    def command(self) -> Iterator[None]:
        outer, self._of_this_command, opened = self._of_this_command, [], len(self._opened)
        try:
            yield
        finally:
            for assumption in self._of_this_command:
                assumption.made_at = len(self._notes.changes)
            self._of_this_command = outer
            del self._opened[opened:]

    def opens(self, path: Path) -> None:
        self._opened.append(FileChange("write", path))

    @contextmanager
    def unordered(self, *, repeats: bool = False, when: Callable[[], bool] = lambda: True) -> Iterator[None]:
        """Around parts that run at the same time or many times. A later change may then come first."""
        first_assumption, first_change = len(self._assumptions), len(self._notes.changes)
        outer, self.repeats = self.repeats, self.repeats or repeats
        try:
            yield
        finally:
            self.repeats = outer
        if len(self._notes.changes) == first_change or not when():
            return
        for assumption in self._assumptions[first_assumption:]:
            later = self._notes.changes[first_change if repeats else assumption.made_at :]
            budget.spend(1 + len(later))
            if any(map(assumption.broken_by, later)):
                self._notes.unknown(assumption.about, "another part of the line may change it first")

    def settled(self, path: Path) -> Path:
        """The same path with no `..` in it, which means the same to the reader and to the program."""
        budget.spend(5)
        if (
            path.name != ".."
            and self._is_plain(path.parent)
            and len(str(path)) < _LONGEST_NAME
            and not _link_target(path)
        ):
            return path
        way = trail(path)
        links = {step for step in way if _link_target(step)}
        if links and not self.assume(str(path), lambda change: any(_removes(change, link) for link in links)):
            raise NotKnown("the line removes a symbolic link on its path")
        if ".." in path.parts:
            cut = len(path.parts) - path.parts[::-1].index("..")
            path = Path(trail(Path(*path.parts[:cut]))[-1], *path.parts[cut:])
        return path


def is_dir(path: Path) -> bool:
    return os.path.isdir(path)  # noqa: PTH112 - `Path` raises for a name that is too long.


def is_within(path: Path, folder: Path) -> bool:
    return f"{path}/".startswith(f"{folder}/".replace("//", "/"))


def reshapes(change: FileChange) -> bool:
    """Whether it may put, remove or lock a whole folder."""
    return change.kind in ("place", "delete") or (change.kind == "attributes" and is_dir(change.path))


def holds_link(path: Path) -> bool:
    return bool(_link_target(path)) or any(entry.is_symlink() for entry in below(path))


def _removes(change: FileChange, link: Path) -> bool:
    return change.path == link or (change.kind == "delete" and is_within(link, change.path))


def _link_target(path: Path) -> str | None:
    try:
        target = os.readlink(path)  # noqa: PTH115
    except OSError:
        return None
    return None if is_system(path) else target


def trail(path: Path) -> list[Path]:
    """Each place that the system passes on its way along a path. The last is where the path leads."""
    if max(map(len, path.parts)) > _LONGEST_NAME:
        return [Path(os.path.normpath(path))]  # No system has such a file.
    if len(os.fsencode(path)) > _LONGEST_PATH:
        raise NotKnown("the path is too long")
    here, ahead, links = Path("/"), list(reversed(path.parts[1:])), 0
    way = [here]
    while ahead:
        budget.spend(5 + len(way) // 10)
        # What lies under /proc and /dev depends on the process that looks.
        if (name := ahead.pop()) == ".." and is_system(here):
            raise NotKnown(f"where {path} leads is not known")
        way.append(step := here.parent if name == ".." else here / name)
        if (target := _link_target(step)) is None:
            here = step
        elif (links := links + 1) > _MOST_LINKS:
            raise NotKnown(f"{path} leads through too many links")
        else:
            here = Path("/") if target.startswith("/") else here
            ahead += reversed(Path(target.lstrip("/")).parts)
    if links and is_system(here) and here != Path("/dev/null"):
        raise NotKnown(f"where {path} leads is not known")
    return [*way, here]
