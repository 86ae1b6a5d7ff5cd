"""Standing grants and freezes."""

from fastapi import Response

from signoff.engine.queries import installation, visible
from signoff.model.errors import SignoffError
from signoff.model.phrase import say
from signoff.server.pages.visit import Pages, ThisVisit

router = Pages()


@router.page("/admin/grants")
def grants_page(visit: ThisVisit, id: str = "") -> Response:
    """With an `id`, that grant alone, also if it has ended."""
    live = {grant.id: revocable for grant, _, revocable in visible.grants(visit.core, visit.caller)}
    rows = [visit.me.grant(id)] if id else visit.me.grants()
    return visit.page("grants", grants=[(each, live.get(each.id)) for each in rows], only=id)


@router.post("/admin/grants")
def on_grants(visit: ThisVisit) -> Response:
    def revoke() -> None:
        visit.me.revoke_grant(visit.text("grant"))
        visit.notice = say("The grant is revoked. Such calls need approval again.")

    return visit.take({"revoke": revoke}, "/admin/grants", lambda: grants_page(visit))


@router.page("/admin/freeze")
def freeze_page(visit: ThisVisit) -> Response:
    tools = sorted(installation.describe(visit.core).tools)
    return visit.page("freeze", freezes=visit.me.freezes(), tools=tools)


@router.post("/admin/freeze")
def on_freeze(visit: ThisVisit) -> Response:
    def freeze() -> None:
        scope, name = visit.text("scope"), visit.text("name")
        if scope not in ("all", "agent", "tool") or (scope == "all") == bool(name):
            raise SignoffError("invalid_form", say("Name the agent or the tool. To freeze all writes, give no name."))
        agent, tool = (name if scope == each else None for each in ("agent", "tool"))
        unseen = bool(visit.text("unseen"))
        visit.me.freeze(reason=visit.text("reason"), agent=agent, tool=tool, unseen=unseen)

    def lift() -> None:
        agent, tool = (visit.posted.get(each) or None for each in ("agent", "tool"))
        visit.me.unfreeze(agent=agent, tool=tool)
        visit.notice = say("The freeze is lifted.")

    return visit.take({"freeze": freeze, "lift": lift}, "/admin/freeze", lambda: freeze_page(visit))
