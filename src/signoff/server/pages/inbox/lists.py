"""What waits for me, and what has happened."""

from __future__ import annotations

from dataclasses import dataclass

from fastapi import Request, Response

from signoff.engine.queries import Core, installation, listing, visible
from signoff.model import states
from signoff.model.preview import Money
from signoff.model.records import ActionRow
from signoff.server.pages.inbox.routing import Me, Pages
from signoff.server.pages.rendering import render
from signoff.server.site import ThisSite
from signoff.views.cards import text
from signoff.views.cards.outcome import STATES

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


def title_of(row: ActionRow) -> str:
    title = text.visible(row.summary or row.tool)
    return title if len(title) <= _TITLE_LENGTH else f"{title[:_TITLE_LENGTH]}…"


def state_of(core: Core, row: ActionRow) -> str:
    """A request is expired once its deadline has passed, even if no worker has recorded that yet."""
    overdue = row.state in states.UNSENT and row.expires_at is not None and row.expires_at <= installation.now(core)
    return "expired" if overdue else row.state


def _entries(core: Core, rows: list[ActionRow]) -> list[Entry]:
    votes = listing.votes_on(core, [row for row in rows if row.state == "awaiting_approval"])
    return [
        Entry(
            row,
            title_of(row),
            state_of(core, row),
            Money(row.amount, row.currency) if row.amount and row.currency else None,
            [vote.person for vote in votes.get(row.id, ()) if vote.approve],
        )
        for row in rows
    ]


@router.page("/")
def waiting(request: Request, site: ThisSite, me: Me, q: str = "", tier: str = "", after: str = "") -> Response:
    filters = listing.Filters(search=q.strip(), tier=tier)
    page = listing.waiting_for(site.core, me.tenant, me.name, filters, after=after)
    entries = _entries(site.core, page.rows)
    warnings = vars(visible.warnings(site.core, me))
    return render(request, "inbox/waiting.html", entries=entries, next=page.next, filters=filters, **warnings)


@router.page("/history")
def history(
    request: Request,
    site: ThisSite,
    me: Me,
    q: str = "",
    state: str = "",
    tier: str = "",
    tool: str = "",
    actor: str = "",
    agent: str = "",
    after: str = "",
) -> Response:
    filters = listing.Filters(
        search=q.strip(), state=state, tier=tier, tool=tool.strip(), actor=actor.strip(), agent=agent.strip()
    )
    page = visible.actions(site.core, me, filters, after=after)
    entries = _entries(site.core, page.rows)
    return render(request, "inbox/history.html", entries=entries, next=page.next, filters=filters, states=STATES)
