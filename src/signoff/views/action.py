"""An action as callers see it: a snapshot that never changes."""

# mypy: disable-error-code="prop-decorator"

from __future__ import annotations

import json
from collections.abc import Callable, Coroutine
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import Field, PlainSerializer, ValidationInfo, computed_field, model_validator

from signoff.model import states, times
from signoff.model.errors import SignoffError
from signoff.model.facts import target_json
from signoff.model.origins import Origin
from signoff.model.phrase import Phrase
from signoff.model.plan import Plan
from signoff.model.preview import Preview, Target
from signoff.model.quorum import TIERS
from signoff.model.short_text import clip
from signoff.runtime.io import BLOCKING, IO, LOOPING, run
from signoff.views.base import Instant, Local, Message, View, one_of, short_repr
from signoff.views.question import Question, timeout_seconds


@dataclass(frozen=True)
class Vote(View):
    by: str
    approve: bool
    at: Instant
    plan_hash: str
    #: The roles that the person had when they voted.
    roles: tuple[str, ...]
    channel: str
    reason: str | None = None
    #: For a delegate: those who had handed to them, with their roles.
    stands_for: dict[str, list[str]] = field(default_factory=dict, hash=False)


@dataclass(frozen=True)
class Item(View):
    """One target of an item-by-item batch."""

    target: Annotated[Target, PlainSerializer(target_json)]
    #: succeeded, failed, stale, unknown, executing or not_sent.
    state: str
    idempotency_key: str
    result: Any = None
    detail: str | None = None
    operation_id: str | None = None


@dataclass(frozen=True)
class Dropped(View):
    """A target or a step that a person has dropped from a request. It never runs."""

    target: Annotated[Target, PlainSerializer(target_json)]
    by: str
    at: Instant
    #: Its first 200 characters. The plan has all of it.
    reason: str | None


@dataclass(frozen=True)
class Earlier(View):
    """An action that another comes after, as it stands now."""

    id: str
    tool: str
    state: str
    code: str | None
    summary: str | None
    #: The start of its arguments, if no preview wrote the summary.
    arguments: str | None
    _detail: Local[Phrase | None] = field(repr=False)

    @computed_field(alias="phrases", title="Phrases")
    @property
    def _phrases(self) -> dict[str, Any]:
        """Sentences as templates and values, so that a client can translate them."""
        return {"detail": self._detail and self._detail.to_json()}

    @model_validator(mode="before")
    @classmethod
    def _from_json(cls, data: dict[str, Any]) -> dict[str, Any]:
        return data | {"_detail": (detail := data["phrases"]["detail"]) and Phrase.from_json(detail)}


@dataclass(frozen=True, kw_only=True)
class Action(View):
    """One revision of one call. Pending, rejected and unknown are states, not exceptions."""

    id: str
    state: Annotated[str, one_of(states.ACTION)]
    tool: str
    code: Annotated[
        str | None, Field(description="Why it is in this state, if there is more to say. Codes are stable.")
    ]
    message: Message
    tier: Annotated[str, one_of(TIERS)] | None
    tenant: str
    task_id: str
    actor: str
    #: The agent that proposed it, if it has a name.
    agent: str | None
    key: str | None
    note: str | None
    summary: str | None
    plan_hash: str | None
    idempotency_key: str | None
    operation_id: str | None
    votes: tuple[Vote, ...]
    editors: tuple[str, ...]
    created_at: Instant
    expires_at: Annotated[Instant | None, Field(description="The deadline to decide, or once approved, to execute.")]
    ended_at: Instant | None
    #: Until when a compensation can be asked for, if the plan sets a limit and has been sent.
    undo_until: Instant | None
    #: How this follows `previous_id`: edit, answer, order, retry, remainder or compensation; or adoption.
    link: str | None
    previous_id: str | None
    next_id: str | None
    after: Annotated[str | None, Field(description="The action that must succeed first.")]
    steps: Annotated[list[Action], Field(description="A sequence's steps, each at its newest revision.")] = field(
        hash=False
    )
    #: For a step: its sequence, and its number there, from 1.
    sequence_id: str | None
    step: int | None
    earlier: Annotated[
        tuple[Earlier, ...], Field(description="What it comes after: that action, or each earlier write of its turn.")
    ]
    url: Annotated[str | None, Field(description="Its page in the inbox.")]
    #: In words, what stood in for votes: a standing grant, or break-glass.
    waiver: str | None
    #: Whether it has waited so long that more people were told.
    escalated: bool
    #: The roles that may fill one seat in place of its own role, once it is escalated.
    backups: tuple[str, ...]
    #: The actor, if they are asked now: their yes is enough, or staff are asked after it.
    confirmer: str | None
    for_customer: Annotated[
        bool, Field(description="Whether its actor is an app's user, who cannot open `url` and is told no staff names.")
    ]
    #: The clarification that it waits on, or approvers' requests for evidence.
    questions: tuple[Question, ...]

    _plan: Local[Plan] = field(compare=False)
    _detail: Local[Phrase | None]
    _warnings: Local[tuple[Phrase, ...]]
    #: `waiver`, to be translated.
    _waiver: Local[Phrase | None] = field(compare=False)
    #: JSON text.
    _result: Local[str | None]
    #: For each item that was sent: its state, result, detail and operation id.
    _items: Local[dict[int, tuple[str, Any, str | None, str | None]]] = field(compare=False)
    #: The tool's own return value, if it ran in this process just now.
    _returned: Local[tuple[object] | None] = field(default=None, compare=False)
    _waiter: Local[Callable[[IO, Action, float | None], Coroutine[Any, Any, Action]]] = field(compare=False)

    def __repr__(self) -> str:
        return short_repr(self, "id", "state", "tool", "code", "message")

    @classmethod
    def _lazy(cls, other_fields: Callable[[], dict[str, Any]], **known: Any) -> Action:
        """An action that calls `other_fields` when a field that is not in `known` is first read."""
        action = object.__new__(cls)
        vars(action).update(known, _other_fields=other_fields)
        return action

    if not TYPE_CHECKING:  # A type checker would then accept any attribute.

        def __getattr__(self, name: str) -> Any:
            if name in self.__dataclass_fields__:
                vars(self).update(self._other_fields())
            return object.__getattribute__(self, name)

    @computed_field
    @property
    def done(self) -> bool:
        """Whether it has ended. An unknown outcome has not."""
        return self.state not in states.OPEN

    @computed_field
    @property
    def args(self) -> dict[str, Any]:
        """The arguments as they are shown, hashed and executed, with secrets masked. Integers may exceed 53 bits."""
        return self._plan.args

    @property
    def preview(self) -> Preview | None:
        return self._plan.preview

    @computed_field
    @property
    def reasons(self) -> tuple[str, ...]:
        """Which facts and which rules produced the tier."""
        return tuple(map(str, self._plan.reasons)) if self.plan_hash else ()

    @computed_field
    @property
    def origins(self) -> dict[str, Origin]:
        """For each address, host, and account or phone number of a write: where the task met it."""
        return {value: source.origin for value, source in self._plan.sources.items()}

    @computed_field
    @property
    def warnings(self) -> tuple[str, ...]:
        return tuple(map(str, self._warnings))

    @computed_field
    @cached_property
    def result(self) -> Any:
        """What the tool returned, as JSON values. For an item-by-item batch, a list with one for each item."""
        return None if self._result is None else json.loads(self._result)

    @computed_field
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

    @computed_field
    @cached_property
    def dropped(self) -> tuple[Dropped, ...]:
        """What people have dropped from this call."""
        found = []
        for each in self._plan.dropped:
            at, reason = times.moment(times.from_iso(each.at)), each.reason and clip(each.reason, 200)
            found += [Dropped(Target(**target), each.by, at, reason) for target in each.targets]
        return tuple(found)

    @property
    def _is_changed(self) -> bool:
        """Whether it differs from what the model asked for, so that the tool's own answer would mislead it."""
        return bool(self.editors or self._plan.dropped) or any(step._is_changed for step in self.steps)

    def wait(self, timeout: times.Duration | None = None) -> Action:
        """Run it once it is approved, and return the newest snapshot, also on timeout.

        It follows edits, and returns early if the outcome becomes unknown. Waiting again from there
        waits for the outcome to be settled. If a framework or a proxy runs the tool, it returns once that can go on.
        """
        return run(self._wait(BLOCKING, timeout_seconds(timeout)))

    async def wait_async(self, timeout: times.Duration | None = None) -> Action:
        return await self._wait(LOOPING, timeout_seconds(timeout))

    async def _wait(self, io: IO, timeout: float | None) -> Action:
        return await self._waiter(io, self, timeout)

    # The members that only the JSON form has, and the way back from them.

    @computed_field(alias="preview", title="Preview")
    @property
    def _preview_json(self) -> dict[str, Any] | None:
        """What the tool's own code says that the call would do. Only those who decide get its `evidence`."""
        facts, head = self._plan.facts, self._plan.head
        return facts and {**facts, "evidence": head["evidence"], "read_at": head["read_at"]}

    @computed_field(alias="seats", title="Seats")
    @property
    def _seats(self) -> tuple[str, ...]:
        """The roles of the people who must approve. `actor` is the person for whom the agent works."""
        return self._plan.terms.seats if self.plan_hash else ()

    @computed_field(alias="plan", title="Plan")
    @property
    def _plan_text(self) -> str:
        """The canonical text whose SHA-256 is `plan_hash`, unless `head.withheld` says that it lacks its evidence."""
        return self._plan.text

    @computed_field(alias="phrases", title="Phrases")
    @property
    def _phrases(self) -> dict[str, Any]:
        """Sentences as templates and values, so that a client can translate them."""
        return {
            "detail": self._detail and self._detail.to_json(),
            "waiver": self._waiver and self._waiver.to_json(),
            "warnings": [each.to_json() for each in self._warnings],
        }

    @model_validator(mode="before")
    @classmethod
    def _from_json(cls, data: dict[str, Any], info: ValidationInfo) -> dict[str, Any]:
        """The arguments and preview are read from the text that has the plan's hash, unless evidence was withheld."""
        plan, phrases = Plan(data["plan"]), data["phrases"]
        whole = not plan.head.get("withheld") and (plan.facts or not plan.head.get("erased"))
        if data["plan_hash"] not in (None, plan.hash) and whole:
            raise SignoffError("plan_tampered", f"The plan of {data['id']} does not have the hash that came with it.")
        items = ((each["state"], each["result"], each["detail"], each["operation_id"]) for each in data["items"])
        return data | {
            "_plan": plan,
            "_detail": phrases["detail"] and Phrase.from_json(phrases["detail"]),
            "_waiver": phrases["waiver"] and Phrase.from_json(phrases["waiver"]),
            "_warnings": tuple(map(Phrase.from_json, phrases["warnings"])),
            "_result": None if data["result"] is None else json.dumps(data["result"]),
            "_items": dict(enumerate(items)),
            "_returned": None,
            "_waiter": info.context and info.context.wait_action,
        }


@dataclass(frozen=True)
class Attempt(View):
    """One attempt to send an action, and its outcome."""

    item: int
    number: int
    idempotency_key: str
    executor: str
    started_at: Instant
    ended_at: Instant | None
    #: applied, no_effect, stale, error or unknown. None if no answer came.
    outcome: str | None
    detail: str | None


@dataclass(frozen=True)
class Finding(View):
    """What a check, a late receipt or a person found."""

    at: Instant
    by: str
    #: applied, not_applied, not_seen, conflict, error, late_receipt, contradiction or no_effect_claimed.
    found: str
    detail: str | None


@dataclass(frozen=True)
class FollowUp(View):
    """A request to finish or undo an action."""

    action_id: str
    #: remainder or compensation.
    purpose: str
    state: str
    code: str | None
    #: Who asked for it, as the audit names them.
    by: str
    at: Instant


@dataclass(frozen=True)
class Case(View):
    """An action in the recovery queue. What was sent is `action.args` and each attempt's key."""

    action: Action
    attempts: tuple[Attempt, ...]
    findings: tuple[Finding, ...]
    follow_ups: tuple[FollowUp, ...]
    _advice: Local[Phrase] = field(repr=False)

    @computed_field
    @property
    def advice(self) -> str:
        """The recommended next step."""
        return str(self._advice)

    @computed_field(alias="phrases", title="Phrases")
    @property
    def _phrases(self) -> dict[str, Any]:
        """Sentences as templates and values, so that a client can translate them."""
        return {"advice": self._advice.to_json()}

    @model_validator(mode="before")
    @classmethod
    def _from_json(cls, data: dict[str, Any]) -> dict[str, Any]:
        return data | {"_advice": Phrase.from_json(data["phrases"]["advice"])}
