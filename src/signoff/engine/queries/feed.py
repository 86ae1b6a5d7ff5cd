"""Audit events as they happen, for whoever may read them."""

from signoff.engine.queries import listing, read_access
from signoff.engine.transaction.context import Core
from signoff.model import bounds
from signoff.model.records import Event
from signoff.store import listing as lists
from signoff.views.caller import Caller

_PAGE = bounds.LARGEST_PAGE
#: An event is stamped before it commits, so one may appear with an earlier time than those seen already.
#: Each look goes back this far. Too short, and a slow commit is missed; too long, and every look costs more.
OVERLAP = 10.0

Place = tuple[float, str, int]


def in_task(core: Core, caller: Caller, task_id: str, after: int, size: int = _PAGE) -> tuple[list[Event], int, bool]:
    """The readable events among the next `size`, the number of the last one looked at, and whether more follow."""
    rows = listing.timeline(core, caller.tenant, task_id, since=after + 1, size=size + 1)
    rows, more = rows[:size], len(rows) > size
    with core.db.read() as session:
        return list(filter(read_access.Sight(core, session, caller).event, rows)), rows[-1].seq if rows else after, more


class TenantFeed:
    """Follows all of a tenant's tasks by time, since they have no common order, and gives each event once."""

    def __init__(self, core: Core, caller: Caller, since: float | None) -> None:
        """With no `since`, it starts with what happens next."""
        self._core, self._caller = core, caller
        self._given: set[Place] = set()
        #: Every event before this time has been given.
        self.floor = core.db.now() - OVERLAP if since is None else since
        self._place: Place | None = None
        self._next_floor = self.floor
        while since is None and self._unseen()[1]:
            pass

    def _unseen(self) -> tuple[list[Place], bool]:
        with self._core.db.read() as session:
            if self._place is None:
                self._place, self._next_floor = (self.floor, "", 0), max(self.floor, session.now() - OVERLAP)
            at, task_id, seq = self._place
            places = session.all(lists.PLACES, tenant=self._caller.tenant, at=at, task_id=task_id, seq=seq, size=_PAGE)
        unseen = [place for place in places if place not in self._given]
        self._given.update(place for place in unseen if place[0] >= self._next_floor)
        self._place = places[-1] if len(places) == _PAGE else None
        if self._place is None:
            self.floor = self._next_floor
            self._given = {place for place in self._given if place[0] >= self.floor}
        return unseen, self._place is not None

    def more(self) -> tuple[list[tuple[float, Event]], bool]:
        """Some new events, each with the `since` that resumes from it; and whether to ask again at once."""
        unseen, again = self._unseen()
        with self._core.db.read() as session:
            sight = read_access.Sight(self._core, session, self._caller)
            rows = (session.get(Event, self._caller.tenant, task_id, seq) for _, task_id, seq in unseen)
            return [(min(row.at, self._next_floor), row) for row in rows if row and sight.event(row)], again
