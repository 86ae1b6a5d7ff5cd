"""Approve, and allow a program here: in a real browser, at a phone's width."""

from playwright.sync_api import expect

from signoff import Tool
from signoff.readers import Shell
from tests.marks import sqlite_only
from tests.server.browser import look, press

pytestmark = sqlite_only


def test_one_press_approves_and_allows_and_insight_counts_by_program(visit, served, gate, task, tmp_path):
    (root := tmp_path / "work").mkdir()
    gate.add(Tool("sh", {"type": "object"}, lambda args: None, reader=Shell("command", root=root)))

    def sh(command):
        return task.call("sh", {"command": command})

    action = sh("pytest tests | tail")
    page = visit(served, "bob", f"/actions/{action.id}", phone=True)
    expect(page.locator("#allow-terms")).to_contain_text("up to 50 more times within 8 h")
    look(page, "offer")
    press(page, "Approve, and allow pytest here for this task")
    expect(page.get_by_text("You approved it, and gave the grant.")).to_be_visible()
    assert sh("pytest -q").state == "succeeded"

    page.get_by_role("link", name="See or revoke the grant").click()
    expect(page.get_by_text("1 of 50 used")).to_be_visible()
    look(page, "offer-given")
    press(page, "Revoke")
    expect(page.get_by_text("The grant is revoked.")).to_be_visible()
    assert sh("pytest -x").state == "awaiting_approval"

    page.goto(f"/actions/{(code := sh('python -c 1')).id}")
    expect(page.locator("#approve-button")).to_be_visible()
    expect(page.locator("#allow-button")).to_have_count(0)
    gate.reject(code.id, by="bob", reason="No")
    sh("ls")
    gate.people.add("ada", roles={"auditor"})
    page = visit(served, "ada", "/insight", phone=True)
    expect(page.locator("#parts tbody tr")).to_have_text(["sh pytest31020", "sh python10011", "sh ls11000"])
    look(page, "insight-parts")
