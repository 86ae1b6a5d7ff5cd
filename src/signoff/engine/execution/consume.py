"""Promises 1 and 2: only the approved plan is sent, and its approval is consumed at most once."""

from functools import partial

from signoff.engine.execution.send import send
from signoff.engine.guards import duplicate_effects, frozen, pre_send_checks, sequence_approval
from signoff.engine.guards.changed_evidence import EvidenceChanged
from signoff.engine.outcomes import deadlines
from signoff.engine.outcomes.attempts import start_attempt
from signoff.engine.planning import previews, revisions, step_versions
from signoff.engine.planning.draft import Draft, describe
from signoff.engine.transaction import request_dedup
from signoff.engine.transaction.action_record import Loaded
from signoff.engine.transaction.change import SYSTEM, Change
from signoff.engine.transaction.context import Core
from signoff.model.hosting import HostRun
from signoff.model.phrase import Phrase, say
from signoff.model.records import ActionRow
from signoff.model.revision_kinds import RECHECK
from signoff.policy.verdict import Blocked
from signoff.runtime.io import IO
from signoff.tools.tool import Tool

_READ_DIFFERENTLY = say("the tool no longer reads these arguments as it did")


async def execute(
    core: Core, io: IO, loaded: Loaded, hosted: Tool | None = None, *, for_caller: bool = False
) -> Loaded:
    """Run an approved action, if its tool is here or its host is calling. Any number of processes may try at once."""
    if (tool := core.tools.of(loaded.row, hosted)) is None or not tool.can_run or loaded.row.waits:
        return loaded
    if frozen.is_held(loaded):
        return loaded if loaded.row.code == frozen.CODE else await io.store(_note_freeze, core, loaded.row.id)
    try:
        pre_send_checks.intact(loaded)
    except Blocked as blocked:
        return await io.store(_deny, core, loaded, blocked)
    if loaded.row.sequence_id and "separately" in loaded.plan.head:
        why = say("It is asked separately: it had no preview until the steps before it had run.")
        return await io.store(_ask_separately, core, loaded, why)
    draft = previews.reopen(core, loaded, tool)
    if draft.unread:
        return loaded
    moved: Phrase | None = _READ_DIFFERENTLY
    if previews.reads_as_planned(core, loaded, draft):
        try:
            moved = await previews.second_reading(core, io, draft, loaded)
        except Exception as error:
            return await io.store(_postpone, core, loaded, describe(draft, error))
    loaded, consumed = await io.store(_consume, core, loaded, moved, tool.hooks.host, draft)
    return await send(core, io, loaded, draft, for_caller=for_caller) if consumed else loaded


def _ask_separately(core: Core, seen: Loaded, why: Phrase) -> Loaded:
    with core.changing(seen) as (change, loaded):
        deadlines.apply(change, loaded.row)
        if loaded.row.state == "approved":
            revisions.recheck(core, change, loaded, why)
        return loaded


def _may_go_back(row: ActionRow) -> bool:
    """A step that nobody votes on is planned again only once, or a preview that always differs would loop."""
    return row.sequence_id is not None and (row.link != RECHECK or bool(row.terms.seats and not row.waiver))


def _consume(core: Core, seen: Loaded, moved: Phrase | None, host: HostRun | None, draft: Draft) -> tuple[Loaded, bool]:
    with core.changing(seen, partial(pre_send_checks.read_ahead, seen)) as (change, loaded):
        deadlines.apply(change, loaded.row)
        if loaded.row.state != "approved":
            return loaded, False
        if moved:
            _outdate(core, change, loaded, moved)
            return loaded, False
        try:
            consumed = consume(core, change, loaded, host, draft)
        except EvidenceChanged as changed:
            _outdate(core, change, loaded, changed.why)
            return loaded, False
        if consumed and draft.carried:
            step_versions.record(change, loaded.row, draft.carried)
        return loaded, consumed


def _outdate(core: Core, change: Change, loaded: Loaded, moved: Phrase) -> None:
    if _may_go_back(loaded.row):
        revisions.recheck(core, change, loaded, say("Since its sequence was planned: {moved}.", moved=moved))
    else:
        change.move(loaded.row, "stale", SYSTEM, "facts_changed", moved)


def consume(core: Core, change: Change, loaded: Loaded, host: HostRun | None, reopened: Draft | None) -> bool:
    """Use up the approval, under the task's lock and the effect's. The tool is called only after this commits.

    `reopened` is the plan's draft. It is None only for a plan that this very transaction has made.
    """
    row = loaded.row
    if row.waits:
        return False
    try:
        if reopened:
            pre_send_checks.still_approved(core, change, loaded, reopened.new_evidence, reopened.judged)
        # Always the last lock, after the task's and the limits'. The wait for it counts against the deadline.
        effect = change.lock_effect(row) if row.effect_key else None
        if reopened:
            pre_send_checks.in_time(change, loaded)
        if effect and effect.holder:
            raise duplicate_effects.held_by(effect.holder)
    except Blocked as blocked:
        if blocked.code == frozen.CODE:
            loaded.freezes = frozen.in_force(change.session, row.tenant)
            _hold(change, loaded)
            return False
        change.move(
            row, "expired" if blocked.code == "execute_deadline" else "denied", SYSTEM, blocked.code, blocked.why
        )
        return False
    if (
        effect
        and effect.applied != row.twin_seen
        and not sequence_approval.is_earlier_step(change.session, row, effect.applied)
    ):
        why = say("the same thing ran in the meantime, as {action}", action=effect.applied)
        change.move(row, "stale", SYSTEM, "twin_applied", why)
        return False
    if effect:
        change.session.update(effect, holder=row.id)
    change.session.update(row, consumed_at=change.now)
    start_attempt(core, change, row, item=0, host=host)
    if host:
        request_dedup.remember(change, f"run:{host.name}", host.nonce, row.id)
        if row.call_key is None and row.effect_key is None:  # The same read again is a new read.
            change.release_key(row)
    return True


def _note_freeze(core: Core, action_id: str) -> Loaded:
    with core.changing(action_id) as (change, loaded):
        deadlines.apply(change, loaded.row)
        _hold(change, loaded)
        return loaded


def _hold(change: Change, loaded: Loaded) -> None:
    """Record, once, that a freeze keeps it waiting. The approval stands until its deadline."""
    row = loaded.row
    if (freeze := frozen.holding(row, loaded.freezes)) and row.state == "approved" and row.code != frozen.CODE:
        change.session.update(row, code=frozen.CODE, detail=None)
        change.event("freeze.held", SYSTEM, row, by=freeze["by"], reason=freeze["reason"])


def _deny(core: Core, seen: Loaded, blocked: Blocked) -> Loaded:
    with core.changing(seen) as (change, loaded):
        if loaded.row.state == "approved":
            change.move(loaded.row, "denied", SYSTEM, blocked.code, blocked.why)
        return loaded


def _postpone(core: Core, seen: Loaded, error: str) -> Loaded:
    """A preview that cannot run is neither a pass nor stale. The approval stands until its deadline."""
    with core.changing(seen) as (change, loaded):
        row = loaded.row
        deadlines.apply(change, row)
        if row.state == "approved" and row.code != "recheck_unavailable":
            why = say("The facts could not be checked again ({why}).", why=error)
            change.session.update(row, code="recheck_unavailable", detail=why.dumps())
            change.event("check.unavailable", SYSTEM, row, detail=error)
        return loaded
