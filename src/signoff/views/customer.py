"""What an app shows to its own user. All of it is plain text: escape it, and never read it as markup."""

from dataclasses import dataclass, field
from typing import Annotated, Any

from pydantic import Field

from signoff.views.base import Instant, View, one_of

#: In these, something or someone still has to act.
OPEN = ("needs_confirmation", "needs_answer", "waiting_for_staff", "preparing", "approved", "running", "checking")
ENDED = (
    *("done", "partly_done", "undone", "answered", "declined", "refused", "expired", "out_of_date", "replaced"),
    *("cancelled", "failed", "unknown"),
)
STEPS = ("confirm", "decline", "withdraw", "reconsider", "correct", "answer", "resume")

Status = Annotated[str, one_of([*OPEN, *ENDED])]


@dataclass(frozen=True)
class CustomerAmount(View):
    value: Annotated[str, Field(description="A decimal, with every digit.")]
    currency: str
    text: str


@dataclass(frozen=True)
class CustomerUndo(View):
    possible: Annotated[bool | None, Field(description="Null where that is not known.")]
    until: Instant | None
    text: str


@dataclass(frozen=True)
class CustomerDeadline(View):
    at: Instant
    seconds_left: float
    text: str


@dataclass(frozen=True)
class CustomerLine(View):
    text: str
    kind: Annotated[str, Field(description="`quoted`, `removed` and `added` are someone's own text. Mark them so.")]
    depth: int


@dataclass(frozen=True)
class CustomerDetail(View):
    name: str
    label: str
    lines: tuple[CustomerLine, ...]


@dataclass(frozen=True, kw_only=True)
class CustomerStep(View):
    """A step of a sequence."""

    number: int
    title: str
    status: Status
    status_text: str
    amount: CustomerAmount | None
    undo: CustomerUndo | None
    details: tuple[CustomerDetail, ...]


@dataclass(frozen=True, kw_only=True)
class CustomerCard(View):
    """A request or a question, as the customer reads it. Escape all of its text."""

    id: Annotated[str, Field(description="The id of the action or the question.")]
    kind: Annotated[str, one_of(["action", "sequence", "question", "escalation"])]
    task_id: str
    tool: str | None = None
    language: str
    title: Annotated[str, Field(description="What happens, or the question.")]
    status: Status
    status_text: str
    open: Annotated[bool, Field(description="Whether something or someone still has to act.")]
    can: Annotated[tuple[Annotated[str, one_of(STEPS)], ...], Field(description="What the customer can do now.")]
    plan_hash: Annotated[str | None, Field(description="A decision made from this card names this hash.")] = None
    amount: CustomerAmount | None = None
    undo: CustomerUndo | None = None
    deadline: CustomerDeadline | None = None
    warnings: tuple[str, ...] = ()
    details: tuple[CustomerDetail, ...] = ()
    cut: Annotated[bool, Field(description="Whether something is left out. Ask again with `full=true`.")] = False
    args: Annotated[dict[str, Any] | None, Field(description="To fill a correction's form. Secrets are masked.")] = (
        field(default=None, hash=False)
    )
    steps: tuple[CustomerStep, ...] = ()
    options: Annotated[tuple[str, ...], Field(description="A question's choices, as the answer must name them.")] = ()
    form: Annotated[dict[str, Any] | None, Field(description="The JSON Schema of a question's answer.")] = field(
        default=None, hash=False
    )
    answer: Any = field(default=None, hash=False)
    previous_id: Annotated[str | None, Field(description="The card that this one follows.")] = None
    next_id: Annotated[str | None, Field(description="The card that follows this one.")] = None
    part_of: Annotated[str | None, Field(description="The card of its sequence, or of the request asked about.")] = None
    created_at: Instant
    created_text: str


@dataclass(frozen=True)
class CustomerTask(View):
    """Who has one of the customer's tasks."""

    id: str
    status: Annotated[str, one_of(["with_agent", "with_staff", "paused", "closed"])]
    status_text: str


@dataclass(frozen=True)
class CustomerUpdates(View):
    """What is new or has changed since a cursor, as it stands now."""

    cards: Annotated[tuple[CustomerCard, ...], Field(description="Oldest first. Each replaces the one with its id.")]
    tasks: Annotated[tuple[CustomerTask, ...], Field(description="Those that have changed hands.")]
    cursor: Annotated[str, Field(description="Send this with the next request.")]
    more: Annotated[bool, Field(description="Whether the next request has more at once.")]
