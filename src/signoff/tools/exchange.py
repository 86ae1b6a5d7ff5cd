"""One HTTP request, sent once, and what its answer proves about a write."""

from __future__ import annotations

import json
import re
import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any

from signoff.model import bounds, canonical
from signoff.model.errors import SignoffError, invalid_tool
from signoff.model.masking import Scrubber
from signoff.model.outcomes import NoEffect, Stale

if TYPE_CHECKING:
    import ssl

    import httpx

ANSWER_BYTES = bounds.ARGUMENT_BYTES

_DONE = {200, 201, 203, 204, 205}
#: Only these are believed to be refusals. Left out on purpose: 406, which frameworks send after the
#: handler has run; 408 and 499, which proxies send while it runs; 409, which says that the same key is
#: in flight; and 424, which says that a step failed, perhaps not the first.
_REFUSED = {400, 401, 402, 403, 404, 405, 407, 410, 411, 413, 414, 415, 416, 417, 422, 423, 426, 428, 431, 451}
_REFUSED_FOR_NOW = {421, 425, 429}

_NO_RECEIPT = re.compile(
    r"\s*(<\?xml[^>]*>\s*)?(<(!--|!doctype html|(html|head|body|meta|script|title|h1|div|form|p)[\s>])|\{|\[\s*[{\"])",
    re.IGNORECASE,
)
_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_HEADER_VALUE = re.compile(r"[ -~]*")
#: Masking anything shorter would hide ordinary words and numbers.
_SHORTEST_CREDENTIAL = 4


@dataclass(frozen=True)
class Answer:
    status: int
    #: None if it is too large to read, or compressed though that was not asked for.
    body: bytes | None
    host: str
    retry_after: str | None
    scrub: Scrubber

    def json(self) -> Any:
        try:
            return canonical.parse(self.body or b"")
        except SignoffError:
            raise self.unexpected(f"JSON of at most {ANSWER_BYTES // 2**20} MiB was expected") from None

    def value(self) -> Any:
        """JSON if it is that, else text."""
        if self.body is None:
            return f"[An answer that was not read: it is compressed, or larger than {ANSWER_BYTES // 2**20} MiB.]"
        try:
            return canonical.parse(self.body)
        except SignoffError:
            return self.body.decode("utf-8-sig", "replace") or None

    def is_garbled(self, value: Any) -> bool:
        """Whether it is a page, as a proxy or a login gives, or JSON that breaks off. `value` is what it read as."""
        return self.body is not None and isinstance(value, str) and bool(_NO_RECEIPT.match(value))

    def describe(self, remark: str = "") -> str:
        """It is not cut short here: half of a secret argument would escape the engine's masking."""
        value = self.scrub(self.value())
        said = value if isinstance(value, str | None) else json.dumps(value, ensure_ascii=False, default=str)
        head = f"{self.host} answered {self.status}" + (f" ({remark})" if remark else "")
        return f"{head}: {said}" if said else f"{head}."

    def unexpected(self, remark: str = "") -> SignoffError:
        return SignoffError("unclear_answer", self.describe(remark))

    def require_done(self) -> None:
        """Raise what the engine must make of a call that is not known to be done."""
        if self.status in _DONE:
            return
        if self.status == 412:
            raise Stale(self.describe())
        if self.status in _REFUSED:
            raise NoEffect(self.describe())
        if self.status in _REFUSED_FOR_NOW:
            # The engine's pauses are under a second, so they cannot honour a longer wait.
            raise NoEffect(self.describe(), retry=self.retry_after in (None, "0"))
        raise self.unexpected("redirects are not followed" if 300 <= self.status < 400 else "")


def checked_headers(headers: Mapping[str, str]) -> dict[str, str]:
    """httpx would quote a bad value in its error. A key read from a file often ends in a line break."""
    found = {}
    for name, value in headers.items():
        if not (_HEADER_NAME.fullmatch(name) and isinstance(value, str) and _HEADER_VALUE.fullmatch(value.strip())):
            raise invalid_tool(f"The header {name!r:.40} must be one line of ASCII text.")
        found[name.lower()] = value.strip()
    return found


def scrubber(credentials: Iterable[str]) -> Scrubber:
    """A service may repeat only the key out of `Bearer KEY` or `session=KEY`."""
    parts = [part for whole in credentials for part in (whole, *re.split(r"[ ;,=]", whole))]
    return Scrubber({(): [part for part in parts if len(part) >= _SHORTEST_CREDENTIAL]})


@cache
def tls() -> ssl.SSLContext:
    """Loading the certificates takes longer than most requests."""
    import httpx

    return httpx.create_ssl_context()


def exchange(
    method: str, url: str, headers: Mapping[str, str], body: Any, *, host: str, timeout: float, scrub: Scrubber
) -> Answer:
    """Raises `NoEffect` if the request never left.

    The connection is a new one each time. A kept one that the server has closed fails only after the
    request is written, which cannot be told from a lost reply.
    """
    import httpx

    # Connecting gives up before the engine does, while it is certain that nothing was sent. Reading goes
    # on after the engine has given up, since a late receipt settles the outcome.
    limits = httpx.Timeout(2 * timeout, connect=min(timeout / 3, 10))
    end = time.monotonic() + 2 * timeout
    sent = {"accept": "application/json", **headers, "accept-encoding": "identity"}
    try:
        with (
            httpx.Client(verify=tls(), timeout=limits, follow_redirects=False) as client,
            client.stream(method, url, headers=sent, json=body) as response,
        ):
            return Answer(response.status_code, _read(response, end), host, response.headers.get("retry-after"), scrub)
    except httpx.InvalidURL:
        raise NoEffect(f"Nothing was sent to {host}: the address is not valid, or is too long.") from None
    except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError) as error:
        raise NoEffect(
            f"Nothing was sent to {host} ({type(error).__name__}: {scrub(str(error))}).", retry=True
        ) from None
    except (httpx.HTTPError, TimeoutError) as error:
        why = f"{host} gave no whole answer ({type(error).__name__}: {scrub(str(error))})."
        raise SignoffError("no_answer", why) from None


def _read(response: httpx.Response, end: float) -> bytes | None:
    if response.headers.get("content-encoding", "identity").lower() != "identity":
        return None  # A few compressed bytes can stand for any number.
    body = bytearray()
    for chunk in response.iter_raw():
        body += chunk
        if len(body) > ANSWER_BYTES:
            return None
        if time.monotonic() > end:
            raise TimeoutError("it was still arriving")
    return bytes(body)
