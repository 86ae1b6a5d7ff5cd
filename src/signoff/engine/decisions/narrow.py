"""Drop targets from a batch, or steps from a sequence. That only takes away, so it costs nobody their vote."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from signoff.engine.decisions import edits, refusals, votes
from signoff.engine.outcomes import deadlines
from signoff.engine.outcomes.attempts import execution
from signoff.engine.planning import assessment, dropped_steps, dropped_targets, hosted_tool, previews, revisions
from signoff.engine.planning.draft import Draft, targets_of
from signoff.engine.planning.missing_input import Unclear
from signoff.engine.transaction.action_record import Loaded
from signoff.engine.transaction.change import Change, person
from signoff.engine.transaction.context import Core
from signoff.engine.transaction.roles_now import Standing
from signoff.model import bounds, narrowing, sequences, times
from signoff.model.errors import SignoffError
from signoff.model.narrowing import Narrowing
from signoff.model.phrase import Phrase, say
from signoff.model.records import ActionRow
from signoff.model.words import sentences
from signoff.operations.actions import Actions
from signoff.operations.declaration import serves
from signoff.policy.verdict import Blocked
from signoff.runtime.io import IO
from signoff.tools.tool import UNDO_SUFFIX
from signoff.views.caller import Caller


@serves(Actions.narrow)
async def narrow(
    core: Core, io: IO, caller: Caller, id: str, without: object, reason: str | None, plan_hash: str | None
) -> Loaded:
    wanted = narrowing.ids(without)
    reason = bounds.statement(reason, "reason") if reason is not None and str(reason).strip() else None
    request, named, decision = await io.store(_opened, core, id, caller.person, reason, plan_hash)
    if named.row.is_sequence:
        return await io.store(_drop_steps, core, request, decision, wanted)
    draft, read = await io.store(_drafts, core, named, decision, wanted)
    if read:  # The preview is the user's code, so it runs between two transactions.
        await previews.first_reading(core, io, read, execution(named))
    revision = await io.store(_drop_targets, core, request.row.id, named.row, draft, read)
    if read and request is named:
        return await io.store(revisions.finish, core, revision.row.id, read)
    return await revisions.plan(core, io, revision)


def has_choice(loaded: Loaded) -> bool:
    return (len(loaded.steps) or loaded.row.targets) > 1 and not _why_not(loaded)


def _why_not(loaded: Loaded) -> Phrase | None:
    """Why nothing can be dropped from this kind of request."""
    row = loaded.row
    if any(each.row.tool.endswith(UNDO_SUFFIX) for each in loaded.steps or [loaded]):
        return say("An undo covers all that was done, so nothing can be dropped from it. Reject it instead.")
    if row.batch == "atomic":
        return say("This batch is atomic: all of its targets or none. Edit its arguments, or reject it.")
    if row.batch != "items" and not row.is_sequence:
        return say("It is not sent item by item, so no target can be left out. Edit its arguments, or reject it.")
    return None


def _require(change: Change, request: Loaded, by: str) -> Standing:
    row = request.row
    deadlines.apply(change, row)
    standing = Standing.of(change.session, row.tenant, by)
    if row.plan_hash and not edits.may_edit(standing, by, row):
        raise refusals.not_eligible(change, row, by, standing)
    refusals.require_state(change, request, by, "awaiting_approval", "approved")
    return standing


def _opened(
    core: Core, action_id: str, by: str, reason: str | None, plan_hash: str | None
) -> tuple[Loaded, Loaded, Narrowing]:
    """The request, what was named, and the decision so far. The two differ for a step, which its sequence decides."""
    named = core.load(action_id)
    with core.changing(named.row.sequence_id or "" if named.row.rides_along else action_id) as (change, request):
        named = named if named.row.rides_along else request
        by = _require(change, request, bounds.name(by, "person's id")).spelled(by)
        refusals.require_state(change, named, by, "awaiting_approval", "approved")
        refusals.require_hash(change, named.row, by, None if plan_hash == request.row.plan_hash else plan_hash)
        if why := _why_not(named):
            raise change.refuse(person(by), request.row, "not_narrowable", why)
        facts, reason = named.plan.facts or {}, reason and votes.scrubbed(core, request, reason)
        return request, named, Narrowing(by, times.iso(change.now), reason, facts["summary"], facts.get("amount"), [])


@contextmanager
def _nothing_changed(*hints: Phrase) -> Iterator[None]:
    try:
        yield
    except SignoffError as error:
        why = error._phrase or say("{why}", why=error.message)
        hints = hints if error.code == "invalid_targets" else ()
        raise SignoffError(error.code, refusals.unchanged(sentences([why, *hints]))) from None


def _supersede(change: Change, row: ActionRow, decision: Narrowing, step: ActionRow | None = None) -> None:
    why = say("{by} dropped {names}.", by=decision.by, names=narrowing.a_few(decision.names, 5))
    why = sequences.about(step.step, step.tool, why) if step else why
    told = {"reason": decision.reason, "count": len(decision.targets)}
    change.move(row, "superseded", person(decision.by), narrowing.CODE, why, **told)


def _drop_steps(core: Core, seen: Loaded, decision: Narrowing, wanted: list[str]) -> Loaded:
    hints = [say("To drop targets from a step, narrow that step.")] if any(map(has_choice, seen.steps)) else []
    with _nothing_changed(*hints):
        decision = dropped_steps.described(decision, seen, dropped_steps.named(seen, wanted))
    with core.changing(seen.row.id) as (change, sequence):
        _require(change, sequence, decision.by)
        _supersede(change, sequence.row, decision)
        return dropped_steps.without(core, change, sequence, decision)


def _drafts(core: Core, loaded: Loaded, decision: Narrowing, wanted: list[str]) -> tuple[Draft, Draft | None]:
    """The next revision as any process can store it; and as this one can read it, if it has the tool."""
    row, draft = loaded.row, revisions.same_arguments(core, loaded)
    draft.dropped = [*draft.dropped, _with_targets(core, loaded, decision, wanted)]
    if draft.scope is not None:
        draft.scope = tuple(filter(dropped_targets.is_kept(core, draft.dropped), draft.scope))
    hosted = hosted_tool.stored(core, row) if row.hosted else None
    if not core.tools.any_version(row, hosted) or (read := previews.reopen(core, loaded, hosted)).unread:
        return draft, None
    read.dropped, read.scope = draft.dropped, draft.scope
    return draft, read


def _with_targets(core: Core, loaded: Loaded, decision: Narrowing, wanted: list[str]) -> Narrowing:
    plan, real = loaded.plan, targets_of(core, loaded)
    assert plan.facts and plan.preview
    shown, stored = plan.preview.targets, plan.facts["targets"]
    gone = (name for each in plan.dropped for name in (*each.names, *(str(target["id"]) for target in each.targets)))
    with _nothing_changed():
        places = sorted(narrowing.choose([(each.name, str(each.id)) for each in shown], wanted, gone))
    return replace(
        decision,
        targets=[{name: stored[at][name] for name in ("type", "id", "amount") if name in stored[at]} for at in places],
        masked=[dropped_targets.digest(core, real[at]) for at in places if real[at].name != shown[at].name],
    )


def _drop_targets(core: Core, request_id: str, batch: ActionRow, draft: Draft, read: Draft | None) -> Loaded:
    decision = draft.dropped[-1]
    with core.changing(request_id) as (change, request):
        row = request.row
        _require(change, request, decision.by)
        if read and (why := _denial(core, change, batch, read)):
            said = say("Without these, the request would be denied. {why}", why=why.why)
            raise change.refuse(person(decision.by), row, why.code, refusals.unchanged(said))
        _supersede(change, row, decision, batch if row.is_sequence else None)
        if row.is_sequence:
            return dropped_steps.with_less_of(core, change, request, batch.id, draft)
        return revisions.follow(core, change, row, draft, narrowing.LINK, person(decision.by))


def _denial(core: Core, change: Change, row: ActionRow, read: Draft) -> Blocked | None:
    """A request is not given up for one that could never run."""
    try:
        assessment.assess(core, change.session, change.task, replace(row, link=narrowing.LINK), read, forecast=True)
    except Blocked as blocked:
        return None if isinstance(blocked, Unclear) else blocked  # After a question, the request would go on.
    return None
