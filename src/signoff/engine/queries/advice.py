"""The recommended next step for an action in the recovery queue."""

from signoff.engine.decisions import sequence_amendments
from signoff.engine.outcomes.attempts import item_key
from signoff.engine.outcomes.batch_family import TOOK_EFFECT
from signoff.engine.queries import batch_state
from signoff.engine.transaction.action_record import Loaded
from signoff.model import states
from signoff.model.phrase import Phrase, say
from signoff.model.records import ActionRow
from signoff.model.words import word


def advice(loaded: Loaded) -> Phrase:
    row, head = loaded.row, loaded.plan.head
    key = row.operation_id or item_key(row, row.item)
    if row.attention == "contradiction":
        return say(
            "A late receipt contradicts what was recorded. See whether the effect was repeated since, undo "
            "the repeat if so, then resolve this as {state}.",
            state=word(row.state),
        )
    if row.state == "partial":
        return _on_partial(loaded)
    if step := batch_state.unclear_step(loaded):
        return _settle_first(step)
    if row.state == "outcome_unknown" and (head["reconciler"] or head["dedupes_for"]):
        return say("Nothing yet: a worker that has the tool checks with the provider. Make sure that one is running.")
    if row.code == "no_effect_claimed":
        return say(
            "Look for {key} at the provider yourself. If you agree that it did not happen, resolve it as failed.",
            key=key,
        )
    if row.code == "no_process" and head["reconciler"]:
        return say(
            "Start a worker that has {tool} at version {version}, then check again.",
            tool=row.tool,
            version=row.tool_version,
        )
    if row.code == "conflict":
        return say(
            "Compare {key} at the provider with the plan. Resolve it as succeeded or partial, or abandon it.", key=key
        )
    return say(
        "Look for {key} at the provider. If it is there, resolve this as succeeded. If it is not, and can no "
        "longer arrive, resolve it as failed, which takes the same people as the plan did.",
        key=key,
    )


def _on_partial(loaded: Loaded) -> Phrase:
    running = batch_state.under_way(loaded.follow_ups)
    if running and running.state not in states.UNSENT:
        about = {"purpose": word(running.purpose), "action": running.id, "state": word(running.state)}
        return say("Its {purpose} {action} is {state}. Settle that first.", **about)
    if running and running.purpose == "compensation":
        return say(
            "{by} asked to undo it, as {action}. Follow that, or accept this by resolving it as partial, which "
            "cancels the undo.",
            by=running.actor,
            action=running.id,
        )
    if running:
        return say(
            "The rest was proposed as {action}. Follow that, or accept this by resolving it as partial, which "
            "cancels the rest.",
            action=running.id,
        )
    if loaded.row.is_sequence:
        return _on_stopped(loaded)
    if any(item.state == "unknown" for item in loaded.items):
        return say(
            "Look up its unknown items at the provider, by their keys, and put them right there: no remainder or "
            "compensation covers them. Then accept it by resolving it as partial."
        )
    if batch_state.undone_in_part(loaded.follow_ups):
        return say("Part of it has been undone. Finish undoing it, or accept it by resolving it as partial.")
    if loaded.row.sequence_id and loaded.row.batch == "items":
        return sequence_amendments.not_alone(loaded.row)
    if not batch_state.has_rest(loaded):
        return say("Finish or undo it, then accept it by resolving it as partial.")
    if loaded.plan.head["compensation"]:
        return say("Propose the rest, compensate what was applied, or accept it by resolving it as partial.")
    return say("Propose the rest, or accept it by resolving it as partial.")


def _settle_first(step: ActionRow) -> Phrase:
    return say("Its step {number} is what is in doubt. Settle {action}.", number=step.step, action=step.id)


def _on_stopped(sequence: Loaded) -> Phrase:
    if step := batch_state.unclear_step(sequence):
        return _settle_first(step)
    if sequence.row.purpose == "compensation":
        return say("Propose the rest, or accept it by resolving it as partial.")
    if not batch_state.has_rest(sequence):
        return say("Part of it has been undone. Finish undoing it, or accept it by resolving it as partial.")
    if any(step.plan.head.get("compensation") and step.row.state in TOOK_EFFECT for step in sequence.steps):
        return say("Propose the rest, undo the finished steps, or accept it by resolving it as partial.")
    return say("Propose the rest, or accept it by resolving it as partial.")
