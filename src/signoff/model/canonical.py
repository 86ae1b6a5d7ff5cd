"""Canonical JSON: the one text of a caller's value that is shown, hashed and executed.

`parse` and `plain` produce JSON values. `dumps` writes them as RFC 8785 text, and `loads` reads that
back. RFC 8785 has no integers beyond 2^53, so these are written `{"$int": "digits"}`, and a key of the
caller's that starts with `$` gains another.
"""

import dataclasses
import hashlib
import json
import math
from collections.abc import Mapping
from decimal import Decimal
from enum import Enum
from io import IOBase
from typing import Any

import rfc8785
from pydantic_core import to_jsonable_python

from signoff.model import bounds
from signoff.model.errors import SignoffError
from signoff.model.floats import Rounded, fraction
from signoff.model.masking import MASK
from signoff.model.phrase import Phrase, reworded, say

_SAFE = 2**53
_AS_THEY_ARE = frozenset({str, bool, type(None)})
_HUGE = 10**bounds.NUMBER_DIGITS
#: Several times as fast as rfc8785. It differs only in how it writes a float and orders keys beyond U+FFFF.
_COMPACT = json.JSONEncoder(ensure_ascii=False, check_circular=False, sort_keys=True, separators=(",", ":"))


def invalid(why: str | Phrase) -> SignoffError:
    return SignoffError("invalid_arguments", why)


def parse(text: str | bytes, limit: int = bounds.ARGUMENT_BYTES, *, subject: str = "The arguments are") -> Any:
    """Read a model's JSON. A fraction that a float rounds is `Rounded`."""
    if len(text) > limit:
        raise _too_large(limit)
    try:
        return json.loads(text, object_pairs_hook=_object, parse_float=fraction, parse_constant=float)
    except RecursionError:
        raise _too_deep() from None
    except (ValueError, ArithmeticError) as error:
        ours = say("This is not valid JSON.")
        if isinstance(error, json.JSONDecodeError):
            ours = say(
                "This is not valid JSON: see line {line}, column {column}.", line=error.lineno, column=error.colno
            )
        raise invalid(reworded(f"{subject} not valid JSON: {error}.", ours)) from None


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        if key in found:
            raise _twice(key)
        found[key] = value
    return found


class _Flattener:
    def __init__(self, limit: int, trim: bool, reveal: bool, digits: bool) -> None:
        self.digits = digits
        self.limit = self.room = limit
        self.trim = trim
        self.reveal = reveal

    def walk(self, value: Any, depth: int) -> Any:
        kind = type(value)
        # Counting as we go stops a small structure that refers to itself many times over.
        self.room -= len(value) + 2 if kind is str else 1
        if self.room < 0:
            raise _too_large(self.limit)
        if kind is str or kind is bool or value is None:
            return value
        if kind is int:
            if not -_HUGE < value < _HUGE:
                raise _too_long()
            return value
        if kind is float or (kind is Rounded and self.digits):
            if not math.isfinite(value):
                raise invalid(say("NaN, infinities and numbers too large for a float are not allowed."))
            return value
        if depth > bounds.NESTING:
            raise _too_deep()
        if kind is dict or (kind is not list and isinstance(value, Mapping)):
            return self.members(value, depth + 1)
        if isinstance(value, list | tuple):
            return [self.walk(item, depth + 1) for item in value]
        if isinstance(value, set | frozenset):
            return sorted((self.walk(item, depth + 1) for item in value), key=repr)
        return self.walk(self.simpler(value), depth)

    def members(self, value: Mapping[Any, Any], depth: int) -> dict[str, Any]:
        found: dict[str, Any] = {}
        for given, item in value.items():
            if type(key := given) is str:
                self.room -= len(key) + 2
            else:
                key = self.key(given)
            if key in found:
                raise _twice(key)
            found[key] = self.walk(item, depth)
        return found

    def key(self, key: Any) -> str:
        flat = self.walk(key, bounds.NESTING + 1 if isinstance(key, tuple) else 0)
        return flat if isinstance(flat, str) else json.dumps(flat)

    def simpler(self, value: Any) -> Any:
        if isinstance(value, Decimal):
            text = decimal_text(value)
            return text.rstrip("0").rstrip(".") if self.trim and "." in text else text
        if isinstance(value, Enum):
            return value.value
        if hasattr(value, "get_secret_value"):
            return value.get_secret_value() if self.reveal else MASK
        if hasattr(value, "__pydantic_serializer__") and hasattr(value, "model_dump"):
            return value.model_dump(by_alias=True, round_trip=True)
        if dataclasses.is_dataclass(value):
            return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
        if isinstance(value, str):
            return str.__str__(value)
        for base in (int, float):
            if isinstance(value, base):
                return base(value)
        if isinstance(value, IOBase):  # Serialising it would consume it.
            raise invalid("An open file cannot be written as JSON.")
        try:
            return to_jsonable_python(value)
        except ValueError:
            raise invalid(f"A value of type {type(value).__name__} cannot be written as JSON.") from None


def plain(
    value: Any, limit: int = bounds.ARGUMENT_BYTES, *, trim: bool = False, reveal: bool = False, digits: bool = False
) -> Any:
    """`value` as JSON values, within the bounds.

    Pydantic's secret types are masked, unless `reveal`. `trim` is for what goes into a keyed digest: it
    reveals them too, and makes 128.0 and 128.00 the same decimal. `digits` leaves a `Rounded` as it is.
    """
    try:
        return _Flattener(limit, trim, reveal or trim, digits).walk(value, 1)
    except SignoffError:
        raise
    except Exception as error:  # Serialisers and properties are the caller's code.
        raise invalid(f"A value cannot be written as JSON ({type(error).__name__}).") from None


def decimal_text(value: Decimal) -> str:
    if not value.is_finite():
        raise invalid("NaN and infinities are not allowed.")
    if max(abs(value.adjusted()), len(value.as_tuple().digits)) > bounds.NUMBER_DIGITS:
        raise _too_long()
    return format(value, "f")


def dumps(value: Any, limit: int = bounds.PREVIEW_BYTES) -> str:
    unusual: list[object] = []
    escaped = _escape(value, unusual)
    try:
        data = rfc8785.dumps(escaped) if unusual else _COMPACT.encode(escaped).encode()
    except (rfc8785.CanonicalizationError, UnicodeError):
        raise invalid("The text holds half of a surrogate pair, which is not Unicode.") from None
    if len(data) > limit:
        raise _too_large(limit)
    return data.decode()


def join(parts: Mapping[str, str]) -> str:
    """An object from ASCII names and values that are canonical already, so that none is written twice."""
    return "{" + ",".join([f'"{name}":{parts[name]}' for name in sorted(parts)]) + "}"


def loads(text: str) -> Any:
    return (_UNESCAPING if '"$' in text else _READER).decode(text)


def _whole(digits: str) -> int | float:
    """RFC 8785 writes a float below 1e21 without an exponent. An integer that long would be escaped."""
    number = int(digits)
    return number if -_SAFE < number < _SAFE else float(digits)


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def _escape(value: Any, unusual: list[object]) -> Any:
    """`unusual` collects what `_COMPACT` would not write as RFC 8785 does."""
    kind = type(value)
    if kind in _AS_THEY_ARE:
        return value
    if kind is dict:
        if not (keys := "".join(value)).isascii() and max(keys) > "\uffff":
            unusual.append(keys)
        escaped = {"$" + key if key[:1] == "$" else key: value[key] for key in value} if "$" in keys else value.copy()
        for key, item in escaped.items():
            if type(item) not in _AS_THEY_ARE:
                escaped[key] = _escape(item, unusual)
        return escaped
    if kind is list:
        return value if _AS_THEY_ARE.issuperset(map(type, value)) else [_escape(item, unusual) for item in value]
    if kind is int:
        return value if -_SAFE < value < _SAFE else {"$int": str(value)}
    if kind is float and value.is_integer() and -_SAFE < value < _SAFE:
        return int(value)
    unusual.append(value)
    return value


def _unescape(found: dict[str, Any]) -> Any:
    if "$int" in found:
        return int(found["$int"])
    return {key.removeprefix("$"): item for key, item in found.items()}


_READER = json.JSONDecoder(parse_int=_whole)
_UNESCAPING = json.JSONDecoder(parse_int=_whole, object_hook=_unescape)


def _twice(key: str) -> SignoffError:
    return invalid(say("The key {key} is given twice.", key=f"{key!r:.80}"))


def _too_large(limit: int) -> SignoffError:
    return SignoffError("too_large", say("The value is larger than the limit of {count} MiB.", count=limit // 2**20))


def _too_deep() -> SignoffError:
    return SignoffError("too_large", say("The value is nested more than {count} levels deep.", count=bounds.NESTING))


def _too_long() -> SignoffError:
    return SignoffError("too_large", say("A number has more than {count} digits.", count=bounds.NUMBER_DIGITS))
