"""Outliers, unread text and the list of targets, in Chromium at a phone's width."""

from decimal import Decimal

from playwright.sync_api import expect

from signoff import Money, Preview, Target
from tests.marks import sqlite_only
from tests.server.browser import look, press, screenshot, unfold
from tests.support import payouts

pytestmark = sqlite_only


def test_one_large_payout_among_many_cannot_be_missed(serve, visit, gate, task):
    @gate.tool(effects="money")
    def pay(rows: list[dict]) -> None: ...

    @pay.preview
    def _(rows):
        targets = [Target("payee", row["email"], amount=Money(row["amount"], "EUR")) for row in rows]
        total = Money(sum(Decimal(row["amount"]) for row in rows), "EUR")
        return Preview("Pay 500 suppliers", targets=targets, amount=total)

    rows = payouts(500)
    rows[336]["amount"] = "48000.00"
    rows[20]["email"] = "li@ex\u0430mple.com"
    action = task.call("pay", {"rows": rows})
    page = visit(serve(gate), "bob", f"/actions/{action.id}", phone=True)
    expect(page.locator("#plan").get_by_text("48,000.00 EUR, far above")).to_be_in_viewport()
    expect(page.get_by_text(action.reasons[0])).to_be_hidden()
    unfold(page, "How the policy decided")
    expect(page.get_by_text(action.reasons[0])).to_be_visible()
    unfold(page, "Approve…")
    for words in ("p336@example.com: amount is 48,000.00", "only looks like li@example.com", "you have not read it"):
        expect(page.locator(".second-step")).to_contain_text(words)
    look(page, "outlier")

    page.locator("#targets").click()
    listed = page.locator(".targets > li")
    expect(listed.first).to_contain_text("p336@example.com (unlike the rest)")
    expect(page.locator(".stands-out")).to_have_count(2)
    page.get_by_label("Search").fill("P33")
    page.get_by_label("Order").select_option(label="amount, smallest first")
    press(page, "Filter")
    expect(listed).to_have_count(11)
    expect(listed.last).to_contain_text("48,000.00")
    screenshot(page, "outlier-targets")


def test_nobody_approves_unread_text_untold(serve, visit, gate, shop, task):
    body = "".join(f"Line {n} of the usual terms.\n" for n in range(40)) + "Pay to our NEW bank account"
    long, short = (task.call("email", {"to": "li@example.com", "body": text}) for text in (body, "Hello"))
    page = visit(serve(gate), "bob", f"/together?pick={long.id}&pick={short.id}", phone=True)
    expect(page.get_by_text("you have not read it: Arguments.")).to_be_visible()
    screenshot(page, "unread-together")
    press(page, "Approve the ticked ones")
    page.wait_for_url("/")
    assert [gate.action(each.id).state for each in (long, short)] == ["awaiting_approval", "approved"]

    page.goto(f"/actions/{long.id}")
    expect(page.locator("#decision")).to_contain_text("you have not read it: Arguments.")
    expect(page.locator("#approve-button")).to_have_text("Approve without reading the rest")
    screenshot(page, "unread")
    page.get_by_role("link", name="Read all of it").click()
    expect(page.locator("#plan")).to_contain_text("NEW bank account")
    press(page, "Approve")
    expect(page.get_by_text("You approved it.")).to_be_visible()
