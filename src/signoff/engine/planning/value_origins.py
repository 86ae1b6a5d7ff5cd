"""Say where each identifying value of a write came from."""

from functools import lru_cache
from itertools import chain
from typing import Any

from signoff.engine.planning.draft import Draft
from signoff.engine.transaction import met_values
from signoff.engine.transaction.action_record import load
from signoff.engine.transaction.change import Change
from signoff.engine.transaction.context import Core
from signoff.engine.transaction.met_values import Memory
from signoff.model import identifiers, origins
from signoff.model.calls import TaskRef
from signoff.model.hosting import Outcome
from signoff.model.origins import Met, Source
from signoff.model.records import ActionRow, TaskRow
from signoff.store.session import Session

_in_goal = lru_cache(256)(origins.keys_in)


def trace(core: Core, session: Session, task: TaskRow, row: ActionRow, draft: Draft) -> dict[str, Source]:
    if not (values := draft.values):
        return {}
    if row.origin == "lease":
        return {value.text: Source("actor") for value in values}
    memory = Memory(core, session, task)
    said = _in_goal(memory.line[-1].goal) | _typed_in_edit(session, row, draft)
    sources = {value.text: Source("actor") for value in values}
    if not (sought := _sought(draft, said)):
        return sources
    met = memory.recall(chain([origins.ANY], *sought.values()))
    too_large = met[origins.ANY][0].tool if origins.ANY in met else None
    # An agent may have written a child's goal, so that does not outrank the text in which it found the value.
    delegated = set[str]().union(*(_in_goal(child.goal) for child in memory.line[:-1]))
    for text, keys in sought.items():
        source = origins.best(((each.origin, each.tool) for key in keys for each in met.get(key, ())), too_large)
        if source.origin == "content" or delegated.isdisjoint(keys):
            sources[text] = source
    return sources


def expect(core: Core, session: Session, task: TaskRef, draft: Draft) -> None:
    """Prefetch what `trace` reads for an agent's call in a task with no parent."""
    if not (draft.refusal or task.parent_id) and (sought := _sought(draft, _in_goal(task.goal))):
        Memory(core, session, task.row(0)).expect(chain([origins.ANY], *sought.values()))


def _sought(draft: Draft, said: set[str]) -> dict[str, tuple[str, ...]]:
    """The keys of each value that the actor has not `said`."""
    every = {value.text: identifiers.sought_as(value) for value in draft.values}
    return {text: keys for text, keys in every.items() if said.isdisjoint(keys)}


def _typed_in_edit(session: Session, row: ActionRow, draft: Draft) -> set[str]:
    if row.link != "edit" or not row.previous_id:
        return set()
    return draft.keys - origins.keys_in(load(session, row.previous_id).plan.args)


def after_planning(core: Core, change: Change, row: ActionRow, draft: Draft) -> None:
    """Remember what a person has typed into the call, and what the agent stores with nobody asked."""
    if not draft.sources:
        return
    if typed := _typed_in_edit(change.session, row, draft):
        Memory(core, change.session, change.task).remember(typed, "actor", row)
    doubtful = [value for value in draft.values if draft.sources[value.text].origin in ("content", "unknown")]
    unasked_step = row.rides_along and row.plan_hash and not (row.terms.seats and row.awaits_sequence)
    if doubtful and (row.state == "approved" or unasked_step):
        keys = (key for value in doubtful for key in identifiers.stored_as(value))
        Memory(core, change.session, change.task).remember(keys, origins.WRITTEN, row)


def brought(draft: Draft, outcome: Outcome, result: Any) -> Met:
    """The values in a tool's answer. One that the call itself gave is only an echo, and came from somewhere else."""
    found = draft.findings
    is_text = outcome.status != "applied" or bool(found and (found.programs or found.paths))
    met = origins.in_result(result, is_text=is_text) | (outcome.met or {})
    if outcome.detail:
        met = origins.in_result(draft.scrub(outcome.detail), is_text=True) | met
    return {key: origin for key, origin in met.items() if key not in draft.keys}


def hear(core: Core, task: TaskRef, text: str) -> None:
    if not (keys := origins.in_words(text)):
        return
    with core.changing_task(task) as change:
        if change.task.control != "closed" and met_values.of_person(core, change, keys):
            change.event("task.heard", f"agent:{task.agent}" if task.agent else "agent")
