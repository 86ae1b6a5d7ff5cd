"""What the records say that an action changed, which a remainder leaves out and an undo is confined to."""

import json
from dataclasses import replace

from signoff.engine.outcomes import batch_family, deadlines
from signoff.engine.planning import revisions, step_versions
from signoff.engine.planning.draft import Draft, targets_of
from signoff.engine.transaction.action_record import Loaded, load
from signoff.engine.transaction.change import Change
from signoff.engine.transaction.context import Core
from signoff.model.errors import SignoffError
from signoff.model.phrase import say
from signoff.model.preview import Target
from signoff.model.records import ActionRow, ItemRow


def floor(row: ActionRow) -> str | None:
    """An edit cannot lower the tier, so a retry of an edited plan cannot either."""
    return row.tier if row.edited_by else None


def timed(change: Change, rows: list[ActionRow]) -> list[ActionRow]:
    if erased := next((row for row in rows if row.erased_at), None):
        why = say("The details of {action} are erased, so nothing can follow it.", action=erased.id)
        raise SignoffError("erased", why)
    for row in rows:
        deadlines.apply(change, row)
    return rows


def touched(core: Core, change: Change, rows: list[ActionRow]) -> dict[str, ItemRow]:
    """By name, each target that these actions changed (`succeeded`) or may have changed (`unknown`)."""
    found: dict[str, ItemRow] = {}
    for row in rows:
        if row.state not in batch_family.TOOK_EFFECT:
            continue
        loaded = load(change.session, row.id)
        targets = targets_of(core, loaded)
        if row.batch == "items":
            found |= {targets[item.item].name: item for item in loaded.items if item.state in ("succeeded", "unknown")}
        else:
            whole = change.session.get(ItemRow, row.id, 0) or ItemRow(row.id, 0, "succeeded")
            found |= dict.fromkeys((target.name for target in targets), whole)
    return found


def undo_until(loaded: Loaded) -> float | None:
    """The window is counted from the first sending, the earliest that the effect can have happened."""
    if loaded.row.consumed_at is None:
        return None
    within: float | None = (loaded.plan.facts or {}).get("undo_within")
    return loaded.row.consumed_at + within if within else None


def undo_draft(
    core: Core, change: Change, loaded: Loaded, left: dict[str, ItemRow], read: dict[str, step_versions.Afters]
) -> Draft:
    """The undoing of these of an action's targets. `read` is as in `as_found`."""
    draft = revisions.same_arguments(core, loaded)
    found = step_versions.as_found(change.session, loaded.row, targets_of(core, loaded), read)
    draft.scope, draft.dropped = as_left(found, left), ()
    if loaded.row.batch == "items":
        draft.original = [json.loads(left[target.name].result or "null") for target in draft.scope]
    else:
        draft.original = json.loads(loaded.row.result or "null")
    return draft


def as_left(targets: tuple[Target, ...], applied: dict[str, ItemRow]) -> tuple[Target, ...]:
    """The targets that were changed, each with the version that the tool reported for it, if any."""
    reported = {text: json.loads(text or "{}") for text in {item.versions for item in applied.values()}}
    found = []
    for target in targets:
        if item := applied.get(target.name):
            versions = reported[item.versions]
            found.append(replace(target, version=versions.get(target.name, versions.get(str(target.id)))))
    return tuple(found)
