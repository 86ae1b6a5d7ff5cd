"""Expand a word as bash would: braces, `~`, variables, substitutions, splitting and globs."""

from __future__ import annotations

import glob
import os
import re
from collections.abc import Callable, Iterator, Sequence
from fnmatch import fnmatchcase
from itertools import islice
from pathlib import Path

import bracex

from signoff.readers.notes import Act, Notes
from signoff.readers.shell.syntax import Arithmetic, Part, Script, Substitution, Text, Unreadable, Variable, Word
from signoff.readers.shell.values import Listing, Output, State, Unknown, Value

MOST_WORDS = 10_000
_LONGEST_VALUE = 1 << 20
#: Variables that come from the environment and may be shown. Any other upper-case one may hold a credential.
_PUBLIC = re.compile(
    r"[^A-Z]*|HOME|PWD|OLDPWD|USER|LOGNAME|SHELL|PATH|\w+_(PATH|HOME|DIR|ROOT|VERSION)|PYTHONPATH|MANPATH|LANG|LC_\w+|TERM|TZ"
    r"|HOSTNAME|OSTYPE|TMPDIR|DISPLAY|EDITOR|VIRTUAL_ENV|NODE_ENV|CI|RANDOM|SECONDS|E?UID|PPID|LINENO|COLUMNS|LINES|SHLVL|FILE|DIR"
)
_SECRET_NAME = re.compile(r"key|token|secret|pass|credential|auth|proxy", re.IGNORECASE)


class Expander:
    def __init__(self, notes: Notes, run: Callable[[Script, State], Output], made: Sequence[Path]) -> None:
        """`made` are the files that the command line itself creates, which a glob may match too."""
        self._notes, self._run, self._made = notes, run, made

    def one(self, word: Word, state: State) -> Value:
        """For an assignment or a here-document, where nothing is split or matched."""
        pieces = [self._piece(part, state) for part in _with_home(word.parts, state)]
        if len(known := [piece.text for piece in pieces if isinstance(piece, Text)]) == len(pieces):
            return "".join(known) if sum(map(len, known)) < _LONGEST_VALUE else Unknown(word.source, single=True)
        return _unknown(word, pieces, single=True)

    def many(self, word: Word, state: State) -> list[Value]:
        values: list[Value] = []
        for parts in _braces(word):
            parts = _with_home(parts, state)
            pieces = [self._piece(part, state) for part in parts]
            known = [piece for piece in pieces if isinstance(piece, Text)]
            if len(known) < len(pieces):
                loose = any(_may_split(part, piece) for part, piece in zip(parts, pieces, strict=True))
                values.append(_unknown(word, pieces, single=not loose))
            else:
                values += (each for field in _fields(parts, known) for each in self._matches(word, field, state))
            if len(values) > MOST_WORDS or sum(len(piece.text) for piece in known) > _LONGEST_VALUE:
                return [Unknown(word.source)]
        return values

    def _piece(self, part: Part, state: State) -> Text | Unknown:
        if isinstance(part, Text):
            return part
        if isinstance(part, Arithmetic):
            # bash evaluates a variable's text as arithmetic, and a subscript in that text can run a command.
            for name in part.variables:
                if not re.fullmatch(r"-?\d+", str(state.variables.get(name))):
                    self._notes.unknown(f"$(({name}))", "the variable is evaluated, and is not known to be a number")
            return Unknown("$((…))", single=True)
        if isinstance(part, Substitution):
            output = self._run(part.script, state)
            if part.is_pipe:
                return Text("/dev/stdin", True)
            value = Unknown("$(…)", among=output.names) if output.text is None else output.text.rstrip("\n")
            return Text(value, part.quoted) if isinstance(value, str) else value
        value = self._variable(part.name, state)
        if not part.plain:
            return Unknown(f"${part.name}")
        return Text(value, part.quoted) if isinstance(value, str) else value

    def _variable(self, name: str, state: State) -> Value:
        if name in state.variables:
            return state.variables[name]
        if _SECRET_NAME.search(name) or not _PUBLIC.fullmatch(name):
            self._notes.acts.append(Act({"personal_data"}, f"Use the variable {name}, which may hold a credential"))
        known = {"HOME": str(Path.home()), "PWD": state.folder and str(state.folder)}.get(name)
        return known or Unknown(f"${name}", dashed=name not in ("PWD", "USER", "$", "?", "#", "RANDOM"))

    def _matches(self, word: Word, field: list[Text], state: State) -> list[Value]:
        literal = "".join(piece.text for piece in field)
        if not any(re.search(r"[*?\[]", piece.text) for piece in field if not piece.quoted):
            return [literal]
        pattern = "".join(glob.escape(piece.text) if piece.quoted else piece.text for piece in field)
        # Python's globs have no classes and no `[^`, and a quoted character inside brackets is escaped differently.
        is_odd = (
            re.search(r"\[[:^=.]|\[[^\]]*\[|\\|\*\*|(^|/)\.[*?\[]*\.?[*?\[]+.*/", pattern) or pattern.count("*") > 8
        )
        if is_odd or (state.folder is None and not literal.startswith("/")):
            return [Unknown(word.source)]
        folder = state.folder or Path("/")
        if len(found := list(islice(_glob(pattern, folder), MOST_WORDS + 1))) > MOST_WORDS:
            return [Unknown(word.source)]
        start = Path("/") if literal.startswith("/") else folder
        coming = (os.path.relpath(path, start) for path in self._made)
        if any(
            fnmatchcase(name, os.path.normpath(pattern).lstrip("/")) and not (start / name).exists() for name in coming
        ):
            return [Unknown(word.source)]
        return [*sorted(found)] or [literal]


def _glob(pattern: str, folder: Path) -> Iterator[str]:
    if sum(map(glob.has_magic, pattern.split("/"))) > 3:
        raise Unreadable(pattern, "it may match too many files")
    return glob.iglob(pattern, root_dir=folder)  # noqa: PTH207


def _may_split(part: Part, piece: Text | Unknown) -> bool:
    if isinstance(part, Text):
        return not part.quoted and glob.has_magic(part.text)
    return not isinstance(part, Arithmetic) and (not part.quoted or (isinstance(part, Variable) and part.name == "@"))


def _unknown(word: Word, pieces: list[Text | Unknown], *, single: bool) -> Unknown:
    first, *rest = (piece for piece in pieces if not isinstance(piece, Text) or piece.text)
    if isinstance(first, Unknown) and not rest and first.among:
        return Unknown(word.source, single, first.dashed or not single, first.among if single else split(first.among))
    dashed = first.dashed if isinstance(first, Unknown) else first.text[0] in "-*?["
    # A variable that the shell sets itself, such as `$USER`, is one word.
    may_split = not single and any(isinstance(piece, Unknown) and piece.dashed for piece in pieces)
    return Unknown(word.source, single, dashed or may_split)


def split(listing: Listing) -> Listing:
    """The words that the names come to where they are split at blanks. Quotes and globs in them are not followed."""

    def words() -> list[str] | None:
        names = listing()
        if names is None or any(re.search(r"""["'\\*?\[]""", name) for name in names):
            return None
        return [word for name in names for word in (name, *name.split())]

    return words


def _fields(parts: Sequence[Part], pieces: list[Text]) -> list[list[Text]]:
    fields: list[list[Text]] = [[]]
    for part, piece in zip(parts, pieces, strict=True):
        if isinstance(part, Text) or piece.quoted:
            fields[-1].append(piece)
            continue
        for index, text in enumerate(re.split(r"[ \t\n]+", piece.text)):
            fields += [[]] if index else []
            fields[-1] += [Text(text, False)] if text else []
    return [field for field in fields if field]


def _with_home(parts: Sequence[Part], state: State) -> Sequence[Part]:
    first = parts[0] if parts else None
    for part in parts:
        if isinstance(part, Text) and not part.quoted and re.match(r"[A-Za-z_]\w*=(.*:)?~", part.text):
            raise Unreadable(part.text)
    if not isinstance(first, Text) or first.quoted or not first.text.startswith("~"):
        return parts
    user, slash, rest = first.text.partition("/")
    if not re.fullmatch(r"~([a-z][\w.-]*)?", user) or (not slash and len(parts) > 1):
        raise Unreadable(first.text)
    return [Text(os.path.expanduser(user), True), Text(slash + rest, False), *parts[1:]]  # noqa: PTH111


def _braces(word: Word) -> list[Sequence[Part]]:
    """Each part that brace expansion leaves alone is held by a character that no bare word has."""
    bare = [
        part.text if isinstance(part, Text) and not part.quoted else f"'{at}'" for at, part in enumerate(word.parts)
    ]
    if not re.search(r"\{.*(,|\.\.).*\}", text := "".join(bare)):
        return [word.parts]
    if (
        len(text) > 500
        or re.search(r"\{\}|[A-Z]\.\.[a-z]|[a-z]\.\.[A-Z]|\d{7}", text)
        or any(isinstance(part, Variable) and not part.quoted for part in word.parts)
    ):
        raise Unreadable(word.source)
    try:
        expanded = bracex.expand(text, limit=MOST_WORDS)
    except bracex.ExpansionLimitException:
        raise Unreadable(word.source, "it expands to too many words") from None
    pieces = (enumerate(each.split("'")) for each in expanded)
    return [[word.parts[int(text)] if at % 2 else Text(text, False) for at, text in each if text] for each in pieces]
