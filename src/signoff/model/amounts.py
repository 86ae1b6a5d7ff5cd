"""Which arguments, by their names, hold an amount or a currency."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

_AMOUNT = re.compile(
    r"\b(amounts?|amt|prices?|fees?|costs?|cents|budget|salary|money|wages?|dollars|euros|yuan|usd|eur|cny|gbp|jpy|btc)\b"
    r"|\b(total|subtotal|sum|balance|payout|bonus)$|金额|价格|费用"
)
_NOT_AN_AMOUNT = re.compile(r"^(include|with|show|is|has)\b|\b(ids?|type|name|code|center|centre|currency|unit)$")
_CURRENCY = re.compile(r"\b(currency|ccy)( code)?$|币种|货币")


def words(name: str) -> str:
    """`unitPrice` and `unit_price` as `unit price`."""
    return re.sub(r"[\W_]+|(?<=[a-z])(?=[A-Z])", " ", name).lower().strip()


@lru_cache(4096)
def is_amount(name: str) -> bool:
    """`amount_cents` and `unitPrice` are. `price_id` and `total_pages` are not."""
    return bool(_AMOUNT.search(spelt := words(name)) and not _NOT_AN_AMOUNT.search(spelt))


def is_currency(name: str) -> bool:
    return bool(_CURRENCY.search(words(name)))


def named(value: Any) -> Iterator[tuple[str, Any]]:
    """Each key in a JSON value, at any depth, with its value."""
    if isinstance(value, dict):
        yield from value.items()
        value = list(value.values())
    for part in value if isinstance(value, list) else ():
        yield from named(part)
