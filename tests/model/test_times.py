import random
from datetime import timedelta

import pytest

from signoff import SignoffError
from signoff.model import times
from tests.support import refused


@pytest.mark.parametrize(
    "given",
    [5400, 5400.0, "5400s", "90 min", "1 hour 30 minutes", "90m", " 1H 30M ", "1.5h", "PT1H30M", timedelta(minutes=90)],
)
def test_a_duration_can_be_written_in_many_ways(given):
    assert times.seconds(given) == 5400


@pytest.mark.parametrize("given", [0, -1, True, None, "", "soon", "1h30", "1,5h", "-5m", float("nan"), float("inf")])
def test_what_is_not_clearly_a_duration_is_refused(given):
    with refused("invalid_duration"):
        times.seconds(given)


@pytest.mark.parametrize(
    ("given", "readings"), [("24", "24s, 24min, 24h or 24d"), ("6M", "6min .* 183d"), ("1M 2d", "1min")]
)
def test_a_duration_with_two_readings_is_refused_with_both(given, readings):
    with pytest.raises(SignoffError, match=readings):
        times.seconds(given)


def test_a_timeout_is_in_seconds_even_as_text():
    assert [times.seconds(given, zero=True) for given in ("0", "25", "500ms")] == [0, 25, 0.5]


def test_an_instant_is_written_as_datetime_rounds_it_since_stored_audit_links_cover_that_text():
    chance = random.Random(1)
    ties = [whole + chance.randrange(2_000_000) / 2e6 for whole in (-2, 0, 59, 1_800_000_000) for _ in range(500)]
    for instant in [0, 59.9999995, 1_800_000_000.9999998, *ties, *(chance.uniform(0, 4e9) for _ in range(2000))]:
        assert times.iso(instant) == times.moment(instant).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
