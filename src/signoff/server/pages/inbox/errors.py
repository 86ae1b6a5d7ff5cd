"""Whatever a route did not handle, on a page of its own."""

from contextlib import suppress
from urllib.parse import urlsplit

from fastapi import FastAPI, Request, Response
from fastapi.exception_handlers import http_exception_handler
from fastapi.exceptions import RequestValidationError
from fastapi.responses import PlainTextResponse
from starlette.exceptions import HTTPException

from signoff.model.errors import SignoffError
from signoff.model.phrase import say
from signoff.server.auth.visitors import local, visitor_of
from signoff.server.pages.rendering import render, status_of

_NOT_PAGES = ("/v1/", "/healthz", "/metrics", "/openapi.json")
_NOTHING = say("There is nothing at this address.")
#: Simpler words for errors whose own message is written for engineers.
_BY_CODE = {
    "not_found": _NOTHING,
    "forbidden": say("You may not see this. An admin can give you a role that may."),
    "store_unavailable": say("Signoff cannot reach its database. Try again in a moment."),
}


def _described(error: Exception) -> tuple[int, str, object]:
    if isinstance(error, SignoffError):
        return status_of(error), error.code, _BY_CODE.get(error.code, error)
    if isinstance(error, HTTPException) and error.status_code in (404, 405):
        return error.status_code, "not_found", _NOTHING
    if isinstance(error, HTTPException | RequestValidationError):
        return 400, "invalid_request", say("This address or form is not right. Nothing was changed.")
    return 500, "internal_error", say("Something went wrong in Signoff. Open the page again to see where things stand.")


async def _handle(request: Request, error: Exception) -> Response:
    if f"{request.url.path}/".startswith(_NOT_PAGES):
        if isinstance(error, HTTPException):
            return await http_exception_handler(request, error)
        return PlainTextResponse("Internal Server Error", 500)
    status, code, text = _described(error)
    if status < 500 and not hasattr(request.state, "visitor"):
        with suppress(SignoffError):
            request.state.visitor = await visitor_of(request, request.app.state.site)
    back = "/"
    with suppress(ValueError):
        back = local(urlsplit(request.headers.get("referer", "")).path) if request.method == "POST" else "/"
    response = render(request, "error.html", status=status, http=status, code=code, text=text, back=back)
    response.headers.update(getattr(error, "headers", None) or {})
    return response


def install(app: FastAPI) -> None:
    for kind in (SignoffError, HTTPException, RequestValidationError, Exception):
        app.add_exception_handler(kind, _handle)
