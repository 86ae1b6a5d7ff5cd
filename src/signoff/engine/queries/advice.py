"""The recommended next step for an action in the recovery queue."""

from signoff.engine.outcomes.attempts import item_key
from signoff.engine.transaction.action_record import Loaded
from signoff.model.phrase import Phrase, say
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
        if any(item.state == "unknown" for item in loaded.items):
            return say(
                "Look up its unknown items at the provider, by their keys, and put them right there: no remainder or "
                "compensation covers them. Then accept it by resolving it as partial."
            )
        if row.next_id:
            return say(
                "The rest was proposed as {action}. Follow that; if it has lapsed, propose the rest again, or accept "
                "this by resolving it as partial.",
                action=row.next_id,
            )
        if row.batch != "items":
            return say("Finish or undo it, then accept it by resolving it as partial.")
        if head["compensation"]:
            return say("Propose the rest, compensate what was applied, or accept it by resolving it as partial.")
        return say("Propose the rest, or accept it by resolving it as partial.")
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
