"""An app passes on what it gets to a customer. So its views, events and refusals hold nothing that is for staff."""

import json
from dataclasses import replace
from datetime import datetime
from typing import Any

from signoff.model.errors import SignoffError
from signoff.model.records import Event
from signoff.views import without_staff
from signoff.views.action import Action
from signoff.views.cards import customer_status
from signoff.views.question import Question
from signoff.views.reports import TaskState

#: The refusals whose own words may name staff or their roles, or quote them.
_REFUSALS = {
    "already_decided": (
        "It has been decided already. Nothing was changed. "
        "The user can change their own no with `reconsider`, and stop what is approved and unsent with `revoke`."
    ),
    "already_answered": "It has been answered already. Nothing was changed.",
    "plan_changed": "The request has changed since it was shown. Nothing was changed. Show its newest card.",
    "expired": "It has expired. Nothing was changed.",
    "cancelled": "It has been cancelled. Nothing was changed.",
    "not_eligible": "This is not the user's to decide. Nothing was changed.",
}
_OTHERWISE = "That cannot be done as things stand. Nothing was changed. Read the card again."
#: These are only about the request, or about the user's own steps.
_AS_THEY_ARE = frozenset(
    {"forbidden", "not_found", "too_large", "rate_limited", "store_unavailable", "unauthenticated", "unknown_tool"}
    | {"not_planned", "not_approved", "not_rejected", "not_editable", "part_of_sequence", "not_narrowable"}
    | {"not_declined", "answer_stands", "nothing_left"}
)


def view(made: Any, now: datetime) -> Any:
    """`message` is then for the customer, and not for the model."""
    if isinstance(made, Action):
        return _told(without_staff.action(made), now)
    if isinstance(made, Question):
        return _told_question(without_staff.question(made), now)
    return without_staff.task(made) if isinstance(made, TaskState) else made


def _told(action: Action, now: datetime) -> Action:
    return replace(
        action,
        message=str(customer_status.of_action(action, now).text),
        steps=[_told(step, now) for step in action.steps],
        questions=tuple(_told_question(each, now) for each in action.questions),
    )


def _told_question(question: Question, now: datetime) -> Question:
    return replace(question, message=str(customer_status.of_question(question, now).text))


def event(row: Event) -> Event:
    """It says which action or question has moved, and what kind of caller moved it."""
    kept = {name: value for name, value in row.data.items() if name in ("question", "code")}
    return replace(row, who=row.who.partition(":")[0], payload=json.dumps(kept))


def refusal(error: SignoffError) -> SignoffError:
    code = error.code
    if code in _AS_THEY_ARE or code.startswith("invalid_") or code.endswith("_required"):
        return error
    return SignoffError(code, _REFUSALS.get(code, _OTHERWISE))
