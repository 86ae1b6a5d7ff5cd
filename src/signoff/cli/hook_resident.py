"""The resident process, which has Signoff imported and answers `signoff hook` calls.

Between calls it keeps only that and a few idle connections to PostgreSQL. Each call opens the database, the key and
the policy anew, and closes them, so it meets what a new process would meet. `hook_client` starts it, with the
listening socket as standard input.
"""

from __future__ import annotations

import gc
import os
import select
import socket
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from signoff.runtime import hook_socket, spare

#: Seconds that a call waits for those from another folder or environment. Then its own process answers it.
_TURN_WITHIN = 1.0
_LOOK_EVERY = 1.0


def _code_files() -> list[str]:
    """A package's upgrade changes the folder that it is installed in."""
    package = Path(__file__).parents[1]
    own = [str(path) for path in package.rglob("*.*") if path.suffix in (".py", ".toml", ".po")]
    return [sys.executable, *own, *(each for each in sys.path if each.endswith("-packages") and Path(each).exists())]


def _stamps(files: list[str]) -> list[object] | None:
    with suppress(OSError):
        return [(found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns) for found in map(os.stat, files)]
    return None


# Taken before the rest is imported, so that an upgrade during the start is noticed too.
_FILES = _code_files()
_STAMPS = _stamps(_FILES)

from signoff.cli import hook  # noqa: E402


class _Surroundings:
    """A process has one folder and one environment, so only calls that agree on both run at the same time."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._calls: set[_Call] = set()
        self._now: object = None

    def enter(self, call: _Call, timeout: float | None) -> bool:
        wanted = call.folder, call.environment
        with self._changed:
            if not self._changed.wait_for(lambda: not self._calls or self._now == wanted, timeout) or call.ended:
                return False
            os.chdir(call.folder)  # Also if the name is the same, since the folder may have been replaced.
            if self._now != wanted:
                os.environ.clear()
                os.environ.update(call.environment)
                time.tzset()
            self._now = wanted
            self._calls.add(call)
            self._changed.notify_all()
            return True

    def leave(self, call: _Call) -> None:
        with self._changed:
            self._calls.discard(call)
            if not self._calls:
                os.chdir("/")  # A folder that is in use cannot be unmounted.
                self._changed.notify_all()


_surroundings = _Surroundings()


class _Call(hook.Request):
    def __init__(self, peer: socket.socket, event: bytes, started: float, folder: str, environment: dict[str, str]):
        super().__init__(event, started)
        self.peer, self.folder, self.environment = peer, folder, environment
        self.taken = False

    def take(self, within: float) -> bytes:
        hook_socket.send(self.peer, within)
        self.taken = True
        return super().take(within)

    def is_gone(self) -> bool:
        """The client sends nothing more, so its socket becomes readable only by closing."""
        if self.ended:
            return True
        watch = select.poll()
        watch.register(self.peer, select.POLLIN)
        return bool(watch.poll(0))

    @contextmanager
    def waiting(self) -> Iterator[None]:
        _surroundings.leave(self)
        yield
        _surroundings.enter(self, None)


def _serve(peer: socket.socket, identity: str, address: str, inode: int) -> None:
    with peer, suppress(OSError):  # The client has gone.
        peer.settimeout(10)
        if not hook_socket.is_own_user(peer):
            return
        theirs, (words, *given) = hook_socket.receive(peer)
        if theirs != identity or _STAMPS is None or _stamps(_FILES) != _STAMPS:
            hook_socket.remove(address, inode)
            return
        call = _Call(peer, *given)
        with call.afterwards:
            try:
                # A mistake in the options is left to the client, which prints it.
                reply = hook.run(words, call) if _surroundings.enter(call, _TURN_WITHIN) else None
            finally:
                call.ended = True
                _surroundings.leave(call)
            hook_socket.send(peer, reply if call.taken else None)


def _has_name(address: str, inode: int) -> bool:
    with suppress(OSError):
        return os.lstat(address).st_ino == inode
    return False


def main(address: str, idle: str, identity: str) -> None:
    """Serve until the socket is removed, or no call has come for `idle` seconds. Calls in hand are finished first."""
    listener = socket.socket(fileno=os.dup(0))
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    inode, last = os.lstat(address).st_ino, time.monotonic()
    listener.settimeout(min(_LOOK_EVERY, float(idle)))
    spare.connections.keeps = True
    gc.freeze()
    with listener:
        while _has_name(address, inode) and time.monotonic() - last < float(idle):
            with suppress(TimeoutError):
                threading.Thread(target=_serve, args=(listener.accept()[0], identity, address, inode)).start()
                last = time.monotonic()
            spare.connections.expire()
        hook_socket.remove(address, inode)
