"""An action that follows another: after an edit or an answer, as a retry, a remainder or a compensation.

It is stored as `planning`, which any process can do. One that has the tool then previews and tiers it
afresh, like any call.
"""

import copy
import json
from dataclasses import replace
from typing import Any

from signoff.engine.outcomes import deadlines
from signoff.engine.outcomes.attempts import execution
from signoff.engine.planning import (
    admit,
    hosted_tool,
    missing_input,
    previews,
    sequence_seal,
    step_plan,
    write_plan,
)
from signoff.engine.planning.draft import Draft, normalise, secrets_at, unsealed
from signoff.engine.transaction.action_record import Loaded, load
from signoff.engine.transaction.change import SYSTEM, Change, person
from signoff.engine.transaction.context import Core
from signoff.model import masking
from signoff.model.errors import SignoffError
from signoff.model.hosting import Declaration
from signoff.model.phrase import Phrase, say
from signoff.model.records import ActionRow, SchemaRow
from signoff.model.revision_kinds import RECHECK
from signoff.runtime.ids import new_id
from signoff.runtime.io import IO
from signoff.store import sequences as sq
from signoff.tools.arguments import SchemaValidator, Validator
from signoff.tools.tool import Tool

_INHERITED = (
    *("tenant", "task_id", "actor", "agent", "origin", "vouched", "tool", "call_key", "input_hash", "args_hash"),
    *("note", "tool_call_id", "trace_id", "traceparent", "editors", "purpose", "amends_id", "hosted", "own_policy"),
    "outsider",
)
_ITS_PLACE = ("after_id", "order", "followed", "sequence_id", "step", "turn", "place")


def same_arguments(core: Core, loaded: Loaded) -> Draft:
    args = unsealed(core, loaded)["args"]
    draft = Draft(loaded.row.tool)
    draft.keep(args, _secrets(loaded, args))
    draft.amend_as(core, loaded)
    return draft


def _secrets(loaded: Loaded, args: Any) -> dict[masking.Path, Any]:
    return secrets_at(args, loaded.plan.head.get("secrets", ()))


def other_arguments(core: Core, loaded: Loaded, args: dict[str, Any]) -> Draft:
    """Check new arguments against the tool, or without it against the schema that was stored."""
    args = copy.deepcopy(args)
    secrets = _secrets(loaded, unsealed(core, loaded)["args"])
    masking.check_places(loaded.plan.args, args, secrets)
    masking.restore(args, secrets)
    draft = Draft(loaded.row.tool, core.tools.any_version(loaded.row), dropped=loaded.plan.dropped)
    normalise(core, draft, draft.tool.spec.validator if draft.tool else _stored_validator(core, loaded), args)
    if draft.refusal:
        raise SignoffError(draft.refusal.code, say("{why} Nothing was changed.", why=draft.refusal.why))
    return draft


def _stored_validator(core: Core, loaded: Loaded) -> Validator:
    checker = SchemaValidator(schema_of(core, loaded))
    return hosted_tool.AsGiven(checker, Declaration(**json.loads(loaded.row.hosted))) if loaded.row.hosted else checker


def schema_of(core: Core, loaded: Loaded) -> dict[str, Any]:
    stored = core.db.get(SchemaRow, loaded.plan.head.get("schema", ""))
    if stored is None:
        raise SignoffError("unknown_tool", say("This needs a process that has the tool {tool}.", tool=loaded.row.tool))
    schema: dict[str, Any] = json.loads(stored.body)
    return schema


def follow(core: Core, change: Change, previous: ActionRow, draft: Draft, link: str, who: str, **fields: Any) -> Loaded:
    if link == "edit" and previous.hosted:
        fields["hosted"] = hosted_tool.for_edit(previous.hosted, core.policy(change.session, previous))
    if draft.dropped:  # A smaller total must not let it run with fewer people asked.
        fields["tier"] = previous.tier
    return write_plan.store(core, change, next_row(change, previous, link, who, **fields), draft, {})


def next_row(change: Change, previous: ActionRow, link: str, who: str, **fields: Any) -> ActionRow:
    """Store the next action, without its plan. Unless it is a compensation, it takes over the key of the one before."""
    inherited = _INHERITED if link in ("compensation", "remainder") else (*_INHERITED, *_ITS_PLACE)
    fields = {name: getattr(previous, name) for name in inherited} | fields
    action_id = new_id("act")
    if link != "compensation":
        fields |= {"revision": previous.revision + 1, "live_key": previous.live_key}
        change.session.update(previous, next_id=action_id)
        change.release_key(previous)
    return new_row(change, link, who, id=action_id, previous_id=previous.id, **fields)


def begin(core: Core, change: Change, draft: Draft, link: str, who: str, **fields: Any) -> Loaded:
    return write_plan.store(core, change, new_row(change, link, who, **fields), draft, {})


def new_row(change: Change, link: str, who: str, **fields: Any) -> ActionRow:
    now, task = change.now, change.task
    row = ActionRow(
        **fields,
        state="planning",
        created_at=now,
        first_seq=task.chain_length + 1,
        epoch=task.epoch,
        link=link,
        expires_at=now + admit.PLAN_WITHIN,
        due_at=now + admit.PLAN_WITHIN,
    )
    change.session.insert(row)
    change.event("action.planning", who, row, previous=row.previous_id, link=link)
    change.wake()
    return row


async def plan(core: Core, io: IO, loaded: Loaded, hosted: Tool | None = None) -> Loaded:
    """Plan an action that is `planning`, if this process has its tool and its preview needs nothing from a host."""
    row = loaded.row
    if row.state != "planning":
        return loaded
    if row.is_sequence:
        for step in (await io.store(core.load, row.id)).steps:
            await plan(core, io, step)
        return await io.store(core.load, row.id)
    if row.hosted and not hosted:
        hosted = await io.store(hosted_tool.stored, core, row)
    if not core.tools.any_version(row, hosted) or (draft := previews.reopen(core, loaded, hosted)).unread:
        return loaded
    if draft.args and draft.args.varies and (row.link, row.editors) == ("retry", "[]"):
        draft.args_hash = row.args_hash or draft.args_hash  # That of the call as it was made, before its defaults.
    if draft.refusal and not row.awaits_sequence:
        missing_input.ask_for_missing(draft, unsealed(core, loaded)["args"])
    await previews.first_reading(core, io, draft, execution(loaded))
    return await io.store(finish, core, row.id, draft)


def finish(core: Core, action_id: str, draft: Draft) -> Loaded:
    """Judge and store a draft whose preview has run."""
    with core.changing(action_id) as (change, loaded):
        deadlines.apply(change, loaded.row)
        if loaded.row.state != "planning":
            return loaded
        if loaded.row.awaits_sequence:
            return _admit_step(core, change, loaded.row, draft)
        planned = replace(admit.admit(core, change, loaded.row, draft, stored=True), freezes=loaded.freezes)
        if planned.row.link == "adoption" and planned.row.state != "denied":
            _end_escalation(core, change, planned.row)
        return planned


def _admit_step(core: Core, change: Change, row: ActionRow, draft: Draft) -> Loaded:
    """The last step to be planned seals the sequence."""
    planned = step_plan.admit_step(core, change, row, draft, stored=True, after_write=row.step != 1)
    sequence = change.session.get(ActionRow, row.sequence_id)
    assert sequence
    if not change.session.one(sq.UNREADY, sequence_id=sequence.id):
        sequence_seal.seal(core, change, sequence)
        return load(change.session, row.id)
    return planned


def recheck(core: Core, change: Change, step: Loaded, why: Phrase) -> None:
    """Plan a step again, by itself. If people approved its sequence, a write goes back to them."""
    row, sequence = step.row, change.session.get(ActionRow, step.row.sequence_id)
    assert sequence
    floor = "L2" if row.effect_key and (sequence.terms.seats or row.audience) else None
    if row.editors != "[]":
        floor = row.tier
    code = "asked_separately" if "separately" in step.plan.head else "facts_changed"
    change.move(row, "superseded", SYSTEM, code, why)
    window = row.valid_until if row.purpose else None  # An undo's window stands.
    follow(core, change, row, same_arguments(core, step), RECHECK, SYSTEM, tier=floor, valid_until=window)


def _end_escalation(core: Core, change: Change, adopted: ActionRow) -> None:
    """Only now that the call is known not to be denied. An escalation that ended for nothing would strand the task."""
    by, who = adopted.actor, person(adopted.actor)
    for question in (each for each in change.open_questions() if each.adopted_id == adopted.id):
        said = f"{by} proposed {adopted.tool} as their own action, {adopted.id}."
        change.session.update(question, answer=json.dumps(said), answered_by=by)
        change.end_question(question, "answered", who, "adopted", answer=said)
        if question.action_id:
            after_answer(core, change, load(change.session, question.action_id), by)


def after_answer(core: Core, change: Change, waiting: Loaded, by: str, draft: Draft | None = None) -> Loaded:
    """Replace the call that waited for an answer with its next revision."""
    who = person(by)
    change.move(waiting.row, "superseded", who, "answered", say("{by} answered its question.", by=by))
    draft = draft or same_arguments(core, waiting)
    return follow(core, change, waiting.row, draft, "answer", who, tier=waiting.row.tier)
