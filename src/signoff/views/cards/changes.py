"""Before and after: like changes in groups, the odd ones out first, and text as a diff."""

from __future__ import annotations

import difflib
import json
import re
from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import Any, NamedTuple

from signoff.model.phrase import Phrase, say
from signoff.model.preview import Target
from signoff.views.cards.sheet import Kind, Line, Sheet, as_text
from signoff.views.cards.text import visible_lines

_GROUPS = 8
_NAMES = 5
_FIELDS = 8
#: With more variants than this, only the common ones are a group of their own.
_VARIANTS = 4
_INLINE = 60
#: Matching lines up takes quadratic time. Beyond this many, only lines that occur once on each side are matched.
_MATCHED_LINES = 300
_CONTEXT = 30
_WORDS = re.compile(r"[A-Za-z0-9]+|⟨[^⟨⟩]*⟩|.", re.DOTALL)
_ABSENT: Any = object()


class _Change(NamedTuple):
    field: str
    before: Any
    after: Any


class _Member(NamedTuple):
    target: Target
    changes: tuple[_Change, ...]


@dataclass
class _Group:
    members: list[_Member]
    #: False where each member has values of its own.
    alike: bool


def _differences(field: str, before: Any, after: Any) -> Iterator[_Change]:
    if isinstance(after, dict) and after and (isinstance(before, dict) or before is _ABSENT):
        old = {} if before is _ABSENT else before
        for key in {**after, **old}:
            yield from _differences(f"{field}.{key}" if field else key, old.get(key, _ABSENT), after.get(key, _ABSENT))
    elif repr(before) != repr(after):  # Python holds 1 and true to be equal.
        yield _Change(field, before, after)


def _member(target: Target) -> _Member:
    before, after = (_ABSENT if side is None else side for side in (target.before, target.after))
    return _Member(target, tuple(_differences("", before, after)))


def _split(members: Sequence[_Member], key: Callable[[_Member], Hashable]) -> list[list[_Member]]:
    parts = defaultdict(list)
    for member in members:
        parts[key(member)].append(member)
    return list(parts.values())


def _shape(member: _Member) -> Hashable:
    target = member.target
    return repr((target.type, target.group, target.tenant, [change.field for change in member.changes]))


def _groups(targets: Sequence[Target]) -> list[_Group]:
    """Smallest first: the one target that is treated differently is what a reader must not miss."""
    groups = []
    for rest in _split(list(map(_member, targets)), _shape):
        for alike, key in ((True, _whole_change), (False, _new_values)):
            parts = _split(rest, key)
            common = 0 if len(parts) <= _VARIANTS else max(2, len(rest) // 5)
            groups += [_Group(part, alike or len(part) == 1) for part in parts if len(part) >= common]
            rest = [member for part in parts if len(part) < common for member in part]
        if rest:
            groups.append(_Group(rest, len(rest) == 1))
    return sorted(groups, key=lambda group: len(group.members))


def _whole_change(member: _Member) -> Hashable:
    return repr(member.changes)


def _new_values(member: _Member) -> Hashable:
    return repr([change.after for change in member.changes])


def changes(sheet: Sheet, targets: Sequence[Target]) -> list[Line]:
    groups = _groups(targets)
    if not groups:
        return []
    *smaller, largest = groups
    shown, rest = sheet.some(smaller, _GROUPS - 1)
    lines = []
    for group in shown:
        lines += _group(sheet, group, odd=_is_odd(group, largest))
    if rest:
        count = sum(len(group.members) for group in smaller[len(shown) :])
        lines.append(
            sheet.line(say("Groups not shown: {groups}, with {count} targets", groups=rest, count=count), "cut")
        )
    return lines + _group(sheet, largest, odd=False)


def odd_first(targets: Sequence[Target]) -> list[tuple[Target, bool]]:
    """Every target in the order of the groups, and whether it is unlike the rest."""
    groups = _groups(targets)
    return [(member.target, _is_odd(group, groups[-1])) for group in groups for member in group.members]


def one_target(sheet: Sheet, target: Target, *, odd: bool = False) -> list[Line]:
    """Its name, then its before and after."""
    return _group(sheet, _Group([_member(target)], True), odd=odd)


def _is_odd(group: _Group, largest: _Group) -> bool:
    return len(group.members) * 3 <= len(largest.members)


def _group(sheet: Sheet, group: _Group, *, odd: bool) -> list[Line]:
    first, count = group.members[0], len(group.members)
    target = first.target
    heading = say("{type} {id}", type=target.type, id=str(target.id))
    if count > 1:
        heading = say("{count} × {type}", count=count, type=target.type)
    if target.group:
        heading = say("{targets} in {group}", targets=heading, group=target.group)
    if target.tenant:
        heading = say("{targets}, tenant {tenant}", targets=heading, tenant=target.tenant)
    if count == 1 and target.owner:
        heading = say("{targets}, owned by {owner}", targets=heading, owner=target.owner)
    if odd:
        heading = say("{targets} (unlike the rest)", targets=heading)
    lines = [sheet.line(heading, "alert" if odd else "strong")]
    shown, rest = sheet.some(group.members, _NAMES)
    if group.alike:
        if count > 1:
            names = ", ".join(str(member.target.id) for member in shown)
            lines.append(
                sheet.line(say("{names} and {count} more", names=names, count=rest) if rest else names, "quiet", 1)
            )
        if not first.changes and target.after is not None:
            lines.append(sheet.line(say("no change"), "quiet", 1))
        return lines + _changes(sheet, first.changes, "")
    for member in shown:
        lines += _changes(sheet, member.changes, str(member.target.id))
    if rest and len(_split(group.members, _new_values)) == 1:
        lines.append(sheet.line(say("and {count} more, all to the same new value", count=rest), "cut", 1))
    elif rest:
        lines.append(sheet.line(say("and {count} more, with values of their own", count=rest), "cut", 1))
    return lines


def _changes(sheet: Sheet, found: Sequence[_Change], owner: str) -> list[Line]:
    shown, rest = sheet.some(found, _FIELDS)
    lines = [line for change in shown for line in _change(sheet, f"{owner} {change.field}".strip(), change)]
    return [*lines, sheet.line(say("Fields not shown: {count}", count=rest), "cut", 1)] if rest else lines


def _change(sheet: Sheet, name: str, change: _Change) -> list[Line]:
    sides = change.before, change.after
    old, new = ("" if side is _ABSENT else as_text(side) for side in sides)
    if old == new:  # The text "1" and the number 1.
        old, new = (json.dumps(side, ensure_ascii=False) for side in sides)
    if max(len(old), len(new)) > _INLINE or any(isinstance(side, str) and "\n" in side for side in sides):
        diff = sheet.block(_diff(sheet, *map(_as_lines, sides)), 2 if name else 1)
        return [sheet.line(say("{name}:", name=name), depth=1), *diff] if name else diff
    text: Phrase = say("{before} → {after}", before=old, after=new)
    if change.before is _ABSENT:
        text = say("becomes {after}", after=new)
    elif change.after is _ABSENT:
        text = say("was {before}; no new value is given", before=old)
    return [sheet.line(say("{name}: {value}", name=name, value=text) if name else text, depth=1)]


def _as_lines(value: Any) -> list[str]:
    if value is _ABSENT:
        return []
    if isinstance(value, list) and value:
        value = "\n".join(json.dumps(item, ensure_ascii=False) for item in value)
    return visible_lines(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))


def _shared(old: Sequence[str], new: Sequence[str]) -> tuple[int, int]:
    """How much the two have in common at the start, and at the end of what is left."""

    def run(pairs: Iterator[tuple[str, str]]) -> int:
        return sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], pairs))

    start = run(zip(old, new, strict=False))
    return start, run(zip(reversed(old[start:]), reversed(new[start:]), strict=False))


def split_at_change(old: str, new: str) -> tuple[tuple[str, str, str], ...]:
    """Each of two lines as the words before what differs, what differs, and the words after it."""
    sides = [_WORDS.findall(line) for line in (old, new)]
    start, end = _shared(*sides)
    return tuple(
        ("".join(words[:start]), "".join(words[start : len(words) - end]), "".join(words[len(words) - end :]))
        for words in sides
    )


class _Anchored(difflib.SequenceMatcher[str]):
    """For long texts, so that two changes far apart do not look as if all between them were replaced."""

    def __init__(self, old: list[str], new: list[str]) -> None:
        super().__init__()
        self._old, self._new = old, new

    def _anchors(self) -> list[tuple[int, int]]:
        """The longest series of lines that occur once on each side, in the same order."""
        in_old, in_new = Counter(self._old), Counter(self._new)
        places = {line: at for at, line in enumerate(self._new) if in_old[line] == in_new[line] == 1}
        #: For each length, the series that ends earliest in the new text: its last pair, and the series before that.
        series: list[Any] = []
        for at, line in enumerate(self._old):
            if line in places:
                length = bisect(series, places[line], key=lambda each: each[0][1])
                series[length : length + 1] = [((at, places[line]), series[length - 1] if length else None)]
        anchors, rest = [], series[-1] if series else None
        while rest:
            pair, rest = rest
            anchors.append(pair)
        return anchors[::-1]

    def get_matching_blocks(self) -> list[difflib.Match]:
        blocks, a, b = [difflib.Match(0, 0, 0)], 0, 0
        for next_a, next_b in [*self._anchors(), (len(self._old), len(self._new))]:
            start, end = _shared(self._old[a:next_a], self._new[b:next_b])
            for block in ((a, b, start), (next_a - end, next_b - end, end + (next_a < len(self._old)))):
                last = blocks[-1]
                if (last.a + last.size, last.b + last.size) == block[:2]:
                    blocks[-1] = last._replace(size=last.size + block[2])
                elif block[2]:
                    blocks.append(difflib.Match(*block))
            a, b = next_a + 1, next_b + 1
        return [*blocks, difflib.Match(len(self._old), len(self._new), 0)]


def _diff(sheet: Sheet, old: list[str], new: list[str]) -> list[tuple[Kind, str]]:
    start, end = _shared(old, new)
    start, end = max(start - 1, 0), max(end - 1, 0)
    old, new = old[start : len(old) - end], new[start : len(new) - end]
    short = max(len(old), len(new)) <= _MATCHED_LINES
    hunks = (difflib.SequenceMatcher(None, old, new) if short else _Anchored(old, new)).get_grouped_opcodes(1)
    lines: list[tuple[Kind, str]] = []
    for hunk in hunks:
        if lines or start:
            lines.append(("quiet", "⋮"))
        for tag, old_from, old_to, new_from, new_to in hunk:
            removed, added = old[old_from:old_to], new[new_from:new_to]
            if tag == "equal":
                lines += [("quoted", line if len(line) <= _INLINE else f"{line[:_INLINE]}…") for line in removed]
                continue
            if len(removed) == len(added):
                # In pairs, so that a diff which is cut still shows both sides.
                for pair in zip(removed, added, strict=True):
                    was, now = pair if sheet.full else _around_the_change(*pair)
                    lines += [("removed", was), ("added", now)] if was != now else [("quoted", was)]
            else:
                lines += [("removed", line) for line in removed]
                lines += [("added", line) for line in added]
    return lines


def _around_the_change(old: str, new: str) -> tuple[str, str]:
    """Two long lines without most of what they share."""
    if max(len(old), len(new)) <= 4 * _CONTEXT:
        return old, new
    start, end = (max(shared - _CONTEXT, 0) for shared in _shared(old, new))
    was, now = ("…" * bool(start) + line[start : len(line) - end] + "…" * bool(end) for line in (old, new))
    return was, now
