"""A tool that the gate does not have, built for one request from its host's declaration and the policy's entry."""

import json
from collections.abc import Mapping
from copy import copy
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from typing import Any

from signoff.engine.planning.draft import Draft
from signoff.engine.transaction.context import Core
from signoff.model import canonical
from signoff.model.effects import TIER_OF, joined
from signoff.model.errors import SignoffError
from signoff.model.findings import Findings
from signoff.model.hosting import Declaration, Order, Outcome, Reading
from signoff.model.outcomes import Execution, Stale
from signoff.model.preview import Preview
from signoff.model.records import ActionRow, SchemaRow
from signoff.model.short_text import clip
from signoff.policy import descriptions
from signoff.policy.both import Both, parts
from signoff.policy.rules import Description, Policy
from signoff.runtime.recent import Recent
from signoff.tools import preview_json
from signoff.tools.arguments import Arguments, SchemaValidator
from signoff.tools.foreign_schema import checkable
from signoff.tools.receipts import matches
from signoff.tools.registry import check_name
from signoff.tools.tool import UNDO_SUFFIX, Options, Tool, declare

#: A tool's version always covers these keys of its entry, and any other only where it is given. So a release that adds
#: a key, or changes a default, cancels no plan.
_VERSIONED = dict.fromkeys(("summary", "amount", "currency", "targets", "after", "precondition", "errors")) | {
    "effects": [],
    "decimals": 0,
    "secrets": [],
}


@lru_cache(512)
def _validator(schema: str) -> SchemaValidator:
    return SchemaValidator(json.loads(schema))


class AsGiven:
    """Checks a hosted call, and leaves it as it is: to its tool, an argument that is left out may be no default."""

    def __init__(self, checker: SchemaValidator, declared: Declaration) -> None:
        self.schema = checker.schema
        self._checker, self._declared = checker, declared

    def check(self, args: Mapping[str, Any]) -> Arguments:
        declared = self._declared
        incidental = {*declared.labels, *declared.settings}
        try:
            filled = self._checker.check(args).plain
        except SignoffError as error:
            if error.code != "invalid_tool":
                raise
            # The fault is the schema's, such as defaults that contain themselves.
            filled = _validator("{}").check(args).plain
        effect = {name: value for name, value in filled.items() if name not in incidental}
        given = dict(args)
        return Arguments(given, given, effect=[declared.folder, effect] if declared.folder else effect)


def _in_its_host(args: object) -> None:
    raise AssertionError("Its host runs it.")


def _versioned(said: Description) -> dict[str, Any]:
    given = said.model_dump(mode="json", exclude_defaults=True)
    if said.precondition:
        given["precondition"] = {"args": {}} | given["precondition"]
    return _VERSIONED | given


def _labels(said: Description | None, declared: Declaration) -> set[str]:
    said = said or Description()
    return {*(said.effects or declared.effects), *(["money"] if said.amount else [])}


def _stricter(policy: Both, name: str, declared: Declaration, schema: dict[str, Any]) -> frozenset[str]:
    """The effects by two policies. What only one of them describes is still undescribed by the other."""
    each = [_labels(part.describe(name), declared) for part in parts(policy)]
    known, unknown = frozenset().union(*each), descriptions.undescribed(schema)
    if not all(each) and all(TIER_OF[label] < TIER_OF[unknown] for label in known):
        return frozenset([unknown])
    return known - {"read"} or known


def _always(policy: Policy, name: str, declared: Declaration, schema: dict[str, Any]) -> frozenset[str]:
    """The effects that every call of a tool with a reader has. To a policy that names no reader, it has none."""
    effects: set[str] = set()
    for said in (part.describe(name) for part in parts(policy)):
        is_read = declared.reads or (said and said.reader)
        effects |= _labels(said, declared) or (set() if is_read else {descriptions.undescribed(schema)})
    return joined(effects)


def _gives_effects(policy: Policy, name: str) -> bool:
    """A hook brings its readers unasked, so an entry with `effects` and no `reader` comes first."""
    return all((said := part.describe(name)) and said.effects and not said.reader for part in parts(policy))


@dataclass(frozen=True)
class _Brought:
    """Stands for the host's reader, with the findings that the host has brought."""

    reading: Reading | None

    def read(self, args: Mapping[str, Any]) -> Findings:
        assert self.reading
        if self.reading.status != "read":
            return Findings.failure(str(self.reading.value))
        return Findings.from_json(self.reading.value)


def _marked(declared: Declaration, said: Description) -> dict[str, Any]:
    """The schema, with the arguments that the policy hides or shows marked in it."""
    schema = checkable(declared.schema)
    lists_names = "properties" in schema
    for name in (*said.secrets, *said.shows):
        part = schema.setdefault("properties", {}).get(name)
        schema["properties"][name] = {**(part if isinstance(part, dict) else {}), "writeOnly": name in said.secrets}
        if not lists_names:
            schema.setdefault("additionalProperties", True)
    return schema


class HostedTool(Tool):
    """Its preview never waits for the host. It uses the `reading` that the host has brought with this request."""

    def __init__(self, name: str, declared: Declaration, policy: Policy, reading: Reading | None) -> None:
        self._undoes, name = name.endswith(UNDO_SUFFIX), name.removesuffix(UNDO_SUFFIX)
        check_name(name)
        said = policy.describe(name) or Description()
        self.declared, self._reading = declared, reading
        self._said = said.model_copy(update={"targets": said.targets or declared.batch or None})
        descriptions.check(self._said, name, declared.schema)
        hooks = {"precondition": declared.previews, "reconcile": name in declared.reconciles, "undo": declared.undoes}
        for key in (key for key, has_own in hooks.items() if getattr(said, key) and not (declared.looks or has_own)):
            does = "read a precondition" if key == "precondition" else f"call the tool that `{key}` names"
            raise SignoffError("invalid_policy", f"tools.{name}: Only `signoff mcp` can {does}.")
        schema, labels = _marked(declared, said), _labels(said, declared)
        options: Options = {
            "description": clip(declared.description, 2000),
            "batch": "items" if declared.batch else None,
        }
        if reads := bool(said.reader or declared.reads):
            options["reader"] = _Brought(reading)
        validator = AsGiven(_validator(json.dumps(schema)), declared)
        spec = declare(name, validator, labels or (() if reads else "external"), options)
        own = spec.effects if labels or reads else frozenset([descriptions.undescribed(schema)])
        identity = [spec.schema_digest, sorted(own), _versioned(said), declared.place, declared.previews]
        identity += [declared.batch] if declared.batch else []
        identity += ["reader"] if declared.reads else []
        stored = declared.as_stored() | {"schema": spec.schema_digest, "description": options["description"]}
        spec = replace(
            spec,
            effects=_stricter(policy, name, declared, spec.schema) if isinstance(policy, Both) and not reads else own,
            always=_always(policy, name, declared, spec.schema) if reads else frozenset(),
            overrules=reads and declared.inferred and _gives_effects(policy, name),
            version=canonical.digest(json.dumps(identity, sort_keys=True))[:12],
            hosted=json.dumps(stored),
        )
        self._declare(spec, _in_its_host, options)
        self.hooks.unread = self._unread
        if said.summary:
            self.hooks.summary = partial(descriptions.fill, said.summary)
        self._undo = said.undo if self._undoes and not declared.undoes else None
        if not reads and (declared.previews or said.amount or self._said.targets or said.precondition or self._undo):
            self.preview(self._preview)
        if said.reconcile or name in declared.reconciles:
            self.reconcile(_in_its_host)
        if said.undo or declared.undoes:
            # The policy's `undo` calls another tool, so it has that tool's effects too.
            more = (policy.describe(said.undo.tool) or said).effects if said.undo else ()
            undoing = replace(spec, name=name + UNDO_SUFFIX, effects=spec.effects | (set(more) - {"read"}))
            undo = self.hooks.undo = Tool.of(undoing, _in_its_host, {})
            undo.hooks.undoes, undo.hooks.unread = self, self._unread
            if undo.name in declared.reconciles:
                undo.reconcile(_in_its_host)

    @property
    def named(self) -> Tool | None:
        """The tool that the request names: this one, or its compensation."""
        return self.hooks.undo if self._undoes else self

    @property
    def defaults(self) -> dict[str, Any]:
        return self.declared.defaults

    def _question(self, args: dict[str, Any]) -> Reading | None:
        if self.hooks.reader:
            return Reading(None, args, defaults=self.defaults, reader=self._said.reading)
        if self.declared.previews:
            return Reading(None, args, defaults=self.defaults)
        return descriptions.question(self._said.precondition, args) if self._said.precondition else None

    def _unread(self, args: dict[str, Any]) -> Reading | None:
        asked, given = self._question(args), self._reading
        is_answered = asked and given and not given.about and _same(given) == _same(asked)
        return None if is_answered else asked

    def _preview(self, args: dict[str, Any], run: Execution) -> Preview:
        if self._unread(args):  # Other arguments than the call's, tried to find one part's share of an amount.
            raise SignoffError("preview_failed", "Its host has not read these arguments.")
        answer = self._reading if self._question(args) else None
        if answer and answer.status in ("stale", "failed"):
            said = str(answer.value)
            raise Stale(said) if answer.status == "stale" else SignoffError("preview_failed", said)
        if answer and self.declared.previews:
            preview = preview_json.read(answer.value, "Its host")
        else:
            preview = descriptions.preview(self._said, self.hooks.summary(args), args, answer)
        if self.declared.batch:
            descriptions.check_items(args, self.declared.batch, preview.targets, whole=not run.targets)
        if self._undo:
            sent = {self._undo.tool: descriptions.undoing(self._undo, args, run.original, run.targets)}
            preview = replace(preview, evidence={**preview.evidence, "undone by": sent})
        return preview

    def order(self, draft: Draft, item: int, run: Execution) -> tuple[Order, dict[str, Any]]:
        """What the host is to send for the item in hand, and with which arguments."""
        name, args = draft.name, draft.given or {}
        if self._undo:
            name, args = self._undo.tool, descriptions.undoing(self._undo, args, draft.original, draft.scope or ())
        elif self.declared.batch:
            args = descriptions.one_item(args, self.declared.batch, run.targets[0])
        return Order(name, item, Order.fields_of(run), self.defaults), args

    def look_up(self, order: Order, args: dict[str, Any]) -> Reading:
        """How the host finds out whether a sending took effect."""
        by_policy = None if order.tool in self.declared.reconciles else self._said.reconcile
        return replace(descriptions.question(by_policy, args) if by_policy else Reading(None, args), about=order)

    def finding(self, args: dict[str, Any], answer: Reading) -> Outcome:
        """A look-up that merely succeeds, or that fails, proves nothing."""
        proof, said = self._said.reconcile, str(answer.value)
        if answer.tool is None or proof is None or answer.status != "read":
            return answer.found or Outcome("unknown", detail=said)
        values = [answer.value, descriptions.parsed(answer.value)]

        def shows(wanted: Mapping[str, Any] | None) -> bool:
            return bool(wanted) and any(matches(each, descriptions.expected(wanted or {}, args)) for each in values)

        applied, absent = shows(proof.applied_if), shows(proof.not_applied_if)
        if applied == absent:
            return Outcome("unknown", detail=said, cause="conflict" if applied else "not_seen")
        return Outcome("applied", values[1]) if applied else Outcome("no_effect", detail=said)


def _same(reading: Reading) -> tuple[object, ...]:
    return reading.tool, reading.reader, canonical.dumps(reading.args)


#: Each tool is kept with its policy, so that the `id` in its key stays that policy's.
_built: Recent[object, tuple[HostedTool, Policy]] = Recent(512)


def build(
    core: Core, name: str, declared: Declaration, reading: Reading | None = None, row: ActionRow | None = None
) -> HostedTool:
    """With `row`, by the policy that binds that action."""
    with core.db.read() as session:
        policy = core.policy(session, row)
    return under(policy, name, declared, reading)


def under(policy: Policy, name: str, declared: Declaration, reading: Reading | None) -> HostedTool:
    key = name, repr(vars(declared)), id(policy)
    if (kept := _built.get(key)) is None:
        tool = HostedTool(name, declared, policy, reading)
        if tool.hooks.preview or tool.hooks.undo:  # These use the request's reading.
            return tool
        _built.put(key, kept := (tool, policy))
    tool = copy(kept[0])
    tool.hooks = copy(tool.hooks)  # Each request sets its own host.
    if tool.hooks.reader:
        tool._reading, tool.hooks.reader, tool.hooks.unread = reading, _Brought(reading), tool._unread
    return tool


def stored_declaration(core: Core, row: ActionRow) -> Declaration | None:
    kept = json.loads(row.hosted or "{}")
    schema = core.db.get(SchemaRow, kept["schema"])
    return Declaration(**kept | {"schema": json.loads(schema.body)}) if schema else None


def for_edit(hosted: str, policy: Policy) -> str:
    """The stored declaration for an edit of a call.

    A hook is usually gone by then. With no policy to judge a reader's facts, the command that a person has written is
    planned unread, so that it can be approved at once. It is then never harmless.
    """
    kept = json.loads(hosted)
    if kept["inferred"] and kept["labels"] and policy.version == Policy.model_validate({}).version:
        kept.pop("reads", None)
    return json.dumps(kept)


def stored(core: Core, row: ActionRow) -> Tool | None:
    """With the tool as its host last declared it, an edit or an undo can be planned while the host is away."""
    declared = stored_declaration(core, row)
    return build(core, row.tool, declared, row=row).named if declared else None
