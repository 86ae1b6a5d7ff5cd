"""What people have dropped from a request, on its card."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any

from signoff.model import narrowing, times
from signoff.model.phrase import Phrase, say
from signoff.model.plan import Plan
from signoff.model.preview import Money, Target
from signoff.model.short_text import clip
from signoff.views.cards.sheet import Line, Sheet, labelled

_NAMED, _DECISIONS = 5, 3


def warning(plan: Plan) -> Iterator[Phrase]:
    if plan.dropped:
        people = ", ".join(dict.fromkeys(each.by for each in plan.dropped))
        count = narrowing.count(plan.dropped)
        if plan.dropped[0].steps:
            yield say("Steps that {people} dropped, and that never run: {count}.", people=people, count=count)
        else:
            yield say("Targets that {people} dropped, and that never run: {count}.", people=people, count=count)


def lines(sheet: Sheet, plan: Plan) -> Iterator[Line]:
    """Leaving some out does not mark the card as cut, since an approval does not cover them."""
    shown = plan.dropped if sheet.full else plan.dropped[-_DECISIONS:]
    if earlier := narrowing.count(plan.dropped) - narrowing.count(shown):
        yield sheet.line(say("Dropped earlier: {count}", count=earlier), "quiet")
    for each in shown:
        yield sheet.line(say("By {by}, at {time}:", by=each.by, time=times.moment(times.from_iso(each.at))))
        targets = [Target(**target) for target in (each.targets if sheet.full else each.targets[:_NAMED])]
        for target in targets:
            text = labelled(target.name, str(target.amount)) if target.amount else target.name
            yield sheet.line(text, "strong", 1)
            yield from [sheet.line(clip(target.after, 200), "quiet", 2)] if target.after else ()
        if rest := len(each.targets) - len(targets):
            yield sheet.line(say("and {count} more", count=rest), "quiet", 1)
        yield from sheet.quote(each.reason, 1) if each.reason else ()
    if shown and (was := plan.dropped[0]):
        before = say("{text}", text=was.summary)
        before = say("{first}; {second}", first=before, second=str(Money(**was.amount))) if was.amount else before
        yield sheet.line(say("It was first asked for as: {summary}", summary=before), "quiet")


def ids_in(entries: Sequence[Any], ids: Collection[str]) -> list[str] | None:
    """For a list with an entry for each of these targets: the id that each entry is, or has in one of its fields."""
    if entries and all(isinstance(entry, dict) for entry in entries):
        fields = [[str(entry.get(name)) for entry in entries] for name in sorted(entries[0], key="id".__ne__)]
    else:
        fields = [[str(entry) for entry in entries]]
    return next((found for found in fields if len(set(found)) == len(found) and set(found).issuperset(ids)), None)


def arguments_left(plan: Plan) -> dict[str, Any]:
    """The arguments without the entries of dropped targets, so that no total or warning counts those."""
    if not (plan.dropped and plan.preview and plan.preview.targets):
        return plan.args
    kept = {str(target.id) for target in plan.preview.targets}
    gone = {str(target["id"]) for each in plan.dropped for target in each.targets} - kept

    def left(value: Any) -> Any:
        if isinstance(value, dict):
            is_by_target = value.keys() >= kept
            return {name: left(part) for name, part in value.items() if not (is_by_target and name in gone)}
        if not isinstance(value, list) or len(value) <= len(kept):
            return value
        if found := ids_in(value, kept):
            return [entry for entry, id in zip(value, found, strict=True) if id not in gone]
        return [] if len(value) == len(kept) + len(gone) else value  # Which entries are theirs is not known.

    return {name: left(value) for name, value in plan.args.items()}
