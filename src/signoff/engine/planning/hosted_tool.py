"""A tool that the gate does not have, built for one request from its host's word and the policy's."""

from __future__ import annotations

import copy
import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import asdict, replace
from functools import lru_cache, partial
from typing import Any

from signoff.engine.transaction.context import Core
from signoff.model import bounds, canonical, effects
from signoff.model.effects import TIER_OF
from signoff.model.errors import SignoffError
from signoff.model.facts import preview_from
from signoff.model.hosting import Declaration, Reading
from signoff.model.outcomes import Stale
from signoff.model.preview import Preview
from signoff.model.records import ActionRow, SchemaRow
from signoff.model.short_text import clip
from signoff.policy import descriptions
from signoff.policy.both import Both, parts
from signoff.policy.rules import Description, Policy
from signoff.store.session import Session
from signoff.tools.arguments import Arguments, SchemaValidator
from signoff.tools.registry import Registry
from signoff.tools.tool import Tool, declare

_SENSITIVE = re.compile(
    r"\b(amounts?|prices?|fees?|cents|balance|budget|quotas?|roles?|permissions?|privileges?|scopes|credentials?"
    r"|passwords?|passphrase|secrets?|(api|access|private) ?keys?|(api|access|auth|bearer) tokens?)\b|^token$"
)
#: A tool's version always covers these keys of its entry, and any other only where it is given. So a release that adds
#: a key, or changes a default, cancels no plan.
_VERSIONED = dict.fromkeys(("summary", "amount", "currency", "targets", "after", "precondition", "errors")) | {
    "effects": [],
    "decimals": 0,
    "secrets": [],
}
#: Keywords whose values are not schemas, and those that map names to schemas.
_DATA, _NAMED = ("default", "const", "enum", "examples"), ("properties", "$defs", "definitions")


class NeedsReading(BaseException):
    """Only the host can read the facts. Not an `Exception`, which would count as a preview that failed."""

    def __init__(self, reading: Reading) -> None:
        self.reading = reading


def _argument_names(schema: Any) -> Iterator[str]:
    if isinstance(schema, dict):
        if isinstance(schema.get("properties"), dict):
            yield from schema["properties"]
        schema = list(schema.values())
    for part in schema if isinstance(schema, list) else ():
        yield from _argument_names(part)


def undescribed(schema: dict[str, Any]) -> str:
    """The effect of a tool that nobody has described."""
    words = (re.sub(r"[\W_]+|(?<=[a-z])(?=[A-Z])", " ", name).lower().strip() for name in _argument_names(schema))
    return effects.SENSITIVE if any(map(_SENSITIVE.search, words)) else effects.UNDESCRIBED


def _without_patterns(part: Any, *, names: bool = False) -> Any:
    """A foreign regular expression may be in another dialect, or take for ever. The tool checks its own."""
    if isinstance(part, list):
        return list(map(_without_patterns, part))
    if not isinstance(part, dict):
        return part
    if names:
        return {name: _without_patterns(each) for name, each in part.items()}
    kept = {
        key: each if key in _DATA else _without_patterns(each, names=key in _NAMED)
        for key, each in part.items()
        if key not in ("pattern", "patternProperties")
    }
    return kept | {"additionalProperties": True} if "patternProperties" in part else kept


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
        effect = {name: value for name, value in self._checker.check(args).plain.items() if name not in incidental}
        given = dict(args)
        return Arguments(given, given, effect=[declared.folder, effect] if declared.folder else effect)


def _never_called(args: object) -> None:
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
    known, unknown = frozenset().union(*each), undescribed(schema)
    if not all(each) and all(TIER_OF[label] < TIER_OF[unknown] for label in known):
        return frozenset([unknown])
    return known - {"read"} or known


class ForeignTool(Tool):
    def __init__(
        self, name: str, declared: Declaration, policy: Policy, reading: Reading | None, *, runs: bool
    ) -> None:
        described = policy.describe(name)
        schema = _without_patterns(canonical.plain(declared.schema, bounds.POLICY_BYTES))
        self._described, self._reading = described or Description(), reading
        if described:
            descriptions.check(described, name, schema)
            for marked in (*described.secrets, *described.shows):
                part = schema.setdefault("properties", {}).get(marked)
                hidden = marked in described.secrets
                schema["properties"][marked] = {**(part if isinstance(part, dict) else {}), "writeOnly": hidden}
                if "properties" not in declared.schema:
                    schema["additionalProperties"] = True
        said = self._described
        labels = _labels(said, declared)
        description = clip(declared.description, 2000)
        validator = AsGiven(_validator(json.dumps(schema)), declared)
        spec = declare(name, validator, labels or "external", {"description": description})
        own = spec.effects if labels else frozenset([undescribed(schema)])
        if said.precondition and not (declared.looks or declared.previews):
            raise SignoffError("invalid_policy", f"tools.{name}: Only `signoff mcp` can read a precondition.")
        identity = [spec.schema_digest, sorted(own), _versioned(said), declared.place, declared.previews]
        spec = replace(
            spec,
            effects=_stricter(policy, name, declared, spec.schema) if isinstance(policy, Both) else own,
            version=canonical.digest(json.dumps(identity, sort_keys=True))[:12],
            hosted=json.dumps(asdict(declared) | {"schema": spec.schema_digest, "description": description}),
        )
        self._declare(spec, _never_called, {})
        self.hooks.runs = runs
        if said.summary:
            self.hooks.summary = partial(descriptions.fill, said.summary)
        if declared.previews:
            self.preview(self._hosts_preview)
        elif said.amount or said.targets or said.precondition:
            self.preview(self._policys_preview)

    def _answer(self, asked: Reading) -> Reading:
        given = self._reading
        if given is None or (given.tool, canonical.dumps(given.args)) != (asked.tool, canonical.dumps(asked.args)):
            raise NeedsReading(asked)
        if given.status == "stale":
            raise Stale(str(given.value))
        if given.status == "failed":
            raise SignoffError("preview_failed", str(given.value))
        return given

    def _hosts_preview(self, args: dict[str, Any]) -> Preview:
        return preview_from(self._answer(Reading(None, args)).value)

    def _policys_preview(self, args: dict[str, Any]) -> Preview:
        asked = descriptions.question(self._described, args)
        return descriptions.preview(self._described, self.hooks.summary(args), args, asked and self._answer(asked))


def view(
    core: Core,
    name: str,
    declared: Declaration,
    reading: Reading | None = None,
    *,
    runs: bool = False,
    row: ActionRow | None = None,
) -> Core:
    """The same gate with this as its only tool, so that every flow serves a foreign tool unchanged."""
    with core.db.read() as session:
        policy = core.policy(session, row)
    tool = ForeignTool(name, declared, policy, reading, runs=runs)
    seen = copy.copy(core)
    seen.tools = Registry()
    seen.tools.add(tool)
    return seen


def stored_declaration(session: Session, row: ActionRow) -> Declaration | None:
    kept = json.loads(row.hosted or "{}")
    schema = session.get(SchemaRow, kept["schema"])
    return Declaration(**kept | {"schema": json.loads(schema.body)}) if schema else None


def stored_view(core: Core, row: ActionRow) -> Core:
    """With the tool as its host last declared it, an edit can be planned while the host is away."""
    with core.db.read() as session:
        declared = stored_declaration(session, row)
    return view(core, row.tool, declared, row=row) if declared else core
