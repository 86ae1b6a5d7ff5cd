"""The shape of a policy. docs/reference/policy.md says what each key means."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from decimal import Decimal
from fnmatch import fnmatchcase
from functools import cached_property
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from signoff.model import bounds, canonical
from signoff.model.names import fold
from signoff.model.quorum import without_actor
from signoff.model.roles import BUILT_IN
from signoff.policy import conditions, values
from signoff.policy.values import (
    Condition,
    Count,
    Currency,
    Effects,
    Name,
    Names,
    Origins,
    Seconds,
    SomeNames,
    Text,
    Tier,
)

MANY_TARGETS = 100
#: The keys that each reader takes, beside `of`.
READERS = {
    "shell": ("root", "folder", "programs", "hosts", "protected"),
    "sql": ("database", "dialect", "parameters", "timeout"),
    "files": ("root", "folder", "protected", "does", "content", "old", "new", "to", "ignore"),
    "http": ("hosts", "method", "body", "headers", "query"),
}
READER_KEYS = {"reader", "of", *(key for keys in READERS.values() for key in keys)}


def fits(tool: str, pattern: str) -> bool:
    """How every part of a policy names tools: with * and ?, in any case."""
    return fnmatchcase(fold(tool), fold(pattern))


class Part(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _empty_means_left_out(cls, data: Any) -> Any:
        """`rules:` with nothing under it is how a file looks when its entries are commented out."""
        if not isinstance(data, dict) or issubclass(cls, Entry):
            return data
        return {key: value for key, value in data.items() if value is not None or key not in cls.model_fields}

    def as_written(self, *, defaults: bool = False) -> dict[str, Any]:
        """As a person would put it in a file."""
        return self.model_dump(mode="json", by_alias=True, exclude_defaults=not defaults, context={"written": True})


class Entry(Part):
    name: Name
    tools: SomeNames = ("*",)
    when: Condition = ""

    def covers(self, tool: str) -> bool:
        return any(fits(tool, pattern) for pattern in self.tools)

    def names(self, tool: str) -> bool:
        """Whether it is written for this tool, and not for all tools."""
        return any(fits(tool, pattern) for pattern in self.tools if pattern.strip("*?"))


class Never(Entry):
    instead: Name | None = None


class Rule(Entry):
    tier: Tier | None = None
    approvers: Names = ()
    #: Seats that a rule names have no backup unless it names one.
    escalate_to: Names = ()
    requires_role: Name | None = None
    evidence: Names = ()
    require_preview: bool = False
    human_only: bool = False
    instead: Name | None = None

    @property
    def stops(self) -> bool:
        """Whether a call that it applies to needs a person."""
        return bool(self.approvers or self.human_only or (self.tier or "L0") >= "L2")

    @model_validator(mode="after")
    def _does_something(self) -> Self:
        asks = (self.tier, self.approvers, self.requires_role, self.evidence, self.require_preview)
        if not any(asks) and not self.human_only:
            raise ValueError("This rule changes nothing. Give it a tier, approvers or another requirement.")
        return self


class Allow(Entry):
    tools: SomeNames
    tier: Tier

    @model_validator(mode="after")
    def _names_its_tools(self) -> Self:
        if any(not pattern.strip("*?") for pattern in self.tools):
            raise ValueError("An `allow` lowers the tier, so it must name its tools. '*' is too wide.")
        return self


class Limit(Entry):
    per: Annotated[Literal["task", "actor", "agent", "tenant"], BeforeValidator(values.lower)]
    window: values.Window
    calls: Count | None = None
    targets: Count | None = None
    amount: Annotated[Decimal, Field(ge=0)] | None = None
    currency: Currency | None = None
    #: The tier of a call that goes over. With none, the call is denied.
    then: Annotated[Literal["L2", "L3"], BeforeValidator(values.upper)] | None = None

    @property
    def counts(self) -> set[str]:
        """The facts that it reads."""
        return {name for name in ("targets", "amount") if getattr(self, name) is not None}

    @model_validator(mode="after")
    def _counts_something(self) -> Self:
        if self.when:
            raise ValueError("A limit counts every call to its tools, so it takes no `when`.")
        if (self.calls, self.targets, self.amount) == (None, None, None):
            raise ValueError("This limit counts nothing. Give it `calls`, `targets` or `amount`.")
        if (self.amount is None) != (self.currency is None):
            raise ValueError("`amount` and `currency` go together. Write one limit for each currency.")
        return self


class Grantable(Entry):
    """Tools for which a person may say "don't ask again", and how far."""

    tools: SomeNames
    max_duration: Seconds = 8 * 3600.0
    max_uses: Count = 20


class ToolCall(Part):
    """A call of another tool. `{name}` in a value stands for an argument of the described tool."""

    tool: Name
    args: dict[str, Any] = Field(default_factory=dict)


class LookUp(ToolCall):
    """Which answers are proof, as values by their dotted paths."""

    applied_if: Annotated[dict[str, Any], Field(min_length=1)]
    not_applied_if: Annotated[dict[str, Any], Field(min_length=1)] | None = None


class Description(Part):
    """A hosted tool, described with no Python. `amount`, `targets`, `after` and `secrets` name arguments."""

    effects: Effects = ()
    summary: Annotated[str, Field(min_length=1)] | None = None
    amount: Name | None = None
    currency: Name | None = None
    #: 2 for an amount that is given in cents.
    decimals: Annotated[int, Field(ge=0, le=18)] = 0
    targets: Name | None = None
    after: Name | None = None
    precondition: ToolCall | None = None
    #: Where the precondition's answer has the target's owner, and each piece of evidence, as dotted paths.
    owner: Name | None = None
    evidence: dict[Name, Name] = Field(default_factory=dict)
    #: A read-only tool that says whether a call with an unknown outcome took effect.
    reconcile: LookUp | None = None
    #: The tool that undoes a call, when a person asks for that.
    undo: ToolCall | None = None
    secrets: Names = ()
    #: Arguments that are shown, although their names are those of credentials.
    shows: Names = ()
    #: What the tool's own error answer means. Left out: errored, but unknown at L3.
    errors: Annotated[Literal["failed", "unknown"], BeforeValidator(values.lower)] | None = None

    reader: Annotated[Literal["shell", "sql", "files", "http"], BeforeValidator(values.lower)] | None = None
    # The reader's options. `${NAME}` in one is expanded where the reader runs.
    of: Name | None = None
    root: Text | None = None
    folder: Text | None = None
    protected: tuple[Text, ...] = ()
    programs: dict[str, dict[str, Any]] | Text | None = None
    hosts: Names = ()
    database: Annotated[Text, AfterValidator(values.without_password)] | None = None
    dialect: Name | None = None
    parameters: Name | None = None
    timeout: Seconds | None = None
    does: Name | None = None
    content: Name | None = None
    old: Name | None = None
    new: Name | None = None
    to: Name | None = None
    ignore: Names = ()
    method: Name | None = None
    body: Name | None = None
    headers: Name | None = None
    query: Name | None = None

    @property
    def reading(self) -> dict[str, Any]:
        """The keys that name and set its reader."""
        return self.model_dump(mode="json", include=READER_KEYS, exclude_defaults=True)

    @model_validator(mode="after")
    def _fits_its_reader(self) -> Self:
        for key in sorted(self.reading.keys() - {"reader"}):
            if not self.reader:
                raise ValueError(f"`{key}` is an option of a reader. Add `reader`, one of: {', '.join(READERS)}.")
            if key not in (takes := ("of", *READERS[self.reader])):
                raise ValueError(f"The {self.reader} reader has no `{key}`. It takes: {', '.join(takes)}.")
        for key in ("summary", "amount", "targets", "precondition"):
            if self.reader and getattr(self, key):
                raise ValueError(f"The reader gives the preview, so `{key}` would not be used. Remove it.")
        return self

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if (self.amount is None) != (self.currency is None):
            raise ValueError('`amount` and `currency` go together. The currency is a code, or "{argument}".')
        if self.after and not self.targets:
            raise ValueError("`after` is what a target becomes, so it needs `targets`.")
        if (self.owner or self.evidence) and not self.precondition:
            raise ValueError("`owner` and `evidence` are read from the answer of a `precondition`, so add one.")
        if self.owner and not self.targets:
            raise ValueError("`owner` says whose the target is, so it needs `targets`.")
        if any("." in name for name in (*self.secrets, *self.shows)):
            raise ValueError("`secrets` and `shows` name whole arguments, not parts of them.")
        if both := set(self.secrets) & set(self.shows):
            raise ValueError(f"'{min(both)}' is in both `secrets` and `shows`. Keep one.")
        return self


class BreakGlass(Part):
    role: Name
    reviewers: SomeNames = ("supervisor", "auditor")


class Changes(Part):
    """Who must approve this policy's replacement."""

    approvers: SomeNames
    decide_within: Seconds = 86400.0


def _expectation(value: Any) -> Any:
    word = values.lower(value)
    return values.upper(word) if word in ("l0", "l1", "l2", "l3") else word


class Example(Part):
    """One of the policy's `tests`: a call, what its preview would say, and the verdict that it must get."""

    name: Name | None = None
    tool: Name
    args: dict[str, Any] = Field(default_factory=dict)
    effects: Effects = ()
    amount: Annotated[Decimal, Field(ge=0)] | None = None
    currency: Currency | None = None
    targets: Annotated[int, Field(ge=0, le=bounds.TARGETS)] | None = None
    environment: Name | None = None
    #: They are given to the targets in turn. None is a target with no owner.
    owners: values.Owners = ()
    evidence: values.Evidence = ()
    #: Those of its addresses, hosts and numbers. By default they are unknown.
    origins: Origins = ()
    # What a reader would find.
    programs: Names = ()
    paths: Names = ()
    tables: Names = ()
    hosts: Names = ()
    unknown: bool = False
    danger: bool = False
    actor: Name = "someone"
    agent: Name | None = None
    roles: Names = ()
    expect: Annotated[
        Literal["runs", "needs_approval", "denied", "L0", "L1", "L2", "L3"], BeforeValidator(_expectation)
    ]
    approvers: Names | None = None

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if (self.amount is None) != (self.currency is None):
            raise ValueError("`amount` and `currency` go together.")
        if self.targets is not None and self.targets < len(self.owners):
            raise ValueError("There are more `owners` than `targets`. A target has one owner.")
        return self


#: What `tell` takes besides roles.
AUDIENCES = ("actor", "on_call", "seats")


class TierTerms(Part):
    decide_within: Seconds = 1800.0
    execute_within: Seconds = 900.0
    evidence: Names = ()
    require_preview: bool = False
    #: Who is told: `actor`, `on_call` (for each seat), `seats` (all who can fill one), or a role.
    tell: Names = ("actor",)
    urgent: bool = False


class Decided(TierTerms):
    escalate_after: Seconds = 900.0
    #: The roles that are told then, and may fill one seat. Left out, supervisors are told, and fill no named seat.
    escalate_to: Names | None = None
    #: The roles that are told if it expires undecided.
    report_to: Names = ()


class L1(TierTerms):
    #: The share of calls that a person confirms anyway.
    sample: Annotated[float, Field(ge=0, le=1)] = 0.0


class L2(Decided):
    tell: Names = ("actor", "on_call")
    approvers: SomeNames = ("approver",)
    actor_may_confirm: bool = True


class L3(Decided):
    tell: Names = ("actor", "seats")
    urgent: bool = True
    escalate_after: Seconds = 600.0
    report_to: Names = ("supervisor", "admin")
    approvers: Annotated[Names, Field(min_length=2)] = ("approver", "supervisor")


class Tiers(Part):
    l1: L1 = Field(default_factory=L1, alias="L1")
    l2: L2 = Field(default_factory=L2, alias="L2")
    l3: L3 = Field(default_factory=L3, alias="L3")

    @model_validator(mode="before")
    @classmethod
    def _any_case(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        upper = {values.upper(key): value for key, value in data.items()}
        if len(upper) < len(data):
            raise ValueError("A tier is given twice. Merge the two.")
        return {key: {} if value is None else value for key, value in upper.items()}

    def of(self, tier: str) -> TierTerms:
        return {"L0": _READS, "L1": self.l1, "L2": self.l2, "L3": self.l3}[tier]


_READS = TierTerms.model_construct()


class Policy(Part):
    #: Hosted tools, by name or pattern.
    tools: dict[Name, Annotated[Description, BeforeValidator(lambda said: said or {})]] = Field(default_factory=dict)
    #: The currency of each bound on an amount that names none.
    currency: Currency | None = None
    never: tuple[Never, ...] = ()
    rules: tuple[Rule, ...] = ()
    allow: tuple[Allow, ...] = ()
    limits: tuple[Limit, ...] = ()
    grants: tuple[Grantable, ...] = ()
    #: Whether a card offers "approve, and allow this program here", which needs no entry in `grants`.
    offer_grants: bool = True
    break_glass: BreakGlass | None = None
    #: Tools whose calls run with nobody asked, while the audit records who would have been.
    observe: Names = ()
    #: How long after its end an action's details are kept, by tier. A tier that is left out is kept for ever.
    retention: dict[Tier, values.Retention] = Field(default_factory=dict)
    tiers: Tiers = Field(default_factory=Tiers)
    #: A plan with more targets than this goes up one tier.
    many_targets: Count = MANY_TARGETS
    #: The most requests and questions that may wait in one task.
    max_pending: Annotated[Count, Field(ge=1)] = 1000
    #: After this many noes in a row from the actor, their agents may not ask them for that tool for an hour.
    max_declines: Annotated[Count, Field(ge=1)] = 6
    #: This many rejections by staff in a row pause the task.
    pause_after_rejections: Annotated[Count, Field(ge=1)] = 3
    #: The highest tier that may be decided with a button in chat.
    chat_decides: Annotated[Literal["NONE", "L2", "L3"], BeforeValidator(values.upper)] = "L2"
    #: How long a question or an escalation waits.
    answer_within: Seconds = 86400.0
    changes: Changes | None = None
    tests: tuple[Example, ...] = ()

    @property
    def has_actor_seat(self) -> bool:
        """Whether `actor` in `approvers` is the person for whom the agent works."""
        return True

    @cached_property
    def asks_actor(self) -> bool:
        """Whether any request can have the actor's seat."""
        named = [self.tiers.l2.approvers, self.tiers.l3.approvers, *(rule.approvers for rule in self.rules)]
        return self.has_actor_seat and any(len(without_actor(seats)) < len(seats) for seats in named)

    @cached_property
    def roles(self) -> dict[str, str]:
        """The built-in roles and those that it names, each in one spelling, by their folded names."""
        found: list[str | None] = [*BUILT_IN, *without_actor(self.tiers.l2.approvers + self.tiers.l3.approvers)]
        for rule in self.rules:
            found += [*without_actor(rule.approvers), *rule.escalate_to, rule.requires_role]
        found += [self.break_glass.role, *self.break_glass.reviewers] if self.break_glass else []
        found += self.changes.approvers if self.changes else ()
        for tier in (self.tiers.l1, self.tiers.l2, self.tiers.l3):
            found += [each for each in tier.tell if fold(each) not in AUDIENCES]
            found += [*(tier.escalate_to or ()), *tier.report_to] if isinstance(tier, Decided) else []
        return {fold(role): role for role in reversed(found) if role}

    def spelled(self, roles: Iterable[str]) -> tuple[str, ...]:
        """Each role in one spelling, so that `DPO` in one rule and `dpo` in another are one seat."""
        return tuple(self.roles.get(fold(role), role) for role in roles)

    def describe(self, tool: str) -> Description | None:
        """The entry with the tool's own name, or else the longest pattern that fits."""
        name = tool.casefold()
        fitting = [key for key in self.tools if fits(tool, key)]
        best = max(fitting, key=lambda key: (key == tool, key.casefold() == name, len(key), key), default=None)
        return None if best is None else self.tools[best]

    def usual_currency(self, tool: str) -> set[str]:
        """The currency of a bound that names none: `currency`, or else the only one that is given for this tool."""
        if self.currency:
            return {self.currency}
        said = self.describe(tool)
        found = {said.currency.upper()} if said and said.currency and "{" not in said.currency else set()
        for _, _, entry in self.entries():
            if isinstance(entry, Limit) and entry.currency and entry.covers(tool):
                found.add(entry.currency)
            elif entry.when and entry.covers(tool):
                with suppress(conditions.ConditionError):
                    condition = conditions.compiled(entry.when)
                    found |= condition.currencies if condition.bounds_amount else set()
        return found if len(found) == 1 else set()

    @property
    def erases_after(self) -> dict[str, float]:
        """The retention in seconds. Erasure is final, so one that may have been misread is left out."""
        return {tier: kept for tier, kept in self.retention.items() if not isinstance(kept, values.AmbiguousRetention)}

    def observes(self, tool: str) -> bool:
        return any(fits(tool, pattern) for pattern in self.observe)

    def chat_may_decide(self, tier: str | None) -> bool:
        return self.chat_decides != "NONE" and tier is not None and tier <= self.chat_decides

    def entries(self) -> Iterator[tuple[str, int, Entry]]:
        for section in ("never", "rules", "allow", "limits", "grants"):
            for index, entry in enumerate(getattr(self, section)):
                yield section, index, entry

    @cached_property
    def text(self) -> str:
        """The stored form. Comments, order of keys and spelling of durations are no part of it."""
        return canonical.dumps(self.model_dump(mode="json", by_alias=True, exclude_defaults=True))

    @cached_property
    def version(self) -> str:
        return canonical.digest(self.text)[:16]
