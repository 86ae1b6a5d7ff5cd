"""The recovery queue: what was sent, what came back, and what a person can do about it."""

from dataclasses import replace

from fastapi import Response

from signoff.engine.queries import allowed_steps, batch_state, installation, live, snapshots, undo_outlook, visible
from signoff.engine.queries.advice import advice
from signoff.model import canonical, states
from signoff.model.errors import SignoffError
from signoff.model.phrase import say
from signoff.server.pages.visit import Pages, ThisVisit
from signoff.views.cards.card import case_card

router = Pages()


@router.page("/recovery")
def recovery_page(visit: ThisVisit) -> Response:
    rows = visible.recovery(visit.core, visit.caller)
    return visit.page(
        "recovery",
        for_people=[row for row in rows if row.attention],
        being_checked=[row for row in rows if not row.attention],
        advice=lambda row: advice(visit.action(row.id)),
    )


@router.page("/recovery/{id}")
def case_page(visit: ThisVisit, id: str, full: str = "") -> Response:
    """A settled action keeps this page, which shows its history and can undo it."""
    history = visible.case(visit.core, visit.caller, id)
    row, card = history.loaded.row, case_card(snapshots.case(visit.core, history), now=visit.now, full=bool(full))
    unsettled = bool(row.attention) or row.state in states.IN_DOUBT
    return visit.page(
        "case",
        row=row,
        watch=live.of_action(visit.core, history.loaded),
        card=replace(card, outcome=tuple(each for each in card.outcome if each.name not in ("advice", "follow_ups"))),
        follow_ups=history.loaded.follow_ups,
        under_way=batch_state.under_way(history.loaded.follow_ups),
        advice=advice(history.loaded) if unsettled else None,
        undo=undo_outlook.of(visit.core, history.loaded),
        may=allowed_steps.on_outcome(visit.core, history.loaded, visit.by),
    )


@router.post("/recovery/{id}")
def on_case(visit: ThisVisit, id: str) -> Response:
    row = visit.action(id).row

    def record(outcome: str) -> None:
        result = canonical.parse(text, subject="The result is") if (text := visit.text("result")) else None
        visit.me.resolve(id, outcome=outcome, evidence=visit.text("evidence"), result=result)
        visit.notice = say("Your finding is recorded.")

    def check() -> None:
        visit.me.check_again(id)
        asked = say("The provider was asked again. What it said is under Checks.")
        visit.notice = (
            asked if installation.can_run(visit.core, row) else say("A worker that has the tool will check again.")
        )

    def resolve() -> None:
        # Resolving a partial action as `partial` accepts it, which a form from a second tab must not do.
        if row.state not in states.IN_DOUBT:
            raise SignoffError("not_in_doubt", say("It was settled in the meantime. Nothing was changed."))
        record(visit.text("outcome"))

    steps = {
        "resolve": resolve,
        "accept": lambda: record(visit.text("outcome")),
        "check": check,
        "remainder": lambda: f"/actions/{visit.me.remainder(id).id}",
        "compensate": lambda: f"/actions/{visit.me.compensate(id).id}",
    }
    return visit.take(steps, f"/recovery/{id}", lambda: case_page(visit, id))
