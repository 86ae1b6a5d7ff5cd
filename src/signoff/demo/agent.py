"""A scripted agent that keeps several tasks going, and reacts to what people decide about each.

A script is a generator that yields wherever it waits for a person. It knows only what the gate tells it.
"""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterable
from dataclasses import dataclass
from typing import Any, TypeVar

from signoff.demo.narration import Narrator
from signoff.demo.shop import Shop
from signoff.demo.tools import ACTOR
from signoff.model.errors import SignoffError
from signoff.sdk.gate import Gate
from signoff.views.action import Action
from signoff.views.question import Question

T = TypeVar("T")
Waiting = Generator[None, None, T]

NAME = "shop-assistant"


@dataclass(frozen=True)
class Errand:
    task_id: str
    goal: str
    #: Whom to sign in as, and what to try.
    person: str
    hint: str
    #: It returns whether the goal was met.
    script: Callable[[Job], Waiting[bool]]


class Job:
    """One errand under way."""

    def __init__(self, agent: Agent, errand: Errand) -> None:
        self.gate, self.shop, self.errand = agent.gate, agent.shop, errand
        self.task = agent.gate.task(errand.task_id, ACTOR, goal=errand.goal, agent=NAME)
        self._agent = agent
        self._script = errand.script(self)
        self._seen: set[object] = set()
        self._epoch: int | None = None

    @property
    def tell(self) -> Narrator:
        return self._agent.about(self)

    def _new(self, *fact: object) -> bool:
        known = fact in self._seen
        self._seen.add(fact)
        return not known

    def advance(self) -> bool:
        """Go on until the next wait. False once the task has ended."""
        state = self.task.state()
        changed, self._epoch = self._epoch not in (None, state.epoch), state.epoch
        if state.control == "closed":
            self.tell.step("agent", f"finds that the task is {state.status}, and stops.")
            return False
        if state.control != "agent":
            if changed and state.holder:
                self.tell.step(state.holder, "has taken over the task. The agent stands back.")
            elif changed:
                self.tell.step("agent", "finds the task paused, and waits for a person to resume it.")
            return True
        if changed and state.brief:
            self.tell.brief(state.brief)
        try:
            next(self._script)
        except StopIteration as end:
            self._finish(end.value)
            return False
        except SignoffError as error:
            self.tell.refusal(error)
            self._finish(False)
            return False
        return True

    def _finish(self, met: bool) -> None:
        if met:
            self.task.close()
        else:
            self.task.cancel("The agent could not do what it was asked.")
        self.tell.step("agent", "closes the task." if met else "gives the task up.")

    def call(self, tool: str, args: dict[str, Any], note: str | None = None) -> Action:
        action = self.task.call(tool, args, note=note)
        self.tell.step("agent", f"asks: {action.summary or tool}.", action)
        return action

    def see_through(self, action: Action) -> Waiting[Action]:
        """Follow a call to its end. If it had no effect and nobody rejected it, propose it again."""
        while True:
            action = yield from self.follow(action)
            if action.state not in ("expired", "stale", "cancelled", "failed") or not self._new("again", action.state):
                return action
            action = self.task.retry(action.id)
            self.tell.step("agent", "asks once more, with a new plan.", action)

    def follow(self, action: Action) -> Waiting[Action]:
        """Follow an action through its answers, edits, votes and recovery."""
        while True:
            self._notice(self.gate.action(action.id))
            self._notice(action := action.wait(0))
            if action.done:
                return action
            yield

    def _notice(self, action: Action) -> None:
        if action.link == "edit" and self._new("edit", action.id):
            self.tell.step(action.editors[-1], f"edited it: {action.summary}.", action)
        if action.link == "answer" and self._new("answer", action.id):
            self.tell.step("agent", f"now asks: {action.summary}.", action)
        for question in action.questions:
            self._notice_question(question, action)
        for vote in action.votes:
            if self._new("vote", action.id, vote.by, vote.approve):
                self.tell.step(vote.by, "approves." if vote.approve else "rejects it.")
                if action.state == "awaiting_approval":
                    self.tell.answer(action)
        news = (action.done and action.state != "superseded") or action.state == "needs_recovery"
        if news and self._new("state", action.id, action.state, action.code):
            self.tell.answer(action)

    def _notice_question(self, question: Question, action: Action) -> None:
        if question.kind == "evidence" and not question.done:
            self.tell.step(question.asked_by.removeprefix("person:"), f"wants more evidence: {question.text}")
            reply = f"I am a script, so this is all that I have. {action.note or self.errand.goal}"
            self.task.supply_evidence(question.id, reply)
            self.tell.step("agent", f"replies: {reply}")
        elif question.kind != "evidence" and question.answered_by and self._new("answered", question.id):
            self.tell.step(question.answered_by, f"answers: {question.answer}")

    def hear(self, question: Question) -> Waiting[Question]:
        while True:
            question = question.wait(0)
            for number, passed in enumerate(question.passed):
                if self._new("passed", question.id, number):
                    self.tell.step(str(passed["by"]), f"passes it on to the role {passed['to']}.")
            if question.done:
                self.tell.step("agent", f"is told: {question.message}")
                return question
            yield


class Agent:
    def __init__(self, gate: Gate, shop: Shop, narrator: Narrator, errands: Iterable[Errand]) -> None:
        self.gate, self.shop, self._narrator = gate, shop, narrator
        self._last: Job | None = None
        #: Those that have not ended.
        self.jobs = [Job(self, errand) for errand in errands]
        with narrator.silenced():
            self.step()
        self._last = None

    def about(self, job: Job) -> Narrator:
        """The narrator, once it has said which task it speaks of."""
        if job is not self._last:
            self._last = job
            self._narrator.heading(f"{job.errand.task_id}  {job.errand.goal}")
        return self._narrator

    def step(self) -> None:
        """Look at every task once, and do what has become possible."""
        self.jobs = [job for job in self.jobs if job.advance()]
