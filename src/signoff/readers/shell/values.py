"""What a word of a command comes to, as far as that can be known without running anything."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeAlias

#: Gives the file names that a command may print, or None if they cannot be listed. It is called only if they matter.
Listing: TypeAlias = Callable[[], Sequence[str] | None]


@dataclass(frozen=True)
class Unknown:
    source: str
    #: Whether it is exactly one word.
    single: bool = False
    #: Whether it may start with `-`, and so be an option.
    dashed: bool = True
    #: Set where each word is one of some file names.
    among: Listing | None = None


Value: TypeAlias = str | Unknown


def source(value: Value) -> str:
    return value if isinstance(value, str) else value.source


@dataclass(frozen=True)
class Output:
    """What a command prints: its exact text, or some of a listing's names, or neither."""

    text: str | None = None
    names: Listing | None = None


NO_OUTPUT = Output()


@dataclass(frozen=True)
class State:
    #: None where it depends on how earlier commands went.
    folder: Path | None
    variables: Mapping[str, Value] = field(default_factory=dict)

    def set(self, name: str, value: Value) -> State:
        return State(self.folder, {**self.variables, name: value})


def either(first: State | None, second: State | None) -> State | None:
    """What holds after one of two ways. None is a way that cannot be taken."""
    if first is None or second is None or first == second:
        return first or second
    names = first.variables.keys() | second.variables.keys()
    same = {name for name in names if first.variables.get(name) == second.variables.get(name)}
    variables = {name: first.variables[name] if name in same else Unknown(f"${name}") for name in names}
    return State(first.folder if first.folder == second.folder else None, variables)
