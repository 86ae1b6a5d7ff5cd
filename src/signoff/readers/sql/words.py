"""The lists in words.toml, and the names of columns that hold credentials."""

import re
import tomllib
from functools import cache
from importlib.resources import files

from signoff.model import credentials

_LISTS = tomllib.loads(files("signoff.readers.sql").joinpath("words.toml").read_text("utf-8"))
_STORED_SECRET = re.compile(r"pass_?(word|wd|hash)|(^|_)(pw|pwd|salt|secret)($|_)|(token|key)_(hash|digest)", re.I)


@cache
def known(dialect: str, *lists: str) -> frozenset[str]:
    return frozenset(word for part in ("all", dialect) for name in lists for word in _LISTS[part].get(name, "").split())


def is_secret(column: str) -> bool:
    return bool(credentials.kind_of(column) or _STORED_SECRET.search(column))
