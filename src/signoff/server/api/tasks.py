"""A task: the agent's steps in it, and a person's control of it."""

from dataclasses import replace
from typing import Annotated

from fastapi import Header, Query, Response

from signoff.engine.decisions import grants
from signoff.engine.planning import questions
from signoff.engine.queries import listing, read_access, snapshots, task_state, token_scope, visible
from signoff.engine.tasks import resume_handlers, takeover
from signoff.model import bounds, states, times
from signoff.model.asking import Asking
from signoff.model.calls import Call, Checkpoint, Hold, TaskRef
from signoff.model.errors import SignoffError
from signoff.model.names import same
from signoff.model.records import TaskRow
from signoff.model.short_text import clip
from signoff.runtime.io import BLOCKING, LOOPING, run
from signoff.sdk.embedded import Embedded
from signoff.server.api import bodies, paging, shapes
from signoff.server.api.paging import Cursor, Limit
from signoff.server.api.routing import AGENT, AGENT_OR_PERSON, ANYONE, PERSON, Asked, Context, Routes
from signoff.server.api.waiting import Wait, attending
from signoff.views.action import Action
from signoff.views.question import Question
from signoff.views.reports import Forecast, Grant, TaskState

routes = Routes("Tasks")

RequestId = Annotated[
    str | None,
    Header(alias="Idempotency-Key", description="For a step with no `key`: the same value again is the same step."),
]


def _ref(asked: Context, task: str, body: bodies.InTask | None = None) -> TaskRef:
    actor, goal = (body.actor, body.goal) if body else (None, None)
    return token_scope.task(asked.core, asked.caller, task, actor, goal)


def _step(asked: Context, task: str, body: bodies.Step, *tools: str) -> tuple[TaskRef, Checkpoint | None]:
    ref, point = _ref(asked, task, body), body.point()
    token_scope.require_tools(asked.core, asked.caller, ref, *tools)
    token_scope.require_checkpoint(asked.core, asked.caller, ref, point)
    return ref, point


def _shown(asked: Context, state: TaskState) -> TaskState:
    holds = asked.token.kind == "person" and same(state.holder, asked.name)
    return state if holds else replace(state, _lease_id=None)


def _as_left(asked: Context, row: TaskRow) -> Response:
    return asked.reply(_shown(asked, snapshots.task_state(task_state.around(asked.core, row))))


@routes("POST /v1/tasks/{task}/calls", AGENT_OR_PERSON, Action)
async def call(task: str, body: bodies.NewCall, asked: Asked, request_id: RequestId = None) -> Response:
    """Propose a call, and run it if nobody has to be asked.

    It never waits for a person. The same `key` again returns the same action at its newest revision, first
    running it if it is approved. Bad arguments or an unknown tool give the state `denied`. A tool that has
    started goes on even if the connection drops. A person calls only under a takeover, with its `lease_id`.
    """

    def read() -> Call:
        ref, point = _step(asked, task, body, body.tool)
        if (asked.token.kind == "person") != (body.lease_id is not None) or (body.lease_id is not None and point):
            why = "An agent calls with no lease. A person calls with the lease_id of a takeover, and no checkpoint."
            raise token_scope.refusal(
                asked.core, asked.caller, token_scope.task_if_any(asked.core, asked.caller, task), why
            )
        hold = None if body.lease_id is None else Hold(asked.name, bounds.name(body.lease_id, "lease"))
        if hold:
            read_access.task(asked.core, asked.caller, task)
        ids = body.key, body.note, body.tool_call_id, body.trace_id
        return Call(ref, body.tool, body.args, *ids, point, hold, request_id=request_id)

    async with attending(asked) as io:
        return await io.store(asked.reply, await Embedded(asked.core).call(io, await io.store(read)))


@routes("POST /v1/tasks/{task}/checks", AGENT, Forecast)
async def check(task: str, body: bodies.Check, asked: Asked) -> Response:
    """Say what a call would meet.

    Its preview runs; nothing is stored and nobody is told.
    """
    ref = await LOOPING.store(_ref, asked, task, body)
    await LOOPING.store(token_scope.require_tools, asked.core, asked.caller, ref, body.tool)
    async with attending(asked) as io:
        return asked.reply(await Embedded(asked.core).check(io, Call(ref, body.tool, body.args)))


def _put(
    asked: Context, task: str, body: bodies.NewQuestion | bodies.NewEscalation, asking: Asking, request_id: str | None
) -> Response:
    ref, point = _step(asked, task, body, *(each["tool"] for each in asking.candidates))
    within = None if body.within is None else times.seconds(body.within)
    return asked.reply(
        snapshots.question(
            asked.core, questions.ask(asked.core, ref, asking, body.key, within, point, request_id=request_id)
        )
    )


@routes("POST /v1/tasks/{task}/questions", AGENT, Question)
def ask(task: str, body: bodies.NewQuestion, asked: Asked, request_id: RequestId = None) -> Response:
    """Ask the actor a question.

    The answer is free text, one of `options`, or a `form`. It authorises nothing.
    """
    return _put(asked, task, body, Asking.clarification(body.text, body.options, body.form), request_id)


@routes("POST /v1/tasks/{task}/escalations", AGENT, Question)
def escalate(task: str, body: bodies.NewEscalation, asked: Asked, request_id: RequestId = None) -> Response:
    """Hand a decision to a role."""
    candidates = [{"tool": each.tool, "args": each.args} for each in body.candidates]
    to = "supervisor" if body.to is None else body.to
    asking = Asking.escalation(body.reason, to, body.category, body.evidence, candidates)
    return _put(asked, task, body, asking, request_id)


@routes("POST /v1/tasks/{task}/checkpoint", AGENT, None, 204)
def checkpoint(task: str, body: bodies.NewCheckpoint, asked: Asked) -> Response:
    """Store a checkpoint.

    Once the task's waits have ended, the server calls its handler named `resume`. The data is not encrypted.
    """
    ref, point = _ref(asked, task, body), Checkpoint.of(body.data, body.resume)
    token_scope.require_checkpoint(asked.core, asked.caller, ref, point)
    resume_handlers.checkpoint(asked.core, ref, point, paused=body.paused)
    return Response(status_code=204)


@routes("POST /v1/tasks/{task}/children", AGENT, TaskState)
def start_child(task: str, body: bodies.NewChild, asked: Asked) -> Response:
    """Get or start a child task.

    It is for the same actor, and is paused and ended together with this one.
    """
    parent, goal = _ref(asked, task, body), clip(body.child_goal, 2000) if body.child_goal else None
    child = replace(parent, id=bounds.name(body.id, "task's id"), goal=goal, parent_id=parent.id)
    return _as_left(asked, takeover.start_child(asked.core, parent, child))


def _end(asked: Context, task: str, body: bodies.InTask, cause: str, reason: str | None) -> Response:
    ref, by = _ref(asked, task, body), asked.name if asked.token.kind == "person" else None
    row = takeover.end(asked.core, ref, cause, reason, by, as_agent=True)
    # Ending a task that has ended is no error, whoever asks.
    read_access.task(asked.core, asked.caller, task)
    return _as_left(asked, row)


@routes("POST /v1/tasks/{task}/cancel", AGENT_OR_PERSON, TaskState)
def cancel_task(task: str, body: bodies.Cancellation, asked: Asked) -> Response:
    """Cancel a task.

    Its pending actions, its questions and its child tasks end too. An agent can only while it has the task.
    """
    return _end(asked, task, body, "cancelled", bounds.statement(body.reason, "reason"))


@routes("POST /v1/tasks/{task}/close", AGENT_OR_PERSON, TaskState)
def close_task(task: str, body: bodies.InTask, asked: Asked) -> Response:
    """Close a task that is complete.

    Anything that still waits is cancelled.
    """
    return _end(asked, task, body, "completed", None)


@routes("GET /v1/tasks", ANYONE, shapes.page(TaskState))
def list_tasks(
    asked: Asked,
    actor: str | None = None,
    agent: str | None = None,
    search: str | None = None,
    ended: Annotated[bool, Query(description="The tasks that have ended, in place of the open ones.")] = False,
    cursor: Cursor = None,
    limit: Limit = paging.USUAL,
) -> Response:
    """List tasks, newest first."""
    filters = listing.Filters(actor=actor, search=search, agent=agent)
    seen, last = visible.tasks(asked.core, asked.caller, filters, ended=ended, after=cursor, size=limit)
    return paging.page(seen, last, lambda each: each.task.id, lambda each: _shown(asked, snapshots.task_state(each)))


@routes("GET /v1/held-tasks", ANYONE, shapes.page(TaskState))
def list_held_tasks(asked: Asked, cursor: Cursor = None, limit: Limit = paging.USUAL) -> Response:
    """List the tasks that a person holds, or that are paused until a person resumes them."""
    held = task_state.held(asked.core, asked.tenant)
    with asked.core.db.read() as session:
        sight = asked.sight(session)
        seen = [each for each in held if sight.task(each.task)]
    return paging.page_of(
        seen, cursor, limit, lambda each: each.task.id, lambda each: _shown(asked, snapshots.task_state(each))
    )


@routes("GET /v1/tasks/{task}", ANYONE, TaskState)
async def get_task(
    task: str,
    asked: Asked,
    actor: Annotated[str | None, Query(description="Lets a task be read before its first step.")] = None,
    wait: Wait = None,
    until: Annotated[str, Query(description="With `wait`: values of `control`, with commas between.")] = "closed",
) -> Response:
    """Read a task, or wait for its control to change."""
    if not (controls := frozenset(until.split(","))) <= states.CONTROL.keys():
        raise SignoffError("invalid_state", f"`until` names some of: {', '.join(states.CONTROL)}.")

    def find() -> TaskRef:
        token_scope.require_sight(asked.core, asked.caller, task)
        return token_scope.task(asked.core, asked.caller, task, actor, starting=actor is not None)

    ref, backend = await LOOPING.store(find), Embedded(asked.core)
    if wait is None:
        return asked.reply(_shown(asked, await backend.state(LOOPING, ref, None, None)))
    async with attending(asked, wait) as io:
        state = await backend.state(io, ref, controls, io.timeout)
        await io.store(token_scope.require_sight, asked.core, asked.caller, task)
        return await io.answer(_shown(asked, state), over=state.control in controls)


@routes("POST /v1/tasks/{task}/take-over", PERSON, TaskState)
def take_over(task: str, body: bodies.Takeover, asked: Asked) -> Response:
    """Take a task from its agent.

    Every approval that has not been used is voided. The answer holds the `lease_id`.
    """
    ttl = times.seconds(body.ttl)
    return _as_left(asked, takeover.take_over(asked.core, _ref(asked, task, body), asked.name, ttl))


@routes("POST /v1/tasks/{task}/renew", PERSON, TaskState)
def renew_lease(task: str, body: bodies.Renewal, asked: Asked) -> Response:
    """Renew a lease."""
    hold, ttl = Hold(asked.name, body.lease_id), times.seconds(body.ttl)
    return _as_left(asked, takeover.renew(asked.core, _ref(asked, task), hold, ttl))


@routes("POST /v1/tasks/{task}/notes", PERSON, None, 204)
def add_note(task: str, body: bodies.Note, asked: Asked) -> Response:
    """Record what the holder did outside Signoff."""
    takeover.note(asked.core, _ref(asked, task), Hold(asked.name, body.lease_id), body.text)
    return Response(status_code=204)


@routes("POST /v1/tasks/{task}/hand-back", PERSON, TaskState)
def hand_back(task: str, body: bodies.HandBack, asked: Asked) -> Response:
    """Give a task back to its agent.

    With no `lease_id`, this resumes a paused task. The answer holds the `brief`.
    """
    by = asked.name if body.lease_id is None else Hold(asked.name, body.lease_id)
    return asked.reply(_shown(asked, run(Embedded(asked.core).hand_back(BLOCKING, _ref(asked, task), by, body.note))))


@routes("POST /v1/tasks/{task}/grants", PERSON, Grant)
def give_grant(task: str, body: bodies.NewGrant, asked: Asked) -> Response:
    """Approve some L2 calls in advance."""
    ref = _ref(asked, task, body)
    return asked.reply(
        snapshots.grant(grants.give(asked.core, ref, asked.name, body.tool, body.when, body.lasting, body.uses))
    )
