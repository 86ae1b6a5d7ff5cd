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
    #: How many things it changes, where the preview's targets are only a sample.
    count: int | None = None
    #: The card's title in place of the summary. It is not bound, so it may hold a figure that changes for other reasons.
    headline: str | None = None
    #: The programs that are the only reasons why the call asks: empty if there is any other reason. An allowance or
    #: a grant on `programs` reads these. Left out, they are `programs`, provided that nothing is `unknown`.
    asks_for: Sequence[str] | None = None


class Reader(Protocol):
    """Trusted code that reads a call's text. It never runs the call, and changes nothing."""

    def read(self, args: Mapping[str, Any], /) -> Findings: ...
