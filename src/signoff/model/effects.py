"""What a tool may do to the world, and the tier that each effect starts from."""

from collections.abc import Iterable

from signoff.model.errors import SignoffError, did_you_mean

TIER_OF = {
    "read": "L0",
    "reversible": "L1",
    **dict.fromkeys(("irreversible", "external", "shared", "personal_data"), "L2"),
    **dict.fromkeys(("money", "privilege", "destructive"), "L3"),
}


def check(labels: Iterable[str] | str) -> frozenset[str]:
    effects = frozenset([labels] if isinstance(labels, str) else labels or ())
    choices = f"The effects are: {', '.join(TIER_OF)}."
    if not effects:
        raise SignoffError("invalid_tool", f'Say what the tool does, such as effects={{"external"}}. {choices}')
    for label in effects - TIER_OF.keys():
        raise SignoffError("invalid_tool", f"There is no effect {label!r}.{did_you_mean(label, TIER_OF)} {choices}")
    return effects
