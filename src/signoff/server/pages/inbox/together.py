"""Decide several L2 requests at once. Each card is shown, and each vote names its own plan's hash."""

from collections.abc import Iterable
from typing import Annotated, Any

from fastapi import Query, Response

from signoff.engine.operations import for_records, page_forms
from signoff.engine.queries import Loaded, consequences, live, snapshots
from signoff.model.errors import SignoffError
from signoff.model.phrase import say
from signoff.model.preview import Money
from signoff.operations.actions import Actions
from signoff.server.pages.inbox.decisions import require_warned, written
from signoff.server.pages.inbox.lists import title_of
from signoff.server.pages.visit import Pages, ThisVisit, Visit
from signoff.views.cards.card import card

router = Pages()

_PLAN = "plan:"


def _picked(visit: Visit, ids: Iterable[str]) -> list[Loaded]:
    page_forms.check_group(len(found := list(dict.fromkeys(ids))))
    return [visit.action(id) for id in found]


def _page(visit: Visit, picked: list[Loaded], **more: Any) -> Response:
    entries, others, totals = [], [], dict[str, Money]()
    pauses: dict[consequences.Pause, list[str]] = {}
    for loaded in picked:
        row = loaded.row
        if why := consequences.why_not_together(visit.core, loaded, visit.by):
            others.append((row, title_of(row), why))
            continue
        shown = card(snapshots.action(visit.core, loaded), now=visit.now)
        ticked = not (shown.unread or shown.look_alikes or any(each.name == "stands_out" for each in shown.plan))
        if money := loaded.plan.preview and loaded.plan.preview.amount:
            so_far = totals[money.currency].amount if money.currency in totals else 0
            totals[money.currency] = Money(so_far + (money.amount if ticked else 0), money.currency)
        if pause := consequences.pause_by_rejecting(visit.core, row, visit.by):
            pauses.setdefault(pause, []).append(row.id)
        entries.append((shown, ticked, money, consequences.of_approval(visit.core, loaded, visit.by)))
    more |= {"entries": entries, "others": others, "totals": totals.values(), "pauses": pauses}
    return visit.render("inbox/together.html", **more)


@router.page("/together")
def together_page(visit: ThisVisit, pick: Annotated[list[str] | None, Query()] = None) -> Response:
    if not pick:
        return visit.redirect("/", say("Tick the requests that you want to decide together."))
    return _page(visit, _picked(visit, pick))


@router.post("/together")
def together(visit: ThisVisit) -> Response:
    form = visit.posted
    plans = {name.removeprefix(_PLAN): form[name] for name in form if name.startswith(_PLAN)}
    if not plans or form.get("decision") not in ("approve", "reject"):
        return visit.redirect("/", say("No request was ticked, so nothing was decided."))
    picked, approving = _picked(visit, plans), form["decision"] == "approve"
    try:
        if approving:
            decided = for_records(visit.core, visit.caller, Actions.approve_together, plans=plans)
        else:
            require_warned(visit, picked)
            reason = written(visit, "reason")
            decided = for_records(visit.core, visit.caller, Actions.reject_together, plans=plans, reason=reason)
    except SignoffError as error:
        return _page(visit, picked, problem=error)
    summary, is_plain = consequences.summary(decided, approving=approving)
    if is_plain:
        return visit.redirect("/", summary)
    results = [(each.loaded.row, title_of(each.loaded.row), consequences.after(each)) for each in decided]
    left = live.waiting_for(visit.core, visit.caller)
    status = 409 if any(each.refusal for each in decided) else 200
    return visit.render("inbox/decided.html", status=status, summary=summary, results=results, waiting=left)
