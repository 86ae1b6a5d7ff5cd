"""Checkpoints, resume handlers and replayed steps, in one process. test_resume_kills.py has the real crashes."""

import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from signoff import Preview, SignoffError, Task
from signoff.engine.tasks import resume_handlers
from tests.stored import everything_stored
from tests.support import EMAIL, REFUND, activate, approve, chain, refused

TAG = {"order_id": "A1"}


class Died(BaseException):
    """Leaves the handler's claim behind, as a dead process does."""


def ticks(gate, count=3):
    for _ in range(count):
        gate.tick()


def due(task, name="go", data=None):
    """Pause on a question and answer it, so that the handler is due."""
    asked = task.ask("Go on?", checkpoint=data, resume=name, key=f"due {name}")
    return lambda gate: gate.answer(asked.id, by="alice", answer="Yes")


@pytest.fixture
def runs(gate):
    runs = []
    gate.on_resume("note")(lambda task, data: runs.append(data))
    return runs


def test_the_checkpoint_goes_in_with_its_pause_or_not_at_all(gate, task, shop, monkeypatch):
    def fail(*_, **__):
        raise OSError("disk full")

    with monkeypatch.context() as patch:
        patch.setattr("signoff.engine.planning.write_plan.store", fail)
        with pytest.raises(OSError, match="disk full"):
            task.call("email", EMAIL, checkpoint={"step": 1}, resume="go")
    assert (task.state().checkpoint, gate.actions()) == (None, [])
    with monkeypatch.context() as patch:
        patch.setattr(resume_handlers, "save", fail)
        with pytest.raises(OSError, match="disk full"):
            task.ask("Which?", checkpoint={"step": 1}, resume="go")
    assert gate.questions() == []
    with refused("invalid_checkpoint"):
        task.call("email", EMAIL, checkpoint={"step": object()}, resume="go")
    action = task.call("email", EMAIL, checkpoint={"step": 1}, resume="go")
    state = task.state()
    assert (state.checkpoint, state.resume, state.waiting_on) == ({"step": 1}, "go", (action.id,))


@pytest.mark.parametrize("end", ["approved", "rejected", "expired"])
def test_the_handler_runs_once_when_the_last_wait_has_ended(gate, task, shop, clock, runs, end):
    answer = due(task, "note", 1)
    action = task.call("email", EMAIL, checkpoint=2, resume="note")
    answer(gate)
    clock.advance("10m")
    ticks(gate)
    assert runs == []
    if end == "approved":
        approve(gate, action)
    elif end == "rejected":
        gate.reject(action.id, by="bob", reason="No")
    else:
        clock.advance("20m")
    gate.tick()
    assert runs == [2]
    clock.advance("1h")
    ticks(gate)
    assert (runs, task.state().resume) == ([2], None)


def test_a_wait_that_ends_before_the_checkpoint_is_not_missed(gate, task, shop, runs):
    approve(gate, task.call("email", EMAIL))
    gate.tick()
    task.checkpoint("late", resume="note")
    ticks(gate)
    assert runs == ["late"]


def test_an_agent_that_met_no_wait_is_resumed_only_once_it_counts_as_lost(gate, task, shop, clock, runs):
    task.checkpoint("early", resume="note")
    task.call("tag", TAG)
    ticks(gate)
    assert runs == []
    clock.advance(30)
    ticks(gate)
    assert runs == ["early"]


def test_another_process_continues_days_later_and_finished_steps_replay(open_gate, gate, task, shop, clock):
    def flow(task, data):
        label = task.call("tag", TAG, key="tag").result
        asked = task.ask("What shall I say?", key="ask", within="7d", checkpoint=data, resume="flow")
        if asked.done and task.call("email", {"to": data["to"], "body": f"{label} {asked.answer}"}, key="mail").done:
            task.close()

    flow(task, {"to": "li"})
    clock.advance("3d")
    later = open_gate()
    later_shop = type(shop)(later)
    later.answer(later.questions()[0].id, by="alice", answer="Sorry")
    ticks(later)  # With no handler, it leaves the task for a process that has one.
    later.on_resume("flow")(flow)
    ticks(later)
    assert task.status == "requires_action"
    approve(later, later.inbox("bob")[0])
    later.tick()
    assert (shop.effects, later_shop.effects) == ([("tag", "A1", "new")], [("email", "li", "new Sorry")])
    assert task.status == "completed"


def test_storing_progress_keeps_the_handler_and_naming_another_hands_on(gate, task, shop, runs):
    @gate.on_resume("go")
    async def go(task, data):
        await task.checkpoint_async("half way")
        if (await task.call_async("email", EMAIL, key="mail")).done:
            await task.checkpoint_async(f"after {data}", resume="note")

    due(task)(gate)
    ticks(gate)
    approve(gate, gate.inbox("bob")[0])
    ticks(gate)
    assert runs == ["after half way"]


def test_workers_that_race_run_a_handler_one_at_a_time_however_slow_it_is(open_gate, gate, task, clock):
    entered, leave, runs = threading.Event(), threading.Event(), []

    def go(task, data):
        runs.append(data)
        entered.set()
        assert leave.wait(60)

    workers = [open_gate() for _ in range(4)]
    for worker in workers:
        worker.on_resume("go")(go)
    due(task, data="first")(gate)
    with ThreadPoolExecutor(4) as pool:
        passes = [pool.submit(worker.tick) for worker in workers]
        assert entered.wait(60)
        for _ in range(3):
            clock.advance(20)
            for worker in workers:
                worker._core.heartbeat.beat()
            ticks(workers[0], 1)
        task.checkpoint("second")
        assert runs == ["first"]
        leave.set()
        for each in passes:
            each.result()
    ticks(workers[0])
    assert runs == ["first", "second"]


def test_a_wait_that_ends_while_the_handler_runs_is_not_lost(gate, task):
    seen = []

    @gate.on_resume("go")
    def go(task, data):
        seen.append(asked := task.ask("Sure?", key="sure"))
        gate.answer(asked.id, by="alice", answer="Yes")

    due(task)(gate)
    ticks(gate, 5)
    assert [asked.state for asked in seen] == ["open", "answered"]


@pytest.mark.parametrize("decorated", [False, True])
def test_a_step_running_elsewhere_that_ends_while_the_handler_runs_is_not_lost(gate, task, decorated):
    started, finish, results = threading.Event(), threading.Event(), []

    @gate.tool(effects={"reversible"})
    def slow() -> str:
        started.set()
        assert finish.wait(60)
        return "done"

    @gate.on_resume("go")
    def go(resumed, data):
        if not started.is_set():
            agent.start()
            assert started.wait(60)
        try:
            results.append(slow() if decorated else resumed.call("slow", {}).result)
        finally:
            finish.set()
            agent.join()

    agent = threading.Thread(target=task.call, args=("slow", {}))
    due(task)(gate)
    ticks(gate, 5)
    assert results == (["done"] if decorated else [None, "done"])


def test_a_request_for_evidence_wakes_the_handler_once_even_if_it_is_ignored(gate, task, shop):
    seen = []

    @gate.on_resume("go")
    def go(task, data):
        seen.append(task.call("email", EMAIL, key="mail", checkpoint=len(seen), resume="go"))

    go(task, None)
    gate.request_evidence(seen[0].id, by="bob", text="Why?")
    ticks(gate, 5)
    approve(gate, seen[0])
    ticks(gate)
    assert [action.code or action.state for action in seen] == ["awaiting_approval", "evidence_requested", "succeeded"]


def test_a_handler_that_raises_is_tried_again_and_then_the_task_waits_for_a_person(gate, task, clock, caplog):
    runs = []

    @gate.on_resume("go")
    def go(task, data):
        runs.append(data)
        if len(runs) <= 5:
            raise ValueError("hunter-2")

    due(task)(gate)
    for count, pause in enumerate((0, 1, 10, 60, 300), 1):
        clock.advance(pause)
        ticks(gate, 2)
        assert len(runs) == count
    assert (task.status, task.state().cause) == ("paused", "handler_failed")
    assert "hunter-2" not in everything_stored(gate)
    assert "ValueError" in caplog.text
    task.resume(by="olga")
    ticks(gate)
    assert (len(runs), task.state().resume) == (6, None)


def test_a_handler_that_always_kills_its_process_is_given_up(gate, task, clock, monkeypatch):
    monkeypatch.setattr(resume_handlers, "MOST_CRASHES", 3)

    @gate.on_resume("go")
    def go(task, data):
        raise Died

    due(task)(gate)
    for _ in range(3):
        with pytest.raises(Died):
            gate.tick()
        gate.tick()
        clock.advance(30)
    gate.tick()
    assert (task.status, task.state().cause) == ("paused", "handler_failed")


def test_a_stalled_run_that_was_replaced_cannot_set_the_checkpoint_back(open_gate, gate, task, clock):
    other, codes = open_gate(), []
    other.on_resume("go")(lambda task, data: task.checkpoint("new"))

    @gate.on_resume("go")
    def stalls(task, data):
        clock.advance(30)
        other.tick()
        with refused("claim_lost") as caught:
            task.checkpoint("old", resume="go")
        codes.append(caught.value.code)

    due(task)(gate)
    gate.tick()
    assert (codes, task.state().checkpoint, task.state().resume) == (["claim_lost"], "new", None)


def test_no_handler_runs_under_a_takeover_or_after_the_end(gate, task, clock, runs):
    ended = gate.task("other", actor="alice")
    due(ended, "note", "ended")(gate)
    ended.cancel("No longer needed")
    due(task, "note", "held")(gate)
    lease = task.take_over(by="olga")
    ticks(gate)
    assert runs == []
    lease.hand_back("Yours")
    ticks(gate)
    assert runs == ["held"]


def test_steps_with_no_key_replay_too(gate, task, shop):
    gate.add_asking_tools()
    results = []

    @gate.on_resume("go")
    def go(task, data):
        task.checkpoint(None, resume="go")
        shop.tag("A1")
        if (asked := task.ask("Say what?")).done and (to := task.call("ask_person", {"question": "To whom?"})).done:
            shop.email(to.result["answer"], asked.answer)
            with ThreadPoolExecutor(1) as pool:
                pool.submit(task.call, "tag", {"order_id": "A2"}).result()
            gate.task(task.id).call("tag", {"order_id": "A3"})
            results.append(shop.refund("A1", 5))

    with task:
        go(task, None)
    for answer in ("Hello", "li"):
        gate.answer(gate.questions()[0].id, by="alice", answer=answer)
        ticks(gate)
    for _ in range(2):
        approve(gate, gate.inbox("bob")[0])
        ticks(gate)
    assert [effect[:2] for effect in shop.effects] == [
        ("tag", "A1"),
        ("email", "li"),
        ("tag", "A2"),
        ("tag", "A3"),
        ("refund", "A1"),
    ]
    assert (results, len(gate.questions(task=task.id))) == ([{"refunded": "5"}], 2)


def test_a_write_with_no_key_that_a_replay_could_not_place_is_refused(gate, task, shop):
    codes = []

    @gate.on_resume("go")
    def go(task, data):
        assert shop.lookup("A1") == shop.lookup("A1")
        shop.tag("A1")
        for where in (task, task.child("child")):
            try:
                where.call("tag", TAG)
            except SignoffError as error:
                codes.append(error.code)
        task.call("tag", TAG, key="on purpose")

    due(task)(gate)
    ticks(gate)
    assert (codes, len(shop.effects)) == (["key_required"] * 2, 2)


def test_a_handler_stopped_by_an_unknown_outcome_goes_on_once_it_is_resolved(gate, task, shop):
    shop.fail_after.append(TimeoutError())
    results = []
    gate.on_resume("go")(lambda task, data: results.append(shop.refund("A1", 5)))
    due(task)(gate)
    gate.tick()
    action = approve(gate, gate.inbox("bob")[0])
    ticks(gate)
    gate.resolve(action.id, by="olga", outcome="abandoned", evidence="Cannot tell")
    ticks(gate, 5)
    assert sum(event.kind == "task.resumed" for event in chain(gate)) == 2
    gate.resolve(action.id, by="olga", outcome="succeeded", evidence="Bank statement", result="paid")
    ticks(gate)
    assert (results, len(shop.effects)) == (["paid"], 1)


def test_a_handler_or_a_child_gains_no_role_that_the_caller_lacked(gate):
    gate.people.add("alice", roles={"admin"})
    codes = []

    @gate.tool(effects={"reversible"}, requires_role="admin")
    def promote() -> None: ...

    @gate.on_resume("go")
    def go(task, data):
        codes.extend(each.call("promote", {}, key="p").code for each in (task, task.child("c"), gate.task(task.id)))

    named = Task(gate._backend, replace(gate.task("served", actor="alice")._ref, vouched=False))
    codes.extend(each.call("promote", {}).code for each in (named, named.child("first")))
    due(named)(gate)
    gate.tick()
    assert codes == ["missing_role"] * 5
    assert gate.task("embedded", actor="alice").call("promote", {}).state == "succeeded"


def test_a_background_worker_is_woken_to_run_the_handler(open_gate):
    gate, ran = open_gate(clock=None), threading.Event()
    gate.on_resume("go")(lambda task, data: ran.set())
    with gate.worker():
        due(gate.task("t", actor="alice"))(open_gate(clock=None))
        assert ran.wait(60)


def test_a_planner_learns_the_tier_and_nothing_is_stored(open_gate, gate, task, shop):
    activate(open_gate(), {"limits": [{"name": "one", "tools": ["tag"], "per": "task", "window": "1h", "calls": 1}]})

    @gate.tool(effects={"read"}, ask_if_missing=True)
    def find(name: str) -> None:
        shop.effects.append(name)

    find.preview(lambda name: Preview("Find"))
    before = everything_stored(gate)
    calls = [
        ("find", {"name": "x"}),
        ("tag", TAG),
        ("tag", TAG),
        ("email", EMAIL),
        ("refund", REFUND),
        ("find", {}),
        ("x", {}),
    ]
    forecasts = [task.check(*call) for call in calls]
    assert [(each.outcome, each.tier) for each in forecasts] == [
        *[("runs", "L0"), ("runs", "L1"), ("runs", "L1"), ("needs_approval", "L2"), ("needs_approval", "L3")],
        *[("needs_input", None), ("denied", None)],
    ]
    assert forecasts[4].seats == ("approver", "supervisor")
    assert (everything_stored(gate), shop.effects) == (before, [])
    assert task.call("tag", TAG).state == "succeeded"
    assert task.check("tag", {"order_id": "A2"}).code == "limit_reached"


def test_a_task_shows_one_plain_status(gate, task, shop, clock):
    seen = [task.status]
    task.call("email", EMAIL)
    seen.append(task.status)
    clock.advance("30m")
    seen.append(task.status)
    task.take_over(by="olga", ttl="1m")
    seen.append(task.status)
    clock.advance("1m")
    seen.append(task.status)
    task.cancel("Enough", by="olga")
    assert [*seen, task.status] == ["working", "requires_action", "working", "human_in_control", "paused", "cancelled"]
