"""The forms on a request's page. The engine rules on each; a refusal comes back on the page as it now stands."""

from __future__ import annotations

from collections.abc import Callable

from fastapi import Request, Response

from signoff.engine.decisions import votes
from signoff.engine.queries import Core, Loaded, allowed_steps, read_access
from signoff.model.errors import SignoffError
from signoff.model.phrase import Phrase, say
from signoff.server.pages.inbox.request import show
from signoff.server.pages.inbox.routing import CHANNEL, Me, Pages, Posted, redirect
from signoff.server.site import ThisSite

router = Pages()

Decision = Callable[[Core, Loaded, str, dict[str, str]], Phrase]


def _approve(core: Core, loaded: Loaded, by: str, form: dict[str, str]) -> Phrase:
    if loaded.row.tier == "L3" and not form.get("checked"):
        raise SignoffError(
            "invalid_form", say("This is a high-risk request. Tick the box to confirm that you read it.")
        )
    if votes.approve(core, loaded.row.id, by, form.get("plan_hash", ""), CHANNEL).row.state == "awaiting_approval":
        return say("Your approval is recorded. It needs another person's too.")
    return say("You approved it.")


def _reject(core: Core, loaded: Loaded, by: str, form: dict[str, str]) -> Phrase:
    votes.reject(core, loaded.row.id, by, written(form, "reason"), form.get("plan_hash", ""), CHANNEL)
    return say("You rejected it. The agent is told why.")


def _evidence(core: Core, loaded: Loaded, by: str, form: dict[str, str]) -> Phrase:
    votes.request_evidence(core, loaded.row.id, by, written(form, "text"))
    return say("You asked for more. The answer will appear on this page.")


def _revoke(core: Core, loaded: Loaded, by: str, form: dict[str, str]) -> Phrase:
    # Sent twice, taking back one's vote must not go on to withdraw the whole request.
    if form.get("meaning") == "take_back" and "withdraw" in allowed_steps.on_plan(core, loaded, by):
        return say("Your approval is taken back.")
    state = votes.revoke(core, loaded.row.id, by, written(form, "reason")).row.state
    return say("Your approval is taken back.") if state == "awaiting_approval" else say("Stopped. It will not run.")


def _lift(core: Core, loaded: Loaded, by: str, _: dict[str, str]) -> Phrase:
    votes.lift_rejection(core, loaded.row.id, by)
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
            return redirect(request, address, decision(site.core, loaded, me.name, form))
        except SignoffError as error:
            return show(request, site.core, me, loaded.row.id, problem=error, step=step, typed=form, address=address)

    router.post(f"/actions/{{id}}/{step}", name=step)(view)


_route("approve", _approve)
_route("reject", _reject)
_route("evidence", _evidence)
_route("revoke", _revoke)
_route("lift", _lift)
