"""The channels, who is on call, and being away."""

from collections.abc import Callable, Iterable
from datetime import UTC, datetime
from functools import partial

from fastapi import Response

from signoff.engine.queries import visible
from signoff.model.errors import SignoffError
from signoff.model.names import ByName
from signoff.model.phrase import say
from signoff.notify import settings
from signoff.server.pages import local_times
from signoff.server.pages.rendering import reader_of
from signoff.server.pages.visit import Pages, ThisVisit, Visit
from signoff.views.administration import Channel, Person
from signoff.views.cards.reader import Reader

router = Pages()

_EXAMPLES = {
    "apprise": {"url": "mailtos://user:password@smtp.example.com?from=signoff@example.com&to={address}"},
    "webhook": {"url": "https://app.example.com/signoff"},
    "slack": {"bot_token": "xoxb-…", "app_token": "xapp-…", "room": "C012AB3CD", "api": "https://slack.com/api/"},
    "feishu": {"app_id": "cli_a1b2c3d4", "room": "oc_a1b2c3d4", "api": "https://open.larksuite.com"},
}


@router.page("/admin/channels")
def channels_page(visit: ThisVisit) -> Response:
    return _channels(visit)


def _channels(visit: Visit, made: Channel | None = None) -> Response:
    listed = {"channels": visit.me.channels.list(), "people": visible.colleagues(visit.core, visit.caller)}
    fields = {kind: (*needed, *optional) for kind, (needed, optional, _) in settings.KINDS.items()}
    needed = {kind: needed for kind, (needed, _, _) in settings.KINDS.items()}
    return visit.page(
        "channels", made=made, fields=fields, needed=needed, examples=_EXAMPLES, topics=settings.TOPICS, **listed
    )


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
    zone = reader_of(visit.request).zone or UTC
    ends = {role: local_times.shown(end, zone) for role in roles if (end := _end_of_turn(people, role))}
    return visit.page("duty", me=me, people=people, roles=roles, ends=ends, zone=str(zone))


def _end_of_turn(people: Iterable[Person], role: str) -> datetime | None:
    ends = (ByName(each.on_call_until).get(role) for each in people)
    return max(filter(None, ends), default=None)


def _until(visit: Visit) -> datetime | None:
    """An end that was left as it was shown is kept to the second."""
    zone = Reader.choose(zone=visit.text("zone")).zone or UTC
    end = _end_of_turn(visible.colleagues(visit.core, visit.caller), visit.text("role"))
    if "until" not in visit.posted or (end and visit.text("until") == local_times.shown(end, zone)):
        return end
    try:
        return local_times.read(visit.text("until"), zone) if visit.text("until") and visit.names("people") else None
    except ValueError:
        raise SignoffError("invalid_duration", local_times.UNREADABLE) from None


@router.post("/duty")
def on_duty(visit: ThisVisit) -> Response:
    people, text = visit.me.people, visit.text

    steps = {
        "away": lambda: people.away(visit.by, text("lasting"), delegate=text("delegate") or None),
        "back": lambda: people.away(visit.by, None, delegate=None),
        "on_call": lambda: people.on_call(text("role"), visit.names("people"), until=_until(visit)),
    }
    return visit.take(steps, "/duty", lambda: duty_page(visit))
