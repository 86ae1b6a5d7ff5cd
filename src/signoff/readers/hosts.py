"""Where a URL leads, and whether the policy names that place.

URL parsers disagree about backslashes, control characters, escapes in a host, numbers as addresses and non-ASCII
names. Only the form on which they all agree is read here.
"""

import ipaddress
import re
from collections.abc import Iterable
from dataclasses import dataclass
from urllib.parse import unquote

from signoff.model.errors import SignoffError

_PORTS = {"http": 80, "https": 443}
_LABEL = r"[a-z0-9_][a-z0-9_-]{0,62}"
_PLACE = rf"(?P<host>{_LABEL}(?:\.{_LABEL}){{0,30}}(?P<dot>\.)?|\[[0-9a-f:.]{{2,45}}\])(?::(?P<port>[0-9]{{1,5}}))?"
_URL = re.compile(
    rf"(?P<scheme>https?)://(?P<user>[\w.~%!$&'()*+,;=:-]*@)?{_PLACE}(?P<rest>[/?#][^\x00-\x1f\x7f]*)?",
    re.ASCII | re.IGNORECASE,
)
_ENTRY = re.compile(rf"(?:(?P<scheme>https?)://)?(?P<below>\*\.)?{_PLACE}/?", re.ASCII | re.IGNORECASE)
_OVERRIDE = re.compile(
    r"[?&;][\s+]*(?:[._]+method|[$\w.-]*(?:http[_-]?method|method[_-]?override)|method(?==(?:post|put|patch|delete)\b))\b",
    re.I,
)


@dataclass(frozen=True)
class Address:
    scheme: str
    #: In lower case, with no final dot.
    host: str
    port: int
    #: The path and the query.
    path: str
    has_login: bool

    @property
    def place(self) -> str:
        """The host, with the port if it is not the usual one."""
        return self.host if self.port == _PORTS[self.scheme] else f"{self.host}:{self.port}"


def address(url: object) -> Address | None:
    """None unless it is an http or https URL that every client sends to the same host."""
    found = _URL.fullmatch(url) if isinstance(url, str) else None
    if not found or not (host := _host(found["host"])):
        return None
    scheme = found["scheme"].lower()
    port = int(found["port"] or _PORTS[scheme])
    path = (found["rest"] or "").partition("#")[0] or "/"
    return Address(scheme, host, port, path, bool(found["user"])) if 0 < port < 65536 else None


def names_method(path: str) -> bool:
    """Whether its query names a method, which many servers then use in place of GET."""
    return bool(_OVERRIDE.search(unquote(path)))


def _host(text: str) -> str | None:
    host = text.lower().removesuffix(".")
    try:
        if host.startswith("["):
            return f"[{ipaddress.IPv6Address(host[1:-1])}]"
        # Some clients take a name such as 0x7f.1 for an address.
        if re.fullmatch(r"[0-9]+|0x[0-9a-f]*", host.rpartition(".")[2]):
            return str(ipaddress.IPv4Address(host))
    except ValueError:
        return None
    return host


class Hosts:
    """Entries such as `api.example.com`, `*.example.com`, `localhost:8000` or `https://example.com`.

    One with no port covers only the scheme's usual port.
    """

    def __init__(self, entries: Iterable[str] | str = ()) -> None:
        self._entries = [_entry(each) for each in ([entries] if isinstance(entries, str) else entries)]

    def names(self, to: Address) -> bool:
        return any(
            (to.host.endswith(f".{host}") if below else to.host == host)
            and to.port == (port or _PORTS[to.scheme])
            and scheme in ("", to.scheme)
            for scheme, below, host, port in self._entries
        )


def _entry(text: str) -> tuple[str, bool, str, int]:
    found = _ENTRY.fullmatch(text) if isinstance(text, str) else None
    if not found or not (host := _host(found["host"])):
        raise SignoffError(
            "invalid_tool",
            "Each of `hosts` is a host with no path or login, such as api.example.com, *.example.com or "
            "localhost:8000. Write a name that is not ASCII in its xn-- form.",
        )
    return (found["scheme"] or "").lower(), bool(found["below"]), host, int(found["port"] or 0)
