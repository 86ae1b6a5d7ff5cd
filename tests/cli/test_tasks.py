from tests.marks import both_ways, sqlite_only
from tests.support import EMAIL, approve

pytestmark = [sqlite_only, both_ways]


def test_tasks_are_listed_with_their_status(signoff, gate, shop, task, clock):
    waiting = task.call("email", EMAIL)
    for id in ("second", "third"):
        clock.advance(1)
        gate.task(id, actor="wu").call("tag", {"order_id": id})
    signoff("task close third --by olga")
    listed = [(found["id"], found["status"]) for found in signoff.json("task list")]
    assert listed == [("second", "working"), ("ticket-1", "requires_action")]
    assert "more than these 1" in signoff("task list --limit 1")
    assert [found["id"] for found in signoff.json("task list --ended")] == ["third"]
    shown = signoff("task status ticket-1")
    assert "requires action" in shown and waiting.id in shown and "Settle the complaint" in shown
    assert "task list" in signoff.refuses("not_found", "task status ticket-2")


def test_a_person_takes_over_notes_renews_and_hands_back(signoff, gate, shop, task):
    approved = approve(gate, task.call("email", EMAIL))
    signoff.refuses("lease_lost", "task note ticket-1 Phoned --by olga")
    signoff.refuses("not_eligible", "task take-over ticket-1 --by bob")
    signoff.refuses("invalid_duration", "task take-over ticket-1 --ttl soon --by olga")
    assert "olga holds ticket-1" in signoff("task take-over ticket-1 --by olga")
    assert (gate.action(approved.id).state, task.call("email", EMAIL, key="2").code) == (
        "cancelled",
        "human_in_control",
    )
    assert "olga" in signoff("task list --held")
    before = task.state().lease_until
    signoff("task renew ticket-1 --ttl 2h --by olga")
    assert (task.state().lease_until - before).total_seconds() > 3600
    signoff("task note ticket-1 'Phoned Li' --by olga")
    assert "┆ - Phoned Li" in signoff("task hand-back ticket-1 --note 'All yours' --by olga")
    assert (task.control, task.brief.note, task.brief.outside) == ("agent", "All yours", ("Phoned Li",))


def test_a_paused_task_is_resumed_and_a_cancelled_one_takes_its_requests_along(signoff, gate, shop, task, clock):
    task.take_over(by="olga", ttl=60)
    clock.advance(61)
    gate.tick()
    assert "task resume ticket-1" in signoff("task status ticket-1")
    assert signoff.json("task resume ticket-1 --note Again --by olga")["control"] == "agent"
    action = task.call("email", EMAIL)
    signoff.refuses("reason_required", "task cancel ticket-1 --by olga")
    assert "cancelled" in signoff("task cancel ticket-1 --reason Duplicate --by olga")
    assert gate.action(action.id).state == "cancelled"


def test_a_holder_is_asked_why_they_take_back_their_own_call(signoff, gate, shop, task):
    own = task.take_over(by="olga").call("email", EMAIL)
    assert "--reason TEXT" in signoff.refuses("reason_required", f"revoke {own.id} --by olga")
