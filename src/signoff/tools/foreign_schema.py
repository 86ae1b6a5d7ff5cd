"""The part of a hosted tool's schema that the gate can check. The rest is the tool's to check.

What comes out is a valid JSON Schema that allows all that the tool's own allows, and marks the same secrets. So no
other code has to expect a faulty schema. A sound schema with no regular expression comes out as it went in.
"""

import json
import math
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from graphlib import CycleError, TopologicalSorter
from typing import Any

from signoff.model import bounds, canonical, masking
from signoff.model.errors import SignoffError, invalid_tool
from signoff.model.masking import UNCHECKED

Node = dict[str, Any]

#: Keywords that hold one schema, a list of them, and a mapping of names to them.
_ONE = {"not", "if", "then", "else", "items", "contains", "propertyNames", "contentSchema"}
_REST = {"additionalProperties", "additionalItems", "unevaluatedProperties", "unevaluatedItems"}
_LISTS = {"allOf", "anyOf", "oneOf", "prefixItems", "items"}
_MAPS = {"properties", "patternProperties", "$defs", "definitions", "dependentSchemas", "dependencies"}
#: Those whose schemas apply to the same value. A circle of references through them never ends.
_IN_PLACE = {"allOf", "anyOf", "oneOf", "not", "if", "then", "else", "dependentSchemas", "dependencies"}
#: Those that may allow names which `properties` does not list.
_OPENING = {"$ref", "$dynamicRef", "additionalProperties", "unevaluatedProperties", "if", "allOf", "anyOf", "oneOf"}
_ANCHOR = re.compile(r"#[A-Za-z_][-\w.]*", re.ASCII)


def checkable(schema: Any) -> Node:
    found: Node = json.loads(_read(_text(schema), True)[0])
    return found


def portable(schema: Node) -> Node:
    """For a request to a server, which takes no infinity and no deep nesting."""
    try:
        canonical.plain([[[schema]]], bounds.SCHEMA_BYTES)
    except SignoffError:
        return _Reading(json.loads(_text(schema)), True, deepest=bounds.NESTING // 2 - 4).root
    return schema


def is_sound(schema: Any) -> bool:
    """Whether it is a valid JSON Schema as it stands, with no reference that leads nowhere."""
    try:
        return isinstance(schema, dict) and _read(_text(schema), False)[1]
    except SignoffError:
        return False


def _text(schema: Any) -> str:
    try:
        text = json.dumps(schema if isinstance(schema, dict) else {}, default=_plain, skipkeys=True, ensure_ascii=False)
    except (ValueError, RecursionError):
        raise invalid_tool("The tool's schema contains itself.") from None
    if len(text) > bounds.SCHEMA_BYTES:
        raise invalid_tool(f"The tool's schema is larger than {bounds.SCHEMA_BYTES // 2**20} MiB.")
    return text


def _plain(value: Any) -> Any:
    """NaN for what is no JSON."""
    try:
        return canonical.plain(value)
    except SignoffError:
        return math.nan


@lru_cache(2048)
def _read(text: str, of_arguments: bool) -> tuple[str, bool]:
    first = reading = _Reading(json.loads(text), of_arguments)
    if first.has_moved:  # Under an `$id`, the new reference may lead nowhere.
        reading = _Reading(json.loads(json.dumps(first.root)), of_arguments)
    return json.dumps(reading.root), first.is_sound


@lru_cache(4096)
def _is_valid(draft: Any, keywords: str) -> bool:
    return bool(draft(draft.META_SCHEMA).is_valid(json.loads(keywords)))


def _draft_of(node: Node, default: Any) -> Any:
    import jsonschema

    try:
        return jsonschema.validators.validator_for(node, default=default)
    except (TypeError, ValueError, AttributeError):  # `$schema` is no address.
        return None


def _parts(node: Node, keywords: set[str]) -> Iterator[Node]:
    for key in (key for key in node if key in keywords):
        held = list(node[key].values()) if key in _MAPS else node[key]
        yield from (part for part in (held if isinstance(held, list) else [held]) if isinstance(part, dict))


class _Reading:
    """Changes `root` in place."""

    def __init__(self, root: Node, of_arguments: bool, deepest: int = bounds.NESTING) -> None:
        import jsonschema

        self.root, self.is_sound, self._deepest = root, True, deepest
        self.has_moved = False
        newest, declared = jsonschema.Draft202012Validator, _draft_of(root, jsonschema.Draft202012Validator)
        self._draft: Any = newest if declared in (None, jsonschema.Draft3Validator) else declared
        self._is_newest, self._is_fourth = self._draft is newest, self._draft is jsonschema.Draft4Validator
        #: Each subschema by its id, with those around it that may change the base of a reference.
        self._nodes: dict[int, tuple[Node, tuple[Node, ...]]] = {}
        #: The mappings of names, which are no schemas.
        self._maps: set[int] = set()
        #: The subschemas that now allow more than they did, and what holds or refers to each subschema.
        self._loose: set[int] = set()
        self._users: dict[int, list[int]] = defaultdict(list)
        self._referring: list[Node] = []
        self._targets: dict[tuple[int, str], Node] = {}
        kind = root.get("type", "object")
        if of_arguments and "object" not in (kind if isinstance(kind, list) else [kind]):
            self._drop(root, "type")
        self._mend(root, (), 0)
        self._follow_references()
        self._cut_circles()
        self._loosen()
        self._keep_targets()
        if "properties" in root and not root.keys() & _OPENING and self._takes_unlisted_names():
            root["additionalProperties"] = True

    def _drop(self, node: Node, key: str, *, faulty: bool = True) -> None:
        """It stays in the schema under another name, so that a change to it still cancels what was approved."""
        value = _plain(given := node.pop(key))
        if not isinstance(node.get(UNCHECKED), dict):
            node[UNCHECKED] = {}
        node[UNCHECKED][key] = None if value is math.nan else value
        if faulty and node is not self.root and masking.has_secrets(given):
            node["writeOnly"] = True
        self._loose.add(id(node))
        self.is_sound &= not faulty

    # Each keyword by itself

    def _mend(self, node: Node, scopes: tuple[Node, ...], depth: int) -> None:
        if id(node) in self._nodes:
            return
        scopes += (node,) * bool(node.keys() & {"$id", "id"} and node is not self.root)
        self._nodes[id(node)] = node, scopes
        self._translate(node)
        if _plain(node.get(UNCHECKED)) is math.nan:
            node[UNCHECKED] = {}
        for key, value in [(key, value) for key, value in node.items() if key != UNCHECKED]:
            if key == "pattern":  # It may be in another dialect, or take for ever.
                self.is_sound &= isinstance(node.pop(key), str)
                self._loose.add(id(node))
            elif key in _ONE | _REST | _LISTS | _MAPS:
                if depth >= self._deepest and not isinstance(value, bool):
                    self._drop(node, key)
                    node[UNCHECKED][key] = None
                elif not self._mend_parts(node, key, scopes, depth + 1):
                    self._drop(node, key)
            elif (plain := _plain(value)) is not math.nan and self._allows(node, key, plain):
                node[key] = node[key] if key == "writeOnly" else plain
            else:
                self._drop(node, key)
        if "patternProperties" in node:
            self._keep_only_secrets(node)
        if node.keys() & {"$ref", "$dynamicRef", UNCHECKED}:
            self._referring.append(node)

    def _keep_only_secrets(self, node: Node) -> None:
        """Of `patternProperties`. Any name is then allowed, with any value."""

        def may_hide(part: Any) -> bool:
            return masking.has_secrets(part) or ("$ref" in json.dumps(part) and masking.has_secrets(self.root))

        marked = {pattern: part for pattern, part in node.pop("patternProperties").items() if may_hide(part)}
        parts = [*marked.values(), *filter(may_hide, [node.get("additionalProperties")])]
        node["additionalProperties"] = {"anyOf": [*parts, {}], masking.PATTERNS: list(marked)} if parts else True
        self._loose.add(id(node))

    def _translate(self, node: Node) -> None:
        """Another draft's way to say a thing, where the meaning is certain."""
        before = dict(node)
        if self._is_newest and isinstance(node.get("items"), list) and "prefixItems" not in node:
            node["prefixItems"] = node.pop("items")
            node.update({"items": node.pop("additionalItems")} if "additionalItems" in node else {})
        elif not self._is_newest and isinstance(node.get("prefixItems"), list) and "items" in node:
            node["additionalItems"], node["items"] = node["items"], node.pop("prefixItems")
        if self._is_newest and _ANCHOR.fullmatch(str(node.get("$id"))):
            node["$anchor"] = node.pop("$id")[1:]
        if isinstance(node.get("extends"), dict | list):
            given = [node.pop(key) for key in ("allOf", "extends") if key in node]
            node["allOf"] = [part for each in given for part in (each if isinstance(each, list) else [each])]
        if isinstance(names := node.get("required"), list):
            node["required"] = list(dict.fromkeys(name for name in names if isinstance(name, str)))
        if not isinstance(node.get("writeOnly", False), bool) and str(node["writeOnly"]).lower() in ("true", "1"):
            node["writeOnly"] = True
        self.is_sound &= node == before

    def _allows(self, node: Node, key: str, value: Any) -> bool:
        if key in ("description", "title"):
            return isinstance(value, str)
        if key == "$schema":
            return isinstance(value, str) and _draft_of(node, self._draft) is self._draft
        if key == "$ref":
            return isinstance(value, str)
        if self._is_fourth and key in ("exclusiveMinimum", "exclusiveMaximum"):
            limit = node.get(key.removeprefix("exclusive").lower())
            return isinstance(value, bool) and type(limit) in (int, float) and _plain(limit) is not math.nan
        return _is_valid(self._draft, json.dumps({key: value}))

    def _mend_parts(self, node: Node, key: str, scopes: tuple[Node, ...], depth: int) -> bool:
        def mended(part: Any) -> Any:
            if (
                key == "dependencies"
                and isinstance(part, list)
                and _is_valid(self._draft, json.dumps({key: {"": part}}))
            ):
                return part
            if isinstance(part, bool):
                return part if key in _REST or not self._is_fourth else {} if part else {"not": {}}
            if not isinstance(part, dict):
                part = {"schema": part}
                self._drop(part, "schema")
            self._mend(part, scopes, depth)
            self._users[id(part)].append(id(node))
            return part

        value = node[key]
        if key in _MAPS and isinstance(value, dict):
            value.update({name: mended(part) for name, part in value.items()})
            self._maps.add(id(value))
        elif key in _LISTS and isinstance(value, list) and value and not (key == "items" and self._is_newest):
            value[:] = map(mended, value)
        elif key in _ONE | _REST and isinstance(value, dict | bool):
            node[key] = mended(value)
        else:
            return False
        return True

    # References

    def _resolver(self) -> Any:
        """It knows only this document, so nothing is ever fetched."""
        import referencing.jsonschema

        self._dialect = referencing.jsonschema.specification_with(self._draft.ID_OF(self._draft.META_SCHEMA))
        resource = self._dialect.create_resource(self.root)
        registry: Any = referencing.Registry().with_resource(resource.id() or "", resource)
        with suppress(Exception):  # Pointers are followed all the same.
            registry = registry.crawl()
        return registry.resolver(resource.id() or "")

    def _look_up(self, resolver: Any, node: Node, key: str) -> Any:
        try:
            for scope in self._nodes[id(node)][1]:
                resolver = resolver.in_subresource(self._dialect.create_resource(scope))
            return resolver.lookup(node[key]).contents
        except Exception:  # Besides its own errors, it raises whatever a faulty pointer causes.
            return None

    def _follow_references(self) -> None:
        resolver = self._resolver() if self._referring else None
        for node in self._referring:  # A target in a place of its own, such as `components`, makes the list grow.
            for key in sorted(node.keys() & {"$ref", "$dynamicRef"}):
                target = self._look_up(resolver, node, key)
                if isinstance(target, dict) and id(target) not in self._maps:
                    self._mend(target, self._nodes[id(node)][1], 1)
                    self._targets[id(node), key] = target
                    self._users[id(target)].append(id(node))
                elif not isinstance(target, bool):
                    self._drop(node, key)
            # The search for secrets follows references more freely, and also those that are not checked.
            for holder in (node, node.get(UNCHECKED)):
                if isinstance(holder, dict) and (target := masking.resolve(self.root, holder)):
                    if id(target) in self._maps:
                        self._targets.pop((id(holder), "$ref"), None)
                        holder["ref"] = holder.pop("$ref")
                    else:
                        self._mend(target, (), 1)

    def _cut_circles(self) -> None:
        while self._targets:
            graph = {at: [id(part) for part in _parts(node, _IN_PLACE)] for at, (node, _) in self._nodes.items()}
            for (at, _), target in self._targets.items():
                graph[at].append(id(target))
            try:
                return TopologicalSorter(graph).prepare()
            except CycleError as error:
                circle = set(error.args[1])
            for at, key in [edge for edge, to in self._targets.items() if edge[0] in circle and id(to) in circle]:
                del self._targets[at, key]
                self._drop(self._nodes[at][0], key)

    def _keep_targets(self) -> None:
        """A reference into a keyword that has just been moved gets a copy of its target."""
        resolver = self._resolver() if self._targets and self._loose else None
        for number, ((at, key), target) in enumerate(self._targets.items() if resolver else ()):
            node = self._nodes[at][0]
            if self._look_up(resolver, node, key) is None:
                self.root.setdefault("$defs", {})[f"moved-{number}"] = target
                node[key], self.has_moved = f"#/$defs/moved-{number}", True

    # What follows from a part that is not checked

    def _loosen(self) -> None:
        """These keywords refuse a value because a part allows it, so with a looser part they would refuse too much."""
        waiting = list(self._loose)
        while waiting:
            users = set(self._users[waiting.pop()]) - self._loose
            self._loose |= users
            waiting += users

        def is_loose(node: Node, *keys: str) -> bool:
            return any(id(part) in self._loose for part in _parts(node, set(keys)))

        for node in [node for at, (node, _) in self._nodes.items() if at in self._loose]:
            for key, part in (("not", "not"), ("if", "if"), ("maxContains", "contains")):
                if key in node and is_loose(node, part):
                    self._drop(node, key, faulty=False)
            if is_loose(node, "oneOf") and "anyOf" in node:
                node.setdefault("allOf", []).append({"anyOf": node.pop("oneOf")})
            elif is_loose(node, "oneOf"):
                node["anyOf"] = node.pop("oneOf")
            if node.keys() & {UNCHECKED, "$ref"} or is_loose(node, *_IN_PLACE):
                for key in node.keys() & {"unevaluatedProperties", "unevaluatedItems"}:
                    if not isinstance(node[key], dict) or {} not in node[key].get("anyOf", ()):
                        node[key] = {"anyOf": [node[key], {}]}  # It allows anything, and still marks secrets.

    def _takes_unlisted_names(self) -> bool:
        root = self.root
        named = set(root.get("required", ()))
        for part in _parts(root, {"dependentSchemas", "dependencies"}):
            named |= part.get("properties", {}).keys()
        aside = root[UNCHECKED] if isinstance(root.get(UNCHECKED), dict) else {}
        return bool(named - root["properties"].keys() or aside.keys() & {*_OPENING, "patternProperties"})
