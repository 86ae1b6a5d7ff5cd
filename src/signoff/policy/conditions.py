"""Conditions in CEL. The library is imported only when a policy has one."""

import math
import re
from collections.abc import Mapping
from decimal import Decimal
from functools import cache, lru_cache
from typing import Any

from signoff.model.errors import did_you_mean

# Numbers are dynamic so that `amount > 100` and `targets > 0.5` need no cast.
VARIABLES = {
    "args": "DYN",
    "actor": "STRING",
    "tenant": "STRING",
    "environment": "STRING",
    "amount": "DYN",
    "currency": "STRING",
    "targets": "DYN",
    "reversible": "BOOL",
    "risk": "DYN",
}


class ConditionError(ValueError):
    pass


@cache
def _environment() -> Any:
    from cel_expr_python import cel

    return cel.NewEnv(variables={name: getattr(cel.Type, kind) for name, kind in VARIABLES.items()})


@lru_cache(maxsize=4096)
def compiled(source: str) -> Any:
    try:
        program = _environment().compile(source)
    except RuntimeError as error:
        raise ConditionError(_explain(source, str(error))) from None
    if program.return_type().name() not in ("BOOL", "DYN"):
        raise ConditionError("It must be true or false. Compare it with something, as in amount > 100.")
    return program


def _without_strings(source: str) -> str:
    return re.sub(r"\"[^\"]*\"|'[^']*'", "", source)


def arguments_in(source: str) -> set[str]:
    """The names that it reads as `args.NAME`. A method, as in `args.size()`, is none."""
    return set(re.findall(r"(?<![\w.])args\.(\w+)\b(?!\s*\()", _without_strings(source)))


def _explain(source: str, error: str) -> str:
    first_line = re.sub(r"^.*?<input>:\d+:(\d+): ", r"At character \1: ", error.splitlines()[0])
    bare = _without_strings(source)
    if word := re.search(r"\b(and|or|not)\b", bare, re.IGNORECASE):
        sign = {"and": "&&", "or": "||", "not": "!"}[word[0].lower()]
        return f"{first_line}. Write {sign} for '{word[0]}'."
    if re.search(r"(?<![=!<>])=(?!=)", bare):
        return f"{first_line}. Write == to compare."
    if name := re.search(r"undeclared reference to '(\w+)'", error):
        return (
            f"There is no '{name[1]}'.{did_you_mean(name[1], VARIABLES)} Text needs quotes, an argument is "
            f"args.{name[1]}, and the other facts are {', '.join(list(VARIABLES)[1:])}."
        )
    return first_line + "."


def holds(source: str, facts: Mapping[str, Any]) -> bool:
    """Raises `ConditionError` unless the answer is a boolean. CEL returns its errors as values."""
    try:
        data = {name: _for_cel(value) for name, value in facts.items() if name in source}
        answer = compiled(source).eval(data=data)
        value = answer.value()
    except Exception as error:
        raise ConditionError(str(error)) from None
    if type(value) is bool:
        return value
    if answer.type().name() != "ERROR":
        raise ConditionError(f"it gave a value of type {answer.type().name().lower()}, not true or false")
    mismatch = "overload" in str(value) and "args" in source
    hint = "; an argument may be null, and a decimal one is text, so compare double(args.NAME), or the preview's amount"
    raise ConditionError(f"{value}{hint if mismatch else ''}")


def _for_cel(value: Any) -> Any:
    if isinstance(value, str):
        # The library cuts a string at NUL, which would hide the rest from the rule.
        return value.replace("\0", "\u2400")
    if isinstance(value, dict):
        return {_for_cel(key): _for_cel(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_for_cel(item) for item in value]
    if isinstance(value, Decimal):
        # CEL has only doubles. Rounding must not carry 200.00000000000000001 under a limit of 200.
        near = float(value)
        shown = Decimal(repr(near))
        return near if shown == value else math.nextafter(near, math.inf if value > shown else -math.inf)
    return str(value) if type(value) is int and not -(2**63) <= value < 2**63 else value
