"""How far an app has read each of a customer's tasks, in a text of bounded length.

Tasks have no common order: an event is stamped before it commits. So a mark holds a time, `floor`, that stands for
the last event before it in each task, and the exact places of the few tasks that have changed since. It also holds a
digest of the audit links at all those places. If a slow commit or a restore has changed what the mark stands for,
the digest differs, and the customer's history is read again from its start. So nothing is ever skipped.
"""

from __future__ import annotations

import base64
import hashlib
import json
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from pydantic import TypeAdapter

from signoff.engine.queries.feed import OVERLAP
from signoff.model.errors import SignoffError
from signoff.model.records import Event
from signoff.store.customers import Head
from signoff.store.session import Session

#: The most tasks whose exact places a mark holds.
_RECENT = 32
_LONGEST = 4096


def _digest(texts: Iterable[str]) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(json.dumps(sorted(texts)).encode()).digest()[:9]).decode()


@dataclass(frozen=True)
class Mark:
    floor: float
    #: By the digest of the task's id.
    recent: dict[str, int]
    links: str

    @classmethod
    def at(cls, heads: Sequence[Head], now: float) -> Mark:
        """At the end of every chain."""
        stamps = sorted((head.at for head in heads if head.at is not None), reverse=True)
        floor = max([now - OVERLAP, *(math.nextafter(at, math.inf) for at in stamps[_RECENT : _RECENT + 1])])
        recent = {_digest([head.task_id]): head.seq for head in heads if head.at is not None and head.at >= floor}
        return cls(floor, recent, _digest(head.link for head in heads if head.seq))

    def places(self, session: Session, tenant: str, heads: Sequence[Head]) -> dict[str, int]:
        """The number of the last event that was read in each task. `heads` were read with this mark's floor."""
        places, links = {}, []
        for head in heads:
            seq, link = head.floor_seq, head.floor_link
            if self.recent and (exact := self.recent.get(_digest([head.task_id]))) is not None:
                event = None if exact == head.seq else session.get(Event, tenant, head.task_id, exact)
                seq, link = exact, event.link if event else head.link
            if seq and link:
                places[head.task_id] = seq
                links.append(link)
        return places if _digest(links) == self.links else {}


@dataclass(frozen=True)
class Cursor:
    #: Where the app stood before these changes. None when it began with what is open.
    start: Mark | None
    #: Only between the pages of one set of changes: where it will stand after them, and the last card given.
    end: Mark | None = None
    after: str = ""

    def __str__(self) -> str:
        return base64.urlsafe_b64encode(_JSON.dump_json(self, exclude_defaults=True)).decode().rstrip("=")

    @classmethod
    def read(cls, text: str | None) -> Cursor:
        if text is None:
            return cls(None)
        try:
            cursor = _JSON.validate_json(base64.urlsafe_b64decode(f"{text[:_LONGEST]}=="))
        except (ValueError, TypeError):
            cursor = None
        if cursor is None or not all(map(_is_sound, filter(None, [cursor.start, cursor.end]))):
            raise SignoffError("invalid_cursor", "The cursor is not one that these updates gave. Start without one.")
        return cursor


def _is_sound(mark: Mark) -> bool:
    return math.isfinite(mark.floor) and all(0 < seq < 2**62 for seq in mark.recent.values())


_JSON = TypeAdapter(Cursor)
