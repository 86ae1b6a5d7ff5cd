"""A takeover against a consumption in another process."""

import json
import os
import random
import signal
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from signoff import Gate, Preview
from tests.processes import processes
from tests.support import approve, chain

ROUNDS = 30


def declare(gate, checked=lambda: None, sending=lambda: None):
    @gate.tool(effects="external")
    def pay(n: int):
        sending()
        Path(f"paid-{n}").touch(exist_ok=False)

    @pay.preview
    def _(n):
        checked()
        return Preview(f"Pay {n}")


def agent(db, key_file, ids, barrier, mode):
    def meet():
        barrier.wait(60)

    def stop():
        meet()
        meet()

    def jostle():
        meet()
        time.sleep(random.uniform(0, 0.004))

    def die():
        os.kill(os.getpid(), signal.SIGKILL)

    hooks = {
        "stop before consuming": {"checked": stop},
        "stop in the tool": {"sending": stop},
        "die in the tool": {"sending": die},
        # A call that wins stays in flight until the takeover has returned.
        "race": {"checked": jostle, "sending": meet},
    }
    os.environ["SIGNOFF_KEY_FILE"] = key_file
    with Gate(db) as gate:
        declare(gate, **hooks[mode])
        for id in ids:
            if gate.action(id).wait(0).state != "succeeded" and mode == "race":
                meet()


@contextmanager
def running(db, actions, mode, exit_code=0):
    barrier = processes.Barrier(2)
    args = db, os.environ["SIGNOFF_KEY_FILE"], [action.id for action in actions], barrier, mode
    process = processes.Process(target=agent, args=args, daemon=True)
    process.start()
    try:
        yield lambda: barrier.wait(60)
    except BaseException:
        process.kill()
        raise
    process.join(60)
    assert process.exitcode == exit_code


@pytest.fixture
def real(open_gate):
    gate = open_gate(clock=None)
    declare(gate)
    return gate


def approved(gate, task, n=0):
    return approve(gate, task.call("pay", {"n": n}), "alice")


def test_a_write_that_loses_to_a_takeover_never_happens(db, real):
    task = real.task("t", "alice")
    action = approved(real, task)
    with running(db, [action], "stop before consuming") as meet:
        meet()
        lease = task.take_over(by="alice")
        assert (task.control, lease.in_flight) == ("human", ())
        meet()
    assert real.action(action.id).state == "cancelled"
    assert not Path("paid-0").exists()


def test_a_write_that_beats_a_takeover_is_shown_in_flight(db, real):
    task = real.task("t", "alice")
    action = approved(real, task)
    with running(db, [action], "stop in the tool") as meet:
        meet()
        lease = task.take_over(by="alice")
        assert (task.control, lease.in_flight) == ("draining", (action.id,))
        meet()
        assert lease.drain(60)
        assert Path("paid-0").exists()
    assert (task.control, real.action(action.id).state) == ("human", "succeeded")


def test_draining_ends_when_the_executor_is_found_to_be_lost(db, gate, task, clock):
    declare(gate)
    action = approved(gate, task)
    with running(db, [action], "die in the tool", -signal.SIGKILL):
        pass
    lease = task.take_over(by="olga")
    assert not lease.drain(0)
    clock.advance("10m")
    assert lease.drain(0)
    assert [step.state for step in lease.hand_back().steps] == ["outcome_unknown"]


def test_in_a_free_race_each_write_is_shown_in_flight_or_never_happens(db, real):
    tasks = [real.task(f"t{n}", "alice") for n in range(ROUNDS)]
    actions = [approved(real, task.child(f"c{n}") if n % 2 else task, n) for n, task in enumerate(tasks)]
    shown = []
    with running(db, actions, "race") as meet:
        for task in tasks:
            meet()
            time.sleep(random.uniform(0, 0.004))
            shown.append(task.take_over(by="alice").in_flight)
            meet()
    for n, (task, action) in enumerate(zip(tasks, actions, strict=True)):
        ending = shown[n], Path(f"paid-{n}").exists(), real.action(action.id).state
        assert ending in [((action.id,), True, "succeeded"), ((), False, "cancelled")]
        taken = next(event for event in chain(real, task.id) if event.kind.startswith("control."))
        assert (tuple(json.loads(taken.payload)["in_flight"]), task.control) == (shown[n], "human")
