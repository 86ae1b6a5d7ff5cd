"""`client.people` and `client.tokens`: the methods of the gate's, for an admin's token."""

from __future__ import annotations

from collections.abc import Iterable
from datetime import datetime
from typing import Any

from signoff.model import bounds, times
from signoff.model.errors import SignoffError
from signoff.runtime.io import BLOCKING, run
from signoff.sdk.client.connection import Request, path
from signoff.sdk.client.remote import Remote
from signoff.views import wire
from signoff.views.administration import Person, Token


def check(remote: Remote, tenant: str | None, by: str | None = None) -> dict[str, Any]:
    """The token's facts. A `tenant` or `by` that is given must be its own."""
    me = run(remote.me(BLOCKING))
    if tenant not in (None, me["tenant"]):
        raise SignoffError("forbidden", f"This token is for the tenant {me['tenant']}, not for {tenant}.")
    run(remote.speak_as(BLOCKING, by))
    return me


def names(values: Iterable[str] | str | None) -> list[str] | None:
    return None if values is None else [values] if isinstance(values, str) else list(values)


def _end(until: datetime | times.Duration | None) -> str | float | None:
    """A time with no zone is in this machine's, not in the server's."""
    end = None if until is None else times.time_or_seconds(until)
    return end.isoformat() if isinstance(end, datetime) else end


class People:
    def __init__(self, remote: Remote) -> None:
        self._remote = remote

    def add(
        self, id: str, roles: Iterable[str] | str = (), *, tenant: str | None = None, by: str | None = None
    ) -> Person:
        check(self._remote, tenant, by)
        request = Request("PUT", path("people", bounds.name(id, "person's id")), {"roles": names(roles)})
        return wire.load(Person, run(self._remote.connection.send(BLOCKING, request))[0])

    def invite(self, id: str, *, tenant: str | None = None, by: str | None = None) -> str:
        check(self._remote, tenant, by)
        where = path("people", bounds.name(id, "person's id"), "invite")
        return str(run(self._remote.post(BLOCKING, where, repeatable=True))["url"])

    def disable(self, id: str, *, tenant: str | None = None, by: str | None = None) -> None:
        check(self._remote, tenant, by)
        run(self._remote.post(BLOCKING, path("people", bounds.name(id, "person's id"), "disable"), repeatable=True))

    def enable(self, id: str, *, tenant: str | None = None, by: str | None = None) -> None:
        check(self._remote, tenant, by)
        run(self._remote.post(BLOCKING, path("people", bounds.name(id, "person's id"), "enable"), repeatable=True))

    def away(
        self,
        id: str,
        until: datetime | times.Duration | None,
        *,
        delegate: str | None = None,
        tenant: str | None = None,
        by: str | None = None,
    ) -> Person:
        check(self._remote, tenant, by)
        where, body = (
            path("people", bounds.name(id, "person's id"), "away"),
            {"until": _end(until), "delegate": delegate},
        )
        return wire.load(Person, run(self._remote.post(BLOCKING, where, repeatable=True, **body)))

    def on_call(
        self,
        role: str,
        people: Iterable[str] | str,
        *,
        until: datetime | times.Duration | None = None,
        tenant: str | None = None,
        by: str | None = None,
    ) -> None:
        check(self._remote, tenant, by)
        run(
            self._remote.post(BLOCKING, "/on-call", repeatable=True, role=role, people=names(people), until=_end(until))
        )

    def list(self, *, tenant: str | None = None) -> tuple[Person, ...]:
        check(self._remote, tenant)
        return wire.load(tuple[Person, ...], list(self._remote.each("/people")))


class Tokens:
    def __init__(self, remote: Remote) -> None:
        self._remote = remote

    def create(
        self,
        *,
        agent: str | None = None,
        person: str | None = None,
        app: str | None = None,
        tenant: str | None = None,
        tools: Iterable[str] | str | None = None,
        actors: Iterable[str] | str | None = None,
        for_actor: str | None = None,
        lasting: times.Duration | None = None,
        unseen: bool = False,
        by: str | None = None,
    ) -> Token:
        check(self._remote, tenant, by)
        body: dict[str, Any] = {"agent": agent, "person": person, "app": app, "for_actor": for_actor}
        body |= {"tools": names(tools), "actors": names(actors), "unseen": unseen}
        body["lasting"] = None if lasting is None else times.seconds(lasting)
        return wire.load(Token, run(self._remote.post(BLOCKING, "/tokens", repeatable=False, **body)))

    def revoke(self, id: str, *, tenant: str | None = None, by: str | None = None) -> Token:
        check(self._remote, tenant, by)
        return wire.load(Token, run(self._remote.post(BLOCKING, path("tokens", id, "revoke"), repeatable=True)))

    def list(self, *, tenant: str | None = None) -> tuple[Token, ...]:
        check(self._remote, tenant)
        return wire.load(tuple[Token, ...], list(self._remote.each("/tokens")))
