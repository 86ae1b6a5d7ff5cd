"""Why a person cannot decide on a plan now. Each refusal is audited, and says what happened or what to do."""

from dataclasses import replace
from datetime import datetime

from signoff.engine.decisions import consent, own_answers
from signoff.engine.guards import vote_substitutes
from signoff.engine.transaction.action_record import Loaded
from signoff.engine.transaction.change import Change, Refused, person
from signoff.engine.transaction.roles_now import Standing
from signoff.model import times
from signoff.model.phrase import Phrase, say
from signoff.model.records import ActionRow
from signoff.model.words import all_of, word
from signoff.policy import replacement


def require_own_request(change: Change, row: ActionRow, by: str) -> None:
    if row.rides_along:
        why = say(
            "It is step {number} of the sequence {action}. Decide on that.", number=row.step, action=row.sequence_id
        )
        raise change.refuse(person(by), row, "part_of_sequence", unchanged(why))


def require_hash(change: Change, row: ActionRow, by: str, plan_hash: str | None) -> None:
    if plan_hash is not None and plan_hash != row.plan_hash:
        message = say("That is not this action's plan: it has changed since you saw it. Read it again, then decide.")
        raise change.refuse(person(by), row, "plan_changed", message)


def is_early(standing: Standing, by: str, row: ActionRow) -> bool:
    """Whether this person could vote, once the actor has said yes."""
    if not (row.state == "awaiting_approval" and row.terms.waits_for_actor):
        return False
    return standing.may_vote(by, replace(row, terms_json=row.terms.staff.dumps()))


def not_eligible(change: Change, row: ActionRow, by: str, standing: Standing) -> Refused:
    if is_early(standing, by, row):
        return change.refuse(person(by), row, "actor_first", unchanged(consent.actor_first(row)))
    if by in standing.disabled:
        why = say("{by} is disabled", by=by)
    elif by in row.terms.barred and by in row.edited_by:
        why = say("{by} edited it", by=by)
    elif by in row.terms.barred:
        why = say("it was asked for on behalf of {by}", by=by)
    elif by not in standing.roster:
        why = say("{by} is not enrolled in its tenant", by=by)
    else:
        why = say("{by} has none of its roles", by=by)
    message = say("{by} cannot decide this action: {why}.", by=by, why=why)
    if row.terms.seats:
        message = say("{why} It needs {who}.", why=message, who=row.terms.who())
    if row.terms.seats and standing.is_actor(by, row.actor) and not row.terms.actor and row.origin == "agent":
        fix = say("To have {by} asked first, add `actor` to `approvers` in the policy.", by=by)
        message = say("{why} {last}", why=message, last=fix) if row.tool != replacement.TOOL else message
    return change.refuse(person(by), row, "not_eligible", message)


def require_state(change: Change, loaded: Loaded, by: str, *allowed: str) -> None:
    """If the action has moved on, refuse and say what happened, by whom and when."""
    if loaded.row.state not in allowed:
        code, what = _what_happened(loaded)
        if own_answers.said_no(loaded, by) and not own_answers.why_final(loaded, change.now):
            what = say("{why} {last}", why=what, last=say("To change that answer, use `reconsider`."))
        raise change.refuse(person(by), loaded.row, code, unchanged(what))


def require_not_final(change: Change, loaded: Loaded, by: str) -> None:
    if why := own_answers.why_final(loaded, change.now):
        raise change.refuse(person(by), loaded.row, "answer_stands", unchanged(why))


def _what_happened(loaded: Loaded) -> tuple[str, Phrase]:
    row = loaded.row
    ended = times.moment(row.ended_at or row.created_at)

    def with_detail(what: Phrase) -> Phrase:
        return say("{why} {last}", why=what, last=Phrase.loads(row.detail)) if row.detail else what

    if row.state in ("planning", "needs_input"):
        return "not_planned", say("It has no plan to decide on yet.")
    if row.state == "superseded":
        replaced = say("It was replaced by {action} at {time}.", action=row.next_id, time=ended)
        return "plan_changed", say("{why} Decide on that one.", why=with_detail(replaced))
    if row.state in ("expired", "cancelled"):
        return row.state, with_detail(lapsed(row.state, ended))
    if row.approved_at is None or row.state == "revoked":
        return "already_decided", with_detail(say("It was {state} at {time}.", state=word(row.state), time=ended))
    approval = {
        "by": vote_substitutes.describe(row) or all_of(loaded.approvers()) or say("the policy"),
        "time": times.moment(row.approved_at),
    }
    if row.state == "approved":
        return "already_decided", say(
            "It was approved by {by} at {time}, and can be revoked until it runs.", **approval
        )
    now = word(row.state)
    return "already_decided", say("It was approved by {by} at {time}, and is now {state}.", state=now, **approval)


def lapsed(state: str, at: datetime) -> Phrase:
    return say("It expired at {time}.", time=at) if state == "expired" else say("It was cancelled at {time}.", time=at)


def unchanged(why: Phrase) -> Phrase:
    return say("{why} Nothing was changed.", why=why)
