"""What the OpenAPI document says of the hosted routes, beyond the types that FastAPI finds."""

import inspect
import re
from typing import Any

from pydantic import BaseModel, ConfigDict, Field
from pydantic.json_schema import models_json_schema

from signoff.model import effects
from signoff.model.hosting import Declaration, Hosting, Order, Outcome, Place, Reading, StepTools
from signoff.server.api import hosted_examples
from signoff.tools.preview_json import PreviewJson, TargetJson
from signoff.views.reports import Turn

_REF = "#/components/schemas/{model}"
_DESCRIBED = Declaration, Hosting, Order, Outcome, Place, Reading, StepTools, Turn
_COMMENTED = re.compile(r"((?:^    #: .*\n)+)    (\w+):", re.MULTILINE)


class FindingsJson(BaseModel):
    """What a reader finds in one call."""

    model_config = ConfigDict(extra="forbid")

    effects: list[str] = Field(description="They take the place of the tool's own.")
    preview: PreviewJson
    programs: list[str] = []
    paths: list[str] = []
    tables: list[str] = []
    hosts: list[str] = []
    unknown: list[str] = Field([], description="Each part of the call that was not understood, and why.")
    danger: str | None = Field(None, description="What makes it one of the worst calls.")
    forbidden: str | None = Field(None, description="Why it is denied under any policy.")
    undo: list[str] = Field([], description="The files of which the host keeps a copy before the run.")
    count: int | None = Field(None, description="How many things it changes, if the targets are only a sample.")
    headline: str | None = Field(None, description="The card's title, in place of the summary.")
    asks_for: list[str] | None = Field(None, description="The programs that are the only reasons why it asks.")
    failed: bool = Field(False, description="The reader gave no answer.")


class ExecutionJson(BaseModel):
    """What a tool is told about its run."""

    idempotency_key: str = Field(description="For the provider. In a batch it belongs to the item.")
    targets: list[TargetJson] = Field(description="Act on these, which are the ones that people saw.")
    attempt: int
    action_id: str
    plan_hash: str
    tenant: str
    actor: str
    original: Any = Field(description="In an undo: the result of the call that is undone.")
    operation_id: str | None = Field(description="The provider's id, if one was reported.")


class PlannedPreview(PreviewJson):
    """A preview as its plan holds it."""

    model_config = ConfigDict(extra="ignore")

    read_at: str = Field(json_schema_extra={"format": "date-time"})


def _to(model: type[BaseModel]) -> dict[str, Any]:
    return {"$ref": _REF.format(model=model.__name__)}


def _variants(schemas: dict[str, Any], kind: type) -> list[dict[str, Any]]:
    """FastAPI gives a class two schemas if requests and answers both have it."""
    return [schema for name, schema in schemas.items() if name.partition("-")[0] == kind.__name__]


def _type_the_open_members(schemas: dict[str, Any]) -> None:
    added = [(model, "validation") for model in (FindingsJson, ExecutionJson, PlannedPreview)]
    schemas |= models_json_schema(added, ref_template=_REF)[1]["$defs"]  # type: ignore[arg-type]
    for order in _variants(schemas, Order):
        order["properties"]["fields"] = _to(ExecutionJson)
    for reading in _variants(schemas, Reading):
        other = {"description": "What the read-only `tool` returned, or the error's text."}
        reading["properties"]["value"] = {"anyOf": [_to(PreviewJson), _to(FindingsJson), other]}
    for name in ("Declaration", "FindingsJson"):
        schemas[name]["properties"]["effects"]["items"]["enum"] = list(effects.DECLARABLE)
    for name in ("Item", "Dropped"):
        schemas[name]["properties"]["target"] = _to(TargetJson)
    schemas["Action"]["properties"]["preview"]["anyOf"][0] = _to(PlannedPreview)
    # An answer has every member. With pydantic 2.12, it shares its schema with the request.
    for name in schemas.keys() & {"Reading-Output", "Outcome-Output"}:
        schemas[name]["required"] = list(schemas[name]["properties"])


def _describe_the_members(schemas: dict[str, Any]) -> None:
    """Their descriptions are the `#:` comments of the classes."""
    for kind in _DESCRIBED:
        for schema in _variants(schemas, kind):
            for comment, name in _COMMENTED.findall(inspect.getsource(kind)):
                schema["properties"][name]["description"] = " ".join(comment.replace("#:", "").split())


def complete(document: dict[str, Any]) -> None:
    _type_the_open_members(document["components"]["schemas"])
    _describe_the_members(document["components"]["schemas"])
    for number, each in enumerate(hosted_examples.EXAMPLES, 1):
        body = document["paths"][each.path]["post"]["requestBody"]["content"]["application/json"]
        example = {"summary": f"{number}. {each.title}", "description": each.description, "value": each.body}
        body.setdefault("examples", {})[f"{number:02}-{each.name}"] = example
