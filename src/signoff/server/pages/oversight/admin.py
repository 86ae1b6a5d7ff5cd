"""People and tokens. A new secret is shown once, in the reply to the form that made it."""

from fastapi import Response
from fastapi.responses import RedirectResponse

from signoff.engine.operations import page_forms
from signoff.engine.queries import visible
from signoff.model.phrase import say
from signoff.server.pages.visit import Pages, ThisVisit, Visit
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
    people, ways_in = visit.me.people.list(), visible.ways_in(visit.core, visit.caller)
    roles = _ROLES | {role: None for person in people for role in sorted(person.roles) if role not in _ROLES}
    return visit.page("people", people=people, ways_in=ways_in, roles=roles, invited=invited)


@router.post("/admin/people")
def on_people(visit: ThisVisit) -> Response:
    people, roles, step = visit.me.people, visit.names("roles"), visit.text("do")
    name = visit.text("person") if step == "add" else visit.posted.get("person", "")

    def invite() -> Response:
        return _people(visit, (name, people.invite(name)))

    def add() -> Response:
        page_forms.enrol(visit.core, visit.caller, name, roles)
        return invite()

    def set_roles() -> None:
        people.add(name, roles)
        visit.notice = say("The roles of {name} are saved.", name=name)

    def switch() -> None:
        (people.disable if step == "disable" else people.enable)(name)

    steps = {"add": add, "invite": invite, "roles": set_roles, "disable": switch, "enable": switch}
    return visit.take(steps, "/admin/people", lambda: _people(visit))


@router.page("/admin/tokens")
def tokens_page(visit: ThisVisit) -> Response:
    return _tokens(visit)


def _tokens(visit: Visit, made: Token | None = None) -> Response:
    now, tokens = visit.now, visit.me.tokens.list()[::-1]
    ended = {token.id for token in tokens if token.revoked or (token.expires_at and token.expires_at <= now)}
    return visit.page(
        "tokens",
        live=[token for token in tokens if token.id not in ended],
        ended=[token for token in tokens if token.id in ended],
        made=made,
    )


@router.post("/admin/tokens")
def on_tokens(visit: ThisVisit) -> Response:
    tokens, text = visit.me.tokens, visit.text

    def create() -> Response:
        agent, person, app = (text("name") if text("kind") == kind else None for kind in ("agent", "person", "app"))
        made = tokens.create(
            agent=agent,
            person=person,
            app=app,
            tools=visit.names("tools") or None,
            actors=visit.names("actors") or None,
            for_actor=text("for_actor") or None,
            lasting=text("lasting") or None,
            unseen=bool(text("unseen")),
        )
        return _tokens(visit, made)

    def revoke() -> None:
        tokens.revoke(text("token"))
        visit.notice = say("The token is revoked, and works no more.")

    return visit.take({"create": create, "revoke": revoke}, "/admin/tokens", lambda: _tokens(visit))
