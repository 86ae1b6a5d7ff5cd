"""A form acts once, however often it is sent and whichever server gets it. A repeat gets the first answer.

Each page has a ticket of its own, which its forms carry in their `csrf` field. Two requests are the same form if they
have the same cookie, ticket, address and fields. The answer may hold a new secret, so it is stored encrypted, with a
key that is made from the cookie and the form. The server stores neither.
"""

import asyncio
import hmac
import json
import re
import secrets
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from fastapi import FastAPI, Request, Response
from fastapi.responses import RedirectResponse
from starlette.concurrency import run_in_threadpool
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from signoff.audit.keys import Keys
from signoff.engine.operations import sent_forms
from signoff.model import times
from signoff.model.errors import SignoffError
from signoff.model.phrase import Phrase, say
from signoff.model.records import FormRow
from signoff.server.auth.visitors import local, read_form
from signoff.server.site import Site

#: For this many seconds a repeat shows a secret again.
SHOWN_AGAIN = 900.0
#: A repeat that comes later than this is no double tap, and is told that it did nothing.
_DOUBLE_TAP = 10.0
#: How long a repeat waits for the first request to end.
_PATIENCE, _LOOK_EVERY = 20.0, 0.05
_SEEN = re.compile(r"\.([0-9a-f]{10})-([0-9]{1,15})")
#: In base.html. A repeat shows this banner.
_REPEATED = 'id="repeated"'


def ticket(lengths: Mapping[str, int]) -> str:
    """To append to the `csrf` value. `lengths` are those of the audit chains before the page was read."""
    return f".{secrets.token_hex(12)}" + "".join(f".{name}-{length}" for name, length in lengths.items())


def leave_notice(site: Site, response: Response, session_id: str, notice: Phrase) -> None:
    """The page to which `response` leads shows `notice` once. Keep it short, since it is sent in a cookie."""
    kept = json.dumps([urlsplit(response.headers["location"]).path, notice.to_json()])
    sealed = site.keys.seal(kept, f"notice {session_id}")
    response.set_cookie("signoff_notice", sealed, 60, secure=site.secure, httponly=True)


@dataclass
class _Sending:
    form: sent_forms.SentForm = field(default_factory=sent_forms.SentForm)
    #: The id and the key, once this request is known to be the first.
    claimed: tuple[str, Keys] | None = None


class _Repeat(Exception):
    def __init__(self, response: Response) -> None:
        self.response = response


def form_of(request: Request) -> sent_forms.SentForm | None:
    sending: _Sending | None = getattr(request.state, "sending", None)
    return sending.form if sending and sending.claimed else None


async def admit(request: Request, site: Site, cookie: str, *, may_act: bool = True) -> None:
    """Return if the form is new. Otherwise end the request with the first answer."""
    fields = (await read_form(request)).multi_items()
    sent = json.dumps([request.scope["path"], request.scope["query_string"].decode("latin-1"), fields], default=str)
    keys = Keys([hmac.digest(cookie.encode(errors="replace"), sent.encode(), "sha256")])
    id, give_up = site.keys.digest(keys.fingerprint), time.monotonic() + _PATIENCE
    while True:
        first = await run_in_threadpool(sent_forms.find, site.core, id)
        if first is None and not may_act:
            return
        if (first := first or await run_in_threadpool(sent_forms.claim, site.core, id)) is None:
            break
        if first.answer is not None or time.monotonic() > give_up:
            raise _Repeat(_answer_again(request, site, first, keys))
        await asyncio.sleep(_LOOK_EVERY)
    sending: _Sending = request.state.sending
    sending.claimed = id, keys
    if hasattr(request.state, "visitor"):
        sending.form.seen = {name: int(length) for name, length in _SEEN.findall(str(dict(fields).get("csrf")))}


def _answer_again(request: Request, site: Site, first: FormRow, keys: Keys) -> Response:
    age, at = site.now() - first.at, times.moment(first.at)
    if not first.answer:
        why = say("You sent this form at {time}, and no answer is known yet. Look whether it took effect.", time=at)
        raise SignoffError("form_unanswered", why)
    status, headers, body = json.loads(keys.unseal(first.answer, first.id))
    if age > SHOWN_AGAIN:
        response: Response = RedirectResponse(dict(headers).get("location") or local(request.url.path), 303)
    else:
        response = Response(body.replace(f"{_REPEATED} hidden", _REPEATED, age > _DOUBLE_TAP), status)
        response.raw_headers += [(name.encode("latin-1"), value.encode("latin-1")) for name, value in headers]
    if age > _DOUBLE_TAP and "location" in response.headers and (visitor := getattr(request.state, "visitor", None)):
        notice = say("You sent this form at {time}. It was not done again.", time=at)
        leave_notice(site, response, visitor.session_id, notice)
    return response


class _KeepAnswers:
    """Stores a form's answer before it is sent, since the browser may have dropped the request for a second one."""

    def __init__(self, app: ASGIApp, site: Site) -> None:
        self._app, self._site = app, site

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope.get("method") != "POST" or scope["path"].startswith(("/v1/", "/mcp", "/chat/")):
            await self._app(scope, receive, send)
            return
        sending = scope.setdefault("state", {})["sending"] = _Sending()
        messages: list[Message] = []

        async def hold(message: Message) -> None:
            messages.append(message)

        token = sent_forms.current.set(sending.form)
        try:
            await self._app(scope, receive, hold)
        finally:
            sent_forms.current.reset(token)
            if sending.claimed:
                await run_in_threadpool(self._keep, *sending.claimed, bool(sending.form.wrote), messages)
        for message in messages:
            await send(message)

    def _keep(self, id: str, keys: Keys, wrote: bool, messages: list[Message]) -> None:
        core, status = self._site.core, messages[0]["status"] if messages else 500
        # The first request's own answer still goes out. Repeats then hear that none is known.
        with suppress(SignoffError):
            if status >= 500:  # A commit may have gone through although it reported an error.
                sent_forms.answer(core, id, "")
            elif wrote:
                headers = [(name.decode("latin-1"), value.decode("latin-1")) for name, value in messages[0]["headers"]]
                body = b"".join(message.get("body", b"") for message in messages[1:]).decode()
                kept = [status, [each for each in headers if each[0] != "content-length"], body]
                sent_forms.answer(core, id, keys.seal(json.dumps(kept), id))
            else:
                sent_forms.release(core, id)


async def _repeat(_: Request, error: Exception) -> Response:
    assert isinstance(error, _Repeat)
    return error.response


def install(app: FastAPI) -> None:
    app.add_middleware(_KeepAnswers, site=app.state.site)
    app.add_exception_handler(_Repeat, _repeat)
