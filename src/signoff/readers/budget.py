"""One bound on a reader's work for one call. It counts steps, so that the verdict does not depend on speed."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

#: A step is about as much work as looking at one entry of a folder.
MOST_STEPS = 500_000
_left: ContextVar[int | None] = ContextVar("steps left", default=None)
_folders: ContextVar[dict[str, Path]] = ContextVar("resolved folders")


class TooMany(Exception):
    """There is more to look at than a reader may."""


@contextmanager
def one_call() -> Iterator[None]:
    token, known = _left.set(MOST_STEPS), _folders.set({})
    try:
        yield
    finally:
        _left.reset(token)
        _folders.reset(known)


def folders() -> dict[str, Path]:
    """The folders that this call has resolved. The next call resolves them again."""
    return _folders.get({})


def spend(steps: int) -> None:
    if (left := _left.get()) is not None:
        _left.set(left - steps)
        if left < steps:
            raise TooMany
