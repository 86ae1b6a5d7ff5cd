"""Against oidc-provider-mock, on loopback."""

import warnings

import pytest

from signoff.server.app import create_app
from signoff.server.auth.oidc import Oidc
from tests import postgres
from tests.support import refused

# The provider's own use of Authlib.
pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")

ROLES = {"support-leads": ["approver"], "finance": ["supervisor", "finance"]}


@pytest.fixture(scope="module")
def issuer():
    with warnings.catch_warnings(record=True):
        from oidc_provider_mock import run_server_in_thread

    with run_server_in_thread(require_nonce=True) as server:
        yield f"http://localhost:{server.server_port}"


@pytest.fixture
def site(gate, serve, issuer):
    site = serve(gate, oidc=Oidc(issuer, "signoff", "secret", ROLES))
    yield site
    site.close()


@pytest.fixture
def callback(issuer):
    """Sign in at the provider, and return the address to which it sends the browser back."""

    def callback(http, sub="u-1", form=None, **claims):
        claims = {"email": "mei@example.com", "email_verified": True, "groups": ["support-leads"], **claims}
        http.put(f"{issuer}/users/{sub}", json=claims).raise_for_status()
        there = http.get("/sign-in/oidc?next=/history").headers["location"]
        assert "code_challenge_method=S256" in there
        return http.post(there, data=form or {"sub": sub}).headers["location"]

    return callback


def roles(gate, person="mei@example.com"):
    return next((set(each.roles) for each in gate.people.list() if each.id == person), None)


def test_groups_give_roles_afresh_at_each_sign_in_and_roles_given_here_stay(site, gate, callback):
    http = site.http()
    assert http.get(callback(http, groups=["support-leads", "finance", "staff"])).headers["location"] == "/history"
    assert http.get("/history").status_code == 200
    assert roles(gate) == {"approver", "supervisor", "finance"}

    gate.people.add("mei@example.com", roles={"approver", "supervisor", "operator"})
    assert http.get(callback(http, groups="support-leads")).status_code == 303
    assert roles(gate) == {"approver", "operator"}


def test_a_stranger_a_disabled_person_and_an_unverified_address_stay_out(site, gate, callback):
    http = site.http()
    assert http.get(callback(http, groups=["staff"])).status_code == 403
    assert http.get(callback(http, email_verified=False)).status_code == 401
    assert roles(gate) is None
    gate.people.add("mei@example.com", roles={"approver"})
    gate.people.disable("mei@example.com")
    assert http.get(callback(http)).status_code == 403
    assert "signoff_session" not in http.cookies


def test_an_address_in_another_letter_case_makes_no_second_person(site, gate, callback, caplog):
    gate.people.add("mei@example.com", roles={"supervisor"})
    http = site.http()
    assert http.get(callback(http, email="\uff4dei@example.com")).status_code == 403
    assert "but mei@example.com is enrolled" in caplog.text
    assert http.get(callback(http, email="Mei@Example.com", groups=["support-leads"])).status_code == 303
    assert roles(gate, "Mei@Example.com") is None
    assert roles(gate) == {"approver"}


def test_a_slip_in_the_map_of_groups_stops_the_server(gate):
    with refused("unknown_role", "Did you mean 'approver'"):
        oidc = Oidc("http://127.0.0.1:1", "signoff", "secret", roles={"leads": ["aprover"]})
        create_app(gate, url="http://127.0.0.1:8000", oidc=oidc, worker=False)


def test_a_person_is_their_account_at_the_provider_and_not_their_address(site, gate, callback):
    http = site.http()
    assert http.get(callback(http)).status_code == 303
    assert http.get(callback(http, sub="u-2")).status_code == 403
    assert http.get(callback(http, email="renamed@example.com")).status_code == 303
    assert roles(gate, "renamed@example.com") is None


def test_an_answer_counts_only_once_in_time_and_in_the_browser_that_asked(site, gate, clock, callback):
    asking, other = site.http(), site.http()
    back = callback(asking)
    assert other.get(back).status_code == 401
    callback(other)
    assert other.get(back).status_code == 401
    assert other.get(callback(other, form={"action": "deny"})).status_code == 401
    assert roles(gate) is None

    replay = site.http(cookies=dict(asking.cookies))
    assert (asking.get(back).status_code, replay.get(back).status_code) == (303, 401)
    late = callback(other)
    clock.advance(601)
    assert other.get(late).status_code == 401


def test_a_provider_that_is_down_leaves_the_password_form(gate, serve):
    with serve(gate, oidc=Oidc(f"http://127.0.0.1:{postgres.free_port()}", "signoff", "secret")) as site:
        answer = site.http().get("/sign-in/oidc")
    assert answer.status_code == 401
    assert 'name="password"' in answer.text
