"""A grant that is made from a request covers only what its form says."""

import re
from typing import Any

import pytest
from playwright.sync_api import expect
from pydantic import SecretStr

from tests.integrations.test_hosted import Host, schema
from tests.server.browser import look, press
from tests.support import activate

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
    press(page, "Give the grant")
    expect(page.get_by_text("The grant is given")).to_be_visible()
    gate.revoke(mail.id, by="alice", reason="Granted instead")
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
    expect(page.get_by_text("Allows any value of body")).to_be_hidden()
    page.get_by_label(re.compile("^body is")).uncheck()
    expect(page.get_by_text("Allows any value of body")).to_be_visible()
    look(page, "grant")
    press(page, "Give the grant")
    expect(page.get_by_text("It allows any value of body.")).to_be_visible()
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
    press(page, "Give the grant")
    expect(page.get_by_text("The grant is given")).to_be_visible()
    assert host.call({"to": "wu"}).state == "succeeded"
    for more in ({"body": "Hello"}, {"bcc": "eve"}, {"bcc": None}):
        assert host.call({"to": "xu", **more}).state == "awaiting_approval"
