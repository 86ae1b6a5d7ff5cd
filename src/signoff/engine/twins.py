"""Twins: actions with the same business effect, in any task and under any key."""

from __future__ import annotations

import json

from signoff.model import states, times
from signoff.model.phrase import Phrase, say
from signoff.model.records import ActionRow, Effect
from signoff.policy.verdict import Blocked
from signoff.store import queries as q
from signoff.store.session import Session

#: How long a rejection answers the same call in the same task, so that nobody is asked twice.
REJECTION_MEMORY = 3600.0
#: How long an ended twin is worth a warning.
RECENT = 24 * 3600.0


def held_by(holder: str) -> Blocked:
    why = say("The same thing was sent already as {action}, and its outcome is not settled.", action=holder)
    return Blocked("unsettled_twin", why)


def check(session: Session, row: ActionRow) -> tuple[str | None, list[Phrase]]:
    """The last twin that took effect, and the warnings for the card. Raises if a twin blocks the call."""
    twins = [twin for twin in session.all(q.TWINS, effect_key=row.effect_key) if twin.id != row.id]
    earlier_try = session.get(ActionRow, row.previous_id) if row.link == "retry" else None
    if earlier_try and earlier_try.code == "restored":
        twins.append(earlier_try)  # If it had no plan yet, it has no effect key to be found by.
    if not twins:
        return None, []
    effect = session.get(Effect, row.effect_key) or Effect("")
    if effect.holder:
        raise held_by(effect.holder)
    now = session.now()
    if row.origin == "agent" and row.link != "edit":
        here = {"effect_key": row.effect_key, "tenant": row.tenant, "task_id": row.task_id}
        if rejected := session.one(q.REJECTED_TWIN, since=now - REJECTION_MEMORY, **here):
            earlier = Phrase.loads(rejected.detail or "")
            # The id is not in the sentence, but is kept with it for whoever offers to lift the rejection.
            why = say("The same call was rejected in this task. {earlier}", earlier=earlier, action=rejected.id)
            raise Blocked("rejected_twin", why)
    warnings: dict[str, Phrase] = {}
    for twin in twins:
        replaced = twin.id == row.previous_id and twin.state == "superseded"
        if not replaced and now - (twin.ended_at or now) < RECENT and (warning := _warning(twin)):
            warnings.setdefault(warning.template, warning)
    return effect.applied, list(warnings.values())


def _warning(twin: ActionRow) -> Phrase | None:
    at = times.moment(twin.ended_at or twin.created_at)
    if twin.state in states.UNSENT:
        return say("The same thing is also waiting as {action}. Only one of the two will run.", action=twin.id)
    if twin.state in ("succeeded", "partial"):
        return say(
            "The same thing was already done at {time} ({action}). This would do it again.",
            time=at,
            action=twin.id,
        )
    if (twin.state, twin.code) == ("cancelled", "restored"):
        return say(
            "The same thing may have been done already: {action} was waiting in a backup that was restored at "
            "{time}. Look at the provider first.",
            action=twin.id,
            time=at,
        )
    if (twin.state, twin.code) == ("failed", "tool_error"):
        return say(
            "The same thing was tried at {time} ({action}), and the tool gave an error. "
            "It may still have had an effect.",
            time=at,
            action=twin.id,
        )
    if twin.state == "rejected":
        earlier = Phrase.loads(twin.detail or "")
        return say("The same thing was rejected at {time}. {earlier}", time=at, earlier=earlier)
    if twin.code == "edited":
        earlier = Phrase.loads(twin.detail or "")
        return say(
            "This very call was edited away at {time} ({action}). {earlier}",
            time=at,
            action=twin.id,
            earlier=earlier,
        )
    return None


def dump(warnings: list[Phrase]) -> str:
    return json.dumps([warning.to_json() for warning in warnings])
