"""Flows in real processes, each ended by SIGKILL at one of its points."""

import os
import signal
from datetime import UTC, datetime

import pytest

from signoff import Gate
from signoff.testing import ManualClock
from tests.crashes.flows import FLOWS, Blind, Scene
from tests.crashes.points import Fuse
from tests.marks import durable
from tests.processes import processes

pytestmark = [durable, pytest.mark.skipif(not hasattr(signal, "SIGKILL"), reason="There is no SIGKILL here.")]

FLOW = FLOWS["approved"]


def doomed(db, key_file, ledger, now, at):
    os.environ["SIGNOFF_KEY_FILE"] = key_file
    clock = ManualClock(datetime.fromtimestamp(now, UTC))
    with Gate(db, clock=clock) as gate:
        bank = Blind(ledger).behind(gate)
        Fuse(at, lambda: os.kill(os.getpid(), signal.SIGKILL)).wire(gate, bank)
        FLOW.play(Scene(f"run-{at}", gate, bank, clock))


def test_sigkill_at_any_point_of_an_approved_call_leaves_one_effect(db, gate, open_gate, clock):
    found = set()
    for at in range(100):
        bank = Blind(f"run-{at}.jsonl")
        process = processes.Process(
            target=doomed, args=(db, os.environ["SIGNOFF_KEY_FILE"], bank.path, clock.now(), at)
        )
        process.start()
        process.join()
        assert process.exitcode in (0, -signal.SIGKILL)
        with open_gate() as fresh:
            found |= {(action.state, len(bank.booked())) for action in fresh.actions(task=f"run-{at}")}
            scene = Scene(f"run-{at}", fresh, bank.behind(fresh), clock)
            FLOW.play(scene)
            scene.audit(FLOW.expected)
        if process.exitcode == 0:  # It has run out of points.
            break
    assert found == {("awaiting_approval", 0), ("approved", 0), ("executing", 0), ("executing", 1), ("succeeded", 1)}


def doomed_in_step_two(db, key_file, ledger, now):
    os.environ["SIGNOFF_KEY_FILE"] = key_file
    clock = ManualClock(datetime.fromtimestamp(now, UTC))
    with Gate(db, clock=clock) as gate:
        bank = Blind(ledger).behind(gate)
        bank.after["job.b"] = [lambda: os.kill(os.getpid(), signal.SIGKILL)]
        FLOWS["sequence"].play(Scene("job", gate, bank, clock))


def test_sigkill_in_the_middle_of_a_sequence_repeats_no_step_and_skips_none(db, gate, clock):
    bank = Blind("job.jsonl").behind(gate)
    arguments = db, os.environ["SIGNOFF_KEY_FILE"], bank.path, clock.now()
    process = processes.Process(target=doomed_in_step_two, args=arguments)
    process.start()
    process.join()
    scene = Scene("job", gate, bank, clock)
    job = scene.sequence()
    assert (process.exitcode, len(bank.booked())) == (-signal.SIGKILL, 2)
    assert [step.state for step in job.steps] == ["succeeded", "executing", "approved"]
    assert scene.see_through(job).id == job.id
    scene.audit(FLOWS["sequence"].expected)
