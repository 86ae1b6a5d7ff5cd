"""A range of dates, as people type its ends. Each end includes all of the day, month or minute that it names."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from typing import TypeAlias
from zoneinfo import ZoneInfo

from signoff.model import times
from signoff.model.errors import SignoffError
from signoff.model.names import fold
from signoff.model.phrase import say

When: TypeAlias = str | date | datetime | timedelta

_TICK = timedelta(microseconds=1)
_DAYS_AGO = {"today": 0, "yesterday": 1, "今天": 0, "昨天": 1}
_MONTHS = "january february march april may june july august september october november december"
_NUMERIC = r"(?P<year>\d{4})(?:[-/.年] ?(?P<month>\d\d?)(?:[-/.月] ?(?P<day>\d\d?)[日号]?|月)?|年)?"
_DATES = [
    re.compile(form)
    for form in (
        _NUMERIC,
        r"(?P<year>\d{4})(?P<month>\d\d)(?P<day>\d\d)",
        r"(?P<month>\d\d?)月(?P<day>\d\d?)[日号]?",
        r"(?:(?P<day>\d\d?)(?:st|nd|rd|th|\.)?[ -])?(?P<month>[a-z]{3,9})\.?(?:,?[ -](?P<year>\d{4}))?",
        r"(?P<month>[a-z]{3,9})\.? (?P<day>\d\d?)(?:st|nd|rd|th)?(?:,? (?P<year>\d{4}))?",
    )
]
_EITHER_WAY = re.compile(r"(\d\d?)[-/.](\d\d?)[-/.](\d{4})")
#: A space stands for the plus of an offset that a URL did not escape.
_TIME = re.compile(
    r"(?P<date>.*?)(?:^|,? |t|(?<=日))(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?P<fraction>\.\d+)?)?"
    r"(?: ?(?P<half>[ap])m)?(?: ?(?P<utc>z|utc|gmt))?(?: ?(?P<offset>[-+ ]\d\d(?::?[0-5]\d)?))?"
)


@dataclass(frozen=True)
class Span:
    """The first and the last microsecond. None is no limit."""

    since: datetime | None = None
    until: datetime | None = None

    def __bool__(self) -> bool:
        return bool(self.since or self.until)

    @property
    def seconds(self) -> tuple[float, float]:
        """For comparing with stored times, which are shown rounded to a microsecond."""
        return self.since.timestamp() - 5e-7 if self.since else -1e18, (
            self.until.timestamp() + 5e-7 if self.until else 1e18
        )

    def iso(self) -> dict[str, str]:
        return {name: end.isoformat(timespec="microseconds") for name, end in vars(self).items() if end}


def zone_named(name: str) -> tzinfo:
    with suppress(KeyError, ValueError, OSError):
        if re.fullmatch(r"[\w+-]{1,30}(/[\w+-]{1,30}){0,2}", name):
            return UTC if name.upper() == "UTC" else ZoneInfo(name)
    why = say("{given} is no time zone. Write one such as Asia/Shanghai.", given=f"{name!r:.60}")
    raise SignoffError("invalid_date", why)


def span(since: When | None, until: When | None, now: float, zone: tzinfo | None = None) -> Span:
    """A time with no offset is in `zone`, or else in this machine's."""
    first, last = (
        None if end is None or not str(end).strip() else _read(end, times.moment(now), zone)[side]
        for side, end in enumerate((since, until))
    )
    if first and last and first.timestamp() > last.timestamp():
        why = say("The range ends before it starts: {since} is after {until}.", since=str(since), until=str(until))
        raise SignoffError("invalid_date", why)
    return Span(first, last)


def _read(given: When, now: datetime, zone: tzinfo | None) -> tuple[datetime, datetime]:
    def placed(moment: datetime) -> datetime:
        return moment if moment.tzinfo else moment.replace(tzinfo=zone) if zone else moment.astimezone()

    with suppress(ValueError, OverflowError, OSError):
        if isinstance(given, datetime):
            return placed(given), placed(given)
        text = " ".join(fold(str(given)[:100]).split())
        if not isinstance(given, timedelta) and (found := _period(text, now.astimezone(zone).date())):
            start, end = found
            # Where clocks go back at midnight, the day ends at the second 23:59.
            return placed(start), placed((end - _TICK).replace(fold=1))
        if isinstance(given, timedelta) or re.fullmatch(r"now|(last )?[\d.]+ ?[a-z][a-z\d. ]*", text):
            ago = _ago(given if isinstance(given, timedelta) else text)
            return (moment := (now - timedelta(seconds=ago)).astimezone(zone)), moment
    why = say(
        "{given} is not a date. Write 2026-03-05, 2026-03-05 14:30, yesterday, or 7d for seven days ago.",
        given=f"{given!r:.60}",
    )
    raise SignoffError("invalid_date", why)


def _ago(given: str | timedelta) -> float:
    if given == "now":
        return 0
    length = given.removeprefix("last ").removesuffix(" ago") if isinstance(given, str) else given
    try:
        times.typed(length)
    except SignoffError:
        raise ValueError from None
    return times.typed(length, long=True)


def _period(text: str, today: date) -> tuple[datetime, datetime] | None:
    """Its start, and the start of the next."""
    if not (clock := _TIME.fullmatch(text)):
        days = _days(text, today)
        return days and (datetime.combine(days[0], time()), datetime.combine(days[1], time()))
    days = _days(clock["date"] or "today", today)
    hour = int(clock["hour"])
    if days is None or (days[1] - days[0]).days > 1 or (clock["half"] and not 0 < hour <= 12):
        return None
    if clock["half"]:
        hour = hour % 12 + 12 * (clock["half"] == "p")
    offset = (clock["offset"] or "").replace(" ", "+") or ("Z" if clock["utc"] else "")
    typed = f"{days[0]}T{hour:02}:{clock['minute']}:{clock['second'] or '00'}{clock['fraction'] or ''}{offset}"
    start = datetime.fromisoformat(typed)
    if clock["fraction"]:
        return start, start + max(_TICK, timedelta(seconds=10 ** (1 - len(clock["fraction"]))))
    return start, start + timedelta(seconds=1 if clock["second"] else 60)


def _days(text: str, today: date) -> tuple[date, date] | None:
    if text in _DAYS_AGO:
        return (day := today - timedelta(_DAYS_AGO[text])), day + timedelta(1)
    if either := _EITHER_WAY.fullmatch(text):
        low, high = sorted(map(int, either.groups()[:2]))
        if 0 < low < high <= 12:
            readings = {"one": f"{either[3]}-{low:02}-{high:02}", "other": f"{either[3]}-{high:02}-{low:02}"}
            raise SignoffError(
                "invalid_date", say("{given} could be two dates. Write {one} or {other}.", given=text, **readings)
            )
        text = f"{either[3]}-{low}-{high}"
    if not (found := next(filter(None, (form.fullmatch(text) for form in _DATES)), None)):
        return None
    named = found["month"] or "1"
    months = [n for n, name in enumerate(_MONTHS.split(), 1) if name.startswith(named)]
    if not (months or named.isdigit()):
        return None
    month, day_of_month = months[0] if months else int(named), int(found["day"] or 1)
    # With no year, it is the latest such date that is not in the future.
    year = int(found.groupdict().get("year") or today.year - ((month, day_of_month) > (today.month, today.day)))
    start = date(year, month, day_of_month)
    if found["day"]:
        return start, start + timedelta(1)
    return start, date(year + month // 12, month % 12 + 1, 1) if found["month"] else date(year + 1, 1, 1)
