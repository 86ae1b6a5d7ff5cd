import pytest

from tests.support import EMAIL, activate, approve, outbox, refused

pytestmark = pytest.mark.usefixtures("shop")


def mail(task, body="Hello", **options):
    return task.call("email", {**EMAIL, "body": body}, **options)


def reject(gate, action):
    return gate.reject(action.id, by="bob", reason="Wrong customer")


def test_the_same_call_gets_the_earlier_reason_and_pings_nobody(gate, task):
    rejected = reject(gate, mail(task, key="1"))
    notices = len(outbox(gate))
    for key in "2345":
        again = mail(task, key=key)
        assert (again.state, again.code) == ("denied", "rejected_twin")
        assert "bob said: Wrong customer" in again.message
    assert (len(outbox(gate)), gate.inbox("bob"), task.control) == (notices, [], "agent")
    with refused("not_retriable"):
        task.retry(rejected.id)


def test_a_rejection_is_remembered_for_an_hour_and_only_warns_in_other_tasks(gate, task, clock):
    reject(gate, mail(task, key="1"))
    elsewhere = mail(gate.task("other", "alice"))
    assert elsewhere.state == "awaiting_approval"
    assert "Wrong customer" in elsewhere.warnings[0]
    clock.advance("59m")
    assert mail(task, key="2").code == "rejected_twin"
    clock.advance("1m")
    assert mail(task, key="2").state == "awaiting_approval"


def test_retrying_an_expired_twin_does_not_slip_past_a_rejection(gate, task, clock):
    expired = mail(task, key="1")
    clock.advance("30m")
    reject(gate, mail(task, key="2"))
    assert task.retry(expired.id).code == "rejected_twin"


def test_someone_who_could_decide_may_lift_a_rejection(gate, task):
    action = mail(task, key="1")
    with refused("not_rejected"):
        gate.lift_rejection(action.id, by="bob")
    reject(gate, action)
    with refused("not_eligible"):
        gate.lift_rejection(action.id, by="mallory")
    assert gate.lift_rejection(action.id, by="bob").state == "rejected"
    assert mail(task, key="2").state == "awaiting_approval"


def test_three_rejected_variants_in_a_row_pause_the_task_until_a_person_resumes_it(gate, task, clock):
    child, waiting = task.child("c"), mail(task, "Waiting")
    for body in "123":
        assert task.control == "agent"
        reject(gate, mail(task, body))
    assert (task.status, task.state().cause, task.interrupted(0)) == ("paused", "rejections", True)
    assert (waiting.wait(0).state, waiting.wait(0).code) == ("cancelled", "task_paused")
    assert [event.kind for event in outbox(gate)].count("control.paused") == 1
    clock.advance("7d")
    gate.tick()
    assert mail(task, "4").code == mail(child, "4").code == "task_paused"
    with refused("not_eligible"):
        task.resume(by="bob")
    task.resume(by="alice", note="Write to Wu instead")
    assert (task.brief.note, child.control) == ("Write to Wu instead", "agent")
    reject(gate, mail(task, "4"))
    assert task.control == "agent"


def test_an_approval_ends_the_run_of_rejections_and_a_harmless_call_does_not(open_gate, gate, task):
    activate(open_gate(), {"pause_after_rejections": 2})
    reject(gate, mail(task, "1"))
    approve(gate, mail(task, "2"))
    reject(gate, mail(task, "3"))
    task.call("tag", {"order_id": "A1"})
    assert task.control == "agent"
    reject(gate, mail(task, "4"))
    assert task.control == "paused"
