"""A question as callers see it: a snapshot that never changes."""

from __future__ import annotations

from collections.abc import Callable, Coroutine
from dataclasses import dataclass, field
from typing import Annotated, Any

from pydantic import ValidationInfo, model_validator

from signoff.model import states, times
from signoff.runtime.io import BLOCKING, IO, LOOPING, run
from signoff.views.base import Instant, Local, Message, View, one_of, short_repr


def timeout_seconds(timeout: times.Duration | None) -> float | None:
    return None if timeout is None else times.seconds(timeout, zero=True)


@dataclass(frozen=True)
class Step(View):
    """An action, as an escalation or a brief lists it."""

    action_id: str
    tool: str
    summary: str | None
    state: str
    key: str | None
    #: For a tool with no preview: its telling arguments in one line, with secrets masked.
    arguments: str | None = None
    #: The start of what the tool returned.
    result: str | None = None
    #: As on the action. A partial batch that has been dealt with is `completed`, `accepted` or `compensated`.
    code: str | None = None


@dataclass(frozen=True, kw_only=True)
class Question(View):
    """A clarification (to the actor), an escalation (to a role), or an approver's request for evidence."""

    id: str
    #: clarification, escalation or evidence.
    kind: str
    state: Annotated[str, one_of(states.QUESTION)]
    text: str
    answer: Any
    message: Message
    #: While open, `nobody_has_role`. Once answered: `adopted`, `taken_over` or `by_agent`.
    code: str | None
    tenant: str
    task_id: str
    actor: str
    asked_by: str
    answered_by: str | None
    #: The action that it is about, if any.
    action_id: str | None
    options: tuple[str, ...]
    #: The JSON Schema of the answer, for a typed form.
    form: dict[str, Any] | None
    #: The fields of `answer` that the person left out, and that hold the form's default.
    defaulted: tuple[str, ...] = ()
    #: The role that an escalation is with now.
    to: str | None
    category: str | None
    evidence: Any
    #: Calls that a person could adopt, each `{"tool": ..., "args": ...}`, with secrets masked.
    candidates: tuple[dict[str, Any], ...]
    #: What the task had done when it escalated.
    steps: tuple[Step, ...]
    #: Each time that it was passed on: `{"by": ..., "to": ..., "note": ...}`.
    passed: tuple[dict[str, str | None], ...]
    adopted_id: str | None
    created_at: Instant
    expires_at: Instant
    ended_at: Instant | None
    url: str | None
    _waiter: Local[Callable[[IO, Question, float | None], Coroutine[Any, Any, Question]]] = field(compare=False)

    def __repr__(self) -> str:
        return short_repr(self, "id", "kind", "state", "text", "answer")

    @model_validator(mode="before")
    @classmethod
    def _from_json(cls, data: dict[str, Any], info: ValidationInfo) -> dict[str, Any]:
        return data | {"_waiter": info.context and info.context.wait_question}

    @property
    def done(self) -> bool:
        return self.state != "open"

    def wait(self, timeout: times.Duration | None = None) -> Question:
        """Return the newest snapshot once it is no longer open, or on timeout."""
        return run(self._wait(BLOCKING, timeout_seconds(timeout)))

    async def wait_async(self, timeout: times.Duration | None = None) -> Question:
        return await self._wait(LOOPING, timeout_seconds(timeout))

    async def _wait(self, io: IO, timeout: float | None) -> Question:
        return await self._waiter(io, self, timeout)
