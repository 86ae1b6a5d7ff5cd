"""Find duplicates. An action's twins are the actions with the same business effect, in any task and under any key."""

import json
from dataclasses import dataclass, field

from signoff.model import revision_kinds, states, times
from signoff.model.names import same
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


@dataclass
class Twins:
    #: The last twin that took effect or errored.
    last_run: str | None = None
    #: Warnings for the card.
    warnings: list[Phrase] = field(default_factory=list)
    #: For the card, if the last run errored. A person or a grant must then say yes, at any tier.
    error: Phrase | None = None
    #: Whether the warnings say no more than that it has been done before.
    only_done: bool = True
    #: Whether a person has dropped it from a sequence in this task. It then needs a person's yes, at any tier.
    dropped: bool = False
    #: Whether there are any.
    found: bool = False


def refuse_if_held(session: Session, effect_key: str | None) -> Effect:
    effect = session.get(Effect, effect_key) or Effect("")
    if effect.holder:
        raise held_by(effect.holder)
    return effect


def check(session: Session, row: ActionRow, uncollected: ActionRow | None = None, *, narrowed: bool = False) -> Twins:
    """Raises if a twin blocks the call. `uncollected` is the same call, whose outcome its caller never got.

    A call that is `narrowed` itself needs no warning of what was dropped.
    """
    newest = session.all(q.TWINS, effect_key=row.effect_key)
    twins: list[q.Twin | ActionRow] = [twin for twin in newest if twin.id != row.id]
    earlier_try = session.get(ActionRow, row.previous_id) if row.link == "retry" else None
    if earlier_try and earlier_try.code == "restored":
        twins.append(earlier_try)  # If it had no plan yet, it has no effect key to be found by.
    if not twins:
        return Twins()
    effect, now = refuse_if_held(session, row.effect_key), session.now()
    # Staff may edit their way to what staff have rejected. The actor may not.
    corrected = row.link == "edit" and all(same(editor, row.actor) for editor in row.edited_by)
    if row.origin == "agent" and (corrected or row.link not in revision_kinds.CHANGED):
        refuse_if_rejected(session, row)
    warnings: dict[str, Phrase] = {}
    only_done, dropped = True, False
    for twin in twins:
        replaced = twin.state == "superseded" and (twin.id == row.previous_id or (narrowed and twin.code == "narrowed"))
        recent = now - (twin.ended_at or now) < RECENT
        unheard = uncollected is not None and twin.id == uncollected.id
        if not replaced and (recent or unheard) and (warning := _same_step(row, twin) or _warning(twin)):
            warnings.setdefault(warning.template, warning)
            only_done &= twin.state == "succeeded"
            dropped |= twin.code == "dropped" and twin.task_id == row.task_id
    last = session.get(ActionRow, effect.applied) if effect.applied else None
    error = _error(last) if last and last.state == "errored" else None
    return Twins(effect.applied, list(warnings.values()), error, only_done, dropped, found=True)


def refuse_if_rejected(session: Session, row: ActionRow) -> None:
    here = {"effect_key": row.effect_key, "tenant": row.tenant, "task_id": row.task_id}
    if rejected := session.one(q.REJECTED_TWIN, since=session.now() - REJECTION_MEMORY, **here):
        raise _rejected(rejected)


def _rejected(twin: ActionRow) -> Blocked:
    # The id is not in the sentence, but is kept with it for whoever offers to lift the rejection.
    earlier = Phrase.loads(twin.detail or "")
    why = say("The same call was rejected in this task. {earlier}", earlier=earlier, action=twin.id)
    return Blocked("rejected_twin", why)


def rejected_sequence(session: Session, row: ActionRow, *, but: str = "") -> Blocked | None:
    """A rejection answers the same list of steps. Another list is asked, with a warning on the steps that it shares."""
    alike = {"tenant": row.tenant, "task_id": row.task_id, "args_hash": row.args_hash, "code": "rejected"}
    since = session.now() - REJECTION_MEMORY
    found = (twin for twin in session.all(q.actions_where(*alike), **alike) if (twin.ended_at or 0) > since)
    return next((_rejected(twin) for twin in found if twin.id != but), None)


def _same_step(row: ActionRow, twin: q.Twin | ActionRow) -> Phrase | None:
    if row.sequence_id and twin.sequence_id == row.sequence_id and twin.state in states.UNSENT:
        return say("Step {number} does the same thing. Both will run.", number=twin.step)
    return None


def _error(twin: ActionRow) -> Phrase:
    return say(
        "The same thing ran at {time} ({action}) and reported an error. It may have had an effect. The error: {error}",
        time=times.moment(twin.ended_at or twin.created_at),
        action=twin.id,
        error=Phrase.loads(twin.detail) if twin.detail else say("none"),
    )


def _warning(twin: q.Twin | ActionRow) -> Phrase | None:
    at = times.moment(twin.ended_at or twin.created_at)
    if twin.state in states.UNSENT:
        return say("The same thing is also waiting as {action}. Only one of the two will run.", action=twin.id)
    if twin.state in ("succeeded", "partial"):
        return say(
            "The same thing was already done at {time} ({action}). This would do it again.", time=at, action=twin.id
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
    if twin.code == "dropped":
        earlier = Phrase.loads(twin.detail or "")
        return say("The same call was dropped from a sequence at {time}. {earlier}", time=at, earlier=earlier)
    if (twin.state, twin.code) == ("superseded", "narrowed"):
        earlier = Phrase.loads(twin.detail or "")
        return say(
            "The same call was narrowed at {time} ({action}), and this one is not. {earlier}",
            time=at,
            action=twin.id,
            earlier=earlier,
        )
    if twin.sequence_id and twin.code in ("rejected", "declined"):
        earlier = Phrase.loads(twin.detail or "")
        return say("A sequence with the same step was rejected at {time}. {earlier}", time=at, earlier=earlier)
    if twin.code == "edited":
        earlier = Phrase.loads(twin.detail or "")
        return say(
            "This very call was edited away at {time} ({action}). {earlier}", time=at, action=twin.id, earlier=earlier
        )
    return None


def dump(warnings: list[Phrase]) -> str:
    return json.dumps([warning.to_json() for warning in warnings]) if warnings else "[]"
