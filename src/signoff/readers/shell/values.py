"""What a word of a command comes to, as far as that can be known without running anything."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeAlias

from signoff.readers import budget

#: Gives the file names that a command may print, or None if they cannot be listed. It is called only if they matter.
Listing: TypeAlias = Callable[[], Sequence[str] | None]


class NotKnown(Exception):
    """What this run of the program does cannot be told. The text says why."""


class TooSlow(NotKnown):
    """A program that was asked for the facts did not answer in time."""


@dataclass(frozen=True)
class Unknown:
    source: str
    #: Whether it is exactly one word. If not, it may also be none.
    single: bool = False
    #: Whether it may start with `-`, and so be an option.
    dashed: bool = True
    #: Set where each word is one of some file names.
    among: Listing | None = None
    is_number: bool = False
    #: Whether `among` comes from a search of the workspace whose result does not depend on when it runs.
    is_sure: bool = False
    #: For a glob whose matches are not certain: the absolute paths that it could match now.
    at_most: Listing | None = field(default=None, compare=False)


class Unordered(str):
    """One of a glob's matches, where their order depends on the locale."""

    __slots__ = ()


Value: TypeAlias = str | Unknown
NUMBER = Unknown("$((…))", single=True, is_number=True)


def source(value: Value) -> str:
    return value if isinstance(value, str) else value.source


def is_many(value: Value) -> bool:
    """Whether it may be any number of words, or none."""
    return isinstance(value, Unknown) and not value.single


def is_number(value: Value | None) -> bool:
    return value.is_number if isinstance(value, Unknown) else bool(re.fullmatch(r"-?[0-9]+", value or ""))


def split(listing: Listing) -> Listing:
    """All that the names may come to, when cut into lines or words. Quotes and globs in them are not followed."""

    def pieces() -> list[str] | None:
        names = listing()
        if names is None or any(re.search(r"""["'\\*?\[]|[^\S \t\n]""", name) for name in names):
            return None
        budget.spend(len(names) // 4)
        lines = [line for name in names for line in name.split("\n")]
        return [*dict.fromkeys([*names, *(each for line in lines for each in (line, line.strip(), *line.split()))])]

    return pieces


@dataclass(frozen=True)
class Output:
    """What a command prints: its exact text, or some of a listing's names, or neither."""

    text: str | None = None
    names: Listing | None = None
    #: Set where the names come straight from such a search as `Unknown.is_sure` describes: what ends each of them.
    separator: str | None = None


NO_OUTPUT = Output()


@dataclass(frozen=True)
class State:
    #: None where it depends on how earlier commands went.
    folder: Path | None
    #: Those that the line has set for certain. Any other may come from the environment.
    variables: Mapping[str, Value] = field(default_factory=dict)

    def set(self, name: str, value: Value) -> State:
        budget.spend(len(self.variables) // 50)
        return State(self.folder, {**self.variables, name: value})

    def without(self, name: str) -> State:
        budget.spend(len(self.variables) // 50)
        return State(self.folder, {each: value for each, value in self.variables.items() if each != name})


@dataclass(frozen=True)
class Ends:
    """The state after success and after failure. None where a command cannot end that way."""

    ok: State | None
    failed: State | None
    output: Output = NO_OUTPUT

    @property
    def any(self) -> State | None:
        return either(self.ok, self.failed)


def always(state: State | None) -> Ends:
    return Ends(state, state)


def either(first: State | None, second: State | None) -> State | None:
    """What holds after one of two ways. None is a way that cannot be taken."""
    if first is None or second is None or first is second:
        return first or second
    budget.spend(len(first.variables) // 20)
    shared = (name for name in first.variables if name in second.variables)
    variables = {name: _either_value(name, first.variables[name], second.variables[name]) for name in shared}
    return State(first.folder if first.folder == second.folder else None, variables)


def _either_value(name: str, first: Value, second: Value) -> Value:
    if first == second:
        return first
    return NUMBER if is_number(first) and is_number(second) else Unknown(f"${name}")
