"""Find the secret arguments of a call by its schema, and keep them out of everything that is stored."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

MASK = "••••••"

Path = tuple[str | int, ...]


def has_secrets(schema: Any) -> bool:
    if isinstance(schema, list):
        return any(map(has_secrets, schema))
    return isinstance(schema, Mapping) and (_is_secret(schema) or any(map(has_secrets, schema.values())))


def _is_secret(schema: Mapping[str, Any]) -> bool:
    return schema.get("writeOnly") is True or schema.get("format") == "password"


def find(schema: Mapping[str, Any], args: Any) -> dict[Path, Any]:
    """The secret values in `args`, by where they are. A value is secret if any reading of it is."""
    found: dict[Path, Any] = {}

    def visit(parts: list[Any], value: Any, path: Path) -> None:
        readings = list(_readings(schema, parts, set()))
        if not readings or value is None:
            return
        if path and any(map(_is_secret, readings)):
            found[path] = value
        elif isinstance(value, dict | list):
            for key, item in value.items() if isinstance(value, dict) else enumerate(value):
                visit([part for reading in readings for part in _inside(reading, key)], item, (*path, key))

    visit([schema], args, ())
    return found


def _readings(root: Mapping[str, Any], parts: list[Any], seen: set[int]) -> Iterator[Mapping[str, Any]]:
    for part in parts:
        if not isinstance(part, Mapping) or id(part) in seen:
            continue
        seen.add(id(part))
        yield part
        more = [*part.get("anyOf", ()), *part.get("oneOf", ()), *part.get("allOf", ())]
        more += [part.get("then"), part.get("else"), *part.get("dependentSchemas", {}).values()]
        if "$ref" in part:
            more.append(resolve(root, part))
        yield from _readings(root, more, seen)


def resolve(root: Mapping[str, Any], part: Mapping[str, Any]) -> dict[str, Any]:
    """What a part's local `$ref` points at, or nothing."""
    reference = str(part.get("$ref", ""))
    target: Any = root if reference.startswith("#") else {}
    for step in reference.split("/")[1:]:
        target = target.get(step.replace("~1", "/").replace("~0", "~")) if isinstance(target, dict) else {}
    return target if isinstance(target, dict) else {}


def _inside(schema: Mapping[str, Any], key: str | int) -> list[Any]:
    if isinstance(key, int):
        prefix = schema.get("prefixItems", ())
        return [prefix[key] if key < len(prefix) else schema.get("items")]
    named = [part for pattern, part in schema.get("patternProperties", {}).items() if re.search(pattern, key)]
    if key in schema.get("properties", ()):
        named.append(schema["properties"][key])
    return named or [schema.get("additionalProperties")]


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


class Scrubber:
    """Masks a call's secrets where a preview, a result or an error repeats them."""

    def __init__(self, secrets: Mapping[Path, Any]) -> None:
        forms = {form for text in _texts(list(secrets.values())) for form in _spellings(text) if form}
        longest_first = sorted(forms, key=len, reverse=True)
        self._pattern = re.compile("|".join(map(re.escape, longest_first))) if forms else None

    def __call__(self, value: Any) -> Any:
        if self._pattern is None:
            return value
        if isinstance(value, str):
            return self._pattern.sub(MASK, value)
        if isinstance(value, dict):
            return {self(key): self(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self(item) for item in value]
        return MASK if type(value) is int and self._pattern.fullmatch(str(value)) else value


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)
    elif value is not None and not isinstance(value, bool):
        yield str(value)


def _spellings(text: str) -> set[str]:
    from urllib.parse import quote, quote_plus

    data = text.encode(errors="replace")
    return {text, repr(text)[1:-1], json.dumps(text)[1:-1], quote(data, safe=""), quote_plus(data)}
