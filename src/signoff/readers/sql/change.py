"""What one statement does, in the words and figures of the card."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from signoff.model.preview import Target
from signoff.model.short_text import counted


@dataclass
class Change:
    """It is filled in step by step, so that what was learnt before the database's time ran out is kept."""

    says: str
    effects: set[str] = field(default_factory=lambda: {"irreversible"})
    #: The same with the table's total. It is not bound to the plan, since an unrelated row changes it.
    headline: str | None = None
    #: What follows from it, such as "also delete 3 rows from orders".
    also: list[str] = field(default_factory=list)
    count: int | None = None
    samples: Sequence[Target] = ()
    bound: dict[str, Any] = field(default_factory=dict)
    tables: list[str] = field(default_factory=list)
    unknown: list[str] = field(default_factory=list)
    danger: str | None = None

    def counted(self, words: str, count: int, total: int, *, rest: str = "") -> None:
        """`words` has {} where the rows go."""
        self.says = words.replace("{}", rows(count), 1) + rest
        self.headline = words.replace("{}", f"{count:,} of {rows(total)}", 1) + rest
        self.count = count


def rows(count: int) -> str:
    return counted(count, "row")


def listed(names: Sequence[str]) -> str:
    names = [*names[:4], f"{len(names) - 4} more"] if len(names) > 5 else names
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))
