"""`signoff hook` as a host runs it: pass the event to the resident process, and print its answer.

The host waits for this twice in each tool call, so the usual path imports only what is built into Python.

The resident process says that it takes a call before it does anything. Until then the call can go to a new resident
process, or be answered in this one. After that it is never made again, and a missing answer is a refusal.
"""

# `pathlib` is slow to import.
# ruff: noqa: PTH100, PTH103, PTH108, PTH109, PTH110, PTH116, PTH120, PTH123
import _socket
import os
import sys
import time
import zlib

from signoff.runtime import hook_socket

#: Seconds for a resident process to take a call. That includes its start on a busy machine.
_TAKEN_WITHIN = 12.0
_LOCKED_WITHIN = 3.0
#: No larger event is accepted, so no more is read.
_MOST_BYTES = 64 << 20
#: The only exit status that makes a host block the call. It takes any other failure for a broken hook, and goes on.
_BLOCK = 2
#: On these events that status would discard the user's prompt, or keep the agent from stopping.
_NEVER_BLOCKED = ("UserPromptSubmit", "Stop", "SubagentStop", "BeforeAgent", "AfterAgent")
_START = "import sys; sys.path[:] = sys.argv[4:]; from signoff.cli.hook_resident import main; main(*sys.argv[1:4])"

#: The exit status, standard output and standard error.
Reply = tuple[int, str, str]


def main(words: list[str]) -> int:
    """`words` are those after `hook`."""
    started, event = time.monotonic(), b""
    try:
        event = sys.stdin.buffer.read(_MOST_BYTES)
        status, output, error = _by_resident(words, event, started) or _in_this_process(words, event, started)
        sys.stdout.write(output)
        sys.stdout.flush()
    except BaseException as failure:
        why = f"{type(failure).__name__}: {failure}"
        status, error = _BLOCK, f"Not executed: Signoff's hook failed ({why}). Tell the user.\n"
    try:
        os.write(2, error.encode(errors="replace"))
    finally:
        return status and _failure_status(event)  # noqa: B012  # A closed pipe must not change the status.


def _failure_status(event: bytes) -> int:
    import json

    try:
        return 1 if json.loads(event)["hook_event_name"] in _NEVER_BLOCKED else _BLOCK
    except Exception:
        return _BLOCK


def _in_this_process(words: list[str], event: bytes, started: float) -> Reply:
    from signoff.cli import hook

    return hook.run(words, hook.Request(event, started))


def _by_resident(words: list[str], event: bytes, started: float) -> Reply | None:
    """None if no resident process took the call."""
    idle = float(os.environ.get("SIGNOFF_HOOK_IDLE") or 900)
    if not idle > 0 or sys.platform == "win32" or not hasattr(_socket, "AF_UNIX"):
        return None
    for _ in range(2):  # The first may be just exiting, or may find that it has been upgraded.
        peer = _socket.socket(_socket.AF_UNIX)
        try:
            try:
                within = _hand_over(peer, idle, (words, event, started, os.getcwd(), dict(os.environ)))
            except ConnectionError:
                continue
            except OSError:
                return None
            if within is None:
                return None
            peer.settimeout(max(started + within - time.monotonic(), 0) + 2)
            reply: Reply = hook_socket.receive(peer)
            return reply
        finally:
            peer.close()
    return None


def _hand_over(peer: _socket.socket, idle: float, call: object) -> float | None:
    """The most seconds that the call will take, or None if it is left to this process."""
    folder, path = hook_socket.folder(), _import_path()
    if not os.path.lexists(folder):
        os.makedirs(folder, 0o700, exist_ok=True)
    if not hook_socket.is_private(folder):
        return None
    identity = _identity(path)
    address = f"{folder}/{zlib.crc32(ascii(identity).encode()):08x}.sock"
    peer.settimeout(_TAKEN_WITHIN)
    if peer.connect_ex(address):
        _start(peer, address, idle, path, identity)
    inode = os.lstat(address).st_ino
    if not hook_socket.is_own_user(peer):
        return None
    try:
        hook_socket.send(peer, (identity, call))
        within: float | None = hook_socket.receive(peer)
    except TimeoutError:
        hook_socket.remove(address, inode)
        raise
    return within


def _import_path() -> list[str]:
    """Without its first entry, which can be the agent's folder: the agent could put a `json.py` there."""
    path = [os.path.abspath(each) for each in sys.path[0 if sys.flags.safe_path else 1 :]]
    home = os.path.dirname(os.path.dirname(os.path.dirname(os.path.abspath(__file__))))
    return path if home in path else [home, *path]


def _identity(path: list[str]) -> str:
    """Hooks share a resident process if they run the same code, and see the same files and network."""
    views = ("/", "/proc/self/ns/mnt", "/proc/self/ns/net")
    seen = [os.stat(each).st_ino for each in views if os.path.exists(each)]
    return ascii((sys.executable, sys.version, __file__, path, seen, os.getegid(), sorted(os.getgroups())))


def _start(peer: _socket.socket, address: str, idle: float, path: list[str], identity: str) -> None:
    """The socket listens before its process exists, so hooks that race with this one queue on it."""
    import fcntl
    import socket
    import subprocess

    with open(f"{address}.lock", "a") as lock:
        give_up = time.monotonic() + _LOCKED_WITHIN
        while True:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            except BlockingIOError:
                if time.monotonic() > give_up:  # The hook that holds it has been suspended.
                    raise
                time.sleep(0.005)
        if not peer.connect_ex(address):
            return
        if os.path.lexists(address):
            os.unlink(address)
        with socket.socket(socket.AF_UNIX) as listener, open(f"{address}.log", "w") as log:
            listener.bind(address)
            listener.listen(socket.SOMAXCONN)
            command = [sys.executable, "-P", "-c", _START, address, str(idle), identity, *path]
            subprocess.Popen(command, stdin=listener.fileno(), stdout=log, stderr=log, cwd="/", start_new_session=True)
            peer.connect(address)
