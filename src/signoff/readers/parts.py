"""The two kinds of thing that a reader notes in a call."""

from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from signoff.model.preview import Target


@dataclass(frozen=True)
class FileChange:
    #: `folder` makes one. `attributes` are the mode and the times. `place` puts `source`, with all below it, there.
    kind: Literal["write", "append", "folder", "attributes", "delete", "place"]
    path: Path
    #: Whether all that lies below the path changes too.
    recursive: bool = False
    #: What is written, where that is known.
    content: str | None = None
    source: Path | None = None
    #: For an edit, the old and the new text in the call's own words. They are shown where the whole file cannot be.
    replaces: tuple[str | None, str | None] | None = None
    #: A sentence for the card.
    note: str = ""


@dataclass(frozen=True)
class Act:
    """A part of the call that is understood, and is more than a read or a change of files."""

    effects: Set[str]
    #: What happens, as an instruction with no full stop: "Push 3 commits to origin/main".
    says: str
    targets: Sequence[Target] = ()
    #: What was read to say this. A change of it makes the plan stale.
    bound: Mapping[str, Any] = field(default_factory=dict)
    danger: str | None = None
    #: What else the card shows. It is not bound.
    evidence: Mapping[str, Any] = field(default_factory=dict, kw_only=True)
