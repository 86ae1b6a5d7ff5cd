"""The pages that sign a person in and out."""

import json
import logging
import secrets
from dataclasses import replace
from typing import Any

from fastapi import APIRouter, FastAPI, Request, Response
from fastapi.responses import RedirectResponse
from starlette.concurrency import run_in_threadpool

from signoff.engine import sign_in
from signoff.model.errors import SignoffError
from signoff.model.names import DEFAULT_TENANT
from signoff.model.phrase import say
from signoff.server import once
from signoff.server.auth import visitors
from signoff.server.auth.oidc import Oidc, Provider, ScopeRefused
from signoff.server.auth.visitors import SignedIn, check_form, cookie_name, csrf_for, local, read_form, set_cookie
from signoff.server.pages.rendering import render
from signoff.server.rates import Rate
from signoff.server.site import Site, ThisSite
from signoff.views.administration import Token

log = logging.getLogger("signoff")
router = APIRouter()

_OIDC_SECONDS = 600
_PROBLEMS = {
    "csrf": (403, say("This form was out of date. Please try again.")),
    "wrong_password": (401, say("The name or the password is wrong.")),
    "rate_limited": (429, say("Too many tries. Wait a few minutes, then try again.")),
    "weak_password": (400, say("That password is too short, or far too long.")),
    "form_unanswered": (409, say("This form was out of date. Please try again.")),
    "link_used": (410, say("This link has been used already.")),
    "oidc_failed": (401, say("Your organisation did not confirm who you are. Please try again.")),
    "email_unverified": (401, say("Your organisation has not verified your email address. Ask an admin.")),
    "groups_unknown": (
        403,
        say("Your organisation did not say which groups you are in. Your roles are unchanged. Ask an admin."),
    ),
    "not_eligible": (403, say("Your account has no access here. Ask an admin.")),
    "last_admin": (
        403,
        say("Your groups no longer make you an admin, and there is no other. Have one enrolled first."),
    ),
    "invalid_name": (403, say("Your account has no access here. Ask an admin.")),
}


def _form_page(request: Request, site: Site, name: str, error: SignoffError | None = None, **context: Any) -> Response:
    """Before there is a session, a cookie of its own keeps another site from signing someone in as itself."""
    if error and error.code not in _PROBLEMS:
        raise error
    status, problem = _PROBLEMS[error.code] if error else (context.pop("status", 200), None)
    cookie = request.cookies.get(cookie_name(site, "form")) or secrets.token_urlsafe(16)
    csrf = csrf_for(site, cookie) + once.ticket({})
    response = render(request, name, status=status, problem=problem, csrf=csrf, **context)
    set_cookie(site, response, "form", cookie, None)
    return response


def _sign_in_page(request: Request, site: Site, back: str, error: SignoffError | None = None, **typed: str) -> Response:
    context = {"person": "", "tenant": "", **typed, "next": back, "oidc": request.app.state.oidc is not None}
    return _form_page(request, site, "sign_in.html", error, **context)


def _enter(site: Site, session: Token, back: str) -> Response:
    response = RedirectResponse(back, 303)
    set_cookie(site, response, "session", session.secret or "", sign_in.SESSION)
    return response


@router.api_route("/sign-in", methods=["GET", "HEAD"])
def sign_in_page(request: Request, site: ThisSite, next: str = "/") -> Response:
    return _sign_in_page(request, site, local(next))


@router.post("/sign-in")
async def sign_in_form(request: Request, site: ThisSite) -> Response:
    form = await read_form(request)
    person, tenant = (str(form.get(name, "")).strip() for name in ("person", "tenant"))
    back, password = local(form.get("next")), str(form.get("password", ""))
    try:
        await check_form(site, request, request.cookies.get(cookie_name(site, "form")))
        if request.app.state.guesses.take(request.client.host if request.client else ""):
            raise SignoffError("rate_limited", "Too many tries.")
        await once.admit(request, site, request.cookies[cookie_name(site, "form")])
        session = await run_in_threadpool(sign_in.by_password, site.core, tenant or DEFAULT_TENANT, person, password)
    except SignoffError as error:
        return _sign_in_page(request, site, back, error, person=person, tenant=tenant)
    return _enter(site, session, back)


@router.post("/sign-out")
def sign_out(site: ThisSite, visitor: SignedIn) -> Response:
    sign_in.sign_out(site.core, visitor.session_id, visitor.tenant)
    response = RedirectResponse("/sign-in", 303)
    set_cookie(site, response, "session", "", 0)
    return response


def _welcome_page(request: Request, site: Site, token: Token | None, error: SignoffError | None = None) -> Response:
    gone = {} if token else {"status": 410}
    page = _form_page(request, site, "welcome.html", error, token=token, shortest=sign_in.SHORTEST_PASSWORD, **gone)
    # The secret is in this page's address, and a proxy logs the `Referer` of every request that follows.
    page.headers["Referrer-Policy"] = "strict-origin"
    return page


@router.api_route("/welcome/{secret}", methods=["GET", "HEAD"])
def welcome_page(request: Request, site: ThisSite, secret: str) -> Response:
    return _welcome_page(request, site, sign_in.invited(site.core, secret))


@router.post("/welcome/{secret}")
async def welcome(request: Request, site: ThisSite, secret: str) -> Response:
    token = await run_in_threadpool(sign_in.invited, site.core, secret)
    cookie = request.cookies.get(cookie_name(site, "form"), "")
    if token is None:
        await once.admit(request, site, cookie, may_act=False)  # This very form may have spent the link.
        return _welcome_page(request, site, None)
    try:
        await check_form(site, request, cookie)
        await once.admit(request, site, cookie)
        password = str((await read_form(request)).get("password", ""))
        return _enter(site, await run_in_threadpool(sign_in.accept, site.core, token, password), "/")
    except SignoffError as error:
        return _welcome_page(request, site, token, error)


def _callback(site: Site) -> str:
    return f"{site.url}/sign-in/oidc/callback"


@router.get("/sign-in/oidc")
async def oidc_start(request: Request, site: ThisSite, next: str = "/") -> Response:
    provider: Provider | None = request.app.state.oidc
    if provider is None:
        return RedirectResponse("/sign-in", 303)
    return await _to_provider(request, site, provider, local(next))


async def _to_provider(request: Request, site: Site, provider: Provider, back: str, *, plain: bool = False) -> Response:
    try:
        started = await provider.start(_callback(site), plain=plain)
    except SignoffError as error:
        return _sign_in_page(request, site, back, error)
    response = RedirectResponse(started.pop("url"), 303)
    kept = json.dumps({**started, "next": back, "until": site.now() + _OIDC_SECONDS})
    set_cookie(site, response, "oidc", site.keys.seal(kept, "oidc"), _OIDC_SECONDS)
    return response


def _started(site: Site, request: Request) -> dict[str, Any]:
    try:
        sealed = request.cookies.get(cookie_name(site, "oidc"), "")
        started: dict[str, Any] = json.loads(site.keys.unseal(sealed, "oidc"))
    except SignoffError:
        started = {"until": 0}
    if site.now() >= started["until"]:
        raise SignoffError("oidc_failed", "This browser started no sign-in, or took too long.")
    return started


@router.get("/sign-in/oidc/callback")
async def oidc_finish(request: Request, site: ThisSite) -> Response:
    provider: Provider | None = request.app.state.oidc
    if provider is None:
        return RedirectResponse("/sign-in", 303)
    try:
        started = _started(site, request)
        found = await provider.finish(_callback(site), started, request.query_params)
        identity = provider.settings.tenant, found.key, found.name, found.roles
        session = await run_in_threadpool(sign_in.by_identity, site.core, *identity, provider.managed)
        response = _enter(site, session, started["next"])
    except ScopeRefused:
        return await _to_provider(request, site, provider, started["next"], plain=True)
    except SignoffError as error:
        if error.code in ("not_eligible", "groups_unknown"):  # The page does not say all of why.
            log.warning("An OIDC sign-in was refused: %s", error)
        response = _sign_in_page(request, site, "/", error)
    set_cookie(site, response, "oidc", "", 0)
    return response


def install(app: FastAPI, provider: Oidc | None) -> None:
    if provider:
        roles = sign_in.roles_of_groups(app.state.site.core, provider.tenant, provider.roles)
        provider = replace(provider, roles=roles)
    app.state.oidc = Provider(provider) if provider else None
    # In front of each person's own count: it slows one address that tries many names, enrolled or not.
    app.state.guesses = Rate(1 / 3, 30, app.state.site.now)
    app.add_exception_handler(visitors.NotSignedIn, visitors.to_sign_in)
    app.include_router(router, include_in_schema=False)
