"""Targets, or the entries of a list in the arguments, as a table with a column for each field."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from functools import cached_property
from typing import Any, NamedTuple

from signoff.model.amounts import is_amount, is_currency, words
from signoff.model.phrase import Phrase, say
from signoff.model.preview import Target
from signoff.views.cards.outliers import FEWEST
from signoff.views.cards.reading_order import is_recipient, rank
from signoff.views.cards.sheet import as_json, as_text

_DEPTH = 4
#: A longer list inside an entry is one value.
_SHORT_LIST = 8
#: An object with this many values of one type, such as an amount for each payee, is read as a list.
_MAPPING = 12
_UNIT = r"[A-Z]{3}|[$€£¥￥₹%元]"
_DIGITS = r"[-+]?(?:0|[1-9]\d{0,2}(?:,\d{3}){1,8}|[1-9]\d{0,26})(?:\.\d{1,27})?"
#: `INV1200` is a code, and `CNY 1200` an amount.
_NUMBER = re.compile(rf"(?:({_UNIT})(?:(?<![A-Z])| ))?({_DIGITS}) ?({_UNIT})?", re.ASCII)
#: As in `48.000,50`, `48 000` and `48'000.50`.
_LOCAL = re.compile(r"(\D{0,4})(\d{1,3}(?:[. '’\xa0\u202f]\d{3}){1,8}|\d{1,27})(?:[.,](\d\d?))?(\D{0,4})")
_IDENTIFIER = re.compile(
    r"\b(ids?|uuid|no|number|key|ref|reference|invoice|order|sku|user|customer|vendor|supplier|employee)s?$"
)
_CODE = re.compile(r"\b(code|zip|postcode|version|port|year|at|time|timestamp|date|status)$")
_OWN = {"id": say("name"), "type": say("kind"), "group": say("group"), "owner": say("owner"), "tenant": say("tenant")}


class Number(NamedTuple):
    value: Decimal
    unit: str = ""

    def __str__(self) -> str:
        return f"{self.value:,f}{' ' if self.unit not in ('', '%') else ''}{self.unit}"


def number(value: Any) -> Number | None:
    """Also for text such as `1,280.00 CNY`."""
    if type(value) in (int, float):
        return Number(Decimal(repr(value))) if value == 0 or 1e-27 < abs(value) < 1e27 else None
    if not isinstance(value, str):
        return None
    if not (found := _NUMBER.fullmatch(value.strip())) and (local := _LOCAL.fullmatch(value.strip())):
        digits, is_address = re.sub(r"\D", "", local[2]), "." in local[2] and "," not in value
        decimals = f".{local[3]}" if local[3] else ""
        found = (
            None if is_address else _NUMBER.fullmatch(f"{local[1]}{digits}{decimals}{local[4]}".replace("\xa0", " "))
        )
    return found and Number(Decimal(found[2].replace(",", "")), found[1] or found[3] or "")


@dataclass
class Column:
    #: By which it is sorted, such as `after.amount`.
    key: str
    label: Phrase | str
    #: The field's own name, which tells what it holds.
    name: str
    #: By the entry's place. An entry may lack the field.
    values: dict[int, Any] = field(default_factory=dict)
    #: Worked out from two other columns.
    derived: bool = False

    @cached_property
    def identifies(self) -> bool:
        """Whether it names a person or a thing, so that it is no quantity and may be there twice."""
        return not is_amount(self.name) and (is_recipient(self.name) or bool(_IDENTIFIER.search(words(self.name))))

    @cached_property
    def numbers(self) -> dict[int, Number]:
        """Empty unless most of its values are quantities."""
        if self.identifies or (_CODE.search(words(self.name)) and not is_amount(self.name)):
            return {}
        found = {place: each for place, value in self.values.items() if (each := number(value))}
        return found if 2 * len(found) > len(self.values) else {}

    @cached_property
    def by_unit(self) -> list[list[tuple[Number, int]]]:
        """Its numbers and their places, ascending. Currencies are kept apart, the most frequent first."""
        units = defaultdict(list)
        for place, each in self.numbers.items():
            units[each.unit].append((each, place))
        return sorted(map(sorted, units.values()), key=len, reverse=True)

    @cached_property
    def texts(self) -> dict[int, str]:
        return {place: as_text(value) for place, value in self.values.items()}


@dataclass
class Table:
    #: Of each entry.
    names: list[str]
    columns: dict[str, Column]
    #: The targets, or the list's values.
    entries: Sequence[Any]
    #: The argument that holds the list. Empty for targets.
    argument: str = ""


def _leaves(path: str, value: Any, depth: int = _DEPTH) -> Iterator[tuple[str, Any]]:
    if depth and value and (isinstance(value, dict) or (isinstance(value, list) and len(value) <= _SHORT_LIST)):
        for key, part in value.items() if isinstance(value, dict) else enumerate(value, 1):
            yield from _leaves(f"{path}.{key}" if path else str(key), part, depth - 1)
    else:
        yield path, as_json(value) if isinstance(value, dict | list) else value


def _own_name(path: str) -> str:
    return next((part for part in reversed(path.split(".")) if not part.isdecimal()), "")


def _add_currencies(columns: Sequence[Column]) -> None:
    """An amount takes the currency that stands beside it."""
    currencies = {each.key.rpartition(".")[0]: each for each in columns if is_currency(each.name)}
    for column in columns:
        if (beside := currencies.get(column.key.rpartition(".")[0])) and is_amount(column.name):
            for place, each in column.numbers.items():
                if isinstance(code := beside.values.get(place), str) and not each.unit:
                    column.numbers[place] = Number(each.value, code.strip().upper())


def _change(before: Column, after: Column, path: str) -> Column | None:
    """By how much each number changes: in percent where most change by one percentage."""
    pairs = {at: (before.numbers[at].value, new) for at, new in after.numbers.items() if at in before.numbers}
    if len({old for old, _ in pairs.values()}) < 2 or _mostly_one([new for _, new in pairs.values()]):
        return None
    changes = {at: Number(Decimal(round((new.value / old - 1) * 100)), "%") for at, (old, new) in pairs.items() if old}
    if not _mostly_one(list(changes.values())):
        changes = {at: Number(new.value - old, new.unit) for at, (old, new) in pairs.items()}
    label = say("change in {field}", field=path) if path else say("change")
    texts = {at: str(each) for at, each in changes.items()}
    column = Column(f"change.{path}".rstrip("."), label, "", texts, derived=True)
    column.numbers = changes
    return column


def _mostly_one(values: Sequence[Any]) -> bool:
    return bool(values) and 4 * max(Counter(values).values()) >= 3 * len(values)


def of_targets(targets: Sequence[Target]) -> Table:
    columns = {key: Column(key, label, key) for key, label in {"amount": say("amount"), **_OWN}.items()}
    for key, column in columns.items():
        column.values = {at: str(value) for at, each in enumerate(targets) if (value := getattr(each, key)) is not None}
    sides: dict[str, defaultdict[str, dict[int, Any]]] = {"after": defaultdict(dict), "before": defaultdict(dict)}
    for side, fields in sides.items():
        for place, target in enumerate(targets):
            for path, value in _leaves("", whole) if (whole := getattr(target, side)) is not None else ():
                fields[path][place] = value
    pairs = defaultdict(list)
    for path, values in sides["after"].items():
        pairs[path].append(Column(f"after.{path}".rstrip("."), path or say("new value"), _own_name(path), values))
    for path, values in sides["before"].items():
        if values != sides["after"].get(path):
            label = say("old {field}", field=path) if path else say("old value")
            pairs[path].append(Column(f"before.{path}".rstrip("."), label, _own_name(path), values))
    _add_currencies([column for pair in pairs.values() for column in pair])
    for path, pair in pairs.items():
        change = _change(pair[1], pair[0], path) if len(pair) == 2 else None
        columns |= {column.key: column for column in (pair[0], change, *pair[1:]) if column}
    return Table([each.name for each in targets], {key: each for key, each in columns.items() if each.values}, targets)


def _of_list(argument: str, entries: Sequence[Any], keys: Sequence[str] = ()) -> Table:
    columns: dict[str, Column] = {}
    for place, entry in enumerate(entries):
        for path, value in _leaves("", entry):
            if (key := path or argument) not in columns:
                # In an amount for each recipient, the argument's name does not describe the values.
                name = _own_name(path) if path or keys else _own_name(argument)
                columns[key] = Column(key, key, name)
            columns[key].values[place] = value
    _add_currencies(list(columns.values()))
    named = (each for each in sorted(columns.values(), key=lambda each: rank(each.name)) if each.identifies)
    known = dict(enumerate(keys)) or next((each.texts for each in named), {})
    names = [f"{argument} #{at + 1}" + (f" ({known[at]})" if at in known else "") for at in range(len(entries))]
    return Table(names, columns, entries, argument)


def of_steps(numbers: Sequence[int], arguments: Sequence[dict[str, Any]]) -> Table:
    """The calls of one tool in a sequence."""
    return replace(_of_list("", arguments), names=[f"#{number}" for number in numbers])


def of_arguments(value: Any, path: str = "") -> Iterator[Table]:
    """A table for each list, at any depth, that is long enough to compare its entries."""
    if isinstance(value, str) and is_recipient(_own_name(path)) and value.count("@") >= FEWEST:
        addresses = [part.strip() for part in re.split("[,;\n]", value) if "@" in part]
        value = addresses if len(addresses) >= FEWEST else value
    if isinstance(value, list) and len(value) >= FEWEST:
        yield _of_list(path, value)
        # The long lists in its entries are compared as one, such as the recipients of several mails.
        pooled = defaultdict[str, list[Any]](list)
        for name, part in (pair for entry in value if isinstance(entry, dict) for pair in entry.items()):
            if isinstance(part, list) and len(part) > _SHORT_LIST:
                pooled[name] += part
        yield from of_arguments(dict(pooled), path)
    elif path and isinstance(value, dict) and len(value) >= _MAPPING and _are_alike(list(value.values())):
        yield _of_list(path, list(value.values()), list(value))
    elif isinstance(value, dict | list):
        for key, part in value.items() if isinstance(value, dict) else enumerate(value, 1):
            yield from of_arguments(part, f"{path}.{key}" if path else str(key))


def _are_alike(values: Sequence[Any]) -> bool:
    return all(map(number, values)) or all(isinstance(value, dict) for value in values)
