"""Copies of the files that a call is about to change, kept on the machine that runs the call.

`ID.zip` holds the files as they were, `ID.after` says what the call left, and `ID.undoing` marks an undo that
has begun. Each is written under another name and then renamed, so it is whole or missing.
"""

# Paths stay text: `Path` is slow for thousands of files, and rewrites where a link leads.
# ruff: noqa: PTH101, PTH120, PTH110, PTH118, PTH119, PTH208
from __future__ import annotations

import json
import os
import shutil
import stat
import time
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO
from urllib.parse import quote

import platformdirs

from signoff.model.errors import SignoffError
from signoff.runtime import disk, file_states
from signoff.runtime.file_states import FileState, look, walk

#: The limits for one call. Folders and links count as files.
MOST_FILES, MOST_BYTES = 2_000, 32_000_000
#: The limit for all copies. None is dropped early to make room, or a few large changes could push out the others.
TOTAL_BYTES = 2_000_000_000
KEPT_DAYS = 7
KEPT_SECONDS = KEPT_DAYS * 86_400
#: What a call leaves is not noted if it is more than this.
_MOST_FILES_AFTER = 50_000
#: The copies are added up again after this long, and before any copy of this size.
_RECOUNT_SECONDS, _RECOUNT_BYTES = 60, 1_000_000
_INDEX = "index.json"

#: For each folder of copies: when it was last added up, and the bytes in it.
_used: dict[Path, tuple[float, int]] = {}
_swept: dict[Path, float] = {}

States = dict[str, FileState]


def folder() -> Path:
    named = os.environ.get("SIGNOFF_UNDO_DIR")
    return Path(os.path.realpath(named or os.path.join(platformdirs.user_state_dir("signoff"), "undo")))


def file_of(id: str, suffix: str) -> Path:
    return folder() / f"{quote(id, safe='')}.{suffix}"


def exists(id: str) -> bool:
    return look(str(file_of(id, "zip"))) is not None


def why_not(paths: Iterable[str]) -> str | None:
    """Why no copy of these paths, with all below them, can be kept. It changes nothing."""
    if os.name != "posix":
        return "this system is not supported"
    size, paths = 0, _outermost(paths)
    for parent in sorted({os.path.dirname(path) for path in paths}):
        if look(parent) and not os.access(parent, os.W_OK):
            return f"{parent} cannot be written to"
    for count, (path, seen) in enumerate(walk(paths), 1):
        size += seen.st_size if stat.S_ISREG(seen.st_mode) else 0
        if count > MOST_FILES:
            return f"it is more than {MOST_FILES:,} files"
        if size > MOST_BYTES:
            return f"it is more than {MOST_BYTES // 1_000_000} MB"
        if why := _why_not_this(path, seen):
            return f"{os.path.basename(path)} {why}"
    return _why_no_room(size)


def _why_not_this(path: str, seen: os.stat_result) -> str | None:
    if stat.S_ISLNK(seen.st_mode):
        return None
    is_folder = stat.S_ISDIR(seen.st_mode)
    if not is_folder and not stat.S_ISREG(seen.st_mode):
        return "is not a regular file"
    if not is_folder and seen.st_nlink > 1:
        return "has hard links"
    if not os.access(path, os.R_OK | (os.X_OK if is_folder else 0)):
        return "cannot be read"
    return None if os.geteuid() in (0, seen.st_uid) else "belongs to another user"


def _why_no_room(size: int) -> str | None:
    home = folder()
    nearest = next(each for each in (home, *home.parents) if os.path.exists(each))
    if not nearest.is_dir() or not os.access(nearest, os.W_OK | os.X_OK):
        return f"{home} cannot be written to"
    if nearest == home and home.stat().st_uid != os.geteuid():
        return f"{home} belongs to another user"
    at, used = _used.get(home, (0.0, 0))
    if size >= _RECOUNT_BYTES or time.time() - at > _RECOUNT_SECONDS or used + size > TOTAL_BYTES:
        used = sum(seen.st_size for _, seen in _stored(home) if not is_expired(seen))
        _used[home] = time.time(), used
    if used + size > TOTAL_BYTES or shutil.disk_usage(nearest).free < 2 * size + _RECOUNT_BYTES:
        return f"there is no room in {home}"
    return None


def _stored(home: Path) -> Iterator[tuple[Path, os.stat_result]]:
    with suppress(FileNotFoundError):
        for name in os.listdir(home):
            if name.endswith((".zip", ".after", ".undoing", ".part")) and (seen := look(os.path.join(home, name))):
                yield home / name, seen


def is_expired(seen: os.stat_result) -> bool:
    return time.time() - seen.st_mtime > KEPT_SECONDS


def _outermost(paths: Iterable[str]) -> list[str]:
    """With the links in their folders resolved, and without those that lie below another."""
    named = (Path(path) for path in paths)
    real = {
        each.resolve() if each.name in ("", "..") else Path(os.path.realpath(each.parent), each.name) for each in named
    }
    return sorted(str(path) for path in real if real.isdisjoint(path.parents))


@contextmanager
def written(path: Path) -> Iterator[BinaryIO]:
    part = path.with_name(f"{path.name}.part")
    try:
        with open(part, "wb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            yield file
            file.flush()
            disk.sync(file.fileno())
        part.replace(path)
    finally:
        part.unlink(missing_ok=True)
    disk.flush_folder(path.parent)


def keep(id: str, paths: Sequence[str]) -> None:
    """Call this just before the call runs. If it raises, the call must not run. A retry keeps the first copy."""
    if not paths:
        return
    home, copy = folder(), file_of(id, "zip")
    try:
        if copy.exists():
            return file_of(id, "after").unlink(missing_ok=True)
        if time.time() - _swept.get(home, 0) > _RECOUNT_SECONDS:
            sweep()
        if not (why := why_not(paths)):
            home.mkdir(0o700, parents=True, exist_ok=True)
            home.chmod(0o700)
            with written(copy) as file:
                _pack(file, _outermost(paths))
            _used[home] = _used[home][0], _used[home][1] + copy.stat().st_size
            return None
    except (OSError, ValueError) as error:
        why = str(error)
    raise SignoffError("no_undo_copy", f"The call did not run, because no undo copy could be kept: {why}.")


def _pack(file: BinaryIO, paths: list[str]) -> None:
    states: States = {}
    room = MOST_BYTES
    with zipfile.ZipFile(file, "w") as archive:
        contents = set()
        for path, seen in walk(paths):
            data = None
            if stat.S_ISREG(seen.st_mode):
                with file_states.open_file(path) as source:
                    data = source.read(seen.st_size + 1)
                if len(data) > seen.st_size or (room := room - len(data)) < 0:
                    raise OSError(f"{path} grew while it was being copied")
            states[path] = file_states.state(path, seen, data)
            if data is not None and (digest := states[path].content) not in contents:
                contents.add(digest)
                archive.writestr(digest, data)
        missing = {str(parent) for path in paths for parent in Path(path).parents if not look(str(parent))}
        archive.writestr(_INDEX, json.dumps({"paths": paths, "missing": sorted(missing), "states": states}))


def index(archive: zipfile.ZipFile) -> tuple[list[str], list[str], States]:
    """The paths, the folders above them that did not exist, and what was at and below the paths."""
    found = json.loads(archive.read(_INDEX))
    return found["paths"], found["missing"], {path: FileState(*each) for path, each in found["states"].items()}


def states_now(paths: Sequence[str]) -> States:
    """A folder that the call has locked, as with `chmod 000`, is opened for as long as it takes to look inside."""
    states: States = {}
    with ExitStack() as locks:
        for path, seen in walk(paths):
            if len(states) >= _MOST_FILES_AFTER:
                raise OSError(f"there are now more than {_MOST_FILES_AFTER:,} files")
            if stat.S_ISDIR(seen.st_mode) and not os.access(path, os.R_OK | os.X_OK):
                os.chmod(path, stat.S_IMODE(seen.st_mode) | stat.S_IRWXU)
                locks.callback(os.chmod, path, stat.S_IMODE(seen.st_mode))
            states[path] = file_states.state(path, seen)
    return states


def note_end(id: str) -> None:
    """Call this as soon as the call has finished, with or without an error, and not while it may still be running.

    It does nothing without a copy, or a second time. It never raises: without its note, an undo has to be forced.
    """
    with suppress(OSError, zipfile.BadZipFile), zipfile.ZipFile(file_of(id, "zip")) as archive:
        if not (after := file_of(id, "after")).exists():
            text = json.dumps(states_now(index(archive)[0]))
            with written(after) as file:
                file.write(text.encode())


def is_unchanged(id: str) -> bool:
    """Whether there is a copy, and its files are exactly as they were."""
    with suppress(OSError, zipfile.BadZipFile), zipfile.ZipFile(file_of(id, "zip")) as archive:
        paths, missing, states = index(archive)
        return states_now(paths) == states and not any(map(look, missing))
    return False


def discard(id: str) -> None:
    for suffix in ("zip", "zip.part", "after", "undoing"):
        with suppress(OSError):
            file_of(id, suffix).unlink()


def sweep() -> None:
    """Remove the copies that have expired."""
    _swept[home := folder()] = time.time()
    with suppress(OSError):
        for path, seen in _stored(home):
            if is_expired(seen):
                path.unlink(missing_ok=True)
