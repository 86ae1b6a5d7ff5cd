"""What administration returns: people, tokens, channels, freezes and policies."""

from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import Annotated, Any

from pydantic import Field

from signoff.model.names import Names
from signoff.policy.changes import Difference
from signoff.views.action import Action
from signoff.views.base import Instant, Roles, View


@dataclass(frozen=True)
class Person(View):
    id: str
    tenant: str
    roles: Roles
    disabled: bool
    #: The roles for which they are on call now.
    on_call: Roles
    #: Set while they are away.
    away_until: Instant | None
    delegate: str | None
    #: For each role in `on_call` whose turn has an end: when.
    on_call_until: dict[str, Instant] = field(default_factory=dict, hash=False)


@dataclass(frozen=True)
class Invitation(View):
    url: Annotated[str, Field(description="Where the person sets a password. It works once.")] = field(repr=False)
    expires_at: Instant


@dataclass(frozen=True)
class Token(View):
    id: str
    tenant: str
    #: agent, person or app.
    kind: str
    name: str
    #: The only tools (names or patterns) and actors that it may name. None means any.
    tools: tuple[str, ...] | None
    actors: tuple[str, ...] | None
    #: The one actor whose roles an agent's calls carry.
    for_actor: str | None
    created_at: Instant
    expires_at: Instant | None
    revoked: bool
    secret: Annotated[str | None, Field(description="What the caller presents. Told only when the token is made.")] = (
        field(default=None, repr=False)
    )

    def _may_use(self, tool: str) -> bool:
        return self.tools is None or any(fnmatchcase(tool, pattern) for pattern in self.tools)

    def _may_name(self, actor: str) -> bool:
        return self.actors is None or actor in Names(self.actors)


@dataclass(frozen=True)
class Channel(View):
    name: str
    tenant: str
    #: webhook, apprise, slack or feishu.
    kind: str
    #: What it gets. With no topics: everything that needs a person, and for a linked person all that is theirs.
    topics: tuple[str, ...]
    tiers: tuple[str, ...]
    roles: tuple[str, ...]
    language: str
    #: Where it sends, without its secrets.
    destination: str
    #: Whether it has an address of its own, besides those of the linked people.
    shared: bool
    #: Each linked person's address.
    people: dict[str, str] = field(hash=False)
    #: Where a chat service sends its signed callbacks.
    callback_url: str | None
    sent_at: Instant | None
    #: Deliveries that are still to be sent or tried again.
    waiting: int
    #: What is failing, in one line. None once the latest delivery to each address has succeeded.
    problem: str | None
    #: Why the latest delivery to its own address, or its connection, failed.
    own_problem: str | None
    #: Why the latest delivery to each of these people failed.
    unreached: dict[str, str] = field(hash=False)
    #: Its receiver answered 410. A test that succeeds turns it on again.
    disabled: bool
    #: A webhook's signing secret. It is known only when the channel is added.
    secret: str | None = field(default=None, repr=False)


@dataclass(frozen=True)
class Freeze(View):
    """With neither `agent` nor `tool`, it stops every write in the tenant."""

    tenant: str
    agent: str | None
    tool: str | None
    by: str
    reason: str
    at: Instant
    #: How many approved requests wait for this freeze alone. They run when it is lifted.
    holds: int = 0


@dataclass(frozen=True)
class Activation(View):
    version: str
    at: Instant
    #: None where the database followed a program's `policy=`.
    by: str | None
    replaces: str | None
    #: The program's policy file, where no person activated it.
    source: str | None = None
    #: The request through which it was approved.
    action_id: str | None = None


@dataclass(frozen=True)
class Apart(View):
    """A program that works with another policy than the active one."""

    source: str
    version: str
    seen_at: Instant


@dataclass(frozen=True)
class Tested(View):
    name: str
    passed: bool
    #: What the call gets and why, or why it could not be judged.
    text: str


@dataclass(frozen=True)
class StoredPolicy(View):
    version: str
    active: bool
    #: As a file would hold it, without the keys that have their defaults.
    policy: dict[str, Any]
    #: The running programs whose own policy is not the active one. Their calls must pass both.
    apart: tuple[Apart, ...]


@dataclass(frozen=True)
class PolicyChange(View):
    version: str
    replaces: str
    #: The looser ones come first.
    differences: tuple[Difference, ...]
    #: Whether it has been made the active policy.
    activated: bool
    #: Where the active policy requires approval of its replacement, the request for that.
    request: Action | None
