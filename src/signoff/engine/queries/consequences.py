"""What a decision would do beyond what its name says, and what it did. Every front end tells it in these words."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import timedelta
from functools import reduce

from signoff.engine.decisions import edits, together
from signoff.engine.decisions.together import Decided
from signoff.engine.guards import frozen
from signoff.engine.outcomes.attempts import execution
from signoff.engine.planning import assessment, hosted_tool, previews, revisions
from signoff.engine.planning.draft import Draft, normalise
from signoff.engine.planning.missing_input import Unclear
from signoff.engine.queries import allowed_steps
from signoff.engine.transaction.action_record import Loaded
from signoff.engine.transaction.context import Core
from signoff.engine.transaction.roles_now import Standing
from signoff.model import states
from signoff.model.calls import RawArgs, read_json
from signoff.model.names import same
from signoff.model.phrase import Phrase, say
from signoff.model.quorum import Terms
from signoff.model.records import ActionRow, TaskRow
from signoff.model.words import listed
from signoff.policy.verdict import Blocked
from signoff.runtime.io import IO
from signoff.store import queries as q
from signoff.store.session import Session

_PAUSED = say("The task is now paused, and its requests that had not run are cancelled.")


def _both(first: Phrase, second: Phrase) -> Phrase:
    return say("{why} {last}", why=first, last=second)


def of_approval(core: Core, loaded: Loaded, by: str) -> Phrase | None:
    """None if this person cannot approve it."""
    row, steps = loaded.row, allowed_steps.on_plan(core, loaded, by)
    if "approve" not in steps:
        return None
    with core.db.read() as session:
        if row.actor in Standing.of(session, row.tenant, row.actor).disabled:
            return say("It will not run, since {actor} is disabled.", actor=row.actor)
        lacking = None if "last" in steps else _lacking(session, row, row.terms)
    is_frozen = frozen.notice(loaded)
    if "last" in steps and is_frozen:
        return _both(say("Yours is the last approval needed, but such calls are frozen."), frozen.outlook(row))
    if "last" in steps and row.waits:
        return say("Yours is the last approval needed. It runs once the earlier call has succeeded.")
    if "last" in steps:
        return say("Yours is the last approval needed. After it, this runs.")
    if row.terms.waits_for_actor and not lacking:
        return say("After your yes, staff decide.")
    if lacking:
        return _both(say("Your approval is not enough."), lacking)
    if is_frozen:
        return say("It runs once the others have approved too, and the freeze is lifted.")
    return say("It runs once the others have approved too.")


def why_not_together(core: Core, loaded: Loaded, by: str) -> Phrase | None:
    if why := together.why_alone(loaded):
        return why
    return None if "approve" in allowed_steps.on_plan(core, loaded, by) else say("It no longer waits for you.")


def frozen_among(core: Core, tenant: str, rows: list[ActionRow]) -> set[str]:
    with core.db.read() as session:
        freezes, now = frozen.in_force(session, tenant), session.now()
    return {row.id for row in rows if frozen.holding(row, freezes) and now < (row.expires_at or 0)}


def after_approval(loaded: Loaded) -> Phrase:
    if loaded.row.state == "awaiting_approval" and all(same(by, loaded.row.terms.actor) for by in loaded.approvers()):
        return say("You have said yes. It waits for staff.")
    if loaded.row.state == "awaiting_approval":
        return say("Your approval is recorded. It needs another person's too.")
    if frozen.is_held(loaded):
        return _both(say("You approved it, but such calls are frozen."), frozen.outlook(loaded.row))
    if loaded.row.waits:
        return say("You approved it. It runs once the earlier call has succeeded.")
    return say("You approved it.")


def after_rejection(row: ActionRow, *, paused: bool) -> Phrase:
    if row.code == "declined":
        return say("You said no. The agent is told, and you can change your answer for an hour.")
    told = say("You rejected it. The agent is told why.")
    return _both(told, _PAUSED) if paused else told


def after(decided: Decided) -> Phrase:
    """What became of one request of a group."""
    if refusal := decided.refusal:
        why = refusal._phrase or say("{text}", text=refusal.message)
        return _both(why, _PAUSED) if decided.paused else why
    rejected = decided.loaded.row.state == "rejected"
    return after_rejection(decided.loaded.row, paused=decided.paused) if rejected else after_approval(decided.loaded)


def summary(group: list[Decided], *, approving: bool) -> tuple[Phrase, bool]:
    """What became of a group, and whether that is all there is to tell."""
    voted = [each for each in group if not each.refusal]
    waiting = sum(each.loaded.row.state == "awaiting_approval" for each in voted)
    held = sum(frozen.is_held(each.loaded) for each in voted)
    counts = {"count": len(voted) - waiting, "total": len(group)}
    if waiting:
        first = say("Approved: {count} of {total}.", **counts)
    elif approving:
        first = say("You approved {count} of {total}.", **counts)
    else:
        first = say("You rejected {count} of {total}.", **counts)
    more = [
        say("Still waiting for another person's approval: {count}.", count=waiting) if waiting else None,
        say("Approved, but frozen: {count}.", count=held) if held else None,
        say("Not decided: {count}.", count=len(group) - len(voted)) if len(voted) < len(group) else None,
        say("A task is now paused.") if any(each.paused for each in group) else None,
    ]
    return reduce(_both, filter(None, more), first), not any(more)


def has_paused(core: Core, rejected: ActionRow) -> bool:
    task = core.db.get(TaskRow, rejected.tenant, rejected.task_id)
    return task is not None and (task.control, task.cause) == ("paused", "rejections")


@dataclass(frozen=True)
class Pause:
    """The pause that the next rejection in a task brings."""

    task_id: str
    in_a_row: int
    #: What it cancels, here and in the child tasks. That includes the request in hand, unless it is rejected.
    unsent: frozenset[str]

    def warning(self, *rejected: str) -> Phrase:
        pauses = say(
            "Rejecting pauses the task {task} until a person resumes it. Rejections in a row: {count}.",
            task=self.task_id,
            count=self.in_a_row,
        )
        if others := len(self.unsent.difference(rejected)):
            return _both(pauses, say("Its other requests that have not run are cancelled: {count}.", count=others))
        return pauses


def pause_by_rejecting(core: Core, row: ActionRow, by: str) -> Pause | None:
    if row.state != "awaiting_approval" or row.origin != "agent" or row.is_for(by):
        return None
    with core.db.read() as session:
        task, most = session.get(TaskRow, row.tenant, row.task_id), core.policy(session, row).pause_after_rejections
        if not task or task.control != "agent" or task.rejections + 1 < most:
            return None
        return Pause(task.id, task.rejections + 1, frozenset(_unsent(session, task)))


def of_rejection(core: Core, row: ActionRow, by: str, *along: str) -> Phrase | None:
    pause = pause_by_rejecting(core, row, by)
    return pause.warning(row.id, *along) if pause else None


def _unsent(session: Session, task: TaskRow) -> Iterator[str]:
    for row in session.all(q.OPEN_IN_TASK, tenant=task.tenant, task_id=task.id):
        if row.state_at(session.now()) in states.UNSENT and row.origin != "person":
            yield row.sequence_id or row.id
    for child_id in session.all(q.CHILDREN, tenant=task.tenant, task_id=task.id):
        if (child := session.get(TaskRow, task.tenant, child_id)) and child.control == "agent":
            yield from _unsent(session, child)


def _lacking(session: Session, row: ActionRow, terms: Terms) -> Phrase | None:
    """The seats that nobody could fill, if any."""
    roster = Standing.of_everyone(session, row.tenant).roster
    if not (empty := terms.unfillable(roster)):
        return None
    nobody = say("Nobody else can fill the seat: {roles}.", roles=listed(empty))
    if terms.backup_after is not None and not replace(terms, widened=True).unfillable(roster):
        after = timedelta(seconds=terms.backup_after)
        return _both(nobody, say("A backup can, once the request has waited {duration}.", duration=after))
    return _both(nobody, say("The request would expire, unless an admin gives someone that role."))


@dataclass(frozen=True)
class EditWarning:
    text: Phrase
    #: Whether the request could not be approved after the edit.
    dead_end: bool


def of_any_edit(core: Core, loaded: Loaded, by: str) -> EditWarning | None:
    """What an edit by this person would cost, if it needs the same people as this request."""
    row = loaded.row
    barred = (*row.terms.barred, by) if row.tier == "L3" else row.terms.barred
    return _cost(core, row, replace(row.terms, barred=barred, widened=False), by)


def _cost(core: Core, row: ActionRow, terms: Terms, by: str) -> EditWarning | None:
    with core.db.read() as session:
        lacking = _lacking(session, row, terms)
    said = [say("After this edit, nobody could finish approving the request."), lacking] if lacking else []
    if by in terms.barred and by not in row.terms.barred and not same(by, terms.actor):
        said.insert(1, say("If you edit it, you give up your vote, and others must approve the new request."))
    return EditWarning(reduce(_both, said), dead_end=bool(lacking)) if said else None


async def of_edit(core: Core, io: IO, action_id: str, by: str, args: RawArgs) -> EditWarning | None:
    """What this edit would cost. Its preview runs, if this process has it."""
    loaded = await io.store(core.load, action_id)
    draft = await io.store(_edited, core, loaded, args)
    if draft.tool is None or draft.unread:
        return await io.store(of_any_edit, core, loaded, by)
    await previews.first_reading(core, io, draft, execution(loaded))
    return await io.store(_judged, core, loaded, by, draft)


def _edited(core: Core, loaded: Loaded, args: RawArgs) -> Draft:
    draft, row = revisions.other_arguments(core, loaded, read_json(args)), loaded.row
    if row.hosted:
        with core.db.read() as session:
            declared = hosted_tool.for_edit(row.hosted, core.policy(session, row))
        given, draft = draft.given, Draft(row.tool, hosted_tool.stored(core, replace(row, hosted=declared)))
        draft.dropped = loaded.plan.dropped
        if draft.tool:
            normalise(core, draft, draft.tool.spec.validator, given or {})
    return draft


def _judged(core: Core, loaded: Loaded, by: str, draft: Draft) -> EditWarning | None:
    row = loaded.row
    effect = assessment.effect_key(core, row.tenant, draft)
    edited = replace(row, link="edit", editors=edits.editors(row, by), effect_key=effect)
    with core.db.read() as session:
        task = session.get(TaskRow, row.tenant, row.task_id)
        assert task
        try:
            terms = assessment.assess(core, session, task, edited, draft, forecast=True).terms
        except Unclear:  # A person would be asked, and the request would go on.
            return None
        except Blocked as blocked:
            why = say("After this edit, the request would be denied. {why}", why=blocked.why)
            return EditWarning(why, dead_end=True)
    return _cost(core, row, terms, by)
