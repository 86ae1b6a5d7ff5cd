"""The documents and tokens of Entra ID, Okta, Google and Keycloak, as their makers describe them, from a stand-in."""

import json
import threading
import time
from contextlib import ExitStack
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import pytest
from joserfc import jwt
from joserfc.jwk import RSAKey

from signoff.engine.transaction.context import administration
from signoff.server.auth import oidc
from tests.marks import sqlite_only
from tests.server.api.calling import refusals

pytestmark = [sqlite_only, pytest.mark.filterwarnings("ignore::DeprecationWarning")]

KEY = RSAKey.generate_key(2048, {"kid": "1"})
OURS, THEIRS, LEADS, FINANCE = (f"{each * 8}-0000-4000-8000-000000000000" for each in "abcd")
MEI = "mei@example.com"
VERIFIED = {"email": MEI, "email_verified": True}
TOO_MANY = {"_claim_names": {"groups": "src1"}, "_claim_sources": {"src1": {"endpoint": "http://127.0.0.1:1/retired"}}}


class Answers(BaseHTTPRequestHandler):
    def do_GET(self):
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        answer = self.server.answer(self.path, self.headers.get("authorization"), body)
        self.send_response(403 if answer is None else 200)
        self.send_header("content-type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(answer or {}).encode())

    do_POST = do_GET

    def log_message(self, *_):
        pass


class StandIn(ExitStack):
    """`userinfo` and `member_of` are what the provider tells on request. With None it refuses."""

    def __init__(self, gate, serve):
        super().__init__()
        self.gate, self._serve, self.userinfo, self.member_of = gate, serve, {"sub": "u-1"}, None
        server = self.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), Answers))
        server.answer, self.url = self.answer, f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        self.callback(server.shutdown)

    def serve(self, path="", metadata=None, claims=None, **settings):
        self.metadata, self.usual = {"issuer": self.url, **(metadata or {})}, {"iss": self.url, **(claims or {})}
        self.site = self.enter_context(self._serve(self.gate, oidc=oidc.Oidc(self.url + path, "app", "s", **settings)))

    def entra(self, directory=OURS, **settings):
        issuer = f"{self.url}/{'{tenantid}' if directory == 'organizations' else OURS}/v2.0"
        claims = {"iss": f"{self.url}/{OURS}/v2.0", "tid": OURS, "ver": "2.0", "preferred_username": MEI}
        self.serve(
            f"/{directory}/v2.0", {"issuer": issuer, "msgraph_host": urlsplit(self.url).netloc}, claims, **settings
        )

    def answer(self, path, authorization, body):
        if path.endswith("/.well-known/openid-configuration"):
            paths = ("authorization_endpoint", "token_endpoint", "userinfo_endpoint", "jwks_uri")
            return {**{each: f"{self.url}/{each}" for each in paths}, **self.metadata}
        if path == "/jwks_uri":
            return {"keys": [KEY.as_dict(private=False)]}
        if path == "/token_endpoint":
            return {"access_token": "access", "token_type": "Bearer", "id_token": self.id_token}
        if authorization != "Bearer access":
            return None
        if path == "/v1.0/me/checkMemberGroups":
            asked = json.loads(body)["groupIds"]
            if self.member_of is None or len(asked) > 20 or "User.Read" not in self.scopes:
                return None
            return {"value": [each.lower() for each in asked if each.lower() in self.member_of]}
        return self.userinfo

    def sign_in(self, **claims):
        http, now = self.site.http(), int(time.time())
        asked = dict(parse_qsl(urlsplit(http.get("/sign-in/oidc").headers["location"]).query))
        claims = {
            "sub": "u-1",
            "aud": "app",
            "iat": now,
            "exp": now + 600,
            "nonce": asked["nonce"],
            **self.usual,
            **claims,
        }
        self.scopes, self.id_token = asked["scope"].split(), jwt.encode({"alg": "RS256", "kid": "1"}, claims, KEY)
        self.page = http.get("/sign-in/oidc/callback", params={"code": "c", "state": asked["state"]})
        assert ("signoff_session" in http.cookies) == (self.page.status_code == 303)
        return self.page.status_code

    def roles(self, person=MEI):
        return next((set(each.roles) for each in self.gate.people.list() if each.id == person), None)


@pytest.fixture
def provider(gate, serve):
    with StandIn(gate, serve) as provider:
        yield provider


@pytest.mark.parametrize("directory", [OURS, "example.com"])
def test_entra_gives_a_verified_address_or_a_members_sign_in_name_and_never_a_bare_email(gate, provider, directory):
    provider.entra(directory, roles={LEADS.upper(): ["approver"]})
    gate.people.add("boss@example.com", roles={"operator"})
    boss = {"email": "boss@example.com", "preferred_username": "boss@example.com", "groups": [LEADS]}
    guests = [{"idp": f"https://sts.windows.net/{THEIRS}/"}, {"idp": "live.com"}, {"acct": 1}]
    for more in [*guests, {"xms_edov": False}, {"upn": "boss_example.com#EXT#@ours.example"}]:
        assert provider.sign_in(**boss, **more) == 401
        assert "has not verified" in provider.page.text
    assert provider.sign_in(**boss, xms_edov=True, iss=f"{provider.url}/{THEIRS}/v2.0", tid=THEIRS) == 401

    assert provider.sign_in(email="boss@example.com", groups=[LEADS]) == 303
    assert provider.sign_in(sub="u-2", email="li@partner.example", xms_edov=True, groups=[LEADS], **guests[0]) == 303
    assert (provider.roles(), provider.roles("li@partner.example")) == ({"approver"}, {"approver"})
    assert provider.roles("boss@example.com") == {"operator"}


def test_entras_issuer_for_every_directory_vouches_only_for_a_verified_address(gate, provider, caplog):
    theirs = {"iss": f"{provider.url}/{THEIRS}/v2.0", "tid": THEIRS}
    gate.people.add(MEI, roles={"operator"})
    provider.entra("organizations")
    assert provider.sign_in(email=MEI, **theirs) == 401
    assert provider.sign_in(email=MEI, xms_edov=True, tid=THEIRS) == 401
    assert provider.sign_in(email=MEI, xms_edov=True) == 303

    provider.entra("organizations", roles={LEADS: ["approver"]})
    assert provider.sign_in(sub="u-2", email="eve@rival.example", xms_edov=True, groups=[LEADS], **theirs) == 401
    assert "SIGNOFF_OIDC_DIRECTORIES" in caplog.text

    provider.entra("organizations", roles={LEADS: ["approver"]}, directories=[OURS.upper()])
    assert provider.sign_in(sub="u-2", email="eve@rival.example", xms_edov=True, groups=[LEADS], **theirs) == 401
    assert (provider.sign_in(groups=[LEADS]), provider.roles()) == (303, {"operator", "approver"})


def test_groups_that_do_not_fit_in_entras_token_come_from_graph(provider, caplog):
    others = {f"{number:08}-0000-4000-8000-000000000000": ["operator"] for number in range(30)}
    provider.entra(roles={LEADS: ["approver"], FINANCE: ["supervisor"], **others})
    provider.member_of = [LEADS, FINANCE]
    assert (provider.sign_in(**TOO_MANY), provider.roles()) == (303, {"approver", "supervisor"})
    provider.member_of = [LEADS]
    assert (provider.sign_in(hasgroups=True), provider.roles()) == (303, {"approver"})
    provider.member_of = None
    assert (provider.sign_in(**TOO_MANY), provider.roles()) == (403, {"approver"})
    assert "Microsoft Graph did not tell them" in caplog.text
    provider.member_of = []
    assert (provider.sign_in(**TOO_MANY), provider.roles()) == (303, set())


def test_oktas_thin_token_is_completed_from_userinfo_about_the_same_account(provider):
    thin = {"email": MEI, "preferred_username": MEI, "idp": "00o1", "ver": 1}
    provider.serve("", {"scopes_supported": ["openid", "email", "groups"]}, thin, roles={"Leads": ["approver"]})
    whole = {"sub": "u-1", **VERIFIED, "groups": ["Everyone", "Leads"]}
    for wrong in ({"sub": "u-2"}, {"sub": None}, {"email_verified": False}, {"email_verified": None}, {"email": None}):
        provider.userinfo = whole | wrong
        assert (provider.sign_in(), provider.roles()) == (401, None)
    provider.userinfo = whole
    assert provider.sign_in(email_verified=False) == 401
    assert (provider.sign_in(email="boss@example.com"), provider.roles()) == (303, {"approver"})
    assert "groups" in provider.scopes
    provider.userinfo = None
    assert (provider.sign_in(**VERIFIED), provider.roles()) == (401, {"approver"})


def test_google_has_no_groups_and_two_spellings_of_its_issuer(gate, provider, monkeypatch):
    bare = urlsplit(provider.url).netloc
    monkeypatch.setitem(oidc._ALSO_SPELLED, provider.url, bare)
    provider.userinfo = None
    provider.serve(claims={**VERIFIED, "azp": "app", "hd": "example.com"})
    assert provider.sign_in() == 403
    gate.people.add(MEI, roles={"approver"})
    assert [provider.sign_in(iss=each) for each in (provider.url, bare, f"{provider.url}/other")] == [303, 303, 401]
    assert (provider.roles(), provider.scopes) == ({"approver"}, ["openid", "email", "profile"])


def test_a_missing_claim_neither_takes_a_role_nor_lets_it_be_used(gate, provider, caplog):
    """Keycloak leaves the claim out both for a person with no group and for a client with no mapper."""
    provider.serve(claims=VERIFIED, roles={"/leads": ["approver"]})
    gate.people.add(MEI, roles={"operator"})
    assert (provider.sign_in(), provider.roles()) == (303, {"operator"})
    assert (provider.sign_in(groups=["/leads"]), provider.roles()) == (303, {"operator", "approver"})
    for claims in ({}, {"groups": None}, {"groups": True}):
        assert (provider.sign_in(**claims), provider.roles()) == (403, {"operator", "approver"})
    assert "did not say which groups" in provider.page.text and "cannot be confirmed: approver" in caplog.text
    assert refusals(gate, administration("default").id) == [f"person:{MEI}"] * 3
    assert (provider.sign_in(groups=[]), provider.roles()) == (303, {"operator"})


def test_keycloaks_realm_roles_are_a_nested_claim(provider):
    provider.serve(claims=VERIFIED, roles={"lead": ["approver"]}, groups_claim="realm_access.roles")
    assert (provider.sign_in(realm_access={"roles": ["lead"]}), provider.roles()) == (303, {"approver"})
