"""A form must not overwrite what happened after its page was read.

A page notes how long the audit chains were before it read anything. When its form first writes to one of those
chains, the new events are compared with those that came in between, under the chain's lock. If both are about the
same thing, the transaction is rolled back. No use case has to take part.
"""

from contextvars import ContextVar
from dataclasses import dataclass, field

from signoff.engine.transaction.change import SYSTEM
from signoff.model import canonical
from signoff.model.errors import SignoffError
from signoff.model.names import fold
from signoff.model.phrase import say
from signoff.model.records import Event
from signoff.store import queries as q
from signoff.store.session import Session

Topic = tuple[object, ...]

#: These add to the record and replace nothing.
_ADDING = ("note", "notice.", "check.", "question.asked", "control.renewed", "refused")
_OUTCOMES = (
    *("action.succeeded", "action.partial", "action.failed", "action.abandoned"),
    *("item.", "receipt.contradicts", "resolution.a", "resolution.comp"),
)


def chain_name(task_id: str) -> str:
    """Short, and safe in a form's field."""
    return canonical.digest(task_id)[-10:]


@dataclass
class SentForm:
    #: The length of each chain when the form's page was read, by `chain_name`.
    seen: dict[str, int] = field(default_factory=dict)
    #: The form's last event in each chain to which it has written.
    wrote: dict[str, int] = field(default_factory=dict)
    #: The events for which it was refused.
    newer: list[Event] = field(default_factory=list)

    def check(self, session: Session) -> None:
        """Call it just before the commit."""
        own = [event for event in session.events if event.who != SYSTEM and event.kind != "refused"]
        for tenant, task_id in {(event.tenant, event.task_id) for event in own}:
            name = chain_name(task_id)
            # What follows the first write, such as a call's outcome, is recorded whatever else has happened.
            if name in self.seen and not self.wrote:
                first = min(event.seq for event in session.events if event.task_id == task_id)
                since = session.all(q.CHAIN, tenant=tenant, task_id=task_id, since=self.seen[name] + 1)
                mine = [event for event in own if event.task_id == task_id]
                if newer := _overwritten([event for event in since if event.seq < first], mine):
                    self.newer = newer
                    raise out_of_date()

    def committed(self, session: Session) -> None:
        for event in session.events:
            if event.who != SYSTEM and event.kind != "refused":
                self.wrote[chain_name(event.task_id)] = event.seq


#: The form that this request has sent, if it is one.
current: ContextVar[SentForm | None] = ContextVar("form", default=None)


def out_of_date() -> SignoffError:
    why = say("This page was out of date, so nothing was changed. It now shows how things stand.")
    return SignoffError("stale_form", why)


def _overwritten(between: list[Event], own: list[Event]) -> list[Event]:
    latest = {_sets(event): event for event in between}
    latest |= {("approvals", event.action_id): event for event in between if event.kind == "vote.approve"}
    found = {
        other.seq: other
        for event in own
        for topic in (_sets(event), _rests_on(event))
        if topic and (other := latest.get(topic))
        # A freeze is urgent, and after a lift there is none to overwrite.
        if (event.kind, other.kind) != ("freeze.set", "freeze.lifted")
    }
    return [found[seq] for seq in sorted(found)]


def _sets(event: Event) -> Topic | None:
    """What the event decides. A kind that is not named here decides its own kind, for the records that it names."""
    kind, data = event.kind, event.data

    def of(what: str, *names: str) -> Topic:
        return what, *(fold(str(data.get(name, ""))) for name in names)

    if kind.startswith(_ADDING):
        return None
    if kind.startswith(_OUTCOMES):
        return "outcome", event.action_id
    if kind.startswith("control."):
        # Time alone brings these two about, and a page shows them before they are recorded.
        by_itself = data.get("cause") == "lease_lapsed" or (kind == "control.human" and "until" not in data)
        return None if by_itself else ("control",)
    if kind.startswith("vote."):
        return "vote", event.action_id, event.who
    for kinds, topic in (
        (("person.added", "person.updated"), of("roles", "person")),
        (("person.disabled", "person.enabled"), of("access", "person")),
        (("person.away", "person.back"), of("away", "person")),
        (("person.on_call",), of("on_call", "role")),
        (("channel.linked",), of("contact", "channel", "person")),
        (("channel.",), of("channel", "channel")),
        (("freeze.",), of("freeze", "agent", "tool")),
        (("token.created",), of("token", "of", "name")),
        (("grant.given",), of("grant", "tool", "when", "like")),
        (("question.",), of("question", "question")),
    ):
        if kind.startswith(kinds):
            return topic
    return *of(kind, "person", "channel", "token", "grant"), event.action_id, event.who


def _rests_on(event: Event) -> Topic | None:
    """What must still be as the page showed it, although the event does not change it."""
    data = event.data
    if event.kind in ("note", "control.renewed"):
        return ("control",)
    if event.kind == "action.superseded":  # An edit discards the approvals.
        return "approvals", event.action_id
    if event.kind == "channel.linked":
        return "channel", fold(data["channel"])
    if event.kind.startswith("resolution.") or data.get("subject", "plan") != "plan":
        return "outcome", event.action_id
    return None
