"""One proposed entry of a policy."""

from dataclasses import dataclass, field
from typing import Any, Literal


@dataclass(frozen=True)
class Suggestion:
    section: Literal["tools", "allow"]
    tool: str
    #: As it is written in a policy.
    entry: dict[str, Any]
    because: str
    #: What the user must check first, where the entry rests on names alone.
    confirm: str | None = None
    warnings: list[str] = field(default_factory=list)
    backtest: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Withheld:
    """Calls that are asked about often, and why nothing is proposed for them."""

    tool: str
    why: str


def only(tool: str) -> str:
    """The pattern that fits this name and no other."""
    return "".join(f"[{char}]" if char in "*?[" else char for char in tool)
