"""Sort a program's arguments into options and operands, by its entry in the table of programs."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from signoff.readers.shell.table import Program
from signoff.readers.shell.values import NotKnown, Unknown, Unordered, Value, is_many


@dataclass
class Parsed:
    #: In order. An option that takes no value has the empty one.
    options: list[tuple[str, Value]] = field(default_factory=list)
    operands: list[Value] = field(default_factory=list)

    def has(self, *names: str) -> bool:
        return any(name in names for name, _ in self.options)

    def values(self, *names: str) -> list[Value]:
        return [value for name, value in self.options if name in names]

    def last(self, *names: str, default: str = "") -> str:
        """The value that counts, where an option may be given more than once."""
        return known([default, *self.values(*names)][-1])

    def words(self, program: Program, *, without: Collection[str] = ()) -> list[str]:
        """The options again, one word each where they have a long name."""
        words = []
        for name, value in self.options:
            if name in without:
                continue
            if name in program.valued and not name.startswith("--"):
                words += [name, known(value)]
            elif value or name in program.valued:
                words.append(f"{name}{'=' * name.startswith('--')}{known(value)}")
            else:
                words.append(name)
        return words


def known(value: Value) -> str:
    if isinstance(value, Unknown):
        raise NotKnown(f"{value.source} is not known")
    return value


def may_be_option(value: Unknown) -> bool:
    names = value.among() if value.among and value.dashed else None
    return value.dashed and (names is None or any(name.startswith("-") for name in names))


def parse(program: Program, args: Sequence[Value], *, stop: bool = False) -> Parsed:
    """An option that the entry does not list is refused. With `stop`, options end at the first operand."""
    parsed, rest = Parsed(), list(reversed(args))

    def value_of(name: str) -> Value:
        if not rest or is_many(value := rest.pop()):
            raise NotKnown(f"the value of {name} is not known")
        if isinstance(value, Unordered):
            raise NotKnown(f"which of a glob's matches is the value of {name} is not known")
        return value

    while rest:
        word = rest.pop()
        if isinstance(word, Unknown) and not program.anything and may_be_option(word):
            raise NotKnown(f"{word.source} is not known, and could be any option")
        if word == "--":
            break
        if isinstance(word, Unknown) or word == "-" or not word.startswith("-"):
            parsed.operands.append(word)
            if stop:
                break
        elif program.anything or word in program.flags or (program.numbers and re.fullmatch(r"-\d+", word)):
            parsed.options.append((word, ""))
        elif word in program.valued:
            parsed.options.append((word, value_of(word)))
        elif word.startswith("--") or program.long_only:
            name, equals, value = word.partition("=")
            if not equals or not (name in program.valued or f"{name}=" in program.flags):
                raise NotKnown(f"the option {name} is not known")
            parsed.options.append((name, value))
        else:
            for at, letter in enumerate(word[1:], 2):
                if (name := f"-{letter}") in program.valued:
                    parsed.options.append((name, word[at:] or value_of(name)))
                    break
                if f"{name}=" in program.flags:
                    parsed.options.append((name, word[at:]))
                    break
                if name not in program.flags and not (program.numbers and letter.isdigit()):
                    raise NotKnown(f"the option {name} is not known")
                parsed.options.append((name, ""))
    parsed.operands += reversed(rest)
    for name, given in parsed.options:
        if name in program.chosen and not re.fullmatch(program.chosen[name], known(given)):
            raise NotKnown(f"what it does with {name} {given} is not known")
    return parsed
