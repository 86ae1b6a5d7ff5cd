"""A sequence on a phone: one card, a second step, live progress, and a step that comes back."""

from playwright.sync_api import expect

from signoff import Preview, Target
from tests.marks import sqlite_only
from tests.server.browser import look, press, unfold
from tests.support import JOB, activate, approve

pytestmark = sqlite_only


def test_from_the_inbox_to_the_last_step(gate, shop, task, served, visit):
    action = approve(gate, task.sequence(JOB), "sue")
    page = visit(served, "bob", phone=True)
    expect(page.locator(".item-title")).to_have_text(["3 steps: tag, refund, email"])
    page.locator(".item-title").click()
    expect(page.locator("#plan .row-step dt")).to_have_text(["Step 1", "Step 2", "Step 3"])
    unfold(page, "Approve…")
    expect(page.locator(".second-step")).to_contain_text("128.00 CNY")
    expect(page.locator(".second-step")).to_contain_text("There is no way back after step 2 (refund).")
    look(page, "sequence")
    page.locator("#checked").check()
    press(page, "Approve this high-risk request")
    expect(page.locator("#heading")).to_contain_text("Approved, not run yet")

    shop.versions["A1"] = 2
    action.wait(timeout=0)
    expect(page.locator("#heading")).to_contain_text("Step 2 of 3 waits for a person")
    expect(page.locator("progress")).to_have_attribute("value", "1")
    look(page, "sequence-waits")
    page.locator("#open-step").click()
    expect(page.locator("#heading")).to_contain_text("Since its sequence was planned")
    look(page, "sequence-step")
    page.locator("#open-sequence").click()
    approve(gate, gate.action(action.id).steps[1])
    action.wait(timeout=0)
    expect(page.locator(".row-step.is-succeeded")).to_have_count(3)

    page.goto("/history")
    expect(page.locator(".item-title")).to_have_count(1)
    page.goto(f"/explain?id={action.id}")
    look(page, "sequence-explain")
    page.goto(f"/tasks/{task.id}")
    look(page, "sequence-task")


def test_a_steps_evidence_is_only_for_those_who_decide_the_sequence(gate, shop, task, served):
    note = gate.tool(lambda: None, name="note", effects={"reversible"})
    note.preview(lambda: Preview("Note", targets=[Target("order", "A1")], evidence={"score": "fraud 0.93"}))
    finance = {"rules": [{"name": "finance", "tools": ["email"], "tier": "L2", "approvers": ["finance"]}]}
    gate.people.add("alice")
    gate.people.add("fay", roles={"finance"})
    activate(gate, finance)
    action = task.sequence([("note", {}), JOB[2]])
    for who, sees in (({"person": "fay"}, True), ({"person": "alice"}, False), ({"agent": "bot"}, False)):
        http = served.bearer(**who)
        for path in (action.id, f"{action.id}/card", f"{action.steps[0].id}/card"):
            reply = http.get(f"/v1/actions/{path}")
            assert (reply.status_code, "fraud 0.93" in reply.text) == (200, sees), (who, path)
        if "person" in who:
            assert ("fraud 0.93" in served.signed_in(who["person"]).get(f"/explain?id={action.id}").text) == sees


def test_a_token_reads_a_sequence_only_if_it_may_use_every_steps_tool(shop, task, served):
    action, denied = task.sequence(JOB), task.sequence([JOB[0], ("nothing", {}), JOB[1]])
    every, some = (served.bearer(agent="bot", tools=tools) for tools in (["tag", "refund", "email"], ["tag", "email"]))
    assert every.get(f"/v1/actions/{action.id}").status_code == 200
    assert [some.get(f"/v1/actions/{each.id}").status_code for each in (action, denied)] == [403, 403]


def test_a_long_sequences_page_has_every_step_and_a_way_past_them(shop, task, served):
    action = task.sequence([("email", {"to": f"p{n}@example.com", "body": "<b>Hi</b>"}) for n in range(12)])
    page = served.signed_in("bob").get(f"/actions/{action.id}").text
    assert page.index("If a step fails") < page.index('href="#decision"') < page.index("to: p11@example.com")
    assert page.count('class="row-step') == 12 and "<b>" not in page
