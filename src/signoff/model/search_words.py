"""The words of a text, and what a typed search must find among them.

Text is folded, so it holds no capital from A to Z. Names and numbers are spelled in those capitals, as tags. One
search for a piece of text then serves all three, and nothing that a person types can match a tag by accident.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache

from signoff.model.names import fold

#: One condition. It holds if any of these pieces is inside a word.
Term = tuple[str, ...]

_LETTERS = str.maketrans("0123456789abcdef", "ABCDEFGHIJKLMNOP")
_TAGS = {"by": "S", "agent": "T", "tool": "U", "actor": "V", "state": "W", "tier": "X"}
#: From this many digits on, a number may be part of an id, and is also looked for inside longer ones.
_ID_DIGITS = 7

_GROUPED = r"[0-9]{1,3}(?:,[0-9]{2}){0,6}(?:[,'’][0-9]{3})+(?![0-9])"
_POINT = re.compile(rf"(?P<whole>{_GROUPED}|[0-9]+)(?:\.(?P<part>[0-9]+))?")
_COMMA = re.compile(
    r"(?<![0-9.,])(?P<whole>[0-9]{1,3}(?:\.[0-9]{3})+|[0-9]+)(?:,(?P<part>[0-9]{1,2}))?(?![0-9]|[.,][0-9])"
)
_SIGN = r"[$€£¥₹₩₽#]|[元块圆円]|us\$|usd|eur|cny|rmb|gbp|jpy"
_AMOUNT = re.compile(rf"[-−]?(?:{_SIGN})?[-−]?(?P<number>[0-9](?:[0-9,.'’]*[0-9])?)(?:{_SIGN})?")
_SPACED = re.compile(r"[0-9]{1,3}( [0-9]{3})+([.,][0-9]{1,2})?")
#: The digits in a hash or a UUID are no numbers.
_RANDOM = re.compile(
    r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|(?<![0-9a-f])(?=[0-9]*[a-f]+[0-9]+[a-f])[0-9a-f]{16,}"
)
_HAS_DIGIT = re.compile("[0-9]").search


def folded(text: str) -> str:
    """As names are folded. What no database can store becomes a space or a question mark."""
    return fold(text.encode(errors="replace").decode()).replace("\0", " ").replace("i\u0307", "i")


@lru_cache(4096)
def tag(kind: str, name: str) -> str:
    return f"{_TAGS[kind]}{folded(name).encode().hex().translate(_LETTERS)}Z"


def _number(found: re.Match[str]) -> str:
    whole = "".join(filter(str.isdigit, found["whole"])).lstrip("0")
    return f"Q{whole}R{(found['part'] or '').rstrip('0')}Z".translate(_LETTERS)


def _numbers(word: str) -> Iterator[str]:
    word = _RANDOM.sub(" ", word)
    for found in _POINT.finditer(word):
        yield _number(found)
        if not found["part"] and found["whole"].find(",") == 3:  # 101,102 may be a list.
            yield from map(_number, filter(None, map(_POINT.match, found["whole"].split(","))))
    if "," in word:
        yield from map(_number, _COMMA.finditer(word))


def words(texts: Iterable[str]) -> set[str]:
    """What stands between spaces, and a tag for each number in it."""
    found = set(folded(" ".join(texts)).split())
    return found.union(*map(_numbers, filter(_HAS_DIGIT, found)))


def _term(word: str) -> Term:
    number = amount["number"] if (amount := _AMOUNT.fullmatch(word)) else ""
    readings = [found for form in (_POINT, _COMMA) if (found := form.fullmatch(number))]
    if not readings or re.match("0[0-9]", number):
        return (word,)
    # With no decimals typed, any will do.
    tags = {_number(found) if found["part"] else _number(found).removesuffix("Z") for found in readings}
    return (*sorted(tags), *([number] if number.isdigit() and len(number) >= _ID_DIGITS else []))


def terms(search: str) -> list[Term]:
    """Every word must be found. No character has a special meaning."""
    text = folded(search)
    return [_term(word) for word in dict.fromkeys([text.replace(" ", "")] if _SPACED.fullmatch(text) else text.split())]


def holds(found: Iterable[str], wanted: Sequence[Term]) -> bool:
    text = " ".join(found)
    return all(any(piece in text for piece in term) for term in wanted)
