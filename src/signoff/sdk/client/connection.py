"""One request to a server, sent again for as long as that is safe and may still help."""

from __future__ import annotations

import ipaddress
import json
import logging
import random
import re
import ssl
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any
from urllib.parse import quote, urlsplit

from signoff.model.bounds import checked_id
from signoff.model.errors import SignoffError
from signoff.runtime import tracing
from signoff.runtime.io import IO
from signoff.sdk.client.pools import Pools
from signoff.views import wire

if TYPE_CHECKING:
    import httpx

log = logging.getLogger("signoff")

_CONNECT = 10.0
#: A request may run a preview or a tool. If it takes longer than this, its answer counts as lost.
_SILENCE = 300.0
_FIRST_PAUSE, _LONGEST_PAUSE = 0.05, 2.0
#: The server cannot use its database, or a proxy cannot reach the server.
_AWAY = (502, 503, 504)


@dataclass(frozen=True)
class Request:
    method: str
    path: str
    #: The body, or for GET the query. What is None is left out of a query.
    data: Mapping[str, Any]
    #: Whether sending it twice has the effect, and gets the answer, of sending it once.
    repeatable: bool = True
    request_id: str | None = None
    #: How long the server is asked to hold its answer.
    wait: float = 0


@dataclass(frozen=True)
class _Miss:
    why: str
    #: Whether the server may have acted on the request.
    arrived: bool
    pause: float = 0
    code: str = "server_unreachable"


def path(template: str, id: str) -> str:
    """Fill in a template such as `/tasks/{task}/calls`. The id stays one segment, whatever it holds."""
    return re.sub(r"\{(\w+)\}", lambda kind: quote(checked_id(kind[1], id), safe="").replace(".", "%2E"), template)


def _address(url: str) -> str:
    """The refusal does not quote it: it may hold a password, or be the token in the wrong place."""
    with suppress(ValueError):
        parts = urlsplit(str(url).strip())
        plain = not (parts.query or parts.fragment or "@" in parts.netloc or " " in parts.netloc)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and plain:
            return parts.geturl().rstrip("/").removesuffix("/v1")
    raise SignoffError(
        "invalid_url", "The server's address is like https://signoff.example.com, with no password and no query."
    )


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


class Connection:
    def __init__(self, url: str, token: str, reconnect_for: float) -> None:
        self.url, self._reconnect_for = _address(url), reconnect_for
        token = token.removeprefix("\ufeff").strip() if isinstance(token, str) else ""
        if not (token and token.isascii() and token.isprintable()):
            raise SignoffError("invalid_token", "Give the token as the text that `signoff token create` printed.")
        self._headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
        secure, local = self.url.startswith("https:"), _is_loopback(urlsplit(self.url).hostname or "")
        if not secure and not local:
            log.warning("%s is not HTTPS, so the token crosses the network unencrypted.", self.url)
        self._pools = Pools(secure=secure, use_proxies=not local)

    def close(self) -> None:
        self._pools.close()

    async def send(self, io: IO, request: Request, *, at_least: float = 0) -> tuple[Any, Mapping[str, str]]:
        """The answer and its headers. While the server is away, go on for `at_least`, if that is longer than usual."""
        built, pause, arrived = self._build(request), _FIRST_PAUSE, False
        earliest, end = time.monotonic() + at_least, None
        while isinstance(outcome := await self._once(io, built), _Miss):
            arrived |= outcome.arrived
            if arrived and not request.repeatable:
                raise SignoffError(
                    "answer_lost",
                    f"No answer came from {self.url} ({outcome.why}). The request may have taken effect, "
                    "so look before you repeat it.",
                )
            if end is None:
                end = max(time.monotonic() + self._reconnect_for, earliest)
                log.info("No answer from %s (%s).", self.url, outcome.why)
            if (left := end - time.monotonic()) <= 0:
                effect = "It may have taken effect." if arrived and request.method != "GET" else "Nothing was changed."
                raise SignoffError(outcome.code, f"The request to {self.url} failed ({outcome.why}). {effect}")
            # At random, so that agents do not all come back to a restarted server at once.
            await io.sleep(min(outcome.pause + pause * random.uniform(0.5, 1), left))
            pause = min(pause * 2, _LONGEST_PAUSE)
        return self._read(outcome), outcome.headers

    def _build(self, request: Request) -> httpx.Request:
        import httpx

        reading = request.method == "GET"
        more = {"Idempotency-Key": request.request_id, "traceparent": tracing.current()[1]}
        try:
            return httpx.Request(
                request.method,
                f"{self.url}/v1{request.path}",
                params={name: value for name, value in request.data.items() if value is not None} if reading else None,
                content=None if reading else wire.encode(request.data),
                headers=self._headers | {name: value for name, value in more.items() if value},
                extensions={"timeout": httpx.Timeout(_SILENCE + request.wait, connect=_CONNECT).as_dict()},
            )
        except (TypeError, ValueError, httpx.InvalidURL) as error:
            raise SignoffError("invalid_request", f"The request cannot be written ({type(error).__name__}).") from None

    async def _once(self, io: IO, request: httpx.Request) -> httpx.Response | _Miss:
        import httpx

        try:
            response = await self._pools.send(io, request)
        except httpx.RequestError as error:
            if untrusted := _certificate_error(error):
                raise SignoffError(
                    "untrusted_server",
                    f"The certificate of {self.url} is not trusted ({untrusted.verify_message}). "
                    "If it is from your own authority, name that in SSL_CERT_FILE.",
                ) from None
            unsent = isinstance(error, httpx.ConnectError | httpx.ConnectTimeout | httpx.ProxyError)
            return _Miss(str(error) or type(error).__name__, arrived=not unsent)
        after = response.headers.get("Retry-After", "")
        pause = float(after) if after.isdecimal() else 0
        if response.status_code == 429:
            return _Miss("too many requests", False, pause, "rate_limited")
        if response.status_code in _AWAY:
            return _Miss(f"HTTP {response.status_code}", True, pause)
        return response

    def _read(self, response: httpx.Response) -> Any:
        if response.status_code == 204:
            return None
        with suppress(ValueError):
            if isinstance(data := json.loads(response.content), dict):
                if response.is_success:
                    return data
                if isinstance(data.get("code"), str) and isinstance(data.get("detail"), str):
                    raise SignoffError(data["code"], data["detail"])
        if response.status_code == 413:
            raise SignoffError("too_large", f"The request is larger than a proxy in front of {self.url} allows.")
        moved = " It redirects, and a token is never sent on." if response.is_redirect else ""
        raise SignoffError(
            "invalid_response",
            f"{self.url} did not answer as Signoff does (HTTP {response.status_code}).{moved} Check the address.",
        )


def _certificate_error(error: BaseException | None) -> ssl.SSLCertVerificationError | None:
    while error is not None and not isinstance(error, ssl.SSLCertVerificationError):
        error = error.__cause__ or error.__context__
    return error
