"""The caller, the tools, people and tokens."""

from fastapi import Response

from signoff.engine.identity import admins, logins
from signoff.engine.queries import token_scope
from signoff.model import times
from signoff.model.names import ByName
from signoff.server.api import bodies, paging, shapes
from signoff.server.api.paging import Cursor, Limit
from signoff.server.api.routing import ANYONE, PERSON, Asked, Context, Routes, reply
from signoff.server.auth import links
from signoff.views import wire
from signoff.views.administration import Person, Token

routes = Routes("Administration")


@routes("GET /v1/me", ANYONE, shapes.Me)
def me(asked: Asked) -> Response:
    """Say whose token this is, and what limits it."""
    token = {name: value for name, value in wire.dump(asked.token).items() if name in shapes.Me.model_fields}
    roles = sorted(token_scope.roles(asked.core, asked.caller))
    return reply(token | {"roles": roles, "public_key": asked.gate.public_key})


@routes("GET /v1/tools", ANYONE, shapes.page(shapes.Tool))
def list_tools(asked: Asked, cursor: Cursor = None, limit: Limit = 200) -> Response:
    """List the tools that this token may use, with their schemas."""
    tools = [tool for tool in asked.gate.schemas() if asked.token._may_use(tool["name"])]
    return paging.page_of(tools, cursor, limit, lambda tool: tool["name"])


def _require_admin(asked: Context, doing: str) -> None:
    admins.require(asked.core, asked.tenant, asked.name, doing)


def _person(asked: Context, id: str) -> Response:
    return reply(ByName({each.id: each for each in asked.gate.people.list(tenant=asked.tenant)})[id])


@routes("GET /v1/people", PERSON, shapes.page(Person))
def list_people(asked: Asked, cursor: Cursor = None, limit: Limit = paging.USUAL) -> Response:
    """List the people."""
    asked.require_any(admins.READERS, "the people")
    return paging.page_of(asked.gate.people.list(tenant=asked.tenant), cursor, limit, lambda each: each.id)


@routes("PUT /v1/people/{person}", PERSON, Person)
def add_person(person: str, body: bodies.Roles, asked: Asked) -> Response:
    """Enrol a person, or replace their roles.

    A disabled person stays disabled.
    """
    _require_admin(asked, "change people")
    return reply(asked.gate.people.add(person, body.roles, tenant=asked.tenant, by=asked.name))


@routes("POST /v1/people/{person}/disable", PERSON, Person)
def disable_person(person: str, asked: Asked) -> Response:
    """Disable a person.

    Their tokens and sessions end for good, and their votes on plans not yet sent stop counting.
    """
    _require_admin(asked, "disable people")
    asked.gate.people.disable(person, tenant=asked.tenant, by=asked.name)
    return _person(asked, person)


@routes("POST /v1/people/{person}/enable", PERSON, Person)
def enable_person(person: str, asked: Asked) -> Response:
    """Enable a person again."""
    _require_admin(asked, "enable people")
    asked.gate.people.enable(person, tenant=asked.tenant, by=asked.name)
    return _person(asked, person)


@routes("POST /v1/people/{person}/invite", PERSON, shapes.Invitation)
def invite_person(person: str, asked: Asked) -> Response:
    """Make a one-time link with which a person sets a password."""
    _require_admin(asked, "invite people")
    token = logins.invite(asked.core, asked.tenant, person, by=asked.name)
    until = token.expires_at and times.iso(token.expires_at.timestamp())
    return reply({"url": links.address(asked.site.url, token), "expires_at": until})


@routes("GET /v1/tokens", PERSON, shapes.page(Token))
def list_tokens(asked: Asked, cursor: Cursor = None, limit: Limit = paging.USUAL) -> Response:
    """List the tokens, without their secrets."""
    asked.require_any(admins.READERS, "the tokens")
    return paging.page_of(asked.gate.tokens.list(tenant=asked.tenant), cursor, limit, lambda each: each.id)


@routes("POST /v1/tokens", PERSON, Token)
def create_token(body: bodies.NewToken, asked: Asked) -> Response:
    """Make a token for an agent, a person or an app.

    Its `secret` is in this answer and nowhere else.
    """
    _require_admin(asked, "make tokens")
    return reply(asked.gate.tokens.create(tenant=asked.tenant, by=asked.name, **dict(body)))


@routes("POST /v1/tokens/{token}/revoke", PERSON, Token)
def revoke_token(token: str, asked: Asked) -> Response:
    """Revoke a token."""
    _require_admin(asked, "revoke tokens")
    return reply(asked.gate.tokens.revoke(token, tenant=asked.tenant, by=asked.name))
