"""Where a task stands. Nothing here writes, so a task whose lease has lapsed is shown as paused."""

from dataclasses import dataclass, replace
from functools import partial

from signoff.engine.execution.run_and_wait import watch
from signoff.engine.outcomes import deadlines
from signoff.engine.queries import listing
from signoff.engine.transaction.change import in_flight_below, is_in_flight
from signoff.engine.transaction.context import Core
from signoff.model import bounds
from signoff.model.calls import TaskRef
from signoff.model.hosting import HostRun
from signoff.model.names import fold
from signoff.model.records import ActionRow, QuestionRow, TaskRow
from signoff.runtime.io import IO
from signoff.store import queries as q
from signoff.store.session import Session

_FOR_A_PERSON = ("needs_input", "awaiting_approval", "needs_recovery")
_HELD = ("draining", "human")
#: A child's call wakes nobody who waits on the parent, so a wait for draining looks again this often.
_WHILE_DRAINING = 0.25


@dataclass
class Picture:
    task: TaskRow
    actions: list[ActionRow]
    questions: list[QuestionRow]
    now: float
    #: What the agent is still sending in child tasks, once it has lost this one.
    below: list[ActionRow]

    @property
    def in_flight(self) -> list[str]:
        return [action.id for action in self.actions + self.below if is_in_flight(action)]

    @property
    def waiting_on(self) -> list[str]:
        own = (a for a in self.actions if not (a.rides_along and a.state == "awaiting_approval"))
        actions = [a.id for a in own if a.state in _FOR_A_PERSON and not deadlines.is_due(a, self.now)]
        return sorted(actions + [question.id for question in self.questions if question.expires_at > self.now])

    @property
    def status(self) -> str:
        control = self.task.control
        if control == "agent":
            return "requires_action" if self.waiting_on else "working"
        return {"closed": self.task.cause or "completed", "paused": "paused"}.get(control, "human_in_control")


def picture(session: Session, task: TaskRow) -> Picture:
    if task.lease_until is not None and session.now() >= task.lease_until:
        task = replace(task, control="paused", cause="lease_lapsed", holder=None, lease_id=None, lease_until=None)
    seen = _with_waits(session, task)
    if task.control == "draining" and not seen.in_flight:
        seen.task = replace(task, control="human")
    return seen


def _with_waits(session: Session, task: TaskRow) -> Picture:
    here = {"tenant": task.tenant, "task_id": task.id}
    actions, questions = session.all(q.OPEN_IN_TASK, **here), session.all(q.OPEN_QUESTIONS_IN_TASK, **here)
    below = [] if task.control == "agent" else in_flight_below(session, task)
    return Picture(task, actions, questions, session.now(), below)


def around(core: Core, task: TaskRow) -> Picture:
    with core.db.read() as session:
        return _with_waits(session, task)


def read(core: Core, ref: TaskRef) -> Picture:
    with core.db.read() as session:
        task = session.get(TaskRow, ref.tenant, ref.id) or ref.row(session.now())
        ref.check(task.actor)
        return picture(session, task)


def recent(core: Core, tenant: str, ended: bool, limit: int) -> list[Picture]:
    page = partial(listing.tasks, core, bounds.name(tenant, "tenant"), listing.Filters(), ended=ended)
    rows, after = page(size=limit)
    while after and len(rows) < limit:
        more, after = page(size=limit - len(rows), after=after)
        rows += more
    with core.db.read() as session:
        return [picture(session, task) for task in rows[: max(limit, 0)]]


async def wait(core: Core, io: IO, ref: TaskRef, until: frozenset[str], timeout: float | None) -> Picture:
    async def look() -> tuple[Picture, float | None]:
        seen = await io.store(read, core, ref)
        if seen.task.control in _HELD:  # It may be waiting for an executor that is lost.
            for action in seen.actions + seen.below:
                if deadlines.is_due(action, seen.now):
                    await io.store(deadlines.catch_up, core, action.id)
                    seen = await io.store(read, core, ref)
        running = seen.task.control in _HELD and seen.in_flight
        if seen.task.control in until and not (running and seen.task.control == "human"):
            return seen, None
        return seen, _WHILE_DRAINING if running else float("inf")

    return await watch(core, io, ref.tenant, ref.id, look, timeout)


def own_id(core: Core, tenant: str, actor: str, before: str, after: str = "") -> str:
    """The id of a task that is named after its actor. All spellings share one, unless this one has its own already."""
    exact, shared = (f"{before}{name}{after}" for name in (actor, fold(actor)))
    if exact == shared:
        return exact
    return exact if core.db.get(TaskRow, tenant, bounds.name(exact, "task's id")) else shared


def open_runs(core: Core, ref: TaskRef) -> dict[str, float | None]:
    """The hosted runs of the task that have not ended, by name, each with the seconds that it may stay silent."""
    with core.db.read() as session:
        rows = session.all(q.OPEN_IN_TASK, tenant=ref.tenant, task_id=ref.id)
        running = (row for row in rows if row.hosted and row.state == "executing")
        attempts = [
            each for row in running for each in session.all(q.ATTEMPTS_AT_ITEM, action_id=row.id, item=row.item)
        ]
    return {each.executor.removeprefix(HostRun("").executor): each.report_within for each in attempts}
