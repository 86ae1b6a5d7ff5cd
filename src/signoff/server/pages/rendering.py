"""Render a page, in its reader's language and time zone."""

import hashlib
from collections.abc import Sequence
from contextvars import ContextVar
from datetime import datetime, timedelta
from itertools import pairwise
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

import jinja2
from fastapi import Request
from fastapi.responses import HTMLResponse

from signoff.model import times
from signoff.model.errors import SignoffError
from signoff.model.links import task_url
from signoff.model.names import same
from signoff.model.phrase import Phrase
from signoff.model.short_text import clip
from signoff.server import once
from signoff.server.pages import meanwhile, refill
from signoff.views.cards.outcome import STATES, stands, tone
from signoff.views.cards.reader import LANGUAGES, Reader
from signoff.views.cards.sheet import Line
from signoff.views.cards.text import visible
from signoff.views.cards.text_diff import split_at_change

_HERE = Path(__file__).parent
STATIC = {path.name: path.read_bytes() for path in (_HERE / "static").iterdir()}
_STAMP = hashlib.sha256(b"".join(STATIC[name] for name in sorted(STATIC))).hexdigest()[:10]
_STATUS = {"not_found": 404, "too_large": 400, "store_unavailable": 503, "rate_limited": 429}
_STATUS |= dict.fromkeys(["wrong_password", "weak_password"], 400)
_STATUS |= dict.fromkeys(["csrf", "forbidden", "not_eligible", "grant_not_permitted"], 403)

# Imported macros see no template context, so the request reaches them this way.
_request: ContextVar[Request] = ContextVar("request")


def reader_of(request: Request) -> Reader:
    cookies, now = request.cookies, times.moment(request.app.state.site.now())
    wishes = cookies.get("signoff_language"), request.headers.get("accept-language")
    return Reader.choose(*wishes, zone=cookies.get("signoff_zone"), now=now)


def _reader() -> Reader:
    reader: Reader = _request.get().state.reader
    return reader


def _shown(value: Any) -> Any:
    """What `{{ value }}` prints, before it is escaped."""
    return _reader().say(value) if isinstance(value, Phrase | datetime | timedelta) else value


def _translated(template: str, /, **values: Any) -> str:
    return _reader().say(Phrase(template, values))


def _problem(problem: object) -> str:
    """A refusal may quote what a caller sent."""
    return visible(clip(_reader().say(problem), 1500))


def _marked(lines: Sequence[Line]) -> list[tuple[Line, tuple[str, str, str]]]:
    """Each line in three parts. Where one line replaces another, the middle part is what differs."""
    texts = [(_reader().say(line.text), "", "") for line in lines]
    for index, (old, new) in enumerate(pairwise(lines)):
        if (old.kind, new.kind) == ("removed", "added"):
            parts = split_at_change(texts[index][0], texts[index + 1][0])
            if parts[0][0] or parts[0][2]:
                texts[index : index + 2] = parts
    return list(zip(lines, texts, strict=True))


def _here(**changes: object) -> str:
    """This page's address, with some of its query replaced. None removes a name."""
    request = _request.get()
    query = {name: value for name, value in {**request.query_params, **changes}.items() if value not in (None, "")}
    return f"{request.scope['raw_path'].decode('latin-1')}?{urlencode(query)}".removesuffix("?")


def _csrf() -> str:
    state = _request.get().state
    return f"{state.visitor.csrf}{state.ticket}"


def _ticket(request: Request) -> str:
    """A page that answers a form is read after what that form wrote."""
    lengths = about.lengths if (about := getattr(request.state, "subject", None)) else {}
    wrote = form.wrote if (form := once.form_of(request)) else {}
    return once.ticket({name: wrote.get(name, length) for name, length in lengths.items()})


_templates = jinja2.Environment(
    loader=jinja2.FileSystemLoader(_HERE / "templates"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    finalize=_shown,
    auto_reload=False,
)
_templates.globals.update(_=_translated, here=_here, csrf_token=_csrf, reader=_reader, task_url=task_url)
_templates.globals.update(stamp=_STAMP, languages=LANGUAGES, same_name=same, states=STATES, stands=stands, tone=tone)
_templates.filters.update(
    as_option=lambda name: (name, visible(name)),
    role=lambda names: visible(_reader().roles(names)),
    say=lambda value: _reader().say(value),
    duration=lambda value: _reader().duration(value),
    visible=lambda value: visible(str(value)),
    moment=times.moment,
    problem=_problem,
    text_fields=refill.text_fields,
    marked=_marked,
)
for _name, _file in {"ui": "macros.html", "parts": "inbox/parts.html", "op": "oversight/parts.html"}.items():
    _templates.globals[_name] = _templates.get_template(_file).module


def status_of(error: SignoffError) -> int:
    return _STATUS.get(error.code, 400 if error.code.startswith("invalid_") else 409)


def render(request: Request, name: str, *, status: int | None = None, **context: Any) -> HTMLResponse:
    """`problem`, a phrase or a refusal, is an alert above the page. `watch` adds to what keeps it fresh."""
    if status is None:
        status = status_of(context["problem"]) if isinstance(context.get("problem"), SignoffError) else 200
    request.state.reader, request.state.ticket = reader_of(request), _ticket(request)
    known = {name: getattr(request.state, name, None) for name in ("visitor", "waiting", "notice")}
    usual: dict[str, Any] = {"problem": None, "watch": {}, "request": request, "meanwhile": (), "unsaved": ()}
    token = _request.set(request)
    try:
        # Where the page can be fetched again. One that answers a form has no such address unless it is given one.
        usual["address"] = "" if request.method == "POST" else _here()
        response = HTMLResponse(_html(request, name, status, known | usual | context), status)
    finally:
        _request.reset(token)
    if known["notice"]:
        response.delete_cookie("signoff_notice")
    return response


def _html(request: Request, name: str, status: int, context: dict[str, Any]) -> str:
    """The answer to a refused form says what has changed since its page was read, and keeps what was typed."""
    template, form = _templates.get_template(name), once.form_of(request)
    if status < 400 or (posted := getattr(request.state, "posted", None)) is None:
        return template.render(context)
    if name != "error.html":  # The visitor may see this page, and so what happened on it.
        context["meanwhile"] = meanwhile.changes(request) or ()
    address, stale = request.scope["raw_path"].decode("latin-1"), bool(form and form.newer)
    filled = refill.refill(template.render(context), address, posted, stale=stale)
    return filled or template.render(context | {"unsaved": refill.texts(posted)})
