"""The answers that are not views, for the OpenAPI document."""

from datetime import datetime
from functools import cache
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field, create_model

Json = dict[str, Any]


@cache
def page(item: Any) -> Any:
    more = Field(description="The `cursor` of the next page. Null on the last; a page before it may be empty.")
    return create_model(f"{item.__name__}Page", items=list[item], next=Annotated[str | None, more])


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
    action_id: str | None = Field(description="In a row named `step`: that step of the sequence.")
    state: str | None = Field(description="The state of that step.")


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
    unread: str | None = Field(description="Set when a request is cut. Show it beside whatever approves the request.")
    look_alikes: list[str] = Field(description="Of the warnings, those about addresses.")
    trace: CardRow | None = Field(description="Every step by which the policy came to the tier. Show it on demand.")
    full: bool


class ListedTarget(BaseModel):
    """Plain text, like a card."""

    number: int = Field(description="Its place in the plan, from 1.")
    stands_out: bool
    heading: CardLine
    lines: list[CardLine] = Field(description="Why it stands out, its values, and its outcome.")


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
