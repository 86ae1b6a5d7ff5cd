"""A person gives a call other arguments. That makes a new plan, for which the tool must be in some process."""

import json
from typing import Any

from signoff.engine.decisions import own_answers, refusals, votes
from signoff.engine.guards import duplicate_effects
from signoff.engine.outcomes import deadlines
from signoff.engine.planning import revisions
from signoff.engine.planning.draft import Draft
from signoff.engine.transaction.action_record import Loaded
from signoff.engine.transaction.change import Change, person
from signoff.engine.transaction.context import Core
from signoff.engine.transaction.roles_now import Standing
from signoff.model import corrections
from signoff.model.calls import RawArgs, read_json
from signoff.model.phrase import say
from signoff.model.records import ActionRow
from signoff.model.words import word
from signoff.operations.actions import Actions
from signoff.operations.declaration import serves
from signoff.policy import replacement
from signoff.runtime.io import IO
from signoff.views.caller import Caller


def may_edit(standing: Standing, by: str, row: ActionRow) -> bool:
    edited_before = by in row.edited_by and not standing.roles(by).isdisjoint(row.terms.seats)
    return standing.is_actor(by, row.actor) or standing.may_vote_as_staff(by, row) or edited_before


@serves(Actions.edit)
async def edit(
    core: Core, io: IO, caller: Caller, id: str, args: RawArgs, plan_hash: str | None, reason: str | None = None
) -> Loaded:
    loaded = await io.store(_supersede, core, id, caller.person, args, votes.words(reason, needed=False), plan_hash)
    return await revisions.plan(core, io, loaded)


def _supersede(core: Core, action_id: str, by: str, args: RawArgs, reason: str | None, plan_hash: str | None) -> Loaded:
    # Validators are the user's code, so they run between two transactions and hold no lock.
    with core.changing(action_id) as (change, loaded):
        _require_editor(change, loaded, by, plan_hash)
    draft: Draft = revisions.other_arguments(core, loaded, read_json(args))
    with core.changing(action_id) as (change, loaded):
        by = _require_editor(change, loaded, by, plan_hash).spelled(by)
        row = loaded.row
        fields: dict[str, Any] = {"editors": editors(row, by), "tier": row.tier}
        if reason:
            reason = str(draft.scrub(votes.scrubbed(core, loaded, reason)))
            change.event("vote.remarked", person(by), row, reason=reason)
            fields["warnings"] = duplicate_effects.dump([corrections.remark(by, reason)])
        if row.state == "rejected":
            own_answers.take_up(change, row)
            fields |= own_answers.NO_PLACE
        else:
            change.move(row, "superseded", person(by), "edited", say("{by} changed its arguments.", by=by))
        return revisions.follow(core, change, row, draft, "edit", person(by), **fields)


def editors(row: ActionRow, by: str) -> str:
    """Those of the revision that this person's edit makes, as they are stored."""
    before = row.edited_by
    return json.dumps(before if by in before else [*before, by])


def _require_editor(change: Change, loaded: Loaded, by: str, plan_hash: str | None) -> Standing:
    row = loaded.row
    refusals.require_own_request(change, row, by)
    deadlines.apply(change, row)
    standing = Standing.of(change.session, row.tenant, by)
    if not may_edit(standing, by, row):
        raise refusals.not_eligible(change, row, by, standing)
    refusals.require_hash(change, row, by, plan_hash)
    if votes.may_correct(standing, by, loaded):
        refusals.require_not_final(change, loaded, by)
    else:
        refusals.require_state(change, loaded, by, "awaiting_approval", "approved")
    if row.is_sequence:
        why = say("A sequence cannot be edited. Drop steps from it, or reject it and say what to change.")
        raise change.refuse(person(by), row, "not_editable", why)
    if row.tool == replacement.TOOL:
        raise change.refuse(person(by), row, "not_editable", say("A change of the policy cannot be edited. Reject it."))
    if row.purpose:
        message = say(
            "A {purpose} takes its arguments from the action that it amends. Reject it instead.",
            purpose=word(row.purpose),
        )
        raise change.refuse(person(by), row, "not_editable", message)
    return standing
