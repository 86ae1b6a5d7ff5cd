"""Who is signed in, and whether a form really came from one of our pages."""

import hmac
import re
from dataclasses import dataclass
from typing import Annotated
from urllib.parse import quote, urlsplit

from fastapi import Depends, Request, Response
from fastapi.responses import RedirectResponse
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import FormData

from signoff.engine import sign_in
from signoff.engine.queries import read_access
from signoff.model.errors import SignoffError
from signoff.model.phrase import say
from signoff.server.guards import BODY_BYTES
from signoff.server.site import Site, ThisSite
from signoff.views.caller import Caller


@dataclass(frozen=True)
class Visitor:
    id: str
    tenant: str
    roles: frozenset[str]
    #: Every form carries this in a field named `csrf`.
    csrf: str
    session_id: str
    caller: Caller

    @property
    def may(self) -> frozenset[str]:
        """For showing only the tabs and forms that the person can use."""
        return read_access.rights(self.roles)


class NotSignedIn(Exception):
    pass


def cookie_name(site: Site, purpose: str) -> str:
    """With the prefix, a browser takes the cookie only from this very host, over TLS."""
    return f"{'__Host-' if site.secure else ''}signoff_{purpose}"


def set_cookie(site: Site, response: Response, purpose: str, value: str, lasting: float | None) -> None:
    # Lax, not Strict: a link in an email must open the request for someone who is signed in.
    max_age = None if lasting is None else int(lasting)
    response.set_cookie(cookie_name(site, purpose), value, max_age, secure=site.secure, httponly=True, samesite="lax")


def csrf_for(site: Site, cookie: str) -> str:
    return site.keys.digest(f"csrf {cookie}")


async def read_form(request: Request) -> FormData:
    """Parsed once for each request. Use this, not `request.form()`, whose limits are too low for an edit."""
    return await request.form(max_files=0, max_fields=20_000, max_part_size=BODY_BYTES)


async def check_form(site: Site, request: Request, cookie: str | None) -> None:
    # What follows the point is the page's ticket. See `server.once`.
    origin, given = request.headers.get("origin"), str((await read_form(request)).get("csrf", "")).partition(".")[0]
    ours = origin in (None, site.url, f"{request.url.scheme}://{request.headers.get('host')}")
    if not (ours and cookie and hmac.compare_digest(given.encode(errors="replace"), csrf_for(site, cookie).encode())):
        raise SignoffError("csrf", say("This form is out of date, or came from another site. Nothing was changed."))


def _visitor(site: Site, secret: str) -> Visitor | None:
    if (found := sign_in.session_of(site.core, secret)) is None:
        return None
    token, roles = found
    caller = Caller(token.tenant, token.name, channel="inbox", site_url=site.url)
    return Visitor(token.name, token.tenant, roles, csrf_for(site, secret), token.id, caller)


async def visitor_of(request: Request, site: ThisSite) -> Visitor | None:
    secret = request.cookies.get(cookie_name(site, "session"))
    return await run_in_threadpool(_visitor, site, secret) if secret else None


async def signed_in(request: Request, site: ThisSite) -> Visitor:
    if (visitor := await visitor_of(request, site)) is None:
        raise NotSignedIn
    request.state.visitor = visitor
    if request.method not in ("GET", "HEAD"):
        await check_form(site, request, request.cookies[cookie_name(site, "session")])
    return visitor


SignedIn = Annotated[Visitor, Depends(signed_in)]


def local(path: object) -> str:
    """Where to go after signing in: a path on this site, and never another site."""
    return path if isinstance(path, str) and re.fullmatch(r"/(?![/\\])[!-~]{0,2000}", path) else "/"


async def to_sign_in(request: Request, _: Exception) -> Response:
    """A form sent after the session ended is not replayed. The person gets its page back."""
    here = urlsplit(str(request.url) if request.method in ("GET", "HEAD") else request.headers.get("referer", ""))
    back = local(f"{here.path}?{here.query}".removesuffix("?"))
    return RedirectResponse("/sign-in" if back == "/" else f"/sign-in?next={quote(back, safe='/')}", 303)
