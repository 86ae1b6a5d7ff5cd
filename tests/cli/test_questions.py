from datetime import date
from decimal import Decimal
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, Field

from signoff import Ambiguous
from tests.marks import both_ways, sqlite_only
from tests.support import EMAIL, REFUND

pytestmark = [sqlite_only, both_ways]


class Address(BaseModel):
    zip: str
    floor: int
    fee: Decimal = Decimal(0)
    lift: bool = False
    speed: Literal["slow", "fast"] | None = None


def test_a_question_is_listed_for_its_actor_and_answered(signoff, gate, task):
    question = task.ask("Which [bold]day[/bold]?\x1b[2J")
    for line in ("inbox --by alice", "question list --by alice", f"question show {question.id}"):
        shown = signoff(line)
        assert question.id in shown and "Which [bold]day[/bold]?⟨U+001B⟩" in shown and "\x1b" not in shown
    assert "No question waits for olga" in signoff("question list --by olga")
    signoff.refuses("not_eligible", f"question answer {question.id} Monday --by olga")
    signoff.refuses("not_answered", f"question answer {question.id} --by alice", "\n")
    assert signoff.json(f"question answer {question.id} 007 --by alice")["answer"] == "007"
    signoff.refuses("already_answered", f"question answer {question.id} --by alice")
    assert "007" in signoff(f"show {question.id}")
    assert [found["state"] for found in signoff.json("question list --task ticket-1")] == ["answered"]


def test_an_option_is_chosen_by_name_or_by_number(signoff, gate, task):
    def answered(options, how, typed=None):
        question = task.ask("Which?", options=options, key=how + repr(typed))
        signoff(f"question answer {question.id} {how} --by alice", typed)
        return gate.question(question.id).answer

    assert answered(["Red", "Blue"], "blue") == answered(["Red", "Blue"], "--option 2") == "Blue"
    assert answered(["Red", "Blue"], "", "green\n2\n") == "Blue"
    assert answered(["2", "5"], "", "1\n2\n") == "2"
    signoff.refuses("invalid_answer", f"question answer {task.ask('So?', options=['a']).id} --option 0 --by alice")


def test_a_form_is_filled_in_with_its_types_intact(signoff, gate, task):
    ids = [task.ask("Where?", form=Address, key=str(number)).id for number in range(3)]
    shown = signoff(f"question show {ids[0]}")
    assert "floor (integer; required)" in shown and "speed (slow or fast; optional)" in shown
    assert "'floor'" in signoff.refuses("invalid_answer", f"question answer {ids[0]} --set flor=1 --by alice")
    signoff.refuses("invalid_answer", f"question answer {ids[0]} --set zip=1 --set floor=top --by alice")
    expected = {"zip": "00120", "floor": 2**60, "fee": "1.50", "lift": True}
    Path("answer.json").write_text(str(expected).replace("'", '"').replace("True", "true"), "utf-8-sig")
    signoff(f"question answer {ids[0]} --set zip=00120 --set floor={2**60} --set fee=1.50 --set lift=yes --by alice")
    signoff(f"question answer {ids[1]} --value @answer.json --by alice")
    signoff(f"question answer {ids[2]} --by alice", f"00120\n{2**60}\n1.50\ny\n\n")
    assert [gate.question(id).answer for id in ids] == [expected | {"speed": None}] * 3


def test_an_answer_plans_the_call_afresh(signoff, gate, task):
    @gate.tool(effects={"external"})
    def notify(floor: int = 0) -> None: ...

    @notify.preview
    def _(floor: int):
        raise Ambiguous("Which floor?", argument="floor")

    action = task.call("notify", {})
    assert "planned afresh" in signoff(f"question answer {action.questions[0].id} 12 --by alice")
    assert gate.action(gate.action(action.id).next_id).args == {"floor": 12}


def test_an_escalation_is_passed_on_and_a_candidate_adopted(signoff, gate, shop, task):
    task.call("tag", {"order_id": "A1"})
    candidates = [{"tool": "email", "args": EMAIL}, {"tool": "refund", "args": REFUND}]
    id = task.escalate("Two refunds", category="conflict", evidence={"paid": 2}, candidates=candidates).id
    shown = signoff(f"question show {id}")
    assert all(part in shown for part in ("conflict", "paid: 2", "2. refund", "(succeeded", "task take-over ticket-1"))
    signoff.refuses("nobody_has_role", f"question pass {id} --to legal --note Yours --by sue")
    signoff(f"question pass {id} --to operator --note Yours --by sue")
    assert id in signoff("inbox --by olga") and "sue, to operator: Yours" in signoff(f"show {id}")
    for which in ("", "--candidate 0", "--candidate 3"):
        signoff.refuses("no_such_candidate", f"question adopt {id} {which} --by olga")
    adopted = signoff.json(f"question adopt {id} --candidate 2 --by olga")
    gate.tick()  # The command has no tools, so a worker plans the call.
    assert (adopted["tool"], adopted["actor"], gate.question(id).adopted_id) == ("refund", "olga", adopted["id"])


def test_an_approver_asks_for_evidence_and_reads_it_on_the_card(signoff, gate, shop, task):
    action = task.call("email", EMAIL)
    asked = signoff.json(f"request-evidence {action.id} 'Did Li ask for it?' --by bob")
    task.supply_evidence(asked["id"], "Yes, in the second message")
    shown = signoff(f"show {action.id}")
    assert "Did Li ask for it?" in shown and "Yes, in the second message" in shown and "unverified" in shown
    assert gate.action(action.id).state == "awaiting_approval"


def test_reviewing_the_inbox_asks_for_evidence_and_goes_on_to_questions(signoff, gate, shop, task):
    action = task.call("refund", REFUND)
    first, second = task.escalate("Odd", key="1"), task.escalate("Odder", key="2")
    assert f"{second.id}: skipped" in signoff("inbox --review --by sue", "m\nThe receipt\nGo ahead\n\n")
    assert [question.text for question in gate.action(action.id).questions] == ["The receipt"]
    assert [gate.question(question.id).answer for question in (first, second)] == ["Go ahead", None]


class Visit(BaseModel):
    day: date
    guests: int = Field(2, ge=1, le=9)
    meals: list[Literal["Lunch", "Dinner"]] = []


def test_a_default_is_shown_before_it_is_taken_or_recorded_as_not_given(signoff, gate, task):
    asked, passed_over = (task.ask("When?", form=Visit, key=key).id for key in "ab")
    assert "guests (integer; optional; at least 1; at most 9; default: 2)" in signoff(f"question show {asked}")
    # After the refusal, Enter keeps the meals.
    signoff(f"question answer {asked} --by alice", "2027-02-30\n\nlunch, dinner\n2027-02-28\n\n\n")
    answered = gate.question(asked)
    assert answered.answer == {"day": "2027-02-28", "guests": 2, "meals": ["Lunch", "Dinner"]}
    assert answered.defaulted == ()
    assert "not as your answer: guests, meals" in signoff(
        f"question answer {passed_over} --set day=2027-02-28 --by alice"
    )
    assert "form's default: guests, meals" in gate.question(passed_over).message
    assert "Not answered, so the default" in " ".join(signoff(f"question show {passed_over}").split())


def test_a_long_answer_comes_from_a_file_and_one_over_the_limit_leaves_the_question_open(signoff, gate, task):
    id, text = task.ask("Which?").id, "长" * 9_996 + "\nEND"
    Path("answer.txt").write_text(f"{text}!", "utf-8-sig")
    signoff.refuses("too_large", f"question answer {id} --file answer.txt --by alice")
    Path("answer.txt").write_text(f"{text}\n", "utf-8-sig", newline="\r\n")
    signoff(f"question answer {id} --file answer.txt --by alice")
    assert text in gate.question(id).message
