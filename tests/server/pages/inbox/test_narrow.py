"""Dropping targets on a phone."""

from playwright.sync_api import expect

from signoff import Money
from tests.marks import sqlite_only
from tests.payouts import Payouts, rows
from tests.server.browser import look, press, screenshot
from tests.support import EMAIL

pytestmark = sqlite_only


def tick(page, name):
    page.get_by_role("checkbox", name=name, exact=True).check()


def test_ticks_outlast_searching_and_paging_with_no_script(serve, visit, gate, task):
    Payouts(gate)
    batch = task.call("pay", rows(250))
    page = visit(serve(gate), "bob", f"/actions/{batch.id}", phone=True, java_script_enabled=False)
    page.locator("#narrow").click()
    tick(page, "payee p1")
    tick(page, "payee p2")
    press(page, "Next page")
    tick(page, "payee p150")
    page.get_by_label("Search").fill("p24")
    page.get_by_label("Search").press("Enter")
    press(page, "Tick all 11 found")
    page.get_by_role("checkbox", name="payee p24", exact=True).uncheck()
    screenshot(page, "narrow-ticks")
    page.get_by_label("Search").fill("nobody")
    press(page, "Filter")
    press(page, "Show all")
    page.get_by_role("checkbox", name="payee p2", exact=True).uncheck()
    press(page, "Drop the ticked ones…")
    expect(page.locator("#left")).to_contain_text("Left: 238. They come to 2,859 EUR, not 3,000 EUR.")
    page.get_by_label("Why?").fill("<b>Paid</b> last week")
    press(page, "Drop and review")
    expect(page.locator(".row-dropped")).to_contain_text("<b>Paid</b> last week")
    [left] = gate.inbox("bob")
    assert [each.target.id for each in left.dropped] == ["p1", "p150", *(f"p{n}" for n in range(240, 250))]


def test_an_outlier_is_dropped_from_the_card_and_an_old_page_changes_nothing(serve, visit, gate, task):
    Payouts(gate, shares=False)
    batch, served = task.call("pay", rows(40, p7=9000)), serve(gate)
    page, late = (visit(served, name, f"/actions/{batch.id}", phone=True) for name in ("bob", "sue"))
    late.locator("#narrow").click()
    tick(late, "payee p3")
    look(late, "narrow-targets")
    press(late, "Drop the ticked ones…")

    page.get_by_role("link", name="Drop the one that stands out…").click()
    look(page, "narrow-confirm")
    press(page, "Drop and review")
    expect(page.locator(".row-dropped")).to_contain_text("payee p7")
    expect(page.locator(".row-stands_out")).to_have_count(0)
    expect(page.locator("#approve-opener")).to_be_visible()
    screenshot(page, "narrow-card")

    press(late, "Drop and review")
    expect(late.get_by_role("alert")).to_contain_text("bob dropped payee p7")
    [left] = gate.inbox("bob")
    assert (len(left.dropped), left.preview.amount) == (1, Money(468, "EUR"))
    damaged = page.request.get(f"{served.url}/actions/{left.id}/narrow?ticks=eJw")
    assert (damaged.status, "address is damaged" in damaged.text()) == (400, True)


def test_a_step_and_a_target_of_another_step_are_dropped(serve, visit, gate, shop, task):
    Payouts(gate)
    job = task.sequence([("email", EMAIL), ("pay", rows(3)), ("pay", rows(1, p0=500))])
    page = visit(serve(gate), "bob", f"/actions/{job.id}", phone=True)
    page.locator("#narrow").click()
    tick(page, "step 3 (pay)")
    screenshot(page, "narrow-steps")
    press(page, "Drop the ticked ones…")
    expect(page.locator("#left")).to_contain_text("Left: 2. They come to 33 EUR, not 533 EUR.")
    press(page, "Drop and review")
    page.locator("#narrow").click()
    page.get_by_role("link", name="Drop some of its 3 targets…").click()
    tick(page, "payee p1")
    press(page, "Drop the ticked ones…")
    press(page, "Drop and review")
    for name in ("step 3 (pay)", "payee p1"):
        expect(page.locator("#plan")).to_contain_text(name)
    screenshot(page, "narrow-sequence")
    assert gate.inbox("bob")[0].preview.amount == Money(22, "EUR")
