"""Build the preview of a hosted tool's call from the tool's description in the policy."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from decimal import Decimal
from typing import Any

from signoff.model import canonical
from signoff.model.errors import SignoffError, did_you_mean
from signoff.model.hosting import Reading
from signoff.model.preview import Money, Preview, Target
from signoff.policy.rules import Description

_FIELD = re.compile(r"\{([^{}\s]+)\}")


def _at(args: Any, path: str) -> Any:
    for name in path.split("."):
        args = args.get(name) if isinstance(args, dict) else None
    return args


def _text(value: Any) -> str:
    return value if isinstance(value, str) else "(none)" if value is None else canonical.dumps(value)


def fill(template: str, args: Mapping[str, Any]) -> str:
    return _FIELD.sub(lambda found: _text(_at(args, found[1])), template)


def _named(described: Description) -> Iterator[str]:
    asked = described.precondition.args.values() if described.precondition else ()
    for template in (described.summary, described.currency, *asked):
        yield from _FIELD.findall(template) if isinstance(template, str) else ()
    yield from filter(
        None, (described.amount, described.targets, described.after, *described.secrets, *described.shows)
    )


def check(described: Description, tool: str, schema: Mapping[str, Any]) -> None:
    """A misspelt argument would hide an amount or a target, so it stops the tool."""
    known = schema.get("properties")
    for name in (path.partition(".")[0] for path in _named(described)):
        if isinstance(known, dict) and name not in known:
            hint = did_you_mean(name, known) or f" It has: {', '.join(known) or 'none'}."
            raise SignoffError("invalid_policy", f"tools.{tool}: The tool has no argument '{name}'.{hint}")


def question(described: Description, args: Mapping[str, Any]) -> Reading | None:
    """The call that reads the precondition. A value that is just `{name}` keeps that argument's type."""
    if described.precondition is None:
        return None
    asked = {}
    for name, value in described.precondition.args.items():
        if isinstance(value, str):
            value = _at(args, whole[1]) if (whole := _FIELD.fullmatch(value)) else fill(value, args)
        if value is not None:
            asked[name] = value
    return Reading(described.precondition.tool, asked)


def preview(described: Description, summary: str, args: Mapping[str, Any], answer: Reading | None) -> Preview:
    money = None
    if described.amount and (given := _at(args, described.amount)) is not None:
        money = Money(given, fill(described.currency or "", args))
        money = Money(money.amount * Decimal(1).scaleb(-described.decimals), money.currency)
    named = _at(args, described.targets) if described.targets else None
    ids = list(dict.fromkeys(map(_text, named if isinstance(named, list) else [] if named is None else [named])))
    kind = (described.targets or "").rpartition(".")[2]
    after = _at(args, described.after) if described.after else None
    # What is read of a single target is its state before, and is then shown as a change.
    before = answer if answer and answer.status == "read" and len(ids) == 1 else None
    return Preview(
        summary,
        amount=money,
        targets=[Target(kind, id, before=before and before.value, after=after) for id in ids],
        preconditions={str(answer.tool): answer.value} if answer and not before else {},
    )
