"""Find the secret arguments of a call by its schema and their names, and keep them out of everything that is stored."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any
from urllib.parse import quote, quote_plus, unquote

from signoff.model import credentials
from signoff.model.errors import SignoffError
from signoff.model.phrase import say

MASK = "••••••"
#: The keyword under which a hosted tool's schema keeps what the gate cannot check.
UNCHECKED = "x-unchecked"
#: In its `additionalProperties`: the name patterns for the first parts of `anyOf`. They only mark secrets.
PATTERNS = "x-patterns"
#: With more patterns than this in one object, every name counts as a match.
_MOST_PATTERNS = 100

#: A secret longer than this is replaced as plain text. Compiling it into a pattern would take seconds.
_LONG = 200
#: One as short as this is masked only where it stands alone, and not inside a word or a number.
_SHORT = 3
_VALUE = ("value", "Value")
_NAMED_LINE = re.compile(r"([\w-]{1,100})(?:: ?|=)(.+)")
_SCHEME = re.compile(r"(?:bearer|basic|token) (\S+)$", re.IGNORECASE)

Path = tuple[str | int, ...]


def has_secrets(schema: Any) -> bool:
    if isinstance(schema, list):
        return any(map(has_secrets, schema))
    return isinstance(schema, Mapping) and (_is_secret(schema) or any(map(has_secrets, schema.values())))


def _is_secret(schema: Mapping[str, Any]) -> bool:
    return schema.get("writeOnly") is True or schema.get("format") == "password"


def expects_secrets(schema: Any) -> bool:
    """Whether it marks an argument as secret, or names one as a credential."""

    def names_one(part: Any) -> bool:
        if not isinstance(part, Mapping):
            return isinstance(part, list) and any(map(names_one, part))
        named = part["properties"] if isinstance(part.get("properties"), Mapping) else {}
        names = (name for name, each in named.items() if not (isinstance(each, Mapping) and _is_shown(each)))
        return "secret" in map(credentials.kind_of, names) or any(map(names_one, part.values()))

    return has_secrets(schema) or names_one(schema)


def _is_shown(schema: Mapping[str, Any]) -> bool:
    return schema.get("writeOnly") is False


def _is_listed(value: Any, schemas: list[Mapping[str, Any]]) -> bool:
    return any(value in each.get("enum", [each.get("const")]) for each in schemas)


def find(schema: Mapping[str, Any], args: Any) -> dict[Path, Any]:
    """The secret values in `args`, by where they are. A value is secret if a subschema or its name says so."""
    return dict(_secrets(schema, [schema] if schema else [], args, (), None, shown=False))


def _secrets(
    root: Mapping[str, Any], parts: list[Any], value: Any, path: Path, kind: credentials.Kind | None, *, shown: bool
) -> Iterator[tuple[Path, Any]]:
    if value is None:
        return
    schemas = list(_subschemas(root, parts, set())) if parts else []
    shown = shown or any(map(_is_shown, schemas))
    if path and any(map(_is_secret, schemas)):
        yield path, value
    elif isinstance(value, (dict, list)):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            inside = schemas and [part for each in schemas for part in _child_schemas(each, key) if part]
            if (named := _kind_at(value, key, path, kind)) or inside or isinstance(item, (dict, list)):
                yield from _secrets(root, inside, item, (*path, key), named, shown=shown)
    elif kind and not shown and credentials.fits(kind, value) and not _is_listed(value, schemas):
        yield path, value


def _kind_at(parent: Any, key: str | int, path: Path, around: credentials.Kind | None) -> credentials.Kind | None:
    """A value is named by its key, or by a sibling, as in lists of headers and of environment variables."""
    if isinstance(key, str):
        beside = next(filter(None, map(parent.get, ("name", "key", "Name", "Key"))), None) if key in _VALUE else None
        named = credentials.kind_of(beside if isinstance(beside, str) else key)
        return named or (around if around == "secret" and not credentials.is_label(key) else None)
    if around or not any(str(step).lower().endswith(("header", "headers", "env", "environment")) for step in path[-2:]):
        return around
    if isinstance(item := parent[key], str) and (line := _NAMED_LINE.match(item)):
        return "secret" if (kind := credentials.kind_of(line[1])) and credentials.fits(kind, line[2]) else None
    is_pair = key == 1 and len(parent) == 2 and isinstance(path[-1], int)
    return credentials.kind_of(str(parent[0])) if is_pair else None


def readings_at(schema: Mapping[str, Any], path: Path) -> list[Mapping[str, Any]]:
    """Each subschema that may apply to the value at this path."""
    schemas = list(_subschemas(schema, [schema], set()))
    for key in path:
        schemas = list(_subschemas(schema, [part for each in schemas for part in _child_schemas(each, key)], set()))
    return schemas


def _subschemas(root: Mapping[str, Any], parts: list[Any], seen: set[int]) -> Iterator[Mapping[str, Any]]:
    for part in parts:
        if not isinstance(part, Mapping) or id(part) in seen:
            continue
        seen.add(id(part))
        yield part
        more = [*part.get("anyOf", ()), *part.get("oneOf", ()), *part.get("allOf", ())]
        more += [part.get("then"), part.get("else"), *part.get("dependentSchemas", {}).values()]
        more += part.get("dependencies", {}).values()
        if "$ref" in part:
            more.append(resolve(root, part))
        if isinstance(part.get(UNCHECKED), Mapping):
            more.append(resolve(root, part[UNCHECKED]))
        yield from _subschemas(root, more, seen)


def resolve(root: Mapping[str, Any], part: Mapping[str, Any]) -> dict[str, Any]:
    """What a part's local `$ref` points at, or nothing."""
    if "$ref" not in part:
        return {}
    document, _, fragment = unquote(str(part["$ref"])).partition("#")
    target: Any = _with_keyword(root, "$id", document) if document else root
    if fragment and not fragment.startswith("/"):
        return _with_keyword(target, "$anchor", fragment) or _with_keyword(target, "$id", f"#{fragment}")
    for step in fragment.split("/")[1:]:
        if isinstance(target, list):
            target = {str(index): item for index, item in enumerate(target)}
        target = target.get(step.replace("~1", "/").replace("~0", "~")) if isinstance(target, dict) else {}
    return target if isinstance(target, dict) else {}


def _with_keyword(schema: Any, keyword: str, name: str) -> dict[str, Any]:
    if isinstance(schema, dict) and f"/{schema.get(keyword, '')}".endswith(f"/{name}"):
        return schema
    if isinstance(schema, dict):
        schema = [part for key, part in schema.items() if key != UNCHECKED]
    parts = schema if isinstance(schema, list) else ()
    return next(filter(None, (_with_keyword(part, keyword, name) for part in parts)), {})


def _child_schemas(schema: Mapping[str, Any], key: str | int) -> list[Any]:
    if isinstance(key, int):
        prefix, rest = schema.get("prefixItems", ()), schema.get("items", schema.get("unevaluatedItems"))
        if isinstance(rest, list):  # How tuples were written before 2020.
            prefix, rest = rest, schema.get("additionalItems")
        return [prefix[key] if key < len(prefix) else rest, schema.get("contains")]
    named = [part for pattern, part in schema.get("patternProperties", {}).items() if re.search(pattern, key)]
    if key in schema.get("properties", ()):
        named.append(schema["properties"][key])
    rest = schema.get("additionalProperties", schema.get("unevaluatedProperties"))
    if isinstance(rest, Mapping) and isinstance(marks := rest.get(PATTERNS), list):
        parts, too_many = rest.get("anyOf", []), len(marks) > _MOST_PATTERNS
        marked = [part for mark, part in zip(marks, parts, strict=False) if too_many or _may_match(key, str(mark))]
        return [*marked, *(named or parts[len(marks) :])]
    return named or [rest]


def _may_match(name: str, pattern: str) -> bool:
    from signoff.model import patterns

    try:
        return patterns.matches(name, pattern)
    except ValueError:  # It is in another dialect.
        return True


def mask(value: Any, secrets: Mapping[Path, Any], path: Path = ()) -> Any:
    if path in secrets:
        return MASK
    if isinstance(value, dict):
        return {key: mask(item, secrets, (*path, key)) for key, item in value.items()}
    if isinstance(value, list):
        return [mask(item, secrets, (*path, index)) for index, item in enumerate(value)]
    return value


def restore(args: dict[str, Any], secrets: Mapping[Path, Any]) -> None:
    """Put back each secret that an edit left out or left masked."""
    for path, secret in secrets.items():
        parent: Any = args
        try:
            for step in path[:-1]:
                parent = parent[step]
            if (parent.get(path[-1], MASK) if isinstance(parent, dict) else parent[path[-1]]) == MASK:
                parent[path[-1]] = secret
        except (LookupError, TypeError):
            continue  # The edit removed what held the secret.


def check_places(shown: Any, edited: Any, secrets: Mapping[Path, Any]) -> None:
    """Refuse an edit after which `restore` would give one list entry the secret of another.

    `shown` is the arguments before the edit, masked.
    """
    shifted: dict[Path, bool] = {}
    for path in secrets:
        old, new, moved = shown, edited, False
        for depth, step in enumerate(path):
            if isinstance(old, list) and isinstance(new, list):
                if path[:depth] not in shifted:
                    shifted[path[:depth]] = _entries_moved(old, new)
                moved |= shifted[path[:depth]]
            try:
                old, new = old[step], new[step]
            except (LookupError, TypeError):
                new = MASK if isinstance(new, dict) and depth == len(path) - 1 else None
                break
        if moved and new == MASK:
            raise SignoffError(
                "invalid_arguments",
                say(
                    "{name}: The entries of this list have moved, so it is not clear whose secret this is. "
                    "Give the secrets again. Nothing was changed.",
                    name=".".join(map(str, path))[:100],
                ),
            )


def _entries_moved(old: list[Any], new: list[Any]) -> bool:
    was, now = ([json.dumps(_unmasked(entry), sort_keys=True) for entry in side] for side in (old, new))
    known = set(was)
    return len(was) != len(now) or any(a != b and b in known for a, b in zip(was, now, strict=True))


def _unmasked(entry: Any) -> Any:
    return {key: _unmasked(item) for key, item in entry.items() if item != MASK} if isinstance(entry, dict) else entry


class Scrubber:
    """Masks a call's secrets where a preview, a result or an error repeats them."""

    def __init__(self, secrets: Mapping[Path, Any]) -> None:
        forms = {form for text in _texts(list(secrets.values())) for form in _encoded_forms(text) if form}
        self._forms = forms
        if not forms:
            return
        longest_first = sorted(forms, key=len, reverse=True)
        self._long = [form for form in longest_first if len(form) > _LONG]
        short = longest_first[len(self._long) :]
        patterns = (
            re.escape(form) if len(form) > _SHORT else rf"(?<![A-Za-z\d]){re.escape(form)}(?![A-Za-z\d])"
            for form in short
        )
        self._pattern = re.compile("|".join(patterns)) if short else None

    def __call__(self, value: Any) -> Any:
        if not self._forms:
            return value
        if isinstance(value, str):
            for form in self._long:
                value = value.replace(form, MASK)
            return self._pattern.sub(MASK, value) if self._pattern else value
        if isinstance(value, dict):
            return {self(key): self(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self(item) for item in value]
        return MASK if type(value) in (int, float) and str(value) in self._forms else value


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)
    elif value is not None and not isinstance(value, bool):
        yield (text := str(value))
        # A service may repeat only the key out of `Authorization: Bearer KEY`.
        if (line := _NAMED_LINE.match(text)) and credentials.kind_of(line[1]):
            yield line[2]
        yield from _SCHEME.findall(text)


def _encoded_forms(text: str) -> set[str]:
    data = text.encode(errors="replace")
    escaped = (repr(text), repr(data)[1:], json.dumps(text), json.dumps(text, ensure_ascii=False))
    return {text, *(form[1:-1] for form in escaped), quote(data), quote(data, safe=""), quote_plus(data)}


#: For a call that has no secrets.
NO_SECRETS = Scrubber({})
