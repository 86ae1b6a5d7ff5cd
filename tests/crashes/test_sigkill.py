"""The main flow in real processes, each ended by SIGKILL at the next of its points."""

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

pytestmark = durable

FLOW = FLOWS["approved"]


def doomed(db, key_file, ledger, now, at):
    os.environ["SIGNOFF_KEY_FILE"] = key_file
    clock = ManualClock(datetime.fromtimestamp(now, UTC))
    with Gate(db, clock=clock) as gate:
        bank = Blind(ledger).behind(gate)
        Fuse(at, lambda: os.kill(os.getpid(), signal.SIGKILL)).wire(gate, bank)
        FLOW.play(Scene(f"run-{at}", gate, bank, clock))


@pytest.mark.skipif(not hasattr(signal, "SIGKILL"), reason="There is no SIGKILL here.")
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
