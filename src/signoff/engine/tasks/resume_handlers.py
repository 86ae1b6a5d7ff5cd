"""Durable tasks: a checkpoint, and a named handler that a worker calls once the task's waits have ended.

`woken` says that the handler owes a run. `resume_at` is when a worker should look; while a handler runs
it is the end of that worker's claim, which heartbeats put off, so a crash makes it fall due again.
"""

import json
import logging
from functools import partial

from signoff.engine.tasks import handler_replay, takeover
from signoff.engine.transaction.change import SYSTEM, Change
from signoff.engine.transaction.context import Core
from signoff.model.calls import Checkpoint, TaskRef
from signoff.model.errors import SignoffError
from signoff.model.phrase import say
from signoff.model.records import TaskRow
from signoff.runtime.ids import new_id
from signoff.runtime.io import BLOCKING, run
from signoff.store import queries as q
from signoff.views.action_errors import OutcomeUnknown, Pending

log = logging.getLogger("signoff")

#: The pauses after each run of a handler that raised. After the last, the task is paused for a person.
RETRY_PAUSES = (1, 10, 60, 300)
#: A handler that takes its process down this many times in a row is not given another.
MOST_CRASHES = 25
#: A wait in another task cannot wake this one, so its handler is run again after this long.
LOOK_AGAIN = 60.0


def checkpoint(core: Core, task: TaskRef, point: Checkpoint, *, paused: bool) -> None:
    with core.changing_task(task) as change:
        if change.task.control == "closed":
            raise change.refuse("agent", None, "task_closed", "The task has ended, so it will not be resumed.")
        save(core, change, task, point, paused=paused)


def beside_step(core: Core, task: TaskRef, point: Checkpoint) -> None:
    """For a step that is made again while it is open. It may be in flight in a task that has ended."""
    with core.changing_task(task) as change:
        save(core, change, task, point, paused=True)


def save(core: Core, change: Change, ref: TaskRef, point: Checkpoint, *, paused: bool) -> None:
    """`paused` says that the agent has met a wait. If it has not, it may well be still at work, and is
    resumed only after the executor timeout, as if it had crashed."""
    task, own = change.task, handler_replay.of(ref)
    if task.control == "closed":
        return
    if own and own.task.resumer != task.resumer:
        why = f"This run of the resume handler no longer has the task {task.id}, so nothing was stored."
        raise SignoffError("claim_lost", why)
    # Storing progress must not cost the task its handler.
    resume = point.resume or task.resume
    changed = (point.text, resume) != (task.checkpoint, task.resume)
    if changed:
        change.session.update(task, checkpoint=point.text, resume=resume)
        change.event("task.checkpoint", "agent", resume=resume, digest=core.keys.digest(point.text))
    if task.resumer is not None:
        # The handler that is running has not seen what someone else stores.
        change.session.update(task, woken=bool(task.woken) or (changed and not own))
    elif resume is not None:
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

    beat = partial(core.extend, q.RESUME_HEARTBEAT, of_tenant=task.tenant, task=task.id, claim=task.resumer)
    error, elsewhere, abandoned = None, False, False
    with core.heartbeat.beating(beat):
        with handler_replay.running(task) as (ref, this_run):
            handler = partial(core.handlers[task.resume or ""], ref, json.loads(task.checkpoint or "null"))
            try:
                run(BLOCKING.call(handler, is_async=False))
            except (Pending, OutcomeUnknown) as wait:
                elsewhere = (wait.action.tenant, wait.action.task_id) != (task.tenant, task.id)
                this_run.waits.add(wait.action.id)
                abandoned = wait.action.done
            except Exception as raised:
                log.exception("The resume handler %s failed on the task %s.", task.resume, task.id)
                error = type(raised).__name__
        _finish(core, task, error, waited=bool(this_run.waits), elsewhere=elsewhere, abandoned=abandoned)
    return True


def _claim(core: Core, due: TaskRow) -> TaskRow | None:
    with core.changing_stored_task(due.tenant, due.id) as change:
        task, now = change.task, change.now
        if task.resume_at is None or now < task.resume_at or task.resume not in core.handlers:
            return None
        if crashed := task.resumer is not None:
            change.session.update(task, resume_failures=task.resume_failures + 1)
            if task.resume_failures >= MOST_CRASHES:
                why = say("The process died in its resume handler, {count} times in a row.", count=MOST_CRASHES)
                takeover.pause(change, "handler_failed", why)
        if task.control != "agent" or _is_waiting(change):
            change.session.update(task, woken=True, resume_at=None, resumer=None)
            return None
        change.session.update(task, resumer=new_id("run"), woken=False, resume_at=now + core.executor_timeout)
        change.event("task.resumed", f"executor:{core.executor}", handler=task.resume, after_crash=crashed or None)
        return task


def _finish(core: Core, claimed: TaskRow, error: str | None, *, waited: bool, elsewhere: bool, abandoned: bool) -> None:
    with core.changing_stored_task(claimed.tenant, claimed.id) as change:
        task, session = change.task, change.session
        if task.resumer != claimed.resumer:
            return
        failures = task.resume_failures + 1 if error else 0
        session.update(task, resumer=None, resume_at=None, resume_failures=failures)
        # An abandoned action has ended, yet wakes the task if a person resolves it.
        still_open = abandoned or bool(change.open_questions() or change.open_actions())
        if error:
            _failed(change, claimed, error)
        elif task.woken or task.resume != claimed.resume or (waited and not still_open and not elsewhere):
            # In the last case the wait ended while the handler ran. Not every ending wakes a task.
            session.update(task, woken=True, resume_at=change.now)
            change.wake()
        elif still_open or task.control != "agent":
            # Whatever is open now wakes it by ending. An open call that was never a wait would not.
            session.update(task, woken=not any(question.kind == "evidence" for question in change.open_questions()))
        elif elsewhere:
            session.update(task, woken=True, resume_at=change.now + LOOK_AGAIN)
        else:
            session.update(task, resume=None)
            change.event("task.handler_finished", SYSTEM, handler=claimed.resume)


def _failed(change: Change, claimed: TaskRow, error: str) -> None:
    task, failures = change.task, change.task.resume_failures
    change.event("task.handler_failed", SYSTEM, handler=claimed.resume, error=error)
    change.session.update(task, woken=True)
    if failures <= len(RETRY_PAUSES):
        change.session.update(task, resume_at=change.now + RETRY_PAUSES[failures - 1])
    else:
        why = say("Its resume handler failed {count} times in a row, last with {error}.", error=error, count=failures)
        takeover.pause(change, "handler_failed", why)
