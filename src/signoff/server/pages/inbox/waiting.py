"""How much waits for one person, for the navigation and for knowing when a page is out of date."""

from __future__ import annotations

from dataclasses import dataclass

from signoff.engine.queries import listing, queues
from signoff.engine.transaction.context import Core
from signoff.server.auth.visitors import Visitor


@dataclass(frozen=True)
class Waiting:
    #: At most one page's worth are counted.
    requests: int
    questions: int
    recovery: int
    reviews: int
    #: Changes whenever one of them comes, goes or gets a vote.
    digest: str


def waiting_for(core: Core, visitor: Visitor) -> Waiting:
    tenant, by = visitor.tenant, visitor.id
    requests = listing.waiting_for(core, tenant, by, listing.Filters(), size=listing.LARGEST_PAGE).rows
    voters = [[vote.person for vote in votes] for votes in listing.votes_on(core, requests).values()]
    found = (
        [(row.id, row.code) for row in requests],
        [row.id for row in queues.questions(core, tenant, by=by, task_id=None, most=listing.LARGEST_PAGE)],
        [(row.id, row.state, row.code) for row in queues.to_settle(core, tenant, by, listing.LARGEST_PAGE)],
        [row.action_id for row, _ in queues.reviews(core, tenant, by)],
    )
    counts = [len(each) for each in found]
    return Waiting(counts[0], counts[1], counts[2], counts[3], core.keys.digest(repr((found, voters)))[:16])
