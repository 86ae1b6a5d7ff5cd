import os
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from signoff import Gate, Preview, SignoffError
from tests.marks import durable
from tests.processes import processes
from tests.support import EMAIL, REFUND, approve


def declare(gate, before=lambda: None, after=lambda: None):
    @gate.tool(effects="external")
    def pay(n: int):
        with Path("effects").open("a") as effects:
            effects.write(f"{n}\n")
        after()

    @pay.preview
    def _(n):
        before()
        return Preview(f"Pay {n}")


def effects():
    return [int(line) for line in Path("effects").read_text().split()]


def race(db, key_file, ids, barrier):
    os.environ["SIGNOFF_KEY_FILE"] = key_file
    with Gate(db) as gate:
        # Nobody consumes before all have seen the action as approved, so every approval is contested.
        declare(gate, before=lambda: barrier.wait(60))
        for id in ids:
            gate.action(id).wait(0)


def die_after_the_effect(db, key_file, id):
    os.environ["SIGNOFF_KEY_FILE"] = key_file
    gate = Gate(db)
    declare(gate, after=lambda: os.kill(os.getpid(), signal.SIGKILL))
    gate.action(id).wait(0)


def exit_codes(count, target, db, *args):
    children = [
        processes.Process(target=target, args=(db, os.environ["SIGNOFF_KEY_FILE"], *args)) for _ in range(count)
    ]
    for child in children:
        child.daemon = True
        child.start()
    for child in children:
        child.join()
    return [child.exitcode for child in children]


def test_eight_processes_race_for_each_of_200_approvals_and_200_effects_happen(db, open_gate):
    gate = open_gate(clock=None)
    declare(gate)
    ids = [approve(gate, gate.task(f"t{n}", "alice").call("pay", {"n": n}), "alice").id for n in range(200)]
    assert exit_codes(8, race, db, ids, processes.Barrier(8)) == [0] * 8
    assert sorted(effects()) == list(range(200))
    assert len(gate.actions(state="succeeded")) == 200


@durable
def test_a_process_killed_after_its_effect_leaves_one_effect_and_an_unknown_outcome(db, gate, task, clock):
    declare(gate)
    action = approve(gate, task.call("pay", {"n": 1}, key="k"))
    assert exit_codes(1, die_after_the_effect, db, action.id) == [-signal.SIGKILL]
    assert task.call("pay", {"n": 1}, key="k").state == "executing"
    clock.advance("10m")
    lost = task.call("pay", {"n": 1}, key="k")
    assert (lost.state, lost.code) == ("outcome_unknown", "executor_lost")
    clock.advance("1d")
    gate.tick()
    assert task.call("pay", {"n": 1}, key="k").state == "needs_recovery"
    assert gate.task("other", "alice").call("pay", {"n": 1}).code == "unsettled_twin"
    assert effects() == [1]


def together(*jobs):
    """What each job returned, or the code with which it was refused."""
    barrier = threading.Barrier(len(jobs))

    def run(job):
        barrier.wait(60)
        try:
            return job()
        except SignoffError as error:
            return error.code

    with ThreadPoolExecutor(len(jobs)) as pool:
        return list(pool.map(run, jobs))


def test_first_calls_that_meet_under_one_key_are_one_call(gate, task):
    barrier = threading.Barrier(4)
    declare(gate, before=lambda: barrier.wait(60))
    assert len(set(together(*[lambda: task.call("pay", {"n": 1}, key="k").id] * 4))) == 1
    assert len(gate.actions()) == 1


def test_of_approved_twins_in_different_tasks_only_one_runs(gate, shop):
    twins = [approve(gate, gate.task(f"t{n}", "alice").call("refund", REFUND)) for n in range(4)]
    ended = together(*[lambda twin=twin: twin.wait(0).state for twin in twins])
    assert ended.count("succeeded") == len(shop.effects) == 1


def test_two_votes_at_once_make_the_quorum(gate, shop, task):
    action = task.call("refund", REFUND)
    states = together(*[lambda by=by: approve(gate, action, by).state for by in ("bob", "sue")])
    assert sorted(states) == ["approved", "awaiting_approval"]


def test_of_a_yes_and_a_no_at_once_exactly_one_counts(gate, shop, task):
    action = task.call("email", EMAIL)
    answers = together(
        lambda: approve(gate, action, "alice").state, lambda: gate.reject(action.id, by="bob", reason="No").state
    )
    assert set(answers) == {"already_decided", gate.action(action.id).state}
