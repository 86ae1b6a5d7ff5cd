"""Change a request's arguments in a form. It is made from the stored schema, so it needs no tool."""

from __future__ import annotations

import json
from typing import Any

from fastapi import Request, Response

from signoff.engine.queries import Loaded, allowed_steps, read_access, visible
from signoff.model.errors import SignoffError
from signoff.model.phrase import say
from signoff.server.pages.inbox.forms import Form
from signoff.server.pages.inbox.lists import title_of
from signoff.server.pages.inbox.request import show
from signoff.server.pages.inbox.routing import AsMe, Me, Pages, Posted, redirect
from signoff.server.pages.rendering import render
from signoff.server.site import ThisSite

router = Pages()


def _page(request: Request, loaded: Loaded, form: Form, raw: bool, **more: Any) -> Response:
    row = loaded.row
    return render(request, "inbox/edit.html", row=row, title=title_of(row), fields=form.fields, raw=raw, **more)


@router.page("/actions/{id}/edit")
def edit_page(request: Request, site: ThisSite, me: Me, id: str, raw: bool = False) -> Response:
    loaded = read_access.action(site.core, me, id)
    if "edit" not in allowed_steps.on_plan(site.core, loaded, me.name):
        return show(request, site.core, me, id, status=409, problem=say("You cannot edit this request as it stands."))
    return _page(request, loaded, Form(visible.schema(site.core, me, id), loaded.plan.args, as_json=raw), raw)


@router.post("/actions/{id}/edit")
def edit(request: Request, site: ThisSite, me: Me, gate: AsMe, id: str, posted: Posted, raw: bool = False) -> Response:
    core, loaded = site.core, read_access.action(site.core, me, id)
    form = Form(visible.schema(core, me, id), loaded.plan.args, as_json=raw)
    try:
        args = form.read(posted)
        # Even an edit that changes nothing would discard the votes, and could bar the editor from voting.
        if json.dumps(args, sort_keys=True, default=repr) == json.dumps(loaded.plan.args, sort_keys=True):
            raise SignoffError("invalid_form", say("You have not changed anything."))
        revision = gate.edit(id, args=args, plan_hash=posted.get("plan_hash", ""))
    except SignoffError as error:
        if "edit" in allowed_steps.on_plan(core, read_access.action(core, me, id), me.name):
            return _page(request, loaded, form, raw, problem=error)
        return show(request, core, me, id, problem=error, address=f"/actions/{id}")
    return redirect(request, f"/actions/{revision.id}", say("Your edit is saved. This is the new request."))
