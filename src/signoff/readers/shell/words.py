"""Expand a word as the shell would: braces, `~`, variables, substitutions, splitting and globs."""

import glob
import os
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path
from typing import TypeGuard

import bracex

from signoff.readers import budget
from signoff.readers.notes import Notes
from signoff.readers.shell import globs, variables
from signoff.readers.shell.disk import Disk
from signoff.readers.shell.script import Arithmetic, Part, Substitution, Text, Unreadable, Variable, Word
from signoff.readers.shell.values import NUMBER, NotKnown, Output, State, Unknown, Value, is_number, split

MOST_WORDS = 10_000
_LONGEST_VALUE = 1 << 20
_LONGEST_BRACES = 500
#: The forms that bash and zsh expand alike, innermost first.
_BRACES = re.compile(r"\{[^{}]*,[^{}]*\}|\{[0-9]{1,6}\.\.[0-9]{1,6}\}|\{[a-z]\.\.[a-z]\}|\{[A-Z]\.\.[A-Z]\}")
_PIPE = Unknown("<(…)", single=True, dashed=False, among=lambda: ["/dev/stdin"])


@dataclass
class Dialect:
    #: A POSIX shell has no braces, `$'...'` or `&>`.
    is_posix: bool = False
    #: Whether the line has used one of them.
    differs: bool = False


class Expander:
    def __init__(self, notes: Notes, disk: Disk, run: Callable[[Substitution, State], Output]) -> None:
        self._notes, self._disk, self._run = notes, disk, run
        self.dialect = Dialect()

    def one(self, word: Word, state: State) -> Value:
        """For an assignment or a here-document, where nothing is split or matched."""
        if any(_is_bare(part) and ":~" in part.text for part in word.parts):
            raise Unreadable(word.source)
        pieces = [self._piece(part, state) for part in _with_home(word.parts, state)]
        if len(known := [piece.text for piece in pieces if isinstance(piece, Text)]) == len(pieces):
            return "".join(known) if sum(map(len, known)) < _LONGEST_VALUE else Unknown(word.source, single=True)
        return _unknown(word, pieces, single=True)

    def many(self, word: Word, state: State) -> list[Value]:
        values: list[Value] = []
        for parts in self._braces(word):
            values += self._fields(word, _with_home(parts, state), state)
            if len(values) > MOST_WORDS:
                return [Unknown(word.source)]
        return values

    def _fields(self, word: Word, parts: Sequence[Part], state: State) -> list[Value]:
        pieces = [self._piece(part, state) for part in parts]
        known = [piece for piece in pieces if isinstance(piece, Text)]
        if len(known) < len(pieces):
            return [_unknown(word, pieces, single=not any(map(_may_split, parts, pieces)))]
        if len(whole := "".join(piece.text for piece in known)) > _LONGEST_VALUE:
            return [Unknown(word.source)]
        values = [each for field in _split(parts, known) for each in self._matches(word, field, state)]
        if not any(map(_zsh_keeps_whole, parts, known)):
            return values
        names = [whole, *(each for each in values if isinstance(each, str))]
        is_listed = len(names) > len(values) and not any(map(is_glob, parts))
        return [Unknown(word.source, among=(lambda: names) if is_listed else None)]

    def _piece(self, part: Part, state: State) -> Text | Unknown:
        value: Value
        if isinstance(part, Text):
            budget.spend(1 + len(part.text) // 200)
            self.dialect.differs |= part.in_posix is not None
            return Text(part.in_posix, True) if self.dialect.is_posix and part.in_posix is not None else part
        if isinstance(part, Arithmetic):
            # bash evaluates a variable's text as arithmetic, and a subscript in that text can run a command.
            for name in part.variables:
                if name != "RANDOM" and not is_number(state.variables.get(name)):
                    self._notes.unknown(f"$(({name}))", "the variable is evaluated, and is not known to be a number")
            return NUMBER
        if isinstance(part, Substitution):
            output = self._run(part, state)
            if part.is_pipe:
                return _PIPE
            # Where a glob matches nothing, zsh prints nothing, and bash prints the glob.
            is_exact = output.text is not None and not glob.has_magic(output.text)
            value = str(output.text).rstrip("\n") if is_exact else Unknown("$(…)", among=output.names)
        else:
            value = _operate(part, self._variable(part.name, state))
        budget.spend(1 + (len(value) // 50 if isinstance(value, str) else 0))
        return Text(value, part.quoted) if isinstance(value, str) else value

    def _variable(self, name: str, state: State) -> Value:
        if name in state.variables:
            return state.variables[name]
        if variables.may_be_secret(name):
            self._notes.reveals(f"Use the variable {name}, which may hold a credential")
        if name in ("$", "?", "#", "RANDOM"):
            return replace(NUMBER, dashed=False)
        budget.spend(5)
        known = Path.home() if name == "HOME" else state.folder if name == "PWD" else None
        return str(known) if known else Unknown(f"${name}", dashed=name not in ("PWD", "USER"))

    def _matches(self, word: Word, field: list[Text], state: State) -> Sequence[Value]:
        literal = "".join(piece.text for piece in field)
        if not any(map(is_glob, field)) or literal == "[":
            return [literal]
        pattern = "".join(glob.escape(piece.text) if piece.quoted else piece.text for piece in field)
        # A quoted `!`, `-` or `]` between brackets is an ordinary character.
        if any(piece.quoted for piece in field) and any(_is_bare(piece) and "[" in piece.text for piece in field):
            return [Unknown(word.source)]
        try:
            return globs.matches(pattern, state.folder, self._disk) or [literal]
        except NotKnown:
            at_most = partial(globs.at_most, pattern, state.folder)
            return [Unknown(word.source, dashed=literal[0] in "-*?[", at_most=at_most)]

    def _braces(self, word: Word) -> list[Sequence[Part]]:
        """Each part that brace expansion leaves alone is held by a character that no bare word has."""
        text = "".join(part.text if _is_bare(part) else f"'{at}'" for at, part in enumerate(word.parts))
        inside = text.partition("{")[2].rpartition("}")[0]
        if self.dialect.is_posix or not ("," in inside or ".." in inside):
            return [word.parts]
        self.dialect.differs = True
        has_bare_variable = any(isinstance(part, Variable) and not part.quoted for part in word.parts)
        if len(text) > _LONGEST_BRACES or not _has_plain_braces(text) or has_bare_variable:
            raise Unreadable(word.source)
        try:
            expanded = bracex.expand(text, limit=MOST_WORDS)
        except bracex.ExpansionLimitException:
            raise Unreadable(word.source, "it expands to too many words") from None
        budget.spend(3 * len(expanded))
        pieces = (enumerate(each.split("'")) for each in expanded)
        return [[word.parts[int(s)] if at % 2 else Text(s, False) for at, s in each if s] for each in pieces]


def _has_plain_braces(text: str) -> bool:
    """bash drops a word that comes out empty, and zsh keeps it."""
    may_be_empty = text.startswith("{") and text.endswith("}") and re.search(r"[{,][,}]", text)
    while (shorter := _BRACES.sub("/", text)) != text:
        text = shorter
    return not may_be_empty and not re.search("[{}]", text)


def _is_bare(part: Part) -> TypeGuard[Text]:
    return isinstance(part, Text) and not part.quoted


def is_glob(part: Part) -> bool:
    return _is_bare(part) and glob.has_magic(part.text)


def _zsh_keeps_whole(part: Part, piece: Text) -> bool:
    """zsh neither splits a variable's value nor takes it for a glob."""
    return isinstance(part, Variable) and not part.quoted and bool(re.search(r"[ \t\n*?\[]", piece.text))


def _operate(variable: Variable, value: Value) -> Value:
    """`${name:-other}`, and `${name%.txt}` with its relatives, are worked out for a known value."""
    if not variable.operation:
        return value
    if variable.operation == "length":
        return NUMBER
    if isinstance(value, str) and value and variable.operation.startswith(("-", ":-", "?", ":?")):
        return value
    found = re.fullmatch(r"(%%?|##?)([\w.*/-]{1,40})", variable.operation, re.ASCII)
    if not found or not isinstance(value, str) or len(value) > 1024:
        return Unknown(f"${variable.name}")
    operator, pattern = found.groups()
    budget.spend(len(value))
    cuts = range(len(value) + 1) if operator in ("#", "%%") else range(len(value), -1, -1)
    halves = ((value[:at], value[at:]) if operator[0] == "#" else (value[at:], value[:at]) for at in cuts)
    return next((kept for removed, kept in halves if fnmatchcase(removed, pattern)), value)


def _may_split(part: Part, piece: Text | Unknown) -> bool:
    if isinstance(part, Text | Arithmetic):
        return is_glob(part)
    if piece is _PIPE or (isinstance(piece, Unknown) and piece.is_number):
        return False
    if isinstance(piece, Text):
        return not part.quoted and bool(re.search(r"[ \t\n*?\[]", piece.text))
    return not part.quoted or (isinstance(part, Variable) and part.name == "@")


def _unknown(word: Word, pieces: list[Text | Unknown], *, single: bool) -> Unknown:
    first, *rest = (piece for piece in pieces if not isinstance(piece, Text) or piece.text)
    if isinstance(first, Unknown) and not rest:
        if single:
            return replace(first, source=word.source, single=True)
        if first.among:
            return Unknown(word.source, among=split(first.among))
    # A value that is not known may be empty, and then the word starts with what follows it.
    leading = [first, *rest[:1]] if isinstance(first, Unknown) else [first]
    dashed = any(piece.text[0] in "-*?[" if isinstance(piece, Text) else piece.dashed for piece in leading)
    has_more_words = not single and not all(map(_stays_one_word, (first, *rest)))
    return Unknown(word.source, single, dashed or has_more_words)


def _stays_one_word(piece: Text | Unknown) -> bool:
    if isinstance(piece, Text):
        return piece.quoted or not re.search(r"\s", piece.text)
    return piece.is_number or (piece.source == "$USER" and not piece.dashed and not piece.single)


def _split(parts: Sequence[Part], pieces: list[Text]) -> list[list[Text]]:
    fields: list[list[Text]] = [[]]
    for part, piece in zip(parts, pieces, strict=True):
        if isinstance(part, Text) or piece.quoted:
            fields[-1].append(piece)
            continue
        for index, text in enumerate(re.split(r"[ \t\n]+", piece.text)):
            fields += [[]] if index else []
            fields[-1] += [Text(text, False)] if text else []
    budget.spend(len(fields))
    return [field for field in fields if field]


def _with_home(parts: Sequence[Part], state: State) -> Sequence[Part]:
    if any(_is_bare(part) and re.match(r"\w+=(.*:)?~", part.text) for part in parts):
        raise Unreadable("=~")
    first = parts[0] if parts else None
    if not isinstance(first, Text) or first.quoted:
        return parts
    # To zsh, `=ls` is the path of the program `ls`.
    if first.text.startswith("=") and (first.text.strip("=") or len(parts) > 1) and not first.text.startswith("=="):
        raise Unreadable(first.text)
    if not first.text.startswith("~"):
        return parts
    user, slash, rest = first.text.partition("/")
    is_plain = re.fullmatch(r"~([a-z][\w.-]*)?", user) and (slash or len(parts) == 1)
    # To zsh, `~name` is also the value of a variable.
    if not is_plain or user[1:] in state.variables or (home := os.path.expanduser(user)) == user:  # noqa: PTH111
        raise Unreadable(first.text)
    return [Text(home, True), Text(slash + rest, False), *parts[1:]]
