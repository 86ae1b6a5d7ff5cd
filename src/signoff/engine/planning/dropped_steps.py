"""A sequence without the steps that people have dropped."""

import json
from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import count

from signoff.engine.guards import duplicate_effects
from signoff.engine.planning import dropped_targets, revisions, sequence_plan, sequence_seal
from signoff.engine.planning.draft import Draft
from signoff.engine.transaction.action_record import Loaded
from signoff.engine.transaction.change import Change, person
from signoff.engine.transaction.context import Core
from signoff.model import canonical, narrowing, step_targets
from signoff.model.calls import TaskRef
from signoff.model.facts import target_json
from signoff.model.narrowing import Narrowing
from signoff.model.phrase import Phrase, say
from signoff.model.records import ActionRow
from signoff.store import queries as q

#: What a step that is planned again keeps.
_KEPT = ("hosted", "input_hash", "args_hash", "purpose", "amends_id", "tier", "editors")


def named(sequence: Loaded, wanted: list[str]) -> set[int]:
    """The places of the steps that these ids, numbers or tools name."""
    entries = [
        (f"step {step_targets.step_id(row.step, row.tool)}", row.id, str(row.step), f"step {row.step}", row.tool)
        for row in (step.row for step in sequence.steps)
    ]
    return narrowing.choose(entries, wanted, (step["action"] for each in sequence.plan.dropped for step in each.steps))


def described(decision: Narrowing, sequence: Loaded, places: Collection[int]) -> Narrowing:
    """The steps keep the numbers that they had when the sequence was asked for, since the model knows those."""
    gone = set() if sequence.row.purpose else {step["number"] for each in sequence.plan.dropped for step in each.steps}
    numbered = zip((number for number in count(1) if number not in gone), sequence.steps, strict=False)
    chosen = [pair for place, pair in enumerate(numbered) if place in places]
    targets = (step_targets.as_target(number, step.row.tool, step.plan) for number, step in chosen)
    return replace(
        decision,
        targets=[canonical.plain(target_json(target)) for target in targets],
        steps=[{"action": step.row.id, "number": number, "call": step.row.args_hash} for number, step in chosen],
    )


def without(core: Core, change: Change, sequence: Loaded, decision: Narrowing) -> Loaded:
    """The next revision of a sequence that has just been superseded. The other steps keep the facts that were shown."""
    gone = {step["action"] for step in decision.steps}
    kept = [step for step in sequence.steps if step.row.id not in gone]
    numbers = {step.row.step: number for number, step in enumerate(kept, 1)}
    kept = [replace(step, row=replace(step.row, warnings=_renumbered(step.row.warnings, numbers))) for step in kept]
    _end_steps(change, sequence, decision, gone)
    dropped = [*sequence.plan.dropped, decision]
    return sequence_plan.copy_of(core, change, sequence.row, kept, narrowing.LINK, person(decision.by), dropped=dropped)


def with_less_of(core: Core, change: Change, sequence: Loaded, step_id: str, draft: Draft) -> Loaded:
    """As `without`, where `draft` is one step with fewer targets. Every step is previewed again."""
    steps = [
        (
            draft if step.row.id == step_id else revisions.same_arguments(core, step),
            {name: getattr(step.row, name) for name in _KEPT},
        )
        for step in sequence.steps
    ]
    _end_steps(change, sequence, decision := draft.dropped[-1], ())
    return sequence_plan.from_stored(core, change, person(decision.by), narrowing.LINK, steps, previous=sequence.row)


def _end_steps(change: Change, sequence: Loaded, decision: Narrowing, gone: Collection[str]) -> None:
    """Now, and not at the commit, so that limits do not count them beside the new ones."""
    by, reason = decision.by, decision.reason
    why = say("{by} dropped it: {reason}", by=by, reason=reason) if reason else say("{by} dropped it.", by=by)
    for row in (step.row for step in sequence.steps):
        if row.id in gone:
            change.move(row, "cancelled", person(by), narrowing.DROPPED, why)
        else:
            change.move(row, "cancelled", person(by), narrowing.CODE, Phrase.loads(sequence.row.detail or ""))


def _renumbered(warnings: str, numbers: dict[int | None, int]) -> str:
    """A warning about another step follows that step, or goes with it."""
    return duplicate_effects.dump(
        [
            Phrase(each.template, {**each.values, "number": numbers[number]}) if number else each
            for each in map(Phrase.from_json, json.loads(warnings))
            if (number := each.values.get("number")) is None or number in numbers
        ]
    )


def still_wanted(
    last: Loaded, stopped: ActionRow, steps: list[ActionRow]
) -> list[tuple[ActionRow, Sequence[Narrowing]]]:
    """Those steps of a stopped sequence that its `last` rest still had, each with the targets dropped from it."""
    if last.row.id == stopped.id:
        return [(step.row, step.plan.dropped) for step in last.steps]
    if not any(each.plan.dropped for each in (last, *last.steps)):
        return [(step, ()) for step in steps]
    found: list[tuple[ActionRow, Sequence[Narrowing]]] = []
    later = [*last.steps]
    for step in reversed(steps):
        if later and later[-1].row.args_hash == step.args_hash:
            found.append((step, later.pop().plan.dropped))
    return found[::-1]


def leave_out(core: Core, task: TaskRef, draft: Draft) -> None:
    """Take out of a new sequence what people have lately dropped from the same one in this task."""
    same = {"tenant": task.tenant, "task_id": task.id, "args_hash": draft.args_hash, "code": narrowing.CODE}
    with core.db.read() as session:
        twins = session.all(q.actions_where(*same), **same)
        dropped = dropped_targets.still_dropped(session, max(twins, key=lambda row: row.first_seq, default=None))
    left = dict(enumerate(draft.steps or (), 1))
    for gone in (step for each in dropped for step in each.steps):
        alike = [number for number, step in left.items() if step.args_hash == gone["call"]]
        if alike and len(left) > 1:
            del left[gone["number"] if gone["number"] in alike else alike[0]]
    if dropped:
        draft.asked_steps, draft.steps, draft.dropped = draft.steps, list(left.values()), dropped
        draft.args_text = sequence_seal.whole([(step.name, step.args_text) for step in draft.steps]).args_text
