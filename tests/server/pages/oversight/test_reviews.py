import pytest

from tests.marks import sqlite_only
from tests.support import REFUND, activate

pytestmark = sqlite_only


@pytest.fixture
def refund(open_gate, shop, task):
    activate(open_gate(), {"break_glass": {"role": "operator"}})
    return task.call("refund", REFUND)


def test_break_glass_is_off_without_a_policy(person, shop, task):
    page = person("olga").open(f"/actions/{task.call('refund', REFUND).id}/break-glass")
    assert "Break-glass is off" in page.text
    assert not page.steps


def test_break_glass_takes_the_role_the_box_and_the_plan_that_was_shown(person, gate, refund):
    url, olga, bob = f"/actions/{refund.id}/break-glass", person("olga"), person("bob")
    sure = {"reason": "The shop is down", "understood": "yes"}
    assert not bob.open(url).steps
    assert bob.insist(url, "break", plan_hash=refund.plan_hash, **sure).status == 403
    assert olga.insist(url, "break", plan_hash="0" * 64, **sure).status == 409
    assert olga.send(url, "break", reason="The shop is down").status == 400
    assert gate.action(refund.id).state == "awaiting_approval"
    olga.send(url, "break", **sure)
    assert gate.action(refund.id).state == "approved"


def test_a_review_stays_open_until_someone_else_closes_it(person, gate, refund):
    gate.break_glass(refund.id, by="olga", plan_hash=refund.plan_hash, reason="The shop is down")
    url, olga, sue = f"/reviews/{refund.id}", person("olga"), person("sue")
    assert "Waiting for others Refund 128.00" in olga.open("/reviews").text
    assert olga.insist(url, "review", finding="Fine").status == 403
    assert url in sue.open("/reviews").links
    page = sue.send(url, "review", finding="Justified")
    assert "The shop is down sue reviewed it Justified" in page.text
    assert "Nothing for you to review" in sue.open("/reviews").text
