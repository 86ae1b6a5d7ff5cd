"""Read a person's answer. End of input or a lost terminal gives None, which never approves."""

import os
import select
import sys
from collections.abc import Callable
from typing import TextIO

_POLL_SECONDS = 0.2


def _is_terminal(stream: TextIO | None) -> bool:
    try:
        return stream is not None and stream.isatty()
    except ValueError:  # It is closed.
        return False


def screen() -> TextIO | None:
    """Where to ask, if someone is at a terminal and this process is not in its background."""
    if not _is_terminal(sys.stdin):
        return None
    if sys.platform != "win32":
        try:
            if os.tcgetpgrp(sys.stdin.fileno()) != os.getpgrp():
                return None
        except OSError:
            pass  # A terminal that does not control this process has no background.
    return next(filter(_is_terminal, (sys.stderr, sys.stdout)), None)


def forget_typing() -> None:
    """Call this before showing a card: what was typed before it was not an answer to it."""
    if sys.platform != "win32" and _is_terminal(sys.stdin):
        import termios

        termios.tcflush(sys.stdin, termios.TCIFLUSH)


def ask(question: str, out: TextIO, wanted: Callable[[], bool] = lambda: True) -> str | None:
    """One line, stripped. None at the end of input, or once the answer is no longer `wanted`."""
    out.write(question)
    out.flush()
    line = ""
    try:
        line = _read_line(wanted)
    finally:
        if not line or not _is_terminal(sys.stdin):
            out.write("\n")
    return line.strip() if line else None


def _read_line(wanted: Callable[[], bool]) -> str:
    if sys.platform == "win32" or not _is_terminal(sys.stdin):
        return sys.stdin.readline().removeprefix("\ufeff") if sys.stdin else ""
    # A thread that blocks on the keyboard cannot be cancelled, and would take the next question's answer.
    line = b""
    while not line.endswith((b"\n", b"\r")):
        if not wanted():
            return ""
        if select.select([sys.stdin], [], [], _POLL_SECONDS)[0]:
            try:
                typed = os.read(sys.stdin.fileno(), 4096)
            except OSError:  # The terminal has gone.
                return ""
            if not typed:
                return ""
            line += typed
    return line.decode(sys.stdin.encoding, "replace")
