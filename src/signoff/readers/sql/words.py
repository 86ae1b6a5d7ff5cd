"""The lists in words.toml."""

from __future__ import annotations

import tomllib
from functools import cache
from importlib.resources import files
from typing import Any


@cache
def _lists() -> dict[str, Any]:
    return tomllib.loads(files("signoff.readers.sql").joinpath("words.toml").read_text("utf-8"))


@cache
def known(dialect: str, *lists: str) -> frozenset[str]:
    return frozenset(
        word for part in ("all", dialect) for name in lists for word in _lists()[part].get(name, "").split()
    )
