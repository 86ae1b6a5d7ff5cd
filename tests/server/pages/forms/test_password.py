"""A person changes their own password."""

import pytest

from signoff.engine import sign_in
from tests.marks import sqlite_only
from tests.server.pages.forms.sending import PASSWORD, Tabs, give_password
from tests.support import chain, refused

pytestmark = sqlite_only

NEW = "the second password"


@pytest.fixture
def change(served, gate):
    bob = Tabs(served.http(cookies=give_password(gate, "bob")))
    return lambda old, new=NEW, again=None: bob.form(
        "/password", typed={"old": old, "new": new, "again": again or new}
    ).send()


def test_it_ends_the_other_sessions_and_links_and_is_audited(served, gate, change):
    elsewhere, link, token = served.signed_in("bob"), gate.people.invite("bob"), served.bearer(person="bob")
    assert "Your password is changed" in change(PASSWORD).text
    assert (elsewhere.get("/").status_code, elsewhere.get(link).status_code) == (303, 410)
    assert token.get("/v1/actions").status_code == 200
    assert [event.who for event in chain(gate, "") if event.kind == "login.password_changed"] == ["person:bob"]
    assert sign_in.by_password(gate._core, "default", "bob", NEW)
    with refused("wrong_password"):
        sign_in.by_password(gate._core, "default", "bob", PASSWORD)


def test_refusals_show_no_password_and_wrong_guesses_lock_it(change, clock):
    for page, words in [
        (change(PASSWORD, "too short"), "12 to 1,024 characters"),
        (change(PASSWORD, PASSWORD), "differs from the current one"),
        (change(PASSWORD, NEW, "a typo in the second"), "The two new passwords differ."),
        *((change("a wrong guess"), "The current password is wrong.") for _ in range(sign_in.FREE_GUESSES)),
    ]:
        assert (page.status, words in page.text) == (400, True)
        assert not [each for each in (PASSWORD, NEW, "a wrong guess", "too short") if each in page.html]
    assert change(PASSWORD).status == 429
    clock.advance(61)
    assert change(PASSWORD).status == 200


def test_someone_with_no_password_cannot_set_one_here(served, gate):
    sue = Tabs(served.signed_in("sue"))
    assert "ask an admin for an invitation" in sue.http.get("/password").text
    csrf = sue.form("/", "/sign-out").fields["csrf"]
    sent = sue.http.post("/password", data={"csrf": csrf, "do": "change", "old": "", "new": NEW, "again": NEW})
    assert (sent.status_code, sign_in.has_password(gate._core, "default", "sue")) == (400, False)
