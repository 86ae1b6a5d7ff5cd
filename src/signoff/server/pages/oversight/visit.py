"""One request to one of these pages. Each form is sent to its own page, and names its step in the field `do`."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Any

from fastapi import Depends, Request, Response

from signoff.engine.queries import Core
from signoff.model import times
from signoff.model.errors import SignoffError
from signoff.model.links import task_url
from signoff.model.phrase import Phrase, say
from signoff.operations import Operations
from signoff.sdk.gate import Gate
from signoff.server.auth.visitors import SignedIn, Visitor
from signoff.server.pages import rendering
from signoff.server.pages.inbox.routing import Posted, redirect
from signoff.server.site import Site, ThisSite
from signoff.views.caller import Caller
from signoff.views.cards.outcome import STATES

#: How many rows a list shows. It says how many more there are.
SHOWN = 100

#: Does something, and may return a page or the address of one. Otherwise the form's own page follows.
Step = Callable[[], Any]


@dataclass
class Visit:
    request: Request
    site: Site
    visitor: Visitor
    posted: dict[str, str]
    #: Why the form was refused.
    problem: SignoffError | None = None
    #: For the page after the form, where it would not show by itself what was done.
    notice: Phrase | None = None
    #: Where the form's page can be fetched again.
    address: str | None = None

    @property
    def gate(self) -> Gate:
        return self.site.gate

    @property
    def me(self) -> Operations:
        """The gate's operations, performed as the visitor."""
        return self.gate._as(self.caller)

    @property
    def core(self) -> Core:
        return self.site.core

    @property
    def by(self) -> str:
        return self.visitor.id

    @property
    def tenant(self) -> str:
        return self.visitor.tenant

    @property
    def caller(self) -> Caller:
        return self.visitor.caller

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

    def page(self, name: str, **context: Any) -> Response:
        """After a refusal, `refused` names its step, and `typed` gives back what was typed into that form."""
        refused = self.text("do") if self.problem else None
        context |= {"address": self.address} if self.address else {}
        return rendering.render(
            self.request,
            f"oversight/{name}.html",
            problem=self.problem,
            refused=refused,
            typed=lambda step, field, usual="": self.text(field) if step == refused else usual,
            task_url=task_url,
            states=STATES,
            shown=SHOWN,
            **context,
        )

    def take(self, steps: Mapping[str, Step], here: str, again: Callable[[], Response]) -> Response:
        """Take the step that the form names. If it is refused, show `again` with the reason."""
        self.address = here
        try:
            if (step := steps.get(self.text("do"))) is None:
                raise SignoffError("invalid_form", say("This form is incomplete. Nothing was changed."))
            then = step()
        except SignoffError as error:
            self.problem = error
            return again()
        if isinstance(then, Response):
            return then
        return redirect(self.request, then if isinstance(then, str) else here, self.notice)


async def _visit(request: Request, site: ThisSite, visitor: SignedIn, posted: Posted) -> Visit:
    return Visit(request, site, visitor, posted)


ThisVisit = Annotated[Visit, Depends(_visit)]
