"""A person takes a task, holds it under a lease, and gives it back or ends it."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from signoff.engine.outcomes import deadlines
from signoff.engine.transaction.change import SYSTEM, Change, person
from signoff.engine.transaction.context import Core
from signoff.engine.transaction.roles_now import Standing
from signoff.model import asking, bounds, states, times
from signoff.model.calls import Hold, TaskRef
from signoff.model.errors import SignoffError
from signoff.model.names import same
from signoff.model.phrase import Phrase, say
from signoff.model.records import ActionRow, TaskRow
from signoff.operations.declaration import serves
from signoff.operations.steps import Backend
from signoff.policy.rules import Policy
from signoff.runtime.ids import new_id
from signoff.store import queries as q
from signoff.store.session import Session
from signoff.views.caller import Caller

#: How many generations of child tasks there may be.
DEPTH = 16


@contextmanager
def changing(core: Core, ref: TaskRef) -> Iterator[Change]:
    with core.changing_task(ref) as change:
        task = change.task
        # Nobody else could take the task from a disabled holder, however long the lease.
        if task.holder and (change.now >= (task.lease_until or 0) or _is_disabled(change, task.holder)):
            why = say("The takeover by {holder} lapsed.", holder=task.holder)
            _interrupt(change, "paused", SYSTEM, "lease_lapsed", "lease_lost", why, lapsed=task.holder)
        change.finish_draining()
        yield change


def _is_disabled(change: Change, name: str) -> bool:
    return name in Standing.of(change.session, change.task.tenant, name).disabled


def catch_up(core: Core, ref: TaskRef) -> None:
    with changing(core, ref):
        pass


def _interrupt(change: Change, state: str, who: str, cause: str | None, code: str, why: Phrase, **payload: Any) -> None:
    """Change who controls the task, and cancel what was waiting under the old epoch, here and in its child tasks."""
    change.control(state, who, cause, **payload)
    void(change, who, code, why)
    for child in children(change):
        if state == "closed" and child.task.control != "closed":
            _interrupt(child, "closed", who, cause, code, why, **payload)
        elif state != "closed" and child.task.control == "agent":
            _start_brief(child)
            _interrupt(child, "paused", who, "parent", code, why)


def _start_brief(change: Change) -> None:
    """The next brief tells what happens from here on, or from the start of a pause that has not ended."""
    task = change.task
    change.session.update(task, taken_at_seq=task.taken_at_seq or task.chain_length + 1, brief=None)


def void(change: Change, who: str, code: str, why: Phrase) -> None:
    """A person's own request, such as a compensation, is cancelled only by a takeover or by the task's end."""
    for action in change.open_actions():
        if action.origin == "person" and code in ("lease_lost", "task_paused"):
            continue
        if action.state in states.UNSENT:
            deadlines.apply(change, action)
        if action.state in states.UNSENT and not _only_asks(change, action):
            change.move(action, "cancelled", who, code, why)
    # A pause leaves questions open: their answers are what the agent needs when it goes on.
    if change.task.control == "closed":
        for question in change.open_questions():
            change.end_question(question, "cancelled", who, code)


def _only_asks(change: Change, action: ActionRow) -> bool:
    """A call of `ask_person` or `escalate` lasts as a question does: until it has its answer, or the task ends."""
    if action.tool not in asking.TOOLS or action.effect_key or change.task.control == "closed":
        return False
    return action.state != "needs_input" or any(each.id == action.question_id for each in change.open_questions())


def children(change: Change) -> Iterator[Change]:
    """Lock each child. Locks are always taken from parent to child, so that two cascades cannot deadlock."""
    task = change.task
    for child_id in change.session.all(q.CHILDREN, tenant=task.tenant, task_id=task.id):
        if child := change.session.lock(TaskRow, task.tenant, child_id):
            yield Change(change.session, child)


def _lock_descendants(change: Change) -> None:
    for child in children(change):
        _lock_descendants(child)


def start_child(core: Core, parent: TaskRef, child: TaskRef) -> TaskRow:
    """Stored at once and under the parent's lock, so that no cancellation or takeover can miss it."""
    with changing(core, parent) as change:
        session = change.session
        if (row := session.get(TaskRow, child.tenant, child.id)) is None:
            if change.task.control != "agent":
                why = "The agent does not have this task, so it cannot add to it."
                raise change.refuse("agent", None, "not_with_agent", why)
            _check_depth(change)
            row = session.lock_or_insert(child.row(change.now))
            change.event("task.child_started", "agent", child=child.id)
        if row.parent_id != parent.id:
            raise SignoffError("task_exists", f"There is a task {child.id} already, and it is no child of {parent.id}.")
        return row


def _check_depth(change: Change) -> None:
    ancestor: TaskRow | None = change.task
    for _ in range(DEPTH):
        if ancestor is None or ancestor.parent_id is None:
            return
        ancestor = change.session.get(TaskRow, ancestor.tenant, ancestor.parent_id)
    raise SignoffError("too_large", f"Child tasks may be nested {DEPTH} deep.")


def may_control(session: Session, task: TaskRow, by: str) -> bool:
    """The actor, an operator, the holder, or someone to whom the task has been escalated."""
    standing = Standing.of(session, task.tenant, by)
    if standing.is_actor(by, task.actor) or standing.is_actor(by, task.holder or ""):
        return True
    return not standing.roles(by).isdisjoint({"operator", *_escalated_to(session, task, by)})


def _require_standing(change: Change, by: str, doing: Phrase) -> None:
    task = change.task
    if not may_control(change.session, task, by):
        message = say(
            "Only {actor}, an operator or someone to whom it is escalated may {doing} this task; not {by}.",
            actor=task.actor,
            doing=doing,
            by=by,
        )
        raise change.refuse(person(by), None, "not_eligible", message)
    if task.control == "closed":
        raise change.refuse(person(by), None, "task_closed", say("The task has ended."))


def _escalated_to(session: Session, task: TaskRow, by: str) -> list[str | None]:
    """A takeover ends the escalation that allowed it. If the lease lapses, the same person may go on."""
    waiting = session.all(q.OPEN_QUESTIONS_IN_TASK, tenant=task.tenant, task_id=task.id)
    roles = [question.to_role for question in waiting if question.expires_at > session.now()]
    if task.cause == "lease_lapsed":
        asked = session.all(q.QUESTIONS_IN_TASK, tenant=task.tenant, task_id=task.id)
        roles += [
            question.to_role for question in asked if question.code == "taken_over" and same(question.answered_by, by)
        ]
    return roles


def _held_by_another(change: Change, by: str) -> None:
    task = change.task
    if task.holder and not same(task.holder, by):
        until = times.moment(task.lease_until or 0)
        why = say("{holder} holds this task until {time}.", holder=task.holder, time=until)
        raise change.refuse(person(by), None, "already_held", why)


@serves(Backend.take_over)
def take_over(core: Core, caller: Caller, task: TaskRef, ttl: times.Duration) -> TaskRow:
    """This takes the same lock as consuming an approval, so an agent's write is either in flight or never sent."""
    by, seconds = caller.name, times.seconds(ttl)
    with changing(core, task) as change:
        standing = Standing.of(change.session, task.tenant, by)
        by = standing.spelled(by)
        row, who = change.task, person(by)
        _require_standing(change, by, say("take over"))
        _held_by_another(change, by)
        if same(row.holder, by):
            return _renew(change, seconds)
        _start_brief(change)
        change.session.update(row, holder=by, lease_id=new_id("lse"), lease_until=change.now + seconds)
        said = f"{by} took over the task."
        roles = standing.roles(by)
        for question in change.open_questions():
            if question.kind == "escalation" and (question.to_role in roles or "operator" in roles):
                change.session.update(question, answer=json.dumps(said), answered_by=by)
                change.end_question(question, "answered", who, "taken_over")
        _lock_descendants(change)  # Or a child could start a call after the count.
        in_flight = change.in_flight()
        state, why = "draining" if in_flight else "human", say("{by} took over the task.", by=by)
        _interrupt(change, state, who, None, "human_in_control", why, until=row.lease_until, in_flight=in_flight)
        return row


@contextmanager
def holding(core: Core, ref: TaskRef, hold: Hold) -> Iterator[Change]:
    with changing(core, ref) as change:
        if not same(change.task.holder, hold.by) or change.task.lease_id != hold.lease_id:
            message = say(
                "{by} does not hold this task: the lease has lapsed or ended. Take it over again.", by=hold.by
            )
            raise change.refuse(person(hold.by), None, "lease_lost", message)
        yield change


@serves(Backend.renew_lease)
def renew(core: Core, caller: Caller, task: TaskRef, lease_id: str, ttl: times.Duration) -> TaskRow:
    with holding(core, task, Hold(caller.name, lease_id)) as change:
        return _renew(change, times.seconds(ttl))


def _renew(change: Change, ttl: float) -> TaskRow:
    change.session.update(change.task, lease_until=change.now + ttl)
    change.event("control.renewed", person(change.task.holder or ""), until=change.task.lease_until)
    return change.task


@serves(Backend.add_note)
def note(core: Core, caller: Caller, task: TaskRef, lease_id: str, text: str) -> None:
    text = bounds.statement(text, "note")
    with holding(core, task, Hold(caller.name, lease_id)) as change:
        change.event("note", person(caller.name), text=text)


def may_give_back(change: Change, by: str) -> None:
    _require_standing(change, by, say("resume"))
    _held_by_another(change, by)
    task = change.task
    if task.control == "draining":
        message = say("A call of the agent's is still in flight. Wait for its outcome, so that the brief can tell it.")
        raise change.refuse(person(by), None, "draining", message)
    for action in change.open_actions() if task.control != "agent" else ():
        if action.state == "executing" and action.origin != "agent" and action.effect_key:
            deadlines.apply(change, action)  # Its executor may be lost.
            if action.state == "executing":
                message = say(
                    "A call by {by} is still running. Wait for its outcome, so that the brief can tell it.",
                    by=action.actor,
                )
                raise change.refuse(person(by), None, "draining", message)
    if task.control == "paused" and waits_for_parent(change):
        why = say("It waits for its parent. Resume {task}.", task=task.parent_id)
        raise change.refuse(person(by), None, "not_with_agent", why)


def waits_for_parent(change: Change) -> bool:
    """The parent needs no lock: whoever changes its control locks this child next, and so waits for us."""
    task = change.task
    parent = change.session.get(TaskRow, task.tenant, task.parent_id) if task.parent_id else None
    return parent is not None and parent.control != "agent"


def end(core: Core, caller: Caller, ref: TaskRef, cause: str, reason: str | None) -> TaskRow:
    """Close or cancel. What is in flight still has its outcome recorded, and is still recovered."""
    by = caller.name if caller.kind == "person" else None
    with changing(core, ref) as change:
        if change.task.control == "closed":
            return change.task
        if by is not None:
            _require_standing(change, by, say("end"))
        elif not caller.trusted and change.task.control != "agent":
            message = "The agent does not have this task, so it cannot end it."
            raise change.refuse("agent", None, "not_with_agent", message)
        code = "task_cancelled" if cause == "cancelled" else "task_closed"
        why = say("The task was cancelled: {reason}", reason=reason) if reason else say("The task has ended.")
        _interrupt(change, "closed", person(by) if by else "agent", cause, code, why, reason=reason)
        return change.task


def pause(change: Change, cause: str, why: Phrase) -> None:
    if change.task.control == "agent":
        _start_brief(change)
        _interrupt(change, "paused", SYSTEM, cause, "task_paused", why, detail=why)


def count_rejection(change: Change, policy: Policy) -> None:
    change.session.update(change.task, rejections=(count := change.task.rejections + 1))
    if count >= policy.pause_after_rejections:
        pause(change, "rejections", say("The task was paused after {count} rejections in a row.", count=count))
