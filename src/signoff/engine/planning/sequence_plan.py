"""Store a sequence with its steps: from new calls, from stored arguments, or from the plans of another sequence."""

import secrets
from collections.abc import Callable
from typing import Any

from signoff.engine.guards import duplicate_effects, limits, vote_substitutes
from signoff.engine.planning import admit, revisions, sequence_seal, step_plan, write_plan
from signoff.engine.planning.draft import Draft, read_call
from signoff.engine.transaction.action_record import Loaded, steps_with_plans
from signoff.engine.transaction.change import Change, proposer
from signoff.engine.transaction.context import Core
from signoff.model import bounds, masking, sequence_tool, sequences, times
from signoff.model.errors import SignoffError
from signoff.model.phrase import say
from signoff.model.records import STEPS, ActionRow
from signoff.policy.verdict import Blocked
from signoff.runtime.ids import new_id

#: Makes the draft of one step from its number, its tool and its arguments.
ReadStep = Callable[[int, str, Any], Draft]

_SHARED = ("tenant", "task_id", "actor", "agent", "origin", "vouched", "trace_id", "traceparent", "own_policy")
#: What a copied step keeps, since its call and its facts are the same.
_KEPT = (
    *("tool", "hosted", "input_hash", "args_hash", "purpose", "amends_id", "tool_version", "policy_version", "tier"),
    *("terms_json", "summary", "gist", "amount", "currency", "targets", "batch", "risk", "effect_key", "twin_seen"),
    *("warnings", "outsider"),
)


def read_steps(core: Core, raw: object, read: ReadStep | None = None) -> Draft:
    """As `read_call`, for a list of calls. Whatever is wrong with one of them ends up in the whole's `refusal`."""
    steps: list[Draft] = []
    refusal, size = None, 0
    try:
        calls = sequences.read_steps(raw)
    except SignoffError as error:
        calls, refusal = [], Blocked(error.code, error._phrase or say("{why}", why=error.message))
    for number, (name, args) in enumerate(calls, 1):
        steps.append(step := read(number, name, args) if read else read_call(core, name, args))
        if name in (sequences.TOOL, sequence_tool.NAME) and step.tool is None:
            step.refusal = Blocked("invalid_arguments", say("A step cannot be a sequence. List its steps in this one."))
        elif (size := size + len(step.args_text.encode(errors="replace"))) > bounds.ARGUMENT_BYTES:
            why = say("With it, the steps' arguments are more than {most} bytes.", most=bounds.ARGUMENT_BYTES)
            step.refusal, step.args_text = Blocked("too_large", why), "null"
        if step.refusal:
            refusal = refusal or Blocked(step.refusal.code, sequences.about(number, step.name, step.refusal.why))
            if step.refusal.code == "too_large":
                break
    draft = sequence_seal.whole([(step.name, step.args_text) for step in steps])
    draft.steps, draft.refusal = steps, refusal
    hidden = {(number, *path): value for number, step in enumerate(steps) for path, value in step.secrets.items()}
    draft.scrub = masking.Scrubber(hidden)
    named = f"steps\n{refusal.why if refusal and not steps else ''}\n"
    draft.input_hash = core.keys.digest(named + " ".join(step.input_hash for step in steps))
    draft.args_hash = core.keys.digest(named + " ".join(step.args_hash for step in steps))
    return draft


def step_fields(sequence: ActionRow, number: int, after_id: str | None) -> dict[str, Any]:
    return {name: getattr(sequence, name) for name in _SHARED} | {
        "id": new_id("act"),
        "sequence_id": sequence.id,
        "step": number,
        "after_id": after_id,
        "order": "step" if after_id else None,
        "waiver": vote_substitutes.with_sequence(sequence.id),
    }


def from_drafts(core: Core, change: Change, row: ActionRow, draft: Draft) -> Loaded:
    """A new sequence whose steps have been previewed. A step that is denied denies it when the change is settled."""
    session, steps = change.session, draft.steps or []
    row.batch, row.item = STEPS, 1
    row.summary = sequence_seal.summary([step.name for step in steps]) if steps else None
    refusal = draft.refusal or duplicate_effects.rejected_sequence(session, row)
    session.insert(row)
    if refusal:
        return sequence_seal.deny(core, change, row, draft, refusal)
    loaded = write_plan.store(core, change, row, draft, {})
    change.event("action.planning", proposer(row), row, steps=len(steps))
    limits.take_locks(session, core.policy(session, row), row, {step.name for step in steps})
    after_id, after_write = None, False
    for number, step in enumerate(steps, 1):
        new = ActionRow(
            **step_fields(row, number, after_id),
            tool=step.name,
            hosted=step.tool.spec.hosted if step.tool else None,
            state="planning",
            created_at=change.now,
            first_seq=change.task.chain_length + 1,
            epoch=row.epoch,
            input_hash=step.input_hash,
            args_hash=step.args_hash,
        )
        step_plan.admit_step(core, change, new, step, stored=False, after_write=after_write)
        if new.state != "awaiting_approval":
            return loaded
        after_id, after_write = new.id, after_write or new.effect_key is not None
    return sequence_seal.seal(core, change, row)


def _begin(
    core: Core, change: Change, calls: list[tuple[str, str]], link: str, who: str, fields: dict[str, Any]
) -> Loaded:
    draft = sequence_seal.whole(calls)
    fields |= {"tool": draft.name, "batch": STEPS, "item": 1, "summary": sequence_seal.summary([c[0] for c in calls])}
    if previous := fields.pop("previous", None):
        if link != "compensation":
            draft.dropped = fields.pop("dropped", None) or sequence_seal.dropped_from(change, previous)
            draft.skips_host_rules = sequence_seal.skips_host_rules(change, previous)
        return revisions.follow(core, change, previous, draft, link, who, **fields)
    return revisions.begin(core, change, draft, link, who, **{"id": new_id("act")} | fields)


def from_stored(
    core: Core, change: Change, who: str, link: str, steps: list[tuple[Draft, dict[str, Any]]], **fields: Any
) -> Loaded:
    """A sequence of calls that have not been previewed. `revisions.plan` does that, in a process with their tools.

    Each step is its arguments, and more fields for its row. With `previous`, it is that sequence's next revision.
    """
    loaded = _begin(core, change, [(draft.name, draft.args_text) for draft, _ in steps], link, who, fields)
    after_id = None
    for number, (draft, more) in enumerate(steps, 1):
        own = step_fields(loaded.row, number, after_id) | {"tool": draft.name} | more
        after_id = revisions.begin(core, change, draft, link, who, **own).row.id
    loaded.steps = steps_with_plans(change.session, loaded.row.id)
    return loaded


def copy_of(
    core: Core, change: Change, previous: ActionRow, kept: list[Loaded], link: str, who: str, **fields: Any
) -> Loaded:
    """The next revision of a sequence that has just been superseded, with these of its steps and their facts."""
    calls = [(step.row.tool, step.plan.args_text) for step in kept]
    row = _begin(core, change, calls, link, who, {"previous": previous} | fields).row
    policy, earlier = core.policy(change.session, row), None
    for number, step in enumerate(kept, 1):
        own = step_fields(row, number, earlier.id if earlier else None) | {
            name: getattr(step.row, name) for name in _KEPT
        }
        if step.row.waiver == vote_substitutes.OBSERVE:
            own["waiver"] = step.row.waiver
        new = revisions.new_row(change, link, who, **own, counted_at=change.now, waits=True if earlier else None)
        separately = "separately" in step.plan.head
        decide_by, valid_until = admit.times_of_step(change, policy, new, new.terms, earlier, separately)
        if new.purpose:  # The end of an undo window stands.
            valid_until = min(valid_until, step.row.valid_until or 0)
        key = f"signoff-{new.id.partition('_')[2]}"
        change.session.update(new, idempotency_key=key, expires_at=decide_by, valid_until=valid_until)
        head = {"action": new.id, "nonce": secrets.token_hex(16), "idempotency_key": key}
        place = {"sequence": {"id": row.id, "step": number}, "after": earlier and {"order": "step", "id": earlier.id}}
        write_plan.copy(core, change, step, new, head | place | {"valid_until": times.iso(valid_until)})
        admit.proposed(change, new, reasons=list(map(str, step.plan.reasons)), terms=new.terms.to_json())
        change.move(new, "awaiting_approval", "policy", decide_by=decide_by, sequence=row.id)
        if earlier:
            change.session.update(earlier, followed=True)
        earlier = new
    return sequence_seal.seal(core, change, row)
