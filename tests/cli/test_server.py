"""Where a command goes. What each command does through a server is tested with that command."""

from pathlib import Path

import pytest

from tests.marks import sqlite_only
from tests.server.served import Served
from tests.support import EMAIL

pytestmark = sqlite_only


@pytest.fixture
def url(gate, shop):
    with Served(gate) as served:
        yield served.url


def test_the_token_says_who_decides_and_is_never_suggested(signoff, gate, task, url):
    action, secret = task.call("email", EMAIL), gate.tokens.create(person="bob").secret
    assert f"signoff inbox --review --server {url}\n" in signoff(f"inbox --server {url} --token {secret}")
    Path("token").write_text(secret, "utf-16")
    assert action.id in signoff(f"inbox --server {url} --token @token")
    Path("token").write_text(f"{secret}\r\n", "utf-8-sig")
    assert action.id in signoff(f"inbox --server {url} --token @token")
    signoff.refuses("forbidden", f"approve {action.id} --yes --by sue --server {url} --token @token")
    signoff(f"approve {action.id} --yes --server {url} --token @token")
    assert [vote.by for vote in gate.action(action.id).votes] == ["bob"]


def test_what_is_typed_wins_over_the_environment(signoff, db, url, monkeypatch):
    assert signoff.run("inbox --token x").exit_code == 2
    monkeypatch.setenv("SIGNOFF_SERVER", url)
    signoff.refuses("token_required", "inbox")
    signoff.refuses("invalid_token", "inbox --token @missing")
    signoff.refuses("unauthenticated", "recovery --token wrong")
    assert "Nothing waits" in signoff(f"inbox --db {db}")
    assert signoff.run(f"inbox --db {db} --server {url}").exit_code == 2


def test_the_tenant_is_the_tokens_and_an_agent_decides_nothing(signoff, gate, url, monkeypatch):
    monkeypatch.setenv("SIGNOFF_SERVER", url)
    gate.people.add("ann", "admin", tenant="acme")
    monkeypatch.setenv("SIGNOFF_TOKEN", gate.tokens.create(person="ann", tenant="acme").secret)
    signoff("people add wu --role approver")
    signoff("people disable wu")
    assert [(p["id"], p["disabled"]) for p in signoff.json("people list")] == [("ann", False), ("wu", True)]
    signoff("people enable wu")
    signoff.refuses("forbidden", "people list --tenant default")
    monkeypatch.setenv("SIGNOFF_TOKEN", signoff.run("token create --agent bot").stdout)
    assert signoff.json("""policy explain email --args '{"to": "li", "body": ""}'""")["tier"] == "L2"
    assert "Nothing waits" in signoff("inbox")
    signoff.refuses("forbidden", "freeze --reason Mine")


def test_a_call_under_a_lease_runs_where_the_tools_are(signoff, gate, shop, task, url):
    task.take_over(by="olga")
    call = """task call ticket-1 tag --args '{"order_id": "A1"}'"""
    signoff.refuses("invalid_app", f"{call} --by olga")
    there = f"--server {url} --token {gate.tokens.create(person='olga').secret}"
    assert signoff.json(f"{call} {there}")["actor"] == "olga" and len(shop.effects) == 1
    signoff.refuses("invalid_arguments", f"task call ticket-1 tag {there}")
    email = f"""task call ticket-1 email --args '{{"to": "li", "body": "Sorry"}}' --key 1 {there}"""
    signoff(f"approve {signoff.json(f'{email} --wait 10ms')['id']} --yes {there}")
    assert signoff.json(email)["state"] == "succeeded"


def test_a_call_under_a_lease_can_use_the_programs_tools(signoff, open_gate, program):
    open_gate(clock=None).task("ticket-1", "alice").take_over(by="alice")
    said = signoff("""task call ticket-1 pay --args '{"amount": 7}' --app payments:gate --by alice""")
    assert "Pay 7" in said and "signoff approve act_" in said
