"""Text and durations, cut to a size that can be stored and shown."""

import re
from collections.abc import Iterable

TEXT_LENGTH = 10_000


_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


def storable(text: str) -> str:
    """Spell out the few characters that a database or UTF-8 cannot hold."""
    if text.isprintable():
        return text
    return _UNSTORABLE.sub(lambda found: f"<U+{ord(found[0]):04X}>", text)


def clip(text: str, length: int = TEXT_LENGTH) -> str:
    """Text from a model or an exception, cut with a mark that says so."""
    return storable(text if len(text) <= length else f"{text[:length]}… [{len(text) - length:,} more]")


def compact(duration: float) -> str:
    """`5400` as `1h 30m`."""
    rest, parts = round(duration), []
    for unit, size in (("d", 86400), ("h", 3600), ("m", 60), ("s", 1)):
        count, rest = divmod(rest, size)
        if count:
            parts.append(f"{count}{unit}")
    return " ".join(parts[:2]) or f"{duration:g}s"


def counted(count: int, one: str, many: str | None = None) -> str:
    """`1 file`, `1,200 files`."""
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def first_few(names: Iterable[str], most: int = 3) -> str:
    """`a, b, c and 2 more`."""
    names = list(names)
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")
