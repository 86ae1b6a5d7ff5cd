"""Expiry, escalation and lost executors.

Every transaction that acts on an action applies this first, so a deadline holds even if no worker runs.
"""

from dataclasses import replace

from signoff.engine.guards import frozen
from signoff.engine.outcomes import attempts
from signoff.engine.transaction.action_record import Loaded, load
from signoff.engine.transaction.change import SYSTEM, Change
from signoff.engine.transaction.context import Core
from signoff.engine.transaction.roles_now import Standing
from signoff.model import states, times
from signoff.model.phrase import say
from signoff.model.records import ActionRow


def is_due(row: ActionRow, now: float) -> bool:
    timed = row.state in states.UNSENT or row.state == "executing"
    return timed and row.due_at is not None and now >= row.due_at


def apply(change: Change, row: ActionRow) -> None:
    if not is_due(row, change.now):
        return
    if row.state == "executing":
        _lose_executor(change, row)
        return
    if change.now < (row.expires_at or 0):
        _escalate(change, row)
        return
    at = times.moment(row.expires_at or change.now)
    if row.state == "approved":
        code, why = "execute_deadline", say("Its approval ran out at {time}.", time=at)
        if row.code == frozen.CODE or frozen.holding(row, frozen.in_force(change.session, row.tenant)):
            why = say("{why} {last}", why=why, last=say("A freeze had kept it waiting."))
    elif row.state == "awaiting_approval":
        code, why = "decide_deadline", say("Nobody had decided by {time}.", time=at)
    elif row.state == "needs_input":
        code, why = "unanswered", say("Nobody had answered its question by {time}.", time=at)
    else:
        code, why = "not_planned", say("No process with its tool had planned it by {time}.", time=at)
    change.move(row, "expired", SYSTEM, code, why)


def watch_for_silence(change: Change, row: ActionRow) -> None:
    """Set the escalation timer of a request that has just begun to wait for staff."""
    terms = row.terms
    if (after := terms.backup_after) is not None and row.expires_at and not (terms.waits_for_actor or terms.widened):
        change.session.update(row, due_at=min(change.now + after, row.expires_at))


def _escalate(change: Change, row: ActionRow) -> None:
    """More people are told, and a backup may act. The deadline stands, and nothing is approved."""
    terms = replace(row.terms, widened=True)
    change.session.update(row, terms_json=terms.dumps(), audience=terms.audience, due_at=row.expires_at)
    if row.code == "seats_unfillable" and not terms.unfillable(Standing.of_everyone(change.session, row.tenant).roster):
        change.session.update(row, code=None, detail=None)
    change.event("escalated", SYSTEM, row, notice=True, to=terms.backups, told=terms.told)
    change.wake()


def _lose_executor(change: Change, row: ActionRow) -> None:
    tries = attempts.attempts_at(change, row, row.item)
    detail = say("Its executor, {executor}, stopped sending heartbeats.", executor=tries[-1].executor)
    if row.effect_key and not attempts.none_could_land(tries):
        attempts.doubt(change, row, SYSTEM, attempts.Report.saying("unknown", "executor_lost", detail))
        return
    # It was a read, or it was lost in the pause after an attempt that had no effect.
    report = attempts.Report.saying("no_effect", "executor_lost", detail)
    loaded = load(change.session, row.id)
    loaded.row = row
    attempts.note_item(change, row, row.item, SYSTEM, report)
    attempts.conclude(change, loaded, SYSTEM, report)


def catch_up(core: Core, action_id: str) -> Loaded:
    # What this process is still running is not lost, however far the clock has jumped.
    core.heartbeat.beat()
    with core.changing(action_id) as (change, loaded):
        apply(change, loaded.row)
        return loaded
