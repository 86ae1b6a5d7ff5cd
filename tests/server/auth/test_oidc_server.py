"""Against oidc-provider, a certified OpenID provider. Like Okta, it keeps the email and the groups for userinfo."""

import json
import subprocess
from pathlib import Path

import pytest

from signoff.server.auth.oidc import Oidc
from tests.marks import sqlite_only
from tests.postgres import free_port

pytestmark = [sqlite_only, pytest.mark.filterwarnings("ignore::DeprecationWarning")]

PROVIDER = Path(__file__).parent / "provider"
SECRET = "a+b/c=d~e:f%41 &"
ACCOUNTS = {
    "mei": {"email": "mei@example.com", "email_verified": True, "groups": ["leads", "staff"]},
    "eve": {"email": "li@example.com", "email_verified": False, "groups": ["leads"]},
    "li": {"email": "li@example.com", "email_verified": True},
}


def sign_in(site, account):
    http = site.http(follow_redirects=True)
    page = http.get("/sign-in/oidc?next=/history")
    page = http.post(page.url, data={"prompt": "login", "login": account, "password": "any"})
    return http.post(page.url, data={"prompt": "consent"})


def test_default_settings_work_with_a_real_provider(gate, serve):
    if not (PROVIDER / "node_modules").exists():
        pytest.skip("oidc-provider from npm is not installed")
    port = free_port()
    issuer, roles = f"http://127.0.0.1:{port}", {"leads": ["approver"]}
    gate.people.add("li@example.com", roles={"operator"})
    with (
        serve(gate, oidc=Oidc(issuer, "signoff", SECRET, roles)) as site,
        serve(gate, oidc=Oidc(issuer, "narrow", SECRET, roles)) as narrow,
    ):
        clients = [
            {"client_id": id, "client_secret": SECRET, "redirect_uris": [f"{each.url}/sign-in/oidc/callback"]}
            for id, each in (("signoff", site), ("narrow", narrow))
        ]
        clients[1]["scope"] = "openid email profile"
        command = ["node", PROVIDER / "serve.mjs", json.dumps({"port": port, "clients": clients, "accounts": ACCOUNTS})]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as provider:
            try:
                assert "listening\n" in provider.stdout
                assert sign_in(site, "mei").url == f"{site.url}/history"
                assert "has not verified your email" in sign_in(site, "eve").text
                # This client may not ask for the scope `groups`, although the provider lists it.
                assert sign_in(narrow, "li").url == f"{narrow.url}/history"
                assert "did not say which groups" in sign_in(narrow, "mei").text
            finally:
                provider.kill()
    people = {each.id: set(each.roles) for each in gate.people.list()}
    assert (people["mei@example.com"], people["li@example.com"]) == ({"approver"}, {"operator"})
