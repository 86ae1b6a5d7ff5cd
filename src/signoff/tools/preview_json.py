"""A preview as JSON, as an HTTP service or a tool's host gives it."""

from collections.abc import Callable
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError, WithJsonSchema

from signoff.model.facts import preview_from
from signoff.model.preview import Preview, invalid


class _Strict(BaseModel):
    # These facts set the tier, so a misspelt name or a "false" in quotes must not pass.
    model_config = ConfigDict(strict=True, extra="forbid", defer_build=True)


class MoneyJson(_Strict):
    amount: Annotated[Any, WithJsonSchema({"type": ["string", "number"]})] = Field(
        description='Never negative. Text, such as "128.00", keeps every digit.'
    )
    currency: str


class TargetJson(_Strict):
    """One thing that the call changes, or one person whom it reaches."""

    type: str
    id: str | int
    version: Any = Field(None, description="What the provider's conditional write should expect.")
    before: Any = None
    after: Any = None
    group: str | int | None = Field(None, description="The list or folder that it came from.")
    tenant: str | None = None
    owner: str | int | None = Field(None, description="Whose it is, named as actors are.")
    amount: MoneyJson | None = Field(None, description="Its share of the money.")


class PreviewJson(_Strict):
    """What a call would do. All but `evidence` must still hold when it is sent."""

    summary: str = Field(description="One sentence that says what will happen.")
    targets: list[TargetJson] = []
    amount: MoneyJson | None = None
    preconditions: dict[str, Any] | None = None
    environment: str | None = None
    sensitivity: str | None = Field(None, description="public, internal, confidential or personal.")
    evidence: dict[str, Any] | None = Field(None, description="For staff and for the policy. Never the model's words.")
    reversible: bool | None = None
    undo_within: float | str | None = Field(None, description="Seconds, or text such as `15m`.")
    if_refused: str | None = None
    if_failed: str | None = None
    reason: str | None = None


def read(data: Any, sender: str, scrub: Callable[[str], str] = str) -> Preview:
    try:
        given = PreviewJson.model_validate(data)
    except ValidationError as error:
        problem = error.errors(include_input=False)[0]
        where = ".".join(map(str, problem["loc"])) or "the answer"
        raise invalid(f"{sender} sent no usable preview. {scrub(where)}: {problem['msg']}.") from None
    return preview_from(given.model_dump(exclude_none=True))
