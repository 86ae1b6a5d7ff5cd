"""A preview's evidence, as conditions read it.

A plan holds evidence as JSON, in which decimals, dates and very large integers are text. As text, "9.00" would be more
than "10.00", and "0.00" would not be 0. So operators read such text as the number or the time that it stands for.
"""

import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from decimal import Decimal
from typing import Any

from signoff.model.masking import MASK
from signoff.model.narrowing import SHARE_UNKNOWN
from signoff.policy.cel import clock, runner
from signoff.policy.cel.functions import ARITHMETIC, COMPARISONS, as_number

_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,4000})(\.[0-9]{1,4000})?")
_TIME = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}([Tt ][0-9]{2}:[0-9]{2}\S{0,20})?")
OPERATORS = (*COMPARISONS, "_==_", "_!=_", "@in", *ARITHMETIC, "-_", "timestamp")


def for_conditions(evidence: Mapping[str, Any]) -> dict[str, Any]:
    """A caller chooses its secrets, so an entry in which one was masked anywhere cannot be read at all."""
    found = {name: MASK if _is_masked(value) else value for name, value in evidence.items()}
    if str(found.get("amount")).startswith(SHARE_UNKNOWN):  # The gate's own remark.
        found["amount"] = None
    return found


def _is_masked(value: Any) -> bool:
    if isinstance(value, dict):
        return any(map(_is_masked, (*value, *value.values())))
    return any(map(_is_masked, value)) if isinstance(value, list) else isinstance(value, str) and MASK in value


def known(value: Any) -> Any:
    """A null is not known, so `evidence.status != "fraud"` is not true of it."""
    if value is None:
        raise ValueError("it is null")
    return value


def is_blank(value: Any) -> bool:
    """For evidence that a policy requires. A count of 0 is evidence, although it equals False."""
    return value is False or value in (None, "", [], {})


def operate(function: str, loosely: bool, *values: Any) -> Any:
    """Two texts such as "1.10" and "1.1" may be numbers or versions, so they are equal only `loosely`."""
    if function in ("_==_", "_!=_"):
        return _equal(values[0], values[1], loosely) == (function == "_==_")
    if function == "@in" and isinstance(values[1], list):
        return any(_equal(values[0], each, loosely) for each in values[1])
    if function == "@in":
        return runner.call(function, values)
    if function != "timestamp" and len(numbers := _numbers(*values)) == len(values):
        if function in COMPARISONS:
            return COMPARISONS[function](*numbers)
        return runner.call(function, list(map(as_number, numbers)))
    times = [_time(each) for each in values]
    return runner.call(function, values if any(isinstance(each, str) for each in times) else times)


def _equal(left: Any, right: Any, loosely: bool) -> bool:
    if runner.call("_==_", (left, right)):
        return True
    if isinstance(left, str) and isinstance(right, str) and not loosely:
        return False
    if {type(left), type(right)} == {bool, int}:  # Databases give 0 and 1.
        return bool(left == right)
    if len(numbers := _numbers(left, right)) == 2:
        return numbers[0] == numbers[1]
    return bool(runner.call("_==_", (_time(left), _time(right))))


def _numbers(*values: Any) -> list[Decimal]:
    return [
        Decimal(str(each))
        for each in values
        if type(each) in (int, float) or (isinstance(each, str) and _NUMBER.fullmatch(each))
    ]


def _time(value: Any) -> Any:
    """A date, or a time with no zone, is in UTC. Any other value stays as it is."""
    if isinstance(value, str) and _TIME.fullmatch(value):
        with suppress(ValueError, OverflowError):
            at = datetime.fromisoformat(value.upper())
            return clock.timestamp((at.astimezone(UTC) if at.tzinfo else at.replace(tzinfo=UTC)).isoformat())
    return value
