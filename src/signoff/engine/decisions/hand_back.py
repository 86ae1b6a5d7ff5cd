"""Give a task back to its agent, with a brief of what happened meanwhile."""

import json
from contextlib import AbstractContextManager
from typing import Any

from signoff.engine.decisions import own_answers
from signoff.engine.outcomes.attempts import execution
from signoff.engine.planning import previews, task_steps
from signoff.engine.tasks import takeover
from signoff.engine.transaction.change import Change, person
from signoff.engine.transaction.context import Core
from signoff.engine.transaction.roles_now import Standing
from signoff.model import bounds, outsiders
from signoff.model.calls import Hold, TaskRef
from signoff.model.names import same
from signoff.model.phrase import say
from signoff.model.records import ActionRow, Event, TaskRow
from signoff.operations.declaration import serves
from signoff.operations.steps import Backend
from signoff.runtime.io import IO
from signoff.store import queries as q
from signoff.store.session import Session
from signoff.views.caller import Caller

_MOST_PREVIEWS = 20
_MOST_VERSIONS = 200


@serves(Backend.hand_back)
async def hand_back(
    core: Core, io: IO, caller: Caller, task: TaskRef, lease_id: str | None, note: str | None
) -> TaskRow:
    by = caller.name if lease_id is None else Hold(caller.name, lease_id)
    note = bounds.statement(note, "note") if note else None
    relayed = caller.kind == "app"
    touched = await io.store(_touched, core, task, by, relayed)
    versions: dict[str, Any] = {}
    for action_id in touched[-_MOST_PREVIEWS:]:
        versions |= await _current_versions(core, io, action_id)
    row = await io.store(_hand_back, core, task, by, relayed, note, dict(list(versions.items())[:_MOST_VERSIONS]))
    if lease_id is None and same(caller.name, row.actor):
        await io.store(own_answers.lift_all, core, row.tenant, row.actor)
    return row


def _require_right(change: Change, by: str, relayed: bool) -> None:
    """Through an app, the actor ends only a pause that their own answers caused."""
    if relayed and change.task.control not in ("agent", "closed") and not own_answers.has_paused(change):
        why = say("Staff hold this task or have paused it, so an app cannot resume it.")
        raise change.refuse(person(by), None, "forbidden", why)
    takeover.may_give_back(change, by)


def _changing(core: Core, ref: TaskRef, by: str | Hold) -> AbstractContextManager[Change]:
    return takeover.holding(core, ref, by) if isinstance(by, Hold) else takeover.changing(core, ref)


def _name(by: str | Hold) -> str:
    return by.by if isinstance(by, Hold) else by


def _since_takeover(session: Session, task: TaskRow) -> list[Event]:
    since = task.taken_at_seq or task.chain_length + 1
    return session.all(q.CHAIN, tenant=task.tenant, task_id=task.id, since=since)


def _actions(session: Session, events: list[Event]) -> list[ActionRow]:
    ids = dict.fromkeys(event.action_id for event in events if event.action_id)
    return [row for action_id in ids if (row := session.get(ActionRow, action_id))]


def _touched(core: Core, ref: TaskRef, by: str | Hold, relayed: bool) -> list[str]:
    with _changing(core, ref, by) as change:
        _require_right(change, _name(by), relayed)
        return [
            row.id
            for row in _actions(change.session, _since_takeover(change.session, change.task))
            if row.targets and not row.is_sequence
        ]


async def _current_versions(core: Core, io: IO, action_id: str) -> dict[str, Any]:
    """Read from the resources themselves, since the person may have changed them outside Signoff."""
    loaded = await io.store(core.load, action_id)
    if core.tools.any_version(loaded.row) is None:
        return {}
    draft = previews.reopen(core, loaded)
    await previews.first_reading(core, io, draft, execution(loaded))
    targets = (draft.facts or {}).get("targets", ())
    return {f"{target['type']} {target['id']}": target["version"] for target in targets if "version" in target}


def _hand_back(
    core: Core, ref: TaskRef, by: str | Hold, relayed: bool, note: str | None, versions: dict[str, Any]
) -> TaskRow:
    with _changing(core, ref, by) as change:
        _require_right(change, _name(by), relayed)
        if change.task.control != "agent":
            told: dict[str, Any] = {"by": _name(by), "note": note, "actions": [], "outside": [], "versions": versions}
            actor = change.task.actor
            outsider = Standing.of(change.session, ref.tenant, actor).outsider(actor, core.policy(change.session))
            named = outsiders.opening(outsiders.named(told["by"], actor, outsider))
            _give_back(change, told, named, to_agent=not takeover.waits_for_parent(change))
        return change.task


def _give_back(change: Change, told: dict[str, Any], named: str, *, to_agent: bool = True) -> None:
    """The only way for the agent to get its task again. Paused children resume too, with the parent's brief.

    `named` is what the agent's brief calls whoever gives it back.
    """
    session, task, who = change.session, change.task, person(told["by"])
    takeover.void(change, who, "lease_lost", say("{by} handed the task back.", by=told["by"]))
    brief = _brief(session, task, told)
    session.update(task, brief=json.dumps(brief | {"by": named}))
    if not to_agent:
        change.control("paused", who, "parent", brief=task_steps.without_details(brief))
        if told["note"]:  # The brief is written anew when the parent is resumed.
            change.event("note", who, text=told["note"])
        return
    change.control("agent", who, brief=task_steps.without_details(brief))
    session.update(task, taken_at_seq=None)
    for child in takeover.children(change):
        if (child.task.control, child.task.cause) == ("paused", "parent"):
            _give_back(child, brief, named)


def _brief(session: Session, task: TaskRow, told: dict[str, Any]) -> dict[str, Any]:
    events = _since_takeover(session, task)
    rows = _actions(session, events)
    theirs = [row for row in rows if row.origin != "agent" and row.effect_key and row.state != "superseded"]
    voided = [row for row in rows if row.origin == "agent" and row.state == "cancelled" and row.code != "accepted"]
    theirs, voided = (task_steps.as_requests(session, each) for each in (theirs, voided))
    theirs, voided = ([row for row in each if row.state != "superseded"] for each in (theirs, voided))
    notes = [json.loads(event.payload)["text"] for event in events if event.kind == "note" and event.payload]
    return told | {
        "actions": [*told["actions"], *map(task_steps.step, theirs)],
        "outside": [*told["outside"], *notes],
        "steps": task_steps.done(session, task),
        "needs_approval_again": list(map(task_steps.step, voided)),
    }
