"""An index of the history's words. It only names candidates, and each is then checked against what is stored.

Calls and votes never write to it. It follows a tenant's events by time: a segment holds all the words of the actions
that some thousands of events were about. An action that changes later is in a later segment too, or among the events
after the last segment, whose actions are all candidates.
"""

import heapq
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import islice

from signoff.engine.queries import search_text
from signoff.engine.transaction.clock_watch import INDEX_LAG
from signoff.engine.transaction.context import Core
from signoff.model.errors import SignoffError
from signoff.model.records import SegmentRow, Setting
from signoff.model.search_words import Term
from signoff.runtime.ids import new_id
from signoff.store import health
from signoff.store import search as s
from signoff.store.session import Session

#: The events for one segment. More make a smaller index, and leave more actions outside it.
EVENTS = 3000
#: The characters after which a segment is closed early.
_CHARACTERS = 1_000_000
_LAG = INDEX_LAG
#: The database looks for this many of a search's terms, and Python for all.
_TERMS_IN_SQL = 4
_EVER = 1e18
#: After every id, in any collation.
LAST = "zzzz"


def _lock(session: Session, tenant: str) -> None:
    session.lock_or_insert(Setting(f"search {tenant}", ""))


def _through(session: Session, tenant: str) -> float:
    """Every event up to this time is in the index."""
    found = session.one(s.THROUGH, tenant=tenant)
    return -_EVER if found is None else found


def forget(session: Session, tenant: str, action_id: str) -> None:
    """Empty the segments that hold an action's words. Until they are made again, all their actions are candidates."""
    _lock(session, tenant)
    session.run(s.BLANK, of_tenant=tenant, action=action_id)


# Writing


def _segments(core: Core, tenant: str, ids: list[str]) -> Iterator[tuple[SegmentRow, list[str]]]:
    """Each with those of its actions that were not erased when they were read. There is at least one."""
    documents, left = search_text.documents(core, ids), len(ids)
    while True:
        where: dict[str, list[str]] = defaultdict(list)
        rows: list[tuple[str, float, float | None]] = []
        size = 0
        for document in documents:
            place, known = str(len(rows)), len(where)
            for word in document.words:
                where[word].append(place)
            size += sum(map(len, islice(reversed(where), len(where) - known)))
            rows.append((document.row.id, document.row.created_at, document.row.erased_at))
            if size > _CHARACTERS:
                break
        # Words that are in the same actions share a line.
        lines = defaultdict(list)
        for word, places in where.items():
            lines[" ".join(places)].append(word)
        held, times = [row[0] for row in rows] or [""], [row[1] for row in rows] or [0.0]
        words, members = "\n".join(map(" ".join, lines.values())), "\n".join(f"{id} {at!r}" for id, at, _ in rows)
        limits = min(held), max(held), min(times), max(times)
        segment = SegmentRow(new_id("seg"), tenant, -_EVER, *limits, words, "\n".join(lines), members)
        yield segment, [id for id, _, erased in rows if erased is None]
        left -= len(rows)
        if size <= _CHARACTERS or not left:
            return


def _store(
    core: Core, tenant: str, ids: list[str], due: Callable[[Session], object], through: float, old: str = ""
) -> None:
    """Only the last segment moves the index on, and replaces `old`. `due` is false once another process has done so."""
    segments = _segments(core, tenant, ids)
    following = next(segments, None)
    while following:
        (segment, whole), following = following, next(segments, None)
        with core.db.write() as session:
            _lock(session, tenant)
            if not due(session):
                return
            batches = (s.batch(whole[start : start + s.BATCH]) for start in range(0, len(whole), s.BATCH))
            if any(session.all(s.ERASED, **each) for each in batches):
                segment.words = segment.places = None
            if following is None:
                segment.through = through
                session.run(s.DROP, id=old)
            session.insert(segment)


def _members(segment: SegmentRow) -> list[list[str]]:
    return [line.split() for line in segment.members.splitlines()]


def _step(core: Core, tenant: str) -> bool:
    """Add one segment or make an emptied one again, and say whether there was any to do."""
    with core.db.read() as session:
        now, after = session.now(), _through(session, tenant)
        through = session.one(s.TIME_OF, tenant=tenant, after=after, skip=EVENTS - 1)
        oldest = session.one(s.OLDEST_WRITER) if through is not None and session.is_remote else None
        is_due = through is not None and through < min(now, oldest or now) - _LAG
        ids = sorted(session.all(s.TOUCHED, tenant=tenant, after=after, through=through)) if is_due else []
        blank = None if is_due else session.one(s.BLANKED, tenant=tenant)
    if through is not None and is_due:

        def still_due(session: Session) -> bool:
            """The clock may have been set back meanwhile."""
            return _through(session, tenant) == after and through < session.now() - _LAG

        _store(core, tenant, ids, still_due, through)
    elif blank:
        ids = [id for id, _ in _members(blank)]
        _store(core, tenant, ids, lambda session: session.get(SegmentRow, blank.id), blank.through, blank.id)
    else:
        return False
    return True


def catch_up(core: Core, stop: Callable[[], bool] = bool, tenant: str | None = None) -> None:
    for each in [tenant] if tenant else core.db.all(health.TENANTS):
        while not stop() and _step(core, each):
            pass


# Reading


def _places(words: str, places: Sequence[str], term: Term) -> set[str]:
    found: set[str] = set()
    for piece in term:
        line, start = 0, 0
        while (at := words.find(piece, start)) >= 0:
            line += words.count("\n", start, at)
            found.update(places[line].split())
            if (start := words.find("\n", at)) < 0:
                break
    return found


def _matches(segment: SegmentRow, terms: Sequence[Term], since: float, until: float) -> list[str]:
    if segment.words is not None and segment.places is not None and terms:
        places = set.intersection(*map(partial(_places, segment.words, segment.places.split("\n")), terms))
        lines = segment.members.split("\n") if places else []
        members = [lines[int(place)].split() for place in places if place]
    else:
        members = _members(segment)
    return [id for id, at in members if since <= float(at) <= until]


class _Newest(str):
    """Puts the highest id on top of a heap."""

    __slots__ = ()
    __lt__ = str.__gt__


def candidates(
    core: Core, tenant: str, terms: Sequence[Term], seconds: tuple[float, float], before: str
) -> Iterator[str]:
    """Every action before `before` that matches, and some that do not. Newest first, each once."""
    # A database that cannot be written to is still searched in full, with more candidates.
    with suppress(SignoffError):
        catch_up(core, tenant=tenant)
    with core.db.read() as session:
        later = session.all(s.TOUCHED, tenant=tenant, after=_through(session, tenant), through=_EVER)
    heapq.heapify(heap := [_Newest(id) for id in later])
    longest = sorted(terms, key=lambda term: -len(term[0]))[:_TERMS_IN_SQL]
    query, (since, until) = s.segments(*map(len, longest)), seconds
    pieces = {f"t{i}_{n}": piece for i, term in enumerate(longest) for n, piece in enumerate(term)}
    read = partial(core.db.all, query, tenant=tenant, since=since, until=until, **pieces)
    high, last = LAST, ""
    while high:
        page = read(high=high, id=last, before=before)
        for segment in page:
            for id in _matches(segment, terms, since, until):
                heapq.heappush(heap, _Newest(id))
        high, last = (page[-1].high, page[-1].id) if len(page) == s.SEGMENTS_AT_ONCE else ("", "")
        # No segment that is still to come holds an id above `high`.
        while heap and str(heap[0]) > high:
            if (id := str(heapq.heappop(heap))) < before:
                yield (before := id)
