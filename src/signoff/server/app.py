"""API, sign-in, inbox and worker as one ASGI application."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager
from importlib.metadata import PackageNotFoundError, version
from urllib.parse import urlsplit

from fastapi import FastAPI
from fastapi.responses import JSONResponse

from signoff.engine.maintenance import address
from signoff.engine.queries import installation
from signoff.model.errors import SignoffError
from signoff.sdk.gate import Gate
from signoff.server import api, chat, once
from signoff.server.auth.oidc import Oidc
from signoff.server.guards import Guards
from signoff.server.pages import inbox, oversight, sign_in
from signoff.server.site import Site, ThisSite

#: Requests a second for one token or session.
RATE = 200.0


def public_url(url: str) -> str:
    try:
        parts = urlsplit(url.strip())
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        valid = False
    if not valid or parts.path.strip("/") or parts.query or parts.fragment or parts.username:
        raise SignoffError(
            "invalid_url",
            f"{url!r} cannot be the public address. Give one with no path, such as https://signoff.example.com.",
        )
    return f"{parts.scheme}://{parts.netloc.lower()}".removesuffix(":443" if parts.scheme == "https" else ":80")


def _version() -> str:
    try:
        return version("signoff")
    except PackageNotFoundError:  # Run from a source tree.
        return "0"


def create_app(
    gate: Gate, *, url: str, oidc: Oidc | None = None, worker: bool = True, rate: float = RATE, publish: bool = True
) -> FastAPI:
    """`url` is where people reach it. With `publish` it is stored, so that all gates on the database link to it."""
    site = Site(gate, public_url(url))
    if publish:
        address.publish(site.core, site.url)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        running = ExitStack()
        if worker:
            running.enter_context(gate.worker())
        try:
            yield
        finally:
            await asyncio.to_thread(running.close)

    # The interactive documentation pages load scripts from another site.
    app = FastAPI(title="Signoff", version=_version(), lifespan=lifespan, docs_url=None, redoc_url=None)
    app.state.site = site
    once.install(app)
    app.add_middleware(Guards, secure=site.secure, rate=rate)
    app.add_api_route("/healthz", health, summary="Whether the server can reach its database")
    api.install(app)
    sign_in.install(app, oidc)
    chat.install(app)
    inbox.install(app)
    oversight.install(app)
    return app


def health(site: ThisSite) -> JSONResponse:
    try:
        installation.ping(site.core)
    except SignoffError as error:
        return JSONResponse({"status": error.code}, 503)
    return JSONResponse({"status": "ok"})
