"""One person and one role, whatever the spelling."""

import json

import pytest

from signoff import Pending, Rejected
from signoff.engine.identity import roles
from signoff.engine.queries import listing
from signoff.policy.rules import Policy
from tests.audit.exports import check, exported, rewritten
from tests.support import EMAIL, REFUND, Shop, approve, refused

SPELLINGS = [
    ("alice@example.com", "Alice@Example.COM"),
    ("alice", " alice "),
    ("alice", "\uff41\uff4c\uff49\uff43\uff45"),
    ("jos\u00e9", "JOSE\u0301"),
    ("strauß", "STRAUSS"),
]


@pytest.mark.parametrize(("enrolled", "actor"), SPELLINGS)
def test_nobody_votes_on_their_own_request_under_another_spelling(gate, shop, enrolled, actor):
    gate.people.add(enrolled, {"approver", "supervisor"})
    action = gate.task("t", actor=actor).call("refund", REFUND)
    assert gate.inbox(enrolled) == []
    with refused("not_eligible", "on behalf of"):
        approve(gate, action, enrolled)


@pytest.mark.parametrize(("by", "actor"), SPELLINGS)
def test_an_actor_confirms_answers_and_is_listed_under_another_spelling(gate, shop, by, actor):
    task = gate.task("t", actor=actor)
    action, question = task.call("email", EMAIL), task.ask("Which day?")
    assert [each.id for each in (*gate.inbox(by), *gate.questions(by=by))] == [action.id, question.id]
    filters = listing.Filters(actor=by)
    assert [row.id for row in listing.history(gate._core, "default", filters).rows] == [action.id]
    assert [row.id for row in listing.tasks(gate._core, "default", filters)[0]] == ["t"]
    assert gate.answer(question.id, by=by, answer="Monday").answer == "Monday"
    assert approve(gate, action, by).wait(0).state == "succeeded"
    assert gate.task("t", actor=by).state().actor == actor
    assert check(gate, exported(gate)).executions == 1


def test_another_spelling_is_the_enrolled_person_and_fills_no_second_seat(gate, shop, task):
    assert gate.people.add(" Bob", {"approver", "supervisor"}).id == "bob"
    assert [person.id for person in gate.people.list()] == ["bob", "olga", "sue"]
    action = approve(gate, task.call("refund", REFUND), "BOB", "bob", "Bob")
    assert (action.state, [vote.by for vote in action.votes]) == ("awaiting_approval", ["bob"])
    assert gate.inbox("BOB") == []
    assert gate.revoke(action.id, by="boB", reason="Too soon.").votes == ()


def test_an_export_in_which_two_spellings_fill_two_seats_fails(gate, shop, task):
    approve(gate, task.call("refund", REFUND)).wait(0)

    def forge(records):
        return [json.loads(json.dumps(record).replace("sue", "Bob")) for record in records]

    with refused("audit_broken", "without its quorum"):
        check(gate, rewritten(gate, exported(gate, "default", "ticket-1"), forge))


def test_an_editor_is_barred_and_a_disabled_actor_stopped_under_any_spelling(gate, shop, task):
    edited = gate.edit(task.call("refund", REFUND).id, by="BOB", args=REFUND | {"amount": "1"})
    with refused("not_eligible", "edited it"):
        approve(gate, edited, "Bob")
    gate.people.disable("OLGA")
    assert gate.task("t", actor="Olga").call("tag", {"order_id": "A1"}).code == "actor_disabled"


def test_a_limit_counts_all_spellings_of_an_actor(open_gate):
    gate = open_gate(policy={"limits": [{"name": "one", "per": "actor", "window": "1h", "calls": 1}]})
    Shop(gate)
    actors = ("Ann", "ANN", "anne")
    states = [gate.task(actor, actor=actor).call("tag", {"order_id": actor}).state for actor in actors]
    assert states == ["succeeded", "denied", "succeeded"]


def test_a_rejection_outside_any_task_is_remembered_for_all_spellings(open_gate):
    first, second = open_gate(actor="Ann"), open_gate(actor="ANN")
    with pytest.raises(Pending) as asked:
        Shop(first).email(**EMAIL)
    first.reject(asked.value.action.id, by="ann", reason="Wrong customer.")
    with pytest.raises(Rejected):
        Shop(second).email(**EMAIL)


def test_a_holder_and_a_delegate_are_known_under_any_spelling(gate, shop, task):
    assert task.take_over(by="OLGA").by == task.take_over(by="Olga").by == "olga"
    with refused("invalid_delegate"):
        gate.people.away("bob", "1d", delegate="BOB")
    assert gate.people.away("Sue", "1d", delegate="OLGA").delegate == "olga"
    assert approve(gate, gate.task("t", actor="alice").call("refund", REFUND), "bob", "Olga").state == "approved"


def test_a_role_works_in_any_spelling_in_a_policy_and_on_a_person(open_gate):
    gate = open_gate(policy={"rules": [{"name": "r", "tools": "refund", "approvers": ["DPO", "Approver"]}]})
    Shop(gate)
    assert gate.people.add("bob", [" APPROVER ", "approver"]).roles == {"approver"}
    assert gate.people.add("dee", "dpo").roles == {"DPO"}
    task = gate.task("t", actor="alice")
    question = task.escalate("Is this lawful?", to="Dpo")
    assert [each.id for each in gate.questions(by="dee")] == [question.id]
    assert approve(gate, task.call("refund", REFUND), "dee", "bob").wait(0).state == "succeeded"
    assert check(gate, exported(gate)).executions == 1


def test_two_spellings_of_a_role_in_a_policy_are_one_seat(open_gate):
    seats = {"a": ["DPO"], "b": ["dpo"]}
    rules = [{"name": name, "tools": "email", "approvers": each} for name, each in seats.items()]
    gate = open_gate(policy={"rules": [*rules, {"name": "c", "tools": "refund", "approvers": "Supervisor"}]})
    Shop(gate)
    task = gate.task("t", actor="alice")
    assert task.call("email", EMAIL)._plan.terms.seats == ("DPO",)
    assert task.call("refund", REFUND)._plan.terms.seats == ("supervisor", "approver")


def test_a_slip_for_a_known_role_is_refused_and_a_new_role_is_not(open_gate):
    gate = open_gate(policy={"rules": [{"name": "r", "approvers": ["finance_eu", "dpo"]}]})
    slips = {"approver": "aprover approvers Aproover", "admin": "amdin admins", "supervisor": "superviser"}
    slips |= {"finance_eu": "finance-eu financeeu finanse_eu", "dpo": "dop"}
    for meant, typed in slips.items():
        for role in typed.split():
            with refused("unknown_role", f"Did you mean '{meant}'"):
                gate.people.add("bob", role)
            with refused("unknown_role"):
                gate.people.on_call(role, [])
    for joined in ("approver, admin", "approver admin"):
        with refused("invalid_name"):
            gate.people.add("bob", joined)
    own = {"finance_us", "approver2", "senior_approver", "cfo", "cpo", "editor", "moderator", "legal", "财务"}
    assert gate.people.add("bob", own).roles == own


def test_a_policy_that_names_a_slip_for_a_role_in_use_is_refused(gate):
    def checked(*approvers):
        with gate._core.db.read() as session:
            roles.check_policy(session, Policy.model_validate({"rules": [{"name": "r", "approvers": approvers}]}))

    gate.people.add("fay", "finance")
    checked("Finance", "legal")
    for typed, meant in [("finanse", "finance"), ("aprover", "approver")]:
        with refused("invalid_policy", f"Did you mean '{meant}'"):
            checked(typed)
