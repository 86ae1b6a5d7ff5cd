"""A grant that is made from a request covers only what its form says."""

import re
from typing import Any

import pytest
from playwright.sync_api import expect
from pydantic import SecretStr

from signoff import Money, Preview, Target
from tests.integrations.test_hosted import Host, schema
from tests.marks import sqlite_only
from tests.server.browser import look, press
from tests.server.pages.inbox.test_requests import post, read
from tests.support import EMAIL, activate

GIVE = "Approve it, and give the grant"
MAIL = {
    "to": ["li@example.com", "wu@example.com"],
    "body": "The figures for this week. " * 600,
    "weight": 0.5,
    "reply_to": None,
    "headers": {"priority": 1, "id": 2**70},
    "password": "hunter2-hunter2",
}


@pytest.fixture
def mail(gate, open_gate, task):
    activate(open_gate(), {"grants": [{"name": "mail", "tools": ["mail"]}]})

    @gate.tool(effects={"external"})
    def mail(
        to: list[str], body: str, weight: float, reply_to: str | None, headers: dict[str, Any], password: SecretStr
    ) -> None:
        """Send a mail."""

    return task.call("mail", MAIL)


def outcome(task, **changed):
    return task.check("mail", MAIL | changed).outcome


def test_every_box_ticked_pins_every_argument(visit, served, gate, task, mail):
    page = visit(served, "bob", f"/actions/{mail.id}/grant")
    page.get_by_label(re.compile("^body is")).check()
    press(page, GIVE)
    expect(page.get_by_text("could only be a repeat")).to_be_visible()
    page.get_by_label(re.compile("^It does not repeat")).uncheck()
    press(page, GIVE)
    expect(page.get_by_text("The grant is given")).to_be_visible()
    assert mail.wait(0).state == "succeeded"
    others = [
        {"to": ["li@example.com", "eve@elsewhere.test"]},
        {"to": [*MAIL["to"], "eve@elsewhere.test"]},
        {"body": MAIL["body"] + "!"},
        {"weight": 0.51},
        {"reply_to": "eve@elsewhere.test"},
        {"headers": {"priority": True, "id": 2**70}},
        {"headers": {"priority": 1, "id": 2**70 + 1}},
        {"headers": MAIL["headers"] | {"bcc": "eve@elsewhere.test"}},
        {"password": "another-password"},
    ]
    assert [outcome(task, **each) for each in others] == ["needs_approval"] * len(others)
    assert task.call("mail", MAIL, key="again").state == "succeeded"
    assert gate.grants()[0].same == tuple(sorted(MAIL))


def test_the_form_says_what_is_freed(visit, served, task, mail):
    page = visit(served, "bob", f"/actions/{mail.id}/grant")
    assert MAIL["password"] not in page.content()
    expect(page.get_by_text("Allows any value of weight")).to_be_hidden()
    expect(page.get_by_text("Allows any value of body")).to_be_visible()
    look(page, "grant")
    press(page, GIVE)
    expect(page.get_by_text("It allows any value of body.")).to_be_visible()
    assert (mail.wait(0).state, outcome(task)) == ("succeeded", "needs_approval")
    assert outcome(task, body="Other words") == "runs"
    assert outcome(task, body="Other words", to=["eve@elsewhere.test"]) == "needs_approval"
    page.goto("/admin/grants")
    expect(page.get_by_text("Free: body.")).to_be_visible()
    look(page, "grants")


def test_an_argument_that_the_request_lacked_is_not_covered(visit, served, gate, open_gate):
    activate(open_gate(), {"grants": [{"name": "mail", "tools": ["mail"]}]})
    host = Host(gate, schema=schema("to", "body") | {"additionalProperties": True})
    page = visit(served, "bob", f"/actions/{host.call({'to': 'li'}).id}/grant")
    page.get_by_label(re.compile(r"^to is")).uncheck()
    press(page, GIVE)
    expect(page.get_by_text("The grant is given")).to_be_visible()
    assert host.call({"to": "wu"}).state == "succeeded"
    for more in ({"body": "Hello"}, {"bcc": "eve"}, {"bcc": None}):
        assert host.call({"to": "xu", **more}).state == "awaiting_approval"


def as_offered(http, action, **typed):
    """Send the form as the page has it."""
    address = f"/actions/{action.id}/grant"
    page = read(http, address)
    boxes = dict.fromkeys(re.findall(r'name="(bound-\d+)" value="yes" checked', page.html), "yes")
    hidden = {name: value for name, value in page.forms[-1][1].items() if name != "csrf"}
    return post(http, address, **hidden | boxes | {"uses": "5", "lasting": "900s"} | typed)


@sqlite_only
def test_a_grant_as_offered_passes_the_next_call_which_links_to_it_in_words(served, gate, open_gate, task):
    small = {"name": "small", "tools": ["credit"], "when": 'amount <= 200 && currency == "EUR"', "tier": "L2"}
    activate(open_gate(), {"allow": [small], "grants": [{"name": "some", "tools": ["credit", "ping"]}]})
    gate.tool(lambda host: None, name="ping", effects="external")

    @gate.tool(effects="money")
    def credit(order_id: str, account_id: str, amount: int) -> None: ...

    @credit.preview
    def _(order_id, account_id, amount):
        targets = [Target("order", order_id), Target("account", account_id)]
        return Preview("Credit", amount=Money(amount, "EUR"), targets=targets)

    bob, args = served.signed_in("bob"), {"order_id": "A1", "account_id": "li", "amount": 50}
    for first in (task.call("credit", args), task.call("ping", {"host": "a"})):
        assert "You approved it. The grant is given." in as_offered(bob, first).text
        assert first.wait(0).state == "succeeded"
    assert task.call("ping", {"host": "a"}, key="again").state == "succeeded"
    for beyond in ({"amount": 51}, {"account_id": "eve"}):
        assert task.check("credit", args | beyond).outcome == "needs_approval"
    passed = task.call("credit", args | {"order_id": "A2", "amount": 20})
    gate.revoke_grant(gate.grants(tool="credit")[0].id, by="bob")
    [link] = [each for each in read(bob, f"/actions/{passed.id}").links if each.startswith("/admin/grants?")]
    for page in (read(bob, link), read(bob, "/tasks/ticket-1")):
        assert "the amount is at most 50" in page.text and "<=" not in page.text
    assert "account_id is li" in read(bob, link).text and "Revoked" in read(bob, link).text


@sqlite_only
def test_no_grant_is_offered_or_given_that_could_not_apply(served, gate, open_gate, shop, task):
    activate(open_gate(), {"grants": [{"name": "mail", "tools": ["email"], "when": 'args.to != "eve"'}]})
    bob, action = served.signed_in("bob"), task.call("email", EMAIL)
    assert "in advance" not in read(bob, f"/actions/{task.call('email', EMAIL | {'to': 'eve'}).id}").text
    assert "does not meet the condition" in as_offered(bob, action, when='args.to == "wu"').text
    assert "has changed since you saw it" in as_offered(bob, action, plan_hash="0").text
    assert (gate.grants(), gate.action(action.id).votes) == ([], ())
