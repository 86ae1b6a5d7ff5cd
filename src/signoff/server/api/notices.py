"""Channels, who is on call, and who is away."""

from typing import Annotated, Any

from fastapi import Response
from pydantic import Field

from signoff.engine.identity import admins
from signoff.server.api import paging, shapes
from signoff.server.api.bodies import Body, Duration
from signoff.server.api.paging import Cursor, Limit
from signoff.server.api.routing import PERSON, Asked, Context, Routes, reply
from signoff.views.administration import Channel, Person

routes = Routes("Notices")

Until = Annotated[Duration, Field(description="A duration from now, or an ISO 8601 time with its zone.")]


class NewChannel(Body):
    name: str
    webhook: str | None = None
    apprise: str | None = None
    slack: dict[str, str] | None = None
    feishu: dict[str, str] | None = None
    topics: list[str] = Field(default_factory=list)
    tiers: list[str] = Field(default_factory=list)
    roles: list[str] = Field(default_factory=list)
    language: str = "en"
    zone: str | None = None


class Link(Body):
    person: str
    address: str | None = Field(description="Null takes the person's address away.")


class Trial(Body):
    person: str | None = None


class Absence(Body):
    until: Until | None
    delegate: str | None = None


class Duty(Body):
    role: str
    people: list[str]
    until: Until | None = None


def _as_admin(asked: Context) -> dict[str, str]:
    admins.require(asked.core, asked.tenant, asked.name, "change channels")
    return {"tenant": asked.tenant, "by": asked.name}


@routes("GET /v1/channels", PERSON, shapes.page(Channel))
def list_channels(asked: Asked, cursor: Cursor = None, limit: Limit = paging.USUAL) -> Response:
    """List the channels, and how their deliveries are going."""
    asked.require_any(admins.WATCHERS, "the channels")
    return paging.page_of(asked.gate.channels.list(tenant=asked.tenant), cursor, limit, lambda each: each.name)


@routes("POST /v1/channels", PERSON, Channel)
def add_channel(body: NewChannel, asked: Asked) -> Response:
    """Add a channel.

    A webhook's `secret` is in this answer and nowhere else.
    """
    options: dict[str, Any] = {**dict(body), **_as_admin(asked)}
    return reply(asked.gate.channels.add(**options))


@routes("POST /v1/channels/{channel}/link", PERSON, Channel)
def link_channel(channel: str, body: Link, asked: Asked) -> Response:
    """Set a person's address on a channel."""
    return reply(asked.gate.channels.link(channel, body.person, body.address, **_as_admin(asked)))


@routes("POST /v1/channels/{channel}/test", PERSON, Channel)
def test_channel(channel: str, body: Trial, asked: Asked) -> Response:
    """Send a test message."""
    return reply(asked.gate.channels.test(channel, body.person, **_as_admin(asked)))


@routes("POST /v1/channels/{channel}/remove", PERSON, None, 204)
def remove_channel(channel: str, asked: Asked) -> Response:
    """Remove a channel."""
    asked.gate.channels.remove(channel, **_as_admin(asked))
    return Response(status_code=204)


@routes("POST /v1/people/{person}/away", PERSON, Person)
def set_away(person: str, body: Absence, asked: Asked) -> Response:
    """Say that I am away and to whom I hand, or with a null `until` that I am back.

    An admin may say it for anyone.
    """
    admins.require_self(asked.core, asked.tenant, asked.name, person)
    return reply(asked.gate.people.away(person, body.until, delegate=body.delegate, tenant=asked.tenant, by=asked.name))


@routes("POST /v1/on-call", PERSON, None, 204)
def set_on_call(body: Duty, asked: Asked) -> Response:
    """Say who is on call for a role."""
    admins.require(asked.core, asked.tenant, asked.name, "say who is on call")
    asked.gate.people.on_call(body.role, body.people, until=body.until, tenant=asked.tenant, by=asked.name)
    return Response(status_code=204)
