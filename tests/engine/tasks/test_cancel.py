from tests.engine.execution.test_races import together
from tests.support import EMAIL, REFUND, approve, hold_outbox, outbox, refused


def test_an_approval_that_comes_after_a_cancellation_runs_nothing(gate, shop, task, monkeypatch):
    hold_outbox(monkeypatch)
    action = task.call("email", EMAIL)
    task.cancel("The customer left")
    with refused("cancelled", "The customer left"):
        approve(gate, action)
    gate.tick()
    assert (action.wait(0).state, action.wait(0).code, task.status) == ("cancelled", "task_cancelled", "cancelled")
    assert (gate.inbox("bob"), shop.effects) == ([], [])
    assert outbox(gate)[-1].kind == "action.cancelled"


def test_a_request_stays_pending_when_the_agents_turn_merely_ends(open_gate, gate, shop, task):
    with task:
        action = task.call("email", EMAIL)
    assert open_gate().task(task.id).status == "requires_action"
    assert approve(gate, action).wait(0).state == "succeeded"


def test_cancelling_reaches_actions_questions_and_every_generation_of_children(gate, shop, task):
    family = [task, task.child("c"), task.child("c").child("g")]
    outsider = gate.task("other", "alice").call("email", EMAIL)
    waits = []
    for each in family:
        waits += [each.call("email", EMAIL), approve(gate, each.call("refund", REFUND))]
        waits += [each.ask("Which order?"), each.escalate("Too large")]
    family[1].take_over(by="alice")
    task.cancel("Wrong customer", by="alice")
    assert {wait.wait(0).state for wait in waits} == {each.status for each in family} == {"cancelled"}
    assert (outsider.wait(0).state, gate.questions(), shop.effects) == ("awaiting_approval", [], [])


def test_cancelling_a_child_leaves_its_parent_alone(shop, task):
    action = task.call("email", EMAIL)
    task.child("c").cancel("Not needed")
    assert (task.control, action.wait(0).state) == ("agent", "awaiting_approval")


def test_an_ended_task_takes_no_more_work(gate, shop, task):
    action = task.call("email", EMAIL)
    task.close()
    task.cancel("Too late to matter")
    assert task.status == "completed"
    for tool in ("tag", "lookup"):
        assert task.call(tool, {"order_id": "A1"}).code == "task_closed"
    assert task.retry(action.id).code == "task_closed"
    with refused("not_with_agent"):
        task.child("c")


def test_a_stranger_may_not_cancel(gate, task):
    with refused("not_eligible"):
        task.cancel("Because", by="bob")
    assert task.status == "working"


def test_a_call_in_flight_still_has_its_outcome_recorded(gate, task):
    @gate.tool(effects="reversible")
    def slow():
        task.cancel("Stop")
        return "done"

    assert (task.call("slow", {}).result, task.status) == ("done", "cancelled")


def test_a_child_started_during_a_cancellation_is_cancelled_or_refused(gate):
    for n in range(8):
        task = gate.task(f"t{n}", "alice")
        parent = task.child(f"c{n}")
        child, _ = together(lambda parent=parent, n=n: parent.child(f"g{n}"), lambda task=task: task.cancel("Stop"))
        assert child == "not_with_agent" or child.status == "cancelled"


def test_a_task_cannot_adopt_another_or_nest_without_end(task):
    child = task.child("c")
    with refused("task_exists"):
        child.child(task.id)
    for depth in range(15):
        child = child.child(f"d{depth}")
    with refused("too_large"):
        child.child("one too many")
