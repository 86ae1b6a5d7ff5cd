"""A call on its way to becoming a plan: arguments checked, secrets set apart, facts read.

All of this happens outside any transaction.
"""

import json
import operator
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache, partial, reduce
from typing import Any

from signoff.engine.guards.order import Place
from signoff.engine.guards.pre_send_checks import Judged
from signoff.engine.planning import own_files
from signoff.engine.transaction.action_record import Loaded
from signoff.engine.transaction.context import Core
from signoff.model import bounds, canonical, effects, floats, masking, origins
from signoff.model.calls import RawArgs, is_blank, read_json, takes_nothing
from signoff.model.errors import SignoffError, with_hint
from signoff.model.facts import facts_of
from signoff.model.findings import Findings
from signoff.model.hosting import Reading
from signoff.model.identifiers import Found
from signoff.model.narrowing import Narrowing
from signoff.model.origins import Source
from signoff.model.outcomes import Execution
from signoff.model.phrase import Phrase, say
from signoff.model.preview import Preview, Target
from signoff.model.records import ActionRow
from signoff.model.short_text import clip
from signoff.policy.verdict import Blocked
from signoff.runtime.io import IO
from signoff.tools import runner
from signoff.tools.arguments import Arguments, Validator, copied
from signoff.tools.tool import UNDO_SUFFIX, Hook, Tool

_SORTED = json.JSONEncoder(sort_keys=True, check_circular=False)


@dataclass
class Draft:
    name: str
    tool: Tool | None = None
    args: Arguments | None = None
    #: The arguments as JSON values, secrets included; None if they could not be read.
    given: dict[str, Any] | None = None
    secrets: dict[masking.Path, Any] = field(default_factory=dict)
    scrub: masking.Scrubber = masking.NO_SECRETS
    #: The canonical text of the arguments, secrets masked.
    args_text: str = "null"
    input_hash: str = ""
    args_hash: str = ""
    refusal: Blocked | None = None
    #: For `ActionRow.outsider`, once it has been assessed.
    outsider: str | None = None

    #: For a remainder or a compensation: the only targets that it may cover, and the result to undo.
    scope: tuple[Target, ...] | None = None
    original: Any = None
    #: What people have dropped from it.
    dropped: Sequence[Narrowing] = ()
    #: For a sequence from which steps are left out for that reason: all of them.
    asked_steps: "list[Draft] | None" = None
    preview: Preview | None = None
    facts: dict[str, Any] | None = None
    facts_text: str = "null"
    #: False for the plain preview of a tool that has none of its own.
    computed: bool = False
    evidence: dict[str, Any] = field(default_factory=dict)
    #: From the reading before it is sent, if that differs from the plan's.
    new_evidence: dict[str, Any] | None = None
    #: For a plan that this process made: the policy and the facts by which it was judged.
    judged: Judged | None = None
    read_at: float = 0.0
    effect: str = ""
    #: The same call, made earlier with no key. Its outcome was never collected, and is too old to answer this one.
    uncollected: ActionRow | None = None
    #: Of this call. They start as its tool's.
    effects: frozenset[str] = frozenset()
    #: What its tool's reader found, with secrets masked.
    findings: Findings | None = None
    #: Where each of its `values` came from, as it was last judged.
    sources: dict[str, Source] = field(default_factory=dict)
    #: If it comes after other actions: how those stood when it was admitted.
    place: Place | None = None
    #: For a sequence: the drafts of its steps.
    steps: "list[Draft] | None" = None
    #: For a sequence: its steps do not pass the rules that its host has for single tools.
    skips_host_rules: bool = False
    #: For a step that is asked separately: why it has no preview yet.
    separately: Phrase | None = None
    #: For a step about to be sent: the versions that earlier steps have given its targets. Copies share this.
    carried: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.tool and not self.effects:
            self.effects = self.tool.spec.effects

    @property
    def is_read(self) -> bool:
        return self.effects == {"read"}

    @cached_property
    def values(self) -> list[Found]:
        """The addresses, hosts and numbers of a write, other than its secrets. Read it only after the preview."""
        shown = canonical.loads(self.args_text) if self.secrets else self.given
        return [] if self.is_read else origins.in_call(shown or {}, self.findings)

    @cached_property
    def keys(self) -> set[str]:
        """Of everything in its arguments that may be such a value."""
        return origins.keys_in(self.given)

    @property
    def unread(self) -> Reading | None:
        """What a hosted tool's host has to read before the preview can run."""
        if self.steps and not self.refusal:
            return next(filter(None, (step.unread for step in self.steps)), None)
        asks = self.tool and self.tool.hooks.unread
        return asks(self.args.typed) if asks and self.args and not self.refusal else None

    def refuse(self, code: str, why: str, phrase: Phrase | None = None) -> None:
        """`phrase` says the same in a form that can be translated. It is dropped if either quotes a secret."""
        if phrase and self.scrub(texts := [why, phrase.to_json()]) == texts:
            self.refusal = Blocked(code, phrase)
        else:
            self.refusal = Blocked(code, say("{why}", why=self.scrub(why)))

    def keep(self, args: dict[str, Any], secrets: dict[masking.Path, Any]) -> None:
        shown = masking.mask(args, secrets) if secrets else args
        self.args_text = canonical.dumps(shown, bounds.ARGUMENT_BYTES)
        self.given, self.secrets = args, secrets
        self.scrub = masking.Scrubber(secrets) if secrets else masking.NO_SECRETS

    def amend_as(self, core: Core, loaded: Loaded) -> None:
        """Take over what a stored plan is confined to."""
        self.dropped = loaded.plan.dropped
        if amends := unsealed(core, loaded).get("amends") or loaded.plan.head.get("amends"):
            self.scope = tuple(Target(**target) for target in amends["targets"])
            self.original = amends["result"]

    def bound(self, hook: Hook, run: Execution) -> partial[Any]:
        """Each hook and attempt gets its own copy, so that none can change what the next one is given."""
        assert self.args and self.tool
        # The items of a batch share one, since a copy for each would take quadratic time.
        shared = hook is self.tool.hooks.handler and self.tool.spec.batch == "items"
        return partial(hook.bind, self.args.typed if shared else copied(self.args.typed), run)


def read_call(core: Core, name: object, raw: RawArgs, hosted: Tool | None = None) -> Draft:
    """Whatever is wrong with the call ends up in `refusal`, so that it is recorded like any denial."""
    printable = name if isinstance(name, str) and name.isprintable() else ascii(name)
    draft = Draft(clip(printable, bounds.NAME_LENGTH), hosted or core.tools.callable(printable))
    try:
        args = {} if is_blank(raw) and draft.tool and takes_nothing(draft.tool.schema) else read_json(raw)
    except SignoffError as error:
        draft.refuse(error.code, error.message, error._phrase)
        given = repr(raw[:1000]) if isinstance(raw, str | bytes) else error.message
        draft.input_hash = draft.args_hash = core.keys.digest(f"{draft.name} {given}")
        return draft
    draft.input_hash = draft.args_hash = core.keys.digest(f"{draft.name} {_as_written(args)}")
    if draft.tool is None:
        why = with_hint(
            say("There is no tool named '{name}'.", name=draft.name), draft.name, (t.name for t in core.tools)
        )
        draft.refuse("unknown_tool", str(why), why)
    else:
        normalise(core, draft, draft.tool.spec.validator, args, draft.input_hash)
    return draft


def _as_written(args: dict[str, Any]) -> str:
    """Two amounts that round to one float are two inputs."""
    if floats.holds(args, floats.is_rounded):
        args = floats.merge(args, None, lambda number, _: str(number) if floats.is_rounded(number) else number)
    return _SORTED.encode(args)


def normalise(core: Core, draft: Draft, validator: Validator, args: dict[str, Any], digest: str = "") -> None:
    """`digest` is that of `args` as they are written, if the caller has it."""
    has_secrets = draft.tool.spec.has_secrets if draft.tool else masking.expects_secrets(validator.schema)
    try:
        draft.args = validator.check(floats.bare(args) if draft.tool and draft.tool.spec.hosted else args)
        given = draft.args.exact or draft.args.plain
        if draft.tool is None:  # Whether a number needs all its digits is for the process with the tool to say.
            given = floats.merge(given, args, lambda read, written: written if floats.is_rounded(written) else read)
        # A schema that marks no secret can only show an argument that its name would hide.
        draft.keep(given, masking.find(validator.schema, given) if has_secrets or masking.find({}, given) else {})
    except SignoffError as error:
        draft.args = None
        if has_secrets:
            # A secret may sit under a misspelt name, so these arguments are not stored.
            draft.scrub = masking.Scrubber(masking.find(validator.schema, args))
        else:
            with suppress(SignoffError):
                draft.keep(args, masking.find(validator.schema, args))
        draft.refuse(error.code, error.message, error._phrase)
        return
    if floats.holds(args, floats.is_rounded):  # Its digits count only for a parameter that takes them all.
        digest = ""
    if draft.args.effect is not None:
        draft.args_hash = digest or core.keys.digest(f"{draft.name} {_SORTED.encode(args)}")
        draft.effect = core.keys.digest(f"{draft.name} {_SORTED.encode(draft.args.effect)}")
    elif digest and (draft.args.as_given or draft.args.varies):
        draft.args_hash = digest
    else:
        # With a new id filled in, no call would ever be the same as another.
        values = draft.args.plain if draft.args.exact else draft.args.typed
        essence = args if draft.args.varies else canonical.plain(values, trim=True)
        draft.args_hash = core.keys.digest(f"{draft.name} {_as_written(essence)}")


def unsealed(core: Core, loaded: Loaded) -> dict[str, Any]:
    """What the envelope masks: the arguments in full, and the targets if they held a secret."""
    if loaded.sealed is None:
        return {"args": loaded.plan.args}
    opened: dict[str, Any] = json.loads(core.keys.unseal(loaded.sealed, loaded.row.id), parse_float=floats.fraction)
    return opened


def secrets_at(given: Any, secrets: Iterable[list[str | int]]) -> dict[masking.Path, Any]:
    return {tuple(path): reduce(operator.getitem, path, given) for path in secrets}


def targets_of(core: Core, loaded: Loaded) -> tuple[Target, ...]:
    """The targets that people saw, as the tool gets them."""
    hidden = unsealed(core, loaded).get("targets")
    if hidden is not None:
        return tuple(Target(**target) for target in hidden)
    return loaded.plan.targets


async def read_preview(core: Core, io: IO, draft: Draft, run: Execution) -> Preview:
    """Run the preview. `Stale`, and whatever else it raises, is the caller's to judge."""
    tool = draft.tool
    assert tool
    draft.read_at, draft.computed = core.db.now(), tool.has_preview
    if tool.hooks.reader is not None:
        found = await runner.read(io, tool.name, tool.hooks.reader, draft.given or {}, tool.spec.timeout)
        draft.findings = own_files.guarded(core, found).masked(draft.scrub).cautious()
        by_reader = () if tool.spec.overrules and not draft.findings.danger else draft.findings.effects
        draft.effects, preview = effects.joined(tool.spec.always, by_reader), draft.findings.preview
    elif tool.hooks.preview is None:
        preview = _titled(tool.hooks.summary(draft.given or {}))
    else:
        run = replace(run, targets=draft.scope or (), original=draft.original)
        hook = tool.hooks.preview
        preview = await io.call(draft.bound(hook, run), is_async=hook.is_async, timeout=tool.spec.timeout)
        if not isinstance(preview, Preview):
            raise SignoffError("invalid_preview", f"The preview must return a Preview, not {type(preview).__name__}.")
        if preview.read_at is not None:
            draft.read_at = preview.read_at.timestamp()
    return preview


@lru_cache(256)
def _titled(summary: str) -> Preview:
    """For a tool with no preview, most of whose calls have the same one."""
    return Preview(summary)


@lru_cache(256)
def _facts_of_title(summary: str) -> str:
    return canonical.dumps(facts_of(_titled(summary)))


def set_facts(draft: Draft, preview: Preview) -> None:
    if not (draft.computed or draft.secrets or draft.dropped or draft.scope is not None):
        draft.preview, draft.facts_text = preview, _facts_of_title(preview.summary)
        draft.facts, draft.evidence = {"summary": preview.summary, "targets": []}, {}
        return
    # Undoing a call that had no targets is confined to none, so its own preview may name some.
    if draft.scope is not None and (draft.scope or not draft.name.endswith(UNDO_SUFFIX)):
        names = {target.name for target in draft.scope}
        preview = replace(preview, targets=[target for target in preview.targets if target.name in names])
    draft.preview = preview
    draft.facts = facts_of(preview, draft.scrub)
    draft.facts_text = canonical.dumps(draft.facts)
    draft.evidence = {name: draft.scrub(value) for name, value in canonical.plain(preview.evidence).items()}
    if draft.evidence:
        canonical.dumps(draft.evidence)


def describe(draft: Draft, error: BaseException) -> str:
    """An exception from user code, fit to be stored."""
    return clip(draft.scrub(runner.told(error)), 2000)
