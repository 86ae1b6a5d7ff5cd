"""Standing grants and freezes."""

from __future__ import annotations

from fastapi import Response

from signoff.engine.decisions import freezes
from signoff.engine.planning.pinned_arguments import Pins
from signoff.engine.queries import allowed_steps, queues
from signoff.model.bounds import checked_id, not_found
from signoff.model.errors import SignoffError
from signoff.model.phrase import say
from signoff.model.records import GrantRow
from signoff.server.pages.inbox.routing import Pages
from signoff.server.pages.oversight.admin import tabs
from signoff.server.pages.oversight.visit import ThisVisit

router = Pages()


@router.page("/admin/grants")
def grants_page(visit: ThisVisit) -> Response:
    live = queues.grants(visit.core, visit.tenant)
    with visit.sight() as sight:
        live = list(filter(sight.grant, live))
    grants = [(grant, Pins.loads(grant.pins), allowed_steps.revocable(visit.core, grant, visit.by)) for grant in live]
    return visit.page("grants", grants=grants, **tabs(visit))


@router.post("/admin/grants")
def on_grants(visit: ThisVisit) -> Response:
    def revoke() -> None:
        with visit.core.db.read() as session:
            grant = session.get(GrantRow, checked_id("grant", visit.text("grant")))
        if grant is None or grant.tenant != visit.tenant:
            raise not_found("grant", visit.text("grant"))
        visit.gate.revoke_grant(grant.id, by=visit.by)
        visit.notice = say("The grant is revoked. Such calls need approval again.")

    return visit.take({"revoke": revoke}, "/admin/grants", lambda: grants_page(visit))


@router.page("/admin/freeze")
def freeze_page(visit: ThisVisit) -> Response:
    """Everyone in the tenant may see what is frozen: a denial tells them as much."""
    return visit.page(
        "freeze",
        freezes=visit.gate.freezes(tenant=visit.tenant),
        may=not freezes.ROLES.isdisjoint(visit.visitor.roles),
        tools=sorted(tool.name for tool in visit.core.tools),
        **tabs(visit),
    )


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
