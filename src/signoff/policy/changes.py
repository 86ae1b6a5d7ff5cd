"""What differs between two policies, in words, and whether each difference lets more through."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, Literal

from signoff.model.effects import TIER_OF
from signoff.model.quorum import without_actor
from signoff.policy import conditions
from signoff.policy.rules import Allow, Description, Entry, Limit, Part, Policy, Rule, fits

Direction = Literal["looser", "unclear", "stricter", "neutral"]
LOOSER: Direction = "looser"
UNCLEAR: Direction = "unclear"
STRICTER: Direction = "stricter"
NEUTRAL: Direction = "neutral"
HEADINGS = {LOOSER: "Looser", UNCLEAR: "May be looser", STRICTER: "Stricter", NEUTRAL: "Other changes"}

#: For each list of entries: what one is called, and whether one more lets more through.
_SECTIONS = {
    "never": ("ban", False),
    "rules": ("rule", False),
    "limits": ("limit", False),
    "allow": ("allowance", True),
    "grants": ("permit for grants", True),
}
_MORE_IS_LOOSER = {
    *("calls", "targets", "amount", "max_duration", "max_uses", "decide_within", "execute_within", "many_targets"),
    *("max_pending", "max_declines", "pause_after_rejections", "chat_decides", "actor_may_confirm", "observe"),
    *("escalate_to", "shows", "hosts", "offer_grants"),
}
_LESS_IS_LOOSER = {
    *("tier", "then", "window", "sample", "require_preview", "human_only", "escalate_after", "evidence", "approvers"),
    *("secrets", "tell", "report_to", "reviewers", "errors", "protected"),
}
_HARMLESS = {"instead", "summary", "after", "urgent", "answer_within"}
#: Values from the least to the most. None is a key that is left out.
_ORDERS: dict[str, tuple[str | None, ...]] = {
    "tier": (None, "L0", "L1", "L2", "L3"),
    "then": ("L2", "L3", None),
    "chat_decides": ("NONE", "L2", "L3"),
    "errors": ("failed", None, "unknown"),
}
_MEANINGS = {
    "observe": "Calls to these tools run with nobody asked.",
    "actor_may_confirm": "When true, the person for whom the agent works may approve alone.",
    "offer_grants": "When true, whoever approves a command may also allow its program for the task.",
    "sample": "This share of L1 calls is checked by a person.",
    "many_targets": "A call with more targets goes up one tier.",
    "chat_decides": "Up to this tier, a button in chat decides.",
    "errors": "With `failed`, the same call may run again unasked after an error.",
    "reconcile": "Its answer settles an unknown outcome with nobody asked.",
    "undo": "A person can ask for this call to undo one.",
    "reader": "A reader gives each call its own tier, and lets those that it finds harmless run with nobody asked.",
    "root": "Changes below this folder run with nobody asked.",
    "hosts": "A GET to these hosts runs with nobody asked.",
    "programs": "This says which programs run with nobody asked.",
    "then": "Left out, a call over the limit is denied.",
}
_OWN_SEATS = "The seats that a rule names take the place of the tier's own."
_BOUND = re.compile(r"([<>]=?)\s*(\d+(?:\.\d+)?)")


@dataclass(frozen=True)
class Difference:
    """`unclear` is a change that may let more through, such as a rewritten condition."""

    direction: Direction
    text: str


def between(old: Policy, new: Policy) -> list[Difference]:
    """The looser ones come first."""
    found = [each for section in _SECTIONS for each in _entries(section, old, new)]
    found += [*_descriptions(old, new), *_safeguards(old, new), *_tests(old, new)]
    for tier in ("L1", "L2", "L3"):
        found += _keys(f"Tier {tier}", old.tiers.of(tier), new.tiers.of(tier))
    compared = {*_SECTIONS, "tools", "tiers", "break_glass", "changes", "retention", "tests"}
    found += _keys("The policy", old, new, besides=compared)
    return sorted(found, key=lambda each: list(HEADINGS).index(each.direction))


def _shown(value: Any) -> str:
    if isinstance(value, Mapping):
        return "; ".join(f"{key}: {_shown(each)}" for key, each in value.items()) or "nothing"
    if isinstance(value, list):
        return ", ".join(map(_shown, value)) or "none"
    return "none" if value in (None, "") else str(value).lower() if isinstance(value, bool) else str(value)


def _said(part: Part) -> str:
    return _shown({key: value for key, value in part.as_written().items() if key != "name"})


def _entries(section: str, old: Policy, new: Policy) -> Iterator[Difference]:
    kind, loosens = _SECTIONS[section]
    before, after = ({entry.name: entry for entry in getattr(policy, section)} for policy in (old, new))
    added = {name: entry for name, entry in after.items() if name not in before}
    renamed = {_said(entry): name for name, entry in added.items()}
    for name, entry in before.items():
        if name in after:
            for each in _changed_entry(f"The {kind} '{name}'", entry, after[name], loosens):
                yield _doubted(each, _side_effect(section, old, entry, after[name]))
        elif other := renamed.pop(_said(entry), None):
            del added[other]
            yield Difference(NEUTRAL, f"The {kind} '{name}' is renamed '{other}'.")
        else:
            text = f"The {kind} '{name}' is removed. Until now it {_did(entry, section)}"
            yield _doubted(Difference(STRICTER if loosens else LOOSER, text), _side_effect(section, old, entry, None))
    for name, entry in added.items():
        found = Difference(LOOSER if loosens else STRICTER, f"The {kind} '{name}' is new. It {_did(entry, section)}")
        yield _doubted(found, _side_effect(section, old, None, entry))


def _doubted(found: Difference, why: str | None) -> Difference:
    return Difference(UNCLEAR, f"{found.text} {why}") if why and found.direction == STRICTER else found


def _side_effect(section: str, old: Policy, before: Entry | None, after: Entry | None) -> str | None:
    """How a change of an entry that looks stricter may still let more through."""
    if before and after and (before.tools, before.when) == (after.tools, after.when):
        # At L3, the tier fills the seats that a rule leaves.
        filled = isinstance(before, Rule) and len(before.approvers) < len(old.tiers.l3.approvers)
        was, now = (without_actor(getattr(each, "approvers", ())) for each in (before, after))
        return _OWN_SEATS if filled and was != now else None
    if isinstance(before, Allow) and (before.tier == "L3" or _described_below(old, before)):
        return "It sets a tier that is higher than a tool's own."
    if isinstance(after, Rule) and after.approvers:
        return _OWN_SEATS
    if after and section not in ("allow", "grants") and (opened := _newly_bounded(section, old, after)):
        return f"Amounts in {', '.join(sorted(opened))} had no bound of their own, so other entries stopped them."
    return None


def _described_below(policy: Policy, allowance: Allow) -> bool:
    described = (each for name, each in policy.tools.items() if each.effects and _overlap((name,), allowance.tools))
    return any(_tiers(each)[0] < allowance.tier for each in described)


def _overlap(first: tuple[str, ...], second: tuple[str, ...]) -> bool:
    """Whether a tool may fit both. Two patterns are assumed to overlap."""
    return any(fits(a, b) or fits(b, a) or ("*" in a and "*" in b) for a in first for b in second)


def _bounded_in(policy: Policy, entry: Entry) -> set[str] | None:
    """The currencies of its bound on the amount. None if it has no such bound."""
    if isinstance(entry, Limit):
        return {entry.currency} if entry.currency else None
    with suppress(conditions.ConditionError):
        if entry.when and (condition := conditions.compiled(entry.when)).bounds_amount:
            return condition.currencies or set().union(*map(policy.usual_currency, entry.tools))
    return None


def _newly_bounded(section: str, old: Policy, entry: Entry) -> set[str]:
    """A bound stops every amount in another currency, until that currency gets a bound of its own."""
    ours = _bounded_in(old, entry) or set()
    others = [
        (place, other, bounded)
        for place, _, other in old.entries()
        if _overlap(other.tools, entry.tools) and (bounded := _bounded_in(old, other)) is not None
    ]
    if any(not bounded for _, _, bounded in others):  # A bound with no currency may take this one.
        return ours
    beside = [(other, bounded) for place, other, bounded in others if place == section]
    whole = [bounded for other, bounded in beside if all(_within(tool, other.tools) for tool in entry.tools)]
    return {currency for currency in ours.difference(*whole) if any(currency not in bounded for _, bounded in beside)}


def _did(entry: Entry, section: str) -> str:
    calls = "every call" if entry.tools == ("*",) else f"calls to {', '.join(entry.tools)}"
    calls += f" where {entry.when}" if entry.when else ""
    rest = _shown({key: value for key, value in entry.as_written().items() if key not in ("name", "tools", "when")})
    return {
        "never": f"denies {calls}.",
        "rules": f"applies to {calls} ({rest}).",
        "limits": f"counts {calls} ({rest}).",
        "allow": f"puts {calls} at {getattr(entry, 'tier', '')}, whatever their effects.",
        "grants": f"lets a person approve {calls} in advance.",
    }[section]


def _changed_entry(subject: str, old: Entry, new: Entry, loosens: bool) -> Iterator[Difference]:
    wider, narrower = (LOOSER, STRICTER) if loosens else (STRICTER, LOOSER)
    if gained := [tool for tool in new.tools if not _within(tool, old.tools)]:
        yield Difference(wider, f"{subject} now also covers {', '.join(gained)}.")
    if lost := [tool for tool in old.tools if not _within(tool, new.tools)]:
        yield Difference(narrower, f"{subject} no longer covers {', '.join(lost)}; it covers {', '.join(new.tools)}.")
    if old.when != new.when:
        more = _matches_more(old.when, new.when)
        reach = "other" if more is None else "more" if more else "fewer"
        text = f"{subject} applies to {reach} calls: {new.when or 'all of them'} (before: {old.when or 'all of them'})."
        yield Difference(UNCLEAR if more is None else wider if more else narrower, text)
    yield from _keys(subject, old, new, besides={"tools", "when"})


def _within(pattern: str, patterns: tuple[str, ...]) -> bool:
    """Whether `patterns` cover every name that `pattern` does. A `?` does not cover a `*` in its place."""
    return any(fits(pattern.replace("*", "**"), each) for each in patterns)


def _matches_more(old: str, new: str) -> bool | None:
    """Known only where a condition is added or removed, or where its bounds move one way and nothing is negated."""
    if not old or not new:
        return not new
    outline = _BOUND.sub(lambda bound: bound[1][0], old)
    indirect = re.search(
        r"!(?!=)|\?|\)\s*[=!]=|\b(false|filter|exists_one)\b|[<>]\s*[-+*/%]|[\"'][^\"'&|]*[<>]", outline
    )
    if indirect or outline != _BOUND.sub(lambda bound: bound[1][0], new):
        return None

    def reach(bound: tuple[str, str]) -> tuple[Decimal, bool]:
        return Decimal(bound[1]) * (1 if bound[0][0] == "<" else -1), bound[0].endswith("=")

    pairs = zip(map(reach, _BOUND.findall(old)), map(reach, _BOUND.findall(new)), strict=True)
    moves = {after > before for before, after in pairs if after != before}
    return moves.pop() if len(moves) == 1 else None


def _keys(subject: str, old: Part, new: Part, besides: set[str] | None = None) -> Iterator[Difference]:
    was, now = old.as_written(defaults=True), new.as_written(defaults=True)
    for key in type(old).model_fields:
        before, after = getattr(old, key), getattr(new, key)
        if before != after and key not in (besides or ()):
            text = f"{subject}: `{key}` goes from {_shown(was[key])} to {_shown(now[key])}. {_MEANINGS.get(key, '')}"
            yield Difference(_direction(key, before, after), text.strip())


def _direction(key: str, old: Any, new: Any) -> Direction:
    if key in _HARMLESS:
        return NEUTRAL
    if key == "reader" and old is None:
        return LOOSER
    if key in ("reconcile", "undo", "root") and None in (old, new):
        return LOOSER if new else STRICTER
    if key == "requires_role" and None in (old, new):
        return STRICTER if new else LOOSER
    if key == "escalate_to" and None in (old, new):  # Left out, a supervisor may fill a seat that nobody has named.
        if new is not None:
            return LOOSER if new else STRICTER
        return STRICTER if "supervisor" in old else UNCLEAR if old else LOOSER
    if key not in _MORE_IS_LOOSER | _LESS_IS_LOOSER or (key == "approvers" and not old):
        return UNCLEAR
    if key in _ORDERS:
        old, new = _ORDERS[key].index(old), _ORDERS[key].index(new)
    if isinstance(old, tuple) or isinstance(new, tuple):
        more, less = bool(Counter(new) - Counter(old)), bool(Counter(old) - Counter(new))
    elif isinstance(old, str | dict) or isinstance(new, str | dict):
        # In a description, `amount` and `targets` name arguments. A new one lets calls pass that were unchecked before.
        return UNCLEAR
    else:
        old, new = (float("inf") if each is None else each for each in (old, new))
        more, less = new > old, new < old
    if more if key in _MORE_IS_LOOSER else less:
        return LOOSER
    # A tier's last seats make up the number where a rule names too few.
    return STRICTER if more or less else UNCLEAR if key == "approvers" else NEUTRAL


def _tiers(tool: Description) -> list[str]:
    """A tool that nobody has described is L2 or L3, by its arguments."""
    return [max(TIER_OF[effect] for effect in tool.effects)] if tool.effects else ["L2", "L3"]


def _effects(tool: Description) -> str:
    return f"{', '.join(tool.effects) or 'undescribed'} ({' or '.join(_tiers(tool))})"


def _descriptions(old: Policy, new: Policy) -> Iterator[Difference]:
    for name in dict.fromkeys([*old.tools, *new.tools]):
        before, after = (policy.describe(name) or Description() for policy in (old, new))
        if before.effects != after.effects and before.reader and after.reader:  # They are added to each call's own.
            first, second = (", ".join(each.effects) or "none" for each in (before, after))
            direction = LOOSER if {*before.effects} - {*after.effects, "read"} else STRICTER
            yield Difference(direction, f"The effects that every call of {name} has go from {first} to {second}.")
        elif before.effects != after.effects and not after.reader:
            was, now = _tiers(before), _tiers(after)
            if now[0] < was[-1]:
                direction = LOOSER if now[-1] < was[0] else UNCLEAR
            else:
                direction = STRICTER if now != was else NEUTRAL
            yield Difference(direction, f"The tool {name} goes from {_effects(before)} to {_effects(after)}.")
        yield from _keys(f"The tool {name}", before, after, besides={"effects"})


def _safeguards(old: Policy, new: Policy) -> Iterator[Difference]:
    if old.break_glass and new.break_glass:
        yield from _keys("Break-glass", old.break_glass, new.break_glass)
    elif new.break_glass:
        yield Difference(LOOSER, f"Someone with the role {new.break_glass.role} may now approve any plan alone.")
    elif old.break_glass:
        yield Difference(STRICTER, "Break-glass is switched off.")
    if old.changes and new.changes:
        yield from _keys("A change of the policy", old.changes, new.changes)
    elif old.changes:
        yield Difference(LOOSER, "A change of the policy no longer needs approval.")
    elif new.changes:
        yield Difference(STRICTER, f"A change of the policy now needs approval by {', '.join(new.changes.approvers)}.")
    was, now = (policy.as_written().get("retention", {}) for policy in (old, new))
    for tier in sorted(old.retention.keys() | new.retention.keys()):
        before, after = (policy.retention.get(tier, float("inf")) for policy in (old, new))
        if before != after:
            text = f"Records at {tier} are kept for {now.get(tier, 'good')} (before: for {was.get(tier, 'good')})."
            yield Difference(LOOSER if after < before else STRICTER, text)


def _tests(old: Policy, new: Policy) -> Iterator[Difference]:
    before, after = ({_said(test) for test in policy.tests} for policy in (old, new))
    for text in sorted(before - after):
        yield Difference(NEUTRAL, f"A test is removed ({text}).")
    for text in sorted(after - before):
        yield Difference(NEUTRAL, f"A test is new ({text}).")
