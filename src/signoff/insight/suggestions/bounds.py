"""The narrowest condition that holds for some calls. Every value in it is written as a literal, and so stays text."""

import json
import re
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from signoff.insight.suggestions.descriptions import is_number
from signoff.model import amounts, canonical
from signoff.model.amounts import words
from signoff.model.masking import MASK
from signoff.policy.facts import Facts
from signoff.views.cards.text import hides

#: An argument with more values than this, or with values that seldom repeat, is not a choice among a few.
_MOST_CHOICES = 5
_LONGEST = 200
_DESTINATION = re.compile(
    r"\b(to|cc|bcc|recipients?|emails?|address|phone|urls?|uri|host|endpoint|channel|paths?|file|filename|folder|dir|cwd"
    r"|workdir|directory|destination|account|iban|payee|repo|repository|branch|bucket|table|database|method|action|operation)"
    r"( ids?| name| number)?$"
)
_ADDRESS = re.compile(r"\S[^\s@]*@\S+|\w+://\S+|[~.]*/\S*")


class Unbounded(Exception):
    """Why no condition can be written."""


@dataclass
class Bounds:
    tests: list[str] = field(default_factory=list)
    #: Arguments that may have any value.
    free: list[str] = field(default_factory=list)
    #: Arguments that are bound to a few values.
    choices: list[str] = field(default_factory=list)


def literal(value: Any) -> str:
    """CEL reads JSON's scalars and lists."""
    text = json.dumps(value, ensure_ascii=False)
    if not all(map(_is_plain, value if isinstance(value, list) else [value])):
        raise Unbounded("a value that must be bound is long, secret, nested or has hidden characters")
    return text


def _is_plain(value: Any) -> bool:
    if isinstance(value, str):
        return value != MASK and len(value) <= _LONGEST and value.isprintable() and not hides(value)
    return isinstance(value, int | float) and abs(value) < 2**53


def all_in(fact: str, values: Iterable[str]) -> str:
    return f"{fact}.all(x, x in {literal(sorted(values))})"


def _argument(name: str) -> str:
    is_word = re.fullmatch(r"[A-Za-z]\w*", name, re.ASCII) and name not in ("in", "true", "false", "null")
    return f"args.{name}" if is_word else f"args[{literal(name)}]"


def _is_destination(name: str, value: Any) -> bool:
    """Whether it says where the call goes, or which of several things it does. It is never left free."""
    if isinstance(value, dict):
        return any(_is_destination(*each) for each in value.items())
    if isinstance(value, list):
        return any(_is_destination(name, each) for each in value)
    return bool(_DESTINATION.search(words(name)) or (isinstance(value, str) and _ADDRESS.fullmatch(value)))


def kind_of(facts: Facts) -> Hashable:
    """Calls of one kind share a condition."""
    place = facts.preview.environment, facts.currency
    if found := facts.findings:
        lists = facts.asks_for, found.tables, found.hosts, facts.effects
        return place, bool(found.danger), bool(found.unknown), *map(frozenset, lists), _beside_reader(facts)
    fixed = {name: value if _is_destination(name, value) else None for name, value in facts.args.items()}
    return place, frozenset(facts.effects), canonical.dumps(fixed)


def _beside_reader(facts: Facts) -> tuple[tuple[str, str], ...]:
    """Arguments such as a method or a folder, which the reader's facts do not bound. `hosts` bounds a URL."""
    named = ((name, canonical.dumps(value)) for name, value in facts.args.items() if _DESTINATION.search(words(name)))
    return tuple(sorted((name, text) for name, text in named if not (facts.variables["hosts"] and "://" in text)))


def named_by_reader(facts: Facts) -> dict[str, list[str]]:
    """The programs, tables and hosts for which the call asks. Empty if they do not account for all of it."""
    if facts.listed.get("programs") and not facts.asks_for:
        return {}
    known = {"programs": facts.asks_for, "tables": facts.variables["tables"], "hosts": facts.variables["hosts"]}
    return {name: values for name, values in known.items() if values}


def of(calls: Sequence[Facts]) -> Bounds:
    """For calls of one kind."""
    bounds, first = Bounds(), calls[0]
    if found := first.findings:
        bounds.tests += [all_in(name, values) for name, values in named_by_reader(first).items()]
        bounds.tests.append(all_in("effects", first.effects))
        bounds.tests += [f"{_argument(name)} == {literal(first.args[name])}" for name, _ in _beside_reader(first)]
    else:
        for name in first.args:
            _bound_argument(bounds, name, [each.args[name] for each in calls], priced=bool(first.preview.amount))
    if money := [each.preview.amount for each in calls if each.preview.amount]:
        most = max(each.amount for each in money)
        bounds.tests.append(f"amount <= {most:f} && currency == {literal(money[0].currency)}")
    if not bounds.tests:
        raise Unbounded("no argument repeats, so an allowance would cover every call of the tool")
    bounds.tests += _size_and_place(calls)
    if not found:
        bounds.tests.append(all_in("args", first.args))
    return bounds


def _size_and_place(calls: Sequence[Facts]) -> Iterator[str]:
    counts = [each.variables["targets"] for each in calls]
    if None not in counts and max(counts):
        yield f"targets <= {max(counts)}"
    if environment := calls[0].variables["environment"]:
        yield f"environment == {literal(environment)}"


def _bound_argument(bounds: Bounds, name: str, values: list[Any], *, priced: bool) -> None:
    argument, first = _argument(name), values[0]
    if _is_destination(name, first):
        bounds.tests.append(f"{argument} == {literal(first)}")
        return
    if priced and (amounts.is_currency(name) or (amounts.is_amount(name) and all(map(is_number, values)))):
        return  # The preview's amount bounds it.
    if all(map(_is_plain, values)):
        seen = list({literal(value): value for value in sorted(values, key=literal)}.values())
        if all(type(value) in (int, float) for value in values) and not re.search(r"\bid$", words(name)):
            bounds.tests.append(f"{argument} >= {min(values)} && {argument} <= {max(values)}")
            return
        if len(seen) <= min(_MOST_CHOICES, len(values) / 2) and len(set(map(type, seen))) == 1:
            bounds.tests.append(f"{argument} in {literal(seen)}")
            bounds.choices += [name] if len(seen) > 1 else []
            return
    bounds.free.append(name)
