"""A person changes their own password."""

from fastapi import Response

from signoff.engine import sign_in
from signoff.model.errors import SignoffError
from signoff.model.phrase import say
from signoff.server.pages.visit import Pages, ThisVisit

router = Pages()


@router.page("/password")
def password_page(visit: ThisVisit) -> Response:
    has_one = sign_in.has_password(visit.core, visit.visitor.tenant, visit.by)
    return visit.page("password", has_one=has_one, shortest=sign_in.SHORTEST_PASSWORD)


@router.post("/password")
def on_password(visit: ThisVisit) -> Response:
    def change() -> None:
        old, new, again = (visit.posted.get(name, "") for name in ("old", "new", "again"))
        if new != again:
            raise SignoffError("invalid_form", say("The two new passwords differ. Nothing was changed."))
        sign_in.change_password(visit.core, visit.visitor.tenant, visit.by, visit.visitor.session_id, old, new)
        visit.notice = say("Your password is changed, and you are signed out everywhere else.")

    return visit.take({"change": change}, "/password", lambda: password_page(visit))
