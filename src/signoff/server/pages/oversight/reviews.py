"""Break-glass, and the review that each use of it opens."""

from fastapi import Response

from signoff.engine.queries import allowed_steps, live, snapshots, visible
from signoff.model.errors import SignoffError
from signoff.model.phrase import say
from signoff.server.pages.visit import Pages, ThisVisit
from signoff.views.cards.card import card
from signoff.views.cards.sheet import Sheet

router = Pages()


@router.page("/actions/{id}/break-glass")
def glass_page(visit: ThisVisit, id: str) -> Response:
    loaded = visit.action(id)
    return visit.page(
        "break_glass",
        card=card(snapshots.action(visit.core, loaded), now=visit.now),
        watch=live.of_action(visit.core, loaded),
        glass=allowed_steps.break_glass(visit.core, loaded.row, visit.by),
    )


@router.post("/actions/{id}/break-glass")
def break_glass(visit: ThisVisit, id: str) -> Response:

    def use() -> None:
        if not visit.text("understood"):
            raise SignoffError("invalid_form", say("Tick the box to say that this cannot wait. Nothing was changed."))
        visit.me.break_glass(id, plan_hash=visit.text("plan_hash"), reason=visit.text("reason"))
        visit.notice = say("You approved it alone. A review is open until someone else has looked at it.")

    return visit.take({"break": use}, f"/actions/{id}", lambda: glass_page(visit, id))


@router.page("/reviews")
def reviews_page(visit: ThisVisit) -> Response:
    ids = {review.action_id for review, _ in visible.reviews(visit.core, visit.caller, mine=True)}
    found = [(review, loaded.row) for review, loaded in visible.reviews(visit.core, visit.caller)]
    return visit.page(
        "reviews",
        mine=[(review, row) for review, row in found if row.id in ids],
        others=[(review, row) for review, row in found if row.id not in ids],
        closed=visible.closed_reviews(visit.core, visit.caller),
    )


@router.page("/reviews/{id}")
def review_page(visit: ThisVisit, id: str) -> Response:
    row, loaded = visible.review(visit.core, visit.caller, id)
    review, sheet = snapshots.review(visit.core, row, loaded), Sheet(full=True)
    return visit.page(
        "review",
        review=review,
        card=card(review.action, now=visit.now),
        reason=sheet.quote(row.reason),
        finding=sheet.quote(row.finding) if row.finding else None,
        offered=allowed_steps.review(visit.core, row, loaded.row, visit.by),
    )


@router.post("/reviews/{id}")
def on_review(visit: ThisVisit, id: str) -> Response:
    steps = {"review": lambda: visit.me.review(id, finding=visit.text("finding"))}
    return visit.take(steps, f"/reviews/{id}", lambda: review_page(visit, id))
