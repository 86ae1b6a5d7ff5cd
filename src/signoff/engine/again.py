"""Ask again, ask for the rest, or ask to undo. Each is a new plan with an approval of its own."""

from __future__ import annotations

import json
from dataclasses import replace

from signoff.engine import revise, timers
from signoff.engine.advance import advance
from signoff.engine.change import Change, person, proposer
from signoff.engine.core import Core, TaskRef
from signoff.engine.draft import targets_of
from signoff.engine.io import IO
from signoff.engine.loaded import Loaded, load, newest, not_found
from signoff.engine.people import Standing
from signoff.model import states, times
from signoff.model.phrase import plain
from signoff.model.preview import Target
from signoff.model.records import ActionRow
from signoff.store import queries as q
from signoff.tools.tool import UNDO_SUFFIX

#: Ended with no effect, and not by a person's no.
_RETRIABLE = {"expired", "stale", "failed", "revoked", "cancelled", "denied"}


async def retry(core: Core, io: IO, task: TaskRef, action_id: str) -> Loaded:
    return await advance(core, io, await io.store(_retry, core, task, action_id))


def _retry(core: Core, task: TaskRef, action_id: str) -> Loaded:
    with core.changing(action_id) as (change, loaded):
        row = loaded.row
        if (row.tenant, row.task_id) != (task.tenant, task.id):
            raise not_found("action in this task named", action_id)
        task.check(change.task.actor)
        timers.apply(change, row)
        if row.next_id:  # Asking twice is asking once.
            return newest(change.session, row.next_id)
        if row.origin != "agent":
            raise change.refuse("agent", row, "not_retriable", f"{row.actor} proposed this, so only they can again.")
        return _again(core, change, loaded, proposer(row))


def _again(core: Core, change: Change, loaded: Loaded, who: str, **fields: object) -> Loaded:
    row = loaded.row
    draft = revise.same_arguments(core, loaded)
    if row.state == "partial" and row.batch == "items" and row.code != "compensated":
        settled = {item.item for item in loaded.items if item.state in ("succeeded", "unknown")}
        draft.scope = tuple(target for index, target in enumerate(targets_of(core, loaded)) if index not in settled)
        if draft.scope:
            if row.tool.endswith(UNDO_SUFFIX):  # It must still find each target as the original left it.
                names = {target.name for target in draft.scope}
                draft.scope = tuple(t for t in revise.same_arguments(core, loaded).scope or () if t.name in names)
            fields |= {"purpose": "remainder", "amends_id": row.id}
            return revise.follow(core, change, row, draft, "remainder", who, **fields)
    if row.state not in _RETRIABLE or (row.plan_hash is None and row.link is None):
        raise change.refuse(who, row, "not_retriable", _why_not(row))
    floor = row.tier if json.loads(row.editors) else None
    return revise.follow(core, change, row, draft, "retry", who, tier=floor, **fields)


def _why_not(row: ActionRow) -> str:
    if row.state in states.IN_DOUBT:
        return "It may have taken effect, so it cannot be asked for again until its outcome is settled."
    if row.state in states.OPEN:
        return f"It is still {row.state}. Wait for it."
    if row.state in _RETRIABLE:
        return "It never had a plan. Make the call again, under a new key."
    return f"It is {row.state}. Only what expired, went stale, failed or lost its approval can be asked for again."


async def remainder(core: Core, io: IO, action_id: str, by: str) -> Loaded:
    """A person asks for the items of a partial batch that were not applied."""
    return await revise.plan(core, io, await io.store(_remainder, core, action_id, by))


def _remainder(core: Core, action_id: str, by: str) -> Loaded:
    with core.changing(action_id) as (change, loaded):
        _may_amend(change, loaded.row, by)
        if loaded.row.state != "partial":
            raise change.refuse(person(by), loaded.row, "not_retriable", "Only a partial batch has a remainder.")
        fields = {"actor": by, "origin": "person", "valid_until": _window(change, loaded.row)}
        if not loaded.row.next_id:
            return _again(core, change, loaded, person(by), **fields)
        while loaded.row.next_id:
            loaded = load(change.session, loaded.row.next_id)
        timers.apply(change, loaded.row)
        if loaded.row.state not in (*_RETRIABLE, "rejected"):
            return loaded
        return revise.follow(
            core, change, loaded.row, revise.same_arguments(core, loaded), "retry", person(by), **fields
        )


def _window(change: Change, row: ActionRow) -> float | None:
    """The rest of a compensation is bound by the same undo window."""
    while row.purpose == "remainder":
        row = load(change.session, row.amends_id or "").row
    return undo_until(load(change.session, row.amends_id or "")) if row.purpose else None


def _may_amend(change: Change, row: ActionRow, by: str) -> None:
    standing = Standing.of(change.session, row.tenant, by)
    if not (standing.is_actor(by, row.actor) or standing.may_vote(by, row) or "operator" in standing.roles(by)):
        message = f"Only the actor, an operator or someone who could approve the action may ask for this; not {by}."
        raise change.refuse(person(by), row, "not_eligible", message)


async def compensate(core: Core, io: IO, action_id: str, by: str) -> Loaded:
    return await revise.plan(core, io, await io.store(_compensate, core, action_id, by))


def _compensate(core: Core, action_id: str, by: str) -> Loaded:
    with core.changing(action_id) as (change, loaded):
        row, who = loaded.row, person(by)
        _may_amend(change, row, by)
        if row.state not in ("succeeded", "partial"):
            message = f"It is {row.state}. Only what is known to have taken effect can be undone."
            raise change.refuse(who, row, "not_compensable", message)
        if not (undo := loaded.plan.head.get("compensation")):
            raise change.refuse(who, row, "not_compensable", f"The plan of {row.tool} disclosed no way to undo it.")
        for earlier in change.session.all(q.AMENDMENTS, tenant=row.tenant, task_id=row.task_id, amends_id=row.id):
            timers.apply(change, earlier)
            if earlier.purpose == "compensation" and earlier.state not in (
                *_RETRIABLE,
                "rejected",
                "superseded",
            ):
                return load(change.session, earlier.id)
        last = undo_until(loaded)
        if last is not None and change.now >= last:
            message = f"It could be undone until {plain(times.moment(last))}."
            raise change.refuse(who, row, "undo_window_closed", message)
        draft = revise.same_arguments(core, loaded)
        draft.scope, draft.original = _applied(core, change, loaded), json.loads(row.result or "null")
        fields = {"tool": undo, "actor": by, "origin": "person", "editors": "[]", "valid_until": last}
        fields |= dict.fromkeys(("call_key", "note", "tool_call_id"))
        return revise.follow(
            core, change, row, draft, "compensation", who, purpose="compensation", amends_id=row.id, **fields
        )


def undo_until(loaded: Loaded) -> float | None:
    """The window is counted from the first sending, the earliest that the effect can have happened."""
    if loaded.row.consumed_at is None:
        return None
    within: float | None = (loaded.plan.facts or {}).get("undo_within")
    return loaded.row.consumed_at + within if within else None


def _applied(core: Core, change: Change, loaded: Loaded) -> tuple[Target, ...]:
    """The targets that were changed, each with the version that the tool reported for it, if any."""
    items = change.session.all(q.ITEMS, action_id=loaded.row.id)
    versions = {id: version for item in items for id, version in json.loads(item.versions or "{}").items()}
    done = {item.item for item in items if item.state == "succeeded"}
    return tuple(
        replace(target, version=versions.get(str(target.id)))
        for index, target in enumerate(targets_of(core, loaded))
        if loaded.row.batch != "items" or index in done
    )
