"""Erase an action's arguments and results. Its people, times, hashes and audit links stay.

A call's key stays, so an erased call that is sent again is still the same call, and does not run.
"""

import json
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from operator import attrgetter

from signoff.engine.decisions import amending
from signoff.engine.planning import task_steps
from signoff.engine.queries import search_index
from signoff.engine.tasks import takeover
from signoff.engine.transaction.action_record import Loaded, load
from signoff.engine.transaction.change import SYSTEM, Change, author
from signoff.engine.transaction.context import Core
from signoff.engine.transaction.met_values import Memory
from signoff.model import bounds, states
from signoff.model.errors import SignoffError
from signoff.model.phrase import say
from signoff.model.plan import Plan
from signoff.model.records import ActionRow, PlanRow, QuestionRow, ReviewRow
from signoff.runtime import undo_copies
from signoff.store import history
from signoff.store import queries as q
from signoff.store import sequences as sq

_PERSONAL = ("goal", "folder", "evidence", "amends", "sealed", "secrets", "findings", "offer", "origins", "dropped")
_TASK = attrgetter("tenant", "task_id")
_GONE = say("Its details have been erased.")
_EMPTY_QUESTION = json.dumps(
    {"options": [], "form": None, "category": None, "evidence": None, "candidates": [], "steps": [], "roles_needed": []}
)


def _is_settled(change: Change, row: ActionRow) -> bool:
    review = change.session.get(ReviewRow, row.id) if row.waiver else None
    in_hand = row.state in states.OPEN | states.IN_DOUBT or row.attention
    return not in_hand and (review is None or review.reviewed_at is not None)


def _erase_question(change: Change, question: QuestionRow) -> None:
    change.session.update(question, text="", body=_EMPTY_QUESTION, answer=None, sealed=None)


def _erase(change: Change, loaded: Loaded) -> None:
    row, session = loaded.row, change.session
    search_index.forget(session, row.tenant, row.id)  # First, since it takes a lock.
    if loaded.plan.head.get("undo_copy"):
        undo_copies.discard(row.id)
    head = {name: value for name, value in loaded.plan.head.items() if name not in _PERSONAL}
    for name in ("danger", "separately"):
        head.pop(name, None)
    if "steps" in head:
        head["steps"] = [step | {"summary": None} for step in head["steps"]]
    remains = Plan.build(head | {"erased": True, "reasons": []}, args="null", preview="null")
    session.insert(PlanRow(row.id, remains.text), replace=True)
    if row.effect_key and row.detail:
        session.run(history.ERASE_QUOTES, effect=row.effect_key, quote=row.detail, gone=_GONE.dumps())
    blank = dict.fromkeys(("summary", "gist", "note", "result"))
    session.update(row, **blank, detail=_GONE.dumps(), warnings="[]", erased_at=change.now)
    for question in loaded.questions:
        _erase_question(change, question)
    for statement in history.ERASE_DETAILS:
        session.run(statement, action=row.id)


def erase_task(core: Core, tenant: str, task_id: str, reason: str, by: str | None) -> int:
    """Returns how many actions were erased, in child tasks too. All must have ended, with every outcome settled."""
    reason = bounds.statement(reason, "reason")
    with core.changing_stored_task(tenant, bounds.name(task_id, "task's id")) as change:
        checked = [(each, _erasable(each)) for each in _with_descendants(change)]
        for each, rows in checked:
            _erase_task(each, rows)
            Memory(core, each.session, each.task).forget_task()
            each.event("erased.task", author(by), reason=reason, actions=len(rows))
        return sum(len(rows) for _, rows in checked)


def _with_descendants(change: Change) -> Iterator[Change]:
    yield change
    for child in takeover.children(change):
        yield from _with_descendants(child)


def _erasable(change: Change) -> Sequence[ActionRow]:
    task = change.task
    rows = change.session.all(history.NOT_ERASED, tenant=task.tenant, task_id=task.id)
    if unsettled := next((row for row in rows if not _is_settled(change, row)), None):
        raise SignoffError("not_settled", f"{unsettled.id} is {unsettled.state}, or awaits a review. Settle it first.")
    if task.control != "closed":
        raise SignoffError("not_settled", f"The task {task.id} is still open. Close or cancel it first.")
    return rows


def _erase_task(change: Change, rows: Sequence[ActionRow]) -> None:
    session, task = change.session, change.task
    for row in rows:
        _erase(change, load(session, row.id))
    for question in session.all(q.QUESTIONS_IN_TASK, tenant=task.tenant, task_id=task.id):
        _erase_question(change, question)
    for grant in session.all(q.GRANTS_IN_TASK, tenant=task.tenant, task_id=task.id):
        session.update(grant, condition="false")
    session.update(task, goal=None, checkpoint=None, brief=None)
    session.run(history.ERASE_CHAIN, of_tenant=task.tenant, task=task.id)


def prune(core: Core) -> int:
    """Erase the actions that are past their tier's retention. Returns how many."""
    undo_copies.sweep()
    with core.db.read() as session:
        keep, now = core.policy(session).erases_after, session.now()
    limits = {f"L{n}": now - keep[f"L{n}"] if f"L{n}" in keep else 0.0 for n in range(4)}
    count, after = 0, ""
    while keep and (page := core.db.all(history.PAST_THEIR_TIME, after=after, **limits)):
        after = page[-1].id
        for (tenant, task_id), rows in groupby(sorted(page, key=_TASK), key=_TASK):
            with core.changing_stored_task(tenant, task_id) as change:
                count += _prune(core, change, (row.id for row in rows))
    return count


def _prune(core: Core, change: Change, ids: Iterable[str]) -> int:
    """Skip an action that an open remainder or compensation needs, or that can still be undone.

    A sequence and its steps are erased together or not at all, since each holds the other's details.
    """
    session = change.session
    needed = {id for row in change.open_actions() for id in (row.amends_id, row.previous_id)}

    def is_free(loaded: Loaded) -> bool:
        undoable = change.now < (amending.undo_until(loaded) or 0)
        return loaded.row.id not in needed and _is_settled(change, loaded.row) and not undoable

    done = []
    for loaded in (load(session, id) for id in ids if id not in needed):
        steps = session.all(sq.REVISIONS, sequence_id=loaded.row.id) if loaded.row.is_sequence else ()
        whole = [loaded, *(load(session, step.id) for step in steps)]
        if loaded.row.erased_at is None and all(map(is_free, whole)):
            for part in whole:
                _erase(change, part)
                done.append(part.row)
    if listed := {row.id for row in done if row.effect_key or row.is_sequence or row.state == "cancelled"}:
        # A child's brief repeats what people did in its parent.
        for each in _with_descendants(change) if any(row.origin != "agent" for row in done) else [change]:
            task_steps.forget(each, listed)
    for start in range(0, len(done), history.PAGE):
        some = done[start : start + history.PAGE]
        Memory(core, session, change.task).forget_actions([row.id for row in some])
        place = {"of_tenant": change.task.tenant, "task": change.task.id, "since": min(row.first_seq for row in some)}
        session.run(history.erase_events(len(some)), **place, **q.numbered(row.id for row in some))
    for row in done:
        change.event("erased.action", SYSTEM, row, tier=row.tier)
    return len(done)
