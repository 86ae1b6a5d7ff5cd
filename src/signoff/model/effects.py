"""The effects that a tool can declare, and the starting tier of each."""

from collections.abc import Iterable

from signoff.model.errors import did_you_mean, invalid_tool

DECLARABLE = {
    "read": "L0",
    "reversible": "L1",
    **dict.fromkeys(("irreversible", "external", "shared", "personal_data"), "L2"),
    **dict.fromkeys(("money", "privilege", "destructive"), "L3"),
}
#: For a hosted tool with no declared effects; and for one whose argument names suggest money, roles or secrets.
UNDESCRIBED, SENSITIVE = "undescribed", "undescribed_sensitive"
TIER_OF = {**DECLARABLE, UNDESCRIBED: "L2", SENSITIVE: "L3"}


def joined(*each: Iterable[str]) -> frozenset[str]:
    """What reads and also does more is no read."""
    labels = frozenset[str]().union(*each)
    return labels - {"read"} or labels


def check(labels: Iterable[str] | str) -> frozenset[str]:
    effects = frozenset([labels] if isinstance(labels, str) else labels or ())
    choices = f"The effects are: {', '.join(DECLARABLE)}."
    if not effects:
        raise invalid_tool(f'Say what the tool does, such as effects={{"external"}}. {choices}')
    for label in effects - DECLARABLE.keys():
        hint = did_you_mean(label, DECLARABLE)
        raise invalid_tool(f"There is no effect {label!r}.{hint} {choices}")
    return effects
