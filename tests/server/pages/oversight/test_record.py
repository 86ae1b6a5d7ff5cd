"""The pages that tell what happened say which call it was, and lead to whatever they leave out."""

from tests.bank import THREE, Bank, run, send
from tests.marks import sqlite_only
from tests.support import EMAIL, REFUND, activate

pytestmark = sqlite_only


def test_the_timeline_the_brief_and_recovery_name_the_recipient(person, gate, shop, task):
    @gate.tool(effects={"external"})
    def text(to: str) -> None:
        """Send a text."""
        raise TimeoutError

    run(gate, task.call("email", EMAIL))
    run(gate, task.call("text", {"to": "<b>555-0100</b>"}))
    task.take_over(by="olga").hand_back()
    olga = person("olga")
    brief, timeline = olga.open("/tasks/ticket-1").text.split("Timeline")
    assert all("to: li@example.com · body: Hello Result: sent" in part for part in (brief, timeline))
    assert "to: <b>555-0100</b>" in olga.open("/recovery").text


def test_a_closed_review_is_linked_and_its_finding_can_be_read_whole(person, gate, open_gate, shop, task):
    activate(open_gate(), {"break_glass": {"role": "operator"}})
    action = task.call("refund", REFUND)
    gate.break_glass(action.id, by="olga", plan_hash=action.plan_hash, reason="Urgent")
    gate.review(action.id, by="sue", finding="\n".join(f"Point {number}" for number in range(60)))
    aud, story = person("aud"), f"/explain?id={action.id}"
    for path in ("/reviews", f"/actions/{action.id}", story, "/tasks/ticket-1"):
        assert f"/reviews/{action.id}" in aud.open(path).links
    for path in (story, "/tasks/ticket-1"):
        page = aud.open(path)
        assert "Point 59" not in page.text
        assert "Point 59" in aud.open(next(link for link in page.links if link.endswith("full=1"))).text


def test_the_case_shows_an_undo_under_way_and_then_who_accepted_the_batch(person, gate, task):
    Bank().behind(gate, batch="items", no_effect=PermissionError).before["b"].append(PermissionError("locked"))
    batch = send(gate, task, THREE)
    undo, olga = gate.compensate(batch.id, by="sue"), person("olga")
    case = olga.open(f"/recovery/{batch.id}")
    assert (f"/actions/{undo.id}" in case.links, case.steps) == (True, {"accept"})
    assert "olga accepted it as it stands: b is closed" in olga.send(case, "accept", evidence="b is closed").text
    for path in (f"/recovery/{batch.id}", f"/actions/{batch.id}"):
        assert "Partly done" not in olga.open(path).text
    assert "Accepted as it stands" in olga.open("/history").text


def test_a_denied_adoption_keeps_the_way_to_take_over(person, gate, open_gate, shop, task):
    activate(open_gate(), {"rules": [{"name": "by-hand", "tools": ["email"], "human_only": True}]})
    asked, sue = task.escalate("I may not", candidates=[{"tool": "email", "args": EMAIL}]), person("sue")
    page = sue.send(f"/questions/{asked.id}", "adopt")
    assert "The escalation is still open" in page.text
    assert "You have this task" in sue.send(page, "take_over").text


def test_a_list_that_is_cut_leads_to_the_rest(person, gate, task, monkeypatch):
    monkeypatch.setattr("signoff.server.pages.visit.SHOWN", 2)
    for number in range(3):
        task.ask(f"Question {number}?")
    alice = person("alice")
    page = alice.open("/questions")
    assert page.text.count("?") + 1 == alice.open(next(link for link in page.links if "all=1" in link)).text.count("?")
