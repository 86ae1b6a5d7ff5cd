"""The route of a declared operation: its parameters, its body and its answer all come from the declaration."""

from dataclasses import dataclass, is_dataclass
from inspect import Parameter, Signature
from typing import Annotated, Any, get_args

from fastapi import Header, Query, Response
from pydantic import BaseModel, ConfigDict, Field, create_model

from signoff.engine import operations
from signoff.operations.declaration import Operation
from signoff.runtime.io import BLOCKING, run
from signoff.server.api import paging, shapes
from signoff.server.api.routing import Asked, Context, Route, reply, route
from signoff.server.api.waiting import attending
from signoff.views import wire

_REQUEST_ID = Annotated[
    str | None,
    Header(alias="Idempotency-Key", description="For a step with no `key`: the same value again is the same step."),
]
_OPENING = {
    "actor": "Whom the task is for. Needed by the request that starts it.",
    "goal": "What the task is for. The first one given stays.",
}
_OWN_STEP = {"task_id": "If given, it is refused unless it belongs to this task."}
_RELAYED = {"actor": "For an app: its signed-in user, who must be the actor."}


@dataclass(frozen=True)
class _NamedTask:
    """What a request says of a task. The engine finds the task, and decides whether the caller may work in it."""

    id: str | None
    actor: str | None
    goal: str | None


def _body(operation: Operation) -> type[BaseModel] | None:
    fields: dict[str, Any] = {
        name: (each.annotation, ... if each.default is each.empty or name in operation.required else each.default)
        for name, each in operation.members.items()
    }
    added = _RELAYED if operation.is_relayed else {}
    if operation.is_step:
        added = _OPENING if "{task}" in operation.path else _OWN_STEP
    fields |= {name: (str | None, Field(None, description=about)) for name, about in added.items()}
    # In strict mode pydantic would not make a dataclass from an object.
    nested = any(is_dataclass(part) for each in operation.members.values() for part in get_args(each.annotation)[:1])
    config = ConfigDict(extra="forbid", strict=not nested)
    name = f"{operation.name.title().replace('_', '')}Request"
    return create_model(name, __config__=config, **fields) if fields else None


def _parameters(operation: Operation) -> dict[str, tuple[Any, Any]]:
    """What FastAPI is to read from the request, each with its type and default."""
    found: dict[str, tuple[Any, Any]] = {"asked": (Asked, Parameter.empty)}
    if operation.subject:
        found[operation.subject[0]] = str, Parameter.empty
    if "request_id" in operation.signature.parameters:
        found["request_id"] = _REQUEST_ID, None
    if operation.method != "GET":
        return found | ({"body": (body, Parameter.empty)} if (body := _body(operation)) else {})
    for name, each in operation.members.items():
        kind, note = get_args(each.annotation) if hasattr(each.annotation, "__metadata__") else (each.annotation, None)
        found[name] = Annotated[kind, Query(description=note and note.description)], each.default
    pages = {"cursor": (paging.Cursor, None), "limit": (paging.Limit, paging.USUAL)}
    return found | (pages if operation.gives[1] else {})


def _arguments(operation: Operation, read: dict[str, Any]) -> dict[str, Any]:
    """From what FastAPI has read to the arguments of the declaration."""
    given = dict(read.pop("body", ())) | read
    if operation.subject:
        given[operation.subject[1]] = given.pop(operation.subject[0])
    if operation.is_step:
        id = given.pop("task", None) or given.pop("task_id", None)
        given["task"] = _NamedTask(id, given.pop("actor", None), given.pop("goal", None))
    if operation.is_relayed:
        given["by"] = given.pop("actor")
    return given


def _page(asked: Context, operation: Operation, read: dict[str, Any]) -> Response:
    """Only the rows on the page are made into views. A list with no order of its own is paged by position."""
    cursor, limit, key = read.pop("cursor"), read.pop("limit"), operation.cursor
    rows = run(operations.run_use_case(asked.core, BLOCKING, asked.caller, operation, _arguments(operation, read)))
    keyed = [(key(row) if key else f"{place:012}", row) for place, row in enumerate(rows)]
    return paging.page_of(
        keyed, cursor, limit, lambda each: each[0], lambda each: asked.view(operation.gives[0], each[1])
    )


def route_of(operation: Operation) -> Route:
    kind, many = operation.gives
    gives = None if kind is type(None) else shapes.page(kind) if many else kind

    def answer(result: Any) -> Response:
        if many:
            return reply({"items": wire.dump(result), "next": None})
        return reply(result) if gives else Response(status_code=204)

    def blocking(asked: Context, **read: Any) -> Response:
        if many and operation.method == "GET":
            return _page(asked, operation, read)
        return answer(
            run(operations.perform(asked.core, BLOCKING, asked.caller, operation, _arguments(operation, read)))
        )

    async def step(asked: Context, **read: Any) -> Response:
        arguments = _arguments(operation, read)
        async with attending(asked) as io:
            io.hands_over = arguments.get("for_model", True)
            return await io.store(answer, await operations.perform(asked.core, io, asked.caller, operation, arguments))

    endpoint: Any = step if operation.is_step else blocking
    endpoint.__name__, endpoint.__doc__ = operation.name, operation.stub.__doc__
    endpoint.__signature__ = Signature(
        [
            Parameter(name, Parameter.KEYWORD_ONLY, default=default, annotation=annotation)
            for name, (annotation, default) in _parameters(operation).items()
        ]
    )
    address = f"{operation.method} {operation.path}"
    return route(endpoint, operation.tag, address, operation.who, gives, status_code=200 if gives else 204)
