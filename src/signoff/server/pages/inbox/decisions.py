"""The forms on a request's page. If the engine refuses one, the page is shown again with the reason."""

from __future__ import annotations

from collections.abc import Callable

from fastapi import Request, Response

from signoff.engine.queries import Loaded, allowed_steps, read_access
from signoff.model.errors import SignoffError
from signoff.model.phrase import Phrase, say
from signoff.server.pages.inbox.request import show
from signoff.server.pages.inbox.routing import Me, Pages, Posted, redirect
from signoff.server.site import Site, ThisSite
from signoff.views.caller import Caller

router = Pages()

Decision = Callable[[Site, Loaded, Caller, dict[str, str]], Phrase]


def _approve(site: Site, loaded: Loaded, me: Caller, form: dict[str, str]) -> Phrase:
    if loaded.row.tier == "L3" and not form.get("checked"):
        raise SignoffError(
            "invalid_form", say("This is a high-risk request. Tick the box to confirm that you read it.")
        )
    action = site.gate._as(me).approve(loaded.row.id, plan_hash=form.get("plan_hash", ""))
    if action.state == "awaiting_approval":
        return say("Your approval is recorded. It needs another person's too.")
    return say("You approved it.")


def _reject(site: Site, loaded: Loaded, me: Caller, form: dict[str, str]) -> Phrase:
    reason, seen = written(form, "reason"), form.get("plan_hash", "")
    site.gate._as(me).reject(loaded.row.id, reason=reason, plan_hash=seen)
    return say("You rejected it. The agent is told why.")


def _evidence(site: Site, loaded: Loaded, me: Caller, form: dict[str, str]) -> Phrase:
    site.gate._as(me).request_evidence(loaded.row.id, text=written(form, "text"))
    return say("You asked for more. The answer will appear on this page.")


def _revoke(site: Site, loaded: Loaded, me: Caller, form: dict[str, str]) -> Phrase:
    # Sent twice, taking back one's vote must not go on to withdraw the whole request.
    if form.get("meaning") == "take_back" and "withdraw" in allowed_steps.on_plan(site.core, loaded, me.name):
        return say("Your approval is taken back.")
    state = site.gate._as(me).revoke(loaded.row.id, reason=written(form, "reason")).state
    return say("Your approval is taken back.") if state == "awaiting_approval" else say("Stopped. It will not run.")


def _lift(site: Site, loaded: Loaded, me: Caller, _: dict[str, str]) -> Phrase:
    site.gate._as(me).lift_rejection(loaded.row.id)
    return say("The agent may now ask for this again.")


def written(form: dict[str, str], name: str) -> str:
    if text := form.get(name, "").strip():
        return text
    raise SignoffError("invalid_form", say("Write a few words first. Nothing was changed."))


def _route(step: str, decision: Decision) -> None:
    def view(request: Request, site: ThisSite, me: Me, id: str, form: Posted) -> Response:
        loaded = read_access.action(site.core, me, id)
        address = f"/actions/{loaded.row.id}"
        try:
            return redirect(request, address, decision(site, loaded, me, form))
        except SignoffError as error:
            return show(request, site.core, me, loaded.row.id, problem=error, step=step, typed=form, address=address)

    router.post(f"/actions/{{id}}/{step}", name=step)(view)


_route("approve", _approve)
_route("reject", _reject)
_route("evidence", _evidence)
_route("revoke", _revoke)
_route("lift", _lift)
