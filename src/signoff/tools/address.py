"""The address of an HTTP tool: fixed by the engineer, with gaps that arguments fill as data."""

import json
import re
from collections.abc import Collection, Mapping
from typing import Any
from urllib.parse import parse_qsl, quote, urlsplit

from signoff.model import canonical
from signoff.model.errors import did_you_mean, invalid_tool

_GAP = re.compile(r"\{([^{}]*)\}")
#: A step of a path this long may be a credential, as in a webhook's address.
_KEY_LENGTH = 20


class Address:
    def __init__(self, option: str, template: str, names: Collection[str]) -> None:
        """An error never quotes the template, which may hold a credential."""
        try:
            self._parts = parts = urlsplit(template)
            usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and not parts.fragment
        except ValueError:
            usable = False
        if not usable or "{" in parts.netloc:
            why = "must be an http:// or https:// address, with arguments only in its path and its query"
            raise invalid_tool(f"`{option}` {why}.")
        if "@" in parts.netloc:
            raise invalid_tool(f"`{option}` holds a user name. Put credentials in `headers`.")
        self.gaps = set(_GAP.findall(template))
        for gap in self.gaps.difference(names):
            raise invalid_tool(f"{{{gap}}} in `{option}` names no argument.{did_you_mean(gap, names)}")
        self.host = parts.netloc
        #: Without the query, where a key that is changed from time to time may be.
        self.base = f"{parts.scheme}://{parts.netloc}{parts.path}"

    @property
    def credentials(self) -> list[str]:
        """The fixed parts that an error must not repeat."""
        steps = [step for step in self._parts.path.split("/") if len(step) >= _KEY_LENGTH]
        return steps + [value for _, value in parse_qsl(self._parts.query)]

    def fill(self, values: Mapping[str, Any], *, rest_as_query: bool = False) -> str:
        path = _GAP.sub(lambda gap: _step(gap[1], values.get(gap[1])), self._parts.path)
        query = [_GAP.sub(lambda gap: _escaped(gap[1], values.get(gap[1])), self._parts.query)]
        if rest_as_query:
            fixed = dict(parse_qsl(self._parts.query, keep_blank_values=True))
            for name, value in values.items():
                if name in self.gaps or value is None:
                    continue
                if name in fixed:
                    raise canonical.invalid(f"{name}: The tool's address sets this, so it cannot be given.")
                for item in value if isinstance(value, list) else [value]:
                    query.append(f"{quote(name, safe='')}={quote(_text(item), safe='')}")
        return self._parts._replace(path=path, query="&".join(filter(None, query))).geturl()


def _text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value)


def _escaped(name: str, value: Any) -> str:
    if value is None or isinstance(value, dict | list):
        raise canonical.invalid(f"{name}: This goes into an address, so it must be given, as a text or a number.")
    return quote(_text(value), safe="")


def _step(name: str, value: Any) -> str:
    # Escaping does not make these safe: servers and proxies decode a path before they tidy it.
    if isinstance(value, str) and any(part in ("", ".", "..") for part in re.split(r"[/\\;]", value)):
        raise canonical.invalid(f"{name}: This goes into a path, so no part of it may be empty, '.' or '..'.")
    return _escaped(name, value)
