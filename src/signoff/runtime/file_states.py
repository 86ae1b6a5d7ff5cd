"""What is at a path, in enough detail to tell that it has changed and to make it again."""

# Paths stay text: `Path` is slow for thousands of files, and rewrites where a link leads.
# ruff: noqa: PTH101, PTH115
from __future__ import annotations

import hashlib
import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import suppress
from io import BufferedReader
from typing import NamedTuple

_CAREFULLY = getattr(os, "O_NONBLOCK", 0) | getattr(os, "O_NOFOLLOW", 0)  # Windows has neither.
#: A larger file is told apart by its size and time.
_DIGESTED_BYTES = 64 << 20


class FileState(NamedTuple):
    #: The kind of file and its permissions, as in `st_mode`.
    mode: int
    #: A file's digest, or where a link leads.
    content: str
    user: int
    group: int
    modified_ns: int
    #: Extended attributes, such as an access control list, in hexadecimal.
    extended: dict[str, str]

    @property
    def is_folder(self) -> bool:
        return stat.S_ISDIR(self.mode)


def same_content(one: FileState | None, other: FileState | None) -> bool:
    if one is None or other is None:
        return one is other
    return (stat.S_IFMT(one.mode), one.content) == (stat.S_IFMT(other.mode), other.content)


def same(one: FileState | None, other: FileState | None) -> bool:
    """Times do not count, so that several changes to one file can be undone in reverse order."""
    return same_content(one, other) and (one and one.mode) == (other and other.mode)


def look(path: str) -> os.stat_result | None:
    """None where nothing can be seen. A link stands for itself."""
    try:
        return os.lstat(path)
    except (OSError, ValueError):
        return None


def walk(paths: Iterable[str]) -> Iterator[tuple[str, os.stat_result]]:
    """Each path that exists and all below it, in no fixed order. A folder comes before what it holds."""
    folders = []
    for path in paths:
        if seen := look(path):
            yield path, seen
            folders += [path] if stat.S_ISDIR(seen.st_mode) else []
    while folders:
        with suppress(OSError), os.scandir(folders.pop()) as listing:
            for entry in listing:
                if seen := look(entry.path):
                    yield entry.path, seen
                    folders += [entry.path] if stat.S_ISDIR(seen.st_mode) else []


def open_file(path: str) -> BufferedReader:
    """It does not wait on a pipe, or follow a link, that has just taken the file's place."""
    return open(path, "rb", opener=lambda name, flags: os.open(name, flags | _CAREFULLY))


def state(path: str, seen: os.stat_result, data: bytes | None = None) -> FileState:
    """`data` is the file's content, if it has been read already."""
    content = ""
    if data is not None:
        content = hashlib.sha256(data).hexdigest()
    elif stat.S_ISLNK(seen.st_mode):
        content = os.readlink(path)
    elif stat.S_ISREG(seen.st_mode):
        content = f"{seen.st_size} bytes at {seen.st_mtime_ns}"
        if seen.st_size <= _DIGESTED_BYTES:
            with suppress(OSError), open_file(path) as file:
                content = hashlib.file_digest(file, "sha256").hexdigest()
    return FileState(seen.st_mode, content, seen.st_uid, seen.st_gid, seen.st_mtime_ns, _extended(path))


def _extended(path: str) -> dict[str, str]:
    with suppress(OSError, AttributeError):  # Only Linux has these functions.
        names = os.listxattr(path, follow_symlinks=False)
        return {name: os.getxattr(path, name, follow_symlinks=False).hex() for name in names}
    return {}


def set_attributes(path: str, wanted: FileState, *, time: bool) -> None:
    with suppress(OSError):  # Only root may give a file to another user or group.
        os.chown(path, wanted.user, wanted.group, follow_symlinks=False)
    if not stat.S_ISLNK(wanted.mode):
        for name, value in wanted.extended.items():
            with suppress(OSError):
                os.setxattr(path, name, bytes.fromhex(value))
        os.chmod(path, stat.S_IMODE(wanted.mode))
    if time:
        os.utime(path, ns=(wanted.modified_ns, wanted.modified_ns), follow_symlinks=False)
