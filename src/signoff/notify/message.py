"""One notice as any channel gets it, and what a channel must be able to do."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from email.utils import parsedate_to_datetime
from time import time
from typing import Any, Protocol, runtime_checkable

from signoff.model.phrase import Phrase, say
from signoff.views.cards.card import Card
from signoff.views.cards.reader import Reader
from signoff.views.cards.sheet import Row

#: How long any service may take to answer.
TIMEOUT = 15


@dataclass(frozen=True)
class Message:
    """All of its text is safe to show as text, and none of it is markup."""

    #: The same on every retry.
    id: str
    reader: Reader
    title: str
    #: The summary, for a channel that shows no card.
    lines: list[str]
    url: str | None = None
    urgent: bool = False
    #: For a request: its whole card, and whether the policy lets chat decide it.
    card: Card | None = None
    decidable: bool = False
    #: For a room: the linked addresses of those whom an urgent notice is for.
    mentions: list[str] = field(default_factory=list)
    #: For a tool with no preview: the arguments that tell the call apart. They are also the first of the `lines`.
    telling: str = ""
    #: For a webhook.
    data: dict[str, Any] = field(default_factory=dict)

    @property
    def ticket(self) -> str:
        """The value of a button: the action's id and the plan's hash."""
        assert self.card
        return f"{self.card.action_id} {self.card.plan_hash}"

    def say(self, words: Phrase) -> str:
        return self.reader.say(words)

    def sections(self) -> Iterator[str]:
        """Each row under its label. Someone else's lines are marked, so they cannot be mistaken for ours."""
        if (card := self.card) is None:
            yield "\n".join(self.lines)
            return
        yield "\n".join([self.say(card.title), *(f"⚠ {self.say(warning)}" for warning in card.warnings)])
        rows: list[Row] = [*card.outcome, *card.plan, *filter(None, [card.note]), *card.decision]
        steps = ""
        for row in (row for row in rows if row.name not in _LEFT_TO_THE_PAGE):
            lines = ("\u2003" * each.depth + _MARKS.get(each.kind, "") + self.say(each.text) for each in row.lines)
            label, text = self.say(row.label), "\n".join(lines)
            text = f"{label}\n{text}" if "\n" in text else f"{label}: {text}"
            if steps and (row.name != "step" or len(steps) + len(text) > _STEPS_TOGETHER):
                yield steps
                steps = ""
            if row.name == "step":
                steps = f"{steps}\n\n{text}".lstrip("\n")
            else:
                yield text
        yield from filter(None, [steps])


_MARKS = {"quoted": "│ ", "removed": "− ", "added": "+ ", "alert": "⚠ "}
#: Rows that chat leaves out, since they do not describe what the call does.
_LEFT_TO_THE_PAGE = ("if_silent", "read_at")
#: A service takes only so many sections, so short steps share one of about this length.
_STEPS_TOGETHER = 1400
PARTIAL = say("This shows only part of the request. Open it to read all of it, and to approve.")
APPROVE, REJECT, OPEN = say("Approve"), say("Reject"), say("Open")
REASON = say("Why not? The agent and its user may see this.")


class Failure(Exception):
    def __init__(self, why: str, *, retry_after: float = 0, gone: bool = False, clean: bool = False) -> None:
        super().__init__(why)
        self.retry_after = retry_after
        #: The receiver has asked for no more deliveries (HTTP 410).
        self.gone = gone
        #: The sender has taken the secrets out of the text.
        self.clean = clean


def retry_after(headers: Mapping[str, Any], header: str = "retry-after") -> float:
    """In seconds, and at most a day."""
    text = str({name.lower(): value for name, value in headers.items()}.get(header, "0")).strip()
    try:
        return max(0, min(int(text) if text.isdecimal() else parsedate_to_datetime(text).timestamp() - time(), 86400))
    except ValueError:
        return 0


@dataclass(frozen=True)
class Click:
    """A press of a button, as the chat service has authenticated it."""

    #: The same if the service, or anyone, sends it again.
    id: str
    user: str
    ticket: str
    approves: bool
    reason: str = ""
    #: The clicked message, as `send` named it, and the conversation that it is in.
    copy: str | None = None
    room: str | None = None


#: Takes a click, and returns what to tell the person who made it.
OnClick = Callable[[Click], str]


class Sender(Protocol):
    def check_address(self, address: str) -> None:
        """Raise `invalid_channel` for what cannot be a person's address here."""

    def send(self, message: Message, address: str | None) -> str | None:
        """To a person, or with None to the channel's own address. Returns the message's id, if it can be edited."""


@runtime_checkable
class Chat(Sender, Protocol):
    def shows_all(self, message: Message) -> bool: ...

    def redraw(self, copy: str, message: Message) -> None: ...

    def receive(self, body: bytes, headers: Mapping[str, str], on_click: OnClick) -> tuple[int, bytes]:
        """The status and the JSON with which to answer a callback."""

    def tell(self, click: Click, text: str) -> None:
        """Answer the person, unless the service shows what `OnClick` returns."""

    def connect(self, on_click: OnClick) -> Callable[[], None] | None:
        """Open the outbound connection, if the channel is set up for one. Returns what closes it."""
