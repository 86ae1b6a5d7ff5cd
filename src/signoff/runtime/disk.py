"""Files that only their owner reads, and that survive a power cut."""

import errno
import os
import shutil
import stat
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

# Closing a file drops the whole process's locks on it, so no thread may open a database that another is making.
_creating = threading.Lock()


def make_private(path: Path) -> None:
    """Make an empty file with mode 0600, if there is none. Whoever opens it next reports why it could not be made."""
    with _creating, suppress(OSError):
        os.close(os.open(os.path.realpath(path), os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600))


def narrow(path: Path) -> None:
    """Change the default mode, 0644, to 0600. Any other mode was set on purpose, and stays."""
    with suppress(OSError):  # It is not there, or is not ours to change.
        if stat.S_IMODE(path.stat().st_mode) == 0o644 and path.is_file():
            path.chmod(0o600)


def sync(handle: int) -> None:
    """On macOS, `fsync` leaves the data in the drive's cache."""
    if sys.platform == "darwin":
        import fcntl

        with suppress(OSError):  # Network file systems lack it.
            fcntl.fcntl(handle, fcntl.F_FULLFSYNC)
            return
    os.fsync(handle)


def flush(path: Path) -> None:
    """Write a file to the disk. Windows does that only for a descriptor that may write."""
    with path.open("r+b") as file:
        sync(file.fileno())


def flush_folder(path: Path) -> None:
    """Write a folder's list of names to the disk. Windows cannot open a folder, and some systems cannot sync one."""
    try:
        handle = os.open(path, os.O_RDONLY)
        try:
            sync(handle)
        finally:
            os.close(handle)
    except OSError as error:
        if error.errno not in (errno.EACCES, errno.EBADF, errno.EINVAL, errno.ENOTSUP):
            raise


@contextmanager
def draft_beside(path: Path) -> Iterator[Path]:
    """An empty private file in the same folder, so that one step can give it that name."""
    handle, name = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.", suffix=".part")
    os.close(handle)
    try:
        yield Path(name)
    finally:
        Path(name).unlink(missing_ok=True)


def give_name(draft: Path, path: Path) -> None:
    """Raises `FileExistsError` if the name is taken. Only on Windows does a rename do that."""
    (os.rename if sys.platform == "win32" else os.link)(draft, path)


def copy_access(old: Path, new: Path) -> None:
    """The mode, and the owner where the system has one and lets this user set it."""
    if hasattr(os, "chown"):
        with suppress(PermissionError):
            os.chown(new, old.stat().st_uid, old.stat().st_gid)
    shutil.copymode(old, new)
