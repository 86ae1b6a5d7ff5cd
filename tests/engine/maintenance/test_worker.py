import threading

from signoff.store import queries
from tests.support import EMAIL, REFUND, Shop, approve, hold_outbox, outbox


def test_a_tick_runs_what_is_approved_and_expires_what_is_overdue(gate, shop, task, clock, monkeypatch):
    hold_outbox(monkeypatch)
    unanswered, unused = task.call("email", EMAIL), approve(gate, task.call("refund", REFUND))
    clock.advance("30m")
    fresh = approve(gate, task.call("email", EMAIL | {"to": "wu"}))
    for _ in range(2):
        gate.tick()
    assert [gate.action(a.id).code for a in (unanswered, unused)] == ["decide_deadline", "execute_deadline"]
    assert (gate.action(fresh.id).state, shop.effects) == ("succeeded", [("email", "wu", "Hello")])
    assert [event.kind for event in outbox(gate)].count("action.expired") == 2


def test_work_for_another_process_does_not_hide_work_for_this_one(gate, open_gate, task):
    elsewhere = open_gate()
    elsewhere.tool(lambda n: n, name="foreign", effects="external")
    for n in range(queries.PAGE):
        approve(gate, elsewhere.task(f"t{n}", "alice").call("foreign", {"n": n}))
    shop = Shop(gate)
    approve(gate, task.call("email", EMAIL))
    gate.tick()
    assert len(shop.effects) == 1


def test_a_worker_runs_what_another_process_approves(open_gate):
    agent, desk = open_gate(clock=None), open_gate(clock=None)
    shop = Shop(agent)
    with agent.worker():
        action = agent.task("t", "alice").call("email", EMAIL)
        assert approve(desk, action, "alice").wait(60).result == "sent"
    assert len(shop.effects) == 1


def test_a_tool_that_hangs_leaves_room_for_others_and_is_waited_for_at_the_end(gate, open_gate, shop, task):
    release = threading.Event()
    gate.tool(lambda n: release.wait(60), name="hang", effects="external")
    hanging = [approve(gate, task.call("hang", {"n": n})) for n in range(3)]
    email = approve(open_gate(), task.call("email", EMAIL))
    with gate.worker(threads=2):
        assert email.wait(60).state == "succeeded"
        assert [gate.action(action.id).state for action in hanging[1:]] == ["approved"] * 2
        release.set()
    assert gate.action(hanging[0].id).state == "succeeded"
    assert gate.actions(state="executing") == []


def test_a_worker_that_cannot_wait_for_a_call_names_it(open_gate, caplog):
    gate, started, release = open_gate(executor_timeout=0.1), threading.Event(), threading.Event()
    gate.tool(lambda: started.set() or release.wait(60), name="hang", effects="external")
    action = approve(open_gate(), gate.task("t", "alice").call("hang", {}), "alice")
    with gate.worker():
        assert started.wait(60)
    assert f"{action.id} is still running" in caplog.text
    release.set()
    assert action.wait(60).state == "succeeded"


def test_a_tenant_with_a_backlog_does_not_hold_up_another(gate, open_gate):
    sent, desk = [], open_gate()
    gate.tool(lambda n: sent.append(n), name="send", effects="external")
    for n in range(41):
        last = gate.task("t", "alice", tenant="busy" if n < 40 else "quiet").call("send", {"n": n})
        last = approve(desk, last, "alice")
    with gate.worker(threads=1):
        assert last.wait(60).state == "succeeded"
    # Each free thread is an even chance for either tenant, so this fails once in 2^39 runs.
    assert sent.index(40) < 39


def test_a_worker_and_a_waiter_that_miss_every_wake_up_still_go_on(open_gate, monkeypatch):
    monkeypatch.setattr("signoff.store.wakeups.Wakeups.wake", lambda *_: None)
    agent, desk = open_gate(clock=None), open_gate(clock=None)
    Shop(agent)
    action = agent.task("t", "alice").call("email", EMAIL)
    with agent.worker():
        assert approve(desk, action, "alice").wait().result == "sent"
