"""Addresses that are not what they seem: letters of another script, hidden characters, or a twin of another domain.

The look-alikes are those of Unicode's UTS #39. An address that is written in one script, or with accents, is honest.
"""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from typing import Any

from signoff.model.phrase import Phrase, say
from signoff.model.short_text import clip
from signoff.views.cards.reading_order import is_recipient
from signoff.views.cards.text import hides

_SHOWN = 3
_LONGEST = 320
#: Chinese, Japanese, Korean and Thai run into an address with no space between, so they end a word as a space does.
_WORD = re.compile(
    r"[^\s<>()\[\]{}\"'`,;|!*=«»“”‘’„…—\u0e00-\u0e7f\u2e80-\u9fff\uac00-\ud7af\uf900-\ufaff"
    r"\uff01\uff08\uff09\uff0c\uff1a\uff1b\uff1f\uff61-\uff9f\U00020000-\U0003ffff]+"
)
_HOST = re.compile(r"(?:@|://|\bwww\.)([\w-]{1,63}(?:\.[\w-]{1,63}){1,8})")
_BEHIND = re.compile(r"https?://([\w-]{1,63}(?:\.[\w-]{1,63}){1,8})@([\w.-]{1,253})", re.IGNORECASE)
_BARE = re.compile(r"\.(?:com|net|org|edu|gov|info|biz|app|dev|shop|bank|example|test|(?!py|md|js|ts|sh|go)[a-z]{2})$")
#: Where these scripts are at home, a name in them is no imitation.
_HOME = {"CYRILLIC": "bg by kg kz mk mn rs ru su ua uz", "GREEK": "cy gr", "ARMENIAN": "am", "HEBREW": "il"}
_TWINS = (("rn", "m"), ("vv", "w"), ("0", "o"), ("1", "l"), ("i", "l"), ("5", "s"))


@lru_cache(4096)
def _script(char: str) -> str:
    # Its tables take time to load, and most cards hold only ASCII.
    from confusable_homoglyphs import categories

    return str(categories.alias(char))


@lru_cache(4096)
def _passes_for(char: str) -> str:
    """The ASCII character that it looks like, or else itself."""
    if char.isascii():
        return char
    from confusable_homoglyphs import confusables

    alike = [unicodedata.normalize("NFKC", char), *(each["c"] for each in confusables.confusables_data.get(char, ()))]
    return next((each for each in alike if len(each) == 1 and each.isascii()), char)


def _seems(text: str) -> str:
    return "".join(_passes_for(char) for char in text if not hides(char))


def _decoded(address: str) -> str:
    """With punycode as a browser or a mail program would show it."""

    def decode(found: re.Match[str]) -> str:
        with suppress(UnicodeError):
            return found[1].lower().encode().decode("punycode")
        return found[0]

    return re.sub(r"\bxn--([a-z0-9-]{1,59})", decode, address, flags=re.IGNORECASE | re.ASCII)


def _false_character(address: str) -> str | None:
    top = address.rpartition(".")[2].lower() if "." in address else ""
    domain_from = address.find("@") + 1 if top else len(address)
    for at, char in enumerate(address):
        # Persian and Indic spelling needs joiners.
        if hides(char) and (char not in "\u200c\u200d" or address[max(at - 1, 0)].isascii() or not at):
            return char
        if (seems := _passes_for(char)) != char and (seems.isalnum() or seems in ".@/-"):
            is_turkish = char == "ı" and (at < domain_from or top in ("tr", "az"))
            if _script(char) in ("LATIN", "COMMON") and not is_turkish and char not in "þÞ·ªº":
                return char
    parts: list[str] = re.findall(r"[^\W_]+", address)
    for part in parts:
        scripts = Counter(_script(char) for char in part if _script(char) not in ("COMMON", "INHERITED"))
        alike = [char for char in part if _passes_for(char) != char and _script(char) != "LATIN"]
        if alike and len(scripts) > 1:
            usual = scripts.most_common(1)[0][0]
            return next((char for char in (*alike, *part) if char.isalpha() and _script(char) != usual), alike[0])
        is_abroad = alike and top.isascii() and top and top not in _HOME.get(_script(alike[0]), "").split()
        is_ending = part.lower() == top and _BARE.search(f".{_seems(top)}") and _seems(address).isascii()
        if alike and _seems(part).isascii() and ((is_abroad and len(part) > 2) or is_ending):
            return alike[0]
    return None


def _address(word: str, *, named: bool) -> str | None:
    """The word without a URL's path, if it is an address. `named` says that its field holds a recipient."""
    scheme, slashes, rest = word[: 8 * _LONGEST].partition("://")
    address = re.split(r"[/?#]", rest if slashes else scheme.removeprefix("mailto:"))[0].rstrip(".:")[:_LONGEST]
    seems = _seems(_decoded(address)).lower()
    is_account = named and re.fullmatch(r"\w*[A-Za-z0-9]\w*", address)
    return address if is_account or slashes or "." in seems.partition("@")[2] or _BARE.search(seems) else None


def texts_in(value: Any) -> Iterator[tuple[str, bool]]:
    """Each text in a JSON value, keys too, and whether its field holds a recipient."""
    left = [(value, False)]
    while left:
        value, named = left.pop()
        if isinstance(value, str):
            yield value, named
        elif isinstance(value, dict):
            for key, part in reversed(value.items()):
                left += [(part, is_recipient(key)), (key, False)]
        elif isinstance(value, list):
            left += [(part, named) for part in reversed(value)]


def _imitations(texts: Iterable[tuple[str, bool]]) -> Iterator[tuple[str, Phrase]]:
    odd = (each for each in texts if not each[0].isascii() or "xn--" in each[0].lower())
    for word, named in dict.fromkeys((word, named) for text, named in odd for word in _WORD.findall(text)):
        if (word.isascii() and "xn--" not in word.lower()) or not (address := _address(word, named=named)):
            continue
        if not (shown := _decoded(address)).isascii() and (char := _false_character(shown)):
            code = f"U+{ord(char):04X}"
            name, spelt = f"{code} {unicodedata.name(char, '')}".strip(), shown.replace(char, f"⟨{code}⟩")
            why = say(
                "The address {address} only looks like {seems}: it holds {character}.",
                address=spelt if shown == address else f"{address} ({spelt})",
                seems=_seems(shown) if _seems(shown).isascii() else shown,
                character=name,
            )
            yield address.rpartition("@")[2].lower(), why


def _skeleton(domain: str) -> str:
    if not (domain := _decoded(domain)).isascii():
        parts = unicodedata.normalize("NFD", _seems(domain))
        domain = "".join(char for char in parts if not unicodedata.combining(char))
    for one, other in _TWINS:
        domain = domain.replace(one, other)
    return domain


def _twins(texts: Iterable[tuple[str, bool]]) -> Iterator[tuple[str, Phrase]]:
    """Domains such as `examp1e.com`, which only their likeness to another in the same call gives away."""
    written = Counter(_HOST.findall("\n".join(text for text, _ in texts)))
    alike = defaultdict[str, Counter[str]](Counter)
    for host, count in written.items():
        alike[_skeleton(host.lower())][_decoded(host.lower())] += count
        if "I" in host[1:] and host.replace("I", "l").islower() and not host.startswith("I"):
            seems = host.replace("I", "l")
            why = say("The address {address} only looks like {seems}: it holds {character}.", address=host,
                      seems=seems, character=say("a capital i"))  # fmt: skip
            yield host.lower(), why
    for usual, *others in ([host for host, _ in counts.most_common()] for counts in alike.values()):
        for host in others:
            yield host, say("The domains {one} and {other} look alike, but differ.", one=host, other=clip(usual))


def _misleading(texts: Iterable[tuple[str, bool]]) -> Iterator[tuple[str, Phrase]]:
    """In a link, what stands before an @ is a user's name, however much it looks like a host."""
    for seems, host in _BEHIND.findall("\n".join(text for text, _ in texts)):
        if _BARE.search(seems.lower()):
            yield host, say("A link starts with {seems}, but leads to {host}.", seems=seems, host=host)


def warnings(*values: Any) -> Iterator[Phrase]:
    """About the addresses anywhere in these JSON values."""
    texts = list(dict.fromkeys(texts_in(list(values))))
    imitations = [*_imitations(texts), *_misleading(texts)]
    known = {domain for domain, _ in imitations}
    found = [*imitations, *(each for each in dict(reversed(list(_twins(texts)))).items() if each[0] not in known)]
    distinct = list({str(why): why for _, why in found}.values())
    yield from distinct[:_SHOWN]
    if len(distinct) > _SHOWN:
        yield say("More addresses with look-alike letters: {count}.", count=len(distinct) - _SHOWN)
