"""Find mail addresses, hosts, and account and phone numbers in text. Every pattern takes linear time."""

import html
import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from typing import Literal, NamedTuple
from urllib.parse import unquote

Kind = Literal["host", "number"]


class Found(NamedTuple):
    #: As it was written.
    text: str
    #: The same for every spelling of the value.
    key: str
    #: False for what may as well be an order's number or a file's name.
    sure: bool = True


# Chinese, Japanese and Korean text has no spaces around an address, so its letters are never part of one.
_WORD = "0-9A-Za-z\u00c0-\u00d6\u00d8-\u00f6\u00f8-\u1fff"
_LABEL = rf"[{_WORD}][{_WORD}_-]{{0,62}}+"
_DOMAIN = rf"{_LABEL}(?:\.{_LABEL}){{1,12}}+"
_URL = re.compile(
    rf"(?<=[A-Za-z\d])(?<!file)://(?:[^\s/\\?#\"'<>]{{0,300}}@)?({_LABEL}(?:\.{_LABEL}){{0,12}}+|\[[\da-fA-F:.]{{2,45}}\])"
)
_MAIL = re.compile(
    rf"(?<![{_WORD}_%+])([{_WORD}_](?:[{_WORD}_.%+-]|(?<=\b[OoDd])'){{0,63}}+)@({_DOMAIN})(:(?=[\w~]*/|~))?"
)
_BARE_HOST = re.compile(rf"(?<![{_WORD}_@.-])({_DOMAIN})(?![@(])(:\d{{1,5}})?(/)?")
_IP = re.compile(r"\d{1,3}(\.\d{1,3}){3}")
_THIS_MACHINE = re.compile(r"localhost|127\.[\d.]+|0\.0\.0\.0|\[::1?\]")
#: The endings by which a host is known without a scheme, beside those of two letters.
_ENDINGS = re.compile(
    "com|org|net|edu|gov|int|info|biz|app|dev|xyz|top|site|online|cloud|shop|store|tech|link|club|live|pro|vip|page"
    "|email|website|space|click|example|test|invalid|internal|local|onion"
)
_FILE_ENDINGS = re.compile("py|js|ts|md|rs|sh|go|rb|cs|so|gz|db|id|in|pl|ps|cc|kt|mo|po|tf|xz")

_IBAN = re.compile(
    r"(?<![A-Za-z\d_])[A-Za-z]{2}[ -]?\d\d(?:[A-Za-z\d]{11,30}+|[ -][A-Za-z\d]{4,30}+"
    r"(?:[ -](?=[A-Za-z]{0,3}\d)[A-Za-z\d]{1,26}+){0,8}+)(?![A-Za-z\d_])"
)
_TIME = re.compile(
    r"(?<![\w+-])(?:(?:19|20)\d\d([-/.])[01]?\d\1[0-3]?\d|[0-3]?\d([-/.])[0-3]?\d\2(?:19|20)\d\d)"
    r"(?:[T ]\d\d:\d\d[\d:.+Z-]{0,20})?(?![\d-])",
    re.ASCII,
)
_NUMBER = re.compile(
    r"(?<![\w+])(?<!\w-)(?<!\d[.,])(?:(?P<digits>\(?\+?\(?\d++(?:(?:\) ?-?| ?\(| - |[ .-])\d++){0,11})(?![\w]|-\w)"
    r"|(?P<code>(?=[A-Za-z_-]{0,40}+\d)[A-Za-z\d][\w-]{5,63}+(?!\w)))",
    re.ASCII,
)
_PREFIXED = re.compile(r"\b[A-Z]{2,5} \d{3,20}\b(?![ .,-]\d)", re.ASCII)
_DECIMAL = re.compile(r"\d+\.\d+|\d{1,3}(\.\d{1,3}){3}")
_PHONE = re.compile(r"\(?\+.{8,}|\(\d{2,4}\) ?\d{3,4}[ -]\d{4}|\d{3}([.-])\d{3}\1\d{4}")
_WALLET = re.compile(r"0x[\da-fA-F]{40}|bc1[a-z\d]{25,60}")
_HASH = re.compile(r"[\da-f]{32,}")
_ACCOUNTS = "account|acct|iban|payee|beneficiary|wallet|card|routing|phone|telephone|tel|mobile|cell|fax|msisdn"
_CUE = re.compile(
    rf"(?:(?<![a-z])(?:{_ACCOUNTS}|call|sms|whatsapp)(?:[ _-]?(?:number|no|nr|id))?(?: is| us| me)?(?: at| on)?"
    r"|[账帐卡]号|账户|电话|手机号?)[\s\"'\\:=#.是为]{0,6}\Z",
    re.IGNORECASE,
)
_NUMBER_NAME = re.compile(rf"({_ACCOUNTS}|sms|whatsapp|payment|recipient|receiver|destination|dest|to)s?")
_HOST_NAME = re.compile(r"(host|hostname|domain|server|site|website|url|uri|endpoint|webhook|link)s?")
_FILLER = re.compile(r"(id|number|num|no|nr|method|value|name|address|list)s?|e")
_COUNTRY = re.compile(r"[17]|2[07]|3[0-469]|4[013-9]|5[1-8]|6[0-6]|8[1246]|9[0-58]|\d{3}")
_ESCAPE = re.compile(r"\\[nrt]|\\(?=/)")
_ENTITY = re.compile(r"&(?:#\d{1,6}|#[xX][\da-fA-F]{1,5}|commat|period);")
_IN_BRACKETS = re.compile(r" ?[\[(](at|dot)[\])] ?")
_IN_WORDS = re.compile(rf" at (?:[\w-]{{1,63}}+ dot ){{1,4}}(?:{_ENDINGS.pattern})\b")
_PLAIN = {
    **dict.fromkeys(map(ord, "\u00ad\u200b\u200c\u200d\u200e\u200f\u2060\ufeff")),
    **dict.fromkeys(map(ord, "\u2010\u2011\u2012\u2013\u2212"), "-"),
}
_TWO_MORE_DIGITS = r"(?:[^\d\s]{0,20}+ ?\(?\d){2}"
_DIGITS = re.compile(rf"\d{_TWO_MORE_DIGITS}")
# It starts with a set of characters, so that a search skips quickly over all others.
_MAY_HOLD_ONE = re.compile(rf"[.．:\d](?:(?<=[.．])[^\s.]|(?<=:)//|(?<=\d){_TWO_MORE_DIGITS})")
_ASCII_MAY_HOLD_ONE = re.compile(_MAY_HOLD_ONE.pattern, re.ASCII)
_AMOUNT_OR_TIME = re.compile(r"\d+\.\d+|\d{4}-\d\d-\d\d(?:T[\d:.+Z-]+)?")
_PUNCTUATION = re.compile(r"[\W_]+")


@lru_cache(4096)
def kind_of(name: str, around: Kind | None) -> Kind | None:
    """What a field of this name holds. A name such as `id` or `number` leaves that to the field `around` it."""
    words = re.findall("[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())
    last = next((word for word in reversed(words) if not _FILLER.fullmatch(word)), None)
    if last is None:
        return around
    return "number" if _NUMBER_NAME.fullmatch(last) else "host" if _HOST_NAME.fullmatch(last) else None


def find(text: str, kind: Kind | None = None) -> Iterator[Found]:
    """`kind` is what the text's field holds, if its name says so."""
    if "&" in text:
        text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)
    if "dot" in text or "at]" in text or "at)" in text:  # A model reads an address that is spelt out.
        text = _IN_BRACKETS.sub(lambda word: "@" if word[1] == "at" else ".", text)
        text = _IN_WORDS.sub(lambda words: "@" + words[0].removeprefix(" at ").replace(" dot ", "."), text)
    if not (_ASCII_MAY_HOLD_ONE if text.isascii() else _MAY_HOLD_ONE).search(text) or _AMOUNT_OR_TIME.fullmatch(text):
        return
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).translate(_PLAIN)
    if "\\" in text:
        text = _ESCAPE.sub(lambda escape: "\n" * (len(escape[0]) - 1), text)
    found: list[Found | None] = []

    def take(value: Found | None) -> str:
        found.append(value)
        return "\n"  # No later pattern may find a part of it.

    if "://" in text:
        text = _URL.sub(lambda url: take(host(url[1])), text)
    if "%" in text:
        text = _URL.sub(lambda url: take(host(url[1])), unquote(text))
    if "@" in text:
        text = _MAIL.sub(lambda mail: take(_address(mail)), text)
    if "." in text:
        is_named = kind == "host" and " " not in text.strip()
        found += (_bare_host(name, is_named) for name in _BARE_HOST.finditer(text))
    if _DIGITS.search(text):
        text = _IBAN.sub(lambda m: take(iban) + m[0][len(iban.text) :] if (iban := _iban(m[0])) else m[0], text)
        found += _numbers(_TIME.sub("\n", text), kind == "number")
    yield from filter(None, found)


def host(name: str) -> Found | None:
    name = name.lower().rstrip(".-_")
    return None if _THIS_MACHINE.fullmatch(name) else Found(name, f"//{_ascii(name).removeprefix('www.')}")


def _ascii(domain: str) -> str:
    try:
        return domain if domain.isascii() else domain.encode("idna").decode()
    except UnicodeError:
        return domain


def _address(mail: re.Match[str]) -> Found | None:
    name, domain = mail[1], mail[2].rstrip("-_")
    if mail[3] or _IP.fullmatch(domain):  # As in git@example.com:team/project.
        return host(domain)
    if not domain.rpartition(".")[2][0].isalpha():  # As in left-pad@1.3.0.
        return None
    return Found(f"{name}@{domain}", f"{name.lower()}@{_ascii(domain.lower())}")


def _bare_host(match: re.Match[str], is_named: bool) -> Found | None:
    name = match[1].lower().rstrip("-_")
    ending, is_all = name.rpartition(".")[2], len(match[0]) == len(match.string)
    if name.startswith("www.") or (is_named and (ending.isalpha() or _IP.fullmatch(name))):
        return host(name)
    is_usual = bool(_ENDINGS.fullmatch(ending))
    is_country = len(ending) == 2 and ending.isalpha() and (match[3] or not _FILE_ENDINGS.fullmatch(ending))
    found = host(name) if is_usual or is_country or _IP.fullmatch(name) else None
    is_path = match.string[match.start() - 1 : match.start()] == "/"
    return found and found._replace(sure=is_usual and not is_path and bool(match[3] or is_all))


def _squeezed(text: str) -> str:
    return _PUNCTUATION.sub("", text).lower()


def _iban(text: str) -> Found | None:
    """The check digits tell where it ends, if more numbers follow. One with wrong check digits is still an account."""
    for end in (len(text), *(gap.start() for gap in reversed(list(re.finditer("[ -]", text))))):
        key = _squeezed(text[:end])
        if 15 <= len(key) <= 34 and int("".join(str(int(each, 36)) for each in key[4:] + key[:4])) % 97 == 1:
            return None if _HASH.fullmatch(key) else Found(text[:end], key)
    key = _squeezed(text)
    is_like_one = re.fullmatch(r"[a-z]{2}\d\d[a-z\d]{4}\d{7,24}", key) and (text[:2].isupper() or text[2].isdigit())
    return Found(text, key) if is_like_one else None


def _numbers(text: str, is_named: bool) -> Iterator[Found]:
    for match in _NUMBER.finditer(text):
        written = match[0].rstrip("-_")
        if len(written) < 6 or _DECIMAL.fullmatch(written) or _HASH.fullmatch(written):
            continue
        if written[0] == "(" and ")" not in written:
            written = written[1:]
        key = _squeezed(written.replace("(0)", ""))
        if len(key) < 6 or sum(map(str.isdigit, key)) < 3:
            continue
        by_form = _PHONE.fullmatch(written) if match["digits"] else _WALLET.fullmatch(written)
        yield Found(
            written, key, bool(is_named or by_form or _CUE.search(text[max(match.start() - 30, 0) : match.start()]))
        )
        if match["digits"] and " " in written and not (is_named or by_form):  # It may be several numbers in a row.
            yield from (Found(part, _squeezed(part), False) for part in written.split() if len(part) >= 7)
    for match in _PREFIXED.finditer(text):
        if len(match[0]) > 6:
            yield Found(match[0], _squeezed(match[0]), is_named and len(match[0]) == len(text))


def _national(found: Found) -> str | None:
    """A phone number without its country's code, if it was written with one."""
    if not found.key.isdigit() or not found.text.startswith(("+", "(+", "00")):
        return None
    digits = found.key.removeprefix("00")
    code = _COUNTRY.match(digits)
    return digits[code.end() :] if code and len(digits) >= 10 else None


def stored_as(found: Found) -> tuple[str, ...]:
    """The keys under which a value is remembered."""
    national = _national(found)
    return (found.key, found.key.removeprefix("00"), f"+{national}") if national else (found.key,)


def sought_as(found: Found) -> tuple[str, ...]:
    """The keys of the remembered values that are this one. A phone number may lack its country's code on one side."""
    if national := _national(found):
        return found.key, found.key.removeprefix("00"), national, f"0{national}"
    return (found.key, f"+{found.key.removeprefix('0')}") if found.key.isdigit() else (found.key,)
