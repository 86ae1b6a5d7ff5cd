"""Change a request's arguments in a form. It is made from the stored schema, so it needs no tool."""

import json
from typing import Any

from fastapi import Response

from signoff.engine.queries import Loaded, allowed_steps, consequences, live, visible
from signoff.model import canonical
from signoff.model.errors import SignoffError
from signoff.model.phrase import Phrase, say
from signoff.runtime.io import BLOCKING, run
from signoff.server.pages.inbox.forms import Form
from signoff.server.pages.inbox.lists import title_of
from signoff.server.pages.inbox.request import show
from signoff.server.pages.visit import Pages, ThisVisit, Visit
from signoff.views.cards.outcome import STATES

router = Pages()


def _mark(warning: consequences.EditWarning | None) -> str:
    """Names the warning that a form showed. Saving goes ahead only if that is the one that holds."""
    return canonical.digest(ascii(str(warning.text))) if warning else ""


def _page(visit: Visit, loaded: Loaded, form: Form, raw: bool, **more: Any) -> Response:
    row = loaded.row
    more.setdefault("warning", consequences.of_any_edit(visit.core, loaded, visit.by))
    more |= {"watch": live.of_action(visit.core, loaded), "address": f"/actions/{row.id}/edit{'?raw=1' * raw}"}
    more["warned"] = _mark(more["warning"])
    return visit.render("inbox/edit.html", row=row, title=title_of(row), fields=form.fields, raw=raw, **more)


def _why_not(visit: Visit, loaded: Loaded) -> Phrase:
    """An open edit page shows this too, as soon as it holds."""
    if (state := loaded.row.state_at(visit.site.now())) in ("awaiting_approval", "planning", "needs_input"):
        return say("You cannot edit this request as it stands.")
    if state == "superseded":
        return say("A newer request has replaced this one, so it can no longer be edited.")
    if state in ("expired", "cancelled"):
        return say("This request has ended, so it can no longer be edited: {state}.", state=STATES[state])
    return say("This request was decided, so it can no longer be edited: {state}.", state=STATES[state])


@router.page("/actions/{id}/edit")
def edit_page(visit: ThisVisit, id: str, raw: bool = False) -> Response:
    loaded = visit.action(id)
    if "edit" not in allowed_steps.on_plan(visit.core, loaded, visit.by):
        return show(visit, id, status=409, problem=_why_not(visit, loaded))
    return _page(visit, loaded, Form(visible.schema(visit.core, visit.caller, id), loaded.plan.args, as_json=raw), raw)


@router.post("/actions/{id}/edit")
def edit(visit: ThisVisit, id: str, raw: bool = False) -> Response:
    core, loaded, posted = visit.core, visit.action(id), visit.posted
    form = Form(visible.schema(core, visit.caller, id), loaded.plan.args, as_json=raw)
    try:
        args = form.read(posted)
        # Even an edit that changes nothing would discard the votes, and could bar the editor from voting.
        if json.dumps(args, sort_keys=True, default=repr) == json.dumps(loaded.plan.args, sort_keys=True):
            raise SignoffError("invalid_form", say("You have not changed anything."))
        if "edit" in allowed_steps.on_plan(core, loaded, visit.by):
            warning = run(consequences.of_edit(core, BLOCKING, id, visit.by, args))
            if warning and posted.get("warned") != _mark(warning):
                return _page(
                    visit, loaded, form, raw, warning=warning, status=409, problem=say("Nothing is saved yet.")
                )
        revision = visit.me.edit(id, args=args, plan_hash=posted.get("plan_hash", ""))
    except SignoffError as error:
        if "edit" in allowed_steps.on_plan(core, visit.action(id), visit.by):
            return _page(visit, loaded, form, raw, problem=error)
        return show(visit, id, problem=error, address=f"/actions/{id}")
    return visit.redirect(f"/actions/{revision.id}", say("Your edit is saved. This is the new request."))
