from tests.marks import sqlite_only
from tests.support import EMAIL, REFUND

pytestmark = sqlite_only

FORM = {
    "type": "object",
    "properties": {"account": {"type": "integer", "minimum": 1}, "urgent": {"type": "boolean"}},
    "required": ["account"],
}


def test_the_list_sets_my_questions_apart_and_hides_what_i_may_not_read(person, gate, task):
    assert "Nobody is asking you anything" in person("alice").open("/questions").text
    task.ask("Which address?")
    gate.task("other", actor="carl").escalate("Over my limit")
    mine, sues = person("alice").open("/questions").text, person("sue").open("/questions").text
    assert "For you Which address?" in mine
    assert "Over my limit" not in mine
    assert "For you Over my limit" in sues
    assert "Waiting for others Which address?" in sues


def test_only_the_actor_answers_and_their_words_stay_text(person, gate, task):
    question = task.ask("Send <b>all</b> of it\u202e?")
    url, bob = f"/questions/{question.id}", person("bob")
    page = bob.open(url)
    assert "Send <b>all</b> of it⟨U+202E⟩?" in page.text
    assert "Only alice can answer" in page.text
    assert not page.steps
    assert bob.insist(url, "answer", answer="Yes").status == 403
    page = person("alice").send(url, "answer", answer="Only <i>one</i>\r\nfile")
    assert gate.question(question.id).answer == "Only <i>one</i>\nfile"
    assert "alice answered" in page.text
    assert "Only <i>one</i>" in page.text
    assert not page.steps


def test_a_typed_form_keeps_long_integers_and_what_was_typed(person, gate, task):
    question, alice = task.ask("Where to?", form=FORM), person("alice")
    url = f"/questions/{question.id}"
    for wrong in ("12a", "-7"):
        page = alice.send(url, "answer", **{"/account": wrong})
        assert page.status == 400
        assert f'value="{wrong}"' in page.html
    alice.send(url, "answer", **{"/account": "9007199254740993", "/urgent": "false"})
    assert gate.question(question.id).answer == {"account": 9007199254740993, "urgent": False}


def test_an_answer_that_fills_an_argument_leads_to_the_new_request(person, gate, task):
    @gate.tool(effects={"external"}, ask_if_missing=True)
    def ship(parcels: int) -> None:
        """Ship parcels."""

    asked = task.call("ship", {})
    page = person("alice").send(f"/questions/{asked.questions[0].id}", "answer", **{"/": "3"})
    planned = gate.action(gate.action(asked.id).next_id)
    assert (planned.state, planned.args) == ("awaiting_approval", {"parcels": 3})
    assert f"/actions/{planned.id}" in page.links


def test_a_late_answer_is_told_that_the_question_expired(person, task, clock):
    question, alice = task.ask("Which?", options=["a", "b"], within="5m"), person("alice")
    page = alice.open(f"/questions/{question.id}")
    assert alice.send(page, "answer", option="2").status == 400
    clock.advance("6m")
    assert "It expired with no answer" in alice.open(page.path).text
    assert alice.send(page, "answer", option="1").status == 409


def test_an_escalation_is_passed_higher_and_concluded_there(person, gate, shop, task):
    task.call("tag", {"order_id": "A1"})
    question = task.escalate("Two addresses", to="approver", category="conflict", evidence={"on_file": "Xi'an"})
    url, bob = f"/questions/{question.id}", person("bob")
    page = bob.open(url)
    assert all(words in page.text for words in ("Two addresses", "facts conflict", "on_file: Xi'an", "Tag an order"))
    page = bob.send(page, "pass_on", to="supervisor", note="Above my limit")
    assert "It waits for someone with the role supervisor" in page.text
    assert not page.steps
    assert "Above my limit" in person("sue").send(url, "answer", answer="Use the newer one").text
    assert gate.question(question.id).answer == "Use the newer one"


def test_an_adopted_candidate_is_the_persons_own_request(person, gate, shop, task):
    @gate.tool(effects={"external"}, requires_role="finance")
    def waive() -> None:
        """Waive the fee."""

    calls = [{"tool": "waive", "args": {}}, {"tool": "refund", "args": REFUND}]
    question, sue = task.escalate("Over my limit", candidates=calls), person("sue")
    page = sue.open(f"/questions/{question.id}")
    assert [hidden["candidate"] for _, hidden in page.forms if "candidate" in hidden] == ["1"]
    landed = sue.send(page, "adopt")
    (adopted,) = gate.actions()
    assert (adopted.actor, adopted.state, landed.path) == ("sue", "awaiting_approval", f"/actions/{adopted.id}")


def test_an_escalation_can_end_in_a_takeover(person, gate, task):
    question = task.escalate("Stuck")
    assert "You have this task" in person("sue").send(f"/questions/{question.id}", "take_over").text
    assert (task.state().holder, gate.question(question.id).code) == ("sue", "taken_over")


def test_the_actor_supplies_the_evidence_that_an_approver_asked_for(person, gate, shop, task):
    question = gate.request_evidence(task.call("email", EMAIL).id, by="bob", text="Who asked for it?")
    page = person("alice").send(f"/questions/{question.id}", "answer", answer="The customer")
    assert "bob asked for more evidence" in page.text
    assert gate.question(question.id).answer == "The customer"
