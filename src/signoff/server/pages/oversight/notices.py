"""The channels, who is on call, and being away."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from fastapi import Response

from signoff.engine.identity import admins
from signoff.engine.queries import read_access
from signoff.model.phrase import say
from signoff.notify import settings
from signoff.server.pages.inbox.routing import Pages
from signoff.server.pages.oversight.visit import ThisVisit, Visit
from signoff.views.administration import Channel

router = Pages()


@router.page("/admin/channels")
def channels_page(visit: ThisVisit) -> Response:
    return _channels(visit)


def _channels(visit: Visit, made: Channel | None = None) -> Response:
    read_access.require(visit.core, visit.caller, "channels")
    gate, tenant = visit.gate, visit.tenant
    listed = {"channels": gate.channels.list(tenant=tenant), "people": gate.people.list(tenant=tenant)}
    fields = {kind: (*needed, *optional) for kind, (needed, optional, _) in settings.KINDS.items()}
    return visit.page("channels", made=made, fields=fields, topics=settings.TOPICS, **listed)


@router.post("/admin/channels")
def on_channels(visit: ThisVisit) -> Response:
    channels, text, who = visit.gate.channels, visit.text, {"tenant": visit.tenant, "by": visit.by}
    admins.require(visit.core, visit.tenant, visit.by, "change channels")

    def add(kind: str) -> Response:
        needed, optional, _ = settings.KINDS[kind]
        given = {name: text(name) for name in (*needed, *optional)} if kind in settings.CHAT else text("url")
        routing = {name: visit.names(name) for name in ("topics", "tiers", "roles")}
        options = {kind: given, "language": text("language") or "en", "zone": text("zone") or None, **routing, **who}
        return _channels(visit, channels.add(text("name"), **options))  # type: ignore[arg-type]

    def test() -> None:
        channels.test(text("channel"), text("person") or None, **who)
        visit.notice = say("The test was sent.")

    steps: dict[str, Callable[[], object]] = {
        **{f"add-{kind}": partial(add, kind) for kind in settings.KINDS},
        "link": lambda: channels.link(text("channel"), text("person"), text("address") or None, **who),
        "test": test,
        "remove": lambda: channels.remove(text("channel"), **who),
    }
    return visit.take(steps, "/admin/channels", lambda: _channels(visit))


@router.page("/duty")
def duty_page(visit: ThisVisit) -> Response:
    """Whoever has a role sees who else has one, so as to choose a delegate."""
    everyone = visit.gate.people.list(tenant=visit.tenant)
    people = [each for each in everyone if not each.disabled and (visit.visitor.roles or each.id == visit.by)]
    roles = sorted({role for each in people for role in each.roles} - {"admin", "auditor"})
    me = next(each for each in people if each.id == visit.by)
    return visit.page("duty", me=me, people=people, roles=roles)


@router.post("/duty")
def on_duty(visit: ThisVisit) -> Response:
    people, text, who = visit.gate.people, visit.text, {"tenant": visit.tenant, "by": visit.by}

    def on_call() -> None:
        admins.require(visit.core, visit.tenant, visit.by, "say who is on call")
        people.on_call(text("role"), visit.names("people"), until=None, **who)

    steps = {
        "away": lambda: people.away(visit.by, text("lasting"), delegate=text("delegate") or None, **who),
        "back": lambda: people.away(visit.by, None, delegate=None, **who),
        "on_call": on_call,
    }
    return visit.take(steps, "/duty", lambda: duty_page(visit))
