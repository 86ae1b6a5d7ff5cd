from datetime import timedelta

import pytest

from signoff.model import times
from tests.support import refused


@pytest.mark.parametrize("given", [5400, 5400.0, "5400", "90m", " 1H 30M ", "1.5h", "PT1H30M", timedelta(minutes=90)])
def test_a_duration_can_be_written_in_many_ways(given):
    assert times.seconds(given) == 5400


@pytest.mark.parametrize("given", [0, -1, True, None, "", "soon", "1h30", "1,5h", "-5m", float("nan"), float("inf")])
def test_what_is_not_clearly_a_duration_is_refused(given):
    with refused("invalid_duration"):
        times.seconds(given)
