"""Standing grants and freezes."""

from __future__ import annotations

from fastapi import Response

from signoff.engine.queries import read_access, token_scope, visible
from signoff.model.errors import SignoffError
from signoff.model.phrase import say
from signoff.server.pages.inbox.routing import Pages
from signoff.server.pages.oversight.visit import ThisVisit

router = Pages()


@router.page("/admin/grants")
def grants_page(visit: ThisVisit) -> Response:
    return visit.page("grants", grants=visible.grants(visit.core, visit.caller))


@router.post("/admin/grants")
def on_grants(visit: ThisVisit) -> Response:
    def revoke() -> None:
        grant = token_scope.subject(visit.core, visit.caller, "grant", visit.text("grant"))
        visit.gate.revoke_grant(grant.id, by=visit.by)
        visit.notice = say("The grant is revoked. Such calls need approval again.")

    return visit.take({"revoke": revoke}, "/admin/grants", lambda: grants_page(visit))


@router.page("/admin/freeze")
def freeze_page(visit: ThisVisit) -> Response:
    read_access.require(visit.core, visit.caller, "freezes")
    tools = sorted(tool["name"] for tool in visit.gate.schemas())
    return visit.page("freeze", freezes=visit.gate.freezes(tenant=visit.tenant), tools=tools)


@router.post("/admin/freeze")
def on_freeze(visit: ThisVisit) -> Response:
    gate, tenant, by = visit.gate, visit.tenant, visit.by

    def freeze() -> None:
        scope, name = visit.text("scope"), visit.text("name")
        if scope not in ("all", "agent", "tool") or (scope == "all") == bool(name):
            raise SignoffError("invalid_form", say("Name the agent or the tool. To freeze all writes, give no name."))
        agent, tool = (name if scope == each else None for each in ("agent", "tool"))
        unseen = bool(visit.text("unseen"))
        gate.freeze(by=by, reason=visit.text("reason"), tenant=tenant, agent=agent, tool=tool, unseen=unseen)

    def lift() -> None:
        agent, tool = (visit.posted.get(each) or None for each in ("agent", "tool"))
        gate.unfreeze(by=by, tenant=tenant, agent=agent, tool=tool)
        visit.notice = say("The freeze is lifted.")

    return visit.take({"freeze": freeze, "lift": lift}, "/admin/freeze", lambda: freeze_page(visit))
