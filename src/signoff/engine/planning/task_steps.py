"""A task's actions as an escalation or a brief lists them."""

import json
from collections.abc import Collection, Iterable
from typing import Any

from signoff.engine.transaction.change import Change
from signoff.model import bounds, gist, states
from signoff.model.phrase import Phrase
from signoff.model.records import ActionRow, TaskRow
from signoff.store import queries as q
from signoff.store.session import Session

LISTS = ("actions", "steps", "needs_approval_again")


def done(session: Session, task: TaskRow) -> list[dict[str, Any]]:
    """The task's latest writes that had, or may have had, an effect. Oldest first."""
    rows = session.all(q.WRITES_IN_TASK, tenant=task.tenant, task_id=task.id)
    sent = [row for row in rows if row.consumed_at is not None and row.state not in states.NO_EFFECT]
    return [step(row) for row in as_requests(session, sent)[: bounds.STEPS_LISTED][::-1]]


def as_requests(session: Session, rows: Iterable[ActionRow]) -> list[ActionRow]:
    """With a sequence, once, in the place of its steps."""
    found: dict[str, ActionRow] = {}
    for row in rows:
        if (id := row.sequence_id or row.id) not in found:
            found[id] = (row.sequence_id and session.get(ActionRow, id)) or row
    return list(found.values())


def step(row: ActionRow) -> dict[str, Any]:
    named = {"action_id": row.id, "tool": row.tool, "summary": row.summary, "state": row.state, "key": row.call_key}
    result = None if row.batch == "items" else gist.of_result(row.result)
    if row.is_sequence and row.consumed_at is not None and row.state != "succeeded" and not row.erased_at:
        result = str(Phrase.loads(row.detail)) if row.detail else f"Steps done so far: {row.item - 1}."
    return named | {"code": row.code, "arguments": row.gist, "result": result}


def without_details(holder: dict[str, Any], ids: Collection[str] | None = None) -> dict[str, Any]:
    """A brief or a question's body, without the arguments and results of these actions, or of all.

    An event holds it like this, because erasing an action cannot reach into the events of its task.
    """
    blank = dict.fromkeys(("arguments", "result") if ids is None else ("arguments", "result", "summary"))
    return holder | {
        name: [each | blank if ids is None or each["action_id"] in ids else each for each in holder[name]]
        for name in LISTS
        if name in holder
    }


def forget(change: Change, ids: Collection[str]) -> None:
    """Take the details of erased actions out of the task's brief and its escalations."""
    session, task = change.session, change.task
    if task.brief:
        session.update(task, brief=json.dumps(without_details(json.loads(task.brief), ids)))
    for question in session.all(q.QUESTIONS_IN_TASK, tenant=task.tenant, task_id=task.id):
        if question.kind == "escalation":
            session.update(question, body=json.dumps(without_details(json.loads(question.body), ids)))
