"""After a restore, keep approvals from being used twice: what a backup shows as unsent may have been sent since."""

from collections.abc import Mapping

from signoff.engine.maintenance.restore_access import withdraw_access
from signoff.engine.outcomes import attempts
from signoff.engine.tasks import takeover
from signoff.engine.transaction.change import SYSTEM, Change
from signoff.engine.transaction.context import Core, administration
from signoff.model import states, times
from signoff.model.phrase import say
from signoff.model.records import ActionRow, ItemRow, Setting
from signoff.store import backup

CODE = "restored"
_MAY_BE_SENT = say("The database was restored from a backup, and this may have been sent after the backup was taken.")


def withdraw_approvals(core: Core, replaced: Mapping[str, backup.Access]) -> tuple[list[str], list[str], list[str]]:
    """The ids of the actions that are now in doubt, of those that were cancelled, and of the tokens to make again.

    The mark keeps gates out until the last commit, and each step can be repeated, so a restore that
    was cut short is finished by running it again.
    """
    with core.db.write() as session:
        session.lock_or_insert(Setting(backup.MARK, times.iso(session.now())))
        open_ids = session.all(backup.OPEN_IDS)
    in_doubt, cancelled = [], []
    for action_id in open_ids:
        with core.changing(action_id) as (change, loaded):
            # A sequence that may have begun ends with its steps, each of which may have been sent.
            for each in loaded.steps if loaded.turn else [loaded]:
                _withdraw(core, change, each.row)
            if loaded.row.is_sequence and loaded.row.approved_at is not None:
                continue
            if loaded.row.state in states.IN_DOUBT:
                in_doubt.append(action_id)
            elif loaded.row.state == "cancelled" and not loaded.row.rides_along:
                cancelled.append(action_id)
    _pause_tasks(core)
    revoked = withdraw_access(core, replaced)
    with core.changing_task(administration("")) as change:
        mark = change.session.get(Setting, backup.MARK)
        facts = {"marked_at": mark and mark.value, "in_doubt": in_doubt, "cancelled": cancelled}
        change.event("restore.finished", SYSTEM, None, notice=False, **facts)
        change.session.run(backup.UNMARK)
    return in_doubt, cancelled, revoked


def _pause_tasks(core: Core) -> None:
    """A grant's uses may have been spent since the backup, and a handler's later steps taken. A pause ends both."""
    tasks = core.db.all(backup.SELF_PROPELLED)
    for task in tasks:
        with core.changing_stored_task(task.tenant, task.id) as change:
            takeover.pause(change, CODE, say("The database was restored, and the task may have gone further since."))


def _withdraw(core: Core, change: Change, row: ActionRow) -> None:
    """Timers are not applied first: a deadline that has passed by now may still have been open at the backup."""
    is_write = row.effect_key is not None
    if row.state in ("approved", "executing") and is_write:
        _put_in_doubt(core, change, row)
    elif row.state in states.UNSENT:
        why = say("It was waiting when the backup was taken, and may have been approved and sent since.")
        change.move(row, "cancelled", SYSTEM, CODE, why)
    if row.state == "outcome_unknown":
        # The approval may have been revoked since, so it must not cover a resend. The deadline goes back
        # to its start, where no clock that is set back can find it open.
        change.session.update(row, expires_at=row.approved_at or row.created_at)


def _put_in_doubt(core: Core, change: Change, row: ActionRow) -> None:
    if row.state == "approved":
        effect = change.lock_effect(row)
        if effect.holder is None:  # Otherwise the lock passes to this action when its holder is settled.
            change.session.update(effect, holder=row.id)
        change.session.update(row, consumed_at=row.approved_at or row.created_at)
    change.event("restore.in_doubt", SYSTEM, row, was=row.state)
    if attempts.none_could_land(attempts.attempts_at(change, row, row.item)):
        # It stands for whatever was sent after the backup.
        attempts.start_attempt(core, change, row, item=row.item)
        assumed = attempts.attempts_at(change, row, row.item)[-1]
        change.session.update(assumed, executor="restore", outcome="unknown", detail=str(_MAY_BE_SENT))
    if row.batch == "items":
        for item in range(row.item + 1, row.targets):
            change.session.insert(ItemRow(row.id, item, "unknown", str(_MAY_BE_SENT)), replace=True)
    attempts.doubt(change, row, SYSTEM, attempts.Report.saying("unknown", CODE, _MAY_BE_SENT))
