"""A crash before and after every commit and every provider call of each flow."""

import pytest

from tests.crashes.flows import FLOWS, Blind, Scene
from tests.crashes.points import Crash, Fuse
from tests.marks import durable
from tests.support import chain

pytestmark = durable


#: The crash points are the same on both databases. These flows also run on PostgreSQL, where each takes seconds.
ON_BOTH = ("L1", "approved", "reconcile", "resend", "batch", "compensation", "sequence")
CASES = [*(("sqlite", name) for name in FLOWS), *(("postgres", name) for name in ON_BOTH)]


@pytest.mark.parametrize(("db", "name"), CASES, indirect=["db"])
def test_a_crash_at_any_point_leaves_each_approved_effect_once_and_the_chain_whole(name, gate, open_gate, clock):
    flow = FLOWS[name]

    def play(at):
        task, fuse = f"run-{at}", Fuse(at)
        bank = Blind(f"{task}.jsonl", dedupes="dedupes_for" in flow.tool)
        if flow.fault:
            when, account, error = flow.fault
            getattr(bank, when)[f"{task}.{account}"] = [error]
        with open_gate() as doomed:
            fuse.wire(doomed, bank.behind(doomed, **flow.tool))
            fuse.blow = lambda: at_death.append((len(chain(gate, task)), bank.booked()))
            at_death, scene = [], Scene(task, doomed, bank, clock)
            if at is None:
                flow.play(scene)
                scene.audit(flow.expected)
                return fuse.passed
            with pytest.raises(Crash):
                flow.play(scene)
        assert at_death == [(len(chain(gate, task)), bank.booked())], "The dead process wrote."
        with open_gate() as fresh:
            scene = Scene(task, fresh, Blind(bank.path, dedupes=bank.dedupes).behind(fresh, **flow.tool), clock)
            flow.play(scene)
            scene.audit(flow.expected)

    points = play(None)
    assert {"before a commit", "after a commit", "before the provider's write"} <= set(points)
    for at, point in enumerate(points):
        try:
            play(at)
        except Exception as error:
            error.add_note(f"After a crash at point {at} of {len(points)}, {point}.")
            raise
    print(f"{name}: {len(points)} points")
