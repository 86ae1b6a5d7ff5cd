"""What every request passes before any route sees it, and the headers that every response carries."""

from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import ClientDisconnect, Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from signoff.model import bounds
from signoff.model.errors import SignoffError
from signoff.server.problems import problem
from signoff.server.rates import Rate

#: Room for the largest arguments when every byte is escaped for a form.
BODY_BYTES = 3 * bounds.ARGUMENT_BYTES + 65536
#: For requests that carry no credentials at all.
ANONYMOUS_BODY_BYTES = 65536

_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; form-action 'self'; frame-ancestors 'none'; base-uri 'none'",
    "X-Frame-Options": "DENY",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Opener-Policy": "same-origin",
}


class Guards:
    """`rate` is requests a second for one token or session. One address may make ten times as many."""

    def __init__(self, app: ASGIApp, *, secure: bool, rate: float) -> None:
        self._app = app
        self._headers = _HEADERS | ({"Strict-Transport-Security": "max-age=31536000"} if secure else {})
        self._by_credential = Rate(rate, 10 * rate)
        self._by_address = Rate(10 * rate, 100 * rate)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return

        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(self._headers)
                headers.setdefault("Referrer-Policy", "same-origin")
                headers.setdefault("Cache-Control", "no-store")
            await send(message)

        headers = Headers(scope=scope)
        credential = headers.get("authorization") or headers.get("cookie")
        address = (scope.get("client") or ("",))[0]
        if wait := self._by_address.take(address) or self._by_credential.take(hash(credential or address)):
            refusal = problem(SignoffError("rate_limited", f"Too many requests. Wait {wait} s."))
            refusal.headers["Retry-After"] = str(wait)
            await refusal(scope, receive, send_guarded)
            return
        limit = BODY_BYTES if credential or scope["path"].startswith("/v1/") else ANONYMOUS_BODY_BYTES
        try:
            body = await _read(Request(scope, receive), limit)
        except ClientDisconnect:
            return
        if body is None:
            refusal = problem(SignoffError("too_large", f"The body is larger than the limit of {limit:,} bytes."))
            await refusal(scope, receive, send_guarded)
            return
        unread: list[Message] = [{"type": "http.request", "body": body}]

        async def replay() -> Message:
            return unread.pop() if unread else await receive()

        await self._app(scope, replay, send_guarded)


async def _read(request: Request, limit: int) -> bytes | None:
    """None if the body is larger than `limit`."""
    declared = request.headers.get("content-length", "0")
    if declared.isdecimal() and int(declared) > limit:
        return None
    body = bytearray()
    async for part in request.stream():
        body += part
        if len(body) > limit:
            return None
    return bytes(body)
