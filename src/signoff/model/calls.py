"""A call as its caller states it: the task, the tool and its arguments, and a lease or a checkpoint."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from signoff.model import bounds, canonical, events
from signoff.model.errors import SignoffError
from signoff.model.hosting import Place
from signoff.model.names import same
from signoff.model.records import TaskRow
from signoff.model.short_text import clip

RawArgs = Mapping[str, Any] | str | bytes

_BLANK, _BLANK_BYTES = ("", "null"), (b"", b"null")
#: The keywords by which a schema can admit or demand an argument.
_PARAMETERS = (
    *("properties", "patternProperties", "additionalProperties", "unevaluatedProperties", "propertyNames"),
    *("required", "minProperties", "$ref", "allOf", "anyOf", "oneOf", "if"),
)


def is_blank(raw: object) -> bool:
    """Whether it is what providers send as the arguments of a tool that has no parameters."""
    if isinstance(raw, str | bytes):
        return len(raw) <= bounds.ARGUMENT_BYTES and raw.strip() in (_BLANK if isinstance(raw, str) else _BLANK_BYTES)
    return raw is None


def qualified(namespace: object, name: str) -> str:
    """The name of an OpenAI function. One that is loaded late is called in a namespace of its own name."""
    return f"{namespace}.{name}" if name and namespace and namespace != name else name


def takes_nothing(schema: Mapping[str, Any]) -> bool:
    return not any(schema.get(keyword) for keyword in _PARAMETERS) and schema.get("additionalProperties") != {}


def read_json(raw: RawArgs) -> dict[str, Any]:
    value = canonical.parse(raw) if isinstance(raw, str | bytes) else raw
    if not isinstance(value, Mapping):
        raise canonical.invalid(f"The arguments must be a JSON object, not {type(value).__name__}.")
    args: dict[str, Any] = canonical.plain(value, reveal=True, digits=True)
    return args


@dataclass(frozen=True)
class TaskRef:
    """A task as a caller opened it. Its row goes in with the first change."""

    tenant: str
    id: str
    actor: str
    goal: str | None = None
    agent: str | None = None
    parent_id: str | None = None
    #: False where the caller merely names the actor, and so gains none of their roles.
    vouched: bool = True

    @classmethod
    def of(cls, task: TaskRow) -> TaskRef:
        return cls(task.tenant, task.id, task.actor, task.goal, task.agent, task.parent_id, bool(task.vouched))

    def child(self, id: str, goal: str | None) -> TaskRef:
        id, goal = bounds.name(id, "task's id"), clip(str(goal), 2000) if goal else None
        return TaskRef(self.tenant, id, self.actor, goal, self.agent, self.id, self.vouched)

    def row(self, now: float) -> TaskRow:
        return TaskRow(
            self.tenant, self.id, self.actor, now, events.GENESIS,
            agent=self.agent, goal=self.goal, parent_id=self.parent_id, vouched=self.vouched,
        )  # fmt: skip

    def check(self, actor: str) -> None:
        if not same(actor, self.actor):
            why = f"The task {self.id} belongs to another actor, not to {self.actor}. Give this task its own id."
            raise SignoffError("actor_mismatch", why)


@dataclass(frozen=True)
class Hold:
    """A person's claim to a task. It is good only while the task still carries this lease."""

    by: str
    lease_id: str


@dataclass(frozen=True)
class Checkpoint:
    text: str
    resume: str | None

    @classmethod
    def of(cls, data: Any, resume: str | None) -> Checkpoint:
        try:
            text = json.dumps(canonical.plain(data, bounds.RESULT_BYTES))
        except SignoffError as error:
            raise SignoffError("invalid_checkpoint", f"A checkpoint is JSON. {error}") from None
        return cls(text, None if resume is None else bounds.name(resume, "handler's name"))


@dataclass(frozen=True)
class Call:
    task: TaskRef
    tool: str
    args: RawArgs
    key: str | None = None
    note: str | None = None
    tool_call_id: str | None = None
    trace_id: str | None = None
    checkpoint: Checkpoint | None = None
    #: Set for a call that a person makes under a takeover.
    hold: Hold | None = None
    #: Names one request to a server, and is the same when that request is sent again.
    request_id: str | None = None
    traceparent: str | None = None
    #: The id of the action that must succeed first.
    after: str | None = None
    #: Set if the model's turn has several calls.
    place: Place | None = None
    #: Whether the host's framework has refused it.
    dropped: bool = False

    def __post_init__(self) -> None:
        ids = {"key": self.key, "tool_call_id": self.tool_call_id, "trace_id": self.trace_id}
        for what, value in (ids | {"Idempotency-Key": self.request_id, "`after`": self.after}).items():
            if value is not None:
                bounds.name(value, what)
        if self.place:
            bounds.name(self.place.turn, "turn")
            if not 0 <= len(self.place.earlier) <= self.place.number < bounds.TURN_CALLS:
                raise SignoffError("invalid_arguments", f"A model's turn may have {bounds.TURN_CALLS:,} calls.")

    @property
    def actor(self) -> str:
        return self.hold.by if self.hold else self.task.actor

    @property
    def request(self) -> str | None:
        """With a key, a call is known again by that alone."""
        if self.request_id is None or self.key is not None:
            return None
        return f"call:{self.hold.lease_id if self.hold else ''}:{self.request_id}"


#: How long the outcome of a step with no key waits to be collected. Too short, and a retry after a restart asks
#: people again; too long, and a call that is meant as a new one gets the old answer, and never runs.
COLLECT_WITHIN = 3600.0
#: The start of the key of a request that its actor has confirmed, and that their new message has left behind.
KEPT = "signoff:kept:"


def is_kept(key: str | None) -> bool:
    return key is not None and key.startswith(KEPT)
