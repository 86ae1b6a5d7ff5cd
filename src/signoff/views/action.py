"""An action as callers see it: a snapshot that never changes."""

from __future__ import annotations

import json
from collections.abc import Callable, Coroutine
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from typing import Any

from signoff.model import states, times
from signoff.model.phrase import Phrase
from signoff.model.plan import Plan
from signoff.model.preview import Preview, Target
from signoff.runtime.io import BLOCKING, IO, LOOPING, run
from signoff.views.question import Question, timeout_seconds


@dataclass(frozen=True)
class Vote:
    by: str
    approve: bool
    at: datetime
    plan_hash: str
    #: The roles that the person had when they voted.
    roles: tuple[str, ...]
    channel: str
    reason: str | None = None
    #: For a delegate: those who had handed to them, with their roles.
    stands_for: dict[str, list[str]] = field(default_factory=dict, hash=False)


@dataclass(frozen=True)
class Item:
    """One target of an item-by-item batch."""

    target: Target
    #: succeeded, failed, stale, unknown, executing or not_sent.
    state: str
    idempotency_key: str
    result: Any = None
    detail: str | None = None
    operation_id: str | None = None


@dataclass(frozen=True, kw_only=True)
class Action:
    """One revision of one call. Pending, rejected and unknown are states, not exceptions."""

    id: str
    state: str
    tool: str
    #: Why it is in this state, where there is more to say. Codes are stable.
    code: str | None
    #: For the model: what happened, and what to do next.
    message: str
    tier: str | None = field(repr=False)
    tenant: str = field(repr=False)
    task_id: str = field(repr=False)
    actor: str = field(repr=False)
    key: str | None = field(repr=False)
    note: str | None = field(repr=False)
    summary: str | None = field(repr=False)
    plan_hash: str | None = field(repr=False)
    idempotency_key: str | None = field(repr=False)
    operation_id: str | None = field(repr=False)
    votes: tuple[Vote, ...] = field(repr=False)
    editors: tuple[str, ...] = field(repr=False)
    created_at: datetime = field(repr=False)
    #: The deadline in force: to decide, or once approved, to execute.
    expires_at: datetime | None = field(repr=False)
    ended_at: datetime | None = field(repr=False)
    #: Until when a compensation can be asked for, if the plan sets a limit and has been sent.
    undo_until: datetime | None = field(repr=False)
    #: How this follows `previous_id`: edit, answer, retry, remainder or compensation; or adoption.
    link: str | None = field(repr=False)
    previous_id: str | None = field(repr=False)
    next_id: str | None = field(repr=False)
    url: str | None = field(repr=False)
    #: In words, what stood in for votes: a standing grant, or break-glass.
    waiver: str | None = field(repr=False)
    #: Whether it has waited so long that more people were told.
    escalated: bool = field(repr=False)
    #: The roles that may fill one seat in place of its own role, once it is escalated.
    backups: tuple[str, ...] = field(repr=False)
    #: The actor, if their own yes is enough.
    confirmer: str | None = field(repr=False)
    #: The clarification that it waits on, or approvers' requests for evidence.
    questions: tuple[Question, ...] = field(repr=False)

    _plan: Plan = field(repr=False, compare=False)
    _detail: Phrase | None = field(repr=False)
    _warnings: tuple[Phrase, ...] = field(repr=False)
    #: `waiver`, to be translated.
    _waiver: Phrase | None = field(default=None, repr=False, compare=False)
    #: JSON text.
    _result: str | None = field(repr=False)
    #: For each item that was sent: its state, result, detail and operation id.
    _items: dict[int, tuple[str, Any, str | None, str | None]] = field(repr=False, compare=False)
    #: The tool's own return value, if it ran in this process just now.
    _returned: tuple[object] | None = field(default=None, repr=False, compare=False)
    _wait: Callable[[IO, float | None], Coroutine[Any, Any, Action]] = field(repr=False, compare=False)

    @property
    def done(self) -> bool:
        """Whether it has ended. An unknown outcome has not."""
        return self.state not in states.OPEN

    @property
    def args(self) -> dict[str, Any]:
        """The arguments as they are shown, hashed and executed, with secrets masked."""
        return self._plan.args

    @property
    def preview(self) -> Preview | None:
        return self._plan.preview

    @property
    def reasons(self) -> tuple[str, ...]:
        """Which facts and which rules produced the tier."""
        return tuple(map(str, self._plan.reasons)) if self.plan_hash else ()

    @property
    def warnings(self) -> tuple[str, ...]:
        return tuple(map(str, self._warnings))

    @cached_property
    def result(self) -> Any:
        """What the tool returned, as JSON values. For an item-by-item batch, a list with one for each item."""
        return None if self._result is None else json.loads(self._result)

    @cached_property
    def items(self) -> tuple[Item, ...]:
        """Empty unless the plan goes item by item."""
        if self.preview is None or not self.plan_hash or self._plan.head["batch"] != "items":
            return ()
        found = []
        for index, target in enumerate(self.preview.targets):
            state, *rest = self._items.get(index, ("not_sent",))
            found.append(Item(target, state, f"{self.idempotency_key}-{index}", *rest))
        return tuple(found)

    def wait(self, timeout: times.Duration | None = None) -> Action:
        """Run it once it is approved, and return the newest snapshot, also on timeout.

        It follows edits, and returns early if the outcome becomes unknown. Waiting again from there
        waits for the outcome to be settled. If a framework or a proxy runs the tool, it returns once that can go on.
        """
        return run(self._wait(BLOCKING, timeout_seconds(timeout)))

    async def wait_async(self, timeout: times.Duration | None = None) -> Action:
        return await self._wait(LOOPING, timeout_seconds(timeout))


@dataclass(frozen=True)
class Attempt:
    """One sending, and what came back."""

    item: int
    number: int
    idempotency_key: str
    executor: str
    started_at: datetime
    ended_at: datetime | None
    #: applied, no_effect, stale, error or unknown. None if nothing was ever heard.
    outcome: str | None
    detail: str | None


@dataclass(frozen=True)
class Finding:
    """What a check, a late receipt or a person found."""

    at: datetime
    by: str
    #: applied, not_applied, not_seen, conflict, error, late_receipt, contradiction or no_effect_claimed.
    found: str
    detail: str | None


@dataclass(frozen=True)
class Case:
    """An action in the recovery queue. What was sent is `action.args` and each attempt's key."""

    action: Action
    attempts: tuple[Attempt, ...]
    findings: tuple[Finding, ...]
    _advice: Phrase = field(repr=False)

    @property
    def advice(self) -> str:
        """The recommended next step."""
        return str(self._advice)
