"""Keep the digits of a JSON number that a float, or its canonical text, would lose."""

import json
from collections.abc import Callable
from decimal import Decimal
from typing import Any


class Rounded(float):
    """The float that any JSON reader gives. `str` gives the digits as written, for a `Decimal` parameter."""

    written: str

    def __str__(self) -> str:
        return self.written


def fraction(text: str) -> float:
    if Decimal(repr(near := float(text))) == Decimal(text):
        return near
    rounded = Rounded(near)
    rounded.written = text
    return rounded


def holds(value: Any, wanted: Callable[[float], bool]) -> bool:
    if not isinstance(value, (dict, list)):
        return isinstance(value, float) and wanted(value)
    for item in value.values() if isinstance(value, dict) else value:
        if type(item) is not str and holds(item, wanted):
            return True
    return False


def is_rounded(number: float) -> bool:
    return isinstance(number, Rounded)


def is_blurred(number: float) -> bool:
    """Whether canonical text loses something of it: there, 1.0 is 1 and -0.0 is 0."""
    return number.is_integer() or is_rounded(number)


def merge(value: Any, other: Any, choose: Callable[[float, Any], Any]) -> Any:
    """`value`, with `choose(number, what other has in that place)` for each float."""
    if isinstance(value, dict):
        beside = other if isinstance(other, dict) else {}
        return {key: merge(item, beside.get(key), choose) for key, item in value.items()}
    if isinstance(value, list):
        others = other if isinstance(other, list) and other else [None]  # A set may have become shorter.
        return [merge(item, others[min(index, len(others) - 1)], choose) for index, item in enumerate(value)]
    return choose(value, other) if isinstance(value, float) else value


def bare(value: Any) -> Any:
    return merge(value, None, lambda number, _: float(number))


def write(value: Any) -> str:
    """JSON text in which each `Rounded` has its digits."""
    if not holds(value, is_rounded):
        return json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    if isinstance(value, dict):
        return "{" + ",".join(f"{write(key)}:{write(item)}" for key, item in value.items()) + "}"
    return "[" + ",".join(map(write, value)) + "]" if isinstance(value, list) else str(value)
