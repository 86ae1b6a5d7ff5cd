"""Durations as users write them, and instants as they are stored (seconds since the epoch)."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import TypeAlias

from pydantic_core import SchemaValidator, core_schema

from signoff.model.errors import SignoffError
from signoff.model.phrase import say

Duration: TypeAlias = float | str | timedelta

_UNITS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800}
_PART = re.compile(r"(\d+(?:\.\d+)?)\s*(ms|[smhdw])\s*")
_LONGEST = 100 * 365 * 86400


def seconds(value: Duration, *, zero: bool = False) -> float:
    """Read `90`, `"15m"`, `"1h30m"` or a `timedelta`."""
    total = -1.0
    if isinstance(value, str) and value.startswith("P"):  # How a timedelta is written in JSON.
        with suppress(ValueError):
            value = SchemaValidator(core_schema.timedelta_schema()).validate_python(value)
    if isinstance(value, timedelta):
        total = value.total_seconds()
    elif isinstance(value, str):
        text = value.strip().lower()
        # Only a number on its own is seconds: the end of "1h30" is more likely meant as minutes.
        text += "s" if text.replace(".", "").isdecimal() else ""
        if 0 < len(text) < 50 and not _PART.sub("", text):
            total = sum(float(number) * _UNITS[unit] for number, unit in _PART.findall(text))
    elif isinstance(value, int | float) and not isinstance(value, bool):
        total = value
    if 0 < total <= _LONGEST or (zero and total == 0):
        return float(total)
    raise SignoffError(
        "invalid_duration",
        say(
            "{given} is not a duration. Write a positive number of seconds, or text such as 30s, 15m, 24h or 7d.",
            given=f"{value!r:.60}",
        ),
    )


def compact(duration: float) -> str:
    """`5400` as `1h 30m`."""
    rest, parts = round(duration), []
    for unit in "dhms":
        count, rest = divmod(rest, int(_UNITS[unit]))
        if count:
            parts.append(f"{count}{unit}")
    return " ".join(parts[:2]) or f"{duration:g}s"


def moment(instant: float) -> datetime:
    return datetime.fromtimestamp(instant, UTC)


def iso(instant: float) -> str:
    return moment(instant).isoformat(timespec="microseconds").replace("+00:00", "Z")


def from_iso(text: str) -> float:
    return datetime.fromisoformat(text).timestamp()


def time_or_seconds(value: datetime | Duration) -> datetime | float:
    """For an end that may be given either way. A time with no zone is in this machine's."""
    if isinstance(value, str) and "-" in value[1:]:
        with suppress(ValueError, OverflowError):
            return datetime.fromisoformat(value.strip()).astimezone()
    return value.astimezone() if isinstance(value, datetime) else seconds(value)
