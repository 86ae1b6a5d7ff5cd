"""A hosted tool that acts and then reports an error, with a crash at each point of its run and of its repeat."""

from contextlib import suppress
from itertools import count
from uuid import uuid4

from signoff.model.calls import Call
from signoff.model.hosting import Declaration, Hosting, Outcome
from signoff.runtime.io import BLOCKING, run
from tests.crashes.points import Crash, Fuse
from tests.marks import durable
from tests.support import approve, chain, first_break

pytestmark = durable

TOOL = Declaration({"type": "object"}, effects=["reversible"])


class Host:
    def __init__(self, gate, name, ran, fuse):
        self.task, self.ran, self.fuse = gate.task(name, "alice"), ran, fuse

    def call(self, key):
        task, name = self.task, uuid4().hex
        call = Call(task._ref, "script", {"in": task.id}, key)
        turn = run(task._backend.hosted_call(BLOCKING, call, Hosting(TOOL, name, "nonce")))
        if turn.run is None:
            return turn.action
        self.fuse.point("before the tool")
        self.ran.append(turn.action.id)
        self.fuse.point("after the tool")
        return run(task._backend.report(BLOCKING, task._ref, name, Outcome("error", detail="ETIMEDOUT")))


def test_after_a_crash_at_any_point_an_errored_call_is_repeated_only_with_a_yes(gate, open_gate, clock):
    seen = set()
    for at in count():
        name, ran, fuse = f"run-{at}", [], Fuse(at)
        with open_gate() as doomed, suppress(Crash):
            fuse.count_commits(doomed)
            host = Host(doomed, name, ran, fuse)
            assert host.call("first").state == "errored"
            approve(doomed, host.call("second"))
            assert host.call("second").state == "errored"
        with open_gate() as fresh:
            host = Host(fresh, name, ran, Fuse())
            for round in range(2):
                last = [host.call(key) for key in ("first", "second", None, f"new-{round}")][-1]
                clock.advance(31)
                fresh.tick()
        assert len(ran) == len(set(ran)), fuse.passed
        assert all([vote.by for vote in gate.action(id).votes] == ["bob"] for id in ran[1:]), fuse.passed
        assert first_break(chain(gate, name)) is None
        seen.add((len(ran), last.code or last.state))
        if not fuse.blown:
            break
    held, asked = "unsettled_twin", "awaiting_approval"
    assert seen == {(0, held), (1, held), (1, asked), (2, held), (2, asked)}
