"""The channels, who is on call, and being away."""

from collections.abc import Callable
from functools import partial

from fastapi import Response

from signoff.engine.queries import visible
from signoff.model.phrase import say
from signoff.notify import settings
from signoff.server.pages.visit import Pages, ThisVisit, Visit
from signoff.views.administration import Channel

router = Pages()


@router.page("/admin/channels")
def channels_page(visit: ThisVisit) -> Response:
    return _channels(visit)


def _channels(visit: Visit, made: Channel | None = None) -> Response:
    listed = {"channels": visit.me.channels.list(), "people": visible.colleagues(visit.core, visit.caller)}
    fields = {kind: (*needed, *optional) for kind, (needed, optional, _) in settings.KINDS.items()}
    return visit.page("channels", made=made, fields=fields, topics=settings.TOPICS, **listed)


@router.post("/admin/channels")
def on_channels(visit: ThisVisit) -> Response:
    channels, text = visit.me.channels, visit.text

    def add(kind: str) -> Response:
        needed, optional, _ = settings.KINDS[kind]
        given = {name: text(name) for name in (*needed, *optional)} if kind in settings.CHAT else text("url")
        routing = {name: visit.names(name) for name in ("topics", "tiers", "roles")}
        options = {kind: given, "language": text("language") or "en", "zone": text("zone") or None, **routing}
        return _channels(visit, channels.add(text("name"), **options))  # type: ignore[arg-type]

    def test() -> None:
        channels.test(text("channel"), text("person") or None)
        visit.notice = say("The test was sent.")

    steps: dict[str, Callable[[], object]] = {
        **{f"add-{kind}": partial(add, kind) for kind in settings.KINDS},
        "link": lambda: channels.link(text("channel"), text("person"), text("address") or None),
        "test": test,
        "remove": lambda: channels.remove(text("channel")),
    }
    return visit.take(steps, "/admin/channels", lambda: _channels(visit))


@router.page("/duty")
def duty_page(visit: ThisVisit) -> Response:
    people = visible.colleagues(visit.core, visit.caller)
    roles = sorted({role for each in people for role in each.roles} - {"admin", "auditor"})
    me = next(each for each in people if each.id == visit.by)
    return visit.page("duty", me=me, people=people, roles=roles)


@router.post("/duty")
def on_duty(visit: ThisVisit) -> Response:
    people, text = visit.me.people, visit.text

    steps = {
        "away": lambda: people.away(visit.by, text("lasting"), delegate=text("delegate") or None),
        "back": lambda: people.away(visit.by, None, delegate=None),
        "on_call": lambda: people.on_call(text("role"), visit.names("people")),
    }
    return visit.take(steps, "/duty", lambda: duty_page(visit))
