"""One request to a page by a signed-in person: its router, its form, and the way back from the form."""

import json
from collections.abc import Callable, Mapping
from contextlib import suppress
from datetime import datetime
from typing import Annotated, Any, TypeVar

from fastapi import APIRouter, Depends, Request, Response
from fastapi.responses import RedirectResponse

from signoff.engine.operations import sent_forms
from signoff.engine.queries import Loaded, live, read_access, token_scope
from signoff.model import times
from signoff.model.errors import SignoffError
from signoff.model.phrase import Phrase, say
from signoff.sdk.task import Task
from signoff.server import once
from signoff.server.auth.visitors import SignedIn, Visitor, cookie_name, read_form
from signoff.server.pages import meanwhile, rendering
from signoff.server.site import Site, ThisSite

View = TypeVar("View", bound=Callable[..., object])

#: How many rows a list shows. It says how many more there are.
SHOWN = 100

#: Does something, and may return a page or the address of one. Otherwise the form's own page follows.
Step = Callable[[], Any]


async def _once(request: Request, site: ThisSite, _: SignedIn) -> None:
    # The script reports each request that it shows. That is no form, and a repeat of it changes nothing.
    if request.method == "POST" and request.scope["route"].name != "seen":
        await once.admit(request, site, request.cookies[cookie_name(site, "session")])


def _frame(request: Request, site: ThisSite, visitor: SignedIn) -> None:
    is_task, id = request.url.path.startswith("/tasks/"), request.path_params.get("id", "")
    id = request.query_params.get("id", id) if is_task else id
    request.state.subject = sent_forms.subject(site.core, visitor.tenant, id, is_task=is_task)
    # Read before the page's own data, so that whatever changes in between makes the page refresh.
    request.state.waiting = live.waiting_for(site.core, visitor.caller)
    # A page that refreshes itself must not use up the notice that is meant for the next one.
    if (sealed := request.cookies.get("signoff_notice")) and "x-refresh" not in request.headers:
        with suppress(SignoffError):
            path, notice = json.loads(site.keys.unseal(sealed, f"notice {visitor.session_id}"))
            if request.method == "GET" and path == request.scope["raw_path"].decode("latin-1"):
                request.state.notice = Phrase.from_json(notice)


class Pages(APIRouter):
    """Every route needs a signed-in person, and every POST its `csrf` field. A form acts only once."""

    def __init__(self) -> None:
        super().__init__(dependencies=[Depends(_once), Depends(_frame)])

    def page(self, path: str) -> Callable[[View], View]:
        return self.api_route(path, methods=["GET", "HEAD"])


class Visit:
    def __init__(self, request: Request, site: Site, visitor: Visitor, posted: dict[str, str]) -> None:
        self.request, self.site, self.visitor, self.posted = request, site, visitor, posted
        self.core, self.caller, self.by = site.core, visitor.caller, visitor.id
        #: The gate's operations, performed as the visitor.
        self.me = site.gate._as(visitor.caller)
        #: Why the form was refused.
        self.problem: SignoffError | None = None
        #: For the page after the form, where it would not show by itself what was done.
        self.notice: Phrase | None = None
        #: Where the form's page can be fetched again.
        self.address: str | None = None

    @property
    def now(self) -> datetime:
        return times.moment(self.site.now())

    def text(self, name: str) -> str:
        return self.posted.get(name, "").strip()

    def number(self, name: str) -> int:
        if not ((text := self.text(name)).isdecimal() and len(text) < 10):
            raise SignoffError("invalid_form", say("Choose one of the options, or give a whole number."))
        return int(text)

    def names(self, name: str) -> list[str]:
        """Typed with commas between them, or ticked in boxes named `name.1`, `name.2` and so on."""
        ticked = [value for field, value in self.posted.items() if field.startswith(f"{name}.")]
        return ticked + [each.strip() for each in self.text(name).replace("，", ",").split(",") if each.strip()]

    def action(self, id: str) -> Loaded:
        return read_access.action(self.core, self.caller, id)

    def task(self, id: str) -> Task:
        """Its steps are performed as the visitor."""
        return Task(self.me._backend, token_scope.task(self.core, self.caller, id))

    def render(self, name: str, **context: Any) -> Response:
        return rendering.render(self.request, name, **context)

    def redirect(self, address: str, notice: Phrase | None = None, *, holds: bool = False) -> Response:
        """The page at `address` shows `notice` once, unless it would claim what someone else did first.

        `holds` says that the notice is true even if this form changed nothing.
        """
        response = RedirectResponse(address, 303)
        if notice and not holds and (changes := meanwhile.changes(self.request)):
            notice = say("This changed nothing, because your page was out of date. {change}", change=changes[-1])
        if notice:
            once.leave_notice(self.site, response, self.visitor.session_id, notice)
        return response

    def page(self, name: str, **context: Any) -> Response:
        """One of the oversight pages, with the reason if its form was just refused."""
        context |= {"address": self.address} if self.address else {}
        return self.render(f"oversight/{name}.html", problem=self.problem, shown=SHOWN, **context)

    def take(self, steps: Mapping[str, Step], here: str, again: Callable[[], Response]) -> Response:
        """Take the step that the form names in its field `do`. If it is refused, show `again` with the reason."""
        self.address = here
        try:
            if (step := steps.get(self.text("do"))) is None:
                raise SignoffError("invalid_form", say("This form is incomplete. Nothing was changed."))
            then = step()
            if not isinstance(then, Response | str) and (form := once.form_of(self.request)) and not form.wrote:
                if meanwhile.changes(self.request) != []:
                    raise sent_forms.out_of_date()
                self.notice = say("It was so already. Nothing was changed.")
        except SignoffError as error:
            self.problem = error
            return again()
        if isinstance(then, Response):
            return then
        return self.redirect(then if isinstance(then, str) else here, self.notice)


async def _visit(request: Request, site: ThisSite, visitor: SignedIn) -> Visit:
    # Browsers send every line break as CRLF.
    posted = {name: str(value).replace("\r\n", "\n") for name, value in (await read_form(request)).items()}
    request.state.posted = posted
    return Visit(request, site, visitor, posted)


ThisVisit = Annotated[Visit, Depends(_visit)]
