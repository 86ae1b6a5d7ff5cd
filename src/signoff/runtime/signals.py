"""Signals that ask a command to end."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def caught(*names: str, once: bool = False) -> Iterator[list[int]]:
    """List signals instead of raising, so that running work ends. With `once`, a second has its usual effect."""
    seen: list[int] = []

    def restore() -> None:
        for number, handler in before.items():
            signal.signal(number, handler)

    def note(number: int, _: object) -> None:
        seen.append(number)
        if once:
            restore()

    before = {number: signal.getsignal(number) for name in names if (number := getattr(signal, name, None))}
    for number in before:
        signal.signal(number, note)
    try:
        yield seen
    finally:
        restore()
