"""Match a glob against the files, where every shell would find the same names."""

import glob
import os
import re
import string
from fnmatch import fnmatchcase
from pathlib import Path

from signoff.readers import budget
from signoff.readers.notes import FileChange
from signoff.readers.shell.disk import Disk, is_dir, is_within, reshapes, trail
from signoff.readers.shell.values import NotKnown, Unordered

#: Classes, `[^`, ranges of letters, escapes and `**` mean different things to different shells and locales.
_VARIES = re.compile(r"\[[:^=.]|\[[^\]]*(\[|[^\d\]]-[^\]])|\\|\*\*")
_LONGEST = 1024
_SORTED_ALIKE = set(string.ascii_lowercase + string.digits)


def matches(pattern: str, folder: Path | None, disk: Disk) -> list[str]:
    """Raises NotKnown where they cannot be told."""
    is_absolute = pattern.startswith("/")
    if len(pattern) > _LONGEST or _VARIES.search(pattern) or not (folder or is_absolute):
        raise NotKnown
    start, found = folder or Path("/"), [""]
    *parents, last = pattern.split("/")
    for at, part in enumerate(parents):
        if part == ".." and set(parents[:at]) - {".", ".."}:
            raise NotKnown
        found = [f"{name}/" for each in found for name in _step(start, each, part, disk)]
    found = [name for each in found for name in _step(start, each, last, disk)]
    if not glob.has_magic(last):
        found = [name for name in found if _exists(start, name, disk)]
    found.sort()
    is_ordered = len(found) < 2 or _has_one_order(found)
    if not is_ordered and any(name.startswith("-") for name in found):
        raise NotKnown
    return found if is_ordered else [Unordered(name) for name in found]


def at_most(pattern: str, folder: Path | None) -> list[str] | None:
    """Absolute paths among which any shell finds its matches, as the files are now."""
    if len(pattern) > _LONGEST or re.search(r"\\|\*\*", pattern) or not (folder or pattern.startswith("/")):
        return None
    found = ["" if pattern.startswith("/") else str(folder)]
    for part in pattern.lstrip("/").split("/"):
        wider = re.sub(r"\[.*\]|\?", "*", part)
        names = ((each, _names(Path(f"{each}/")) if glob.has_magic(part) else [part]) for each in found)
        found = [f"{each}/{name}" for each, inside in names for name in inside if _fits(name, wider)]
        budget.spend(len(found))
    return found


def _names(folder: Path) -> list[str]:
    try:
        names = [path.name for path in folder.iterdir()]
    except OSError:
        names = []
    budget.spend(1 + len(names))
    return names


def _has_one_order(names: list[str]) -> bool:
    """Every locale sorts names alike if they have one length, and differ only in digits and small letters."""
    columns = (set(column) for column in zip(*names, strict=False))
    return len(set(map(len, names))) == 1 and all(len(each) == 1 or each <= _SORTED_ALIKE for each in columns)


def _step(start: Path, so_far: str, part: str, disk: Disk) -> list[str]:
    if not glob.has_magic(part):
        return [so_far + part]
    # Older shells let such a pattern match `.` and `..`.
    if part.startswith(".") and (fnmatchcase(".", part) or fnmatchcase("..", part)):
        raise NotKnown
    _rely_on(start / so_far, part, disk)
    names = _names(start / so_far)
    # Some shells match `?` and `[...]` against one byte, and some against one character.
    if re.search(r"[?\[]", part) and not all(name.isascii() for name in (part, *names)):
        raise NotKnown
    return [so_far + name for name in names if _fits(name, part)]


def _exists(start: Path, name: str, disk: Disk) -> bool:
    path = start / name
    _rely_on(path.parent, glob.escape(path.name), disk)
    return is_dir(path) if name.endswith(("/", "/.")) else os.path.lexists(path)


def _fits(name: str, part: str) -> bool:
    return fnmatchcase(name, part) and (part.startswith(".") or not name.startswith("."))


def _rely_on(folder: Path, part: str, disk: Disk) -> None:
    way = trail(folder)

    def alters(change: FileChange) -> bool:
        if change.path in way:
            return reshapes(change)
        if not is_within(change.path, way[-1]):
            return False
        name, *deeper = change.path.parts[len(way[-1].parts) :]
        is_removed = change.kind == "delete" and not deeper
        return _fits(name, part) and (is_removed or not os.path.lexists(way[-1] / name))

    if not disk.assume(str(folder / part), alters):
        raise NotKnown
