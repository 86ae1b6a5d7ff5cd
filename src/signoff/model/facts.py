"""A preview as a plan stores it, and what differs between two previews."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import reduce
from typing import Any

from signoff.model import bounds, canonical
from signoff.model.phrase import Phrase, say
from signoff.model.preview import Money, Preview, Target, invalid
from signoff.model.short_text import clip

_FACTS = (
    *("summary", "preconditions", "environment", "sensitivity", "reversible", "undo_within"),
    *("if_refused", "if_failed", "reason"),
)
_NEVER_SCRUBBED = {"targets", "environment", "sensitivity", "undo_within", "tenant", "owner", "amount"}


def target_json(target: Target) -> dict[str, Any]:
    fields = {name: value for name in Target.__slots__ if (value := getattr(target, name)) is not None}
    return fields | {"amount": canonical.plain(target.amount)} if target.amount else fields


def facts_of(preview: Preview, scrub: Callable[[Any], Any] = lambda value: value) -> dict[str, Any]:
    """The part that must not change, as JSON values."""
    targets = {target.name: target_json(target) for target in preview.targets}
    if len(targets) != len(preview.targets):
        raise invalid("The preview lists a target twice. List each type and id once.")
    facts = {name: getattr(preview, name) for name in _FACTS if getattr(preview, name) not in (None, {})}
    facts["targets"] = list(targets.values())
    flat: dict[str, Any] = canonical.plain(facts, bounds.PREVIEW_BYTES)
    # Only values are scrubbed, and never the amount: a caller chooses the secret, and must not be
    # able to hide a fact by choosing it.
    for part in (flat, *flat["targets"]):
        part.update({name: scrub(part[name]) for name in part.keys() - _NEVER_SCRUBBED})
    if preview.amount is not None:
        flat["amount"] = canonical.plain(preview.amount)
    return flat


def preview_from(facts: Mapping[str, Any], **more: Any) -> Preview:
    amount = Money(**facts["amount"]) if facts.get("amount") is not None else None
    targets = [Target(**target) for target in facts.get("targets", ())]
    return Preview(**{**facts, **more, "amount": amount, "targets": targets})


def what_moved(old: Mapping[str, Any], new: Mapping[str, Any], more: Iterable[Phrase] = ()) -> Phrase:
    """The first few differences between two sets of facts."""
    changes = [*_changes(old, new), *more]
    if len(changes) > 4:
        changes[4:] = [say("and {count} more changes", count=len(changes) - 4)]
    if not changes:
        return say("a value changed its type")
    return reduce(lambda first, second: say("{first}; {second}", first=first, second=second), changes)


def _changes(old: Mapping[str, Any], new: Mapping[str, Any]) -> Iterator[Phrase]:
    was, now = ({f"{t['type']} {t['id']}": t for t in facts["targets"]} for facts in (old, new))
    if len(was) != len(now):
        yield say("the targets went from {before} to {after}", before=len(was), after=len(now))
    if added := now.keys() - was.keys():
        yield say("new: {names}", names=_a_few(added))
    if gone := was.keys() - now.keys():
        yield say("gone: {names}", names=_a_few(gone))
    for name, target in was.items():
        if now.get(name, target) != target:
            yield from differences(f"{name}: ", target, now[name])
    yield from differences("", old.get("preconditions", {}), new.get("preconditions", {}))
    rest_of = [{k: v for k, v in f.items() if k not in ("targets", "preconditions")} for f in (old, new)]
    yield from differences("", *rest_of)


def _a_few(names: set[str]) -> Phrase | str:
    few = ", ".join(sorted(names)[:3])
    return say("{names} and {count} more", names=few, count=len(names) - 3) if len(names) > 3 else few


def is_digest(value: Any) -> bool:
    """Such a value binds a plan to what was read. It tells a person nothing."""
    return isinstance(value, str) and bool(re.fullmatch("[0-9a-f]{32}", value))


def differences(prefix: str, old: Mapping[str, Any], new: Mapping[str, Any]) -> Iterator[Phrase]:
    for key in sorted(old.keys() | new.keys()):
        if old.get(key) == new.get(key):
            continue
        if is_digest(old.get(key)) and is_digest(new.get(key)):
            yield say(
                "changed: {name}", name=prefix.removesuffix(": ") if prefix and key == "version" else prefix + key
            )
        else:
            was, now = (clip(repr(side.get(key)), 80) for side in (old, new))
            yield say("{name} was {before} and is now {after}", name=f"{prefix}{key}", before=was, after=now)


#: Targets, or their JSON forms.
Targets = Iterable[Target | Mapping[str, Any]]


def named(targets: Targets) -> list[dict[str, Any]]:
    """Each target's type, id and expected version, as a service receives them and the execution token signs them."""
    fields = (target_json(target) if isinstance(target, Target) else target for target in targets)
    return [{name: each[name] for name in ("type", "id", "version") if each.get(name) is not None} for each in fields]
