"""A sequence that has stopped, on the Recovery page of a phone."""

from playwright.sync_api import expect

from signoff import NoEffect
from tests.engine.decisions.test_sequence_amendments import Release, finish, mail, put, stopped
from tests.marks import sqlite_only
from tests.server.browser import look, press, unfold


@sqlite_only
def test_the_rest_is_proposed_and_then_the_finished_steps_are_undone(gate, task, served, visit):
    release = Release(gate)
    job = stopped(gate, task, release, [put("a"), mail("x"), put("b"), mail("y")], mail_y=NoEffect("Bounced"))
    page = visit(served, "olga", phone=True)
    page.goto(f"/recovery/{job.id}")
    unfold(page, "Undo the finished steps")
    expect(page.locator("#undone li")).to_have_text(["Put b", "Put a"])
    expect(page.locator("#case")).to_contain_text("Not undone: Step 2 (mail)")
    look(page, "sequence-stopped")
    press(page, "Propose the rest")
    finish(gate, *gate.inbox(by="bob"))
    page.goto(f"/recovery/{job.id}")
    expect(page.locator("#case")).to_contain_text("The rest was done")
    unfold(page, "Undo the finished steps")
    press(page, "Propose undoing it")
    expect(page.locator("main")).to_contain_text("Not undone: Step 1 of the rest (mail)")
    look(page, "sequence-undo")
