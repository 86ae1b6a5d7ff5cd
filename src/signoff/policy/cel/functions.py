"""CEL's values and functions. One table serves the type check and the run.

Unlike in standard CEL, integers and fractions are one type, `number`, and arithmetic is decimal.
"""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from functools import partial
from operator import add, contains, eq, ge, gt, le, lt, mod, mul, neg, not_, sub, truediv
from typing import Any

from signoff.model import patterns
from signoff.policy.cel import clock
from signoff.policy.cel.clock import Duration, Timestamp


@dataclass(frozen=True)
class Type:
    """What `type(x)` gives."""

    name: str


@dataclass(frozen=True)
class BoolKey:
    """In a Python dict, the key True would be the key 1."""

    value: bool


#: For each class of value: its kind in the table below, and its name in CEL.
_CLASSES: dict[type, tuple[str, str]] = {
    type(None): ("null", "null_type"),
    bool: ("bool", "bool"),
    int: ("number", "int"),
    float: ("number", "double"),
    str: ("string", "string"),
    bytes: ("bytes", "bytes"),
    list: ("list", "list"),
    dict: ("map", "map"),
    Timestamp: ("timestamp", "google.protobuf.Timestamp"),
    Duration: ("duration", "google.protobuf.Duration"),
    Type: ("type", "type"),
}
COMPARISONS = {"_<_": lt, "_<=_": le, "_>_": gt, "_>=_": ge}
ARITHMETIC = {"_+_": add, "_-_": sub, "_*_": mul, "_/_": truediv, "_%_": mod}
TYPE_NAMES = {"uint", *(name for _, name in _CLASSES.values())}


def kind(value: Any) -> str:
    return _CLASSES[type(value)][0]


def as_key(value: Any) -> Any:
    if kind(value) not in ("bool", "number", "string"):
        raise ValueError(f"a {kind(value)} cannot be a key")
    return BoolKey(value) if type(value) is bool else value


def nearest_double(value: Decimal) -> float:
    """Rounding must not carry 200.00000000000000001 under a limit of 200."""
    near = float(value)
    shown = Decimal(repr(near))
    return near if shown == value else math.nextafter(near, math.inf if value > shown else -math.inf)


def _finite(number: float) -> float:
    """Refuse NaN, for which every comparison is false."""
    if not math.isfinite(number):
        raise ValueError(f"{number} is not a number")
    return number


def _calculate(operation: Callable[[Decimal, Decimal], Decimal], left: float, right: float) -> float:
    """In decimal, so that 0.1 + 0.2 is 0.3, and 3 / 2 is 1.5."""
    if right == 0 and operation in (truediv, mod):
        raise ValueError("division by zero")
    return as_number(operation(Decimal(repr(left)), Decimal(repr(right))))


def as_number(exact: Decimal) -> float:
    return int(exact) if exact == int(exact) and abs(exact) < 2**63 else _finite(nearest_double(exact))


def _compare(operation: Callable[[Any, Any], bool], left: Any, right: Any) -> bool:
    return operation(left, right) if type(left) is type(right) else operation(float(left), float(right))


def _equal(left: Any, right: Any) -> bool:
    if kind(left) != kind(right):
        return False
    if isinstance(left, list):
        return len(left) == len(right) and all(map(_equal, left, right))
    if isinstance(left, dict):
        return left.keys() == right.keys() and all(_equal(left[key], right[key]) for key in left)
    return _compare(eq, left, right)


def _among(value: Any, items: list[Any]) -> bool:
    return value in items if isinstance(value, str) else any(_equal(value, item) for item in items)


def _item(items: list[Any], index: float) -> Any:
    if not (0 <= index < len(items) and index == int(index)):
        raise ValueError(f"a list of {len(items)} has no item {index}")
    return items[int(index)]


def entry(entries: dict[Any, Any], key: Any) -> Any:
    if as_key(key) not in entries:
        raise ValueError(f"there is no key {key!r:.80}")
    return entries[as_key(key)]


def _whole(low: int, high: int, value: float | str) -> int:
    if isinstance(value, str):
        if not re.fullmatch(r"\s*[-+]?[0-9]{1,100}\s*", value, re.ASCII):
            raise ValueError("the text is not a whole number")
        value = int(value)
    if not low <= value < high:
        raise ValueError("the number is out of range")
    return int(value)


def _double(text: str) -> float:
    try:
        if text.isascii() and "_" not in text:
            return _finite(float.fromhex(text) if "0x" in text.lower() else float(text))
    except (ValueError, OverflowError):
        pass
    raise ValueError("the text is not a number")


def _digits(number: float) -> str:
    """A fraction takes the shorter of its two notations."""
    if isinstance(number, int) or not math.isfinite(number):
        return str(number)
    exact = Decimal(repr(number)).normalize()
    return f"{exact:f}" if -4 <= exact.adjusted() < 6 else f"{number:.{len(exact.as_tuple().digits) - 1}e}"


def _truth(text: str) -> bool:
    if text not in ("true", "True", "TRUE", "t", "1", "false", "False", "FALSE", "f", "0"):
        raise ValueError("the text is not true or false")
    return text[0] in "tT1"


def _from_seconds(seconds: float) -> Timestamp:
    if not isinstance(seconds, int):
        raise ValueError("a timestamp counts whole seconds")
    return Timestamp(seconds * clock.SECOND)


def _shifted(result: type, sign: int, left: Timestamp | Duration, right: Timestamp | Duration) -> Any:
    return result(left.nanos + sign * right.nanos)


def _part(name: str, at: Timestamp, zone: str = "") -> int:
    return clock.PARTS[name](at.at(zone))


def _same(value: Any) -> Any:
    return value


@dataclass(frozen=True)
class Overload:
    #: The kinds of the operands, a method's target first. `dyn` is any kind.
    takes: tuple[str, ...]
    gives: str
    run: Callable[..., Any]


#: By name. A method's name starts with a dot.
FUNCTIONS: dict[str, list[Overload]] = {}


def _define(names: str, takes: str, gives: str, run: Callable[..., Any]) -> None:
    """`takes` may list several sets of operands, with commas between them."""
    for name in names.split():
        FUNCTIONS.setdefault(name, []).extend(Overload(tuple(each.split()), gives, run) for each in takes.split(","))


_ORDERED = ",".join(f"{each} {each}" for each in ("number", "string", "bytes", "bool", "timestamp", "duration"))
for _name, _operation in COMPARISONS.items():
    _define(_name, _ORDERED, "bool", partial(_compare, _operation))
for _name, _operation in ARITHMETIC.items():
    _define(_name, "number number", "number", partial(_calculate, _operation))
for _name in ("string", "bytes", "list"):
    _define("_+_", f"{_name} {_name}", _name, add)
_define("_+_", "timestamp duration, duration timestamp", "timestamp", partial(_shifted, Timestamp, 1))
_define("_+_", "duration duration", "duration", partial(_shifted, Duration, 1))
_define("_-_", "timestamp duration", "timestamp", partial(_shifted, Timestamp, -1))
_define("_-_", "timestamp timestamp, duration duration", "duration", partial(_shifted, Duration, -1))
_define("-_", "number", "number", neg)
_define("!_", "bool", "bool", not_)
_define("_==_", "dyn dyn", "bool", _equal)
_define("_!=_", "dyn dyn", "bool", lambda left, right: not _equal(left, right))
_define("@in", "dyn list", "bool", _among)
_define("@in", "dyn map", "bool", lambda key, entries: as_key(key) in entries)
_define("_[_]", "list number", "dyn", _item)
_define("_[_]", "map dyn", "dyn", entry)

_define("size .size", "string, bytes, list, map", "number", len)
_define(".contains", "string string", "bool", contains)
_define(".startsWith", "string string", "bool", str.startswith)
_define(".endsWith", "string string", "bool", str.endswith)
_define("matches .matches", "string string", "bool", patterns.matches)
for _name in clock.PARTS:
    _define(f".{_name}", "timestamp, timestamp string", "number", partial(_part, _name))
for _name, _unit in {"Hours": "h", "Minutes": "m", "Seconds": "s", "Milliseconds": "ms"}.items():
    _define(f".get{_name}", "duration", "number", partial(Duration.count, unit=_unit))

for _name in ("bool", "string", "bytes", "timestamp", "duration", "dyn"):
    _define(_name, _name, _name, _same)
_define("type", "dyn", "type", lambda value: Type(_CLASSES[type(value)][1]))
_define("bool", "string", "bool", _truth)
_define("bytes", "string", "bytes", str.encode)
_define("int", "number, string, bool", "number", partial(_whole, -(2**63), 2**63))
_define("int", "timestamp", "number", lambda at: at.nanos // clock.SECOND)
_define("uint", "number, string", "number", partial(_whole, 0, 2**64))
_define("double", "number", "number", lambda number: _finite(float(number)))
_define("double", "string", "number", _double)
_define("string", "number", "string", _digits)
_define("string", "bool", "string", lambda value: str(value).lower())
_define("string", "bytes", "string", bytes.decode)
_define("string", "timestamp, duration", "string", str)
_define("timestamp", "string", "timestamp", clock.timestamp)
_define("timestamp", "number", "timestamp", _from_seconds)
_define("duration", "string", "duration", clock.duration)
