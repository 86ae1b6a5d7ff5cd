"""CEL's timestamps and durations, which count nanoseconds."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from decimal import Decimal
from zoneinfo import ZoneInfo

SECOND = 10**9
UNITS = {"ns": 1, "us": 10**3, "ms": 10**6, "s": SECOND, "m": 60 * SECOND, "h": 3600 * SECOND}
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_AMOUNT = r"([0-9]++\.?+[0-9]*+|\.[0-9]++)(ns|us|ms|s|m|h)"
_OFFSET = re.compile(r"([-+]?)([0-9]{1,2})(?::?([0-5][0-9]))?")
_RFC_3339 = re.compile(
    r"\s*(\d{1,4})-(\d\d?)-(\d\d?)T(\d\d?):(\d\d?):([0-5]?\d|60)(?:\.(\d+))?(Z|[-+]\d\d(?::?\d\d)?)\s*",
    re.ASCII | re.IGNORECASE,
)

#: What each method reads from a date and time. CEL counts from 0, except in `getDate` and the year.
PARTS: dict[str, Callable[[datetime], int]] = {
    "getFullYear": lambda at: at.year,
    "getMonth": lambda at: at.month - 1,
    "getDayOfYear": lambda at: at.timetuple().tm_yday - 1,
    "getDayOfMonth": lambda at: at.day - 1,
    "getDate": lambda at: at.day,
    "getDayOfWeek": lambda at: at.isoweekday() % 7,
    "getHours": lambda at: at.hour,
    "getMinutes": lambda at: at.minute,
    "getSeconds": lambda at: at.second,
    "getMilliseconds": lambda at: at.microsecond // 1000,
}


def _fraction(nanos: int) -> str:
    return re.sub(r"\.?(000)+$", "", f".{nanos % SECOND:09}")


@dataclass(frozen=True, order=True)
class Duration:
    nanos: int

    def __post_init__(self) -> None:
        if abs(self.nanos) >= 315_576_000_001 * SECOND:
            raise ValueError("a duration is at most 10,000 years")

    def __str__(self) -> str:
        return f"{'-' if self.nanos < 0 else ''}{abs(self.nanos) // SECOND}{_fraction(abs(self.nanos))}s"

    def count(self, unit: str) -> int:
        """In whole units. Milliseconds are only those beyond the whole seconds."""
        size = abs(self.nanos) % SECOND if unit == "ms" else abs(self.nanos)
        return size // UNITS[unit] * (-1 if self.nanos < 0 else 1)


@dataclass(frozen=True, order=True)
class Timestamp:
    nanos: int

    def __post_init__(self) -> None:
        if not -62_135_596_800 <= self.nanos // SECOND <= 253_402_300_799:
            raise ValueError("a timestamp lies in the years 1 to 9999")

    def __str__(self) -> str:
        return f"{self.at().replace(tzinfo=None).isoformat(timespec='seconds')}{_fraction(self.nanos)}Z"

    def at(self, zone: str = "") -> datetime:
        return (_EPOCH + timedelta(microseconds=self.nanos // 1000)).astimezone(_zone(zone))


def _zone(name: str) -> tzinfo:
    if name in ("", "Z", "z"):
        return UTC
    if offset := _OFFSET.fullmatch(name):
        size = timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0))
        return timezone(-size if offset[1] == "-" else size)
    try:
        return ZoneInfo(name)
    except (LookupError, ValueError, OSError):
        raise ValueError("the time zone is not known") from None


def duration(text: str) -> Duration:
    if not re.fullmatch(f"[-+]?(?:0|(?:{_AMOUNT})+)", text):
        raise ValueError('a duration is written as "1h30m", with h, m, s, ms, us or ns')
    nanos = sum(Decimal(number) * UNITS[unit] for number, unit in re.findall(_AMOUNT, text))
    return Duration(int(min(nanos, 10**30)) * (-1 if text[0] == "-" else 1))


def timestamp(text: str) -> Timestamp:
    if not (found := _RFC_3339.fullmatch(text)):
        raise ValueError('a timestamp is written as "2030-01-31T09:00:00Z"')
    year, month, day, hour, minute, second = map(int, found.groups()[:6])
    since = datetime(year, month, day, hour, minute, tzinfo=_zone(found[8])) - _EPOCH
    # A leap second is the start of the next minute.
    fraction = 0 if second == 60 else int((found[7] or "")[:9].ljust(9, "0"))
    return Timestamp((since // timedelta(seconds=1) + second) * SECOND + fraction)
