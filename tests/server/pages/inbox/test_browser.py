"""Deciding in Chromium, at both widths."""

from decimal import Decimal
from typing import Literal

import httpx
import pytest
from playwright.sync_api import expect

from signoff import Money, Preview, Target
from tests.marks import sqlite_only
from tests.server.browser import both_widths, look, press, screenshot, unfold
from tests.support import EMAIL, REFUND, activate, sql

pytestmark = sqlite_only


def approve_high_risk(page):
    unfold(page, "Approve…")
    page.get_by_label("I have read this request").check()
    press(page, "Approve this high-risk request")


@both_widths
def test_two_people_approve_a_refund_that_arrives_while_they_look(serve, visit, gate, phone):
    sent = []

    @gate.tool(effects="money")
    def refund(order_id: str, amount: Decimal) -> None:
        sent.append(amount)

    @refund.preview
    def _(order_id, amount):
        before, after = {"status": "delivered", "refunded": "0.00"}, {"status": "refunded", "refunded": str(amount)}
        return Preview(
            f"Refund {amount} CNY to Li Mei for order {order_id}",
            amount=Money(amount, "CNY"),
            targets=[Target("order", order_id, version=7, before=before, after=after)],
            evidence={"carrier's report": "Damaged in transit"},
            reversible=False,
        )

    served = serve(gate, worker=True)
    bob = visit(served, "bob", phone=phone)
    look(bob, "inbox-empty")
    task = gate.task("ticket-4812", actor="alice", agent="support-bot", goal="Settle the complaint about a kettle")
    action = task.call("refund", REFUND, note="The customer sent a photo of the broken kettle.")
    bob.get_by_role("link", name="Refund 128.00 CNY").click()
    sue = visit(served, "sue", action.url, phone=phone)
    approve_high_risk(bob)
    expect(bob.get_by_text("You have approved it")).to_be_visible()
    expect(sue.get_by_text("✓ bob, as approver")).to_be_visible()
    look(sue, "request")
    assert not sent
    assert sql(gate, "SELECT person FROM signoff_sightings ORDER BY person") == [("bob",), ("sue",)]
    approve_high_risk(sue)
    expect(bob.locator("#heading")).to_contain_text("Done")
    screenshot(bob, "request-done")
    assert sent == [Decimal("128.00")]
    served.close()


@both_widths
def test_an_edit_keeps_types_and_long_integers(served, visit, gate, task, phone):
    got = []

    @gate.tool(effects="external")
    def notify(user_id: int, text: str, urgent: bool, via: Literal["sms", "email"], tags: list[str]) -> None:
        got.append((user_id, text, urgent, via, tags))

    args = {"user_id": 9007199254740993, "text": "Hi", "urgent": False, "via": "sms", "tags": ["007"]}
    action = task.call("notify", args)
    page = visit(served, "bob", f"/actions/{action.id}", phone=phone)
    page.get_by_role("link", name="Edit").click()
    page.get_by_label("Text").fill("12")
    page.get_by_label("Via").select_option(label="email")
    look(page, "edit")
    press(page, "Save and review")
    expect(page.get_by_text("Edited by bob")).to_be_visible()
    screenshot(page, "request-edited")
    press(page, "Approve")
    expect(page.get_by_text("You approved it.")).to_be_visible()
    action.wait(timeout=0)
    assert got == [(9007199254740993, "12", False, "email", ["007"])]


@both_widths
def test_a_page_that_shows_an_older_revision_cannot_vote(served, visit, gate, shop, task, phone):
    action = task.call("email", EMAIL)
    stale = visit(served, "bob", f"/actions/{action.id}", phone=phone, java_script_enabled=False)
    live = visit(served, "bob", f"/actions/{action.id}", phone=phone)
    revision = gate.edit(action.id, by="alice", args={**EMAIL, "to": "wang@example.com"})
    expect(live.get_by_text("A newer request has taken the place")).to_be_visible()
    expect(live.get_by_role("button", name="Approve", exact=True)).to_have_count(0)
    press(stale, "Approve")
    expect(stale.get_by_role("alert")).to_contain_text("It was replaced by")
    stale.get_by_role("link", name="Open the newest").click()
    expect(stale.locator("#plan")).to_contain_text("wang@example.com")
    assert gate.action(revision.id).votes == ()


@both_widths
def test_two_tabs_are_one_vote_and_the_late_one_is_told(served, visit, gate, shop, task, phone):
    action = task.call("email", EMAIL)
    first = visit(served, "bob", f"/actions/{action.id}", phone=phone, java_script_enabled=False)
    second, third = first.context.new_page(), first.context.new_page()
    for tab in (second, third):
        tab.goto(f"/actions/{action.id}")
    for tab in (first, second):
        press(tab, "Approve")
        expect(tab.get_by_text("You approved it.")).to_be_visible()
        action.wait(timeout=0)
    unfold(third, "Reject…")
    third.get_by_label("Why not?").fill("Second thoughts")
    press(third, "Reject")
    expect(third.get_by_role("alert")).to_contain_text("It was approved by bob")
    assert (len(shop.effects), len(gate.action(action.id).votes)) == (1, 1)


def test_a_button_from_before_a_restart_still_works(serve, visit, gate, shop, task):
    action, first = task.call("email", EMAIL), serve(gate)
    page = visit(first, "bob", f"/actions/{action.id}")
    first.close()
    second = serve(gate, port=httpx.URL(first.url).port)
    press(page, "Approve")
    expect(page.get_by_text("You approved it.")).to_be_visible()
    second.close()


def test_what_a_model_wrote_stays_text_and_hides_nothing(served, visit, shop, task):
    markup = "<img src=x onerror=alert(1)> [link](https://evil.example) [bold]x[/] <!channel>"
    action = task.call(
        "email", {"to": "li\u202e@example.com", "body": f"{markup}\n你好\x1b[2J{' ' * 80}end"}, note=markup
    )
    page = visit(served, "bob", f"/actions/{action.id}")
    for text in (markup, "li⟨U+202E⟩@", "你好⟨U+001B⟩[2J⟨U+0020×80⟩end", "hidden characters"):
        expect(page.locator("main")).to_contain_text(text)
    expect(page.locator("main img, main a[href*=evil]")).to_have_count(0)
    screenshot(page, "request-hostile")


def test_the_keyboard_alone_ticks_two_requests_and_approves_them(served, visit, gate, shop, task):
    actions = [task.call("email", {**EMAIL, "body": body}) for body in "ab"]
    task.call("refund", REFUND)
    page = visit(served, "bob")
    for key in "jjxjx":
        page.keyboard.press(key)
    look(page, "inbox")
    page.get_by_role("button", name="Review the ticked ones together").press("Enter")
    page.wait_for_url("**/together*")
    look(page, "together")
    page.get_by_role("button", name="Approve the ticked ones").press("Enter")
    expect(page.get_by_text("You approved 2 of 2.")).to_be_visible()
    assert [gate.action(each.id).state for each in actions] == ["approved"] * 2
    page.goto("/history")
    look(page, "history")


@pytest.mark.parametrize("locale", ["en-GB", "zh-CN"])
def test_a_batch_of_text_changes_shows_as_diffs(served, visit, gate, task, locale):
    @gate.tool(effects="shared", batch="items")
    def rewrite(folder: str) -> None: ...

    @rewrite.preview
    def _(folder):
        text = "# Returns\n\nSend it back within {} days.\nKeep the receipt.\n"
        days = {17: 3}
        notes = [
            Target("note", f"{n}.md", before=text.format(14), after=text.format(days.get(n, 30))) for n in range(40)
        ]
        return Preview("Rewrite the return period in 40 notes", targets=notes, undo_within="24h")

    action = task.call("rewrite", {"folder": "help"})
    page = visit(served, "bob", f"/actions/{action.id}", phone=True, locale=locale, timezone_id="Asia/Shanghai")
    expect(page.locator("del").first).to_contain_text("within 14 days")
    expect(page.locator("ins").first).to_contain_text("within 3 days")
    look(page, f"batch-{locale}")
    page.locator("#targets").click()
    expect(page.locator("ins")).to_have_count(40)
    look(page, f"targets-{locale}")


def test_an_enrolled_actor_says_no_changes_her_mind_and_only_then_is_staff_asked(serve, visit, gate, shop, task):
    activate(gate, {"rules": [{"name": "both", "tools": ["email"], "approvers": ["actor", "supervisor"]}]})
    gate.people.add("alice")
    served, action = serve(gate), task.call("email", EMAIL)
    alice, sue = (visit(served, name, f"/actions/{action.id}", phone=True) for name in ("alice", "sue"))
    expect(sue.get_by_text("alice is asked first, and has not said yes.")).to_be_visible()
    expect(sue.get_by_role("button", name="Approve")).to_have_count(0)
    screenshot(sue, "consent-staff-first")
    screenshot(alice, "consent-actor")
    unfold(alice, "Reject…")
    press(alice, "Reject")
    expect(alice.get_by_text("You said no.")).to_be_visible()
    look(alice, "consent-declined")
    press(alice, "Go ahead after all")
    expect(alice.get_by_text("You have said yes. It waits for staff.")).to_be_visible()
    screenshot(alice, "consent-given")
    assert [each.previous_id for each in gate.inbox("sue")] == [action.id]
