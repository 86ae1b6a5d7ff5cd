"""What stands out among a call's many targets or list entries, and what the rest are like."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from signoff.model.amounts import is_amount, is_currency
from signoff.model.phrase import Phrase, say
from signoff.model.short_text import clip
from signoff.model.words import listed
from signoff.views.action import Action
from signoff.views.cards import columns, dropped, outliers
from signoff.views.cards.columns import Column, Number, Table
from signoff.views.cards.sheet import Line, Sheet, labelled

_FINDINGS = 5
_NAMES = 3
_RANGES = 3
_TALLIES = 4
#: A field with more values than this is not counted by value, unless it is a domain or the like.
_VALUES = 12
_VALUE_LENGTH = 80
#: A longer text is not taken for an address.
_ADDRESS = 2000
#: Up to this many entries, the card shows them all.
_ALL_SHOWN = 5
_DOMAIN = re.compile(r"(?:\w+://(?:[^/\\?#]*@)?|[^@\n]*@)([^\s@/\\?#:<>]+)(?:>|[/\\?#:]\S*)?")
_COUNTRY = re.compile(r"([A-Z]{2})\d\d(?: ?[A-Z0-9]){11,30}|(\+[17]|\+\d\d)[\d ()-]{6,20}")
#: What other values have in common, if they are alike. It marks only entries that nothing else marks.
_BEGINNINGS = (
    (say("month"), re.compile(r"(\d{4}-\d\d)-\d\d(?:[T ][\d:.+Z -]+)?")),
    (say("network"), re.compile(r"(\d{1,3}\.\d{1,3})\.\d{1,3}\.\d{1,3}(?:/\d\d?)?")),
    (say("folder"), re.compile(r"((?:\w+://|[A-Z]:\\|/)?[\w.~-]+(?:[/\\][\w.-]+)?)[/\\][^\n]*")),
    (say("prefix"), re.compile(r"([A-Za-z]+)[_-](?=[\w-]*\d)[\w.-]+")),
)


class Finding(NamedTuple):
    places: Sequence[int]
    why: Phrase
    #: Its kind and its value, to know it again where the arguments repeat the targets.
    key: tuple[str, Any]


class _Facet(NamedTuple):
    """Something by which entries can be counted: a field's value, or a part of it such as the domain."""

    label: Phrase | str
    values: Mapping[int, str]
    is_part: bool = False


def _places(values: Mapping[int, str], wanted: Iterable[str]) -> dict[str, list[int]]:
    found: dict[str, list[int]] = {value: [] for value in wanted}
    for place, value in values.items() if found else ():
        if value in found:
            found[value].append(place)
    return found


def _short(text: str) -> str:
    return clip(text, _VALUE_LENGTH)


def _facets(column: Column) -> Iterator[_Facet]:
    if column.derived:
        return
    if column.numbers:
        if any(each.unit not in ("", "%") for each in column.numbers.values()):
            yield _Facet(say("currency"), {at: each.unit or "–" for at, each in column.numbers.items()}, True)
        yield _Facet(column.label, column.texts | {at: f"{n.value.normalize():,f}" for at, n in column.numbers.items()})
        return
    texts = {at: text.strip() for at, text in column.values.items() if isinstance(text, str) and len(text) <= _ADDRESS}
    own = column.key == "id"
    addresses = ((at, _DOMAIN.fullmatch(text)) for at, text in texts.items() if "@" in text or "://" in text)
    domains = {at: found[1].lower().rstrip(".") for at, found in addresses if found}
    countries = {at: found[1] or found[2] for at, text in texts.items() if (found := _COUNTRY.fullmatch(text))}
    for parts, label in (
        (domains, say("domain") if own else say("domain of {field}", field=column.label)),
        (countries, say("country") if own else say("country of {field}", field=column.label)),
    ):
        if 2 * len(parts) > len(column.values):
            yield _Facet(label, {at: parts.get(at, "–") for at in column.values}, True)
    if is_currency(column.name):
        yield _Facet(column.label, {at: text.upper() for at, text in column.texts.items()}, True)
    else:
        yield _Facet(column.label, column.texts)


def _odd_beginnings(column: Column) -> Iterator[Finding]:
    texts = {at: text for at, text in column.texts.items() if len(text) <= _ADDRESS}
    for name, pattern in _BEGINNINGS:
        parts = {at: found[1] for at, text in texts.items() if (found := pattern.fullmatch(text))}
        if 2 * len(parts) > len(column.values):
            label = say("{part} of {field}", part=name, field=column.label)
            return _rare(_Facet(label, column.texts | parts))
    return iter(())


def _extremes(column: Column) -> Iterator[Finding]:
    for ordered in column.by_unit:
        low, high = outliers.extremes([float(each.value) for each, _ in ordered])
        rest = _span(ordered[low][0], ordered[-high - 1][0])
        for each, place in ordered[: -high - 1 : -1]:
            why = say("{field} is {value}, far above the rest ({rest})", field=column.label, value=str(each), rest=rest)
            yield Finding([place], why, ("number", each.value))
        for each, place in ordered[:low]:
            why = say("{field} is {value}, far below the rest ({rest})", field=column.label, value=str(each), rest=rest)
            yield Finding([place], why, ("number", each.value))


def _span(low: Number, high: Number) -> Phrase | str:
    return str(high) if low == high else say("{low} to {high}", low=f"{low.value:,f}", high=str(high))


def _rare(facet: _Facet) -> Iterator[Finding]:
    for value, places in _places(facet.values, outliers.rare(Counter(facet.values.values()))).items():
        yield _only(facet.label, value, places, len(facet.values))


def _only(label: Phrase | str, value: str, places: Sequence[int], total: int) -> Finding:
    counts = {"count": len(places), "total": total}
    why = say("{field} is {value}, in only {count} of {total}", field=label, value=_short(value), **counts)
    return Finding(places, why, ("number", each.value) if (each := columns.number(value)) else ("text", value))


def _not_numbers(column: Column) -> Iterator[Finding]:
    if column.numbers and 0 < len(column.values) - len(column.numbers) <= outliers.few(len(column.values)):
        others = {at: text for at, text in column.texts.items() if at not in column.numbers}
        for value, places in _places(others, others.values()).items():
            yield _only(column.label, value, places, len(column.values))


def _repeated(column: Column, has_addresses: bool) -> Iterator[Finding]:
    if column.identifies or has_addresses or column.name == "name":
        given = {at: "".join(str(value).casefold().split()) for at, value in column.values.items() if value}
        for value, places in _places(given, outliers.repeated(given.values())).items():
            shown = _short(column.texts[places[0]])
            why = say("{field} {value} occurs {count} times", field=column.label, value=shown, count=len(places))
            yield Finding(places, why, ("again", value))


def _odd_fields(table: Table) -> Iterator[Finding]:
    """Fields that few entries have, or few lack."""
    total, found = len(table.names), []
    most = outliers.few(total)
    for column in (each for each in table.columns.values() if not each.derived):
        if len(column.values) <= most:
            places = list(column.values)
            counts = {"count": len(places), "total": total}
            why = say("has {field} ({value}), as only {count} of {total} do", field=column.label,
                      value=_short(column.texts[places[0]]), **counts)  # fmt: skip
            found.append(Finding(places, why, ("has", column.name)))
        elif 0 < total - len(column.values) <= most:
            why = say("has no {field}, unlike the rest", field=column.label)
            found.append(Finding([at for at in range(total) if at not in column.values], why, ("lacks", column.name)))
    if len({place for finding in found for place in finding.places}) <= most:
        yield from found


class Survey:
    def __init__(self, table: Table) -> None:
        self.table = table
        #: Amounts first. A column with few values is left to `_odd_fields`.
        self._columns = sorted(
            (each for each in table.columns.values() if len(each.values) >= outliers.FEWEST),
            key=lambda each: not is_amount(each.name),
        )
        self._facets = {column.key: list(_facets(column)) for column in self._columns}

    @cached_property
    def findings(self) -> list[Finding]:
        """The first of each field and kind, then the second of each, so that no kind crowds another out."""
        series = [_extremes(column) for column in self._columns]
        series += [_rare(facet) for facets in self._facets.values() for facet in facets]
        series += [_repeated(each, not each.numbers and len(self._facets[each.key]) > 1) for each in self._columns]
        series += [_not_numbers(column) for column in self._columns if not column.derived]
        ranked = [pair for each in (*series, _odd_fields(self.table)) for pair in enumerate(each)]
        distinct: dict[Any, Finding] = {}
        for _, finding in sorted(ranked, key=lambda pair: pair[0]):
            distinct.setdefault((finding.key, *finding.places), finding)
        marked = {place for finding in distinct.values() for place in finding.places}
        more = (found for each in self._columns if not each.numbers for found in _odd_beginnings(each))
        return [*distinct.values(), *(found for found in more if not marked.issuperset(found.places))]

    @cached_property
    def marks(self) -> dict[int, list[Phrase]]:
        """The places of the entries that stand out, the most telling first, and why."""
        marks = defaultdict(list)
        for finding in self.findings:
            for place in finding.places:
                marks[place].append(finding.why)
        return dict(marks)

    def overview(self) -> Iterator[tuple[Any, list[Phrase]]]:
        """Ranges and counts. Each comes with its values, to know it again."""
        if len(self.table.names) <= _ALL_SHOWN:
            return
        varied = [each for each in self._columns if len(set(each.numbers.values())) > 1]
        for turn, column in enumerate(varied[:_RANGES]):
            for ordered in column.by_unit[:_RANGES]:
                yield (ordered[0][0].value, ordered[-1][0].value), self._range(column, ordered, largest=not turn)
        facets = (
            (facet, Counter(facet.values.values()))
            for column in self._columns
            for facet in self._facets[column.key]
            if facet.is_part or not (column.numbers or column.key == "type")
        )
        tallies = [
            (facet, counts)
            for facet, counts in facets
            if (len(counts) > 1 and len(counts) <= min(_VALUES, len(facet.values) // 3)) or facet.is_part
        ]
        for facet, counts in sorted(tallies, key=lambda each: not each[0].is_part)[:_TALLIES]:
            parts: list[Phrase | str] = [
                f"{count:,} × {_short(value)}" for value, count in counts.most_common(_NAMES + 1)
            ]
            if rest := len(counts) - len(parts):
                parts.append(say("and {count} more", count=rest))
            yield frozenset(counts.items()), [labelled(facet.label, listed(parts))]

    def _range(self, column: Column, ordered: Sequence[tuple[Number, int]], *, largest: bool) -> list[Phrase]:
        low, middle, high = (ordered[at][0] for at in (0, len(ordered) // 2, -1))
        text = _span(low, high)
        if low != high:
            text = say("{range}, median {median}", range=text, median=f"{middle.value:,f}")
        if is_amount(column.name) and len(ordered) > 1:
            total = Number(sum((each.value for each, _ in ordered[1:]), low.value), low.unit)
            text = say("{range}, total {total}", range=text, total=str(total))
        lines = [labelled(column.label, text)]
        if largest and low != high:
            (first, place), *others = ordered[: -_NAMES - 1 : -1]
            name, then = _short(self.table.names[place]), listed(str(each) for each, _ in others)
            lines.append(say("largest: {value} ({name}), then {others}", value=str(first), name=name, others=then))
        return lines


def surveys(action: Action) -> list[Survey]:
    """The first is of the targets, and may be empty. The others are of the lists in the arguments."""
    targets = action.preview.targets if action.preview else ()
    # A reader's sample says nothing about the whole.
    table = columns.of_targets(targets)
    if len(targets) < action._plan.count:
        table.columns = {}
    return [Survey(table), *map(Survey, columns.of_arguments(dropped.arguments_left(action._plan)))]


def standing_out(sheet: Sheet, found: Sequence[Survey]) -> list[Line]:
    """A line for each finding. What was said of the targets is not said again of the arguments.

    An entry whose old value, new value and change are all extreme gets one line, unless the sheet is full.
    """
    said, ranked = {finding.key for finding in found[0].findings}, []
    for survey in found:
        seen: set[tuple[Any, ...]] = set()
        for finding in survey.findings:
            if survey is found[0] or finding.key not in said:
                ranked.append(((finding.key[0], *finding.places) in seen, len(seen), survey, finding))
                seen.add((finding.key[0], *finding.places))
    ranked.sort(key=lambda each: each[:2])
    shown, rest = sheet.some([each for each in ranked if sheet.full or not each[0]], _FINDINGS)
    lines = [sheet.line(_named(survey.table, finding), "alert") for *_, survey, finding in shown]
    return lines + sheet.more(rest)


def _named(table: Table, finding: Finding) -> Phrase:
    names: Phrase | str = ", ".join(_short(table.names[place]) for place in finding.places[:_NAMES])
    if (rest := len(finding.places) - _NAMES) > 0:
        names = say("{names} and {count} more", names=names, count=rest)
    return labelled(names, finding.why)


def overview(sheet: Sheet, found: Sequence[Survey]) -> list[Line]:
    """Of the targets and the longest lists. It sums up what other rows hold, so it leaves nothing unread."""
    distinct: dict[Any, list[Phrase]] = {}
    for survey in [found[0], *sorted(found[1:], key=lambda each: -len(each.table.names))[:_RANGES]]:
        for key, phrases in survey.overview():
            distinct.setdefault(key, phrases)
    return [sheet.line(text, depth=at) for phrases in distinct.values() for at, text in enumerate(phrases)]
