"""The one write path. A state, its audit event and its notice go into the same commit, or none does."""

import json
import os
from typing import Any

from signoff.model import bounds, events, states
from signoff.model.errors import SignoffError
from signoff.model.phrase import Phrase
from signoff.model.records import ActionRow, Effect, Event, QuestionRow, TaskRow
from signoff.store import notices
from signoff.store import queries as q
from signoff.store.session import Session
from signoff.store.wakeups import topic

SYSTEM = "signoff"
#: After these, someone may have to hear of what already waits.
_NEW_AUDIENCE = ("person.", "channel.")
_PAYLOAD = json.JSONEncoder(default=str, check_circular=False)


def person(name: str) -> str:
    return f"person:{name}"


def author(by: str | None) -> str:
    """For a change that code may make in nobody's name."""
    return person(bounds.name(by, "person's id")) if by else SYSTEM


def awaits_collection(step: ActionRow | QuestionRow) -> bool:
    """A call or question with no key is found again by its content, until its outcome has been returned once."""
    return step.call_key is None and step.live_key is not None and step.state not in (*states.OPEN, "open")


def proposer(action: ActionRow) -> str:
    if action.origin != "agent":
        return person(action.actor)
    return f"agent:{action.agent}" if action.agent else "agent"


def in_flight_below(session: Session, task: TaskRow) -> list[ActionRow]:
    """What the agent is sending in this task's children, and in theirs."""
    found, parents = [], [task.id]
    while parents:
        for child_id in session.all(q.CHILDREN, tenant=task.tenant, task_id=parents.pop()):
            parents.append(child_id)
            found += session.all(q.OPEN_IN_TASK, tenant=task.tenant, task_id=child_id)
    return [action for action in found if is_in_flight(action) and action.origin == "agent"]


def is_in_flight(action: ActionRow) -> bool:
    """A sequence is `executing` between its steps too."""
    return action.state == "executing" and not action.is_sequence


def _is_first_answer(action: ActionRow, old: str) -> bool:
    """Whether the caller gets this state as the answer to its call, so that nobody can be waiting for it."""
    return old == "planning" and action.link is None


def _needs_notice(action: ActionRow, old: str) -> bool:
    """Whether people are told of the move that the action has just made."""
    if action.rides_along and not (action.state in states.IN_DOUBT or old in states.IN_DOUBT):
        return False
    if action.is_sequence and action.state == "outcome_unknown":  # Its step's notice tells that.
        return False
    if action.state == "approved":
        return old == "awaiting_approval" or action.link is not None
    if (action.state == "denied" or action.code == "earlier_step") and _is_first_answer(action, old):
        return False
    return action.tier != "L0" and action.state not in ("planning", "executing", "needs_input")


class Refused(SignoffError):
    """Made by `Change.refuse`. Unlike any other error, it lets the transaction commit."""


class Change:
    """A transaction that holds one task's lock."""

    def __init__(self, session: Session, task: TaskRow) -> None:
        self.session = session
        self.task = task

    @property
    def now(self) -> float:
        return self.session.now()

    def event(
        self, kind: str, who: str, action: ActionRow | None = None, /, *, notice: bool = False, **payload: Any
    ) -> None:
        """Append to the task's chain. With `notice`, the event also waits in the outbox."""
        session, task = self.session, self.task
        now, salt = session.now(), os.urandom(16).hex()
        text = _PAYLOAD.encode({name: value for name, value in payload.items() if value is not None})
        action_id, plan_hash = (action.id, action.plan_hash) if action else (None, None)
        event = Event(
            task.tenant, task.id, task.chain_length + 1, now, kind, events.layer(kind), who, action_id, plan_hash,
            salt, text, events.commitment(salt, text), link="", notice_at=now if notice else None,
        )  # fmt: skip
        event.link = events.link(task.chain_head, event)
        session.insert(event)
        session.events.append(event)
        session.update(task, chain_head=event.link, chain_length=event.seq)
        if kind.startswith(_NEW_AUDIENCE):
            session.run(notices.CATCH_UP, of=task.tenant, now=now)

    def wake(self) -> None:
        self.session.topics.add(topic(self.task.tenant, self.task.id))

    def refuse(self, who: str, action: ActionRow | None, code: str, message: str | Phrase) -> Refused:
        """Record a refusal. Raise the result before changing anything on their behalf."""
        self.event("refused", who, action, code=code, message=str(message))
        return Refused(code, message)

    def move(
        self,
        action: ActionRow,
        state: str,
        who: str = SYSTEM,
        code: str | None = None,
        detail: Phrase | None = None,
        /,
        **payload: Any,
    ) -> None:
        """Change an action's state, with its deadlines, its count in limits, its effect lock and its event."""
        old = action.state
        is_read = action.effect_key is None and action.consumed_at is not None
        states.check(states.READ if is_read and old == "planning" else states.ACTION, old, state)
        self.session.update(
            action,
            state=state,
            code=code,
            detail=detail.dumps() if detail else None,
            ended_at=None if state in states.OPEN else self.now,
            due_at=action.expires_at if state in states.UNSENT else None,
        )
        # A read that failed still counts against a limit, or a loop of failing reads would escape it.
        if action.is_sequence or (state in states.NO_EFFECT and not (is_read and state == "failed")):
            self.session.update(action, counted_at=None)
        elif action.consumed_at is not None and not (is_read and old == "failed"):  # It may be in the totals already.
            self.session.update(action, counted_at=action.consumed_at)
        # A revision keeps its key: a replay must not bring back the call that it replaced.
        if state == "denied" and code in states.PASSING and action.previous_id is None:
            self.release_key(action)
        attention = state if state in ("needs_recovery", "partial") else None
        if action.attention != attention and action.attention in (None, "needs_recovery"):
            self.session.update(action, attention=attention)
        self._settle_effect(action, old)
        self.event(
            f"action.{state}", who, action, notice=_needs_notice(action, old), code=code, detail=detail, **payload
        )
        if state not in ("planning", "executing") and not _is_first_answer(action, old):
            self.wake()
        self._follow_up(action, old)

    def release_key(self, step: ActionRow | QuestionRow) -> None:
        """From now on, the same call or question is a new one."""
        self.session.update(step, live_key=None)

    def hand_over(self, step: ActionRow | QuestionRow) -> None:
        """Whoever asked is about to get this step as it stands."""
        if awaits_collection(step):
            self.release_key(step)

    def _follow_up(self, action: ActionRow, old: str) -> None:
        task = self.task
        if action.question_id and old in ("needs_input", "awaiting_approval"):
            about = {"tenant": task.tenant, "task_id": task.id, "action_id": action.id}
            for question in self.session.all(q.QUESTIONS_ON_ACTION, **about):
                if question.state == "open":
                    self.end_question(question, "expired" if action.state == "expired" else "cancelled", SYSTEM)
        if old == "executing":
            self.finish_draining()
        if action.followed and action.ended_at is not None and old in states.OPEN:
            # Settled just before the commit, so that a caller who is changing several actions holds no stale row.
            self.session.ended.append((task, action.id))
        if action.sequence_id or (action.is_sequence and action.ended_at is not None):
            self._note_sequence(action)
        if action.ended_at is not None and not (action.rides_along and action.link is None):
            at_once = old in ("planning", "approved", "executing") and not action.terms.seats and not action.link
            self.nudge(wait_ended=not at_once)

    def _note_sequence(self, action: ActionRow) -> None:
        noted, sequence_id = self.session.sequences, action.sequence_id or action.id
        stops = action.ended_at is not None and action.state not in ("succeeded", "superseded")
        noted[sequence_id] = self.task, stops or (sequence_id in noted and noted[sequence_id][1])

    def open_actions(self) -> list[ActionRow]:
        return self.session.all(q.OPEN_IN_TASK, tenant=self.task.tenant, task_id=self.task.id)

    def open_questions(self) -> list[QuestionRow]:
        return self.session.all(q.OPEN_QUESTIONS_IN_TASK, tenant=self.task.tenant, task_id=self.task.id)

    def in_flight(self) -> list[str]:
        own = [action for action in self.open_actions() if is_in_flight(action)]
        return [action.id for action in own + in_flight_below(self.session, self.task)]

    def finish_draining(self) -> None:
        """A child's call ends without its parent's lock, so whoever next acts on the parent does this too."""
        if self.task.control == "draining" and not self.in_flight():
            self.control("human", SYSTEM)

    def end_question(
        self, question: QuestionRow, state: str, who: str, code: str | None = None, **payload: Any
    ) -> None:
        states.check(states.QUESTION, question.state, state)
        self.session.update(question, state=state, code=code, ended_at=self.now)
        self.event(f"question.{state}", who, notice=True, question=question.id, code=code, **payload)
        self.wake()
        self.nudge(wait_ended=True)

    def control(self, state: str, who: str, cause: str | None = None, **payload: Any) -> None:
        """Change who controls the task. The new epoch invalidates every plan made under the old one."""
        task = self.task
        states.check(states.CONTROL, task.control, state)
        self.session.update(task, control=state, epoch=task.epoch + 1, cause=cause)
        if state not in ("draining", "human"):
            self.session.update(task, holder=None, lease_id=None, lease_until=None)
        if state == "closed":
            self.session.update(task, resume=None, resume_at=None, resumer=None)
        told = state == "agent" or (state == "paused" and cause != "parent")
        self.event(f"control.{state}", who, notice=told, epoch=task.epoch, holder=task.holder, cause=cause, **payload)
        self.wake()
        if state == "agent":
            self.session.update(task, rejections=0, resume_failures=0)
            self.nudge(wait_ended=True)

    def nudge(self, *, wait_ended: bool) -> None:
        """Have a worker look whether the task's resume handler can run."""
        task = self.task
        if task.resume is None:
            return
        self.session.update(task, woken=bool(task.woken) or wait_ended)
        if task.woken and task.resumer is None and (wait_ended or task.resume_at is None):
            self.session.update(task, resume_at=self.now)

    def _settle_effect(self, action: ActionRow, old: str) -> None:
        if action.effect_key is None:
            return
        may_have_changed = action.state in ("succeeded", "partial", "errored")
        releases = old in states.HOLDS_EFFECT and action.state not in states.HOLDS_EFFECT
        if may_have_changed:
            marking = q.MARK_APPLIED_AND_RELEASE if releases else q.MARK_APPLIED
            self.session.run(marking, effect=action.effect_key, action=action.id)
        elif releases:
            self.release_effect(action)

    def release_effect(self, action: ActionRow) -> None:
        self.session.run(q.RELEASE_EFFECT, effect=action.effect_key, action=action.id)

    def lock_effect(self, action: ActionRow) -> Effect:
        assert action.effect_key
        return self.session.lock_or_insert(Effect(action.effect_key))
