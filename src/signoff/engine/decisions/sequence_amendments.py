"""After a sequence has stopped: its rest, or the undoing of its finished steps. Each is one new sequence."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from signoff.engine.decisions import amending
from signoff.engine.guards import duplicate_effects
from signoff.engine.outcomes import batch_family, sequence_family
from signoff.engine.planning import dropped_steps, dropped_targets, revisions, sequence_plan
from signoff.engine.planning.draft import Draft, targets_of
from signoff.engine.planning.step_versions import Afters
from signoff.engine.transaction.action_record import Loaded, load
from signoff.engine.transaction.change import Change, person
from signoff.engine.transaction.context import Core
from signoff.engine.transaction.earlier import latest
from signoff.engine.transaction.sequence_state import steps_of
from signoff.model import sequences, states, times
from signoff.model.narrowing import Narrowing
from signoff.model.phrase import Phrase, say
from signoff.model.records import ActionRow
from signoff.model.words import sentences, word

NewStep = tuple[Draft, dict[str, Any]]
#: How many steps a refusal names.
_NAMED = 10


def _about(step: ActionRow, why: Phrase) -> Phrase:
    return sequences.about(step.step, step.tool, why)


def not_alone(step: ActionRow) -> Phrase:
    return say("It is step {number} of {action}. Ask for the rest of that.", number=step.step, action=step.sequence_id)


def under_way(change: Change, sequence: ActionRow) -> Phrase | None:
    """Why nothing can follow it yet, if so."""
    parts, undos = sequence_family.members(change, sequence)
    rows = [*parts, *undos]
    steps = amending.timed(change, sequence_family.steps_in(change, amending.timed(change, rows)))
    if unknown := next((step for step in steps if step.state in states.IN_DOUBT), None):
        return _about(unknown, say("Its outcome is unknown. Settle {action} first.", action=unknown.id))
    done = (step for step in steps if step.state in batch_family.TOOK_EFFECT)
    singly = amending.timed(change, [undo for step in done for undo in batch_family.undos(change, step)])
    if other := next((each for each in (*rows, *singly) if each.state in batch_family.UNDER_WAY), None):
        return say("{action} is {state}. Withdraw it, or wait for its end.", action=other.id, state=word(other.state))
    return None


# The rest


def rest(core: Core, change: Change, row: ActionRow, who: str, **fields: Any) -> Loaded:
    """Plan the steps that are not done. Asking again while that is under way, or after it, returns it."""
    last = amending.timed(change, [latest(change.session, row)])[0]
    if last.id != row.id and last.state in (*batch_family.UNDER_WAY, "succeeded"):
        return load(change.session, last.id)
    parts, _ = sequence_family.members(change, last)
    stopped = next((part for part in reversed(parts) if part.state == "partial"), last)
    steps = steps_of(change.session, stopped.id)
    if why_not := under_way(change, last) or _why_no_rest(change, stopped, parts):
        raise change.refuse(who, row, "not_retriable", why_not)
    left = []
    for step, dropped in dropped_steps.still_wanted(load(change.session, last.id), stopped, steps):
        if step.state == "succeeded" or (step.code in states.DEALT_WITH and step.state == "partial"):
            continue
        if isinstance(again := _again(core, change, step, dropped), Phrase):
            raise change.refuse(who, row, "not_retriable", _about(step, again))
        left.append(again)
    if not left:
        raise change.refuse(who, row, "not_retriable", say("No step is left to do."))
    if stopped.state == "partial":
        fields |= {"purpose": "remainder", "amends_id": stopped.id}
    link = "remainder" if stopped is last and last.state == "partial" else "retry"
    return sequence_plan.from_stored(core, change, who, link, left, previous=last, **fields)


def _why_no_rest(change: Change, stopped: ActionRow, parts: list[ActionRow]) -> Phrase | None:
    if stopped.state in ("succeeded", "rejected") or not stopped.plan_hash:
        return say("Only a sequence that has stopped has a rest, and this is {state}.", state=word(stopped.state))
    if stopped.state == "partial" and stopped.code in batch_family.CLOSED:
        return say("It has been {state}. If more is wanted, make a new call.", state=word(stopped.code))
    for step in sequence_family.steps_in(change, parts):
        undos = batch_family.undos(change, step) if step.state in batch_family.TOOK_EFFECT else []
        if step.code == "compensated" or any(undo.state not in states.NO_EFFECT for undo in undos):
            return named(parts[0], step, say("It has been undone, so the steps after it cannot follow."))
    return None


def _again(core: Core, change: Change, step: ActionRow, dropped: Sequence[Narrowing]) -> NewStep | Phrase:
    """The step once more, without the items that it has applied; or why that would be a guess."""
    loaded = load(change.session, step.id)
    draft, fields = revisions.same_arguments(core, loaded), _as(step) | {"tier": amending.floor(step)}
    if dropped:
        draft.dropped, fields["tier"] = dropped, step.tier
    if step.state != "partial" and not step.purpose:
        return draft, fields
    parts = batch_family.parts(change, step)
    sent = amending.touched(core, change, parts)
    kept = filter(dropped_targets.is_kept(core, draft.dropped), draft.scope or targets_of(core, loaded))
    draft.scope = tuple(target for target in kept if target.name not in sent)
    is_unclear = step.batch != "items" or any(item.state == "unknown" for item in sent.values())
    if not draft.scope or (step.state == "partial" and is_unclear):
        return say("How much of it was done is not known. Finish it by hand, then accept {action}.", action=step.id)
    amends = [part for part in parts if part.state == "partial"][-1]
    return draft, fields | {"purpose": "remainder", "amends_id": amends.id}


def _as(step: ActionRow) -> dict[str, Any]:
    return {name: getattr(step, name) for name in ("hosted", "input_hash", "args_hash", "editors")}


# Undoing


def why_not_undone(step: Loaded, now: float) -> Phrase | None:
    """For a step that may have had an effect."""
    until = amending.undo_until(step)
    if step.row.state not in batch_family.TOOK_EFFECT:
        return say("What it changed is not known.")
    if not step.plan.head.get("compensation"):
        return say("Its plan disclosed no way to undo it.")
    if until is not None and now >= until:
        return say("It could be undone until {time}.", time=times.moment(until))
    return None


def named(first: ActionRow, step: ActionRow, why: Phrase) -> Phrase:
    """A rest numbers its own steps from 1."""
    if step.sequence_id == first.id:
        return _about(step, why)
    return say("Step {number} of the rest ({tool}): {why}", number=step.step, tool=step.tool, why=why)


def undo(core: Core, change: Change, row: ActionRow, by: str) -> Loaded:
    """Plan the undoing of each finished step, the last one first. After an undo has stopped, this plans its rest."""
    who = person(by)
    parts, undos = sequence_family.members(change, row)
    amending.timed(change, [*parts, *undos])
    if undos and undos[-1].state in batch_family.UNDER_WAY:
        return load(change.session, undos[-1].id)
    if why := under_way(change, row):
        raise change.refuse(who, row, "amendment_open", why)
    done = [step for step in sequence_family.steps_in(change, parts) if step.consumed_at is not None]
    versions = _versions_left(core, change, done)
    new: list[NewStep] = []
    read: dict[str, Afters] = {}
    stays: list[Phrase] = []
    # The rest of a batch is undone together with the step that began it.
    for step in reversed([each for each in done if sequence_family.may_have_effect(each) and not each.purpose]):
        if isinstance(found := _undoing(core, change, load(change.session, step.id), versions, read), Phrase):
            stays.insert(0, named(parts[0], step, found))
        else:
            new.append(found)
    if not new:
        if earlier := [each for each in undos if each.state in batch_family.TOOK_EFFECT]:
            return load(change.session, earlier[-1].id)
        why = sentences([say("None of its steps can be undone."), *stays[:_NAMED]])
        raise change.refuse(who, row, "not_compensable", why)
    fields: dict[str, Any] = {"actor": by, "origin": "person", "editors": "[]"}
    fields |= dict.fromkeys(("call_key", "note", "tool_call_id"))
    if stays:  # Whoever asked may not know that, so somebody must see the card.
        new[0][1]["tier"] = "L2"
        fields["warnings"] = duplicate_effects.dump([say("Not undone: {why}", why=why) for why in stays])
    fields |= {"previous": parts[0], "purpose": "compensation", "amends_id": parts[0].id}
    return sequence_plan.from_stored(core, change, who, "compensation", new, **fields)


def _undoing(
    core: Core, change: Change, step: Loaded, versions: dict[str, Any], read: dict[str, Afters]
) -> NewStep | Phrase:
    row = step.row
    if why_not := why_not_undone(step, change.now):
        return why_not
    applied = amending.touched(core, change, batch_family.parts(change, row))
    undos = batch_family.undos(change, row)
    undone = amending.touched(core, change, undos)
    left = {name: item for name, item in applied.items() if item.state == "succeeded" and name not in undone}
    if not left and (row.batch == "items" or any(each.state in batch_family.TOOK_EFFECT for each in undos)):
        return say("What it changed is not known.")
    draft = amending.undo_draft(core, change, step, left, read)
    draft.name = step.plan.head["compensation"]
    draft.scope = tuple(replace(each, version=versions.get(each.name)) for each in draft.scope or ())
    fields = {"purpose": "compensation", "amends_id": row.id, "valid_until": amending.undo_until(step)}
    return draft, _as(row) | fields | {"editors": "[]"}


def _versions_left(core: Core, change: Change, done: list[ActionRow]) -> dict[str, Any]:
    """Several steps may have changed one target. Each undo must first find it as the last of them left it."""
    undos = [undo for step in done for undo in batch_family.undos(change, step)]
    versions: dict[str, Any] = {}
    for row in (*done, *sorted(undos, key=lambda undo: undo.first_seq)):
        if row.effect_key and (changed := amending.touched(core, change, [row])):
            targets = amending.as_left(targets_of(core, load(change.session, row.id)), changed)
            versions |= {target.name: target.version for target in targets}
    return versions
