"""Ask again, ask for the rest, or ask to undo. Each is a new plan with an approval of its own."""

from typing import Any

from signoff.engine.decisions import amending, sequence_amendments
from signoff.engine.execution.run_and_wait import advance
from signoff.engine.outcomes import batch_family, sequence_family
from signoff.engine.planning import dropped_targets, revisions
from signoff.engine.planning.draft import targets_of
from signoff.engine.transaction.action_record import Loaded, load, newest
from signoff.engine.transaction.change import Change, person, proposer
from signoff.engine.transaction.context import Core
from signoff.engine.transaction.roles_now import Standing
from signoff.model import states, times
from signoff.model.bounds import not_found
from signoff.model.calls import TaskRef
from signoff.model.phrase import Phrase, say
from signoff.model.records import ActionRow
from signoff.model.words import word
from signoff.operations.controls import Controls
from signoff.operations.declaration import serves
from signoff.runtime.io import IO
from signoff.store import queries as q
from signoff.views.caller import Caller

#: Ended with no effect or with an error, and not by a person's no.
_RETRIABLE = {"expired", "stale", "failed", "errored", "revoked", "cancelled", "denied"}


async def retry(core: Core, io: IO, task: TaskRef, action_id: str) -> Loaded:
    return await advance(core, io, await io.store(_retry, core, task, action_id))


def _retry(core: Core, task: TaskRef, action_id: str) -> Loaded:
    with core.changing(action_id) as (change, loaded):
        row = loaded.row
        if (row.tenant, row.task_id) != (task.tenant, task.id):
            raise not_found("action in this task named", action_id)
        task.check(change.task.actor)
        amending.timed(change, [row])
        _refuse_step(change, row, proposer(row))
        if row.next_id:  # It has been retried already.
            return newest(change.session, row.next_id)
        if row.origin != "agent":
            raise change.refuse("agent", row, "not_retriable", f"{row.actor} proposed this, so only they can again.")
        if row.call_key and row.plan_hash and not row.live_key:  # A temporary denial released its key.
            key = f"key:{row.call_key}"
            if found := change.session.one(q.ACTION_BY_KEY, tenant=row.tenant, task_id=row.task_id, key=key):
                return newest(change.session, found[0].id)
            change.session.update(row, live_key=key)
        # The policy judges the agent that asks now, which must not gain the rights of the one that asked first.
        asker: dict[str, Any] = {"vouched": bool(row.vouched and task.vouched), "agent": task.agent or row.agent}
        if row.is_sequence and row.state in (*_RETRIABLE, "partial"):
            return sequence_amendments.rest(core, change, row, proposer(row), **asker)
        if row.state == "partial" or (row.purpose == "remainder" and row.state in _RETRIABLE):
            return _rest(core, change, row, proposer(row), **asker)
        if row.state not in _RETRIABLE or not (row.plan_hash or row.link or row.question_id):
            raise change.refuse(proposer(row), row, "not_retriable", _why_not(row))
        draft = revisions.same_arguments(core, loaded)
        return revisions.follow(core, change, row, draft, "retry", proposer(row), tier=amending.floor(row), **asker)


def _why_not(row: ActionRow) -> str:
    if row.state in states.IN_DOUBT:
        return "It may have taken effect, so it cannot be asked for again until its outcome is settled."
    if row.state in states.OPEN:
        return f"It is still {row.state}. Wait for it."
    if row.state in _RETRIABLE:
        return "It never had a plan. Make the call again, under a new key."
    retriable = "expired, went stale, failed, errored or lost its approval"
    return f"It is {row.state}. Only what {retriable} can be asked for again."


@serves(Controls.remainder)
async def remainder(core: Core, io: IO, caller: Caller, id: str) -> Loaded:
    return await revisions.plan(core, io, await io.store(_remainder, core, id, caller.person))


def _remainder(core: Core, action_id: str, by: str) -> Loaded:
    with core.changing(action_id) as (change, loaded):
        require_may_amend(change, loaded.row, by)
        row, who = loaded.row, person(by)
        _refuse_step(change, row, who)
        if row.is_sequence and row.purpose == "compensation":
            return sequence_amendments.undo(core, change, row, by)
        return (sequence_amendments.rest if row.is_sequence else _rest)(
            core, change, row, who, actor=by, origin="person"
        )


def _refuse_step(change: Change, row: ActionRow, who: str) -> None:
    if row.sequence_id:
        raise change.refuse(who, row, "not_retriable", sequence_amendments.not_alone(row))


def _rest(core: Core, change: Change, row: ActionRow, who: str, **fields: Any) -> Loaded:
    """Plan the items that no part of the batch has applied. Asking again while that is under way returns it."""
    parts = amending.timed(change, batch_family.parts(change, row))
    first, last = parts[0], parts[-1]
    if last.purpose == "remainder" and last.state in (*batch_family.UNDER_WAY, "succeeded"):
        return load(change.session, last.id)
    original = batch_family.amended(change, first) if first.purpose else first
    undos = amending.timed(change, batch_family.undos(change, original))
    if why_not := _why_no_rest(parts, undos):
        raise change.refuse(who, row, "not_retriable", why_not)

    loaded = load(change.session, first.id)
    draft = revisions.same_arguments(core, loaded)
    sent = amending.touched(core, change, undos if first.purpose else parts)
    # The rest of a compensation must still find each target as the original left it.
    whole = draft.scope or targets_of(core, loaded)
    draft.dropped = load(change.session, last.id).plan.dropped
    is_kept = dropped_targets.is_kept(core, draft.dropped)
    draft.scope = tuple(target for target in whole if target.name not in sent and is_kept(target))
    if not draft.scope:
        raise change.refuse(who, row, "not_retriable", say("No item is left that is known not to be applied."))
    if first.purpose:
        fields["valid_until"] = _undo_window(change, load(change.session, original.id), row, who)
        if original.batch == "items":
            results = zip(whole, draft.original, strict=True)
            draft.original = [result for target, result in results if target.name not in sent]
    amends = [part for part in parts if part.state == "partial"][-1]
    link = "remainder" if amends is last else "retry"
    return revisions.follow(
        core,
        change,
        last,
        draft,
        link,
        who,
        purpose="remainder",
        amends_id=amends.id,
        tier=amending.floor(first),
        **fields,
    )


def _why_no_rest(parts: list[ActionRow], undos: list[ActionRow]) -> Phrase | None:
    first, own = parts[0], {part.id for part in parts}
    if first.state != "partial" or first.batch != "items":
        return say(
            "Only a partial batch that goes item by item has a remainder, and this is {state}.", state=word(first.state)
        )
    if first.code in batch_family.CLOSED:
        return say("It has been {state}. If more is wanted, make a new call.", state=word(first.code))
    if first.next_id and first.next_id not in own:
        return say("All of it was asked for again, as {action}.", action=first.next_id)
    for other in (*parts, *undos):
        undoes_it = not first.purpose and other.id not in own and other.state in batch_family.TOOK_EFFECT
        if undoes_it or other.state in batch_family.UNDER_WAY:
            return say(
                "Its {purpose} {action} is {state}.",
                purpose=word(other.purpose),
                action=other.id,
                state=word(other.state),
            )
    return None


def may_amend(standing: Standing, by: str, row: ActionRow) -> bool:
    return standing.is_actor(by, row.actor) or standing.may_vote(by, row) or "operator" in standing.roles(by)


def require_may_amend(change: Change, row: ActionRow, by: str) -> None:
    if not may_amend(Standing.of(change.session, row.tenant, by), by, row):
        message = say(
            "Only the actor, an operator or someone who could approve the action may ask for this; not {by}.", by=by
        )
        raise change.refuse(person(by), row, "not_eligible", message)


@serves(Controls.compensate)
async def compensate(core: Core, io: IO, caller: Caller, id: str) -> Loaded:
    return await revisions.plan(core, io, await io.store(_compensate, core, id, caller.person))


def _compensate(core: Core, action_id: str, by: str) -> Loaded:
    """A batch is undone together with its remainders, whichever of them is named."""
    with core.changing(action_id) as (change, named):
        who = person(by)
        require_may_amend(change, named.row, by)
        if named.row.is_sequence and named.row.purpose == "compensation":
            raise change.refuse(who, named.row, "not_compensable", say("An undo cannot be undone. Make a new call."))
        if named.row.is_sequence:
            return sequence_amendments.undo(core, change, named.row, by)
        parts = amending.timed(change, batch_family.parts(change, named.row))
        loaded = load(change.session, parts[0].id)
        row = loaded.row
        if row.state not in batch_family.TOOK_EFFECT:
            message = say(
                "It is {state}. Only what is known to have taken effect can be undone.", state=word(row.state)
            )
            raise change.refuse(who, row, "not_compensable", message)
        if not (undo := loaded.plan.head.get("compensation")):
            why = say("The plan of {tool} disclosed no way to undo it.", tool=row.tool)
            raise change.refuse(who, row, "not_compensable", why)
        for part in parts:
            if part.state in batch_family.UNDER_WAY:
                message = say(
                    "Its remainder {action} is {state}. Withdraw or settle that first.",
                    action=part.id,
                    state=word(part.state),
                )
                raise change.refuse(who, row, "amendment_open", message)
        undos = amending.timed(change, batch_family.undos(change, row))
        for earlier in reversed(undos):
            if earlier.state in batch_family.UNDER_WAY or batch_family.is_open_partial(earlier):
                return load(change.session, earlier.id)

        if row.sequence_id and (busy := sequence_amendments.under_way(change, sequence_family.of_step(change, row))):
            raise change.refuse(who, row, "amendment_open", busy)
        applied, undone = amending.touched(core, change, parts), amending.touched(core, change, undos)
        left = {name: item for name, item in applied.items() if item.state == "succeeded" and name not in undone}
        if not left and (done := [each for each in undos if each.state in batch_family.TOOK_EFFECT]):
            return load(change.session, done[-1].id)
        if not left and row.batch == "items":
            raise change.refuse(who, row, "not_compensable", say("None of its items is known to be applied in full."))
        last = _undo_window(change, loaded, row, who)
        draft = amending.undo_draft(core, change, loaded, left, {})
        fields = {"tool": undo, "actor": by, "origin": "person", "editors": "[]", "valid_until": last}
        fields |= dict.fromkeys(("call_key", "note", "tool_call_id"))
        return revisions.follow(
            core, change, row, draft, "compensation", who, purpose="compensation", amends_id=row.id, **fields
        )


def _undo_window(change: Change, original: Loaded, asked: ActionRow, who: str) -> float | None:
    last = amending.undo_until(original)
    if last is not None and change.now >= last:
        why = say("It could be undone until {time}.", time=times.moment(last))
        raise change.refuse(who, asked, "undo_window_closed", why)
    return last
