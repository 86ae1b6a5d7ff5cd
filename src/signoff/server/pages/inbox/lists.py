"""What waits for me."""

from dataclasses import dataclass

from fastapi import Response

from signoff.engine.queries import consequences, listing, visible
from signoff.model.preview import Money
from signoff.model.records import ActionRow
from signoff.server.pages.visit import Pages, ThisVisit, Visit
from signoff.views.cards import text

router = Pages()

_TITLE_LENGTH = 160


@dataclass(frozen=True)
class Entry:
    """A line of a list, made without reading the plan."""

    row: ActionRow
    title: str
    state: str
    amount: Money | None
    approvers: list[str]
    frozen: bool
    #: The title of the action that it waits for.
    after: str | None


def title_of(row: ActionRow) -> str:
    title = text.visible(row.summary or row.tool)
    return title if len(title) <= _TITLE_LENGTH else f"{title[:_TITLE_LENGTH]}…"


def entries_of(visit: Visit, rows: list[ActionRow]) -> list[Entry]:
    votes = listing.votes_on(visit.core, [row for row in rows if row.state == "awaiting_approval"])
    frozen = consequences.frozen_among(visit.core, visit.caller.tenant, rows)
    earlier, now = listing.earlier_of(visit.core, rows), visit.site.now()
    return [
        Entry(
            row,
            title_of(row),
            row.state_at(now),
            Money(row.amount, row.currency) if row.amount and row.currency else None,
            [vote.person for vote in votes.get(row.id, ()) if vote.approve],
            row.id in frozen,
            title_of(earlier[row.id]) if row.id in earlier else None,
        )
        for row in rows
    ]


@router.page("/")
def waiting(visit: ThisVisit, q: str = "", tier: str = "", after: str = "") -> Response:
    filters = listing.Filters(search=q.strip(), tier=tier)
    page = listing.waiting_for(visit.core, visit.caller.tenant, visit.by, filters, after=after)
    entries = entries_of(visit, page.rows)
    warnings = vars(visible.warnings(visit.core, visit.caller))
    return visit.render("inbox/waiting.html", entries=entries, next=page.next, filters=filters, **warnings)
