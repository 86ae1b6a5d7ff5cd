"""How a request, a question or a task stands, in words for the customer. No reason and no name is given."""

from datetime import datetime
from typing import NamedTuple

from signoff.model import states
from signoff.model.phrase import Phrase, say
from signoff.views.action import Action
from signoff.views.cards.outcome import is_overdue
from signoff.views.question import Question


class Status(NamedTuple):
    name: str
    text: Phrase


_FOR_STAFF = Status("waiting_for_staff", say("Waiting for our staff."))
_FOR_ANSWER = Status("needs_answer", say("Waiting for your answer."))
_UNDONE = Status("undone", say("It has been undone."))
_CANCELLED = Status("cancelled", say("It was cancelled. Nothing was done."))
_CHECKING = Status("checking", say("We are checking whether it went through. Please do not ask for it again."))
_UNKNOWN = Status("unknown", say("We do not know whether it went through. Please ask our staff."))
_TAKEN_OVER = say("Our staff have taken over.")

_BY_STATE = {
    "planning": Status("preparing", say("We are preparing it.")),
    "needs_input": _FOR_ANSWER,
    "approved": Status("approved", say("It is approved, and has not been carried out yet.")),
    "executing": Status("running", say("It is being carried out.")),
    "succeeded": Status("done", say("Done.")),
    "partial": Status("partly_done", say("Only part of it was done.")),
    "failed": Status("failed", say("It did not work. Nothing was done.")),
    "errored": Status("unknown", say("It ended with an error. Part of it may have been done.")),
    "stale": Status("out_of_date", say("Things changed before it could be carried out. Nothing was done.")),
    "denied": Status("refused", say("We cannot do this. Nothing was done.")),
    "rejected": Status("refused", say("Our staff did not approve it. Nothing was done.")),
    "revoked": _CANCELLED,
    "expired": Status("expired", say("The time ran out. Nothing was done.")),
    "cancelled": _CANCELLED,
    "superseded": Status("replaced", say("A newer request has replaced it.")),
    "outcome_unknown": _CHECKING,
    "needs_recovery": _CHECKING,
    "abandoned": _UNKNOWN,
}
_BY_CODE = {
    ("succeeded", "compensated"): _UNDONE,
    ("partial", "compensated"): _UNDONE,
    ("partial", "completed"): _BY_STATE["succeeded"],
    ("denied", "asked_enough"): Status(
        "refused", say("You were asked several times, and did not agree. Nothing was done.")
    ),
    ("stale", "accepted"): _CANCELLED,
    ("cancelled", "restored"): _UNKNOWN,
    ("cancelled", "human_in_control"): Status("cancelled", say("Our staff have taken over. This was not done.")),
}
_QUESTIONS = {
    "answered": Status("answered", say("It has been answered.")),
    "expired": Status("expired", say("The time to answer ran out.")),
    "cancelled": Status("cancelled", say("It no longer needs an answer.")),
}


def of_action(action: Action, now: datetime) -> Status:
    """Of an action without what is for staff, so that any vote on it is the customer's own."""
    if is_overdue(action, now):
        return _BY_STATE["expired"]
    if action.state == "awaiting_approval":
        if action.confirmer and action._plan.terms.actor and action._plan.terms.staff.seats:
            return Status("needs_confirmation", say("Waiting for your confirmation. Our staff will then review it."))
        if action.confirmer:
            return Status("needs_confirmation", say("Waiting for your confirmation."))
        if any(vote.approve for vote in action.votes):
            return Status(_FOR_STAFF.name, say("You have confirmed it. Waiting for our staff."))
        return _FOR_STAFF
    if action.state == "rejected" and any(not vote.approve for vote in action.votes):
        if action.next_id:
            return _BY_STATE["superseded"]
        return Status("declined", say("You declined it. Nothing was done."))
    turn = next((step for step in action.steps if not step.done), None)
    if turn and action.state in ("approved", "executing") and turn.state == "awaiting_approval":
        place = {"number": turn.step, "total": len(action.steps)}
        if turn.confirmer:  # The step has a card of its own.
            return Status("running", say("Step {number} of {total} needs your confirmation.", **place))
        return Status(_FOR_STAFF.name, say("Step {number} of {total} is waiting for our staff.", **place))
    return _BY_CODE.get((action.state, action.code or "")) or _BY_STATE[action.state]


def of_step(step: Action, sequence: Action, now: datetime) -> Status:
    """Until a sequence is decided, and if it never starts, its steps stand as it does."""
    never_ran = sequence.state in states.NO_EFFECT and step.state == "cancelled"
    is_undecided = sequence.state == "awaiting_approval" and not step.done
    return of_action(sequence if never_ran or is_undecided else step, now)


def of_question(question: Question, now: datetime) -> Status:
    if question.state == "open" and question.expires_at > now:
        return _FOR_STAFF if question.to else _FOR_ANSWER
    if question.to and question.state == "answered":
        return Status("answered", _TAKEN_OVER if question.code == "taken_over" else say("Our staff have replied."))
    if question.to and question.state != "cancelled":
        return Status("expired", say("Our staff did not reply in time."))
    return _QUESTIONS["expired" if question.state == "open" else question.state]


def of_task(control: str) -> Status:
    return {
        "agent": Status("with_agent", say("The assistant is helping you.")),
        "paused": Status("paused", say("The assistant is paused.")),
        "closed": Status("closed", say("This conversation has ended.")),
    }.get(control, Status("with_staff", _TAKEN_OVER))
