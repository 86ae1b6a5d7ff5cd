"""What answers look like, for the OpenAPI document. They are drawn from the snapshots, so neither can drift."""

from __future__ import annotations

import inspect
import operator
from dataclasses import fields
from datetime import datetime
from functools import cache, reduce
from types import UnionType
from typing import Annotated, Any, Literal, get_args, get_origin, get_type_hints

from pydantic import BaseModel, Field, create_model

from signoff.model import states
from signoff.model.quorum import TIERS
from signoff.policy import changes
from signoff.views import action, administration, question, reports

_drawn: dict[type, Any] = {}
Json = dict[str, Any]


def _member(kind: Any) -> Any:
    inner = [_member(each) for each in get_args(kind)]
    if get_origin(kind) in (tuple, frozenset):
        return list[inner[0]]  # type: ignore[valid-type]
    return reduce(operator.or_, inner) if get_origin(kind) is UnionType else _drawn.get(kind, kind)


def _shape(snapshot: type, **more: Any) -> Any:
    hints = get_type_hints(snapshot)
    members = {field.name: _member(hints[field.name]) for field in fields(snapshot) if field.name[0] != "_"}
    said = inspect.cleandoc(snapshot.__doc__ or "")
    said = "" if said.startswith(f"{snapshot.__name__}(") else said
    _drawn[snapshot] = create_model(snapshot.__name__, __doc__=said, **members | more)
    return _drawn[snapshot]


def _said(kind: Any, description: str) -> Any:
    return Annotated[kind, Field(description=description)]


def _one_of(names: Any) -> Any:
    return Literal[tuple(names)]


@cache
def page(item: Any) -> Any:
    more = _said(str | None, "The `cursor` of the next page. Null on the last; a page before it may be empty.")
    return create_model(f"{item.__name__}Page", items=list[item], next=more)


_MESSAGE = _said(str, "For the model: what happened, and what to do next.")
_PHRASES = _said(Json, "Sentences as templates and values, so that a client can translate them.")

Step = _shape(question.Step)
Question = _shape(question.Question, state=_one_of(states.QUESTION), message=_MESSAGE)
Vote = _shape(action.Vote)
Item = _shape(action.Item, target=Json)
Action = _shape(
    action.Action,
    state=_one_of(states.ACTION),
    code=_said(str | None, "Why it is in this state, where there is more to say. Codes are stable."),
    message=_MESSAGE,
    tier=_one_of(TIERS) | None,
    expires_at=_said(datetime | None, "The deadline in force: to decide, or once approved, to execute."),
    url=_said(str | None, "Its page in the inbox."),
    done=_said(bool, "Whether it has ended. An unknown outcome has not."),
    args=_said(Json, "As shown, hashed and executed, with secrets masked. Integers may be longer than 53 bits."),
    preview=_said(
        Json | None, "What the tool's own code says that the call would do. Only those who decide get its `evidence`."
    ),
    seats=_said(list[str], "The roles of the people who must approve."),
    reasons=list[str],
    warnings=list[str],
    result=_said(Any, "What the tool returned."),
    items=_said(list[Item], "Empty unless the plan goes item by item."),  # type: ignore[valid-type]
    plan=_said(
        str, "The canonical text whose SHA-256 is `plan_hash`, unless `head.withheld` says that it lacks its evidence."
    ),
    phrases=_PHRASES,
)
Attempt = _shape(action.Attempt)
Finding = _shape(action.Finding)
Case = _shape(action.Case, advice=_said(str, "The recommended next step."), phrases=_PHRASES)
Forecast = _shape(reports.Forecast)
Turn = _shape(reports.Turn)
Brief = _shape(reports.Brief)
TaskState = _shape(
    reports.TaskState, control=_one_of(states.CONTROL), lease_id=_said(str | None, "Told only to the holder.")
)
Grant = _shape(reports.Grant)
Review = _shape(reports.Review)
Freeze = _shape(administration.Freeze)
Person = _shape(administration.Person)
Channel = _shape(administration.Channel)
Activation = _shape(administration.Activation)
Apart = _shape(administration.Apart)
Difference = _shape(changes.Difference)
Tested = _shape(administration.Tested)
StoredPolicy = _shape(administration.StoredPolicy)
PolicyChange = _shape(administration.PolicyChange)
Token = _shape(administration.Token, secret=_said(str | None, "Told only when the token is made."))


class Me(BaseModel):
    tenant: str
    kind: Literal["agent", "app", "person"]
    name: str
    roles: list[str]
    tools: list[str] | None
    actors: list[str] | None
    for_actor: str | None
    expires_at: datetime | None
    public_key: str = Field(description="The Ed25519 key with which a service checks execution tokens.")


class Tool(BaseModel):
    name: str
    description: str
    parameters: Json = Field(description="A JSON Schema.")


class Invitation(BaseModel):
    url: str = Field(description="Where the person sets a password. It works once.")
    expires_at: datetime


class Event(BaseModel):
    """An audit event. `task_id` and `seq` identify it; the tenant's administration has the empty `task_id`."""

    task_id: str
    seq: int
    at: datetime
    kind: str
    layer: Literal["intent", "decision", "execution", "outcome"]
    who: str
    action_id: str | None
    plan_hash: str | None
    payload: Json | None


class CardLine(BaseModel):
    text: str
    kind: str = Field(description="`quoted`, `removed` and `added` are someone's own text. Mark them as such.")
    depth: int


class CardRow(BaseModel):
    name: str
    label: str
    lines: list[CardLine]


class Card(BaseModel):
    """An action as people read it. All of it is plain text: escape it, and never read it as markup."""

    action_id: str
    tool: str
    tier: str | None
    state: str
    plan_hash: str | None = Field(description="A vote made from this card names this hash.")
    title: str
    status: str
    warnings: list[str]
    outcome: list[CardRow]
    plan: list[CardRow]
    decision: list[CardRow]
    note: CardRow | None
    cut: str | None = Field(description="Set when something is left out. Ask again with `full=true`.")


class Fault(BaseModel):
    where: str = Field(alias="in")
    name: str
    detail: str


class Problem(BaseModel):
    """RFC 9457."""

    type: str
    title: str
    status: int
    code: str = Field(description="Stable, and the same as in the library and the CLI.")
    detail: str = Field(description="What happened, and what to do next.")
    errors: list[Fault] = []
