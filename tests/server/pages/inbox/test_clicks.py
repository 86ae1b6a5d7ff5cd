"""A click does what the page said."""

import re
from decimal import Decimal

import pytest
from playwright.sync_api import expect

from signoff import Money, Preview
from tests.marks import sqlite_only
from tests.server.browser import look, press
from tests.server.pages.inbox.test_requests import post, read
from tests.support import EMAIL, REFUND, activate

pytestmark = [sqlite_only, pytest.mark.usefixtures("shop")]


@pytest.fixture
def bob(served):
    return served.signed_in("bob")


def mails(task, bodies):
    return [task.call("email", {**EMAIL, "body": body}) for body in bodies]


def ticked(actions):
    return {f"plan:{each.id}": each.plan_hash for each in actions}


def test_a_group_totals_what_is_ticked_and_says_what_became_of_each(visit, served, open_gate, gate, task):
    two = {"name": "two", "tools": ["book"], "when": "amount > 1000", "approvers": ["approver", "supervisor"]}
    small = {"name": "small", "tools": ["book"], "when": 'amount <= 2000 && currency == "EUR"', "tier": "L2"}
    activate(open_gate(), {"rules": [two], "allow": [small]})

    @gate.tool(effects="money")
    def book(price: Decimal) -> None: ...

    book.preview(lambda price: Preview(f"Book for {price}", amount=Money(price, "EUR")))
    actions = [task.call("book", {"price": price}) for price in ("0.10", "1200.20", "7.00")]
    page = visit(served, "bob", "/together?" + "&".join(f"pick={each.id}" for each in actions), phone=True)
    expect(page.locator("#total")).to_contain_text("1,207.3")
    page.get_by_label("Book for 7").uncheck()
    expect(page.locator("#total")).to_contain_text("1,200.3")
    look(page, "together-total")
    press(page, "Approve the ticked ones")
    expect(page.get_by_text("Approved: 1 of 2. Still waiting for another person")).to_be_visible()
    expect(page.locator(".item", has_text="Book for 1200")).to_contain_text("It needs another person's too")
    expect(page.locator("#sections .count")).to_have_text("1")
    look(page, "together-decided")


def test_a_group_rejection_counts_once_and_one_that_pauses_says_so_first(bob, gate, task):
    six = mails(task, "abcdef")
    assert "You rejected 3 of 3" in post(bob, "/together", decision="reject", reason="No", **ticked(six[:3])).text
    assert (task.control, len(gate.inbox("bob"))) == ("agent", 3)
    address = f"/actions/{six[4].id}"
    assert "pause" not in read(bob, address).text
    gate.reject(six[3].id, by="bob", reason="No")
    stale = post(bob, f"{address}/reject", plan_hash=six[4].plan_hash, reason="No", pauses="")
    assert (stale.status, task.control) == (409, "agent")
    assert "No</textarea>" in stale.html
    assert "are cancelled: 1." in stale.text and "Reject, and pause the task" in stale.text
    assert "untick here are cancelled too" in read(bob, "/together", params={"pick": [six[4].id, six[5].id]}).text
    assert (
        "now paused" in post(bob, f"{address}/reject", plan_hash=six[4].plan_hash, reason="No", pauses=six[4].id).text
    )


def test_a_freeze_reaches_open_pages_and_approve_says_that_it_waits(visit, served, gate, task):
    action = task.call("email", EMAIL)
    page = visit(served, "bob", f"/actions/{action.id}", phone=True)
    expect(page.locator("#if-approved")).to_contain_text("After it, this runs.")
    gate.freeze(by="olga", reason="The mail server sends duplicates", tool="email")
    expect(page.locator("#if-approved")).to_contain_text("such calls are frozen")
    expect(page.get_by_text("Frozen by olga")).to_be_visible()
    look(page, "frozen-request")
    page.goto("/")
    expect(page.locator("#freezes")).to_contain_text("Every call to email")
    expect(page.locator(".item")).to_contain_text("Frozen")
    look(page, "frozen-inbox")
    page.goto(f"/actions/{action.id}")
    press(page, "Approve")
    expect(page.get_by_text("You approved it, but such calls are frozen.")).to_be_visible()
    page.goto("/admin/freeze")
    expect(page.get_by_text("run as soon as it is lifted: 1")).to_be_visible()


def test_someone_with_no_role_learns_of_a_freeze_on_all_writes_and_not_why(served, gate):
    gate.people.add("alice", ())
    gate.freeze(by="olga", reason="A leak")
    gate.freeze(by="olga", reason="A leak", tool="email")
    text = read(served.signed_in("alice"), "/").text
    assert "All writes" in text and not re.search("leak|email|olga", text)


def test_an_edit_that_nobody_could_approve_says_so_before_it_is_saved(visit, served, open_gate, gate, task):
    activate(
        open_gate(), {"rules": [{"name": "outside", "tools": ["email"], "when": 'args.to == "eve"', "tier": "L3"}]}
    )
    assert "seat: supervisor" in read(served.signed_in("sue"), f"/actions/{task.call('refund', REFUND).id}/edit").text
    action = task.call("email", EMAIL)
    page = visit(served, "bob", f"/actions/{action.id}/edit", phone=True)
    page.locator("[name='/to']").fill("eve")
    press(page, "Save and review")
    expect(page.locator("#dead-end")).to_contain_text("nobody could finish approving")
    assert gate.action(action.id).state == "awaiting_approval"
    expect(page.get_by_text("Not saved:")).to_have_count(0)
    look(page, "edit-dead-end")
    press(page, "Save anyway")
    expect(page.get_by_text("Your edit is saved")).to_be_visible()
    assert gate.action(gate.action(action.id).next_id).args["to"] == "eve"


def test_next_request_walks_through_all_of_them_whether_or_not_they_are_decided(bob, gate, task):
    def after(action):
        return re.search(r'id="next" href="/actions/(\w+)"', read(bob, f"/actions/{action.id}").html)[1]

    task.call("refund", REFUND), mails(task, "abc")
    order = gate.inbox("bob")
    assert list(map(after, order)) == [each.id for each in order[1:] + order[:1]]
    gate.approve(order[2].id, by="bob", plan_hash=order[2].plan_hash)
    assert (after(order[1]), after(order[2])) == (order[3].id, order[3].id)


def test_a_group_leaves_what_is_unusual_unticked_and_tells_like_titles_apart(visit, served, gate, task):
    @gate.tool(effects="external")
    def credit(points: list[int]) -> None:
        """Give store credit."""

    plain, alike = (task.call("email", EMAIL | {"to": to}) for to in ("li@example.com", "bob@p\u0430ypal.com"))
    odd = task.call("credit", {"points": [10, 12, 11, 13, 90_000, 12, 10, 11]})
    gate.freeze(by="olga", reason="Incident")
    page = visit(served, "bob", "/together?" + "&".join(f"pick={each.id}" for each in (plain, alike, odd)), phone=True)
    assert [box.is_checked() for box in page.get_by_role("checkbox").all()] == [True, False, False]
    expect(page.get_by_text("It starts unticked, because something in it is unusual.")).to_have_count(2)
    press(page, "Approve the ticked ones")
    expect(page.get_by_role("listitem").filter(has_text="such calls are frozen")).to_contain_text("to: li@example.com")
