"""The OpenAPI document."""

from functools import cache
from typing import Any

from fastapi import FastAPI
from fastapi.openapi.utils import get_openapi

from signoff.server import problems
from signoff.server.api import hosted_schemas, shapes
from signoff.views import wire

_ABOUT = """A gate between AI agents and risky tools: exactly the approved plan runs, at most once.

The token says who is calling and in which tenant. A call that waits, is denied or is rejected is an
action like any other, and comes with status 200: read its `state` and `message`. Errors are RFC 9457
problems with a stable `code`. Send decimals as strings."""

_TAGS = {
    "Tasks": "An agent's work for one actor, and who controls it.",
    "Actions": "Calls, and people's decisions on them.",
    "Questions": "Clarifications, escalations and requests for evidence.",
    "Customers": "What an app shows to its signed-in user.",
    "Hosted tools": "Calls that the gate decides and the agent's own process runs.",
    "Controls": "Recovery, break-glass, standing grants and freezes.",
    "Events": "The audit, as pages and as streams.",
    "Insight": "What happened to an action, and how people and the gate work together.",
    "Notices": "The channels to which notices go.",
    "Policy": "The database's policy, for people of the default tenant.",
    "Administration": "The caller, the tools, people and tokens.",
}
_PROBLEMS = {
    "400": "The body is not JSON, or has a key twice, or NaN.",
    "401": "The token is missing, unknown, expired or revoked.",
    "403": "This token or person may not do this.",
    "404": "There is no such thing in the caller's tenant.",
    "409": "It conflicts with how things stand: the plan has changed, say, or is decided already.",
    "413": "Something is past a size limit.",
    "422": "A value is missing or not valid.",
    "429": "Too many requests. See Retry-After.",
    "503": "The database cannot be used now.",
}
_HEALTH = {
    "operationId": "health",
    "summary": "Whether the server can reach its database",
    "tags": ["Administration"],
    "security": [],
    "responses": {"200": {"description": "It can."}, "503": {"description": "It cannot."}},
}
_WAIT_OVER = {
    "description": "With `wait`: `false` if the time ran out or the server is stopping, so ask again.",
    "schema": {"type": "string", "enum": ["true", "false"]},
}


@cache
def build(api: FastAPI, version: str) -> dict[str, Any]:
    tags = [{"name": name, "description": about} for name, about in _TAGS.items()]
    document = get_openapi(title="Signoff", version=version, description=_ABOUT, routes=api.routes, tags=tags)
    for operations in document["paths"].values():
        for operation in operations.values():
            if any(parameter["name"] == "wait" for parameter in operation.get("parameters", ())):
                operation["responses"]["200"]["headers"] = {wire.WAIT_OVER: _WAIT_OVER}
            statuses = (status for status in _PROBLEMS if status != "400" or "requestBody" in operation)
            operation["responses"] |= {status: {"$ref": f"#/components/responses/{status}"} for status in statuses}
    document["paths"]["/healthz"] = {"get": _HEALTH}
    document["security"] = [{"token": []}]

    components = document["components"]
    problem = shapes.Problem.model_json_schema(ref_template="#/components/schemas/{model}")
    components["schemas"] |= {**problem.pop("$defs"), "Problem": problem}
    del components["schemas"]["HTTPValidationError"], components["schemas"]["ValidationError"]
    content = {problems.MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}}
    components["responses"] = {status: {"description": why, "content": content} for status, why in _PROBLEMS.items()}
    components["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
    hosted_schemas.complete(document)
    return document
