"""Decide several L2 requests at once. Each card is shown, and each vote names its own plan's hash."""

from collections.abc import Iterable
from typing import Annotated, Any

from fastapi import Query, Response

from signoff.engine.queries import allowed_steps, snapshots
from signoff.model.errors import SignoffError
from signoff.model.phrase import say
from signoff.model.preview import Money
from signoff.server.pages.inbox.decisions import written
from signoff.server.pages.inbox.lists import title_of
from signoff.server.pages.visit import Pages, ThisVisit, Visit
from signoff.views.cards.card import card

router = Pages()

#: One page of the inbox.
MOST = 50
_PLAN = "plan:"
_ALONE = say("A high-risk request is decided on its own page.")


def _distinct(ids: Iterable[str]) -> list[str]:
    if len(found := list(dict.fromkeys(ids))) > MOST:
        raise SignoffError("too_large", say("At most {count} requests can be decided together.", count=MOST))
    return found


def _page(visit: Visit, ids: list[str], **more: Any) -> Response:
    cards, others, totals = [], [], dict[str, Money]()
    for id in ids:
        loaded = visit.action(id)
        alone = loaded.row.tier == "L3" or loaded.plan.danger
        if alone or loaded.row.tier != "L2" or "approve" not in allowed_steps.on_plan(visit.core, loaded, visit.by):
            why = _ALONE if alone else say("It no longer waits for you.")
            others.append((id, title_of(loaded.row), why))
            continue
        cards.append(card(snapshots.action(visit.core, loaded), now=visit.now))
        if (preview := loaded.plan.preview) and (money := preview.amount):
            so_far = totals[money.currency].amount if money.currency in totals else 0
            totals[money.currency] = Money(so_far + money.amount, money.currency)
    return visit.render("inbox/together.html", cards=cards, others=others, totals=totals.values(), **more)


@router.page("/together")
def together_page(visit: ThisVisit, pick: Annotated[list[str] | None, Query()] = None) -> Response:
    if not pick:
        return visit.redirect("/", say("Tick the requests that you want to decide together."))
    return _page(visit, _distinct(pick))


@router.post("/together")
def together(visit: ThisVisit) -> Response:
    """If one request is refused, the others are still decided."""
    form = visit.posted
    ids = _distinct(name.removeprefix(_PLAN) for name in form if name.startswith(_PLAN))
    if not ids or form.get("decision") not in ("approve", "reject"):
        return visit.redirect("/", say("No request was ticked, so nothing was decided."))
    picked = [visit.action(id) for id in ids]
    approving, refused = form["decision"] == "approve", []
    try:
        reason = "" if approving else written(visit, "reason")
    except SignoffError as error:
        return _page(visit, ids, problem=error)
    for loaded in picked:
        row = loaded.row
        try:
            if row.tier == "L3" or loaded.plan.danger:
                raise SignoffError("invalid_form", _ALONE)
            if approving:
                visit.me.approve(row.id, plan_hash=form[_PLAN + row.id])
            else:
                visit.me.reject(row.id, reason=reason, plan_hash=form[_PLAN + row.id])
        except SignoffError as error:
            refused.append((row.id, title_of(row), error))
    counts = {"count": len(ids) - len(refused), "total": len(ids)}
    done = say("You approved {count} of {total}.", **counts)
    if not approving:
        done = say("You rejected {count} of {total}.", **counts)
    if refused:
        return visit.render("inbox/together.html", status=409, cards=[], others=refused, problem=done)
    return visit.redirect("/", done)
