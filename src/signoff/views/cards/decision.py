"""The part of a card that says for whom a request is, who decides it, and by when."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime

from signoff.model import states
from signoff.model.names import DEFAULT_TENANT, NameSet, same
from signoff.model.phrase import Phrase, say
from signoff.model.quorum import Terms
from signoff.views.action import Action
from signoff.views.cards import sequence, why_tier
from signoff.views.cards.sheet import Line, Rows, Sheet


def rows(sheet: Sheet, action: Action, now: datetime, steps: sequence.Steps | None) -> Rows:
    head, preview = action._plan.head, action.preview
    asked = say("{actor}, in the task {task}", actor=action.actor, task=action.task_id)
    if same(action.task_id, f"standing:{action.actor}"):
        asked = say("{text}", text=action.actor)
    if action.tenant != DEFAULT_TENANT:
        asked = say("{targets}, tenant {tenant}", targets=asked, tenant=action.tenant)
    yield "actor", say("For"), [sheet.line(asked)]
    yield "goal", say("Goal"), [sheet.line(head["goal"])] if head.get("goal") else []
    if not action.plan_hash or not preview:
        return
    is_hosted = any(each._plan.head.get("hosted") for each in action.steps or [action])
    hosted = say("The agent's own process, which also supplied these facts.")
    yield "hosted", say("Run by"), [sheet.line(hosted, "quiet")] if is_hosted else []
    yield "requested", say("Asked for"), _requested(sheet, action)
    why = steps.why_tier() if steps else why_tier.sentence(action._plan, action.tier)
    yield "tier", say("Why {tier}", tier=action.tier), [sheet.line(why)] if why else []
    yield "seats", say("Approval"), _seats(sheet, action)
    if action.state in states.UNSENT and action.expires_at and action.expires_at > now:
        left = {"left": action.expires_at - now, "time": action.expires_at}
        if action.state == "approved":
            yield "deadline", say("Time left"), [sheet.line(say("{left} to run (until {time})", **left))]
        else:
            yield "deadline", say("Time left"), [sheet.line(say("{left} to decide (until {time})", **left))]
            if offer := action._plan.offer:
                yield "offer", say("Ask less"), [sheet.line(offer.label), sheet.line(offer.terms, "quiet")]
            refused = preview.if_refused or say("Nothing runs, and the model is told why.")
            yield "if_refused", say("If refused"), [sheet.line(refused)]
            yield "if_silent", say("If no answer"), [sheet.line(say("It expires, and nothing runs."))]
        failed = preview.if_failed or say("The model is told. A doubtful outcome is checked, never guessed.")
        yield "if_failed", say("If it fails"), [] if len(action.steps) > 1 else [sheet.line(failed)]
    if head["computed"] and preview.read_at:
        read = say("{time}", time=preview.read_at)
        if action.state in states.UNSENT:
            read = say("{time}; checked again before it runs", time=preview.read_at)
        yield "read_at", say("Facts read"), [sheet.line(read)]


def _requested(sheet: Sheet, action: Action) -> Iterator[Line]:
    """What approvers have asked to see, and the replies."""
    asked = [question for question in action.questions if question.kind == "evidence"]
    for question in sheet.some(asked[::-1], 5)[0][::-1]:
        yield sheet.line(say("{by} asks: {text}", by=question.asked_by.removeprefix("person:"), text=question.text))
        if question.state == "answered":
            yield sheet.line(say("The reply of {by} (unverified):", by=question.answered_by), "quiet", 1)
            yield from sheet.quote(str(question.answer), 1)
        else:
            yield sheet.line(say("No reply."), "quiet", 1)


def terms_now(action: Action) -> Terms:
    terms = action._plan.terms
    return replace(terms, consented=not action.confirmer) if terms.actor else replace(terms, confirmer=action.confirmer)


def _seats(sheet: Sheet, action: Action) -> Iterator[Line]:
    terms = replace(terms_now(action), widened=action.escalated, backups=action.backups)
    if not terms.seats:
        yield sheet.line(say("The policy approves it; nobody is asked."))
        return
    if sequence.rides_along(action):
        yield sheet.line(say("It is decided with its sequence, {action}.", action=action.sequence_id))
        return
    if action.waiver:
        waiver = action._waiver or action.waiver
        yield sheet.line(say("Approved without its votes, under {waiver}.", waiver=waiver), "alert")
        return
    yes = {vote.by: vote for vote in action.votes if vote.approve}
    # For showing only: a delegate is drawn with the roles of those for whom they stand.
    roles = {by: set(vote.roles).union(*vote.stands_for.values()) for by, vote in yes.items()}
    sitting = terms.seating(yes, roles)
    if terms.actor and (own := sitting[0]):
        yield sheet.line(say("✓ {by}, as {role}, at {time}", by=own, role=say("the actor"), time=yes[own].at), "good")
    elif terms.actor:
        first = say("{actor}, who is asked first", actor=terms.actor)
        yield sheet.line(say("○ {who}", who=first if terms.staff.seats else terms.actor))
    for seat, person in list(zip(terms.seats, sitting, strict=True))[bool(terms.actor) :]:
        if person:
            role: Phrase | str = seat if seat in NameSet(yes[person].roles) else say("the actor")
            if seat not in NameSet(yes[person].roles) and not same(person, terms.confirmer):
                away = ", ".join(yes[person].stands_for)
                role = say("the delegate of {people}", people=away) if seat in roles[person] else say("the backup")
            yield sheet.line(say("✓ {by}, as {role}, at {time}", by=person, role=role, time=yes[person].at), "good")
        elif terms.confirmer:
            yield sheet.line(say("○ {who}", who=action._plan.terms.who()))
        else:
            yield sheet.line(say("○ {who}", who=say("someone with the role {role}", role=seat)))
    for vote in action.votes:
        if not vote.approve:
            yield sheet.line(say("✗ {by} rejected it at {time}", by=vote.by, time=vote.at), "alert")
        elif vote.by not in sitting:
            yield sheet.line(say("✓ {by}, at {time}", by=vote.by, time=vote.at), "quiet")
    if action.state == "awaiting_approval" and terms.widened and terms.backups:
        backups = ", ".join(terms.backups)
        yield sheet.line(say("It has been escalated: a {role} may fill one of the seats.", role=backups), "quiet")
    if action.state == "awaiting_approval" and (barred := [by for by in terms.barred if not same(by, terms.actor)]):
        people = ", ".join(barred)
        if len(terms.staff.seats) > 1:
            yield sheet.line(say("A different person for each seat, and not {people}.", people=people), "quiet")
        else:
            yield sheet.line(say("Not {people}.", people=people), "quiet")
