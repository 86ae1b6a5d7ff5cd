"""Which of many values are unlike the rest.

Only a few can be, and only where a gap sets them apart. A long tail has no such gap, so it gets no marks.
"""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from math import isqrt, log
from typing import TypeVar

H = TypeVar("H", bound=Hashable)

#: With fewer values, there is no "rest".
FEWEST = 4
#: Below this, values lie far apart by chance, so a gap must be wider.
_MANY = 12


def few(total: int) -> int:
    """How many may stand out: 1 of 4, 10 of 100, 22 of 500, 100 of 10,000."""
    return min(total // FEWEST, isqrt(total))


def extremes(ordered: Sequence[float]) -> tuple[int, int]:
    """How many of these ascending numbers lie far below the rest, and how many far above."""
    total = len(ordered)
    if not (most := few(total)):
        return 0, 0
    distinct, wide = len(set(ordered)), 0.25 if total >= _MANY else 2

    def is_apart(value: float, neighbour: float, far_end: float) -> bool:
        gap = abs(value - neighbour)
        return gap > 2 * abs(neighbour - far_end) and gap >= wide * min(abs(value), abs(neighbour))

    def is_tiny(value: float, neighbour: float, far_end: float) -> bool:
        """Small numbers lie close together, however many times smaller one of them is."""
        if value > 0:
            return neighbour / value > max(3, far_end / neighbour)
        return neighbour >= 0 and neighbour - value > 2 * (far_end - neighbour) / distinct

    # The far end leaves out what may stand out on the other side.
    bottom, top, counts = ordered[most], ordered[-most - 1], range(most, 0, -1)
    lows = (n for n in counts if any(test(ordered[n - 1], ordered[n], top) for test in (is_apart, is_tiny)))
    highs = (n for n in counts if is_apart(ordered[-n], ordered[-n - 1], bottom))
    beyond = _beyond_any_tail(ordered)
    return next(lows, 0), max(next(highs, 0), beyond if beyond <= most else 0)


def _beyond_any_tail(ordered: Sequence[float]) -> int:
    """Large values may rise in steps, with no wide gap. Count those that even a power law would rarely reach."""
    median, ninth = ordered[len(ordered) // 2], ordered[len(ordered) * 9 // 10]
    if not 0 < median < ninth:
        return 0
    reach = max(log(3), log(ninth / median) * log(2 * len(ordered)) / log(5))
    return sum(value > ninth and log(value / ninth) > reach for value in ordered)


def rare(counts: Counter[H]) -> list[H]:
    """The values that few have, where every other value is far more common. The rarest is first."""
    total, ascending = counts.total(), sorted(counts.items(), key=lambda each: each[1])
    most, times, so_far, found = few(total), min(max(total // FEWEST, 3), 8), 0, 0
    for place, (_, count) in enumerate(ascending[:-1], 1):
        if (so_far := so_far + count) > most or count > max(2, most // 2):
            break
        if ascending[place][1] >= times * count:
            found = place
    return [value for value, _ in ascending[:found]]


def repeated(values: Iterable[H]) -> list[H]:
    """The few values that occur again, where most occur once. The most frequent is first."""
    counts = Counter(values)
    again, total = [value for value, count in counts.most_common() if count > 1], counts.total()
    return again if len(again) <= few(total) and 2 * (len(counts) - len(again)) >= total else []
