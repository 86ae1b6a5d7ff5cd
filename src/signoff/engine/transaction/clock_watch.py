"""The search index follows events by time. After a clock is set back, new events must not fall behind its end."""

import time

from signoff.runtime.recent import Recent
from signoff.store import search
from signoff.store.session import Session

#: The index stays this many seconds behind the clock.
INDEX_LAG = 60.0
#: For so long, one look is enough: the index cannot have caught up with it.
_GOOD_FOR = INDEX_LAG / 6


class ClockWatch:
    """A commit that stores events drops the segments that are ahead of them, unless this process has just looked."""

    def __init__(self) -> None:
        self._looked: Recent[str, tuple[float, float]] = Recent(1024)

    def before_commit(self, session: Session) -> dict[str, tuple[float, float]]:
        """Give the result to `committed`."""
        looks = {}
        for event in session.events[-1:]:
            at, ticks = self._looked.get(event.tenant, (float("inf"), 0.0))
            if not (0 <= event.at - at < _GOOD_FOR and time.monotonic() - ticks < _GOOD_FOR):
                session.run(search.DROP_AFTER, tenant=event.tenant, after=event.at - INDEX_LAG / 2)
                looks[event.tenant] = event.at, time.monotonic()
        return looks

    def committed(self, looks: dict[str, tuple[float, float]]) -> None:
        for tenant, look in looks.items():
            self._looked.put(tenant, look)
