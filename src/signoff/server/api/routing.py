"""What every route does first, in this order: who is it, may their kind do this, and is the body sound JSON."""

from __future__ import annotations

import inspect
import math
from collections.abc import Callable, Coroutine
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Annotated, Any, TypeVar
from urllib.parse import unquote

from fastapi import Depends, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.routing import APIRoute

from signoff.engine.identity import tokens
from signoff.engine.queries import read_access, token_scope
from signoff.model import bounds, canonical
from signoff.model.errors import SignoffError
from signoff.runtime import tracing
from signoff.runtime.io import LOOPING
from signoff.server import problems
from signoff.server.api import strict
from signoff.server.guards import BODY_BYTES
from signoff.server.site import Site
from signoff.store.session import Session
from signoff.views import wire
from signoff.views.action import Action
from signoff.views.administration import Token
from signoff.views.caller import Caller

Endpoint = TypeVar("Endpoint", bound=Callable[..., Any])

SITE, _ASKED = "signoff.site", "signoff.asked"
ANYONE, AGENT, PERSON, PERSON_OR_APP = ("agent", "app", "person"), ("agent",), ("person",), ("app", "person")
AGENT_OR_PERSON = ("agent", "person")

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

    @cached_property
    def caller(self) -> Caller:
        return Caller.of(self.token)

    @property
    def channel(self) -> str:
        return f"app:{self.name}"[: bounds.NAME_LENGTH] if self.token.kind == "app" else "api"

    def by(self, actor: str | None) -> str:
        assert self.about
        return token_scope.decider(self.core, self.caller, self.about, actor)

    def sight(self, session: Session) -> read_access.Sight:
        return read_access.Sight(self.core, session, self.caller)

    def require_any(self, roles: frozenset[str], to_read: str) -> None:
        if roles.isdisjoint(token_scope.roles(self.core, self.caller)):
            raise read_access.forbidden(self.caller, to_read)

    def reads_evidence(self, action_id: str) -> bool:
        with self.core.db.read() as session:
            return self.sight(session).evidence(read_access.in_tenant(session, self.caller, action_id))

    def reply(self, value: Any) -> Response:
        return reply(value, self)

    def check_again(self) -> None:
        """A token may be revoked while its holder waits."""
        authenticate(self.site, self.request)


async def _context(request: Request) -> Context:
    context: Context = request.scope[_ASKED]
    return context


Asked = Annotated[Context, Depends(_context)]


def shown(value: Any, to: Context | None) -> Any:
    """A snapshot as it may leave the server. Unless its reader is named, and decides, it holds no evidence."""
    if isinstance(value, Action):
        readable = to and value._plan.head.get("evidence") and to.reads_evidence(value.id)
        return value if readable else replace(value, _plan=value._plan.without_evidence())
    if isinstance(inner := getattr(value, "action", None), Action):
        return replace(value, action=shown(inner, to))
    return value


def reply(value: Any, to: Context | None = None) -> Response:
    return Response(wire.encode(wire.dump(shown(value, to))), media_type="application/json")


def authenticate(site: Site, request: Request) -> Token:
    scheme, _, secret = request.headers.get("authorization", "").strip().partition(" ")
    if scheme.lower() != "bearer":
        raise SignoffError("unauthenticated", "Send a token: `Authorization: Bearer TOKEN`.")
    if (token := tokens.authenticate(site.core, secret.strip())) is None:
        raise SignoffError("unauthenticated", "The token is unknown, expired or revoked. Ask an admin for a new one.")
    return token


def read_body(body: bytes) -> Any:
    """JSON with one reading only: no key twice, no NaN, and no fraction rounded."""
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
        for kind in request.path_params.keys() & {"action", "question", "grant"}:
            asked.about = token_scope.subject(site.core, asked.caller, kind, request.path_params[kind])
        if asked.token.kind not in self.kinds:
            takes = " or ".join(f"{'a' if each == 'person' else 'an'} {each}'s" for each in self.kinds)
            raise self._refusal(asked, f"This takes {takes} token, and {asked.name} is no such caller.", "forbidden")
        request.data = read_body(body)
        return asked

    def _refusal(self, asked: Context, why: str, code: str) -> SignoffError:
        about = asked.about or token_scope.task_if_any(asked.core, asked.caller, asked.request.path_params.get("task"))
        return token_scope.refusal(asked.core, asked.caller, about, f"{self.summary}: refused. {why}", code)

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
                    raise await LOOPING.store(self._refusal, asked, why, "invalid_request") from None
                return problems.invalid(error)

        async def handle(request: Request) -> Response:
            request.scope["path_params"] = {name: unquote(value) for name, value in request.path_params.items()}
            try:
                with tracing.continuing(request.headers):
                    return await checked(_Request(request.scope, request.receive))
            except SignoffError as error:
                return problems.problem(error)

        return handle


class Routes(list[Route]):
    """One file's routes. A route cannot be declared without the kinds of token that may use it."""

    def __init__(self, tag: str) -> None:
        self._tag = tag

    def __call__(
        self, address: str, kinds: tuple[str, ...], gives: Any, status: int = 200, **options: Any
    ) -> Callable[[Endpoint], Endpoint]:
        """`address` is "METHOD /path". The function's name and docstring go into the OpenAPI document."""
        method, path = address.split()

        def declare(endpoint: Endpoint) -> Endpoint:
            summary, _, rest = inspect.cleandoc(endpoint.__doc__ or "").partition("\n\n")
            route = Route(
                path,
                endpoint,
                methods=[method],
                status_code=status,
                response_model=gives,
                tags=[self._tag],
                operation_id=endpoint.__name__,
                summary=summary.removesuffix("."),
                description=f"{rest}\n\nTokens: {', '.join(kinds)}.".strip(),
                **options,
            )
            route.kinds = kinds
            self.append(route)
            return endpoint

        return declare
