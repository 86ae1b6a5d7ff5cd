"""One run of a resume handler, and what a step with no key means inside it.

Elsewhere such a step is new once its outcome has been returned. A handler starts again from its top,
so there that rule would repeat every finished effect. Instead the step is known by its arguments for
as long as the task lasts.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field

from signoff.model.calls import TaskRef
from signoff.model.errors import SignoffError
from signoff.model.records import ActionRow, QuestionRow, TaskRow
from signoff.store import queries as q
from signoff.store.session import Session


@dataclass(eq=False)
class Replay:
    #: The task as it was claimed.
    task: TaskRow
    #: The steps that it was last given unfinished.
    waits: set[str] = field(default_factory=set)
    #: The writes with no key whose outcome it has been given.
    returned: set[str] = field(default_factory=set)

    def saw(self, step: str, *, done: bool) -> None:
        if done:
            self.waits.discard(step)
        else:
            self.waits.add(step)


@dataclass(frozen=True)
class Resumed(TaskRef):
    """The task that a handler is given. It carries the run into any thread that the handler starts."""

    replay: Replay | None = None


_running: ContextVar[Replay | None] = ContextVar("signoff_replay", default=None)


@contextmanager
def running(task: TaskRow) -> Iterator[tuple[Resumed, Replay]]:
    replay = Replay(task)
    token = _running.set(replay)
    try:
        yield Resumed(**vars(TaskRef.of(task)), replay=replay), replay
    finally:
        _running.reset(token)


def bound(task: TaskRef) -> TaskRef:
    """The same task, carrying the run if this is inside its handler, however it was opened."""
    replay = _running.get()
    if isinstance(task, Resumed) or replay is None or (task.tenant, task.id) != (replay.task.tenant, replay.task.id):
        return task
    return Resumed(**vars(task), replay=replay)


def of(task: TaskRef) -> Replay | None:
    return task.replay if isinstance(task, Resumed) else None


def refuse_repeat(task: TaskRef, tool: str, args_hash: str) -> None:
    """For a write with no key: raise where a replay could not tell it from another."""
    replay = of(task)
    if replay is None and _running.get():
        why = f"in {task.id}, which is not the handler's own task. Each run of the handler would repeat it"
    elif replay and args_hash in replay.returned:
        why = "for the second time with the same arguments. A replay could not tell the two apart"
    else:
        return
    raise SignoffError(
        "key_required",
        f"A resume handler called {tool} with no key {why}, so the call was not made. "
        f'Give it a key: task.call("{tool}", args, key=...).',
    )


def earlier_call(session: Session, task: TaskRef, args_hash: str) -> ActionRow | None:
    """A plain read is safe to repeat, and so is a call that was denied."""
    query = q.actions_where("tenant", "task_id", "args_hash")
    for row in reversed(session.all(query, tenant=task.tenant, task_id=task.id, args_hash=args_hash)):
        is_step = row.link or row.question_id or ((row.effect_key or row.is_sequence) and row.state != "denied")
        if is_step and (row.call_key, row.next_id, row.sequence_id, row.origin) == (None, None, None, "agent"):
            return row
    return None


def earlier_question(session: Session, task: TaskRef, digest: str) -> QuestionRow | None:
    rows = session.all(q.QUESTIONS_IN_TASK, tenant=task.tenant, task_id=task.id)
    return next((row for row in reversed(rows) if (row.call_key, row.input_hash) == (None, digest)), None)
