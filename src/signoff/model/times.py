"""Durations as users write them, and instants as they are stored (seconds since the epoch)."""

import math
import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from typing import TypeAlias

from pydantic_core import SchemaValidator, core_schema

from signoff.model.errors import SignoffError
from signoff.model.phrase import say

Duration: TypeAlias = float | str | timedelta

_UNITS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800}
_WORDS = {
    "ms": "ms",
    "s": "s secs? seconds?",
    "m": "m mins? minutes?",
    "h": "h hrs? hours?",
    "d": "d days?",
    "w": "w weeks?",
}
_NUMBER = r"\d+(?:\.\d+)?"
_PART = re.compile(
    rf"({_NUMBER})\s*(?:"
    + "|".join(f"(?P<{unit}>{'|'.join(words.split())})" for unit, words in _WORDS.items())
    + r")(?![a-z])\s*"
)
_LONGEST = 100 * 365 * 86400


def seconds(value: Duration, *, zero: bool = False) -> float:
    """Read `90`, `"15m"`, `"1h30m"` or a `timedelta`. `zero` is for a timeout, which is in seconds even as `"90"`."""
    total = -1.0
    if isinstance(value, str) and value.startswith("P"):  # How a timedelta is written in JSON.
        with suppress(ValueError):
            value = SchemaValidator(core_schema.timedelta_schema()).validate_python(value)
    if isinstance(value, timedelta):
        total = value.total_seconds()
    elif isinstance(value, str) and 0 < len(text := value.strip()) < 50:
        # Only a number on its own is seconds: the end of "1h30" is more likely meant as minutes.
        text += "s" if zero and re.fullmatch(_NUMBER, text) else ""
        _refuse_ambiguous(text, "M")
        if not _PART.sub("", text := text.lower()):
            total = sum(float(part[1]) * _UNITS[part.lastgroup or ""] for part in _PART.finditer(text))
    elif isinstance(value, int | float) and not isinstance(value, bool):
        total = value
    if 0 < total <= _LONGEST or (zero and total == 0):
        return float(total)
    raise SignoffError(
        "invalid_duration",
        say(
            "{given} is not a duration. Write a positive number with a unit, such as 30s, 15m, 24h or 7d. "
            "Give months and years in days.",
            given=f"{value!r:.60}",
        ),
    )


def typed(value: Duration, *, long: bool = False) -> float:
    """Read a duration that a person typed: a number needs a unit. With `long`, `6m` is refused, as it may be months."""
    if isinstance(value, str | int | float):
        _refuse_ambiguous(str(value).strip()[:50], "[Mm]" if long else "M")
    return seconds(value)


def _refuse_ambiguous(text: str, month: str) -> None:
    if re.fullmatch(_NUMBER, text) and float(text):
        why = say(
            "{given} could be seconds, minutes, hours or days. Write {given}s, {given}min, {given}h or {given}d.",
            given=text,
        )
    # After hours, as in 1H 30M, it is minutes.
    elif found := re.match(rf"({_NUMBER})\s*{month}(?![A-Za-z])(?!.*[sS])", text):
        why = say(
            "{given} could be minutes or months. Write {count}min for minutes, or {days}d for months.",
            given=found[0],
            count=found[1],
            days=str(math.ceil(float(found[1]) * 365 / 12)),
        )
    else:
        return
    raise SignoffError("invalid_duration", why)


def moment(instant: float) -> datetime:
    return datetime.fromtimestamp(instant, UTC)


def iso(instant: float) -> str:
    """In UTC, to the microsecond, rounded as `moment` does. Audit links cover this text."""
    fraction, whole = math.modf(instant)
    carry, microseconds = divmod(round(fraction * 1e6), 1_000_000)
    return f"{_to_the_second(whole + carry)}.{microseconds:06}Z"


@lru_cache(16)
def _to_the_second(instant: float) -> str:
    return moment(instant).isoformat().removesuffix("+00:00")


def from_iso(text: str) -> float:
    return datetime.fromisoformat(text).timestamp()


def time_or_seconds(value: datetime | Duration) -> datetime | float:
    """Read a deadline that is a time or a duration. A time with no zone is in this machine's zone."""
    if isinstance(value, str) and "-" in value[1:]:
        with suppress(ValueError, OverflowError):
            return datetime.fromisoformat(value.strip()).astimezone()
    return value.astimezone() if isinstance(value, datetime) else seconds(value)
