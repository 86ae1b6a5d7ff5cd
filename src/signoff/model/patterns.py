"""Patterns in the syntax of RE2, for CEL and for hosted tools' schemas. They must match in linear time.

Python's `re` does not. The Rust engine in pydantic does, and where its syntax differs, a pattern is respelt here.
"""

import re
from functools import lru_cache

from pydantic_core import SchemaError, SchemaValidator, ValidationError, core_schema

_ESCAPE = r"\\(?:[pPx]\{[^}]*\}|[pP].|x..|0[0-7]{0,2}|[1-7][0-7]{1,2}|.)"
_NAMED = r"\[:\^?[a-z]+:\]"
_MEMBER = rf"(?:{_ESCAPE}|[^\\\]])"
_PIECE = re.compile(
    rf"\\Q(?P<quoted>.*?)(?:\\E|\Z)|(?P<escape>{_ESCAPE})"
    rf"|\[(?P<negated>\^?+)(?P<members>\]?+(?:{_NAMED}|{_MEMBER})*+)\]|(?P<open>\[.*)"
    r"|(?P<brace>\{(?!(?:0|[1-9][0-9]*)(?:,(?:0|[1-9][0-9]*)?)?\}))",
    re.DOTALL,
)
_IN_CLASS = re.compile(
    rf"(?P<named>{_NAMED})|(?P<group>\\(?:[dDsSwW]|[pP](?:\{{[^}}]*\}}|.)))|(?P<low>{_ESCAPE}|.)(?:-(?P<high>{_ESCAPE}|.))?",
    re.DOTALL,
)
#: In RE2 these know only ASCII.
_GROUPS = {"d": "0-9", "s": r"\t\n\f\r\x20", "w": "0-9A-Za-z_"}
_OUTSIDE_CLASSES = {r"\b": r"(?-u:\b)", r"\B": r"(?-u:\B)", r"\A": r"\A", r"\z": r"\z", r"\C": "(?s:.)"}


def _literal(text: str) -> str:
    return "".join(rf"\x{{{ord(char):x}}}" for char in text)


def _atom(text: str) -> str:
    """One character or escape."""
    if len(text) == 1:
        return _literal(text)
    letter = text[1]
    if group := _GROUPS.get(letter.lower()):
        return f"[{'^' if letter.isupper() else ''}{group}]"
    if letter in "pP":
        return f"\\{letter.swapcase()}{{{text[4:]}" if text[2:4] == "{^" else text
    if letter in "afnrtvx":
        return text
    if re.fullmatch("0[0-7]*|[0-7]{2,}", text[1:]):
        return _literal(chr(int(text[1:], 8)))
    if letter.isascii() and not letter.isalnum():
        return _literal(letter)
    raise ValueError(f"the regular expression has the unknown escape {text}")


def _member(found: re.Match[str]) -> str:
    return found["named"] or "-".join(map(_atom, filter(None, found.group("group", "low", "high"))))


def _piece(found: re.Match[str]) -> str:
    if escape := found["escape"]:
        return _OUTSIDE_CLASSES.get(escape) or _atom(escape)
    if found["open"]:
        raise ValueError("the regular expression lacks a ]")
    if found["members"]:
        return f"[{found['negated']}{_IN_CLASS.sub(_member, found['members'])}]"
    return _literal(found["quoted"] or found["brace"] or "")


@lru_cache(maxsize=256)
def _compiled(pattern: str) -> SchemaValidator:
    try:
        return SchemaValidator(core_schema.str_schema(pattern=_PIECE.sub(_piece, pattern), regex_engine="rust-regex"))
    except SchemaError as error:
        why = str(error).splitlines()[-1].rpartition("rror: ")[2].strip(" .")
        raise ValueError(f"it is no regular expression ({why})") from None


def matches(text: str, pattern: str) -> bool:
    """Whether the pattern matches any part of the text."""
    try:
        _compiled(pattern).validate_python(text)
    except ValidationError as error:
        if error.errors()[0]["type"] != "string_pattern_mismatch":
            raise ValueError("the text is not Unicode") from None
        return False
    return True
