"""Refusals as RFC 9457 problems, with the codes that the library raises."""

import logging
from collections.abc import Sequence
from http import HTTPStatus
from typing import Any

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.routing import BaseRoute, Match

from signoff.model.errors import SignoffError
from signoff.model.short_text import clip
from signoff.views import wire

log = logging.getLogger("signoff")

MEDIA_TYPE = "application/problem+json"

_CODES = {
    400: "invalid_json",
    401: "unauthenticated",
    403: "forbidden not_eligible missing_role grant_not_permitted break_glass_off actor_disabled",
    404: "not_found",
    405: "method_not_allowed",
    413: "too_large",
    422: "no_such_candidate nobody_has_role unknown_tool unknown_agent unknown_tenant unknown_role",
    429: "rate_limited",
    500: "internal_error illegal_move invalid_policy outcome_not_recorded",
    503: "store_unavailable",
}
_STATUS = {code: status for status, codes in _CODES.items() for code in codes.split()}
_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 503: {"Retry-After": "1"}}
_FAULTS_SHOWN = 10


def status_of(code: str) -> int:
    """A code that is not listed, and is not about the input, gives 409."""
    return _STATUS.get(code) or (422 if code.startswith("invalid_") or code.endswith("_required") else 409)


def problem(error: SignoffError, **more: Any) -> Response:
    status, detail = status_of(error.code), error.message
    if status == 503:  # The cause names the database, which callers must not learn.
        log.warning("%s", error)
        detail = "The server cannot use its database now. Try again shortly."
    body = {"type": "about:blank", "title": HTTPStatus(status).phrase, "status": status, "code": error.code}
    return Response(wire.encode({**body, "detail": detail, **more}), status, _HEADERS.get(status), MEDIA_TYPE)


def invalid(error: RequestValidationError) -> Response:
    """It says where the fault is, and never repeats the value, which may be a secret."""
    faults = [
        {"in": fault["loc"][0], "name": clip(".".join(map(str, fault["loc"][1:])), 200), "detail": fault["msg"]}
        for fault in error.errors()[:_FAULTS_SHOWN]
    ]
    said = "; ".join(f"{fault['name'] or fault['in']}: {fault['detail']}" for fault in faults)
    return problem(SignoffError("invalid_request", f"The request is not valid. {said}."), errors=faults)


async def no_route(routes: Sequence[BaseRoute], request: Request, _: Exception) -> Response:
    near = [route for route in routes if route.matches(request.scope)[0] is not Match.NONE]
    if allowed := ", ".join(sorted(method for route in near for method in getattr(route, "methods", ()))):
        response = problem(SignoffError("method_not_allowed", f"This address takes {allowed}."))
        response.headers["Allow"] = allowed
        return response
    return problem(SignoffError("not_found", "There is no such route. /openapi.json lists them."))


async def crashed(_: Request, __: Exception) -> Response:
    return problem(SignoffError("internal_error", "The server failed, and its log says why. Read before you repeat."))
