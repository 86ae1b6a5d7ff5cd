"""Rows as the card shows them: short, and with no credentials."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from signoff.model.masking import MASK
from signoff.model.preview import Target
from signoff.model.short_text import clip
from signoff.readers.sql.database import Table
from signoff.readers.sql.words import is_secret

SAMPLES = 5
_COLUMNS = 12
_INNER_NAME = re.compile(r'"([\w -]{1,100})"\s*:')

Values = Mapping[str, Any]


def shown(column: str, value: Any) -> Any:
    if value is not None and is_secret(column):
        return MASK
    if value is None or isinstance(value, int) or (isinstance(value, float) and math.isfinite(value)):
        return value
    if isinstance(value, bytes | memoryview):
        return f"({len(value):,} bytes)"
    return MASK if any(map(is_secret, _INNER_NAME.findall(str(value)[:200]))) else clip(str(value), 200)


def sample(table: Table, number: int, row: Values, before: Values | None, after: Values | None) -> Target:
    """The row is named by its primary key, where that can be shown."""
    key = [shown(name, row.get(name)) for name in table.key]
    is_named = key and None not in key and MASK not in key and not any(isinstance(row[n], bytes) for n in table.key)
    id = ", ".join(map(str, key)) if is_named else f"(row {number})"
    return Target(clip(table.name, 100), id, before=_short(before), after=_short(after))


def _short(values: Values | None) -> Values | None:
    return values and {name: shown(name, value) for name, value in list(values.items())[:_COLUMNS]}


def distinct(targets: Iterable[Target]) -> Sequence[Target]:
    """A plan lists each target once."""
    return list({target.name: target for target in targets}.values())[:SAMPLES]
