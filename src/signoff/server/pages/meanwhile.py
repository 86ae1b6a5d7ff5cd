"""What happened between the reading of a page and the sending of its form, in words."""

from collections.abc import Iterator

from fastapi import Request

from signoff.engine.operations import sent_forms
from signoff.model import times
from signoff.model.names import same
from signoff.model.phrase import Phrase, say
from signoff.model.records import Event
from signoff.model.words import listed
from signoff.server import once
from signoff.views.cards import outcome, timeline

_MOST = 5
#: The events of the administration that each page shows the state of, and so may tell.
_SHOWN_ON = {
    "/admin/people": ("person.added", "person.updated", "person.disabled", "person.enabled"),
    "/admin/tokens": ("token.",),
    "/admin/channels": ("channel.",),
    "/admin/freeze": ("freeze.",),
    "/duty": ("person.away", "person.back", "person.on_call"),
}
_OF_A_TASK = ("control.", "note", "grant.")


def changes(request: Request) -> list[Phrase] | None:
    """The latest few, oldest first. None if it is not known when the form's page was read."""
    if (form := once.form_of(request)) is None or (about := getattr(request.state, "subject", None)) is None:
        return None
    events = sent_forms.since(request.app.state.site.core, request.state.visitor.tenant, about, form)
    if events is None or form.wrote:
        return None
    found = form.newer or [event for event in events if _concerns(event, about, request)]
    return [
        say("{name}: {value}", name=times.moment(event.at), value=words) for event in found for words in _words(event)
    ][-_MOST:]


def _concerns(event: Event, about: sent_forms.Subject, request: Request) -> bool:
    data, visitor = event.data, request.state.visitor
    if not about.task_id:
        is_shown = event.kind.startswith(_SHOWN_ON.get(request.url.path, ()))
        # Someone with no role sees no colleagues.
        may_see = bool(visitor.roles) or same(data.get("person"), visitor.id)
        return is_shown and may_see and data.get("of") not in ("session", "link")
    if about.id is None:
        return event.kind.startswith(_OF_A_TASK)
    return about.id in (event.action_id, data.get("question")) and not event.kind.startswith(("refused", "notice."))


def _words(event: Event) -> Iterator[Phrase]:
    if event.task_id:
        yield from (entry.line.text for entry in timeline.entries([event], {}))
        return
    data, who = event.data, outcome.named(event.who)
    name = data.get("channel") or data.get("person") or data.get("name")
    roles, people = data.get("roles") or [say("No roles")], data.get("people") or [say("Nobody")]
    frozen = " ".join(data[each] for each in ("agent", "tool") if each in data) or say("All writes")
    kind = "invited" if (event.kind, data.get("of")) == ("token.created", "invitation") else event.kind
    yield {
        "person.added": say("{who} added {name}.", who=who, name=name),
        "person.updated": say("{who} set the roles of {name} to: {roles}.", who=who, name=name, roles=listed(roles)),
        "person.disabled": say("{who} disabled {name}.", who=who, name=name),
        "person.enabled": say("{who} enabled {name}.", who=who, name=name),
        "person.away": say("{name} went away.", name=name),
        "person.back": say("{name} came back.", name=name),
        "person.on_call": say(
            "{who} changed who is on call as {role} to: {people}.",
            who=who,
            role=data.get("role"),
            people=listed(people),
        ),
        "invited": say("{who} made an invitation for {name}.", who=who, name=name),
        "token.created": say("{who} made a token for {name}.", who=who, name=name),
        "token.revoked": say("{who} revoked a token of {name}.", who=who, name=name),
        "channel.added": say("{who} added the channel {name}.", who=who, name=name),
        "channel.removed": say("{who} removed the channel {name}.", who=who, name=name),
        "channel.linked": say(
            "{who} changed the address of {person} in {name}.", who=who, person=data.get("person"), name=name
        ),
        "freeze.set": say("{who} set a freeze: {scope}.", who=who, scope=frozen),
        "freeze.lifted": say("{who} lifted a freeze: {scope}.", who=who, scope=frozen),
    }.get(kind, say("{who} changed {name}.", who=who, name=name))
