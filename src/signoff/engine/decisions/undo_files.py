"""Undo a change of files from its copy.

This is no compensation, which is a new call that needs the tool and a worker. The copy lies on the machine that ran the
call, so a client that has it restores the files itself and reports each step.
"""

from signoff.engine.decisions import amending, retry_and_undo
from signoff.engine.outcomes import batch_family, deadlines
from signoff.engine.transaction.action_record import Loaded, load
from signoff.engine.transaction.change import Change, person
from signoff.engine.transaction.context import Core
from signoff.model import states, times
from signoff.model.phrase import Phrase, say
from signoff.model.words import word
from signoff.operations.controls import Controls
from signoff.operations.declaration import serves
from signoff.runtime import undo_copies
from signoff.runtime.undo import restore
from signoff.store import queries as q
from signoff.views.caller import Caller


@serves(Controls.undo)
def undo(core: Core, caller: Caller, id: str, force: bool) -> Loaded:
    report(core, caller, id, force, None)
    done = report(core, caller, id, force, len(restore(id, force=force)))
    undo_copies.discard(id)
    return done


@serves(Controls._report_undo)
def report(core: Core, caller: Caller, id: str, force: bool, restored: int | None) -> Loaded:
    """The request is recorded before any file is touched, so that an undo that is interrupted leaves a trace."""
    with core.changing(id) as (change, loaded):
        row, who = loaded.row, person(caller.person)
        retry_and_undo.require_may_amend(change, row, caller.person)
        deadlines.apply(change, row)
        if refusal := _why_not(change, loaded, force=force, has_begun=restored is not None):
            raise change.refuse(who, row, *refusal)
        if restored is None:
            change.event("resolution.undo_requested", who, row, forced=force or None)
        elif row.state in batch_family.TOOK_EFFECT:
            said = say("{who} undid it.", who=caller.person)
            batch_family.close(change, row, who, "compensated", said, paths=restored, forced=force or None)
        else:  # Its code says why it errored, or is in doubt.
            change.event("resolution.compensated", who, row, paths=restored, forced=force or None)
        return load(change.session, id)


def _why_not(change: Change, loaded: Loaded, *, force: bool, has_begun: bool) -> tuple[str, Phrase] | None:
    row = loaded.row
    if row.erased_at:
        return "erased", say("The details of {action} are erased, so nothing can follow it.", action=row.id)
    if not loaded.plan.head.get("undo_copy"):
        if loaded.plan.head.get("compensation"):
            return "not_compensable", say("It has no undo copy. Its tool undoes it: `signoff recovery compensate`.")
        return "not_compensable", say("It has no undo copy. One is kept only for an L1 change of files.")
    if row.consumed_at is None or row.state in states.NO_EFFECT:
        return "not_compensable", say("It is {state}, and has changed nothing.", state=word(row.state))
    place = {"tenant": row.tenant, "task_id": row.task_id, "since": row.first_seq}
    events = change.session.all(q.EVENTS_OF_ACTION, action_id=row.id, **place)
    if any(event.kind == "resolution.compensated" for event in events):
        return "not_compensable", say("It has since been undone.")
    if row.state == "executing" and not force:
        return "undo_end_unknown", say("It may still be running. If you know that it has ended, add --force.")
    if not has_begun and (last := amending.undo_until(loaded)) and change.now >= last:
        return "undo_window_closed", say("It could be undone until {time}.", time=times.moment(last))
    return None
