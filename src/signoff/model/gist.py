"""A call's arguments and its result, each in one line. For a tool with no preview, nothing else tells calls apart."""

import json
import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from signoff.model.masking import MASK
from signoff.model.short_text import storable

_LENGTH = 240
#: What one value may take up: one that says who or what is meant, and any other.
_NAMING_LENGTH, _OTHER_LENGTH = 120, 60
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+")
_RECIPIENT = frozenset({"to", "cc", "bcc", "recipient", "recipients", "payee", "receiver", "destination"})
_NAMING = frozenset(
    {"id", "ids", "account", "accounts", "iban", "address", "email", "phone", "channel", "user", "customer", "order"}
    | {"url", "host", "path", "file", "table", "name", "amount"}
)
_BLANK: tuple[object, ...] = (None, "", [], {}, MASK)
_ADDRESS = re.compile(r"\S+@\S+|\w+://\S+")


def _cut(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[:length]}…"


def _text(value: Any) -> str:
    """The start of it. A list is written without brackets, and a long one with its length."""
    if isinstance(value, list) and not any(isinstance(each, list) for each in value[:_LENGTH]):
        listed = ", ".join(map(_text, value[:_LENGTH]))
        return f"({len(value):,}) {listed}" if len(listed) > _OTHER_LENGTH else listed
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)
    return _one_line(text[: 4 * _LENGTH])


def _one_line(text: str) -> str:
    """With one space between words. Printable text has no other kind of blank."""
    return text.strip() if text.isprintable() and "  " not in text else " ".join(text.split())


@lru_cache(4096)
def _rank_of_name(name: str) -> int:
    words = {word.lower() for word in _WORD.findall(name)}
    return 0 if words & _RECIPIENT else 1 if words & _NAMING else 2


def _ranked(name: str, value: Any) -> tuple[int, bool, int, str, str]:
    text, rank = _text(value), _rank_of_name(name[:_LENGTH])
    if rank == 2 and _ADDRESS.fullmatch(text[:_NAMING_LENGTH]):
        rank = 1
    return rank, text in ("true", "false"), len(text), name, text


def of_arguments(args: Mapping[str, Any]) -> str | None:
    """Recipients come first, then what else names someone or something, then the shortest. Give it masked arguments."""
    ranked = sorted([_ranked(name, value) for name, value in args.items() if value not in _BLANK])
    parts = [
        _one_line(f"{name}: {_cut(text, _OTHER_LENGTH if rank == 2 and len(ranked) > 2 else _NAMING_LENGTH)}")
        for rank, _, _, name, text in ranked
    ]
    return storable(_cut(" · ".join(parts), _LENGTH)) or None


def of_result(stored: str | None) -> str | None:
    """`stored` is the JSON text of a result. A long one is not parsed."""
    if stored is None or stored == "null":
        return None
    return storable(_cut(_text(json.loads(stored) if len(stored) < 100 * _LENGTH else stored), _LENGTH)) or None
