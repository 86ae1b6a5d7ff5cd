"""The forms on a request's page. If the engine refuses one, the page is shown again with the reason."""

from collections.abc import Callable

from fastapi import Response

from signoff.engine.queries import Loaded, allowed_steps, consequences
from signoff.model.errors import SignoffError
from signoff.model.phrase import Phrase, say
from signoff.server.pages.inbox.request import show
from signoff.server.pages.visit import Pages, ThisVisit, Visit

router = Pages()

Decision = Callable[[Visit, Loaded], Phrase]


def _form(decision: Decision) -> Decision:
    """Route `POST /actions/{id}/NAME` to the function of that name, which returns the notice for the next page."""

    def view(visit: ThisVisit, id: str) -> Response:
        loaded = visit.action(id)
        address = f"/actions/{loaded.row.id}"
        try:
            voted = decision is approve and visit.by in loaded.approvers()  # In another tab.
            return visit.redirect(address, decision(visit, loaded), holds=voted)
        except SignoffError as error:
            return show(visit, loaded.row.id, problem=error, address=address)

    router.post(f"/actions/{{id}}/{decision.__name__}", name=decision.__name__)(view)
    return decision


def _require_ticked(visit: Visit, loaded: Loaded) -> None:
    if (loaded.row.tier == "L3" or loaded.plan.danger) and not visit.posted.get("checked"):
        raise SignoffError(
            "invalid_form", say("This is a high-risk request. Tick the box to confirm that you read it.")
        )


@_form
def approve(visit: Visit, loaded: Loaded) -> Phrase:
    _require_ticked(visit, loaded)
    visit.me.approve(loaded.row.id, plan_hash=visit.posted.get("plan_hash", ""))
    return consequences.after_approval(visit.action(loaded.row.id))


@_form
def allow(visit: Visit, loaded: Loaded) -> Phrase:
    visit.me.approve_and_allow(loaded.row.id, plan_hash=visit.posted.get("plan_hash", ""))
    return say("You approved it, and gave the grant.")


@_form
def reject(visit: Visit, loaded: Loaded) -> Phrase:
    reason, seen = _reason(visit, loaded), visit.posted.get("plan_hash", "")
    require_warned(visit, [loaded])
    visit.me.reject(loaded.row.id, reason=reason, plan_hash=seen)
    row = visit.action(loaded.row.id).row
    return consequences.after_rejection(row, paused=consequences.has_paused(visit.core, row))


def _reason(visit: Visit, loaded: Loaded) -> str:
    return visit.text("reason") if loaded.row.is_for(visit.by) else written(visit, "reason")


@router.post("/actions/{id}/reconsider", name="reconsider")
def reconsider(visit: ThisVisit, id: str) -> Response:
    loaded = visit.action(id)
    try:
        _require_ticked(visit, loaded)
        new = visit.me.reconsider(loaded.row.id, plan_hash=visit.posted.get("plan_hash", ""))
    except SignoffError as error:
        return show(visit, loaded.row.id, problem=error, address=f"/actions/{loaded.row.id}")
    return visit.redirect(f"/actions/{new.id}", say("You changed your answer."))


def require_warned(visit: Visit, rejected: list[Loaded]) -> None:
    """The field `pauses` lists the requests whose rejection, as the page said, pauses their task."""
    if "pauses" in visit.posted:
        unwarned = (each.row for each in rejected if each.row.id not in visit.text("pauses").split())
        if any(consequences.pause_by_rejecting(visit.core, row, visit.by) for row in unwarned):
            why = say("Since you opened this page, rejecting has come to pause the task. Nothing was changed.")
            raise SignoffError("plan_changed", why)


@_form
def evidence(visit: Visit, loaded: Loaded) -> Phrase:
    visit.me.request_evidence(loaded.row.id, text=written(visit, "text"))
    return say("You asked for more. The answer will appear on this page.")


@_form
def revoke(visit: Visit, loaded: Loaded) -> Phrase:
    # Sent twice, taking back one's vote must not go on to withdraw the whole request.
    if visit.posted.get("meaning") == "take_back" and "withdraw" in allowed_steps.on_plan(visit.core, loaded, visit.by):
        return say("Your approval is taken back.")
    state = visit.me.revoke(loaded.row.id, reason=_reason(visit, loaded)).state
    return say("Your approval is taken back.") if state == "awaiting_approval" else say("Stopped. It will not run.")


@_form
def lift(visit: Visit, loaded: Loaded) -> Phrase:
    visit.me.lift_rejection(loaded.row.id)
    return say("The agent may now ask for this again.")


def written(visit: Visit, name: str) -> str:
    if text := visit.text(name):
        return text
    raise SignoffError("invalid_form", say("Write a few words first. Nothing was changed."))
