"""Percentiles, for reports and backtests."""

import math
from typing import Any


def percentile(values: list[Any], share: float) -> Any:
    """By nearest rank, so it is always a value that occurred."""
    return sorted(values)[max(math.ceil(share * len(values)), 1) - 1] if values else None
