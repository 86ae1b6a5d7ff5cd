"""The story, the measures and the metrics, and who may have them."""

import pytest

from tests.audit.exports import busy
from tests.marks import sqlite_only
from tests.support import EMAIL, activate

pytestmark = sqlite_only


@pytest.fixture
def refund(gate, clock):
    gate.people.add("ada", {"auditor"})
    gate.people.add("zed", {"auditor"}, tenant="other")
    return busy(gate, clock)


def test_only_those_who_watch_a_tenant_get_its_figures(served, refund):
    ada, zed = served.bearer(person="ada"), served.bearer(person="zed", tenant="other")
    assert 'tool="refund"' in ada.get("/metrics").text
    assert 'tool="refund"' not in zed.get("/metrics").text
    assert [each.get("/v1/report").json()["overall"]["calls"] for each in (ada, zed)] == [4, 0]
    others = served.http(), served.bearer(agent="bot"), served.bearer(person="bob")
    assert [each.get("/metrics").status_code for each in others] == [401, 403, 403]
    assert ada.get("/v1/explain", params={"id": refund.plan_hash}).json()["approval_id"] == refund.id
    assert zed.get("/v1/explain", params={"id": refund.plan_hash}).status_code == 404


def test_a_sighting_makes_a_late_approval_hasty(served, gate, refund, clock):
    bob, ada = served.bearer(person="bob"), served.bearer(person="ada")
    action = gate.task("ticket-1").call("email", EMAIL | {"body": "Again"})
    clock.advance(100)
    assert bob.post(f"/v1/actions/{action.id}/seen", json={}).status_code == 204
    gate.approve(action.id, by="bob", plan_hash=action.plan_hash)
    assert ada.get("/v1/report").json()["overall"]["hasty_approval_rate"] == 2 / 4


def test_the_pages_tell_the_story_and_draw_the_measures(served, refund, open_gate):
    ada = served.signed_in("ada")
    assert "What was sent is what was approved." in ada.get("/explain", params={"id": "ticket-1"}).text
    assert "Nothing is known as" in ada.get("/explain", params={"id": "<b>"}).text
    assert "<rect" in ada.get("/insight").text
    activate(open_gate(), {"observe": ["refund"]})
    assert "Only observed, so nobody is asked: refund" in ada.get("/").text
