"""The model repeats its messages to the user, so for a customer they hold no link and no staff names."""

import pytest

from signoff.integrations import host
from tests.customers import open_shop
from tests.marks import sqlite_only
from tests.support import EMAIL, activate, approve, refused

pytestmark = sqlite_only

LARGE = {"order": "A1", "amount": "800"}
INBOX = "https://inbox.example"


@pytest.fixture(autouse=True)
def _served(gate):
    gate._core.url = INBOX


def staff_in(*said):
    words = ("bob", "sue", "olga", "supervisor", "approver ", "admin", INBOX)
    return [(word, each) for each in said for word in words if word in each]


def test_it_says_whom_a_request_waits_for(gate, task):
    open_shop(gate)
    small, large = task.call("pay", {"order": "A2"}), task.call("pay", LARGE)
    assert small.message.startswith("Not executed yet: the user is being asked to confirm it in the app, by ")
    assert ("Staff decide after that." in large.message, "Staff" in small.message) == (True, False)
    confirmed, staffs = approve(gate, large, "alice"), task.call("close", {"account": "a"})
    assert confirmed.message.startswith("Not executed yet: the user has confirmed it, and it is waiting for staff")
    assert staffs.message.startswith("Not executed yet: it is waiting for staff")
    assert not staff_in(*(each.message for each in (small, large, confirmed, staffs)))


def test_a_new_policy_that_needs_the_user_is_not_said_to_need_staff(gate, task):
    open_shop(gate)
    action = approve(gate, task.call("close", {"account": "a"}), "sue")
    activate(gate, {"rules": [{"name": "both", "approvers": ["actor", "supervisor"]}]})
    assert "this now needs alice." in action.wait(0).message


def test_a_denial_names_the_entry_and_not_its_condition(gate, task):
    open_shop(gate)
    gate.tokens.create(app="shop")
    activate(gate, {"never": [{"name": "blocked", "when": 'actor in ["alice", "carl"]'}]})
    said = task.call("close", {"account": "a"}).message
    assert "'blocked'" in said and "carl" not in said


def test_whatever_staff_do_they_are_not_named(gate, task):
    open_shop(gate)
    first = approve(gate, task.call("pay", LARGE), "alice")
    gate.request_evidence(first.id, by="sue", text="Which parcel?")
    said = [
        gate.action(first.id),
        edited := gate.edit(first.id, by="sue", args={**LARGE, "amount": "700"}, reason="Less"),
    ]
    said += [gate.action(first.id), approve(gate, edited, "alice", "sue").wait(0)]
    said += [no := gate.reject(task.call("close", {"account": "a"}).id, by="sue", reason="It is in use")]
    said += [task.call("close", {"account": "a"}), task.call("close", {"account": "a"})]
    said += [gate.narrow(task.call("unsubscribe", {"lists": ["a", "b"]}).id, by="bob", without=["a"])]
    job = task.sequence([("close", {"account": "b"}), ("close", {"account": "c"}), ("close", {"account": "d"})])
    said += [job, gate.narrow(job.id, by="sue", without=["1"])]
    lost = approve(gate, task.call("pay", {"order": "lost"})).wait(0)
    said += [gate.resolve(lost.id, by="olga", outcome="abandoned", evidence="No trace")]
    waiting = task.call("pay", {"order": "A2"})
    gate.freeze(tool="pay", by="olga", reason="Audit")
    said += [gate.action(waiting.id), approve(gate, waiting), task.call("pay", {"order": "A2", "amount": "1"})]
    said += [task.sequence([("pay", {"order": "A2", "amount": "2"}), ("close", {"account": "e"})])]
    said += [raised := task.escalate("Help", to="supervisor"), task.escalate("Help", to="auditor")]
    said += [gate.answer(raised.id, by="sue", answer="Go on"), asked := task.ask("Which?")]
    lease = task.take_over(by="olga")
    said += [gate.action(waiting.id), task.call("close", {"account": "f"}), lease.hand_back()]
    assert "A member of staff said: It is in use" in no.message
    assert all("do not quote them" in each.message for each in said if "It is in use" in each.message)
    assert not [each.message for each in said if "Audit" in each.message or "No trace" in each.message]
    assert asked.message.startswith("The user is being asked in the app.")
    assert not staff_in(*(each.message for each in said))


def test_the_tools_that_ask_name_nobody(gate, task):
    open_shop(gate)
    gate.add_asking_tools(escalate_to="supervisor")
    asked, raised = (
        task.call("ask_person", {"question": "Which?"}),
        task.call("escalate", {"reason": "?", "category": "domain"}),
    )
    assert ("asked in the app" in asked.message, "waiting for staff" in raised.message) == (True, True)
    gate.answer(raised.questions[0].id, by="sue", answer="Go on")
    assert not staff_in(asked.message, raised.message, raised.wait(0).message, gate.action(raised.id).message)


@pytest.mark.parametrize(
    ("enrolled", "app", "has_link", "has_name", "is_customer"),
    [
        (True, "default", True, True, False),
        (False, "other", False, True, False),
        (False, "default", False, False, True),
    ],
)
def test_who_counts_as_a_customer(gate, shop, task, enrolled, app, has_link, has_name, is_customer):
    gate.people.add("ALICE" if enrolled else "carl", roles=())
    gate.tokens.create(app="shop", tenant=app)
    action = task.call("email", EMAIL)
    assert (INBOX in action.message, action.for_customer) == (has_link, is_customer)
    at_own_machine = f"{action.message} {host.where_to_decide(action, 'Use a terminal.')}"
    assert at_own_machine.count(INBOX) == (not is_customer)
    assert ("bob" in gate.reject(action.id, by="bob", reason="No").message) == has_name


@pytest.mark.parametrize(
    ("texts", "answered"),
    [
        ([f"Question {number}?" for number in range(7)], False),
        (["Sure?", "SURE", " sure ?!", "Sure?", "Sure.", "sure", "Sure??"], True),
        ([f"Question {number}?" for number in range(31)], True),
    ],
)
def test_questions_to_a_customer_are_limited_in_all_her_tasks(gate, task, clock, texts, answered):
    open_shop(gate)
    gate.add_asking_tools()
    for number, text in enumerate(texts[:-1]):
        asked = gate.task(f"chat-{number % 3}", "Alice").ask(text, key=str(number))
        if answered:
            gate.answer(asked.id, by="alice", answer="No")
    with refused("too_many_questions"):
        task.ask(texts[-1])
    assert task.call("ask_person", {"question": texts[-1]}, key="k").code == "too_many_questions"
    assert task.escalate("Help", to="supervisor").state == gate.task("other", "carl").ask(texts[-1]).state == "open"
    clock.advance("61m")
    assert task.call("ask_person", {"question": texts[-1]}, key="k").state == "needs_input"
