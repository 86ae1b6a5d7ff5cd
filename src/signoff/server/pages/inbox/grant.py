"""Approve in advance calls like the one in hand. The person ticks which of its facts later calls must share."""

from typing import Any

from fastapi import Response

from signoff.engine.operations import page_forms
from signoff.engine.queries import Loaded, consequences, grant_terms, snapshots
from signoff.model.errors import SignoffError
from signoff.model.phrase import say
from signoff.model.words import listed
from signoff.server.pages.inbox.lists import title_of
from signoff.server.pages.inbox.request import show
from signoff.server.pages.visit import Pages, ThisVisit, Visit
from signoff.views.cards.card import card

router = Pages()

_DURATIONS = (900.0, 3600.0, 4 * 3600.0, 8 * 3600.0, 86400.0)


def _page(visit: Visit, loaded: Loaded, **more: Any) -> Response:
    row, bounds = loaded.row, grant_terms.bounds(loaded)
    if (permit := grant_terms.permit(visit.core, loaded, visit.by)) is None:
        problem = more.get("problem") or say("You cannot give a standing grant for this request.")
        return show(visit, row.id, status=403, problem=problem, address=f"/actions/{row.id}")
    durations = [*(each for each in _DURATIONS if each < permit.max_duration), permit.max_duration]
    context: dict[str, Any] = {"bounds": bounds, "durations": durations, "most": permit.max_uses}
    waits = row.state_at(visit.site.now()) == "awaiting_approval"
    context["card"] = card(snapshots.action(visit.core, loaded), now=visit.now) if waits else None
    return visit.render("inbox/grant.html", row=row, title=title_of(row), **context, **more)


@router.page("/actions/{id}/grant")
def grant_page(visit: ThisVisit, id: str) -> Response:
    return _page(visit, visit.action(id))


@router.post("/actions/{id}/grant")
def grant(visit: ThisVisit, id: str) -> Response:
    uses, seen, bounds = visit.text("uses"), visit.posted.get("plan_hash"), grant_terms.bounds(visit.action(id))
    ticked = [each for index, each in enumerate(bounds) if visit.posted.get(f"bound-{index}")]
    count = int(uses) if uses.isdecimal() and len(uses) < 10 else 0
    try:
        page_forms.grant_like(
            visit.core, visit.caller, id, ticked, visit.text("when"), visit.text("lasting"), count, seen
        )
    except SignoffError as error:
        return _page(visit, visit.action(id), problem=error)
    given = say("The grant is given.")
    if free := [each.otherwise for each in bounds if each not in ticked]:
        given = say("{why} {last}", why=given, last=say("It allows {free}.", free=listed(free)))
    if seen is not None:
        given = say("{why} {last}", why=consequences.after_approval(visit.action(id)), last=given)
    return visit.redirect(f"/actions/{id}", given)
