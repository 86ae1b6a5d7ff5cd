"""The HTTP API under /v1: an application of its own, so that its errors are never pages."""

from dataclasses import dataclass
from functools import cache, partial
from importlib import import_module
from importlib.util import find_spec
from urllib.parse import unquote

from fastapi import FastAPI, Request
from starlette.exceptions import HTTPException
from starlette.routing import Route
from starlette.types import Receive, Scope, Send

from signoff.model.errors import SignoffError
from signoff.operations.declaration import DECLARED
from signoff.runtime.io import LOOPING
from signoff.server import problems
from signoff.server.api import admin, customer, declared, document, events, insight, lists, reads, routing
from signoff.server.site import Site


@cache
def application() -> FastAPI:
    """It holds no state, so every server in the process shares it."""
    written = [route for part in (lists, reads, customer, events, admin, insight) for route in part.routes]
    api = FastAPI(routes=[*map(declared.route_of, DECLARED), *written], openapi_url=None, redirect_slashes=False)
    api.add_exception_handler(HTTPException, partial(problems.no_route, api.routes))
    api.add_exception_handler(Exception, problems.crashed)
    return api


@dataclass(eq=False)
class _Entrance:
    _site: Site

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        # An id may hold a slash, so the path is split before it is decoded.
        parts = (unquote(part.decode(errors="replace")) for part in scope["raw_path"].split(b"/"))
        path = "/".join(part.replace("%", "%25").replace("/", "%2F").replace("\n", "%0A") for part in parts)
        # Every body is JSON, whatever `curl -d` calls it. With bearer tokens, no other site can send one.
        headers = [header for header in scope["headers"] if header[0] != b"content-type"]
        headers.append((b"content-type", b"application/json"))
        own = {"path": path, "path_params": {}, "headers": headers, routing.SITE: self._site}
        await application()({**scope, **own}, receive, send)


@dataclass(eq=False)
class _Mcp:
    _site: Site

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            token = await LOOPING.store(routing.authenticate, self._site, Request(scope))
            if token.kind != "agent":
                raise SignoffError("forbidden", f"This takes an agent's token, and {token.name} is no agent.")
            if find_spec("mcp") is None:
                raise SignoffError("not_found", "MCP is off: this server was installed without the extra `mcp`.")
        except SignoffError as error:
            await problems.problem(error)(scope, receive, send)
            return
        mcp = await LOOPING.store(import_module, "signoff.server.mcp")
        await mcp.serve(self._site, token, scope, receive, send)


def install(app: FastAPI) -> None:
    app.router.routes.insert(0, Route("/mcp", _Mcp(app.state.site), methods=["POST"], include_in_schema=False))
    for path in ("/metrics", "/v1/{rest:path}"):
        app.router.routes.insert(0, Route(path, _Entrance(app.state.site), include_in_schema=False))
    app.openapi = partial(document.build, application(), app.version)  # type: ignore[method-assign]
