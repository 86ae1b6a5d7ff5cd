"""Where a hook finds its resident process, and how the two talk. Each hook call imports this, so it imports little."""

# `pathlib` is slow to import.
# ruff: noqa: PTH100, PTH108
import marshal
import os
import stat
import sys
from _socket import SOL_SOCKET, socket

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def folder() -> str:
    """It holds the sockets of one user."""
    if named := os.environ.get("SIGNOFF_HOOK_DIR"):
        return os.path.abspath(named)
    shared = os.environ.get("XDG_RUNTIME_DIR") or os.environ.get("TMPDIR") or "/tmp"
    return os.path.abspath(f"{shared}/signoff-hook-{os.geteuid() if hasattr(os, 'geteuid') else ''}")


def is_private(path: str) -> bool:
    found = os.lstat(path)
    return stat.S_ISDIR(found.st_mode) and found.st_uid == os.geteuid() and not found.st_mode & 0o077


def is_own_user(peer: socket) -> bool:
    """By the kernel's word. Where it gives none, the folder's mode is the only guard."""
    if sys.platform == "linux":
        from _socket import SO_PEERCRED

        return int.from_bytes(peer.getsockopt(SOL_SOCKET, SO_PEERCRED, 12)[4:8], sys.byteorder) == os.geteuid()
    if sys.platform == "darwin":  # SOL_LOCAL and LOCAL_PEERCRED, which give a `struct xucred`.
        return int.from_bytes(peer.getsockopt(0, 1, 76)[4:8], sys.byteorder) == os.geteuid()
    return True


def remove(path: str, inode: int) -> None:
    """Remove a socket, unless another has taken its name. Its process then exits."""
    try:
        if os.lstat(path).st_ino == inode:
            os.unlink(path)
    except FileNotFoundError:
        pass


def send(peer: socket, value: "Any") -> None:
    data = marshal.dumps(value)
    peer.sendall(len(data).to_bytes(4) + data)


def receive(peer: socket) -> "Any":
    return marshal.loads(_exactly(peer, int.from_bytes(_exactly(peer, 4))))


def _exactly(peer: socket, size: int) -> bytes:
    data = bytearray()
    while len(data) < size:
        if not (more := peer.recv(min(size - len(data), 1 << 20))):
            raise ConnectionError("the other process closed the connection")
        data += more
    return bytes(data)
