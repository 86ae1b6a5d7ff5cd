"""What a reader finds in one call to a general tool, such as a shell."""

from __future__ import annotations

from collections.abc import Mapping, Sequence, Set
from dataclasses import KW_ONLY, dataclass
from typing import Any, Protocol

from signoff.model.preview import Preview


@dataclass(frozen=True)
class Findings:
    """`effects` take the place of the tool's own. The preview's targets and preconditions are bound to the plan."""

    effects: Set[str]
    preview: Preview
    _: KW_ONLY
    #: Facts for conditions and grants. A program with a subcommand is listed with it, as in `git push`.
    programs: Sequence[str] = ()
    paths: Sequence[str] = ()
    tables: Sequence[str] = ()
    hosts: Sequence[str] = ()
    #: Each part of the call that was not understood, and why. With any, the facts above may be incomplete.
    unknown: Sequence[str] = ()
    #: What makes it one of the worst calls. The card puts this first, and asks for a deliberate confirmation.
    danger: str | None = None
    #: Why it is denied under any policy: it touches the gate itself.
    forbidden: str | None = None
    #: The files and folders of which an undo copy must be kept before it runs.
    undo: Sequence[str] = ()


class Reader(Protocol):
    """Trusted code that reads a call's text. It never runs the call, and changes nothing."""

    def read(self, args: Mapping[str, Any], /) -> Findings: ...
