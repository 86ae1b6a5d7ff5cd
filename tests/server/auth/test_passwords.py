import pytest
from argon2 import PasswordHasher

from signoff.engine import sign_in as signing_in
from signoff.engine.identity import logins
from signoff.server.auth.visitors import local
from tests.server.served import csrf_in
from tests.support import sql

PASSWORD = "correct horse battery"


@pytest.fixture(autouse=True)
def _cheap_hashes(monkeypatch):
    """Still Argon2. The first start's test, in a process of its own, runs it at full cost."""
    monkeypatch.setattr(signing_in, "_hasher", lambda: PasswordHasher(time_cost=1, memory_cost=8, parallelism=1))


def submit(http, address, **fields):
    return http.post(address, data={"csrf": csrf_in(http.get("/sign-in")), **fields})


def invited(served, person="bob", password=PASSWORD, tenant="default"):
    http = served.http()
    assert submit(http, served.gate.people.invite(person, tenant=tenant), password=password).status_code == 303
    return http


def sign_in(http, person="bob", password=PASSWORD, **fields):
    return submit(http, "/sign-in", person=person, password=password, **fields)


def is_in(http):
    return http.get("/").status_code == 200


def test_an_invitation_sets_a_password_once_however_often_it_was_fetched(served):
    link, scanner = served.gate.people.invite("bob"), served.http()
    assert {fetch(link).status_code for fetch in (scanner.get, scanner.head) * 3} == {200}
    assert not is_in(scanner)

    http = served.http()
    assert submit(http, link, password="too short").status_code == 400
    assert submit(http, link, password=PASSWORD).status_code == 303
    assert is_in(http)
    assert submit(scanner, link, password="someone else's choice").status_code == 410
    assert sign_in(scanner, password="someone else's choice").status_code == 401
    assert sign_in(scanner).status_code == 303


def test_an_invitation_ends_with_time_with_a_newer_one_and_with_its_person(served, gate, clock):
    http = served.http()
    replaced, late = (gate.people.invite("bob") for _ in range(2))
    of_sue = gate.people.invite("sue")
    gate.people.disable("sue")
    assert [http.get(link).status_code for link in (replaced, late, of_sue)] == [410, 200, 410]
    clock.advance(logins.INVITATION)
    assert submit(http, late, password=PASSWORD).status_code == 410


def test_neither_a_password_nor_a_session_is_stored_as_it_was_given(served, gate):
    session = invited(served).cookies["signoff_session"]
    stored = repr([sql(gate, f"SELECT * FROM signoff_{table}") for table in ("logins", "tokens", "events")])
    assert "$argon2id$" in stored
    assert PASSWORD not in stored
    assert session not in stored


def test_a_refusal_does_not_say_whether_the_name_or_the_password_was_wrong(served):
    invited(served)
    http = served.http()
    tries = [("bob", "wrong"), ("bob", ""), ("sue", ""), ("nobody", PASSWORD), ("\0", PASSWORD), ("", "")]
    for answer in (sign_in(http, *each) for each in tries):
        assert answer.status_code == 401
        assert "The name or the password is wrong." in answer.text
    assert not is_in(http)


def test_the_same_letters_are_the_same_password_however_they_were_composed(served):
    invited(served, password="caf\u00e9 au lait 咖啡")
    assert sign_in(served.http(), " bob ", "cafe\u0301 au lait 咖啡").status_code == 303


def test_a_password_opens_only_its_own_tenant(served, gate):
    gate.people.add("bob", roles={"approver"}, tenant="acme")
    invited(served, tenant="acme")
    assert sign_in(served.http()).status_code == 401
    assert sign_in(served.http(), tenant="acme").status_code == 303


def test_guesses_lock_a_name_on_every_server_and_the_lock_wears_off(served, serve, open_gate, clock):
    invited(served)
    here, there = served.http(), serve(open_gate()).http()
    assert {sign_in(here, password=f"guess {n}").status_code for n in range(signing_in.FREE_GUESSES)} == {401}
    assert sign_in(there).status_code == 429
    clock.advance(61)
    assert sign_in(there).status_code == 303


def test_one_address_cannot_try_name_after_name(served):
    http = served.http()
    csrf = csrf_in(http.get("/sign-in"))
    answers = [http.post("/sign-in", data={"csrf": csrf, "person": f"p{n}"}).status_code for n in range(31)]
    assert answers == [401] * 30 + [429]


def test_a_session_ends_by_signing_out_by_a_new_password_by_disabling_and_by_time(served, gate, clock):
    leaving, reset, disabled, idle = map(served.signed_in, ("bob", "bob", "sue", "olga"))
    copy = served.http(cookies=dict(leaving.cookies))
    assert leaving.post("/sign-out", data={"csrf": csrf_in(leaving.get("/"))}).status_code == 303
    assert (is_in(copy), is_in(reset)) == (False, True)
    invited(served)
    gate.people.disable("sue")
    assert (is_in(reset), is_in(disabled), is_in(idle)) == (False, False, True)
    clock.advance(signing_in.SESSION)
    assert not is_in(idle)


def test_a_form_from_another_site_or_another_session_changes_nothing(served):
    bob, sue = served.signed_in("bob"), served.signed_in("sue")
    own, other = csrf_in(bob.get("/")), csrf_in(sue.get("/"))
    for form, origin in [({}, served.url), ({"csrf": other}, served.url), ({"csrf": own}, "https://other.example")]:
        assert bob.post("/sign-out", data=form, headers={"Origin": origin}).status_code == 403
    assert is_in(bob)
    invited(served)
    assert served.http().post("/sign-in", data={"person": "bob", "password": PASSWORD}).status_code == 403


def test_a_token_is_no_session_and_a_session_is_no_token(served, gate):
    token, session = gate.tokens.create(person="bob").secret, served.signed_in("bob").cookies["signoff_session"]
    assert not is_in(served.http(cookies={"signoff_session": token}))
    assert served.http().get(f"/welcome/{session}").status_code == 410


def test_signing_in_leads_back_to_the_page_that_was_asked_for(served):
    invited(served)
    http = served.http()
    assert http.get("/history?tier=L3").headers["location"] == "/sign-in?next=/history%3Ftier%3DL3"
    assert sign_in(http, next="/history?tier=L3").headers["location"] == "/history?tier=L3"


@pytest.mark.parametrize("away", ["//other.example", "/\\other.example", "https://other.example", "/\t/x", "", None])
def test_signing_in_never_leads_to_another_site(away):
    assert local(away) == "/"
