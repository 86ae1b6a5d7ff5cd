"""Cut SQL into tokens by the database's own rules.

sqlglot's tokenizer is lenient, and differs from each database on some comments, strings and spaces. So sqlglot never
sees the given text: it parses a copy with no comments, and a stand-in for each string. Text that the database itself
reads in two ways, depending on its settings, is refused.
"""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import count
from typing import Any

from signoff.readers.sql.words import known

LENGTH = 500_000
TOKENS = 30_000
NESTING = 20


class Unreadable(Exception):
    """Its text says why, as in "it holds an executable comment"."""


@dataclass(frozen=True, slots=True)
class Token:
    #: word, quoted, string, number, operator, mark, variable, parameter, or `value` for a bound parameter.
    kind: str
    text: str
    #: What a word or a quoted name refers to.
    name: str = ""
    #: The number of brackets around it.
    depth: int = 0
    spaced: bool = True

    @property
    def key(self) -> str:
        """What to compare with a keyword or a mark."""
        return self.name if self.kind == "word" else self.text if self.kind in ("mark", "operator") else ""


Tokens = Sequence[Token]

_LETTER = r"A-Za-z_\x80-\U0010ffff"
_WORD = rf"[{_LETTER}][{_LETTER}0-9$]*+"
_SINGLE, _DOUBLE, _BACK = (rf"{mark}(?:[^{mark}]++|{mark}{mark})*+{mark}" for mark in "'\"`")
_FORMAT = r"%(?:\(\w+\))?s(?![\w$])"
_NAMED = r"(?<![\w:\[\])]):[A-Za-z_]\w*+"
_SIGN = rf"(?:(?!--|/\*|{_FORMAT})[-+*/<>=~!@#%^&|?])"
_RULES = {
    "sqlite": {
        "comment": r"--[^\n]*+",
        "string": rf"[xX]?{_SINGLE}",
        "quoted": rf"{_DOUBLE}|{_BACK}|\[[^\]]*+\]",
        "parameter": r"\?[0-9]{0,5}|[:@$]\w++",
        "operator": r"->>|->|<<|>>|<>|[<>=!]=|\|\||[-+*/%<>=&|~]",
    },
    "postgres": {
        "comment": r"--[^\n]*+",
        "escaped": r"[eE]'(?:[^'\\]++|\\.|'')*+'|(?P<tag>\$(?:[A-Za-z_]\w*+)?\$).*?(?P=tag)",
        "string": rf"[xXbBnN]?{_SINGLE}",
        "quoted": _DOUBLE,
        "parameter": rf"\$[0-9]{{1,5}}|{_FORMAT}|{_NAMED}",
        # An operator ends in + or - only if it holds one of the rarer signs.
        "operator": rf"::|(?={_SIGN}{{0,63}}?(?!{_FORMAT})[~!@#%^&|?]){_SIGN}++|{_SIGN}{{1,63}}(?<![-+])|[-+]",
    },
    "mysql": {
        "comment": r"(?:#|--(?=[\x00-\x20\x7f]|\Z))[^\n]*+",
        "string": rf"[xXbBnN]?{_SINGLE}|{_DOUBLE}",
        "quoted": _BACK,
        "parameter": rf"\?|{_FORMAT}|{_NAMED}",
        "variable": r"@@?[\w.]++",
        "operator": r"<=>|->>|->|<<|>>|<>|[<>!:]=|\|\||&&|%%|[-+*/%<>=&|~^!]",
    },
}
_ASCII_LOWER = {code: code + 32 for code in range(ord("A"), ord("Z") + 1)}


@cache
def _pattern(dialect: str) -> re.Pattern[str]:
    rules = {
        "space": r"[ \t\r\n\f]++",
        "block": r"/\*.*?(?:\*/|\Z)",
        "unicode": r"[uU]&['\"]",
        **_RULES[dialect],
        "number": rf"(?>0x[0-9a-fA-F]+|(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)(?![{_LETTER}$.])",
        "word": _WORD,
        "mark": r"[(),;.\[\]:]" if dialect == "postgres" else r"[(),;.]",
        "other": ".",
    }
    return re.compile("|".join(f"(?P<{kind}>{rule})" for kind, rule in rules.items()), re.ASCII | re.DOTALL)


def statements(text: str, dialect: str, values: Any = None) -> list[Tokens]:
    """The tokens of each statement. `values` are the bound parameters, which take the place of their marks."""
    if len(text) > LENGTH:
        raise Unreadable(f"it is longer than {LENGTH:,} characters")
    if re.search("[\x00\ud800-\udfff]", text):
        raise Unreadable("it holds a character that is not text")
    found: list[list[Token]] = [[]]
    for number, token in enumerate(_tokens(text.removeprefix("\ufeff"), dialect, values)):
        if number >= TOKENS:
            raise Unreadable(f"it has more than {TOKENS:,} words and signs")
        if token.key == ";" and not _has_body(found[-1]):
            found.append([])
        else:
            found[-1].append(token)
    return [each for each in found if each]


def _has_body(tokens: Tokens) -> bool:
    """Whether this creates a trigger or routine whose BEGIN has not yet met its END."""
    return (
        bool(tokens)
        and tokens[0].key == "create"
        and tokens[-1].key != "end"
        and not {"trigger", "procedure", "function"}.isdisjoint(token.key for token in tokens[:5])
        and any(token.key == "begin" for token in tokens[:200])
    )


def _tokens(text: str, dialect: str, values: Any) -> Iterator[Token]:
    depth, spaced, positions = 0, True, count()
    # A driver that takes %s reads %% as one sign.
    formatted = dialect != "sqlite" and bool(values) and bool(re.search(_FORMAT, text))
    for match in _pattern(dialect).finditer(text):
        kind, part, name = str(match.lastgroup), match[0], ""
        _check(kind, part, dialect, values)
        if kind in ("space", "comment", "block"):
            spaced = True
            continue
        part = part.replace("%%", "%") if formatted else part
        if kind == "word":
            name = part.translate(_ASCII_LOWER)
        elif kind == "quoted" or part[0] == '"':  # With ANSI_QUOTES, MySQL takes a "string" for a name.
            name = part[1:-1].replace(part[-1] * 2, part[-1])
            name = name if dialect == "postgres" else name.translate(_ASCII_LOWER)
        elif kind == "parameter" and (bound := _bound(part, values, positions, dialect)):
            kind, part, spaced = "value", bound, True
        elif kind == "operator" and part not in known(dialect, "operators"):
            raise Unreadable(f"the operator {part[:20]} is not known to only read")
        if dialect == "postgres" and len(name.encode()) > 63:
            raise Unreadable("it holds a name that PostgreSQL would cut short")
        depth -= kind == "mark" and part in ")]"
        yield Token("string" if kind == "escaped" else kind, part, name, depth, spaced)
        depth += kind == "mark" and part in "(["
        spaced = kind == "value"
        if depth > NESTING:
            raise Unreadable(f"it is nested more than {NESTING} deep")
        if depth < 0 or (depth and part == ";"):
            break
    if depth:
        raise Unreadable("its brackets do not match")


def _check(kind: str, part: str, dialect: str, values: Any) -> None:
    if kind in ("other", "unicode"):
        raise Unreadable(f"it cannot be read from {part!r} on")
    if kind == "block" and dialect == "mysql" and re.match(r"/\*(M?!|\+)", part, re.IGNORECASE):
        raise Unreadable("it holds a comment that MySQL runs")
    if kind == "block" and ("/*" in part[2:] or not part[2:].endswith("*/")):
        raise Unreadable("it holds a comment that is nested or not closed")
    if kind == "comment" and "\r" in part.rstrip("\r"):
        raise Unreadable("it holds a comment whose end is unclear")
    if kind == "string" and dialect != "sqlite" and f"\\{part[-1]}" in part:
        raise Unreadable("a backslash stands before a quote, so the string's end depends on the server's settings")
    if values and dialect != "sqlite" and kind in ("string", "escaped", "quoted", "comment", "block"):
        # Some drivers paste a value in wherever its mark stands, and its quotes would then end the string.
        names = values if isinstance(values, Mapping) else ()
        mark = r"%[sbt(]" if dialect == "postgres" else r"%[^%'\"`]"
        if re.search(mark, part.replace("%%", "")) or any(n in names for n in re.findall(r":(\w+)", part)):
            raise Unreadable("a parameter's mark stands inside a string or comment")


def _bound(mark: str, values: Any, positions: Iterator[int], dialect: str) -> str | None:
    name = mark[2:-2] if mark.startswith("%(") else "" if mark == "%s" else mark[1:]
    if isinstance(values, Mapping):
        return literal(values[name], dialect) if name in values else None
    if isinstance(values, list | tuple) and (not name or (name.isdigit() and len(name) < 6)):
        index = int(name) - 1 if name else next(positions)
        return literal(values[index], dialect) if 0 <= index < len(values) else None
    return None


def literal(value: Any, dialect: str) -> str | None:
    """The value as SQL, or None if it is not certain what the driver makes of it."""
    if value is None or isinstance(value, bool):
        return {None: "NULL", True: "TRUE", False: "FALSE"}[value]
    if (isinstance(value, int) and abs(value) < 2**63) or (isinstance(value, float) and math.isfinite(value)):
        return f"({value!r})" if value < 0 else repr(value)
    if isinstance(value, str) and not re.search("[\x00\ud800-\udfff]", value):
        text = value.replace("'", "''")
        if dialect == "sqlite" or "\\" not in text:
            return f"'{text}'"
        return (
            "E'" + text.replace("\\", "\\\\") + "'" if dialect == "postgres" else f"_utf8mb4 x'{value.encode().hex()}'"
        )
    if isinstance(value, Mapping) and dialect == "mysql":
        raise Unreadable("a parameter is an object, whose keys some drivers paste in as SQL")
    if isinstance(value, list) and value and dialect == "postgres" and not any(isinstance(v, list) for v in value):
        items = [literal(item, dialect) for item in value]
        return f"(ARRAY[{', '.join(map(str, items))}])" if all(items) else None
    return None


def sql(tokens: Tokens) -> str:
    """The text as it was written, less its comments. sqlglot's own rendering may mean something else."""
    return "".join(f" {token.text}" if token.spaced else token.text for token in tokens).strip()


def quoted(name: str, dialect: str) -> str:
    mark = '"' if dialect == "postgres" else "`"  # SQLite takes a "name" that it cannot find for a string.
    return mark + name.replace(mark, mark * 2) + mark


def split(tokens: Tokens, at: str = ",") -> list[Tokens]:
    """The items of a list."""
    items: list[list[Token]] = [[]]
    for token in tokens:
        if token.key == at and token.depth == tokens[0].depth:
            items.append([])
        else:
            items[-1].append(token)
    return list(items)


def inside(tokens: Tokens, opening: int) -> Tokens:
    """What the bracket at this index holds."""
    depth = tokens[opening].depth
    return tokens[opening + 1 : next(at for at in range(opening + 1, len(tokens)) if tokens[at].depth == depth)]


def is_bracketed(tokens: Tokens) -> bool:
    """Whether one pair of brackets holds all the rest."""
    return bool(tokens) and tokens[0].key == "(" and len(inside(tokens, 0)) == len(tokens) - 2


def is_dotted_name(tokens: Tokens) -> bool:
    return bool(tokens) and all(each.name for each in tokens[::2]) and all(each.key == "." for each in tokens[1::2])


def clauses(tokens: Tokens, *keywords: str) -> dict[str, Tokens]:
    """What follows each of these keywords, which come in this order, outside brackets. "" holds what comes first."""
    found: dict[str, list[Token]] = {"": []}
    current, left, before = "", list(keywords), ""
    for token in tokens:
        if token.key in left and token.depth == tokens[0].depth and before not in (".", "distinct"):
            current, left = token.key, left[left.index(token.key) + 1 :]
            found[current] = []
        else:
            found[current].append(token)
        before = token.key
    return dict(found)
