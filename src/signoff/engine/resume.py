"""Durable tasks: a checkpoint, and a named handler that a worker calls once the task's waits have ended.

`woken` says that the handler owes a run. `resume_at` is when a worker should look; while a handler runs
it is the end of that worker's claim, which heartbeats put off, so a crash makes it fall due again.
"""

from __future__ import annotations

import json
import logging
from dataclasses import dataclass
from functools import partial
from typing import Any

from signoff.engine import takeover
from signoff.engine.change import SYSTEM, Change
from signoff.engine.core import Core, TaskRef
from signoff.engine.ids import new_id
from signoff.engine.io import BLOCKING, run
from signoff.model import bounds, canonical
from signoff.model.errors import OutcomeUnknown, Pending, SignoffError
from signoff.model.phrase import say
from signoff.model.records import TaskRow
from signoff.store import queries as q
from signoff.store.session import Session

log = logging.getLogger("signoff")

#: The pauses after each run of a handler that raised. After the last, the task is paused for a person.
RETRY_PAUSES = (1, 10, 60, 300)


@dataclass(frozen=True)
class Checkpoint:
    text: str
    resume: str | None

    @classmethod
    def of(cls, data: Any, resume: str | None) -> Checkpoint:
        try:
            text = json.dumps(canonical.plain(data, bounds.RESULT_BYTES))
        except SignoffError as error:
            raise SignoffError("invalid_checkpoint", f"A checkpoint is JSON. {error}") from None
        return cls(text, None if resume is None else bounds.name(resume, "handler's name"))


def checkpoint(core: Core, task: TaskRef, point: Checkpoint, *, paused: bool) -> None:
    with core.changing_task(task) as change:
        if change.task.control == "closed":
            raise change.refuse("agent", None, "task_closed", "The task has ended, so it will not be resumed.")
        save(core, change, point, paused=paused)


def save(core: Core, change: Change, point: Checkpoint, *, paused: bool) -> None:
    """`paused` says that the agent has met a wait. If it has not, it may well be still at work, and is
    resumed only after the executor timeout, as if it had crashed."""
    task = change.task
    if task.control == "closed":
        return
    renamed = point.resume != task.resume
    change.session.update(task, checkpoint=point.text, resume=point.resume)
    change.event("task.checkpoint", "agent", resume=point.resume, digest=canonical.digest(point.text))
    if task.resumer is not None:
        change.session.update(task, woken=bool(task.woken) or renamed or paused)
    elif point.resume is None:
        change.session.update(task, woken=False, resume_at=None)
    else:
        change.session.update(task, woken=True, resume_at=change.now + (0 if paused else core.executor_timeout))
        change.wake()


def _is_waiting(change: Change) -> bool:
    questions = change.open_questions()
    if any(question.kind == "evidence" for question in questions):  # That one waits for the agent.
        return False
    return bool(questions or change.open_actions())


def run_handler(core: Core, due: TaskRow) -> bool:
    """One at a time for each task, and again after a crash."""
    core.heartbeat.beat()
    task = _claim(core, due)
    if task is None:
        return True

    def beat(session: Session, until: float) -> None:
        session.run(q.RESUME_HEARTBEAT, of_tenant=task.tenant, task=task.id, claim=task.resumer, until=until)

    handler = partial(core.handlers[task.resume or ""], TaskRef.of(task), json.loads(task.checkpoint or "null"))
    error = None
    with core.heartbeat.beating(beat):
        try:
            run(BLOCKING.call(handler, is_async=False))
        except (Pending, OutcomeUnknown):
            _finish(core, task, None, paused=True)
            return True
        except Exception as raised:
            log.exception("The resume handler %s failed on the task %s.", task.resume, task.id)
            error = type(raised).__name__
        _finish(core, task, error, paused=False)
    return True


def _claim(core: Core, due: TaskRow) -> TaskRow | None:
    with core.changing_stored_task(due.tenant, due.id) as change:
        task, now = change.task, change.now
        if task.resume_at is None or now < task.resume_at or task.resume not in core.handlers:
            return None
        crashed = task.resumer is not None
        if task.control != "agent" or _is_waiting(change):
            change.session.update(task, woken=True, resume_at=None, resumer=None)
            return None
        change.session.update(task, resumer=new_id("run"), woken=False, resume_at=now + core.executor_timeout)
        change.event("task.resumed", f"executor:{core.executor}", handler=task.resume, after_crash=crashed or None)
        return task


def _finish(core: Core, claimed: TaskRow, error: str | None, *, paused: bool) -> None:
    with core.changing_stored_task(claimed.tenant, claimed.id) as change:
        task, session = change.task, change.session
        if task.resumer != claimed.resumer:
            return
        failures = task.resume_failures + 1 if error else 0
        session.update(task, resumer=None, resume_at=None, resume_failures=failures)
        if error:
            change.event("task.handler_failed", SYSTEM, handler=claimed.resume, error=error)
            session.update(task, woken=True)
            if failures <= len(RETRY_PAUSES):
                session.update(task, resume_at=change.now + RETRY_PAUSES[failures - 1])
            else:
                why = say("Its resume handler raised {error}, {count} times in a row.", error=error, count=failures)
                takeover.pause(change, "handler_failed", why)
        elif task.resume is None:
            session.update(task, woken=False)
        elif task.woken:
            session.update(task, resume_at=change.now)
            change.wake()
        elif paused or task.control != "agent" or change.open_questions() or change.open_actions():
            # Whatever is open now wakes it by ending. An open call that was never a wait would not.
            session.update(task, woken=not any(question.kind == "evidence" for question in change.open_questions()))
        else:
            session.update(task, resume=None)
            change.event("task.handler_finished", SYSTEM, handler=claimed.resume)
