"""The order in which people read a call's values: whom it reaches, then the rest, then its text."""

import re
from functools import lru_cache
from typing import Any

from signoff.model.amounts import words

_COPIES = ("to", "cc", "bcc")
_RECIPIENT = re.compile(
    r"^(to|cc|bcc)\b|\b(to|recipients?|receivers?|payees?|beneficiary|destination|attendees|invitees)\b"
    r"|\b(e ?mails?|address(es)?|phones?|mobile|iban|account|channel|url|host|domain)( (id|no|number|name))?$"
    r"|收件人|收款人|抄送|邮箱|账号"
)
_HEADING = re.compile(r"^(subject|title|主题|标题)$")
_TEXT = re.compile(r"\b(body|text|html|message|contents?)$|正文|内容")


@lru_cache(4096)
def is_recipient(name: str) -> bool:
    """`to`, `cc_list` and `payeeAccount` are."""
    return bool(_RECIPIENT.search(words(name))) and not _TEXT.search(words(name))


@lru_cache(4096)
def rank(name: str) -> int:
    """A key to sort names by. Names of one rank keep their order."""
    if (spelt := words(name)) in _COPIES:
        return _COPIES.index(spelt)
    return 3 if is_recipient(name) else 4 if _HEADING.match(spelt) else 6 if _TEXT.search(spelt) else 5


def in_reading_order(value: Any) -> Any:
    """A JSON value with its objects reordered, at any depth. An address under any name counts as a recipient."""
    if isinstance(value, list):
        return list(map(in_reading_order, value))
    if not isinstance(value, dict):
        return value
    names = sorted(value, key=lambda name: 3 if rank(name) == 5 and _is_address(value[name]) else rank(name))
    return {name: in_reading_order(value[name]) for name in names}


def _is_address(value: Any) -> bool:
    first = value[0] if isinstance(value, list) and value else value
    return isinstance(first, str) and "@" in first[1:-1] and " " not in first and "\n" not in first
