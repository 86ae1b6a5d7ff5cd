"""A person records the outcome of an action that is in doubt."""

from typing import Any

from signoff.engine.decisions.votes import cast, scrubbed
from signoff.engine.execution import reconcile, send
from signoff.engine.outcomes import attempts, batch_family, deadlines
from signoff.engine.outcomes.attempts import Report
from signoff.engine.planning import revisions
from signoff.engine.transaction.action_record import Loaded
from signoff.engine.transaction.change import Change, person
from signoff.engine.transaction.context import Core
from signoff.engine.transaction.roles_now import Standing, require_role
from signoff.model import bounds, states
from signoff.model.errors import SignoffError, did_you_mean
from signoff.model.phrase import reworded, say
from signoff.model.records import ActionRow
from signoff.model.words import all_of, word
from signoff.operations.controls import OUTCOMES, Controls
from signoff.operations.declaration import serves
from signoff.runtime.io import IO
from signoff.views.caller import Caller


@serves(Controls.resolve)
def resolve(core: Core, caller: Caller, id: str, outcome: str, evidence: str, result: Any) -> Loaded:
    by = caller.person
    if outcome not in OUTCOMES:
        english = f"The outcome is one of {', '.join(OUTCOMES)}.{did_you_mean(outcome, OUTCOMES)}"
        raise SignoffError("invalid_outcome", reworded(english, say("Choose one of the options.")))
    evidence = bounds.statement(evidence, "evidence")
    with core.changing(id) as (change, loaded):
        row, who = loaded.row, person(by)
        _require_single(change, loaded, by)
        deadlines.apply(change, row)
        evidence = scrubbed(core, loaded, evidence)
        said = say("{by} recorded: {evidence}", by=by, evidence=evidence)
        if outcome == "failed" and row.state in states.IN_DOUBT:
            _did_not_happen(change, loaded, by, evidence, caller.channel)
            return loaded
        require_role(change, by, "operator", say("record what became of an action"), row)
        if row.state not in states.IN_DOUBT:
            _acknowledge(change, row, by, outcome, evidence)
        elif outcome == "abandoned":
            reconcile.to_a_person(change, row, "abandoned", said)
            if row.state != "abandoned":
                change.move(row, "abandoned", who, "abandoned", said, evidence=evidence)
        else:
            text = send.result_text(revisions.same_arguments(core, loaded), result)
            report = Report.saying("applied" if outcome == "succeeded" else "unknown", "resolved", said, text)
            attempts.finish(change, loaded, who, report, evidence=evidence)
        return loaded


def _require_single(change: Change, loaded: Loaded, by: str) -> None:
    if loaded.row.state in states.IN_DOUBT:
        for step in (each.row for each in loaded.steps if each.row.state in states.IN_DOUBT):
            why = say("Its step {number} is what is in doubt. Settle {action}.", number=step.step, action=step.id)
            raise change.refuse(person(by), loaded.row, "part_of_sequence", why)


def no_effect_subject(row: ActionRow) -> str:
    return f"no_effect:{row.item}"


def may_say_no_effect(standing: Standing, by: str, row: ActionRow) -> bool:
    """Where the plan has no seat for staff, an operator or the actor stands in."""
    if row.terms.staff.seats:
        return standing.may_vote_as_staff(by, row)
    return "operator" in standing.roles(by) or standing.is_actor(by, row.actor)


def _did_not_happen(change: Change, loaded: Loaded, by: str, evidence: str, channel: str) -> None:
    """Recording no effect allows the call to be sent again, so it needs the same approvers as the plan did."""
    row, who = loaded.row, person(by)
    subject = no_effect_subject(row)
    standing = Standing.of(change.session, row.tenant, by, *loaded.behind(subject))
    if not may_say_no_effect(standing, by, row):
        require_role(change, by, "operator", say("say that it did not happen without holding one of its seats"), row)
    if by not in loaded.approvers(subject):
        cast(change, loaded, by, standing, channel, approve=True, reason=evidence, subject=subject)
    voters = standing.voices(row.terms.staff, loaded.ayes(subject))
    if empty := row.terms.staff.empty_seats(voters, standing.roster):
        why = say("{by} says that it did not happen. That needs the word of: {roles}.", by=by, roles=", ".join(empty))
        if row.state != "outcome_unknown" and row.code != "no_effect_claimed":
            change.event("resolution.claimed", who, row, notice=True, detail=why)
        reconcile.to_a_person(change, row, "no_effect_claimed", why)
        # One that was abandoned comes back into the queue, or the other seats would never hear of it.
        change.session.update(row, code="no_effect_claimed", detail=why.dumps(), attention="needs_recovery")
        return
    said = say("{by} recorded that it did not happen: {evidence}", by=all_of(voters), evidence=evidence)
    report = Report.saying("no_effect", "resolved", said)
    attempts.finish(change, loaded, who, report, evidence=evidence)


def _acknowledge(change: Change, row: ActionRow, by: str, outcome: str, evidence: str) -> None:
    """Accept a partial action as it stands, or take note of a receipt that contradicts the record."""
    if outcome != row.state:
        why = say("It is {state}, and its outcome is not in doubt.", state=word(row.state))
        if row.attention:
            why = say("{why} To close it as it stands, resolve it as {state}.", why=why, state=word(row.state))
        raise change.refuse(person(by), row, "not_in_doubt", why)
    if row.attention == "contradiction":
        still = "partial" if batch_family.is_open_partial(row) else None
        change.session.update(row, attention=still)
        change.event("resolution.acknowledged", person(by), row, evidence=evidence)
    elif row.attention == "partial":
        _accept(change, row, by, evidence)


def _accept(change: Change, row: ActionRow, by: str, evidence: str) -> None:
    """Accepting frees the effect lock. No remainder may run after that, because a new call could repeat its items.

    It also ends an undo of the batch, which would otherwise change what was accepted.
    """
    parts = batch_family.parts(change, row)
    parts += batch_family.undos(change, parts[0])
    for part in parts:
        deadlines.apply(change, part)
        if part.state in batch_family.UNDER_WAY - states.UNSENT:
            about = {"purpose": word(part.purpose), "action": part.id, "state": word(part.state)}
            message = say("Its {purpose} {action} is {state}. Settle that first.", **about)
            raise change.refuse(person(by), row, "amendment_open", message)
    batch_family.void_unsent(change, parts, "accepted", say("{by} accepted the batch as it stands.", by=by))
    said = say("{by} accepted it as it stands: {evidence}", by=by, evidence=evidence)
    for part in filter(batch_family.is_open_partial, parts):
        batch_family.close(change, part, person(by), "accepted", said, evidence=evidence)


@serves(Controls.check_again)
async def check_again(core: Core, io: IO, caller: Caller, id: str) -> Loaded:
    """Ask the provider now. Where this process lacks the tool, a worker that has it asks."""
    loaded = await io.store(_request_check, core, id, caller.person)
    return await reconcile.reconcile(core, io, id) if core.tools.of(loaded.row) else loaded


def _request_check(core: Core, action_id: str, by: str) -> Loaded:
    with core.changing(action_id) as (change, loaded):
        row, who = loaded.row, person(by)
        _require_single(change, loaded, by)
        deadlines.apply(change, row)
        if not may_say_no_effect(Standing.of(change.session, row.tenant, by), by, row):
            require_role(change, by, "operator", say("have an outcome checked again"), row)
        if row.state not in states.IN_DOUBT:
            why = say("It is {state}, and its outcome is not in doubt.", state=word(row.state))
            raise change.refuse(who, row, "not_in_doubt", why)
        tool = core.tools.of(row)
        if not (tool.hooks.reconciler if tool else loaded.plan.head["reconciler"]):
            message = say("{tool} has no reconciler. Look it up at the provider, then resolve it.", tool=row.tool)
            raise change.refuse(who, row, "no_reconciler", message)
        change.session.update(row, due_at=change.now)
        change.event("check.requested", who, row)
        change.wake()
        return loaded
