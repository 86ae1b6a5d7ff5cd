"""Files that only their owner reads, and that survive a power cut."""

import os
import stat
import sys
import threading
from contextlib import suppress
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
    """Write a file, or a folder's list of names, to the disk."""
    handle = os.open(path, os.O_RDONLY)
    try:
        sync(handle)
    finally:
        os.close(handle)
