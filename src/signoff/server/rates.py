"""Allow a burst, then a steady rate, for each caller. The count is this process's own."""

import math
import threading
import time
from collections import OrderedDict
from collections.abc import Callable

_REMEMBERED = 50_000


class Rate:
    def __init__(self, per_second: float, burst: float, now: Callable[[], float] = time.monotonic) -> None:
        self._per_second = per_second
        self._burst = burst
        self._now = now
        self._left: OrderedDict[object, tuple[float, float]] = OrderedDict()
        self._lock = threading.Lock()

    def take(self, caller: object) -> int:
        """0 if the request may go on; else the seconds to wait."""
        with self._lock:
            now = self._now()
            left, then = self._left.pop(caller, (self._burst, now))
            left = min(self._burst, left + max(now - then, 0) * self._per_second)
            self._left[caller] = (left - 1 if left >= 1 else left), now
            if len(self._left) > _REMEMBERED:
                self._left.popitem(last=False)
            return 0 if left >= 1 else math.ceil((1 - left) / self._per_second)
