from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from signoff.model import dates
from tests.support import refused

NOW = datetime(2026, 3, 9, 20, tzinfo=UTC).timestamp()  # Already the 10th in Shanghai.
SHANGHAI = ZoneInfo("Asia/Shanghai")
THE_FIFTH = "2026-03-05 2026/3/5 2026.3.5 20260305 2026年3月5日 3月5日 5-Mar-2026 ２０２６-０３-０５"


def utc(given, zone=SHANGHAI):
    span = dates.span(given, given, NOW, zone)
    return " to ".join(f"{end.astimezone(UTC):%m-%d %H:%M:%S}" for end in (span.since, span.until))


@pytest.mark.parametrize("given", [*THE_FIFTH.split(), " 5 March 2026 ", "MARCH 5th, 2026", "mar 5", date(2026, 3, 5)])
def test_a_date_is_its_whole_day_in_the_zone(given):
    assert utc(given) == "03-04 16:00:00 to 03-05 15:59:59"


@pytest.mark.parametrize(
    ("given", "meant"),
    [
        ("Today", "03-09 16:00:00 to 03-10 15:59:59"),
        ("昨天", "03-08 16:00:00 to 03-09 15:59:59"),
        ("2026-02", "01-31 16:00:00 to 02-28 15:59:59"),
        ("December", "11-30 16:00:00 to 12-31 15:59:59"),
        ("25/02/2026", "02-24 16:00:00 to 02-25 15:59:59"),
        ("2026-03-05 14:30", "03-05 06:30:00 to 03-05 06:30:59"),
        ("yesterday 2:30 PM", "03-09 06:30:00 to 03-09 06:30:59"),
        ("2026-03-05T14:30:10Z", "03-05 14:30:10 to 03-05 14:30:10"),
        ("2026-03-05T14:30:10.5-05:00", "03-05 19:30:10 to 03-05 19:30:10"),
        ("2026-03-05T14:30:10 01:00", "03-05 13:30:10 to 03-05 13:30:10"),
        ("7d", "03-02 20:00:00 to 03-02 20:00:00"),
        ("2 hours ago", "03-09 18:00:00 to 03-09 18:00:00"),
        (timedelta(hours=2), "03-09 18:00:00 to 03-09 18:00:00"),
    ],
)
def test_other_forms(given, meant):
    assert utc(given) == meant


def test_a_day_on_which_the_clocks_change_is_whole():
    assert utc("2026-03-08", ZoneInfo("America/New_York")) == "03-08 05:00:00 to 03-09 03:59:59"
    assert utc("2026-04-04", ZoneInfo("America/Santiago")) == "04-04 03:00:00 to 04-05 03:59:59"


def test_what_is_unclear_is_refused():
    for given in ("soon", "2026-02-30", "2026-03-05 25:00", "7", "0000-01-01", "9999-12-31", "1" * 500, 5, "\0"):
        with refused("invalid_date", "is not a date"):
            utc(given)
    with refused("invalid_date", "2026-03-05 or 2026-05-03"):
        utc("05/03/2026")
    with refused("invalid_duration", "minutes or months"):
        utc("6m")
    with refused("invalid_date", "ends before it starts"):
        dates.span("today", "yesterday", NOW)
    with refused("invalid_date", "no time zone"):
        dates.zone_named("../etc")
