"""What every route does first, in this order: who is it, may their kind do this, and is the body valid JSON."""

import inspect
import math
from collections.abc import Callable, Coroutine
from dataclasses import dataclass, replace
from typing import Annotated, Any, TypeVar
from urllib.parse import unquote

from fastapi import Depends, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.routing import APIRoute

from signoff.engine import operations, sign_in
from signoff.engine.operations import for_apps, results
from signoff.engine.queries import token_scope
from signoff.model import bounds, canonical
from signoff.model.errors import SignoffError
from signoff.runtime import tracing
from signoff.runtime.io import LOOPING
from signoff.server import problems
from signoff.server.api import strict
from signoff.server.guards import BODY_BYTES
from signoff.server.site import Site
from signoff.views import wire
from signoff.views.administration import Token
from signoff.views.caller import Caller

Endpoint = TypeVar("Endpoint", bound=Callable[..., Any])

SITE, _ASKED = "signoff.site", "signoff.asked"

#: Members by which a body would say who it is from, or that it is approved already.
_CLAIMS = frozenset({"approved", "approve", "approved_by", "by", "tenant", "agent", "roles", "tier", "vouched"})
#: How far inside a body the deepest arguments begin: those of an escalation's candidate.
_ENVELOPE_DEPTH = 3


@dataclass
class Context:
    """One authenticated request."""

    site: Site
    request: Request
    token: Token
    #: The action, question or grant that the path names. It is in the caller's tenant.
    about: token_scope.Subject | None = None

    def __post_init__(self) -> None:
        self.gate, self.core = self.site.gate, self.site.core
        self.tenant, self.name = self.token.tenant, self.token.name
        self.caller = replace(Caller.of(self.token), site_url=self.site.url)

    def view(self, kind: Any, result: Any) -> Any:
        """The view of one of the engine's records, as this caller may see it."""
        return results.view(self.core, self.caller, kind, result)

    def check_again(self) -> None:
        """A token may be revoked while its holder waits."""
        authenticate(self.site, self.request)


async def _context(request: Request) -> Context:
    context: Context = request.scope[_ASKED]
    return context


Asked = Annotated[Context, Depends(_context)]


def reply(value: Any) -> Response:
    return Response(wire.encode(wire.dump(value)), media_type="application/json")


def authenticate(site: Site, request: Request) -> Token:
    scheme, _, secret = request.headers.get("authorization", "").strip().partition(" ")
    if scheme.lower() != "bearer":
        raise SignoffError("unauthenticated", "Send a token: `Authorization: Bearer TOKEN`.")
    if (token := sign_in.bearer(site.core, secret.strip())) is None:
        raise SignoffError("unauthenticated", "The token is unknown, expired or revoked. Ask an admin for a new one.")
    return token


def read_body(body: bytes) -> Any:
    """JSON that can be read in only one way: no key twice, no NaN, and no fraction rounded."""
    try:
        data = canonical.parse(body, BODY_BYTES, subject="The body is")
    except SignoffError as error:
        if error.code == "too_large":
            raise
        raise SignoffError("invalid_json", error.message) from None
    level = [data]
    for _ in range(bounds.NESTING + _ENVELOPE_DEPTH + 1):
        if any(type(value) is float and not math.isfinite(value) for value in level):
            raise SignoffError("invalid_json", "NaN and infinities are not JSON.")
        nested = (value for value in level if type(value) in (dict, list))
        if not (level := [item for value in nested for item in (value.values() if type(value) is dict else value)]):
            return data
    raise SignoffError("too_large", f"The body holds a value that is nested more than {bounds.NESTING} levels deep.")


class _Request(Request):
    data: Any = None

    async def body(self) -> bytes:
        # No body is an empty object, so that an error can name the members that are missing.
        return await super().body() or b"{}"

    async def json(self) -> Any:
        return self.data


class Route(APIRoute):
    #: The kinds of token that may use it.
    kinds: tuple[str, ...] = ()

    def _admit(self, request: _Request, body: bytes) -> Context:
        site = request.scope[SITE]
        asked = Context(site, request, authenticate(site, request))
        asked.about = operations.admit(site.core, asked.caller, self.kinds, str(self.summary), request.path_params)
        request.data = read_body(body)
        return asked

    def _refusal(self, asked: Context, why: str) -> SignoffError:
        about = asked.about or token_scope.task_if_any(asked.core, asked.caller, asked.request.path_params.get("task"))
        message = f"{self.summary}: refused. {why}"
        return token_scope.refusal(asked.core, asked.caller, about, message, "invalid_request")

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        proceed = super().get_route_handler()
        parameters = [each.alias for each in self.dependant.query_params]

        async def checked(request: _Request) -> Response:
            asked = request.scope[_ASKED] = await LOOPING.store(self._admit, request, await request.body())
            try:
                strict.check(request.query_params, parameters, {} if self.body_field else request.data)
                return await proceed(request)
            except RequestValidationError as error:
                extra = {fault["loc"][-1] for fault in error.errors() if fault["type"] == "extra_forbidden"}
                if claims := ", ".join(sorted(extra & _CLAIMS)):
                    why = f"The token says who is calling, and only people approve. A body cannot set: {claims}."
                    raise await LOOPING.store(self._refusal, asked, why) from None
                return problems.invalid(error)

        async def handle(request: Request) -> Response:
            request.scope["path_params"] = {name: unquote(value) for name, value in request.path_params.items()}
            try:
                with tracing.continuing(request.headers):
                    return await checked(_Request(request.scope, request.receive))
            except SignoffError as error:
                is_app = _ASKED in request.scope and request.scope[_ASKED].token.kind == "app"
                return problems.problem(for_apps.refusal(error) if is_app else error)

        return handle


def route(
    endpoint: Callable[..., Any], tag: str, address: str, kinds: tuple[str, ...], gives: Any, **options: Any
) -> Route:
    """`address` is "METHOD /path". The function's name and docstring go into the OpenAPI document."""
    method, path = address.split()
    summary, _, rest = inspect.cleandoc(endpoint.__doc__ or "").partition("\n\n")
    made = Route(
        path,
        endpoint,
        methods=[method],
        response_model=gives,
        operation_id=endpoint.__name__,
        summary=summary.removesuffix("."),
        description=f"{rest}\n\nTokens: {', '.join(kinds)}.".strip(),
        **{"tags": [tag], **options},
    )
    made.kinds = kinds
    return made


class Routes(list[Route]):
    """One file's hand-written routes: long polls, streams and lists that the database pages."""

    def __init__(self, tag: str) -> None:
        self._tag = tag

    def __call__(
        self, address: str, kinds: tuple[str, ...], gives: Any, **options: Any
    ) -> Callable[[Endpoint], Endpoint]:
        def declare(endpoint: Endpoint) -> Endpoint:
            self.append(route(endpoint, self._tag, address, kinds, gives, **options))
            return endpoint

        return declare
