"""The smaller snapshots that tasks and the gate give out."""

from dataclasses import dataclass, field
from typing import Annotated, Any

from pydantic import Field

from signoff.model import states
from signoff.model.hosting import Order, Reading
from signoff.model.phrase import Phrase
from signoff.views.action import Action
from signoff.views.base import Instant, Local, View, one_of
from signoff.views.question import Step


@dataclass(frozen=True)
class Forecast(View):
    """The verdict that a call would get now. It promises nothing: the real call is judged again."""

    #: runs, needs_approval, needs_input or denied.
    outcome: str
    tier: str | None
    #: Why it would be denied.
    code: str | None
    #: The roles of the people who would have to approve.
    seats: tuple[str, ...]
    #: Which facts and which rules produced the verdict.
    reasons: tuple[str, ...]
    message: str


@dataclass(frozen=True)
class Brief(View):
    """What an agent must know when it gets its task back. `message` says it all for a model."""

    by: str
    note: str | None
    #: What the person did through the gate, and what they noted as done outside it.
    actions: tuple[Step, ...]
    outside: tuple[str, ...]
    #: The versions of the targets concerned, read at the hand-back, by "TYPE ID".
    versions: dict[str, Any]
    steps: tuple[Step, ...]
    needs_approval_again: tuple[Step, ...]
    message: str = field(repr=False)


@dataclass(frozen=True, kw_only=True)
class TaskState(View):
    id: str
    tenant: str
    actor: str
    goal: str | None
    parent_id: str | None
    #: working, requires_action, human_in_control, paused, completed or cancelled.
    status: str
    control: Annotated[str, one_of(states.CONTROL)]
    #: Why it is paused: rejections, lease_lapsed, handler_failed or parent.
    cause: str | None
    epoch: int
    holder: str | None
    lease_until: Instant | None
    #: The ids of the actions that are executing, and of the actions and questions that wait for a person.
    in_flight: tuple[str, ...]
    waiting_on: tuple[str, ...]
    checkpoint: Any = field(repr=False)
    #: The name of the handler that will continue it.
    resume: str | None
    #: From the latest hand-back.
    brief: Brief | None = field(repr=False)
    _lease_id: Annotated[str | None, Field(alias="lease_id", description="Told only to the holder.")] = field(
        repr=False
    )


@dataclass(frozen=True)
class Grant(View):
    """A standing approval."""

    id: str
    tenant: str
    task_id: str
    tool: str
    when: str
    by: str
    expires_at: Instant
    uses: int
    used: int
    revoked: bool
    #: If it was made from one call: that action, and the arguments that must be the same as there.
    like: str | None = None
    same: tuple[str, ...] = ()
    #: The folder in which a hosted tool must run, if the grant names one.
    folder: str | None = None
    #: In words: what a call must meet, and what it may choose.
    terms: tuple[str, ...] = ()
    #: `terms`, to be translated. Only a gate in this process gives them.
    _terms: Local[tuple[Phrase | str, ...]] = field(default=(), repr=False, compare=False)


@dataclass(frozen=True)
class Consequences(View):
    """What to tell a person before they decide. Each is None where there is nothing to tell."""

    #: What follows their approval: that it runs, or what it still waits for.
    approve: str | None
    #: That their rejection would pause the task, and what that would cancel.
    reject: str | None
    #: That after their edit the request would be denied, they could not vote, or nobody could finish approving it.
    edit: str | None


@dataclass(frozen=True)
class Decision(View):
    """What became of one of several requests that were decided together."""

    id: str
    #: The action's state after the vote. None if the vote was refused.
    state: str | None
    #: The error code, if the vote was refused.
    refused: str | None
    message: str


@dataclass(frozen=True)
class Review(View):
    """A use of break-glass. It is open until `reviewed_by` is set."""

    action: Action
    by: str
    reason: str
    at: Instant
    #: The roles that may review it.
    reviewers: tuple[str, ...]
    reviewed_by: str | None
    finding: str | None


@dataclass(frozen=True)
class Turn(View):
    """What the host of a tool is to do next. With neither `read` nor `run`, nothing."""

    action: Action | None = None
    #: Take this reading, and call again with it.
    read: Reading | None = None
    #: Run the tool once with these arguments, and report.
    run: dict[str, Any] | None = field(default=None, repr=False)
    #: The run counts as lost after this many seconds with no report.
    report_within: float = 0.0
    #: Whether it runs only because the policy observes its tool. The host's own checks should then stay on.
    observed: bool = False
    #: With `run`: which sending it is.
    order: Order | None = field(default=None, repr=False)
    #: It is a new write, and was sent as `is_early`. Nothing was stored. Call again after the earlier calls.
    early: bool = False
    #: For a new sequence: what to read for each step. Call again with these readings.
    reads: tuple[Reading | None, ...] = field(default=(), repr=False)
