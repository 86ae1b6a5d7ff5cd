"""What is stored. Each class is one table; times are seconds since the epoch.

A name keeps the spelling that it was given. Queries compare the `folded` column beside it.
Only `store.Session.update` may change a record, so that memory and database cannot disagree.
"""

import json
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from signoff.model import roles, states
from signoff.model.names import ByName, Names, NameSet, fold, same
from signoff.model.quorum import NO_TERMS, Terms, read_terms

#: The `batch` of a sequence's own action.
STEPS = "steps"


@dataclass(slots=True)
class TaskRow:
    """A unit of an agent's work. Its row is the lock for the whole task, and holds its audit chain's head.

    The row with an empty id holds the head of the tenant's administration chain.
    """

    tenant: str
    id: str
    actor: str
    created_at: float
    chain_head: str
    chain_length: int = 0
    agent: str | None = None
    goal: str | None = None
    parent_id: str | None = None
    #: False once a caller who merely names the actor has changed it. Its handlers then get none of their roles.
    vouched: bool = True
    control: str = "agent"
    epoch: int = 0
    holder: str | None = None
    lease_id: str | None = None
    lease_until: float | None = None
    #: Where in the chain the latest takeover began; the hand-back brief starts there.
    taken_at_seq: int | None = None
    brief: str | None = None
    #: Why it is paused (rejections, lease_lapsed, handler_failed, parent) or closed (completed, cancelled).
    cause: str | None = None
    rejections: int = 0
    checkpoint: str | None = None
    resume: str | None = None
    #: When a worker should next look whether the resume handler can run.
    resume_at: float | None = None
    #: Set while a handler runs, to the claim of the worker that runs it.
    resumer: str | None = None
    #: Whether a wait has ended since the handler last started.
    woken: bool = False
    resume_failures: int = 0
    actor_folded: str | None = None
    #: JSON: the requests that its actor has taken up again after a no, or confirmed before a new message.
    taken_up: str | None = None

    def __post_init__(self) -> None:
        self.actor_folded = fold(self.actor)


@dataclass(slots=True)
class ActionRow:
    id: str
    tenant: str
    task_id: str
    actor: str
    tool: str
    state: str
    created_at: float
    #: Where in the task's chain this action's events begin.
    first_seq: int
    epoch: int
    #: "agent"; "lease" for a call by the task's holder; "person" for an adopted candidate or a compensation.
    origin: str = "agent"
    agent: str | None = None
    #: Whether the call carries its actor's roles. One from an agent's token does not, unless made for them.
    vouched: bool = True
    tool_version: str | None = None
    #: Set if the agent's own process runs the tool: its declaration as JSON, with the schema's digest for the schema.
    hosted: str | None = None
    #: Why it is in this state: a stable code, and a phrase.
    code: str | None = None
    detail: str | None = None
    note: str | None = None
    warnings: str = "[]"

    call_key: str | None = None
    #: The key under which a repeated call finds this action. Unique in the task, and handed on to the
    #: next revision. A temporary denial has none.
    live_key: str | None = None
    #: Digests of the first revision's input, as given and as normalised.
    input_hash: str | None = None
    args_hash: str | None = None
    tool_call_id: str | None = None
    trace_id: str | None = None
    #: The span that proposed it, as W3C Trace Context writes that.
    traceparent: str | None = None

    revision: int = 1
    #: How this follows `previous_id`: edit, narrow, answer, order, reconsider, retry, remainder or compensation.
    link: str | None = None
    previous_id: str | None = None
    next_id: str | None = None
    editors: str = "[]"
    #: "remainder" or "compensation", and the action that this one completes or undoes.
    purpose: str | None = None
    amends_id: str | None = None

    plan_hash: str | None = None
    policy_version: str | None = None
    #: The version of the policy that the call's program has of its own. It applies as well as the active one.
    own_policy: str | None = None
    tier: str | None = None
    terms_json: str | None = None
    #: For the inbox's indexes: the roles and the actor, folded, who may decide; and a rank, lowest first.
    audience: str | None = None
    confirmer: str | None = None
    inbox_rank: float | None = None
    summary: str | None = None
    #: The start of the arguments. Where no preview wrote the summary, this tells two requests apart in a list.
    gist: str | None = None
    amount: str | None = None
    currency: str | None = None
    targets: int = 0
    #: "atomic" or "items", where the tool says; "steps" for a sequence.
    batch: str | None = None
    risk: float = 0.0
    idempotency_key: str | None = None
    effect_key: str | None = None
    #: The last duplicate that had taken effect, or errored, when this plan was made.
    twin_seen: str | None = None
    #: What stands in for votes: "grant:ID", "break_glass:PERSON", "observe" or "sequence:ID".
    waiver: str | None = None
    #: The latest question about it.
    question_id: str | None = None

    #: The deadline now in force: to decide, or once approved, to execute.
    expires_at: float | None = None
    valid_until: float | None = None
    #: When a timer must next look at this action.
    due_at: float | None = None
    #: When it began to count towards limits. Cleared if it ends without an effect, or once a `TotalRow` holds it.
    counted_at: float | None = None
    approved_at: float | None = None
    consumed_at: float | None = None
    ended_at: float | None = None
    erased_at: float | None = None

    #: The current item (0 unless the plan goes item by item), and the number of its latest attempt.
    #: For a sequence, `item` is the number of the step whose turn it is.
    item: int = 0
    attempt: int = 0
    checks: int = 0
    operation_id: str | None = None
    result: str | None = None
    #: Why a person must look at it: needs_recovery, partial or contradiction.
    attention: str | None = None
    actor_folded: str | None = None

    #: The action in this task that must succeed first, and why: "after" (its caller said so), "step" or "turn".
    after_id: str | None = None
    order: str | None = None
    #: True until its turn has come. It is not sent meanwhile, even if it is approved.
    waits: bool | None = None
    #: True once another action comes after it. Only then does its end look for followers.
    followed: bool | None = None
    #: The sequence of which it is a step, and which one, from 1.
    sequence_id: str | None = None
    step: int | None = None
    #: For a write in a model's turn of several calls: the turn, and which call it is, from 0.
    turn: str | None = None
    place: int | None = None
    #: Set if its actor was not enrolled when it was judged. See `model/outsiders.py`.
    outsider: str | None = None

    def __post_init__(self) -> None:
        self.actor_folded = fold(self.actor)

    @property
    def terms(self) -> Terms:
        return read_terms(self.terms_json) if self.terms_json else NO_TERMS

    @property
    def edited_by(self) -> Names:
        return _read_names(self.editors)

    def state_at(self, now: float) -> str:
        """It is expired once its deadline has passed, even if nothing has recorded that yet."""
        is_overdue = self.state in states.UNSENT and self.expires_at is not None and now >= self.expires_at
        return "expired" if is_overdue else self.state

    def is_for(self, name: str) -> bool:
        """Whether it is an agent's call for this person, or one that needs their consent."""
        return (self.origin == "agent" and same(name, self.actor)) or same(name, self.terms.actor)

    @property
    def is_sequence(self) -> bool:
        return self.batch == STEPS

    @property
    def rides_along(self) -> bool:
        """Whether it is a step that is no request of its own."""
        return self.sequence_id is not None and self.audience is None

    @property
    def awaits_sequence(self) -> bool:
        """Whether it is a step for whose votes those on its sequence stand in."""
        return self.waiver is not None and self.waiver.startswith("sequence:")


@lru_cache(1024)
def _read_names(text: str) -> Names:
    return Names(json.loads(text))


@dataclass(slots=True)
class PlanRow:
    action_id: str
    envelope: str
    #: The secret arguments, encrypted. The envelope holds their digest.
    sealed: str | None = None


@dataclass(slots=True)
class SchemaRow:
    """A tool's schema, so that a process without the tool can check an edit."""

    digest: str
    body: str


@dataclass(slots=True)
class VoteRow:
    action_id: str
    #: "plan", or "no_effect:ITEM" for the claim that an attempt in doubt did not happen.
    subject: str
    person: str
    approve: bool
    plan_hash: str
    at: float
    roles: str
    channel: str
    reason: str | None = None
    #: For a delegate: those who were away and had handed to them, each with their roles, as JSON.
    stands_for: str | None = None

    @property
    def principals(self) -> dict[str, list[str]]:
        return json.loads(self.stands_for) if self.stands_for else {}


@dataclass(slots=True)
class SightingRow:
    """When a person first saw a request."""

    action_id: str
    person: str
    at: float


@dataclass(slots=True)
class AttemptRow:
    """One attempt to send an action. It is committed before the tool is called."""

    action_id: str
    item: int
    number: int
    executor: str
    started_at: float
    ended_at: float | None = None
    #: applied, no_effect, stale, error or unknown. None until something is heard.
    outcome: str | None = None
    detail: str | None = None
    #: For a hosted run: how many seconds of silence make it count as lost.
    report_within: float | None = None


@dataclass(slots=True)
class ItemRow:
    """What is known of one item of a batch, or of a whole action whose new versions were reported."""

    action_id: str
    item: int
    #: succeeded, failed, stale or unknown.
    state: str
    detail: str | None = None
    result: str | None = None
    operation_id: str | None = None
    versions: str | None = None


@dataclass(slots=True)
class Effect:
    """The effect lock. Its primary key lets one action at a time hold a business effect."""

    key: str
    holder: str | None = None
    #: The last action that took this effect, or that errored and so may have.
    applied: str | None = None


@dataclass(slots=True)
class TotalRow:
    """What one tool's finished calls in one scope add up to, from the first until `at`. Limits read these."""

    #: The tenant, a limit's `per`, and the task, actor or agent.
    scope: str
    tool: str
    at: float
    #: JSON: the `calls`, the `targets` and the amount in each currency, as decimal text.
    sums: str


@dataclass(slots=True)
class MetRow:
    """That a task has met an address, a host or a number in one way. The value itself is not stored."""

    #: Keyed digests: of the task at the top of its family, and of the value within that scope.
    scope: str
    digest: str
    #: actor, record, content or written.
    origin: str
    task_id: str
    tool: str | None = None
    action_id: str | None = None


@dataclass(slots=True)
class Event:
    tenant: str
    task_id: str
    seq: int
    at: float
    kind: str
    layer: str
    who: str
    action_id: str | None
    plan_hash: str | None
    salt: str | None
    payload: str | None
    commitment: str
    link: str
    #: The outbox: set while people are still to be told of this event.
    notice_at: float | None = None

    @property
    def data(self) -> dict[str, Any]:
        """The payload's members. There are none once it is erased."""
        return dict(json.loads(self.payload or "{}"))


@dataclass(slots=True)
class PersonRow:
    tenant: str
    id: str
    roles_json: str
    disabled: bool = False
    away_until: float | None = None
    delegate: str | None = None
    #: Who has named this person as their delegate, as JSON. A cache that saves a query in each vote.
    covers: str | None = None
    #: JSON: each role for which they are on call, and until when, or null.
    on_call: str | None = None
    #: Rows from before schema 0002 may share it. They are then one person.
    folded: str | None = None

    def __post_init__(self) -> None:
        self.folded = fold(self.id)

    def is_away(self, now: float) -> bool:
        return now < (self.away_until or 0)

    def duties(self, now: float) -> frozenset[str]:
        until = json.loads(self.on_call or "{}")
        live = NameSet(role for role in until if now < (until[role] or now + 1))
        return NameSet(role for role in self.roles if role in live)

    def duty_ends(self, now: float) -> dict[str, float | None]:
        until = ByName[float | None](json.loads(self.on_call or "{}"))
        return {role: until[role] for role in self.duties(now)}

    @property
    def roles(self) -> frozenset[str]:
        return _read_roles(self.roles_json)


@lru_cache(1024)
def _read_roles(text: str) -> frozenset[str]:
    return roles.held(json.loads(text))


@dataclass(slots=True)
class PolicyRow:
    version: str
    body: str


@dataclass(slots=True)
class Setting:
    name: str
    value: str


@dataclass(slots=True)
class RequestRow:
    """Which action or question a request with no key led to, in case it is sent again."""

    tenant: str
    task_id: str
    id: str
    subject_id: str
    input_hash: str | None


@dataclass(slots=True)
class FormRow:
    """A form of the pages that has been sent, in case it is sent again."""

    id: str
    at: float
    #: Tells the request that sent it first from any other.
    attempt: str
    #: Encrypted. None while the first request runs, and empty if it ended with no answer.
    answer: str | None = None


@dataclass(slots=True)
class QuestionRow:
    id: str
    tenant: str
    task_id: str
    kind: str
    state: str
    text: str
    asked_by: str
    #: The task's actor, who answers unless the question goes to a role.
    actor: str
    created_at: float
    expires_at: float
    #: The rest of what is asked, as JSON: options, form, fills, category, evidence, candidates, steps.
    body: str
    to_role: str | None = None
    #: The candidates' arguments in full, encrypted, if any is secret.
    sealed: str | None = None
    action_id: str | None = None
    call_key: str | None = None
    live_key: str | None = None
    input_hash: str | None = None
    code: str | None = None
    #: JSON text.
    answer: str | None = None
    answered_by: str | None = None
    #: The action that a candidate became.
    adopted_id: str | None = None
    ended_at: float | None = None
    actor_folded: str | None = None
    #: As on an action.
    outsider: str | None = None

    def __post_init__(self) -> None:
        self.actor_folded = fold(self.actor)

    def state_at(self, now: float) -> str:
        return "expired" if self.state == "open" and now >= self.expires_at else self.state


@dataclass(slots=True)
class GrantRow:
    """A standing approval. It ends at its time, at its last use, or when the task's epoch changes."""

    id: str
    tenant: str
    task_id: str
    epoch: int
    tool: str
    condition: str
    person: str
    created_at: float
    expires_at: float
    uses: int
    used: int = 0
    revoked_at: float | None = None
    #: If it was made from one call: what must stay as it was there, as JSON.
    pins: str | None = None


@dataclass(slots=True)
class ReviewRow:
    """A use of break-glass. It stays open until someone else has looked at it."""

    action_id: str
    tenant: str
    person: str
    reason: str
    at: float
    #: The roles that may review it, as JSON.
    reviewers: str
    reviewed_by: str | None = None
    reviewed_at: float | None = None
    finding: str | None = None


@dataclass(slots=True)
class TokenRow:
    """Something that a caller presents. Only its digest is stored."""

    id: str
    digest: str
    tenant: str
    #: agent, person or app; or, for the inbox, session, invitation or link.
    kind: str
    #: The agent's or application's name, or the person's id.
    name: str
    #: JSON: the `tools` and `actors` to which it is limited, and the actor whom it is `for`.
    scope: str
    created_at: float
    created_by: str
    expires_at: float | None = None
    revoked_at: float | None = None


@dataclass(slots=True)
class LoginRow:
    """How a person signs in to the inbox."""

    tenant: str
    person: str
    #: An Argon2 hash.
    password: str | None = None
    #: The issuer and subject of their OIDC identity.
    identity: str | None = None
    #: Wrong passwords in a row, and until when sign-in is locked.
    failures: int = 0
    locked_until: float | None = None


@dataclass(slots=True)
class ChannelRow:
    id: str
    tenant: str
    name: str
    #: webhook, apprise, slack or feishu.
    kind: str
    #: Its address and secrets, encrypted.
    sealed: str
    #: JSON: the topics, tiers and roles that it gets, and its language and zone.
    routing: str
    created_at: float
    sent_at: float | None = None
    #: Why the latest delivery to its own address failed. None once one succeeds.
    problem: str | None = None
    disabled: bool = False
    #: Where it sends, without its secrets. Rows from before schema 0002 lack it.
    destination: str | None = None
    #: When to look who has not heard of what waits.
    catch_up_at: float | None = None


@dataclass(slots=True)
class ContactRow:
    """Where a person is reached on a channel. In chat, also who they are."""

    channel_id: str
    person: str
    address: str
    #: Why the latest delivery to them failed. None once one succeeds.
    problem: str | None = None


@dataclass(slots=True)
class DeliveryRow:
    """One notice for one address. It is stored in the commit that takes its event out of the outbox."""

    id: str
    channel_id: str
    tenant: str
    task_id: str
    #: The event that it reports.
    seq: int
    topic: str
    urgent: bool
    #: The people whom the notice is for, as JSON; and the one whose own address this goes to, if any.
    people: str
    person: str | None = None
    action_id: str | None = None
    #: When it is next to be sent, or its card drawn again. None when there is nothing to do.
    due_at: float | None = None
    failures: int = 0
    problem: str | None = None
    sent_at: float | None = None
    #: The chat message that holds its card.
    copy: str | None = None


@dataclass(slots=True)
class SegmentRow:
    """A part of the search index: the words of some hundreds of actions. It can be made again from them."""

    id: str
    tenant: str
    #: The tenant's events are in the index up to the latest such time.
    through: float
    #: The least and the greatest of its actions' ids, and of the times at which they were proposed.
    low: str
    high: str
    earliest: float
    latest: float
    #: Lines of words, and line for line, the numbers of the members that have them. None after an erasure.
    words: str | None
    places: str | None
    #: A line for each action: its id, and when it was proposed.
    members: str
