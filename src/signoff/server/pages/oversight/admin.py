"""People and tokens. A new secret is shown once, in the reply to the form that made it."""

from __future__ import annotations

from fastapi import Response
from fastapi.responses import RedirectResponse

from signoff.engine.identity import admins
from signoff.engine.identity.tokens import BEARER
from signoff.engine.queries import read_access
from signoff.model.errors import SignoffError
from signoff.model.names import same
from signoff.model.phrase import say
from signoff.server.auth.links import invitation
from signoff.server.pages.inbox.routing import Pages
from signoff.server.pages.oversight.visit import ThisVisit, Visit
from signoff.views.administration import Token

router = Pages()

_ROLES = {
    "approver": say("Decides requests."),
    "supervisor": say("Fills the second seat at L3, and gets escalations."),
    "operator": say("Settles unknown outcomes, takes over tasks, and freezes."),
    "auditor": say("Reads everything, and decides no request."),
    "admin": say("Manages people and tokens, and freezes."),
}


@router.page("/admin")
def first_tab(visit: ThisVisit) -> Response:
    return RedirectResponse("/admin/people" if "people" in visit.visitor.may else "/admin/grants", 303)


@router.page("/admin/people")
def people_page(visit: ThisVisit) -> Response:
    return _people(visit)


def _people(visit: Visit, invited: tuple[str, str] | None = None) -> Response:
    read_access.require(visit.core, visit.caller, "people")
    people, ways_in = visit.gate.people.list(tenant=visit.tenant), admins.ways_in(visit.core, visit.tenant)
    roles = _ROLES | {role: None for person in people for role in sorted(person.roles) if role not in _ROLES}
    ticked = visit.names("roles") if visit.problem and visit.text("do") == "add" else ()
    return visit.page("people", people=people, ways_in=ways_in, roles=roles, ticked=ticked, invited=invited)


@router.post("/admin/people")
def on_people(visit: ThisVisit) -> Response:
    people, tenant, by, roles = visit.gate.people, visit.tenant, visit.by, visit.names("roles")
    step = visit.text("do")
    name = visit.text("person") if step == "add" else visit.posted.get("person", "")

    def require() -> None:
        admins.require(visit.core, tenant, by, "manage people")

    def invite() -> Response:
        require()
        return _people(visit, (name, invitation(visit.gate, visit.site.url, name, tenant, by)))

    def add() -> Response:
        require()
        if any(
            same(person.id, name) for person in people.list(tenant=tenant)
        ):  # Adding again would replace their roles.
            raise SignoffError("person_exists", say("{name} is enrolled already. Change them in the list.", name=name))
        people.add(name, roles, tenant=tenant, by=by)
        return invite()

    def set_roles() -> None:
        require()
        people.add(name, roles, tenant=tenant, by=by)
        visit.notice = say("The roles of {name} are saved.", name=name)

    def switch() -> None:
        require()
        (people.disable if step == "disable" else people.enable)(name, tenant=tenant, by=by)

    steps = {"add": add, "invite": invite, "roles": set_roles, "disable": switch, "enable": switch}
    return visit.take(steps, "/admin/people", lambda: _people(visit))


@router.page("/admin/tokens")
def tokens_page(visit: ThisVisit) -> Response:
    return _tokens(visit)


def _tokens(visit: Visit, made: Token | None = None) -> Response:
    read_access.require(visit.core, visit.caller, "tokens")
    now, tokens = visit.now, visit.gate.tokens.list(tenant=visit.tenant)[::-1]
    ended = {token.id for token in tokens if token.revoked or (token.expires_at and token.expires_at <= now)}
    return visit.page(
        "tokens",
        live=[token for token in tokens if token.id not in ended],
        ended=[token for token in tokens if token.id in ended],
        made=made,
    )


@router.post("/admin/tokens")
def on_tokens(visit: ThisVisit) -> Response:
    tokens, text = visit.gate.tokens, visit.text

    def create() -> Response:
        admins.require(visit.core, visit.tenant, visit.by, "make a token")
        agent, person, app = (text("name") if text("kind") == kind else None for kind in BEARER)
        made = tokens.create(
            agent=agent,
            person=person,
            app=app,
            tenant=visit.tenant,
            tools=visit.names("tools") or None,
            actors=visit.names("actors") or None,
            for_actor=text("for_actor") or None,
            lasting=text("lasting") or None,
            unseen=bool(text("unseen")),
            by=visit.by,
        )
        return _tokens(visit, made)

    def revoke() -> None:
        admins.require(visit.core, visit.tenant, visit.by, "revoke a token")
        tokens.revoke(text("token"), tenant=visit.tenant, by=visit.by)
        visit.notice = say("The token is revoked, and works no more.")

    return visit.take({"create": create, "revoke": revoke}, "/admin/tokens", lambda: _tokens(visit))
