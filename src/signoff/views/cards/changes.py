"""Each target's before and after. Similar changes are grouped, and those that stand out come first."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from signoff.model.phrase import Phrase, say
from signoff.model.preview import Target
from signoff.views.cards import text_diff
from signoff.views.cards.reading_order import rank
from signoff.views.cards.sheet import Line, Sheet, as_json, as_text, labelled
from signoff.views.cards.text import visible, visible_lines

_GROUPS = 8
_NAMES = 5
_FIELDS = 8
#: With more variants than this, only the common ones are a group of their own.
_VARIANTS = 4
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
        for key in sorted({**after, **old}, key=rank):
            yield from _differences(f"{field}.{key}" if field else key, old.get(key, _ABSENT), after.get(key, _ABSENT))
    elif repr(before) != repr(after):  # In Python, 1 == True.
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
    """Smallest first."""
    groups = []
    for rest in _split(list(map(_member, targets)), _shape):
        for alike, key in ((True, _whole_change), (False, _new_values)):
            parts = _split(rest, key)
            common = 0 if len(parts) <= _VARIANTS else max(2, len(rest) // 5)
            groups += [_Group(part, alike or len(part) == 1) for part in parts if len(part) >= common]
            left = {id(member) for part in parts if len(part) < common for member in part}
            rest = [member for member in rest if id(member) in left]
        if rest:
            groups.append(_Group(rest, len(rest) == 1))
    return sorted(groups, key=lambda group: len(group.members))


def _whole_change(member: _Member) -> Hashable:
    return repr((member.changes, member.target.amount))


def _new_values(member: _Member) -> Hashable:
    return repr([change.after for change in member.changes])


def changes(sheet: Sheet, targets: Sequence[Target], standing_out: Iterable[int]) -> list[Line]:
    """`standing_out` holds the places of the targets that are unlike the rest."""
    if not targets:
        return []
    odd = {place: targets[place] for place in standing_out}
    usual = _groups([target for place, target in enumerate(targets) if place not in odd])
    *smaller, last = [(group, True) for group in _groups(list(odd.values()))] + [(group, False) for group in usual]
    shown, rest = sheet.some(smaller, _GROUPS - 1)
    lines = [line for group, is_odd in shown for line in _group(sheet, group, odd=is_odd)]
    count = sum(len(group.members) for group, _ in smaller[len(shown) :])
    lines += sheet.left_out(say("Groups not shown: {groups}, with {count} targets", groups=rest, count=count))
    return lines + _group(sheet, last[0], odd=last[1])


def one_target(sheet: Sheet, target: Target, *, odd: bool = False) -> list[Line]:
    """Its name, then its before and after."""
    return _group(sheet, _Group([_member(target)], True), odd=odd)


def marked(heading: Phrase | str) -> Phrase:
    return say("{targets} (unlike the rest)", targets=heading)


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
    lines = [sheet.line(marked(heading), "alert") if odd else sheet.line(heading, "strong")]
    # Of many ordinary targets with several fields each, two are example enough.
    is_long = not (odd or group.alike) and count > _NAMES and len(first.changes) > 2
    shown, rest = sheet.some(group.members, 2 if is_long else _NAMES)
    if group.alike:
        if count > 1:
            names = ", ".join(str(member.target.id) for member in shown)
            listed = say("{names} and {count} more", names=names, count=rest) if rest else names
            lines.append(sheet.line(listed, "quiet", 1))
        if target.amount:
            each = say("{amount} each", amount=target.amount) if count > 1 else str(target.amount)
            lines.append(sheet.line(each, depth=1))
        if not first.changes and target.after is not None:
            lines.append(sheet.line(say("no change"), "quiet", 1))
        return lines + _changes(sheet, first.changes, "")
    for member in shown:
        name = str(member.target.id)
        if member.target.amount:
            lines.append(sheet.line(labelled(name, member.target.amount), depth=1))
        lines += _changes(sheet, member.changes, name)
    if not target.amount and len(_split(group.members, _new_values)) == 1:
        return lines + sheet.left_out(say("and {count} more, all to the same new value", count=rest), 1)
    return lines + sheet.left_out(say("and {count} more, with values of their own", count=rest), 1)


def _changes(sheet: Sheet, found: Sequence[_Change], owner: str) -> list[Line]:
    shown, rest = sheet.some(found, _FIELDS)
    lines = [line for change in shown for line in _change(sheet, f"{owner} {change.field}".strip(), change)]
    return lines + sheet.left_out(say("Fields not shown: {count}", count=rest), 1)


def _change(sheet: Sheet, name: str, change: _Change) -> list[Line]:
    sides = change.before, change.after
    is_gone = change.after is _ABSENT and not change.field
    if is_gone and isinstance(change.before, dict) and change.before:
        return sheet.block([("removed", visible(_as_row(name, change.before)))], 1)
    old, new = ("" if side is _ABSENT else as_text(side) for side in sides)
    if old == new:  # The text "1" and the number 1.
        old, new = map(as_json, sides)
    if max(len(old), len(new)) > text_diff.INLINE or any(isinstance(side, str) and "\n" in side for side in sides):
        if all(side is _ABSENT or (isinstance(side, str) and side.endswith("\n")) for side in sides):
            # The end of the last line is no line of its own.
            lines = [_as_lines(side)[:-1] for side in sides]
        else:
            lines = list(map(_as_lines, sides))
        diff = sheet.block(text_diff.diff(sheet, *lines), 2 if name else 1)
        return [sheet.line(say("{name}:", name=name), depth=1), *diff] if name else diff
    text: Phrase = say("{before} → {after}", before=old, after=new)
    if change.before is _ABSENT:
        text = say("becomes {after}", after=new)
    elif is_gone:
        text = say("was {before}", before=old)
    elif change.after is _ABSENT:
        text = say("was {before}; no new value is given", before=old)
    return [sheet.line(labelled(name, text) if name else text, depth=1)]


def _as_row(name: str, values: dict[str, Any]) -> str:
    """`name` is the row's id, or empty where the heading has it."""
    fields = (
        f"{key}: {as_json(value) if ', ' in str(value) else as_text(value)}"
        for key, value in values.items()
        if (key, str(value)) != ("id", name)
    )
    return f"{name} ({', '.join(fields)})" if name else ", ".join(fields)


def _as_lines(value: Any) -> list[str]:
    if value is _ABSENT:
        return []
    if isinstance(value, list) and value:
        value = "\n".join(map(as_json, value))
    return visible_lines(value if isinstance(value, str) else as_json(value))
