"""What differs from a gate: the token says who is calling."""

import json
import subprocess
import sys

import pytest

from signoff import Client
from signoff.sdk.client import remote
from tests.marks import sqlite_only
from tests.support import EMAIL, REFUND, chain, refused


@sqlite_only
def test_an_agent_decides_nothing_whomever_it_names(gate, shop, connect):
    agent = connect(agent="bot", tools=["email"], for_actor="alice")
    assert [tool["name"] for tool in agent.schemas()] == ["email"]
    task = agent.task("ticket-1")
    action = task.call("email", EMAIL)
    for attempt in (
        lambda: agent.approve(action.id, by="alice", plan_hash=action.plan_hash),
        lambda: agent.edit(action.id, by="alice", args=EMAIL),
        lambda: task.take_over(by="alice"),
        lambda: task.cancel("No", by="olga"),
        lambda: task.call("refund", REFUND),
        lambda: agent.tokens.create(person="bob"),
    ):
        with refused("forbidden"):
            attempt()
    assert gate.action(action.id).state == "awaiting_approval"
    assert sum("forbidden" in (event.payload or "") for event in chain(gate)) == 4
    gate.task("ticket-1").take_over(by="olga")
    with refused("lease_lost"):
        task.lease(by="olga")


@sqlite_only
def test_a_person_speaks_for_nobody_else_and_in_no_other_tenant(gate, shop, task, connect):
    action, bob = task.call("refund", REFUND), connect(person="bob")
    for attempt in (
        lambda: bob.approve(action.id, by="sue", plan_hash=action.plan_hash),
        lambda: bob.edit(action.id, by="sue", args=REFUND),
        lambda: bob.inbox("sue"),
        lambda: bob.actions(tenant="acme"),
    ):
        with refused("forbidden"):
            attempt()
    assert [each.id for each in bob.inbox("Bob")] == [action.id]
    assert [vote.by for vote in bob.approve(action.id, by="BOB", plan_hash=action.plan_hash).votes] == ["bob"]
    with refused("not_found"):
        connect(agent="bot", tenant="acme").action(action.id)


@sqlite_only
def test_an_app_relays_only_its_users_own_confirmations_and_answers(shop, task, connect):
    email, refund, question = task.call("email", EMAIL), task.call("refund", REFUND), task.ask("When?")
    task.escalate("Odd")
    app = connect(app="shop")
    assert [found.id for found in (*app.inbox("alice"), *app.questions(by="alice"))] == [email.id, question.id]
    assert app.approve(email.id, by="alice", plan_hash=email.plan_hash).state == "approved"
    assert app.answer(question.id, by="alice", answer="Now").answered_by == "alice"
    with refused("not_found"):
        app.approve(refund.id, by="bob", plan_hash=refund.plan_hash)


@sqlite_only
def test_a_list_holds_every_page_and_a_revoked_token_gets_none(gate, shop, task, connect, monkeypatch):
    monkeypatch.setattr(remote, "LARGEST_PAGE", 2)
    ids = [task.call("email", {**EMAIL, "body": str(number)}).id for number in range(5)]
    bob = connect(person="bob")
    assert [action.id for action in bob.actions()] == ids == sorted(action.id for action in bob.inbox())
    gate.tokens.revoke(gate.tokens.list()[0].id)
    with refused("unauthenticated"):
        bob.inbox()


@pytest.mark.parametrize(
    "url", ["", "localhost:8470", "ftp://x", "http://u:hunter2@x", "http://x:port", "http://x?a=1"]
)
def test_a_wrong_address_is_refused_without_being_quoted(url):
    with refused("invalid_url") as caught:
        Client(url, "token")
    assert "hunter2" not in str(caught.value)


@sqlite_only
def test_an_address_and_a_token_may_be_as_they_were_pasted(gate, shop, served):
    secret = gate.tokens.create(agent="bot").secret
    with Client(f" {served.url}/v1/ ", f"\ufeff{secret}\r\n") as client:
        assert client.schemas() and secret not in repr(client)
    for token in ("", None, "two\nlines"):
        with refused("invalid_token"):
            Client(served.url, token)


def test_importing_signoff_loads_no_web_stack():
    code = "import sys, signoff; signoff.Client('http://127.0.0.1:1', 't'); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert "signoff.sdk.client" in loaded
    assert not {"httpx", "httpcore", "fastapi", "starlette", "uvicorn", "jinja2", "authlib"} & set(loaded)


@sqlite_only
def test_a_token_proposes_a_sequence_only_of_its_own_tools(gate, shop, connect):
    task = connect(agent="bot", tools=["email", "tag"], for_actor="alice").task("ticket-1")
    steps = [("tag", {"order_id": "A1"}), ("email", EMAIL)]
    for wider in ([*steps, ("refund", REFUND)], json.dumps([*steps, {"tool": "refund", "args": REFUND}])):
        with refused("forbidden", "refund"):
            task.sequence(wider)
    job = task.sequence(steps)
    gate.approve(job.id, by="bob", plan_hash=job.plan_hash)
    assert (job.wait(60).state, len(shop.effects)) == ("succeeded", 2)
    with refused("forbidden"):
        connect(person="bob").task("ticket-1").sequence(steps)
