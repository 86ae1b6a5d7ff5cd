import pytest

from signoff import Preview
from tests.engine.execution.test_races import together
from tests.support import EMAIL, REFUND, activate, approve, chain, refused

PERMITS = {"grants": [{"name": "mail", "tools": ["email", "refund", "tag"], "max_duration": "2h", "max_uses": 5}]}
TO_LI = 'args.to == "li@example.com"'


@pytest.fixture(autouse=True)
def _permitted(open_gate, shop):
    activate(open_gate(), PERMITS)


def grant(task, tool="email", **given):
    return task.grant(tool, **{"by": "bob", "when": TO_LI, "lasting": "1h", "uses": 2, **given})


def mail(task, body="Hello", **args):
    return task.call("email", {**EMAIL, "body": body, **args})


def test_a_grant_answers_for_a_person_until_its_uses_are_spent(gate, task):
    given = grant(task)
    first = mail(task, "1")
    assert (first.state, first.tier, first.waiver) == ("succeeded", "L2", f"the standing grant {given.id}")
    assert [(each.id, each.used) for each in gate.grants()] == [(given.id, 1)]
    assert [event.who for event in chain(gate) if event.kind == "action.approved"] == ["person:bob"]
    assert [mail(task, body).state for body in "23"] == ["succeeded", "awaiting_approval"]
    assert gate.grants() == []


def test_a_grant_covers_one_tool_one_condition_and_one_task_for_a_while(gate, task, clock):
    gate.tool(lambda to, body: None, name="fax", effects="external")
    grant(task)
    outside = [task.call("fax", EMAIL), mail(task, to="x@example.com"), mail(gate.task("other", "alice"), "1")]
    outside.append(mail(task.child("c"), "2"))
    clock.advance("1h")
    assert {action.state for action in [*outside, mail(task, "3")]} == {"awaiting_approval"}


def test_a_grant_for_one_permitted_tool_does_not_cover_another(task):
    grant(task, "tag", when="true")
    assert mail(task).state == "awaiting_approval"


def test_a_grant_never_covers_l3(gate, task):
    grant(task, "refund", when="true")
    assert task.call("refund", REFUND).state == "awaiting_approval"


def test_a_grant_can_be_revoked(gate, task):
    given = grant(task)
    with refused("not_eligible"):
        gate.revoke_grant(given.id, by="mallory")
    assert gate.revoke_grant(given.id, by="alice").revoked
    assert (gate.grants(), mail(task).state) == ([], "awaiting_approval")


def test_a_grant_is_checked_again_when_its_approval_is_used(open_gate, gate, shop, task, clock):
    expired = mail(task)
    clock.advance("30m")
    given = grant(task)
    retried = open_gate().task(task.id).retry(expired.id)
    readings = []

    # The second reading comes between the grant's approval and its use.
    @shop.email.preview
    def _(to, body):
        readings.append(1)
        if len(readings) == 2:
            gate.revoke_grant(given.id, by="bob")
        return Preview("Send an email")

    assert (retried.state, task.retry(expired.id).code, shop.effects) == ("planning", "approval_void", [])


@pytest.mark.parametrize(
    ("code", "given"),
    [
        ("grant_not_permitted", {"tool": "lookup"}),
        ("grant_not_permitted", {"lasting": "3h"}),
        ("grant_not_permitted", {"uses": 6}),
        ("not_eligible", {"by": "olga"}),
        ("invalid_grant", {"uses": 0}),
        ("invalid_grant", {"when": "args.to =="}),
    ],
)
def test_a_grant_beyond_the_policy_or_its_giver_is_refused(gate, task, code, given):
    with refused(code):
        grant(task, **given)
    assert gate.grants() == []


@pytest.mark.parametrize(
    "stricter",
    [
        {"grants": []},
        {"rules": [{"name": "legal", "tools": ["email"], "approvers": ["legal"]}]},
        {"limits": [{"name": "few", "per": "task", "window": "1h", "calls": 0, "then": "L2"}]},
    ],
)
def test_a_stricter_policy_sends_the_call_to_a_person(open_gate, task, stricter):
    grant(task)
    activate(open_gate(), PERMITS | stricter)
    assert mail(task).state == "awaiting_approval"


def test_a_grant_ends_with_its_givers_role(gate, task):
    grant(task)
    gate.people.add("bob", roles=())
    assert mail(task).state == "awaiting_approval"


def test_a_grant_ends_when_the_task_changes_hands(gate, task):
    grant(task, by="alice")
    lease = task.take_over(by="olga")
    with refused("not_with_agent"):
        grant(task)
    lease.hand_back()
    assert (gate.grants(), mail(task).state) == ([], "awaiting_approval")


def test_a_condition_that_cannot_be_answered_asks_a_person(task):
    grant(task, when="args.to.missing == 1")
    assert mail(task).state == "awaiting_approval"


def test_a_grant_does_not_rest_on_facts_that_no_preview_gave(shop, task):
    grant(task, when="targets <= 5")
    assert mail(task, "1").state == "awaiting_approval"
    shop.email.preview(lambda: Preview("Send an email"))
    assert mail(task, "2").state == "succeeded"


def test_a_repeat_an_edit_and_a_revoked_call_go_to_a_person(gate, task):
    stopped = approve(gate, mail(task, "Stopped"))
    gate.revoke(stopped.id, by="bob", reason="Wrong text")
    grant(task, uses=5)
    assert task.retry(stopped.id).state == "awaiting_approval"
    assert [mail(task).state, mail(task).state] == ["succeeded", "awaiting_approval"]
    edited = gate.edit(mail(task, to="x@example.com").id, by="alice", args={**EMAIL, "body": "Edited"})
    assert edited.state == "awaiting_approval"


def test_a_grant_does_not_answer_a_spot_check(open_gate, task):
    activate(open_gate(), PERMITS | {"tiers": {"L1": {"sample": 1}}})
    grant(task, "tag", when="true")
    assert task.call("tag", {"order_id": "A1"}).state == "awaiting_approval"


def test_uses_are_exact_under_concurrency(shop, task):
    grant(task)
    states = together(*[lambda n=n: mail(task, str(n)).state for n in range(6)])
    assert (states.count("succeeded"), states.count("awaiting_approval"), len(shop.effects)) == (2, 4, 2)
