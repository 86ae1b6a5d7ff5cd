"""A command line as a small tree."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import TypeAlias


class Unreadable(Exception):
    def __init__(self, part: str, why: str = "this syntax is not understood") -> None:
        self.part, self.why = part, why


@dataclass(frozen=True)
class Text:
    text: str
    quoted: bool
    #: What a POSIX shell makes of `$'...'`.
    in_posix: str | None = None


@dataclass(frozen=True)
class Variable:
    name: str
    quoted: bool
    #: What follows the name between the braces, such as `%.txt`. It is `length` for `${#name}`.
    operation: str = ""


@dataclass(frozen=True)
class Substitution:
    script: Script
    quoted: bool
    #: `<(...)`, which stands for the name of a pipe.
    is_pipe: bool = False


@dataclass(frozen=True)
class Arithmetic:
    variables: tuple[str, ...]


Part: TypeAlias = Text | Variable | Substitution | Arithmetic


@dataclass(frozen=True)
class Word:
    source: str
    parts: tuple[Part, ...]


@dataclass(frozen=True)
class Redirect:
    #: Such as `>` or `2>>`. A here-document is `<<`, with its body as the word.
    operator: str
    word: Word


@dataclass
class Command:
    """A simple command, or a compound one with `bodies`."""

    source: str
    #: simple, subshell, group, if, case, while or for.
    kind: str = "simple"
    words: list[Word] = field(default_factory=list)
    assignments: list[tuple[str, Word]] = field(default_factory=list)
    redirects: list[Redirect] = field(default_factory=list)
    bodies: list[Script] = field(default_factory=list)
    #: The variable of a `for` loop. For the other loops, the keyword: `while` or `until`.
    variable: str = ""
    #: Where its last word or redirection ends in the source.
    end: int = 0


@dataclass
class Pipeline:
    #: What stands before it: `;`, `&&` or `||`.
    after: str
    commands: list[Command] = field(default_factory=list)
    negated: bool = False
    #: Whether an `&` ends the list that it is in.
    background: bool = False


Script: TypeAlias = list[Pipeline]


def as_posix(script: Script) -> Script:
    """To a POSIX shell, `a &> file` is `a &`, and then `> file` as a command of its own."""
    result: Script = []
    for pipeline in script:
        result.append(replace(pipeline, commands=[]))
        for command in pipeline.commands:
            cut = next((at for at, each in enumerate(command.redirects) if each.operator[0] == "&"), None)
            result[-1].commands.append(command if cut is None else replace(command, redirects=command.redirects[:cut]))
            if cut is not None:
                for earlier in reversed(result):
                    earlier.background = True
                    if earlier.after == ";":
                        break
                rest = [replace(each, operator=each.operator.lstrip("&")) for each in command.redirects[cut:]]
                result.append(Pipeline(";", [Command(command.source, redirects=rest)], background=pipeline.background))
    return result
