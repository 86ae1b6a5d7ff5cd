"""What has happened: the history, with its search and filters."""

import re
from dataclasses import replace
from datetime import UTC

from fastapi import Response

from signoff.engine.queries import listing, search_text, visible
from signoff.model import dates
from signoff.model.errors import SignoffError
from signoff.model.phrase import Phrase, say
from signoff.server.pages import rendering
from signoff.server.pages.inbox.lists import entries_of
from signoff.server.pages.visit import Pages, ThisVisit

router = Pages()


def _said(decision: search_text.Decision) -> Phrase:
    by: str | Phrase = decision.by
    if decision.stands_for:
        by = say("{by}, for {others}", by=by, others=", ".join(decision.stands_for))
    return {
        "approved": say("Approved by {by}", by=by),
        "rejected": say("Rejected by {by}", by=by),
        "withdrew": say("Vote taken back by {by}", by=by),
        "revoked": say("Revoked by {by}", by=by),
        "edited": say("Edited by {by}", by=by),
        "narrowed": say("Narrowed by {by}", by=by),
        "cancelled": say("Cancelled by {by}", by=by),
        "forced": say("Break-glass by {by}", by=by),
        "settled": say("Outcome settled by {by}", by=by),
        "granted": say("Under a grant from {by}", by=by),
    }[decision.how]


def _control(typed: str) -> str:
    """A date picker would drop a time or `7d` that a link carries."""
    return "date" if re.fullmatch(r"(\d{4}-\d\d-\d\d)?", typed) else "text"


@router.page("/history")
def history(
    visit: ThisVisit,
    q: str = "",
    state: str = "",
    tier: str = "",
    tool: str = "",
    actor: str = "",
    agent: str = "",
    by: str = "",
    since: str = "",
    until: str = "",
    after: str = "",
) -> Response:
    named = {"state": state, "tier": tier, "tool": tool, "actor": actor, "agent": agent, "by": by}
    typed = {name: value.strip() for name, value in (named | {"q": q, "since": since, "until": until}).items()}
    zone = rendering.reader_of(visit.request).zone or UTC
    page, problem = listing.Page([], None), None
    try:
        span = dates.span(since, until, visit.site.now(), zone)
        filters = listing.Filters(search=q, span=span, **{name: typed[name] for name in named})
        page = visible.actions(visit.core, visit.caller, filters, after=after)
    except SignoffError as error:
        if not error.code.startswith("invalid_"):
            raise
        problem = error
    decided = search_text.decisions(visit.core, page.rows)
    return visit.render(
        "inbox/history.html",
        problem=problem,
        entries=[replace(each, approvers=[]) for each in entries_of(visit, page.rows)],
        decided={id: [_said(each) for each in found] for id, found in decided.items()},
        next=page.next,
        typed=typed,
        controls={name: _control(typed[name]) for name in ("since", "until")},
        zone=str(zone),
    )
