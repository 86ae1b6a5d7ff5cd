"""What every signed-in page shares: its router, its reader, its posted form and the way back from a form."""

from __future__ import annotations

import json
from collections.abc import Callable
from contextlib import suppress
from typing import Annotated, TypeVar
from urllib.parse import urlsplit

from fastapi import APIRouter, Depends, Request, Response
from fastapi.responses import RedirectResponse

from signoff.engine.queries import live
from signoff.model.errors import SignoffError
from signoff.model.phrase import Phrase
from signoff.operations import Operations
from signoff.server.auth.visitors import SignedIn, read_form
from signoff.server.site import Site, ThisSite
from signoff.views.caller import Caller

View = TypeVar("View", bound=Callable[..., object])


def _frame(request: Request, site: ThisSite, visitor: SignedIn) -> None:
    # Read before the page's own data, so that whatever changes in between makes the page refresh.
    request.state.waiting = live.waiting_for(site.core, visitor.caller)
    # A page that refreshes itself must not use up the notice that is meant for the next one.
    if (sealed := request.cookies.get("signoff_notice")) and "x-refresh" not in request.headers:
        with suppress(SignoffError):
            path, notice = json.loads(site.keys.unseal(sealed, f"notice {visitor.session_id}"))
            if request.method == "GET" and path == request.scope["raw_path"].decode("latin-1"):
                request.state.notice = Phrase.from_json(notice)


class Pages(APIRouter):
    """Every route needs a signed-in person, and every POST its `csrf` field."""

    def __init__(self) -> None:
        super().__init__(dependencies=[Depends(_frame)])

    def page(self, path: str) -> Callable[[View], View]:
        return self.api_route(path, methods=["GET", "HEAD"])


async def _caller(visitor: SignedIn) -> Caller:
    return visitor.caller


async def _operations(site: ThisSite, visitor: SignedIn) -> Operations:
    return site.gate._as(visitor.caller)


async def _posted(request: Request) -> dict[str, str]:
    return {name: str(value).replace("\r\n", "\n") for name, value in (await read_form(request)).items()}


#: The signed-in person, as the engine takes them.
Me = Annotated[Caller, Depends(_caller)]
#: The gate's operations, performed as that person.
AsMe = Annotated[Operations, Depends(_operations)]
#: The form's fields. Browsers send every line break as CRLF, and here it is LF again.
Posted = Annotated[dict[str, str], Depends(_posted)]


def redirect(request: Request, address: str, notice: Phrase | None = None) -> Response:
    """After a form. The page at `address` shows `notice` once; keep it short, for it travels in a cookie."""
    site: Site = request.app.state.site
    response = RedirectResponse(address, 303)
    if notice:
        kept = json.dumps([urlsplit(address).path, notice.to_json()])
        sealed = site.keys.seal(kept, f"notice {request.state.visitor.session_id}")
        response.set_cookie("signoff_notice", sealed, 60, secure=site.secure, httponly=True)
    return response
