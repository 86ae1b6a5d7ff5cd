"""Drop targets from a batch. That only takes away, so unlike an edit it costs nobody their vote."""

from dataclasses import replace

from signoff.engine.decisions import votes
from signoff.engine.outcomes import deadlines
from signoff.engine.outcomes.attempts import execution
from signoff.engine.planning import admit, dropped_targets, hosted_tool, previews, revisions
from signoff.engine.planning.draft import Draft, targets_of
from signoff.engine.planning.missing_input import Unclear
from signoff.engine.transaction.action_record import Loaded
from signoff.engine.transaction.change import Change, person
from signoff.engine.transaction.context import Core
from signoff.engine.transaction.roles_now import Standing
from signoff.model import bounds, narrowing, times
from signoff.model.errors import SignoffError
from signoff.model.narrowing import Narrowing
from signoff.model.phrase import Phrase, say
from signoff.model.records import ActionRow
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
    loaded, by = await io.store(_opened, core, id, caller.person, plan_hash)
    draft, read = await io.store(_drafts, core, loaded, by, wanted, reason)
    if read:  # The preview is the user's code, so it runs between two transactions.
        await previews.first_reading(core, io, read, execution(loaded))
    revision = await io.store(_supersede, core, id, by, draft, read)
    return await io.store(revisions.finish, core, revision.row.id, read) if read else revision


def has_choice(row: ActionRow) -> bool:
    return row.targets > 1 and not why_not(row)


def why_not(row: ActionRow) -> Phrase | None:
    """Why nothing can be dropped from this kind of request."""
    if row.tool.endswith(UNDO_SUFFIX):
        return say("An undo covers all that was done, so nothing can be dropped from it. Reject it instead.")
    if row.batch == "atomic":
        return say("This batch is atomic: all of its targets or none. Edit its arguments, or reject it.")
    if row.batch != "items":
        return say("It is not sent item by item, so no target can be left out. Edit its arguments, or reject it.")
    return None


def _require(change: Change, loaded: Loaded, by: str, plan_hash: str | None) -> Standing:
    row = loaded.row
    deadlines.apply(change, row)
    standing = Standing.of(change.session, row.tenant, by)
    if row.plan_hash and not votes.may_edit(standing, by, row):
        raise votes.not_eligible(change, row, by, standing)
    votes.require_state(change, loaded, by, "awaiting_approval", "approved")
    votes.require_hash(change, row, by, plan_hash)
    if why := why_not(row):
        raise change.refuse(person(by), row, "not_narrowable", why)
    return standing


def _opened(core: Core, action_id: str, by: str, plan_hash: str | None) -> tuple[Loaded, str]:
    with core.changing(action_id) as (change, loaded):
        return loaded, _require(change, loaded, bounds.name(by, "person's id"), plan_hash).spelled(by)


def _drafts(core: Core, loaded: Loaded, by: str, wanted: list[str], reason: str | None) -> tuple[Draft, Draft | None]:
    """The next revision as any process can store it; and as this one can read it, if it has the tool."""
    row, draft = loaded.row, revisions.same_arguments(core, loaded)
    draft.dropped = [*draft.dropped, _decided(core, loaded, by, wanted, reason and draft.scrub(reason))]
    if draft.scope is not None:
        draft.scope = tuple(filter(dropped_targets.is_kept(core, draft.dropped), draft.scope))
    hosted = hosted_tool.stored(core, row) if row.hosted else None
    if not core.tools.any_version(row, hosted) or (read := previews.reopen(core, loaded, hosted)).unread:
        return draft, None
    read.dropped, read.scope = draft.dropped, draft.scope
    return draft, read


def _decided(core: Core, loaded: Loaded, by: str, wanted: list[str], reason: str | None) -> Narrowing:
    plan, real = loaded.plan, targets_of(core, loaded)
    assert plan.facts and plan.preview
    shown, facts = plan.preview.targets, plan.facts
    gone = (name for each in plan.dropped for name in (*each.names, *(str(target["id"]) for target in each.targets)))
    try:
        places = sorted(narrowing.choose([(each.name, str(each.id)) for each in shown], wanted, gone))
    except SignoffError as error:
        raise SignoffError(error.code, votes.unchanged(error._phrase or say("{why}", why=error.message))) from None
    kept = ("type", "id", "amount")
    return Narrowing(
        by=by,
        at=times.iso(core.db.now()),
        reason=reason,
        summary=facts["summary"],
        amount=facts.get("amount"),
        targets=[{name: value for name, value in facts["targets"][at].items() if name in kept} for at in places],
        masked=[dropped_targets.digest(core, real[at]) for at in places if real[at].name != shown[at].name],
    )


def _supersede(core: Core, action_id: str, by: str, draft: Draft, read: Draft | None) -> Loaded:
    with core.changing(action_id) as (change, loaded):
        _require(change, loaded, by, None)
        row, last = loaded.row, draft.dropped[-1]
        if read:
            _refuse_if_denied(core, change, row, by, read)
        why = say("{by} dropped {names}.", by=by, names=narrowing.a_few(last.names, 5))
        change.move(row, "superseded", person(by), narrowing.CODE, why, reason=last.reason, count=len(last.targets))
        return revisions.follow(core, change, row, draft, narrowing.LINK, person(by))


def _refuse_if_denied(core: Core, change: Change, row: ActionRow, by: str, read: Draft) -> None:
    """The request is not given up for one that could never run."""
    try:
        admit.assess(core, change.session, change.task, replace(row, link=narrowing.LINK), read, forecast=True)
    except Unclear:  # A person would be asked, and the request would go on.
        pass
    except Blocked as blocked:
        why = say("Without these, the request would be denied. {why}", why=blocked.why)
        raise change.refuse(person(by), row, blocked.code, votes.unchanged(why)) from None
