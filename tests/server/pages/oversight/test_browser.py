"""The flows that matter most, in Chromium at both widths; and every page under axe-core."""

from playwright.sync_api import expect

from tests.bank import THREE, Bank, lost, pass_time, send
from tests.marks import sqlite_only
from tests.server.browser import accessible, both_widths, look, press, screenshot, unfold
from tests.support import EMAIL, REFUND, activate, approve

pytestmark = sqlite_only


@both_widths
def test_a_question_arrives_by_itself_and_is_answered(served, visit, gate, task, phone):
    gate.people.add("alice")
    page = visit(served, "alice", "/questions", phone=phone)
    expect(page.get_by_text("Nobody is asking you anything")).to_be_visible()
    question = task.ask("Which test data should go?", options=["Staging only", "Staging and the load test"])
    page.get_by_role("link", name="Which test data should go?").click()
    page.get_by_label("Staging only").check()
    if phone:
        look(page, "question")
    press(page, "Send the answer")
    expect(page.get_by_role("heading", name="alice answered")).to_be_visible()
    assert gate.question(question.id).answer == "Staging only"
    screenshot(page, "question-answered")


@both_widths
def test_a_person_takes_over_works_and_hands_back(served, visit, gate, shop, task, phone):
    task.call("lookup", {"order_id": "A1"})
    approve(gate, task.call("refund", REFUND, note="The parcel arrived broken.")).wait(timeout=0)
    draft = task.call("email", EMAIL)
    page = visit(served, "olga", "/tasks/ticket-1", phone=phone)
    screenshot(page, "task")
    unfold(page, "Take over")
    press(page, "Take over now")
    expect(page.get_by_role("heading", name="You have this task")).to_be_visible()
    unfold(page, "Note what you did elsewhere")
    page.get_by_label("What you did outside Signoff").fill("Phoned the warehouse")
    assert task.call("tag", {"order_id": "A2"}).code == "human_in_control"
    gate.task("other", actor="olga").ask("This makes the page refresh")
    expect(page.get_by_text("Not run: denied")).to_be_visible()
    press(page, "Add the note")
    expect(page.locator(".timeline")).to_contain_text("Phoned the warehouse")
    unfold(page, "Make a call")
    if phone:
        look(page, "task-held")
    page.get_by_role("link", name="tag", exact=True).click()
    page.get_by_label("Order id").fill("A1")
    if phone:
        look(page, "call")
    press(page, "Make the call")
    page.wait_for_url("**/actions/*")
    page.goto("/tasks/ticket-1")
    unfold(page, "Resume the agent")
    page.get_by_label("A note for the agent").fill("Only the survey is left")
    press(page, "Hand it back")
    unfold(page, "What the agent was told")
    screenshot(page, "task-back")
    brief = task.brief
    assert (task.control, brief.note, brief.outside) == ("agent", "Only the survey is left", ("Phoned the warehouse",))
    assert [step.action_id for step in brief.needs_approval_again] == [draft.id]
    assert shop.effects[1:] == [("tag", "A1", "new")]


@both_widths
def test_an_operator_checks_again_and_settles_an_unknown_outcome(served, visit, gate, task, clock, phone):
    bank = Bank().behind(gate)
    bank.before["a"].append(lost())
    action = send(gate, task)
    pass_time(gate, clock)
    page = visit(served, "olga", "/recovery", phone=phone)
    if phone:
        look(page, "recovery")
    page.get_by_role("link", name="Credit 5 to a").click()
    asked = len(bank.lookups)
    press(page, "Check again")
    expect(page.get_by_text("The provider was asked again")).to_be_visible()
    assert len(bank.lookups) == asked + 1
    page.get_by_role("radio", name="It happened You found").check()
    page.get_by_label("Evidence").fill("Line 7 of today's statement")
    if phone:
        look(page, "case")
    press(page, "Record it")
    expect(page.get_by_text("Your finding is recorded.")).to_be_visible()
    assert (gate.action(action.id).state, len(bank.requests)) == ("succeeded", 1)


def test_every_other_page_is_accessible_with_all_its_forms_open(served, visit, open_gate, gate, shop, task):
    activate(open_gate(), {"break_glass": {"role": "operator"}, "grants": [{"name": "mail", "tools": ["email"]}]})
    gate.people.add("ada", {"admin", "operator", "supervisor", "approver"})
    bank = Bank().behind(gate, batch="items", no_effect=PermissionError)
    bank.before["b"].append(PermissionError("The account is locked."))
    partial, urgent = send(gate, task, THREE), task.call("refund", REFUND)
    waiting = task.call("refund", REFUND | {"order_id": "A2"})
    gate.break_glass(urgent.id, by="olga", plan_hash=urgent.plan_hash, reason="Both approvers are on a plane.")
    escalation = task.escalate(
        "The customer wants 900 CNY back, and the order was for 128.",
        category="authority",
        evidence={"order": "A1", "paid": "128.00 CNY"},
        candidates=[{"tool": "refund", "args": REFUND}, {"tool": "email", "args": EMAIL}],
    )
    fields = {"street": {"type": "string"}, "parcels": {"type": "integer"}, "express": {"type": "boolean"}}
    form = gate.task("ticket-2", actor="ada").ask("Where should it go?", form={"type": "object", "properties": fields})
    gate.task("ticket-3", actor="alice", goal="Move the subscription").take_over(by="olga")
    task.grant("email", by="bob", when='args.to.endsWith("@example.com")', lasting="2h", uses=5)
    gate.tokens.create(agent="helper", tools=["refund", "crm.*"], lasting="30d")
    gate.freeze(by="olga", reason="The mail server sends duplicates", tool="email")
    gate.channels.add("mail", apprise="mailto://127.0.0.1?from=signoff@example.com&to={address}")
    gate.channels.link("mail", "bob", "bob@example.com")
    pages = {
        "questions": "/questions",
        "escalation": f"/questions/{escalation.id}",
        "form": f"/questions/{form.id}",
        "partial": f"/recovery/{partial.id}",
        "glass": f"/actions/{waiting.id}/break-glass",
        "reviews": "/reviews",
        "review": f"/reviews/{urgent.id}",
        "tasks": "/tasks",
        "task-open": "/tasks/ticket-1",
        "duty": "/duty",
        "explain": f"/explain?id={partial.id}",
        "insight": "/insight?days=7",
    } | {name: f"/admin/{name}" for name in ("people", "channels", "grants", "freeze", "tokens")}
    page = visit(served, "ada", "/reviews", phone=True)
    for name, path in pages.items():
        assert page.goto(path).status == 200
        screenshot(page, name)
        page.evaluate("[...document.querySelectorAll('main details')].slice(0, 4).forEach((each) => each.open = true)")
        accessible(page)
        if page.locator("main details").count():
            screenshot(page, f"{name}-unfolded")
    page.get_by_label("Name", exact=True).fill("mailer")
    press(page, "Make the token")
    expect(page.get_by_role("heading", name="The token for mailer")).to_be_visible()
    look(page, "token-made")
