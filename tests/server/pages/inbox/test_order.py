"""The writes of one turn, as an approver meets them."""

from playwright.sync_api import expect

from tests.engine.execution.test_order import Release, in_turn
from tests.marks import sqlite_only
from tests.server.browser import look, press


@sqlite_only
def test_they_stand_together_and_a_later_card_says_what_became_of_the_earlier(visit, served, gate, task):
    Release(gate)
    first = in_turn(gate, task, 0, "migrate")
    gate.task("other", actor="alice").call("deploy", {"n": 5})
    in_turn(gate, task, 1, "tag")
    last = in_turn(gate, task, 2, "deploy")
    page = visit(served, "bob", phone=True)
    expect(page.locator(".item").nth(1)).to_contain_text("After: ")
    look(page, "order-inbox")
    page.locator(f"#open-{last.id}").click()
    expect(page.locator(".row-after")).to_contain_text("Waiting for approval")
    expect(page.locator("#if-approved")).to_contain_text("once the earlier call has succeeded")
    look(page, "order-waiting")
    gate.reject(first.id, by="bob", reason="The backup is not done")
    page.goto(f"/actions/{last.wait(0).id}")
    expect(page.get_by_text("which did not succeed: rejected")).to_be_visible()
    expect(page.locator(".row-after")).to_contain_text("The backup is not done")
    look(page, "order-asked-again")
    press(page, "Approve")
    expect(page.get_by_text("You approved it. It runs once the earlier call has succeeded.")).to_be_visible()
