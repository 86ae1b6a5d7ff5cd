"""Input that never ends, which fills the disk when it is written to a file."""

import math
import re
from collections.abc import Mapping

from signoff.readers.notes import Notes
from signoff.readers.shell.values import NotKnown

_DEVICES = ("/dev/zero", "/dev/random", "/dev/urandom")
_MOST_BYTES = 1 << 30


def _is_read(notes: Notes) -> bool:
    return "yes" in notes.programs or any(str(path) in _DEVICES for path in notes.paths)


def check_line(notes: Notes) -> None:
    """`head` is taken to end it, and `dd` is checked by its count."""
    if _is_read(notes) and not {"head", "dd"} & set(notes.programs):
        written = [each for each in notes.changes if each.kind in ("write", "append", "place") and each.content is None]
        if written:
            notes.unknown(notes.workspace.shown(written[0].path), "it may be written until the disk is full")


def check_dd(notes: Notes, given: Mapping[str, str]) -> None:
    block = max((_size(given[name]) for name in ("bs", "ibs") if name in given), default=512)
    if block * _size(given.get("count", "")) > _MOST_BYTES and given.get("of") != "/dev/null" and _is_read(notes):
        raise NotKnown("it may write until the disk is full")


def _size(text: str) -> float:
    found = re.fullmatch(r"([1-9]\d{0,17})([KMG]?)(I?B)?", text.upper(), re.ASCII)
    return int(found[1]) << 10 * " KMG".index(found[2] or " ") if found else math.inf
